"""Gives a column one type in all of the stacked files that have types."""

from collections.abc import Sequence
from typing import Any

from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._orders import LostOrderError, common_order
from fourfold.inputs.files._table import Table, log


def common_type(name: Any, tables: Sequence[Table], places: Sequence[int]) -> Any:
    """Return the Polars type for a column, given its place in each table, or refuse a clash."""
    import polars as pl

    try:
        return _agreed(name, [(x, y, x.type_of(y)) for x, y in zip(tables, places, strict=True)])
    except LostOrderError as error:
        log.warning(
            f"The order of the categories in column {quoted(name)} is unknown, as {error}. If it "
            f"matters, give it as {argument('labels')} or {argument('score_order')}."
        )
    unordered = [
        (x, y, next(x.batches([y])).columns[0].dtype) for x, y in zip(tables, places, strict=True)
    ]
    return _agreed(name, [(x, y, pl.String if z == pl.Enum else z) for x, y, z in unordered])


def _agreed(name: Any, typed: list[tuple[Table, int, Any]]) -> Any:
    import polars as pl

    if any(dtype != typed[0][2] for _, _, dtype in typed):
        # A writer can only guess the type of a column that has no value in its part.
        typed = [one for one in typed if _has_value(*one[:2])] or typed[:1]
    types = [dtype for _, _, dtype in typed]
    if all(dtype == types[0] for dtype in types):
        return types[0]
    if all(isinstance(dtype, pl.Enum) for dtype in types):
        return pl.Enum(common_order(dtype.categories.to_list() for dtype in types))
    # pandas saves whole numbers as floats in a part that has a missing one.
    if all(dtype in (pl.Int64, pl.Float64) for dtype in types):
        return pl.Float64
    if all(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in types):
        return pl.String
    other, _, dtype = next(one for one in typed if one[2] != types[0])
    raise InputError(
        f"Column {quoted(name)} is {types[0]} in {typed[0][0].name} but {dtype} in {other.name}. "
        "Save the files in the same way."
    )


def _has_value(table: Table, place: int) -> bool:
    return not all(_is_all_missing(batch.columns[0]) for batch in table.batches([place]))


def _is_all_missing(column: Any) -> bool:
    return not (column.fill_nan(None) if column.dtype.is_float() else column).count()


def conformed(column: Any, dtype: Any) -> Any:
    """Cast a batch of a column to the type that `common_type` chose."""
    import polars as pl

    if column.dtype == dtype:
        return column
    if _is_all_missing(column):
        return pl.Series(column.name, [], dtype).clear(len(column))
    return (column.cast(pl.String) if dtype == pl.Enum else column).cast(dtype)
