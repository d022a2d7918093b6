"""Thresholds in few digits."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal

import numpy as np

from fourfold.analysis._binary_problem import BinaryProblem

_READABLE = 6  # significant digits


def rounded_threshold(problem: BinaryProblem, cut: float) -> float:
    """The threshold in six digits, or in as many more as it takes to flag the same rows."""
    return _fewest_digits(problem, cut, _READABLE, is_exact=True)


def rough_threshold(problem: BinaryProblem, cut: float) -> float:
    """The threshold of fewest digits that flags the same rows or, in large data, nearly so."""
    return _fewest_digits(problem, cut, 1, is_exact=False)


def _fewest_digits(problem: BinaryProblem, cut: float, least: int, is_exact: bool) -> float:
    ranking = problem.ranking
    if ranking.scale.grades is not None:
        return cut
    if not isinstance(cut, float) or not math.isfinite(cut) or problem.edges is not None:
        return cut
    ranks = np.array(ranking.ranks_at(cut))
    sizes = [side.size for side in ranking.sides]
    slack = 0 if is_exact else np.minimum(ranks, sizes - ranks) // 500
    rounding = ROUND_CEILING if ranking.scale.lower_is_positive else ROUND_FLOOR
    exact = Decimal(problem.format_threshold(cut))
    for digits in range(least, 17):
        short = float(Context(digits, rounding).create_decimal(exact))
        if math.isfinite(short) and (abs(ranking.ranks_at(short) - ranks) <= slack).all():
            return short
    return cut
