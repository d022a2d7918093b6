"""Fetches the columns that the data arguments are or name, whole or condensed."""

from collections.abc import Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

from fourfold._wording import argument, counted, listed, naming, quoted
from fourfold.errors import InputError
from fourfold.inputs._arguments import Output, Rows
from fourfold.inputs._bins import Bins
from fourfold.inputs._clusters import read_clusters
from fourfold.inputs._columns import (
    Column,
    Given,
    instance_of,
    read_column,
    side_by_side,
)
from fourfold.inputs._condensed import DESIGN, Condensed, Plan
from fourfold.inputs._engines import Engine
from fourfold.inputs._keys import key_columns
from fourfold.inputs._label_sets import read_switches
from fourfold.inputs._numbers import (
    read_numbers,
)
from fourfold.inputs._sources import Files, Source, given_for, names_several
from fourfold.inputs._spellings import refuse_identifiers
from fourfold.inputs._streams import stream

_READERS = {"y_true": read_column, "y_pred": read_column, "cluster": read_clusters}
PER_ROW = ("count", "sample_weight", "cluster")


def condensed_columns(
    rows: Rows, output: Output, keys: Mapping[str, Any], source: Source | None, bins: Bins | None
) -> Condensed | None:
    if not isinstance(source, Files | Engine) or rows.cluster is not None:
        return None
    named: dict[Any, tuple[str, Any]] = {"y_true": ("y_true", rows.y_true), 0: output[:2]}
    named |= {
        role: (role, getattr(rows, role)) for role in DESIGN if getattr(rows, role) is not None
    }
    for role, value in keys.items():
        named |= {(role, place): (role, x) for place, x in enumerate(key_columns(value, source))}
    if not all(isinstance(name, str) for _, name in named.values()):
        return None
    if isinstance(source, Engine):
        return source.condense(Plan(named, bins))
    return stream(source, Plan(named, bins), may_be_ids=rows.labels is None)


def whole_columns(
    rows: Rows, outputs: Sequence[Output], keys: Mapping[str, Any], source: Source | None
) -> dict[Any, Column]:
    """By role; an output goes by its place, and a key's column by its role and place."""
    if rows.y_true is None:
        raise InputError(f"{argument('y_true')} is needed: the actual class of each row.")
    labelled = [
        ("y_true", rows.y_true),
        *((x.role, x.value) for x in outputs if x.role == "y_pred"),
    ]
    is_plain = all(isinstance(value, str) for value in (rows.y_true, *(x.value for x in outputs)))
    if isinstance(source, Files) and is_plain and rows.labels is None:
        refuse_identifiers([source.column(role, name) for role, name in labelled])
    columns: dict[Any, Column] = {"y_true": _column("y_true", rows.y_true, source)}
    for place, (role, value, _, model) in enumerate(outputs):
        is_anonymous = model is not None and not isinstance(value, str)
        with naming(role, f"{argument(role)}[{quoted(model)}]") if is_anonymous else nullcontext():
            columns[place] = _column(role, value, source)
    for role in PER_ROW:
        if (value := getattr(rows, role)) is not None:
            columns[role] = _column(role, value, source)
    for role, value in keys.items():
        for place, part in enumerate(key_columns(value, source)):
            columns[role, place] = read_column(given_for(role, part, source))
    require_same_rows(list(columns.values()))
    return columns


def require_same_rows(columns: list[Column]) -> None:
    first = columns[0]
    for column in columns:
        if column.rows != first.rows:
            raise InputError(
                f"The lengths differ: {first.given.name} has {counted(first.rows, 'row')} "
                f"and {column.given.name} has {column.rows:,}. Give one value per row."
            )
    require_one_index([column.given for column in columns])


def _column(role: str, value: Any, source: Source | None) -> Column:
    read = _READERS.get(role, read_numbers)
    holds_labels = read is not read_numbers
    if not names_several(value, source, holds_labels):
        return read(given_for(role, value, source))
    names = list(value)
    if len(set(names)) < len(names):
        raise InputError(f"{argument(role)} names a column twice: {listed(names)}.")
    parts = [given_for(role, name, source) for name in names]
    if len(parts) == 1:
        return read(parts[0])
    columns = [(read_switches if holds_labels else read_numbers)(part) for part in parts]
    if len({column.rows for column in columns}) > 1:
        raise InputError(f"The columns of {argument(role)}, {listed(names)}, differ in length.")
    require_one_index(parts)
    return replace(side_by_side(replace(parts[0], name=argument(role)), columns), names=names)


def require_one_index(given: list[Given]) -> None:
    indexed = [one for one in given if instance_of(one.values, "pandas", "Series", "DataFrame")]
    for other in indexed[1:]:
        if not other.values.index.equals(indexed[0].values.index):
            raise InputError(
                f"{indexed[0].name} and {other.name} have different pandas indexes, so their rows "
                "may not match. Align them with reindex, or pair them by position with to_numpy()."
            )
