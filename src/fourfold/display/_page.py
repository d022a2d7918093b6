"""What a page is made of."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fourfold._wording import amount, p_text, percent, printable
from fourfold.display._entries import (
    IntervalEntry,
)
from fourfold.display._text import figure
from fourfold.display._text_parts import interval


class Column(NamedTuple):
    title: str
    names: tuple[str, ...]  # the CSV headers of its cells' raw values
    is_text: bool = False


class Cell(NamedTuple):
    text: str
    raw: tuple[Any, ...]  # as a spreadsheet should get it
    detail: str = ""
    live: str = ""  # the name by which the report's sliders update it
    tone: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Cell]]
    notes: Sequence[str] = ()
    is_folded: bool = False  # whether it is collapsed until clicked


@dataclass(frozen=True)
class Page:
    title: str
    facts: Sequence[str]
    answer: Sequence[str]
    tables: Sequence[Table]
    findings: Sequence[str] = ()
    record: Sequence[tuple[str, str]] = ()
    methods: Mapping[str, Sequence[str]] = field(default_factory=dict)  # measures by method
    main: str = "measures"  # the table that a CSV file holds by default


def words(title: str, name: str | None = None) -> Column:
    return Column(printable(title), (title.lower() if name is None else name,), is_text=True)


def numbers(title: str, name: str | None = None) -> Column:
    return words(title, name)._replace(is_text=False)


def estimate_columns(level: float, title: str = "Value", prefix: str = "") -> list[Column]:
    limits = Column(f"{percent(level)} interval", (f"{prefix}low", f"{prefix}high"))
    return [numbers(title, prefix.rstrip("_") or title.lower()), limits]


def text_cell(value: object, **more: str) -> Cell:
    return Cell(printable(value), (value,), **more)


def count_cell(count: float, **more: str) -> Cell:
    return Cell(amount(count), (count,), **more)


def figure_cell(value: float, **more: str) -> Cell:
    return Cell(figure(value), (value,), **more)


def p_cell(p_value: float) -> Cell:
    return Cell("" if p_value != p_value else p_text(p_value), (p_value,))


def estimate_cells(entry: IntervalEntry, live: str = "") -> list[Cell]:
    limits = Cell(interval(entry), (entry["low"], entry["high"]), live=live and f"{live}.interval")
    return [figure_cell(entry["value"], live=live), limits]


def estimate_cell(entry: IntervalEntry) -> Cell:
    """One cell with the interval beneath the value, for a table that has many estimates."""
    raw = entry["value"], entry["low"], entry["high"]
    return Cell(figure(entry["value"]), raw, interval(entry))


def estimate_column(title: str, name: str) -> Column:
    return Column(printable(title), (name, f"{name}_low", f"{name}_high"))
