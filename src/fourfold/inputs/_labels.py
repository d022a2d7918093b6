"""Columns of class labels."""

import enum
import re
from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold._wording import argument, listed, quoted, suggestion
from fourfold.errors import InputError
from fourfold.inputs._columns import Column, Given, categories_of, read_column
from fourfold.inputs._numbers import one_dimensional
from fourfold.tallies._classes import Classes, Label, agreed_order, sorted_labels
from fourfold.tallies._kernels import CHUNK, factorize
from fourfold.tallies._threads import run_all, spans, threads_for

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(\.[0-9]+)?")  # so that 001 stays text


def as_label(value: Any, name: str) -> Label:
    """A label as a plain Python value, which compares, prints and saves predictably."""
    value = value.value if isinstance(value, enum.Enum) else value
    value = float(value) if isinstance(value, np.floating) else value
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, float) and value.is_integer():
        return int(value)
    if not isinstance(value, Label) or (isinstance(value, float) and not np.isfinite(value)):
        raise InputError(
            f"{name} has {quoted(value)}, which cannot be a label. Use text, numbers or booleans."
        )
    return value


def declared_labels(labels: Any) -> tuple[Label, ...]:
    name = argument("labels")
    column = read_column(Given(name, labels))
    values = one_dimensional(column).tolist()
    if column.missing is not None:
        raise InputError(f"{name} has a missing value.")
    if column.categories is not None:
        values = [column.categories[code] for code in values]
    declared = tuple(as_label(value, name) for value in values)
    if len(set(declared)) < max(len(declared), 2):
        raise InputError(f"{name} must name each of the classes once; it has {listed(declared)}.")
    return declared


def encode_labels(
    columns: Sequence[Column],
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    two: bool = False,
    with_columns: Set[str] = frozenset(),
) -> tuple[Classes, list[Ints]]:
    """The classes of all the columns together, and each column as codes into them.

    A third label is no stray if it is among `with_columns`, which the table has probabilities for.
    """
    coded = [as_categories(column) for column in columns]
    found = [_labels_of(column, declared) for column in coded]
    found = _with_numbers_read(columns, found, declared)
    seen = sorted_labels(label for labels in found for label in labels)
    order = agreed_order(_order_of(column.given) for column in columns)
    classes = Classes(declared or seen, pos_label, declared is not None, *order)
    if with_columns and all(str(label) in with_columns for label in classes.labels):
        classes = replace(classes, against_rest=True)
    known = set(declared or ())
    for column, labels in zip(coded, found, strict=True):
        if declared and (strays := [label not in known for label in labels]).count(True):
            hint = suggestion(labels[strays.index(True)], declared[:1000])
            column.refuse(
                np.array(strays)[column.values],
                f"that is not one of {argument('labels')}, which are {listed(declared)}.{hint}",
            )
    _check_classes(classes, two, coded, found)
    recoded = []
    for column, labels in zip(coded, found, strict=True):
        codes = classes.codes_of(labels).astype(np.min_scalar_type(len(classes.labels)))
        is_unchanged = np.array_equal(codes, np.arange(len(codes)))
        recoded.append(column.values if is_unchanged else codes[column.values])
    return classes, recoded


def _order_of(given: Given) -> tuple[tuple[Label, ...], bool]:
    categories, is_scale = categories_of(given.values)
    try:
        return tuple(dict.fromkeys(as_label(one, given.name) for one in categories)), is_scale
    except InputError:  # an unused category need not be fit for a label
        return (), False


def _labels_of(column: Column, declared: tuple[Label, ...] | None) -> list[Label]:
    values = column.categories or []
    _refuse_fractions(column, values, declared)
    return [as_label(value, column.given.name) for value in values]


