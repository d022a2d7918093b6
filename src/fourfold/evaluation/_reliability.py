"""Stated probabilities against how often the event happens."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._typing import Backend, Frame
from fourfold._wording import counted
from fourfold.display._frames import frame_of
from fourfold.evaluation.plots._curves import reliability

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class ReliabilityCurve:
    """Stated probabilities against how often the event happens, as read-only arrays by bin.

    If the probabilities are well calibrated, `observed` agrees with `predicted`. A bin holds its
    lower edge but not its upper one, except that the last holds 1. An empty bin has 0 rows, and
    NaN for the rest.

    Examples:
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
        """The edges of the bins, from 0 to 1. There is one more edge than there are bins."""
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
        """The mean stated probability in each bin."""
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

    def to_frame(self, backend: Backend = "polars") -> Frame:
        """The bins as a data frame.

        Args:
            backend: The library of the frame: "polars", "pandas" or "pyarrow".

        Returns:
            A row per bin, with `bin_start`, `bin_end`, `rows`, `share`, `predicted`, `observed`,
                `low` and `high`.

        Examples:
            >>> import fourfold as ff
            >>> ev = ff.evaluate([1, 1, 0, 0], y_proba=[0.9, 0.4, 0.6, 0.1])
            >>> ev.reliability_curve(bins=2).to_frame()["bin_end"].to_list()
            [0.5, 1.0]
        """
        return frame_of({name: column.copy() for name, column in self._columns.items()}, backend)

    def plot(self, ax: "Axes | None" = None, *, label: object = None) -> "Axes":
        """Draw each bin with its interval, and the diagonal of perfect calibration.

        Args:
            ax: The Matplotlib axes to draw on. By default, those of a new figure.
            label: The curve's name in the legend.

        Returns:
            The axes.

        Examples:
            >>> import fourfold as ff
            >>> from matplotlib.figure import Figure
            >>> ev = ff.evaluate([1, 1, 0, 0], y_proba=[0.9, 0.4, 0.6, 0.1])
            >>> ax = ev.reliability_curve(bins=2).plot(Figure().add_subplot())
        """
        axes: Axes = reliability([(label, self._columns)], self._of_top_class).on(ax)
        return axes

    def __repr__(self) -> str:
        return f"<ReliabilityCurve: {counted(len(self), 'bin')}>"
