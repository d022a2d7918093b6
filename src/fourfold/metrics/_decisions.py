"""Reads actual and predicted labels, and counts the four cells of each label."""

from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold.errors import InputError
from fourfold.inputs._columns import Column
from fourfold.measures._cells import ConfusionCounts
from fourfold.metrics._conventions import (
    encode_labels,
    is_text,
    positions_in,
    read_labels,
    read_targets,
    read_weights,
)
from fourfold.tallies._classes import Classes
from fourfold.tallies._kernels import count_small_integers
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._weight_sums import WeightSums


def _cells_from_margins(tp: Array, actual: Array, predicted: Array, total: Any) -> ConfusionCounts:
    return ConfusionCounts(tp, actual - tp, predicted - tp, total - actual - predicted + tp)


def as_floats(cells: ConfusionCounts) -> ConfusionCounts:
    return ConfusionCounts(*np.array(cells, float))


class LabelPairs(NamedTuple):
    """A sparse confusion matrix, for data with one class per row.

    Entry i says that `amounts[i]` rows, or that much weight, have the actual class
    `labels[actual[i]]` and the predicted class `labels[predicted[i]]`. `labels` is sorted.
    """

    labels: Array
    actual: Ints
    predicted: Ints
    amounts: Array
    is_actual: Array  # per label, whether some row has it, whatever that row weighs
    is_weighted: bool = False

    @property
    def has_float_support(self) -> bool:
        """Whether scikit-learn gives these counts as floats, which shows in its report's text."""
        return self.is_weighted or not (self.actual == self.predicted).any()

    def chosen(self, labels: Any) -> Array:
        """Return the labels that the `labels` argument selects, which by default is all."""
        if labels is None:
            return self.labels
        if is_text(wanted := read_labels(labels)) != is_text(self.labels):
            raise InputError("labels must be text if the classes are, and else numbers.")
        return wanted

    def cells(self, labels: Array) -> ConfusionCounts:
        """Return the four cells of each of these labels against all the rest."""
        positions, sums = positions_in(labels, self.labels), WeightSums(self.amounts)
        size = len(self.labels) + 1  # an absent label has position -1, and reads the empty last bin
        is_right = self.actual == self.predicted
        parts = (
            (sums.take(is_right), self.actual[is_right]),
            (sums, self.actual),
            (sums, self.predicted),
        )
        tp, actual, predicted = (
            entries.gather(codes, size).amounts[positions] for entries, codes in parts
        )
        cells = _cells_from_margins(tp, actual, predicted, self.amounts.sum())
        if self.amounts.dtype.kind != "f":
            return cells
        # tn is a difference of float sums. Where no entry falls in it, remove the rounding error.
        n_tp, n_actual, n_predicted = (
            np.bincount(codes[entries.amounts != 0], minlength=size)[positions]
            for entries, codes in parts
        )
        n_tn = np.count_nonzero(self.amounts) - n_actual - n_predicted + n_tp
        return cells._replace(tn=np.where(n_tn, cells.tn, 0))

    def matrix(self, labels: Array) -> Array:
        """Return the dense confusion matrix of these labels, without the rows of any other."""
        positions = positions_in(self.labels, labels)
        rows, columns = positions[self.actual], positions[self.predicted]
        kept = (rows >= 0) & (columns >= 0)
        matrix = np.zeros((len(labels), len(labels)), self.amounts.dtype)
        matrix[rows[kept], columns[kept]] = self.amounts[kept]
        return matrix


class Indicators(NamedTuple):
    """Multilabel data: two boolean matrices with a column per label, both sparse or both dense."""

    actual: Any
    predicted: Any
    weights: Array | None

    @property
    def has_float_support(self) -> bool:
        return self.weights is not None

    @property
    def labels(self) -> Array:
        return np.arange(self.actual.shape[1])

    def chosen(self, labels: Any) -> Array:
        """Return the columns that the `labels` argument selects, which by default is all."""
        wanted = self.labels if labels is None else read_labels(labels)
        if (positions_in(wanted, self.labels) < 0).any():
            raise InputError(
                f"labels must be numbers of columns, from 0 to {len(self.labels) - 1}."
            )
        return wanted.astype(np.intp)

    def cells(self, labels: Array, by_row: bool = False) -> ConfusionCounts:
        """Return the four cells of each of these labels or, `by_row`, each row's, unweighted."""
        actual, predicted = self.actual[:, labels], self.predicted[:, labels]
        weights: Array
        if by_row:
            weights = np.ones(len(labels), np.int64)
        else:
            weights = np.ones(actual.shape[0], np.int64) if self.weights is None else self.weights
        tp, actual, predicted = (
            np.asarray(matrix @ weights if by_row else matrix.T @ weights)
            for matrix in (actual * predicted, actual, predicted)
        )
        return _cells_from_margins(tp, actual, predicted, weights.sum())


