"""Top-k accuracy."""

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold._typing import IntoArray
from fourfold.errors import InputError
from fourfold.inputs._settings import whole
from fourfold.metrics._conventions import (
    column_of_each_row,
    encode_labels,
    read_finite,
    read_labels,
    read_targets,
    read_weights,
    warn,
    weighted_mean,
)


def _classes_ahead(scores: Array, columns: Ints) -> Ints:
    """Count the classes that outrank each row's actual class. The later column wins a tie."""
    actual_column = columns[:, None]
    own_score = np.take_along_axis(scores, actual_column, axis=1)
    is_later = np.arange(scores.shape[1]) > actual_column
    is_ahead = (scores > own_score) | ((scores == own_score) & is_later)
    return np.asarray(is_ahead.sum(axis=1))


def _predicts_greater_label(scores: Array) -> Bools:
    """Cut one column of scores at 0.5 if they could all be probabilities, and else at 0."""
    could_be_probabilities = scores.min() >= 0 and scores.max() <= 1
    return scores > (0.5 if could_be_probabilities else 0)


def top_k_accuracy_score(
    y_true: IntoArray,
    y_score: IntoArray,
    *,
    k: int = 2,
    normalize: bool = True,
    sample_weight: IntoArray | None = None,
    labels: IntoArray | None = None,
) -> float:
    """The share of the rows whose actual class is among the `k` with the highest scores.

    Of classes with tied scores, the one that sorts later ranks higher, as in scikit-learn.

    Args:
        y_true: The actual class of each row.
        y_score: A column of scores for each class, in sorted order. For two classes, only the score
            of the greater label. That label then ranks first above 0.5 if all the scores lie from 0
            to 1, and otherwise above 0.
        k: How many classes to accept for each row. If that is all of them, every row is correct,
            with a warning.
        normalize: Whether to divide by the number or weight of all the rows.
        sample_weight: The weight of each row. By default every row weighs 1.
        labels: All the classes, in sorted order, if `y_true` lacks some.

    Returns:
        The share, from 0 to 1, or without `normalize` the number or weight of the correct rows.

    Examples:
        >>> scores = [[0.6, 0.3, 0.1], [0.5, 0.4, 0.1], [0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]
        >>> top_k_accuracy_score([0, 1, 2, 2], scores, k=2)
        0.75
    """
    whole(k, "k", least=1)
    actual = read_targets(y_true, "y_true")
    if actual.values.ndim > 1:
        raise InputError("This metric takes one class per row, not a column for each label.")
    scores = read_finite(y_score, "y_score", actual.rows)
    weights = read_weights(sample_weight, actual.rows)
    if scores.shape[1:] == (2,):
        raise InputError(
            "y_score has 2 columns. For two classes, give only the greater label's; for more, give "
            "a column for each."
        )
    codes, found = encode_labels(actual)
    n_labels = len(found if labels is None else read_labels(labels))
    if scores.ndim == 1 and n_labels != 2:
        raise InputError(
            f"One column of y_score is for two classes, not {n_labels}. Give a column for each "
            "class, and list them all as labels if y_true lacks some."
        )
    n_classes = 2 if scores.ndim == 1 else scores.shape[1]
    columns = column_of_each_row(codes, found, n_classes, labels)
    if k >= n_classes:
        warn(f"With k={k} and only {n_classes} classes, every row counts as correct.")
        is_correct = np.ones(actual.rows, bool)
    elif scores.ndim == 1:
        is_correct = _predicts_greater_label(scores) == columns
    else:
        is_correct = _classes_ahead(scores, columns) < k
    return weighted_mean(is_correct, weights, normalize)
