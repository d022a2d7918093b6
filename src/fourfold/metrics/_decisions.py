"""Actual and predicted labels, counted."""

from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.metrics._conventions import encoded, is_text, named, places_of, targets, weights_of
from fourfold.tallies._classes import Classes
from fourfold.tallies._kernels import count_small_integers
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._weight_sums import WeightSums


def _cells(hits: Array, actual: Array, predicted: Array, total: Any) -> ConfusionCounts:
    return ConfusionCounts(hits, actual - hits, predicted - hits, total - actual - predicted + hits)


class Pairs(NamedTuple):
    """The amount for each pair of codes into `labels`, which are sorted."""

    labels: Array
    actual: Ints
    predicted: Ints
    amounts: Array
    is_actual: Array  # per label, whether some row has it, whatever that row weighs
    is_weighted: bool = False

    @property
    def has_float_support(self) -> bool:
        """Where scikit-learn's is, which shows in the text of its report."""
        return self.is_weighted or not (self.actual == self.predicted).any()

    def chosen(self, labels: Any) -> Array:
        if labels is None:
            return self.labels
        if is_text(wanted := named(labels)) != is_text(self.labels):
            raise InputError("labels must be text if the classes are, and else numbers.")
        return wanted

    def cells(self, labels: Array) -> ConfusionCounts:
        """Each of these labels against all the rest."""
        places, sums = places_of(labels, self.labels), WeightSums(self.amounts)
        right = self.actual == self.predicted
        parts = (sums.take(right), self.actual[right]), (sums, self.actual), (sums, self.predicted)
        hits, actual, predicted = (
            some.gather(codes, len(self.labels) + 1).amounts[places] for some, codes in parts
        )
        cells = _cells(hits, actual, predicted, self.amounts.sum())
        if self.amounts.dtype.kind == "f":  # what rounding leaves of a difference is no count
            others = np.count_nonzero(self.amounts) - sum(
                np.bincount(codes[some.amounts != 0], minlength=len(self.labels) + 1)[places] * sign
                for (some, codes), sign in zip(parts, (-1, 1, 1), strict=True)
            )
            cells = cells._replace(tn=np.where(others, cells.tn, 0))
        return cells

    def matrix(self, labels: Array) -> Array:
        places = places_of(self.labels, labels)
        rows, columns = places[self.actual], places[self.predicted]
        kept, matrix = (
            (rows >= 0) & (columns >= 0),
            np.zeros((len(labels),) * 2, self.amounts.dtype),
        )
        matrix[rows[kept], columns[kept]] = self.amounts[kept]
        return matrix


class Sets(NamedTuple):
    """Matrices of 0 and 1, which are both sparse or both dense."""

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
        wanted = self.labels if labels is None else named(labels)
        if (places_of(wanted, self.labels) < 0).any():
            raise InputError(
                f"labels must be numbers of columns, from 0 to {len(self.labels) - 1}."
            )
        return wanted.astype(np.intp)

    def cells(self, labels: Array, by_row: bool = False) -> ConfusionCounts:
        actual, predicted = self.actual[:, labels], self.predicted[:, labels]
        across = np.ones(len(labels) if by_row else actual.shape[0], np.int64)
        across = across if by_row or self.weights is None else self.weights
        hits, actual, predicted = (
            np.asarray(x @ across if by_row else x.T @ across)
            for x in (actual * predicted, actual, predicted)
        )
        return _cells(hits, actual, predicted, across.sum())


def _union(actual: Array, predicted: Array) -> Array:
    """Sorted. It keeps the actual labels' type if it can, which shows in the report's names."""
    new = predicted[places_of(predicted, actual) < 0]
    if not len(new):
        return actual
    labels, exact = np.r_[actual, new], [*actual.tolist(), *new.tolist()]
    return np.sort(labels if labels.tolist() == exact else np.array(exact, object))


def decisions(y_true: Any, y_pred: Any, sample_weight: Any) -> Pairs | Sets:
    actual = targets(y_true, "y_true")
    predicted = targets(y_pred, "y_pred", actual.rows)
    weights = weights_of(sample_weight, actual.rows)
    if actual.values.shape != predicted.values.shape:
        raise InputError(
            f"y_true has the shape {actual.values.shape} and y_pred {predicted.values.shape}. Both "
            "must be one column of classes, or both a column for each label."
        )
    if actual.values.ndim > 1:
        sides = [column.values != 0 for column in (actual, predicted)]
        if sparse := next((type(x) for x in sides if not isinstance(x, np.ndarray)), None):
            sides = [*map(sparse, sides)]
        return Sets(sides[0], sides[1], weights)
    is_plain = weights is None and actual.categories is None and predicted.categories is None
    if is_plain and (table := count_small_integers(actual.values, predicted.values)) is not None:
        used = np.flatnonzero(table.any(axis=0) | table.any(axis=1))
        table, is_actual = table[np.ix_(used, used)], table[used].sum(axis=1) > 0
        labels = _union(
            used[is_actual].astype(actual.values.dtype),
            used[~is_actual].astype(predicted.values.dtype),
        )
        rows, columns = table.nonzero()
        return Pairs(labels, rows, columns, table[rows, columns], is_actual)
    (ours, our_labels), (theirs, their_labels) = encoded(actual), encoded(predicted)
    if is_text(our_labels) != is_text(their_labels):
        raise InputError("y_true and y_pred are a mix of text and numbers.")
    labels = _union(our_labels, their_labels)
    codes = [
        row_codes if len(own) == len(labels) else places_of(own, labels)[row_codes]
        for row_codes, own in ((ours, our_labels), (theirs, their_labels))
    ]
    sums = None if weights is None else WeightSums(weights)
    pairs = PairTally.of_rows(Classes(tuple(range(len(labels)))), codes[0], codes[1], sums)
    is_actual, amounts = places_of(labels, our_labels) >= 0, pairs.sums.amounts
    return Pairs(labels, pairs.actual, pairs.predicted, amounts, is_actual, sums is not None)


def pairs_of(y_true: Any, y_pred: Any, sample_weight: Any) -> Pairs:
    found = decisions(y_true, y_pred, sample_weight)
    if isinstance(found, Sets):
        raise InputError("This metric takes one class per row, not a column for each label.")
    return found
