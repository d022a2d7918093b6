"""Asks a fitted scikit-learn-style estimator for its predictions, under the labels of the whole."""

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
    """The argument of `evaluate` that its scores are, if it has any."""
    if hasattr(estimator, "predict_proba"):
        return "y_proba"
    settings = estimator.get_params() if hasattr(estimator, "get_params") else {}
    shapes = [value for name, value in settings.items() if name.endswith("decision_function_shape")]
    # One-against-one scores have a column per pair, and three classes have three of those too.
    is_of_pairs = "ovo" in shapes and len(getattr(estimator, "classes_", ())) > 2
    return "y_score" if hasattr(estimator, "decision_function") and not is_of_pairs else None


@dataclass(frozen=True)
class EstimatorReader:
    classes: Classes

    def scores(self, estimator: Any, features: Any) -> Floats:
        """The positive class's, or a column per class. One that it never met scores least."""
        is_probability = score_role(estimator) == "y_proba"
        method = estimator.predict_proba if is_probability else estimator.decision_function
        own, labels = np.asarray(method(features), float), self.classes.labels
        own = np.c_[-own, own] if own.ndim == 1 else own
        known = [as_label(label, "classes_") for label in getattr(estimator, "classes_", labels)]
        if own.shape[1:] != (len(known),) or not set(known) <= set(labels):
            raise InputError(
                f"The estimator's scores, of shape {own.shape}, for {listed(known)}, cannot be "
                f"matched to the classes {listed(labels)}."
            )
        matrix = np.full((len(own), len(labels)), 0 if is_probability else -np.inf, float)
        matrix[:, self.classes.codes_of(known)] = own
        if not self.classes.is_two_class:
            return matrix
        positive = matrix[:, self.classes.sides().is_positive]
        if is_probability:
            return np.asarray(np.minimum(positive.sum(axis=1), 1))
        return np.asarray(positive.max(axis=1, initial=-np.inf))

    def scored(self, rows: CheckedRows, scores: Floats, role: str) -> CheckedRows:
        column = read_numbers(RawColumn("The estimator's output", scores))
        if column.missing is not None:
            column.refuse(np.isnan(scores), "a score cannot be missing.")
        if role == "y_proba":
            check_probabilities(column)
        return replace(rows, scale=Scale("float64", False, role == "y_proba"), output=scores)

    def codes(self, predicted: Any) -> Ints:
        column = read_column(RawColumn("The estimator's prediction", predicted))
        if column.missing is not None:
            raise InputError("The estimator's predictions have a missing value.")
        coded = as_categories(column)
        labels = [as_label(value, column.given.name) for value in coded.categories or ()]
        if strays := set(labels) - set(self.classes.labels):
            raise InputError(
                f"The estimator predicts {listed(sorted_labels(strays))}, but the classes are "
                f"{listed(self.classes.labels)}. It must be a classifier."
            )
        return self.classes.codes_of(labels)[coded.values]


def actual_classes(**arguments: Any) -> CheckedRows:
    """`y_true` through the gate, with itself standing in for the predictions."""
    outputs = [Output("y_pred", arguments["y_true"], None)]
    [truth], _ = check_rows(DataArguments.among(arguments), outputs, is_literal=True)
    if truth.is_sets:
        raise InputError("y must be one column of classes. For sets of labels, use evaluate_folds.")
    require_rows(truth.size, 0)
    return truth.owned()
