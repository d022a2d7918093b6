"""The bootstrap, which resamples a tally's cells or its whole clusters."""

from collections.abc import Callable, Iterator
from functools import cache
from statistics import NormalDist
from typing import Any

import numpy as np

from fourfold._arrays import Array, Floats
from fourfold.tallies._threads import run_all, threads_for
from fourfold.uncertainty._cell_sample import CellSample, effective_count, typical_weight
from fourfold.uncertainty._estimate import NoIntervalError
from fourfold.uncertainty._proportions import Interval, normal_quantile

_CELLS_PER_BATCH = 1 << 20
_MANY_CELLS = 4000  # from this many filled cells, the Poisson bootstrap is used
_CELLS_IN_CACHE = 1 << 17
_PER_SEED = 100  # resamples per random stream, fixed so that threads do not change the draws
_TABULATED = 48  # whole Poisson means below this are drawn from a table
_QUANTILES = 1 << 13  # the table's entries for each mean
_LEAST_DEFINED = 0.9  # the share of the resamples in which the measure must be defined


def resamples_of(sample: CellSample, resamples: int, seed: int) -> Iterator[Floats]:
    """Yield batches of resampled cell weights, with one resample in each row."""
    random = np.random.default_rng(seed)
    clusters = sample.clusters.size if sample.clusters else 0
    batch = max(_CELLS_PER_BATCH // max(len(sample.weights), clusters), 1)
    sizes = [min(batch, resamples - start) for start in range(0, resamples, batch)]
    if clusters:
        table = sample.cluster_table()
        for size in sizes:
            yield (table @ times_drawn(random, clusters, size).T).T
        return
    # Drawing a weighted cell as its effective count of equal rows keeps its mean and variance.
    weights = sample.weights
    counts = weights if sample.squares is None else effective_count(weights, sample.squares)
    filled = np.flatnonzero(counts)
    counts, scales = counts[filled], weights[filled] / counts[filled]
    for size in sizes:
        cells = np.zeros((size, len(weights)))
        cells[:, filled] = (
            random.multinomial(round(counts.sum()), counts / counts.sum(), size) * scales
        )
        yield cells


@cache
def _poisson_quantiles() -> Array:
    """Tabulate evenly spaced Poisson quantiles for each whole mean, flattened."""
    counts = np.arange(4 * _TABULATED)
    log_factorials = np.r_[0, np.log(counts[1:]).cumsum()]
    shares = (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    chances = (np.exp(counts * np.log(x) - x - log_factorials) for x in range(1, _TABULATED))
    rows = [np.zeros(_QUANTILES), *(one.cumsum().searchsorted(shares) for one in chances)]
    return np.concatenate(rows).astype(np.uint8)


def _poisson_bootstrap(
    statistic: Callable[[Floats], Any], sample: CellSample, resamples: int, seed: int
) -> Floats:
    """Return the statistic in each resample of a Poisson bootstrap (Hanley and MacGibbon 2006).

    Each cell's count is an independent Poisson draw, so most can be looked up in a table. With many
    rows, that makes no practical difference from the multinomial bootstrap.
    """
    weights, quantiles = sample.weights, _poisson_quantiles()
    counts = weights if sample.squares is None else effective_count(weights, sample.squares)
    is_tabulated = (abs(counts - counts.round()) < 1e-9) & (counts < _TABULATED - 0.5)
    starts = np.where(is_tabulated, counts.round(), 0).astype(np.intp) * _QUANTILES
    others = np.flatnonzero(~is_tabulated)
    scales = None if sample.squares is None else typical_weight(weights, sample.squares)
    batch = max(_CELLS_IN_CACHE // len(weights), 1)

    def draw(first: int) -> Floats:
        random, values = np.random.default_rng([seed, first]), []
        for start in range(first, min(first + _PER_SEED, resamples), batch):
            size = min(batch, first + _PER_SEED - start, resamples - start)
            # Each 64-bit word gives four 16-bit indices into the table.
            needed = size * len(weights)
            bits = random.bit_generator.random_raw((needed + 3) // 4).view("<u2")
            picks = bits[:needed].reshape(size, -1) & (_QUANTILES - 1)
            cells = quantiles.take(starts + picks).astype(float)
            cells[:, others] = random.poisson(counts[others], (size, len(others)))
            values.append(statistic(cells if scales is None else cells * scales))
        return np.concatenate(values)

    firsts = range(0, resamples, _PER_SEED)
    return np.concatenate(run_all(draw, firsts, threads_for(len(weights) * resamples // 10)))


def times_drawn(random: np.random.Generator, units: int, resamples: int) -> Floats:
    """Count how often each unit is drawn, with replacement. Each resample is a row."""
    draws = (random.integers(units, size=units) for _ in range(resamples))
    return np.array([np.bincount(drawn, minlength=units) for drawn in draws], float)


def bootstrap(
    statistic: Callable[[Floats], Any], sample: CellSample, level: float, resamples: int, seed: int
) -> Interval:
    """Return the bias-corrected percentile interval (Efron 1981).

    The limits are the Phi(2 z0 -+ z) quantiles of the B resampled values that are defined, where

        Phi(z0) = (values below the observed one + values equal to it / 2 + 1/2) / (B + 1)
    """
    if sample.clusters is None and np.count_nonzero(sample.weights) >= _MANY_CELLS:
        values = _poisson_bootstrap(statistic, sample, resamples, seed)
    else:
        values = np.concatenate([statistic(x) for x in resamples_of(sample, resamples, seed)])
    defined = values[~np.isnan(values)]
    if len(defined) < _LEAST_DEFINED * resamples:
        raise NoIntervalError(
            f"No interval: the measure is undefined in {resamples - len(defined):,} of "
            f"{resamples:,} resamples. The default method needs no resampling."
        )
    observed = statistic(sample.weights)
    is_same = np.isclose(defined, observed, rtol=1e-12, atol=1e-15)
    below = (np.sum((defined < observed) & ~is_same) + is_same.sum() / 2 + 0.5) / (len(defined) + 1)
    low, high = percentiles(defined, level, shift=2 * NormalDist().inv_cdf(below))
    if low == high or np.isclose(low, high, rtol=1e-14, atol=0):
        raise NoIntervalError(
            "No interval: the resamples do not vary, which is not certainty. "
            "The default method allows for that."
        )
    return low, high


def percentiles(values: Floats, level: float, shift: float = 0) -> Interval:
    """Return the Phi(shift - z) and Phi(shift + z) quantiles of the values.

    They are order statistics, rounded outward and not interpolated, so values may be infinite.
    """
    ordered, z = np.sort(values), normal_quantile(level)
    low, high = (
        max(int((len(ordered) + 1) * NormalDist().cdf(tail)) - 1, 0)
        for tail in (shift - z, -shift - z)
    )
    return ordered[low], ordered[-1 - high]
