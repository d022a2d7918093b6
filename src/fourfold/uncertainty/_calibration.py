"""Intervals for the probability measures."""

import math

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold.measures._forecasts import BINS, Forecasts
from fourfold.measures._logistic import Fit
from fourfold.measures._records import ProbabilityMeasure
from fourfold.tallies._kernels import sums_by
from fourfold.uncertainty._cell_sample import CellSample, typical_weight
from fourfold.uncertainty._influence import Influence, linear_reach
from fourfold.uncertainty._proportions import Interval, normal_quantile
from fourfold.uncertainty._sampling_design import SamplingDesign, two_class_design

_MEAN_ABSOLUTE_NOISE = math.sqrt(2 / math.pi)
_CLEAR_GAP = 3  # standard errors, past which chance could not have turned a bin's sign


def probability_interval(
    measure: ProbabilityMeasure,
    value: float,
    forecasts: Forecasts,
    sample: CellSample,
    level: float,
) -> Interval:
    design = _design(sample)
    cells = slice(None) if sample.row_cells is None else sample.row_cells
    unseen = measure.gradient(forecasts, forecasts.unseen(design.counts.sum())).reshape(2, 2)
    gradient = measure.gradient(forecasts, forecasts)[cells]
    influence = Influence(design, gradient, linear_reach(design, unseen))
    if measure.fit is not None:
        margin = influence.z(level) * math.sqrt(
            max(
                influence.variance,
                _fitted_variance(measure.fit(forecasts), forecasts, design, cells),
            )
        )
        return value - margin, value + margin
    below, above = influence.margins(level)
    if measure.is_flattered_by_resampling:
        below += _excess_error(
            forecasts, design, cells, influence.z(level) / normal_quantile(level)
        )
    return value - below, value + above


def _design(sample: CellSample) -> SamplingDesign:
    """The entries are the cells, or the rows if they are clustered."""
    if sample.clusters is not None:
        clusters = sample.clusters
        return two_class_design(sample, clusters.tally.sums, ~clusters.is_positive, clusters.of_row)
    is_negative = np.arange(len(sample.weights)) >= sample.positive_cells
    return two_class_design(sample, sample, is_negative, None)


def _fitted_variance(
    fit: Fit, forecasts: Forecasts, design: SamplingDesign, cells: Ints | slice
) -> float:
    """The variance if each row's outcome were drawn afresh from the fitted line."""
    leverage, residuals = fit.influence(forecasts.logits, forecasts.positive_cells)
    return float((_redrawn(design, abs(residuals)[cells]) * leverage[cells] ** 2).sum())


def _redrawn(design: SamplingDesign, other: Floats) -> Floats:
    """Per entry, the expected squared weighted residual, if the other class has this chance."""
    squares = design.weights * design.each
    typical = typical_weight(*(sums_by(design.stratum, x, 2) for x in (design.weights, squares)))
    ratio = np.divide(typical[::-1], typical, out=np.ones(2), where=typical.all())[design.stratum]
    return np.asarray(squares * other * (1 - other) * (other + (1 - other) * ratio))


def _excess_error(
    forecasts: Forecasts, design: SamplingDesign, cells: Ints | slice, inflation: float
) -> float:
    """What chance may have added to the calibration error, in bins whose gap it could explain."""
    bins, residuals = forecasts.even_bins[cells], forecasts.residuals()[cells]
    seen = sums_by(bins, design.weights * design.each * residuals**2, BINS)
    stated = sums_by(bins, _redrawn(design, abs(residuals)), BINS)
    noise = inflation * np.sqrt(np.maximum(seen, stated)) / design.total
    return float(_MEAN_ABSOLUTE_NOISE * noise[abs(forecasts.gaps) < _CLEAR_GAP * noise].sum())
