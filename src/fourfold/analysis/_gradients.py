"""How each row moves a two-class measure."""

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.analysis._binary_problem import Study
from fourfold.measures._cells import Cells
from fourfold.measures._forecasts import Forecasts
from fourfold.measures._records import ProbabilityMeasure, ScoreMeasure
from fourfold.measures._registry import Request
from fourfold.measures._roc_steps import Staircase
from fourfold.tallies._binary import table_cells
from fourfold.uncertainty._design_effect import centre
from fourfold.uncertainty._estimand import Question
from fourfold.uncertainty._tables import count_gradient


def row_cells(study: Study, asked: Request, is_positive: Bools, output: Array) -> Ints:
    """The cell of the study's question that each row is in, by its score."""
    if isinstance(asked.measure, ScoreMeasure):
        return study.ranking.step_cells(is_positive, output)
    if isinstance(asked.measure, ProbabilityMeasure):
        return study.evidence.score_cells(is_positive, output)
    threshold = np.nan if study.threshold is None else study.threshold
    return table_cells(is_positive, study.ranking.scale.flags(output, threshold))


def cell_gradient(question: Question) -> Floats:
    """By each cell's weight, or by its share of the population if a prevalence matters."""
    asked, observed, sample = question.request, question.observed, question.sample
    measure = asked.measure
    if isinstance(measure, ProbabilityMeasure):
        assert isinstance(observed, Forecasts)
        return measure.gradient(observed, observed)
    if isinstance(measure, ScoreMeasure):
        assert isinstance(observed, Staircase)
        gradient = measure.gradient(observed, **asked.arguments)
    else:
        cells = np.array(observed, float)
        row = cells.sum() / max(sample.sizes.sum(), 1)
        gradient = count_gradient(lambda x: asked.compute(Cells.along_last_axis(x)), cells, row)
    if not measure.depends_on_prevalence:
        centre(sample, gradient)
    return gradient
