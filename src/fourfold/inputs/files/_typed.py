"""Tables whose columns have types, such as Parquet and Arrow files."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, partial
from typing import Any

from fourfold._wording import quoted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes
from fourfold.inputs.files._options import File
from fourfold.inputs.files._orders import stored_order
from fourfold.inputs.files._table import SPARK_VECTOR, Batch, Table, cleaned, sparse_vector_error

ROWS = 1 << 20
_ANY_TIME_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
# In a Parquet footer's Thrift: logical type 16, perhaps with its version, before the first field.
_VARIANT = re.compile(rb"(?s)\x0c\x20(\x13.)?\x00\x00.{0,16}(\x08metadata|\x05value)")


def open_arrow(file: Bytes, kind: str, options: File) -> Table:
    import polars as pl

    path = file.path.resolve()
    scans = {
        "Parquet": lambda: pl.scan_parquet(path, glob=False, hive_partitioning=False),
        "Arrow": lambda: pl.scan_ipc(path, glob=False, hive_partitioning=False),
        "Arrow stream": lambda: pl.read_ipc_stream(path.read_bytes()).lazy(),
    }
    try:
        return Typed(file.name, scans[kind], options, partial(stored_order, file, kind))
    except InputError:
        if kind == "Parquet" and _VARIANT.search(_footer(file)):
            raise InputError(
                f"{file.name} has a VARIANT column, so Polars cannot open it. Save it without that "
                "column, or cast the column to a number or to text."
            ) from None
        raise


def _footer(file: Bytes) -> bytes:
    """Return a Parquet file's metadata, whose length stands before the file's last four bytes."""
    with file.path.open("rb") as raw:
        raw.seek(max(file.size - 8, 0))
        length, end = int.from_bytes(raw.read(4), "little"), raw.read()
        raw.seek(max(file.size - 8 - length, 0))
        return raw.read() if end == b"PAR1" else b""


@contextmanager
def _any_time_zone() -> Iterator[None]:
    """Keep Polars from panicking at an offset such as +05:30, even in a column not read."""
    is_set = _ANY_TIME_ZONE in os.environ
    os.environ.setdefault(_ANY_TIME_ZONE, "1")
    try:
        yield
    finally:
        if not is_set:
            os.environ.pop(_ANY_TIME_ZONE, None)


def _leaves(name: str, column: Any, dtype: Any) -> Iterator[tuple[str, Any, Any]]:
    """Yield a column's name, expression and type or, for a struct, those of its fields."""
    import polars as pl

    if not isinstance(dtype, pl.Struct) or [x.name for x in dtype.fields] == SPARK_VECTOR:
        yield name, column, dtype
    else:
        for place, field in enumerate(dtype.fields):
            yield from _leaves(f"{name}.{field.name}", column.struct[place], field.dtype)


class Typed(Table):
    unit = "row"

    def __init__(
        self,
        name: str,
        scan: Callable[[], Any],
        options: File,
        order_of: Callable[[str], list[str]] = lambda _: [],
    ) -> None:
        """Open the lazy frame that `scan` returns.

        `order_of` gives an ordered categorical's categories. It holds the file, which keeps a
        pipe's temporary copy from being deleted.
        """
        import polars as pl

        self.name, self._order_of, self._missing = name, cache(order_of), options._missing or ()
        self._scan = self._guarded(scan)
        self._schema = self._guarded(self._scan.collect_schema)
        self._leaves = [
            leaf
            for place, (heading, dtype) in enumerate(self._schema.items())
            for leaf in _leaves(heading, pl.nth(place), dtype)
        ]
        self.columns = [cleaned(heading) for heading, _, _ in self._leaves]
        self._rows = self._guarded(lambda: self._scan.select(pl.len()).collect().item())
        self.is_empty = not self._rows

    def _guarded(self, read: Callable[[], Any]) -> Any:
        """Call `read`, turning an error from Polars into an `InputError`."""
        import polars as pl

        try:
            with _any_time_zone():
                return read()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = quoted(str(error).partition("\n")[0])
            raise InputError(f"{self.name} is cut off or damaged ({reason}).") from None

    def type_of(self, place: int) -> Any:
        import polars as pl

        heading, _, dtype = self._leaves[place]
        if (
            dtype == pl.Categorical
            and heading in self._schema
            and (order := self._order_of(heading))
        ):
            return pl.Enum([x for x in dict.fromkeys(order) if x not in (None, *self._missing)])
        return dtype.fields[-1].dtype if dtype == pl.Struct else dtype

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        chosen = self._scan.select(self._leaves[place][1].alias(f"c{place}") for place in places)
        for start in range(0, max(self._rows, 1), ROWS):
            stop = min(start + ROWS, self._rows)
            frame = self._guarded(chosen.slice(start, ROWS).collect) if places else ()
            pairs = zip(frame, places, strict=True)
            columns = [self._with_gaps(self._dense(x, place, start)) for x, place in pairs]
            yield Batch(columns, range(start + 1, stop + 1), stop / max(self._rows, 1))

    def _dense(self, column: Any, place: int, start: int) -> Any:
        """Return the values of a column of MLlib vectors, and any other column as it is."""
        import polars as pl

        if column.dtype != pl.Struct:
            return column
        if len(sparse := (column.struct.field("type") == 0).arg_true()):
            row = f"Row {start + sparse[0] + 1} of {self.name}"
            raise sparse_vector_error(row, self.columns[place])
        return column.struct.field("values")

    def _with_gaps(self, column: Any) -> Any:
        """Replace the user's `missing_values` with nulls."""
        import polars as pl

        for word in map(str, self._missing):
            with suppress(ValueError, pl.exceptions.PolarsError):
                is_number = column.dtype.is_numeric()
                is_gap = column == float(word) if is_number else column.cast(pl.String) == word
                column = pl.select(pl.when(~is_gap).then(column)).to_series()
        return column
