"""One model's rows as they leave the gate, from which whole or partial tallies are made."""

from dataclasses import dataclass, replace

import numpy as np

from fourfold._arrays import Array, Bools, Ints
from fourfold.tallies._classes import Classes
from fourfold.tallies._joint import AnyTally, JointTally, LabelSetTally, margins_of
from fourfold.tallies._kernels import factorize, gather
from fourfold.tallies._one_vs_rest import MulticlassData
from fourfold.tallies._scores import Scale
from fourfold.tallies._weight_sums import WeightSums


@dataclass(frozen=True, eq=False)
class CheckedRows:
    """The fields are those of `WholeRows`. Until `owned`, they may be the user's own arrays."""

    classes: Classes
    scale: Scale | None
    actual: Ints
    output: Array
    sums: WeightSums | None  # None if each is one row
    cluster: Ints | None
    cluster_keys: Array | None
    dropped: int
    size: int
    is_sets: bool
    kept: Bools | None  # which of the given rows these are, if not all
    predicted: Ints | None = None

    def owned(self) -> "CheckedRows":
        predicted = None if self.predicted is None else self.predicted.copy()
        return replace(
            self, actual=self.actual.copy(), output=self.output.copy(), predicted=predicted
        )

    @property
    def decisions(self) -> Ints | None:
        """The predictions that were given, with or without scores."""
        return self.output if self.scale is None else self.predicted

    @property
    def rows(self) -> int:
        return self.size if self.sums is None else self.sums.total_rows

    @property
    def row_sums(self) -> WeightSums:
        return self.sums or WeightSums.of_rows(self.size, None, None)

    @property
    def origin(self) -> Ints:
        """Each row's place among those that were given."""
        return np.arange(self.size) if self.kept is None else np.flatnonzero(self.kept)

    def whole(self) -> JointTally | LabelSetTally:
        kind = LabelSetTally if self.is_sets else JointTally
        rows = self.actual, self.output, self.row_sums, self.cluster, self.cluster_keys
        return kind(self.classes, self.scale, *rows, self.dropped, self.predicted)

    def tally(self) -> AnyTally:
        """The smallest that holds them."""
        # These two need to know which score went with which prediction.
        is_linked = self.scale and (self.scale.is_confidence or self.classes.may_abstain)
        if self.is_sets or self.output.ndim > 1 or self.cluster is not None or is_linked:
            return self.owned().whole()
        return margins_of(self, self.sums)

    def take(self, index: Ints | slice) -> "CheckedRows":
        """Some of the rows, with all of the classes."""
        size = len(range(self.size)[index] if isinstance(index, slice) else index)
        cluster = keys = None
        if self.cluster is not None and self.cluster_keys is not None:
            cluster, used = factorize(self.cluster[index])
            keys = self.cluster_keys[used]
        of_labels = self._of_sets if self.is_sets else gather
        return replace(
            self,
            actual=of_labels(self.actual, index),
            output=(gather if self.scale else of_labels)(self.output, index),
            predicted=None if self.predicted is None else of_labels(self.predicted, index),
            sums=self.sums and self.sums.apply(lambda array: gather(array, index)),
            cluster=cluster,
            cluster_keys=keys,
            dropped=0,
            size=size,
            kept=None,
        )

    def _of_sets(self, keys: Ints, index: Ints | slice) -> Ints:
        width = len(self.classes.labels)
        rows = np.arange(*index.indices(self.size)) if isinstance(index, slice) else index
        starts, ends = (keys.searchsorted((rows + side) * np.int64(width)) for side in (0, 1))
        owner = np.repeat(np.arange(len(rows)), ends - starts)
        places = np.arange(len(owner)) + (ends - np.cumsum(ends - starts))[owner]
        return np.asarray(owner * width + keys[places] % width)

    def condensed(self, part: Ints, threshold: float | None) -> tuple["CheckedRows", Ints]:
        """For count measures, one row for all that are alike within a part, and each one's part."""
        if self.is_sets or self.cluster is not None:
            return self, part
        decision, size = self.output, max(self.classes.outcomes, 2)
        if self.predicted is not None and threshold is None:
            decision = self.predicted
        elif self.output.ndim > 1:
            whole = self.whole()
            assert isinstance(whole, JointTally)
            decision = MulticlassData.of(whole).predicted
        elif self.scale is not None:
            decision = self.scale.flags(self.output, np.nan if threshold is None else threshold)
        kind, kinds = factorize((part.astype(np.int64) * size + self.actual) * size + decision)
        example = np.empty(len(kinds), np.intp)
        example[kind] = np.arange(self.size)
        sums = (
            WeightSums(np.bincount(kind))
            if self.sums is None
            else self.sums.gather(kind, len(kinds))
        )
        return replace(self.take(example), sums=sums), part[example]
