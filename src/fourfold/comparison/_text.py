"""Comparisons, cross-validations, segments and requirements as lines of text."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from fourfold._wording import amount, counted, joined, listed, p_text, percent, quoted
from fourfold.display._text import Line, figure, grid, narrowed, paragraph, shortened
from fourfold.evaluation.views._binary_text import (
    Summary,
    finding_lines,
    interval,
    measure_lines,
    note_lines,
    size_of_sample,
)

_MOST_VERDICTS = 3
_MOST_SEGMENTS = 20
_SCHEMES = {
    "k_fold": "",
    "leave_one_out": ", leaving one row out",
    "holdout": "",
    "time_series": " in time order",
}


def _p(entry: Mapping[str, Any]) -> str:
    return "" if math.isnan(entry["adjusted_p_value"]) else p_text(entry["adjusted_p_value"])


def _outcome(entry: Mapping[str, Any]) -> str:
    return "" if not _p(entry) else entry["outcome"].replace("unclear", "cannot tell")


def rivals_lines(summary: Summary) -> list[Line]:
    models, level = summary["models"], summary["models"][0]["confidence_level"]
    heading, rules = rivals_facts(summary)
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
            [key, figure(x["value"]), interval(x), _p(x), _outcome(x)] for key, x in entries.items()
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
    chosen = [next(filter(_p, entries), entries[0])["verdict"] for entries in pairs]
    return chosen if len(pairs) <= _MOST_VERDICTS else []


def rivals_facts(summary: Summary) -> list[str]:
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


def segment_lines(summary: Summary, everything: bool) -> list[Line]:
    segments, key = summary["segments"], summary["ranked_by"]
    level = percent(summary["confidence_level"])
    shown = segments if everything else segments[:_MOST_SEGMENTS]

    def rows_for(most: int) -> list[str]:
        rows = [["segment", "rows", "value", f"{level} interval", "rest", "p", ""]]
        for one in shown:
            own, difference = one["measures"][key], one["difference"]
            figures = figure(own["value"]), interval(own), figure(one["rest"]["value"])
            outcome = _outcome(difference).replace("cannot tell", "")
            rows.append(
                [
                    shortened(one["name"], most),
                    amount(one["rows"]),
                    *figures,
                    _p(difference),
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
    untested = [one for one in segments if not _p(one["difference"])]
    if infinite := [x["name"] for x in untested if math.isinf(x["measures"][key]["value"])]:
        said.append((f"{key} is infinite in {listed(infinite)}.", True))
    if untested:
        count = counted(len(untested), "segment")
        said.append((f"Not tested, as undefined or infinite: {count}.", False))
    if not (worse or infinite) and len(untested) < len(segments):
        said.append(("No segment is shown to be worse than the rest.", False))
    return said


def failure_text(outcome: Mapping[str, Any]) -> str:
    subject = f" for {outcome['of']}" if outcome["of"] else ""
    start = f"Failed{subject}: {outcome['requirement']}."
    if math.isnan(outcome["found"]):
        return f"{start} It has no figure. {outcome['note'] or ''}".rstrip()
    found, limit = outcome["found"], outcome["limit"]
    if outcome["shortfall"] < 1e-12 * abs(limit) or found == limit:
        return f"{start} It is just at the limit."
    digits = next((x for x in range(4, 17) if f"{found:.{x}g}" != f"{limit:.{x}g}"), 4)
    return f"{start} It is {found:.{digits}g}, which misses by {outcome['shortfall']:.3g}."
