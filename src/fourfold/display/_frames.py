"""Builds a frame of the user's library."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any

from fourfold._typing import Backend
from fourfold.errors import InputError
from fourfold.inputs._keys import Key, key_text
from fourfold.inputs._settings import one_of


def frame_of(columns: Mapping[str, Any], backend: Backend) -> Any:
    import narwhals as nw

    if "adjusted_for" in columns and all(
        isinstance(x, list | tuple) for x in columns["adjusted_for"]
    ):
        # As text, since a CSV file cannot hold a list.
        columns = {**columns, "adjusted_for": [", ".join(x) for x in columns["adjusted_for"]]}
    one_of(backend, "backend", ("polars", "pandas", "pyarrow"))
    try:
        return nw.from_dict(
            {name: _of_one_type(x) for name, x in columns.items()}, backend=backend
        ).to_native()
    except ModuleNotFoundError:
        raise InputError(f"{backend} is not installed. Run: pip install {backend}") from None


def frame_of_rows(rows: Sequence[Mapping[str, Any]], names: Sequence[str], backend: Backend) -> Any:
    return frame_of({name: [row[name] for row in rows] for name in names}, backend)


def _of_one_type(column: Any) -> Any:
    """Users' names may be of several types, which a column cannot hold."""
    if not isinstance(column, list):
        return column
    kinds = set(map(type, column)) - {type(None)}
    if len(kinds) < 2 and tuple not in kinds:
        return column
    convert = float if all(issubclass(kind, Real) for kind in kinds) else str
    return [None if value is None else convert(value) for value in column]


def key_cell(key: Key) -> Key:
    """A key of several columns goes in one cell as text."""
    return key_text(key) if isinstance(key, tuple) else key
