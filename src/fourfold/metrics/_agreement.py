"""The metrics of the whole confusion matrix."""

import math
from numbers import Real
from typing import Any

import numpy as np

from fourfold._arrays import Array
from fourfold._typing import IntoArray
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._counts import KAPPA, MCC
from fourfold.measures._registry import MULTI_BY_NAME, parse_measure
from fourfold.metrics._conventions import (
    check_choice,
    positions_in,
    read_labels,
    warn,
    weighted_mean,
)
from fourfold.metrics._decisions import (
    Indicators,
    LabelPairs,
    as_floats,
    read_decisions,
    read_pairs,
)

_AXES = {"true": 1, "pred": 0, "all": None}


def _matrix(pairs: LabelPairs, labels: Any) -> Array:
    """Return the confusion matrix of the labels that the `labels` argument selects."""
    wanted = pairs.labels if labels is None else read_labels(labels)
    if (positions_in(wanted, pairs.labels[pairs.is_actual]) < 0).all():
        raise InputError("At least one of the labels must be among the actual classes.")
    if len(wanted) == 1:
        warn("A single label was found. For a matrix of them all, give labels.", UserWarning)
    return pairs.matrix(wanted)


def confusion_matrix(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    sample_weight: IntoArray | None = None,
    normalize: str | None = None,
) -> Array:
    """Count the rows by actual class and predicted class.

    Args:
        y_true: The actual class of each row.
        y_pred: The predicted class of each row.
        labels: The classes to include, in order. By default, all that occur, sorted.
        sample_weight: The weight of each row. By default every row weighs 1.
        normalize: Divide by the sum of each row ("true"), of each column ("pred") or of the whole
            matrix ("all"). Where that sum is 0, the result is 0.

    Returns:
        A square array whose rows are actual and whose columns are predicted. For labels 0 and 1 it
        is `[[tn, fp], [fn, tp]]`.

    Examples:
        >>> confusion_matrix([0, 1, 1], [0, 1, 0])
        array([[1, 0],
               [1, 1]])
    """
    check_choice(normalize, "normalize", (*_AXES, None))
    matrix = _matrix(read_pairs(y_true, y_pred, sample_weight), labels)
    if normalize is None:
        return matrix
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(matrix / matrix.sum(axis=_AXES[normalize], keepdims=True)))


def multilabel_confusion_matrix(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    sample_weight: IntoArray | None = None,
    labels: IntoArray | None = None,
    samplewise: bool = False,
) -> Array:
    """A two-by-two confusion matrix for each label against all the rest, or for each row.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        sample_weight: The weight of each row. By default every row weighs 1.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted.
        samplewise: Whether to count the labels of each row, in place of the rows of each label. It
            needs a matrix of labels.

    Returns:
        An array of shape (labels, 2, 2) or, if `samplewise`, (rows, 2, 2). Each matrix is `[[tn,
        fp], [fn, tp]]`.

    Examples:
        >>> multilabel_confusion_matrix(["a", "b", "c", "c"], ["a", "c", "c", "c"], labels=["c"])
        array([[[1, 1],
                [0, 2]]])
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    chosen, row_weights = decisions.chosen(labels), None
    if not samplewise:
        cells = decisions.cells(chosen)
        if decisions.has_float_support:
            cells = as_floats(cells)
    elif isinstance(decisions, Indicators):
        cells, row_weights = decisions.cells(chosen, by_row=True), decisions.weights
    else:
        raise InputError("samplewise is for a column per label, not for one class per row.")
    matrices: Array = np.column_stack([cells.tn, cells.fp, cells.fn, cells.tp]).reshape(-1, 2, 2)
    return matrices if row_weights is None else matrices * row_weights[:, None, None]


def accuracy_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    normalize: bool = True,
    sample_weight: IntoArray | None = None,
) -> float:
    """The share of the rows that are predicted correctly.

    A multilabel row is correct only if all of its labels are.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        normalize: Whether to divide by the number or weight of all the rows.
        sample_weight: The weight of each row. By default every row weighs 1.

    Returns:
        The share, from 0 to 1, or without `normalize` the number or weight of the correct rows.

    Examples:
        >>> accuracy_score(["a", "b", "c", "c"], ["a", "b", "c", "a"])
        0.75
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    if isinstance(decisions, LabelPairs):
        return weighted_mean(decisions.actual == decisions.predicted, decisions.amounts, normalize)
    cells = decisions.cells(decisions.labels, by_row=True)
    return weighted_mean(cells.fn + cells.fp == 0, decisions.weights, normalize)


