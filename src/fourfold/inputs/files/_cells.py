"""Parses the cells of a text file as numbers or as labels."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from fourfold._arrays import Ints
from fourfold._wording import argument, quoted
from fourfold.errors import InputError
from fourfold.inputs.files._options import MARKS
from fourfold.inputs.files._table import PADDING, Spelling, cleaned, log

# Among labels these may be classes. Among numbers they are missing.
MISSING_WORDS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "none", "\\n")  # the last is \N
SPREADSHEET_ERROR = r"#[a-z/0_]{2,12}[!?]|#nv|err:[0-9]{3}"
NO_NUMBER = rf"(?i)^(|\.|{'|'.join(map(re.escape, MISSING_WORDS))}|{SPREADSHEET_ERROR})$"
_SPACES = " \xa0\u2009\u202f'\u2019"
_MINUS = "\u2212"
_WHOLE = re.compile(r"-?(0|[1-9][0-9]*)(\.0+|,0{1,2}|[.,][0-9]+[eE][+-][0-9]{2})")
_OTHER = {".": ",", ",": "."}


def _pattern(mark: str) -> str:
    """Return a regex for a number with this decimal mark, whose thousands may be grouped."""
    groups = "|".join(f"([{x}][0-9]{{3}})+" for x in (_OTHER[mark], _SPACES))
    digits = rf"([0-9]+|[1-9][0-9]{{0,2}}({groups}))([{mark}][0-9]*)?|[{mark}][0-9]+"
    return rf"(?i)^[+\-{_MINUS}]?(({digits})(e[+\-]?[0-9]+|[{_SPACES}]?%)?|inf|infinity)$"


_NUMBER = {mark: _pattern(mark) for mark in MARKS}


def is_number(cell: str) -> bool:
    return any(re.match(pattern, cell) for pattern in _NUMBER.values())


def is_missing_number(cell: str) -> bool:
    return bool(re.match(NO_NUMBER, cell))


def as_whole(label: str) -> str:
    """Rewrite a whole number such as 1.0 or 1,0 as 1. Anything else, such as 001, is kept."""
    if label[-1:].isdigit() and not label.isdigit() and _WHOLE.fullmatch(label):
        value = float(label.replace(",", "."))
        if value.is_integer() and abs(value) < 2**53:
            return str(int(value))
    return label


def likely_mark(cells: Iterable[str], separator: str) -> str | None:
    """Guess the decimal mark from sample cells: "," if sure, "?" if unclear, None for a point."""
    distinct, sure = set(cells), set[str]()
    for cell in (cell for cell in distinct if len(cell) < 40 and ("," in cell or "." in cell)):
        fitting = [mark for mark, pattern in _NUMBER.items() if re.match(pattern, cell)]
        sure.update(fitting if len(fitting) == 1 else ())
    if sure == {","} and separator != ",":
        return ","
    return "?" if "," in sure or separator == ";" else None


class Chunk(NamedTuple):
    """One batch of a text column, with how its file writes numbers."""

    text: Any  # a Polars series
    spelling: Spelling


@dataclass(frozen=True, eq=False)
class TextColumn:
    """A column of a text file, unparsed until it is known to hold labels or numbers."""

    heading: str
    chunks: Sequence[Chunk]

    def __len__(self) -> int:
        return sum(len(chunk.text) for chunk in self.chunks)

    @property
    def is_settled(self) -> bool:
        """Whether the user has given `missing_values`."""
        return self.chunks[0].spelling.missing is not None

    def head(self, rows: int) -> "TextColumn":
        text, spelling = self.chunks[0]
        return TextColumn(self.heading, [Chunk(text.head(rows), spelling)])

    def respelt(self, spellings: dict[str, str]) -> "TextColumn":
        chunks = [Chunk(x.str.strip_chars(PADDING).replace(spellings), y) for x, y in self.chunks]
        return TextColumn(self.heading, chunks)

    def with_blanks_as(self, label: str) -> "TextColumn":
        chunks = [Chunk(x.fill_null(""), y) for x, y in self.chunks]
        return TextColumn(self.heading, chunks).respelt({"": label})

    def text(self) -> Any:
        """Return the cells as a Polars series, with the user's `missing_values` as nulls."""
        import polars as pl

        parts = (x.replace([*(y.missing or ())], None) if y.missing else x for x, y in self.chunks)
        return pl.concat(parts)

    def labels(self) -> tuple[Ints, list[str]]:
        """Return each row's code, which is -1 if it is missing, and the labels."""
        import polars as pl

        code_of: dict[str, int] = {}
        codes = []
        for text, spelling in self.chunks:
            raw = text.drop_nulls().unique(maintain_order=True)
            missing = {"", *(spelling.missing or ())}
            tidy = map(cleaned, raw.to_list())
            own = [
                -1
                if x in missing or as_whole(x) in missing
                else code_of.setdefault(x, len(code_of))
                for x in tidy
            ]
            places = text.cast(pl.Enum(raw)).to_physical().cast(pl.Int32).fill_null(-1).to_numpy()
            codes.append(np.array([*own, -1], np.int32)[places])
        return np.concatenate(codes), list(code_of)

    def numbers(self, name: str, locate: Callable[[int], str]) -> Any:
        """Return a Polars series of integers if all cells are integers, and else of floats."""
        import polars as pl

        parts, start = [], 0
        for chunk in self.chunks:
            parts.append(_NumberParser(chunk, self.heading, name, locate, start).read())
            start += len(chunk.text)
        is_whole = all(part.dtype == pl.Int64 for part in parts)
        return pl.concat([part if is_whole else part.cast(pl.Float64) for part in parts])


