"""The probability table."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, TypeAlias

import numpy as np

from fourfold._typing import Backend, Frame, IntoArray, IntoColumn, IntoData
from fourfold._wording import listed
from fourfold.analysis._finding import Finding
from fourfold.display._canvas import Drawing
from fourfold.display._frames import frame_of
from fourfold.display._page import Page
from fourfold.display._result import Plots, Result
from fourfold.display._text import Line, plain
from fourfold.errors import InputError
from fourfold.evaluation._confusion import Confusion
from fourfold.inputs._settings import checked_confidence, flattened, whole
from fourfold.inputs._variables import tally_crosstab, tally_variables, variable_names
from fourfold.measures._registry import MeasureSpec
from fourfold.probability._chances import chance, refuse_unknown_values, table_findings
from fourfold.probability._events import Event, as_event, holds, require_variable
from fourfold.probability._independence import Independence, independence
from fourfold.probability._page import table_page
from fourfold.probability._plots import mosaic
from fourfold.probability._summary import (
    TableSummary,
    mosaic_entry,
    summarize_table,
    working_entry,
)
from fourfold.probability._text import MOST_VALUES, table_lines, working_lines
from fourfold.tallies._classes import Label
from fourfold.tallies._combinations import Combinations, Kind
from fourfold.uncertainty._estimate import Estimate

AnyEvent: TypeAlias = Event | Mapping[Any, Any]


class ProbabilityTable(Result):
    """How often each combination of some categorical variables occurs.

    Make one with `from_rows`, `from_crosstab` or `from_confusion`. Its intervals and tests take
    the cases for an independent sample.

    Examples:
        >>> import fourfold as ff
        >>> sides = {"holder": ["cone", "cup"], "flavour": ["vanilla", "chocolate"]}
        >>> shop = ff.ProbabilityTable.from_crosstab([[40, 60], [20, 30]], sides)
        >>> print(shop.p({"holder": "cone"}, given={"flavour": "vanilla"}))
        0.667 (95% interval 0.541 to 0.773)
    """

    _data: Combinations
    _level: float

    def __init__(self, *_: object, **__: object) -> None:
        raise InputError("Make a table with from_rows, from_crosstab or from_confusion.")

    @classmethod
    def _holding(cls, data: Combinations, level: object) -> "ProbabilityTable":
        table = cls.__new__(cls)
        table._data = data
        table._level = 0.95 if level is None else checked_confidence(level, "confidence_level")
        return table

    @classmethod
    def from_rows(
        cls,
        data: IntoData,
        columns: Sequence[str | int] | str | None = None,
        *,
        count: IntoColumn | None = None,
        missing: Literal["error", "drop"] = "error",
        confidence_level: float = 0.95,
    ) -> "ProbabilityTable":
        """Count the combinations in a table of cases.

        Args:
            data: A frame, a dict of columns or a file.
            columns: The columns that become variables. By default, all but `count`.
            count: A column, or the name of one, of how many cases each row stands for.
            missing: "drop" leaves out the rows with a missing value, and reports how many.
            confidence_level: The level of the table's intervals and tests.

        Returns:
            The table.
        """
        return cls._holding(tally_variables(data, columns, count, missing), confidence_level)

    @classmethod
    def from_crosstab(
        cls,
        counts: IntoArray | IntoData,
        variables: Mapping[str, Sequence[Any]] | Sequence[str] | None = None,
        *,
        confidence_level: float = 0.95,
    ) -> "ProbabilityTable":
        """Read a cross-table of counts that has no totals.

        Args:
            counts: An array, a frame or a file.
            variables: For an array, a dict of each axis's name and values. For a frame or a file,
                two names: the column (or pandas index) that heads the rows, and a name for what
                the other columns' headers are. The result of `pandas.crosstab` needs none.
            confidence_level: The level of the table's intervals and tests.

        Returns:
            The table.
        """
        return cls._holding(tally_crosstab(counts, variables), confidence_level)

    @classmethod
    def from_confusion(
        cls, confusion: Confusion, *, confidence_level: float = 0.95
    ) -> "ProbabilityTable":
        """Turn a confusion matrix into a table. Precision is then P(actual | predicted).

        Args:
            confusion: The matrix, such as an evaluation's `confusion`.
            confidence_level: The level of the table's intervals and tests.

        Returns:
            The table, whose variables are "actual" and "predicted".

        Examples:
            >>> table = ProbabilityTable.from_confusion(Confusion(tp=6, fn=4, fp=2, tn=8))
            >>> table.p({"actual": "positive"}, given={"predicted": "positive"}).value
            0.75
        """
        if not isinstance(confusion, Confusion):
            raise InputError("from_confusion takes a Confusion, such as an evaluation's confusion.")
        if not confusion.total:
            raise InputError("Every count in the confusion matrix is 0.")
        names, actual, predicted, amounts = confusion._square
        labels = tuple("other" if name is None else name for name in names)
        tally = confusion._data
        kind: Kind = "clustered" if tally.origin == "clustered" else confusion.kind
        values = {"actual": labels, "predicted": labels}
        data = Combinations.of_rows(values, (actual, predicted), amounts, kind, tally.dropped)
        return cls._holding(data, confidence_level)

    @property
    def variables(self) -> dict[str, tuple[Label, ...]]:
        """Each variable's name and values."""
        return dict(self._data.values)

    @property
    def total(self) -> float:
        """The number of cases."""
        return self._data.total

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The ways in which this table could mislead."""
        return table_findings(self._data)

    def p(
        self,
        event: AnyEvent,
        given: AnyEvent | None = None,
        *,
        method: Literal["wilson", "exact", "jeffreys"] = "wilson",
    ) -> Estimate:
        """The probability of an event: its share of the cases in which the condition holds.

        Args:
            event: An `Event`, or a dict of values that must all hold.
            given: The condition, in the same form. By default there is none.
            method: The interval for a binomial proportion.

        Returns:
            The probability. If the condition never occurs it is NaN, with the reason.
        """
        return chance(self._data, Event._of("and", event), as_event(given), self._level, method)

    def explain(self, event: AnyEvent, given: AnyEvent) -> str:
        """Work through the product rule and Bayes' rule in this table's numbers.

        Args:
            event: The event A, as an `Event` or a dict.
            given: The event B, which A is conditioned on.

        Returns:
            The working, as text to print.
        """
        return plain(working_lines(working_entry(self._data, as_event(event), as_event(given))))

    def marginal(self, *variables: str) -> "ProbabilityTable":
        """Sum over all but some of the variables.

        Args:
            *variables: The variables to keep, in this order.

        Returns:
            The table of just those variables.
        """
        names = [require_variable(self._data, x) for x in variable_names(flattened(variables))]
        return self._holding(self._data.marginal(names), self._level)

    def given(self, condition: AnyEvent) -> "ProbabilityTable":
        """Keep only the cases in which a condition holds.

        Args:
            condition: An `Event`, or a dict of values that must all hold.

        Returns:
            The table of those cases.
        """
        event = as_event(condition)
        refuse_unknown_values(self._data, event)
        if not (kept := holds(event, self._data)).any():
            raise InputError(f"The condition, {event}, never occurs, so its table is undefined.")
        return self._holding(self._data.where(kept), self._level)

    def independence(
        self,
        *variables: str,
        method: Literal["chi_square", "yates", "fisher", "permutation"] | None = None,
        seed: int = 0,
    ) -> Independence:
        """Test whether two variables are independent.

        Args:
            *variables: The two variables. A table of two needs no names.
            method: The test. By default it is Pearson's chi-square test. Where the expected counts
                are too small for that, it is Fisher's exact test for a 2 by 2 table, and a
                permutation test otherwise.
            seed: The seed of the permutation test.

        Returns:
            The test, with Cramér's V.
        """
        pair = self.marginal(*variables or self._data.values)._data
        if len(pair.values) != 2:
            raise InputError(f"Name two variables to test, of {listed(self._data.values)}.")
        return independence(pair, method, self._level, whole(seed, "seed", least=0))

    def to_frame(self, backend: Backend = "polars") -> Frame:
        """The table as a data frame.

        Args:
            backend: The library of the frame.

        Returns:
            A row per combination that occurs, with its `count` and `probability`.
        """
        data = self._data
        columns: dict[str, Any] = {
            name: np.array(values, object)[data.codes[name]].tolist()
            for name, values in data.values.items()
        }
        for name, column in (("count", data.amounts), ("probability", data.amounts / data.total)):
            while name in columns:
                name += "_"
            columns[name] = column.copy()
        return frame_of(columns, backend)

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> TableSummary:
        return summarize_table(self._data, self._level)

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        answer = [str(self.independence())] if is_full and len(self._data.values) == 2 else []
        summary = summarize_table(self._data, self._level, None if is_full else MOST_VALUES)
        return table_page(summary, answer, None if is_full else 2 * MOST_VALUES)

    def _plots(self) -> Plots:
        def drawn(variables: Sequence[str] | None = None) -> Drawing:
            pair = self.marginal(*flattened([variables or list(self._data.values)[:2]]))._data
            if len(pair.values) > 2:
                raise InputError("A mosaic shows one or two variables.")
            return mosaic(**mosaic_entry(pair))

        return {"mosaic": drawn}

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        return table_lines(summarize_table(self._data, self._level, MOST_VALUES))
