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

# DeLong's variance is estimated from the misranked rows, and is often far too small unless the
# smaller class has enough effective rows n, and enough misranked ones: n min(AUC, 1 - AUC).
_ENOUGH_ROWS = 200
_ENOUGH_MISRANKED = 10
_LEAST_ACCURATE_VARIANCE = 1e-7  # below this, a difference of moments loses too many digits
_UNSEEN_LOSS = 2 / 3
_NO_VARIANCE = "No interval: DeLong's variance is 0 here. The default method allows for that."


def is_large(auc: float, components: VarianceComponents) -> bool:
    """Whether the sample has enough misranked rows for DeLong's variance to be trusted."""
    rows = components.sizes.min()
    is_enough = rows >= _ENOUGH_ROWS and rows * min(auc, 1 - auc) >= _ENOUGH_MISRANKED
    return bool(is_enough and components.variances.any())


def default_interval(
    auc: float, sample: CellSample, components: VarianceComponents, level: float
) -> tuple[str, Interval]:
    """Choose `delong_logit` if the sample is large and it allows for unseen rows already."""
    if is_large(auc, components):
        low, high = delong_logit(auc, sample, components, level)
        unseen = unseen_share(components.sizes.min(), (1 - level) / 2)
        if auc - low >= unseen * auc and high - auc >= unseen * (1 - auc):
            return "delong_logit", (low, high)
    return "delong_guarded", delong_guarded(auc, sample, components, level)


def unseen_share(rows: Any, chance: float) -> Any:
    """Return the share of a class that a sample of `rows` misses altogether with this chance.

    It is 1 - chance^(1 / rows), Clopper and Pearson's (1934) upper limit for a count of 0.
    """
    return -np.expm1(math.log(chance) / rows)


def guarded(auc: float, margin: float, unseen: float) -> Interval:
    """Return this project's own interval for an area whose Wald interval is auc +- `margin`.

    Each limit is the outermost of three:

        expit(logit(auc) -+ margin / (auc (1 - auc)))
        auc (1 - margin / (3 auc))^3, and the same for 1 - auc
        auc (1 - unseen), and the same for 1 - auc

    The second is Wald's interval on the cube-root scale. Unlike the logit's, it comes close enough
    to 1 when one or two rows hold all the error. The third is what an unseen share could do.
    """
    lows, highs = [auc * (1 - unseen)], [1 - (1 - auc) * (1 - unseen)]
    if 0 < auc < 1:
        low, high = _logit_limits(auc, margin)
        lows += [low, auc * max(1 - margin / (3 * auc), 0) ** 3]
        highs += [high, 1 - (1 - auc) * max(1 - margin / (3 * (1 - auc)), 0) ** 3]
    return min(lows), max(highs)


def delong_guarded(
    auc: float, sample: CellSample, components: VarianceComponents, level: float
) -> Interval:
    """Return the `guarded` interval on DeLong's variance.

    No variance can show a small group of cases that the sample lacks. So the limits allow for the
    `unseen_share` of the smaller class being ranked wholly wrongly, or wholly rightly.
    """
    unseen = unseen_share(components.sizes.min(), (1 - level) / 2)
    try:
        error = _error_of(sample, components)
    except NoIntervalError:
        error = 0
    return guarded(auc, normal_quantile(level) * error, unseen)


def delong(auc: float, sample: CellSample, gradient: Floats, level: float) -> Interval:
    """Return AUC +- z sqrt(V), with V from `delong_variance` (DeLong et al. 1988)."""
    margin = normal_quantile(level) * _standard_error(delong_variance(sample, gradient))
    return auc - margin, auc + margin


def delong_variance(sample: CellSample, gradient: Floats) -> float:
    """Return the variance of an AUC, or of a paired difference of two. Centres `gradient` in place.

    Let u be a row's weight times its gradient, centred within its class. For independent rows, with
    Kish's effective size n in each class (DeLong, DeLong and Clarke-Pearson 1988):

        V = sum over the two classes of n / (n - 1) sum(u^2)

    For K clusters, of which K1 hold positives and K0 negatives, let a and b be a cluster's sums of
    u over its positives and over its negatives (Obuchowski 1997):

        V = K1 / (K1 - 1) sum(a^2) + K0 / (K0 - 1) sum(b^2) + 2 K / (K - 1) sum(a b)
    """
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
    auc: float, sample: CellSample, components: VarianceComponents, level: float
) -> Interval:
    """Return the interval from DeLong's (1988) variance on the logit scale.

        expit(logit(AUC) +- z se / (AUC (1 - AUC)))
        se^2 = sum over the two classes of n / (n - 1) variance / size

    The variances and sizes are those of `components`, and n is Kish's effective size.
    """
    error = _error_of(sample, components)
    if not 0 < auc < 1:  # rounding can cause this if the misranked rows have tiny weights
        raise NoIntervalError(_NO_VARIANCE)
    return _logit_limits(auc, normal_quantile(level) * error)


