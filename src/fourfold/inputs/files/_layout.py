"""Finds the header among a file's first rows, and refuses rows that are not data."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Ints
from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._cells import is_missing_number, is_number
from fourfold.inputs.files._table import PADDING, Table, Wanted, cleaned

SAMPLED = 1000  # rows, among which the header is sought
_LAST_ROWS = 4
_TOTAL = re.compile(
    r"((grand|sub|overall)[ -]?)?(totals?|sum|summe|gesamt\w*)\b\s*:?", re.IGNORECASE
)
_BRACKETED = re.compile(r"""[(\[][^0-9'"]*[)\]]|:?-{3,}:?""")
_MEAN = re.compile(r"(mean|average|avg|median|sd)\s*:?", re.IGNORECASE)


class Record(NamedTuple):
    """One row of a file's sample: its line number from 1, and its cells."""

    line: int
    cells: list[str]
    is_spaced: bool = False  # whether spaces separate the cells

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def sampled(records: Iterable[tuple[int, Sequence[str]]], is_spaced: bool = False) -> list[Record]:
    """Return the first `SAMPLED` rows that are not empty, with their cells cleaned."""
    found: list[Record] = []
    for line, cells in records:
        if any(tidy := [*map(cleaned, cells)]):
            found.append(Record(line, tidy, is_spaced))
        if len(found) == SAMPLED:
            break
    return found


def usual_width(records: Sequence[Record]) -> int:
    """Return the commonest number of cells in the later half of the rows, past any titles."""
    later = records[::-1][: len(records) // 2 + 1]
    return Counter(len(one.cells) for one in later).most_common(1)[0][0]


def header_place(records: Sequence[Record], wanted: Wanted, skip_rows: int | None) -> int:
    """Find the header: the first row with most wanted names, or else the first of usual width."""
    if skip_rows is not None:
        return 0
    width, filled = usual_width(records), int(np.median([one.filled for one in records]))

    def fits(one: Record) -> bool:
        is_comment = one.cells[0].startswith("#") and not wanted.found_in(headings(one))
        return not is_comment and abs(len(one.cells) - width) <= 1 and one.filled >= min(filled, 2)

    hits = [wanted.found_in(headings(one)) for one in records]
    first = next((place for place, one in enumerate(records) if fits(one)), 0)
    best = max(range(len(records)), key=lambda x: (hits[x], fits(records[x]), -x))
    while best + 1 < len(records) and 1 < hits[best] == hits[best + 1] and fits(records[best + 1]):
        best += 1  # the first was a comment on the header, or an upper tier of it
    # One name far down is likelier to be a value than a header.
    return best if hits[best] > 1 or (hits[best] and best <= first + 1) else first


def headings(header: Record) -> list[str]:
    """Return a header's names, without the "#" that NumPy and others put before it."""
    first, *rest = header.cells
    return rest if first == "#" and header.is_spaced else [re.sub(r"^#\s+", "", first), *rest]


def _numeric_columns(rows: Sequence[Record], width: int) -> list[int]:
    def is_numeric(column: int) -> bool:
        cells = [row.cells[column] for row in rows[:50] if len(row.cells) == width]
        return any(map(is_number, cells)) and all(
            is_number(x) or is_missing_number(x) for x in cells
        )

    return [column for column in range(width) if is_numeric(column)]


def check_above(name: str, above: Sequence[Record], header: Record, rows: Sequence[Record]) -> None:
    """Refuse to skip the rows above the header if several of them look like data."""
    width = len(rows[0].cells) if rows else 0
    numeric = _numeric_columns(rows, width)
    full = [one for one in above if len(one.cells) == width == one.filled]
    alike = [one for one in full if all(is_number(one.cells[column]) for column in numeric)]
    if len(alike) > 2 and (numeric or width > 2):
        raise InputError(
            f"The header of {name} seems to be on line {header.line}, but line {alike[0].line} "
            f"looks like data. If all above it are to be left out, give "
            f"{argument('skip_rows', header.line - 1)}."
        )


def looks_like_data(header: Record, rows: Sequence[Record]) -> bool:
    """Return whether the header looks like a row of data.

    It does if every numeric column has a number as its heading or, with no numeric column, if a
    heading recurs in its own column.
    """
    if len(header.cells) > 2 and header.cells == [*map(str, range(len(header.cells)))]:
        return False  # pandas numbers columns so
    below = [row.cells for row in rows if len(row.cells) == len(header.cells)]
    numeric = _numeric_columns(rows, len(header.cells))
    if numeric:
        return all(is_number(header.cells[column]) for column in numeric)
    return any(cell and row[x] == cell for x, cell in enumerate(header.cells) for row in below)


def check_units(table: Table, rows: Sequence[Record]) -> None:
    """Refuse a row of units below the header: it has no number, and no value that recurs."""
    width = len(table.columns)
    if len(rows) < 2 or len((first := rows[0]).cells) != width:
        return
    words = [
        (column, cell) for column, cell in enumerate(first.cells) if not is_missing_number(cell)
    ]
    rest = [row.cells for row in rows[1:] if len(row.cells) == width]
    if any(is_number(cell) or any(row[x] == cell for row in rest) for x, cell in words):
        return
    numeric = _numeric_columns(rows[1:], width)
    # Lists of labels have brackets too, but then so do the other rows.
    is_bracketed = all(
        _BRACKETED.fullmatch(cell) and not any(row[x].endswith(tuple(")]")) for row in rest)
        for x, cell in words
    )
    for column, cell in words:
        is_key = "/" in cell and bool({*cell.split("/")} & {row[column] for row in rest})
        is_word = len(rest) > 1 and column in numeric and not re.search("[0-9]", cell)
        if is_bracketed or is_key or is_word:
            raise InputError(_not_data(table, first.line, "units", cell, column))


def _not_data(table: Table, line: int, kind: str, cell: str, column: int) -> str:
    """Return the error message for a row of units, comments or totals."""
    otherwise = "move it below another" if kind == "units" else "write that value another way"
    return (
        f"{table.unit.capitalize()} {line} of {table.name} looks like a row of {kind}: it has "
        f"{quoted(cell)} in column {quoted(table.columns[column])}. If it is one, delete it. If "
        f"it is data, {otherwise}."
    )


def frame_of(records: Sequence[Sequence[str]], width: int) -> Any:
    """Make a Polars frame of text from rows of cells."""
    import polars as pl

    columns = zip(*records, strict=True) if records else [()] * width
    return pl.DataFrame([pl.Series(f"c{x}", cells, pl.String) for x, cells in enumerate(columns)])


def data_rows(
    table: Table, frames: Iterable[tuple[Any, Ints | range, float]]
) -> Iterator[tuple[Any, Ints | range, float]]:
    """Yield the frames without their empty rows, refusing repeated headers, comments and totals."""
    import polars as pl

    last: Any = None
    for frame, lines, done in frames:
        first = frame.to_series(0).str.strip_chars(PADDING)
        if not table.keeps_blank_rows and (first.null_count() or (first == "").any()):
            is_filled = pl.any_horizontal(pl.all().str.strip_chars(PADDING) != "").fill_null(False)
            kept = frame.select(is_filled).to_series()
            if not kept.all():
                frame, first = frame.filter(kept), first.filter(kept)
                lines = np.asarray(lines)[kept.to_numpy()]
        if len(frame):
            _check_inner_rows(table, frame, first, lines)
            if last is None or len(frame) > 50:
                last = frame, lines
            else:
                last = _joined(last, frame, lines)
            yield frame, lines, done
    if last is not None and not table.keeps_totals:
        _check_totals(table, *last)


def _joined(last: Any, frame: Any, lines: Ints | range) -> tuple[Any, Ints]:
    """Put the end of the previous frame before a short one, as context for finding totals."""
    earlier = last[0].tail(SAMPLED).rename(dict(zip(last[0].columns, frame.columns, strict=True)))
    return earlier.vstack(frame), np.r_[np.asarray(last[1][-SAMPLED:]), np.asarray(lines)]


def _check_inner_rows(table: Table, frame: Any, first: Any, lines: Ints | range) -> None:
    """Refuse a repeated header, a comment or a subtotal among the rows."""
    header = sorted(name.casefold() for name in table.columns)
    names = (*table.columns[:20], "subtotal", "sub-total", "sub total")
    spellings = {spell(name) for name in names for spell in (str, str.lower, str.upper, str.title)}
    suspects = first.is_in([*spellings]) | first.str.starts_with("# ")
    for row in (suspects.fill_null("" in spellings)).arg_true().head(100):
        cells = [cleaned(cell or "") for cell in frame.row(row)]
        if sorted(x.casefold() for x in headings(Record(0, cells))) == header:
            raise InputError(
                f"{table.unit.capitalize()} {lines[row]} of {table.name} repeats the header. "
                "Delete it, or give the parts as separate files."
            )
        is_comment = cells[0].startswith("# ")
        if (is_comment or _TOTAL.fullmatch(cells[0])) and suspects.sum() < len(frame) / 2:
            kind = "comments" if is_comment else "totals"
            raise InputError(_not_data(table, lines[row], kind, cells[0], 0))


def _check_totals(table: Table, frame: Any, lines: Ints | range) -> None:
    """Refuse a row of totals or means among the last few rows."""
    for row in range(max(len(frame) - _LAST_ROWS, 1), len(frame)):
        cells = [cleaned(cell or "") for cell in frame.row(row)]
        for column, word in enumerate(cells[:5]):
            is_mean = _MEAN.fullmatch(word) and "" in cells and not any(cells[:column])
            if not (is_mean or _TOTAL.match(word)) or cells.count(word) > 1:
                continue
            # A class or a note may begin with "total" too, but a column of ids or numbers has none.
            values = frame.to_series(column).tail(SAMPLED).str.strip_chars(PADDING)
            others = values.filter(values != word)
            is_of_ids = (
                others.n_unique() == len(others) > 1 and not others.str.contains("^$| ").any()
            )
            is_sure = is_mean or _TOTAL.fullmatch(word) or is_of_ids or all(map(is_number, others))
            if is_sure and (values == word).sum() == 1 and len(others):
                raise InputError(_not_data(table, lines[row], "totals", word, column))
