"""Values that Python printed into a cell, such as `tensor(1)`, `[0.2, 0.8]` or `['a', 'b']`."""

import ast
import re
import warnings
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Floats
from fourfold._wording import quoted
from fourfold.errors import InputError
from fourfold.inputs.files._cells import NO_NUMBER
from fourfold.inputs.files._forks import claim_polars
from fourfold.inputs.files._table import PADDING

# Captures the value in `tensor(1, device='cuda')` and the like. Polars must accept it too.
_WRAPPED = (
    r"(?s)^(?:(?:\w+\.)?(?:[tT]ensor|[aA]rray|DenseVector|frozenset|set)|np\.\w+)"
    r"\((.*?)(?:,\s*\w+=.*)?\)$"
)
_LIST_OF_NUMBERS = r"(?s)^(\[.*\]|\([^\[\]]*,[^\[\]]*\))$"
_QUOTED = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\"""")
_ITEM = re.compile(rf"\s*(?:np\.\w+\()?({_QUOTED.pattern})\)?\s*,?|\s*([^,]+),?")
_NUMBER = re.compile(r"[+-]?[0-9]{1,18}(\.[0-9]*)?([eE][+-]?[0-9]{1,2})?")


class Printed(NamedTuple):
    """The items that were parsed from one cell."""

    items: list[Any]
    is_list: bool
    is_sure: bool  # false if it could be a class whose name has brackets, such as `[MASK]`


def printed_labels(text: str) -> Printed | None:
    """Parse a printed list, tuple, set or wrapped value. Return None for plain text."""
    wrapped = re.match(_WRAPPED, text)
    body = wrapped[1] if wrapped else text
    if body[:1] + body[-1:] not in ("[]", "()", "{}", ""):
        return Printed([_item(body)], False, True) if wrapped else None
    inner = body[1:-1].strip()
    if all(map(_NUMBER.fullmatch, inner.split())):  # NumPy prints no commas
        tokens = inner.split()
    else:
        tokens = [(x or y).strip() for x, y in _ITEM.findall(inner)]
    items = [_item(token) for token in tokens]
    has_words = any(item == token for item, token in zip(items, tokens, strict=True))
    if body[:1] in ("(", "{") and (has_words or not (inner == "" or re.search("[,'{]", body))):
        return None  # as in (none) or (1)
    is_range = len(tokens) == 2 and all(map(_NUMBER.fullmatch, tokens)) and set(items) - {0, 1}
    is_name = has_words and len(items) == 1
    return Printed(items, True, bool(wrapped) or not (is_range or is_name)) if text else None


def _item(token: str) -> Any:
    """Convert one printed item to a number, a boolean or a string."""
    if wrapped := re.match(_WRAPPED, token):
        token = wrapped[1]
    if _NUMBER.fullmatch(token):
        return int(token) if token.lstrip("+-").isdigit() else float(token)
    if not _QUOTED.fullmatch(token):
        return {"true": True, "false": False}.get(token.casefold(), token)
    try:
        with warnings.catch_warnings(action="ignore"):  # of escapes that Python does not know
            return ast.literal_eval(token)
    except (SyntaxError, ValueError):
        return token[1:-1]


def has_printed_numbers(cells: Iterable[Any]) -> bool:
    texts = (cell.strip(PADDING) for cell in cells if isinstance(cell, str))
    return any(re.match(_WRAPPED, text) or re.match(_LIST_OF_NUMBERS, text) for text in texts)


def printed_numbers(text: Any, name: str, locate: Callable[[int], str]) -> Floats:
    """Parse each cell of a Polars series into a row of numbers. A missing cell gives NaN."""
    import polars as pl

    claim_polars()
    text = text.str.strip_chars(PADDING)
    text = text.set(text.str.contains(NO_NUMBER).fill_null(False), None)
    body = text.str.replace(_WRAPPED, "${1}").str.replace_all(r"np\.\w+\(", "")
    tokens = body.str.extract_all(r"""[^\s,\[\]()"']+""")
    numbers = tokens.list.eval(pl.element().cast(pl.Float64, strict=False))
    width = max(tokens.list.len().drop_nulls().head(1).sum(), 1)
    for faulty, fault in (
        (numbers.list.drop_nulls().list.len() < tokens.list.len(), "that is not all numbers"),
        (tokens.list.len() != width, f"every row must have as many numbers as the first, {width}"),
    ):
        if len(rows := faulty.fill_null(False).arg_true()):
            row = rows[0]
            raise InputError(f"{name} has {quoted(text[row])} at {locate(row)}: {fault}.")
    matrix = np.full((len(text), width), np.nan)
    is_present = text.is_not_null()
    matrix[is_present.to_numpy()] = numbers.filter(is_present).list.to_array(width).to_numpy()
    return matrix
