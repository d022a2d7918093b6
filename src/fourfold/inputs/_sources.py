"""Finds the columns that the arguments name, in a frame or in files."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from fourfold._wording import argument, listed, printable, quoted, suggestion
from fourfold.errors import InputError
from fourfold.inputs._columns import Given, as_frame, instance_of
from fourfold.inputs._files import File, open_file


@dataclass(frozen=True)
class Source:
    """A table whose columns can be fetched by name."""

    name: str
    columns: Sequence[Any]
    fetch: Callable[[str, Any], Given]  # from the words for a column, and its name

    def find(self, role: str, name: Any) -> int:
        return _find(name, self.columns, self.name, role)

    def column(self, role: str, name: Any) -> Given:
        self.find(role, name)
        return self.fetch(f"{argument(role)} (column {quoted(name)})", name)


def open_source(data: Any) -> Source | None:
    if data is None or isinstance(data, Source):
        return data
    paths = [data] if isinstance(data, str | os.PathLike) else data
    if isinstance(paths, list | tuple) and paths and all(_is_path(path) for path in paths):
        files = [open_file(Path(path).expanduser()) for path in paths]
        if len({file.path.resolve() for file in files}) < len(files):
            raise InputError("A file is named twice, which would count its rows twice.")
        return Source(printable(files[0].path), files[0].columns, partial(_fetch, files))
    if isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names):
        names = list(data if isinstance(data, Mapping) else data.dtype.names or ())
        return Source("data", names, lambda words, name: Given(words, data[name]))
    if (frame := as_frame(data)) is not None:
        return Source(
            "data",
            frame.columns,
            lambda words, name: Given(words, frame.get_column(name).to_native()),
        )
    raise InputError(
        "data must be a pandas, Polars or Arrow frame, a dict of columns, or the path of a CSV or "
        f"Parquet file; it is of type {type(data).__name__}."
    )


def names_several(value: Any, source: Any, holds_labels: bool) -> bool:
    """Whether an argument is a list of columns' names, and not the values of a column."""
    if source is None or not (
        isinstance(value, list | tuple) or instance_of(value, "pandas", "Index")
    ):
        return False
    if not len(value) or not all(isinstance(name, str) for name in value):
        return False
    return not holds_labels or (
        len(set(value)) == len(value) and any(x in source.columns for x in value)
    )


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


def _find(name: Any, columns: Sequence[Any], table: str, role: str | None = None) -> int:
    places = [place for place, column in enumerate(columns) if column == name]
    if len(places) > 1:
        raise InputError(f"{table} has {len(places)} columns named {quoted(name)}. Rename one.")
    if not places:
        purpose = f" for {argument(role)}" if role else ""
        raise InputError(
            f"{table} has no column {quoted(name)}{purpose}. {describe_columns(columns)}"
            + (suggestion(name, columns) if len(columns) > 1 else "")
        )
    return places[0]


def describe_columns(columns: Sequence[Any]) -> str:
    if len(columns) == 1 and set(str(columns[0])) & set(";\t|"):
        return f"Its only column is {quoted(columns[0])}: save it with commas between the fields."
    return f"Its columns are {listed(columns, most=30)}."


def _fetch(files: Sequence[File], words: str, name: str) -> Given:
    """One column of several files, end to end."""
    import polars as pl

    parts = [file.read(_find(name, file.columns, printable(file.path))) for file in files]
    kinds = ["CSV" if f.is_text else str(part.dtype) for f, part in zip(files, parts, strict=True)]
    for file, kind in zip(files, kinds, strict=True):
        if kind != kinds[0]:
            raise InputError(
                f"Column {quoted(name)} is {kinds[0]} in {printable(files[0].path)} but {kind} in "
                f"{printable(file.path)}. Save the files in the same way."
            )
    starts = np.cumsum([0] + [len(part) for part in parts])

    def locate(row: int) -> str:
        number = int(starts.searchsorted(row, "right")) - 1
        return files[number].locate(row - int(starts[number]))

    return Given(words, pl.concat(parts), locate, files[0].is_text)
