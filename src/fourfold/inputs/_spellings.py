"""Doubts about the labels in a file of text, where nothing but their spelling is known."""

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
    """Without regard to case, spacing or a closing full stop."""
    return tidied(label).rstrip(". ")


def _doubtful(column: Column, named: Sequence[Label | None]) -> list[bool]:
    """For each label, whether it may stand for a missing value."""
    is_open = column.given.from_text and not column.given.is_settled
    return [
        is_open and text not in named and _looks_missing(text) for text in column.categories or ()
    ]


def _looks_missing(text: str) -> bool:
    word = text.casefold()
    return word in (*MISSING_WORDS, ".") or (
        word[0] in "#e" and bool(re.fullmatch(SPREADSHEET_ERROR, word))
    )


def _say(column: Column, words: Sequence[bool], is_missing: bool) -> None:
    found = [text for text, is_word in zip(column.categories or (), words, strict=True) if is_word]
    taken = "missing" if is_missing else "a value like any other"
    other = argument("missing_values", "" if is_missing else found[0])
    log.warning(
        f"In {column.given.name}, {listed(found)} is taken as {taken}. If not, give {other}."
    )


def say_missing_words(columns: Sequence[Column], named: Sequence[Label | None] = ()) -> None:
    for column in columns:
        if any(words := _doubtful(column, named)):
            _say(column, words, is_missing=False)


def read_alike(
    columns: Sequence[Column],
    pos_label: Label | None,
    declared: tuple[Label, ...] | None,
    is_whole: bool,
) -> list[Column]:
    """A file's `NA` is missing where two other classes are there, and its TRUE is its 1."""
    named = (pos_label, *(declared or ()))
    columns = [
        recoded(x, [text if text in named else as_whole(text) for text in x.categories or ()])
        if x.given.from_text and x.categories
        else x
        for x in columns
    ]
    doubts = [_doubtful(column, named) for column in columns]
    others = {
        text
        for column, words in zip(columns, doubts, strict=True)
        for text, is_word in zip(column.categories or (), words, strict=True)
        if column.given.from_text and not is_word
    }
    digits = {text: _BINARY.get(text.casefold()) for text in others}
    is_binary = len(others) > len(set(digits.values())) and None not in digits.values()
    is_two_class = len(others) > 1 and (is_binary or Classes(tuple(others), pos_label).is_two_class)
    # Each column may have a conventional pair of its own.
    owns = [[text for text in x.categories or () if text in others] for x in columns]
    is_conventional = len(others) > 1 and all(map(convention_of, owns))
    is_two_class |= is_conventional
    if declared is None and not (is_binary or is_conventional):
        _refuse_respellings(columns, others)
    read = []
    for column, words in zip(columns, doubts, strict=True):
        if any(words):
            if not (is_whole or declared):  # another part might take it otherwise
                column.refuse(
                    np.array([*words, False])[column.values],
                    f"that could be a class or a missing value. Give {argument('missing_values')}, "
                    "with it or with nothing, alike for every part.",
                )
            _say(column, words, is_two_class)
            if is_two_class:
                column = column.also_missing(np.array([*words, False])[column.values])
        if (
            is_binary
            and {*(declared or ())} <= {0, 1}
            and column.given.from_text
            and column.categories
        ):
            column = recoded(column, [digits.get(text) or text for text in column.categories or ()])
        read.append(column)
    return read


def _refuse_respellings(columns: Sequence[Column], labels: set[str]) -> None:
    """Of two classes, one that is spelt in two ways would pass for a third."""
    if len(labels) > 20:
        return
    keys = {label: folded(label) for label in labels}
    if len(set(keys.values())) > 2 or len(set(keys.values())) == len(labels):
        return
    rows = dict.fromkeys(sorted(labels), 0)
    for column in (column for column in columns if column.given.from_text):
        for code, text in enumerate(column.categories or ()):
            if text in rows:
                rows[text] += int(np.count_nonzero(column.values == code))
    twins = [(x, y) for x in rows for y in rows if x != y and keys[x] == keys[y]]
    rare, usual = min(twins, key=lambda pair: rows[pair[0]])
    column = next(x for x in columns if x.given.from_text and rare in (x.categories or ()))
    column.refuse(
        column.values == (column.categories or []).index(rare),
        f"elsewhere that is spelt {quoted(usual)}. Write them alike, or give "
        f"{argument('loose_labels', True)}. If they are two classes, list all the classes as "
        f"{argument('labels')}.",
    )


def refuse_identifiers(labelled: Sequence[RawColumn]) -> None:
    """By a file's first rows, before a million classes are counted."""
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
        is_unique = len(own) >= max(
            min(0.9 * head.rows, 50 * min(map(len, seen))), _FEWEST_IDENTIFIERS
        )
        if is_unique and len(shared) <= max(len(own) / 1000, 2) and head.values.dtype.kind != "f":
            example = (head.categories or head.values)[0]
            raise InputError(
                f"{head.given.name} has {len(own):,} different values in its first {head.rows:,} "
                f"rows, such as {quoted(example)}. That looks like an id or a score, not a class. "
                f"Check the column's name. If they are classes or answers, give "
                f"{argument('labels')}, with {argument('unknown', 'abstain')} for any others."
            )
