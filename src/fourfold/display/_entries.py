"""The parts that all summaries share."""

import math
from typing import Any

from fourfold._wording import plural
from fourfold.measures._pooling import AVERAGES
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._difference import Difference
from fourfold.uncertainty._estimate import Estimate

FORMAT = 1
ESTIMATE_FIELDS = ("value", "low", "high", "method", "note")
DIFFERENCE_FIELDS = (*ESTIMATE_FIELDS, "p_value", "adjusted_p_value", "outcome", "verdict")


def estimate_entry(found: Estimate) -> dict[str, Any]:
    return {name: getattr(found, name) for name in ESTIMATE_FIELDS}


def measure_entry(spec: MeasureSpec, found: Estimate, noun: str = "class") -> dict[str, Any]:
    gist = AVERAGES[spec.average].format(plural(noun)) if spec.average else spec.measure.gist
    return estimate_entry(found) | {"meaning": gist}


def strict(data: Any) -> Any:
    """The same data within strict JSON, which has no NaN and no infinity."""
    if isinstance(data, dict):
        return {key: strict(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [strict(value) for value in data]
    if isinstance(data, float) and not math.isfinite(data):
        return None if math.isnan(data) else "Infinity" if data > 0 else "-Infinity"
    return data


def difference_entry(found: Difference) -> dict[str, Any]:
    return {name: getattr(found, name) for name in DIFFERENCE_FIELDS}
