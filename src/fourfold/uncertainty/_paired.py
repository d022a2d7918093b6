"""Tests of two models on the same rows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Floats
from fourfold.uncertainty._design_effect import student_allowance
from fourfold.uncertainty._difference import HypothesisTest, two_sided
from fourfold.uncertainty._influence import Influence, Reach, linear_reach
from fourfold.uncertainty._proportions import Binomial, Interval, boundary, mover, normal_quantile

MCNEMAR = ("mcnemar", "mcnemar_exact", "mcnemar_chi2", "mcnemar_chi2_corrected")


def mcnemar(cells: Floats, method: str, level: float) -> HypothesisTest:
    """From the rows that both, only the first, only the second and neither succeed on.

    The default is the mid-p test (Fagerland, Lydersen and Laake 2013). The interval is Newcombe's
    (1998, paired method 10).
    """
    both, first, second, neither = cells.tolist()
    sides = Binomial(both + first, second + neither), Binomial(both + second, first + neither)
    excess = both * neither - first * second
    excess = max(excess - cells.sum() / 2, 0) if excess > 0 else excess
    margins = math.sqrt(math.prod(count for side in sides for count in side))
    z = normal_quantile(level)
    low, high = mover(*sides, z, z, correlation=excess / margins if margins else 0)
    return HypothesisTest(low, high, _discordance(first, second, method), method)


def _discordance(first: float, second: float, method: str) -> float:
    from scipy.special import betainc

    total, fewer = first + second, min(first, second)
    if not total:
        return 1.0
    if method.startswith("mcnemar_chi2"):
        return two_sided(max(abs(first - second) - method.endswith("corrected"), 0) / total**0.5)
    at_most, under = (
        float(betainc(total - x, x + 1, 0.5)) if x >= 0 else 0 for x in (fewer, fewer - 1)
    )
    if method == "mcnemar_exact":
        return min(2 * at_most, 1)
    return 1 - (at_most - under) / 2 if first == second else at_most + under


def wald(
    value: float, variance: float, level: float, method: str, df: float = math.inf
) -> HypothesisTest:
    error = math.sqrt(variance)
    allowance = 1 if df == math.inf else student_allowance(df, level)
    margin = normal_quantile(level) * math.sqrt(allowance) * error
    return HypothesisTest(value - margin, value + margin, two_sided(value / error, df), method)


class Side(NamedTuple):
    """One model's part in a linearised test."""

    influence: Influence  # whose reach is that of the most telling rows that there could be
    is_cautious: bool  # whether to allow for those, and not just for rows like the ones seen
    least_reach: Reach | None = None  # which is allowed for in any case
    widening: float = 1  # of its standard error, where that is known to be too small


def linearized(value: float, first: Side, second: Side, level: float) -> HypothesisTest:
    """From the difference that each row makes. As in McNemar's test, z² rows could undo it."""
    ours, theirs = first.influence, second.influence
    design = replace(ours.design, heaviest=np.maximum(ours.design.heaviest, theirs.design.heaviest))

    def jackknife_correction(of_clusters: bool) -> Floats:
        return np.asarray(
            ours.jackknife_corrections[of_clusters] - theirs.jackknife_corrections[of_clusters]
        )

    def reach(added: Floats) -> Interval:
        change = max(sum(one(added)) for one in reaches)
        return change, change

    influence = Influence(design, ours.gradient - theirs.gradient, reach, jackknife_correction)
    reaches = [ours.reach, theirs.reach]
    varies = influence.variance > 1e-20 * reach(design.heaviest)[0] ** 2  # by more than rounding
    if varies and not first.is_cautious:
        reaches = [_seen(influence), *filter(None, (first.least_reach, second.least_reach))]
    error = math.sqrt(influence.variance + value**2 / design.counts.sum())
    error *= max(first.widening, second.widening)

    def margin(z: float) -> float:
        return max(z * error, max(influence.reach(design.heaviest * z**2)))

    low, high = (value + side * margin(influence.z(level)) for side in (-1, 1))
    low, high = low - max(influence.bias, 0), high + max(-influence.bias, 0)
    clear = max(abs(value) - max(math.copysign(1, value) * influence.bias, 0), 0)
    z = clear / error if clear else 0.0
    if z and margin(z) > clear * (1 + 1e-12):
        z = boundary(lambda z: margin(z) <= clear, 0, z)
    df = math.inf if design.cluster is None else design.df
    p_value = two_sided(z / math.sqrt(influence.design_effect), df)
    if low == high:
        return HypothesisTest(p_value=p_value, note="No interval: nothing shows how it could vary.")
    return HypothesisTest(low, high, p_value, "linearized")


def _seen(influence: Influence) -> Reach:
    design = influence.design
    largest = np.zeros(len(design.heaviest))
    np.maximum.at(largest, design.stratum, abs(influence.effects) / design.each)
    return linear_reach(design, largest[:, None])
