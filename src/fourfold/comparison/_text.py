"""Comparisons, cross-validations, segments and requirements as lines of text."""

from collections.abc import Mapping, Sequence
from typing import Any

from fourfold._wording import amount, counted, joined, percent, quoted
from fourfold.display._differences import outcome_text, p_value_text
from fourfold.display._text import Line, figure, grid, narrowed, paragraph, shortened
from fourfold.display._text_parts import Summary, finding_lines, interval, measure_lines, note_lines
from fourfold.evaluation.views._binary_text import size_of_sample

_MOST_VERDICTS = 3
_SCHEMES = {
    "k_fold": "",
    "leave_one_out": ", leaving one row out",
    "holdout": "",
    "time_series": " in time order",
}


def comparison_lines(summary: Summary) -> list[Line]:
    models, level = summary["models"], summary["models"][0]["confidence_level"]
    heading, rules = comparison_facts(summary)
    lines = [*paragraph(heading, "heading"), *paragraph(rules, "quiet"), Line()]
    if len(models) == 1:
        return (
            lines
            + measure_lines(models[0]["measures"], level)
            + finding_lines(models[0]["findings"])
        )
    lines += [*_value_lines(models), Line()]
    differences = summary["differences"]
    for (first, second), entries in _by_pair(differences).items():
        lines += paragraph(f"{first} less {second}", "heading")
        rows = [["", "difference", f"{percent(level)} interval", "p", ""]]
        rows += [
            [key, figure(x["value"]), interval(x), p_value_text(x), outcome_text(x)]
            for key, x in entries.items()
        ]
        header, *body = grid(rows, "<><><")
        lines += [Line(header, "quiet"), *map(Line, body), *note_lines(entries), Line()]
    lines += [line for note in holm_note(differences) for line in paragraph(note, "quiet")]
    lines += [line for verdict in verdicts(differences) for line in paragraph(verdict)]
    return lines + finding_lines(merged_findings(models))


def _by_pair(differences: Sequence[Summary]) -> dict[tuple[Any, Any], dict[str, Any]]:
    by_pair: dict[tuple[Any, Any], dict[str, Any]] = {}
    for entry in differences:
        by_pair.setdefault((entry["first"], entry["second"]), {})[entry["measure"]] = entry
    return by_pair


def holm_note(differences: Sequence[Summary]) -> list[str]:
    pairs = len(_by_pair(differences))
    return [f"Each measure's p allows for the {pairs} pairs (Holm)."] * (pairs > 1)


def verdicts(differences: Sequence[Summary]) -> list[str]:
    """For each of a few pairs, on the first measure that was tested."""
    pairs = [list(entries.values()) for entries in _by_pair(differences).values()]
    chosen = [next(filter(p_value_text, entries), entries[0])["verdict"] for entries in pairs]
    return chosen if len(pairs) <= _MOST_VERDICTS else []


def comparison_facts(summary: Summary) -> list[str]:
    """What was compared, and then by which rules."""
    models, first = summary["models"], summary["models"][0]
    size = size_of_sample(first) if summary["paired"] else "separate samples"
    facts = [size if len(models) == 1 else f"{len(models)} models on {size}"]
    if folds := summary.get("folds"):
        repeats = f", each row tested {amount(folds['repeats'])} times" * (folds["repeats"] > 1)
        facts.append(f"{counted(folds['count'], 'fold')}{_SCHEMES[folds['scheme']]}{repeats}")
    if isinstance(first["labels"], list):
        facts.append(
            counted(len(first["labels"]), "label" if first["kind"] == "multilabel" else "class")
        )
    elif first["labels"]["positive"] != "positive":
        facts.append(f"positive class {quoted(first['labels']['positive'])}")
    if population := first["population"]:
        stated = population.get("prevalence")
        facts.append(f"at a prevalence of {percent(stated)}" if stated else "at the stated shares")
    rules = [
        f"{one['name']}: {one['rule']}" if models[1:] else one["rule"]
        for one in models
        if one["rule"]
    ]
    return ["; ".join(filter(None, facts)), "; ".join(rules)]


def _value_lines(models: Sequence[Summary]) -> list[Line]:
    """A column for each model, and four at a time."""
    lines = []
    for some in (models[start : start + 4] for start in range(0, len(models), 4)):

        def rows_for(most: int, some: Sequence[Summary] = some) -> list[str]:
            rows = [["", *(shortened(one["name"], most) for one in some)]]
            for key in some[0]["measures"]:
                rows.append([key, *(figure(one["measures"][key]["value"]) for one in some)])
            return grid(rows, "<" + ">" * len(some))

        lines += narrowed(rows_for)
    return lines


def merged_findings(models: Sequence[Summary]) -> list[Mapping[str, str]]:
    owners: dict[str, list[str]] = {}
    for model in models:
        for finding in model["findings"]:
            owners.setdefault(finding["message"], []).append(str(model["name"]))
    return [
        {"message": text if len(names) == len(models) else f"{joined(names)}: {text}"}
        for text, names in owners.items()
    ]
