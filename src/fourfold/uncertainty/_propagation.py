"""The difference of two skewed estimates, from their joint region on a log or a logit scale."""

import math
from typing import NamedTuple, Self

import numpy as np

from fourfold._arrays import Floats
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._difference import HypothesisTest, critical_value, two_sided
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._proportions import Interval, normal_quantile

LOG_PROPAGATED = "log_propagated"
RATIO_BOUNDS = (0, math.inf)

_ANGLES = np.linspace(-np.pi, np.pi, 2049)
_COSINES, _SINES = np.cos(_ANGLES), np.sin(_ANGLES)
_ENDLESS = 1e12  # the error towards a limit that is at the end of the range


class Link(NamedTuple):
    """The scale for a measure with these bounds: the logit, or the log if it has no upper one."""

    least: float
    most: float

    def apply(self, value: float) -> float:
        with np.errstate(divide="ignore"):
            above_least = np.log(max(value - self.least, 0))
            below_most = 0 if self.most == math.inf else np.log(max(self.most - value, 0))
        return float(above_least - below_most)

    def slope(self, value: float) -> float:
        """Return the derivative of `apply`."""
        return 1 / (value - self.least) + 1 / (self.most - value)

    def undo(self, linked: Floats) -> Floats:
        with np.errstate(over="ignore"):
            if self.most == math.inf:
                return np.asarray(self.least + np.exp(linked))
            return np.asarray(self.least + (self.most - self.least) / (1 + np.exp(-linked)))


class Linked(NamedTuple):
    """An estimate on the scale of a `Link`, with a standard error for each side."""

    centre: float
    below: float
    above: float

    @classmethod
    def of(cls, estimate: Estimate, link: Link) -> Self:
        """Recover the errors from the limits, as each margin over z.

        A value at the end of its range, as from an empty cell, is infinite on this scale. It is
        centred 2 from its other limit. At 95% that adds about half a row to an empty cell, whose
        score limit is z^2 rows.
        """
        low, centre, high = map(link.apply, (estimate.low, estimate.value, estimate.high))
        if math.isinf(centre):
            centre = high - 2 if centre < 0 else low + 2
        z = normal_quantile(estimate.confidence_level)
        return cls(centre, *(min(x / z, _ENDLESS) for x in (centre - low, high - centre)))

    def moves(self, deviates: Floats) -> Floats:
        """Return how far from the centre each of these normal deviates lies."""
        return deviates * np.where(deviates < 0, self.below, self.above)


class JointRegion(NamedTuple):
    """Two estimates and their correlation, which together bound their difference."""

    first: Linked
    second: Linked
    link: Link
    correlation: float = 0

    def test(
        self, value: float, level: float, method: str, df: float = math.inf, widening: float = 1
    ) -> HypothesisTest:
        """Test their difference, `value`, by propagation of imprecision (Newcombe 2011).

        The limits are the least and the greatest difference, on the measure's own scale, when the
        two move by z1 and z2 of their errors on the link's scale, with

            z1^2 + z2^2 - 2 r z1 z2 = t^2 (1 - r^2)

        The correlation r is this project's addition, and `widening` multiplies every error. The
        p-value is that of the least t at which the two meet, so it agrees with the interval. With
        equal errors on both sides, it is Wald's test on the link's scale.
        """
        shared, apart = (math.sqrt(max(1 + side * self.correlation, 0) / 2) for side in (1, -1))
        ours = widening * self.first.moves(shared * _COSINES + apart * _SINES)
        theirs = widening * self.second.moves(shared * _COSINES - apart * _SINES)
        t = critical_value(level, df)
        firsts = self.link.undo(self.first.centre + t * ours)
        seconds = self.link.undo(self.second.centre + t * theirs)
        with np.errstate(invalid="ignore"):  # both may be infinite
            differences = firsts - seconds
        sign = np.sign(value)
        gap = max(sign * (self.first.centre - self.second.centre), 0)
        closing = max((sign * (theirs - ours)).max(), 1 / _ENDLESS)
        limits = float(np.nanmin(differences)), float(np.nanmax(differences))
        return HypothesisTest(*limits, two_sided(gap / closing, df), method)


def correlation_of(variances: Interval, covariance: float) -> float:
    """Return the correlation, or 0 if either estimate shows no variance."""
    product = variances[0] * variances[1]
    return min(max(covariance / math.sqrt(product), -1), 1) if product > 0 else 0.0


def is_ratio(spec: MeasureSpec) -> bool:
    """Whether the measure is a likelihood ratio or an odds ratio of two classes."""
    return spec.bounds == RATIO_BOUNDS and not (spec.measure.depends_on_prevalence or spec.is_multi)


def ratio_region(first: Estimate, second: Estimate, correlation: float = 0) -> JointRegion:
    """Return the region of two ratios on the log scale, from their own intervals."""
    link = Link(*RATIO_BOUNDS)
    return JointRegion(Linked.of(first, link), Linked.of(second, link), link, correlation)
