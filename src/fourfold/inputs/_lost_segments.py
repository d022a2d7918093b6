"""The segments of rows that are left out, so that a segment cannot vanish with its rows."""

from typing import Any

import numpy as np

from fourfold._arrays import Bools
from fourfold.inputs._columns import Column, read_column
from fourfold.inputs._join import Joined
from fourfold.inputs._lookup import Source
from fourfold.inputs._sources import names_several
from fourfold.tallies._weight_sums import WeightSums

DROPPED_BY, UNMATCHED_BY = "dropped by", "unmatched by"


def dropped_keys(columns: dict[Any, Column], sums: WeightSums | None) -> list[Column]:
    """The `by` columns of the rows that have their segment, but lack something else."""
    by = [column for key, column in columns.items() if isinstance(key, tuple)]
    gaps = [column.missing for column in columns.values() if column.missing is not None]
    if not gaps:
        return []
    chosen = np.any(gaps, axis=0) if sums is None else np.any(gaps, axis=0) & (sums.amounts > 0)
    for role in ("count", "sample_weight"):  # weight 0 equals deletion
        if sums is None and role in columns:
            chosen &= _is_missing(columns[role]) | (columns[role].values != 0)
    return _with_keys(by, chosen)


def unmatched_keys(source: Source | None, by: Any) -> list[Column]:
    """The `by` columns in full, if one table of a join has them all."""
    names = [by] if isinstance(by, str) else by
    if not (isinstance(source, Joined) and names_several(names, source, holds_labels=True)):
        return []
    holders = [source.holders(name) for name in names]
    for stem, table in source.sources.items():
        if all(stem in found for found in holders):
            whole = [read_column(table.column("by", found[stem])) for found in holders]
            return _with_keys(whole, np.ones(whole[0].rows, bool))
    return []


def _with_keys(by: list[Column], chosen: Bools) -> list[Column]:
    chosen = chosen & ~np.any([*map(_is_missing, by)], axis=0)
    return [column.keep(chosen) for column in by] if chosen.any() else []


def _is_missing(column: Column) -> Bools:
    return np.zeros(column.rows, bool) if column.missing is None else column.missing
