"""A result for each segment of the rows."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import cached_property
from typing import Any

from fourfold._typing import Backend
from fourfold.analysis._finding import Finding, similar_names
from fourfold.display._canvas import Drawing
from fourfold.display._forest import Row, forest
from fourfold.display._frames import frame_of_rows, key_cell
from fourfold.display._measured import MeasuredResult, NamedEstimate
from fourfold.display._names import title_of
from fourfold.display._page import Page
from fourfold.display._result import Plots
from fourfold.display._text import Line
from fourfold.display._text_parts import finding_lines
from fourfold.evaluation._multi import AnyEvaluation, evaluation_of
from fourfold.evaluation.plots._catalogue import overlays, two_class
from fourfold.inputs._keys import Key, as_key, key_text
from fourfold.measures._registry import MeasureSpec, parse_measure
from fourfold.segments._page import segments_page
from fourfold.segments._segmentation import Segmentation
from fourfold.segments._summary import segment_entries
from fourfold.segments._text import segment_lines
from fourfold.uncertainty._difference import Difference

_COLUMNS = (
    *("segment", "rows", "value", "low", "high", "rest"),
    *("difference", "p_value", "adjusted_p_value", "outcome"),
)


class Segments(Mapping[Key, AnyEvaluation], MeasuredResult):
    """What `evaluate_by` returns: each segment's evaluation by its key, the most surely weak first.

    With several columns, a key is a tuple.

    >>> import fourfold as ff
    >>> site, actual, predicted = ["north"] * 3 + ["south"] * 3, [1, 1, 0] * 2, [1, 0, 0] * 2
    >>> sites = ff.evaluate_by(site, actual, predicted, count=[90, 10, 99, 50, 50, 99])
    >>> list(sites), sites["south"]["recall"].value, sites.against_rest("south").outcome
    (['south', 'north'], 0.5, 'worse')
    """

    def __init__(self, segmentation: Segmentation) -> None:
        self._segmentation = segmentation

    def __getitem__(self, key: Key) -> AnyEvaluation:
        segmentation = self._segmentation
        return evaluation_of(segmentation.segments[segmentation.code_of(key)].problem)

    def __contains__(self, key: object) -> bool:
        return as_key(key) in self._segmentation.codes

    def __iter__(self) -> Iterator[Key]:
        segmentation = self._segmentation
        return (segmentation.keys[code] for code in segmentation.ranking(segmentation.measure))

    def __len__(self) -> int:
        return len(self._segmentation.keys)

    @property
    def measure(self) -> str:
        """The one that the segments are ranked by."""
        return self._segmentation.measure.key

    @cached_property
    def overall(self) -> AnyEvaluation:
        """All the segments together."""
        return evaluation_of(self._segmentation.whole.problem)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The whole's, and any on the segments' names."""
        return *self.overall.findings, *self._own_findings()

    def _own_findings(self) -> list[Finding]:
        return [*similar_names(map(key_text, self._segmentation.keys), "segments")]

    def _asked(self, measure: str | None) -> MeasureSpec:
        return self._segmentation.measure if measure is None else parse_measure(measure)

    def against_rest(self, key: Key, measure: str | None = None) -> Difference:
        """This segment less the others. Its `outcome` allows for how many segments there are."""
        code = self._segmentation.code_of(key)
        return self._segmentation.ranking(self._asked(measure))[code][1]

    def at_threshold(self, threshold: float | str) -> "Segments":
        """Every segment at this threshold."""
        return Segments(self._segmentation.with_settings(threshold=threshold))

    def at_prevalence(self, prevalence: Any, *, population: float | None = None) -> "Segments":
        """Every segment at one prevalence, so that their own do not set them apart."""
        return Segments(
            self._segmentation.with_settings(prevalence=prevalence, population=population)
        )

    def to_frame(self, measure: str | None = None, *, backend: Backend = "polars") -> Any:
        """A row per segment for one measure, and its test against the rest, weakest first."""
        segmentation, spec, rows = self._segmentation, self._asked(measure), []
        for code, (rest, found) in segmentation.ranking(spec).items():
            key, segment = segmentation.keys[code], segmentation.segments[code]
            own = segment.estimate(spec)
            name = key_cell(key)
            figures = own.value, own.low, own.high, rest.value, found.value
            tests = found.p_value, found.adjusted_p_value, found.outcome
            rows.append(
                dict(zip(_COLUMNS, (name, segment.rows.rows, *figures, *tests), strict=True))
            )
        return frame_of_rows(rows, _COLUMNS, backend)

    def _summary(self, extras: Sequence[MeasureSpec] = ()) -> dict[str, Any]:
        findings = [asdict(finding) for finding in self.findings]
        return {**self.overall._summary(extras), **self._ranked(extras), "findings": findings}

    def _estimates(self, specs: Sequence[MeasureSpec]) -> Iterator[NamedEstimate]:
        segmentation = self._segmentation
        yield from self.overall._estimates(specs)
        for key, segment in zip(segmentation.keys, segmentation.segments, strict=True):
            for spec in specs or [segmentation.measure]:
                yield NamedEstimate(key_text(key), spec.key, segment.estimate(spec))

    def _ranked(self, specs: Sequence[MeasureSpec]) -> dict[str, Any]:
        return {
            "confidence_level": self._segmentation.whole.settings.confidence_level,
            "ranked_by": self.measure,
            "segments": segment_entries(self._segmentation, specs),
        }

    def _applicable(self) -> list[MeasureSpec]:
        return self.overall._applicable()

    def _lines(self, specs: Sequence[MeasureSpec] = (), everything: bool = False) -> list[Line]:
        whole = self.overall._lines(specs, everything)
        return [
            *whole,
            Line(),
            *segment_lines(self._ranked(()), everything),
            *finding_lines([*map(asdict, self._own_findings())]),
        ]

    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        whole = self.overall._page([self._segmentation.measure, *extras], False)
        return segments_page(self._ranked(extras), whole, [*map(str, self.findings)])

    def _plots(self) -> Plots:
        parts = self._segmentation

        def segments(measure: str | None = None) -> Drawing:
            spec = self._asked(measure)
            rows = [
                Row(key_text(parts.keys[x]), vars(parts.segments[x].estimate(spec)), found.outcome)
                for x, (_, found) in parts.ranking(spec).items()
            ]
            whole = parts.whole.estimate(spec)
            drawing = forest(
                rows,
                "Each segment",
                title_of(spec.key),
                whole.confidence_level,
                (whole.value, "overall"),
            )
            return drawing._replace(caption=f"{drawing.caption} Each is tested against the rest.")

        curves = overlays(
            [*map(key_cell, self)], lambda key: two_class(self[key]._problem), "segment"
        )
        return {"segments": segments, **curves}

    def _report_plots(self) -> Sequence[str]:
        return ["segments"]
