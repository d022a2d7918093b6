"""What a user says about their labels: other names for them, and which mean no answer."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from fourfold._wording import argument, joined, listed, quoted
from fourfold.errors import InputError
from fourfold.inputs._arguments import DataArguments
from fourfold.inputs._categories import NO_ANSWER, recoded, with_categories
from fourfold.inputs._codings import SIDES, with_value_labels
from fourfold.inputs._columns import Column, is_missing
from fourfold.inputs._label_lists import LabelList, as_indicators, as_lists, has_lists, unwrapped
from fourfold.inputs._labels import MOST_LABELS, as_label, declared_labels
from fourfold.inputs._settings import boolean, limited, one_of
from fourfold.inputs._spellings import folded, unify_spellings
from fourfold.inputs.files._cells import as_whole
from fourfold.inputs.files._table import as_written, log
from fourfold.tallies._classes import Label, convention_of, spelling_of


@dataclass(frozen=True)
class Vocabulary:
    """The checked arguments about labels, which `read` applies to the columns."""

    pos_label: Label | None
    declared: tuple[Label, ...] | None
    label_map: Mapping[Label, Label | None]
    abstain: tuple[Label, ...]  # "" stands for a missing prediction
    unknown_abstains: bool
    is_loose: bool
    separator: str | None

    @classmethod
    def of(cls, rows: DataArguments, from_text: bool) -> "Vocabulary":
        def label(value: Any, name: str) -> Any:
            checked = None if is_missing(value) else as_label(value, argument(name))
            return as_written(checked) if from_text else checked

        label_map = {} if rows.label_map is None else rows.label_map
        if not isinstance(label_map, Mapping) or any(map(is_missing, label_map)):
            raise InputError(
                f"{argument('label_map')} must be a dict from each label to the one that it "
                f"stands for; it is {quoted(label_map)}."
            )
        abstain = () if rows.abstain is None else rows.abstain
        if isinstance(abstain, str) or not isinstance(abstain, Iterable):
            abstain = [abstain]
        abstain = limited(abstain, "abstain", MOST_LABELS)
        separator = rows.label_separator
        if separator is not None and not (isinstance(separator, str) and separator):
            raise InputError(f"{argument('label_separator')} must be some text, such as '|'.")
        unknown = "error" if rows.unknown is None else rows.unknown
        declared = None if rows.labels is None else declared_labels(rows.labels)
        positive = (
            None if rows.pos_label is None else as_label(rows.pos_label, argument("pos_label"))
        )
        return cls(
            label(positive, "pos_label"),
            declared and tuple(label(x, "labels") for x in declared),
            {label(x, "label_map"): label(y, "label_map") for x, y in label_map.items()},
            tuple("" if is_missing(x) else label(x, "abstain") for x in abstain),
            one_of(unknown, "unknown", ("error", "abstain")) == "abstain",
            boolean(rows.loose_labels or False, "loose_labels"),
            separator,
        )

    @property
    def may_abstain(self) -> bool:
        return bool(self.abstain) or self.unknown_abstains

    @property
    def expects_many_labels(self) -> bool:
        """Whether an argument explains many distinct labels, so they are not taken for ids."""
        stated = self.declared, self.label_map, self.separator, self.is_loose
        return self.may_abstain or any(stated)

    @property
    def _classes(self) -> list[Label]:
        """The classes that the user has named, in `labels` or `pos_label`."""
        return [*(self.declared or ()), *([] if self.pos_label is None else [self.pos_label])]

    def read(self, columns: Sequence[Column], is_whole: bool) -> list[Column]:
        """Apply these arguments to the actual column, which is first, and the predicted ones."""
        named = [*self._classes, *self.label_map, *self.abstain]
        columns = unwrapped(with_value_labels(columns, named), named, self.separator)
        is_of_lists = has_lists(columns)
        if is_of_lists:
            columns = [*map(as_lists, columns)]
        is_of_sets = is_of_lists or columns[0].values.ndim > 1
        if self.may_abstain and (is_of_sets or len(columns) == 1):
            name = argument("abstain" if self.abstain else "unknown")
            raise InputError(
                f"{name} needs one predicted class for each row, as {argument('y_pred')}."
            )
        if self.is_loose:
            class_of = {folded(x): x for x in self._classes if isinstance(x, str)}
            columns = [_changed(x, lambda y: _loosely(y, class_of)) for x in columns]
        if self.label_map:
            columns = self._mapped(columns, is_whole)
        if is_of_lists:
            return as_indicators(columns, self.declared)
        if self.may_abstain:
            columns = [columns[0], *self._with_abstentions(columns[0], columns[1:], is_whole)]
        return unify_spellings(columns, self.pos_label, self.declared, is_whole)

    def _key(self, value: Any) -> str:
        """Return a key that all spellings of a value share, such as 1, "1.0" and True."""
        text = str(value.decode(errors="replace") if isinstance(value, bytes) else value)
        text = as_whole(folded(text) if self.is_loose else text)
        return {"true": "1", "false": "0"}.get(text.casefold(), text)

    def _keys(self, column: Column) -> dict[str, Any]:
        """Return the column's distinct labels, each under its `_key`."""
        cells = (x if isinstance(x, LabelList) else [x] for x in column.categories or ())
        return {self._key(value): value for cell in cells for value in cell}

    def _mapped(self, columns: Sequence[Column], is_whole: bool) -> list[Column]:
        """Apply `label_map`."""
        if any(column.values.ndim > 1 for column in columns):
            raise InputError(f"{argument('label_map')} cannot apply to a column for each label.")
        columns = [*map(with_categories, columns)]
        targets = {self._key(x): y for x, y in self.label_map.items()}
        # A command gives only text, so a target is spelt as the data already spell it.
        present = {x: y for column in columns[::-1] for x, y in self._keys(column).items()}
        if not any(column.raw.from_text for column in columns):
            targets = {
                x: None if y is None else present.get(self._key(y), y) for x, y in targets.items()
            }
        chosen = self._columns_to_map(columns, targets, is_whole)

        def mapped(column: Column) -> Column:
            def change(value: Any) -> Any:
                target = targets.get(self._key(value), value)
                return str(target) if column.raw.from_text and target is not None else target

            return _changed(column, change)

        return [mapped(column) if column in chosen else column for column in columns]

    def _columns_to_map(
        self, columns: list[Column], targets: dict[str, Any], is_whole: bool
    ) -> list[Column]:
        """Return the columns that `label_map` applies to.

        That is all of them, unless a label means one thing before the map and another after it. For
        example, {-1: 1, 1: 0} must leave a column of 0 and 1 alone.
        """
        results = {self._key(target) for target in targets.values() if target is not None}
        moved = {x for x, y in targets.items() if y is None or self._key(y) != x}
        if len(columns) == 1 or not moved & results:
            return columns
        # Labels that occur only before the map, or only after it, show a column's coding.
        before, after = targets.keys() - results, results - targets.keys()
        actual, *predicted = columns
        chosen = [
            x
            for x in predicted
            if before & self._keys(x).keys() or not after & self._keys(x).keys()
        ]
        if before & self._keys(actual).keys():
            if not is_whole:
                raise InputError(
                    f"{argument('label_map')} changes what {listed(sorted(moved & results))} "
                    f"means, and a part of {actual.raw.name} may not show which meaning it has. "
                    "Recode the actual classes first."
                )
            chosen.insert(0, actual)
        names = joined(column.raw.name for column in chosen)
        log.info(f"Applying {argument('label_map')} to {names}.")
        return chosen

    def _with_abstentions(
        self, actual: Column, predicted: Sequence[Column], is_whole: bool
    ) -> Iterable[Column]:
        """Yield each column of predictions with its abstentions marked in `no_answer`."""
        refusals = {*map(self._key, self.abstain)}
        classes = {self._key(label): label for label in self._classes}
        if self.declared is None:
            if self.unknown_abstains and not is_whole:
                raise InputError(
                    f"A batch may lack a class, so {argument('unknown', 'abstain')} needs "
                    f"{argument('labels')} here."
                )
            classes |= self._keys(with_categories(actual))
        if clashing := [label for key, label in classes.items() if key in refusals]:
            raise InputError(
                f"{quoted(clashing[0])} is an actual class, so it cannot be in "
                f"{argument('abstain')}. If the truth of such rows is not known, leave it empty."
            )
        is_conventional = convention_of([*classes.values()]) is not None

        def answer(value: Any) -> Any:
            key = self._key(value)
            if key in refusals:
                return NO_ANSWER
            # A sample of one class, or another conventional coding, still has two answers.
            is_known = key in classes or (is_conventional and spelling_of(value) in SIDES)
            return value if is_known or not self.unknown_abstains else NO_ANSWER

        for column in map(with_categories, predicted):
            values = column.categories or []
            answers = [*map(answer, values)]
            taken = [x for x, y in zip(values, answers, strict=True) if y is NO_ANSWER]
            _say_unknown(column, [x for x in taken if self._key(x) not in refusals], classes)
            column = recoded(column, answers)
            if "" in refusals and column.missing is not None:
                unanswered = column.missing
                if column.no_answer is not None:
                    unanswered = unanswered | column.no_answer
                column = replace(column, missing=None, no_answer=unanswered)
            yield column