def _refuse_fractions(
    column: Column, values: list[Any], declared: tuple[Label, ...] | None
) -> None:
    is_fraction = [
        isinstance(x, float | np.floating)
        and not float(x).is_integer()
        and x not in (declared or ())
        for x in values
    ]
    if any(is_fraction):
        column.refuse(
            np.array(is_fraction)[column.values],
            "that looks like a score, not a class. Give scores as "
            f"{argument('y_score')} and probabilities as {argument('y_proba')}.",
        )


def plain_numbers(texts: Sequence[Label]) -> list[Label]:
    """The texts as numbers, or none at all unless every one is a plain number."""
    if not all(_PLAIN_NUMBER.fullmatch(str(text)) for text in texts):
        return []
    parts = (str(text).partition(".") for text in texts)
    return [float(f"{x}.{y}") if y.strip("0") else int(x) for x, _, y in parts]


def _with_numbers_read(
    columns: Sequence[Column], found: list[list[Label]], declared: tuple[Label, ...] | None
) -> list[list[Label]]:
    """A text file's labels as numbers, if they all are and nothing else says they are text."""
    pairs = list(zip(columns, found, strict=True))
    text = [label for column, labels in pairs if column.given.from_text for label in labels]
    typed = [label for column, labels in pairs if not column.given.from_text for label in labels]
    if any(isinstance(label, str) for label in (*typed, *(declared or ()))):
        return found
    if not plain_numbers(text):
        return found

    def numbers(column: Column, labels: list[Label]) -> list[Label]:
        read = plain_numbers(labels)
        _refuse_fractions(column, read, declared)
        return read

    return [numbers(column, found) if column.given.from_text else found for column, found in pairs]


def _check_classes(
    classes: Classes, two: bool, columns: Sequence[Column], found: list[list[Label]]
) -> None:
    """Check the classes, and point to the rarest label if there are too many."""
    try:
        classes.check(two)
    except InputError as error:
        if len(classes.labels) <= 2 or classes.declared:
            raise
        rows = np.zeros(len(classes.labels))
        for column, labels in zip(columns, found, strict=True):
            np.add.at(rows, classes.codes_of(labels), np.bincount(column.values))
        rarest = classes.labels[rows.argmin()]
        column, labels = next(
            pair for pair in zip(columns, found, strict=True) if rarest in pair[1]
        )
        place = column.place(int((column.values == labels.index(rarest)).argmax()))
        raise InputError(
            f"{error} The rarest is {quoted(rarest)}, in {column.given.name} at {place}."
        ) from None


def as_categories(column: Column) -> Column:
    """The column as codes into just the values that it holds."""
    values = one_dimensional(column)
    codes, distinct = _two_values(values) or _any_values(values)
    if column.categories is not None:
        distinct = [column.categories[code] for code in distinct]
    return replace(column, values=codes, categories=distinct)


def _two_values(values: Array) -> tuple[Ints, list[Any]] | None:
    """The usual case, without a sort: every value equals the first one or one other."""
    if not len(values):
        return np.empty(0, np.uint8), []
    chunks = [slice(start, start + CHUNK) for start in range(0, len(values), CHUNK)]
    others = (values[chunk][values[chunk] != values[0]] for chunk in chunks)
    other = next((found[0] for found in others if len(found)), None)
    if other is None:
        return np.zeros(len(values), np.uint8), [values[0].item()]
    low, high = sorted((values[0], other))
    is_high = np.empty(len(values), bool)

    def fits(chunk: slice) -> bool:
        some = values[chunk]
        np.equal(some, high, out=is_high[chunk])
        return bool(np.count_nonzero(is_high[chunk]) + np.count_nonzero(some == low) == len(some))

    threads = threads_for(len(values) // 8)  # as there is so little to do for each
    shares = [chunks[part] for part in spans(len(chunks), threads)]
    if not all(run_all(lambda share: all(map(fits, share)), shares, threads)):
        return None
    return is_high.view(np.uint8), [low.item(), high.item()]


def _any_values(values: Array) -> tuple[Ints, list[Any]]:
    codes, distinct = factorize(values)
    return codes, distinct.tolist()
