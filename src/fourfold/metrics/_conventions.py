"""How scikit-learn reads its arguments, and how it warns."""

import sys
import warnings
from collections.abc import Collection
from functools import cache
from importlib import import_module
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._wording import joined, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._categories import as_categories
from fourfold.inputs._columns import Column, RawColumn, read_column
from fourfold.inputs._labels import MOST_LABELS
from fourfold.inputs._numbers import one_dimensional, read_numbers
from fourfold.inputs._settings import limited


class UndefinedMetricWarning(UserWarning):
    """A metric was undefined, and a conventional value stands in for it.

    Where scikit-learn is in use, a filter on its class of this name catches these too.

    Examples:
        >>> import warnings
        >>> with warnings.catch_warnings():
        ...     warnings.simplefilter("error", UndefinedMetricWarning)
    """


class _BytesError(InputError, TypeError):
    """Labels are bytes. It is also a `TypeError`, which is what scikit-learn raises."""


@cache
def _joint_warning_class(sklearn_class: type) -> type:
    """Return a subclass of our warning and of scikit-learn's, so that either filter matches it."""
    namespace = {"__module__": __name__, "__qualname__": "_Both"}
    return type("UndefinedMetricWarning", (UndefinedMetricWarning, sklearn_class), namespace)


def __getattr__(name: str) -> type:
    """Let pickle find the joint class, when a warning comes back from a worker process."""
    if name != "_Both":
        raise AttributeError(name)
    return _joint_warning_class(import_module("sklearn.exceptions").UndefinedMetricWarning)


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Issue a warning that points to the line that called into this package."""
    # No filter can name scikit-learn's class unless it has been imported.
    if category is UndefinedMetricWarning and (theirs := sys.modules.get("sklearn.exceptions")):
        category = _joint_warning_class(theirs.UndefinedMetricWarning)
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals["__name__"].startswith("fourfold.metrics."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def check_choice(value: Any, name: str, options: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in options:
        raise InputError(
            f"{name} must be {joined(map(repr, options), 'or')}; it is {quoted(value)}."
        )


def check_complete(column: Column, rows: int | None = None) -> Column:
    """Return the column, unless it is empty, has a missing value or is not `rows` long."""
    name = column.raw.name
    if column.missing is not None:
        place = column.place(int(column.missing.argmax()))
        raise InputError(f"{name} contains NaN or another missing value, at {place}.")
    if not column.rows:
        raise InputError(f"{name} is empty, and at least one sample is needed.")
    if rows is not None and column.rows != rows:
        raise InputError(
            f"Inconsistent numbers of samples: {rows:,}, and {column.rows:,} in {name}."
        )
    return column


def read_targets(values: Any, name: str, rows: int | None = None) -> Column:
    """Read one label per row, or a matrix with a column of 0 and 1 for each label."""
    column = check_complete(read_column(RawColumn(name, values)), rows)
    if column.values.ndim > 1:
        is_sparse = getattr(column.values, "nnz", None) is not None
        cells: Any = column.values.data if is_sparse else column.values
        if cells.dtype.kind not in "biuf" or not ((cells == 0) | (cells == 1)).all():
            raise InputError(f"{name} has several columns, so it must hold only 0 and 1.")
    return column


def dense_indicators(column: Column) -> Bools:
    values = column.values
    return np.asarray((values if isinstance(values, np.ndarray) else values.toarray()) != 0)


def encode_labels(column: Column) -> tuple[Ints, Array]:
    """Return each row's index into the distinct labels, and those labels in sorted order."""
    coded, name = as_categories(column), column.raw.name
    found = coded.categories or []
    if any(isinstance(label, bytes) for label in found[:1]):
        raise _BytesError(f"{name} holds bytes. Decode them to text.")
    if column.categories is not None and not all(isinstance(label, str) for label in found):
        raise InputError(f"{name} must be all text or all numbers; it has {listed(found)}.")
    labels = np.array(found, column.values.dtype if column.categories is None else object)
    if labels.dtype.kind == "f" and not _are_whole(labels):
        raise InputError(f"{name} is continuous, and classes are expected.")
    if column.categories is None:
        return coded.values, labels
    order = labels.argsort()
    sorted_code = order.argsort().astype(np.min_scalar_type(len(order)))
    return sorted_code[coded.values], labels[order]


