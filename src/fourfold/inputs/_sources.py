"""Finds the columns that the arguments name, in a frame or in files."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

import numpy as np

from fourfold._wording import argument, listed, quoted, suggestion
from fourfold.errors import InputError
from fourfold.inputs._columns import Given, as_frame, instance_of
from fourfold.inputs.files._cells import Chunk, TextColumn
from fourfold.inputs.files._opening import open_tables
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Table, Wanted, loosely


def heading(role: str, name: Any) -> str:
    return f"{argument(role)} (column {quoted(name)})"


# What to tell the share of the files that has been read.
watching: ContextVar[Callable[[float], None] | None] = ContextVar("watching", default=None)


class Source:
    """A table whose columns can be fetched by name."""

    is_loose = False  # whether a name may differ from a header in case and spacing

    def __init__(self, columns: Sequence[Any], get: Callable[[Any], Any], name: str = "data"):
        self.name, self.columns, self._get = name, columns, get

    def find(self, role: str, name: Any) -> int:
        return _find(name, self.columns, self.name, role, self.is_loose)

    def has(self, name: Any) -> bool:
        return bool(_places(name, self.columns, self.is_loose))

    def expect(self, names: Sequence[Any]) -> None:
        """Say which columns will be fetched, so that a file is read once for them all."""

    def fetch(self, words: str, name: Any) -> Given:
        return Given(words, self._get(name))

    def column(self, role: str, name: Any) -> Given:
        self.find(role, name)
        return self.fetch(heading(role, name), name)


class Files(Source):
    """Several files are one table, end to end."""

    is_loose = True

    def __init__(self, options: File, wanted: Wanted) -> None:
        self._tables = open_tables(options, wanted)
        self.name, self.columns = self._tables[0].name, self._tables[0].columns
        self._expected: list[Any] = []
        self._parts: dict[Any, list[Any]] = {}
        self._rows: list[int] = []  # of each file, as far as it has been read
        for table in self._tables:
            if (table.spelling is None) != (self._tables[0].spelling is None):
                raise InputError(
                    f"Of {self.name} and {table.name}, only one has columns with types. Save the "
                    "files in the same way."
                )
            if table.spelling and (first := self._tables[0].spelling):
                table.spelling.percentages, table.spelling.large = first.percentages, first.large

    @property
    def is_text(self) -> bool:
        return self._tables[0].spelling is not None

    def expect(self, names: Sequence[Any]) -> None:
        self._expected = [x for x in names if len(_places(x, self.columns, True)) == 1]

    def batches(self, names: Sequence[Any]) -> Iterator[dict[Any, Any]]:
        """Each batch's part of these columns."""
        places = [
            [_find(x, one.columns, one.name, None, True) for x in names] for one in self._tables
        ]
        self._rows, kinds = [], dict[Any, tuple[Any, Table]]()
        for number, (table, own) in enumerate(zip(self._tables, places, strict=True)):
            self._rows.append(0)
            distinct = list(dict.fromkeys(own))
            for columns, lines, done in table.batches(distinct):
                self._rows[-1] += len(lines)
                parts = {x: columns[distinct.index(y)] for x, y in zip(names, own, strict=True)}
                for name, part in parts.items():
                    _require_one_type(
                        name, *kinds.setdefault(name, (part.dtype, table)), part, table
                    )
                if table.spelling:
                    parts = {name: Chunk(part, table.spelling) for name, part in parts.items()}
                if watcher := watching.get():
                    watcher((number + done) / len(self._tables))
                yield parts
        if watcher := watching.get():
            watcher(1)

    def given(self, words: str, name: Any, parts: Sequence[Any], start: int = 0) -> Given:
        import polars as pl

        spelling = self._tables[0].spelling
        if spelling is None:
            return Given(
                words, _end_to_end(parts or [pl.Series([])]), lambda row: self.locate(start + row)
            )
        column = TextColumn(str(name), parts or [Chunk(pl.Series([], dtype=pl.String), spelling)])
        return Given(words, column, lambda row: self.locate(start + row), True, column.is_settled)

    def fetch(self, words: str, name: Any) -> Given:
        if name not in self._parts:
            names = [x for x in dict.fromkeys([name, *self._expected]) if x not in self._parts]
            batches = list(self.batches(names))
            self._parts |= {x: [parts[x] for parts in batches] for x in names}
        return self.given(words, name, self._parts[name])

    def locate(self, row: int) -> str:
        for table, rows in zip(self._tables, self._rows, strict=False):
            if row < rows:
                return table.locate(row)
            row -= rows
        return self.name


