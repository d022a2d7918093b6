"""Columns that write the same classes in different ways."""

from collections.abc import Sequence
from typing import NoReturn

from fourfold._wording import argument, is_command, joined, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._categories import recoded, with_categories
from fourfold.inputs._columns import Column
from fourfold.inputs._spellings import folded
from fourfold.inputs.files._table import log
from fourfold.tallies._classes import Classes, Label, convention_of, sorted_labels, spelling_of

# Whether each spelling is positive. -1 is left out: outlier detectors give it to the positives.
SIDES = {"1": True, "yes": True, "positive": True, "0": False, "no": False, "negative": False}


def with_value_labels(columns: Sequence[Column], named: Sequence[Label]) -> list[Column]:
    """Replace the codes of an SPSS, Stata or SAS file with their value labels.

    The codes stay if only some have labels. Unless the user has `named` a value label, they also
    stay if the user has named a code, or if they are 0 and 1 and their labels are no conventional
    pair.
    """
    shared = next(filter(None, (column.raw.value_labels for column in columns)), None)
    if not shared or any(column.values.ndim > 1 for column in columns):
        return list(columns)
    requested = {str(label) for label in named}
    names = [column.raw.value_labels or shared for column in columns]
    if not requested & {text for some in names for text in some.values()}:
        is_coded = requested & {str(code) for some in names for code in some}
        if is_coded or (set(shared) == {0, 1} and not convention_of([*shared.values()])):
            return list(columns)
    renamed = []
    for column, name_of in zip(map(with_categories, columns), names, strict=True):
        codes = column.categories or []
        if name_of.keys() >= set(codes):
            column = recoded(column, [name_of[code] for code in codes])
        elif column.raw.value_labels:  # only some codes have names
            return list(columns)
        renamed.append(column)
    return renamed


def in_one_coding(
    columns: Sequence[Column],
    found: list[list[Label]],
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    is_whole: bool,
) -> list[list[Label]]:
    """Return each column's labels in one conventional pair: No and Yes may become 0 and 1.

    The pair that stays is that of `declared` or `pos_label`, and else that of the actual classes.
    """
    named = declared or (() if pos_label is None else (pos_label,))
    if not all(convention_of(labels) for labels in found):
        return found
    reference = next((x for x in found if x and convention_of([*x, *named])), None)
    if reference is None or convention_of([*named, *(x for labels in found for x in labels)]):
        return found
    sides = Classes(declared or sorted_labels([*reference, *named])).sides()
    assert sides.positive is not None
    assert sides.negative is not None
    coded = []
    for column, labels in zip(columns, found, strict=True):
        spellings = {spelling_of(label) for label in (*labels, *reference, *named)}
        if {"0", "-1"} <= spellings:
            if is_whole and not declared:
                _refuse_signs(columns, found)
            return found
        if not convention_of([*labels, *reference, *named]):
            new = [sides.positive if SIDES.get(spelling_of(x)) else sides.negative for x in labels]
            pairs = joined(f"{quoted(x)} as {quoted(y)}" for x, y in zip(labels, new, strict=True))
            say = log.warning if "-1" in spellings else log.info
            say(f"In {column.raw.name}, taking {pairs}. If not, give {argument('label_map')}.")
            labels = new
        coded.append(labels)
    return coded


def _refuse_signs(columns: Sequence[Column], found: list[list[Label]]) -> NoReturn:
    """Raise an error for 0 in one column and -1 in another, as -1 could be either class."""
    zero, minus = (
        next(x.raw.name for x, y in zip(columns, found, strict=True) if sign in map(spelling_of, y))
        for sign in ("0", "-1")
    )
    raise InputError(
        f"{zero} has 0 where {minus} has -1. If -1 is the negative class, give "
        f"{_map_text({-1: 0})}. If it is the positive one, as from an outlier detector, give "
        f"{_map_text({-1: 1, 1: 0})}. If there are three classes, list them in "
        f"{argument('labels')}."
    )


def _map_text(pairs: dict[Label, Label]) -> str:
    """Write a `label_map` as the user would type it, in Python or on the command line."""
    if is_command():
        return " ".join(argument("label_map", f"{x}={y}") for x, y in pairs.items())
    return argument("label_map", pairs)


def require_shared_labels(columns: Sequence[Column], found: list[list[Label]]) -> None:
    """Refuse predictions that share no label with the truth, as their coding probably differs."""
    actual = sorted_labels(found[0])
    for column, predicted in zip(columns[1:], map(sorted_labels, found[1:]), strict=True):
        is_several = min(len(actual), len(predicted)) > 1
        if not is_several or set(actual) & set(predicted) or convention_of([*actual, *predicted]):
            continue
        remedy = f"Say what each one is, as in {_map_text({predicted[0]: actual[0]})}"
        if isinstance(actual[0], str) and {*map(folded, actual)} & {*map(folded, predicted)}:
            remedy += f", or give {argument('loose_labels', True)}"
        raise InputError(
            f"{columns[0].raw.name} has {listed(actual)}, but {column.raw.name} has "
            f"{listed(predicted)}: they share no label. {remedy}. If all are classes, list them in "
            f"{argument('labels')}."
        )
