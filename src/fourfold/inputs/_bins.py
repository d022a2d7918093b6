"""`score_bins`: replaces each score with the strictest bin edge that flags it as a threshold.

Counts at a threshold that is an edge are therefore the same as without bins.
"""

from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import RawColumn
from fourfold.inputs._numbers import one_dimensional, read_numbers
from fourfold.inputs._settings import whole
from fourfold.tallies._scores import Scale

MOST_BINS = 1_000_000


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats  # ascending
    lower_is_positive: bool
    probabilities: bool

    @classmethod
    def of(
        cls, score_bins: Any, role: str, lower_is_positive: bool, threshold: Any = None
    ) -> "Bins":
        """Check `score_bins`, adding the threshold and, for probabilities, 0, 0.5 and 1."""
        name, probabilities = argument("score_bins"), role == "y_proba"
        if role == "y_pred":
            raise InputError(f"{name} is for scores, and predicted classes need none.")
        if role == "y_confidence":
            raise InputError(f"{name} cannot apply to {argument('y_confidence')}.")
        if isinstance(score_bins, Integral):
            if not probabilities:
                raise InputError(
                    f"A number of {name} is for probabilities. Scores have no known range, so "
                    "give the edges."
                )
            count = min(whole(score_bins, "score_bins", least=1), MOST_BINS + 1)
            edges = np.arange(count + 1) / count
        else:
            column = read_numbers(RawColumn(name, score_bins))
            edges = one_dimensional(column).astype(float)
            if column.missing is not None or not len(edges) or not (edges[1:] > edges[:-1]).all():
                raise InputError(
                    f"{name} must be a number, or edges that rise; it is {quoted(score_bins)}."
                )
        if len(edges) > MOST_BINS + 1:
            raise InputError(f"{name} can make at most {MOST_BINS:,} bins.")
        if probabilities and not 0 <= edges[0] <= edges[-1] <= 1:
            raise InputError(f"The edges of {name} must lie from 0 to 1, as probabilities do.")
        more = [0, 0.5, 1] if probabilities else []
        if threshold is not None:
            more.append(threshold)
        edges = np.unique(np.r_[edges, more]) + 0.0  # adding 0.0 turns -0.0 into 0.0
        return cls(edges[np.isfinite(edges)], lower_is_positive, probabilities)

    @property
    def scale(self) -> Scale:
        edges = tuple(self.edges.tolist())
        return Scale("float64", self.lower_is_positive, self.probabilities, edges=edges)

    def cuts(self, scale: Scale) -> Array:
        """Return the edges in the precision in which scores of this `scale` are compared."""
        if np.dtype(scale.dtype).kind != "f":
            return self.edges
        return replace(scale, lower_is_positive=self.lower_is_positive).cuts(self.edges)

    def places(self, scores: Array, scale: Scale) -> Ints:
        """Return each score's bin, as a position in `stand_ins`."""
        if (
            scores.dtype.kind != "f"
            and scores.size
            and max(-int(scores.min()), int(scores.max())) > 2**53
        ):
            raise InputError(f"{argument('score_bins')} cannot place integers beyond 2^53 exactly.")
        cuts, edges = self.cuts(scale), self.edges
        side: Any = "left" if self.lower_is_positive else "right"
        if len(scores) < len(edges) or len(edges) < 3:
            return np.asarray(cuts.searchsorted(scores, side))
        # Guess the bin as if the edges were evenly spaced, and search only where that is wrong.
        # This is several times faster than searching for every score.
        with np.errstate(all="ignore"):
            guess = (scores - edges[0]) * ((len(edges) - 1) / (edges[-1] - edges[0])) + 1
        places: Ints = np.nan_to_num(guess, copy=False).clip(1, len(edges) - 1).astype(np.intp)
        unsure = np.flatnonzero(~((cuts[places - 1] < scores) & (scores < cuts[places])))
        places[unsure] = cuts.searchsorted(scores[unsure], side)
        return places

    @property
    def stand_ins(self) -> Floats:
        """The score that represents each bin: its edge, or an infinity if no edge flags it."""
        if self.lower_is_positive:
            return np.append(self.edges, np.inf)
        return np.append(-np.inf, self.edges)

    def binned(self, scores: Array, scale: Scale) -> Floats:
        return np.asarray(self.stand_ins[self.places(scores, scale)])
