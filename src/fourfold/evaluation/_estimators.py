"""Reads a fitted scikit-learn-style estimator's predictions, and matches them to the classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold._wording import listed
from fourfold.errors import InputError
from fourfold.evaluation._evaluate import require_rows
from fourfold.inputs._arguments import DataArguments, Output
from fourfold.inputs._categories import as_categories
from fourfold.inputs._columns import RawColumn, read_column
from fourfold.inputs._labels import as_label
from fourfold.inputs._numbers import check_probabilities, read_numbers
from fourfold.inputs._rows import check_rows
from fourfold.tallies._checked import CheckedRows
from fourfold.tallies._classes import Classes, sorted_labels
from fourfold.tallies._scores import Scale


def score_role(estimator: Any) -> str | None:
    """Return "y_proba" or "y_score" for the kind of scores it gives, or None if it has none."""
    if hasattr(estimator, "predict_proba"):
        return "y_proba"
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [value for name, value in settings.items() if name.endswith("decision_function_shape")]
    # One-against-one scores have a column per pair of classes. Their shape cannot show this, as
    # three classes make three pairs.
    is_pairwise = "ovo" in shapes and len(getattr(estimator, "classes_", ())) > 2
    return "y_score" if hasattr(estimator, "decision_function") and not is_pairwise else None


@dataclass(frozen=True)
class EstimatorReader:
    """Reads an estimator's output in terms of all the classes, though it may have seen fewer."""

    classes: Classes

    def scores(self, estimator: Any, features: Any) -> Floats:
        """Return the positive class's scores or, for many classes, a column per class.

        A class that the estimator never saw gets probability 0, or a score of minus infinity.
        """
        is_probability = score_role(estimator) == "y_proba"
        method = estimator.predict_proba if is_probability else estimator.decision_function
        output, labels = np.asarray(method(features), float), self.classes.labels
        if output.ndim == 1:  # a two-class decision function scores the second class
            output = np.c_[-output, output]
        known = [as_label(label, "classes_") for label in getattr(estimator, "classes_", labels)]
        if output.shape[1:] != (len(known),) or not set(known) <= set(labels):
            raise InputError(
                f"The estimator's scores, of shape {output.shape}, for {listed(known)}, cannot be "
                f"matched to the classes {listed(labels)}."
            )
        matrix = np.full((len(output), len(labels)), 0 if is_probability else -np.inf, float)
        matrix[:, self.classes.codes_of(known)] = output
        if not self.classes.is_two_class:
            return matrix
        positive = matrix[:, self.classes.sides().is_positive]
        if is_probability:
            return np.asarray(np.minimum(positive.sum(axis=1), 1))
        return np.asarray(positive.max(axis=1, initial=-np.inf))

    def scored(self, rows: CheckedRows, scores: Floats, role: str) -> CheckedRows:
        """Check the scores, and return the rows with them as their output."""
        column = read_numbers(RawColumn("The estimator's output", scores))
        if column.missing is not None:
            column.refuse(np.isnan(scores), "a score cannot be missing.")
        if role == "y_proba":
            check_probabilities(column)
        return replace(rows, scale=Scale("float64", False, role == "y_proba"), output=scores)

    def codes(self, predicted: Any) -> Ints:
        """Return each predicted label's index among the classes."""
        column = read_column(RawColumn("The estimator's prediction", predicted))
        if column.missing is not None:
            raise InputError("The estimator's predictions have a missing value.")
        coded = as_categories(column)
        labels = [as_label(value, column.raw.name) for value in coded.categories or ()]
        if unknown := set(labels) - set(self.classes.labels):
            raise InputError(
                f"The estimator predicts {listed(sorted_labels(unknown))}, but the classes are "
                f"{listed(self.classes.labels)}. It must be a classifier."
            )
        return self.classes.codes_of(labels)[coded.values]


def actual_classes(**arguments: Any) -> CheckedRows:
    """Check `y_true` and the arguments beside it, before there are any predictions."""
    # The input checks need an output, so y_true stands in for the predictions.
    outputs = [Output("y_pred", arguments["y_true"], None)]
    [truth], _ = check_rows(DataArguments.among(arguments), outputs, is_literal=True)
    if truth.is_sets:
        raise InputError("y must be one column of classes. For sets of labels, use evaluate_folds.")
    require_rows(truth.size, 0)
    return truth.owned()
