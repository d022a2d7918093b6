"""How the rows were sampled (weights, strata and clusters), for the row engine."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Bools, Floats, Ints
from fourfold.tallies._kernels import distinct_pairs, sums_by
from fourfold.tallies._weight_sums import WeightSums
from fourfold.uncertainty._cell_sample import CellSample, typical_weight
from fourfold.uncertainty._design_effect import expected_weights
from fourfold.uncertainty._estimate import NoIntervalError


class ClusterParts(NamedTuple):
    """The parts into which classes split the clusters: each entry's part, and each part's class."""

    of_entry: Ints
    stratum: Ints


@dataclass(frozen=True, eq=False)
class SamplingDesign:
    """A sample as entries, each standing for `counts` rows of weight `each` in class `stratum`."""

    counts: Floats
    each: Floats
    stratum: Ints
    heaviest: Floats  # per class, the weight to assume for an unseen row
    is_fixed: bool  # whether the classes' shares were stated, and so do not vary
    cluster: Ints | None = None
    caution: Floats | float = 1  # a factor on each entry's variance, for unseen heavy rows

    @cached_property
    def weights(self) -> Floats:
        return self.counts * self.each

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @cached_property
    def class_totals(self) -> Floats:
        return sums_by(self.stratum, self.weights, len(self.heaviest))

    @cached_property
    def _parts(self) -> ClusterParts:
        assert self.cluster is not None
        _, stratum, part = distinct_pairs(self.cluster, self.stratum, len(self.heaviest))
        return ClusterParts(part, stratum)

    @cached_property
    def _is_uneven(self) -> bool:
        return bool((self.each != self.each[:1]).any())

    def of_rows(self, gradient: Floats) -> Floats:
        """Return the influence of one row of each entry on a measure that has this gradient."""
        residuals = self._residuals(gradient, self.each if self._is_uneven else self.each[:1])
        return np.multiply(residuals, self.each, out=residuals)

    def of_clusters(self, gradient: Floats) -> Floats:
        """Return the influence of each cluster on a measure that has this gradient."""
        assert self.cluster is not None
        if not self.cluster.any():
            raise NoIntervalError("No interval: all the rows are in one cluster.")
        unit = self._parts.of_entry if self.is_fixed else self.cluster
        residuals = self._residuals(gradient, sums_by(unit, self.weights)[unit])
        return sums_by(self.cluster, self.weights * residuals)

    def _residuals(self, gradient: Floats, unit_weights: Floats) -> Floats:
        """Centre the gradient, and divide it by sqrt(1 - leverage).

        A unit's leverage is its share of the weight. If the classes' shares are fixed, both the
        mean and the leverage are taken within the class.
        """
        residuals: Floats = gradient - np.einsum("i,i->", self.weights, gradient) / self.total
        if not self.is_fixed:
            residuals /= np.sqrt(np.maximum(1 - unit_weights / self.total, 1e-9))
            return residuals
        totals = self.class_totals[self.stratum]
        means = sums_by(self.stratum, self.weights * residuals)[self.stratum] / totals
        others = 1 - unit_weights / totals
        # A class of one unit has no variance of its own, so the variance between classes is used.
        within = (residuals - means) / np.sqrt(np.maximum(others, 1e-9))
        return np.where(others > 1e-9, within, residuals)

    @cached_property
    def cluster_rows(self) -> Floats:
        """Per class, the mean over its rows of how many of them are in that row's cluster."""
        rows = sums_by(self._parts.of_entry, self.counts)
        sums = [sums_by(self._parts.stratum, x, len(self.heaviest)) for x in (rows**2, rows)]
        return np.maximum(sums[0] / np.maximum(sums[1], 1), 1)

    @cached_property
    def df(self) -> float:
        """The degrees of freedom: Kish's effective number of clusters less 1, and at least 1."""
        assert self.cluster is not None
        shares = sums_by(self.cluster, self.weights) / self.total
        return max(1 / float((shares**2).sum()) - 1, 1)


def two_class_design(
    sample: CellSample,
    entries: WeightSums | CellSample | None,
    is_negative: Bools,
    cluster: Ints | None,
) -> SamplingDesign:
    """Build the design of a two-class sample.

    `entries` holds the weights of its cells or of its rows. None means rows that each count once.
    """
    stratum, heaviest = is_negative.view(np.uint8), np.ones(2)
    counts = each = np.ones(len(stratum))
    if entries is not None:
        counts = (
            entries.amounts.astype(float) if isinstance(entries, WeightSums) else entries.weights
        )
        if entries.squares is not None:
            each = typical_weight(counts, entries.squares)
            counts = counts / each
            typical = sample.totals / np.maximum(sample.sizes, 1)
            heaviest = np.maximum(expected_weights(sample.table)[1:3], typical)
    if sample.prevalence is not None:
        scales = np.array([sample.prevalence, 1 - sample.prevalence]) / sample.totals
        each, heaviest = each * scales[stratum], heaviest * scales
    return SamplingDesign(counts, each, stratum, heaviest, sample.prevalence is not None, cluster)
