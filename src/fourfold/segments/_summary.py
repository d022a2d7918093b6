"""The summary of segments, key by key.

The JSON of `Segments` is the summary of the overall evaluation, followed by these keys.
"""

from collections.abc import Sequence
from typing import TypedDict

from fourfold.display._entries import (
    DifferenceEntry,
    EstimateEntry,
    difference_entry,
    estimate_entry,
)
from fourfold.inputs._keys import key_text
from fourfold.measures._registry import MeasureSpec
from fourfold.segments._segmentation import Segmentation
from fourfold.tallies._classes import Label


class SegmentEntry(TypedDict):
    key: Label | list[Label]  # a list if several columns make the segments
    name: str
    rows: int
    measures: dict[str, EstimateEntry]
    rest: EstimateEntry  # the ranking measure in the other segments
    difference: DifferenceEntry  # this segment minus the rest


class SegmentsSummary(TypedDict):
    confidence_level: float
    ranked_by: str
    segments: list[SegmentEntry]  # the one with the strongest evidence of weakness comes first


def summarize_segments(
    segmentation: Segmentation, extras: Sequence[MeasureSpec] = ()
) -> SegmentsSummary:
    specs = segmentation.measure, *extras
    entries: list[SegmentEntry] = []
    for code, (rest, difference) in segmentation.ranking(segmentation.measure).items():
        key, segment = segmentation.keys[code], segmentation.segments[code]
        entries.append(
            {
                "key": list(key) if isinstance(key, tuple) else key,
                "name": key_text(key),
                "rows": segment.rows.rows,
                "measures": {spec.key: estimate_entry(segment.estimate(spec)) for spec in specs},
                "rest": estimate_entry(rest),
                "difference": difference_entry(difference),
            }
        )
    return {
        "confidence_level": segmentation.whole.settings.confidence_level,
        "ranked_by": segmentation.measure.key,
        "segments": entries,
    }
