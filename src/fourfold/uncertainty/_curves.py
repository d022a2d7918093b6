"""Intervals for the score measures."""

import math
from dataclasses import replace

import numpy as np

from fourfold.measures._records import ScoreMeasure
from fourfold.measures._registry import MeasureSpec
from fourfold.measures._roc_steps import RocSteps, crossing
from fourfold.uncertainty import _auc
from fourfold.uncertainty._cell_sample import CellSample
from fourfold.uncertainty._design_effect import VarianceComponents, spread
from fourfold.uncertainty._proportions import (
    Binomial,
    Interval,
    agresti_coull,
    mover,
    normal_quantile,
    wilson_limit,
)

_NUDGE = 1e-3
_PRIOR_ROWS = 1  # rows' worth of the largest variance that a share can have


def curve_interval(
    spec: MeasureSpec,
    value: float,
    stairs: RocSteps,
    sample: CellSample,
    method: str | None,
    level: float,
) -> tuple[str, Interval]:
    """The method, which is the default one if None was asked for, and its interval."""
    measure = spec.measure
    assert isinstance(measure, ScoreMeasure)
    gradient = measure.gradient(stairs, **spec.arguments)
    if method == "delong":
        return method, _auc.delong(value, sample, gradient, level)
    least, most = spec.bounds
    error = spread(sample, gradient, not measure.depends_on_prevalence, most - least, level)
    if method is None:
        is_auc = "delong" in measure.intervals
        method = _auc.default_method(value, error) if is_auc else measure.intervals[0]
    match method:
        case "delong_logit":
            return method, _auc.delong_logit(value, sample, error, level)
        case "delong_newcombe":
            return method, _auc.delong_newcombe(value, sample, error, level)
        case "newcombe":
            return method, _auc.newcombe(value, error, level)
        case "redrawn":
            return method, _redrawn(spec, value, stairs, error, level)
        case "agresti_coull":
            return method, _of_share(spec, value, stairs, error, level)
        case "kolmogorov":
            return method, _kolmogorov(stairs, error, level)
    return method, _propagated_crossing(stairs, error, level)


def _effective_trials(share: float, rows: float, variance: float) -> float:
    """The trials that would give a share its error, where one of its `rows` has this variance."""
    return rows * (rows * share * (1 - share) + _PRIOR_ROWS) / (rows * variance + _PRIOR_ROWS)


def _of_share(
    spec: MeasureSpec, share: float, stairs: RocSteps, error: VarianceComponents, level: float
) -> Interval:
    """For a share of the top cases. It is often next to 1, where Wilson's interval dips."""
    assert isinstance(spec.measure, ScoreMeasure)
    assert spec.measure.trials is not None
    row_weights = np.r_[stairs.positives, stairs.negatives] / error.sizes
    rows = spec.measure.trials(stairs, row_weights, **spec.arguments)
    variance = (error.variances / error.sizes).sum() + error.mixture
    trials = _effective_trials(share, rows, rows * variance)
    return agresti_coull(Binomial(share * trials, (1 - share) * trials), level)


def _redrawn(
    spec: MeasureSpec, value: float, stairs: RocSteps, error: VarianceComponents, level: float
) -> Interval:
    """For a mean over the positives: their Wilson margin and the negatives', squared and added.

    The negatives' margin comes from redrawing the curve with every false positive rate at its
    Wilson limit. Unlike a variance, that allows for false alarms too rare to have been seen.
    """
    (least, most), z = spec.bounds, normal_quantile(level)
    span, (positives, negatives) = most - least, error.sizes
    share = min(max((value - least) / span, 0), 1)
    variance = (error.variances[0] + positives * error.mixture) / span**2
    trials = _effective_trials(share, positives, variance)

    def redraw(z: float) -> float:
        total = stairs.negatives
        if not total:
            return 0
        ahead, through = (
            total * wilson_limit(np.clip(counts / total, 0, 1), negatives, -z)
            for counts in (stairs.ahead, stairs.through)
        )
        return float(spec.compute(replace(stairs, ahead=ahead, through=through)) - value)

    # Moving every rate together overstates the error, so z shrinks to match the variance.
    slope = (redraw(_NUDGE) - redraw(-_NUDGE)) / (2 * _NUDGE)
    deviation = math.sqrt(error.variances[1] / negatives)
    shrink = deviation / slope if 1e-12 < deviation < slope else 1

    def margin(z: float) -> float:
        return math.hypot((wilson_limit(share, trials, z) - share) * span, redraw(z * shrink))

    return value - margin(-z), value + margin(z)


def _kolmogorov(stairs: RocSteps, error: VarianceComponents, level: float) -> Interval:
    """MOVER at the widest gap. The search for it flatters, so the lower limit gives up more.

    It takes the z at which a fixed threshold matches Kolmogorov's bound on all of them.
    """
    fpr, tpr = stairs.corners()
    peak = abs(tpr - fpr).argmax()
    rates = zip((tpr[peak], fpr[peak]), error.sizes, strict=True)
    sides = [Binomial(rate * size, (1 - rate) * size) for rate, size in rates]
    lesser, greater = sorted(sides, key=lambda side: side.share)
    return mover(greater, lesser, math.sqrt(-2 * math.log((1 - level) / 2)), normal_quantile(level))


def _propagated_crossing(stairs: RocSteps, error: VarianceComponents, level: float) -> Interval:
    """Where fpr meets fnr when the two move to Wilson limits that share one z."""
    fpr, tpr = stairs.corners()
    z, (positives, negatives) = normal_quantile(level), error.sizes
    reach = z * (positives**-0.5 + negatives**-0.5)  # neither rate can move further
    first, last = (fpr + tpr - 1).searchsorted([-reach, reach])
    near = slice(max(first - 1, 0), last + 1)
    angles = np.linspace(0, np.pi / 2, 9)[:, None]
    low, high = (
        crossing(
            wilson_limit(fpr[near], negatives, side * np.cos(angles)),
            wilson_limit(1 - tpr[near], positives, side * np.sin(angles)),
        )
        for side in (-z, z)
    )
    return low.min(), high.max()
