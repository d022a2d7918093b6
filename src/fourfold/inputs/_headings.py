"""Matches the headings of a matrix's columns to labels."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import takewhile
from typing import Any

from fourfold.inputs.files._table import COLUMN_NUMBER
from fourfold.tallies._classes import Label, tidied

_NUMBER = re.compile(r"[+-]?[0-9]{1,18}(\.0*)?")


def readings(headings: Sequence[Any]) -> Iterator[list[str]]:
    """Yield the headings as they are, then without each shared prefix or suffix, such as `p_`."""
    texts = [str(heading) for heading in headings]
    backwards = [text[::-1] for text in texts]
    for start in _cuts(texts, _is_boundary):
        for end in _cuts(backwards, lambda right, left: _is_boundary(left, right)):
            yield [text[start : len(text) - end] for text in texts]


def _cuts(texts: list[str], is_boundary: Callable[[str, str], bool]) -> list[int]:
    """Return 0 and the lengths of the shared prefixes that end at a word boundary."""
    shared = len(list(takewhile(lambda at: len(set(at)) == 1, zip(*texts, strict=False))))
    within = range(1, min(shared, min(map(len, texts), default=0) - 1) + 1)
    return [0, *(cut for cut in within if all(is_boundary(x[cut - 1], x[cut]) for x in texts))]


def _is_boundary(left: str, right: str) -> bool:
    """Return whether a word or a number ends between these two characters."""
    if left.isalpha() and right.isalpha():
        return left.islower() and right.isupper()
    return not (left.isdigit() and right.isdigit())


def is_numbered(headings: Sequence[Any] | None) -> bool:
    """Return whether the columns have no names, or only the numbers that a reader gave them."""
    places = range(len(headings or ()))
    if all(COLUMN_NUMBER.fullmatch(str(heading)) for heading in headings or ()):
        return True
    return list(headings or ()) in (list(places), [f"column_{place}" for place in places])


def counts_up(headings: Sequence[Any]) -> bool:
    """Return whether the headings only number the columns, as `p1`, `p2` and `p3` do."""
    series = [[str(first + place) for place in range(len(headings))] for first in (0, 1)]
    return any(reading in series for reading in readings(headings))


def places_in(reading: Sequence[str], labels: Sequence[Label]) -> list[int | None]:
    """Return each label's column, or None: by exact name, or else ignoring case and spacing."""
    exact = {text: place for place, text in enumerate(reading)}
    loose: dict[str, int | None] = {}
    for place, text in enumerate(reading):
        key = _key(text)
        loose[key] = None if key in loose else place  # None if two columns would match
    return [exact.get(str(label), loose.get(_key(str(label)))) for label in labels]


def _key(text: str) -> str:
    return str(whole_number(text)) if _NUMBER.fullmatch(text) and "." in text else tidied(text)


def whole_number(text: str) -> int | None:
    return int(text.partition(".")[0]) if _NUMBER.fullmatch(text.strip()) else None


def match(headings: Sequence[Any], labels: Sequence[Label]) -> tuple[list[str], list[int]] | None:
    """Return the first reading that gives each label its own column, and those columns."""
    for reading in readings(headings) if headings else ():
        places = [place for place in places_in(reading, labels) if place is not None]
        if len(set(places)) == len(labels):
            return reading, places
    return None


def names_any(headings: Sequence[Any], labels: Sequence[Label]) -> bool:
    """Return whether any reading of the headings names any of the labels."""
    return any(x is not None for one in readings(headings) for x in places_in(one, labels))


def named_alike(heading: str, label: str, headings: Sequence[Any]) -> set[str]:
    """Return what stands for `label` in headings of the same pattern, such as dog in `p_dog`."""
    before, found, after = heading.rpartition(label) if label else ("", "", "")
    alike = (x for x in map(str, headings) if found and x.startswith(before) and x.endswith(after))
    return {text[len(before) : len(text) - len(after)] for text in alike}
