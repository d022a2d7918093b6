"""`fourfold compare`"""

from typing import Annotated, Any

import typer

from fourfold._wording import argument, quoted
from fourfold.cli import _options as options
from fourfold.cli import _reading as reading
from fourfold.cli import _saving as saving
from fourfold.cli._gate import check_differences, finish, requirements_in
from fourfold.cli._headers import open_files, with_conventional, with_prefixed
from fourfold.cli._options import option
from fourfold.cli._output import reporting
from fourfold.errors import InputError
from fourfold.workflows import _compare as workflow
from fourfold.workflows._folds import evaluate_folds

Predicted = Annotated[
    list[str] | None, option("y_pred", "COL", "A model's predicted classes. Repeatable.")
]
Score = Annotated[list[str] | None, option("y_score", "COL", "A model's scores. Repeatable.")]
Probability = Annotated[
    list[str] | None, option("y_proba", "COL", "A model's probabilities. Repeatable.")
]
Prefix = list[str] | None
_PREFIX = "A model with a column per class, whose names begin so. Repeatable."
Threshold = Annotated[
    list[str] | None,
    option("threshold", "[MODEL=]T", "For all the models, or for one. Repeatable."),
]
PositiveWhen = Annotated[
    list[str] | None,
    option("positive_when", "[MODEL=]lower", "If low scores mean positive. Repeatable."),
]
Require = Annotated[
    list[str] | None,
    option("require", "TEST", "Exit with 1 unless, say, 'new - old: roc_auc.low > 0'. Repeatable."),
]


def compare(
    files: options.Files,
    actual: options.Actual = None,
    predicted: Predicted = None,
    score: Score = None,
    probability: Probability = None,
    score_prefix: Annotated[Prefix, typer.Option(metavar="TEXT", help=_PREFIX)] = None,
    probability_prefix: Annotated[Prefix, typer.Option(metavar="TEXT", help=_PREFIX)] = None,
    positive: options.Positive = None,
    labels: options.Labels = None,
    threshold: Threshold = None,
    positive_when: PositiveWhen = None,
    count: options.Count = None,
    weight: options.Weight = None,
    cluster: options.Cluster = None,
    fold: options.Fold = None,
    repeat: options.Repeat = None,
    time_series: options.TimeSeries = False,
    missing: options.Missing = "error",
    prevalence: options.Prevalences = None,
    confidence_level: options.ConfidenceLevel = "0.95",
    require: Require = None,
    everything: options.Everything = False,
    measures: options.Measures = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    skip_rows: reading.SkipRows = None,
    decimal: reading.Decimal = None,
    missing_values: reading.MissingValues = None,
    report: saving.Report = None,
    plots: saving.Plots = None,
    tables: saving.Tables = None,
    as_json: options.Json = False,
) -> None:
    """Compare models that were tested on the same rows.

    Give a column for each, the old one first: --score old --score new
    """
    with reporting():
        data = reading.files_in(files, locals())
        files_out = saving.Saving(report, plots, tables, files)
        requirements = requirements_in(require, is_of_difference=True)
        named = dict(y_true=actual, y_pred=predicted, y_score=score, y_proba=probability)
        source = open_files(data, named)
        outputs: dict[str, dict[str, Any]] = {}
        for role, names, prefixes in (
            ("y_pred", predicted, None),
            ("y_score", score, score_prefix),
            ("y_proba", probability, probability_prefix),
        ):
            models = [*(names or ()), *(prefixes or ())]
            if len(set(models)) < len(models):
                raise InputError(f"{argument(role)} names a model twice.")
            outputs[role] = {name: name for name in names or ()}
            for prefix in prefixes or ():
                outputs[role][prefix] = with_prefixed(source, {role: None}, {role: prefix})[role]
        columns = dict(y_true=actual, count=count, sample_weight=weight, cluster=cluster)
        taken = [name for models in outputs.values() for name in models]
        arguments: dict[str, Any] = with_conventional(source, columns | {"y_pred": taken}) | outputs
        arguments |= dict(
            data=source,
            pos_label=positive,
            labels=None if labels is None else options.labels_in(labels),
            threshold=_by_model(threshold, "threshold", options.number_in),
            positive_when=_by_model(positive_when, "positive_when", lambda text, _: text),
            missing=missing,
            confidence_level=options.rate_in(confidence_level, "confidence_level"),
        )
        folds = options.folds_in(fold, repeat, time_series)
        workflow.require_two(taken)
        result = evaluate_folds(**folds, **arguments) if folds else workflow.compare(**arguments)
        if (stated := options.population_in(prevalence)) is not None:
            result = result.at_prevalence(stated)
        flags = predicted, score, probability, score_prefix, probability_prefix
        outcomes = check_differences(result._rivals, requirements, sum(map(bool, flags)) == 1)
        files_out.save(result, measures)
        finish(result, requirements, outcomes, everything, measures, as_json)


def _by_model(texts: list[str] | None, name: str, read: Any) -> Any:
    if not texts:
        return None
    pairs = [text.rpartition("=") for text in texts]
    by_model = {model: read(value, name) for model, _, value in pairs}
    if len(by_model) < len(pairs) or ("" in by_model and len(pairs) > 1):
        raise InputError(
            f"Give {argument(name)} once for all the models, or once for each as MODEL=VALUE; "
            f"it is {quoted(' '.join(texts))}."
        )
    return by_model.get("", by_model)
