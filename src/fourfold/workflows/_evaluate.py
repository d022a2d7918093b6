"""Evaluating one model or test."""

from typing import Any, Literal

from fourfold._wording import argument, counted, joined, quoted
from fourfold.analysis._many_study import ManyStudy
from fourfold.analysis._study import Study
from fourfold.errors import InputError
from fourfold.inputs._labels import as_label
from fourfold.inputs._rows import Rows, tally_rows
from fourfold.inputs._settings import share, whole
from fourfold.results._evaluation import Evaluation
from fourfold.results._many import MulticlassEvaluation, MultilabelEvaluation
from fourfold.results._rates import Rates
from fourfold.results._tally import Tally
from fourfold.tallies._classes import Label
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally
from fourfold.tallies._many import ManyClasses, ManyLabels
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import ScoreTally
from fourfold.tallies._two_class import TwoClass

_DEFAULTS = {"positive_when": "higher", "missing": "error"}


def evaluate(
    y_true: Any,
    y_pred: Any = None,
    *,
    y_score: Any = None,
    y_proba: Any = None,
    data: Any = None,
    pos_label: Any = None,
    labels: Any = None,
    threshold: float | None = None,
    positive_when: Literal["higher", "lower"] | None = "higher",
    count: Any = None,
    sample_weight: Any = None,
    cluster: Any = None,
    missing: Literal["error", "drop"] | None = "error",
    confidence_level: float | None = 0.95,
    seed: int | None = 0,
) -> Evaluation | MulticlassEvaluation | MultilabelEvaluation:
    """Judge a model or a test against the actual classes.

    Give one of `y_pred`, `y_score` and `y_proba`, or give a tally or a `Confusion` alone. A
    column is a list, a NumPy array, or a pandas, Polars or Arrow column. None is the same as
    leaving an argument out.

    The result is of two classes if there is a `pos_label` or the labels need none, of many labels
    if `y_true` is a matrix, and else of many classes.

    Args:
        y_true: The actual class of each row, or a matrix of 0 and 1 with a column per label.
        y_pred: The predicted class of each row, or such a matrix.
        y_score: Any real numbers that rank the rows, with a column per class or label if there
            are many. They have no default threshold.
        y_proba: The probability of the positive class, or a column per class or label, as
            `predict_proba` gives. The threshold is 0.5 by default; of many classes, the top one
            is predicted.
        data: A frame, a dict of columns, or the path of a CSV or Parquet file, or a list of such
            paths. The other arguments may then name its columns, in a list for a matrix.
        pos_label: The positive one of two classes. The labels 0/1, -1/1, true/false, yes/no and
            positive/negative need none.
        labels: The classes, in their own order and that of any unnamed columns. Any other label
            is an error.
        threshold: A row is flagged when `score >= threshold`, in the scores' own precision.
        positive_when: "lower" if low scores mean positive; the rule is then `<=`.
        count: How many identical rows each row stands for.
        sample_weight: Sampling weights. Only their ratios matter.
        cluster: Which patient, customer or the like each row is from, if rows repeat them.
        missing: "drop" leaves out the rows with a missing value, and reports how many.
        confidence_level: Of every interval.
        seed: For whatever is resampled.

    Raises:
        InputError: At once, with the cause and the place.

    >>> ev = evaluate(["sick", "well", "sick", "well"], y_score=[8, 3, 5, 6], pos_label="sick")
    >>> ev["roc_auc"].value
    0.75
    """
    if isinstance(y_true, Rates):
        raise InputError("Rates need a population. Use Rates(...).at_prevalence(p), not evaluate.")
    rows = Rows(
        y_true=y_true,
        y_pred=y_pred,
        y_score=y_score,
        y_proba=y_proba,
        data=data,
        pos_label=pos_label,
        labels=labels,
        positive_when=positive_when,
        count=count,
        sample_weight=sample_weight,
        cluster=cluster,
        missing=missing,
    )
    level = 0.95 if confidence_level is None else share(confidence_level, "confidence_level")
    seed = 0 if seed is None else whole(seed, "seed", least=0)
    if isinstance(y_true, Tally):
        tally, positive = y_true._data, _positive_for(y_true._data, rows)
    else:
        tally, positive = tally_rows(rows, is_whole=True), None
    _require_rows(tally)
    scale = None if isinstance(tally, PairTally) else tally.scale
    default = 0.5 if scale and scale.probabilities else None

    if isinstance(tally, LabelSetTally):
        many, threshold = ManyStudy(ManyLabels.of(tally), level, seed), _or(threshold, default)
        return MultilabelEvaluation(many if threshold is None else many.at_threshold(threshold))
    if not isinstance(tally, ScoreTally) and _is_of_classes(tally, positive):
        many = ManyStudy(ManyClasses.of(tally), level, seed)
        return MulticlassEvaluation(many if threshold is None else many.at_threshold(threshold))
    names = (y_score, y_proba, "probability" if default else "score")
    name, threshold = next(x for x in names if isinstance(x, str)), _or(threshold, default)
    study = Study(_two_class(tally, positive), level, seed, name)
    return Evaluation(study if threshold is None else study.at_threshold(threshold))


def _or(threshold: float | None, default: float | None) -> float | None:
    return default if threshold is None else threshold


def _require_rows(tally: AnyTally) -> None:
    if not tally.rows and not (isinstance(tally, PairTally) and tally.origin == "expected"):
        dropped = f" once {counted(tally.dropped, 'row')} with missing values went" * bool(
            tally.dropped
        )
        raise InputError(
            f"There are no rows to evaluate{dropped}. Check that the data are not empty, "
            "and that not every count or weight is 0."
        )


def _is_of_classes(tally: PairTally | JointTally, pos_label: Label | None) -> bool:
    if isinstance(tally, JointTally) and tally.has_matrix:
        tally.require_column_per_class("this tally")
        return pos_label is None
    is_labels = isinstance(tally, PairTally) or tally.scale is None
    return is_labels and not tally.classes.with_positive(pos_label).is_two_class


def _positive_for(tally: AnyTally, rows: Rows) -> Label | None:
    """`pos_label`, the only data argument that a tally still takes."""
    extra = [
        argument(name)
        for name, value in vars(rows).items()
        if name not in ("y_true", "pos_label")
        and value is not None
        and not (isinstance(value, str) and value == _DEFAULTS.get(name))
    ]
    if extra:
        raise InputError(
            f"A tally already holds its rows, so {joined(extra)} cannot apply. "
            "Give such arguments to fourfold.tally."
        )
    if rows.pos_label is not None and isinstance(tally, LabelSetTally):
        raise InputError("This tally has a set of labels per row, so pos_label cannot apply.")
    return None if rows.pos_label is None else as_label(rows.pos_label, "pos_label")


def _two_class(tally: PairTally | ScoreTally | JointTally, pos_label: Label | None) -> TwoClass:
    evidence, recorded = TwoClass.of(tally, pos_label), tally.classes.pos_label
    if (
        pos_label is not None
        and evidence.ranking
        and recorded is not None
        and not evidence.sides.side_of(recorded)
    ):
        raise InputError(
            f"This tally's scores are for the class {quoted(recorded)}, so pos_label cannot be "
            f"{quoted(pos_label)}. Tally the rows again for that class."
        )
    return evidence
