"""One model in each segment of the rows, and each segment against the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from fourfold._arrays import Ints
from fourfold._wording import listed, quoted, suggestion
from fourfold.analysis._binary_problem import Study
from fourfold.analysis._multi_estimates import estimate_any
from fourfold.analysis._predictions import Model, meant
from fourfold.errors import InputError
from fourfold.inputs._keys import Key, Parts, as_key, key_text
from fourfold.measures._records import ScoreMeasure
from fourfold.measures._registry import Request, request
from fourfold.tallies._kernels import partition
from fourfold.uncertainty._difference import Contrast, Difference, judged, untestable
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._unpaired import unpaired


@dataclass(frozen=True, eq=False)
class Segmentation:
    whole: Model  # with each segment's rows together
    keys: list[Key]
    starts: Ints
    chosen: Request | None = None

    @classmethod
    def of(cls, model: Model, parts: Parts, measure: Request | None) -> "Segmentation":
        rows, part = model.rows, parts.of_row
        if rows.scale is None:
            rows, part = rows.condensed(part, None)
        order, starts = partition(part, len(parts.keys))
        rows = replace(rows.take(order), dropped=model.rows.dropped)
        segmentation = cls(Model(rows, model.view).checked(), parts.keys, starts, measure)
        if measure is not None:
            segmentation.check(measure)
        return segmentation

    def viewed(self, **changes: Any) -> "Segmentation":
        return replace(self, whole=self.whole.viewed(**changes).checked())

    @cached_property
    def segments(self) -> list[Model]:
        ends = self.starts.tolist()
        return [self.whole.take(slice(*ends[code : code + 2])) for code in range(len(self.keys))]

    def check(self, asked: Request) -> None:
        """Refuse a measure that these rows cannot give."""
        estimate_any(self.whole.example.study, asked)

    @cached_property
    def measure(self) -> Request:
        """By default, one that a segment's own prevalence does not move, if there is one."""
        study = self.whole.example.study
        if self.chosen is not None:
            return self.chosen
        if isinstance(study, Study):
            return request("roc_auc" if study.evidence.ranking else "balanced_accuracy")
        if study.is_of_sets:
            return request("hamming_loss" if study.has_table else "roc_auc_macro")
        return request("accuracy")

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
    def _rankings(self) -> dict[Request, dict[int, tuple[Estimate, Difference]]]:
        return {}

    def ranking(self, asked: Request) -> dict[int, tuple[Estimate, Difference]]:
        """By segment, the rest's estimate and the difference from it, most surely weak first."""
        if asked not in self._rankings:
            self.check(asked)
            found = [segment.estimate(asked) for segment in self.segments]
            is_counted = asked.measure.source == "counts"
            rests = self._pooled_rests(asked) if is_counted else self._mean_rests(asked, found)
            contrasts = list(map(self._contrast, [asked] * len(found), self.keys, found, rests))
            differences, sign = judged(contrasts), -1 if asked.measure.better == "lower" else 1

            def weakness(code: int) -> tuple[float, ...]:
                value, p_value = sign * differences[code].value, differences[code].p_value
                if sign * found[code].value == -math.inf:
                    return -1, 0, 0
                if math.isnan(p_value):
                    return 2, 0, 0
                return (0, p_value, value) if value < 0 else (1, -p_value, value)

            order = sorted(range(len(found)), key=weakness)
            self._rankings[asked] = {code: (rests[code], differences[code]) for code in order}
        return self._rankings[asked]

    def _contrast(self, asked: Request, key: Key, own: Estimate, rest: Estimate) -> Contrast:
        names, asked = (key_text(key), "the rest"), meant(self.whole.example.study, asked)
        tested = untestable(names, (own, rest)) or unpaired(own, rest, asked.bounds)
        return Contrast(asked, names, (own.value, rest.value), own.confidence_level, tested)

    def _no_rest(self) -> Estimate:
        level = self.whole.view.confidence_level
        return Estimate(
            math.nan, confidence_level=level, note="Undefined: no other segment has it."
        )

    def _pooled_rests(self, asked: Request) -> list[Estimate]:
        if len(self.keys) == 1:
            return [self._no_rest()]
        part: Ints = np.repeat(np.arange(len(self.keys)), np.diff(self.starts))
        rows, part = self.whole.rows.condensed(part, self.whole.example.study.threshold)
        others = (rows.take(np.flatnonzero(part != code)) for code in range(len(self.keys)))
        return [Model(rest, self.whole.view).estimate(asked) for rest in others]

    def _mean_rests(self, asked: Request, found: list[Estimate]) -> list[Estimate]:
        """Pooled, the other segments' scores would gain from the differences between them."""
        figures = np.array([(x.value, x.value - x.low, x.high - x.value) for x in found])
        usable = np.isfinite(figures).all(axis=1)
        weights = np.array(
            [ok and _weight(x, asked) for x, ok in zip(self.segments, usable, strict=True)], float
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
        level = self.whole.view.confidence_level
        return [
            self._no_rest() if math.isnan(value) else Estimate(value, low, high, level)
            for value, low, high in rests.T.tolist()
        ]


def _weight(segment: Model, asked: Request) -> float:
    study = segment.study
    if not isinstance(study, Study):
        return float(study.evidence.weights.sum())
    totals = study.mass.amounts.reshape(2, 2).sum(axis=1).astype(float)
    return float(
        totals.prod() / totals.sum() if isinstance(asked.measure, ScoreMeasure) else totals.sum()
    )


class _NoSegmentError(InputError, KeyError):
    __str__ = InputError.__str__  # as a KeyError's would be quoted
