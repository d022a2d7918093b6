"""Segments as plain data."""

from collections.abc import Sequence
from typing import Any

from fourfold.display._entries import (
    difference_entry,
    estimate_entry,
)
from fourfold.inputs._keys import key_text
from fourfold.measures._registry import MeasureSpec
from fourfold.segments._segmentation import Segmentation


def segment_entries(
    segmentation: Segmentation, specs: Sequence[MeasureSpec]
) -> list[dict[str, Any]]:
    """The most surely weak comes first."""
    entries = []
    for code, (rest, difference) in segmentation.ranking(segmentation.measure).items():
        key, segment = segmentation.keys[code], segmentation.segments[code]
        spec = (segmentation.measure, *specs)
        entries.append(
            {
                "key": list(key) if isinstance(key, tuple) else key,
                "name": key_text(key),
                "rows": segment.rows.rows,
                "measures": {one.key: estimate_entry(segment.estimate(one)) for one in spec},
                "rest": estimate_entry(rest),
                "difference": difference_entry(difference),
            }
        )
    return entries
