"""One model in each segment of the rows, and each segment against the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold._arrays import Ints
from fourfold._wording import listed, quoted, suggestion
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._predictions import Predictions
from fourfold.errors import InputError
from fourfold.inputs._keys import Grouping, Key, as_key, key_text
from fourfold.measures._records import ScoreMeasure
from fourfold.measures._registry import MeasureSpec
from fourfold.tallies._kernels import partition
from fourfold.uncertainty._difference import Contrast, Difference, holm_adjust, untestable
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._unpaired import unpaired


@dataclass(frozen=True, eq=False)
class Segmentation:
    whole: Predictions  # with each segment's rows together
    keys: list[Key]
    starts: Ints
    chosen: MeasureSpec | None = None

    @classmethod
    def of(cls, model: Predictions, parts: Grouping, measure: MeasureSpec | None) -> "Segmentation":
        rows, part = model.rows, parts.of_row
        if rows.scale is None:
            rows, part = rows.condensed(part, None)
        order, starts = partition(part, len(parts.keys))
        rows = replace(rows.take(order), dropped=model.rows.dropped)
        segmentation = cls(Predictions(rows, model.settings).checked(), parts.keys, starts, measure)
        if measure is not None:
            segmentation.check(measure)
        return segmentation

    def with_settings(self, **changes: Any) -> "Segmentation":
        return replace(self, whole=self.whole.with_settings(**changes).checked())

    @cached_property
    def segments(self) -> list[Predictions]:
        ends = self.starts.tolist()
        return [self.whole.take(slice(*ends[code : code + 2])) for code in range(len(self.keys))]

    def check(self, spec: MeasureSpec) -> None:
        """Refuse a measure that these rows cannot give."""
        self.whole.example.problem.estimate(spec)

    @cached_property
    def measure(self) -> MeasureSpec:
        """By default, one that a segment's own prevalence does not move, if there is one."""
        return self.chosen or self.whole.example.problem.overall_measure()

    @cached_property
    def codes(self) -> Mapping[Any, int]:
        spellings = key_text, lambda key: key
        return {spell(key): code for spell in spellings for code, key in enumerate(self.keys)}

    def code_of(self, key: Any) -> int:
        try:
            return self.codes[as_key(key)]
        except KeyError:
            hint = suggestion(key, self.keys[:1000])
            message = f"There is no segment {quoted(key)}, only {listed(self.keys)}.{hint}"
            raise _NoSegmentError(message) from None

    @cached_property
    def _rankings(self) -> dict[MeasureSpec, dict[int, tuple[Estimate, Difference]]]:
        return {}

    def ranking(self, spec: MeasureSpec) -> dict[int, tuple[Estimate, Difference]]:
        """By segment, the rest's estimate and the difference from it, most surely weak first."""
        if spec not in self._rankings:
            self.check(spec)
            found = [segment.estimate(spec) for segment in self.segments]
            is_counted = spec.measure.source == "counts"
            rests = self._pooled_rests(spec) if is_counted else self._mean_rests(spec, found)
            contrasts = list(map(self._contrast, [spec] * len(found), self.keys, found, rests))
            differences, sign = holm_adjust(contrasts), -1 if spec.measure.better == "lower" else 1

            def weakness(code: int) -> tuple[float, ...]:
                value, p_value = sign * differences[code].value, differences[code].p_value
                if sign * found[code].value == -math.inf:
                    return -1, 0, 0
                if math.isnan(p_value):
                    return 2, 0, 0
                return (0, p_value, value) if value < 0 else (1, -p_value, value)

            order = sorted(range(len(found)), key=weakness)
            self._rankings[spec] = {code: (rests[code], differences[code]) for code in order}
        return self._rankings[spec]

    def _contrast(self, spec: MeasureSpec, key: Key, own: Estimate, rest: Estimate) -> Contrast:
        names, spec = (key_text(key), "the rest"), self.whole.example.problem.resolve(spec)
        tested = untestable(names, (own, rest)) or unpaired(own, rest, spec.bounds)
        return Contrast(spec, names, (own.value, rest.value), own.confidence_level, tested)

    def _no_rest(self) -> Estimate:
        level = self.whole.settings.confidence_level
        return Estimate(
            math.nan, confidence_level=level, note="Undefined: no other segment has it."
        )

    def _pooled_rests(self, spec: MeasureSpec) -> list[Estimate]:
        if len(self.keys) == 1:
            return [self._no_rest()]
        part: Ints = np.repeat(np.arange(len(self.keys)), np.diff(self.starts))
        rows, part = self.whole.rows.condensed(part, self.whole.example.problem.threshold)
        others = (rows.take(np.flatnonzero(part != code)) for code in range(len(self.keys)))
        return [Predictions(rest, self.whole.settings).estimate(spec) for rest in others]

    def _mean_rests(self, spec: MeasureSpec, found: list[Estimate]) -> list[Estimate]:
        """Pooled, the other segments' scores would gain from the differences between them."""
        figures = np.array([(x.value, x.value - x.low, x.high - x.value) for x in found])
        usable = np.isfinite(figures).all(axis=1)
        weights = np.array(
            [ok and _weight(x, spec) for x, ok in zip(self.segments, usable, strict=True)], float
        )
        weights /= weights.max() or 1
        terms = np.c_[weights, weights[:, None] * np.where(usable[:, None], figures, 0)]
        terms[:, 2:] **= 2
        # Summed from each end, since a difference from the total would lose small segments.
        before, after = (
            np.cumsum(np.r_[[np.zeros(4)], x[:-1]], axis=0) for x in (terms, terms[::-1])
        )
        total, value, below, above = (before + after[::-1]).T
        with np.errstate(invalid="ignore"):
            rests = np.array([value, value - below**0.5, value + above**0.5]) / total
        level = self.whole.settings.confidence_level
        return [
            self._no_rest() if math.isnan(value) else Estimate(value, low, high, level)
            for value, low, high in rests.T.tolist()
        ]


def _weight(segment: Predictions, spec: MeasureSpec) -> float:
    problem = segment.problem
    if not isinstance(problem, BinaryProblem):
        return float(segment.rows.row_sums.amounts.sum())
    totals = problem.sums.amounts.reshape(2, 2).sum(axis=1).astype(float)
    return float(
        totals.prod() / totals.sum() if isinstance(spec.measure, ScoreMeasure) else totals.sum()
    )


class _NoSegmentError(InputError, KeyError):
    __str__ = InputError.__str__  # as a KeyError's would be quoted
