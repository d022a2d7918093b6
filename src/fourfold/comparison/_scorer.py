"""Any measure as a scorer for scikit-learn's searches."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NoReturn, Self

import numpy as np

from fourfold._typing import IntoArray, IntoLabel, IntoPrevalence
from fourfold._wording import quoted
from fourfold.analysis._predictions import EvaluationSettings, Predictions
from fourfold.analysis.thresholds._goal import cost_measure
from fourfold.errors import InputError, _NotForThisResultError
from fourfold.evaluation._estimators import EstimatorReader, actual_classes, score_role
from fourfold.inputs._labels import as_label, declared_labels
from fourfold.inputs._settings import number, share
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.tallies._classes import Label, sorted_labels


@dataclass(frozen=True)
class Scorer:
    """What `scorer` returns. `_released_pickles` relies on its name, module and fields."""

    spec: MeasureSpec
    settings: EvaluationSettings
    pos_label: Label | None
    labels: tuple[Label, ...] | None
    weight_request: bool | str | None = None  # as `set_score_request` left it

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
        needs_scores = self.spec.measure.source != "counts" or self.settings.threshold is not None
        is_at_risk = role == "y_proba" and classes.is_two_class and self.spec.arguments.get("risk")
        if role and (needs_scores or is_at_risk):
            rows = reader.scored(rows, reader.scores(estimator, X)[rows.origin], role)
        else:
            rows = replace(rows, output=reader.codes(estimator.predict(X))[rows.origin])
        model = Predictions(rows, self.settings)
        # Unsuitable settings must raise, but a fold that merely lacks a class must give NaN.
        has_every_class = len(np.unique(actual)) == len(labels)
        (model if has_every_class else model.example).checked()
        value = model.estimate(self.spec, is_strict=True).value
        return -value if self.spec.measure.better == "lower" else value

    def set_score_request(self, *, sample_weight: bool | str | None) -> Self:
        """Under scikit-learn's metadata routing, say whether to take weights, or by what name."""
        from sklearn import get_config

        if not get_config()["enable_metadata_routing"]:
            raise InputError(
                "set_score_request needs sklearn.set_config(enable_metadata_routing=True)."
            )
        object.__setattr__(self, "weight_request", sample_weight)  # in place, as scikit-learn's is
        return self

    def get_metadata_routing(self) -> Any:
        """As for scikit-learn's own scorers, weights that were not asked for are an error."""
        from sklearn.utils.metadata_routing import MetadataRequest

        request = MetadataRequest(owner=repr(self))
        request.score.add_request(param="sample_weight", alias=self.weight_request)
        return request

    def _accept_sample_weight(self) -> bool:
        """Without metadata routing, scikit-learn asks this of each scorer in a dict."""
        return True

    @property
    def _score_func(self) -> NoReturn:
        """`TunedThresholdClassifierCV` takes a scorer apart, starting with this."""
        raise _NotForThisResultError(
            "A fourfold scorer cannot tune a threshold in TunedThresholdClassifierCV. Use "
            "fourfold.cross_validate with threshold={'maximize': ...}, or make_scorer with a "
            "function of fourfold.metrics."
        )

    def __reduce__(self) -> tuple[Any, ...]:
        # It is pickled as a call to `scorer`, so that no private name is stored.
        settings = self.settings
        arguments: dict[str, Any] = dict(self.spec.given)
        arguments |= dict(pos_label=self.pos_label, labels=self.labels)
        arguments |= dict(threshold=settings.threshold, prevalence=settings.prevalence)
        return (
            partial(scorer, self.spec.name, **arguments),
            (),
            {"weight_request": self.weight_request},
        )

    def __repr__(self) -> str:
        return f"fourfold.scorer({self.spec.key!r})"


def scorer(
    measure: str | None = None,
    *,
    costs: Mapping[str, float] | None = None,
    pos_label: IntoLabel | None = None,
    labels: IntoArray | None = None,
    threshold: float | None = None,
    prevalence: IntoPrevalence | None = None,
    **parameters: object,
) -> Scorer:
    """Make a measure into a `scoring=` for `GridSearchCV` and scikit-learn's other searches.

    Searches take the greatest score, so a measure for which lower is better is negated. One that is
    undefined in a fold is NaN there. In an average over classes, a class for which the predictions
    leave the measure undefined counts at the worst value, so never predicting it gains nothing.

    Args:
        measure: The name of any measure for which higher or lower is better.
        costs: The cost of one case in any of "tp", "fn", "fp" and "tn". The measure is then the
            mean cost.
        pos_label: The positive one of two classes. Labels such as 0/1 and yes/no need none.
        labels: The classes, in their order. Any other label is an error.
        threshold: The score at which to flag a row, in place of the estimator's own `predict`.
        prevalence: The share of positives in the population to score for or, for many classes,
            each class's share by label.
        **parameters: The measure's parameters, such as `beta=2`.

    Returns:
        A function of `(estimator, X, y, sample_weight=None)` that gives the score. It can be
        pickled, and has `set_score_request` for metadata routing.

    Examples:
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
    spec.completed(risk=0.5)  # refuses a missing parameter now; `risk` can come from the threshold
    settings = EvaluationSettings(
        threshold=None if threshold is None else number(threshold, "threshold")
    )
    if prevalence is not None:
        given: Any = prevalence  # a pandas Series has keys, but is no Mapping
        stated = dict(given) if hasattr(given, "keys") else share(given, "prevalence")
        settings = replace(settings, prevalence=stated)
    positive = None if pos_label is None else as_label(pos_label, "pos_label")
    return Scorer(spec, settings, positive, None if labels is None else declared_labels(labels))
