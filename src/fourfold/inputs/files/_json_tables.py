"""The rows of a JSON document that holds a whole table in one object, as pandas saves it."""

from collections.abc import Iterator, Mapping
from typing import Any

from fourfold._wording import counted, joined, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._table import Wanted


def holds_table(document: Mapping[str, Any]) -> bool:
    """Return whether an object is a table, not one record: its values are lists or objects."""
    containers = [value for value in document.values() if isinstance(value, list | dict)]
    has_records = any(isinstance(x, list) and len(x) > 1 and _all(x, dict) for x in containers)
    return has_records or len(containers) > max(len(document) - 2, 0)


def _all(values: Any, kind: type) -> bool:
    return all(isinstance(value, kind) for value in values)


def rows_of(document: Mapping[str, Any], name: str, wanted: Wanted) -> Iterator[dict[str, Any]]:
    """Return the rows of a table that is saved as split, as records, by column or by index."""
    lists = {key: value for key, value in document.items() if isinstance(value, list)}
    if {"columns", "data"} <= lists.keys() and _all(lists["data"], list):  # orient="split"
        names = [*map(str, lists["columns"])]
        if any(len(row) != len(names) for row in lists["data"]):
            raise InputError(f"In {name}, a row of 'data' is not as long as 'columns'.")
        return (dict(zip(names, row, strict=True)) for row in lists["data"])
    of_records = [rows for rows in lists.values() if rows and _all(rows, dict)]
    if len(of_records) == 1 and not wanted.found_in(
        [x for x in lists if lists[x] is not of_records[0]]
    ):
        return iter(of_records[0])
    if lists:
        return _of_lists(lists, name, wanted)
    return _of_objects({x: y for x, y in document.items() if isinstance(y, dict)}, wanted)


def _of_lists(lists: dict[str, list[Any]], name: str, wanted: Wanted) -> Iterator[dict[str, Any]]:
    """Read a list per column, skipping any of another length, such as a list of the classes."""
    lengths = {key: len(values) for key, values in lists.items() if wanted.found_in([key])}
    if len(set(lengths.values())) > 1:
        sizes = joined(f"{quoted(x)} has {counted(y, 'value')}" for x, y in lengths.items())
        raise InputError(f"The lengths differ in {name}: {sizes}.")
    rows = max(lengths.values() or map(len, lists.values()))
    columns = {key: values for key, values in lists.items() if len(values) == rows}
    return (dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True))


def _of_objects(outer: dict[str, dict[str, Any]], wanted: Wanted) -> Iterator[dict[str, Any]]:
    """Read an object per column or an object per row, whichever fits the wanted names better.

    The rows' keys become a column named "index".
    """
    inner = [*dict.fromkeys(key for values in outer.values() for key in values)]

    def merit(columns: list[str]) -> tuple[int, int]:
        return (wanted.found_in(columns) if len(columns) < 1000 else 0), -len(columns)

    if merit(inner) > merit([*outer]):
        return ({"index": index} | row for index, row in outer.items())
    return ({"index": x} | {name: values.get(x) for name, values in outer.items()} for x in inner)
