"""Parquet and Arrow files, whose columns have types."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from fourfold._wording import quoted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import Bytes
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Batch, Table, cleaned

ROWS = 1 << 20


class Typed(Table):
    unit = "row"

    def __init__(self, file: Bytes, kind: str, options: File) -> None:
        import polars as pl

        self.name, self._file, self._missing = file.name, file, options.missing_values or ()
        path = file.path.resolve()
        scans = {
            "Parquet": lambda: pl.scan_parquet(path, glob=False, hive_partitioning=False),
            "Arrow": lambda: pl.scan_ipc(path, glob=False, hive_partitioning=False),
            "Arrow stream": lambda: pl.read_ipc_stream(path.read_bytes()).lazy(),
        }
        self._scan = self._guarded(scans[kind])
        self.columns = [*map(cleaned, self._guarded(self._scan.collect_schema).names())]
        self._rows = self._guarded(lambda: self._scan.select(pl.len()).collect().item())

    def _guarded(self, read: Callable[[], Any]) -> Any:
        import polars as pl

        try:
            return read()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
            reason = quoted(str(error).partition("\n")[0])
            raise InputError(f"{self.name} is cut off or damaged ({reason}).") from None

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        import polars as pl

        chosen = self._scan.select(pl.nth(place) for place in places)
        for start in range(0, max(self._rows, 1), ROWS):
            stop = min(start + ROWS, self._rows)
            frame = self._guarded(chosen.slice(start, ROWS).collect) if places else ()
            columns = [self._with_gaps(column) for column in frame]
            yield Batch(columns, range(start + 1, stop + 1), stop / max(self._rows, 1))

    def _with_gaps(self, column: Any) -> Any:
        import polars as pl

        for word in map(str, self._missing):
            with suppress(ValueError, pl.exceptions.PolarsError):
                is_number = column.dtype.is_numeric()
                is_gap = column == float(word) if is_number else column.cast(pl.String) == word
                column = pl.select(pl.when(~is_gap).then(column)).to_series()
        return column
