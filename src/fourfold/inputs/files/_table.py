"""What every kind of file comes to: a table that is read in batches."""

import logging
import re
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fourfold._arrays import Ints
from fourfold._wording import listed
from fourfold.errors import InputError
from fourfold.tallies._classes import tidied

log = logging.getLogger("fourfold")
PADDING = " \t\n\r\0\x0b\x0c\x1a\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
MOST_COLUMNS = 20_000
COLUMN_NUMBER = re.compile("#[1-9][0-9]{0,5}")


def cleaned(text: str) -> str:
    text = text.strip(PADDING)
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def as_written(label: Any) -> Any:
    """As a file's text is read. Under an ASCII locale, a command gets its UTF-8 as raw bytes."""
    if not isinstance(label, str):
        return label
    with suppress(UnicodeError):
        label = label.encode(errors="surrogateescape").decode()
    return cleaned(label)


def loosely(header: Any) -> str:
    return tidied(header).replace(" ", "_").removeprefix("#")


def numbered(columns: int) -> list[str]:
    return [f"#{number}" for number in range(1, columns + 1)]


class Batch(NamedTuple):
    columns: list[Any]  # Polars series
    lines: Ints | range  # of each row, or in a file without lines, its number
    done: float  # the share of the file that has been read


@dataclass
class Spelling:
    """How a file of text writes its numbers and its missing values."""

    missing: Sequence[object] | None = None
    stated_mark: str | None = None
    likely_mark: str | None = None  # by its first rows; "?" if a point might group thousands
    sparse_cells: dict[str, str] = field(
        default_factory=dict
    )  # by column, as far as it has been read
    grouped: set[str] = field(default_factory=set)  # the columns that surely group thousands
    percentages: set[str] = field(default_factory=set)
    large: set[str] = field(default_factory=set)  # the columns with a bare number above 1


class Table(ABC):
    name: str
    columns: Sequence[str]
    spelling: Spelling | None = None  # unless its columns have types
    inferred: Sequence[str] = ()  # what was not as in a plain CSV file
    unit = "line"
    value_labels: Mapping[int, Mapping[Any, str]] = {}  # by column, the names of its codes
    from_folders: Sequence[str] = ()  # the columns that folders' names hold
    is_header_doubtful = False  # whether it looks like a row of data
    keeps_blank_rows = False  # as a row may have no labels on either side
    keeps_totals = False  # as a saved matrix may have them

    @abstractmethod
    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        """These columns, from the top each time."""

    def locate(self, row: int) -> str:
        """Only an error asks, so the file is read again, and no line number is kept."""
        for batch in self.batches([]):
            if row < len(batch.lines):
                return f"{self.unit} {batch.lines[row]} of {self.name}"
            row -= len(batch.lines)
        return f"the end of {self.name}"


class Wanted(NamedTuple):
    """The columns that are needed, which show where the header is."""

    names: Sequence[Any] = ()
    likely: Sequence[str] = ()  # the conventional ones, if none were named

    def found_in(self, cells: Sequence[str]) -> int:
        names = (name for name in self.names if not COLUMN_NUMBER.fullmatch(str(name)))
        return len({*map(loosely, cells)} & {*map(loosely, (*names, *self.likely))})


def check_width(name: str, columns: Sequence[Any]) -> None:
    if len(columns) > MOST_COLUMNS:
        raise InputError(
            f"{name} has {len(columns):,} columns, {listed(columns, most=3)}, and the limit is "
            f"{MOST_COLUMNS:,}. Save just the columns that are needed."
        )
