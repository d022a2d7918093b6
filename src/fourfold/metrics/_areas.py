"""ROC AUC and average precision."""

import math
from collections.abc import Callable
from functools import partial
from itertools import combinations
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.measures._roc_steps import RocSteps
from fourfold.metrics._conventions import (
    choice,
    encoded,
    finite,
    indicators,
    named,
    places_of,
    single,
    targets,
    warn,
    weights_of,
)
from fourfold.metrics._curves import one_column, precision_recall_curve, ranking_of, roc_curve
from fourfold.tallies._sorting import pairs_won

Area: TypeAlias = Callable[[Bools, Array, Array | None], float]
_AVERAGES = ("micro", "macro", "samples", "weighted", None)


def _of_steps(spec: MeasureSpec, is_positive: Bools, scores: Array, weights: Array | None) -> float:
    if weights is not None and not 1e-50 < (most := weights.max()) < 1e50 and most > 0:
        weights = weights / most  # or their products would leave the range of floats
    ranking = ranking_of(is_positive, scores, weights)
    if weights is not None:
        return float(spec.compute(RocSteps.of(ranking.steps.weights)))
    # Ranks are counts here, so there is no need to lay out cells and add them up again.
    ours, theirs = ranking.sides
    hits = np.ones(ours.size) if ours.sums is None else ours.sums.rows.astype(float)
    ahead, through = theirs.around(ours.sorted.scores, float)
    return float(spec.compute(RocSteps(hits, ahead, through, np.r_[float(theirs.size)], math.nan)))


def _is_cancelled(is_positive: Bools, scores: Array, weights: Array | None) -> bool:
    """Whether negative weights leave nothing of a class. They may not turn the curve back."""
    if weights is None or weights.min() >= 0:
        return False
    if min(weights[is_positive].sum(), weights[~is_positive].sum()) <= 0:
        return True
    if (np.diff(roc_curve(is_positive, scores, sample_weight=weights)[0]) < 0).any():
        raise InputError("Negative values of sample_weight turn the ROC curve back on itself.")
    return False


def _auc(is_positive: Bools, scores: Array, weights: Array | None, max_fpr: Any = None) -> float:
    positives = np.count_nonzero(is_positive)
    if not 0 < positives < len(scores) or _is_cancelled(is_positive, scores, weights):
        value = math.nan
    elif max_fpr is not None and max_fpr != 1:
        value = _of_steps(
            parse_measure("partial_auc", {"max_fpr": max_fpr}), is_positive, scores, weights
        )
    elif weights is None:
        return pairs_won(scores, is_positive) / (int(positives) * (len(scores) - int(positives)))
    else:
        value = _of_steps(parse_measure("roc_auc"), is_positive, scores, weights)
    if math.isnan(value):
        warn("Only one class is present in y_true, so ROC AUC is undefined.")
    return value


def _average_precision(is_positive: Bools, scores: Array, weights: Array | None) -> float:
    if weights is not None and weights.min() < 0:  # which our measures are not defined for
        precision, recall, _ = precision_recall_curve(is_positive, scores, sample_weight=weights)
        return max(float(-np.diff(recall) @ precision[:-1]), 0.0)
    value = _of_steps(parse_measure("average_precision"), is_positive, scores, weights)
    if math.isnan(value):
        warn("No positive class found in y_true, so average precision is set to 0.", UserWarning)
    return 0.0 if math.isnan(value) else value


def _averaged(
    area: Area, actual: Bools, scores: Array, weights: Array | None, average: str | None
) -> Any:
    """Over a column for each label."""
    if actual.shape != scores.shape:
        raise InputError(f"y_score has the shape {scores.shape}, where {actual.shape} is needed.")
    if average == "micro":
        repeated = None if weights is None else weights.repeat(actual.shape[1])
        return area(actual.ravel(), scores.ravel(), repeated)
    shares = None
    if average == "samples":
        actual, scores, shares, weights = actual.T, scores.T, weights, None
    elif average == "weighted":
        shares = actual.sum(axis=0) if weights is None else weights @ actual
        if np.isclose(shares.sum(), 0):
            return 0.0
    values = np.array([area(x.copy(), y, weights) for x, y in zip(actual.T, scores.T, strict=True)])
    if average is None:
        return values
    return float(
        np.average(values if shares is None else np.where(shares, values, 0), weights=shares)
    )


def _zeros_and_ones(y_true: Any) -> Bools | None:
    """The usual small input, which is worth recognising at once."""
    if type(y_true) is not np.ndarray or y_true.ndim != 1 or not 0 < len(y_true) < 10_000:
        return None
    if y_true.dtype.kind not in "biuf":
        return None
    is_one: Bools = y_true == 1
    return is_one if np.count_nonzero(is_one) == np.count_nonzero(y_true) else None


