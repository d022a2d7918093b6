"""Ways to combine the four cells of every class into one number."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from fourfold.measures._cells import ConfusionCounts

AVERAGES = {
    "macro": "mean over the {}",
    "weighted": "mean by support",
    "micro": "all {} pooled",
}


class Pooling(NamedTuple):
    """`terms` are added up over the classes, and `combine` takes those sums."""

    terms: Callable[[ConfusionCounts], tuple[Any, ...]]
    combine: Callable[..., Any] = np.divide

    def sums(self, cells: ConfusionCounts) -> list[Any]:
        return [term.sum(axis=-1) for term in self.terms(cells)]

    def compute(self, cells: ConfusionCounts) -> Any:
        with np.errstate(all="ignore"):
            return self.combine(*self.sums(cells))

    def of_one(self, cells: ConfusionCounts) -> Any:
        """Compute the measure for a single table, whose terms need no adding up."""
        return self.combine(*self.terms(cells))


def averaged(compute: Callable[[ConfusionCounts], Any], average: str) -> Pooling:
    """Return the pooling that averages a two-class measure over the classes."""
    if average == "micro":
        return Pooling(tuple, lambda *sums: compute(ConfusionCounts(*sums)))
    return Pooling(lambda cells: mean_terms(compute(cells), cells.positives, average))


def mean_terms(values: Any, support: Any, average: str) -> tuple[Any, Any]:
    """Return the weighted values and the weights of a mean, in which NaN values have weight 0."""
    weights = np.where(np.isnan(values), 0, support if average == "weighted" else 1)
    return np.where(weights == 0, 0, values) * weights, weights
