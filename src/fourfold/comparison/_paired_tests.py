"""The difference between two models on the same rows, by the test that suits the measure."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Bools, Floats, Ints
from fourfold._wording import joined, quoted
from fourfold.analysis._binary_estimates import estimate, fallback_parameters
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._gradients import cell_gradient, row_cells
from fourfold.analysis._multi_estimates import settle, statistic_of
from fourfold.analysis._multi_problem import ManyStudy
from fourfold.analysis._predictions import Model
from fourfold.errors import InputError
from fourfold.measures._cells import ALL, NEGATIVES, POSITIVES, Cells
from fourfold.measures._multi import ANSWER_RATE
from fourfold.measures._records import (
    CountMeasure,
    ProbabilityMeasure,
    ScoreMeasure,
    TopClassMeasure,
)
from fourfold.measures._registry import Request, request
from fourfold.tallies._binary import table_cells
from fourfold.tallies._threads import run_all, threads_for
from fourfold.uncertainty._auc import delong_variance
from fourfold.uncertainty._cell_sample import Sample
from fourfold.uncertainty._difference import Tested
from fourfold.uncertainty._estimand import Question
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._influence import Influence, Reach, linear_reach
from fourfold.uncertainty._paired import MCNEMAR, Side, linearized, mcnemar, wald
from fourfold.uncertainty._proportions import Interval
from fourfold.uncertainty._rowwise import RowMean
from fourfold.uncertainty._sampling_design import Design, two_class_design

_ENOUGH_TO_RANK = 10  # rows in each class


class _Reading(NamedTuple):
    side: Side
    # Per row, for a share of fixed rows: 1 for a success, 0 for a failure, -1 if not among them.
    outcomes: Ints | None = None


def pick_method(asked: Request, method: object, methods: tuple[str, ...]) -> str:
    """The first of `methods` unless another of them was asked for."""
    if method is None:
        return methods[0]
    if not isinstance(method, str) or method not in methods:
        raise InputError(
            f"A difference in {asked.name} cannot be tested by {quoted(method)} on these rows. "
            f"Use {joined(map(quoted, methods), 'or')}."
        )
    return method


def paired_test(
    asked: Request, first: Model, second: Model, value: float, method: object
) -> Tested:
    try:
        return _test(asked, first, second, value, method)
    except NoIntervalError as reason:
        return Tested(note=str(reason))


def paired_variance(asked: Request, first: Model, second: Model) -> float:
    """Of the difference, from the rows that were seen and as if they were independent."""
    try:
        ours, theirs = (_read(model, asked).side.influence for model in (first, second))
    except NoIntervalError:
        return 0.0
    return replace(ours, gradient=ours.gradient - theirs.gradient, bend=None).variance


def _read(model: Model, asked: Request) -> _Reading:
    is_of_two = isinstance(model.study, Study) and not asked.is_for_many
    return _of_two(model, asked) if is_of_two else _of_many(model, asked)


def _test(asked: Request, first: Model, second: Model, value: float, method: object) -> Tested:
    level, study = first.view.confidence_level, first.study
    threads = min(threads_for(len(first.rows.actual)), 2)
    readings = run_all(lambda model: _read(model, asked), (first, second), threads)
    (ours, our_outcomes), (theirs, their_outcomes) = readings
    if isinstance(study, Study) and asked.key == "roc_auc":
        sample, order = _sample_of_rows(study, first)
        gradient = ours.influence.gradient - theirs.influence.gradient
        variance, methods = _delong_variance(sample, gradient[order]), ["linearized", "delong"]
        if variance and not ours.is_cautious:
            methods = ["delong_t", *methods] if study.clusters else methods[::-1]
        if (chosen := pick_method(asked, method, tuple(methods))) == "linearized":
            return linearized(value, ours, theirs, level)
        if not variance:
            note = "No test: DeLong's variance is 0 here. The default method allows for that."
            return Tested(p_value=math.nan if value else 1.0, note=note)
        freedom = _cluster_freedom(sample) if chosen == "delong_t" else math.inf
        return wald(value, variance, level, chosen, freedom)
    cells = _agreement(ours.influence.design, our_outcomes, their_outcomes)
    chosen = pick_method(asked, method, (*(() if cells is None else MCNEMAR), "linearized"))
    if cells is None or chosen == "linearized":
        return linearized(value, ours, theirs, level)
    return mcnemar(cells, chosen, level)


def _agreement(design: Design, first: Ints | None, second: Ints | None) -> Floats | None:
    """McNemar's four cells, if the rows that count are independent and weigh the same."""
    if first is None or second is None or design.cluster is not None:
        return None
    inside = first >= 0
    each = design.each[inside]
    if np.ptp(each) > 1e-9 * each.max():
        return None
    cells = np.bincount(3 - 2 * first[inside] - second[inside], design.counts[inside], 4)
    return np.round(cells).astype(float)


def _is_positive(study: Study, model: Model) -> Bools:
    by_code, actual = study.evidence.sides.is_positive, model.rows.actual
    # Comparing spares the copy that widens every code to an index.
    return actual == int(by_code.argmax()) if by_code.sum() == 1 else by_code[actual]


