"""The confusion matrix."""

from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._wording import amount, counted, listed
from fourfold.errors import InputError, _NotForThisResultError
from fourfold.inputs._settings import one_of
from fourfold.inputs._tables import tally_cells, tally_matrix
from fourfold.measures._cells import Cells
from fourfold.render._classes import square_lines
from fourfold.render._terminal import matrix_lines
from fourfold.render._text import plain
from fourfold.render.pages._evaluations import WIDEST_MATRIX
from fourfold.render.pages._html import notebook_html
from fourfold.render.pages._model import Page
from fourfold.render.pages._parts import matrix_table
from fourfold.results._frames import Backend, frame_of
from fourfold.results._pictures import matrix_drawing
from fourfold.results._tally import Tally
from fourfold.tallies._classes import Label
from fourfold.tallies._many import ManyClasses
from fourfold.tallies._mass import Mass
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._two_class import TwoClass

_AXES = {"row": 1, "column": 0, "total": None}
_LARGEST_MATRIX = 10_000  # classes, whose dense matrix takes 800 MB


class _Square(NamedTuple):
    labels: tuple[Label | None, ...]
    actual: Ints
    predicted: Ints
    amounts: Array


class Confusion(Tally):
    """The confusion matrix. Rows are actual, and columns are predicted.

    Of two classes the positive comes first, and the counts go by keyword, because books disagree
    on their order. For more classes, use `from_matrix`.

    >>> import fourfold as ff
    >>> table = ff.Confusion(tp=6, fn=4, fp=2, tn=8)
    >>> print(table)
                     predicted positive  predicted negative  total
    actual positive                6 tp                4 fn     10
    actual negative                2 fp                8 tn     10
    total                          8                  12        20
    >>> table.normalized("row")
    array([[0.6, 0.4],
           [0.2, 0.8]])
    """

    def __init__(self, *, tp: int, fn: int, fp: int, tn: int) -> None:
        self._data = tally_cells({"tp": tp, "fn": fn, "fp": fp, "tn": tn})

    @classmethod
    def from_matrix(
        cls,
        matrix: Any,
        *,
        rows: Literal["actual", "predicted"],
        labels: Any,
        pos_label: Any = None,
    ) -> "Confusion":
        """Read a matrix made elsewhere: say what its `rows` are, and its `labels` in their order.

        scikit-learn's has the actual classes in its rows, in sorted order:

        >>> Confusion.from_matrix([[8, 2], [4, 6]], rows="actual", labels=[0, 1])
        Confusion(tp=6, fn=4, fp=2, tn=8)
        """
        return cls._holding(tally_matrix(matrix, labels, rows, pos_label))

    _data: PairTally

    @property
    def _is_two_class(self) -> bool:
        return self._data.classes.is_two_class

    @cached_property
    def _square(self) -> _Square:
        if not self._is_two_class:
            pairs = ManyClasses.of(self._data).pairs
            return _Square(pairs.classes.labels, pairs.actual, pairs.predicted, pairs.mass.amounts)
        evidence = TwoClass.of(self._data)
        labels = evidence.sides.positive, evidence.sides.negative
        return _Square(labels, *np.divmod(np.arange(4), 2), evidence.table_at(None).amounts)

    @property
    def _cells(self) -> Cells:
        if not self._is_two_class:
            raise _NotForThisResultError(
                f"The classes {listed(self.labels)} have no one positive, so there is no tp, fn, "
                "fp or tn. Use matrix, or evaluate the table with pos_label or for_class."
            )
        return Cells(*self._square.amounts.tolist())

    @property
    def tp(self) -> float:
        """True positives: actually positive, and flagged."""
        return self._cells.tp  # type: ignore[no-any-return]

    @property
    def fn(self) -> float:
        """False negatives: actually positive, but not flagged."""
        return self._cells.fn  # type: ignore[no-any-return]

    @property
    def fp(self) -> float:
        """False positives: actually negative, but flagged."""
        return self._cells.fp  # type: ignore[no-any-return]

    @property
    def tn(self) -> float:
        """True negatives: actually negative, and not flagged."""
        return self._cells.tn  # type: ignore[no-any-return]

    @property
    def labels(self) -> tuple[Label | None, ...]:
        """The classes in the matrix's order. One that no row has, and nothing names, is None."""
        return self._square.labels

    @property
    def kind(self) -> Literal["observed", "weighted", "expected"]:
        """Whether the cells are counts, sums of weights, or what a population would give."""
        if self._data.origin == "expected":
            return "expected"
        return "weighted" if self._data.weighted else "observed"

    @property
    def matrix(self) -> Array:
        """The cells, as integers if they were counted. For two classes, `[[tp, fn], [fp, tn]]`."""
        labels, actual, predicted, amounts = self._square
        if len(labels) > _LARGEST_MATRIX:
            raise InputError(
                f"A matrix of {len(labels):,} classes is too large; the limit is "
                f"{_LARGEST_MATRIX:,}. Use to_frame, which lists the cells that are not empty."
            )
        matrix = np.zeros((len(labels), len(labels)), amounts.dtype)
        matrix[actual, predicted] = amounts
        return matrix

    @property
    def actual_totals(self) -> Array:
        """The sum of each row."""
        return self._totals(self._square.actual)

    @property
    def predicted_totals(self) -> Array:
        """The sum of each column."""
        return self._totals(self._square.predicted)

    def _totals(self, codes: Ints) -> Array:
        return Mass(self._square.amounts).gather(codes, len(self.labels)).amounts

    @property
    def total(self) -> float:
        """The sum of all the cells."""
        return self._square.amounts.sum().item()  # type: ignore[no-any-return]

    def normalized(self, by: Literal["row", "column", "total"]) -> Floats:
        """The matrix as shares of each row, of each column or of the total; NaN where that is 0.

        By row, its diagonal is each class's recall. By column, it is each class's precision.
        """
        axis = _AXES[one_of(by, "by", _AXES)]
        with np.errstate(invalid="ignore"):
            return np.asarray(self.matrix / self.matrix.sum(axis=axis, keepdims=True))

    def to_frame(self, backend: Backend = "polars") -> Any:
        """A row per cell, with `actual`, `predicted` and `count`. Many classes omit empty cells."""
        labels, actual, predicted, amounts = self._square
        names = [[labels[code] for code in codes.tolist()] for codes in (actual, predicted)]
        return frame_of(
            {"actual": names[0], "predicted": names[1], "count": amounts.copy()}, backend
        )

    def plot(self, ax: Any = None, *, rows: Literal["actual", "predicted"] = "actual") -> Any:
        """Draw it with its totals, and with these classes in its `rows`. Returns the axes."""
        return matrix_drawing(self, rows).on(ax)

    def _repr_html_(self) -> str | None:
        if len(self.labels) > WIDEST_MATRIX:
            return None
        table = matrix_table(self.labels, self.matrix.tolist(), self._is_two_class)
        return notebook_html(Page("", [f"{self.kind.capitalize()} counts"], [], [table]))

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        labels, *columns = self._square
        names = () if self._is_two_class else labels
        return self.kind, names, *(tuple(column.tolist()) for column in columns)

    def __eq__(self, other: object) -> bool:
        """Tables are equal when their cells are, and their labels if no class is positive."""
        return self._identity == other._identity if isinstance(other, Confusion) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        if self._is_two_class:
            return plain(matrix_lines(self._cells._asdict(), *self.labels))
        labels, *columns = self._square
        cells = dict(
            zip(("actual", "predicted", "count"), (x.tolist() for x in columns), strict=True)
        )
        return plain(square_lines(labels, cells)) or repr(self)

    def __repr__(self) -> str:
        if not self._is_two_class:
            size = f"{amount(self.total)} in {counted(len(self.labels), 'class')}"
            return f"<{self.kind} Confusion of {size}: {listed(self.labels)}>"
        cells = ", ".join(f"{name}={value!r}" for name, value in self._cells._asdict().items())
        return (
            f"Confusion({cells})"
            if self.kind == "observed"
            else f"<{self.kind} Confusion: {cells}>"
        )
