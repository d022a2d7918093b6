"""A folder of parts, as engines write it, with the columns that its subfolders' names hold."""

import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from fourfold._wording import listed, printable
from fourfold.errors import InputError
from fourfold.inputs.files._table import Batch, Table, log, loosely

_ENDINGS = re.compile(
    r"(?i).*\.(csv|tsv|tab|psv|txt|dat|jsonl?|ndjson|parquet|pq|arrows?|feather|ipc|xls[xmb]?|ods)"
    r"(\.(gz|bz2|xz))?|part-[0-9]+.*"
)
_NOTES = re.compile(r"(?i).*\.(md|rst|crc|log|ya?ml|py|html?|png|pdf)|readme.*|licen[cs]e|manifest")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"
# Formats with a transaction log: the path that marks each, and how Polars or Spark opens it.
_LOGGED = {
    "Delta": ("_delta_log", "polars.scan_delta(path)"),
    "Iceberg": ("metadata/*.metadata.json", "polars.scan_iceberg(path)"),
    "Hudi": (".hoodie", "spark.read.format('hudi').load(path)"),
}


def parts_in(folder: Path) -> list[Path]:
    """List a folder's data files, without the markers and checksums that engines leave."""
    for outer in folder.resolve().parents:  # the folder may be one partition of such a table
        if "=" in folder.resolve().name or folder.name == "data":
            _refuse_logged(outer)
    found = sorted(_walk(folder))
    named = [one for one in found if _ENDINGS.fullmatch(one.name)]
    named = named or [one for one in found if not _NOTES.fullmatch(one.name)]
    parts = [one for one in named if one.stat().st_size]
    if not parts:
        raise InputError(f"The folder {printable(folder)} has no file of a kind that can be read.")
    if others := sorted(set(found) - set(named)):
        log.warning(f"Not reading {listed([one.name for one in others])} in {printable(folder)}.")
    return parts


def _refuse_logged(folder: Path) -> None:
    """Refuse a Delta, Iceberg or Hudi table, whose files may hold deleted rows."""
    for kind, (mark, call) in _LOGGED.items():
        if any(folder.glob(mark)):
            raise InputError(
                f"{printable(folder)} is a table in the {kind} format, whose files may hold "
                f"deleted or replaced rows. In Python, pass it as a lazy frame: data={call}. For "
                "the command, save its current rows as Parquet."
            )


def _walk(folder: Path) -> Iterator[Path]:
    try:
        entries = [one for one in folder.iterdir() if not one.name.startswith((".", "_", "~$"))]
    except OSError as error:
        raise InputError(f"Cannot read {printable(folder)}: {error.strerror}.") from None
    _refuse_logged(folder)
    for entry in entries:
        if entry.is_file():
            yield entry
        elif entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry)


def partition_of(part: Path, folder: Path) -> dict[str, str | None]:
    """Return the partition values in the folder names above a part, such as `site=north`."""
    pairs = (name.partition("=") for name in part.relative_to(folder).parts[:-1])
    return {
        unquote(name): None if value == _NO_VALUE else unquote(value)
        for name, sign, value in pairs
        if sign
    }


def with_partitions(
    tables: Sequence[Table], partitions: Sequence[Mapping[str, str | None]]
) -> list[Table]:
    """Add the partition columns to each table. In typed files, integer values become Int64."""
    texts = {name: {x.get(name) for x in partitions} - {None} for y in partitions for name in y}
    integer_columns = {
        name
        for name, values in texts.items()
        if all(re.fullmatch("0|-?[1-9][0-9]{0,17}", value or "") for value in values)
    }
    pairs = zip(tables, partitions, strict=True)
    return [
        Partition(table, values, integer_columns) if values else table for table, values in pairs
    ]


class Partition(Table):
    """One file of a partitioned folder, with its constant partition columns after its own."""

    def __init__(self, part: Table, values: Mapping[str, str | None], whole: set[str]) -> None:
        own = {*map(loosely, part.columns)}
        self._values = [(x, y) for x, y in values.items() if loosely(x) not in own]
        self._part, self._whole = part, whole
        self.name, self.spelling, self.unit = part.name, part.spelling, part.unit
        self.inferred, self.value_labels = part.inferred, part.value_labels
        self.is_header_doubtful = part.is_header_doubtful
        self.from_folders = [name for name, _ in self._values]
        self.columns = [*part.columns, *self.from_folders]

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        width = len(self._part.columns)
        self._part.keeps_blank_rows = self.keeps_blank_rows
        for columns, lines, done in self._part.batches([x for x in places if x < width]):
            own = iter(columns)
            filled = [
                next(own) if x < width else self._constant(x - width, len(lines)) for x in places
            ]
            yield Batch(filled, lines, done)

    def type_of(self, place: int) -> Any:
        width = len(self._part.columns)
        return (
            self._part.type_of(place) if place < width else self._constant(place - width, 1).dtype
        )

    def _constant(self, place: int, rows: int) -> Any:
        import polars as pl

        name, value = self._values[place]
        column = pl.Series([value], dtype=pl.String).new_from_index(0, rows)
        return column.cast(pl.Int64) if self.spelling is None and name in self._whole else column
