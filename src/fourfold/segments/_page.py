"""The page of segments."""

from collections.abc import Sequence
from dataclasses import replace

from fourfold._wording import counted
from fourfold.display._differences import TEST_COLUMNS, outcome_cells, titled_verdict
from fourfold.display._names import title_of
from fourfold.display._page import (
    Page,
    Table,
    count_cell,
    estimate_cell,
    estimate_column,
    figure_cell,
    numbers,
    text_cell,
    words,
)
from fourfold.display._page_parts import beneath, methods_of, titled
from fourfold.segments._segmentation import REST
from fourfold.segments._summary import SegmentEntry, SegmentsSummary
from fourfold.segments._text import segment_verdicts

_MOST_OPEN_ROWS = 40


def segments_page(summary: SegmentsSummary, whole: Page, findings: Sequence[str]) -> Page:
    """Put the segments' verdicts and table before those of `whole`, the overall page."""
    segments, key = summary["segments"], summary["ranked_by"]

    def verdict_of(segment: SegmentEntry) -> str:
        names = segment["name"], REST
        values = segment["measures"][key]["value"], segment["rest"]["value"]
        return titled_verdict(
            key, names, values, segment["difference"], summary["confidence_level"]
        )

    verdicts = [text for text, _ in segment_verdicts(summary, verdict_of)]
    overall = [f"Over all the segments: {text[0].lower()}{text[1:]}" for text in whole.answer[:1]]
    overall_tables = [replace(table, title=f"{table.title}, overall") for table in whole.tables]
    return replace(
        whole,
        title="Where is it weak?",
        facts=[*whole.facts, counted(len(segments), "segment")],
        answer=[*verdicts, *overall, *whole.answer[1:]],
        tables=[_segments_table(summary), *overall_tables],
        findings=findings,
        methods=_methods(segments, whole),
        main="segments",
    )


def _segments_table(summary: SegmentsSummary) -> Table:
    segments, key, level = summary["segments"], summary["ranked_by"], summary["confidence_level"]
    columns = [words("Segment"), numbers("Rows")]
    columns += [estimate_column(title_of(name), name) for name in segments[0]["measures"]]
    rows = [
        [
            text_cell(segment["name"]),
            count_cell(segment["rows"]),
            *map(estimate_cell, segment["measures"].values()),
            figure_cell(segment["rest"]["value"]),
            *outcome_cells(segment["difference"]),
        ]
        for segment in segments
    ]
    notes = [
        f"The clearest weakness comes first. {beneath(level)} Each p is for {title_of(key)} "
        "against the rest, and allows for all the segments (Holm)."
    ]
    columns += [numbers("The rest", "rest"), *TEST_COLUMNS]
    return Table("segments", "Each segment", columns, rows, notes, len(rows) > _MOST_OPEN_ROWS)


def _methods(segments: Sequence[SegmentEntry], whole: Page) -> dict[str, list[str]]:
    """List what each method was used for: overall, within the segments, and against the rest."""
    within = methods_of(
        (f"{title} by segment", entry)
        for segment in segments
        for title, entry in titled(segment["measures"])
    )
    tests = methods_of(("Each segment against the rest", x["difference"]) for x in segments)
    methods: dict[str, list[str]] = {}
    for part in (whole.methods, within, tests):
        for method, subjects in part.items():
            methods.setdefault(method, []).extend(subjects)
    return methods
