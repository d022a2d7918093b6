"""JSON Lines, a JSON array of records, and a table in one object. Nested keys join with dots."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any, TypeAlias

import numpy as np

from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._bytes import BLOCK, LONGEST_ROW, Text
from fourfold.inputs.files._json_tables import holds_table, rows_of
from fourfold.inputs.files._layout import SAMPLED
from fourfold.inputs.files._options import File
from fourfold.inputs.files._packages import MOST_BYTES
from fourfold.inputs.files._table import (
    SPARK_VECTOR,
    Batch,
    Spelling,
    Table,
    Wanted,
    check_width,
    cleaned,
    loosely,
    sparse_vector_error,
)

_ROWS = 50_000
# What may stand between records: spaces, commas, comments and Markdown fences.
_BETWEEN = re.compile(r"([\s,\x1e\ufeff]+|(#|//|```)[^\n]*(\n|\Z))*")
_REPEATED = object()
_DEEPEST, _MOST_NESTED = 6, 1000  # levels in a key's value, and the columns made of it
_MOST_ITEMS = 10  # objects in a list that become columns
_MOST_LATE = 10  # wanted keys that are sought past the first records

Path: TypeAlias = tuple[str | int, ...]


def _record(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object, marking a repeated key so that reading it is an error."""
    record = dict(pairs)
    if len(record) < len(pairs):
        counts = Counter(key for key, _ in pairs)
        record |= {key: _REPEATED for key, count in counts.items() if count > 1}
    return record


def _paths(value: Any, path: Path) -> Iterator[Path]:
    """Yield the path to each value that is not an object. Lists of objects are indexed from 0."""
    children: Iterable[tuple[Any, Any]] = ()
    if isinstance(value, dict):
        children = value.items()
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        children = enumerate(value[:_MOST_ITEMS])
    if not children or len(path) > _DEEPEST:
        yield path
        return
    for key, child in children:
        yield from _paths(child, (*path, key))


def _columns_of(records: Sequence[dict[str, Any]]) -> list[Path]:
    """Return a path for each column. A key with too many nested values stays one column."""
    by_key: dict[str, dict[Path, None]] = {}
    for record in records:
        for key, value in record.items():
            if len(paths := by_key.setdefault(key, {})) <= _MOST_NESTED and value is not None:
                paths.update(dict.fromkeys(_paths(value, (key,))))
    columns: list[Path] = []
    for key, paths in by_key.items():
        columns += paths if 0 < len(paths) <= _MOST_NESTED else [(key,)]
    # An MLlib vector is a column under its own key too. Spark leaves out its null fields.
    return columns + [(x,) for x, y in by_key.items() if _is_vector([path[-1] for path in y])]


def _is_vector(keys: Iterable[str | int]) -> bool:
    return {"type", "values"} <= {*keys} <= {*SPARK_VECTOR}


def _name(path: Path) -> str:
    return cleaned(".".join(map(str, path))).encode(errors="replace").decode()


def share_keys(parts: Sequence["Json"]) -> None:
    """Give each of an engine's parts the columns of all, as Spark leaves out a key that is null."""
    paths = [*dict.fromkeys(path for part in parts for path in part._paths)]
    place_of = {loosely(_name(path)): place for place, path in reversed([*enumerate(paths)])}
    for part in parts:
        part._add_columns(paths)
        # "#2" must be the same column in each.
        part._paths.sort(key=lambda path: place_of[loosely(_name(path))])
        part.columns = [*map(_name, part._paths)]


def _at(value: Any, path: Path) -> Any:
    """Return the value at a path, or None if it is absent."""
    for key in path:
        if isinstance(value, dict):
            value = value.get(key)
        elif value is not _REPEATED:
            has_it = isinstance(value, list) and isinstance(key, int) and key < len(value)
            value = value[key] if has_it else None
    return value


