"""Checks counts that were tallied elsewhere, and makes a tally of them."""

from typing import Any, NoReturn

import numpy as np

from fourfold._arrays import Ints
from fourfold._wording import argument, listed
from fourfold.errors import InputError
from fourfold.inputs._columns import RawColumn, instance_of
from fourfold.inputs._headings import is_numbered, places_in
from fourfold.inputs._labels import as_label, declared_labels
from fourfold.inputs._numbers import read_numbers
from fourfold.inputs._settings import one_of, positive
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._weight_sums import MOST_ROWS, WeightSums

UNNAMED = Classes(("positive", "negative"), "positive")


def tally_cells(cells: dict[str, Any]) -> PairTally:
    """Make a tally from `tp`, `fn`, `fp` and `tn`, in that order."""
    return _tally(UNNAMED, _counts(cells).reshape(2, 2))


def tally_matrix(matrix: Any, labels: Any, rows: str, pos_label: Any) -> PairTally:
    """Make a tally from a square matrix whose rows are the actual or the predicted classes."""
    transposed = one_of(rows, "rows", ("actual", "predicted")) == "predicted"
    declared = declared_labels(labels)
    column = read_numbers(RawColumn("The matrix", matrix))
    if column.values.shape != (len(declared), len(declared)):
        raise InputError(
            f"The matrix has shape {column.values.shape}, but there are {len(declared)} labels. "
            "Give one row and one column per label, without totals."
        )
    if column.missing is not None:
        raise InputError(
            f"The matrix has a missing value at {column.place(int(column.missing.argmax()))}."
        )
    _require_same_order(matrix, column.names, declared)
    filled = column.values.nonzero()
    cells = {f"cell ({row}, {x})": column.values[row, x] for row, x in zip(*filled, strict=True)}
    counts = np.zeros(column.values.shape, np.int64)
    counts[filled] = _counts(cells)
    named = None if pos_label is None else as_label(pos_label, "pos_label")
    classes = Classes(declared, named, declared=True)
    classes.check()
    return _tally(classes, counts.T if transposed else counts)


def _require_same_order(matrix: Any, headings: list[Any] | None, labels: tuple[Label, ...]) -> None:
    """Refuse a frame whose row or column names contradict the order of `labels`."""
    index = list(matrix.index) if instance_of(matrix, "pandas", "DataFrame") else None
    sides = Classes(labels[:2], labels[0], declared=True).sides()
    for names in (headings or [], index or []):
        places = places_in([str(name) for name in names], labels)
        is_swapped = len(labels) == 2 and [sides.side_of(name) for name in names] == [False, True]
        are_default_names = is_numbered(names) and None in places
        if is_swapped or (
            not are_default_names and any(x not in (None, own) for own, x in enumerate(places))
        ):
            raise InputError(
                f"The matrix is headed {listed(names)}, but labels is {listed(labels)}. "
                "Give labels in the matrix's order, or pass the matrix as a plain array."
            )


def refuse_rate(cell: str, value: str) -> NoReturn:
    raise InputError(
        f"{argument(cell)} is {value}, but a cell is a count of cases. Rates cannot fill a "
        "confusion matrix, as they leave out the prevalence: how common the positive class is. "
        f"Give the counts; {argument('at_prevalence')} then rescales them to any population."
    )


def _counts(cells: dict[str, Any]) -> Ints:
    counts = []
    for name, value in cells.items():
        count = positive(value, name, zero=True)
        if count != int(count):
            refuse_rate(name, f"{count:g}")
        counts.append(int(count))
    if sum(counts) > MOST_ROWS:
        raise InputError(f"The counts add up to over {MOST_ROWS:.1e}.")
    return np.array(counts, np.int64)


def _tally(classes: Classes, counts: Ints) -> PairTally:
    actual, predicted = np.nonzero(counts)
    return PairTally(classes, actual, predicted, WeightSums(counts[actual, predicted]))
