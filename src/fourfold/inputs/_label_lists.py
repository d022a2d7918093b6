"""Cells that hold a list of labels, or one label in a wrapper such as `tensor(1)`."""

from collections.abc import Sequence, Set
from dataclasses import replace
from typing import Any

import numpy as np

from fourfold._wording import argument, listed
from fourfold.inputs._categories import recoded, with_categories
from fourfold.inputs._columns import Column, RaggedError, RawColumn, read_column
from fourfold.inputs._labels import as_label, plain_numbers
from fourfold.inputs._printed import Printed, printed_labels
from fourfold.inputs.files._cells import TextColumn, as_whole
from fourfold.tallies._classes import Label, sorted_labels

_INDICATORS = {0, 1, "0", "1"}


class LabelList(tuple[Any, ...]):
    """A row's labels. Unlike a plain tuple, it is read as one value."""


def read_labels(raw: RawColumn, separator: str | None = None) -> Column:
    """Read a column whose cells are labels or lists of labels.

    With a `separator`, an empty cell in a file is a row with no label, not a missing one.
    """
    values = raw.values
    if separator is not None and isinstance(values, TextColumn):
        return read_column(replace(raw, values=values.with_blanks_as(separator.strip() or "[]")))
    try:
        return read_column(raw)
    except RaggedError:
        converters = (getattr(values, name, None) for name in ("to_pylist", "to_list", "tolist"))
        cells = next(filter(None, converters), lambda: list(values))()
        kinds = list, tuple, Set, np.ndarray
        if not any(isinstance(cell, kinds) for cell in cells):
            raise
    lists = [LabelList(cell) if isinstance(cell, kinds) else cell for cell in cells]
    return read_column(replace(raw, values=lists))


def unwrapped(
    columns: Sequence[Column], named: Sequence[Label | None], separator: str | None
) -> list[Column]:
    """Parse each text cell into a label, a `LabelList`, or a row of a matrix of 0 and 1.

    A text that the user has `named` as a class stays as it is.
    """
    columns = [with_categories(x) if _is_plain_text(x) else x for x in columns]
    cells = [[_printed(text, named) for text in column.categories or ()] for column in columns]
    printed = [one for some in cells for one in some if one]
    if separator is not None:
        return [_split(x, some, separator) for x, some in zip(columns, cells, strict=True)]
    if not any(one.is_sure for one in printed):
        return list(columns)
    widths = {len(one.items) for one in printed}
    is_matrix = len(widths) == 1 < min(widths) and all(
        _INDICATORS.issuperset(one.items) for one in printed
    )
    return [
        _as_matrix(column, some)
        if is_matrix and some and all(some)
        else _opened(column, some, widths)
        for column, some in zip(columns, cells, strict=True)
    ]


def _is_plain_text(column: Column) -> bool:
    """Return whether this is a NumPy text array whose first cell ends in a bracket."""
    values = column.values
    return values.dtype.kind == "U" and values.ndim == 1 and "".join(values[:1])[-1:] in ("]", ")")


def _printed(value: Any, named: Sequence[Label | None]) -> Printed | None:
    is_candidate = isinstance(value, str) and value.endswith(("]", ")", "}")) and value not in named
    return printed_labels(value) if is_candidate else None


def _items(column: Column, cell: Printed) -> LabelList:
    if column.raw.from_text:
        return LabelList(as_whole(str(item)) for item in cell.items)
    return LabelList(cell.items)


def _opened(column: Column, cells: list[Printed | None], widths: set[int]) -> Column:
    """Replace printed cells with their items: single labels if all have one, or else lists."""
    if not any(cells):
        return column
    values = []
    for value, cell in zip(column.categories or (), cells, strict=True):
        if cell is None:
            values.append(value)
        else:
            items = _items(column, cell)
            values.append(items[0] if widths == {1} else items)
    return recoded(column, values)


def _as_matrix(column: Column, cells: list[Any]) -> Column:
    rows = np.array([[*map(int, cell.items)] for cell in cells], np.uint8)
    return replace(column, values=rows[column.values], categories=None)


