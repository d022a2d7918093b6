"""The difference between two models on the same rows, by the test that suits the measure."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Bools, Floats, Ints
from fourfold._wording import joined, quoted
from fourfold.analysis._binary_estimates import fallback_parameters
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._gradients import cell_gradient, row_cells
from fourfold.analysis._multi_estimates import settle, statistic_of
from fourfold.analysis._multi_problem import MultiProblem
from fourfold.analysis._predictions import Predictions
from fourfold.errors import InputError
from fourfold.measures._cells import ALL, NEGATIVES, POSITIVES, ConfusionCounts
from fourfold.measures._multi import ANSWER_RATE
from fourfold.measures._records import (
    CountMeasure,
    ProbabilityMeasure,
    ScoreMeasure,
    TopClassMeasure,
)
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.tallies._binary import table_cells
from fourfold.tallies._threads import run_all, threads_for
from fourfold.uncertainty._auc import delong_variance
from fourfold.uncertainty._cell_sample import CellSample
from fourfold.uncertainty._difference import HypothesisTest
from fourfold.uncertainty._estimand import Estimand
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._influence import Influence, Reach, linear_reach
from fourfold.uncertainty._paired import MCNEMAR, Side, linearized, mcnemar, wald
from fourfold.uncertainty._proportions import Interval
from fourfold.uncertainty._rowwise import RowMean
from fourfold.uncertainty._sampling_design import SamplingDesign, two_class_design

_ENOUGH_TO_RANK = 10  # rows in each class


class _RowInfluence(NamedTuple):
    side: Side
    # Per row, for a share of fixed rows: 1 for a success, 0 for a failure, -1 if not among them.
    outcomes: Ints | None = None


def pick_method(spec: MeasureSpec, method: object, methods: tuple[str, ...]) -> str:
    """The first of `methods` unless another of them was asked for."""
    if method is None:
        return methods[0]
    if not isinstance(method, str) or method not in methods:
        raise InputError(
            f"A difference in {spec.name} cannot be tested by {quoted(method)} on these rows. "
            f"Use {joined(map(quoted, methods), 'or')}."
        )
    return method


def paired_test(
    spec: MeasureSpec, first: Predictions, second: Predictions, value: float, method: object
) -> HypothesisTest:
    try:
        return _test(spec, first, second, value, method)
    except NoIntervalError as reason:
        return HypothesisTest(note=str(reason))


def paired_variance(spec: MeasureSpec, first: Predictions, second: Predictions) -> float:
    """Of the difference, from the rows that were seen and as if they were independent."""
    try:
        ours, theirs = (_read(model, spec).side.influence for model in (first, second))
    except NoIntervalError:
        return 0.0
    return replace(
        ours, gradient=ours.gradient - theirs.gradient, jackknife_correction=None
    ).variance


def _read(model: Predictions, spec: MeasureSpec) -> _RowInfluence:
    is_of_two = isinstance(model.problem, BinaryProblem) and not spec.is_multi
    return _of_two(model, spec) if is_of_two else _of_many(model, spec)


def _test(
    spec: MeasureSpec, first: Predictions, second: Predictions, value: float, method: object
) -> HypothesisTest:
    level, problem = first.settings.confidence_level, first.problem
    threads = min(threads_for(len(first.rows.actual)), 2)
    readings = run_all(lambda model: _read(model, spec), (first, second), threads)
    (ours, our_outcomes), (theirs, their_outcomes) = readings
    if isinstance(problem, BinaryProblem) and spec.key == "roc_auc":
        sample, order = _sample_of_rows(problem, first)
        gradient = ours.influence.gradient - theirs.influence.gradient
        variance, methods = _delong_variance(sample, gradient[order]), ["linearized", "delong"]
        if variance and not ours.is_cautious:
            methods = ["delong_t", *methods] if problem.clusters else methods[::-1]
        if (chosen := pick_method(spec, method, tuple(methods))) == "linearized":
            return linearized(value, ours, theirs, level)
        if not variance:
            note = "No test: DeLong's variance is 0 here. The default method allows for that."
            return HypothesisTest(p_value=math.nan if value else 1.0, note=note)
        df = _cluster_df(sample) if chosen == "delong_t" else math.inf
        return wald(value, variance, level, chosen, df)
    cells = _agreement(ours.influence.design, our_outcomes, their_outcomes)
    chosen = pick_method(spec, method, (*(() if cells is None else MCNEMAR), "linearized"))
    if cells is None or chosen == "linearized":
        return linearized(value, ours, theirs, level)
    return mcnemar(cells, chosen, level)


def _agreement(design: SamplingDesign, first: Ints | None, second: Ints | None) -> Floats | None:
    """McNemar's four cells, if the rows that count are independent and weigh the same."""
    if first is None or second is None or design.cluster is not None:
        return None
    inside = first >= 0
    each = design.each[inside]
    if np.ptp(each) > 1e-9 * each.max():
        return None
    cells = np.bincount(3 - 2 * first[inside] - second[inside], design.counts[inside], 4)
    return np.round(cells).astype(float)


def _is_positive(problem: BinaryProblem, model: Predictions) -> Bools:
    by_code, actual = problem.evidence.sides.is_positive, model.rows.actual
    # Comparing spares the copy that widens every code to an index.
    return actual == int(by_code.argmax()) if by_code.sum() == 1 else by_code[actual]


def _row_cells(problem: BinaryProblem, model: Predictions, spec: MeasureSpec) -> Ints:
    rows, is_positive = model.rows, _is_positive(problem, model)
    if spec.measure.source == "counts" and problem.threshold is None and rows.decisions is not None:
        return table_cells(is_positive, problem.evidence.sides.flags(rows.actual, rows.decisions))
    return row_cells(problem, spec, is_positive, rows.output)


