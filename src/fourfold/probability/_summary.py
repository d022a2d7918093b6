"""Probability tables, base rates and tests in sequence as plain data."""

from dataclasses import asdict
from typing import Any

import numpy as np

from fourfold.display._entries import FORMAT, estimate_entry
from fourfold.probability._chances import chance, overlap, share_of, table_findings
from fourfold.probability._events import Event
from fourfold.tallies._combinations import Combinations
from fourfold.uncertainty._proportions import Binomial

_MOST_SLICES = 7


def summarize_table(table: Combinations, level: float, most: int | None = None) -> dict[str, Any]:
    """With the marginal probabilities of at most so many values of each variable."""

    def margin(name: str) -> list[dict[str, Any]]:
        amounts, total = table.margin(name), table.total
        shown = sorted((-amounts).argsort(kind="stable")[:most].tolist())
        return [
            {"label": table.values[name][code], "count": count}
            | estimate_entry(share_of(table, Binomial(count, max(total - count, 0)), level))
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
        "findings": [asdict(finding) for finding in table_findings(table)],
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
        values.append([known[code] for code in kept] + ["(the rest)"] * is_cut)
        codes.append(place[pair.codes[name]])
    counts = np.zeros([len(some) for some in values], pair.amounts.dtype)
    np.add.at(counts, tuple(codes), pair.amounts)
    counts = counts.reshape(len(counts), -1)
    return {"names": list(pair.values), "values": [*values, [""]][:2], "counts": counts}


def question_text(event: Event, given: Event) -> str:
    return f"P({event} | {given})" if given._parts else f"P({event})"


def question_entry(table: Combinations, event: Event, given: Event, level: float) -> dict[str, Any]:
    found = chance(table, event, given, level)
    return {"question": question_text(event, given)} | estimate_entry(found)


def working_entry(table: Combinations, event: Event, given: Event) -> dict[str, Any]:
    return {"a": str(event), "b": str(given)} | overlap(table, event, given)._asdict()
