"""The order of an ordered categorical in a Parquet or Arrow file, which Polars discards."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes, explained


class LostOrderError(InputError):
    """The order of a column's categories cannot be known, for the reason in the message."""


def stored_order(file: Bytes, kind: str, column: str) -> list[str]:
    """Return a categorical column's categories if it is ordered, and otherwise none."""
    with explained(file.name, f"{kind} file"):
        try:
            orders = {*map(tuple, _dictionaries(file.path, kind, column))}
        except ImportError:
            raise LostOrderError("pyarrow, which reads it, is not installed") from None
    return common_order(orders or [()])


def _dictionaries(path: Path, kind: str, column: str) -> Iterator[list[str]]:
    """Yield the categories of each batch of an ordered column."""
    from pyarrow import ipc, parquet  # type: ignore[import-untyped]

    with path.open("rb") as raw:
        batches: Iterable[Any]
        if kind == "Parquet":
            reader = parquet.ParquetFile(raw)
            schema, batches = reader.schema_arrow, reader.iter_batches(columns=[column])
        elif kind == "Arrow":
            reader = ipc.open_file(raw)
            schema, batches = reader.schema, map(reader.get_batch, range(reader.num_record_batches))
        else:
            batches = reader = ipc.open_stream(raw)
            schema = reader.schema
        if not getattr(schema.field(column).type, "ordered", False):
            return
        if kind == "Parquet" and not _has_dictionary(reader.metadata, column):
            # pyarrow would make up an order, from the rows.
            raise LostOrderError("it was saved without its dictionary")
        for batch in batches:
            yield batch.column(column).dictionary.to_pylist()


def _has_dictionary(metadata: Any, column: str) -> bool:
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    chunks = (group.column(place) for group in groups for place in range(group.num_columns))
    return all(x.has_dictionary_page for x in chunks if x.path_in_schema == column and x.num_values)


def common_order(orders: Iterable[Sequence[str]]) -> list[str]:
    """Return the longest of the parts' orders, which all the others must follow."""
    longest, *others = sorted(orders, key=len, reverse=True)
    for order in others:
        remaining = iter(longest)
        if not all(category in remaining for category in order):
            raise LostOrderError("the parts disagree about it")
    return list(longest)
