"""Tables whose columns have types, such as Parquet and Arrow files."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from fourfold._wording import quoted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Batch, Table, cleaned

ROWS = 1 << 20
_ANY_TIME_ZONE = "POLARS_IGNORE_TIMEZONE_PARSE_ERROR"
_SPARK_VECTOR = ["type", "size", "indices", "values"]


def open_arrow(file: Bytes, kind: str, options: File) -> Table:
    import polars as pl

    path = file.path.resolve()
    scans = {
        "Parquet": lambda: pl.scan_parquet(path, glob=False, hive_partitioning=False),
        "Arrow": lambda: pl.scan_ipc(path, glob=False, hive_partitioning=False),
        "Arrow stream": lambda: pl.read_ipc_stream(path.read_bytes()).lazy(),
    }
    return Typed(file.name, scans[kind], options, file)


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


def _leaves(name: str, column: Any, dtype: Any) -> Iterator[tuple[str, Any]]:
    """Yield a column's name and expression or, for a struct, its fields under dotted names."""
    import polars as pl

    if not isinstance(dtype, pl.Struct):
        yield name, column
    elif [field.name for field in dtype.fields] == _SPARK_VECTOR:
        is_dense = column.struct.field("type") == 1
        yield name, pl.when(is_dense).then(column.struct.field("values"))
    else:
        for place, field in enumerate(dtype.fields):
            yield from _leaves(f"{name}.{field.name}", column.struct[place], field.dtype)


class Typed(Table):
    unit = "row"

    def __init__(
        self, name: str, scan: Callable[[], Any], options: File, file: Bytes | None = None
    ) -> None:
        """Open the lazy frame that `scan` returns.

        Holding `file` keeps a pipe's temporary copy from being deleted.
        """
        import polars as pl

        self.name, self._file, self._missing = name, file, options._missing or ()
        self._scan = self._guarded(scan)
        schema = self._guarded(self._scan.collect_schema)
        leaves = [
            leaf
            for place, (heading, dtype) in enumerate(schema.items())
            for leaf in _leaves(heading, pl.nth(place), dtype)
        ]
        self.columns = [cleaned(heading) for heading, _ in leaves]
        self._leaves = [column for _, column in leaves]
        self._rows = self._guarded(lambda: self._scan.select(pl.len()).collect().item())

    def _guarded(self, read: Callable[[], Any]) -> Any:
        """Call `read`, turning an error from Polars into an `InputError`."""
        import polars as pl

        try:
            with _any_time_zone():
                return read()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = quoted(str(error).partition("\n")[0])
            raise InputError(f"{self.name} is cut off or damaged ({reason}).") from None

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        chosen = self._scan.select(self._leaves[place].alias(f"c{place}") for place in places)
        for start in range(0, max(self._rows, 1), ROWS):
            stop = min(start + ROWS, self._rows)
            frame = self._guarded(chosen.slice(start, ROWS).collect) if places else ()
            columns = [self._with_gaps(column) for column in frame]
            yield Batch(columns, range(start + 1, stop + 1), stop / max(self._rows, 1))

    def _with_gaps(self, column: Any) -> Any:
        """Replace the user's `missing_values` with nulls."""
        import polars as pl

        for word in map(str, self._missing):
            with suppress(ValueError, pl.exceptions.PolarsError):
                is_number = column.dtype.is_numeric()
                is_gap = column == float(word) if is_number else column.cast(pl.String) == word
                column = pl.select(pl.when(~is_gap).then(column)).to_series()
        return column
