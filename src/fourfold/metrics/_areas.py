"""ROC AUC, average precision, and the area under any curve."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold._typing import IntoArray, IntoLabel
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import RawColumn
from fourfold.inputs._numbers import one_dimensional, read_numbers
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.measures._roc_steps import RocSteps
from fourfold.metrics._conventions import (
    check_choice,
    check_one_label,
    column_of_each_row,
    dense_indicators,
    encode_labels,
    positions_in,
    read_finite,
    read_targets,
    read_weights,
    warn,
)
from fourfold.metrics._curves import one_column, precision_recall_curve, ranking_of, roc_curve
from fourfold.tallies._sorting import pairs_won

Area: TypeAlias = Callable[[Bools, Array, Array | None], float]
_AVERAGES = ("micro", "macro", "samples", "weighted", None)


def _compute_on_steps(
    spec: MeasureSpec, is_positive: Bools, scores: Array, weights: Array | None
) -> float:
    """Compute one of the registry's score measures on the steps of these rows' ROC curve."""
    if weights is not None:
        largest = weights.max()
        if largest > 0 and not 1e-50 < largest < 1e50:
            weights = weights / largest  # or their products would overflow or underflow
    ranking = ranking_of(is_positive, scores, weights)
    if weights is not None:
        return float(spec.compute(RocSteps.of(ranking.steps.weights)))
    # Without weights a rank is a count of rows, so the steps come straight from the ranks.
    positives, negatives = ranking.sides
    hits = np.ones(positives.size) if positives.sums is None else positives.sums.rows.astype(float)
    ahead, through = negatives.around(positives.sorted.scores, float)
    steps = RocSteps(hits, ahead, through, np.r_[float(negatives.size)], math.nan)
    return float(spec.compute(steps))


def _weights_cancel_a_class(is_positive: Bools, scores: Array, weights: Array | None) -> bool:
    """Return whether negative weights leave a class with a total weight of 0 or less.

    Otherwise, raise an error if they make the false positive rate fall along the ROC curve.
    """
    if weights is None or weights.min() >= 0:
        return False
    if min(weights[is_positive].sum(), weights[~is_positive].sum()) <= 0:
        return True
    fpr, _, _ = roc_curve(is_positive, scores, sample_weight=weights)
    if (np.diff(fpr) < 0).any():
        raise InputError("Negative values of sample_weight turn the ROC curve back on itself.")
    return False


def _binary_auc(
    is_positive: Bools, scores: Array, weights: Array | None, max_fpr: Any = None
) -> float:
    """Return the ROC AUC of two classes, or NaN with a warning if one of them is absent."""
    positives = np.count_nonzero(is_positive)
    if not 0 < positives < len(scores) or _weights_cancel_a_class(is_positive, scores, weights):
        value = math.nan
    elif max_fpr is not None and max_fpr != 1:
        spec = parse_measure("partial_auc", {"max_fpr": max_fpr})
        value = _compute_on_steps(spec, is_positive, scores, weights)
    elif weights is None:
        return pairs_won(scores, is_positive) / (int(positives) * (len(scores) - int(positives)))
    else:
        value = _compute_on_steps(parse_measure("roc_auc"), is_positive, scores, weights)
    if math.isnan(value):
        warn("Only one class is present in y_true, so ROC AUC is undefined.")
    return value


def _average_precision(is_positive: Bools, scores: Array, weights: Array | None) -> float:
    """Return the average precision of two classes, or 0 with a warning if no row is positive."""
    if weights is not None and weights.min() < 0:  # the registry's formula does not allow these
        precision, recall, _ = precision_recall_curve(is_positive, scores, sample_weight=weights)
        return max(float(-np.diff(recall) @ precision[:-1]), 0.0)
    value = _compute_on_steps(parse_measure("average_precision"), is_positive, scores, weights)
    if math.isnan(value):
        warn("No positive class found in y_true, so average precision is set to 0.", UserWarning)
    return 0.0 if math.isnan(value) else value


def _average_over_labels(
    area: Area, actual: Bools, scores: Array, weights: Array | None, average: str | None
) -> float | Any:
    """Compute a two-class area for each label's column, and combine them as `average` says."""
    if actual.shape != scores.shape:
        raise InputError(f"y_score has the shape {scores.shape}, where {actual.shape} is needed.")
    if average == "micro":
        repeated = None if weights is None else weights.repeat(actual.shape[1])
        return area(actual.ravel(), scores.ravel(), repeated)
    area_weights = None
    if average == "samples":  # an area for each row, so the weights apply to the mean
        actual, scores = actual.T, scores.T
        area_weights, weights = weights, None
    elif average == "weighted":
        area_weights = actual.sum(axis=0) if weights is None else weights @ actual
        if np.isclose(area_weights.sum(), 0):
            return 0.0
    values = np.array([area(x.copy(), y, weights) for x, y in zip(actual.T, scores.T, strict=True)])
    if average is None:
        return values
    if area_weights is not None:
        values = np.where(area_weights, values, 0)  # a NaN of weight 0 must not make the mean NaN
    return float(np.average(values, weights=area_weights))


