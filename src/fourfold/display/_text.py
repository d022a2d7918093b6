"""Lays text out for an 80-column screen."""

import math
import re
import textwrap
from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from typing import Any, Literal, NamedTuple

from fourfold._wording import decimal, printable

WIDTH = 80
LONGEST_NAME = 120  # columns; a name of more is cut in the middle
_SHORTEST = 6  # columns for a label
_UNBROKEN = 20  # columns; a word of no more is split only at a joint
_JOINT = re.compile(r"(?<=[_/-])(?=[^\W_])")  # where a name without spaces may be split
Role = Literal["plain", "heading", "quiet", "warning"]


class Line(NamedTuple):
    text: str = ""
    role: Role = "plain"


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(line.text for line in lines)


def columns_taken(text: str) -> int:
    """The width of its widest line."""
    if "\n" in text:
        return max(map(columns_taken, text.split("\n")))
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


def wrapped(value: object, most: int) -> str:
    """A user's text in lines of `most` columns, or a few more where that keeps a word whole."""
    return filled(shortened(value, LONGEST_NAME), most)


def filled(text: str, most: int) -> str:
    """Lines are split at spaces if possible, and otherwise after a sign such as an underscore.

    `textwrap` counts a wide letter as one column, and knows only spaces and hyphens.
    """
    if columns_taken(text) <= most:
        return text
    lines = [""]
    for word in re.findall(r" *[^ ]+ *", text):
        pieces = [word] if columns_taken(word.rstrip()) <= most else _pieces(word, most)
        for place, piece in enumerate(pieces):
            # A word that must be split begins a line, so that its start is easy to find.
            if lines[-1] and columns_taken(lines[-1] + (piece if place else word).rstrip()) > most:
                lines.append("")
            lines[-1] += piece
    return "\n".join(line.rstrip() for line in lines)


def _pieces(word: str, most: int) -> list[str]:
    pieces = []
    for part in _JOINT.split(word):
        pieces.append("")
        for letter in part:
            if columns_taken((pieces[-1] + letter).rstrip()) > max(most, _UNBROKEN):
                pieces.append("")
            pieces[-1] += letter
    return pieces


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
    """Rows in columns; `align` has "<" or ">" for each. A wrapped cell makes a taller row."""
    widths = [max(map(columns_taken, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, side: str) -> str:
        space = " " * (width - columns_taken(text))
        return text + space if side == "<" else space + text

    def laid_out(row: Sequence[str]) -> str:
        lines = zip_longest(*(cell.split("\n") for cell in row), fillvalue="")
        return "\n".join("  ".join(map(padded, line, widths, align)).rstrip() for line in lines)

    return [*map(laid_out, rows)]


def figure(value: float) -> str:
    return "undefined" if math.isnan(value) else decimal(value)


def narrowed(rows_for: Callable[[int], list[str]]) -> list[Line]:
    """A table with its labels wrapped as little as will fit it on the screen."""
    for most in range(60, _SHORTEST - 1, -2):
        rows = rows_for(most)
        if max(map(columns_taken, rows)) <= WIDTH:
            break
    return [Line(rows[0], "quiet"), *map(Line, rows[1:])]


def told_apart(values: Sequence[object], most: int) -> list[str]:
    """Wrapped names, which are numbered if different ones would come out alike."""
    names = [wrapped(value, most) for value in values]
    is_distinct = len(set(names)) == len(set(map(printable, values)))
    return names if is_distinct else [f"{number}: {name}" for number, name in enumerate(names, 1)]


def label_text(label: object) -> str:
    """A label that would look like another, or blank, is quoted."""
    text = str(label)
    return text if text and text == " ".join(text.split()) else repr(label)


def label_texts(labels: Sequence[Any], most: int) -> list[str]:
    return [wrapped(label_text(label), most) for label in labels]
