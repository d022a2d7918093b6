"""Models set beside each other."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, Self, TypeVar

from fourfold._typing import Backend
from fourfold.comparison._model_sets import ModelSet, PairedModels, UnpairedModels
from fourfold.comparison._page import comparison_page
from fourfold.comparison._summary import summarize_comparison
from fourfold.comparison._text import comparison_lines
from fourfold.display._canvas import Drawing
from fourfold.display._entries import (
    DIFFERENCE_FIELDS,
    ESTIMATE_FIELDS,
    difference_entry,
    estimate_entry,
)
from fourfold.display._forest import Row, forest
from fourfold.display._frames import frame_of_rows
from fourfold.display._glossary import meanings
from fourfold.display._measured import MeasuredResult, NamedEstimate
from fourfold.display._names import title_of
from fourfold.display._page import Page
from fourfold.display._result import Plots
from fourfold.display._text import Line, told_apart
from fourfold.evaluation._multi import AnyEvaluation, evaluation_of
from fourfold.evaluation.plots._catalogue import curve_kinds, overlays, two_class
from fourfold.inputs._settings import flattened
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.uncertainty._difference import Difference, holm_adjust

Kind = TypeVar("Kind", bound=ModelSet)


class ModelSetResult(MeasuredResult, Generic[Kind]):
    __iter__ = None

    def __init__(self, model_set: Kind) -> None:
        self._model_set = model_set

    @property
    def models(self) -> tuple[Any, ...]:
        """Their names, in the order given."""
        return tuple(self._model_set.names)

    def difference(
        self, measure: str, a: Any, b: Any, *, method: str | None = None, **parameters: Any
    ) -> Difference:
        """The measure of model `a` less that of model `b`, with its interval and test."""
        return holm_adjust(
            [self._model_set.contrast(parse_measure(measure, parameters), a, b, method)]
        )[0]

    def differences(self, *measures: str, backend: Backend = "polars") -> Any:
        """A frame with a row for each measure and pair: each model less each earlier one.

        Within a measure, `adjusted_p_value` and `outcome` allow for the number of pairs (Holm).
        """
        rows = [
            {"measure": spec.key, "first": first, "second": second} | difference_entry(found)
            for spec in self._specs(measures)
            for (first, second), found in self._model_set.pairs(spec).items()
        ]
        return frame_of_rows(rows, ("measure", "first", "second", *DIFFERENCE_FIELDS), backend)

    def at_prevalence(self, prevalence: Any, *, population: float | None = None) -> Self:
        """The same models in another population. Many classes take a share for each."""
        return type(self)(self._model_set.at_prevalence(prevalence, population))

    def to_frame(
        self, *, measures: Sequence[str] | None = None, backend: Backend = "polars"
    ) -> Any:
        """A row per model and measure, with its `value`, `low`, `high`, `method` and `note`."""
        rows = [
            {"model": name, "measure": spec.key}
            | estimate_entry(self._model_set.estimate(name, spec))
            for name in self.models
            for spec in self._specs([] if measures is None else [measures])
        ]
        return frame_of_rows(rows, ("model", "measure", *ESTIMATE_FIELDS), backend)

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> dict[str, Any]:
        return summarize_comparison(self._model_set, [*self._specs(()), *extras])

    def _estimates(self, specs: Sequence[MeasureSpec]) -> Iterator[NamedEstimate]:
        for name in self.models:
            owner = str(name) if len(self.models) > 1 else None
            for spec in specs or self._specs(()):
                yield NamedEstimate(owner, spec.key, self._model_set.estimate(name, spec))

    def _specs(self, measures: Sequence[Any]) -> list[MeasureSpec]:
        return [*map(parse_measure, flattened(measures))] or self._model_set.headline()

    def _applicable(self) -> list[MeasureSpec]:
        return self._model_set.applicable()

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        return comparison_lines(summarize_comparison(self._model_set, specs or self._specs(())))

    def _per_fold(self, specs: Sequence[MeasureSpec]) -> dict[str, list[Any]] | None:
        return None

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        specs = [*self._specs(()), *extras]
        summary = summarize_comparison(self._model_set, specs)
        first = summary["models"][0]
        said = meanings(first["measures"], of_many=first["kind"] != "two_class")
        return comparison_page(summary, said, self._per_fold(specs) if is_full else None)

    def _forests(self) -> Plots:
        model_set, level = self._model_set, self._model_set.problem(self.models[0]).confidence_level

        def differences(measure: str | None = None) -> Drawing:
            spec = self._specs(() if measure is None else [measure])
            is_pair = len(self.models) == 2
            spec = spec if is_pair else spec[:1]
            short = dict(zip(self.models, told_apart(self.models, 10), strict=True))
            rows = [
                Row(
                    title_of(one.key) if is_pair else f"{short[a]} less {short[b]}",
                    vars(found),
                    found.outcome,
                )
                for one in spec
                for (a, b), found in model_set.pairs(one).items()
            ]
            pair = " less ".join(told_apart(self.models[::-1], 18))
            title = pair if is_pair else f"Differences in {title_of(spec[0].key)}"
            return forest(rows, title, "Difference", level, (0, "no difference"))

        def models(measure: str | None = None) -> Drawing:
            spec = self._specs(() if measure is None else [measure])[0]
            rows = [Row(name, vars(model_set.estimate(name, spec))) for name in self.models]
            return forest(rows, "Each model", title_of(spec.key), level)

        return {"differences": differences, "models": models} if self.models[1:] else {}


class Comparison(ModelSetResult[PairedModels | UnpairedModels]):
    """What `compare` returns. `comparison[name]` is one model's own evaluation.

    >>> import fourfold as ff
    >>> models = {"old": [3, 2, 4, 1], "new": [4, 3, 2, 1]}
    >>> comparison = ff.compare([1, 1, 0, 0], y_score=models)
    >>> comparison["old"]["roc_auc"].value
    0.5
    >>> gain = comparison.difference("roc_auc", "new", "old")
    >>> gain.value, gain.outcome
    (0.5, 'unclear')
    """

    def __getitem__(self, model: Any) -> AnyEvaluation:
        return evaluation_of(self._model_set.problem(self._model_set.known(model)))

    def _plots(self) -> Plots:
        model_set = self._model_set
        curves = overlays(
            self.models, lambda name: two_class(model_set.problem(model_set.known(name))), "model"
        )
        return {**self._forests(), **curves}

    def _report_plots(self) -> Sequence[str]:
        return [*self._forests(), *curve_kinds(map(self._model_set.problem, self.models))]
