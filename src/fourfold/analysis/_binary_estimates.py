"""A measure's value in a study, with its interval or the reason that there is none."""

import math
from typing import Any

from fourfold._wording import cautious, joined, quoted
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._binning import exact_bounds
from fourfold.errors import InputError
from fourfold.inputs._settings import whole
from fourfold.measures._cells import Cells
from fourfold.measures._multi import ANSWER_RATE
from fourfold.measures._records import CountMeasure, ManyMeasure, Measure, ProbabilityMeasure
from fourfold.measures._registry import MEASURES, Request, request
from fourfold.tallies._moments import moments_of
from fourfold.uncertainty._auc import of_moments
from fourfold.uncertainty._estimate import Estimate, NoIntervalError, within

FEW_ROWS = 30  # in a class
_RESAMPLES = 2000
_WORTH_A_SHORTCUT = 1000  # rows in a class
NOT_EVIDENCE = {
    "expected": "No interval: these are expected counts, which carry no sample size.",
    "clustered": "No interval: this table has lost the clusters or the folds of its rows.",
}


def fallback_parameters(study: Study) -> dict[str, Any]:
    """A threshold on probabilities is the risk at which one acts."""
    ranking, threshold = study.evidence.ranking, study.threshold
    if ranking and ranking.scale.probabilities and threshold is not None and 0 <= threshold <= 1:
        return {"risk": threshold}
    return {}


def applicable(study: Study) -> list[Request]:
    """Every measure that this study supports and that needs no parameter."""
    fallback = fallback_parameters(study).keys()
    supported = [x for x in MEASURES if x.parameters.keys() <= fallback and _supports(study, x)]
    if study.may_abstain:
        supported.append(ANSWER_RATE)
    return [*map(Request, supported)]


def _supports(study: Study, measure: Measure) -> bool:
    if isinstance(measure, CountMeasure):
        return study.has_table or measure.name == "prevalence"
    if isinstance(measure, ProbabilityMeasure):
        return study.has_probabilities
    return study.evidence.ranking is not None


def estimate(
    study: Study, request: Request, method: str | None = None, resamples: int | None = None
) -> Estimate:
    name = request.measure.name
    if isinstance(request.measure, ProbabilityMeasure):
        study.require_probabilities(name)
    elif not isinstance(request.measure, CountMeasure):
        study.require_scores(name)
    elif name != "prevalence":
        study.require_table(name)
    request = request.completed(**fallback_parameters(study))
    key = request, method, checked_resamples(method, resamples)
    if key not in study.estimates:
        study.estimates[key] = _estimate(study, *key)
    return study.estimates[key]


def checked_resamples(method: object, resamples: object) -> int:
    if resamples is not None and method != "bootstrap":
        raise InputError("resamples applies only to method='bootstrap'.")
    if not isinstance(method, str | None):
        raise InputError(f"method must be a name, such as 'bootstrap'; it is {quoted(method)}.")
    return _RESAMPLES if resamples is None else whole(resamples, "resamples", least=2)


def _estimate(study: Study, request: Request, method: str | None, resamples: int) -> Estimate:
    measure, level = request.measure, study.confidence_level
    if request.key == "roc_auc" and method is None and (quick := _large_plain_auc(study)):
        return quick
    question = study.question(request)
    check_method(request, method, question.methods)
    observed = Cells(*study.table.weights)
    if empty := [group for group in measure.needs if not observed.sum_of(group)]:
        return Estimate(math.nan, confidence_level=level, note=f"Undefined: {empty[0].when_empty}.")

    remark = request.remark(question.observed)
    if math.isnan(question.value):
        return Estimate(math.nan, confidence_level=level, note=remark)
    if remark and math.isinf(question.value):
        return Estimate(question.value, confidence_level=level, note=remark)

    least, most = request.bounds
    value = within(question.value, least, most)
    notes = ["Infinite: it divides by a count of 0."] if math.isinf(value) else []
    notes += [remark] if remark else []
    risk = fallback_parameters(study).get("risk")
    if risk is not None and request.arguments.get("risk", risk) != risk:
        notes.append(f"Rows are flagged at the threshold, {risk:g}, not at this risk.")
    below = above = 0.0
    if study.edges is not None and request.measure.source == "scores":
        lowest, highest = exact_bounds(question)
        below, above = value - lowest, highest - value
        limits = cautious(lowest, downward=True), cautious(highest, downward=False)
        notes.append("Binned: the exact scores give {} to {}.".format(*limits))
    try:
        _require_evidence(study, request)
        if method == "bootstrap":
            low, high = question.bootstrap(level, resamples, study.seed)
            notes += _bootstrap_cautions(study, measure)
        else:
            method, (low, high) = question.closed_form(method, level)
        low, high = (
            within(min(low, value) - below, least, value),
            within(max(high, value) + above, value, most),
        )
    except NoIntervalError as reason:
        low, high, method = math.nan, math.nan, None
        notes.append(str(reason))
    return Estimate(value, low, high, level, method, " ".join(notes) or None)


def _large_plain_auc(study: Study) -> Estimate | None:
    """The same estimate, without an array of every cell's gradient."""
    evidence = study.evidence
    is_plain = (
        not (evidence.weighted or evidence.joint or study.edges) and evidence.origin == "observed"
    )
    if not is_plain or min(side.sorted.rows for side in study.ranking.sides) < _WORTH_A_SHORTCUT:
        return None
    return of_moments(moments_of(study.ranking), study.confidence_level)


def _bootstrap_cautions(study: Study, measure: Measure) -> list[str]:
    if isinstance(measure, CountMeasure) and not study.table.weights.all():
        return ["A cell is empty and no resample fills it, so this may be too narrow."]
    if study.table.sizes.min() < FEW_ROWS:
        return [f"A class is worth fewer than {FEW_ROWS} rows, so this may be too narrow."]
    return []


def _require_evidence(study: Study, request: Request) -> None:
    if study.evidence.origin in NOT_EVIDENCE:
        raise NoIntervalError(NOT_EVIDENCE[study.evidence.origin])
    if request.measure.name == "prevalence" and study.prevalence is not None:
        raise NoIntervalError("No interval: this prevalence was stated, not estimated.")


def check_method(request: Request, method: object, methods: tuple[str, ...]) -> None:
    if method is None or method in (*methods, "bootstrap"):
        return
    is_known = method in request.measure.intervals and not request.average
    reason = " with weights or at another prevalence"
    if isinstance(request.measure, ManyMeasure):
        reason = " with tied scores or at another prevalence"
    raise InputError(
        f"{request.name} has no interval method {quoted(method)}{reason * is_known}. "
        f"Use {joined(map(quoted, (*methods, 'bootstrap')), 'or')}."
    )


def bounds(study: Study, request: Request) -> tuple[float, float]:
    """On the sample's own value, were its scores not binned."""
    value = estimate(study, request).value
    if study.edges is None or request.measure.source != "scores" or math.isnan(value):
        return value, value
    return exact_bounds(study.question(request.completed()))


def break_even(study: Study) -> Estimate:
    """The prevalence at which precision is a half: 1 / (1 + LR+)."""
    ratio = estimate(study, request("lr_positive"))
    value, low, high = (1 / (1 + x) for x in (ratio.value, ratio.high, ratio.low))
    note = None if math.isinf(ratio.value) and ratio.method else ratio.note
    return Estimate(value, low, high, ratio.confidence_level, ratio.method, note)