def _split(column: Column, cells: list[Printed | None], separator: str) -> Column:
    """Split each cell at `separator` into a `LabelList`."""
    if column.values.ndim > 1:
        return column
    if column.categories is None:
        column = with_categories(column)
        cells = [None] * len(column.categories or ())

    def labels(value: Any, cell: Printed | None) -> Any:
        if cell and cell.is_sure:
            return _items(column, cell)
        if not isinstance(value, str):
            return value
        return LabelList(filter(None, (part.strip() for part in value.split(separator))))

    split = recoded(column, [*map(labels, column.categories or (), cells)])
    return replace(split, raw=replace(split.raw, from_text=True))  # so "2" is the label 2


def has_lists(columns: Sequence[Column]) -> bool:
    kinds = {type(value) for column in columns for value in column.categories or ()}
    return bool(kinds & {LabelList, frozenset})


def as_lists(column: Column) -> Column:
    """Make every cell a `LabelList`, unless the column is a matrix of 0 and 1."""
    if column.values.ndim > 1:
        values = column.values
        if not isinstance(values, np.ndarray) or values.dtype.kind not in "iu" or values.max() < 2:
            return column
        rows, codes = np.unique(values, axis=0, return_inverse=True)  # lists of one length
        column = replace(column, values=codes.ravel(), categories=[*map(LabelList, rows.tolist())])
    column = with_categories(column)
    cells = [x if isinstance(x, tuple | frozenset) else [x] for x in column.categories or ()]
    return recoded(column, [*map(LabelList, cells)])


def as_indicators(columns: Sequence[Column], declared: tuple[Label, ...] | None) -> list[Column]:
    """Convert columns of lists to sparse matrices of 0 and 1, with the same label columns."""
    from scipy.sparse import csr_array

    list_columns = [column for column in columns if column.categories is not None]
    label_of = {
        value: as_label(value, column.raw.name)
        for column in list_columns
        for cell in column.categories or ()
        for value in cell
    }
    is_text = any(isinstance(label, str) for label in declared or ())
    if any(x.raw.from_text for x in list_columns) and not is_text:
        label_of = dict(
            zip(label_of, plain_numbers([*label_of.values()]) or label_of.values(), strict=True)
        )
    labels = declared or sorted_labels(label_of.values())
    code_of = {label: code for code, label in enumerate(labels)}

    def indicators(column: Column) -> Column:
        cells = [[label_of[value] for value in cell] for cell in column.categories or ()]
        _check_cells(column, cells, labels, declared is not None)
        codes = [sorted({code_of[x] for x in cell if x in code_of}) for cell in cells]
        starts = np.cumsum([0, *map(len, codes), 0])  # the last row is for missing cells
        entries = np.ones(starts[-1], np.uint8), [x for cell in codes for x in cell], starts
        matrix: Any = csr_array(entries, shape=(len(cells) + 1, len(labels)))
        return replace(column, values=matrix[column.values], categories=None, names=[*labels])

    return [column if column.categories is None else indicators(column) for column in columns]


def _check_cells(
    column: Column, cells: list[list[Label]], labels: tuple[Label, ...], is_declared: bool
) -> None:
    known = set(labels)
    faults = {
        f"that has a label outside {argument('labels')}, which are {listed(labels)}.": [
            not known.issuperset(cell) for cell in cells
        ],
        f"those look like scores. Give them as {argument('y_proba')} or {argument('y_score')}.": [
            not is_declared and float in map(type, cell) for cell in cells
        ],
        "as a list of labels it repeats one, and as a row of 0 and 1 it is not as long as the "
        "others.": [len(set(cell)) < len(cell) and {0, 1}.issuperset(cell) for cell in cells],
    }
    for fault, is_faulty in faults.items():
        if any(is_faulty) and (rows := np.array([*is_faulty, False])[column.values]).any():
            column.refuse(rows, fault)