def _row_cells(study: Study, model: Model, asked: Request) -> Ints:
    rows, is_positive = model.rows, _is_positive(study, model)
    if asked.measure.source == "counts" and study.threshold is None and rows.decisions is not None:
        return table_cells(is_positive, study.evidence.sides.flags(rows.actual, rows.decisions))
    return row_cells(study, asked, is_positive, rows.output)


def _of_two(model: Model, asked: Request) -> _Reading:
    study = model.study
    assert isinstance(study, Study)
    asked, is_positive = asked.completed(**fallback_parameters(study)), _is_positive(study, model)
    question, measure = study.question(asked), asked.measure
    cluster = model.rows.cluster if study.clusters else None
    design = two_class_design(question.sample, model.rows.mass, ~is_positive, cluster)
    cells = _row_cells(study, model, asked)
    gradient, outcomes = cell_gradient(question), None
    # How much one row could move it, by going from one end to the other.
    in_play = np.array([1, asked.arguments.get("max_fpr", 1)])  # of each class
    totals = np.maximum(design.class_totals * in_play, design.heaviest)
    swings = (asked.bounds[1] - asked.bounds[0]) / totals
    trials = measure.trials if isinstance(measure, ScoreMeasure) else None
    if trials:
        swings = 1 / (
            trials(question.observed, design.heaviest, **asked.arguments) * design.heaviest
        )
    if isinstance(measure, CountMeasure):
        swings = abs(gradient[::2] - gradient[1::2])
        outcomes = _outcomes(measure, cells) if question.sample.prevalence is None else None
    elif measure.source == "probabilities":
        swings = np.full(2, max(abs(gradient).max(), 1 / design.total))
    influence = Influence(design, gradient[cells], linear_reach(design, swings[:, None]))
    side = Side(influence, is_cautious=measure.source == "counts")
    if measure.source == "scores":
        is_few = bool(trials) or (question.sample.sizes * in_play).min() < _ENOUGH_TO_RANK - 1e-9
        side = Side(
            influence, is_few, _heavy_alarms(question) if measure.depends_on_prevalence else None
        )
    elif isinstance(measure, ProbabilityMeasure) and measure.fit and influence.variance:
        own, z = estimate(study, asked), influence.z(study.confidence_level)
        side = side._replace(widening=max((own.high - own.value) / z / influence.variance**0.5, 1))
    return _Reading(side, outcomes)


def _heavy_alarms(question: Question) -> Reach:
    """Where a negative outweighs a positive, the few at the very top decide, seen or not."""
    sample = question.sample
    cells, top = sample.in_population(sample.weights), 2 * sample.positive_cells

    def reach(added: Floats) -> Interval:
        if added[1] <= added[0]:
            return 0, 0
        alarmed = cells.copy()
        alarmed[top] += added[1] - added[0]
        return abs(question.value - question.request.compute(question.layout(alarmed))), 0

    return reach


def _outcomes(measure: CountMeasure, cells: Ints) -> Ints | None:
    if len(measure.proportions) != 1 or measure.proportions[0].whole not in (
        POSITIVES,
        NEGATIVES,
        ALL,
    ):
        return None
    part, whole = measure.proportions[0]
    return np.array([(x in part.cells) + (x in whole.cells) - 1 for x in Cells._fields])[cells]


def _of_many(model: Model, asked: Request) -> _Reading:
    study, mass = model.view.of(model.rows.whole()), model.rows.each_mass
    if isinstance(study, Study):
        actual, predicted = np.divmod(_row_cells(study, model, request("recall")), 2)
        if asked.measure is ANSWER_RATE and study.may_abstain:
            predicted[model.rows.decisions == len(model.rows.classes.labels)] = 2
        study = ManyStudy.of_two(study, asked.measure is ANSWER_RATE)
        rows = replace(study.evidence, actual=actual, predicted=predicted, mass=mass)
        study = replace(study, evidence=rows)
    study, asked = settle(study, asked)
    if isinstance(asked.measure, TopClassMeasure):
        raise NoIntervalError("No test: each model is right on other rows, so they do not pair.")
    statistic, outcomes = statistic_of(study, asked, study.rows), None
    if isinstance(statistic, RowMean) and statistic.is_share and study.amounts is None:
        outcomes = statistic.per_entry.astype(np.intp)
    influence = statistic.influence(study.row_design)
    return _Reading(Side(influence, asked.measure.source == "counts"), outcomes)


def _sample_of_rows(study: Study, model: Model) -> tuple[Sample, Ints]:
    """With a cell for each row, the positives first, and each cell's row."""
    is_positive, places = _is_positive(study, model), None
    positives = np.flatnonzero(is_positive)
    order = np.concatenate([positives, np.flatnonzero(~is_positive)])
    if study.clusters:
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
    cells = model.rows.mass and model.rows.mass.take(order)
    amounts = np.ones(len(order)) if cells is None else cells.amounts.astype(float)
    squares = None if cells is None else cells.squares
    return Sample(amounts, squares, len(positives), study.mass, None, study.clusters, places), order


def _delong_variance(sample: Sample, gradient: Floats) -> float:
    """Or 0 where there is none to be had."""
    try:
        variance = delong_variance(sample, gradient)
    except NoIntervalError:
        return 0.0
    return variance if variance > 1e-30 else 0.0


def _cluster_freedom(sample: Sample) -> float:
    """One less than the equal clusters that the scarcer class is worth."""
    assert sample.clusters is not None
    return max(float(sample.clusters.worth.min()) - 1, 1)