def roc_auc_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    sample_weight: Any = None,
    max_fpr: float | None = None,
    multi_class: str = "raise",
    labels: Any = None,
) -> Any:
    """The chance that a row of the greater label outranks one of the lesser; a tie counts half.

    `max_fpr` gives the standardised partial area (McClish 1989). Many classes take a column of
    probabilities each, and `multi_class`: "ovr" for each against the rest, or "ovo" for each pair
    (Hand and Till 2001).

    >>> roc_auc_score([0, 1, 0, 1], [1, 2, 3, 4])
    0.75
    """
    choice(average, "average", _AVERAGES)
    choice(multi_class, "multi_class", ("raise", "ovr", "ovo"))
    if max_fpr is not None and not (isinstance(max_fpr, Real) and 0 < max_fpr <= 1):
        raise InputError(f"max_fpr must be above 0 and at most 1; it is {quoted(max_fpr)}.")
    is_one = _zeros_and_ones(y_true)
    actual = targets(y_true, "y_true") if is_one is None else None
    rows = len(y_true) if actual is None else actual.rows
    scores, weights = finite(y_score, "y_score", rows), weights_of(sample_weight, rows)
    if is_one is not None and scores.ndim == 1:
        return _auc(is_one, scores, weights, max_fpr)
    actual = actual or targets(y_true, "y_true")
    if actual.values.ndim > 1:
        return _averaged(
            partial(_auc, max_fpr=max_fpr), indicators(actual), scores, weights, average
        )
    codes, found = encoded(actual)
    if len(found) == 1 and scores.shape[1:] in ((), (2,)):
        return _auc(codes == 1, scores, weights)
    if len(found) == 2 and scores.shape[1:] in ((), (2,)):
        return _auc(codes == 1, one_column(scores), weights, max_fpr)
    if max_fpr not in (None, 1) or multi_class == "raise":
        raise InputError("Many classes need multi_class='ovr' or 'ovo', and take no max_fpr.")
    codes = _into_columns(codes, found, scores, labels)
    if average == "samples" or (multi_class == "ovo" and average == "micro"):
        raise InputError(f"average={average!r} does not apply to multi_class={multi_class!r}.")
    if multi_class == "ovr":
        return _averaged(
            _auc, codes[:, None] == np.arange(scores.shape[1]), scores, weights, average
        )
    if average is None:
        raise NotImplementedError("average=None is not implemented for multi_class='ovo'.")
    if weights is not None:
        raise InputError("sample_weight is not supported for multi_class='ovo'.")
    return _of_pairs(codes, scores, average)


def _into_columns(codes: Ints, found: Array, scores: Array, labels: Any) -> Ints:
    if scores.ndim < 2 or not np.allclose(1, scores.sum(axis=1)):
        raise InputError("Many classes need a column of probabilities each, which add up to 1.")
    columns = found if labels is None else named(labels)
    if not (columns[1:] > columns[:-1]).all():
        raise InputError("labels must be in sorted order, with each of them once.")
    if len(columns) != scores.shape[1]:
        raise InputError(
            f"There are {len(columns)} labels, but y_score has {scores.shape[1]} columns."
        )
    places = places_of(found, columns)
    if (places < 0).any():
        raise InputError(f"y_true has {listed(found[places < 0].tolist())}, which labels lacks.")
    return places[codes]


def _of_pairs(codes: Ints, scores: Array, average: str) -> float:
    areas, sizes = [], []
    for pair in combinations(np.unique(codes).tolist(), 2):
        rows = np.flatnonzero(np.isin(codes, pair))
        areas.append(sum(_auc(codes[rows] == code, scores[rows, code], None) for code in pair) / 2)
        sizes.append(len(rows))
    if not areas:
        warn("Only one class is present in y_true, so ROC AUC is undefined.")
        return math.nan
    return float(np.average(areas, weights=sizes if average == "weighted" else None))


def average_precision_score(
    y_true: Any,
    y_score: Any,
    *,
    average: str | None = "macro",
    pos_label: Any = 1,
    sample_weight: Any = None,
) -> Any:
    """The sum over the thresholds of precision times the rise in recall, with no interpolation.

    >>> round(average_precision_score([0, 1, 0, 1], [1, 2, 3, 4]), 3)
    0.833
    """
    choice(average, "average", _AVERAGES)
    actual = targets(y_true, "y_true")
    scores, weights = (
        finite(y_score, "y_score", actual.rows),
        weights_of(sample_weight, actual.rows),
    )
    if actual.values.ndim > 1:
        by_label = indicators(actual)
    else:
        codes, found = encoded(actual)
        if len(found) <= 2:
            [place] = places_of(np.array([single(pos_label)]), found)
            if place < 0 and len(found) == 2:
                raise InputError(
                    f"pos_label={quoted(pos_label)} is not one of {listed(found.tolist())}."
                )
            return _average_precision(codes == int(place), one_column(scores), weights)
        by_label = codes[:, None] == np.arange(len(found))
    if pos_label != 1:
        raise InputError("pos_label is for two classes. Leave it at 1 for many classes or labels.")
    return _averaged(_average_precision, by_label, scores, weights, average)
