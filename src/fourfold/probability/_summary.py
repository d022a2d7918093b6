"""The summaries of a probability table and of darts."""

from typing import Any, TypedDict

import numpy as np

from fourfold.display._entries import (
    FORMAT,
    EstimateEntry,
    FindingEntry,
    estimate_entry,
    finding_entries,
)
from fourfold.probability._chances import chance, overlap, share_of, table_findings
from fourfold.probability._events import Event
from fourfold.tallies._classes import Label
from fourfold.tallies._combinations import Combinations
from fourfold.uncertainty._proportions import Binomial

_MOST_SLICES = 7


class MarginEntry(EstimateEntry):
    label: Label
    count: float


class TableSummary(TypedDict):
    format: int
    kind: str
    amounts: str  # whether they are counts, weights, expected counts or areas
    total: float
    dropped: int
    confidence_level: float
    variables: dict[str, list[Label]]
    combinations: dict[str, list[int]]  # for each variable, a code into its values
    counts: list[float]
    margins: dict[str, list[MarginEntry]]
    findings: list[FindingEntry]


class QuestionEntry(EstimateEntry):
    question: str


class WorkingEntry(TypedDict):
    """Two events by name, and the amounts that Bayes' rule for them is made of."""

    a: str
    b: str
    both: float
    event: float
    given: float
    total: float


class DartsQuestion(QuestionEntry):
    earlier: list[float]  # the estimate at each of the `stages`
    area_ratio: float


class DartsSummary(TypedDict):
    format: int
    kind: str
    throws: int
    spread: str
    seed: int
    regions: dict[str, dict[str, str]]
    table: TableSummary
    stages: list[int]
    questions: list[DartsQuestion]


def summarize_table(table: Combinations, level: float, most: int | None = None) -> TableSummary:
    """The marginal probabilities are those of each variable's `most` commonest values."""

    def margin(name: str) -> list[MarginEntry]:
        amounts, total = table.margin(name), table.total
        shown = sorted((-amounts).argsort(kind="stable")[:most].tolist())
        return [
            {
                "label": table.values[name][code],
                "count": count,
                **estimate_entry(share_of(table, Binomial(count, max(total - count, 0)), level)),
            }
            for code, count in zip(shown, amounts[shown].tolist(), strict=True)
        ]

    return {
        "format": FORMAT,
        "kind": "probability_table",
        "amounts": table.kind,
        "total": table.total,
        "dropped": table.dropped,
        "confidence_level": level,
        "variables": {name: list(values) for name, values in table.values.items()},
        "combinations": {name: codes.tolist() for name, codes in table.codes.items()},
        "counts": table.amounts.tolist(),
        "margins": {name: margin(name) for name in table.values},
        "findings": finding_entries(table_findings(table)),
    }


def mosaic_entry(pair: Combinations) -> dict[str, Any]:
    """The counts of one or two variables, with the rarer values of many taken together."""
    values, codes = [], []
    for name, known in pair.values.items():
        margin = pair.margin(name)
        kept = np.flatnonzero(margin)
        is_cut = len(kept) > _MOST_SLICES
        kept = np.sort(np.argsort(-margin, kind="stable")[: _MOST_SLICES - 1]) if is_cut else kept
        place = np.full(len(known), len(kept))
        place[kept] = np.arange(len(kept))
        values.append([known[code] for code in kept] + (["(the rest)"] if is_cut else []))
        codes.append(place[pair.codes[name]])
    counts = np.zeros([len(some) for some in values], pair.amounts.dtype)
    np.add.at(counts, tuple(codes), pair.amounts)
    counts = counts.reshape(len(counts), -1)
    return {"names": list(pair.values), "values": [*values, [""]][:2], "counts": counts}


def question_text(event: Event, given: Event) -> str:
    return f"P({event} | {given})" if given._parts else f"P({event})"


def question_entry(table: Combinations, event: Event, given: Event, level: float) -> QuestionEntry:
    found = chance(table, event, given, level)
    return {"question": question_text(event, given), **estimate_entry(found)}


def working_entry(table: Combinations, event: Event, given: Event) -> WorkingEntry:
    both, a, b, total = overlap(table, event, given)
    return {"a": str(event), "b": str(given), "both": both, "event": a, "given": b, "total": total}
