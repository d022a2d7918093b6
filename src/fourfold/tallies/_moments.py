"""The AUC and the parts of DeLong's variance, from the positives' ranks among the negatives."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Ints
from fourfold.tallies._ranking import Ranking
from fourfold.tallies._sorting import over_places


class Moments(NamedTuple):
    """The class sizes, the AUC, and the variances (with divisor n) of DeLong's placement values.

    A row's placement value is the share of the other class that it is correctly ranked against,
    with a tie counted as a half.
    """

    positives: float
    negatives: float
    auc: float
    variances: tuple[float, float]  # of the positives' placement values, and of the negatives'

    @classmethod
    def of(
        cls, sums: Sequence[float], positives: float, negatives: float, lower: bool
    ) -> "Moments":
        """Compute the moments from the three totals of `rank_sums`."""
        auc = sums[0] / (2 * positives * negatives)
        of_positives = sums[1] / (4 * positives * negatives**2) - auc**2
        of_negatives = sums[2] / (positives**2 * negatives) - auc**2
        return cls(positives, negatives, 1 - auc if lower else auc, (of_positives, of_negatives))


def rank_sums(counts: Any, above: Any, below: Any, through: Any) -> list[float]:
    """Return the three sums from which `Moments.of` computes the AUC and its variance.

    A positive wins against each negative with a lower score, and a tie is half a win. The sums are
    of twice each positive's wins, of the squares of those, and of each negative's squared losses.

    The arguments are floats, in NumPy arrays or tensors, with an entry for each distinct score of a
    positive: the positives with that score (`counts`), the positives `above` it, the negatives
    `below` it, and the negatives at or below it (`through`).
    """
    twice_won = below + through
    weighted = counts * twice_won
    # What the positives at each score add to the sum of the negatives' squared losses.
    squares = weighted * above + (twice_won + 2 * below) * (counts * counts / 4)
    return [float(terms.sum()) for terms in (weighted, weighted * twice_won, squares)]


def moments_of(ranking: Ranking) -> Moments:
    """Compute the moments of a ranking whose rows have no weights."""
    positives, negatives = ranking.positives.sorted, ranking.negatives.sorted
    positives_through = None if positives.sums is None else positives.sums.rows.cumsum()
    negatives_before = None if negatives.sums is None else np.r_[0, negatives.sums.rows.cumsum()]

    def sums(chunk: slice, below: Ints, through: Ints) -> list[float]:
        if negatives_before is not None:  # from distinct scores to rows
            below, through = negatives_before[below], negatives_before[through]
        low, high = below.astype(float), through.astype(float)
        if positives.sums is None or positives_through is None:
            ranks = np.arange(chunk.start + 1.0, chunk.stop + 1)
            return rank_sums(1.0, positives.rows - ranks, low, high)
        counts, above = positives.sums.rows[chunk], positives.rows - positives_through[chunk]
        return rank_sums(counts.astype(float), above.astype(float), low, high)

    totals = np.sum(over_places(positives.scores, negatives.scores, sums), axis=0).tolist()
    lower = ranking.scale.lower_is_positive
    return Moments.of(totals, float(positives.rows), float(negatives.rows), lower)
