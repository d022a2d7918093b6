"""`fourfold evaluate`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from fourfold.cli import _options as options
from fourfold.cli._headers import with_conventional, with_prefixed
from fourfold.cli._options import option
from fourfold.cli._output import in_population, reporting, show_evaluation
from fourfold.errors import InputError
from fourfold.inputs._sources import open_source
from fourfold.results._evaluation import Evaluation
from fourfold.results._many import AnyEvaluation, MulticlassEvaluation
from fourfold.workflows import _evaluate as workflow

_REPEATED = "Repeat it for a column per class or label."
Actual = Annotated[
    list[str] | None,
    option("y_true", "COL", "The actual classes, or repeated, a 0/1 column per label."),
]
Predicted = Annotated[
    list[str] | None,
    option("y_pred", "COL", "The predicted classes, or repeated, a 0/1 column per label."),
]
Score = Annotated[list[str] | None, option("y_score", "COL", f"Numbers that rank. {_REPEATED}")]
Probability = Annotated[
    list[str] | None, option("y_proba", "COL", f"Probabilities of being positive. {_REPEATED}")
]


def _prefix(role: str) -> Any:
    flag = options.FLAGS[role]
    text = f"Take as {flag} every column whose name begins so."
    return typer.Option(f"{flag}-prefix", metavar="TEXT", help=text, show_default=False)


Labels = Annotated[
    str | None, option("labels", "A,B,C", "All the classes, in order. Any other is an error.")
]
ForClass = Annotated[str | None, option("for_class", "LABEL", "Show this one against the rest.")]
Threshold = Annotated[
    str | None, option("threshold", "T", "Flag when score >= T. [default: 0.5 for probabilities]")
]
Prevalence = Annotated[
    list[str] | None,
    option(
        "prevalence",
        "P",
        "The share of positives in your population: 0.01, 1% or '1 in 100'. "
        "For many classes, LABEL=P once for each.",
    ),
]


def evaluate(
    files: options.Files,
    actual: Actual = None,
    predicted: Predicted = None,
    score: Score = None,
    probability: Probability = None,
    actual_prefix: Annotated[str | None, _prefix("y_true")] = None,
    predicted_prefix: Annotated[str | None, _prefix("y_pred")] = None,
    score_prefix: Annotated[str | None, _prefix("y_score")] = None,
    probability_prefix: Annotated[str | None, _prefix("y_proba")] = None,
    positive: options.Positive = None,
    labels: Labels = None,
    for_class: ForClass = None,
    threshold: Threshold = None,
    positive_when: options.PositiveWhen = "higher",
    count: options.Count = None,
    weight: options.Weight = None,
    cluster: options.Cluster = None,
    missing: options.Missing = "error",
    prevalence: Prevalence = None,
    confidence_level: options.ConfidenceLevel = "0.95",
    everything: options.Everything = False,
    measures: options.Measures = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate the predictions in a file.

    Without column flags, usual headers such as actual, predicted, score and probability are taken.
    """
    with reporting():
        roles = "y_true", "y_pred", "y_score", "y_proba"
        columns = dict(zip(roles, (actual, predicted, score, probability), strict=True))
        prefixes = actual_prefix, predicted_prefix, score_prefix, probability_prefix
        cut = None if threshold is None else options.number_in(threshold, "threshold")
        result = evaluate_files(
            files,
            columns | dict(count=count, sample_weight=weight, cluster=cluster),
            confidence_level,
            dict(zip(roles, prefixes, strict=True)),
            pos_label=positive,
            labels=None if labels is None else options.labels_in(labels),
            threshold=cut if for_class is None else None,
            positive_when=positive_when,
            missing=missing,
        )
        show_evaluation(
            _view(result, for_class, cut, prevalence or []), everything, measures, as_json
        )


def _view(
    result: AnyEvaluation, for_class: str | None, threshold: float | None, prevalences: list[str]
) -> AnyEvaluation:
    """At any shares of the classes, then for any one class, then at any prevalence of that one."""
    pairs = [text.rpartition("=") for text in prevalences if "=" in text]
    shares = {label: options.rate_in(share, "prevalence") for label, _, share in pairs}
    single = [text for text in prevalences if "=" not in text]
    is_joined = any("," in label.partition("=")[2] for label in shares)
    if len(shares) < len(pairs) or len(single) > 1 or is_joined:
        raise InputError("Give --prevalence once for each class, as in --prevalence cat=50%.")
    if isinstance(result, Evaluation):
        if shares or for_class is not None:
            raise InputError(
                "There are two classes, so --for-class and --prevalence LABEL=P cannot apply. "
                "Pick a class with --positive, and give its share as --prevalence P."
            )
    else:
        if shares or (single and for_class is None):
            result = MulticlassEvaluation(result._study.at_prevalence(shares or None, None))
        if for_class is None:
            return result
        result = result.for_class(for_class)
        result = result if threshold is None else result.at_threshold(threshold)
    return in_population(result, next(iter(single), None))


def evaluate_files(
    files: list[Path],
    columns: Mapping[str, str | list[str] | None],
    confidence_level: str,
    prefixes: Mapping[str, str | None] | None = None,
    **settings: Any,
) -> AnyEvaluation:
    level = options.rate_in(confidence_level, "confidence_level")
    source = open_source(files)
    assert source is not None
    named = with_prefixed(source, columns, prefixes or {})
    arguments: dict[str, Any] = with_conventional(source, named) | settings
    return workflow.evaluate(data=source, confidence_level=level, **arguments)
