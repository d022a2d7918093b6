"""The four cells that every count measure is a function of."""

from typing import Any, NamedTuple

from fourfold._arrays import Array


class ConfusionCounts(NamedTuple):
    """The four cells, as numbers or as arrays that broadcast over thresholds or resamples."""

    tp: Any
    fn: Any
    fp: Any
    tn: Any

    @classmethod
    def along_last_axis(cls, array: Array) -> "ConfusionCounts":
        return cls(array[..., 0], array[..., 1], array[..., 2], array[..., 3])

    @classmethod
    def at_rates(cls, prevalence: Any, tpr: Any, fpr: Any) -> "ConfusionCounts":
        """Return the cells as shares of a population with this prevalence and these rates."""
        others = 1 - prevalence
        return cls(prevalence * tpr, prevalence * (1 - tpr), others * fpr, others * (1 - fpr))

    def sum_of(self, group: "Group") -> Any:
        first, *rest = (getattr(self, cell) for cell in group.cells)
        return sum(rest, first)

    @property
    def positives(self) -> Any:
        return self.tp + self.fn

    @property
    def negatives(self) -> Any:
        return self.fp + self.tn

    @property
    def flagged(self) -> Any:
        return self.tp + self.fp

    @property
    def unflagged(self) -> Any:
        return self.fn + self.tn

    @property
    def total(self) -> Any:
        return self.positives + self.negatives


class Group(NamedTuple):
    """A set of cells, and the reason to give when a measure is undefined because they are empty."""

    cells: tuple[str, ...]
    when_empty: str = ""

    def __str__(self) -> str:
        if len(self.cells) == 4:
            return "n"
        return self.cells[0] if len(self.cells) == 1 else f"({' + '.join(self.cells)})"


POSITIVES = Group(("tp", "fn"), "no row is actually positive")
NEGATIVES = Group(("fp", "tn"), "no row is actually negative")
FLAGGED = Group(("tp", "fp"), "no row is flagged")
UNFLAGGED = Group(("fn", "tn"), "every row is flagged")
NOT_TN = Group(("tp", "fn", "fp"), "no row is positive and none is flagged")
NOT_TP = Group(("fn", "fp", "tn"), "every row is positive and flagged")
ALL = Group(ConfusionCounts._fields, "there are no rows")
MARGINS = (POSITIVES, NEGATIVES, FLAGGED, UNFLAGGED)

GLOSSARY = {
    "tp": ("true positive", "actually positive, and flagged", ("hit",)),
    "fn": ("false negative", "actually positive, but not flagged", ("miss", "type II error")),
    "fp": ("false positive", "actually negative, but flagged", ("false alarm", "type I error")),
    "tn": ("true negative", "actually negative, and not flagged", ("correct rejection",)),
}
