"""Segments as lines of text."""

import math
from collections.abc import Callable

from fourfold._wording import amount, counted, listed, percent
from fourfold.display._differences import outcome_text, p_value_text
from fourfold.display._text import Line, figure, grid, narrowed, paragraph, shortened
from fourfold.display._text_parts import interval
from fourfold.segments._summary import SegmentEntry, SegmentsSummary

_MOST_SEGMENTS = 20
_MOST_VERDICTS = 3


def segment_lines(summary: SegmentsSummary, everything: bool) -> list[Line]:
    segments, key = summary["segments"], summary["ranked_by"]
    level = percent(summary["confidence_level"])
    shown = segments if everything else segments[:_MOST_SEGMENTS]

    def rows_for(name_width: int) -> list[str]:
        rows = [["segment", "rows", "value", f"{level} interval", "rest", "p", ""]]
        for segment in shown:
            own, difference = segment["measures"][key], segment["difference"]
            rows.append(
                [
                    shortened(segment["name"], name_width),
                    amount(segment["rows"]),
                    figure(own["value"]),
                    interval(own),
                    figure(segment["rest"]["value"]),
                    p_value_text(difference),
                    "" if difference["outcome"] == "unclear" else outcome_text(difference),
                ]
            )
        return grid(rows, "<>><>><")

    count = counted(len(segments), "segment")
    lines = paragraph(f"{key} in {count}, with the clearest weakness first", "heading")
    lines += narrowed(rows_for)
    if len(shown) < len(segments):
        lines.append(Line(f"... and {len(segments) - len(shown):,} more", "quiet"))
    lines += paragraph(
        "Each p is against the rest, and allows for all the segments (Holm).", "quiet"
    )
    for text, is_warning in segment_verdicts(summary, lambda x: x["difference"]["verdict"]):
        lines += paragraph(text, "warning", "! ") if is_warning else paragraph(text)
    return lines


def segment_verdicts(
    summary: SegmentsSummary, verdict_of: Callable[[SegmentEntry], str]
) -> list[tuple[str, bool]]:
    """Return the sentences that sum up the segments, each with whether it is a warning."""
    segments, key = summary["segments"], summary["ranked_by"]
    # Of a measure with no better end, both "higher" and "lower" deserve a warning.
    worse = [x for x in segments if x["difference"]["outcome"] not in ("unclear", "better")]
    sentences = [(verdict_of(segment), True) for segment in worse[:_MOST_VERDICTS]]
    if len(worse) > _MOST_VERDICTS:
        sentences.append((f"In all, {len(worse):,} segments stand out like this.", True))
    untested = [one for one in segments if not p_value_text(one["difference"])]
    if infinite := [x["name"] for x in untested if math.isinf(x["measures"][key]["value"])]:
        sentences.append((f"{key} is infinite in {listed(infinite)}.", True))
    if untested:
        count = counted(len(untested), "segment")
        sentences.append((f"Not tested, as undefined or infinite: {count}.", False))
    if not (worse or infinite) and len(untested) < len(segments):
        sentences.append(("No segment is shown to be worse than the rest.", False))
    return sentences
