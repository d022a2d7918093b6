"""A tally's labels, and which of them is the positive class."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeAlias

import numpy as np

from fourfold._arrays import Bools, Ints
from fourfold._wording import argument, counted, listed, quoted, suggestion
from fourfold.errors import InputError

Label: TypeAlias = bool | int | float | str

# Each convention is its negative spelling and its positive one.
_CONVENTIONS = (("0", "1"), ("-1", "1"), ("no", "yes"), ("negative", "positive"))
_SYNONYMS = {"false": "0", "true": "1", "0.0": "0", "1.0": "1", "+1": "1", "-1.0": "-1"}


def sorted_labels(labels: Iterable[Label]) -> tuple[Label, ...]:
    """The distinct labels: numbers in order, then text in order."""
    return tuple(sorted(set(labels), key=lambda label: (isinstance(label, str), label)))


def spelling_of(label: Label) -> str:
    text = str(label).casefold()
    return _SYNONYMS.get(text, text)


def tidied(label: Label | None) -> str:
    return " ".join(unicodedata.normalize("NFKC", str(label)).split()).casefold()


def convention_of(labels: Sequence[Label]) -> tuple[str, str] | None:
    if len(labels) > 100:
        return None
    spellings = {spelling_of(label) for label in labels}
    return next((pair for pair in _CONVENTIONS if spellings <= set(pair)), None)


class Sides(NamedTuple):
    """A two-class reading of the labels. A class that no row has may have no name."""

    is_positive: Bools
    positive: Label | None
    negative: Label | None

    def flags(self, actual: Ints, predicted: Ints) -> Bools:
        """Whether each prediction is positive. No answer counts as the wrong one."""
        flags: Bools = np.append(self.is_positive, False)[predicted]
        unanswered = np.flatnonzero(predicted == len(self.is_positive))
        flags[unanswered] = ~self.is_positive[actual[unanswered]]
        return flags

    def side_of(self, name: Label) -> bool | None:
        """Whether `name` is the positive class or the negative one; None if it is neither."""
        known = [label for label in (self.positive, self.negative) if label is not None]
        loosely = spelling_of if convention_of([*known, name]) else tidied
        for spell in (str, loosely):
            for side, label in ((True, self.positive), (False, self.negative)):
                if label is not None and (name == label or spell(name) == spell(label)):
                    return side
        return None


@dataclass(frozen=True)
class Classes:
    """The labels, sorted unless the user declared them, and the positive one if it was named."""

    labels: tuple[Label, ...]
    pos_label: Label | None = None
    declared: bool = False
    order: tuple[Label, ...] = ()  # a categorical's categories, which may include unused ones
    ordered: bool = False  # whether those are a scale
    against_rest: bool = False  # whether all the labels but the positive one are known classes
    may_abstain: bool = False  # if so, the predicted code after the last label's means no answer

    @property
    def outcomes(self) -> int:
        """How many codes a prediction can have."""
        return max(len(self.labels) + self.may_abstain, 1)

    def arrangement(self) -> tuple[Ints, Ints | None]:
        """The codes in the order to show them, and their places on a scale if they are on one."""
        codes = np.arange(len(self.labels))
        place = {label: number for number, label in enumerate(self.order)}
        are_numbers = not any(isinstance(label, str) for label in self.labels)
        if self.declared or not all(label in place for label in self.labels):
            return codes, codes if self.declared or are_numbers else None
        places = np.array([place[label] for label in self.labels], np.intp)
        shown = np.argsort(places)
        return shown, places[shown] if self.ordered else shown if are_numbers else None

    def codes_of(self, labels: Sequence[Label]) -> Ints:
        position = {label: code for code, label in enumerate(self.labels)}
        return np.array([position[label] for label in labels], np.intp)

    def recoding(self, labels: Sequence[Label]) -> Ints:
        """The codes here of these labels, and after them that of no answer."""
        return np.append(self.codes_of(labels), len(self.labels))

    def with_positive(self, pos_label: Label | None) -> "Classes":
        return self if pos_label is None else replace(self, pos_label=pos_label)

    @property
    def is_two_class(self) -> bool:
        return self.pos_label is not None or convention_of(self.labels) is not None

    def sides(self) -> Sides:
        """Which labels are positive, by `pos_label` or by a convention such as yes/no."""
        named = () if self.pos_label is None else (self.pos_label,)
        if convention := convention_of((*self.labels, *named)):
            return self._conventional_sides(convention)
        self.check(two=not named)
        if self.pos_label is None:
            raise InputError(
                f"Which class is positive? The labels are {listed(self.labels)}. "
                f"Name one with {argument('pos_label')}."
            )
        is_positive = [self._is_named(label) for label in self.labels]
        names = dict(zip(is_positive, self.labels, strict=True))
        negative = f"not {self.pos_label}" if is_positive.count(False) > 1 else names.get(False)
        return Sides(np.array(is_positive, bool), names.get(True, self.pos_label), negative)

    def _conventional_sides(self, convention: tuple[str, str]) -> Sides:
        wanted = convention[1] if self.pos_label is None else spelling_of(self.pos_label)
        is_positive = [spelling_of(label) == wanted for label in self.labels]
        names = dict(reversed(list(zip(is_positive, self.labels, strict=True))))
        other = convention[convention[0] == wanted]
        positive = _unseen(wanted, self.labels) if self.pos_label is None else self.pos_label
        return Sides(
            np.array(is_positive, bool),
            names.get(True, positive),
            names.get(False, _unseen(other, self.labels)),
        )

    def positive_position(self) -> int | None:
        """Where the positive class stands among two columns that follow the labels, if known."""
        is_positive, positive, negative = self.sides()
        if len(self.labels) == 2 and is_positive.sum() == 1:
            return int(is_positive.argmax())
        if positive is None or negative is None:
            return None
        if convention := convention_of((positive, negative)):
            return convention.index(spelling_of(positive))
        return sorted_labels((positive, negative)).index(positive)

    def require_columns(self, columns: int, owner: str) -> None:
        """A matrix has one for each label."""
        if columns != len(self.labels):
            remedy = "Give one column per class."
            if columns > len(self.labels) and not self.declared:
                remedy = f"Name every class, in the columns' order, with {argument('labels')}."
            raise InputError(
                f"The {columns:,} columns of {owner} cannot be matched to "
                f"{counted(len(self.labels), 'label')}, {listed(self.labels)}. {remedy}"
            )

    def _is_named(self, label: Label) -> bool:
        # A command line can only give text, so "2" names the label 2.
        return label == self.pos_label or str(label) == str(self.pos_label)

    def check(self, two: bool = False) -> None:
        """Refuse labels that no further rows could mend. One column of scores needs `two`."""
        named = () if self.pos_label is None else (self.pos_label,)
        if convention_of((*self.labels, *named)):
            return
        if len({isinstance(label, str) for label in self.labels}) > 1:
            raise InputError(
                f"The labels mix text with numbers or booleans: {listed(self.labels)}. "
                "Write the classes in the same way everywhere."
            )
        if self.against_rest:
            return
        if self.pos_label is not None and self._lacks_positive():
            raise InputError(
                f"{argument('pos_label')} is {quoted(self.pos_label)}, which is not among the "
                f"labels: {listed(self.labels)}.{suggestion(self.pos_label, self.labels[:1000])}"
            )
        if len(self.labels) > 2 and (two or named):
            as_classes = f"leave out {argument('pos_label')} and use {argument('for_class')}"
            as_classes = "give a column of scores for each" if two else as_classes
            raise InputError(
                f"There are {len(self.labels):,} labels where two classes are expected: "
                f"{listed(self.labels)}. Correct the stray ones or, if all are classes, "
                f"{as_classes}."
            )

    def _lacks_positive(self) -> bool:
        if not self.labels or any(self._is_named(label) for label in self.labels):
            return False
        if len(self.labels) > 1 or self.declared:
            return True
        # A sample may hold negatives only, unless its one label looks like a slip for pos_label.
        only, named = self.labels[0], self.pos_label
        alike = tidied(only) == tidied(named)
        return alike or isinstance(only, str) != isinstance(named, str)


def _unseen(spelling: str, seen: Sequence[Label]) -> Label:
    """A name for the conventional class that no row has, in the manner of the one seen."""
    like = seen[0] if seen else 0
    if not isinstance(like, str):
        return type(like)(int(spelling)) if spelling.lstrip("-").isdigit() else spelling
    if like.casefold() in ("true", "false"):
        spelling = "true" if spelling == "1" else "false"
    return spelling.upper() if like.isupper() else spelling.title() if like.istitle() else spelling


def agreed_order(
    orders: Iterable[tuple[tuple[Label, ...], bool]],
) -> tuple[tuple[Label, ...], bool]:
    """Of several categoricals' orders, the one that holds all the others. Scales come first."""
    given = [(order, is_scale) for order, is_scale in dict.fromkeys(orders) if order]
    is_scale = any(is_scale for _, is_scale in given)
    model_set = [order for order, kind in given if kind == is_scale]
    longest = max(model_set, key=len, default=())
    for order in model_set:
        members = set(order)
        if tuple(label for label in longest if label in members) != order:
            return (), False
    return longest, is_scale


