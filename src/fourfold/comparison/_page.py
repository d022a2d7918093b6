"""The pages of comparisons, cross-validations and segments."""

from collections.abc import Sequence
from typing import Any

from fourfold._wording import joined, printable
from fourfold.comparison._text import comparison_facts, holm_note, merged_findings, verdicts
from fourfold.display._differences import TEST_COLUMNS, outcome_cells, spelt_out
from fourfold.display._names import title_of
from fourfold.display._page import (
    Cell,
    Entry,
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
from fourfold.display._page_parts import (
    Meanings,
    beneath,
    measure_cell,
    measure_table,
    methods_of,
    noted,
    reading_note,
    settings_record,
    titled,
)
from fourfold.display._text import figure
from fourfold.display._text_parts import Summary, interval
from fourfold.evaluation.views._page_parts import rule_of, sample_record

_MOST_OPEN_ROWS = 40


def comparison_page(summary: Summary, meanings: Meanings, per_fold: Summary | None = None) -> Page:
    models, differences = summary["models"], summary["differences"]
    first, level = models[0], models[0]["confidence_level"]
    estimates = [pair for model in models for pair in titled(model["measures"])]
    tests = [(f"Difference in {title_of(x['measure'])}", x) for x in differences]
    if len(models) == 1:
        tables = [measure_table(first["measures"], level, meanings)]
        figures = (
            f"{title_of(key)} {figure(x['value'])}" + f" ({interval(x)})" * bool(interval(x))
            for key, x in list(first["measures"].items())[:3]
        )
        answer = [f"On rows that it had not learnt from, it got {joined(figures)}."]
        answer += reading_note(first["measures"], first["confidence_level"])
    else:
        tables = [_models_table(models, meanings), _differences_table(summary, tests)]
        answer = [*map(spelt_out, verdicts(differences) or _tallied(differences))]
        if holm_note(differences):
            answer.append("Each p allows for the number of pairs, and the intervals do not.")
        if any(entry["outcome"] == "unclear" for entry in differences):
            answer.append("Where the data cannot tell two models apart, they may still differ.")
    if per_fold:
        tables.append(_folds_table(per_fold))
    record = [pair for pair in sample_record(first) if pair[0] != "Rule"]
    if not summary["paired"]:
        record = [(f"{x}, for {m['name']}", y) for m in models for x, y in sample_record(m)[:-1]]
    record += [(f"Rule of {x['name']}" if models[1:] else "Rule", rule_of(x)) for x in models]
    if per_fold and "threshold" in per_fold:
        record = [pair for pair in record if not pair[0].startswith("Rule")]
        record.append(("Rule", "a threshold was chosen in each fold, without its test rows"))
    if folds := summary.get("folds"):
        record.append(("Folds", f"{folds['count']} ({folds['scheme'].replace('_', ' ')})"))
    return Page(
        "Which model is better?" if models[1:] else "How good is it, over the folds?",
        comparison_facts(summary)[:1],
        answer,
        tables,
        [finding["message"] for finding in merged_findings(models)],
        record + settings_record(first["confidence_level"], first["seed"]),
        methods_of([*estimates, *tests]),
        "differences" if differences else "measures",
    )


def _tallied(differences: Sequence[Entry]) -> list[str]:
    """For more pairs than can each have a sentence."""
    pairs = [entry for entry in differences if entry["measure"] == differences[0]["measure"]]
    clear = [entry for entry in pairs if entry["outcome"] != "unclear"]
    widest = sorted(clear, key=lambda entry: -abs(entry["value"]))[:3]
    lead = f"On {pairs[0]['measure']}, {len(clear)} of the {len(pairs)} pairs are shown to differ."
    return [lead, *(entry["verdict"] for entry in widest)]


def _models_table(models: Sequence[Summary], meanings: Meanings) -> Table:
    columns = [estimate_column(str(model["name"]), str(model["name"])) for model in models]
    rows = [
        [measure_cell(key, meanings), *(estimate_cell(model["measures"][key]) for model in models)]
        for key in models[0]["measures"]
    ]
    notes = noted((f"{x} of {m['name']}", y) for m in models for x, y in titled(m["measures"]))
    notes.insert(0, beneath(models[0]["confidence_level"]))
    return Table("measures", "Each model", [words("Measure"), *columns], rows, notes)


def _differences_table(summary: Summary, tests: Sequence[tuple[str, Entry]]) -> Table:
    subject = words("Measure")._replace(names=("measure", "first", "second"))
    rows = [
        [
            Cell(
                title_of(x["measure"]),
                (x["measure"], x["first"], x["second"]),
                printable(f"{x['first']} less {x['second']}"),
            ),
            estimate_cell(x),
            *outcome_cells(x),
        ]
        for x in summary["differences"]
    ]
    level = summary["models"][0]["confidence_level"]
    notes = [beneath(level), *holm_note(summary["differences"]), *noted(tests)]
    columns = [subject, estimate_column("Difference", "difference"), *TEST_COLUMNS]
    return Table("differences", "Differences", columns, rows, notes, len(rows) > _MOST_OPEN_ROWS)


def _folds_table(columns: Summary) -> Table:
    makers: dict[str, Any] = {"model": text_cell, "fold": text_cell, "rows": count_cell}
    heads = [(words if makers.get(x) is text_cell else numbers)(title_of(x), x) for x in columns]
    cells = [[*map(makers.get(name, figure_cell), column)] for name, column in columns.items()]
    return Table("folds", "Each fold", heads, [*zip(*cells, strict=True)], is_folded=True)
