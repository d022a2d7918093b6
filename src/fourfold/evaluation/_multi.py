"""The results of evaluating many classes, or many labels per row."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, Literal, TypeAlias

import numpy as np

from fourfold._typing import Backend
from fourfold._wording import listed
from fourfold.analysis._multi_problem import MultiProblem
from fourfold.analysis._per_class import per_class, usual_per_class
from fourfold.analysis._problem import Problem, ProblemKind
from fourfold.analysis._reliability import reliability
from fourfold.display._canvas import Drawing
from fourfold.display._forest import Row, forest
from fourfold.display._frames import frame_of, frame_of_rows
from fourfold.display._glossary import meanings
from fourfold.display._names import title_of
from fourfold.display._page import Page
from fourfold.display._result import Plots
from fourfold.display._text import Line
from fourfold.errors import _NotForThisResultError
from fourfold.evaluation._base import BaseEvaluation
from fourfold.evaluation._binary import Evaluation
from fourfold.evaluation._confusion import Confusion
from fourfold.evaluation._reliability import ReliabilityCurve
from fourfold.evaluation.plots._catalogue import (
    LARGEST_MATRIX,
    MOST_CURVES,
    matrix_drawing,
    overlays,
    top_class_reliability,
)
from fourfold.evaluation.views._answered import measures_in
from fourfold.evaluation.views._multi_page import multi_page
from fourfold.evaluation.views._multi_summary import (
    MOST_LISTED,
    MOST_SHOWN,
    class_methods,
    confused_entries,
    summarize_multi,
    weakest_classes,
)
from fourfold.evaluation.views._multi_text import multi_lines
from fourfold.evaluation.views._types import (
    MultiSummary,
)
from fourfold.inputs._settings import flattened, whole
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.tallies._classes import Label


class MultiEvaluation(BaseEvaluation):
    _problem: MultiProblem

    def __init__(self, problem: MultiProblem) -> None:
        self._problem = problem

    @property
    def labels(self) -> tuple[Label, ...]:
        """In the order of `labels=` or of a categorical, and else sorted or as the columns are."""
        return self._problem.evidence.labels

    def for_class(self, label: Label) -> Evaluation:
        """This class or label against all the rest, as a two-class result.

        With scores, it has that column's curves and calibration. Among classes, a row is flagged
        when this is its top class, until `at_threshold` says otherwise.

        >>> import fourfold as ff
        >>> ff.evaluate(["a", "b", "c", "c"], ["a", "c", "c", "c"]).for_class("c").confusion
        Confusion(tp=2, fn=0, fp=1, tn=1)
        """
        return Evaluation(self._problem.for_class_with_answers(self._problem.code_of(label)))

    def per_class(self, *measures: str, backend: Backend = "polars") -> Any:
        """A frame of `label`, `support` and, for each two-class measure, its value and limits.

        With no names, it has recall, precision and F1. Support is the amount of actual rows.

        >>> import fourfold as ff
        >>> ff.evaluate(["a", "b", "c", "c"], ["a", "c", "c", "c"]).per_class("recall").columns
        ['label', 'support', 'recall', 'recall_low', 'recall_high']
        """
        problem = self._problem
        columns = {"label": list(self.labels), "support": problem.support.copy()}
        for spec in [*map(parse_measure, flattened(measures))] or usual_per_class(problem):
            found = per_class(problem, spec, np.arange(len(self.labels)))
            columns |= {spec.key + x: y for x, y in zip(("", "_low", "_high"), found, strict=True)}
        return frame_of(columns, backend)

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> MultiSummary:
        return summarize_multi(self._problem, [*self._applicable(), *extras], MOST_LISTED)

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        most = MOST_LISTED if everything else MOST_SHOWN
        summary = summarize_multi(self._problem, specs or self._problem.headline(), most)
        return multi_lines(summary, everything)

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        problem = self._problem
        specs, most = [*problem.headline(), *extras], MOST_LISTED if is_full else MOST_SHOWN
        summary = summarize_multi(problem, specs, most)
        return multi_page(
            summary, meanings(measures_in(summary), of_many=True), class_methods(problem)
        )

    def _plots(self) -> Plots:
        problem = self._problem

        def classes(measure: str | None = None) -> Drawing:
            spec = usual_per_class(problem)[0] if measure is None else parse_measure(measure)
            rows = [Row(*pair) for pair in weakest_classes(problem, spec)]
            title = f"Each {problem.noun}, weakest first"
            return forest(rows, title, title_of(spec.key), problem.confidence_level)

        codes = np.argsort(-problem.support, kind="stable")
        names = self.labels if len(codes) <= MOST_CURVES else [self.labels[x] for x in codes]
        curves = overlays(names, lambda label: self.for_class(label)._problem, problem.noun)
        if problem.has_confidence:
            curves["reliability"] = partial(top_class_reliability, problem.top_class)
        square = {"confusion": lambda rows="actual": matrix_drawing(self.confusion, rows)}
        return ({} if problem.is_of_sets else square) | {"classes": classes} | curves

    def _report_plots(self) -> Sequence[str]:
        problem, evidence = self._problem, self._problem.evidence
        cells = problem.tables.amounts
        has_curves = evidence.scale and (cells[:, :2].any(axis=1) & cells[:, 2:].any(axis=1)).any()
        offers = {
            "confusion": not problem.is_of_sets and evidence.size <= LARGEST_MATRIX,
            "classes": True,
            "roc": has_curves,
            "precision_recall": has_curves,
            "reliability": evidence.has_probabilities or problem.has_confidence,
        }
        return [kind for kind, applies in offers.items() if applies]

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name == "answered" or not hasattr(Evaluation, name):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        raise _NotForThisResultError(
            f"{name} is for two classes, and this result has {listed(self.labels)}. "
            f"Use for_class(label).{name}."
        )


class MulticlassEvaluation(MultiEvaluation):
    """What `evaluate` returns when each row is of one class among many.

    It answers the many-class measures, and any two-class one with `_macro`, `_weighted` or
    `_micro`.

    >>> import fourfold as ff
    >>> many = ff.evaluate(["cat", "cat", "dog", "emu"], ["cat", "dog", "dog", "emu"])
    >>> many["accuracy"].value, round(many["f1_macro"].value, 3)
    (0.75, 0.778)
    """

    @cached_property
    def confusion(self) -> Confusion:
        """The k by k confusion matrix, with a further column if the model may abstain."""
        return Confusion._holding(self._problem.confusion())

    @cached_property
    def answered(self) -> "MulticlassEvaluation":
        """The same evaluation without the rows that have no answer.

        It flatters a model that declines the hard cases, so report it beside `answer_rate`.

        >>> import fourfold as ff
        >>> many = ff.evaluate(["a", "b", "c", "c"], ["a", "b", "c", "pass"], abstain=["pass"])
        >>> many["accuracy"].value, many.answered["accuracy"].value
        (0.75, 1.0)
        """
        return MulticlassEvaluation(self._problem.answered)

    def reliability_curve(
        self, bins: int = 10, *, binning: Literal["equal_width", "equal_count"] = "equal_width"
    ) -> ReliabilityCurve:
        """How often the likeliest class is right, at each probability that it was given.

        Args:
            bins: How many bins the probabilities are put in.
            binning: Whether the bins are of equal width, or hold equal weights.

        Returns:
            The curve with its band. It needs `y_confidence`, or `y_proba` for every class.

        >>> import fourfold as ff
        >>> many = ff.evaluate(["a", "b", "c"], ["a", "b", "a"], y_confidence=[0.9, 0.8, 0.4])
        >>> many.reliability_curve(bins=2).observed
        array([0., 1.])
        """
        return ReliabilityCurve(reliability(self._problem.top_class, bins, binning), True)

    def most_confused(self, pairs: int = 10, *, backend: Backend = "polars") -> Any:
        """A frame of the commonest errors: `actual`, `predicted` and `count`.

        `share` is the count's share of the actual class, and `low` and `high` are its limits.

        >>> import fourfold as ff
        >>> ff.evaluate(["a", "b", "b", "c"], ["a", "c", "b", "c"]).most_confused().row(0)[:4]
        ('b', 'c', 1, 0.5)
        """
        found = confused_entries(self._problem, whole(pairs, "pairs", least=1))
        names = "actual", "predicted", "count", "share", "low", "high"
        return frame_of_rows(found, names, backend)

    def at_prevalence(
        self, shares: Mapping[Any, float], *, population: float | None = None
    ) -> "MulticlassEvaluation":
        """The same model where the classes have these shares, which add up to 1.

        Each class is assumed to be predicted as it was in the sample. The intervals keep the
        sample's uncertainty, and the matrix holds the counts expected among `population` cases,
        10,000 by default.

        >>> import fourfold as ff
        >>> many = ff.evaluate(["a", "b", "c", "c"], ["a", "b", "c", "a"])
        >>> round(many.at_prevalence({"a": 0.1, "b": 0.1, "c": 0.8})["accuracy"].value, 3)
        0.6
        """
        return MulticlassEvaluation(self._problem.at_prevalence(shares, population))


class MultilabelEvaluation(MultiEvaluation):
    """What `evaluate` returns when each row has any number of labels, given as a column for each.

    It answers `hamming_loss`, `subset_accuracy`, and any two-class measure with `_macro`,
    `_weighted` or `_micro`.

    >>> import fourfold as ff
    >>> tags = ff.evaluate([[1, 0], [1, 1]], [[1, 0], [0, 1]], labels=["sport", "news"])
    >>> tags["hamming_loss"].value, tags.for_class("sport")["recall"].value
    (0.25, 0.5)
    """

    @property
    def threshold(self) -> float | None:
        """A label is flagged when its score is at or beyond this. None if there is no threshold."""
        return self._problem.threshold

    def at_threshold(self, threshold: float) -> "MultilabelEvaluation":
        """The same scores, with every label flagged at this threshold."""
        return MultilabelEvaluation(self._problem.at_threshold(threshold))


AnyEvaluation: TypeAlias = Evaluation | MulticlassEvaluation | MultilabelEvaluation


_BY_KIND: Mapping[ProblemKind, Callable[[Any], AnyEvaluation]] = {
    "two_class": Evaluation,
    "multiclass": MulticlassEvaluation,
    "multilabel": MultilabelEvaluation,
}


def evaluation_of(problem: Problem) -> AnyEvaluation:
    return _BY_KIND[problem.kind](problem)
