"""Fetches the columns that the data arguments are or name, whole or condensed."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

from fourfold._wording import argument, counted, listed, naming, quoted
from fourfold.errors import InputError
from fourfold.inputs._arguments import DataArguments, Output
from fourfold.inputs._bins import Bins
from fourfold.inputs._clusters import read_clusters
from fourfold.inputs._columns import Column, RawColumn, instance_of, read_column, side_by_side
from fourfold.inputs._condensed import Condensed, Plan
from fourfold.inputs._engines import Engine
from fourfold.inputs._keys import key_columns
from fourfold.inputs._label_lists import read_labels
from fourfold.inputs._label_sets import read_switches
from fourfold.inputs._lookup import Source
from fourfold.inputs._numbers import read_numbers
from fourfold.inputs._scores import explain_words, read_scores
from fourfold.inputs._sources import Files, given_for, names_several
from fourfold.inputs._spellings import refuse_identifiers
from fourfold.inputs._streams import stream
from fourfold.inputs._vocabulary import Vocabulary

PER_ROW = ("count", "sample_weight", "cluster")


class ColumnRequest(NamedTuple):
    """A column that is asked for: the argument, and its value."""

    role: str
    value: Any
    model: Any = None


def output_key(place: int, role: str) -> str:
    return f"{role} {place}"


def wishes(rows: DataArguments, outputs: Sequence[Output]) -> dict[Any, ColumnRequest]:
    """The actual classes, each model's columns, and the design, by their keys in the gate."""
    if rows.y_true is None:
        raise InputError(f"{argument('y_true')} is needed: the actual class of each row.")
    found: dict[Any, ColumnRequest] = {"y_true": ColumnRequest("y_true", rows.y_true)}
    for place, output in enumerate(outputs):
        if output.predicted is not None:
            found[output_key(place, "y_pred")] = ColumnRequest(
                "y_pred", output.predicted, output.model
            )
        found[output_key(place, output.role)] = ColumnRequest(
            output.role, output.value, output.model
        )
    planned = {role: getattr(rows, role) for role in PER_ROW}
    return found | {
        role: ColumnRequest(role, value) for role, value in planned.items() if value is not None
    }


def refuse_own_truth(wished: Mapping[Any, ColumnRequest], source: Source) -> None:
    """A column that is compared with itself scores 1, whatever the model."""

    def places(wish: ColumnRequest) -> Iterator[tuple[int, Any]]:
        is_several = names_several(wish.value, source, wish.role in ("y_true", "y_pred"))
        for name in wish.value if is_several else [wish.value]:
            if isinstance(name, str | int):
                yield source.find(wish.role, name), name

    actual = dict(places(wished["y_true"]))
    for wish in (x for key, x in wished.items() if key != "y_true" and x.role not in PER_ROW):
        for name in (name for place, name in places(wish) if place in actual):
            raise InputError(
                f"{argument('y_true')} and {argument(wish.role)} are the same column, "
                f"{quoted(name)}, which would be right every time. {source.for_two_files(name)}"
            )


def condensed_columns(
    rows: DataArguments,
    wished: Mapping[Any, ColumnRequest],
    keys: Mapping[str, Any],
    source: Source | None,
    bins: Bins | None,
    vocabulary: Vocabulary,
) -> Condensed | None:
    if not isinstance(source, Files | Engine) or rows.cluster is not None:
        return None
    named: dict[Any, tuple[str, Any]] = {key: (x.role, x.value) for key, x in wished.items()}
    for role, value in keys.items():
        named |= {(role, place): (role, x) for place, x in enumerate(key_columns(value, source))}
    if not all(isinstance(name, str) for _, name in named.values()):
        return None
    plan = Plan(named, bins, rows.score_order is not None)
    if isinstance(source, Engine):
        return source.condense(plan)
    if vocabulary.separator is not None:
        return None
    try:
        return stream(source, plan, may_be_ids=not vocabulary.expects_strays)
    except InputError as error:
        if "not a number" in str(error) and any(x.role == "y_score" for x in wished.values()):
            return None  # the whole column shows whether it holds grades
        raise


def whole_columns(
    rows: DataArguments,
    wished: Mapping[Any, ColumnRequest],
    keys: Mapping[str, Any],
    source: Source | None,
    vocabulary: Vocabulary,
) -> dict[Any, Column]:
    """By the keys of the wishes. A key's column goes by its role and its place."""
    labelled = [x for x in wished.values() if x.role in ("y_true", "y_pred")]
    is_plain = all(isinstance(x.value, str) for x in wished.values() if x.role not in PER_ROW)
    if isinstance(source, Files) and is_plain and not vocabulary.expects_strays:
        refuse_identifiers([source.column(x.role, x.value) for x in labelled])
    of_labels = partial(read_labels, separator=vocabulary.separator)
    readers: dict[str, Callable[[RawColumn], Column]] = {
        "y_true": of_labels,
        "y_pred": of_labels,
        "y_score": _read_score if rows.score_order is None else read_column,
        "cluster": read_clusters,
    }
    columns: dict[Any, Column] = {}
    for key, (role, value, model) in wished.items():
        is_anonymous = model is not None and not isinstance(value, str)
        with naming(role, f"{argument(role)}[{quoted(model)}]") if is_anonymous else nullcontext():
            columns[key] = _column(role, value, source, readers.get(role, read_numbers))
    for role, value in keys.items():
        for place, part in enumerate(key_columns(value, source)):
            columns[role, place] = read_column(given_for(role, part, source))
    require_same_rows(list(columns.values()))
    return columns


def _read_score(given: RawColumn) -> Column:
    try:
        return read_scores(given)
    except InputError as error:
        raise explain_words(error, given) from None


def require_same_rows(columns: list[Column]) -> None:
    first = columns[0]
    for column in columns:
        if column.rows != first.rows:
            raise InputError(
                f"The lengths differ: {first.given.name} has {counted(first.rows, 'row')} "
                f"and {column.given.name} has {column.rows:,}. Give one value per row."
            )
    require_one_index([column.given for column in columns])


def _column(
    role: str, value: Any, source: Source | None, read: Callable[[RawColumn], Column]
) -> Column:
    holds_labels = role in ("y_true", "y_pred", "cluster")
    if not names_several(value, source, holds_labels):
        return read(given_for(role, value, source))
    names = list(value)
    if len(set(names)) < len(names):
        raise InputError(f"{argument(role)} names a column twice: {listed(names)}.")
    parts = [given_for(role, name, source) for name in names]
    if len(parts) == 1:
        return read(parts[0])
    columns = [(read_switches if holds_labels else read_numbers)(part) for part in parts]
    if len({column.rows for column in columns}) > 1:
        raise InputError(f"The columns of {argument(role)}, {listed(names)}, differ in length.")
    require_one_index([column.given for column in columns])
    return replace(
        side_by_side(replace(columns[0].given, name=argument(role)), columns), names=names
    )


def require_one_index(given: list[RawColumn]) -> None:
    indexed = [one for one in given if instance_of(one.values, "pandas", "Series", "DataFrame")]
    indexed = [one for one in indexed if not one.is_joined]
    for other in indexed[1:]:
        if not other.values.index.equals(indexed[0].values.index):
            raise InputError(
                f"{indexed[0].name} and {other.name} have different pandas indexes, so their rows "
                "may not match. Align them with reindex, or pair them by position with to_numpy()."
            )
