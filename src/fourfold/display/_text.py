"""Lays text out for an 80-column screen."""

import math
import os
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal, NamedTuple

from fourfold._wording import decimal, printable

WIDTH = 80
SHORTEST = 6  # columns for a label
Role = Literal["plain", "heading", "quiet", "warning"]


class Line(NamedTuple):
    text: str = ""
    role: Role = "plain"


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def columns_taken(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shortened(value: object, most: int) -> str:
    """A user's text, cut in the middle, since long labels often differ only at one end."""
    whole = text = printable(value)
    kept = min(most, len(whole))
    while kept and columns_taken(text) > most:
        kept -= 1
        text = f"{whole[: (kept + 1) // 2]}..{whole[len(whole) - kept // 2 :]}"
    return text


def paragraph(text: str, role: Role = "plain", lead: str = "") -> list[Line]:
    """Wrapped text whose later lines hang under `lead`."""
    text = printable(text)
    width = max(WIDTH - (columns_taken(text) - len(text)), WIDTH // 2)
    hang = " " * len(lead)
    lines = textwrap.wrap(
        text, width, initial_indent=lead, subsequent_indent=hang, break_on_hyphens=False
    )
    return [Line(line, role) for line in lines]


def grid(rows: Sequence[Sequence[str]], align: str) -> list[str]:
    """Rows in columns; `align` has "<" or ">" for each."""
    widths = [max(map(columns_taken, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, side: str) -> str:
        space = " " * (width - columns_taken(text))
        return text + space if side == "<" else space + text

    return ["  ".join(map(padded, row, widths, align)).rstrip() for row in rows]


def figure(value: float) -> str:
    return "undefined" if math.isnan(value) else decimal(value)


def narrowed(rows_for: Callable[[int], list[str]]) -> list[Line]:
    """A table with its labels cut as little as will fit it on the screen."""
    for most in range(30, SHORTEST - 1, -1):
        rows = rows_for(most)
        if max(map(columns_taken, rows)) <= WIDTH:
            break
    return [Line(rows[0], "quiet"), *map(Line, rows[1:])]


def told_apart(values: Sequence[object], most: int) -> list[str]:
    """Shortened texts. Those that would come out alike keep the part in which they differ."""
    texts, short = [*map(printable, values)], [shortened(value, most) for value in values]
    for name in (name for name, uses in Counter(short).items() if uses > 1):
        places = [place for place, one in enumerate(short) if one == name]
        shared = os.path.commonprefix([texts[place] for place in places])  # noqa: RUF071
        start = max(len(shared) - most // 3, 0)
        for place in places:
            rest = texts[place][start:]
            before, after = ".." if start else "", ".." if len(rest) > most - 4 else ""
            short[place] = before + rest[: most - 4] + after
    is_distinct = len(set(short)) == len(set(texts))
    return short if is_distinct else [f"{number}: {name}" for number, name in enumerate(short, 1)]


def label_texts(labels: Sequence[Any], most: int) -> list[str]:
    """Labels that would look alike, or blank, are quoted."""
    return [
        shortened(repr(x) if str(x) != " ".join(str(x).split()) or x == "" else x, most)
        for x in labels
    ]
