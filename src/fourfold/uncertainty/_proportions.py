"""Intervals for one binomial proportion, and for the difference and the ratio of two."""

import math
from collections.abc import Callable
from statistics import NormalDist
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from fourfold.uncertainty._estimate import Estimate, within

Interval: TypeAlias = tuple[float, float]


class Binomial(NamedTuple):
    """Successes and failures, which need not be whole where they are effective counts."""

    successes: float
    failures: float

    @property
    def trials(self) -> float:
        return self.successes + self.failures

    @property
    def share(self) -> float:
        return self.successes / self.trials


def normal_quantile(level: float) -> float:
    """The z that leaves `level` between -z and z."""
    return -NormalDist().inv_cdf((1 - level) / 2)


def wilson_limit(share: Any, trials: Any, z: Any) -> Any:
    """The proportion that is z of its own standard errors above `share` (Wilson 1927)."""
    reach = np.sqrt(trials * share * (1 - share) + z**2 / 4)
    return np.clip((trials * share + z**2 / 2 + z * reach) / (trials + z**2), 0, 1)


def wilson(counts: Binomial, level: float) -> Interval:
    z = normal_quantile(level)
    low, high = wilson_limit(counts.share, counts.trials, np.array([-z, z]))
    return low, high


def effective_trials(found: Estimate) -> float:
    """The number of independent trials that gives a proportion its farther limit."""
    limit = found.low if found.value > 0.5 else found.high
    z = normal_quantile(found.confidence_level)
    return z**2 * limit * (1 - limit) / max((found.value - limit) ** 2, 1e-40)


def wilson_draws(found: Estimate, rng: np.random.Generator, size: int) -> Any:
    """Proportions at random, whose quantiles are the Wilson limits of `found` at every level."""
    return wilson_limit(found.value, effective_trials(found), rng.normal(size=size))


def agresti_coull(counts: Binomial, level: float) -> Interval:
    """Wald's interval after z² / 2 more successes and failures (Agresti and Coull 1998)."""
    z = normal_quantile(level)
    padded = Binomial(*(count + z**2 / 2 for count in counts))
    margin = z * math.sqrt(padded.share * (1 - padded.share) / padded.trials)
    return padded.share - margin, padded.share + margin


def _beta_limits(counts: Binomial, level: float, inward: float) -> Interval:
    from scipy.special import betainccinv, betaincinv

    (x, y), tail = counts, (1 - level) / 2
    low = float(betaincinv(x + inward, y + 1 - inward, tail)) if x else 0.0
    high = float(betainccinv(x + 1 - inward, y + inward, tail)) if y else 1.0
    return low, high


def exact(counts: Binomial, level: float) -> Interval:
    """Clopper and Pearson 1934."""
    return _beta_limits(counts, level, 0)


def jeffreys(counts: Binomial, level: float) -> Interval:
    """With the limit at 0 or 1 where the count is (Brown, Cai and DasGupta 2001)."""
    return _beta_limits(counts, level, 0.5)


BINOMIAL_METHODS = {"wilson": wilson, "exact": exact, "jeffreys": jeffreys}


def mover(
    first: Binomial, second: Binomial, z_low: float, z_high: float, correlation: float = 0
) -> Interval:
    """For `first` less `second`: their Wilson margins, squared and added (Newcombe 1998)."""

    def margin(z: float) -> float:
        up = wilson_limit(first.share, first.trials, z) - first.share
        down = second.share - wilson_limit(second.share, second.trials, -z)
        return math.sqrt(max(up**2 + down**2 - 2 * correlation * up * down, 0))

    difference = first.share - second.share
    return difference - margin(-z_low), difference + margin(z_high)


def koopman(top: Binomial, bottom: Binomial, level: float) -> Interval:
    """For `top` over `bottom`: the ratios that a score test does not reject (Koopman 1984)."""
    z, successes = normal_quantile(level), top.successes + bottom.successes

    def is_plausible(log_ratio: float) -> bool:
        ratio = math.exp(log_ratio)
        # The likeliest bottom share, given the ratio, is the lesser root of a quadratic.
        linear = ratio * (top.trials + bottom.successes) + top.successes + bottom.trials
        discriminant = linear**2 - 4 * ratio * (top.trials + bottom.trials) * successes
        share = 2 * successes / (linear + math.sqrt(max(discriminant, 0)))
        variance = ratio * share * (1 - ratio * share) / top.trials
        variance += ratio**2 * share * (1 - share) / bottom.trials
        return (top.share - ratio * bottom.share) ** 2 <= z**2 * variance

    reach = 100.0  # e^100 is beyond any ratio of two counts
    logs = [math.log(side.share) if side.successes else -reach for side in (top, bottom)]
    observed = logs[0] - logs[1]
    low = math.exp(boundary(is_plausible, observed, -reach)) if top.successes else 0.0
    high = math.exp(boundary(is_plausible, observed, reach)) if bottom.successes else math.inf
    return low, high


def boundary(holds: Callable[[float], bool], inside: float, outside: float) -> float:
    """Where a condition stops holding, by bisection.

    SciPy's solvers need a change of sign, which a sample with no errors does not give.
    """
    for _ in range(60):
        middle = (inside + outside) / 2
        inside, outside = (middle, outside) if holds(middle) else (inside, middle)
    return inside


def proportion(counts: Binomial, level: float, method: str) -> Estimate:
    low, high = BINOMIAL_METHODS[method](counts, level)
    value = counts.share
    return Estimate(value, within(low, 0, value), within(high, value, 1), level, method)
