"""A measure's value over many classes or labels, with its interval or the reason for none."""

import math
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import argument, joined, listed, quoted
from fourfold.analysis._binary_estimates import (
    FEW_ROWS,
    NOT_EVIDENCE,
    check_method,
    checked_resamples,
    estimate,
)
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.analysis._per_class import class_values
from fourfold.analysis._score_averages import ScoreAverage
from fourfold.errors import InputError
from fourfold.measures._cells import POSITIVES
from fourfold.measures._multi import ANSWER_RATE
from fourfold.measures._pooling import AVERAGES, averaged, mean_terms
from fourfold.measures._records import (
    AverageMeasure,
    CountMeasure,
    ManyMeasure,
    OrderedMeasure,
    PooledMeasure,
    RowMeasure,
    TopClassMeasure,
)
from fourfold.measures._registry import MANY_BY_NAME, Request, request
from fourfold.tallies._one_vs_rest import Many, ManyClasses
from fourfold.uncertainty._estimate import Estimate, NoIntervalError, within
from fourfold.uncertainty._multi_design import bootstrap_entries
from fourfold.uncertainty._pooled import Pooled
from fourfold.uncertainty._proportions import Interval
from fourfold.uncertainty._rowwise import RowMean, WeightedKappa

Statistic: TypeAlias = Pooled | RowMean | WeightedKappa | ScoreAverage

_AVERAGED_UNASKED = ("precision", "recall", "specificity", "npv", "f1", "jaccard")
_AVERAGED_SCORES = ("roc_auc", "average_precision")


def many_applicable(study: ManyStudy) -> list[Request]:
    """The overall measures that apply and need no parameter, and the usual averages."""
    evidence = study.evidence
    has = {
        "counts": study.has_table,
        "scores": evidence.scores is not None,
        "probabilities": evidence.has_probabilities,
        "confidence": study.has_confidence,
    }
    has_order = isinstance(evidence, ManyClasses) and evidence.ranks is not None
    overall = [
        Request(measure)
        for measure in MANY_BY_NAME.values()
        if measure.is_of_sets == study.is_of_sets and has[measure.source] and not measure.parameters
        if (has_order and not study.may_abstain) or not isinstance(measure, OrderedMeasure)
        if study.may_abstain or measure is not ANSWER_RATE
    ]
    names = _AVERAGED_UNASKED * has["counts"] + _AVERAGED_SCORES * has["scores"]
    averages = [f"{name}_{average}" for name in names for average in AVERAGES]
    if study.is_of_sets and has["probabilities"]:
        averages += ["brier_macro", "log_loss_macro"]
    return [*overall, *map(request, averages)]


def resolved(study: ManyStudy, asked: Request) -> Request:
    """What a name means here. `accuracy` and some others have a many-class record too."""
    if asked.average:
        return asked
    name, measure = asked.measure.name, MANY_BY_NAME.get(asked.measure.name)
    if measure is not None and measure.is_of_sets == study.is_of_sets:
        return replace(asked, measure=measure)
    kind = "sets of labels" if study.is_of_sets else "classes"
    if isinstance(asked.measure, ManyMeasure):
        raise InputError(f"{name} does not apply to {kind}, which these rows have.")
    options = [quoted(replace(asked, average=average).key) for average in AVERAGES]
    options += ["'subset_accuracy'"] * (name == "accuracy")
    two = f" For two classes, give {argument('pos_label')}." * (
        study.evidence.size == 2 and not study.is_of_sets
    )
    raise InputError(
        f"{name} is a measure of two classes, but here the {kind} are "
        f"{listed(study.evidence.labels)}. Ask for {joined(options, 'or')}, or pick one with "
        f"{argument('for_class')}.{two}"
    )


def settle(study: ManyStudy, asked: Request) -> tuple[ManyStudy, Request]:
    """The measure that a name stands for, and the view of the study that it is taken in."""
    asked = resolved(study, asked)
    measure = asked.measure
    study.require_source(measure.source, asked.name)
    if isinstance(measure, AverageMeasure):
        view = study.at_equal_shares if measure.at_equal_shares else study
        return settle(view, request(measure.formula))
    if study.amounts is not None and asked.average == "macro" and _is_within_class(asked):
        study = study.as_sampled
    return study, asked.completed()


