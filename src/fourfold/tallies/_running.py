"""A tally that grows batch by batch, without merging everything again for each batch."""

from dataclasses import dataclass, field, replace

from fourfold.tallies._classes import Classes
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._merge import edges_of, merge_tallies, merged_classes
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import ScoreTally

_OVERHEAD = 100  # the fixed memory of a tally, in entries
_FEWEST_WAITING = 20_000  # entries that may always wait to be merged


def _entries(tally: AnyTally) -> int:
    if isinstance(tally, ScoreTally):
        return _OVERHEAD + sum(len(part.scores) for part in tally.by_class)
    return _OVERHEAD + len(tally.sums.rows)


def _sharing_edges(part: AnyTally, earlier: AnyTally) -> AnyTally:
    """Drop the part's own copy of its bins' edges, which may be far larger than its rows."""
    edges = edges_of(earlier)
    if isinstance(part, PairTally) or part.scale is None or part.scale.edges is edges:
        return part
    return replace(part, scale=replace(part.scale, edges=edges)) if earlier.rows else part


@dataclass
class RunningTally:
    """A list of tallies that is merged only when the new ones outgrow the merged total.

    Each row is thus merged a constant number of times, amortized.
    """

    parts: list[AnyTally] = field(default_factory=list)
    classes: Classes | None = None  # of all the parts together
    model: AnyTally | None = None  # a part with rows, which new parts must be compatible with
    room: int = _FEWEST_WAITING  # how many more entries may be added before the next merge

    def add(self, part: AnyTally) -> None:
        """Add a tally. If it cannot be merged, raise `InputError` and change nothing."""
        earlier = self.model or next(iter(self.parts), None)
        if earlier is None:
            self.classes = merged_classes([part])
        else:
            so_far = replace(earlier, classes=self.classes or earlier.classes)
            self.classes = merged_classes([so_far, part])
            part = _sharing_edges(part, earlier)
        self.model = self.model or (part if part.rows else None)
        self.parts.append(part)
        self.room -= _entries(part)
        if self.room < 0:
            self.total()

    def total(self) -> AnyTally:
        whole = self.parts[0] if len(self.parts) == 1 else merge_tallies(self.parts)
        self.parts, self.model = [whole], whole if whole.rows else None
        self.room = max(_entries(whole), _FEWEST_WAITING)
        return whole
