"""The parts that all summaries share."""

import math
from collections.abc import Mapping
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


def strict_json(summary: Mapping[str, object]) -> dict[str, Any]:
    """A summary as strict JSON data, which has no NaN and no infinity."""
    return {key: _strict(value) for key, value in summary.items()}


def _strict(data: object) -> object:
    if isinstance(data, dict):
        return strict_json(data)
    if isinstance(data, list | tuple):
        return [_strict(value) for value in data]
    if isinstance(data, float) and not math.isfinite(data):
        return None if math.isnan(data) else "Infinity" if data > 0 else "-Infinity"
    return data


def difference_entry(found: Difference) -> dict[str, Any]:
    return {name: getattr(found, name) for name in DIFFERENCE_FIELDS}
