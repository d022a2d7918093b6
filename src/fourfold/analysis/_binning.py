"""What is still certain about a ranking once its scores have been binned."""

from dataclasses import replace

import numpy as np

from fourfold.measures._registry import Request
from fourfold.measures._roc_steps import Staircase
from fourfold.uncertainty._estimand import Question
from fourfold.uncertainty._proportions import Interval

_ROUNDING = 1e-14


def exact_bounds(question: Question) -> Interval:
    """The measure if each bin's positives come before its negatives, and if they come after."""
    asked, stairs, value = question.request, question.observed, question.value
    assert isinstance(stairs, Staircase)
    first, last = replace(stairs, through=stairs.ahead), replace(stairs, ahead=stairs.through)
    extremes = [value, float(asked.compute(first)), _worst(asked, last)]
    least, most = asked.bounds
    # A gap that was seen at an edge is there whatever the order within the bins.
    low = value if asked.measure.name == "ks" else min(extremes)
    return float(max(low - _ROUNDING, least)), float(min(max(extremes) + _ROUNDING, most))


def _worst(asked: Request, stairs: Staircase) -> float:
    if asked.measure.name != "average_precision":
        return float(asked.compute(stairs))
    # Tied positives share the precision of the last of them. Apart, each has only its own, and
    # the sum of those is at least its integral.
    hits, alarms = stairs.hits, stairs.through
    before = stairs.found() - hits + alarms
    growth = np.log1p(np.divide(hits, before, out=np.zeros_like(hits), where=alarms > 0))
    return float((hits - alarms * growth).sum() / stairs.positives[0])
