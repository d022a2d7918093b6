"""`fourfold evaluate`"""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from fourfold._wording import joined, printable
from fourfold.cli import _labelling as labelling
from fourfold.cli import _options as options
from fourfold.cli import _reading as reading
from fourfold.cli import _saving as saving
from fourfold.cli._gate import check_measures, finish, requirements_in
from fourfold.cli._headers import open_files, with_conventional, with_prefixed
from fourfold.cli._options import option
from fourfold.cli._output import reporting
from fourfold.comparison._cross_validation import CrossValidation
from fourfold.comparison._evaluate_folds import evaluate_folds
from fourfold.errors import InputError
from fourfold.evaluation import _evaluate as workflow
from fourfold.evaluation._accumulator import Accumulator
from fourfold.evaluation._binary import Evaluation
from fourfold.evaluation._multi import AnyEvaluation
from fourfold.evaluation._tallies import load
from fourfold.evaluation._tally import Tally
from fourfold.inputs._arguments import DataArguments
from fourfold.inputs._join import Join
from fourfold.inputs.files._options import File
from fourfold.segments._evaluate_by import evaluate_by
from fourfold.segments._segments import Segments
from fourfold.tallies._store import is_tally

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


ForClass = Annotated[str | None, option("for_class", "LABEL", "Show this one against the rest.")]
Threshold = Annotated[
    str | None, option("threshold", "T", "Flag when score >= T. [default: 0.5 for probabilities]")
]
By = Annotated[
    list[str] | None,
    option("by", "COL", "Judge each segment too, by the first --measure. Repeatable."),
]


def evaluate(
    files: options.Files,
    actual: Actual = None,
    predicted: Predicted = None,
    score: Score = None,
    probability: Probability = None,
    confidence: options.Confidence = None,
    ids: reading.Ids = None,
    actual_prefix: Annotated[str | None, _prefix("y_true")] = None,
    predicted_prefix: Annotated[str | None, _prefix("y_pred")] = None,
    score_prefix: Annotated[str | None, _prefix("y_score")] = None,
    probability_prefix: Annotated[str | None, _prefix("y_proba")] = None,
    positive: options.Positive = None,
    labels: options.Labels = None,
    label_map: labelling.LabelMap = None,
    loose_labels: labelling.LooseLabels = False,
    label_separator: labelling.LabelSeparator = None,
    abstain: labelling.Abstain = None,
    unknown: labelling.Unknown = "error",
    score_order: labelling.ScoreOrder = None,
    for_class: ForClass = None,
    threshold: Threshold = None,
    positive_when: options.PositiveWhen = "higher",
    count: options.Count = None,
    weight: options.Weight = None,
    cluster: options.Cluster = None,
    by: By = None,
    fold: options.Fold = None,
    repeat: options.Repeat = None,
    time_series: options.TimeSeries = False,
    score_bins: options.ScoreBins = None,
    missing: options.Missing = "error",
    prevalence: options.Prevalences = None,
    confidence_level: options.ConfidenceLevel = "0.95",
    require: options.Require = None,
    everything: options.Everything = False,
    measures: options.Measures = None,
    sheet: reading.Sheet = None,
    encoding: reading.Encoding = None,
    separator: reading.Separator = None,
    skip_rows: reading.SkipRows = None,
    decimal: reading.Decimal = None,
    missing_values: reading.MissingValues = None,
    no_header: reading.NoHeader = False,
    report: saving.Report = None,
    plots: saving.Plots = None,
    tables: saving.Tables = None,
    as_json: options.Json = False,
) -> None:
    """Evaluate the predictions in files, or saved tallies.

    Without column flags, the usual headers are taken, and the choice is printed. A column can be
    named by its number, as '#2'.
    """
    with reporting():
        data, settings = reading.files_in(files, locals()), labelling.settings_in(locals())
        files_out = saving.Saving(report, plots, tables, files)
        roles = "y_true", "y_pred", "y_score", "y_proba"
        columns = dict(zip(roles, (actual, predicted, score, probability), strict=True))
        prefixes = actual_prefix, predicted_prefix, score_prefix, probability_prefix
        requirements = requirements_in(require, False)
        folds = options.folds_in(fold, repeat, time_series)
        if sum(map(bool, (by, folds, for_class is not None))) > 1:
            raise InputError("--by, --fold and --for-class conflict. Give one of them.")
        arguments = file_arguments(
            data,
            dict(
                columns, y_confidence=confidence, count=count, sample_weight=weight, cluster=cluster
            ),
            dict(zip(roles, prefixes, strict=True)),
            **settings,
            score_bins=options.bins_in(score_bins),
            positive_when=positive_when,
            missing=missing,
        )
        cut = None if threshold is None else options.threshold_in(threshold, has_grades(arguments))
        if (by or folds) and "data" not in arguments:
            raise InputError("--by and --fold need the rows, and a tally has none.")
        if folds and arguments.pop("score_bins") is not None:
            raise InputError("--fold needs the rows whole, so --score-bins cannot apply.")
        arguments["threshold"] = cut if for_class is None else None
        arguments["confidence_level"] = options.rate_in(confidence_level, "confidence_level")
        result: AnyEvaluation | Segments | CrossValidation
        if by:
            for name in by:
                arguments["data"].find("by", name)
            result = evaluate_by(
                [*dict.fromkeys(by)], **arguments, measure=next(iter(measures or ()), None)
            )
        else:
            result = (
                evaluate_folds(**folds, **arguments) if folds else workflow.evaluate(**arguments)
            )
        if for_class is not None:
            assert not isinstance(result, Segments | CrossValidation)
            result = _for_class(result, for_class, cut, prevalence or [])
        elif (stated := options.population_in(prevalence)) is not None:
            result = result.at_prevalence(stated)
        outcomes = check_measures(result, requirements)
        files_out.save(result, measures)
        finish(result, requirements, outcomes, everything, measures, as_json)


