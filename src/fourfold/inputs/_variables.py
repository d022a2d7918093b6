"""Checks and tallies categorical variables for probability tables, from rows or a cross-table."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._arrays import Array, Ints
from fourfold._wording import argument, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._columns import Column, RawColumn, categories_of, instance_of, read_column
from fourfold.inputs._fetching import require_same_rows
from fourfold.inputs._keys import as_part, encode_key
from fourfold.inputs._lookup import Source
from fourfold.inputs._numbers import counts_in, one_dimensional, read_numbers
from fourfold.inputs._rows import usable_rows
from fourfold.inputs._settings import one_of
from fourfold.inputs._sources import names_in, open_source, raw_column_for
from fourfold.tallies._classes import Label, tidied
from fourfold.tallies._combinations import Combinations

_TOTAL = re.compile(r"total|\b(all|overall|sum|margin|combined)\b")
_WHOLE = "Give the numbers of cases, as whole numbers; shares carry no sample size."
_EXAMPLE = "{'holder': ['cone', 'cup'], 'flavour': ['vanilla', 'chocolate']}"


def variable_names(names: Any) -> list[str]:
    found = [names] if isinstance(names, str | int) else list(names)
    texts = [str(name) for name in found]
    if not texts or len(set(texts)) < len(texts):
        raise InputError(f"Name one or more variables, each once; they are {listed(found)}.")
    return texts


def tally_variables(data: Any, columns: Any, count: Any, missing: object) -> Combinations:
    """Count each combination of the values in `columns`, or by default in all the columns."""
    drop = one_of("error" if missing is None else missing, "missing", ("error", "drop")) == "drop"
    source = open_source(data, names_in(columns, count))
    if source is None:
        raise InputError("data is needed: a frame, a dict of columns or the path of a file.")
    count_name = count if isinstance(count, str | int) else None
    if columns is None:
        columns = [name for name in source.columns if name not in (count_name, "")]
    chosen = [columns] if isinstance(columns, str | int) else list(columns)
    names = variable_names(chosen)
    source.expect([*chosen, count_name])
    unmatched = source.unmatched(drop)
    if count_name in chosen:
        raise InputError(f"{quoted(count)} cannot be both a variable and {argument('count')}.")
    read: dict[Any, Column] = {place: _variable(source, name) for place, name in enumerate(chosen)}
    if count is not None:
        read["count"] = read_numbers(raw_column_for("count", count, source))
        counts_in(read["count"], _WHOLE)
    require_same_rows(list(read.values()))
    kept, sums, dropped = usable_rows(read, drop)
    if not kept[0].rows:
        which = " without a missing value" if dropped else ""
        raise InputError(f"There are no rows{which}.")
    coded = [_with_unseen(kept[place], read[place]) for place in range(len(names))]
    values = {name: known for name, (_, known) in zip(names, coded, strict=True)}
    amounts = None if sums is None else sums.amounts
    return Combinations.of_rows(values, [x for x, _ in coded], amounts, dropped=dropped + unmatched)


def _variable(source: Source, name: Any) -> Column:
    source.find("columns", name)
    column = read_column(source.fetch(f"Column {quoted(name)}", name))
    one_dimensional(column)
    return column


def _with_unseen(kept: Column, whole: Column) -> tuple[Ints, tuple[Label, ...]]:
    """Return the kept rows' codes, and the variable's values, including some that no row has.

    Those are a categorical's unused categories, the values of removed rows, and both booleans.
    """
    codes, seen = encode_key(kept)
    known = seen
    if kept.rows < whole.rows:
        known = encode_key(whole if whole.missing is None else whole.keep(~whole.missing))[1]
    if all(isinstance(value, bool) for value in known):
        known = (True, False)
    known = tuple(map(as_part, categories_of(whole.raw.values)[0])) or known
    place = {value: code for code, value in enumerate(known)}
    if not place.keys() >= set(seen):
        return codes, seen
    return np.array([place[value] for value in seen])[codes], known


def tally_crosstab(counts: Any, variables: Any) -> Combinations:
    """Make a tally from a cross-table.

    `variables` is a dict of each variable's values or, if the table has headings, two names.
    """
    if isinstance(variables, Mapping):
        values = dict(zip(variable_names(variables), map(_axis, variables.values()), strict=True))
        _require_same_headings(counts, values)
        cells = _grid(counts, values)
    else:
        values, cells = _labelled(counts, variables)
    if not cells.any():
        raise InputError("Every count in the cross-table is 0.")
    _refuse_totals(values, cells)
    filled = cells.nonzero()
    return Combinations.of_rows(values, filled, cells[filled])


def _axis(values: Any, from_text: bool = False) -> tuple[Label, ...]:
    return _headings(
        read_column(RawColumn("A side of the cross-table", values, from_text=from_text))
    )


def _headings(column: Column) -> tuple[Label, ...]:
    """Return the values along one side of a cross-table, which must be distinct."""
    if column.missing is not None:
        place = column.place(int(column.missing.argmax()))
        raise InputError(f"{column.raw.name} has a missing value at {place}.")
    codes, distinct = encode_key(column)
    values = tuple(distinct[code] for code in codes.tolist())
    if len(distinct) < len(values):
        raise InputError(f"{column.raw.name} must name each value once; it has {listed(values)}.")
    return values


def _require_same_headings(counts: Any, values: dict[str, tuple[Label, ...]]) -> None:
    """Refuse a frame whose own headings contradict the values that were given."""
    if not hasattr(type(counts), "columns"):
        return
    index = counts.index if instance_of(counts, "pandas", "DataFrame") else ()
    columns = getattr(counts, "column_names", counts.columns)
    for headings, known in zip((index, columns), values.values(), strict=False):
        own = [*map(as_part, headings)]
        is_same = own == [*known] or [*map(str, own)] == [*map(str, known)]
        if own and not (is_same or instance_of(headings, "pandas", "RangeIndex")):
            raise InputError(
                f"The cross-table is headed {listed(own)}, but the values given are "
                f"{listed(known)}. Give just the two variables' names, to use its own headings, "
                "or pass a plain array."
            )


def _grid(counts: Any, values: dict[str, tuple[Label, ...]]) -> Array:
    """Check the counts, and return them as an array with an axis per variable."""
    shape = tuple(map(len, values.values()))
    cells = counts if np.ma.isMaskedArray(counts) else np.array(counts, object)
    if cells.shape != shape:
        raise InputError(
            f"The cross-table has shape {cells.shape}, but the values of {listed(values)} make "
            f"{shape}. Give an axis per variable, in their order and without totals."
        )

    def locate(cell: int) -> str:
        codes = np.unravel_index(cell, shape)
        return listed([known[code] for known, code in zip(values.values(), codes, strict=True)])

    return counts_of(RawColumn("The cross-table", cells.ravel(), locate)).reshape(shape)


def counts_of(raw: RawColumn) -> Ints:
    """Read a column of counts, none of which may be missing."""
    column = read_numbers(raw)
    if column.missing is not None:
        place = column.place(int(column.missing.argmax()))
        raise InputError(f"{raw.name} has no count at {place}. Write 0 for an empty cell.")
    return counts_in(column, _WHOLE)


def _labelled(counts: Any, variables: Any) -> tuple[dict[str, tuple[Label, ...]], Array]:
    """Return the variables' values and the counts of a cross-table that has its own headings."""
    is_pandas = instance_of(counts, "pandas", "DataFrame")
    if is_pandas and (counts.index.nlevels > 1 or counts.columns.nlevels > 1):
        raise InputError("The cross-table has several levels. Stack it, and use from_rows.")
    if variables is None and is_pandas and None not in (counts.index.name, counts.columns.name):
        variables = counts.index.name, counts.columns.name
    is_headed = not isinstance(counts, np.ndarray | list | tuple)
    if isinstance(variables, str) or not isinstance(variables, Sequence) or len(variables) != 2:
        is_headed = False
    if not is_headed or (source := open_source(counts, names_in(variables[0]))) is None:
        raise InputError(
            "Say what the cross-table's sides are. For a frame or a file, give two names: of "
            f"the rows' variable and the columns'. For an array, give a dict such as {_EXAMPLE}."
        )
    names, row_variable = variable_names(variables), variables[0]
    is_indexed = is_pandas and not instance_of(counts.index, "pandas", "RangeIndex")
    if is_pandas and (
        row_variable == counts.index.name or (is_indexed and row_variable not in source.columns)
    ):
        if variables[1] == counts.index.name or row_variable == counts.columns.name:
            raise InputError(f"{listed(variables)} are swapped: the rows' variable comes first.")
        down, headers = _axis(counts.index), list(source.columns)
    else:
        if row_variable not in source.columns and source.columns[0] == "":  # an empty corner
            row_variable = ""
        source.expect(source.columns)
        down = _headings(_variable(source, row_variable))
        row_variable = source.columns[source.find("columns", row_variable)]
        headers = [name for name in source.columns if name not in (row_variable, "")]
    if not headers:
        raise InputError(f"The cross-table has no column of counts beside {quoted(row_variable)}.")
    raw_columns = [
        replace(source.column("columns", x), name=f"Column {quoted(x)}") for x in headers
    ]
    columns = [counts_of(one) for one in raw_columns]
    if {len(column) for column in columns} != {len(down)}:
        raise InputError("The columns of the cross-table differ in length.")
    values = dict(zip(names, (down, _axis(headers, raw_columns[0].from_text)), strict=True))
    return values, _grid(np.column_stack(columns), values)


def sounds_like_total(value: Label) -> bool:
    return bool(_TOTAL.search(tidied(value)))


def _refuse_totals(values: dict[str, tuple[Label, ...]], cells: Array) -> None:
    """Refuse a row or a column of totals, which would count every case twice."""

    def is_sum(axis: int, code: Any) -> bool:
        return np.array_equal(2 * cells.take(code, axis), cells.sum(axis))

    has_margins = cells.ndim > 1 and min(cells.shape) > 2 and is_sum(0, -1) and is_sum(1, -1)
    for axis, (name, known) in enumerate(values.items()):
        suspects = [-1] if has_margins else np.flatnonzero([*map(sounds_like_total, known)])
        code = next((code for code in suspects if is_sum(axis, code)), None)
        if code is not None:
            raise InputError(
                f"{quoted(known[code])} in {quoted(name)} holds the totals, which would count "
                "every case twice. Leave the totals out."
            )
