"""JSON Lines, and a JSON array of records."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import numpy as np

from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import BLOCK, LONGEST_ROW, Text
from fourfold.inputs.files._layout import SAMPLED
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import Batch, Spelling, Table, check_width, cleaned

_ROWS = 50_000
_BETWEEN = re.compile(r"([\s,\x1e\ufeff]+|(#|//|```)[^\n]*(\n|\Z))*")
_REPEATED = object()


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        keys = [key for key, _ in pairs]
        record |= {key: _REPEATED for key in record if keys.count(key) > 1}
    return record


class Json(Table):
    def __init__(self, text: Text, options: File) -> None:
        self.name, self._text = text.name, text
        # Numbers stay as they were written, like those of any other file of text.
        mark = options.decimal or "."
        self._decoder = json.JSONDecoder(
            parse_float=lambda number: number.replace(".", mark),
            parse_int=str,
            parse_constant=str,
            object_pairs_hook=_record,
            strict=False,
        )
        records = [record for _, record, _ in islice(self._records(), SAMPLED)]
        self._keys = list(dict.fromkeys(key for record in records for key in record))
        self.columns = [cleaned(key).encode(errors="replace").decode() for key in self._keys]
        check_width(self.name, self.columns)
        if not records:
            raise InputError(f"{self.name} is empty.")
        if len(records) == 1 and sum(isinstance(x, list | dict) for x in records[0].values()) > max(
            len(records[0]) - 2, 0
        ):
            raise InputError(self._not_records("it is one object that holds others"))
        self.spelling = Spelling(options.missing_values, options.decimal)
        is_plain = options.encoding or text.encoding == "utf-8"
        self.inferred = [] if is_plain else [argument("encoding", text.encoding)]
        text.is_announced = True

    def _not_records(self, fault: str) -> str:
        return (
            f"{self.name} is not a list of JSON records: {fault}. Save an object for each row, as "
            "pandas does with orient='records'."
        )

    def _records(self) -> Iterator[tuple[int, dict[str, Any], float]]:
        rest, line, depth, fault = "", 1, 0, None
        for block, done in self._text.blocks(BLOCK // 8, also_after=b"}"):
            text, place, counted_to, fault = rest + block.decode(), 0, 0, None
            while (place := _BETWEEN.match(text, place).end()) < len(text):  # type: ignore[union-attr]
                line, counted_to = line + text.count("\n", counted_to, place), place
                if text[place] == "[]"[depth]:
                    depth, place = 1 - depth, place + 1
                    continue
                if text[place] != "{":
                    raise InputError(
                        self._not_records(f"line {line} has {quoted(text[place:][:20])}")
                    )
                try:
                    record, place = self._decoder.raw_decode(text, place)
                except (json.JSONDecodeError, RecursionError) as error:
                    fault = getattr(error, "msg", "it is nested too deeply")
                    break
                yield line, record, done
            rest, line = text[place:], line + text.count("\n", counted_to, place)
            if len(rest) > LONGEST_ROW:
                break
        if fault:
            raise InputError(f"Line {line} of {self.name} is cut off, or is not JSON ({fault}).")
        if depth:
            raise InputError(f"{self.name} is cut off: its array is not closed.")

    def batches(self, places: Sequence[int]) -> Iterator[Batch]:
        records = self._records()
        while some := list(islice(records, _ROWS)):
            columns = [self._column(self._keys[place], some) for place in places]
            yield Batch(columns, np.array([line for line, _, _ in some]), some[-1][2])

    def _column(self, key: str, records: list[tuple[int, dict[str, Any], float]]) -> Any:
        import polars as pl

        values = [record.get(key) for _, record, _ in records]
        for row, value in enumerate(values):
            if isinstance(value, bool):
                values[row] = str(value).lower()
            elif isinstance(value, str) and not value.isascii():
                values[row] = value.encode(errors="backslashreplace").decode()
            elif not isinstance(value, str | None):
                fault = "twice" if value is _REPEATED else "as a list or an object, not one value"
                raise InputError(
                    f"Line {records[row][0]} of {self.name} has {quoted(key)} {fault}."
                )
        return pl.Series(values, dtype=pl.String)