def _for_class(
    result: AnyEvaluation, label: str, threshold: float | str | None, prevalences: list[str]
) -> Evaluation:
    """At any shares of the classes, then for the one class, then at any prevalence of its own."""
    if isinstance(result, Evaluation):
        raise InputError("There are two classes, so --for-class cannot apply. Use --positive.")
    shares = options.population_in([text for text in prevalences if "=" in text])
    own = options.population_in([text for text in prevalences if "=" not in text])
    one = (result if shares is None else result.at_prevalence(shares)).for_class(label)
    one = one if threshold is None else one.at_threshold(threshold)
    return one if own is None else one.at_prevalence(own)


def has_grades(arguments: Mapping[str, Any]) -> bool:
    if isinstance(tally := arguments["y_true"], Tally):
        return getattr(getattr(tally._data, "scale", None), "grades", None) is not None
    return arguments["score_order"] is not None


def file_arguments(
    files: File | Join,
    columns: Mapping[str, str | list[str] | None],
    prefixes: Mapping[str, str | None] | None = None,
    needs_scores: bool = False,
    **settings: Any,
) -> dict[str, Any]:
    """For rows, with their source as `data`. Saved tallies are merged, and stand as `y_true`."""
    paths = [Path(path).expanduser() for path in (files._paths if isinstance(files, File) else ())]
    paths = [
        x
        for path in paths
        for x in (sorted(path.glob("*.tally")) if path.is_dir() else ()) or [path]
    ]
    if not any(map(is_tally, paths)):
        source = open_files(files, columns)
        named = with_prefixed(source, columns, prefixes or {})
        return dict(with_conventional(source, named, needs_scores), **settings, data=source)
    if not all(map(is_tally, paths)) or len({path.resolve() for path in paths}) < len(paths):
        raise InputError("Give saved tallies alone, and each of them once.")
    given = {**columns, **{role: x for role, x in (prefixes or {}).items() if x}, **settings}
    if extra := DataArguments.among(given).given_besides("pos_label"):
        raise InputError(
            f"A tally already holds its rows, so {joined(extra)} cannot apply. "
            "Give such flags to `fourfold tally`."
        )
    total = Accumulator()
    for path in paths:
        try:
            total.merge(load(path))
        except InputError as error:
            raise InputError(f"At {printable(path)}: {error}") from None
    return dict(y_true=total.tally(), pos_label=settings["pos_label"])
