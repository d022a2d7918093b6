"""A chosen threshold's summary as lines of text."""

from collections.abc import Mapping

from fourfold._wording import amount, argument, cautious, joined, percent
from fourfold.display._text import Line, figure, grid, paragraph
from fourfold.display._text_parts import finding_lines, interval, note_lines
from fourfold.evaluation.views._binary_text import heading_lines
from fourfold.evaluation.views._types import (
    ChoiceSummary,
    ConstraintEntry,
    GoalEntry,
)

APPARENT = "The apparent figures are optimistic, since the same rows chose the threshold."
_MOST_TIES = 4


def choice_lines(summary: ChoiceSummary) -> list[Line]:
    apparent, rule = summary["apparent"], summary["rule"]
    lines = paragraph(rule[0].upper() + rule[1:], "heading") + paragraph(goal_text(summary["goal"]))
    if (others := summary["tie_count"] - 1) > 0:
        shown = [_threshold(tie) for tie in summary["ties"][1 : _MOST_TIES + 1]]
        if others > len(shown):
            shown.append(f"{others - len(shown):,} more")
        lines += paragraph(f"These thresholds are as good, but flag more: {joined(shown)}.")
    facts = heading_lines(apparent | {"rule": None, "positive_when": None, "confusion": None})
    lines += [line._replace(role="quiet") for line in facts]
    lines += [Line(), *paragraph(_per_cases(summary["per_10000"])), Line(), *_measures(summary)]
    return lines + finding_lines(apparent["findings"])


def _threshold(value: float) -> str:
    return f"{value:.6g}"


def _bound(limit: ConstraintEntry) -> str:
    assert limit["guaranteed"] is not None
    return cautious(limit["guaranteed"], downward=limit["side"] == "at_least")


def goal_text(goal: GoalEntry) -> str:
    limits = [
        f"{limit['measure']} {'>=' if limit['side'] == 'at_least' else '<='} {limit['limit']:.12g}"
        for limit in goal["limits"]
    ]
    best = "highest" if goal["direction"] == "maximize" else "lowest"
    text = f"This has the {best} {goal['measure']}"
    if goal["guarantee"]:
        worst = [f"{limit['measure']} is {_bound(limit)}" for limit in goal["limits"]]
        confidence = percent(goal["guarantee"])
        promise = f"{text} for which {joined(limits)} holds with {confidence} confidence."
        return f"{promise} The confidence bound on {joined(worst)}."
    if limits:
        return (
            f"{text} with {joined(limits)} in this sample. "
            f"To make that hold in the population, use {argument('guarantee')}."
        )
    return f"{text} in this sample."


def _per_cases(cells: Mapping[str, float]) -> str:
    tp, fn, fp = (cells[name] for name in ("tp", "fn", "fp"))
    return (
        f"Of 10,000 cases, {amount(tp + fp)} are flagged: {amount(tp)} rightly and {amount(fp)} "
        f"falsely. Of the {amount(tp + fn)} positives, {amount(fn)} are missed."
    )


def _measures(summary: ChoiceSummary) -> list[Line]:
    apparent, out_of_bag = summary["apparent"], summary["out_of_bag"]
    level = percent(apparent["confidence_level"])
    columns = {"apparent": apparent["measures"]}
    if out_of_bag:
        columns["out of bag"] = out_of_bag["measures"]
    rows = [["", *(text for name in columns for text in (name, f"{level} interval"))]]
    names = [key.partition("(")[0] for key in apparent["measures"]]
    for name, key in zip(names, apparent["measures"], strict=True):
        label = name if names.count(name) == 1 else key  # the goal has spelt out its parameters
        entries = [measures[key] for measures in columns.values()]
        rows.append(
            [label, *(text for one in entries for text in (figure(one["value"]), interval(one)))]
        )
    header, *body = grid(rows, "<" + "><" * len(columns))
    lines = [Line(header, "quiet"), *map(Line, body)]
    lines += dict.fromkeys(line for measures in columns.values() for line in note_lines(measures))
    text = f"{APPARENT} "
    if not out_of_bag:
        return lines + paragraph(
            f"{text}For unbiased ones, ask for {argument('out_of_bag')}.", "quiet"
        )
    text += "For the out-of-bag figures, the threshold is chosen again in each bootstrap "
    text += "resample, and judged on the rows that the resample left out."
    if interval(spread := out_of_bag["threshold"]):
        text += f" {level} of the resamples chose {spread['low']:.4g} to {spread['high']:.4g}."
    return lines + paragraph(text, "quiet")
