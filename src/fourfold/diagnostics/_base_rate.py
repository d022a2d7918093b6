"""What a result means at a prevalence."""

from collections.abc import Sequence

from fourfold.analysis._binary_estimates import break_even
from fourfold.diagnostics._page import base_rate_page
from fourfold.diagnostics._summary import (
    BaseRateSummary,
    summarize_base_rate,
)
from fourfold.diagnostics._text import base_rate_lines
from fourfold.display._page import Page
from fourfold.display._result import Plots, Report, Result
from fourfold.display._text import Line
from fourfold.evaluation._binary import Evaluation
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._estimate import Estimate


class BaseRate(Result):
    """What `base_rate` returns. It prints the tree of natural frequencies and what they mean.

    Examples:
        >>> import fourfold as ff
        >>> town = ff.base_rate(ff.Rates(sensitivity=0.99, specificity=0.98), 0.01)
        >>> f"{town.after_positive:.3f} {town.after_negative:.5f} {town.break_even_prevalence:.4f}"
        '0.333 0.00010 0.0198'
    """

    def __init__(self, evaluation: Evaluation) -> None:
        self._evaluation = evaluation

    @property
    def evaluation(self) -> Evaluation:
        """The test at this prevalence, with its matrix and every measure."""
        return self._evaluation

    @property
    def after_positive(self) -> Estimate:
        """The probability of the condition after a positive result, which is precision."""
        return self._evaluation["precision"]

    @property
    def after_negative(self) -> Estimate:
        """The probability of the condition after a negative result, which is 1 - NPV."""
        return self._evaluation["false_omission_rate"]

    @property
    def break_even_prevalence(self) -> Estimate:
        """The prevalence above which a positive result is more likely right than wrong.

        It is 1 / (1 + LR+), where LR+ is the positive likelihood ratio.
        """
        return break_even(self._evaluation._problem)

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> BaseRateSummary:
        return summarize_base_rate(self._evaluation._problem)

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        return base_rate_page(self._summary(), self._evaluation._page(extras, is_full))

    def _report(self, extras: Sequence[MeasureSpec]) -> Report:
        page, _, sliders = self._evaluation._report(extras)
        return Report(base_rate_page(self._summary(), page), self._report_plots(), sliders)

    def _plots(self) -> Plots:
        return self._evaluation._plots()

    def _report_plots(self) -> Sequence[str]:
        return "tree", "icons", "prevalence"

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        return base_rate_lines(self._summary())
