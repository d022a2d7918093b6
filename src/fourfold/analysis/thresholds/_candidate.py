"""A threshold, and whether confidence bounds show that it meets a goal's constraints."""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis.thresholds._goal import Constraint, Goal
from fourfold.analysis.thresholds._search import at_point
from fourfold.uncertainty._estimand import Estimand
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._tables import EffectiveTable


@dataclass(frozen=True, eq=False)
class Candidate:
    """One operating point: the problem at a threshold, judged against the goal."""

    problem: BinaryProblem
    goal: Goal
    level: float  # of the two-sided intervals, of which one side is used

    @cached_property
    def _effective_tables(self) -> dict[Constraint, tuple[EffectiveTable, str]]:
        """The effective counts and the interval method of each constraint that has an interval."""
        tables = {}
        for constraint in self.goal.constraints:
            estimand = Estimand.of(constraint.spec, self.problem.table)
            if not math.isnan(estimand.value):
                method = "exact" if "exact" in estimand.methods else estimand.methods[0]
                with suppress(NoIntervalError):
                    tables[constraint] = estimand.effective_table(self.level), method
        return tables

    def merit_bound(
        self, constraint: Constraint, positives: float = 1, negatives: float = 1
    ) -> float:
        """The one-sided lower confidence bound on a constraint's merit, or NaN if there is none.

        It is the unfavourable end of a two-sided interval at `level`, so it fails with probability
        (1 - level) / 2. A proportion takes Clopper and Pearson's (1934) interval. Any other
        measure, or one rescaled to a stated prevalence, takes its default method.

        `positives` and `negatives` multiply each class's sample size, at the observed rates.
        """
        if constraint not in self._effective_tables:
            return math.nan
        table, method = self._effective_tables[constraint]
        low, high = table.grown(positives, negatives).interval(method)
        return float(low if constraint.sign > 0 else -high)

    def unproven(self, positives: float = 1, negatives: float = 1) -> set[Constraint]:
        """The constraints that their confidence bounds fail to meet."""
        return {
            constraint
            for constraint in self.goal.constraints
            if not constraint.admits(self.merit_bound(constraint, positives, negatives))
        }

    @cached_property
    def merit(self) -> float:
        """The goal's merit in the sample, which is NaN if the sample breaks a constraint."""
        return float(self.goal.merit(self.problem.float_cells))

    @cached_property
    def qualifies(self) -> bool:
        """Whether the objective is defined and every confidence bound meets its constraint."""
        return not math.isnan(self.merit) and not self.unproven()

    @cached_property
    def ranks(self) -> tuple[int, int]:
        """How many entries of the positives and of the negatives are flagged."""
        assert self.problem.threshold is not None
        return self.problem.ranking.ranks_at(self.problem.threshold)

    def moved(self, threshold: object) -> "Candidate":
        """The candidate at another threshold, with the same goal and level."""
        return replace(self, problem=at_point(self.problem, threshold))

    def is_between(self, one: "Candidate", other: "Candidate") -> bool:
        return one.ranks < self.ranks < other.ranks or one.ranks > self.ranks > other.ranks

    def halfway_to(self, other: "Candidate") -> "Candidate | None":
        """An operating point near the middle of the two, or None if they are adjacent."""
        fewer, more = sorted((self.ranks, other.ranks))
        sides = zip(self.problem.ranking.sides, fewer, more, strict=True)
        scores_between = [side.scores[first:last] for side, first, last in sides if first < last]
        midpoints = (
            self.moved(scores[place])
            for scores in sorted(scores_between, key=len, reverse=True)
            for place in ((len(scores) - 1) // 2, 0)  # the middle may be tied with the end
        )
        return next((one for one in midpoints if one.is_between(self, other)), None)