def _small_binary_mask(y_true: Any) -> Bools | None:
    """Return `y_true == 1` for a short NumPy array of 0 and 1, and None for anything else.

    This skips the general checks, which take most of the time on small input.
    """
    if type(y_true) is not np.ndarray or y_true.ndim != 1 or not 0 < len(y_true) < 10_000:
        return None
    if y_true.dtype.kind not in "biuf":
        return None
    is_one: Bools = y_true == 1
    return is_one if np.count_nonzero(is_one) == np.count_nonzero(y_true) else None


def roc_auc_score(
    y_true: IntoArray,
    y_score: IntoArray,
    *,
    average: str | None = "macro",
    sample_weight: IntoArray | None = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: IntoArray | None = None,
) -> float | Any:
    """The area under the ROC curve.

    For two classes it is the chance that a row of the greater label has a higher score than a row
    of the lesser. A tie counts half.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_score: For two classes, the score of the greater label. For many, a column of
            probabilities for each class, in sorted order. For a matrix of labels, a matrix of
            scores.
        average: How to combine the areas of many classes or labels: "macro" is their mean,
            "weighted" weighs each by its actual rows, "micro" pools every label of every row, and
            "samples" is the mean of an area for each row. None gives them all.
        sample_weight: The weight of each row. By default every row weighs 1.
        max_fpr: Give the area up to this false positive rate, standardised so that chance is 0.5
            and the best is 1 (McClish 1989). It is not for many classes.
        multi_class: For many classes, "ovr" sets each against the rest, and "ovo" takes each pair
            (Hand and Till 2001). "ovo" allows only the "macro" and "weighted" averages, and no
            `sample_weight`. The default, "raise", refuses many classes.
        labels: For many classes, the class of each column of `y_score`, in sorted order. By
            default, those in `y_true`.

    Returns:
        The area, from 0 to 1, or an array with one for each class or label if there are many and
        `average` is None. An area that lacks positives or negatives is NaN, with a warning.

    Examples:
        >>> roc_auc_score([0, 1, 0, 1], [1, 2, 3, 4])
        0.75
    """
    check_choice(average, "average", _AVERAGES)
    check_choice(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (isinstance(max_fpr, Real) and 0 < max_fpr <= 1):
        raise InputError(f"max_fpr must be above 0 and at most 1; it is {quoted(max_fpr)}.")
    is_one = _small_binary_mask(y_true)
    if is_one is None:
        actual = read_targets(y_true, "y_true")
        rows = actual.rows
    else:
        actual, rows = None, len(is_one)
    scores, weights = read_finite(y_score, "y_score", rows), read_weights(sample_weight, rows)
    if is_one is not None and scores.ndim == 1:
        return _binary_auc(is_one, scores, weights, max_fpr)
    actual = actual or read_targets(y_true, "y_true")
    if actual.values.ndim > 1:
        return _average_over_labels(
            partial(_binary_auc, max_fpr=max_fpr),
            dense_indicators(actual),
            scores,
            weights,
            average,
        )
    codes, found = encode_labels(actual)
    if len(found) == 1 and scores.shape[1:] in ((), (2,)):
        return _binary_auc(codes == 1, scores, weights)
    if len(found) == 2 and scores.shape[1:] in ((), (2,)):
        return _binary_auc(codes == 1, one_column(scores), weights, max_fpr)
    if max_fpr not in (None, 1) or multi_class == "raise":
        raise InputError("Many classes need multi_class='ovr' or 'ovo', and take no max_fpr.")
    if scores.ndim < 2 or not np.allclose(1, scores.sum(axis=1)):
        raise InputError("Many classes need a column of probabilities each, which add up to 1.")
    codes = column_of_each_row(codes, found, scores.shape[1], labels)
    if average == "samples" or (multi_class == "ovo" and average == "micro"):
        raise InputError(f"average={average!r} does not apply to multi_class={multi_class!r}.")
    if multi_class == "ovr":
        return _average_over_labels(
            _binary_auc, codes[:, None] == np.arange(scores.shape[1]), scores, weights, average
        )
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    if weights is not None:
        raise InputError("sample_weight is not supported for multi_class='ovo'.")
    return _one_vs_one_auc(codes, scores, average)


def _one_vs_one_auc(codes: Ints, scores: Array, average: str) -> float:
    """Return the mean, over the pairs of classes, of the AUC of each against the other."""
    areas, sizes = [], []
    for pair in combinations(np.unique(codes).tolist(), 2):
        rows = np.flatnonzero(np.isin(codes, pair))
        areas.append(
            sum(_binary_auc(codes[rows] == code, scores[rows, code], None) for code in pair) / 2
        )
        sizes.append(len(rows))
    if not areas:
        warn("Only one class is present in y_true, so ROC AUC is undefined.")
        return math.nan
    return float(np.average(areas, weights=sizes if average == "weighted" else None))


def average_precision_score(
    y_true: IntoArray,
    y_score: IntoArray,
    *,
    average: str | None = "macro",
    pos_label: IntoLabel | None = 1,
    sample_weight: IntoArray | None = None,
) -> float | Any:
    """The sum over the thresholds of precision times the rise in recall, with no interpolation.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_score: For two classes, the score of `pos_label`. Otherwise a column of scores for each
            class, in sorted order, or for each label.
        average: How to combine the areas of many classes or labels: "macro" is their mean,
            "weighted" weighs each by its actual rows, "micro" pools every label of every row, and
            "samples" is the mean of an area for each row. None gives them all.
        pos_label: The positive class, if there are two. Otherwise it must be left at 1.
        sample_weight: The weight of each row. By default every row weighs 1.

    Returns:
        The average precision, from 0 to 1, or an array with one for each class or label if there
        are many and `average` is None. With no positive row it is 0, with a warning.

    Examples:
        >>> round(average_precision_score([0, 1, 0, 1], [1, 2, 3, 4]), 3)
        0.833
    """
    check_choice(average, "average", _AVERAGES)
    actual = read_targets(y_true, "y_true")
    scores = read_finite(y_score, "y_score", actual.rows)
    weights = read_weights(sample_weight, actual.rows)
    if actual.values.ndim > 1:
        by_label = dense_indicators(actual)
    else:
        codes, found = encode_labels(actual)
        if len(found) <= 2:
            [positive_code] = positions_in(np.array([check_one_label(pos_label)]), found)
            if positive_code < 0 and len(found) == 2:
                raise InputError(
                    f"pos_label={quoted(pos_label)} is not one of {listed(found.tolist())}."
                )
            return _average_precision(codes == int(positive_code), one_column(scores), weights)
        by_label = codes[:, None] == np.arange(len(found))
    if pos_label != 1:
        raise InputError("pos_label is for two classes. Leave it at 1 for many classes or labels.")
    return _average_over_labels(_average_precision, by_label, scores, weights, average)


def _coordinates(values: IntoArray, name: str) -> Floats:
    """Read one axis of a curve. NaN is allowed, since `roc_curve` gives it for an absent class."""
    column = read_numbers(RawColumn(name, values))
    coordinates = one_dimensional(column).astype(float)
    if column.missing is not None:
        coordinates[column.missing] = np.nan
    return coordinates


def auc(x: IntoArray, y: IntoArray) -> float:
    """The area under the straight lines that join some points: the trapezoidal rule.

    Straight lines misstate the area under a precision-recall curve. For that, use
    `average_precision_score`.

    Args:
        x: The horizontal coordinates of at least two points, in rising or falling order. Values may
            repeat.
        y: The height of each point.

    Returns:
        The area, which is the same in either direction of `x`. It is NaN if a coordinate is
        missing.

    Examples:
        >>> fpr, tpr, _ = roc_curve([0, 1, 0, 1], [1, 2, 3, 4])
        >>> auc(fpr, tpr)
        0.75
    """
    xs, ys = _coordinates(x, "x"), _coordinates(y, "y")
    if len(xs) != len(ys):
        raise InputError(
            f"Inconsistent numbers of samples: {len(xs):,} in x, and {len(ys):,} in y."
        )
    if len(xs) < 2:
        raise InputError(f"An area needs at least 2 points, and x has {len(xs)}.")
    widths = np.diff(xs)
    if (widths < 0).any() and not (widths <= 0).all():
        raise InputError("x is neither increasing nor decreasing. Sort the points by x.")
    return float((abs(widths) * (ys[:-1] + ys[1:]) / 2).sum())
