"""The parts that the pages of evaluations share."""

import math
from collections.abc import Collection, Iterable, Mapping

from fourfold._wording import joined, percent
from fourfold.display._names import title_of
from fourfold.display._page import (
    Cell,
    Entry,
    Table,
    estimate_cells,
    estimate_columns,
    words,
)
from fourfold.display._text_parts import Summary

Meanings = Mapping[str, str]


def measure_cell(key: str, meanings: Meanings) -> Cell:
    return Cell(title_of(key), (key,), meanings.get(key, ""))


def beneath(level: float) -> str:
    return f"With each value is its {percent(level)} interval."


def noted(entries: Iterable[tuple[str, Entry]]) -> list[str]:
    """Each note once, with what it is about."""
    subjects: dict[str, list[str]] = {}
    pairs = list(entries)
    for subject, entry in pairs:
        if entry["note"]:
            subjects.setdefault(entry["note"], []).append(subject)
    return [
        note if len(some) == len(pairs) > 1 else f"{joined(some)}. {note}"
        for note, some in subjects.items()
    ]


def measure_table(
    measures: Mapping[str, Entry], level: float, meanings: Meanings, live: Collection[str] = ()
) -> Table:
    rows = [
        [measure_cell(key, meanings), *estimate_cells(entry, key * (key in live))]
        for key, entry in measures.items()
    ]
    notes = noted((title_of(key), entry) for key, entry in measures.items())
    return Table("measures", "Measures", [words("Measure"), *estimate_columns(level)], rows, notes)


def bracketed(entry: Entry) -> str:
    """A share as a percentage, with its interval."""
    if math.isnan(entry["low"]):
        return percent(entry["value"])
    figures = [entry[name] for name in ("value", "low", "high")]
    digits = next((x for x in range(3, 9) if percent(figures[1], x) != percent(figures[2], x)), 3)
    return "{} ({} to {})".format(*(percent(share, digits) for share in figures))


def reading_note(summary: Summary) -> list[str]:
    if all(math.isnan(entry["low"]) for entry in summary["measures"].values()):
        return []
    level = percent(summary["confidence_level"])
    return [f"The ranges in brackets are {level} confidence intervals."]


def methods_of(entries: Iterable[tuple[str, Entry]]) -> dict[str, list[str]]:
    methods: dict[str, list[str]] = {}
    for subject, entry in entries:
        if entry["method"] and subject not in methods.setdefault(entry["method"], []):
            methods[entry["method"]].append(subject)
    return methods


def titled(measures: Mapping[str, Entry]) -> list[tuple[str, Entry]]:
    return [(title_of(key), entry) for key, entry in measures.items()]


def settings_record(summary: Summary) -> list[tuple[str, str]]:
    level = percent(summary["confidence_level"])
    return [("Confidence level", level), ("Seed", str(summary["seed"]))]


def messages(summary: Summary) -> list[str]:
    return [finding["message"] for finding in summary["findings"]]
