"""Two classes' scores, read from the end that gets flagged."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.tallies._scores import Scale, SortedScores
from fourfold.tallies._sorting import order_of, over_places, place
from fourfold.tallies._weight_sums import WeightSums


class Steps(NamedTuple):
    """Σw and Σw² in the cells of a staircase; `squares` is None without weights."""

    weights: Floats
    squares: Floats | None


@dataclass(frozen=True, eq=False)
class Ranked:
    """One class's scores. A rank counts entries from the end that is flagged first."""

    sorted: SortedScores
    lower_is_positive: bool

    @property
    def size(self) -> int:
        return len(self.sorted.scores)

    def by_rank(self, ascending: Array) -> Array:
        return ascending if self.lower_is_positive else ascending[::-1]

    @property
    def scores(self) -> Array:
        return self.by_rank(self.sorted.scores)

    @cached_property
    def sums(self) -> WeightSums | None:
        return self.sorted.sums and self.sorted.sums.apply(self.by_rank)

    def flagged(self, cuts: Array) -> Ints:
        """How many entries are flagged at each cut, which has the scores' own dtype."""
        if self.lower_is_positive:
            return self.sorted.scores.searchsorted(cuts, "right")
        return self.size - self.sorted.scores.searchsorted(cuts, "left")

    def around(self, ascending: Array, dtype: type = np.intp) -> tuple[Array, Array]:
        """For each of these scores by rank, the entries ahead of it, and those ahead or tied."""
        ahead: Array = np.empty(len(ascending), dtype)
        through = np.empty_like(ahead)

        def keep(chunk: slice, below: Ints, at_most: Ints) -> None:
            if not self.lower_is_positive:
                below, at_most = self.size - at_most, self.size - below
            self.by_rank(ahead)[chunk], self.by_rank(through)[chunk] = below, at_most

        over_places(ascending, self.sorted.scores, keep)
        return ahead, through

    def spread(self, even: int, ends: int) -> Ints:
        """Ranks at `even` equal steps of the amount, and at `ends` that close in on each end."""
        if self.size <= even + 2 * ends:
            return np.arange(self.size)
        shares = np.linspace(0, 1, even)
        if self.sums is None:
            steps = (shares * self.size).astype(np.intp)
        else:
            steps = self._running[0][1:].searchsorted(shares * self._running[0][-1])
        near = np.geomspace(1, max(4 * self.size / even, 1), ends).astype(np.intp)
        ranks = np.r_[steps, near - 1, self.size - near, self.size - 1]
        return np.unique(np.clip(ranks, 0, self.size - 1))

    def divide(self, rank: int) -> WeightSums:
        """Two cells: the entries before this rank, and the rest."""
        if self.sums is None:
            return WeightSums(np.array([rank, self.size - rank], np.int64))
        return self.sums.apply(lambda array: np.array([array[:rank].sum(), array[rank:].sum()]))

    def amounts(self, ranks: Ints) -> tuple[Array, Array]:
        """The rows, or their weight, before each rank and from it on."""
        if self.sums is None:
            return ranks, self.size - ranks
        return self._running[0][ranks], self._running[1][ranks]

    @cached_property
    def _running(self) -> tuple[Array, Array]:
        # Summed from each end, since a difference from the total would lose small weights.
        assert self.sums is not None
        amounts = self.sums.amounts
        return _running_sum(amounts), _running_sum(amounts[::-1])[::-1]


def _running_sum(values: Array) -> Array:
    sums = np.zeros(len(values) + 1, values.dtype)
    np.cumsum(values, out=sums[1:])
    return sums


