"""A tally, read as evidence about many classes or many labels: each against the rest."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fourfold._arrays import Array, Bools, Floats, Ints
from fourfold.tallies._binary import NO_YES, BinaryData
from fourfold.tallies._classes import Classes, Label, Sides
from fourfold.tallies._joint import JointTally, LabelSetTally
from fourfold.tallies._kernels import CHUNK
from fourfold.tallies._pairs import Origin, PairTally
from fourfold.tallies._scores import Scale
from fourfold.tallies._weight_sums import WeightSums


class SparseCells(NamedTuple):
    """Where an entry is a tp (`cell` 0), an fn (1) or an fp (2). Everywhere else it is a tn."""

    entry: Ints
    label: Ints
    cell: Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class OneVsRestData(ABC):
    """An entry is a row, or all the rows that are alike."""

    labels: tuple[Label, ...]
    actual: Ints
    predicted: Ints
    sums: WeightSums
    scores: Array | None = None
    scale: Scale | None = None
    cluster: Ints | None = None  # only if some rows share one
    origin: Origin = "observed"
    dropped: int = 0
    is_as_predicted: bool = False  # whether `predicted` was given, and is not from the scores

    @property
    def size(self) -> int:
        return len(self.labels)

    @property
    def entries(self) -> int:
        return len(self.sums.rows)

    @cached_property
    def weights(self) -> Floats:
        return self.sums.amounts.astype(float, copy=False)

    @property
    def has_probabilities(self) -> bool:
        return self.scale is not None and self.scale.probabilities

    @property
    def has_numbers(self) -> bool:
        """Whether there is more to a prediction than its labels."""
        return self.scores is not None

    @property
    def is_declared(self) -> bool:
        """Whether the user named the labels."""
        return True

    @property
    @abstractmethod
    def sparse_cells(self) -> SparseCells: ...

    @abstractmethod
    def holds(self, labels: Ints, code: int) -> Bools:
        """Per entry, whether `actual` or `predicted` has this label."""

    @abstractmethod
    def indicators(self, entries: slice) -> Bools:
        """These entries' actual labels as a dense matrix."""

    @property
    def counted(self) -> "OneVsRestData":
        """The same predictions, in as few entries as count measures need."""
        return self

    @cached_property
    def tables(self) -> WeightSums:
        """Per label, the cells tp, fn, fp and tn."""
        entry, label, cell = self.sparse_cells
        tables = self.sums.take(entry).gather(4 * label + cell, 4 * self.size)
        tables = tables.apply(lambda array: array.reshape(-1, 4))
        for table, entries in zip(tables.arrays, self.sums.arrays, strict=True):
            table[:, 3] = np.maximum(entries.sum() - table.sum(axis=1), 0)
            if self.origin != "expected":
                table[tables.rows == 0] = 0  # a difference of weights leaves rounding behind
        return tables

    def chunks(self) -> Iterator[tuple[slice, Floats, Bools]]:
        """The scores beside the actual labels, some entries at a time."""
        assert self.scores is not None
        step = max(4 * CHUNK // self.size, 1)
        for start in range(0, self.entries, step):
            some = slice(start, min(start + step, self.entries))
            yield some, self.scores[some].astype(float), self.indicators(some)

    def two_class(self, is_positive: Bools, output: Array) -> BinaryData:
        """These entries as evidence on another question, from flags, scores or confidence."""
        is_flags = output.dtype == bool
        keys = None if self.cluster is None else np.arange(self.cluster.max() + 1)
        rows = is_positive.view(np.uint8), output.view(np.uint8) if is_flags else output, self.sums
        scale = None if is_flags else self.scale or Scale(output.dtype.name, False, True)
        evidence = BinaryData.of(JointTally(NO_YES, scale, *rows, self.cluster, keys, self.dropped))
        return replace(evidence, origin=self.origin)

    def one_against_rest(self, code: int) -> BinaryData:
        """With the table of the predicted labels, and the ranking of any scores."""
        label = self.labels[code]
        sides = Sides(np.array([False, True]), label, f"not {label}")
        table, weighted = self.counted.tables.take(code), self.sums.weights is not None
        if self.scores is None and self.cluster is None:
            facts = weighted, self.sums.total_rows, self.dropped
            return BinaryData(sides, table, None, None, self.origin, *facts)
        flags = self.holds(self.predicted, code)
        output = flags if self.scores is None else np.ascontiguousarray(self.scores[:, code])
        evidence = self.two_class(self.holds(self.actual, code), output)
        is_top = not self.is_as_predicted
        return replace(evidence, sides=sides, table=table, row_flags=flags, is_top_class=is_top)


def _top_classes(scores: Array | None, scale: Scale | None) -> Ints:
    assert scores is not None
    assert scale is not None
    return np.asarray(scores.argmin(axis=1) if scale.lower_is_positive else scores.argmax(axis=1))


@dataclass(frozen=True, eq=False, kw_only=True)
class MulticlassData(OneVsRestData):
    """`actual` and `predicted` are codes. From scores alone, the top class is predicted."""

    classes: Classes  # the tally's, whose order `labels` need not keep
    ranks: Ints | None  # each label's place on its scale, if there is one
    confidence: Array | None = None  # the probability of each entry's predicted class
    is_clipped: bool = False  # as in a `Scale`, of the confidence
    answered: "MulticlassData | None" = None  # if it may abstain: the entries where it did not

    @classmethod
    def of(cls, tally: PairTally | JointTally) -> "MulticlassData":
        classes = tally.classes
        shown, ranks = classes.arrangement()
        labels = tuple(classes.labels[x] for x in shown.tolist())
        code = np.append(np.argsort(shown), len(labels))
        answered = cls.of(tally.answered()) if classes.may_abstain else None
        scores = scale = cluster = confidence = None
        is_clipped = False
        given: Ints | None
        if isinstance(tally, PairTally):
            given, origin = tally.predicted, tally.origin
        else:
            if tally.scale and tally.scale.answered_only:
                tally = tally.without_scores()
            given, origin, cluster = tally.decisions, "observed", tally.shared_cluster
            if tally.has_matrix:
                scale = tally.scale
                scores = tally.output if labels == classes.labels else tally.output[:, shown]
            elif tally.scale:
                confidence, is_clipped = tally.output, tally.scale.is_clipped
        return cls(
            labels=labels,
            actual=code[tally.actual],
            predicted=_top_classes(scores, scale) if given is None else code[given],
            sums=tally.sums,
            scores=scores,
            scale=scale,
            cluster=cluster,
            origin=origin,
            dropped=tally.dropped,
            is_as_predicted=given is not None,
            ranks=ranks,
            classes=classes,
            confidence=confidence,
            is_clipped=is_clipped,
            answered=answered,
        )

    @classmethod
    def of_two(cls, evidence: BinaryData, threshold: float | None) -> "MulticlassData":
        if evidence.joint is None:
            sums = evidence.table_at(threshold)
            cells: Ints = np.flatnonzero(sums.amounts)
            sums = sums.take(cells)
        else:
            cells, sums = evidence.row_cells_at(threshold), evidence.joint.sums
        names = evidence.sides.positive, evidence.sides.negative
        labels = tuple("other" if name is None else name for name in names)
        return cls(
            labels=labels,
            actual=cells // 2,
            predicted=cells % 2,
            sums=sums,
            cluster=evidence.joint.cluster if evidence.joint else None,
            origin=evidence.origin,
            ranks=np.arange(2),
            classes=Classes(labels, declared=True),
        )

    @classmethod
    def of_answers(cls, answers: BinaryData) -> "MulticlassData":
        """Two classes as many, for no more than the question of which rows have an answer."""
        evidence = cls.of_two(answers, None)
        classes = replace(evidence.classes, may_abstain=True)
        return replace(evidence, classes=classes, predicted=2 * evidence.predicted)

    @cached_property
    def sparse_cells(self) -> SparseCells:
        is_wrong = self.actual != self.predicted
        wrong = np.flatnonzero(is_wrong & self.has_answer)  # no answer is nobody's false alarm
        return SparseCells(
            np.r_[np.arange(self.entries), wrong],
            np.r_[self.actual, self.predicted[wrong]],
            np.r_[is_wrong, np.full(len(wrong), 2)],
        )

    @property
    def is_declared(self) -> bool:
        return self.classes.declared

    @property
    def has_numbers(self) -> bool:
        return self.scores is not None or self.confidence is not None

    @property
    def has_answer(self) -> Bools:
        return np.asarray(self.predicted < self.size)

    def with_no_answer_as_class(self) -> "MulticlassData":
        """For the measures of agreement, whose margins must hold every row."""
        return replace(self, labels=(*self.labels, "no answer"), scores=None, scale=None)

    def top_class(self) -> BinaryData:
        """Whether the likeliest class is the right one, beside its probability."""
        if self.confidence is not None:
            return self.two_class(self.actual == self.predicted, self.confidence)
        top = _top_classes(self.scores, self.scale) if self.is_as_predicted else self.predicted
        return self.two_class(self.actual == top, self.of_class(top))

    def holds(self, labels: Ints, code: int) -> Bools:
        return np.asarray(labels == code)

    def indicators(self, entries: slice) -> Bools:
        return np.asarray(self.actual[entries, None] == np.arange(self.size))

    @cached_property
    def pairs(self) -> PairTally:
        classes = Classes(self.labels, may_abstain=self.classes.may_abstain)
        return PairTally.of_rows(classes, self.actual, self.predicted, self.sums)

    def confusion(self, is_expected: bool) -> PairTally:
        """`pairs` under the tally's own classes, marked with what they can be evidence for."""
        code, pairs = self.classes.recoding(self.labels), self.pairs
        sums, origin = pairs.sums, self.origin if self.cluster is None else "clustered"
        if is_expected:
            sums, origin = (
                WeightSums(0 * sums.rows, sums.weights, np.zeros(len(sums.rows))),
                "expected",
            )
        cells = code[pairs.actual], code[pairs.predicted], sums
        return PairTally(self.classes, *cells, self.dropped, origin)

    @cached_property
    def counted(self) -> "MulticlassData":
        if self.cluster is not None:
            return self
        pairs = self.pairs
        entries = dict(actual=pairs.actual, predicted=pairs.predicted, sums=pairs.sums)
        return replace(self, **entries, scores=None, scale=None, confidence=None)  # type: ignore[arg-type]

    def of_class(self, codes: Ints) -> Array:
        """The score that each entry gave to one class."""
        assert self.scores is not None
        return np.asarray(self.scores[np.arange(self.entries), codes])

    def reweighed(self, factors: Floats) -> "MulticlassData":
        """With the rows of each class weighing so many times as much."""
        return replace(self, sums=self.sums.reweighed(factors[self.actual]))


@dataclass(frozen=True, eq=False, kw_only=True)
class MultilabelData(OneVsRestData):
    """`actual` and `predicted` are sets of labels, as a `LabelSetTally` holds them."""

    @classmethod
    def of(cls, tally: LabelSetTally) -> "MultilabelData":
        """Scores alone flag nothing until there is a threshold."""
        given = tally.decisions
        return cls(
            labels=tally.classes.labels,
            actual=tally.actual,
            predicted=np.empty(0, np.int64) if given is None else given,
            is_as_predicted=given is not None,
            sums=tally.sums,
            scores=tally.output if tally.scale else None,
            scale=tally.scale,
            cluster=tally.shared_cluster,
            dropped=tally.dropped,
        )

    def at_threshold(self, threshold: float) -> "MultilabelData":
        assert self.scale is not None
        assert self.scores is not None
        predicted = np.flatnonzero(self.scale.flags(self.scores, threshold))
        return replace(self, predicted=predicted, is_as_predicted=False)

    def one_against_rest(self, code: int) -> BinaryData:
        """A threshold makes the table of scores, as it does for two classes."""
        evidence = super().one_against_rest(code)
        return evidence if self.is_as_predicted else replace(evidence, table=None, row_flags=None)

    @cached_property
    def sparse_cells(self) -> SparseCells:
        missed = ~np.isin(self.actual, self.predicted, assume_unique=True)
        alarms = self.predicted[~np.isin(self.predicted, self.actual, assume_unique=True)]
        entry, label = np.divmod(np.r_[self.actual, alarms], self.size)
        return SparseCells(entry, label, np.r_[missed, np.full(len(alarms), 2)])

    def holds(self, labels: Ints, code: int) -> Bools:
        holds = np.zeros(self.entries, bool)
        holds[labels[labels % self.size == code] // self.size] = True
        return holds

    def indicators(self, entries: slice) -> Bools:
        first, last = entries.start * self.size, entries.stop * self.size
        dense = np.zeros(last - first, bool)
        dense[self.actual[slice(*self.actual.searchsorted([first, last]))] - first] = True
        return dense.reshape(-1, self.size)
