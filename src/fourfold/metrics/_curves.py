"""The ROC and precision-recall curves."""

from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Floats
from fourfold.analysis._sweep import ranks_from_nothing
from fourfold.errors import InputError
from fourfold.metrics._conventions import (
    default_positive,
    encoded,
    finite,
    targets,
    warn,
    weights_of,
)
from fourfold.tallies._classes import Classes
from fourfold.tallies._ranking import Ranking
from fourfold.tallies._scores import Scale, ScoreTally
from fourfold.tallies._weight_sums import WeightSums

_TWO = Classes((0, 1))


def ranking_of(is_positive: Bools, scores: Array, weights: Array | None) -> Ranking:
    if weights is not None and not weights.all():
        is_positive, scores, weights = (x[weights != 0] for x in (is_positive, scores, weights))
    scale, sums = (
        Scale(scores.dtype.name, False, False),
        None if weights is None else WeightSums(weights),
    )
    tally = ScoreTally.of_rows(_TWO, scale, is_positive.view(np.uint8), scores, sums)
    return Ranking.of(tally.by_class[1], tally.by_class[0], scale)


def one_column(scores: Array) -> Array:
    if scores.ndim > 1:
        raise InputError(f"y_score should be a 1d array, and its shape is {scores.shape}.")
    return scores


def _flagged(
    y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any
) -> tuple[Floats, Floats, Array]:
    """The true and false positives at each distinct score, from the highest."""
    actual = targets(y_true, "y_true")
    if actual.values.ndim > 1:
        raise InputError("A curve takes one class per row, not a column for each label.")
    codes, labels = encoded(actual)
    if len(labels) > 2 and pos_label is None:
        raise InputError("y_true is multiclass, so pos_label must say which class is positive.")
    positive = default_positive(labels, pos_label)
    is_positive = np.array([label == positive for label in labels.tolist()])[codes]
    scores = one_column(finite(y_score, "y_score", actual.rows))
    ranking = ranking_of(is_positive, scores, weights_of(sample_weight, actual.rows))
    cuts = ranking.distinct(ranking.positives.scores, ranking.negatives.scores)
    hits, alarms = (
        side.amounts(ranks[1:])[0].astype(float)
        for side, ranks in zip(ranking.sides, ranks_from_nothing(ranking, cuts), strict=True)
    )
    return hits, alarms, cuts


def roc_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The false and true positive rates of `score >= threshold`, and those thresholds, falling.

    The first is infinite. `drop_intermediate` leaves out points midway along a straight stretch.

    >>> roc_curve([0, 1, 0, 1], [1, 2, 3, 4])[1]
    array([0. , 0.5, 0.5, 1. , 1. ])
    """
    hits, alarms, cuts = _flagged(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(cuts) > 2:
        jackknife_corrections = np.r_[
            True, (np.diff(hits, 2) != 0) | (np.diff(alarms, 2) != 0), True
        ]
        hits, alarms, cuts = (
            hits[jackknife_corrections],
            alarms[jackknife_corrections],
            cuts[jackknife_corrections],
        )
    rates = []
    for counts, side in ((alarms, "negative"), (hits, "positive")):
        if counts[-1] <= 0:
            warn(f"No {side} samples in y_true, so their rate is NaN.")
        rates.append(np.r_[0, counts] / (counts[-1] if counts[-1] > 0 else np.nan))
    return rates[0], rates[1], np.r_[np.inf, cuts.astype(float)]


def precision_recall_curve(
    y_true: Any,
    y_score: Any,
    *,
    pos_label: Any = None,
    sample_weight: Any = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """Precision and recall of `score >= threshold`, and those thresholds, rising.

    A last point of precision 1 and recall 0 has no threshold. `drop_intermediate` keeps only the
    two ends of each stretch of equal recall.

    >>> precision_recall_curve([0, 1, 0, 1], [1, 2, 3, 4])[1]
    array([1. , 1. , 0.5, 0.5, 0. ])
    """
    hits, alarms, cuts = _flagged(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(cuts) > 2:
        rises = np.diff(hits) != 0
        ends = np.r_[True, rises[:-1] | rises[1:], True]
        hits, alarms, cuts = hits[ends], alarms[ends], cuts[ends]
    flagged = hits + alarms
    precision = np.divide(hits, flagged, out=np.zeros_like(hits), where=flagged != 0)
    if not hits[-1]:
        warn("No positive class found in y_true, so recall is set to 1.", UserWarning)
    recall = hits / hits[-1] if hits[-1] else np.ones_like(hits)
    return np.r_[precision[::-1], 1], np.r_[recall[::-1], 0], cuts[::-1].copy()
