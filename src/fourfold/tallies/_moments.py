"""All that AUC and DeLong's variance need, from where the positives lie among the negatives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Ints
from fourfold.tallies._ranking import Ranking
from fourfold.tallies._sorting import over_places


class Moments(NamedTuple):
    positives: float
    negatives: float
    auc: float
    variances: tuple[float, float]  # of a positive's share of pairs won, and of a negative's

    @classmethod
    def of(
        cls, sums: Sequence[float], positives: float, negatives: float, lower: bool
    ) -> "Moments":
        auc = sums[0] / (2 * positives * negatives)
        ours = sums[1] / (4 * positives * negatives**2) - auc**2
        theirs = sums[2] / (positives**2 * negatives) - auc**2
        return cls(positives, negatives, 1 - auc if lower else auc, (ours, theirs))


def rank_sums(counts: Any, above: Any, below: Any, through: Any) -> list[float]:
    """For each distinct score of a positive: its rows, the positives above it, and the negatives
    below it and at or below it. They are floats, in NumPy arrays or in tensors.
    """
    twice_won = below + through
    weighed = counts * twice_won
    # The square of a negative's rank among the positives grows by this much at each of them.
    growth = weighed * above + (twice_won + 2 * below) * (counts * counts / 4)
    return [float(terms.sum()) for terms in (weighed, weighed * twice_won, growth)]


def moments_of(ranking: Ranking) -> Moments:
    """For rows without weights."""
    ours, theirs = ranking.positives.sorted, ranking.negatives.sorted
    so_far = None if ours.sums is None else ours.sums.rows.cumsum()
    before = None if theirs.sums is None else np.r_[0, theirs.sums.rows.cumsum()]

    def sums(chunk: slice, below: Ints, through: Ints) -> list[float]:
        low, high = ((x if before is None else before[x]).astype(float) for x in (below, through))
        if ours.sums is None or so_far is None:
            return rank_sums(
                1.0, ours.rows - np.arange(chunk.start + 1.0, chunk.stop + 1), low, high
            )
        counts, above = ours.sums.rows[chunk], ours.rows - so_far[chunk]
        return rank_sums(counts.astype(float), above.astype(float), low, high)

    totals = np.sum(over_places(ours.scores, theirs.scores, sums), axis=0).tolist()
    return Moments.of(totals, float(ours.rows), float(theirs.rows), ranking.scale.lower_is_positive)