def _changed(column: Column, change: Callable[[Any], Any]) -> Column:
    """Apply `change` to each label, also within lists.

    A result of None makes the row missing or, in a list, removes the label.
    """
    if column.values.ndim > 1:
        return column
    column = with_categories(column)

    def of_cell(cell: Any) -> Any:
        if isinstance(cell, LabelList):
            return LabelList(label for label in map(change, cell) if label is not None)
        return change(cell)

    return recoded(column, [*map(of_cell, column.categories or ())])


def _loosely(value: Any, class_of: Mapping[str, str]) -> Any:
    """Return the named class that a text loosely matches, or else the text normalized."""
    if not isinstance(value, str):
        return value
    key = folded(value)
    return class_of.get(key, key or value)


def _say_unknown(column: Column, values: list[Any], classes: Mapping[str, Label]) -> None:
    """Log the unknown predictions that became abstentions, and warn of near misses."""
    if values:
        log.info(f"In {column.raw.name}, taking {listed(values, most=3)} as no answer.")
    known = {folded(label) for label in classes.values()}
    if near := [value for value in values if folded(value) in known]:
        log.warning(
            f"In {column.raw.name}, {listed(near, most=3)} would be among the classes but for "
            f"case, spacing or a full stop. To count such answers, give "
            f"{argument('loose_labels', True)}."
        )
