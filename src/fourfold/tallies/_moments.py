"""All that AUC and DeLong's variance need, from where the positives lie among the negatives."""

from typing import Any, NamedTuple


class Moments(NamedTuple):
    positives: float
    negatives: float
    auc: float
    variances: tuple[float, float]  # of a positive's share of pairs won, and of a negative's

    def reversed(self) -> "Moments":
        """If low scores mean positive."""
        return self._replace(auc=1 - self.auc)


def rank_moments(counts: Any, below: Any, through: Any, negatives: float) -> Moments:
    """For each distinct score of a positive, ascending: its rows, and the negatives below it and
    at or below it. They are floats, in NumPy arrays or in tensors.
    """
    positives = float(counts.sum())
    above = positives - counts.cumsum(0)
    twice_won = below + through
    auc = float((counts * twice_won).sum()) / (2 * positives * negatives)
    ours = float((counts * (twice_won / (2 * negatives) - auc) ** 2).sum()) / positives
    # The square of a negative's rank among the positives grows by this much at each of them.
    growth = counts * (twice_won * above + (3 * below + through) * counts / 4)
    theirs = float(growth.sum()) / (positives**2 * negatives) - auc**2
    return Moments(positives, negatives, auc, (ours, max(theirs, 0)))
