"""A threshold chosen for a goal."""

from dataclasses import dataclass
from functools import cached_property

from fourfold._arrays import Array
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis.thresholds._goal import Goal
from fourfold.analysis.thresholds._guarantee import Guarantee
from fourfold.analysis.thresholds._infeasible import infeasible_message
from fourfold.analysis.thresholds._out_of_bag import OutOfBagTrials, run_trials, tightened
from fourfold.analysis.thresholds._search import at_point, require_optima
from fourfold.errors import NoThresholdError


@dataclass(frozen=True, eq=False)
class Choice:
    goal: Goal
    problem: BinaryProblem  # at the chosen threshold
    ties: Array
    bounds: tuple[float, ...] | None  # under a guarantee, what each limit's measure is at worst

    @cached_property
    def trials(self) -> OutOfBagTrials:
        plain = (
            self.goal if self.bounds is None else tightened(self.goal, self.problem, self.bounds)
        )
        return run_trials(self.problem, plain)


def choose(problem: BinaryProblem, goal: Goal) -> Choice:
    problem.require_scores("Choosing a threshold")
    problem.require_both_classes("no threshold can be chosen")
    if goal.guarantee is None:
        ties = require_optima(problem, goal)
        return Choice(goal, at_point(problem, ties[0]), ties, None)
    guarantee = Guarantee(problem, goal)
    if (promise := guarantee.promise()) is None:
        raise NoThresholdError(infeasible_message(guarantee))
    bounds = tuple(limit.sign * promise.chosen.worst_merit(limit) for limit in goal.limits)
    return Choice(goal, promise.chosen.problem, promise.ties, bounds)
