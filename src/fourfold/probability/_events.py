"""Events: statements about the variables of a probability table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from fourfold._arrays import Bools
from fourfold._typing import IntoLabel
from fourfold._wording import joined, listed, printable, quoted, suggestion
from fourfold.errors import InputError
from fourfold.inputs._keys import as_part
from fourfold.inputs._labels import plain_numbers
from fourfold.tallies._classes import Label
from fourfold.tallies._combinations import Combinations


class Event:
    """A statement about the values that a table's variables take.

    Events combine with `&` for and, `|` for or, and `~` for not. Where a table takes an event, a
    plain dict does too, but `|` between two dicts is Python's merge, and so means and.

    Args:
        values: Each variable's value, by the variable's name. A list, or a range of whole numbers,
            allows any of its values.
        **more: The same, as keywords.

    Examples:
        >>> import fourfold as ff
        >>> print(ff.Event(holder="cone") | ~ff.Event({"flavour": ["vanilla", "mint"]}))
        holder = cone or not (flavour = vanilla or mint)
    """

    def __init__(
        self, values: Mapping[Any, Any] | None = None, /, **more: IntoLabel | Iterable[IntoLabel]
    ) -> None:
        if not isinstance(values, Mapping | None):
            raise InputError(
                f"An event is a dict such as {{'holder': 'cone'}}, or an Event; {quoted(values)} "
                "is neither."
            )
        pairs = [*(values or {}).items(), *more.items()]
        self._operator = "and"
        self._parts: tuple[Any, ...] = tuple((str(name), _allowed(x)) for name, x in pairs)

    @classmethod
    def _of(cls, operator: str, *parts: Any) -> "Event":
        event = cls()
        event._operator = operator
        for part in map(as_event, parts):
            is_alike = part._operator == operator != "not"
            event._parts += part._parts if is_alike else (part,)
        return event

    def __and__(self, other: "Event | Mapping[Any, Any]") -> "Event":
        return self._of("and", self, other)

    def __or__(self, other: "Event | Mapping[Any, Any]") -> "Event":
        return self._of("or", self, other)

    def __rand__(self, other: Mapping[Any, Any]) -> "Event":
        return self._of("and", other, self)

    def __ror__(self, other: Mapping[Any, Any]) -> "Event":
        return self._of("or", other, self)

    def __invert__(self) -> "Event":
        return self._of("not", self)

    def __bool__(self) -> bool:
        raise InputError("Combine events with &, | and ~. Python's and, or and not cannot.")

    def __str__(self) -> str:
        is_alone = len(self._parts) == 1 and self._operator != "not"
        parts = map(_text, self._parts)
        texts = [text if is_alone or is_simple else f"({text})" for text, is_simple in parts]
        if self._operator == "not":
            is_word = " " not in texts[0] or texts[0].startswith("(")
            return f"not {texts[0]}" if is_word else f"not ({texts[0]})"
        return f" {self._operator} ".join(texts) or "anything"

    def __repr__(self) -> str:
        return f"<Event: {self}>"


def _allowed(values: Any) -> Sequence[Label]:
    if isinstance(values, range) and values.step == 1 and values:
        return values
    if isinstance(values, np.ndarray) and not values.ndim:
        values = values[()]
    is_several = isinstance(values, Iterable) and not isinstance(values, str | bytes)
    if isinstance(values, Event | Mapping) or values is None:
        raise InputError(f"A variable takes a value or a list of them, not {quoted(values)}.")
    allowed = tuple(map(as_part, values if is_several else [values]))
    if len(allowed) > 2 and all(isinstance(value, bool) for value in allowed):
        raise InputError("A variable takes values, not a mask of rows. Make the mask a column.")
    return tuple(sorted(allowed, key=str)) if isinstance(values, set | frozenset) else allowed


def _text(part: Any) -> tuple[str, bool]:
    """A part in words, and whether it is clear without brackets."""
    if isinstance(part, Event):
        is_single = len(part._parts) == 1 and part._operator != "not"
        return str(part), _text(part._parts[0])[1] if is_single else part._operator == "not"
    name, allowed = part
    if isinstance(allowed, range):
        return printable(f"{name} = {allowed[0]} to {allowed[-1]}"), True
    if len(allowed) == 1 and isinstance(allowed[0], bool):
        return printable(name if allowed[0] else f"not {name}"), True
    return printable(f"{name} = {joined(map(str, allowed), 'or')}"), len(allowed) == 1


def as_event(event: Any) -> Event:
    return event if isinstance(event, Event) else Event(event)


def require_variable(table: Combinations, name: object) -> str:
    if str(name) not in table.values:
        raise InputError(
            f"The table has no variable {quoted(name)}. Its variables are "
            f"{listed(table.values, most=30)}.{suggestion(name, table.values)}"
        )
    return str(name)


def _code(known: tuple[Label, ...], value: Label) -> int | None:
    if value in known:
        return known.index(value)
    # A command line can only give text, and a file's True is text too.
    if isinstance(value, str) and (number := plain_numbers([value])) and number[0] in known:
        return known.index(number[0])
    spell = str.casefold if bool in map(type, (value, known[0])) else str
    return next((code for code, x in enumerate(known) if spell(str(x)) == spell(str(value))), None)


def holds(event: Event, table: Combinations) -> Bools:
    """For each combination, whether the event happens in it."""
    found = np.ones((len(event._parts), len(table.amounts)), bool)
    for row, part in zip(found, event._parts, strict=True):
        if isinstance(part, Event):
            row[:] = holds(part, table)
            continue
        name = require_variable(table, part[0])
        known, allowed = table.values[name], part[1]
        if isinstance(allowed, range):
            allowed = [value for value in known if isinstance(value, int) and value in allowed]
        codes = [_code(known, value) for value in allowed]
        row[:] = np.isin(table.codes[name], [code for code in codes if code is not None])
    result = np.asarray(found.any(axis=0) if event._operator == "or" else found.all(axis=0))
    return ~result if event._operator == "not" else result


def unknown_values(event: Event, table: Combinations) -> Iterator[str]:
    """A sentence on each value that the event names and the table does not know."""
    for part in event._parts:
        if isinstance(part, Event):
            yield from unknown_values(part, table)
            continue
        name = require_variable(table, part[0])
        known = table.values[name]
        named = part[1]
        if isinstance(named, range):  # a range of whole numbers may include absent ones
            named = [] if all(isinstance(value, int) for value in known) else [named]
        for value in (value for value in named if _code(known, value) is None):
            yield (
                f"{quoted(name)} has no value {quoted(value)}; its values are {listed(known)}."
                + suggestion(value, known[:1000])
            )
