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

_SWITCHES = {0, 1, "0", "1"}


class LabelList(tuple[Any, ...]):
    """A row's labels. Unlike a plain tuple, it is read as one value."""


def read_labels(given: RawColumn, separator: str | None = None) -> Column:
    """With a `separator`, an empty cell in a file is a row with no label."""
    values = given.values
    if separator is not None and isinstance(values, TextColumn):
        return read_column(replace(given, values=values.with_blanks_as(separator.strip() or "[]")))
    try:
        return read_column(given)
    except RaggedError:
        ways = (getattr(values, name, None) for name in ("to_pylist", "to_list", "tolist"))
        cells = next(filter(None, ways), lambda: list(values))()
        kinds = list, tuple, Set, np.ndarray
        if not any(isinstance(cell, kinds) for cell in cells):
            raise
    lists = [LabelList(cell) if isinstance(cell, kinds) else cell for cell in cells]
    return read_column(replace(given, values=lists))


def unwrapped(
    columns: Sequence[Column], named: Sequence[Label | None], separator: str | None
) -> list[Column]:
    """Each cell as what it holds: a label, a `LabelList`, or a row of a matrix of 0 and 1.

    A text that the user has `named` as a class stays as it is.
    """
    columns = [with_categories(x) if _is_plain_text(x) else x for x in columns]
    cells = [[_printed(text, named) for text in column.categories or ()] for column in columns]
    printed = [one for some in cells for one in some if one]
    if separator is not None:
        return [*map(_split, columns, cells, [separator] * len(columns))]
    if not any(one.is_sure for one in printed):
        return list(columns)
    widths = {len(one.items) for one in printed}
    is_matrix = len(widths) == 1 < min(widths) and all(
        _SWITCHES.issuperset(one.items) for one in printed
    )
    return [
        _as_matrix(column, some)
        if is_matrix and some and all(some)
        else _opened(column, some, widths)
        for column, some in zip(columns, cells, strict=True)
    ]


def _is_plain_text(column: Column) -> bool:
    """Whether it is an array of text whose first cell may be wrapped."""
    values = column.values
    return values.dtype.kind == "U" and values.ndim == 1 and "".join(values[:1])[-1:] in ("]", ")")


def _printed(value: Any, named: Sequence[Label | None]) -> Printed | None:
    is_candidate = isinstance(value, str) and value.endswith(("]", ")", "}")) and value not in named
    return printed_labels(value) if is_candidate else None


def _items(column: Column, cell: Printed) -> LabelList:
    if column.given.from_text:
        return LabelList(as_whole(str(item)) for item in cell.items)
    return LabelList(cell.items)


def _opened(column: Column, cells: list[Printed | None], widths: set[int]) -> Column:
    if not any(cells):
        return column
    values = []
    for value, cell in zip(column.categories or (), cells, strict=True):
        items = _items(column, cell) if cell else None
        values.append(value if items is None else items[0] if widths == {1} else items)
    return recoded(column, values)


def _as_matrix(column: Column, cells: list[Any]) -> Column:
    rows = np.array([[*map(int, cell.items)] for cell in cells], np.uint8)
    return replace(column, values=rows[column.values], categories=None)


def _split(column: Column, cells: list[Printed | None], separator: str) -> Column:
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
    return replace(split, given=replace(split.given, from_text=True))  # so "2" is the label 2


def has_lists(columns: Sequence[Column]) -> bool:
    kinds = {type(value) for column in columns for value in column.categories or ()}
    return bool(kinds & {LabelList, frozenset})


def as_lists(column: Column) -> Column:
    """Every cell as a `LabelList`, unless the column is a matrix of 0 and 1."""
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
    """Columns of lists as sparse matrices, with a column for each label of them all."""
    from scipy.sparse import csr_array

    listing = [column for column in columns if column.categories is not None]
    found = {x: as_label(x, y.given.name) for y in listing for xs in y.categories or () for x in xs}
    is_text = any(isinstance(label, str) for label in declared or ())
    if any(x.given.from_text for x in listing) and not is_text:
        found = dict(zip(found, plain_numbers([*found.values()]) or found.values(), strict=True))
    labels = declared or sorted_labels(found.values())
    code_of = {label: code for code, label in enumerate(labels)}

    def indicators(column: Column) -> Column:
        cells = [[found[value] for value in cell] for cell in column.categories or ()]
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
