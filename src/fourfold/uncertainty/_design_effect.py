"""How much less weighted or clustered rows tell than as many independent, equal ones.

A measure is linearised: each row moves it by its weight times its cell's gradient.
"""

from dataclasses import dataclass

import numpy as np

from fourfold._arrays import Floats
from fourfold.measures._scores import dot
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._cell_sample import CellSample, typical_weight
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._proportions import normal_quantile

# A sample with few errors cannot show how errors cluster or what they weigh. So each estimate of
# a design effect starts from this much of an imagined row in error, which has the cautious one.
PSEUDO_COUNT = 0.5
_TINY = 1e-300  # stands in for the total of a class that has no rows


@dataclass(frozen=True)
class VarianceComponents:
    """A score measure's sampling error, per class, positives first."""

    variances: Floats  # of one row's influence, so that the measure's is variances / sizes
    sizes: Floats  # the independent, equal rows that would give the same error
    mixture: float  # the variance that comes from the classes' shares


def centre(sample: CellSample, gradient: Floats, scale: Floats | None = None) -> Floats:
    """Take each class's mean out of the gradient, in place, and return the means."""
    means = np.zeros(2)
    for side, cells in enumerate(sample.classes):
        if sample.totals[side]:
            means[side] = dot(sample.weights[cells], gradient[cells]) / sample.totals[side]
            gradient[cells] -= means[side]
        if scale is not None:
            gradient[cells] *= scale[side]
    return means


def class_sums(sample: CellSample, sums: Floats, gradient: Floats) -> Floats:
    """The sum of mass times squared gradient in each class."""
    parts = ((sums[cells], gradient[cells]) for cells in sample.classes)
    return np.array([np.einsum("i,i,i->", some, slope, slope) for some, slope in parts])


def spread(
    sample: CellSample, gradient: Floats, free: bool, span: float, level: float
) -> VarianceComponents:
    """`free` says that the classes' shares do not matter, and `span` is the measure's range."""
    totals, sizes = np.maximum(sample.totals, _TINY), np.maximum(sample.sizes, 1e-9)
    # The gradient was taken in the population, whose cells are the sample's rescaled.
    prevalence = sample.prevalence
    scale = None if prevalence is None else np.array([prevalence, 1 - prevalence]) / totals
    means = centre(sample, gradient, scale) * (not free and prevalence is None)
    variances = totals * class_sums(sample, sample.weights, gradient)
    mixture = float(((means * totals) ** 2 / sizes).sum())
    # The imagined row is misplaced by a uniform share of the span, whose mean square is a third.
    stray = PSEUDO_COUNT * span**2 / 3 / sizes**2
    if sample.squares is not None:
        even = variances / sizes + stray
        heaviest = expected_weights(sample.table)[1:3]  # of a badly ranked positive or negative
        stray = np.maximum(stray, stray * (heaviest * sample.sizes / totals) ** 2)
        sizes = sizes * even / (class_sums(sample, sample.squares, gradient) + stray)
    if sample.clusters is not None:
        for cells, mean in zip(sample.classes, means, strict=True):
            gradient[cells] += mean
        inflation = cluster_inflation(sample, gradient, stray, level)
        sizes, mixture = sizes / inflation, mixture * inflation
    return VarianceComponents(variances, sizes, mixture)


def expected_weights(table: WeightSums) -> Floats:
    """For tp, fn, fp and tn on the last axis, what a row may weigh, going by the other three cells.

    It is the typical weight on the same side of the threshold, times the ratio of the classes'
    weights on the other side. That is right if weight goes by class, by score, or by both.
    """
    assert table.weights is not None
    assert table.squares is not None
    typical = typical_weight(table.weights, table.squares)
    means = table.weights / np.maximum(table.rows, 1)
    same_class, same_flag, opposite = (np.arange(4) ^ flip for flip in (1, 2, 3))
    heaviest = typical.max(axis=-1, keepdims=True)

    def first(*options: Floats) -> Floats:
        return np.select([option > 0 for option in options[:-1]], options[:-1], options[-1])

    # Weights that vary within a cell can hide in either average, so the larger is taken.
    ratios = (
        x[..., same_class] / first(x[..., opposite], x[..., same_flag], np.ones(4))
        for x in (means, typical)
    )
    predicted = np.minimum(typical[..., same_flag] * np.maximum(*ratios), heaviest)
    return first(predicted, typical[..., same_class], typical, heaviest)


def cluster_inflation(sample: CellSample, gradient: Floats, stray: Floats, level: float) -> float:
    """What to divide the rows by: the design effect, and Student's allowance for few clusters.

    `stray` is, per class, the squared influence of the imagined row. It counts as though its
    whole cluster erred with it.
    """
    assert sample.clusters is not None
    clusters, totals = sample.clusters, np.maximum(sample.totals, _TINY)
    squares = sample.weights if sample.squares is None else sample.squares
    independent = class_sums(sample, squares, gradient)
    stray = stray * (sample.totals > 0)
    by_class = independent + stray
    if not by_class.any():
        return 1.0

    # A cluster's leverage is its share of each class, by how much that class adds to the error.
    shares = clusters.weights / totals[:, None]
    parts = by_class / by_class.sum()
    if any(
        part > 1e-9 and np.count_nonzero(one) < 2 for part, one in zip(parts, shares, strict=True)
    ):
        raise NoIntervalError("No interval: all the rows of a class are in one cluster.")
    leverage = parts @ shares
    influence = sample.cluster_totals(gradient)
    influence -= leverage * influence.sum()
    rows = clusters.rows
    typical_size = (rows**2).sum(axis=1) / np.maximum(rows.sum(axis=1), 1)
    clustered = (influence**2 / np.maximum(1 - leverage, 1e-9)).sum() + typical_size @ stray
    design_effect = max(1.0, float(clustered / by_class.sum()))

    counts = 1 / np.maximum((shares**2).sum(axis=1), np.finfo(float).eps)
    df = min(1 / (parts**2 / np.maximum(counts - 1, 1)).sum(), max(clusters.size - 1, 1))
    return design_effect * student_allowance(df, level)


def student_allowance(df: float, level: float) -> float:
    """(t / z)²: what to multiply a variance by, if it rests on few degrees of freedom."""
    from scipy.special import stdtrit

    return (float(stdtrit(df, (1 + level) / 2)) / normal_quantile(level)) ** 2
