"""Segments as lines of text."""

import math

from fourfold._wording import amount, counted, listed, percent
from fourfold.display._differences import outcome_text, p_value_text
from fourfold.display._text import Line, figure, grid, narrowed, paragraph, shortened
from fourfold.display._text_parts import (
    Summary,
    interval,
)

_MOST_SEGMENTS = 20
_MOST_VERDICTS = 3


def segment_lines(summary: Summary, everything: bool) -> list[Line]:
    segments, key = summary["segments"], summary["ranked_by"]
    level = percent(summary["confidence_level"])
    shown = segments if everything else segments[:_MOST_SEGMENTS]

    def rows_for(most: int) -> list[str]:
        rows = [["segment", "rows", "value", f"{level} interval", "rest", "p", ""]]
        for one in shown:
            own, difference = one["measures"][key], one["difference"]
            figures = figure(own["value"]), interval(own), figure(one["rest"]["value"])
            outcome = outcome_text(difference).replace("cannot tell", "")
            rows.append(
                [
                    shortened(one["name"], most),
                    amount(one["rows"]),
                    *figures,
                    p_value_text(difference),
                    outcome,
                ]
            )
        return grid(rows, "<>><>><")

    count = counted(len(segments), "segment")
    lines = paragraph(f"{key} in {count}, the most surely weak first", "heading") + narrowed(
        rows_for
    )
    if len(shown) < len(segments):
        lines.append(Line(f"... and {len(segments) - len(shown):,} more", "quiet"))
    lines += paragraph(
        "Each p is against the rest, and allows for all the segments (Holm).", "quiet"
    )
    for text, is_warning in segment_verdicts(summary):
        lines += paragraph(text, "warning", "! ") if is_warning else paragraph(text)
    return lines


def segment_verdicts(summary: Summary) -> list[tuple[str, bool]]:
    """Sentences, and whether each is a warning."""
    segments, key = summary["segments"], summary["ranked_by"]
    unlike = [x["difference"] for x in segments if x["difference"]["outcome"] != "unclear"]
    worse = [one for one in unlike if one["outcome"] != "better"]
    said = [(one["verdict"], True) for one in worse[:_MOST_VERDICTS]]
    if len(worse) > _MOST_VERDICTS:
        said.append((f"In all, {len(worse):,} segments stand out like this.", True))
    untested = [one for one in segments if not p_value_text(one["difference"])]
    if infinite := [x["name"] for x in untested if math.isinf(x["measures"][key]["value"])]:
        said.append((f"{key} is infinite in {listed(infinite)}.", True))
    if untested:
        count = counted(len(untested), "segment")
        said.append((f"Not tested, as undefined or infinite: {count}.", False))
    if not (worse or infinite) and len(untested) < len(segments):
        said.append(("No segment is shown to be worse than the rest.", False))
    return said
