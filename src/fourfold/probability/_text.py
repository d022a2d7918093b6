"""A probability table, its working and a game of darts as lines of text."""

import heapq
import operator
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from fourfold._wording import amount, counted, decimal, joined, percent
from fourfold.display._text import (
    WIDTH,
    Line,
    columns_taken,
    figure,
    grid,
    label_text,
    label_texts,
    narrowed,
    paragraph,
    wrapped,
)
from fourfold.display._text_parts import finding_lines, interval, note_lines
from fourfold.probability._summary import (
    DartsSummary,
    QuestionEntry,
    TableSummary,
    WorkingEntry,
)

MOST_VALUES = 12  # of one variable, across a table or in its list of probabilities
_MOST_ROWS = 40
_UNITS = {"area": "A total area of", "expected": "Expected counts among", "weighted": "Weights of"}


def table_heading(summary: TableSummary) -> str:
    total, unit = summary["total"], _UNITS.get(summary["amounts"])
    size = f"{unit} {amount(total)}" if unit else counted(total, "case")
    return f"{size}, by {joined(summary['variables'])}"


def table_lines(summary: TableSummary) -> list[Line]:
    lines = [*paragraph(table_heading(summary), "heading"), Line()]
    if len(summary["variables"]) > 1:
        lines += [*(cross_lines(summary) or _list_lines(summary)), Line()]
    return lines + _margin_lines(summary) + finding_lines(summary["findings"])


def _cells(summary: TableSummary) -> list[tuple[tuple[int, ...], float]]:
    codes = zip(*summary["combinations"].values(), strict=True)
    return list(zip(codes, summary["counts"], strict=True))


def cross_sums(summary: TableSummary) -> Mapping[tuple[Any, Any], float]:
    """The cross-table's cells by row codes and column code, where None is a total.

    It is empty if the table is too large to show.
    """
    *_, across = summary["variables"].values()
    if len(across) > MOST_VALUES or len(summary["counts"]) > MOST_VALUES * _MOST_ROWS:
        return {}
    sums: dict[tuple[Any, Any], float] = defaultdict(int)
    for codes, count in _cells(summary):
        for key in ((row, column) for row in (codes[:-1], None) for column in (codes[-1], None)):
            sums[key] += count
    return sums if sum(column is None for _, column in sums) <= _MOST_ROWS + 1 else {}


def cross_lines(summary: TableSummary) -> list[Line]:
    """The last variable across and the others down, or nothing if no screen holds that."""
    *down, across = values = summary["variables"]
    if not (sums := cross_sums(summary)):
        return []
    stubs = sorted({row for row, _ in sums if row is not None})
    columns = [*range(len(values[across])), None]

    def rows_for(most: int) -> list[str]:
        header = [*label_texts(down, most), *label_texts(values[across], most), "total"]
        body = [
            label_texts([values[name][code] for name, code in zip(down, row, strict=True)], most)
            + [amount(sums[row, column]) for column in columns]
            for row in stubs
        ]
        totals = ["total", *[""] * (len(down) - 1), *(amount(sums[None, x]) for x in columns)]
        above = [*[""] * len(down), *label_texts([across], most), *[""] * (len(columns) - 1)]
        return grid([above, header, *body, totals], "<" * len(down) + ">" * len(columns))

    lines = narrowed(rows_for)
    if max(columns_taken(line.text) for line in lines) > WIDTH:
        return []
    return [lines[0], lines[1]._replace(role="quiet"), *lines[2:]]