def estimate_many(
    study: ManyStudy, asked: Request, method: str | None = None, resamples: int | None = None
) -> Estimate:
    study, asked = settle(study, asked)
    if isinstance(asked.measure, TopClassMeasure):
        return estimate(study.top_class, request(asked.name), method, resamples)
    key = asked, method, checked_resamples(method, resamples)
    if key not in study.estimates:
        study.estimates[key] = _estimate(study, *key)
    return study.estimates[key]


def estimate_any(
    study: Study | ManyStudy,
    asked: Request,
    method: str | None = None,
    resamples: int | None = None,
) -> Estimate:
    """For any study. Count measures can be averaged over two classes too."""
    if isinstance(study, ManyStudy):
        return estimate_many(study, asked, method, resamples)
    if not asked.is_for_many:
        return estimate(study, asked, method, resamples)
    if asked.measure.source != "counts" or getattr(asked.measure, "is_of_sets", False):
        plain = f" Ask for {asked.measure.name}." if asked.average else ""
        raise InputError(f"{asked.name} is for many classes or labels, and here are two.{plain}")
    study.require_table(asked.name)
    return estimate_many(
        ManyStudy.of_two(study, asked.measure is ANSWER_RATE), asked, method, resamples
    )


def _is_within_class(asked: Request) -> bool:
    return isinstance(asked.measure, CountMeasure) and asked.measure.needs == (POSITIVES,)


def _estimate(study: ManyStudy, asked: Request, method: str | None, resamples: int) -> Estimate:
    measure, level = asked.measure, study.confidence_level
    is_counted = measure.source == "counts"
    rows = study.rows.counted if is_counted else study.rows
    if isinstance(measure, OrderedMeasure) and _has_unanswered(rows):
        note = "Undefined: no answer has no place on the scale. The answered rows alone have one."
        return Estimate(math.nan, confidence_level=level, note=note)
    statistic = statistic_of(study, asked, rows)
    is_share = isinstance(statistic, RowMean) and statistic.is_share and study.amounts is None
    if isinstance(statistic, RowMean) and is_share and method != "linearized":
        check_method(asked, method, measure.intervals)
        evidence = rows.two_class(np.ones(rows.entries, bool), statistic.per_entry == 1)
        drawn = resamples if method == "bootstrap" else None
        return estimate(Study(evidence, level, study.seed), request("recall"), method, drawn)
    default = _default_method(asked, statistic)
    check_method(asked, method, (default,))

    notes = _remarks(study, asked, statistic)
    if math.isnan(statistic.value) or math.isinf(statistic.value):
        return Estimate(statistic.value, confidence_level=level, note=" ".join(notes))
    least, most = asked.bounds
    value = within(statistic.value, least, most)
    try:
        if rows.origin in NOT_EVIDENCE:
            raise NoIntervalError(NOT_EVIDENCE[rows.origin])
        if method == "bootstrap":
            sampled = study.evidence.counted if is_counted else study.evidence
            low, high = _bootstrap(study, sampled, statistic, resamples)
            if measure.is_flattered_by_resampling:
                low = min(low, _closed_form(study, asked, statistic, default)[0])
            if study.tables.rows[study.included, :2].sum(axis=1).min() < FEW_ROWS:
                notes.append(
                    f"A {study.noun} has under {FEW_ROWS} rows, so this may be too narrow."
                )
        else:
            method, (low, high) = default, _closed_form(study, asked, statistic, default)
        low, high = within(low, least, value), within(high, value, most)
        if low == high:
            raise NoIntervalError("No interval: nothing in these rows shows how it could vary.")
    except NoIntervalError as reason:
        low, high, method = math.nan, math.nan, None
        notes.append(str(reason))
    return Estimate(value, low, high, level, method, " ".join(notes) or None)


def _has_unanswered(rows: Many) -> bool:
    return isinstance(rows, ManyClasses) and not rows.has_answer.all()


def statistic_of(study: ManyStudy, asked: Request, rows: Many) -> Statistic:
    measure, plain = asked.measure, replace(asked, average=None)
    if asked.average and isinstance(measure, CountMeasure):
        pooling = averaged(plain.compute, asked.average)
        return Pooled(pooling, rows, study.included, is_mean=asked.average != "micro")
    if asked.average:
        return ScoreAverage(study, plain, asked.average)
    if isinstance(measure, PooledMeasure):
        if isinstance(rows, ManyClasses) and _has_unanswered(rows):
            included = np.append(study.included, True)
            return Pooled(measure.pooling, rows.with_no_answer_as_class(), included, is_mean=False)
        return Pooled(measure.pooling, rows, study.included, is_mean=False)
    if isinstance(measure, RowMeasure):
        return RowMean(measure, asked.compute(rows).astype(float), rows.weights)
    assert isinstance(measure, OrderedMeasure)
    assert isinstance(rows, ManyClasses)
    if rows.ranks is None:
        raise InputError(
            f"{measure.name} needs classes that are on a scale, and the order of "
            f"{listed(rows.labels)} is not known. Give it as {argument('labels')}."
        )
    return WeightedKappa(measure, rows)


