"""Takes columns by their conventional headers when no flag names them."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

from fourfold._wording import argument, counted, joined, listed, quoted
from fourfold.cli._output import remark
from fourfold.errors import InputError
from fourfold.inputs._sources import Source, describe_columns, names_in, open_source
from fourfold.inputs.files._options import File
from fourfold.inputs.files._table import loosely
from fourfold.tallies._classes import tidied

_HEADERS = {
    "y_true": (
        "actual",
        "label",
        "y_true",
        "truth",
        "true_label",
        "ground_truth",
        "target",
        "outcome",
        "y",
    ),
    "y_pred": ("predicted", "prediction", "y_pred", "pred", "predicted_label"),
    "y_score": ("score", "y_score"),
    "y_proba": ("probability", "proba", "prob", "y_proba", "y_prob"),
}
_NEVER_ASSUMED = {"count": ("count",), "sample_weight": ("weight", "sample_weight")}


Named: TypeAlias = Mapping[str, str | list[str] | None]


def _taken(named: Named) -> set[str | None]:
    return {x for one in named.values() for x in (one if isinstance(one, list) else [one])}


def open_files(files: File, named: Named) -> Source:
    """The header is the row that has the named columns, or else the conventional ones."""
    has_output = any(named.get(role) for role in ("y_pred", "y_score", "y_proba"))
    roles = [x for x in _HEADERS if not (named["y_true"] if x == "y_true" else has_output)]
    likely = [header for role in roles for header in _HEADERS[role]]
    source = open_source(files, names_in(*named.values()), likely)
    assert source is not None
    return source


def with_prefixed(source: Source, named: Named, prefixes: Mapping[str, str | None]) -> Named:
    """The named columns, and those that begin with a prefix. A list of one becomes its name."""
    found, taken = dict(named), _taken(named)
    given = {role: prefix for role, prefix in prefixes.items() if prefix is not None}
    # The longest goes first, so that "tag_" leaves "tag_pred_" its columns.
    for role in sorted(given, key=lambda role: -len(given[role])):
        flag = f"{argument(role)}-prefix"
        if named[role]:
            raise InputError(f"{argument(role)} and {flag} conflict. Give one of them.")
        free = [x for x in source.columns if x not in taken]
        columns = [x for x in free if x.startswith(given[role])] or [
            x for x in free if x.casefold().startswith(given[role].casefold())
        ]
        if len(columns) < 2:
            raise InputError(
                f"{flag} {quoted(given[role])} finds {counted(len(columns), 'column')} in "
                f"{source.name}, where one per class is needed. {describe_columns(source.columns)}"
            )
        remark(f"Using {argument(role)} {listed(columns)}.")
        found[role] = columns
        taken.update(columns)
    for role, names in found.items():
        for column in names if isinstance(names, list) else ():
            source.find(role, column)
    return {role: x[0] if isinstance(x, list) and len(x) == 1 else x for role, x in found.items()}


def with_conventional(source: Source, named: Named) -> dict[str, str | list[str] | None]:
    """The named columns, and a conventional one for the actual classes and the output if needed."""
    taken = {*map(tidied, _taken(named))}
    free = [column for column in source.columns if tidied(column) not in taken]
    chosen: dict[str, str] = {}
    for roles, what in (
        (["y_true"], "the actual classes"),
        ([role for role in ("y_pred", "y_score", "y_proba") if role in named], "the predictions"),
    ):
        if all(named[role] is None for role in roles):
            found = [(role, column) for role in roles for column in _among(free, _HEADERS[role])]
            if len(found) != 1:
                doubt = (
                    f"could be any of {listed([x for _, x in found])}"
                    if found
                    else "have no usual header"
                )
                raise InputError(
                    f"In {source.name}, {what} {doubt}. Name the column with "
                    f"{joined(map(argument, roles), 'or')}. {describe_columns(source.columns)}"
                )
            chosen.update(found)
    if chosen:
        remark(f"Using {joined(f'{argument(role)} {quoted(x)}' for role, x in chosen.items())}.")
    for role, headers in _NEVER_ASSUMED.items():
        for column in _among(free, headers) if chosen and named[role] is None else ():
            remark(f"Not using the column {quoted(column)}; {argument(role)} would.")
    return {**named, **chosen}


def _among(columns: Sequence[str], headers: Sequence[str]) -> list[str]:
    return [column for column in columns if loosely(column) in headers]