class _NumberParser(NamedTuple):
    """Parses one chunk as numbers. `name`, `locate` and `start` serve its error messages."""

    chunk: Chunk
    heading: str
    name: str
    locate: Callable[[int], str]
    start: int

    def read(self) -> Any:
        import polars as pl

        text, spelling = self.chunk
        numbers = text.cast(pl.Float64, strict=False)
        mark = spelling.stated_mark or spelling.marks.get(self.heading) or spelling.likely_mark
        if mark in (",", "?") or spelling.missing or numbers.null_count() > text.null_count():
            text = self._plain()
            numbers = text.cast(pl.Float64)
        numbers = numbers.fill_nan(None)
        words = map(str, spelling.missing or ())
        if codes := [float(word) for word in words if re.match(_NUMBER["."], word)]:
            numbers = numbers.replace(codes, None)
        if self.heading in spelling.percentages:
            self._refuse_bare(self.chunk.text, numbers)
        if numbers.abs().gt(1).any() and self.heading not in spelling.percentages:
            spelling.large.add(self.heading)
        if (numbers == numbers.floor()).all():
            integers = text.cast(pl.Int64, strict=False).set(numbers.is_null(), None)
            if integers.null_count() == numbers.null_count():
                return integers
        spelling.marks.setdefault(self.heading, ".")
        return numbers

    def _refuse_bare(self, text: Any, numbers: Any) -> None:
        """Refuse a number above 1 without a percent sign, in a column of percentages."""
        is_bare = (numbers.abs() > 1) & ~text.str.contains("%", literal=True)
        self._refuse(text, is_bare, "the others are percentages. Write it as one.")

    def _plain(self) -> Any:
        """Rewrite the numbers as Python writes them, with a decimal point and no grouping."""
        text, spelling = self.chunk
        text = text.str.strip_chars(PADDING)
        is_missing = text.str.contains(NO_NUMBER) | text.is_in([*(spelling.missing or ()), ""])
        text = text.set(is_missing.fill_null(False), None)
        fits = {mark: text.str.contains(pattern) for mark, pattern in _NUMBER.items()}
        advice = "Write it as one, or leave the cell empty."
        self._refuse(text, ~(fits["."] | fits[","]), f"that is not a number. {advice}")
        mark = self._mark(text, fits)
        if (is_percent := text.str.ends_with("%")).any():
            spelling.percentages.add(self.heading)
            if self.heading in spelling.large:
                self._refuse(
                    text, is_percent, "earlier rows have no percent sign. Write them alike."
                )
        for old, new in (
            (f"[{_OTHER[mark]}{_SPACES}]", ""),
            (",", "."),
            (_MINUS, "-"),
            ("%", "e-2"),
        ):
            text = text.str.replace_all(old, new)
        return text

    def _mark(self, text: Any, fits: dict[str, Any]) -> str:
        """Decide the column's decimal mark, refusing cells that contradict it or are unclear."""
        spelling = self.chunk.spelling
        sure = {mark: (fits[mark] & ~fits[_OTHER[mark]]).fill_null(False) for mark in MARKS}
        mark = spelling.stated_mark or spelling.marks.get(self.heading)
        if mark is None and any(rows.any() for rows in sure.values()):
            mark = max(MARKS, key=lambda one: sure[one].sum())
        is_known = mark is not None
        mark = mark or ("," if spelling.likely_mark == "," else ".")
        self._refuse(text, ~fits[mark], f"the decimal mark is otherwise a {MARKS[mark]}.")

        # 1,234 may be thousands or a decimal, unless the column groups its thousands elsewhere.
        has = {one: text.str.contains(one, literal=True) for one in MARKS}
        doubtful = has[_OTHER[mark]] & (not (has[_OTHER[mark]] & sure[mark]).any())
        if not is_known and spelling.likely_mark == "?":
            doubtful |= has[mark]
        if spelling.stated_mark is None and self.heading not in spelling.grouped:
            remedy = f"Give {argument('decimal', 'point')} or {argument('decimal', 'comma')}."
            self._refuse(text, doubtful, f"that could be a decimal, or thousands. {remedy}")
            if has[_OTHER[mark]].any():
                spelling.grouped.add(self.heading)
        if has["."].any() or has[","].any():
            is_new = self.heading not in spelling.marks and not spelling.stated_mark
            if is_new and mark == "," and spelling.likely_mark != ",":
                log.info(f"Reading {self.name} with {argument('decimal', 'comma')}.")
            spelling.marks[self.heading] = mark
        return mark

    def _refuse(self, text: Any, faulty: Any, fault: str) -> None:
        if len(rows := faulty.arg_true()):
            row = rows[0]
            place = self.locate(self.start + row)
            raise InputError(f"{self.name} has {quoted(text[row])} at {place}: {fault}")