def _default_method(asked: Request, statistic: Statistic) -> str:
    if isinstance(statistic, ScoreAverage):
        return "mover"
    if isinstance(statistic, Pooled) and statistic.is_mean:
        is_ratio = asked.bounds[1] == math.inf and not asked.measure.depends_on_prevalence
        return "mean_of_limits" if is_ratio else "jackknife"
    return "linearized"


def _closed_form(study: ManyStudy, asked: Request, statistic: Statistic, method: str) -> Interval:
    if method == "mean_of_limits":
        return _mean_of_limits(study, asked)
    if isinstance(statistic, ScoreAverage):
        below, above = statistic.margins(study.confidence_level)
    else:
        design = study.count_design if asked.measure.source == "counts" else study.row_design
        below, above = statistic.influence(design).margins(study.confidence_level)
    return statistic.value - below, statistic.value + above


def _mean_of_limits(study: ManyStudy, asked: Request) -> Interval:
    """For ratios, which one rare class can make as large as it likes."""
    assert asked.average is not None
    plain, codes = replace(asked, average=None), np.flatnonzero(study.included)
    found = [estimate(study.for_class(code), plain) for code in codes.tolist()]
    if any(math.isnan(one.low) and not math.isnan(one.value) for one in found):
        raise NoIntervalError(f"No interval: a {study.noun} has none.")
    limits = np.array([(one.low, one.high) for one in found]).T
    terms, weights = mean_terms(limits, study.support[codes], asked.average)
    low, high = terms.sum(axis=1) / weights.sum(axis=1)
    return low, high


def _bootstrap(study: ManyStudy, sampled: Many, statistic: Statistic, resamples: int) -> Interval:
    def in_population(weights: Floats) -> float:
        return statistic.statistic(study.in_population(sampled, weights))

    return bootstrap_entries(in_population, sampled, study.confidence_level, resamples, study.seed)


def _remarks(study: ManyStudy, asked: Request, statistic: Statistic) -> list[str]:
    measure, value, evidence = asked.measure, statistic.value, study.evidence
    if isinstance(measure, ManyMeasure):
        if not math.isfinite(value):
            return [measure.infinite if math.isinf(value) else f"Undefined: {measure.undefined}."]
        if isinstance(statistic, RowMean) and "wilson" in measure.intervals:
            return ["Classes that tie share the places that are left."] * (not statistic.is_share)
        return _spacing_remarks(evidence) if isinstance(measure, OrderedMeasure) else []
    if math.isnan(value):
        where = "in the pooled cells" if asked.average == "micro" else f"for every {study.noun}"
        return [f"Undefined: {measure.name} is undefined {where}."]
    if asked.average == "micro":
        return [f"Infinite: so is {measure.name} when pooled."] * math.isinf(value)
    assert isinstance(statistic, Pooled | ScoreAverage)
    values, included = np.full(evidence.size, np.nan), statistic.included
    if isinstance(statistic, ScoreAverage):
        values[included] = statistic.values
    else:
        values[included] = class_values(study, replace(asked, average=None))[included]
    counts = (study.support > 0) | (asked.average == "macro")
    return [
        text.format(study.named(chosen))
        for chosen, text in (
            (np.isinf(values) & counts, f"Infinite: so is {measure.name} for {{}}."),
            (np.isnan(values) & included & counts, "Left out, as undefined: {}."),
            (~included & counts, "Left out, as in no row: {}."),
        )
        if chosen.any()
    ]


def _spacing_remarks(evidence: Many) -> list[str]:
    assert isinstance(evidence, ManyClasses)
    if evidence.classes.declared or evidence.classes.ordered:
        return []
    if len(set(np.diff(sorted(map(int, evidence.labels))).tolist())) < 2:
        return []
    return [
        "Neighbouring classes are one step apart, although their numbers are unevenly spaced. "
        f"If the scale has other values, give them all as {argument('labels')}."
    ]
