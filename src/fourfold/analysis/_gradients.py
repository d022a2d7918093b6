"""How each row moves a two-class measure."""

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._forecasts import Forecasts
from fourfold.measures._records import ProbabilityMeasure, ScoreMeasure
from fourfold.measures._registry import MeasureSpec
from fourfold.measures._roc_steps import RocSteps
from fourfold.tallies._binary import table_cells
from fourfold.uncertainty._design_effect import centre
from fourfold.uncertainty._estimand import Estimand
from fourfold.uncertainty._tables import count_gradient


def row_cells(problem: BinaryProblem, spec: MeasureSpec, is_positive: Bools, output: Array) -> Ints:
    """The cell of the study's question that each row is in, by its score."""
    if isinstance(spec.measure, ScoreMeasure):
        return problem.ranking.step_cells(is_positive, output)
    if isinstance(spec.measure, ProbabilityMeasure):
        return problem.evidence.score_cells(is_positive, output)
    threshold = np.nan if problem.threshold is None else problem.threshold
    return table_cells(is_positive, problem.ranking.scale.flags(output, threshold))


def cell_gradient(estimand: Estimand) -> Floats:
    """By each cell's weight, or by its share of the population if a prevalence matters."""
    spec, observed, sample = estimand.spec, estimand.observed, estimand.sample
    measure = spec.measure
    if isinstance(measure, ProbabilityMeasure):
        assert isinstance(observed, Forecasts)
        return measure.gradient(observed, observed)
    if isinstance(measure, ScoreMeasure):
        assert isinstance(observed, RocSteps)
        gradient = measure.gradient(observed, **spec.arguments)
    else:
        cells = np.array(observed, float)
        row = cells.sum() / max(sample.sizes.sum(), 1)
        gradient = count_gradient(
            lambda x: spec.compute(ConfusionCounts.along_last_axis(x)), cells, row
        )
    if not measure.depends_on_prevalence:
        centre(sample, gradient)
    return gradient
