"""What is still certain about a ranking once its scores have been binned."""

from dataclasses import replace

import numpy as np

from fourfold.measures._registry import MeasureSpec
from fourfold.measures._roc_steps import RocSteps
from fourfold.uncertainty._estimand import Estimand
from fourfold.uncertainty._proportions import Interval

_ROUNDING = 1e-14


def exact_bounds(estimand: Estimand) -> Interval:
    """The measure if each bin's positives come before its negatives, and if they come after."""
    spec, stairs, value = estimand.spec, estimand.observed, estimand.value
    assert isinstance(stairs, RocSteps)
    first, last = replace(stairs, through=stairs.ahead), replace(stairs, ahead=stairs.through)
    extremes = [value, float(spec.compute(first)), _worst(spec, last)]
    least, most = spec.bounds
    # A gap that was seen at an edge is there whatever the order within the bins.
    low = value if spec.measure.name == "ks" else min(extremes)
    return float(max(low - _ROUNDING, least)), float(min(max(extremes) + _ROUNDING, most))


def _worst(spec: MeasureSpec, stairs: RocSteps) -> float:
    if spec.measure.name != "average_precision":
        return float(spec.compute(stairs))
    # Tied positives share the precision of the last of them. Apart, each has only its own, and
    # the sum of those is at least its integral.
    hits, alarms = stairs.hits, stairs.through
    before = stairs.found() - hits + alarms
    growth = np.log1p(np.divide(hits, before, out=np.zeros_like(hits), where=alarms > 0))
    return float((hits - alarms * growth).sum() / stairs.positives[0])
