"""Finds the best of all the operating points in the sample."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold._wording import cautious, joined
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._sweep import from_nothing, ranks_from_nothing
from fourfold.analysis.thresholds._goal import Constraint, Goal, Objective, best_of, reaches
from fourfold.errors import NoThresholdError
from fourfold.tallies._ranking import Ranking

_MARKS = 8192  # per class


def optima(problem: BinaryProblem, goal: Goal) -> Array:
    """Every optimal threshold, those that flag least first. Empty if none meets the limits.

    A count measure is monotone in tp and in fp, so over a stretch of thresholds it lies between
    its values at the four corners of that stretch's box. Stretches whose best corner loses to a
    point already seen are skipped, which gives the answer of a full scan for far less work.
    """
    ranking = problem.ranking
    sparse_cells = ranking.distinct(*(side.scores[_spaced(side.size)] for side in ranking.sides))
    hits, alarms = ranks_from_nothing(ranking, sparse_cells)
    is_open = _may_hold_an_optimum(problem, goal, hits, alarms)
    cuts = ranking.distinct(sparse_cells, *_scores_within(ranking, is_open, hits, alarms))
    merit = goal.merit(problem.cells_at(*ranks_from_nothing(ranking, cuts)))
    return from_nothing(ranking, cuts)[best_of(merit)]


def _spaced(size: int) -> Ints:
    return np.linspace(0, size - 1, min(size, _MARKS)).round().astype(np.intp)


def _may_hold_an_optimum(problem: BinaryProblem, goal: Goal, hits: Ints, alarms: Ints) -> Bools:
    corners = problem.cells_at(
        np.array([hits[:-1], hits[:-1], hits[1:], hits[1:]]),
        np.array([alarms[:-1], alarms[1:], alarms[:-1], alarms[1:]]),
    )

    def at_best(aim: Objective) -> Floats:
        merit = aim.merit(corners)
        return np.asarray(np.where(np.isnan(merit), np.inf, merit).max(axis=0))

    seen = np.fmax.reduce(goal.merit(problem.cells_at(hits, alarms)), initial=-np.inf)
    is_open: Bools = reaches(at_best(goal.objective), seen)
    for limit in goal.limits:
        is_open &= limit.admits(at_best(limit))
    return is_open


def _scores_within(ranking: Ranking, is_open: Bools, hits: Ints, alarms: Ints) -> list[Array]:
    # Neighbouring open stretches are taken as one.
    edges = np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2)
    return [
        side.scores[ranks[start] : ranks[stop]]
        for side, ranks in zip(ranking.sides, (hits, alarms), strict=True)
        for start, stop in edges
    ]


def require_optima(problem: BinaryProblem, goal: Goal) -> Array:
    found = optima(problem, goal)
    if len(found):
        return found
    if not goal.limits:
        raise NoThresholdError(f"{goal.objective.spec.key} is undefined at every threshold.")
    offers = [_best_within_the_rest(problem, goal, limit) for limit in goal.limits]
    raise NoThresholdError(f"No threshold has {joined(map(str, goal.limits))}. {' '.join(offers)}")


def _best_within_the_rest(problem: BinaryProblem, goal: Goal, limit: Constraint) -> str:
    others = tuple(other for other in goal.limits if other is not limit)
    for kept in (others, ()):
        if len(found := optima(problem, replace(goal, objective=limit, limits=kept))):
            view = at_point(problem, found[0])
            value = limit.sign * limit.merit(view.float_cells)
            given = f"With {joined(map(str, kept))}, the" if kept else "The"
            best = cautious(float(value), downward=limit.sign > 0)
            remark = f"{given} best {limit.spec.key} is {best} ({view.rule})."
            if not kept and not others and limit.admits(limit.sign * value):
                remark += f" There, {goal.objective.spec.key} is undefined."
            return remark
    return f"{limit.spec.key} is undefined at every threshold."


def at_point(problem: BinaryProblem, threshold: Any) -> BinaryProblem:
    """The study at an entry of an array of thresholds."""
    is_whole = np.dtype(problem.ranking.scale.dtype).kind != "f" and abs(threshold) < np.inf
    return problem.at_threshold(int(threshold) if is_whole else threshold)