def _union(actual: Array, predicted: Array) -> Array:
    """Return the sorted union, in the actual labels' dtype if no other label is predicted."""
    new = predicted[positions_in(predicted, actual) < 0]
    if not len(new):  # the dtype shows in the report's names: 1, 1.0 or True
        return actual
    labels, exact = np.r_[actual, new], [*actual.tolist(), *new.tolist()]
    # A common dtype can round large integers, and then Python's own numbers are kept.
    return np.sort(labels if labels.tolist() == exact else np.array(exact, object))


def read_decisions(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelPairs | Indicators:
    """Check the arguments, and return them in the form for one class per row or for many."""
    actual = read_targets(y_true, "y_true")
    predicted = read_targets(y_pred, "y_pred", actual.rows)
    weights = read_weights(sample_weight, actual.rows)
    if actual.values.shape != predicted.values.shape:
        raise InputError(
            f"y_true has the shape {actual.values.shape} and y_pred {predicted.values.shape}. Both "
            "must be one column of classes, or both a column for each label."
        )
    if actual.values.ndim > 1:
        sides = [column.values != 0 for column in (actual, predicted)]
        if sparse_type := next((type(x) for x in sides if not isinstance(x, np.ndarray)), None):
            sides = [sparse_type(side) for side in sides]
        return Indicators(sides[0], sides[1], weights)
    is_plain = weights is None and actual.categories is None and predicted.categories is None
    if is_plain and (table := count_small_integers(actual.values, predicted.values)) is not None:
        return _pairs_from_table(table, actual.values.dtype, predicted.values.dtype)
    return _pairs_from_columns(actual, predicted, weights)


def _pairs_from_table(
    table: Array, actual_dtype: np.dtype[Any], predicted_dtype: np.dtype[Any]
) -> LabelPairs:
    """Convert a table of counts whose indices are the labels themselves. This is the fast path."""
    used = np.flatnonzero(table.any(axis=0) | table.any(axis=1))
    table, is_actual = table[np.ix_(used, used)], table[used].sum(axis=1) > 0
    labels = _union(used[is_actual].astype(actual_dtype), used[~is_actual].astype(predicted_dtype))
    rows, columns = table.nonzero()
    return LabelPairs(labels, rows, columns, table[rows, columns], is_actual)


def _pairs_from_columns(actual: Column, predicted: Column, weights: Array | None) -> LabelPairs:
    """Count the pairs of labels of any type, with or without weights."""
    actual_codes, actual_labels = encode_labels(actual)
    predicted_codes, predicted_labels = encode_labels(predicted)
    if is_text(actual_labels) != is_text(predicted_labels):
        raise InputError("y_true and y_pred are a mix of text and numbers.")
    labels = _union(actual_labels, predicted_labels)
    if len(actual_labels) != len(labels):
        actual_codes = positions_in(actual_labels, labels)[actual_codes]
    if len(predicted_labels) != len(labels):
        predicted_codes = positions_in(predicted_labels, labels)[predicted_codes]
    sums = None if weights is None else WeightSums(weights)
    classes = Classes(tuple(range(len(labels))))
    pairs = PairTally.of_rows(classes, actual_codes, predicted_codes, sums)
    is_actual, amounts = positions_in(labels, actual_labels) >= 0, pairs.sums.amounts
    return LabelPairs(labels, pairs.actual, pairs.predicted, amounts, is_actual, sums is not None)


def read_pairs(y_true: Any, y_pred: Any, sample_weight: Any) -> LabelPairs:
    """Read the arguments of a metric that is not defined for multilabel data."""
    decisions = read_decisions(y_true, y_pred, sample_weight)
    if isinstance(decisions, Indicators):
        raise InputError("This metric takes one class per row, not a column for each label.")
    return decisions