def hamming_loss(
    y_true: IntoArray, y_pred: IntoArray, *, sample_weight: IntoArray | None = None
) -> float:
    """The Hamming loss: the share of the single labels that are predicted wrongly.

    For a matrix of labels it is the mean over the rows of (fp + fn) / (the number of labels). With
    one class per row it is 1 - accuracy.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        sample_weight: The weight of each row. By default every row weighs 1.

    Returns:
        The share, from 0 to 1. Lower is better.

    Examples:
        >>> hamming_loss([[1, 0], [1, 1]], [[1, 0], [0, 1]])
        0.25
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    if isinstance(decisions, LabelPairs):
        return weighted_mean(decisions.actual != decisions.predicted, decisions.amounts)
    cells = decisions.cells(decisions.labels, by_row=True)
    return weighted_mean(parse_measure("error_rate").compute(as_floats(cells)), decisions.weights)


def balanced_accuracy_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    sample_weight: IntoArray | None = None,
    adjusted: bool = False,
) -> float:
    """The mean recall of the classes that occur in `y_true`.

    Args:
        y_true: The actual class of each row.
        y_pred: The predicted class of each row.
        sample_weight: The weight of each row. By default every row weighs 1.
        adjusted: Whether to rescale so that guessing gets 0: (score - 1/k) / (1 - 1/k), for k
            classes.

    Returns:
        The mean recall, from 0 to 1. If `adjusted`, it can be negative.

    Examples:
        >>> balanced_accuracy_score([0, 0, 0, 0, 1], [0, 0, 0, 0, 0])
        0.5
    """
    pairs = read_pairs(y_true, y_pred, sample_weight)
    if len(pairs.labels) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    recalls = parse_measure("recall").compute(pairs.cells(pairs.labels))
    if (is_absent := np.isnan(recalls)).any():
        warn("y_pred contains classes not in y_true.", UserWarning)
    score, chance = recalls[~is_absent].mean(), 1 / np.count_nonzero(~is_absent)
    with np.errstate(all="ignore"):
        return float((score - chance) / (1 - chance) if adjusted else score)


def matthews_corrcoef(
    y_true: IntoArray, y_pred: IntoArray, *, sample_weight: IntoArray | None = None
) -> float:
    """Matthews' correlation of the actual and predicted classes (Gorodkin 2004).

    For two classes it is (tp tn - fp fn) / √((tp + fp)(tp + fn)(tn + fp)(tn + fn)).

    Args:
        y_true: The actual class of each row.
        y_pred: The predicted class of each row.
        sample_weight: The weight of each row. By default every row weighs 1.

    Returns:
        The correlation, from -1 to 1. It is 0 if either side has only one class.

    Examples:
        >>> round(matthews_corrcoef([1, 1, 1, 0], [1, 0, 1, 0]), 3)
        0.577
    """
    pairs = read_pairs(y_true, y_pred, sample_weight)
    if len(pairs.labels) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    cells = as_floats(pairs.cells(pairs.labels))
    value = float(MCC.compute(cells))
    # Negative weights can make the product of the variances negative. scikit-learn gives NaN then.
    variance_product = (cells.positives @ cells.negatives) * (cells.flagged @ cells.unflagged)
    return value if math.isfinite(value) or variance_product < 0 else 0.0


def cohen_kappa_score(
    y1: IntoArray,
    y2: IntoArray,
    *,
    labels: IntoArray | None = None,
    weights: str | None = None,
    sample_weight: IntoArray | None = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Cohen's kappa: the agreement of two raters beyond chance (Cohen 1960).

    It is 1 - (observed disagreement) / (the disagreement expected of independent raters).

    Args:
        y1: The class that the first rater gave each row.
        y2: The class that the second rater gave each row.
        labels: The classes to include, in order. By default, all that occur, sorted.
        weights: "linear" or "quadratic" weighs a disagreement by the distance between the two
            classes in `labels`, or by its square (Cohen 1968). None weighs them all alike.
        sample_weight: The weight of each row. By default every row weighs 1.
        replace_undefined_by: What to return, with a warning, if kappa is undefined: NaN, or a
            number from -1 to 1.

    Returns:
        Kappa, which is 1 for full agreement and 0 for chance.

    Examples:
        >>> cohen_kappa_score([0, 0, 1, 1], [0, 0, 1, 0])
        0.5
    """
    check_choice(weights, "weights", ("linear", "quadratic", None))
    if not isinstance(replace_undefined_by, Real) or abs(replace_undefined_by) > 1:
        raise InputError("replace_undefined_by must be NaN, or a number from -1 to 1.")
    matrix = _matrix(read_pairs(y1, y2, sample_weight), labels).astype(float)
    tp, actual, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    total, ranks = matrix.sum(), np.arange(len(matrix), dtype=float)
    if weights is None:
        fn, fp = actual - tp, predicted - tp
        value = KAPPA.compute(ConfusionCounts(tp, fn, fp, actual.sum() - actual - fp))
    else:
        measure: Any = MULTI_BY_NAME[f"kappa_{weights}"]
        disagreement = (matrix * abs(ranks[:, None] - ranks) ** measure.power).sum()
        with np.errstate(all="ignore"):
            value = 1 - disagreement * total / (actual @ measure.compute(ranks, predicted))
    # Negative weights can cancel the total, and leave only rounding error to divide by.
    if math.isfinite(value) and abs(total) > 1e-12 * abs(matrix).sum():
        return float(value)
    warn(f"Cohen's kappa is undefined here, and is set to {replace_undefined_by}.")
    return float(replace_undefined_by)
