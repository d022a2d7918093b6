"""The result of evaluating a two-class model or test."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal

from fourfold.analysis._binary_estimates import bounds
from fourfold.analysis._binary_problem import BinaryProblem, as_rank
from fourfold.analysis._reliability import reliability
from fourfold.analysis.thresholds._choice import choose
from fourfold.analysis.thresholds._goal import cost_measure, read_goal
from fourfold.display._entries import strict_json
from fourfold.display._glossary import meanings
from fourfold.display._page import Page
from fourfold.display._result import Plots, Report
from fourfold.display._text import Line
from fourfold.errors import _NotForThisResultError
from fourfold.evaluation._base import BaseEvaluation
from fourfold.evaluation._choice import ThresholdChoice
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._curves import (
    DecisionCurve,
    DetCurve,
    GainCurve,
    LiftCurve,
    PrecisionRecallCurve,
    RocCurve,
    ThresholdTable,
)
from fourfold.evaluation._reliability import ReliabilityCurve
from fourfold.evaluation.plots._catalogue import binary_plots, usual_kinds
from fourfold.evaluation.views._answered import answered_entry, measures_in
from fourfold.evaluation.views._binary_page import two_class_page
from fourfold.evaluation.views._binary_summary import reliability_entry, summarize_binary
from fourfold.evaluation.views._binary_text import evaluation_lines
from fourfold.evaluation.views._slider_stops import LIVE, explorer, starting_view
from fourfold.evaluation.views._sliders import with_sliders
from fourfold.evaluation.views._types import (
    BinarySummary,
    BinarySummaryWithCurve,
)
from fourfold.inputs._settings import flattened
from fourfold.measures._cells import ConfusionCounts
from fourfold.measures._registry import MeasureSpec, parse_measure


class Evaluation(BaseEvaluation):
    """What `evaluate` returns for two classes. It never changes, and computes only what is asked.

    >>> import fourfold as ff
    >>> ev = ff.evaluate([1, 1, 0, 0], y_proba=[0.9, 0.4, 0.6, 0.1])
    >>> ev["roc_auc"].value, ev["recall"].value, ev.at_threshold(0.3)["recall"].value
    (0.75, 0.5, 1.0)
    """

    _problem: BinaryProblem

    def __init__(self, problem: BinaryProblem) -> None:
        self._problem = problem

    @property
    def threshold(self) -> float | None:
        """A row is flagged when its score is at or beyond this. None if there is no threshold."""
        return self._problem.threshold

    def at_threshold(self, threshold: float | str) -> "Evaluation":
        """The same scores, flagged when `score >= threshold` (`<=` if lower means positive).

        It takes the place of any predicted classes. For a `score_order`, it is a grade's name.
        """
        ranking = self._problem.evidence.ranking
        grades = ranking.scale.grades if ranking else None
        return Evaluation(self._problem.at_threshold(as_rank(threshold, grades)))

    @cached_property
    def answered(self) -> "Evaluation":
        """The same evaluation without the rows that have no answer.

        It flatters a model that declines the hard cases, so report it beside `answer_rate`.

        >>> import fourfold as ff
        >>> ev = ff.evaluate(["yes", "yes", "no"], ["yes", "unclear", "no"], abstain=["unclear"])
        >>> ev["recall"].value, ev.answered["recall"].value
        (0.5, 1.0)
        """
        return Evaluation(self._problem.answered)

    def at_prevalence(self, prevalence: float, *, population: float | None = None) -> "Evaluation":
        """The same model where this share of the cases is positive, by Bayes' rule.

        Each class is assumed to score as it did in the sample. The intervals keep the sample's
        uncertainty, thresholds stay in the model's units, and the matrix holds the counts
        expected among `population` cases, 10,000 by default.

        >>> import fourfold as ff
        >>> ev = ff.evaluate(ff.Confusion(tp=90, fn=10, fp=2, tn=98))
        >>> print(ev.at_prevalence(0.01)["precision"])
        0.312 (95% interval 0.115 to 0.623)
        """
        return Evaluation(self._problem.at_prevalence(prevalence, population))

    def bounds(self, measure: str) -> tuple[float, float]:
        """Two numbers that are certain to hold what this sample would give without `score_bins`.

        They come from the best and the worst order of the rows within each bin. This is no
        confidence interval: the estimate's own is widened by as much.

        >>> import fourfold as ff
        >>> ev = ff.evaluate([1, 0, 1, 0], y_proba=[0.9, 0.6, 0.7, 0.2], score_bins=2)
        >>> ev["roc_auc"].value, [round(bound, 9) for bound in ev.bounds("roc_auc")]
        (0.75, [0.5, 1.0])
        """
        return bounds(self._problem, parse_measure(measure))

    @cached_property
    def confusion(self) -> Confusion:
        """The confusion matrix at the threshold."""
        return Confusion._holding(self._problem.confusion())

    @cached_property
    def roc(self) -> RocCurve:
        """The ROC curve, with a point for every distinct score."""
        return RocCurve(self._problem)

    @cached_property
    def precision_recall(self) -> PrecisionRecallCurve:
        """The precision-recall curve, with a point for every distinct score."""
        return PrecisionRecallCurve(self._problem)

    @cached_property
    def det(self) -> DetCurve:
        """The detection error trade-off curve, with a point for every distinct score."""
        return DetCurve(self._problem)

    @cached_property
    def gain(self) -> GainCurve:
        """The cumulative gain curve, with a point for every distinct score."""
        return GainCurve(self._problem)

    @cached_property
    def lift(self) -> LiftCurve:
        """The lift curve, with a point for every distinct score."""
        return LiftCurve(self._problem)

    def reliability_curve(
        self, bins: int = 10, *, binning: Literal["equal_width", "equal_count"] = "equal_width"
    ) -> ReliabilityCurve:
        """How often the event happens at each stated probability, with a band.

        Bins of equal width have the edges k / `bins`. Bins of equal count hold equal weights, as
        far as ties allow, so there may be fewer of them.
        """
        return ReliabilityCurve(reliability(self._problem, bins, binning))

    def threshold_table(self, *measures: str, thresholds: Any = None) -> ThresholdTable:
        """Count measures and cells at every threshold, or at the `thresholds` given.

        With no names, it has the four cells, precision, recall and specificity.
        """
        names = flattened(measures) or (
            *ConfusionCounts._fields,
            "precision",
            "recall",
            "specificity",
        )
        return ThresholdTable(self._problem, {str(name): name for name in names}, thresholds)

    def cost_curve(self, costs: Mapping[str, float], *, thresholds: Any = None) -> ThresholdTable:
        """The `"expected_cost"` per case at every threshold, from the cost of a case in each cell.

        >>> import fourfold as ff
        >>> ev = ff.evaluate([1, 0, 1, 0], y_score=[4, 3, 2, 1])
        >>> ev.cost_curve({"fp": 1, "fn": 4})["expected_cost"]
        array([2.  , 1.  , 1.25, 0.25, 0.5 ])
        """
        return ThresholdTable(self._problem, {"expected_cost": cost_measure(costs).key}, thresholds)

    def decision_curve(self, risks: Any = None) -> DecisionCurve:
        """Net benefit at each of these risks, 1% to 99% by default (Vickers and Elkin 2006).

        Probabilities are flagged at each risk. Labels, and scores at a threshold, keep their table.
        """
        return DecisionCurve(self._problem, risks)

    def choose_threshold(
        self,
        *,
        maximize: str | None = None,
        minimize: str | None = None,
        costs: Mapping[str, float] | None = None,
        at_least: Mapping[str, float] | None = None,
        at_most: Mapping[str, float] | None = None,
        guarantee: float | None = None,
    ) -> ThresholdChoice:
        """The best of all thresholds, flagging nothing included, at this evaluation's prevalence.

        Args:
            maximize: The count measure to make highest. Give this, `minimize` or `costs`.
            minimize: The count measure to make lowest.
            costs: The cost of one case in any of "tp", "fn", "fp" and "tn", to minimise the mean.
            at_least: Lower limits on count measures.
            at_most: Upper limits on count measures.
            guarantee: The confidence with which the limits must hold in the population, allowing
                for the search. Without it, they hold in this sample only.

        Raises:
            NoThresholdError: If no threshold qualifies. It gives the best that can be had.

        >>> import fourfold as ff
        >>> ev = ff.evaluate([1, 1, 0, 1, 0, 0, 1], y_score=[7, 6, 5, 4, 3, 2, 1])
        >>> ev.choose_threshold(maximize="recall", at_least={"precision": 0.7}).threshold
        4
        """
        goal = read_goal(maximize, minimize, costs, at_least, at_most, guarantee)
        choice = choose(self._problem, goal)
        return ThresholdChoice(choice, Evaluation(choice.problem))

    if not TYPE_CHECKING:  # or type checkers would accept any name

        def __getattr__(self, name):
            if name not in ("for_class", "per_class", "most_confused"):
                raise AttributeError(f"'Evaluation' object has no attribute {name!r}")
            raise _NotForThisResultError(
                f"{name} is for many classes, and this result has two. Choose the positive one "
                "with pos_label or, if there could be more classes, list them all in labels."
            )

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> BinarySummaryWithCurve:
        summary = summarize_binary(self._problem, [*self._applicable(), *extras])
        return {**summary, "reliability": reliability_entry(self._problem)}

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        summary = summarize_binary(self._problem, specs or self._problem.headline())
        return evaluation_lines(summary, reliability_entry(self._problem) if everything else None)

    def _page_summary(self, extras: Sequence[MeasureSpec], is_full: bool) -> BinarySummary:
        usual = self._problem.applicable() if is_full else self._problem.headline()
        # A page would be twice as long with every measure of the answered rows too.
        answered = answered_entry(self._problem, [*self._problem.headline(), *extras])
        return summarize_binary(self._problem, [*usual, *extras]) | {"answered": answered}

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        summary = self._page_summary(extras, is_full)
        return two_class_page(summary, meanings(measures_in(summary)))

    def _report(self, extras: Sequence[MeasureSpec]) -> Report:
        page, kinds, _ = super()._report(extras)
        if not self._problem.has_both_classes:
            return Report(page, kinds)
        view, whole = starting_view(self._problem), self._page_summary(extras, True)
        start, said = (
            summarize_binary(view, [*map(parse_measure, LIVE)]),
            meanings([*LIVE, *whole["measures"]]),
        )
        page, sliders = with_sliders(page, whole, start, strict_json(explorer(view)), said)
        return Report(page, kinds, sliders)

    def _plots(self) -> Plots:
        return binary_plots(self._problem, lambda: self.confusion)

    def _report_plots(self) -> Sequence[str]:
        return usual_kinds(self._problem)