def _list_lines(summary: TableSummary) -> list[Line]:
    values = summary["variables"]
    shown = heapq.nlargest(_MOST_ROWS // 2, _cells(summary), key=lambda cell: cell[1])

    def rows_for(most: int) -> list[str]:
        body = [
            [*label_texts([*map(operator.getitem, values.values(), codes)], most), amount(count)]
            for codes, count in shown
        ]
        return grid([[*label_texts([*values], most), "count"], *body], "<" * len(values) + ">")

    seen = len(summary["counts"])
    if seen == len(shown):
        return narrowed(rows_for)
    lead = Line(f"Of the {seen:,} combinations, the {len(shown)} commonest:", "quiet")
    return [lead, *narrowed(rows_for)]


def _margin_lines(summary: TableSummary) -> list[Line]:
    entries = [(name, one) for name, margin in summary["margins"].items() for one in margin]
    level = f"{percent(summary['confidence_level'])} interval" if interval(entries[0][1]) else ""

    def rows_for(most: int) -> list[str]:
        body = [
            [
                wrapped(f"P({label_text(name)} = {label_text(one['label'])})", most),
                amount(one["count"]),
                figure(one["value"]),
                interval(one),
            ]
            for name, one in entries
        ]
        return grid([["", "count", "value", level], *body], "<>><")

    lines = narrowed(rows_for)
    for name, values in summary["variables"].items():
        if len(values) > (shown := len(summary["margins"][name])):
            text = f"Those are the {shown} commonest of the {len(values):,} values of {name}."
            lines += paragraph(text, "quiet")
    return lines + paragraph(entries[0][1]["note"] or "", "quiet")


def answer_text(entry: QuestionEntry, level: float) -> str:
    limits = f" ({percent(level)} interval {interval(entry)})" if interval(entry) else ""
    return f"{entry['question']} = {figure(entry['value'])}{limits}"


def answer_lines(entry: QuestionEntry, level: float) -> list[Line]:
    return paragraph(answer_text(entry, level), "heading") + paragraph(entry["note"] or "", "quiet")


def working_lines(working: WorkingEntry) -> list[Line]:
    both, a, b, total = working["both"], working["event"], working["given"], working["total"]
    lines = paragraph(working["a"], lead="A: ") + paragraph(working["b"], lead="B: ")

    def ratio(part: float, whole: float) -> str:
        show = amount if isinstance(whole, int) else lambda x: f"{x:,.6g}"
        return f"{show(part)}/{show(whole)}"

    def steps(*rows: Sequence[str]) -> list[Line]:
        return [Line(row) for row in grid([[f"  {x}", *more] for x, *more in rows], "<<<")]

    def fact(name: str, part: float, whole: float) -> list[str]:
        return [
            name,
            f"= {ratio(part, whole)}",
            f"= {decimal(part / whole)}" if whole else "is undefined",
        ]

    facts = [("P(A)", a, total), ("P(B)", b, total), ("P(A,B)", both, total)]
    facts += [("P(A|B)", both, b), ("P(B|A)", both, a)]
    lines += [Line(), Line("From the table:", "heading"), *steps(*(fact(*x) for x in facts))]
    if not (a and b):
        never = joined(name for name, count in (("A", a), ("B", b)) if not count)
        reason = f"Nothing can be conditioned on {never}, as no case has it. So P(A,B) is 0."
        return [*lines, Line(), *paragraph(reason)]
    joint = f"= {decimal(both / total)}"
    by_b, by_a = (f"{ratio(both, x)} * {ratio(x, total)}" for x in (b, a))
    return [
        *lines,
        Line(),
        Line("The product rule, both ways:", "heading"),
        *steps(
            ["P(A,B) = P(A|B) P(B)", f"= {by_b}", joint],
            ["       = P(B|A) P(A)", f"= {by_a}", joint],
        ),
        Line(),
        Line("Bayes' rule:", "heading"),
        Line("  P(A|B) = P(B|A) P(A) / P(B)"),
        Line(f"         = ({by_a}) / ({ratio(b, total)}) = {decimal(both / b)}"),
    ]


def darts_facts(summary: DartsSummary) -> list[str]:
    """The throws, and then each region."""
    spread = "evenly spread (Sobol)" if summary["spread"] == "sobol" else "uniformly random"
    heading = f"{counted(summary['throws'], spread + ' dart')}, seed {summary['seed']}"
    return [heading, *(f"{name} is {x['description']}." for name, x in summary["regions"].items())]


def darts_lines(summary: DartsSummary) -> list[Line]:
    heading, *regions = darts_facts(summary)
    lines = paragraph(heading, "heading") + [
        x for text in regions for x in paragraph(text, "quiet")
    ]
    table, questions = summary["table"], summary["questions"]
    if len(table["variables"]) > 1:
        lines += [Line(), *(cross_lines(table) or _list_lines(table))]
    stages = [f"first {stage:,}" for stage in summary["stages"]]
    level = f"{percent(table['confidence_level'])} interval"

    def rows_for(most: int) -> list[str]:
        body = [
            [
                *label_texts([one["question"]], most),
                *map(figure, (*one["earlier"], one["value"], one["area_ratio"])),
                interval(one),
            ]
            for one in questions
        ]
        header = ["", *stages, "all darts", "by area", level]
        return grid([header, *body], "<" + ">" * (len(stages) + 2) + "<")

    notes = note_lines({one["question"]: one for one in questions})
    return [*lines, Line(), *narrowed(rows_for), *notes]
