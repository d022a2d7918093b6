"""The metrics of the whole confusion matrix."""

import math
from numbers import Real
from typing import Any

import numpy as np

from fourfold._arrays import Array
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._counts import KAPPA, MCC
from fourfold.measures._registry import MULTI_BY_NAME, parse_measure
from fourfold.metrics._conventions import choice, mean, named, places_of, warn
from fourfold.metrics._decisions import Pairs, Sets, decisions, pairs_of

_AXES = {"true": 1, "pred": 0, "all": None}


def _matrix(pairs: Pairs, labels: Any) -> Array:
    wanted = pairs.labels if labels is None else named(labels)
    if (places_of(wanted, pairs.labels[pairs.is_actual]) < 0).all():
        raise InputError("At least one of the labels must be among the actual classes.")
    if len(wanted) == 1:
        warn("A single label was found. For a matrix of them all, give labels.", UserWarning)
    return pairs.matrix(wanted)


def _floats(cells: ConfusionCounts) -> ConfusionCounts:
    return ConfusionCounts(*np.array(cells, float))


def confusion_matrix(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    sample_weight: Any = None,
    normalize: Any = None,
) -> Array:
    """Rows are actual and columns are predicted, in sorted order or that of `labels`.

    `normalize` divides by each row's sum ("true"), each column's ("pred") or the total ("all").

    >>> confusion_matrix([0, 1, 1], [0, 1, 0])
    array([[1, 0],
           [1, 1]])
    """
    choice(normalize, "normalize", (*_AXES, None))
    matrix = _matrix(pairs_of(y_true, y_pred, sample_weight), labels)
    if normalize is None:
        return matrix
    with np.errstate(all="ignore"):
        return np.asarray(np.nan_to_num(matrix / matrix.sum(axis=_AXES[normalize], keepdims=True)))


def accuracy_score(
    y_true: Any, y_pred: Any, *, normalize: bool = True, sample_weight: Any = None
) -> float:
    """The share of the rows that are wholly right or, without `normalize`, their number.

    >>> accuracy_score(["a", "b", "c", "c"], ["a", "b", "c", "a"])
    0.75
    """
    found = decisions(y_true, y_pred, sample_weight)
    if isinstance(found, Pairs):
        return mean(found.actual == found.predicted, found.amounts, normalize)
    assert isinstance(found, Sets)
    cells = found.cells(found.labels, by_row=True)
    return mean(cells.fn + cells.fp == 0, found.weights, normalize)


def balanced_accuracy_score(
    y_true: Any, y_pred: Any, *, sample_weight: Any = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes that occur. If `adjusted`, guessing gets 0.

    >>> balanced_accuracy_score([0, 0, 0, 0, 1], [0, 0, 0, 0, 0])
    0.5
    """
    pairs = pairs_of(y_true, y_pred, sample_weight)
    if len(pairs.labels) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    recalls = parse_measure("recall").compute(pairs.cells(pairs.labels))
    if (is_absent := np.isnan(recalls)).any():
        warn("y_pred contains classes not in y_true.", UserWarning)
    score, chance = recalls[~is_absent].mean(), 1 / np.count_nonzero(~is_absent)
    with np.errstate(all="ignore"):
        return float((score - chance) / (1 - chance) if adjusted else score)


def matthews_corrcoef(y_true: Any, y_pred: Any, *, sample_weight: Any = None) -> float:
    """The correlation of actual and predicted classes (Gorodkin 2004), or 0 if it is undefined.

    >>> round(matthews_corrcoef([1, 1, 1, 0], [1, 0, 1, 0]), 3)
    0.577
    """
    pairs = pairs_of(y_true, y_pred, sample_weight)
    if len(pairs.labels) == 1:
        warn("A single label was found in y_true and y_pred.", UserWarning)
    cells = _floats(pairs.cells(pairs.labels))
    value, (tp, fn, fp, tn) = float(MCC.compute(cells)), cells
    has_no_root = ((tp + fn) @ (fp + tn)) * ((tp + fp) @ (fn + tn)) < 0  # by negative weights
    return value if math.isfinite(value) or has_no_root else 0.0


def cohen_kappa_score(
    y1: Any,
    y2: Any,
    *,
    labels: Any = None,
    weights: str | None = None,
    sample_weight: Any = None,
    replace_undefined_by: float = math.nan,
) -> float:
    """Agreement beyond chance (Cohen 1960), with "linear" or "quadratic" `weights` (Cohen 1968).

    >>> cohen_kappa_score([0, 0, 1, 1], [0, 0, 1, 0])
    0.5
    """
    choice(weights, "weights", ("linear", "quadratic", None))
    if not isinstance(replace_undefined_by, Real) or abs(replace_undefined_by) > 1:
        raise InputError("replace_undefined_by must be NaN, or a number from -1 to 1.")
    matrix = _matrix(pairs_of(y1, y2, sample_weight), labels).astype(float)
    hits, actual, predicted = matrix.diagonal(), matrix.sum(axis=1), matrix.sum(axis=0)
    total, ranks = matrix.sum(), np.arange(len(matrix), dtype=float)
    if weights is None:
        missed, false = actual - hits, predicted - hits
        value = KAPPA.compute(ConfusionCounts(hits, missed, false, actual.sum() - actual - false))
    else:
        measure: Any = MULTI_BY_NAME[f"kappa_{weights}"]
        cost = (matrix * abs(ranks[:, None] - ranks) ** measure.power).sum()
        with np.errstate(all="ignore"):
            value = 1 - cost * total / (actual @ measure.compute(ranks, predicted))
    if math.isfinite(value) and abs(total) > 1e-12 * abs(matrix).sum():
        return float(value)
    warn(f"Cohen's kappa is undefined here, and is set to {replace_undefined_by}.")
    return float(replace_undefined_by)
