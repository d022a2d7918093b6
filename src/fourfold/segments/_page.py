"""The page of segments."""

from collections.abc import Sequence
from dataclasses import replace

from fourfold._wording import counted
from fourfold.display._differences import TEST_COLUMNS, outcome_cells, spelt_out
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
from fourfold.display._text_parts import Summary
from fourfold.segments._text import segment_verdicts

_MOST_OPEN_ROWS = 40


def segments_page(summary: Summary, whole: Page, findings: Sequence[str]) -> Page:
    segments, key, level = summary["segments"], summary["ranked_by"], summary["confidence_level"]
    columns = [words("Segment"), numbers("Rows")]
    columns += [estimate_column(title_of(name), name) for name in segments[0]["measures"]]
    rows = [
        [
            *(text_cell(one["name"]), count_cell(one["rows"])),
            *map(estimate_cell, one["measures"].values()),
            figure_cell(one["rest"]["value"]),
            *outcome_cells(one["difference"]),
        ]
        for one in segments
    ]
    notes = [
        f"The most surely weak comes first. {beneath(level)} Each p is for {title_of(key)} "
        "against the rest, and allows for all the segments (Holm)."
    ]
    columns += [numbers("The rest", "rest"), *TEST_COLUMNS]
    table = Table("segments", "Each segment", columns, rows, notes, len(rows) > _MOST_OPEN_ROWS)
    overall = [f"Over all the segments: {text[0].lower()}{text[1:]}" for text in whole.answer[:1]]
    tests = methods_of(("Each segment against the rest", one["difference"]) for one in segments)
    own = methods_of((f"{x} by segment", y) for one in segments for x, y in titled(one["measures"]))
    methods = {
        name: [x for some in (whole.methods, own, tests) for x in some.get(name, ())]
        for name in {**whole.methods, **own, **tests}
    }
    return replace(
        whole,
        title="Where is it weak?",
        facts=[*whole.facts, counted(len(segments), "segment")],
        answer=[
            *(spelt_out(text) for text, _ in segment_verdicts(summary)),
            *overall,
            *whole.answer[1:],
        ],
        tables=[table, *(replace(x, title=f"{x.title}, overall") for x in whole.tables)],
        findings=findings,
        methods=methods,
        main="segments",
    )
