"""The gate: checks users' rows and reduces them to a tally."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._wording import argument, counted
from fourfold.errors import InputError
from fourfold.inputs._arguments import Output, Rows, lower_is_positive, only_output
from fourfold.inputs._bins import Bins
from fourfold.inputs._clusters import encode_clusters
from fourfold.inputs._columns import (
    Column,
    Given,
    is_bfloat16,
)
from fourfold.inputs._engines import as_engine
from fourfold.inputs._fetching import PER_ROW, condensed_columns, whole_columns
from fourfold.inputs._headings import named_alike
from fourfold.inputs._label_sets import label_sets
from fourfold.inputs._labels import (
    as_label,
    declared_labels,
    encode_labels,
)
from fourfold.inputs._matrices import class_scores, refuse_headings
from fourfold.inputs._numbers import (
    counts_in,
    weights_in,
)
from fourfold.inputs._settings import number
from fourfold.inputs._sources import Files, Source, names_in, open_source
from fourfold.inputs._spellings import read_alike, say_missing_words
from fourfold.inputs.files._table import cleaned
from fourfold.tallies._checked import CheckedRows
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._mass import Mass
from fourfold.tallies._scores import Scale


def tally_rows(rows: Rows, is_whole: bool) -> AnyTally:
    """Unless these rows are the whole, a class that they lack may come in another batch."""
    return check_rows(rows, [only_output(rows)], is_whole=is_whole, condense=True)[0][0].tally()


def check_rows(
    rows: Rows,
    outputs: Sequence[Output],
    keys: Mapping[str, Any] | None = None,
    is_whole: bool = True,
    condense: bool = False,
) -> tuple[list[CheckedRows], dict[str, list[Column]]]:
    """Each output's rows, and the columns of any `keys`. A dropped row goes from them all.

    If the caller can do with a row for all that are alike, files and engines `condense` theirs.
    """
    directions = [lower_is_positive(output) for output in outputs]
    drop = rows.drops_missing
    pos_label = None if rows.pos_label is None else as_label(rows.pos_label, argument("pos_label"))
    declared = None if rows.labels is None else declared_labels(rows.labels)
    planned = [getattr(rows, role) for role in PER_ROW]
    wanted = names_in(rows.y_true, *(x.value for x in outputs), *planned, *(keys or {}).values())
    source = as_engine(rows.data) or open_source(rows.data, wanted)
    if isinstance(source, Files) and source.is_text:
        pos_label, declared = _as_written(pos_label), declared and tuple(map(_as_written, declared))
    bins = None
    if rows.score_bins is not None:
        cut = None if rows.threshold is None else number(rows.threshold, "threshold")
        bins = Bins.of(rows.score_bins, outputs[0].role, directions[0], cut)
    small = condensed_columns(rows, outputs[0], keys or {}, source, bins) if condense else None
    columns, known_mass = small or (whole_columns(rows, outputs, keys or {}, source), None)
    labelled = ["y_true", *(place for place, x in enumerate(outputs) if x.role == "y_pred")]
    marked = read_alike([columns[role] for role in labelled], pos_label, declared, is_whole)
    say_missing_words([column for place, column in columns.items() if isinstance(place, tuple)])
    columns.update(zip(labelled, marked, strict=True))
    columns, mass, dropped = usable_rows(columns, drop, known_mass)

    actual, is_sets = columns["y_true"], columns["y_true"].values.ndim > 1
    given = [(columns[place], output.role) for place, output in enumerate(outputs)]
    if is_sets:
        coded = [label_sets(actual, *output, pos_label, declared) for output in given]
    else:
        with_columns = set.intersection(*(_others(source, x, pos_label) for x in outputs))
        coded = _classes(actual, given, pos_label, declared, with_columns)
    cluster, names = encode_clusters(columns["cluster"]) if "cluster" in columns else (None, None)
    checked = []
    for (classes, codes, values), (column, role), lower in zip(
        coded, given, directions, strict=True
    ):
        scale = None
        if role != "y_pred":
            values, scale = _scaled(values, column.given, role, lower, bins, is_whole)
        design = mass, cluster, names, dropped, actual.rows, is_sets, actual.kept
        checked.append(CheckedRows(classes, scale, codes, values, *design))
        may_grow = not (is_whole or classes.declared) and len(classes.labels) < values.shape[-1]
        if values.ndim > 1 and actual.rows and not (is_sets or may_grow):
            classes.require_columns(values.shape[1], column.given.name)
    of_keys = [(place[0], x) for place, x in columns.items() if isinstance(place, tuple)]
    return checked, {role: [x for key, x in of_keys if key == role] for role in keys or ()}


def _scaled(
    scores: Array, given: Given, role: str, lower: bool, bins: Bins | None, is_whole: bool
) -> tuple[Array, Scale]:
    # Another part of a file of text may have fractions, and the two must merge.
    is_part = given.from_text and not is_whole and scores.dtype.kind == "i"
    if is_part and (abs(scores) <= 2**53).all():
        scores = scores.astype(float)
    scale = Scale(scores.dtype.name, lower, role == "y_proba", None, is_bfloat16(given.values))
    if bins is None:
        return scores, scale
    if scores.ndim > 1:
        raise InputError(f"{argument('score_bins')} is for one column of scores, not a matrix.")
    return bins.binned(scores, scale), bins.scale


def _as_written(label: Any) -> Any:
    """As a file's text is read. Under an ASCII locale, a command gets its UTF-8 as raw bytes."""
    if not isinstance(label, str):
        return label
    with suppress(UnicodeError):
        label = label.encode(errors="surrogateescape").decode()
    return cleaned(label)


