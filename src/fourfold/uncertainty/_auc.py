"""Intervals for the area under the ROC curve."""

import math
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold.tallies._moments import Moments
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._cell_sample import CellSample
from fourfold.uncertainty._design_effect import VarianceComponents, centre, class_sums
from fourfold.uncertainty._estimate import Estimate, NoIntervalError
from fourfold.uncertainty._proportions import Interval, boundary, normal_quantile

# DeLong's variance rests on the rows that are out of order. With fewer rows than these in a
# class, or fewer rows' worth of disorder, it is too often far too small.
_ENOUGH_ROWS = 200
_ENOUGH_DISORDER = 10
_LEAST_EXACT = 1e-7  # of a variance that was taken as a difference of moments
_NO_VARIANCE = "No interval: DeLong's variance is 0 here. The default method allows for that."


def default_method(auc: float, spread: VarianceComponents) -> str:
    rows = spread.sizes.min()
    is_enough = rows >= _ENOUGH_ROWS and rows * min(auc, 1 - auc) >= _ENOUGH_DISORDER
    return "delong_logit" if is_enough and spread.variances.any() else "delong_newcombe"


def delong(auc: float, sample: CellSample, gradient: Floats, level: float) -> Interval:
    margin = normal_quantile(level) * _standard_error(delong_variance(sample, gradient))
    return auc - margin, auc + margin


def delong_variance(sample: CellSample, gradient: Floats) -> float:
    """DeLong, DeLong and Clarke-Pearson 1988, or Obuchowski 1997 for clusters, as published."""
    centre(sample, gradient)
    if sample.clusters is None:
        squares = sample.weights if sample.squares is None else sample.squares
        variance = class_sums(sample, squares, gradient) @ _bessel(sample.sizes)
    else:
        is_positive = np.arange(len(gradient)) < sample.positive_cells
        sums = np.array(
            [sample.cluster_totals(gradient * side) for side in (is_positive, ~is_positive)]
        )
        variance = (sums**2).sum(axis=1) @ _bessel(np.count_nonzero(sample.clusters.rows, axis=1))
        variance += 2 * (sums[0] @ sums[1]) * _bessel(np.array([sample.clusters.size]))[0]
    return float(variance)


def delong_logit(
    auc: float, sample: CellSample, spread: VarianceComponents, level: float
) -> Interval:
    error = _standard_error((spread.variances / spread.sizes) @ _bessel(sample.sizes))
    if not 0 < auc < 1:  # by rounding, where the rows out of order weigh next to nothing
        raise NoIntervalError(_NO_VARIANCE)
    factor = math.exp(-normal_quantile(level) * error / (auc * (1 - auc)))
    return auc * factor / (auc * factor + 1 - auc), auc / (auc + (1 - auc) * factor)


def newcombe(auc: float, spread: VarianceComponents, level: float) -> Interval:
    """Newcombe 2006, method 5: a score interval on a symmetric Hanley-McNeil variance."""
    positives, negatives = spread.sizes.tolist()
    z, others = normal_quantile(level), max((positives + negatives) / 2 - 1, 0)

    def is_plausible(area: float) -> bool:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        variance = area * (1 - area) * (1 + others * shape) / (positives * negatives)
        return bool((auc - area) ** 2 <= z**2 * variance)

    return boundary(is_plausible, auc, 0), boundary(is_plausible, auc, 1)


def delong_newcombe(
    auc: float, sample: CellSample, spread: VarianceComponents, level: float
) -> Interval:
    low, high = newcombe(auc, spread, level)
    try:
        other_low, other_high = delong_logit(auc, sample, spread, level)
    except NoIntervalError:
        return low, high
    return min(low, other_low), max(high, other_high)


def _bessel(sizes: Floats) -> Floats:
    if sizes.min() < 1.001:
        raise NoIntervalError("No interval: DeLong's method needs two rows or clusters per class.")
    return sizes / (sizes - 1)


def _standard_error(variance: Any) -> float:
    if not variance > 1e-30:  # what rounding leaves of a variance of 0
        raise NoIntervalError(_NO_VARIANCE)
    return math.sqrt(variance)


def of_moments(moments: Moments, level: float) -> Estimate | None:
    """The default estimate for independent, equal rows, if the sample is a large one."""
    sizes, auc = np.array(moments[:2]), moments.auc
    spread = VarianceComponents(np.array(moments.variances), sizes, 0)
    if default_method(auc, spread) != "delong_logit" or min(moments.variances) < _LEAST_EXACT:
        return None
    low, high = delong_logit(auc, CellSample(sizes, None, 1, WeightSums(sizes)), spread, level)
    return Estimate(auc, low, high, level, "delong_logit")
