"""A threshold chosen for a goal."""

from dataclasses import dataclass
from functools import cached_property

from fourfold._arrays import Array
from fourfold.analysis._binary_problem import Study
from fourfold.analysis.thresholds._goal import Goal
from fourfold.analysis.thresholds._guarantee import Guarantee
from fourfold.analysis.thresholds._infeasible import refusal
from fourfold.analysis.thresholds._out_of_bag import Trials, run_trials, tightened
from fourfold.analysis.thresholds._search import at_point, require_optima
from fourfold.errors import NoThresholdError


@dataclass(frozen=True, eq=False)
class Choice:
    goal: Goal
    study: Study  # at the chosen threshold
    ties: Array
    bounds: tuple[float, ...] | None  # under a guarantee, what each limit's measure is at worst

    @cached_property
    def trials(self) -> Trials:
        plain = self.goal if self.bounds is None else tightened(self.goal, self.study, self.bounds)
        return run_trials(self.study, plain)


def choose(study: Study, goal: Goal) -> Choice:
    study.require_scores("Choosing a threshold")
    study.require_both_classes("no threshold can be chosen")
    if goal.guarantee is None:
        ties = require_optima(study, goal)
        return Choice(goal, at_point(study, ties[0]), ties, None)
    guarantee = Guarantee(study, goal)
    if (promise := guarantee.promise()) is None:
        raise NoThresholdError(refusal(guarantee))
    bounds = tuple(limit.sign * promise.chosen.worst_merit(limit) for limit in goal.limits)
    return Choice(goal, promise.chosen.study, promise.ties, bounds)