def _are_whole(values: Array) -> bool:
    return bool((np.isfinite(values) & (values == np.floor(values))).all())


def is_text(labels: Array) -> bool:
    return labels.dtype.kind in "OUT" and isinstance(labels[0], str)


def read_labels(labels: Any) -> Array:
    """Return the `labels` argument as an array of at least one label."""
    values = np.asarray(limited(labels, "labels", MOST_LABELS))
    if values.ndim != 1 or not len(values):
        raise InputError(f"labels must be a list of at least one label; it is {quoted(labels)}.")
    return values


def positions_in(wanted: Array, known: Array) -> Ints:
    """Return the index of each wanted label among the known ones, or -1 where it is absent."""
    position = {label: number for number, label in enumerate(known.tolist())}
    return np.array([position.get(label, -1) for label in wanted.tolist()], np.intp)


def column_of_each_row(codes: Ints, found: Array, n_columns: int, labels: Any) -> Ints:
    """Return the column of `y_score` that stands for each row's actual class."""
    columns = found if labels is None else read_labels(labels)
    if not (columns[1:] > columns[:-1]).all():
        raise InputError("labels must be in sorted order, with each of them once.")
    if len(columns) != n_columns:
        raise InputError(f"There are {len(columns)} labels, but y_score has {n_columns} columns.")
    positions = positions_in(found, columns)
    if (positions < 0).any():
        raise InputError(f"y_true has {listed(found[positions < 0].tolist())}, which labels lacks.")
    return positions[codes]


def read_finite(values: Any, name: str, rows: int) -> Array:
    """Read a column or matrix of numbers with this many rows, refusing NaN and infinity."""
    if type(values) is np.ndarray and values.dtype.kind == "f" and values.shape == (rows,):
        column = Column(RawColumn(name, values), values)
    else:
        column = check_complete(read_numbers(RawColumn(name, values)), rows)
    values = column.values
    # A dot product would check faster, but BLAS then keeps the other cores spinning as we sort.
    if values.dtype.kind == "f" and not np.isfinite(values).all():
        column.refuse(~np.isfinite(values), "it contains NaN or infinity.")
    return np.asarray(values, values.dtype.newbyteorder("="))


def read_weights(sample_weight: Any, rows: int) -> Array | None:
    """Read the weights: as int64 if they are integers whose sum is exact, and else as float64."""
    if sample_weight is None:
        return None
    values = read_finite(sample_weight, "sample_weight", rows)
    one_dimensional(Column(RawColumn("sample_weight", values), values))
    if not values.any():
        raise InputError("sample_weight must have at least one value that is not zero.")
    is_whole = values.dtype.kind != "f" and abs(values.astype(float)).sum() < 2**53
    return values.astype(np.int64 if is_whole else float, copy=False)


def weighted_mean(values: Array, weights: Array | None, normalize: bool = True) -> float:
    """Return the weighted mean or, without `normalize`, the weighted sum."""
    if normalize:
        return float(np.average(values, weights=weights))
    return float(values.sum() if weights is None else values @ weights)


def check_one_label(pos_label: Any) -> Any:
    if np.ndim(pos_label):
        raise InputError(f"pos_label must be one label; it is {quoted(pos_label)}.")
    return pos_label


def positive_rows(codes: Ints, labels: Array, pos_label: Any) -> Bools:
    """Mark the rows of class `pos_label`, which defaults to 1 if the labels are 0/1 or -1/1."""
    found = labels.tolist()
    if pos_label is None:
        if is_text(labels) or not (set(found) <= {0, 1} or set(found) <= {-1, 1}):
            raise InputError(f"y_true has {listed(found)}, so pos_label must be given.")
        pos_label = 1
    check_one_label(pos_label)
    return np.array([label == pos_label for label in found])[codes]
