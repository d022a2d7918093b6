"""What the results of several tests mean, taken one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fourfold._wording import argument, counted, quoted
from fourfold.diagnostics._bayes import TestsInSeries
from fourfold.diagnostics._page import series_page
from fourfold.diagnostics._summary import (
    ASSUMPTION,
    PLAN_MEASURES,
    summarize_series,
)
from fourfold.diagnostics._text import series_lines
from fourfold.display._canvas import Drawing
from fourfold.display._entries import strict_json
from fourfold.display._forest import Row, forest
from fourfold.display._page import Page
from fourfold.display._result import Plots, Result
from fourfold.display._text import Line
from fourfold.errors import InputError
from fourfold.inputs._settings import flattened
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._estimate import Estimate

_RESULTS = {"+": True, "-": False, "positive": True, "negative": False, True: True, False: False}


@dataclass(frozen=True)
class Strategy:
    """Tests used as one, and how many people in the population take each of them.

    >>> import fourfold as ff
    >>> test = ff.Rates(sensitivity=0.99, specificity=0.98)
    >>> plan = ff.in_sequence([test, test], 0.01).confirm_positives
    >>> f"{plan.sensitivity:.4f} {plan.specificity:.4f} {plan.second_tests:.0f}"
    '0.9801 0.9996 297'
    """

    sensitivity: Estimate
    specificity: Estimate
    precision: Estimate
    npv: Estimate
    tests_given: tuple[float, ...]

    @property
    def second_tests(self) -> float:
        """How many are expected to take the second test."""
        return self.tests_given[1]


class SequenceOfTests(Result):
    """What `in_sequence` returns. It assumes that tests err independently, given the true state.

    >>> import fourfold as ff
    >>> test = ff.Rates(sensitivity=0.99, specificity=0.98)
    >>> f"{ff.in_sequence([test, test], 0.01).after('+', '+'):.3f}"
    '0.961'
    """

    def __init__(
        self, series: TestsInSeries, population: float, results: list[bool] | None = None
    ) -> None:
        self._series, self._population, self._results = series, population, results

    def after(self, *results: Any) -> Estimate:
        """The probability of the condition after the first results: "+" or True, "-" or False.

        Each result multiplies the odds by its likelihood ratio.
        """
        return _assuming(self._series.after(self._read(results)))

    @property
    def confirm_positives(self) -> Strategy:
        """Only positives take the next test, so that a case is positive if all its tests are."""
        return self._strategy(True)

    @property
    def either_positive(self) -> Strategy:
        """Only negatives take the next test, so that a case is positive if any test is."""
        return self._strategy(False)

    def to_dict(self, *results: Any) -> dict[str, Any]:
        """The result as strict JSON data, with the steps of any `results`."""
        return strict_json(self._along(results)._summary())

    def _along(self, results: Sequence[Any]) -> "SequenceOfTests":
        """The same tests, shown with the steps of only these results, if there are any."""
        if not results:
            return self
        return SequenceOfTests(self._series, self._population, self._read(results))

    def _strategy(self, goes_on_if: bool) -> Strategy:
        series = self._series
        found = {name: _assuming(series.measure(name, goes_on_if)) for name in PLAN_MEASURES}
        given = tuple(self._population * share for share in series.shares_tested(goes_on_if))
        return Strategy(**found, tests_given=given)

    def _read(self, results: Sequence[Any]) -> list[bool]:
        read = []
        for result in flattened(results):
            is_run = isinstance(result, str) and set(result) <= set("+-, ")
            for one in [x for x in result if x in "+-"] if is_run else [result]:
                if not isinstance(one, str | int | np.generic) or one not in _RESULTS:
                    raise InputError(f"A result is + or -; {quoted(one)} is neither.")
                read.append(_RESULTS[one])
        if not 0 < len(read) <= (tests := len(self._series.tests)):
            raise InputError(
                f"{argument('results')} has {len(read)} for {counted(tests, 'test')}. "
                "Give a result for each of the tests that were taken."
            )
        return read

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> dict[str, Any]:
        return summarize_series(self._series, self._population, self._results)

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        return series_page(self._summary())

    def _plots(self) -> Plots:
        def after() -> Drawing:
            rows = [Row(" ".join(step["results"]), step) for step in self._summary()["after"]]
            return forest(rows, "After each run of results", "Probability", self._series.level)

        return {"after": after}

    def _report_plots(self) -> Sequence[str]:
        return ()

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        return series_lines(self._summary())


def _assuming(found: Estimate) -> Estimate:
    sentence = ASSUMPTION.partition(" Errors")[0]
    return replace(found, note=f"{found.note} {sentence}" if found.note else sentence)
