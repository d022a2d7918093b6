"""Any measure as a scorer for scikit-learn's searches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from fourfold._wording import quoted
from fourfold.analysis._predictions import EvaluationSettings, Predictions
from fourfold.analysis.thresholds._goal import cost_measure
from fourfold.errors import InputError
from fourfold.evaluation._estimators import EstimatorReader, actual_classes, score_role
from fourfold.inputs._labels import as_label, declared_labels
from fourfold.inputs._settings import number, share
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.tallies._classes import Label, sorted_labels


@dataclass(frozen=True)
class Scorer:
    spec: MeasureSpec
    settings: EvaluationSettings
    pos_label: Label | None
    labels: tuple[Label, ...] | None

    def __call__(self, estimator: Any, X: Any, y: Any, sample_weight: Any = None) -> float:
        truth = actual_classes(y_true=y, labels=self.labels, sample_weight=sample_weight)
        # A fold may lack a class that the estimator knows.
        known = (as_label(label, "classes_") for label in getattr(estimator, "classes_", ()))
        labels = self.labels or sorted_labels((*truth.classes.labels, *known))
        classes = replace(truth.classes, labels=labels, pos_label=self.pos_label)
        classes.check()
        actual = classes.codes_of(truth.classes.labels)[truth.actual]
        rows, reader = replace(truth, classes=classes, actual=actual), EstimatorReader(classes)
        role = score_role(estimator)
        if role and (self.spec.measure.source != "counts" or self.settings.threshold is not None):
            rows = reader.scored(rows, reader.scores(estimator, X)[rows.origin], role)
        else:
            rows = replace(rows, output=reader.codes(estimator.predict(X))[rows.origin])
        model = Predictions(rows, self.settings)
        # A view that does not suit the problem is an error, and a fold that lacks a class is NaN.
        has_every_class = len(np.unique(actual)) == len(labels)
        (model if has_every_class else model.example).checked()
        value = model.estimate(self.spec).value
        return -value if self.spec.measure.better == "lower" else value

    def __reduce__(self) -> tuple[Any, ...]:
        # As the public call that makes it, so that no private name is stored.
        settings = self.settings
        arguments: dict[str, Any] = dict(self.spec.given)
        arguments |= dict(pos_label=self.pos_label, labels=self.labels)
        arguments |= dict(threshold=settings.threshold, prevalence=settings.prevalence)
        return partial(scorer, self.spec.name, **arguments), ()

    def __repr__(self) -> str:
        return f"fourfold.scorer({self.spec.key!r})"


def scorer(
    measure: str | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    pos_label: Any = None,
    labels: Any = None,
    threshold: float | None = None,
    prevalence: Any = None,
    **parameters: Any,
) -> Any:
    """A measure as `scoring=` for `GridSearchCV` and its kin. It can be pickled.

    Searches take the greatest score, so a measure of which less is better is negated. One that is
    undefined in a fold is NaN there.

    Args:
        measure: Any that has a better end, with its `parameters`.
        costs: The cost of one case in any of "tp", "fn", "fp" and "tn", for the mean cost.
        pos_label: As for `evaluate`.
        labels: As for `evaluate`.
        threshold: Where to flag, in place of the estimator's own `predict`.
        prevalence: Of the population to score for, or a share for each of many classes.

    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = [[0]] * 4, [1, 0, 0, 0]
    >>> scorer(costs={"fn": 20, "fp": 1}, prevalence=0.01)(DummyClassifier().fit(X, y), X, y)
    -0.2
    """
    if costs is None:
        spec = parse_measure(measure, parameters)
    elif parameters or (measure is not None and parse_measure(measure).key != "expected_cost"):
        raise InputError(
            f"costs give the measure expected_cost, so it cannot be {quoted(measure)}."
        )
    else:
        spec = cost_measure(costs)
    if spec.measure.better is None:
        raise InputError(f"Neither end of {spec.name} is the better, so it cannot be a scorer.")
    spec.completed(risk=0.5)
    settings = EvaluationSettings(
        threshold=None if threshold is None else number(threshold, "threshold")
    )
    if prevalence is not None:
        stated = (
            dict(prevalence) if hasattr(prevalence, "keys") else share(prevalence, "prevalence")
        )
        settings = replace(settings, prevalence=stated)
    positive = None if pos_label is None else as_label(pos_label, "pos_label")
    return Scorer(spec, settings, positive, None if labels is None else declared_labels(labels))