@dataclass(frozen=True, eq=False)
class Ranking:
    positives: Ranked
    negatives: Ranked
    scale: Scale

    @classmethod
    def of(cls, positives: SortedScores, negatives: SortedScores, scale: Scale) -> "Ranking":
        lower = scale.lower_is_positive
        return cls(Ranked(positives.distinct(), lower), Ranked(negatives, lower), scale)

    @property
    def sides(self) -> tuple[Ranked, Ranked]:
        return self.positives, self.negatives

    def ranks_at(self, threshold: float) -> tuple[int, int]:
        """How many entries of the positives and of the negatives this threshold flags."""
        cut = self.scale.cut(threshold)
        if cut is None:
            return 0, 0
        return int(self.positives.flagged(cut)), int(self.negatives.flagged(cut))

    def sums_at(self, threshold: float) -> WeightSums:
        """The cells tp, fn, fp and tn."""
        hits, alarms = self.ranks_at(threshold)
        return WeightSums.concatenate([self.positives.divide(hits), self.negatives.divide(alarms)])

    def first_cut_flagging(self, scores: Array, cuts: Array) -> Ints:
        """For each score, which of these cuts, by rank, is the first to flag it."""
        if self.scale.lower_is_positive:
            return cuts.searchsorted(scores, "left")
        return len(cuts) - cuts[::-1].searchsorted(scores, "right")

    def distinct(self, *scores: Array) -> Array:
        """The distinct values among these scores, by rank."""
        together = np.concatenate(scores)
        together.sort()
        return self.positives.by_rank(SortedScores(together).distinct().scores)

    @property
    def nothing_flagged(self) -> float:
        """A threshold that flags nothing: infinity or, if a score is that, NaN."""
        infinity = -math.inf if self.scale.lower_is_positive else math.inf
        return math.nan if any(self.ranks_at(infinity)) else infinity

    def has_two_scores(self) -> bool:
        parts = [side.sorted.scores for side in self.sides if side.size]
        ends = np.unique([scores[[0, -1]] for scores in parts])
        return len(ends) == 2 and all(
            scores.searchsorted(ends[0], "right") == scores.searchsorted(ends[1], "left")
            for scores in parts
        )

    @cached_property
    def steps(self) -> Steps:
        """All that a ranking measure can depend on, in 3k + 1 cells for k distinct positive scores.

        By rank: the positives at each such score; the negatives tied with each; then the
        negatives in the gap before each, and after the last.
        """
        ahead, through = self.negatives.around(self.positives.sorted.scores)

        def cells(positives: Array | int, negatives: Array | None) -> Floats:
            size, total = self.positives.size, self.negatives.size
            start, end = ahead, through
            if negatives is not None:
                running = _running_sum(negatives)
                start, end, total = running[ahead], running[through], running[-1]
            filled = np.empty(3 * size + 1)
            filled[:size] = positives
            np.subtract(end, start, out=filled[size : 2 * size])
            gaps = filled[2 * size :]
            np.subtract(start[1:], end[:-1], out=gaps[1:-1])
            gaps[0], gaps[-1] = (start[0], total - end[-1]) if size else (total, total)
            return filled

        ours, theirs = self.positives.sums, self.negatives.sums
        weights = cells(ours.amounts if ours else 1, theirs.amounts if theirs else None)
        if ours is None or theirs is None or ours.squares is None:
            return Steps(weights, None)
        return Steps(weights, cells(ours.squares, theirs.squares))

    def step_cells(self, is_positive: Bools, scores: Array) -> Ints:
        """The cell of `steps` that each row falls in."""
        size = self.positives.size
        order, ordered = order_of(scores)
        # In ascending order, the rows run through a gap, a tie with a positive, a gap, and so on.
        ends = np.column_stack(place(self.positives.sorted.scores, ordered)).ravel()
        runs = np.empty(2 * size + 1, np.intp)
        runs[::2] = self.positives.by_rank(np.arange(2 * size, 3 * size + 1))
        runs[1::2] = self.positives.by_rank(np.arange(size, 2 * size))
        cells = np.empty(len(scores), np.intp)
        cells[order] = runs.repeat(np.diff(ends, prepend=0, append=len(scores)))
        ours = np.flatnonzero(is_positive)
        cells[ours] -= size * (1 + (cells[ours] >= 2 * size))
        return cells
