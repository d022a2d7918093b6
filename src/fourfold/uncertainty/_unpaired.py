"""Tests of two results from separate samples, made from their estimates alone."""

import math

from fourfold.uncertainty._difference import HypothesisTest, two_sided
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._proportions import Binomial, normal_quantile


def unpaired(first: Estimate, second: Estimate, bounds: tuple[float, float]) -> HypothesisTest:
    """The two estimates' margins, squared and added (Newcombe 1998, method 10)."""
    for one in (first, second):
        if math.isnan(one.low):
            return HypothesisTest(note=one.note)
    value = first.value - second.value
    below = math.hypot(first.value - first.low, second.high - second.value)
    above = math.hypot(first.high - first.value, second.value - second.low)
    lesser, greater = (second, first) if value > 0 else (first, second)
    z = normal_quantile(first.confidence_level)
    ends = [(lesser.value, lesser.high), (greater.value, greater.low)]
    sides = [_as_binomial(*pair, bounds, z) for pair in ends]
    if sides[0] and sides[1]:
        statistic = _likelihood_ratio(sides[0], sides[1])
    else:
        statistic = z * abs(value) / ((below if value > 0 else above) or math.inf)
    return HypothesisTest(value - below, value + above, two_sided(statistic), "mover")


def _as_binomial(
    value: float, limit: float, bounds: tuple[float, float], z: float
) -> Binomial | None:
    """The trials whose Wilson limit this is, if the measure has two ends."""
    span = bounds[1] - bounds[0]
    share, edge = ((x - bounds[0]) / span for x in (value, limit))
    if math.isinf(span) or share == edge or not 0 < edge < 1:
        return None
    trials = z**2 * edge * (1 - edge) / (edge - share) ** 2
    return Binomial(share * trials, (1 - share) * trials)


def _likelihood_ratio(lesser: Binomial, greater: Binomial) -> float:
    """Its root, after Yates's correction. Far out in a tail, a z from the margins is too bold."""
    total = lesser.trials + greater.trials
    shares = [sum(pair) / total for pair in zip(lesser, greater, strict=True)]
    excess = max(lesser.trials * shares[0] - lesser.successes - 0.5, 0)
    expected = [side.trials * share for side in (lesser, greater) for share in shares]
    cells = zip(expected, (-excess, excess, excess, -excess), strict=True)
    deviance = 2 * sum((mean + gap) * math.log1p(gap / mean) for mean, gap in cells if gap)
    return math.sqrt(max(deviance, 0))