def _end_to_end(parts: Sequence[Any]) -> Any:
    import polars as pl

    return pl.concat([part.to_frame("all") for part in parts], how="vertical_relaxed").to_series()


def _require_one_type(name: Any, dtype: Any, first: Table, part: Any, table: Table) -> None:
    # pandas saves whole numbers as floats in a part that has a missing one.
    if part.dtype != dtype and {str(part.dtype), str(dtype)} != {"Int64", "Float64"}:
        raise InputError(
            f"Column {quoted(name)} is {dtype} in {first.name} but {part.dtype} in {table.name}. "
            "Save the files in the same way."
        )


def open_source(data: Any, names: Sequence[Any] = (), likely: Sequence[str] = ()) -> Source | None:
    """`names` are the columns that will be asked for, and `likely` those that may be."""
    is_list = isinstance(data, list | tuple) and data and all(map(_is_path, data))
    if is_list or _is_path(data):
        data = File(data)
    if isinstance(data, File):
        data = Files(data, Wanted(names, likely))
    if isinstance(data, Source):
        data.expect(names)
    if data is None or isinstance(data, Source):
        return data
    if isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        columns = list(data if isinstance(data, Mapping) else data.dtype.names or ())
        return Source(columns, data.__getitem__)
    if (frame := as_frame(data)) is not None:
        return Source(frame.columns, lambda name: frame.get_column(name).to_native())
    raise InputError(
        "data must be a pandas, Polars or Arrow frame, a dict of columns, or the path of a file; "
        f"it is of type {type(data).__name__}."
    )


def names_in(*values: Any) -> list[str]:
    """The texts among these arguments that could name columns."""
    lists = (x if isinstance(x, list | tuple) and len(x) <= 20_000 else [x] for x in values)
    return list(dict.fromkeys(name for some in lists for name in some if isinstance(name, str)))


def names_several(value: Any, source: Any, holds_labels: bool) -> bool:
    """Whether an argument is a list of columns' names, and not the values of a column."""
    if source is None or not (
        isinstance(value, list | tuple) or instance_of(value, "pandas", "Index")
    ):
        return False
    if not len(value) or not all(isinstance(name, str) for name in value):
        return False
    return not holds_labels or (len(set(value)) == len(value) and any(map(source.has, value)))


def given_for(role: str, value: Any, source: Source | None) -> Given:
    """The column that an argument is, or names."""
    if source is not None and isinstance(value, str | int):
        return source.column(role, value)
    if isinstance(value, str):
        raise InputError(
            f"{argument(role)} is the text {quoted(value)}. If that names a column, "
            "give its frame or file as data."
        )
    return Given(argument(role), value)


def _is_path(value: object) -> bool:
    return isinstance(value, str | os.PathLike)


def _places(name: Any, columns: Sequence[Any], is_loose: bool) -> list[int]:
    places = [place for place, column in enumerate(columns) if column == name]
    if places or not is_loose:
        return places
    return [place for place, column in enumerate(columns) if loosely(column) == loosely(name)]


def _find(name: Any, columns: Sequence[Any], table: str, role: str | None, is_loose: bool) -> int:
    places = _places(name, columns, is_loose)
    if len(places) > 1:
        numbers = listed([place + 1 for place in places])
        raise InputError(
            f"{table} has {len(places)} columns named {quoted(name)}: numbers {numbers} of its "
            "header. Rename one."
        )
    if not places:
        purpose = f" for {argument(role)}" if role else ""
        raise InputError(
            f"{table} has no column {quoted(name)}{purpose}. {describe_columns(columns)}"
            + (suggestion(name, columns) if len(columns) > 1 else "")
        )
    return places[0]


def describe_columns(columns: Sequence[Any]) -> str:
    if len(columns) == 1:
        return (
            f"Its only column is {quoted(columns[0])}; for a file, check {argument('separator')}."
        )
    return f"Its columns are {listed(columns, most=30)}."