def _classes(
    actual: Column,
    outputs: list[tuple[Column, str]],
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    with_columns: set[str],
) -> list[tuple[Classes, Ints, Array]]:
    """For rows that have one class each, the classes and each model's `actual` and `output`."""
    labelled = [actual, *(column for column, role in outputs if role == "y_pred")]
    two = any(role != "y_pred" and column.values.ndim == 1 for column, role in outputs)
    seen, (codes, *predicted) = encode_labels(labelled, pos_label, declared, two, with_columns)
    read = [
        (seen, predicted.pop(0))
        if role == "y_pred"
        else class_scores(column, seen, role == "y_proba")
        for column, role in outputs
    ]
    # A matrix may name classes that no row has, or settle which of two is positive.
    classes = max((x for x, _ in read), key=lambda x: (len(x.labels), x.pos_label is not None))
    if classes.labels == seen.labels:
        return [(classes, codes, values) for _, values in read]
    code, coded = classes.codes_of(seen.labels), []
    for (own, values), (column, role) in zip(read, outputs, strict=True):
        if role != "y_pred" and own.labels != classes.labels:
            refuse_headings(column, classes.labels)
        coded.append((classes, code[codes], code[values] if role == "y_pred" else values))
    return coded


def _others(source: Source | None, output: Output, pos_label: Label | None) -> set[str]:
    """If the probabilities are named after the positive class, the labels with such a column."""
    if source is None or pos_label is None or output.role != "y_proba":
        return set()
    is_named = isinstance(output.value, str)
    return named_alike(output.value, str(pos_label), source.columns) if is_named else set()


def usable_rows(
    columns: dict[Any, Column], drop: bool, known: Mass | None = None
) -> tuple[dict[Any, Column], Mass | None, int]:
    """The rows that count, their mass, and how many were dropped for a missing value.

    Rows that have been condensed come with a `known` mass.
    """
    count = counts_in(columns["count"]) if "count" in columns else None
    weight = weights_in(columns["sample_weight"]) if "sample_weight" in columns else None
    gapped = [column for column in columns.values() if column.missing is not None]
    is_plain = count is None and weight is None and known is None
    if is_plain and not gapped:
        return columns, None, 0

    keep = np.ones(next(iter(columns.values())).rows, bool)
    mass = known or Mass.of_rows(len(keep), count, weight)
    keep &= mass.amounts > 0  # such a row is as good as deleted, whatever else it holds
    incomplete = np.zeros(len(keep), bool)
    for column in gapped:
        gaps = keep & column.missing
        if gaps.any() and not drop:
            _refuse_missing(column, gaps, int((known.rows[gaps] if known else gaps).sum()))
        incomplete |= gaps
    dropped = int(mass.rows[incomplete].sum())
    keep &= ~incomplete
    if not keep.all():
        columns, mass = {role: one.keep(keep) for role, one in columns.items()}, mass.take(keep)
    return columns, None if is_plain else mass, dropped


def _refuse_missing(column: Column, gaps: Bools, gap_count: int) -> None:
    row = int(gaps.argmax())
    heading = column.heading(column.gap_in(row)) if column.gap_in else ""
    raise InputError(
        f"{column.given.name} has {counted(gap_count, 'missing value')}, "
        f"{'the first ' if gap_count > 1 else ''}at {column.place(row)}{heading}. "
        f"Fill in such rows, or leave them out with {argument('missing', 'drop')}."
    )
