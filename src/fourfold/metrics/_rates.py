"""Ratios of the four cells, such as precision and recall, for each label or averaged."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Array, Floats
from fourfold._typing import IntoArray, IntoLabel
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.metrics._conventions import check_choice, check_one_label, warn
from fourfold.metrics._decisions import Indicators, LabelPairs, as_floats, read_decisions

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
_UNDEFINED_WITHOUT = {
    "precision": "predicted",
    "recall": "true",
    "f-score": "true nor predicted",
    "jaccard": "true or predicted",
    "specificity": "true negative",
    "npv": "predicted negative",
}
PRECISION_RECALL_F = ("precision", "recall", "f-score")


class CountsToAverage(NamedTuple):
    """The four cells of each unit that a ratio is computed for, and how to average the ratios.

    A unit is a label, a row ("samples") or all the labels pooled ("micro").
    """

    cells: ConfusionCounts
    average: str | None
    weights: Array | None  # of the units, in the average
    zero_division: Any

    @classmethod
    def of(
        cls,
        decisions: LabelPairs | Indicators,
        labels: Any,
        pos_label: Any,
        average: Any,
        zero_division: Any,
    ) -> "CountsToAverage":
        check_choice(average, "average", _AVERAGES)
        check_one_label(pos_label)
        is_number = isinstance(zero_division, Real)
        if zero_division not in ("warn", 0, 1) and not (is_number and math.isnan(zero_division)):
            raise InputError(
                f"zero_division must be 'warn', 0, 1 or NaN; it is {quoted(zero_division)}."
            )
        if average == "binary":
            return cls(
                decisions.cells(_binary_label(decisions, pos_label)), average, None, zero_division
            )
        if pos_label not in (None, 1):
            warn(
                f"pos_label, {quoted(pos_label)}, is ignored unless average is 'binary'. For one "
                "class of many, give it as labels.",
                UserWarning,
            )
        if average == "samples":
            if not isinstance(decisions, Indicators):
                raise InputError("average='samples' is for a column per label. See accuracy_score.")
            by_row = decisions.cells(decisions.chosen(labels), by_row=True)
            if decisions.weights is not None:  # scikit-learn takes a row of weight 0 as undefined
                by_row = ConfusionCounts(*(cell * (decisions.weights != 0) for cell in by_row))
            return cls(by_row, average, decisions.weights, zero_division)
        cells = decisions.cells(decisions.chosen(labels))
        if decisions.has_float_support:
            cells = as_floats(cells)
        if average == "micro":
            cells = ConfusionCounts(*(cell.sum(keepdims=True) for cell in cells))
        weights = cells.positives if average == "weighted" else None
        return cls(cells, average, weights, zero_division)

    def value(self, name: str, beta: float = 1, warns: bool = True) -> float | Any:
        """Return the named ratio, averaged or for each label, with `zero_division` applied."""
        values: Floats = _measure(name, beta).compute(as_floats(self.cells))
        if (is_undefined := ~np.isfinite(values)).any():
            values[is_undefined] = 0 if self.zero_division == "warn" else self.zero_division
            # scikit-learn gives no F-score warning where beta makes it precision or recall.
            is_limit_of_f = name == "f-score" and beta in (0, math.inf)
            if warns and self.zero_division == "warn" and not is_limit_of_f:
                self._warn(name, is_single=len(values) == 1)
        if self.average is None:
            return values
        kept = ~np.isnan(values)
        if not kept.any():
            return math.nan
        if self.weights is None or not self.weights[kept].sum():
            return float(np.average(values[kept]))
        return float(np.average(values[kept], weights=self.weights[kept]))

    def _warn(self, name: str, is_single: bool) -> None:
        # The opening words are scikit-learn's, because programs filter warnings by them.
        units, members = "labels", "samples"
        if self.average == "samples":
            units, members = members, units
        where = "due to" if is_single else f"in {units} with"
        warn(
            f"{name.capitalize()} is ill-defined and being set to 0.0 {where} no "
            f"{_UNDEFINED_WITHOUT[name]} {members}. Choose the value with zero_division."
        )


def _measure(name: str, beta: Any) -> MeasureSpec:
    """Return the registry's measure. F-beta is precision at beta 0, and recall at infinity."""
    if name != "f-score":
        return parse_measure(name)
    if isinstance(beta, bool) or not isinstance(beta, Real) or not beta >= 0:  # type: ignore[operator]
        raise InputError(f"beta must be a number that is not negative; it is {quoted(beta)}.")
    if beta in (0, math.inf):
        return parse_measure("recall" if beta else "precision")
    return parse_measure("fbeta", {"beta": beta})


