"""Intervals for the count measures."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._arrays import Floats
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._records import CountMeasure, Proportion
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._cell_sample import CellSample, typical_weight
from fourfold.uncertainty._design_effect import PSEUDO_COUNT, cluster_inflation, expected_weights
from fourfold.uncertainty._proportions import (
    BINOMIAL_METHODS,
    Binomial,
    Interval,
    koopman,
    mover,
    normal_quantile,
    wilson_limit,
)

Statistic = Callable[[Any], Any]  # of the sample's cells, along the last axis

_LATTICE = np.array(list(itertools.product((-1, -0.5, 0, 0.5, 1), repeat=3)))
_ZOOMS = (1, 0.4, 0.15, 0.05, 0.015)


@dataclass(frozen=True, eq=False)
class EffectiveTable:
    """The cells as `counts` of independent rows, each weighing its cell's `scale`."""

    measure: CountMeasure
    statistic: Statistic
    counts: Floats
    scales: Floats
    level: float

    @classmethod
    def of(
        cls, measure: CountMeasure, statistic: Statistic, sample: CellSample, level: float
    ) -> "EffectiveTable":
        scales = _scales(sample.weights, sample.squares, sample.table)
        counts = sample.weights / scales
        if sample.clusters is not None:
            gradient = count_gradient(statistic, sample.weights, scales)
            stray = PSEUDO_COUNT * ((scales * gradient) ** 2).reshape(2, 2).sum(axis=1)
            counts = counts / cluster_inflation(sample, gradient, stray, level)
        return cls(measure, statistic, counts, scales, level)

    def grown(self, positives: float, negatives: float) -> "EffectiveTable":
        """The same rates from so many times the rows of each class."""
        factors = np.repeat([positives, negatives], 2)
        return replace(self, counts=self.counts * factors, scales=self.scales / factors)

    def interval(self, method: str) -> Interval:
        z = normal_quantile(self.level)
        if method == "propagated":
            return _propagated(self, z)
        (first, odds_factor), *others = (
            _binomial(self.counts, self.scales, one) for one in self.measure.proportions
        )
        if method == "koopman":
            return koopman(first, others[0][0], self.level)
        if method == "mover":
            low, high = mover(first, others[0][0], z, z)
        else:
            limits = BINOMIAL_METHODS[method](first, self.level)
            low, high = (_with_odds(odds_factor, limit) for limit in limits)
        return self.measure.link(low), self.measure.link(high)


def count_gradient(statistic: Statistic, cells: Floats, row_weights: Floats | float) -> Floats:
    """By a step along the imaginary axis, exact to rounding. An empty cell gets half a row."""
    filled = np.where(cells > 0, cells, PSEUDO_COUNT * row_weights)
    steps = 1e-20 * filled
    return np.asarray(statistic(filled + 1j * np.diag(steps)).imag / steps)


def wilson_for_each(
    measure: CountMeasure, tables: WeightSums, level: float
) -> tuple[Floats, Floats]:
    """A proportion's default limits for many tables at once, of rows that are not clustered."""
    weights = tables.amounts.astype(float)
    scales = _scales(weights, tables.squares, tables)
    counts, odds_factor = _binomial(weights / scales, scales, measure.proportions[0])
    z = normal_quantile(level)
    with np.errstate(invalid="ignore"):
        low, high = (wilson_limit(counts.share, counts.trials, side) for side in (-z, z))
    return measure.link(_with_odds(odds_factor, low)), measure.link(_with_odds(odds_factor, high))


def _with_odds(factor: Any, share: Any) -> Any:
    return factor * share / (factor * share + (1 - share))


def _binomial(counts: Floats, scales: Floats, proportion: Proportion) -> tuple[Binomial, Any]:
    """A proportion's effective counts, and the factor that turns their odds into its own."""
    inside = [cell in proportion.part.cells for cell in ConfusionCounts._fields]
    whole = [cell in proportion.whole.cells for cell in ConfusionCounts._fields]
    effective, typical = [], []
    for cells in (np.array(inside), np.logical_xor(whole, inside)):
        count, scale = counts[..., cells], scales[..., cells]
        padded = (count + PSEUDO_COUNT) * scale
        typical.append((padded * scale).sum(axis=-1) / padded.sum(axis=-1))
        effective.append((count * scale).sum(axis=-1) / typical[-1])
    return Binomial(*effective), typical[0] / typical[1]


def _scales(weights: Floats, squares: Floats | None, table: WeightSums) -> Floats:
    """What one row weighs in each cell, allowing for heavy rows that a sparse cell has not met."""
    if squares is None:
        return np.ones(4)
    expected = expected_weights(table)
    padded = (squares + expected**2) / (weights + expected)
    return np.maximum(typical_weight(weights, squares), padded)


def _propagated(table: EffectiveTable, z: float) -> Interval:
    """The measure's extremes when prevalence, tpr and fpr move to Wilson limits that share one z.

    The three z's lie on a sphere, which is searched on a lattice that closes in on each extreme.
    """
    tp, fn, fp, tn = table.counts
    trials = np.array([tp + fn + fp + tn, tp + fn, fp + tn])
    shares = np.divide([tp + fn, tp, fp], trials, out=np.zeros(3), where=trials > 0)
    signs, best, sides = np.array([[1], [-1]]), np.zeros((2, 1, 3)), np.arange(2)
    for zoom in _ZOOMS:
        with np.errstate(all="ignore"):
            points = best + zoom * _LATTICE
            points /= np.sqrt((points**2).sum(axis=-1, keepdims=True))
            prevalence, tpr, fpr = np.moveaxis(wilson_limit(shares, trials, z * points), -1, 0)
            cells = ConfusionCounts.at_rates(prevalence, tpr, fpr)
        values = table.statistic(np.stack(cells, axis=-1) * table.scales)
        extreme = np.where(np.isnan(values), np.inf, signs * values).argmin(axis=1)
        best = points[sides, extreme][:, None]
    low, high = values[sides, extreme]
    return low, high
