"""The ROC, precision-recall and detection error tradeoff curves."""

from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools, Floats
from fourfold._typing import IntoArray, IntoLabel
from fourfold._wording import listed
from fourfold.analysis._sweep import ranks_from_nothing
from fourfold.errors import InputError
from fourfold.metrics._conventions import (
    encode_labels,
    positive_rows,
    read_finite,
    read_targets,
    read_weights,
    warn,
)
from fourfold.tallies._classes import Classes
from fourfold.tallies._ranking import Ranking
from fourfold.tallies._scores import Scale, ScoreTally
from fourfold.tallies._weight_sums import WeightSums

_TWO_CLASSES = Classes((0, 1))


def ranking_of(is_positive: Bools, scores: Array, weights: Array | None) -> Ranking:
    """Sort the scores of the positives and of the negatives, leaving out rows of weight 0."""
    if weights is not None and not weights.all():
        is_positive, scores, weights = (x[weights != 0] for x in (is_positive, scores, weights))
    scale = Scale(scores.dtype.name, lower_is_positive=False, probabilities=False)
    sums = None if weights is None else WeightSums(weights)
    tally = ScoreTally.of_rows(_TWO_CLASSES, scale, is_positive.view(np.uint8), scores, sums)
    return Ranking.of(tally.by_class[1], tally.by_class[0], scale)


def one_column(scores: Array) -> Array:
    if scores.ndim > 1:
        raise InputError(f"y_score should be a 1d array, and its shape is {scores.shape}.")
    return scores


def _counts_at_thresholds(
    y_true: Any, y_score: Any, pos_label: Any, sample_weight: Any, needs_two_classes: bool = False
) -> tuple[Floats, Floats, Array]:
    """Return the true positives, false positives and threshold at each distinct score, falling."""
    actual = read_targets(y_true, "y_true")
    if actual.values.ndim > 1:
        raise InputError("A curve takes one class per row, not a column for each label.")
    codes, labels = encode_labels(actual)
    if needs_two_classes and len(labels) != 2:
        raise InputError(f"This curve needs two classes; y_true has {listed(labels.tolist())}.")
    if len(labels) > 2 and pos_label is None:
        raise InputError("y_true is multiclass, so pos_label must say which class is positive.")
    is_positive = positive_rows(codes, labels, pos_label)
    scores = one_column(read_finite(y_score, "y_score", actual.rows))
    ranking = ranking_of(is_positive, scores, read_weights(sample_weight, actual.rows))
    thresholds = ranking.distinct(ranking.positives.scores, ranking.negatives.scores)
    tp, fp = (
        side.amounts(ranks[1:])[0].astype(float)
        for side, ranks in zip(ranking.sides, ranks_from_nothing(ranking, thresholds), strict=True)
    )
    return tp, fp, thresholds


def _ends_of_runs(tp: Floats, fp: Floats, thresholds: Array) -> tuple[Floats, Floats, Array]:
    """Keep only the first and last point of each run with the same true positives."""
    if len(thresholds) <= 2:
        return tp, fp, thresholds
    rises = np.diff(tp) != 0
    kept = np.r_[True, rises[:-1] | rises[1:], True]
    return tp[kept], fp[kept], thresholds[kept]


