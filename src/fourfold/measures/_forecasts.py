"""Predicted probabilities with their outcomes, which every probability measure is a function of."""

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
        """Return each cell's outcome, as 1 or 0, less its probability."""
        residuals = -self.probabilities
        residuals[: self.positive_cells] += 1
        return residuals

    def bins(self, edges: Floats) -> Ints:
        """Return each cell's bin. A bin includes its lower edge, and the last includes 1 too.

        Edges are compared in the probabilities' own precision, as thresholds are.
        """
        inner = edges[1:-1].astype(self.stated.dtype)
        parts = [self.stated[cells] for cells in self.classes]
        sizes = [np.diff(part.searchsorted(inner), prepend=0, append=len(part)) for part in parts]
        return np.repeat(np.tile(np.arange(len(edges) - 1), 2), np.concatenate(sizes))

    @cached_property
    def even_bins(self) -> Ints:
        return self.bins(even_edges(BINS))

    @cached_property
    def gaps(self) -> Floats:
        """Observed less expected positives in each equal-width bin, as a share of all the cases."""
        return sums_by(self.even_bins, self.weights * self.residuals(), BINS) / self.total

    @cached_property
    def logits(self) -> Floats:
        with np.errstate(divide="ignore"):
            return np.log(self.probabilities) - np.log1p(-self.probabilities)

    @property
    def rough(self) -> "Forecasts":
        """A faster approximation with neighbouring cells merged, or itself if it has few cells."""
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
        rough = self.rough  # its fit is a starting point that saves most of Newton's steps
        start = None if rough is self else rough._fit(free_slope)
        return fit_logistic(self.logits, self.positive_cells, self.weights, free_slope, start)

    @cached_property
    def with_slope(self) -> Fit:
        return self._fit(free_slope=True)

    @cached_property
    def with_unit_slope(self) -> Fit:
        return self._fit(free_slope=False)

    @property
    def impossible(self) -> Array:
        """Whether each cell's actual class was given a probability of 0."""
        positives, negatives = (self.stated[cells] for cells in self.classes)
        return np.concatenate([positives == 0, negatives == 1])

    def unseen(self, rows: float) -> "Forecasts":
        """Return the most extreme cells to expect of an unseen row: two per class, of weight 0.

        They have half the least odds that were seen, and twice the greatest. They stay at least
        1 / (rows + 2) from 0 and 1, as a rarer outcome is not to be expected in so many rows.
        """
        least, most = self.probabilities.min(), self.probabilities.max()
        rarest = 1 / (rows + 2)
        ends = np.clip([least / (2 - least), 2 * most / (1 + most)], rarest, 1 - rarest)
        return replace(self, stated=np.tile(ends, 2), positive_cells=2, weights=np.zeros(4))
