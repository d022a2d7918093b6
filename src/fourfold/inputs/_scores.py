"""A model's column of numbers, and the scale that says what they mean."""

from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold._wording import argument, listed, quoted, suggestion
from fourfold.errors import InputError
from fourfold.inputs._bins import Bins
from fourfold.inputs._categories import with_categories
from fourfold.inputs._columns import Column, RawColumn, categories_of, is_bfloat16, read_column
from fourfold.inputs._labels import as_label, declared_labels
from fourfold.inputs._numbers import check_probabilities, one_dimensional, read_numbers
from fourfold.inputs.files._cells import as_whole, is_missing_number, is_number
from fourfold.inputs.files._table import as_written
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._joint import positive_probability
from fourfold.tallies._scores import Scale

_MOST_GRADES = 20  # for words to be taken for grades that lack an order
_FEWEST_TO_REFUSE = 5  # rows


def read_scores(given: RawColumn) -> Column:
    """Numbers, or the words of an ordered categorical."""
    categories, is_scale = categories_of(given.values)
    if is_scale and any(isinstance(category, str) for category in categories):
        return read_column(given)
    return read_numbers(given)


def explain_words(error: InputError, given: RawColumn) -> InputError:
    """The error in a column of scores, or a better one if it holds nothing but a few words."""
    if "not a number" not in str(error):
        return error
    column = read_column(given)
    words = with_categories(column).categories or [] if column.values.ndim == 1 else []
    if not 1 < len(words) <= _MOST_GRADES or any(is_number(str(word)) for word in words):
        return error
    return InputError(
        f"{given.name} has {listed(words)}, which are not numbers. If they are grades, list them "
        f"from the lowest to the highest as {argument('score_order')}."
    )


def graded(column: Column, score_order: Any) -> Column:
    """Words as their places from 1 in `score_order`, or else in their categorical's order."""
    if score_order is None:
        if column.categories is None:
            return column
        grades = tuple(
            as_label(x, column.given.name) for x in categories_of(column.given.values)[0]
        )
    else:
        grades = declared_labels(score_order, "score_order")
        grades = tuple(map(as_written, grades)) if column.given.from_text else grades
    column = with_categories(column)
    rank_of = {as_whole(str(grade)): rank for rank, grade in enumerate(grades, 1)}
    ranks = []
    for code, value in enumerate(column.categories or ()):
        ranks.append(rank_of.get(text := as_whole(str(value)), 0))
        if not ranks[-1] and not (column.given.from_text and is_missing_number(text)):
            fault = f"that is not in {argument('score_order')}, which is {listed(grades, most=20)}."
            column.refuse(column.values == code, fault + suggestion(value, grades))
    values = np.array([*ranks, 0])[column.values]
    column = replace(column, values=values, categories=None, grades=grades)
    return column.also_missing(values == 0)


def with_fillers(scores: Column, predicted: Column, role: str) -> Column:
    """A row with no answer needs no score, and has no confidence. It gets one that is not used."""
    if predicted.no_answer is None or (scores.missing is None and role != "y_confidence"):
        return scores
    gaps = np.zeros(scores.rows, bool) if scores.missing is None else scores.missing
    unscored = predicted.no_answer & (gaps | (role == "y_confidence"))
    if not unscored.any():
        return scores
    values = scores.values.copy()
    values[unscored] = 1 if values.ndim == 1 else np.arange(values.shape[1]) == 0
    filled = replace(scores, values=values, missing=None, no_answer=unscored)
    return filled.also_missing(gaps & ~unscored)


def confidence_in(column: Column) -> Array:
    check_probabilities(column)
    values = one_dimensional(column)
    return values if values.dtype.kind == "f" else values.astype(float)


def as_probability(column: Column, classes: Classes, actual: Ints, predicted: Ints) -> Array:
    """Confidence in the predicted one of two classes as the probability of the positive one."""
    confidence, is_flagged = confidence_in(column), classes.sides().flags(actual, predicted)
    of_negatives = confidence[~is_flagged & (predicted < len(classes.labels))]
    if len(of_negatives) >= _FEWEST_TO_REFUSE and of_negatives.max() < 0.5:
        raise InputError(
            f"{column.given.name} is below 0.5 wherever {quoted(classes.sides().negative)} is "
            "predicted, so it is no confidence in that prediction. If it is the probability of "
            f"the positive class, give it as {argument('y_proba')}."
        )
    return positive_probability(confidence, is_flagged)


def scaled(
    scores: Array, column: Column, scale: Scale, bins: Bins | None, is_whole: bool
) -> tuple[Array, Scale]:
    """The scores as a tally holds them, and `scale` with what their `column` shows."""
    # Another part of a file of text may have fractions, and the two must merge.
    is_part = column.given.from_text and not is_whole and scores.dtype.kind == "i"
    if is_part and column.grades is None and (abs(scores) <= 2**53).all():
        scores = scores.astype(float)
    grades: tuple[Label, ...] | None = column.grades
    scale = replace(
        scale,
        dtype=scores.dtype.name,
        is_bfloat16=is_bfloat16(column.given.values) and scores.dtype == np.float32,
        grades=grades,
        is_difference=column.values.ndim > scores.ndim and not scale.probabilities,
        answered_only=column.no_answer is not None,
    )
    if bins is None:
        return scores, scale
    if scores.ndim > 1 or grades:
        raise InputError(f"{argument('score_bins')} is for one column of numbers.")
    binned = replace(scale, dtype="float64", edges=bins.scale.edges, is_bfloat16=False)
    return bins.binned(scores, scale), binned
