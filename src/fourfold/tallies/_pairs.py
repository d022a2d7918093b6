"""The tally of predicted labels: the count or weight of each (actual, predicted) pair."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np

from fourfold._arrays import Ints
from fourfold.tallies._classes import Classes
from fourfold.tallies._kernels import count_pairs
from fourfold.tallies._weight_sums import WeightSums, group

# "clustered" cells have lost their clusters, and "expected" ones were computed, not counted.
# Neither can support an interval.
Origin: TypeAlias = Literal["observed", "clustered", "expected"]
_CELLS_TO_COUNT_DENSELY = 1 << 16


@dataclass(frozen=True, eq=False)
class PairTally:
    """A sparse confusion matrix, which holds only the pairs that occur."""

    classes: Classes
    actual: Ints
    predicted: Ints
    sums: WeightSums
    dropped: int = 0
    origin: Origin = "observed"

    @classmethod
    def of_rows(
        cls,
        classes: Classes,
        actual: Ints,
        predicted: Ints,
        sums: WeightSums | None,
        dropped: int = 0,
    ) -> "PairTally":
        size = classes.outcomes
        if size**2 > max(len(actual), _CELLS_TO_COUNT_DENSELY):
            sums = sums or WeightSums.of_rows(len(actual), None, None)
            pairs, sums = group(actual.astype(np.int64) * size + predicted, sums)
            return cls(classes, pairs // size, pairs % size, sums, dropped)
        if sums is None:
            sums = WeightSums(count_pairs(actual, predicted, size))
        else:
            sums = sums.gather(actual.astype(np.intp) * size + predicted, size**2)
        pairs = np.flatnonzero(sums.amounts)
        return cls(classes, pairs // size, pairs % size, sums.take(pairs), dropped)

    @classmethod
    def merge(cls, parts: Sequence["PairTally"], classes: Classes, dropped: int) -> "PairTally":
        size, keys = classes.outcomes, []
        for part in parts:
            code = classes.recoding(part.classes.labels)
            keys.append(code[part.actual] * size + code[part.predicted])
        pairs, sums = group(
            np.concatenate(keys), WeightSums.concatenate([part.sums for part in parts])
        )
        return cls(classes, pairs // size, pairs % size, sums, dropped)

    def answered(self) -> "PairTally":
        """Return the tally of the rows on which the model did not abstain."""
        kept = self.predicted < len(self.classes.labels)
        return replace(
            self,
            classes=replace(self.classes, may_abstain=False),
            actual=self.actual[kept],
            predicted=self.predicted[kept],
            sums=self.sums.take(kept),
        )

    @property
    def rows(self) -> int:
        return self.sums.total_rows

    @property
    def weighted(self) -> bool:
        return self.sums.weights is not None
