"""The probability of an event in a table, and the working behind it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Bools
from fourfold._wording import argument, listed, quoted
from fourfold.analysis._binary_estimates import NOT_EVIDENCE
from fourfold.analysis._finding import Finding, settled, similar_names
from fourfold.errors import InputError
from fourfold.inputs._settings import one_of
from fourfold.inputs._variables import sounds_like_total
from fourfold.inputs.files._cells import MISSING_WORDS
from fourfold.probability._events import Event, holds, unknown_values
from fourfold.tallies._combinations import Combinations
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._proportions import BINOMIAL_METHODS, Binomial, proportion

COUNT_HEADERS = ("count", "counts", "n", "freq", "frequency", "cases", "size", "len", "total")
NOT_COUNTS = NOT_EVIDENCE | {
    "weighted": "No interval: this table holds sums of weights. Its evaluation has intervals.",
    "area": "No interval: this is a ratio of areas, not a sample.",
}


class Overlap(NamedTuple):
    """The amounts that the product rule and Bayes' rule are made of."""

    both: float
    event: float
    given: float
    total: float


def refuse_unknown_values(table: Combinations, *events: Event) -> None:
    """A misspelt value would otherwise pass for one of probability 0."""
    sentences = (sentence for event in events for sentence in unknown_values(event, table))
    if sentence := next(sentences, None):
        raise InputError(f"{sentence} To ask about a value that no row has, give it a count of 0.")


def _amount(table: Combinations, chosen: Bools) -> float:
    return table.amounts[chosen].sum().item()  # type: ignore[no-any-return]


def overlap(table: Combinations, event: Event, given: Event) -> Overlap:
    refuse_unknown_values(table, event, given)
    one, other = holds(event, table), holds(given, table)
    amounts = _amount(table, one & other), _amount(table, one), _amount(table, other)
    return Overlap(*amounts, table.total)


def chance(
    table: Combinations, event: Event, given: Event, level: float, method: object = None
) -> Estimate:
    name = one_of("wilson" if method is None else method, "method", BINOMIAL_METHODS)
    refuse_unknown_values(table, event)
    happens, counted = holds(event, table), holds(given, table)
    if not counted.any():
        reasons = [
            f"Undefined: the condition, {given}, never occurs.",
            *unknown_values(given, table),
        ]
        return Estimate(math.nan, confidence_level=level, note=" ".join(reasons))
    refuse_unknown_values(table, given)
    counts = Binomial(_amount(table, counted & happens), _amount(table, counted & ~happens))
    return share_of(table, counts, level, name)


def share_of(
    table: Combinations, counts: Binomial, level: float, method: str = "wilson"
) -> Estimate:
    if table.kind in NOT_COUNTS:
        return Estimate(counts.share, confidence_level=level, note=NOT_COUNTS[table.kind])
    return proportion(counts, level, method)


def table_findings(table: Combinations) -> tuple[Finding, ...]:
    def found() -> Iterator[Finding]:
        for name, values in table.values.items():
            texts = [value for value in values if isinstance(value, str)]
            yield from similar_names(texts, f"values of {quoted(name)}")
            if words := [text for text in texts if text.casefold() in MISSING_WORDS]:
                yield Finding(
                    "label_looks_missing",
                    f"In {quoted(name)}, {listed(words)} is counted as a value like any other.",
                )

            amounts = table.margin(name)
            for value in (values[code] for code in np.flatnonzero(2 * amounts == table.total)):
                if sounds_like_total(value) and len(values) > 2:
                    yield Finding(
                        "label_looks_like_total",
                        f"In {quoted(name)}, {quoted(value)} equals all the rest together. If it "
                        "is their total, every case is counted twice.",
                    )
            if name.casefold() in COUNT_HEADERS and not texts and table.amounts.max() == 1:
                yield Finding(
                    "count_is_a_variable",
                    f"Each row is counted once, and {quoted(name)} is taken for a variable. If it "
                    f"is the number of cases, give it as {argument('count')}.",
                )

    return settled(found(), int(table.total), table.dropped)
