"""One model in each segment of the rows, and each segment against the rest."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress, pairwise
from typing import Any

import numpy as np

from fourfold._arrays import Floats, Ints
from fourfold._wording import listed, quoted, suggestion
from fourfold.analysis._binary_problem import BinaryProblem
from fourfold.analysis._predictions import Predictions
from fourfold.analysis._verdicts import contrast_of, differences_of
from fourfold.errors import InputError
from fourfold.inputs._keys import Grouping, Key, as_key, key_text
from fourfold.measures._records import ScoreMeasure
from fourfold.measures._registry import MeasureSpec
from fourfold.tallies._kernels import partition
from fourfold.uncertainty._difference import Contrast, Difference
from fourfold.uncertainty._estimate import Estimate
from fourfold.uncertainty._unpaired import unpaired

REST = "the rest"  # what a verdict calls the other segments


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One model's rows, sorted by segment. A segment's code is its place in `keys`."""

    whole: Predictions
    keys: list[Key]
    starts: Ints  # where each segment's rows begin, and where the last one's end
    chosen: MeasureSpec | None = None  # the measure to rank by, if the user named one

    @classmethod
    def of(cls, model: Predictions, parts: Grouping, measure: MeasureSpec | None) -> "Segmentation":
        rows, part = model.rows, parts.of_row
        if rows.scale is None:  # without scores, identical rows can be merged before sorting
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
        return [self.whole.take(slice(start, end)) for start, end in pairwise(self.starts.tolist())]

    def check(self, spec: MeasureSpec) -> None:
        """Refuse a measure that these rows cannot give."""
        self.whole.example.problem.estimate(spec)

    @cached_property
    def measure(self) -> MeasureSpec:
        """The measure to rank by. For two classes, the default does not depend on prevalence."""
        return self.chosen or self.whole.example.problem.overall_measure()

    @cached_property
    def codes(self) -> Mapping[Key, int]:
        """Each segment's code, by its key and also by the text of its key."""
        by_text: dict[Key, int] = {key_text(key): code for code, key in enumerate(self.keys)}
        return by_text | {key: code for code, key in enumerate(self.keys)}

    def code_of(self, key: object) -> int:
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
        """Return the rest's estimate and the segment's difference from it, by segment code.

        The segment with the strongest evidence of weakness comes first.
        """
        if spec not in self._rankings:
            self.check(spec)
            estimates = [segment.estimate(spec) for segment in self.segments]
            if spec.measure.source == "counts":
                rests = self._pooled_rests(spec)
            else:
                rests = self._mean_rests(spec, estimates)
            differences = differences_of(
                [
                    self._contrast(spec, key, own, rest)
                    for key, own, rest in zip(self.keys, estimates, rests, strict=True)
                ]
            )
            sign = -1 if spec.measure.better == "lower" else 1

            def weakness(code: int) -> tuple[float, ...]:
                """Order the segments as infinitely bad, worse, no worse, and then untested."""
                gain, p_value = sign * differences[code].value, differences[code].p_value
                if sign * estimates[code].value == -math.inf:
                    return -1, 0, 0
                if math.isnan(p_value):
                    return 2, 0, 0
                return (0, p_value, gain) if gain < 0 else (1, -p_value, gain)

            order = sorted(range(len(estimates)), key=weakness)
            self._rankings[spec] = {code: (rests[code], differences[code]) for code in order}
        return self._rankings[spec]

    def _contrast(self, spec: MeasureSpec, key: Key, own: Estimate, rest: Estimate) -> Contrast:
        """Test a segment against the rest as separate samples, by the method of `unpaired`."""
        spec = self.whole.example.problem.resolve(spec)
        names = key_text(key), REST
        return contrast_of(spec, names, (own, rest), lambda _: unpaired(own, rest, spec.bounds))

    def _no_rest(self) -> Estimate:
        level = self.whole.settings.confidence_level
        return Estimate(
            math.nan, confidence_level=level, note="Undefined: no other segment has it."
        )

    def _pooled_rests(self, spec: MeasureSpec) -> list[Estimate]:
        """For each segment, estimate a count measure on the pooled rows of all the others."""
        if len(self.keys) == 1:
            return [self._no_rest()]
        part: Ints = np.repeat(np.arange(len(self.keys)), np.diff(self.starts))
        whole = self.whole.for_measure(spec)
        rows, part = whole.rows.condensed(part, whole.example.problem.threshold)
        others = (rows.take(np.flatnonzero(part != code)) for code in range(len(self.keys)))
        return [Predictions(rest, whole.settings).estimate(spec) for rest in others]

    def _mean_rests(self, spec: MeasureSpec, estimates: list[Estimate]) -> list[Estimate]:
        """For each segment, return the weighted mean of the other segments' estimates.

        The value is Σ w x / Σ w. Each margin is sqrt(Σ (w m)²) / Σ w, from the segments' own
        margins m on that side (MOVER; Zou and Donner 2008). The rows are not pooled, because a
        pooled AUC gains from the differences between segments.
        """
        figures = np.array([(x.value, x.value - x.low, x.high - x.value) for x in estimates])
        usable = np.isfinite(figures).all(axis=1)
        weights = np.zeros(len(estimates))
        weights[usable] = [_weight(segment, spec) for segment in compress(self.segments, usable)]
        weights /= weights.max() or 1
        # The columns are w, w x, and (w m)² for the lower and the upper margin.
        terms = np.c_[weights, weights[:, None] * np.where(usable[:, None], figures, 0)]
        terms[:, 2:] **= 2
        # Subtracting a segment's term from the total would lose the small ones to cancellation.
        others = _sums_before(terms) + _sums_before(terms[::-1])[::-1]
        total, value, below, above = others.T
        with np.errstate(invalid="ignore"):
            rests = np.array([value, value - below**0.5, value + above**0.5]) / total
        level = self.whole.settings.confidence_level
        return [
            self._no_rest() if math.isnan(value) else Estimate(value, low, high, level)
            for value, low, high in rests.T.tolist()
        ]


def _sums_before(terms: Floats) -> Floats:
    """For each row, return the sum of the rows above it."""
    return np.cumsum(np.r_[[np.zeros(terms.shape[1])], terms[:-1]], axis=0)


def _weight(segment: Predictions, spec: MeasureSpec) -> float:
    """Return a segment's weight in the mean of the rest, which is as a rule its size.

    For a two-class ranking measure it is P N / (P + N), from the positives and the negatives,
    since the scarcer class limits the precision.
    """
    problem = segment.problem
    if not isinstance(problem, BinaryProblem):
        return float(segment.rows.row_sums.amounts.sum())
    totals = problem.sums.amounts.reshape(2, 2).sum(axis=1).astype(float)
    if isinstance(spec.measure, ScoreMeasure):
        return float(totals.prod() / totals.sum())
    return float(totals.sum())


class _NoSegmentError(InputError, KeyError):
    __str__ = InputError.__str__  # KeyError would put the message in quotes
