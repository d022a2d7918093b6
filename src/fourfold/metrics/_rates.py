"""Precision, recall and their kin, for each label or averaged."""

import math
from collections.abc import Collection
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Array
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.metrics._conventions import choice, single, warn
from fourfold.metrics._decisions import Pairs, Sets, decisions

_AVERAGES = ("binary", "micro", "macro", "weighted", "samples", None)
_LACKS = {
    "precision": "predicted",
    "recall": "true",
    "f-score": "true nor predicted",
    "specificity": "true negative",
    "npv": "predicted negative",
}
USUAL = ("precision", "recall", "f-score")


class Scores(NamedTuple):
    """The four cells in the form that an average needs, and that average."""

    cells: ConfusionCounts
    average: str | None
    weights: Array | None
    zero_division: Any

    @classmethod
    def of(
        cls, found: Pairs | Sets, labels: Any, pos_label: Any, average: Any, zero_division: Any
    ) -> "Scores":
        choice(average, "average", _AVERAGES)
        single(pos_label)
        is_number = isinstance(zero_division, Real)
        if zero_division not in ("warn", 0, 1) and not (is_number and math.isnan(zero_division)):
            raise InputError(
                f"zero_division must be 'warn', 0, 1 or NaN; it is {quoted(zero_division)}."
            )
        if average == "binary":
            return cls(found.cells(_positive(found, pos_label)), average, None, zero_division)
        if pos_label not in (None, 1):
            warn(
                f"pos_label, {quoted(pos_label)}, is ignored unless average is 'binary'. For one "
                "class of many, give it as labels.",
                UserWarning,
            )
        if average == "samples":
            if not isinstance(found, Sets):
                raise InputError("average='samples' is for a column per label. See accuracy_score.")
            by_row = found.cells(found.chosen(labels), by_row=True)
            if found.weights is not None:  # so a row of no weight is undefined
                by_row = ConfusionCounts(*(cell * (found.weights != 0) for cell in by_row))
            return cls(by_row, average, found.weights, zero_division)
        cells = found.cells(found.chosen(labels))
        if found.has_float_support:
            cells = ConfusionCounts(*np.array(cells, float))
        if average == "micro":
            cells = ConfusionCounts(*(cell.sum(keepdims=True) for cell in cells))
        return cls(
            cells, average, cells.positives if average == "weighted" else None, zero_division
        )

    def value(self, name: str, beta: float = 1, warns: bool = True) -> Any:
        values = _measure(name, beta).compute(ConfusionCounts(*np.array(self.cells, float)))
        if (is_undefined := ~np.isfinite(values)).any():
            values[is_undefined] = 0 if self.zero_division == "warn" else self.zero_division
            if (
                warns
                and (name != "f-score" or 0 < beta < math.inf)
                and self.zero_division == "warn"
            ):
                self._warn(name, len(values) == 1)
        if self.average is None:
            return values
        kept = ~np.isnan(values)
        weights = (
            None if self.weights is None or not self.weights[kept].sum() else self.weights[kept]
        )
        return float(np.average(values[kept], weights=weights)) if kept.any() else math.nan

    def _warn(self, name: str, is_single: bool) -> None:
        # Programs filter these by their opening words.
        things, parts = (
            ("samples", "labels") if self.average == "samples" else ("labels", "samples")
        )
        where = "due to" if is_single else f"in {things} with"
        warn(
            f"{name.capitalize()} is ill-defined and being set to 0.0 {where} no {_LACKS[name]} "
            f"{parts}. Choose the value with zero_division."
        )


def _measure(name: str, beta: Any) -> MeasureSpec:
    if name != "f-score":
        return parse_measure(name)
    if isinstance(beta, bool) or not isinstance(beta, Real) or not beta >= 0:  # type: ignore[operator]
        raise InputError(f"beta must be a number that is not negative; it is {quoted(beta)}.")
    if beta in (0, math.inf):
        return parse_measure("recall" if beta else "precision")
    return parse_measure("fbeta", {"beta": beta})


def _positive(found: Pairs | Sets, pos_label: Any) -> Array:
    if isinstance(found, Sets) or len(found.labels) > 2:
        kind = "multilabel-indicator" if isinstance(found, Sets) else "multiclass"
        raise InputError(f"Target is {kind} but average='binary'. Choose another average.")
    if len(found.labels) == 2 and pos_label not in found.labels.tolist():
        raise InputError(
            f"pos_label={quoted(pos_label)} is not one of {listed(found.labels.tolist())}."
        )
    return np.array([pos_label])


def _score(name: str, given: dict[str, Any]) -> Any:
    found = decisions(given["y_true"], given["y_pred"], given["sample_weight"])
    settings = (given[x] for x in ("labels", "pos_label", "average", "zero_division"))
    return Scores.of(found, *settings).value(name, given.get("beta", 1))


def precision_recall_fscore_support(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float = 1.0,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = None,
    warn_for: Collection[str] = USUAL,
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> tuple[Any, Any, Any, Any]:
    """Precision, recall, F-beta and the actual rows of each label, or their `average` and None.

    "binary" is for `pos_label` alone, and "micro" pools the labels' counts. "macro" is the mean
    over the labels, "weighted" that by their actual rows, and "samples" the mean over the rows.
    `zero_division` stands in where a ratio is undefined; NaN leaves it out of a mean.

    >>> precision_recall_fscore_support([0, 1, 1, 1], [0, 1, 0, 0], average="binary")[::2]
    (1.0, 0.5)
    """
    found = decisions(y_true, y_pred, sample_weight)
    scores = Scores.of(found, labels, pos_label, average, zero_division)
    precision, recall, fscore = (scores.value(name, beta, name in warn_for) for name in USUAL)
    return precision, recall, fscore, scores.cells.positives if average is None else None


def precision_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """tp / (tp + fp). See `precision_recall_fscore_support`.

    >>> round(precision_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
    0.5
    """
    return _score("precision", locals())


def recall_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """tp / (tp + fn). See `precision_recall_fscore_support`.

    >>> round(recall_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
    0.333
    """
    return _score("recall", locals())


def specificity_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """tn / (tn + fp). See `precision_recall_fscore_support`.

    >>> round(specificity_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
    0.5
    """
    return _score("specificity", locals())


def npv_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """tn / (tn + fn). See `precision_recall_fscore_support`.

    >>> round(npv_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
    0.333
    """
    return _score("npv", locals())


def f1_score(
    y_true: Any,
    y_pred: Any,
    *,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """2 tp / (2 tp + fn + fp). See `precision_recall_fscore_support`.

    >>> round(f1_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0]), 3)
    0.4
    """
    return _score("f-score", locals())


def fbeta_score(
    y_true: Any,
    y_pred: Any,
    *,
    beta: float,
    labels: Any = None,
    pos_label: Any = 1,
    average: str | None = "binary",
    sample_weight: Any = None,
    zero_division: Any = "warn",
) -> Any:
    """F1, with a miss weighing beta² false alarms. See `precision_recall_fscore_support`.

    >>> round(fbeta_score([1, 1, 1, 0, 0], [1, 0, 0, 1, 0], beta=2), 3)
    0.357
    """
    return _score("f-score", locals())
