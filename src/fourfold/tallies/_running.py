"""A tally that grows, in time that is linear in all its rows."""

from dataclasses import dataclass, field, replace

from fourfold.tallies._classes import Classes
from fourfold.tallies._joint import AnyTally
from fourfold.tallies._merge import merge_tallies, merged_classes
from fourfold.tallies._scores import ScoreTally

_OVERHEAD = 100  # entries' worth of memory that any tally takes
_FEWEST_WAITING = 20_000


def _entries(tally: AnyTally) -> int:
    if isinstance(tally, ScoreTally):
        return _OVERHEAD + sum(len(part.scores) for part in tally.by_class)
    return _OVERHEAD + len(tally.sums.rows)


@dataclass
class RunningTally:
    """Parts wait until they are as large as what is merged, so a row is merged O(1) times."""

    parts: list[AnyTally] = field(default_factory=list)
    classes: Classes | None = None  # of them all
    model: AnyTally | None = None  # a part with rows, which the rest must be like
    room: int = _FEWEST_WAITING

    def add(self, part: AnyTally) -> None:
        """Nothing changes if it cannot be merged."""
        earlier = self.model or next(iter(self.parts), None)
        so_far = (
            [] if earlier is None else [replace(earlier, classes=self.classes or earlier.classes)]
        )
        self.classes = merged_classes([*so_far, part])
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