def _error_of(sample: CellSample, components: VarianceComponents) -> float:
    return _standard_error((components.variances / components.sizes) @ _bessel(sample.sizes))


def _logit_limits(auc: float, margin: float) -> Interval:
    factor = math.exp(-margin / (auc * (1 - auc)))
    return auc * factor / (auc * factor + 1 - auc), auc / (auc + (1 - auc) * factor)


def newcombe(auc: float, components: VarianceComponents, level: float) -> Interval:
    """Return Newcombe's score interval (2006, method 5), on Hanley and McNeil's variance.

    For effective sizes m and n, with N = (m + n) / 2, it holds every area t with

        (AUC - t)^2 <= z^2 t (1 - t) (1 + (N - 1) ((1 - t) / (2 - t) + t / (1 + t))) / (m n)
    """
    positives, negatives = components.sizes.tolist()
    z = normal_quantile(level)
    others = max((positives + negatives) / 2 - 1, 0)  # N - 1

    def is_plausible(area: float) -> bool:
        shape = (1 - area) / (2 - area) + area / (1 + area)
        variance = area * (1 - area) * (1 + others * shape) / (positives * negatives)
        return bool((auc - area) ** 2 <= z**2 * variance)

    return boundary(is_plausible, auc, 0), boundary(is_plausible, auc, 1)


def delong_newcombe(
    auc: float, sample: CellSample, components: VarianceComponents, level: float
) -> Interval:
    """Return the lesser low and the greater high of `delong_logit` and `newcombe`.

    Where DeLong's method gives no interval, it is Newcombe's. The combination is this project's.
    """
    low, high = newcombe(auc, components, level)
    try:
        other_low, other_high = delong_logit(auc, sample, components, level)
    except NoIntervalError:
        return low, high
    return min(low, other_low), max(high, other_high)


def influence_guarded(
    auc: float, variance: float, shares: Floats, sizes: Floats, level: float, is_unbiased: bool
) -> Interval:
    """Return the `guarded` interval for a mean of areas, from the variance of the rows' influences.

    Class k has the share w of the mean, and the effective size n, so it adds about w^2 / n of the
    variance. Unless that `is_unbiased`, the variance is divided by the mean of (n - 1) / n in those
    proportions. A class of under three rows too often shows no variance, so it adds the most that
    it could: auc (1 - auc) w^2 / n.

    Unseen rows may be in any one class, or spread over all. Their `unseen_share` is at a chance of
    1 - level, which is about 3 / n at 95% (the rule of three). Each is taken to lose two thirds of
    its pairs, where a mislabelled row loses about half.
    """
    parts, has_variance = shares**2 / sizes, sizes >= 3 - 1e-9
    if has_variance.any() and not is_unbiased:
        variance /= np.average(1 - 1 / sizes[has_variance], weights=parts[has_variance])
    variance += auc * (1 - auc) * parts[~has_variance].sum()
    in_one = (shares * unseen_share(sizes, 1 - level)).max()
    unseen = max(in_one, unseen_share(1 / parts.sum(), 1 - level))
    margin = normal_quantile(level) * math.sqrt(variance)
    return guarded(auc, margin, _UNSEEN_LOSS * unseen)


def _bessel(sizes: Floats) -> Floats:
    """Return Bessel's correction, n / (n - 1), for each size."""
    if sizes.min() < 1.001:
        raise NoIntervalError("No interval: DeLong's method needs two rows or clusters per class.")
    return sizes / (sizes - 1)


def _standard_error(variance: Any) -> float:
    if not variance > 1e-30:  # anything smaller is rounding error
        raise NoIntervalError(_NO_VARIANCE)
    return math.sqrt(variance)


def of_moments(moments: Moments, level: float) -> Estimate | None:
    """Estimate the AUC by `default_interval` from rank moments, for independent, unweighted rows.

    Return None unless the sample is large and the moments are exact enough.
    """
    sizes, auc = np.array(moments[:2]), moments.auc
    components = VarianceComponents(np.array(moments.variances), sizes, 0)
    if not is_large(auc, components) or min(moments.variances) < _LEAST_ACCURATE_VARIANCE:
        return None
    sample = CellSample(sizes, None, 1, WeightSums(sizes))
    method, (low, high) = default_interval(auc, sample, components, level)
    return Estimate(auc, float(low), float(high), level, method)
