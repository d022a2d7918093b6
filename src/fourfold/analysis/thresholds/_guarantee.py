"""Finds a threshold whose constraints hold in the population, with a stated confidence."""

import math
from bisect import bisect_left
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Array, Floats
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._sweep import from_nothing, ranks_from_nothing
from fourfold.analysis.thresholds._candidate import Candidate
from fourfold.analysis.thresholds._goal import Constraint, Goal
from fourfold.analysis.thresholds._search import at_point, optima
from fourfold.measures._registry import parse_measure

_FEWEST_LEVELS, _MOST_LEVELS = 20, 500  # of recall, at which candidates are placed


class GuaranteedChoice(NamedTuple):
    chosen: Candidate
    ties: Array


@dataclass(frozen=True, eq=False)
class Guarantee:
    """The search for the best threshold whose confidence bounds meet every constraint.

    1. The m candidates are flagging nothing, and the positives' scores at set levels of recall.
    2. With alpha = 1 - `goal.guarantee`, each constraint gets a one-sided bound that fails with
       probability alpha / m (Bonferroni's correction). A candidate qualifies if all its bounds
       meet their constraints. That is an intersection-union test, so alpha need not be divided
       among the constraints too.
    3. From the best candidate that qualifies, bisection moves towards the sample's optimum
       while the bounds hold, and at most to the next candidate. This assumes that a measure
       crosses its constraint at most once between neighbouring candidates.

    The procedure is this project's own. `docs/threshold-methods.md` lists its assumptions,
    and `docs/coverage.md` shows how often it holds.
    """

    problem: BinaryProblem
    goal: Goal

    @cached_property
    def _cuts(self) -> Array:
        """The positives' scores at levels of recall that are even on the arcsine scale.

        For n positives, √n / 2 levels are about six standard errors of recall apart.
        """
        positives = self.problem.ranking.positives
        levels = int(np.clip(math.sqrt(positives.sorted.rows) / 2, _FEWEST_LEVELS, _MOST_LEVELS))
        recalls = np.sin(np.linspace(0, np.pi / 2, levels + 1)[1:]) ** 2
        true_positives = positives.amounts(np.arange(1, positives.size + 1))[0]
        ranks = true_positives.searchsorted(true_positives[-1] * recalls * (1 - 1e-12))
        return positives.scores.take(np.unique(ranks))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """The candidates, from flagging nothing to flagging most. Their bounds are lazy."""
        assert self.goal.guarantee is not None
        thresholds = from_nothing(self.problem.ranking, self._cuts)
        # The two-sided level at which each tail holds alpha / m.
        level = 1 - 2 * (1 - self.goal.guarantee) / len(thresholds)
        return [Candidate(at_point(self.problem, one), self.goal, level) for one in thresholds]

    @cached_property
    def _merits(self) -> Floats:
        """Each candidate's merit in the sample, or NaN if it is infeasible there."""
        ranks = ranks_from_nothing(self.problem.ranking, self._cuts)
        return self.goal.merit(self.problem.cells_at(*ranks))

    @cached_property
    def apparent(self) -> Candidate | None:
        """The optimum in the sample, or None if no threshold meets the constraints there."""
        found = optima(self.problem, self.goal)
        return self.candidates[0].moved(found[0]) if len(found) else None

    def search(self) -> GuaranteedChoice | None:
        """The best threshold that qualifies, with its ties, or None if none is found."""
        if self.apparent is None or (found := self._start(self.apparent)) is None:
            return None
        start, neighbours = found
        on_the_way = (one for one in neighbours if one.is_between(start, self.apparent))
        end = _furthest_qualifying(start, next(on_the_way, self.apparent))
        ties = _optima_between(start, end)
        chosen = start.moved(ties[0])
        if chosen.qualifies:
            return GuaranteedChoice(chosen, ties)
        # A point between two that qualify need not qualify itself, so fall back on an end.
        chosen = max(end, start, key=lambda one: one.merit)
        return GuaranteedChoice(chosen, np.array([chosen.problem.threshold], ties.dtype))

    def _start(self, apparent: Candidate) -> tuple[Candidate, list[Candidate]] | None:
        """A threshold that qualifies and the candidates around it, or None if none is found."""
        is_feasible = ~np.isnan(self._merits)
        for index in np.argsort(-self._merits, kind="stable")[: is_feasible.sum()]:
            if self.candidates[index].qualifies:
                return self.candidates[index], self.candidates[max(index - 1, 0) : index + 2]
        # Opposed constraints may both hold only in a narrow range between two candidates.
        places = np.flatnonzero(is_feasible).tolist()
        places.append(bisect_left(self.candidates, apparent.ranks, key=lambda one: one.ranks))
        nearby = self.candidates[max(min(places) - 1, 0) : max(places) + 2]
        for earlier, later in pairwise(nearby):
            if inside := _qualifying_between(earlier, later):
                return inside, [earlier, later]
        return None


def _qualifying_between(earlier: Candidate, later: Candidate) -> Candidate | None:
    """Bisect for a threshold that qualifies, between two that fail on different constraints."""
    while earlier.unproven().isdisjoint(later.unproven()):
        middle = earlier.halfway_to(later)
        if middle is None or middle.qualifies:
            return middle
        if middle.unproven() & earlier.unproven():
            earlier = middle
        else:
            later = middle
    return None


def _furthest_qualifying(start: Candidate, target: Candidate) -> Candidate:
    """Bisect from `start`, which qualifies, for the nearest to `target` that does too."""
    if target.qualifies:
        return target
    while middle := start.halfway_to(target):
        start, target = (middle, target) if middle.qualifies else (start, middle)
    return start


def _optima_between(start: Candidate, end: Candidate) -> Array:
    """The sample's optimal thresholds among those from `start` to `end`, inclusive."""
    flag_rate = parse_measure("flag_rate")
    least, most = sorted(flag_rate.compute(one.problem.float_cells) for one in (start, end))
    in_range = Constraint(flag_rate, 1, least), Constraint(flag_rate, -1, most)
    return optima(start.problem, replace(start.goal, constraints=start.goal.constraints + in_range))
