"""The tallies that keep whole rows, for questions that the margins cannot answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold._wording import argument
from fourfold.errors import InputError
from fourfold.tallies._classes import Classes, Label
from fourfold.tallies._mass import Mass
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._scores import Scale, ScoreTally


@dataclass(frozen=True, eq=False)
class WholeRows:
    classes: Classes
    scale: Scale | None
    actual: Ints
    output: Array
    mass: Mass
    cluster: Ints | None = None
    # Ascending, so that the codes do not depend on the order of the rows.
    cluster_keys: Array | None = None
    dropped: int = 0

    @property
    def rows(self) -> int:
        return self.mass.total_rows

    @property
    def weighted(self) -> bool:
        return self.mass.weights is not None

    @property
    def shared_cluster(self) -> Ints | None:
        """Each row's cluster, if any rows share one."""
        is_shared = self.cluster_keys is not None and len(self.cluster_keys) < self.rows
        return self.cluster if is_shared else None


def _end_to_end(parts: Sequence[Any], actual: list[Ints], output: list[Array]) -> tuple[Any, ...]:
    """The fields of `WholeRows` from `scale` to `cluster_keys`."""
    cluster = keys = None
    if parts[0].cluster is not None:
        keys = np.unique(np.concatenate([part.cluster_keys for part in parts]))
        cluster = np.concatenate([keys.searchsorted(x.cluster_keys)[x.cluster] for x in parts])
    mass = Mass.concatenate([part.mass for part in parts])
    return parts[0].scale, np.concatenate(actual), np.concatenate(output), mass, cluster, keys


class JointTally(WholeRows):
    """Rows of one class each. `output` is class codes if there is no `scale`, and else scores.

    A matrix of scores has a column per label, in their order. A batch may lack some of the labels.
    """

    @classmethod
    def merge(cls, parts: Sequence["JointTally"], classes: Classes, dropped: int) -> "JointTally":
        actual, output = [], []
        for part in parts:
            code = classes.codes_of(part.classes.labels)
            actual.append(code[part.actual])
            output.append(part.output if part.scale else code[part.output])
        merged = cls(classes, *_end_to_end(parts, actual, output))
        return replace(merged, dropped=dropped)

    @property
    def has_matrix(self) -> bool:
        return self.output.ndim == 2

    def positive_column(self, classes: Classes) -> "JointTally":
        """Two columns of probabilities as the one of the class that `classes` makes positive."""
        position = classes.positive_position()
        if self.scale is None or not self.scale.probabilities or position is None:
            raise InputError(
                f"This tally has a column of scores per class, so {argument('pos_label')} cannot "
                "apply. Evaluate it without, and use for_class."
            )
        return replace(self, output=self.output[:, position])

    def margins(self) -> PairTally | ScoreTally:
        """The same rows without their clusters."""
        mass = self.mass if self.weighted or self.rows > len(self.actual) else None
        if self.scale is None:
            return PairTally.of_rows(self.classes, self.actual, self.output, mass, self.dropped)
        return ScoreTally.of_rows(
            self.classes, self.scale, self.actual, self.output, mass, self.dropped
        )


class LabelSetTally(WholeRows):
    """Rows of any number of labels each.

    A set of labels per row is held as the ascending `row * len(labels) + label` of those that are
    on. `actual` is one, and so is `output` unless it is a matrix of scores.
    """

    def in_order(self, labels: tuple[Label, ...]) -> "LabelSetTally":
        """With its labels in this order, if they are the same ones."""
        if labels == self.classes.labels or set(labels) != set(self.classes.labels):
            return self
        classes = replace(self.classes, labels=labels)
        code = classes.codes_of(self.classes.labels)

        def moved(keys: Ints) -> Ints:
            return np.sort(keys - keys % len(code) + code[keys % len(code)])

        output = self.output[:, np.argsort(code)] if self.scale else moved(self.output)
        return replace(self, classes=classes, actual=moved(self.actual), output=output)

    @classmethod
    def merge(
        cls, parts: Sequence["LabelSetTally"], classes: Classes, dropped: int
    ) -> "LabelSetTally":
        actual, output, before = [], [], 0
        for part in parts:
            actual.append(part.actual + before)
            output.append(part.output if part.scale else part.output + before)
            before += len(part.mass.rows) * len(classes.labels)
        return replace(cls(classes, *_end_to_end(parts, actual, output)), dropped=dropped)


AnyTally: TypeAlias = PairTally | ScoreTally | JointTally | LabelSetTally
