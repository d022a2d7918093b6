"""Opens what `data` is, and finds in it the columns that the arguments name."""

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from contextvars import ContextVar
from copy import deepcopy
from typing import Any

import numpy as np

from fourfold._typing import DataSource
from fourfold._wording import argument, is_command, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import RawColumn, as_frame, instance_of
from fourfold.inputs._lookup import (
    Source,
    places_of,
    refuse_duplicate_columns,
    require_places,
    starting_with,
)
from fourfold.inputs.files._cells import Chunk, TextColumn
from fourfold.inputs.files._opening import open_tables
from fourfold.inputs.files._options import File
from fourfold.inputs.files._stacking import common_type, conformed
from fourfold.inputs.files._table import COLUMN_NUMBER, Table, Wanted, loosely

_MOST_SAMPLED = 4999  # columns, and rows
# A progress callback, which is called with the share of the files that has been read.
watching: ContextVar[Callable[[float], None] | None] = ContextVar("watching", default=None)


class Unopened(DataSource, ABC):
    """Data that are opened once it is known which columns are wanted."""

    @abstractmethod
    def _open(self, wanted: Wanted) -> Source: ...


class Files(Source):
    """One or more files, stacked end to end as one table and read in batches."""

    is_loose = True

    def __init__(self, options: File, wanted: Wanted) -> None:
        self._tables = open_tables(options, wanted)
        self.name, self.columns = self._tables[0].name, self._tables[0].columns
        self.is_text = self._tables[0].spelling is not None
        self.from_folders = self._tables[0].from_folders
        self._sampled: dict[int, list[Any]] = {}
        self._expected: list[Any] = []
        self._parts: dict[Any, list[Any]] = {}
        self._types: dict[Any, Any] = {}
        self._rows: list[int] = []  # of each file, as far as it has been read
        for table in self._tables:
            if (table.spelling is None) != (self._tables[0].spelling is None):
                raise InputError(
                    f"Of {self.name} and {table.name}, only one has columns with types. Save the "
                    "files in the same way."
                )
            if table.spelling and (first := self._tables[0].spelling):
                # Shared, so that percentages in one file and bare numbers in another are noticed.
                table.spelling.percentages, table.spelling.large = first.percentages, first.large

    def places(self, role: str, name: Any) -> list[int]:
        return self._places_in(self._tables[0], role, name)

    def _places_in(self, table: Table, role: str | None, name: Any) -> list[int]:
        """Find a column in one file, adding advice about headers or joins if it is absent."""
        headless = f"If {table.name} has no header, give {argument('no_header', True)}"
        if table.is_header_doubtful and COLUMN_NUMBER.fullmatch(str(name)):
            raise InputError(
                f"The header, {listed(table.columns, most=4)}, looks like a row of data. "
                f"{headless}. If it has one, name the columns as it does."
            )
        try:
            return require_places(name, table.columns, table.name, role, True)
        except InputError as error:
            advice = f" {headless}." if table.is_header_doubtful else ""
            plain = str(name).partition(":")[2] or name
            if len(self._tables) > 1 and any(
                places_of(plain, x.columns, True) for x in self._tables
            ):
                way = argument("on", "COLUMN") if is_command() else "fourfold.join"
                advice = f" These files are stacked. To set them side by side, use {way}."
            raise InputError(f"{error}{advice}") from None

    def expect(self, names: Sequence[Any]) -> None:
        self._expected = [name for name in names if self.has(name)]

    def keep_blank_rows(self) -> None:
        for table in self._tables:
            table.keeps_blank_rows = True

    def keep_totals(self) -> None:
        """Read a row of totals like any other, in place of refusing it."""
        for table in self._tables:
            table.keeps_totals = True

    def starting_with(self, prefix: str) -> list[Any]:
        """Return the columns with this prefix, which must be the same in every file.

        Otherwise a class that only a later file has would be lost silently.
        """
        first, *others = (starting_with(prefix, table.columns) for table in self._tables)
        for table, found in zip(self._tables[1:], others, strict=True):
            for ours, theirs, owner in ((found, first, table), (first, found, self._tables[0])):
                if extra := [x for x in ours if loosely(x) not in map(loosely, theirs)]:
                    raise InputError(
                        f"Of {self.name} and {table.name}, only {owner.name} has {listed(extra)}. "
                        f"Stacked files must agree in the columns that begin {quoted(prefix)}."
                    )
        return first

    def sample(self, name: Any) -> RawColumn:
        table, place = self._tables[0], self.find("columns", name)
        if self.is_text and not self._sampled:  # every column at once, as all are parsed anyway
            with suppress(InputError):
                self._sample(range(min(len(self.columns), _MOST_SAMPLED)))
        if place not in self._sampled:
            self._sample([place])
        parts = self._sampled[place]
        if table.spelling:  # copied, because parsing numbers updates it
            parts = [Chunk(part, deepcopy(table.spelling)) for part in parts]
        return self.raw_column(f"Column {quoted(name)}", name, parts)

    def _sample(self, places: Sequence[int]) -> None:
        """Sample evenly across the first batch, since rows may be sorted by their class."""
        first = next(self._tables[0].batches(places), None)
        step = len(first.lines) // _MOST_SAMPLED + 1 if first else 1
        for number, place in enumerate(places):
            self._sampled[place] = [first.columns[number].gather_every(step)] if first else []

    def batches(self, names: Sequence[Any]) -> Iterator[dict[Any, Any]]:
        """Yield each batch's part of these columns, by name, and report the progress."""
        places = [[self._places_in(table, None, x) for x in names] for table in self._tables]
        self._rows = []
        for number, name in enumerate(names):
            if name not in self._types:
                self._types[name] = common_type(name, self._tables, [x[number][0] for x in places])
        for number, (table, table_places) in enumerate(zip(self._tables, places, strict=True)):
            self._rows.append(0)
            distinct = list(
                dict.fromkeys(place for same_name in table_places for place in same_name)
            )
            for columns, lines, done in table.batches(distinct):
                self._rows[-1] += len(lines)
                by_place = dict(zip(distinct, columns, strict=True))
                parts = {}
                for name, same_name in zip(names, table_places, strict=True):
                    parts[name] = by_place[same_name[0]]
                    if not all(parts[name].equals(by_place[other]) for other in same_name[1:]):
                        refuse_duplicate_columns(table.name, name, same_name)
                parts = {name: conformed(x, self._types[name]) for name, x in parts.items()}
                if table.spelling:
                    parts = {name: Chunk(part, table.spelling) for name, part in parts.items()}
                if watcher := watching.get():
                    watcher((number + done) / len(self._tables))
                yield parts
        if watcher := watching.get():
            watcher(1)

    def raw_column(
        self, description: str, name: Any, parts: Sequence[Any], start: int = 0
    ) -> RawColumn:
        """Join a column's batches into a `RawColumn` whose first row is row `start`."""
        import polars as pl

        spelling = self._tables[0].spelling
        if spelling is None:
            values = _end_to_end(parts or [pl.Series([])])
            names = self._value_labels(name)
            return RawColumn(
                description, values, lambda row: self.locate(start + row), value_labels=names
            )
        column = TextColumn(str(name), parts or [Chunk(pl.Series([], dtype=pl.String), spelling)])
        return RawColumn(
            description, column, lambda row: self.locate(start + row), True, column.is_settled
        )

    def _value_labels(self, name: Any) -> Mapping[Any, str] | None:
        """Return the names that SPSS, Stata or SAS files give to a column's codes."""
        if not any(table.value_labels for table in self._tables):
            return None
        first, *others = (
            x.value_labels.get(self._places_in(x, None, name)[0]) for x in self._tables
        )
        if any(other != first for other in others):
            raise InputError(f"The files give the codes of {quoted(name)} different value labels.")
        return first

    def fetch(self, description: str, name: Any) -> RawColumn:
        if name not in self._parts:
            names = [x for x in dict.fromkeys([name, *self._expected]) if x not in self._parts]
            batches = list(self.batches(names))
            self._parts |= {x: [parts[x] for parts in batches] for x in names}
        return self.raw_column(description, name, self._parts[name])

    def locate(self, row: int) -> str:
        """Say which file and line a row of the stacked table came from."""
        for table, rows in zip(self._tables, self._rows, strict=False):
            if row < rows:
                return table.locate(row)
            row -= rows
        return self.name


