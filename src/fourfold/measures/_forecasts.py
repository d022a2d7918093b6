"""Stated probabilities beside what happened, which every probability measure is a function of."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold.measures._logistic import Fit, fit_logistic
from fourfold.tallies._kernels import sums_by

BINS = 10
_ROUGH_CELLS = 4096  # per class


def even_edges(bins: int) -> Floats:
    return np.arange(bins + 1) / bins


@dataclass(frozen=True, eq=False)
class Forecasts:
    """A cell per class and distinct probability: the positives' ascending, then the negatives'."""

    stated: Array  # in the user's own precision
    positive_cells: int
    weights: Floats

    @cached_property
    def probabilities(self) -> Floats:
        return self.stated.astype(float, copy=False)

    @cached_property
    def total(self) -> float:
        return float(self.weights.sum())

    @property
    def classes(self) -> tuple[slice, slice]:
        return slice(self.positive_cells), slice(self.positive_cells, None)

    def residuals(self) -> Floats:
        """What happened, as 1 or 0, less its probability."""
        residuals = -self.probabilities
        residuals[: self.positive_cells] += 1
        return residuals

    def bins(self, edges: Floats) -> Ints:
        """A bin holds its lower edge, and the last holds 1 too. They compare as thresholds do."""
        inner = edges[1:-1].astype(self.stated.dtype)
        parts = [self.stated[cells] for cells in self.classes]
        sizes = [np.diff(part.searchsorted(inner), prepend=0, append=len(part)) for part in parts]
        return np.repeat(np.tile(np.arange(len(edges) - 1), 2), np.concatenate(sizes))

    @cached_property
    def even_bins(self) -> Ints:
        return self.bins(even_edges(BINS))

    @cached_property
    def gaps(self) -> Floats:
        """Per even bin, the positives beyond those expected, as a share of all the cases."""
        return sums_by(self.even_bins, self.weights * self.residuals(), BINS) / self.total

    @cached_property
    def logits(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities) - np.log1p(-self.probabilities)

    @property
    def rough(self) -> "Forecasts":
        """With neighbouring cells merged, if there are many: nearly the same, and far quicker."""
        if len(self.stated) <= 16 * _ROUGH_CELLS:
            return self
        stated, weights = [], []
        for cells in self.classes:
            some, sums = self.probabilities[cells], self.weights[cells]
            # The ends, which weigh most in a fit, are merged least.
            places = (1 - np.cos(np.linspace(0, np.pi, _ROUGH_CELLS))) / 2
            starts = np.unique((places * len(some)).astype(int))[:-1]
            stated.append(some[(starts + np.r_[starts, len(some)][1:]) // 2])
            weights.append(np.add.reduceat(sums, starts))
        return Forecasts(np.concatenate(stated), len(stated[0]), np.concatenate(weights))

    def _fit(self, free_slope: bool) -> Fit:
        start = None if (rough := self.rough) is self else rough._fit(free_slope)
        return fit_logistic(self.logits, self.positive_cells, self.weights, free_slope, start)

    @cached_property
    def with_slope(self) -> Fit:
        return self._fit(free_slope=True)

    @cached_property
    def with_unit_slope(self) -> Fit:
        return self._fit(free_slope=False)

    @property
    def impossible(self) -> Array:
        """The cells whose class was given no chance at all."""
        positives, negatives = (self.stated[cells] for cells in self.classes)
        return np.concatenate([positives == 0, negatives == 1])

    def unseen(self, rows: float) -> "Forecasts":
        """Weightless cells of each class, a little beyond the least and the greatest probability.

        None is surer than 1 in `rows`, as such a surprise is not to be expected in so many.
        """
        least, most = self.probabilities.min(), self.probabilities.max()
        rarest = 1 / (rows + 2)
        ends = np.clip([least / (2 - least), 2 * most / (1 + most)], rarest, 1 - rarest)
        return replace(self, stated=np.tile(ends, 2), positive_cells=2, weights=np.zeros(4))
