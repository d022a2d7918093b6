"""A threshold, and whether confidence bounds show that it meets a goal's limits."""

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
    problem: BinaryProblem
    goal: Goal
    level: float  # of the two-sided intervals, of which one side is used

    @cached_property
    def _tables(self) -> dict[Constraint, tuple[EffectiveTable, str]]:
        tables = {}
        for limit in self.goal.limits:
            estimand = Estimand.of(limit.spec, self.problem.table)
            if not math.isnan(estimand.value):
                method = "exact" if "exact" in estimand.methods else estimand.methods[0]
                with suppress(NoIntervalError):
                    tables[limit] = estimand.effective_table(self.level), method
        return tables

    def worst_merit(self, limit: Constraint, positives: float = 1, negatives: float = 1) -> float:
        """The bound, had there been so many times the rows of each class. NaN if there is none."""
        if limit not in self._tables:
            return math.nan
        table, method = self._tables[limit]
        low, high = table.grown(positives, negatives).interval(method)
        return float(low if limit.sign > 0 else -high)

    def unproven(self, positives: float = 1, negatives: float = 1) -> set[Constraint]:
        return {
            limit
            for limit in self.goal.limits
            if not limit.admits(self.worst_merit(limit, positives, negatives))
        }

    @cached_property
    def merit(self) -> float:
        return float(self.goal.merit(self.problem.float_cells))

    @cached_property
    def qualifies(self) -> bool:
        return not math.isnan(self.merit) and not self.unproven()

    @cached_property
    def ranks(self) -> tuple[int, int]:
        assert self.problem.threshold is not None
        return self.problem.ranking.ranks_at(self.problem.threshold)

    def moved(self, threshold: object) -> "Candidate":
        return replace(self, problem=at_point(self.problem, threshold))

    def is_between(self, one: "Candidate", other: "Candidate") -> bool:
        return one.ranks < self.ranks < other.ranks or one.ranks > self.ranks > other.ranks

    def halfway_to(self, other: "Candidate") -> "Candidate | None":
        """An operating point near the middle, or None if the two are adjacent."""
        early, late = sorted((self.ranks, other.ranks))
        sides = zip(self.problem.ranking.sides, early, late, strict=True)
        stretches = [side.scores[first:last] for side, first, last in sides if first < last]
        tries = (
            self.moved(scores[place])
            for scores in sorted(stretches, key=len, reverse=True)
            for place in ((len(scores) - 1) // 2, 0)  # the middle may be tied with the end
        )
        return next((one for one in tries if one.is_between(self, other)), None)
