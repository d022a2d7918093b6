"""A difference between two results, and what it shows."""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

from fourfold._wording import decimal, p_text, percent, printable
from fourfold.measures._registry import MeasureSpec
from fourfold.uncertainty._estimate import Estimate

Outcome: TypeAlias = Literal["better", "worse", "higher", "lower", "unclear"]


@dataclass(frozen=True)
class Difference(Estimate):
    """One result less another: an `Estimate`, with the two-sided `p_value` of there being none.

    `outcome` is "better" or "worse" if `adjusted_p_value` is below 1 - `confidence_level`, and else
    "unclear", which does not mean equal. A measure with no better end is "higher" or "lower". The
    two p-values differ only in a table of several differences. `verdict` says it in a sentence.

    >>> import fourfold as ff
    >>> models = {"old": [1, 0, 0, 0], "new": [1, 1, 0, 0]}
    >>> comparison = ff.compare([1, 1, 0, 0], models, count=[30, 8, 40, 40])
    >>> gain = comparison.difference("recall", "new", "old")
    >>> round(gain.value, 3), round(gain.p_value, 4), gain.outcome
    (0.211, 0.0039, 'better')
    """

    p_value: float = math.nan
    adjusted_p_value: float = math.nan
    outcome: Outcome = "unclear"
    verdict: str = ""

    def __str__(self) -> str:
        return f"{self.verdict} {self.note}" if self.note else self.verdict


class HypothesisTest(NamedTuple):
    """What a test makes of a difference."""

    low: float = math.nan
    high: float = math.nan
    p_value: float = math.nan
    method: str | None = None
    note: str | None = None


class Contrast(NamedTuple):
    """A tested difference, before any allowance for the others beside it."""

    spec: MeasureSpec
    names: tuple[str, str]
    values: tuple[float, float]
    level: float
    tested: HypothesisTest

    @property
    def value(self) -> float:
        first, second = self.values
        return (
            0.0
            if math.isclose(first, second, rel_tol=1e-14) and math.isfinite(first)
            else first - second
        )


def two_sided(statistic: float, df: float = math.inf) -> float:
    """Of a z, or of a t with so many degrees of freedom."""
    if df == math.inf:
        return math.erfc(abs(statistic) / math.sqrt(2))
    from scipy.special import stdtr

    return 2 * float(stdtr(df, -abs(statistic)))


def untestable(names: Sequence[str], found: Sequence[Estimate]) -> HypothesisTest | None:
    for name, one in zip(names, found, strict=True):
        if not math.isfinite(one.value):
            return HypothesisTest(note=f"For {printable(name)}: {one.note}")
    return None


def holm_adjust(contrasts: Sequence[Contrast]) -> list[Difference]:
    """With Holm's (1979) allowance for their number."""
    p_values = np.maximum([one.tested.p_value for one in contrasts], sys.float_info.min)
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    adjusted = np.full(len(contrasts), np.nan)
    steps = p_values[order] * np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum(np.maximum.accumulate(steps), 1)
    return list(map(_difference, contrasts, p_values.tolist(), adjusted.tolist()))


def _difference(contrast: Contrast, p_value: float, adjusted: float) -> Difference:
    spec, value, (low, high, _, method, note) = contrast.spec, contrast.value, contrast.tested
    span = spec.bounds[1] - spec.bounds[0]
    if not math.isnan(low):
        low, high = float(max(min(low, value), -span)), float(min(max(high, value), span))
    outcome: Outcome = "unclear"
    if adjusted < 1 - contrast.level and value:
        outcome = "higher" if value > 0 else "lower"
        if spec.measure.better:
            outcome = "better" if outcome == spec.measure.better else "worse"
    found = Difference(value, low, high, contrast.level, method, note, p_value, adjusted, outcome)
    return replace(found, verdict=_verdict(contrast, found))


def _verdict(contrast: Contrast, found: Difference) -> str:
    (first, second), key = map(printable, contrast.names), contrast.spec.key
    if math.isnan(found.value):
        return f"On {key}, {first} and {second} cannot be compared."
    facts = []
    if not math.isnan(found.low):
        level = percent(contrast.level)
        facts.append(f"{level} interval {decimal(found.low)} to {decimal(found.high)}")
    if not math.isnan(found.p_value):
        is_adjusted = found.adjusted_p_value != found.p_value
        facts.append(f"{'adjusted ' * is_adjusted}p {p_text(found.adjusted_p_value, '= ')}")
    claim = f"{first} is {found.outcome} than {second}"
    if math.isnan(found.p_value):
        claim = f"no test applies to {first} and {second}"
    elif found.outcome == "unclear":
        claim = f"we cannot tell from this much data whether {first} differs from {second}"
    values = " against ".join(map(decimal, contrast.values))
    evidence = f" ({'; '.join(facts)})" if facts else ""
    return f"On {key}, {claim}: {values}, a difference of {decimal(found.value)}{evidence}."
