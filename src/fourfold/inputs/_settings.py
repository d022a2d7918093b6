"""Checks on the arguments that are single values."""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import islice
from numbers import Integral, Real
from operator import length_hint
from typing import Any

import numpy as np

from fourfold._wording import argument, joined, listed, quoted
from fourfold.errors import InputError

_MOST_CONFIDENCE = 0.999999999


def number(value: object, name: str) -> float:
    """Require a real number other than NaN. An integer is returned as one, so it stays exact."""
    if isinstance(value, bool) or not isinstance(value, Real | Decimal) or value != value:
        raise InputError(f"{argument(name)} must be a number; it is {quoted(value)}.")
    if isinstance(value, Integral) and abs(int(value)) > 1e300:
        raise InputError(f"{argument(name)} is too large.")
    return int(value) if isinstance(value, Integral) else float(value)


def share(value: object, name: str, *, ends: bool = False) -> float:
    """Require a proportion between 0 and 1. With `ends`, 0 and 1 themselves are allowed."""
    checked = number(value, name)
    if 0 < checked < 1 or (ends and checked in (0, 1)):
        return float(checked)
    limit = 101 if ends else 100
    is_percentage = 1 < checked < limit or (checked == 1 and name == "prevalence")
    hint = f" For {checked:g}%, write {checked / 100:g}." if is_percentage else ""
    span = "from 0 to 1" if ends else "above 0 and below 1"
    raise InputError(f"{argument(name)} must be {span}; it is {checked:g}.{hint}")


def checked_confidence(value: object, name: str) -> float:
    """Require a confidence level. Nearer to 1, its quantile would be lost to rounding."""
    if (level := share(value, name)) > _MOST_CONFIDENCE:
        raise InputError(f"{argument(name)} can be at most {_MOST_CONFIDENCE}; it is {level!r}.")
    return level


def positive(value: object, name: str, *, zero: bool = False) -> float:
    """Require a finite number above 0. With `zero`, 0 itself is allowed."""
    checked = number(value, name)
    if 0 < checked < math.inf or (zero and checked == 0):
        return checked
    span = "finite and not negative" if zero else "finite and above 0"
    raise InputError(f"{argument(name)} must be {span}; it is {checked:g}.")


def whole(value: object, name: str, least: int) -> int:
    """Require an integer of at least `least`."""
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise InputError(
            f"{argument(name)} must be a whole number, at least {least}; it is {quoted(value)}."
        )
    return int(value)


def limited(values: Any, name: str, most: int) -> Any:
    """Require at most `most` values, without listing a huge range or an endless iterator."""
    if isinstance(values, range):
        values = values[: most + 1]  # its length may not fit a machine integer
    elif isinstance(values, Iterator):
        values = list(islice(values, most + 1))
    if length_hint(values) > most:
        raise InputError(f"{argument(name)} can have at most {most:,} values.")
    return values


def one_of(value: object, name: str, options: Collection[str]) -> str:
    if not isinstance(value, str) or value not in options:
        offers = joined(map(quoted, options), "or")
        raise InputError(f"{argument(name)} must be {offers}; it is {quoted(value)}.")
    return value


def per_model(
    value: Any, name: str, models: Sequence[Any], takers: Sequence[Any]
) -> dict[Any, Any]:
    """Return a setting for every model, with None for those that have none.

    `value` is a dict by model, or one value for all the `takers` (for all models, if that is
    empty).
    """
    if not isinstance(value, Mapping):
        return {model: value if model in (takers or models) else None for model in models}
    if unknown := [model for model in value if model not in models]:
        raise InputError(
            f"{argument(name)} names {quoted(unknown[0])}, but the models are {listed(models)}."
        )
    return {model: value.get(model) for model in models}


def boolean(value: object, name: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise InputError(f"{argument(name)} must be True or False; it is {quoted(value)}.")
    return bool(value)


def flattened(names: Sequence[Any]) -> list[Any]:
    """Return one list of names, whether they were given one by one or in lists."""
    return [
        one
        for name in names
        for one in (name if isinstance(name, list | tuple | np.ndarray) else [name])
    ]
