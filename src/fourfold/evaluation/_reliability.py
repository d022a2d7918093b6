"""Stated probabilities against how often the event happens."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._typing import Backend
from fourfold._wording import counted
from fourfold.display._frames import frame_of
from fourfold.evaluation.plots._curves import reliability


class ReliabilityCurve:
    """Read-only arrays with one entry per bin. If the probabilities are right, the two agree.

    A bin holds its lower edge but not its upper one, except that the last holds 1. An empty bin
    has 0 rows, and NaN for the rest.

    >>> import fourfold as ff
    >>> ev = ff.evaluate([0, 0, 1, 1], y_proba=[0.0, 0.5, 0.75, 1.0])
    >>> curve = ev.reliability_curve(bins=2)
    >>> curve.edges, curve.rows, curve.predicted, curve.observed.round(2)
    (array([0. , 0.5, 1. ]), array([1, 3]), array([0.  , 0.75]), array([0.  , 0.67]))
    """

    def __init__(self, columns: Mapping[str, Array], of_top_class: bool = False) -> None:
        for column in columns.values():
            column.setflags(write=False)
        self._columns, self._of_top_class = columns, of_top_class

    @property
    def edges(self) -> Floats:
        """From 0 to 1, and one more than there are bins."""
        return np.append(self._columns["bin_start"], 1)

    @property
    def rows(self) -> Ints:
        """The sampled rows in each bin."""
        return self._columns["rows"]

    @property
    def share(self) -> Floats:
        """Each bin's share of all the cases, by weight and at the prevalence."""
        return self._columns["share"]

    @property
    def predicted(self) -> Floats:
        """The mean probability."""
        return self._columns["predicted"]

    @property
    def observed(self) -> Floats:
        """The share of the bin that is positive."""
        return self._columns["observed"]

    @property
    def low(self) -> Floats:
        """The lower limit of `observed`. The band holds for each bin on its own."""
        return self._columns["low"]

    @property
    def high(self) -> Floats:
        """The upper limit of `observed`."""
        return self._columns["high"]

    def __len__(self) -> int:
        return len(self.rows)

    def to_frame(self, backend: Backend = "polars") -> Any:
        """One row per bin, with its edges as `bin_start` and `bin_end`."""
        return frame_of({name: column.copy() for name, column in self._columns.items()}, backend)

    def plot(self, ax: Any = None, *, label: Any = None) -> Any:
        """Draw each bin with its interval, and return the Matplotlib axes."""
        return reliability([(label, self._columns)], self._of_top_class).on(ax)

    def __repr__(self) -> str:
        return f"<ReliabilityCurve: {counted(len(self), 'bin')}>"