def merge_classes(parts: Sequence[Classes], two: bool) -> Classes:
    """The labels of several tallies together."""
    declared = {part.labels for part in parts if part.declared}
    labels = sorted_labels(label for part in parts for label in part.labels)
    if len(declared) > 1 or any(set(labels) != set(given) for given in declared):
        one, other = (*sorted(declared, key=lambda given: (len(given), str(given))), labels)[:2]
        raise InputError(
            f"These tallies cannot be merged: one has the declared or named labels {listed(one)}, "
            f"but they also have {listed(other)}. "
            "Give every batch the same labels, in the same order."
        )
    named = sorted_labels(part.pos_label for part in parts if part.pos_label is not None)
    order = agreed_order((part.order, part.ordered) for part in parts)
    pos_label = named[0] if named else None
    merged = Classes(next(iter(declared), labels), pos_label, bool(declared), *order)
    merged = replace(
        merged,
        against_rest=all(part.against_rest for part in parts),
        may_abstain=any(part.may_abstain for part in parts),
    )
    # A batch without pos_label takes the conventional positive class, if there is one.
    implied = [
        part.sides().positive for part in parts if named and part.labels and part.is_two_class
    ]
    positives = sorted_labels(label for label in (*named, *implied) if label is not None)
    spell = spelling_of if convention_of(positives) else str
    if len({spell(label) for label in positives}) > 1:
        raise InputError(
            f"These tallies cannot be merged: their positive classes are {listed(positives)}. "
            f"Give every batch the same labels and the same {argument('pos_label')}."
        )
    try:
        merged.check(two)
    except InputError as error:
        raise InputError(f"These tallies cannot be merged. {error}") from None
    return merged
