"""The flags that say how to read a file."""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any

from fourfold.cli._options import option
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


def files_in(paths: Sequence[Path], flags: Mapping[str, Any]) -> File:
    """`flags` has a command's arguments by their names."""
    return File(list(paths), **{one.name: flags[one.name] for one in fields(File)[1:]})
