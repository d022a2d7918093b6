"""The flags that say how to read a file."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, TypedDict, Unpack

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


class ReadingFlags(TypedDict):
    """The keyword arguments of `File`. All are required, so that no command can forget one."""

    sheet: str | None
    encoding: str | None
    separator: str | None
    skip_rows: int | None
    decimal: Any  # any text, which `File` checks
    missing_values: list[str] | None
    no_header: bool


def file_in(path: Path, **flags: Unpack[ReadingFlags]) -> File:
    return File(path, **flags)


def files_in(
    paths: Sequence[Path], ids: list[str] | None, **flags: Unpack[ReadingFlags]
) -> File | Join:
    """Stack the files or, if there are `ids`, join them on those columns."""
    if not ids:
        return File(list(paths), **flags)
    if len(paths) < 2:
        raise InputError(
            "--id matches the rows of two or more files. If the rows of one file repeat a patient "
            "or a customer, give that column as --cluster."
        )
    # In a mix of workbooks and other files, --sheet applies only to the workbooks.
    workbooks = [path for path in paths if path.suffix.lower() in _WORKBOOKS]
    without_sheet = flags.copy()
    if workbooks:
        without_sheet["sheet"] = None
    files = [File(path, **(flags if path in workbooks else without_sheet)) for path in paths]
    return join(files, on=ids)
