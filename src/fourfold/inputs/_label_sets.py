"""Multilabel data: matrices with a column per label, whose rows may have any number of labels."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold._wording import argument, counted
from fourfold.errors import InputError
from fourfold.inputs._columns import Column, RawColumn
from fourfold.inputs._headings import is_numbered, match, names_any, readings
from fourfold.inputs._labels import as_label
from fourfold.inputs._matrices import refuse_headings, refuse_numbered
from fourfold.inputs._numbers import check_probabilities, read_numbers
from fourfold.tallies._classes import Classes, Label

_INDICATORS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def label_sets(
    actual: Column,
    output: Column,
    role: str,
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
) -> tuple[Classes, Ints, Array]:
    """Match the two matrices' columns to the labels, and encode them for a `LabelSetTally`.

    Returns the labels, the actual labels as `_indicator_keys`, and the output: predicted labels in
    the same form, or a matrix of scores in the labels' order.
    """
    width = actual.values.shape[1]
    shape = f"{actual.raw.name} has {width:,} columns, so each row has a set of labels"
    if pos_label is not None:
        raise InputError(f"{shape}, and {argument('pos_label')} cannot apply: 1 is positive.")
    found = output.values.shape[1] if output.values.ndim > 1 else 1
    for name, size, noun in (
        (output.raw.name, found, "column"),
        (argument("labels"), len(declared or range(width)), "label"),
    ):
        if size != width:
            raise InputError(
                f"{shape}, but {name} has {counted(size, noun)}. Give one per label, or give "
                f"{actual.raw.name} as one column of classes."
            )
    named = next((matrix for matrix in (actual, output) if not is_numbered(matrix.names)), None)
    headings: Sequence[Any] = named.names if named and named.names else range(width)
    if named is output and set(headings) == set(actual.names or ()):
        headings = actual.names or ()
    labels = declared or tuple(as_label(heading, "A column's name") for heading in headings)
    aliases = _aliases(labels)
    actual_places = _places(actual, aliases, declared is not None)
    if declared and actual.names:  # renamed columns may still be named alike in the two matrices
        aliases += _aliases([str(actual.names[place]) for place in actual_places])
    places = _places(output, aliases, declared is not None)
    for one, other, order in ((actual, output, places), (output, actual, actual_places)):
        if is_numbered(one.names) and declared and order != sorted(order):
            raise InputError(
                f"The columns of {one.raw.name} have no names, so they could be in the order "
                f"of {other.raw.name} or in that of {argument('labels')}, which differ. Name "
                "them, or make the two orders agree."
            )
    classes = Classes(labels, declared=True)
    classes.check()
    if role == "y_pred":
        return classes, _indicator_keys(actual, actual_places), _indicator_keys(output, places)
    scores = output.values[:, places]
    if role == "y_proba":
        check_probabilities(output)
        scores = scores if scores.dtype.kind == "f" else scores.astype(float)
    return classes, _indicator_keys(actual, actual_places), np.ascontiguousarray(scores)


def _aliases(labels: Sequence[Label]) -> list[Sequence[Label]]:
    """Return the labels, then the same without a shared prefix or suffix: cat for `true_cat`."""
    return [labels, *list(readings(labels))[1:]] if isinstance(labels[0], str) else [labels]


def _places(column: Column, aliases: list[Sequence[Label]], is_declared: bool) -> list[int]:
    """Return the position of each label's column."""
    headings, labels = column.names or [], tuple(aliases[0])
    found = next(filter(None, (match(headings, alias) for alias in aliases)), None)
    if is_numbered(headings):
        if found and found[1] != sorted(found[1]):
            refuse_numbered(column, labels)
    elif found:
        return found[1]
    elif not is_declared or any(names_any(headings, alias) for alias in aliases):
        refuse_headings(column, labels)
    return list(range(len(labels)))


def read_indicator(raw: RawColumn) -> Column:
    """Read a column of 0 and 1, which a text file may write as true and false, or yes and no."""
    if not raw.from_text:
        return read_numbers(raw)
    spellings = {
        spell(word): digit
        for word, digit in _INDICATORS.items()
        for spell in (str, str.title, str.upper)
    }
    return read_numbers(replace(raw, values=raw.values.respelt(spellings)))


def _indicator_keys(column: Column, places: list[int]) -> Ints:
    """Return the cells that hold 1, as the sorted keys `row * number_of_labels + label`."""
    values = column.values
    rows, columns = (
        values.nonzero() if values.dtype.kind in "biuf" else np.indices(values.shape).reshape(2, -1)
    )
    stored = np.asarray(values[rows, columns]) if len(rows) else np.empty(0)
    if (faulty := stored != 1).any():
        first = int(faulty.argmax())
        column.refuse_at(
            (int(rows[first]), int(columns[first])),
            "a column per label holds 1 where the row has the label, and 0 where not. Give scores "
            f"as {argument('y_score')} and probabilities as {argument('y_proba')}.",
        )
    keys: Ints = np.sort(rows.astype(np.int64) * len(places) + np.argsort(places)[columns])
    return keys