def _of_two(model: Predictions, spec: MeasureSpec) -> _RowInfluence:
    problem = model.problem
    assert isinstance(problem, BinaryProblem)
    spec, is_positive = spec.completed(**fallback_parameters(problem)), _is_positive(problem, model)
    estimand, measure = problem.estimand(spec), spec.measure
    cluster = model.rows.cluster if problem.clusters else None
    design = two_class_design(estimand.sample, model.rows.sums, ~is_positive, cluster)
    cells = _row_cells(problem, model, spec)
    gradient, outcomes = cell_gradient(estimand), None
    # How much one row could move it, by going from one end to the other.
    in_play = np.array([1, spec.arguments.get("max_fpr", 1)])  # of each class
    totals = np.maximum(design.class_totals * in_play, design.heaviest)
    swings = (spec.bounds[1] - spec.bounds[0]) / totals
    trials = measure.trials if isinstance(measure, ScoreMeasure) else None
    if trials:
        swings = 1 / (
            trials(estimand.observed, design.heaviest, **spec.arguments) * design.heaviest
        )
    if isinstance(measure, CountMeasure):
        swings = abs(gradient[::2] - gradient[1::2])
        outcomes = _outcomes(measure, cells) if estimand.sample.prevalence is None else None
    elif measure.source == "probabilities":
        swings = np.full(2, max(abs(gradient).max(), 1 / design.total))
    influence = Influence(design, gradient[cells], linear_reach(design, swings[:, None]))
    side = Side(influence, is_cautious=measure.source == "counts")
    if measure.source == "scores":
        is_few = bool(trials) or (estimand.sample.sizes * in_play).min() < _ENOUGH_TO_RANK - 1e-9
        side = Side(
            influence, is_few, _heavy_alarms(estimand) if measure.depends_on_prevalence else None
        )
    elif isinstance(measure, ProbabilityMeasure) and measure.fit and influence.variance:
        own, z = problem.estimate(spec), influence.z(problem.confidence_level)
        side = side._replace(widening=max((own.high - own.value) / z / influence.variance**0.5, 1))
    return _RowInfluence(side, outcomes)


def _heavy_alarms(estimand: Estimand) -> Reach:
    """Where a negative outweighs a positive, the few at the very top decide, seen or not."""
    sample = estimand.sample
    cells, top = sample.in_population(sample.weights), 2 * sample.positive_cells

    def reach(added: Floats) -> Interval:
        if added[1] <= added[0]:
            return 0, 0
        alarmed = cells.copy()
        alarmed[top] += added[1] - added[0]
        return abs(estimand.value - estimand.spec.compute(estimand.layout(alarmed))), 0

    return reach


def _outcomes(measure: CountMeasure, cells: Ints) -> Ints | None:
    if len(measure.proportions) != 1 or measure.proportions[0].whole not in (
        POSITIVES,
        NEGATIVES,
        ALL,
    ):
        return None
    part, whole = measure.proportions[0]
    return np.array([(x in part.cells) + (x in whole.cells) - 1 for x in ConfusionCounts._fields])[
        cells
    ]


def _of_many(model: Predictions, spec: MeasureSpec) -> _RowInfluence:
    problem, sums = model.settings.of(model.rows.whole()), model.rows.row_sums
    if isinstance(problem, BinaryProblem):
        actual, predicted = np.divmod(_row_cells(problem, model, parse_measure("recall")), 2)
        if spec.measure is ANSWER_RATE and problem.may_abstain:
            predicted[model.rows.decisions == len(model.rows.classes.labels)] = 2
        problem = MultiProblem.of_two(problem, spec.measure is ANSWER_RATE)
        rows = replace(problem.evidence, actual=actual, predicted=predicted, sums=sums)
        problem = replace(problem, evidence=rows)
    assert isinstance(problem, MultiProblem)
    problem, spec = settle(problem, spec)
    if isinstance(spec.measure, TopClassMeasure):
        raise NoIntervalError("No test: each model is right on other rows, so they do not pair.")
    statistic, outcomes = statistic_of(problem, spec, problem.rows), None
    if isinstance(statistic, RowMean) and statistic.is_share and problem.amounts is None:
        outcomes = statistic.per_entry.astype(np.intp)
    influence = statistic.influence(problem.row_design)
    return _RowInfluence(Side(influence, spec.measure.source == "counts"), outcomes)


def _sample_of_rows(problem: BinaryProblem, model: Predictions) -> tuple[CellSample, Ints]:
    """With a cell for each row, the positives first, and each cell's row."""
    is_positive, places = _is_positive(problem, model), None
    positives = np.flatnonzero(is_positive)
    order = np.concatenate([positives, np.flatnonzero(~is_positive)])
    if problem.clusters:
        places = np.empty_like(order)
        places[order] = np.arange(len(order))
    cells = model.rows.sums and model.rows.sums.take(order)
    amounts = np.ones(len(order)) if cells is None else cells.amounts.astype(float)
    squares = None if cells is None else cells.squares
    return CellSample(
        amounts, squares, len(positives), problem.sums, None, problem.clusters, places
    ), order


def _delong_variance(sample: CellSample, gradient: Floats) -> float:
    """Or 0 where there is none to be had."""
    try:
        variance = delong_variance(sample, gradient)
    except NoIntervalError:
        return 0.0
    return variance if variance > 1e-30 else 0.0


def _cluster_df(sample: CellSample) -> float:
    """One less than the equal clusters that the scarcer class is worth."""
    assert sample.clusters is not None
    return max(float(sample.clusters.effective_n.min()) - 1, 1)
