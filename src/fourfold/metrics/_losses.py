"""The Brier score and log loss."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import Column
from fourfold.metrics._conventions import (
    default_positive,
    encoded,
    finite,
    indicators,
    is_text,
    mean,
    named,
    places_of,
    targets,
    warn,
    weights_of,
)


def _probabilities(y_proba: Any, rows: int) -> Array:
    values = finite(y_proba, "y_proba", rows)
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"y_proba must lie from 0 to 1, and runs from {values.min()} to {values.max()}."
        )
    # The type sets where log loss clips, and scikit-learn keeps only NumPy's own.
    stated = getattr(y_proba, "dtypes", getattr(y_proba, "dtype", None))
    types = stated if isinstance(stated, Iterable) else [stated]
    keeps_type = all(isinstance(x, np.dtype) and x.isnative and x.char in "ef" for x in types)
    return values if keeps_type else values.astype(float)


def _by_class(actual: Column, stated: Array, labels: Any) -> tuple[Bools, Array]:
    """What happened and what was stated, with a column for each class in sorted order."""
    if actual.values.ndim > 1:
        if labels is not None:
            raise InputError("y_true has a column for each class, so labels does not apply.")
        happened = indicators(actual)
    else:
        codes, found = encoded(actual)
        columns = found if labels is None else np.unique(given := named(labels))
        if labels is not None and not np.array_equal(given, columns):
            warn(
                "labels is not in sorted order, but y_proba's columns are taken to be.", UserWarning
            )
        if len(columns) < 2:
            raise InputError(
                f"There is only one label, {quoted(columns[0])}. List them all as labels."
            )
        if ((places := places_of(found, columns)) < 0).any():
            raise InputError(
                f"y_true has {listed(found[places < 0].tolist())}, which labels lacks."
            )
        happened = places[codes][:, None] == np.arange(len(columns))
    if stated.ndim == 1:
        stated = np.column_stack([1 - stated, stated])
    if not np.allclose(stated.sum(axis=1), 1, rtol=np.finfo(stated.dtype).eps ** 0.5):
        warn("The values of y_proba do not sum to one in every row.", UserWarning)
    if stated.shape != happened.shape:
        raise InputError(
            f"There are {happened.shape[1]} classes, but y_proba is for {stated.shape[1]}. List "
            "them all as labels."
        )
    return happened, stated


def brier_score_loss(
    y_true: Any,
    y_proba: Any,
    *,
    sample_weight: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The mean over the rows of Σ (what happened - its probability)² over the classes (Brier 1950).

    By default it is halved for two classes, so that it lies from 0 to 1.

    >>> brier_score_loss([1, 0], [0.5, 0.0])
    0.125
    """
    if not isinstance(scale_by_half, bool | np.bool_) and scale_by_half != "auto":
        raise InputError(
            f"scale_by_half must be True, False or 'auto'; it is {quoted(scale_by_half)}."
        )
    actual = targets(y_true, "y_true")
    stated, weights = _probabilities(y_proba, actual.rows), weights_of(sample_weight, actual.rows)
    if stated.ndim > 1:
        happened, stated = _by_class(actual, stated, labels)
        losses = ((happened - stated.astype(float)) ** 2).sum(axis=1)
    else:
        codes, found = encoded(actual)
        if len(found) > 2:
            raise InputError("y_true is multiclass, so y_proba needs a column for each class.")
        # Of numbers, the greater is positive, but a lone 0 or -1 is not.
        if pos_label is None and not is_text(found) and found.tolist() not in ([0], [-1]):
            pos_label = found[-1]
        positive = default_positive(found, pos_label)
        is_positive = np.array([label == positive for label in found.tolist()])[codes]
        losses = 2 * (is_positive - stated.astype(float)) ** 2
    is_halved = stated.shape[1:] in ((), (2,)) if scale_by_half == "auto" else scale_by_half
    return mean(losses, weights) / (2 if is_halved else 1)


def log_loss(
    y_true: Any,
    y_proba: Any = None,
    *,
    normalize: bool = True,
    sample_weight: Any = None,
    labels: Any = None,
    y_pred: Any = "deprecated",
) -> float:
    """The mean, or without `normalize` the sum, of -ln(the probability of what happened).

    Probabilities are kept one machine epsilon from 0 and 1. `y_pred` is the old name of `y_proba`.

    >>> round(log_loss([1, 0], [0.5, 0.5]), 3)
    0.693
    """
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise InputError("y_pred is the old name of y_proba. Give only y_proba.")
        warn("y_pred was renamed to y_proba.", FutureWarning)
        y_proba = y_pred
    actual = targets(y_true, "y_true")
    happened, stated = _by_class(actual, _probabilities(y_proba, actual.rows), labels)
    least = np.finfo(stated.dtype).eps
    losses = -np.log(
        stated.clip(least, 1 - least).astype(float), where=happened, out=np.zeros(stated.shape)
    )
    return mean(losses.sum(axis=1), weights_of(sample_weight, actual.rows), normalize)
