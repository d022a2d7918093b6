"""`score_bins`: replaces each score with the strictest bin edge that flags it as a threshold.

Counts at a threshold that is an edge are therefore the same as without bins.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from numbers import Real
from typing import Any

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import RawColumn
from fourfold.inputs._numbers import one_dimensional, read_numbers
from fourfold.inputs._settings import limited, whole
from fourfold.tallies._scores import Scale

MOST_BINS = 1_000_000


@dataclass(frozen=True, eq=False)
class Bins:
    edges: Floats  # ascending
    lower_is_positive: bool
    probabilities: bool
    _cuts: dict[tuple[str, bool], Array] = field(default_factory=dict)  # by type of score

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
        if isinstance(score_bins, Real):
            if not probabilities:
                raise InputError(
                    f"A number of {name} is for probabilities. Scores have no known range, so "
                    "give the edges."
                )
            if isinstance(score_bins, float | np.floating) and score_bins.is_integer():
                score_bins = int(score_bins)  # as for 1e4
            count = whole(score_bins, "score_bins", least=1)
            if count > MOST_BINS:
                raise InputError(f"{name} can make at most {MOST_BINS:,} bins.")
            return _shared(count, lower_is_positive, probabilities, threshold)
        column = read_numbers(RawColumn(name, limited(score_bins, "score_bins", MOST_BINS + 1)))
        edges = one_dimensional(column).astype(float, copy=False)
        if column.missing is not None or not len(edges) or not (edges[1:] > edges[:-1]).all():
            raise InputError(
                f"{name} must be a number, or edges that rise; it is {quoted(score_bins)}."
            )
        if probabilities and not 0 <= edges[0] <= edges[-1] <= 1:
            raise InputError(f"The edges of {name} must lie from 0 to 1, as probabilities do.")
        return _shared(edges.tobytes(), lower_is_positive, probabilities, threshold)

    @cached_property
    def scale(self) -> Scale:
        edges = tuple(self.edges.tolist())
        return Scale("float64", self.lower_is_positive, self.probabilities, edges=edges)

    def cuts(self, scale: Scale) -> Array:
        """Return the edges in the precision in which scores of this `scale` are compared."""
        if np.dtype(scale.dtype).kind != "f":
            return self.edges
        if (key := (scale.dtype, scale.is_bfloat16)) not in self._cuts:
            directed = replace(scale, lower_is_positive=self.lower_is_positive)
            self._cuts[key] = directed.cuts(self.edges)
        return self._cuts[key]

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

    @cached_property
    def stand_ins(self) -> Floats:
        """The score that represents each bin: its edge, or an infinity if no edge flags it."""
        if self.lower_is_positive:
            return np.append(self.edges, np.inf)
        return np.append(-np.inf, self.edges)

    def binned(self, scores: Array, scale: Scale) -> Floats:
        return np.asarray(self.stand_ins[self.places(scores, scale)])


@lru_cache(maxsize=8)
def _shared(
    given: int | bytes, lower_is_positive: bool, probabilities: bool, threshold: float | None
) -> Bins:
    """Make bins from their number or their edges' bytes, once for all the batches that use them."""
    edges = np.arange(given + 1) / given if isinstance(given, int) else np.frombuffer(given)
    more = [0, 0.5, 1] if probabilities else []
    if threshold is not None:
        more.append(threshold)
    edges = np.unique(np.r_[edges, more]) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return Bins(edges[np.isfinite(edges)], lower_is_positive, probabilities)
