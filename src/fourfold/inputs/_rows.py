"""The gate: checks users' rows and reduces them to a tally."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._wording import argument, counted, joined, listed
from fourfold.errors import InputError
from fourfold.inputs._clusters import encode_clusters, read_clusters
from fourfold.inputs._columns import Column, Given, instance_of, read_column, side_by_side
from fourfold.inputs._headings import named_alike
from fourfold.inputs._label_sets import label_sets, read_switches
from fourfold.inputs._labels import (
    as_label,
    declared_labels,
    encode_labels,
    mark_missing_words,
)
from fourfold.inputs._matrices import class_scores
from fourfold.inputs._numbers import (
    counts_in,
    read_numbers,
    weights_in,
)
from fourfold.inputs._settings import one_of
from fourfold.inputs._sources import Source, given_for, names_several, open_source
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally
from fourfold.tallies._mass import Mass
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import Scale, ScoreTally

_OUTPUTS = ("y_pred", "y_score", "y_proba")
_READERS = {"y_true": read_column, "y_pred": read_column, "cluster": read_clusters}
_COLUMNS = ("y_true", *_OUTPUTS, "count", "sample_weight", "cluster")


@dataclass(frozen=True, eq=False)
class Rows:
    """The data arguments of `evaluate` and `tally`, unchecked. None means left out."""

    y_true: Any
    y_pred: Any
    y_score: Any
    y_proba: Any
    data: Any
    pos_label: Any
    labels: Any
    positive_when: str | None
    count: Any
    sample_weight: Any
    cluster: Any
    missing: str | None


def tally_rows(rows: Rows, is_whole: bool) -> AnyTally:
    """Unless these rows are the whole, a class that they lack may come in another batch."""
    output = _output_role(rows)
    lower = _lower_is_positive(rows, output)
    drop = one_of(_default(rows.missing, "error"), "missing", ("error", "drop")) == "drop"
    pos_label = None if rows.pos_label is None else as_label(rows.pos_label, argument("pos_label"))
    declared = None if rows.labels is None else declared_labels(rows.labels)

    source = open_source(rows.data)
    columns = _read(rows, source)
    labelled = [role for role in ("y_true", "y_pred") if role in columns]
    marked = mark_missing_words([columns[role] for role in labelled], pos_label, declared)
    columns.update(zip(labelled, marked, strict=True))
    columns, mass, dropped = _usable_rows(columns, drop)

    given = columns["y_true"], columns[output], output, pos_label, declared
    is_sets = columns["y_true"].values.ndim > 1
    if is_sets:
        classes, actual, values = label_sets(*given)
    else:
        classes, actual, values = _classes(*given, _others(source, rows.y_proba, pos_label))
    scale = None if output == "y_pred" else Scale(values.dtype.name, lower, output == "y_proba")
    if not (is_sets or values.ndim > 1 or "cluster" in columns):
        if scale is None:
            return PairTally.of_rows(classes, actual, values, mass, dropped)
        return ScoreTally.of_rows(classes, scale, actual, values, mass, dropped)

    mass = mass or Mass.of_rows(columns["y_true"].rows, None, None)
    cluster, keys = encode_clusters(columns["cluster"]) if "cluster" in columns else (None, None)
    if is_sets:
        return LabelSetTally(classes, scale, actual, values, mass, cluster, keys, dropped)
    # The tally keeps these arrays, so it must not share them with the user's.
    joint = JointTally(classes, scale, actual.copy(), values.copy(), mass, cluster, keys, dropped)
    may_grow = not (is_whole or classes.declared) and len(classes.labels) < values.shape[-1]
    if joint.has_matrix and joint.rows and not may_grow:
        joint.require_column_per_class(columns[output].given.name)
    return joint


def _classes(
    actual: Column,
    output: Column,
    role: str,
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    with_columns: set[str],
) -> tuple[Classes, Ints, Array]:
    """The labels, and the `actual` and `output` of rows that have one class each."""
    if role == "y_pred":
        classes, (codes, predicted) = encode_labels([actual, output], pos_label, declared)
        return classes, codes, predicted
    two = output.values.ndim == 1
    seen, [codes] = encode_labels([actual], pos_label, declared, two, with_columns)
    classes, scores = class_scores(output, seen, role == "y_proba")
    is_same = classes.labels == seen.labels
    return classes, codes if is_same else classes.codes_of(seen.labels)[codes], scores


def _others(source: Source | None, name: Any, pos_label: Label | None) -> set[str]:
    """If the probabilities are named after the positive class, the labels with such a column."""
    if source is None or pos_label is None or not isinstance(name, str):
        return set()
    return named_alike(name, str(pos_label), source.columns)


def _default(value: object, default: str) -> object:
    return default if value is None else value


def _output_role(rows: Rows) -> str:
    if rows.y_true is None:
        raise InputError(f"{argument('y_true')} is needed: the actual class of each row.")
    given = [role for role in _OUTPUTS if getattr(rows, role) is not None]
    if len(given) != 1:
        fault = f"{joined(map(argument, given))} conflict" if given else "There is nothing to judge"
        raise InputError(
            f"{fault}. Give one of {argument('y_pred')} for predicted labels, "
            f"{argument('y_score')} for scores or {argument('y_proba')} for probabilities."
        )
    return given[0]


def _lower_is_positive(rows: Rows, output: str) -> bool:
    direction = one_of(_default(rows.positive_when, "higher"), "positive_when", ("higher", "lower"))
    if direction == "lower" and output != "y_score":
        raise InputError(
            f"{argument('positive_when', 'lower')} conflicts with {argument(output)}: only "
            f"{argument('y_score')} has a direction. To make the other class the positive one, "
            f"use {argument('pos_label')}."
        )
    return direction == "lower"


def _read(rows: Rows, source: Source | None) -> dict[str, Column]:
    arguments = {role: getattr(rows, role) for role in _COLUMNS}
    columns = {role: _column(role, x, source) for role, x in arguments.items() if x is not None}
    actual = columns["y_true"]
    for column in columns.values():
        if column.rows != actual.rows:
            raise InputError(
                f"The lengths differ: {actual.given.name} has {counted(actual.rows, 'row')} "
                f"and {column.given.name} has {column.rows:,}. Give one value per row."
            )
    _require_one_index([column.given for column in columns.values()])
    return columns


def _column(role: str, value: Any, source: Source | None) -> Column:
    read = _READERS.get(role, read_numbers)
    holds_labels = read is not read_numbers
    if not names_several(value, source, holds_labels):
        return read(given_for(role, value, source))
    names = list(value)
    if len(set(names)) < len(names):
        raise InputError(f"{argument(role)} names a column twice: {listed(names)}.")
    parts = [given_for(role, name, source) for name in names]
    if len(parts) == 1:
        return read(parts[0])
    columns = [(read_switches if holds_labels else read_numbers)(part) for part in parts]
    if len({column.rows for column in columns}) > 1:
        raise InputError(f"The columns of {argument(role)}, {listed(names)}, differ in length.")
    _require_one_index(parts)
    return replace(side_by_side(replace(parts[0], name=argument(role)), columns), names=names)


def _require_one_index(given: list[Given]) -> None:
    indexed = [one for one in given if instance_of(one.values, "pandas", "Series", "DataFrame")]
    for other in indexed[1:]:
        if not other.values.index.equals(indexed[0].values.index):
            raise InputError(
                f"{indexed[0].name} and {other.name} have different pandas indexes, so their rows "
                "may not match. Align them with reindex, or pair them by position with to_numpy()."
            )


def _usable_rows(
    columns: dict[str, Column], drop: bool
) -> tuple[dict[str, Column], Mass | None, int]:
    """The rows that count, their mass, and how many were dropped for a missing value."""
    count = counts_in(columns["count"]) if "count" in columns else None
    weight = weights_in(columns["sample_weight"]) if "sample_weight" in columns else None
    gapped = [column for column in columns.values() if column.missing is not None]
    if count is None and weight is None and not gapped:
        return columns, None, 0

    keep = np.ones(columns["y_true"].rows, bool)
    mass = Mass.of_rows(len(keep), count, weight)
    keep &= mass.amounts > 0  # such a row is as good as deleted, whatever else it holds
    incomplete = np.zeros(len(keep), bool)
    for column in gapped:
        gaps = keep & column.missing
        if gaps.any() and not drop:
            _refuse_missing(column, gaps)
        incomplete |= gaps
    dropped = int(mass.rows[incomplete].sum())
    keep &= ~incomplete
    if not keep.all():
        columns, mass = {role: one.keep(keep) for role, one in columns.items()}, mass.take(keep)
    return columns, None if count is None and weight is None else mass, dropped


def _refuse_missing(column: Column, gaps: Bools) -> None:
    gap_count, row = int(gaps.sum()), int(gaps.argmax())
    heading = column.heading(column.gap_in(row)) if column.gap_in else ""
    raise InputError(
        f"{column.given.name} has {counted(gap_count, 'missing value')}, "
        f"{'the first ' if gap_count > 1 else ''}at {column.place(row)}{heading}. "
        f"Fill in such rows, or leave them out with {argument('missing', 'drop')}."
    )