class Json(Table):
    def __init__(self, text: Text, options: File, wanted: Wanted) -> None:
        self.name, self._text, self._wanted = text.name, text, wanted
        self._document: dict[str, Any] | None = None
        # Numbers stay as they were written, like those of any other file of text.
        mark = options.decimal or "."
        self._decoder = json.JSONDecoder(
            parse_float=lambda number: number.replace(".", mark),
            parse_int=str,
            parse_constant=str,
            object_pairs_hook=_record,
            strict=False,
        )
        self._document = self._only_object()
        if self._document is not None:
            self.unit = "row"
        records = [record for _, record, _ in islice(self._records(), SAMPLED)]
        self._paths: list[Path] = []
        self.columns = []
        self._add_columns(_columns_of(records))
        if len(records) == SAMPLED:
            self._add_late_keys()
        if not records:
            raise InputError(f"{self.name} is empty.")
        self.spelling = Spelling(options._missing, options.decimal)
        is_plain = options.encoding or text.encoding == "utf-8"
        self.inferred = [] if is_plain else [argument("encoding", text.encoding)]
        text.is_announced = True

    def _add_columns(self, paths: Iterable[Path]) -> None:
        known = {*map(loosely, self.columns)}
        self._paths += [path for path in paths if loosely(_name(path)) not in known]
        self.columns = [*map(_name, self._paths)]
        check_width(self.name, self.columns)

    def _add_late_keys(self) -> None:
        """Add the wanted keys that the first records lack, where they were null and left out."""
        known = {loosely(x) for path in self._paths for x in (path[0], _name(path))}
        absent = [x for x in map(str, self._wanted.names) if loosely(x) not in known]
        # Not every wanted name is a key, and searching the text is much faster than parsing it.
        for name in absent[:_MOST_LATE]:
            key = name.partition(".")[0]
            written = json.dumps(key, ensure_ascii=False).encode(errors="replace")
            if any(written in block for block, _ in self._text.blocks(also_after=b"}")):
                late = ({key: x[key]} for _, x, _ in self._records() if x.get(key) is not None)
                self._add_columns(_columns_of([*islice(late, 1)]))

    def _only_object(self) -> dict[str, Any] | None:
        """Return the document if it is one object that holds a table, and otherwise None."""
        if not self._text.head.lstrip().startswith("{"):
            return None
        try:
            first = [record for _, record, _ in islice(self._records(), 2)]
        except InputError:  # it may only be longer than a record can be
            whole = self._text.whole(MOST_BYTES)
            if whole is None:
                raise InputError(
                    f"{self.name} is damaged, or is one object of over {MOST_BYTES >> 20} MB. Save "
                    "it as JSON Lines."
                ) from None
            try:
                first = [self._decoder.decode(whole)]
            except (json.JSONDecodeError, RecursionError):
                return None  # reading it as records says where the fault is
        return first[0] if len(first) == 1 and holds_table(first[0]) else None

    def _not_records(self, fault: str) -> str:
        return (
            f"{self.name} is not a list of JSON records: {fault}. Save an object for each row, as "
            "pandas does with orient='records'."
        )

    def _records(self) -> Iterator[tuple[int, dict[str, Any], float]]:
        """Yield each record's line number, the record, and the share of the file read."""
        if self._document is not None:
            rows = rows_of(self._document, self.name, self._wanted)
            yield from ((number, row, 0) for number, row in enumerate(rows, 1))
            return
        rest, line, depth, fault = "", 1, 0, None
        for block, done in self._text.blocks(BLOCK // 8, also_after=b"}"):
            text, place, counted_to, fault = rest + block.decode(), 0, 0, None
            while (place := _BETWEEN.match(text, place).end()) < len(text):  # type: ignore[union-attr]
                line, counted_to = line + text.count("\n", counted_to, place), place
                if text[place] == ("]" if depth else "["):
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
            columns = [self._column(place, some) for place in places]
            yield Batch(columns, np.array([line for line, _, _ in some]), some[-1][2])

    def _column(self, place: int, records: list[tuple[int, dict[str, Any], float]]) -> Any:
        import polars as pl

        key, *below = self._paths[place]
        values = [record.get(str(key)) for _, record, _ in records]
        if below:
            values = [_at(value, tuple(below)) for value in values]
        for row, value in enumerate(values):
            if isinstance(value, bool):
                values[row] = str(value).lower()
            elif isinstance(value, str) and not value.isascii():
                values[row] = value.encode(errors="backslashreplace").decode()
            elif isinstance(value, list) and all(isinstance(x, str | bool) for x in value):
                values[row] = repr(value)
            elif isinstance(value, dict) and _is_vector(value):
                if value["type"] != "1":
                    where = f"{self.unit.capitalize()} {records[row][0]} of {self.name}"
                    raise sparse_vector_error(where, self.columns[place])
                values[row] = repr(value["values"])
            elif not isinstance(value, str | None):
                fault = "twice" if value is _REPEATED else "as neither one value nor a list of them"
                raise InputError(
                    f"{self.unit.capitalize()} {records[row][0]} of {self.name} has "
                    f"{quoted(self.columns[place])} {fault}."
                )
        return pl.Series(values, dtype=pl.String)