def roc_curve(
    y_true: IntoArray,
    y_score: IntoArray,
    *,
    pos_label: IntoLabel | None = None,
    sample_weight: IntoArray | None = None,
    drop_intermediate: bool = True,
) -> tuple[Floats, Floats, Floats]:
    """The ROC curve: the false and true positive rates of `score >= threshold`.

    Args:
        y_true: The actual class of each row.
        y_score: The score of each row. A higher score means that the row is more likely positive.
        pos_label: The positive class. It may be left out if the labels are 0 and 1, or -1 and 1.
        sample_weight: The weight of each row. By default every row weighs 1.
        drop_intermediate: Whether to leave out each point that is midway between its two
            neighbours. The curve's shape and area stay the same.

    Returns:
        The false positive rates, the true positive rates and the thresholds. The thresholds fall
        from infinity, which flags no row. The rate of a class with no rows is NaN, with a warning.

    Examples:
        >>> roc_curve([0, 1, 0, 1], [1, 2, 3, 4])[1]
        array([0. , 0.5, 0.5, 1. , 1. ])
    """
    tp, fp, thresholds = _counts_at_thresholds(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate and len(thresholds) > 2:
        step_changes = (np.diff(tp, 2) != 0) | (np.diff(fp, 2) != 0)
        kept = np.r_[True, step_changes, True]
        tp, fp, thresholds = tp[kept], fp[kept], thresholds[kept]
    rates = []
    for counts, side in ((fp, "negative"), (tp, "positive")):
        if counts[-1] <= 0:
            warn(f"No {side} samples in y_true, so their rate is NaN.")
        rates.append(np.r_[0, counts] / (counts[-1] if counts[-1] > 0 else np.nan))
    return rates[0], rates[1], np.r_[np.inf, thresholds.astype(float)]


def precision_recall_curve(
    y_true: IntoArray,
    y_score: IntoArray,
    *,
    pos_label: IntoLabel | None = None,
    sample_weight: IntoArray | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Array]:
    """The precision and recall of `score >= threshold`, at each distinct score.

    Args:
        y_true: The actual class of each row.
        y_score: The score of each row. A higher score means that the row is more likely positive.
        pos_label: The positive class. It may be left out if the labels are 0 and 1, or -1 and 1.
        sample_weight: The weight of each row. By default every row weighs 1.
        drop_intermediate: Whether to keep only the two ends of each stretch of equal recall.

    Returns:
        The precisions, the recalls and the thresholds, which rise. A last point, of precision 1 and
        recall 0, has no threshold.

    Examples:
        >>> precision_recall_curve([0, 1, 0, 1], [1, 2, 3, 4])[1]
        array([1. , 1. , 0.5, 0.5, 0. ])
    """
    tp, fp, thresholds = _counts_at_thresholds(y_true, y_score, pos_label, sample_weight)
    if drop_intermediate:
        tp, fp, thresholds = _ends_of_runs(tp, fp, thresholds)
    flagged = tp + fp
    precision = np.divide(tp, flagged, out=np.zeros_like(tp), where=flagged != 0)
    if not tp[-1]:
        warn("No positive class found in y_true, so recall is set to 1.", UserWarning)
    recall = tp / tp[-1] if tp[-1] else np.ones_like(tp)
    return np.r_[precision[::-1], 1], np.r_[recall[::-1], 0], thresholds[::-1].copy()


def det_curve(
    y_true: IntoArray,
    y_score: IntoArray,
    pos_label: IntoLabel | None = None,
    sample_weight: IntoArray | None = None,
    drop_intermediate: bool = False,
) -> tuple[Floats, Floats, Floats]:
    """The detection error tradeoff curve: the two error rates of `score >= threshold`.

    It runs from the highest threshold that misses no positive to the lowest that flags no negative.
    That one is infinity if a negative has the highest score.

    Args:
        y_true: The actual class of each row. There must be exactly two classes.
        y_score: The score of each row. A higher score means that the row is more likely positive.
        pos_label: The positive class. It may be left out if the labels are 0 and 1, or -1 and 1.
        sample_weight: The weight of each row. By default every row weighs 1.
        drop_intermediate: Whether to keep only the two ends of each stretch with the same false
            negative rate.

    Returns:
        The false positive rates, the false negative rates and the thresholds, which rise.

    Examples:
        >>> fpr, fnr, thresholds = det_curve([0, 1, 0, 1], [1, 2, 3, 4])
        >>> fpr, fnr, thresholds
        (array([0.5, 0.5, 0. ]), array([0. , 0.5, 0.5]), array([2., 3., 4.]))
    """
    tp, fp, thresholds = _counts_at_thresholds(
        y_true, y_score, pos_label, sample_weight, needs_two_classes=True
    )
    tp, fp, thresholds = np.r_[0, tp], np.r_[0, fp], np.r_[np.inf, thresholds.astype(float)]
    if drop_intermediate:
        tp, fp, thresholds = _ends_of_runs(tp, fp, thresholds)
    positives, negatives = tp[-1], fp[-1]
    if not positives or not negatives:
        # The category is that of scikit-learn, where NumPy warns of the division by zero.
        side = "negative" if positives else "positive"
        warn(f"No {side} samples in y_true, so their error rate is NaN.", RuntimeWarning)
    # Beyond these two points, one kind of error grows and the other stays at 0.
    last_without_fp = max(fp.searchsorted(0, "right") - 1, 0)
    first_without_fn = tp.searchsorted(positives)
    kept = np.arange(len(tp))[last_without_fp : first_without_fn + 1][::-1]
    with np.errstate(all="ignore"):
        return fp[kept] / negatives, (positives - tp[kept]) / positives, thresholds[kept]