def _binary_label(decisions: LabelPairs | Indicators, pos_label: Any) -> Array:
    """Return `pos_label` as an array of one, after checking that average='binary' applies."""
    if isinstance(decisions, Indicators) or len(decisions.labels) > 2:
        kind = "multilabel-indicator" if isinstance(decisions, Indicators) else "multiclass"
        raise InputError(f"Target is {kind} but average='binary'. Choose another average.")
    if len(decisions.labels) == 2 and pos_label not in decisions.labels.tolist():
        raise InputError(
            f"pos_label={quoted(pos_label)} is not one of {listed(decisions.labels.tolist())}."
        )
    return np.array([pos_label])


def precision_recall_fscore_support(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    beta: float = 1.0,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = None,
    warn_for: Collection[str] = PRECISION_RECALL_F,
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> tuple[float | Floats, float | Floats, float | Floats, Array | None]:
    """Precision, recall, F-beta and support, for each label or averaged.

    Each label is taken in turn as positive, against all the rest. Its support is the number or
    weight of the rows that actually have it.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        beta: How many times as important recall is as precision. 0 gives precision, and infinity
            gives recall.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: None gives each label's value, and "binary" that of `pos_label` alone. "micro"
            pools the labels' counts, "macro" is the mean over the labels, and "weighted" weighs
            that mean by support. "samples", for a matrix of labels, is the mean of a value for each
            row.
        warn_for: Which of "precision", "recall" and "f-score" warn when they are undefined.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        Precision, recall, F-beta and support. They are four arrays in the order of `labels` if
        `average` is None, and otherwise three floats and None.

    Examples:
        >>> precision_recall_fscore_support([0, 1, 1, 1], [0, 1, 0, 0], average="binary")[::2]
        (1.0, 0.5)
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    precision, recall, fscore = (
        counts.value(name, beta, name in warn_for) for name in PRECISION_RECALL_F
    )
    return precision, recall, fscore, counts.cells.positives if average is None else None


def precision_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """Precision, tp / (tp + fp): the share of the predicted positives that are positive.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(precision_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
        0.5
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("precision")


def recall_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """Recall, or sensitivity, tp / (tp + fn): the share of the positives that are found.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(recall_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
        0.333
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("recall")


def specificity_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """Specificity, tn / (tn + fp): the share of the negatives that are predicted negative.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(specificity_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
        0.5
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("specificity")


def npv_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """Negative predictive value, tn / (tn + fn): the share of predicted negatives that are right.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(npv_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
        0.333
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("npv")


def f1_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """F1, 2 tp / (2 tp + fn + fp): the harmonic mean of precision and recall.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(f1_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
        0.4
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("f-score")


def fbeta_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    beta: float,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """F-beta: a weighted harmonic mean of precision and recall.

    It is (1 + beta²) tp / ((1 + beta²) tp + beta² fn + fp).

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        beta: How many times as important recall is as precision. 0 gives precision, and infinity
            gives recall.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, NaN (which a mean leaves out), or
            "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> round(fbeta_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0], beta=2), 3)
        0.357
    """
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("f-score", beta)


def jaccard_score(
    y_true: IntoArray,
    y_pred: IntoArray,
    *,
    labels: IntoArray | None = None,
    pos_label: IntoLabel | None = 1,
    average: str | None = "binary",
    sample_weight: IntoArray | None = None,
    zero_division: str | float = "warn",
) -> float | Any:
    """The Jaccard index, or intersection over union: tp / (tp + fn + fp).

    Of the rows that are positive or are predicted positive, it is the share that are both.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_pred: The predictions, in the same form as `y_true`.
        labels: The labels to include, in order; column numbers for a matrix. By default, all of
            them, sorted. It is ignored if `average` is "binary".
        pos_label: The positive class, if `average` is "binary".
        average: "binary", "micro", "macro", "weighted", "samples" or None, as in
            `precision_recall_fscore_support`.
        sample_weight: The weight of each row. By default every row weighs 1.
        zero_division: The value of an undefined ratio: 0, 1, or "warn" for 0 with a warning.

    Returns:
        A float from 0 to 1 or, if `average` is None, an array with one for each label.

    Examples:
        >>> jaccard_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0])
        0.25
    """
    if zero_division not in ("warn", 0, 1):  # scikit-learn allows NaN only for the other ratios
        raise InputError(f"zero_division must be 'warn', 0 or 1; it is {quoted(zero_division)}.")
    decisions = read_decisions(y_true, y_pred, sample_weight)
    counts = CountsToAverage.of(decisions, labels, pos_label, average, zero_division)
    return counts.value("jaccard")
