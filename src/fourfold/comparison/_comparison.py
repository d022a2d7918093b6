"""Models set beside each other."""

from collections.abc import Sequence
from typing import Any, Generic, Self, TypeVar

from fourfold.comparison._model_sets import Paired, Rivals, Unpaired
from fourfold.comparison._page import rivals_page
from fourfold.comparison._summary import summarize_rivals
from fourfold.comparison._text import rivals_lines
from fourfold.display._canvas import Drawing
from fourfold.display._entries import (
    DIFFERENCE_FIELDS,
    ESTIMATE_FIELDS,
    difference_entry,
    estimate_entry,
    strict,
)
from fourfold.display._forest import Row, forest
from fourfold.display._frames import Backend, frame_of_rows
from fourfold.display._glossary import meanings
from fourfold.display._names import title_of
from fourfold.display._page import Page
from fourfold.display._result import Pictures, Plotted
from fourfold.display._text import Line, plain, told_apart
from fourfold.evaluation._multi import AnyEvaluation, evaluation_of
from fourfold.evaluation.plots._catalogue import curve_kinds, overlays, two_class
from fourfold.inputs._settings import flattened
from fourfold.measures._registry import Request, request
from fourfold.uncertainty._difference import Difference, judged

Kind = TypeVar("Kind", bound=Rivals)


class RivalsResult(Plotted, Generic[Kind]):
    __iter__ = None

    def __init__(self, rivals: Kind) -> None:
        self._rivals = rivals

    @property
    def models(self) -> tuple[Any, ...]:
        """Their names, in the order given."""
        return tuple(self._rivals.names)

    def difference(
        self, measure: str, a: Any, b: Any, *, method: str | None = None, **parameters: Any
    ) -> Difference:
        """The measure of model `a` less that of model `b`, with its interval and test."""
        return judged([self._rivals.contrast(request(measure, parameters), a, b, method)])[0]

    def differences(self, *measures: str, backend: Backend = "polars") -> Any:
        """A frame with a row for each measure and pair: each model less each earlier one.

        Within a measure, `adjusted_p_value` and `outcome` allow for the number of pairs (Holm).
        """
        rows = [
            {"measure": asked.key, "first": first, "second": second} | difference_entry(found)
            for asked in self._requests(measures)
            for (first, second), found in self._rivals.pairs(asked).items()
        ]
        return frame_of_rows(rows, ("measure", "first", "second", *DIFFERENCE_FIELDS), backend)

    def at_prevalence(self, prevalence: Any, *, population: float | None = None) -> Self:
        """The same models in another population. Many classes take a share for each."""
        return type(self)(self._rivals.at_prevalence(prevalence, population))

    def to_frame(
        self, *, measures: Sequence[str] | None = None, backend: Backend = "polars"
    ) -> Any:
        """A row per model and measure, with its `value`, `low`, `high`, `method` and `note`."""
        rows = [
            {"model": name, "measure": asked.key}
            | estimate_entry(self._rivals.estimate(name, asked))
            for name in self.models
            for asked in self._requests([] if measures is None else [measures])
        ]
        return frame_of_rows(rows, ("model", "measure", *ESTIMATE_FIELDS), backend)

    def to_dict(self, *extra_measures: str) -> dict[str, Any]:
        """As strict JSON data, as `--json` prints it: the usual measures, and any that you name."""
        requests = [*self._requests(()), *map(request, flattened(extra_measures))]
        summary: dict[str, Any] = strict(summarize_rivals(self._rivals, requests))
        return summary

    def _requests(self, measures: Sequence[Any]) -> list[Request]:
        return [*map(request, flattened(measures))] or self._rivals.headline()

    def _applicable(self) -> list[Request]:
        return self._rivals.applicable()

    def _lines(self, requests: Sequence[Request], everything: bool = False) -> list[Line]:
        return rivals_lines(summarize_rivals(self._rivals, requests or self._requests(())))

    def _per_fold(self, requests: Sequence[Request]) -> dict[str, list[Any]] | None:
        return None

    def _page(self, extras: Sequence[Request], is_full: bool) -> Page:
        requests = [*self._requests(()), *extras]
        summary = summarize_rivals(self._rivals, requests)
        first = summary["models"][0]
        said = meanings(first["measures"], of_many=first["kind"] != "two_class")
        return rivals_page(summary, said, self._per_fold(requests) if is_full else None)

    def _forests(self) -> Pictures:
        rivals, level = self._rivals, self._rivals.study(self.models[0]).confidence_level

        def differences(measure: str | None = None) -> Drawing:
            asked = self._requests(() if measure is None else [measure])
            is_pair = len(self.models) == 2
            asked = asked if is_pair else asked[:1]
            short = dict(zip(self.models, told_apart(self.models, 10), strict=True))
            rows = [
                Row(
                    title_of(one.key) if is_pair else f"{short[a]} less {short[b]}",
                    vars(found),
                    found.outcome,
                )
                for one in asked
                for (a, b), found in rivals.pairs(one).items()
            ]
            pair = " less ".join(told_apart(self.models[::-1], 18))
            title = pair if is_pair else f"Differences in {title_of(asked[0].key)}"
            return forest(rows, title, "Difference", level, (0, "no difference"))

        def models(measure: str | None = None) -> Drawing:
            asked = self._requests(() if measure is None else [measure])[0]
            rows = [Row(name, vars(rivals.estimate(name, asked))) for name in self.models]
            return forest(rows, "Each model", title_of(asked.key), level)

        return {"differences": differences, "models": models} if self.models[1:] else {}

    def __str__(self) -> str:
        return plain(self._lines(()))

    __repr__ = __str__


class Comparison(RivalsResult[Paired | Unpaired]):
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
        return evaluation_of(self._rivals.study(self._rivals.known(model)))

    def _pictures(self) -> Pictures:
        rivals = self._rivals
        curves = overlays(
            self.models, lambda name: two_class(rivals.study(rivals.known(name))), "model"
        )
        return {**self._forests(), **curves}

    def _usual_kinds(self) -> Sequence[str]:
        return [*self._forests(), *curve_kinds(map(self._rivals.study, self.models))]