def _end_to_end(parts: Sequence[Any]) -> Any:
    import polars as pl

    return pl.concat([part.to_frame("all") for part in parts], how="vertical_relaxed").to_series()


def open_source(data: Any, names: Sequence[Any] = (), likely: Sequence[str] = ()) -> Source | None:
    """Open `data` as a `Source`, or return None if there is no `data`.

    `names` are the columns that will be fetched, and `likely` those that may be. Both help to find
    a file's header.
    """
    is_list = isinstance(data, list | tuple) and data and all(map(_is_path, data))
    if is_list or _is_path(data):
        data = File(data)
    if isinstance(data, File):
        data = Files(data, Wanted(names, likely))
    if isinstance(data, Unopened):
        data = data._open(Wanted(names, likely))
    if isinstance(data, Source):
        data.expect(names)
    if data is None or isinstance(data, Source):
        return data
    if isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        columns = list(data if isinstance(data, Mapping) else data.dtype.names or ())
        return Source(columns, lambda place: data[columns[place]])
    if instance_of(data, "pandas", "DataFrame"):  # which may have two columns of one name
        return Source(list(data.columns), lambda place: data.iloc[:, place])
    if (frame := as_frame(data)) is not None:
        return Source(frame.columns, lambda place: frame[:, place].to_native())
    raise InputError(
        "data must be a pandas, Polars or Arrow frame, a dict of columns, or the path of a file; "
        f"it is of type {type(data).__name__}."
    )


def names_in(*values: Any) -> list[str]:
    """Return the distinct strings among these arguments, which could be column names."""
    lists = (x if isinstance(x, list | tuple) and len(x) <= 20_000 else [x] for x in values)
    return list(dict.fromkeys(name for some in lists for name in some if isinstance(name, str)))


def names_several(value: Any, source: Any, holds_labels: bool) -> bool:
    """Return whether an argument is a list of column names, not the values of a column.

    Labels can be strings too, so for them the strings must be distinct, and one must be a column.
    """
    if source is None or not (
        isinstance(value, list | tuple) or instance_of(value, "pandas", "Index")
    ):
        return False
    if not len(value) or not all(isinstance(name, str) for name in value):
        return False
    return not holds_labels or (len(set(value)) == len(value) and any(map(source.has, value)))


def raw_column_for(role: str, value: Any, source: Source | None) -> RawColumn:
    """Return the column that an argument names in `source`, or else the argument's own values."""
    if source is not None and isinstance(value, str | int):
        return source.column(role, value)
    if isinstance(value, str):
        raise InputError(
            f"{argument(role)} is the text {quoted(value)}. If that names a column, "
            "give its frame or file as data."
        )
    return RawColumn(argument(role), value)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)
