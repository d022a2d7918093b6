"""Scores and probabilities, and which class each of their columns is for."""

from collections import Counter
from dataclasses import replace
from typing import NoReturn

import numpy as np

from fourfold._arrays import Array
from fourfold._wording import argument, listed
from fourfold.errors import InputError
from fourfold.inputs._columns import Column
from fourfold.inputs._headings import (
    counts_up,
    is_numbered,
    match,
    names_any,
    places_in,
    readings,
    whole_number,
)
from fourfold.inputs._numbers import check_probabilities, check_sums
from fourfold.tallies._classes import Classes, Label, sorted_labels


def class_scores(column: Column, classes: Classes, probabilities: bool) -> tuple[Classes, Array]:
    """Return the classes, with one score per row for two classes or else a column per label.

    The columns come in the labels' order, and their names may add labels that no row has. Two
    columns of scores, such as logits, become the positive class's minus the other's, which ranks
    the rows as their softmax does.
    """
    values = column.values
    if probabilities:
        check_probabilities(column)
    if values.ndim > 1:
        is_pair = classes.pos_label is not None or (classes.is_two_class and values.shape[1] == 2)
        if probabilities:
            check_sums(column, is_pair)
        if is_pair:
            # Only one column is kept, so the positive class cannot be changed later.
            classes = classes.with_positive(classes.sides().positive)
            place = _positive_column(column, classes)
            positive, negative = values[:, place], values[:, 1 - place]
            values = positive
            if not probabilities:  # equal infinities differ by 0
                zeros = np.zeros(len(positive))
                values = np.subtract(
                    positive, negative, out=zeros, where=positive != negative, dtype=float
                )
        else:
            classes, values = _in_label_order(column, classes)
    return classes, values.astype(float) if probabilities and values.dtype.kind != "f" else values


def _in_label_order(column: Column, classes: Classes) -> tuple[Classes, Array]:
    """Match columns to labels by name, else in the order of `labels`, else in sorted order."""
    headings, labels = column.names or [], classes.labels
    found = match(headings, labels)
    if is_numbered(headings) or not labels:
        is_misleading = found and classes.declared and found[1] != sorted(found[1])
        if is_misleading and len(headings) == len(labels):
            refuse_numbered(column, classes.labels)
        return classes, column.values
    if found is None:
        if names_any(headings, labels) or not (classes.declared or counts_up(headings)):
            refuse_headings(column, labels)
        return classes, column.values
    reading, places = found
    column_of = dict(zip(labels, places, strict=True))
    is_text = any(isinstance(label, str) for label in labels)
    for place in set(range(len(headings))) - set(places):
        unseen: Label | None = reading[place] if is_text else whole_number(reading[place])
        if classes.declared or unseen is None or column_of.setdefault(unseen, place) != place:
            refuse_headings(column, labels)
    if not classes.declared:
        classes = replace(classes, labels=sorted_labels(column_of))
    return classes, column.values[:, [column_of[label] for label in classes.labels]]


def refuse_headings(column: Column, labels: tuple[Label, ...]) -> NoReturn:
    """Raise an error that lists the labels and the columns that could not be matched."""
    headings = column.names or []
    places = max(
        (places_in(reading, labels) for reading in readings(headings)),
        key=lambda places: len(set(places) - {None}),
    )
    lacking = [label for label, place in zip(labels, places, strict=True) if place is None]
    uses = Counter(places)
    spare = [heading for place, heading in enumerate(headings) if place not in uses]
    alike = [
        label
        for label, place in zip(labels, places, strict=True)
        if place is not None and uses[place] > 1
    ]
    faults = ""
    if alike:
        faults += f" {listed(alike)} differ only in case or spacing."
    if lacking:
        faults += f" No column is named after {listed(lacking)}."
    if spare:
        faults += f" No label goes with {listed(spare)}."
    raise InputError(
        f"The columns of {column.raw.name} do not match the labels {listed(labels)}."
        f"{faults} Name each column after its label, or give the labels in the columns' "
        f"order as {argument('labels')}."
    )


def refuse_numbered(column: Column, labels: tuple[Label, ...]) -> NoReturn:
    """Raise an error for columns named 0, 1, ..., which could mean positions or labels."""
    raise InputError(
        f"The columns of {column.raw.name} are headed {listed(column.names or ())}, but labels "
        f"come in the order {listed(labels)}. Name the columns, put them in that order, or give "
        "them as a plain array."
    )


def _positive_column(column: Column, classes: Classes) -> int:
    """Return which of two columns is the positive class's: by name, or else by label order."""
    name, sides, headings = column.raw.name, classes.sides(), column.names or []
    if column.values.shape[1] != 2:
        raise InputError(
            f"{name} has {column.values.shape[1]} columns, but there are two classes. "
            "Give one column per class, or the positive class's alone."
        )
    position, is_unnamed = classes.positive_position(), is_numbered(headings)
    options = [] if is_unnamed and headings != [0, 1] else list(readings(headings))
    named = [[sides.side_of(text) for text in reading] for reading in options]
    if both := next((one for one in named if set(one) == {True, False}), None):
        if is_unnamed and classes.declared and both.index(True) != position:
            refuse_numbered(column, classes.labels)
        return both.index(True)
    if position is None:
        raise InputError(
            f"The columns of {name} cannot be matched, as only {listed(classes.labels)} occurs. "
            f"Give their order as {argument('labels')}."
        )
    agrees = all(x in (None, place == position) for one in named for place, x in enumerate(one))
    is_known = classes.declared or counts_up(headings) or any(x != [None, None] for x in named)
    if not (is_unnamed or (agrees and is_known)):
        raise InputError(
            f"The columns of {name}, {listed(headings)}, do not match the labels "
            f"{listed(classes.labels)}. Name them after the labels, give their order as "
            f"{argument('labels')}, or give the positive class's column alone."
        )
    return position
