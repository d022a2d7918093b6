"""A value together with how sure one can be of it."""

import math
from dataclasses import dataclass
from typing import Any

from fourfold._wording import decimal, percent


@dataclass(frozen=True)
class Estimate:
    """A measure's `value`, and the confidence interval from `low` to `high` that `method` gave.

    A value or an interval that cannot be had is NaN, and `note` says why. `float()` and a format
    such as `.2f` give the value alone. It is not a float itself, since JSON and pandas would
    strip the interval from a float without a word.

    >>> import fourfold as ff
    >>> recall = ff.evaluate(ff.Confusion(tp=6, fn=4, fp=2, tn=8))["recall"]
    >>> print(recall)
    0.600 (95% interval 0.313 to 0.832)
    >>> f"{recall:.0%}", recall.method
    ('60%', 'wilson')
    """

    value: float
    low: float = math.nan
    high: float = math.nan
    confidence_level: float = 0.95
    method: str | None = None
    note: str | None = None

    def __float__(self) -> float:
        return self.value

    def __format__(self, spec: str) -> str:
        return format(self.value, spec) if spec else str(self)

    def __str__(self) -> str:
        text = "undefined" if math.isnan(self.value) else decimal(self.value)
        if not math.isnan(self.low):
            level = percent(self.confidence_level)
            text += f" ({level} interval {decimal(self.low)} to {decimal(self.high)})"
        return f"{text}. {self.note}" if self.note else text


class NoIntervalError(Exception):
    """The evidence supports no interval. The message becomes the estimate's note."""


def within(value: Any, least: float, most: float) -> float:
    return float(min(max(value, least), most)) + 0.0
