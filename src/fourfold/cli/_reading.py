"""The flags that say how to read a file."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

import typer

from fourfold.cli._options import option
from fourfold.errors import InputError
from fourfold.inputs._join import Join, join
from fourfold.inputs.files._options import File

Sheet = Annotated[str | None, option("sheet", "NAME", "A workbook's sheet, or its number.")]
Encoding = Annotated[str | None, option("encoding", "NAME", "Such as cp1251. [default: inferred]")]
Separator = Annotated[
    str | None, option("separator", "CHAR", "Or tab, space and the like. [default: inferred]")
]
SkipRows = Annotated[
    int | None, option("skip_rows", "N", "The lines above the header. [default: inferred]")
]
Decimal = Annotated[str | None, option("decimal", "point|comma", "[default: inferred]")]
MissingValues = Annotated[
    list[str] | None,
    option("missing_values", "TEXT", "This means missing; with '', NA is a class. Repeatable."),
]
NoHeader = Annotated[
    bool, typer.Option("--no-header", help="The first row is data. The columns are #1, #2...")
]
Ids = Annotated[
    list[str] | None,
    option("on", "COL", "Match the files' rows by this. Name a column as FILE:COL. Repeatable."),
]
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


def file_in(paths: Sequence[Path], flags: Mapping[str, Any]) -> File:
    """`flags` has a command's arguments by their names."""
    return File(list(paths), **{one.name: flags[one.name] for one in fields(File)[1:]})


def files_in(paths: Sequence[Path], flags: Mapping[str, Any]) -> File | Join:
    """End to end or, if there are `ids`, side by side."""
    if not flags["ids"]:
        return file_in(paths, flags)
    if len(paths) < 2:
        raise InputError(
            "--id matches the rows of two or more files. If the rows of one file repeat a patient "
            "or a customer, give that column as --cluster."
        )
    is_book = [path.suffix.lower() in _WORKBOOKS for path in paths]
    sheets = [flags["sheet"] if is_one or not any(is_book) else None for is_one in is_book]
    files = [file_in([x], {**flags, "sheet": y}) for x, y in zip(paths, sheets, strict=True)]
    return join(files, on=flags["ids"])
