"""Resolves ambiguous labels in text files, such as whether `NA` is a class or a missing value."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fourfold._wording import argument, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._categories import recoded
from fourfold.inputs._columns import Column, RaggedError, RawColumn, read_column
from fourfold.inputs._printed import printed_labels
from fourfold.inputs.files._cells import MISSING_WORDS, SPREADSHEET_ERROR, as_whole
from fourfold.inputs.files._table import log
from fourfold.tallies._classes import Classes, Label, convention_of, tidied

_BINARY = {"true": "1", "1": "1", "false": "0", "0": "0"}
_SAMPLED, _FEWEST_IDENTIFIERS = 10_000, 20


def folded(label: Label) -> str:
    """Normalize a label, ignoring case, spacing and a closing full stop."""
    return tidied(label).rstrip(". ")


def _doubtful(column: Column, named: Sequence[Label | None]) -> list[bool]:
    """Return, for each of the column's labels, whether it may stand for a missing value."""
    is_undecided = column.raw.from_text and not column.raw.is_settled
    return [
        is_undecided and text not in named and _looks_missing(text)
        for text in column.categories or ()
    ]


def _looks_missing(text: str) -> bool:
    word = text.casefold()
    return word in (*MISSING_WORDS, ".") or (
        word[0] in "#e" and bool(re.fullmatch(SPREADSHEET_ERROR, word))
    )


def _warn(column: Column, is_doubtful: Sequence[bool], is_missing: bool) -> None:
    """Warn how the labels that look like missing values were taken."""
    found = [
        text for text, is_word in zip(column.categories or (), is_doubtful, strict=True) if is_word
    ]
    taken = "missing" if is_missing else "a value like any other"
    other = argument("missing_values", "" if is_missing else found[0])
    log.warning(f"In {column.raw.name}, {listed(found)} is taken as {taken}. If not, give {other}.")


def warn_of_missing_words(columns: Sequence[Column], named: Sequence[Label | None] = ()) -> None:
    """Warn that labels such as `NA` are being taken as ordinary values."""
    for column in columns:
        if any(words := _doubtful(column, named)):
            _warn(column, words, is_missing=False)


def unify_spellings(
    columns: Sequence[Column],
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    is_whole: bool,
) -> list[Column]:
    """Unify a text file's spellings of a label, such as 1, 1.0 and TRUE.

    A word such as `NA` is taken as missing if the other labels make two classes, and otherwise as a
    class. Either way there is a warning.
    """
    named = (pos_label, *(declared or ()))
    columns = [
        recoded(x, [text if text in named else as_whole(text) for text in x.categories or ()])
        if x.raw.from_text and x.categories
        else x
        for x in columns
    ]
    doubtful = [_doubtful(column, named) for column in columns]
    others = {
        text
        for column, is_doubtful in zip(columns, doubtful, strict=True)
        for text, is_word in zip(column.categories or (), is_doubtful, strict=True)
        if column.raw.from_text and not is_word
    }
    digits = {text: _BINARY.get(text.casefold()) for text in others}
    is_binary = len(others) > len(set(digits.values())) and None not in digits.values()
    is_two_class = len(others) > 1 and (is_binary or Classes(tuple(others), pos_label).is_two_class)
    # Each column may have a conventional pair of its own.
    by_column = [[text for text in x.categories or () if text in others] for x in columns]
    is_conventional = len(others) > 1 and all(map(convention_of, by_column))
    is_two_class |= is_conventional
    if declared is None and not (is_binary or is_conventional):
        _refuse_respellings(columns, others)
    read = []
    for column, is_doubtful in zip(columns, doubtful, strict=True):
        if any(is_doubtful):
            if not (is_whole or declared):  # another part might take it otherwise
                column.refuse(
                    np.array([*is_doubtful, False])[column.values],
                    f"that could be a class or a missing value. Give {argument('missing_values')}, "
                    "with it or with nothing, alike for every part.",
                )
            _warn(column, is_doubtful, is_two_class)
            if is_two_class:
                column = column.also_missing(np.array([*is_doubtful, False])[column.values])
        if (
            is_binary
            and {*(declared or ())} <= {0, 1}
            and column.raw.from_text
            and column.categories
        ):
            column = recoded(column, [digits.get(text) or text for text in column.categories or ()])
        read.append(column)
    return read


def _refuse_respellings(columns: Sequence[Column], labels: set[str]) -> None:
    """Refuse two spellings of one of two classes, which would pass for a third class."""
    if len(labels) > 20:
        return
    keys = {label: folded(label) for label in labels}
    if len(set(keys.values())) > 2 or len(set(keys.values())) == len(labels):
        return
    rows = dict.fromkeys(sorted(labels), 0)
    for column in (column for column in columns if column.raw.from_text):
        for code, text in enumerate(column.categories or ()):
            if text in rows:
                rows[text] += int(np.count_nonzero(column.values == code))
    variants = [(x, y) for x in rows for y in rows if x != y and keys[x] == keys[y]]
    rare, usual = min(variants, key=lambda pair: rows[pair[0]])
    column = next(x for x in columns if x.raw.from_text and rare in (x.categories or ()))
    column.refuse(
        column.values == (column.categories or []).index(rare),
        f"elsewhere that is spelt {quoted(usual)}. Write them alike, or give "
        f"{argument('loose_labels', True)}. If they are two classes, list all the classes as "
        f"{argument('labels')}.",
    )


def refuse_identifiers(labelled: Sequence[RawColumn]) -> None:
    """Refuse a label column that looks like ids or scores.

    Only a file's first rows are examined, so this comes before a million classes are counted.
    """
    try:
        heads = [read_column(replace(x, values=x.values.head(_SAMPLED))) for x in labelled]
    except RaggedError:
        return
    firsts = [str(head.categories[0]) for head in heads if head.categories]
    if any(x.values.ndim > 1 for x in heads) or any(map(printed_labels, firsts)):
        return
    seen = [set(head.categories or np.unique(head.values).tolist()) for head in heads]
    for head, own in zip(heads, seen, strict=True):
        shared = {as_whole(str(x)) for x in own} & {
            as_whole(str(x)) for other in seen if other is not own for x in other
        }
        # Nearly every row differs, or there are far more values than in another label column.
        too_many = min(0.9 * head.rows, 50 * min(map(len, seen)))
        is_unique = len(own) >= max(too_many, _FEWEST_IDENTIFIERS)
        if is_unique and len(shared) <= max(len(own) / 1000, 2) and head.values.dtype.kind != "f":
            example = (head.categories or head.values)[0]
            raise InputError(
                f"{head.raw.name} has {len(own):,} different values in its first {head.rows:,} "
                f"rows, such as {quoted(example)}. That looks like an id or a score, not a class. "
                f"Check the column's name. If they are classes or answers, give "
                f"{argument('labels')}, with {argument('unknown', 'abstain')} for any others."
            )
