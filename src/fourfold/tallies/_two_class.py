"""Any tally, read as evidence about a positive and a negative class."""

from dataclasses import dataclass
from functools import cached_property
from itertools import compress

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.tallies._classes import Classes, Label, Sides
from fourfold.tallies._joint import JointTally
from fourfold.tallies._mass import Mass
from fourfold.tallies._pairs import Origin, PairTally
from fourfold.tallies._ranking import Ranking
from fourfold.tallies._scores import ScoreTally


def table_cells(is_positive: Bools, is_flagged: Bools) -> Ints:
    """Each row's cell, in the order tp, fn, fp, tn."""
    return 2 * ~is_positive + ~is_flagged


def table_tally(classes: Classes, mass: Mass, origin: Origin, dropped: int = 0) -> PairTally:
    """The cells tp, fn, fp and tn as a tally. The positive class is the first of `classes`."""
    actual, predicted = np.divmod(np.arange(len(classes.labels) ** 2), len(classes.labels))
    return PairTally(classes, actual, predicted, mass.take(actual * 2 + predicted), dropped, origin)


def expected_tally(classes: Classes, cells: Floats) -> PairTally:
    return table_tally(classes, Mass(np.zeros(4, np.int64), cells, np.zeros(4)), "expected")


@dataclass(frozen=True, eq=False)
class TwoClass:
    """Labels give a `table` and scores a `ranking`. One class of a matrix of scores has both."""

    sides: Sides
    table: Mass | None
    ranking: Ranking | None
    joint: JointTally | None  # only if some rows share a cluster
    origin: Origin
    weighted: bool
    rows: int
    dropped: int
    row_flags: Bools | None = None  # which clustered rows `table` has as flagged
    is_weighed_by_class: bool = False  # if the weights only rescale the classes among the rest

    @classmethod
    def of(
        cls, tally: PairTally | ScoreTally | JointTally, pos_label: Label | None = None
    ) -> "TwoClass":
        classes = tally.classes.with_positive(pos_label)
        sides = classes.sides()
        positive = sides.is_positive
        joint = None
        if isinstance(tally, JointTally):
            tally = tally.positive_column(classes) if tally.has_matrix else tally
            joint = None if tally.shared_cluster is None else tally
            tally = tally.margins()
        facts = tally.weighted, tally.rows, tally.dropped
        if isinstance(tally, PairTally):
            table = tally.mass.gather(
                table_cells(positive[tally.actual], positive[tally.predicted]), 4
            )
            flags = None if joint is None else positive[joint.output]
            return cls(sides, table, None, joint, tally.origin, *facts, flags)
        positives = tally.pooled(list(compress(tally.by_class, positive)))
        negatives = tally.pooled(list(compress(tally.by_class, ~positive)))
        ranking = Ranking.of(positives, negatives, tally.scale)
        return cls(sides, None, ranking, joint, "observed", *facts)

    def table_at(self, threshold: float | None) -> Mass:
        """The cells tp, fn, fp and tn. Without a threshold, scores alone flag nothing."""
        if self.table is not None and threshold is None:
            return self.table
        assert self.ranking is not None
        return self.ranking.mass_at(
            self.ranking.nothing_flagged if threshold is None else threshold
        )

    @cached_property
    def row_is_positive(self) -> Bools:
        assert self.joint is not None
        return self.sides.is_positive[self.joint.actual]

    @cached_property
    def row_step_cells(self) -> Ints:
        """The cell of `Ranking.steps` that each clustered row falls in."""
        assert self.joint is not None
        assert self.ranking is not None
        return self.ranking.step_cells(self.row_is_positive, self.joint.output)

    @cached_property
    def distinct_scores(self) -> tuple[Array, int, Mass]:
        """Each class's distinct scores, ascending; how many are the positives'; and their mass."""
        assert self.ranking is not None
        sides = [side.sorted.distinct() for side in self.ranking.sides]
        mass = Mass.concatenate([side.each_mass() for side in sides])
        return np.concatenate([side.scores for side in sides]), len(sides[0].scores), mass

    def score_cells(self, is_positive: Bools, scores: Array) -> Ints:
        """The cell of `distinct_scores` that each of all the rows falls in."""
        cells = np.empty(len(scores), np.intp)
        for rows, first in ((is_positive, 0), (~is_positive, self.distinct_scores[1])):
            cells[rows] = first + np.unique(scores[rows], return_inverse=True)[1]
        return cells

    @cached_property
    def row_score_cells(self) -> Ints:
        assert self.joint is not None
        return self.score_cells(self.row_is_positive, self.joint.output)

    def row_cells_at(self, threshold: float | None) -> Ints:
        """The cell of `table_at` that each clustered row falls in."""
        assert self.joint is not None
        if self.row_flags is not None and threshold is None:
            flagged = self.row_flags
        else:
            assert self.ranking is not None
            reach = self.ranking.nothing_flagged if threshold is None else threshold
            flagged = self.ranking.scale.flags(self.joint.output, reach)
        return table_cells(self.row_is_positive, flagged)
