"""The Brier score and log loss."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fourfold._arrays import Array, Bools
from fourfold._typing import IntoArray, IntoLabel
from fourfold._wording import listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import Column
from fourfold.metrics._conventions import (
    dense_indicators,
    encode_labels,
    is_text,
    positions_in,
    positive_rows,
    read_finite,
    read_labels,
    read_targets,
    read_weights,
    warn,
    weighted_mean,
)


def _read_probabilities(y_proba: Any, rows: int) -> Array:
    values = read_finite(y_proba, "y_proba", rows)
    if values.min() < 0 or values.max() > 1:
        raise InputError(
            f"y_proba must lie from 0 to 1, and runs from {values.min()} to {values.max()}."
        )
    # The dtype sets where log loss clips. scikit-learn keeps float16 and float32 only where they
    # are NumPy's own dtypes in native byte order, and converts all else to float64.
    declared = getattr(y_proba, "dtypes", getattr(y_proba, "dtype", None))
    dtypes = declared if isinstance(declared, Iterable) else [declared]
    keeps_dtype = all(isinstance(x, np.dtype) and x.isnative and x.char in "ef" for x in dtypes)
    return values if keeps_dtype else values.astype(float)


def _by_class(actual: Column, probabilities: Array, labels: Any) -> tuple[Bools, Array]:
    """Return the one-hot outcomes and the probabilities, with a column per class, sorted."""
    if actual.values.ndim > 1:
        if labels is not None:
            raise InputError("y_true has a column for each class, so labels does not apply.")
        outcomes = dense_indicators(actual)
    else:
        codes, found = encode_labels(actual)
        columns = found
        if labels is not None:
            given = read_labels(labels)
            columns = np.unique(given)
            if not np.array_equal(given, columns):
                message = "labels is not in sorted order, but y_proba's columns are taken to be."
                warn(message, UserWarning)
        if len(columns) < 2:
            raise InputError(
                f"There is only one label, {quoted(columns[0])}. List them all as labels."
            )
        if ((positions := positions_in(found, columns)) < 0).any():
            raise InputError(
                f"y_true has {listed(found[positions < 0].tolist())}, which labels lacks."
            )
        outcomes = positions[codes][:, None] == np.arange(len(columns))
    if probabilities.ndim == 1:
        probabilities = np.column_stack([1 - probabilities, probabilities])
    if not np.allclose(probabilities.sum(axis=1), 1, rtol=np.finfo(probabilities.dtype).eps ** 0.5):
        warn("The values of y_proba do not sum to one in every row.", UserWarning)
    if probabilities.shape != outcomes.shape:
        raise InputError(
            f"There are {outcomes.shape[1]} classes, but y_proba is for {probabilities.shape[1]}. "
            "List them all as labels."
        )
    return outcomes, probabilities


def brier_score_loss(
    y_true: IntoArray,
    y_proba: IntoArray,
    *,
    sample_weight: IntoArray | None = None,
    pos_label: IntoLabel | None = None,
    labels: IntoArray | None = None,
    scale_by_half: bool | str = "auto",
) -> float:
    """The Brier score: the mean squared error of the probabilities (Brier 1950).

    A row's loss is Σ (outcome - probability)² over the classes, where the outcome is 1 for the
    actual class and 0 for the others.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_proba: The probability of `pos_label`, or a column for each class, in sorted order.
        sample_weight: The weight of each row. By default every row weighs 1.
        pos_label: The class that one column of `y_proba` is for. By default it is the greater
            number; labels that are text need it.
        labels: All the classes that `y_proba` has columns for, if `y_true` lacks some.
        scale_by_half: Whether to halve the score. "auto" halves it for two classes only.

    Returns:
        The mean loss, from 0 to 2, or from 0 to 1 if it is halved. Lower is better.

    Examples:
        >>> brier_score_loss([1, 0], [0.5, 0.0])
        0.125
    """
    if not isinstance(scale_by_half, bool | np.bool_) and scale_by_half != "auto":
        raise InputError(
            f"scale_by_half must be True, False or 'auto'; it is {quoted(scale_by_half)}."
        )
    actual = read_targets(y_true, "y_true")
    probabilities = _read_probabilities(y_proba, actual.rows)
    weights = read_weights(sample_weight, actual.rows)
    if probabilities.ndim > 1:
        outcomes, probabilities = _by_class(actual, probabilities, labels)
        losses = ((outcomes - probabilities.astype(float)) ** 2).sum(axis=1)
    else:
        codes, found = encode_labels(actual)
        if len(found) > 2:
            raise InputError("y_true is multiclass, so y_proba needs a column for each class.")
        # The greater numeric label is positive by default, unless the only label is 0 or -1.
        if pos_label is None and not is_text(found) and found.tolist() not in ([0], [-1]):
            pos_label = found[-1]
        is_positive = positive_rows(codes, found, pos_label)
        losses = 2 * (is_positive - probabilities.astype(float)) ** 2
    is_halved = probabilities.shape[1:] in ((), (2,)) if scale_by_half == "auto" else scale_by_half
    return weighted_mean(losses, weights) / (2 if is_halved else 1)


def log_loss(
    y_true: IntoArray,
    y_proba: IntoArray | None = None,
    *,
    normalize: bool = True,
    sample_weight: IntoArray | None = None,
    labels: IntoArray | None = None,
    y_pred: IntoArray = "deprecated",
) -> float:
    """The log loss, or cross-entropy: the mean of -ln(the probability of the actual class).

    Probabilities are clipped to one machine epsilon from 0 and 1, so the loss is finite.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column for each label.
        y_proba: The probability of the greater of two labels, or a column for each class, in sorted
            order.
        normalize: Whether to divide by the number or weight of the rows.
        sample_weight: The weight of each row. By default every row weighs 1.
        labels: All the classes that `y_proba` has columns for, if `y_true` lacks some.
        y_pred: The deprecated name of `y_proba`.

    Returns:
        The mean loss, or without `normalize` the sum. Lower is better.

    Examples:
        >>> round(log_loss([1, 0], [0.5, 0.5]), 3)
        0.693
    """
    if not isinstance(y_pred, str):
        if y_proba is not None:
            raise InputError("y_pred is the old name of y_proba. Give only y_proba.")
        warn("y_pred was renamed to y_proba.", FutureWarning)
        y_proba = y_pred
    actual = read_targets(y_true, "y_true")
    outcomes, probabilities = _by_class(actual, _read_probabilities(y_proba, actual.rows), labels)
    epsilon = np.finfo(probabilities.dtype).eps
    clipped = probabilities.clip(epsilon, 1 - epsilon).astype(float)
    losses = -np.log(clipped, where=outcomes, out=np.zeros(clipped.shape))
    return weighted_mean(losses.sum(axis=1), read_weights(sample_weight, actual.rows), normalize)
