"""The confusion matrix."""

import os
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from fourfold._arrays import Array, Floats, Ints
from fourfold._typing import Backend
from fourfold._wording import amount, counted, listed
from fourfold.display._frames import frame_of
from fourfold.display._html import notebook_html
from fourfold.display._page import Page
from fourfold.display._text import plain
from fourfold.errors import InputError, _NotForThisResultError
from fourfold.evaluation._tally import Tally
from fourfold.evaluation.plots._catalogue import matrix_drawing
from fourfold.evaluation.views._binary_text import matrix_lines
from fourfold.evaluation.views._multi_page import WIDEST_MATRIX
from fourfold.evaluation.views._multi_text import WIDEST_MATRIX as WIDEST_IN_TEXT
from fourfold.evaluation.views._multi_text import square_lines
from fourfold.evaluation.views._page_parts import matrix_table
from fourfold.inputs._arguments import DataArguments
from fourfold.inputs._rows import tally_rows
from fourfold.inputs._saved_counts import matrix_rows
from fourfold.inputs._settings import one_of
from fourfold.inputs._sources import open_source
from fourfold.inputs._tables import tally_cells, tally_matrix
from fourfold.inputs.files._options import File
from fourfold.measures._cells import ConfusionCounts
from fourfold.tallies._binary import BinaryData
from fourfold.tallies._classes import Label
from fourfold.tallies._one_vs_rest import MulticlassData
from fourfold.tallies._pairs import PairTally
from fourfold.tallies._weight_sums import WeightSums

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
        labels: Any = None,
        pos_label: Any = None,
    ) -> "Confusion":
        """Read a matrix made elsewhere: say what its `rows` are, and its `labels` in their order.

        The `matrix` may be a path or a `File`. A file that names its rows and columns needs no
        `labels`, and may have totals.

        scikit-learn's has the actual classes in its rows, in sorted order:

        >>> Confusion.from_matrix([[8, 2], [4, 6]], rows="actual", labels=[0, 1])
        Confusion(tp=6, fn=4, fp=2, tn=8)
        """
        if isinstance(matrix, str | os.PathLike | File):
            source = open_source(matrix)
            assert source is not None
            given = DataArguments.among(
                matrix_rows(source, rows, labels) | {"pos_label": pos_label}
            )
            return cls._holding(tally_rows(given, is_whole=True))
        if labels is None:
            raise InputError("A matrix needs its labels, in the order of its rows and columns.")
        return cls._holding(tally_matrix(matrix, labels, rows, pos_label))

    _data: PairTally

    @property
    def _is_two_class(self) -> bool:
        return self._data.classes.is_two_class

    @cached_property
    def _square(self) -> _Square:
        if not self._is_two_class:
            pairs = MulticlassData.of(self._data).pairs
            return _Square(pairs.classes.labels, pairs.actual, pairs.predicted, pairs.sums.amounts)
        evidence = BinaryData.of(self._data)
        labels = evidence.sides.positive, evidence.sides.negative
        return _Square(labels, *np.divmod(np.arange(4), 2), evidence.table_at(None).amounts)

    @property
    def _cells(self) -> ConfusionCounts:
        if not self._is_two_class:
            raise _NotForThisResultError(
                f"The classes {listed(self.labels)} have no one positive, so there is no tp, fn, "
                "fp or tn. Use matrix, or evaluate the table with pos_label or for_class."
            )
        return ConfusionCounts(*self._square.amounts.tolist())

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
        """The cells, as integers if they were counted. For two classes, `[[tp, fn], [fp, tn]]`.

        Many classes have one more column, of no answer, if the model may abstain.
        """
        labels, actual, predicted, amounts = self._square
        if len(labels) > _LARGEST_MATRIX:
            raise InputError(
                f"A matrix of {len(labels):,} classes is too large; the limit is "
                f"{_LARGEST_MATRIX:,}. Use to_frame, which lists the cells that are not empty."
            )
        matrix = np.zeros((len(labels), self._columns), amounts.dtype)
        matrix[actual, predicted] = amounts
        return matrix

    @property
    def _columns(self) -> int:
        return len(self.labels) + (self._data.classes.may_abstain and not self._is_two_class)

    @cached_property
    def _no_answer(self) -> dict[str, float] | None:
        """Of two classes, how much of fn and of fp is rows without an answer."""
        answers = BinaryData.of(self._data).answers if self._is_two_class else None
        if answers is None:
            return None
        cells = ConfusionCounts(*answers.table_at(None).amounts.tolist())
        return {"fn": cells.fn, "fp": cells.tn}

    @property
    def _shown(self) -> Array:
        """The matrix with any rows that have no answer in a column of their own."""
        if self._no_answer is None:
            return self.matrix
        answered = Confusion._holding(self._data.answered()).matrix
        return np.column_stack([answered, [*self._no_answer.values()]])

    @property
    def actual_totals(self) -> Array:
        """The sum of each row."""
        return (
            WeightSums(self._square.amounts).gather(self._square.actual, len(self.labels)).amounts
        )

    @property
    def predicted_totals(self) -> Array:
        """The sum of each column."""
        return (
            WeightSums(self._square.amounts).gather(self._square.predicted, self._columns).amounts
        )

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
        """A row per cell, with `actual`, `predicted` and `count`.

        Many classes omit empty cells, and have a `predicted` of null for no answer.
        """
        labels, actual, predicted, amounts = self._square
        labels = (*labels, None)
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
        table = matrix_table(
            self.labels, self._shown.tolist(), self._is_two_class and not self._no_answer
        )
        return notebook_html(Page("", [f"{self.kind.capitalize()} counts"], [], [table]))

    @cached_property
    def _identity(self) -> tuple[object, ...]:
        labels, *columns = self._square
        names = () if self._is_two_class else labels
        unanswered = tuple(x for x in (self._no_answer or {}).items() if x[1])
        return self.kind, names, unanswered, *(tuple(column.tolist()) for column in columns)

    def __eq__(self, other: object) -> bool:
        """Tables are equal when their cells are, and their labels if no class is positive."""
        return self._identity == other._identity if isinstance(other, Confusion) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._identity)

    def __str__(self) -> str:
        if self._is_two_class:
            positive, negative = self.labels
            return plain(matrix_lines(self._cells._asdict(), positive, negative, self._no_answer))
        is_narrow = len(self.labels) <= WIDEST_IN_TEXT
        lines = square_lines(self.labels, self.matrix.tolist()) if is_narrow else []
        return plain(lines) or repr(self)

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
