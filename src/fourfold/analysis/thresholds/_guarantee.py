"""Thresholds whose limits hold in the population. `docs/choosing-a-threshold.md` has the method."""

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

_CANDIDATES = (20, 500)  # the fewest and the most


class GuaranteedChoice(NamedTuple):
    chosen: Candidate
    ties: Array


@dataclass(frozen=True, eq=False)
class Guarantee:
    problem: BinaryProblem
    goal: Goal

    @cached_property
    def _cuts(self) -> Array:
        """Scores about six standard errors of recall apart, which is closer towards 0 and 1."""
        positives = self.problem.ranking.positives
        steps = int(np.clip(math.sqrt(positives.sorted.rows) / 2, *_CANDIDATES))
        recalls = np.sin(np.linspace(0, np.pi / 2, steps + 1)[1:]) ** 2
        found = positives.amounts(np.arange(1, positives.size + 1))[0]
        ranks = found.searchsorted(found[-1] * recalls * (1 - 1e-12))
        return positives.scores.take(np.unique(ranks))

    @cached_property
    def candidates(self) -> list[Candidate]:
        """From flagging nothing on. Their bounds are computed only if they are looked at."""
        assert self.goal.guarantee is not None
        thresholds = from_nothing(self.problem.ranking, self._cuts)
        # A promise is false only if a bound on a broken limit fails, so the limits need no share.
        level = 1 - 2 * (1 - self.goal.guarantee) / len(thresholds)
        return [Candidate(at_point(self.problem, one), self.goal, level) for one in thresholds]

    @cached_property
    def _merits(self) -> Floats:
        ranks = ranks_from_nothing(self.problem.ranking, self._cuts)
        return self.goal.merit(self.problem.cells_at(*ranks))

    @cached_property
    def apparent(self) -> Candidate | None:
        """The optimum in the sample, if any threshold meets the limits there."""
        found = optima(self.problem, self.goal)
        return self.candidates[0].moved(found[0]) if len(found) else None

    def promise(self) -> GuaranteedChoice | None:
        if self.apparent is None or (found := self._start(self.apparent)) is None:
            return None
        start, neighbours = found
        on_the_way = (one for one in neighbours if one.is_between(start, self.apparent))
        end = _furthest(start, next(on_the_way, self.apparent))
        ties = _optima_between(start, end)
        chosen = start.moved(ties[0])
        if chosen.qualifies:
            return GuaranteedChoice(chosen, ties)
        chosen = max(end, start, key=lambda one: one.merit)
        return GuaranteedChoice(chosen, np.array([chosen.problem.threshold], ties.dtype))

    def _start(self, apparent: Candidate) -> tuple[Candidate, list[Candidate]] | None:
        """A threshold that qualifies, and the candidates on either side of it."""
        is_hopeful = ~np.isnan(self._merits)
        for place in np.argsort(-self._merits, kind="stable")[: is_hopeful.sum()]:
            if self.candidates[place].qualifies:
                return self.candidates[place], self.candidates[max(place - 1, 0) : place + 2]
        # Limits that pull in opposite directions may leave a band between two candidates.
        sampled = np.flatnonzero(is_hopeful).tolist()
        sampled.append(bisect_left(self.candidates, apparent.ranks, key=lambda one: one.ranks))
        nearby = self.candidates[max(min(sampled) - 1, 0) : max(sampled) + 2]
        bands = ((_in_band(*pair), list(pair)) for pair in pairwise(nearby))
        return next(((inside, pair) for inside, pair in bands if inside), None)


def _in_band(early: Candidate, late: Candidate) -> Candidate | None:
    """By bisection, a threshold that qualifies between two that fail on different limits."""
    while not early.unproven() & late.unproven() and (middle := early.halfway_to(late)):
        if middle.qualifies:
            return middle
        early, late = (middle, late) if middle.unproven() & early.unproven() else (early, middle)
    return None


def _furthest(good: Candidate, barrier: Candidate) -> Candidate:
    """By bisection, how far towards `barrier` the limits still hold."""
    if barrier.qualifies:
        return barrier
    while middle := good.halfway_to(barrier):
        good, barrier = (middle, barrier) if middle.qualifies else (good, middle)
    return good


def _optima_between(start: Candidate, end: Candidate) -> Array:
    flag_rate = parse_measure("flag_rate")
    least, most = sorted(flag_rate.compute(one.problem.float_cells) for one in (start, end))
    stretch = Constraint(flag_rate, 1, least), Constraint(flag_rate, -1, most)
    return optima(start.problem, replace(start.goal, limits=start.goal.limits + stretch))
