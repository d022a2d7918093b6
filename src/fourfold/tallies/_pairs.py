"""The tally of predicted labels: how much fell on each pair of actual and predicted class."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from fourfold._arrays import Ints
from fourfold.tallies._classes import Classes
from fourfold.tallies._kernels import count_pairs
from fourfold.tallies._weight_sums import Mass, group

# "clustered" cells have lost their clusters, and "expected" ones were computed, not counted.
# Neither can support an interval.
Origin: TypeAlias = Literal["observed", "clustered", "expected"]
_CELLS_TO_COUNT_DENSELY = 1 << 16


@dataclass(frozen=True, eq=False)
class PairTally:
    """Only the pairs that occur are held, so many classes need no dense matrix."""

    classes: Classes
    actual: Ints
    predicted: Ints
    mass: Mass
    dropped: int = 0
    origin: Origin = "observed"

    @classmethod
    def of_rows(
        cls, classes: Classes, actual: Ints, predicted: Ints, mass: Mass | None, dropped: int = 0
    ) -> "PairTally":
        size = classes.outcomes
        if size**2 > max(len(actual), _CELLS_TO_COUNT_DENSELY):
            mass = mass or Mass.of_rows(len(actual), None, None)
            pairs, mass = group(actual.astype(np.int64) * size + predicted, mass)
            return cls(classes, pairs // size, pairs % size, mass, dropped)
        if mass is None:
            mass = Mass(count_pairs(actual, predicted, size))
        else:
            mass = mass.gather(actual.astype(np.intp) * size + predicted, size**2)
        pairs = np.flatnonzero(mass.amounts)
        return cls(classes, pairs // size, pairs % size, mass.take(pairs), dropped)

    @classmethod
    def merge(cls, parts: Sequence["PairTally"], classes: Classes, dropped: int) -> "PairTally":
        size, keys = classes.outcomes, []
        for part in parts:
            code = classes.recoding(part.classes.labels)
            keys.append(code[part.actual] * size + code[part.predicted])
        pairs, mass = group(np.concatenate(keys), Mass.concatenate([part.mass for part in parts]))
        return cls(classes, pairs // size, pairs % size, mass, dropped)

    def answered(self) -> "PairTally":
        """Without the rows that have no answer."""
        kept = self.predicted < len(self.classes.labels)
        return replace(
            self,
            classes=replace(self.classes, may_abstain=False),
            actual=self.actual[kept],
            predicted=self.predicted[kept],
            mass=self.mass.take(kept),
        )

    @property
    def rows(self) -> int:
        return self.mass.total_rows

    @property
    def weighted(self) -> bool:
        return self.mass.weights is not None
