"""Chooses the columns that no flag names, and says which it chose."""

import shlex
from collections.abc import Mapping, Sequence
from contextvars import ContextVar
from typing import NoReturn

from fourfold._wording import argument, counted, joined, listed, quoted
from fourfold.cli._layouts import HEADERS, PLAIN_HEADERS, Layout, Named, among
from fourfold.cli._output import remark
from fourfold.errors import InputError
from fourfold.inputs._arguments import OUTPUTS
from fourfold.inputs._join import Join, Joined
from fourfold.inputs._lookup import Source, describe_columns
from fourfold.inputs._saved_counts import cell_columns, looks_like_matrix
from fourfold.inputs._sources import names_in, open_source
from fourfold.inputs.files._options import File
from fourfold.tallies._classes import tidied

_NEVER_ASSUMED = {"count": ("count",), "sample_weight": ("weight", "sample_weight")}
_PREDICTED_CLASS = ".pred_class"  # of tidymodels, whose probabilities begin in the same way

# The command as it was typed, to offer it again with more flags.
typed: ContextVar[Sequence[str]] = ContextVar("typed", default=())


def _taken(named: Named) -> set[str | None]:
    return {x for one in named.values() for x in (one if isinstance(one, list) else [one])}


def _lacks_output(named: Named) -> bool:
    return not any(named.get(role) for role in ("y_pred", "y_score", "y_proba"))


def open_files(files: File | Join, named: Named) -> Source:
    """The header is the row that has the named columns, or else the conventional ones."""
    roles = [x for x in PLAIN_HEADERS if (not named[x] if x == "y_true" else _lacks_output(named))]
    likely = [header for role in roles for header in PLAIN_HEADERS[role]]
    source = open_source(files, names_in(*named.values()), likely)
    assert source is not None
    return source


def prefixed(source: Source, role: str, prefix: str, taken: set[str | None]) -> list[str]:
    """The columns that begin so, one for each class."""
    flag = f"{argument(role)}-prefix"
    columns = [x for x in source.starting_with(prefix) if x not in taken and x != _PREDICTED_CLASS]
    if len(columns) < 2:
        raise InputError(
            f"{flag} {quoted(prefix)} finds {counted(len(columns), 'column')} in {source.name}, "
            f"where one per class is needed. {describe_columns(source.columns)}"
        )
    remark(f"Using {argument(role)} {listed(columns)}.")
    return columns


def with_prefixed(source: Source, named: Named, prefixes: Mapping[str, str | None]) -> Named:
    """The named columns, and those that begin with a prefix. A list of one becomes its name."""
    found, taken = dict(named), _taken(named)
    given = {role: prefix for role, prefix in prefixes.items() if prefix is not None}
    # The longest goes first, so that "tag_" leaves "tag_pred_" its columns.
    for role in sorted(given, key=lambda role: -len(given[role])):
        if named[role]:
            flag = argument(role)
            raise InputError(f"{flag} and {flag}-prefix conflict. Give one of them.")
        found[role] = columns = prefixed(source, role, given[role], taken)
        taken.update(columns)
    for role, names in found.items():
        for column in names if isinstance(names, list) else ():
            source.find(role, column)
    return {role: x[0] if isinstance(x, list) and len(x) == 1 else x for role, x in found.items()}


def with_conventional(source: Source, named: Named, needs_scores: bool = False) -> Named:
    """The named columns, and those of the actual classes and the predictions if they lack."""
    if named["y_true"] and not _lacks_output(named):
        return named
    taken = {*map(tidied, _taken(named))}
    columns = source.distinct_columns() if isinstance(source, Joined) else source.columns
    free = [column for column in dict.fromkeys(columns) if tidied(column) not in taken]
    layout = Layout(source, free, named, needs_scores)
    own = [column for column in free if column not in source.from_folders]
    chosen = _plain(own, named, needs_scores) or _plain(free, named, needs_scores)
    if chosen is None:
        _refuse_counts(source)
        chosen = layout.guess()
    elif better := layout.instead_of(chosen):
        chosen = better
    else:
        _say_unused(layout, chosen)
    if layout.doubt:
        _refuse_doubt(source, layout.doubt, chosen)
    shown = (
        f"{argument(x)} {listed(y) if isinstance(y, list) else quoted(y)}"
        for x, y in chosen.items()
    )
    remark(f"Using {joined(shown)}.")
    for role, headers in _NEVER_ASSUMED.items():
        for column in among(free, headers) if named[role] is None else ():
            remark(f"Not using the column {quoted(column)}; {argument(role)} would.")
    return {**named, **chosen}


def _plain(free: list[str], named: Named, needs_scores: bool) -> Named | None:
    """One column with a plain header for each need. This comes first, so that it never changes."""
    outputs = ["y_pred", "y_score", "y_proba"]
    if named.get("y_confidence") or needs_scores:
        outputs = outputs[:1] if named.get("y_confidence") else outputs[1:]
    chosen: dict[str, str] = {}
    for roles, is_needed in ((["y_true"], not named["y_true"]), (outputs, _lacks_output(named))):
        found = [(x, y) for x in roles for y in among(free, PLAIN_HEADERS[x]) if ":" not in y]
        if is_needed and len(found) != 1:
            return None
        chosen.update(found if is_needed else ())
    return chosen


def _say_unused(layout: Layout, chosen: Named) -> None:
    if len(used := [role for role in OUTPUTS if role in chosen]) != 1:
        return
    for role in ("y_proba", "y_confidence") if used == ["y_pred"] else ("y_pred",):
        for column in among(layout.free, HEADERS[role]):
            both = _flags({used[0]: chosen[used[0]], role: column})
            remark(f"Not using the column {quoted(column)}; {both} would.")


def _flags(chosen: Named) -> str:
    pairs = ((x, z) for x, y in chosen.items() for z in (y if isinstance(y, list) else [y]))
    return " ".join(argument(role, column) for role, column in pairs)


def _refuse_doubt(source: Source, doubt: str, chosen: Named) -> NoReturn:
    advice = f"Name the columns with {joined(map(argument, ('y_true', *OUTPUTS[:3])), 'or')}."
    if chosen and typed.get():
        advice = f"If this is right, run: {shlex.join(typed.get())} {_flags(chosen)}"
    raise InputError(f"In {source.name}, {doubt}. {describe_columns(source.columns)} {advice}")


def _refuse_counts(source: Source) -> None:
    if isinstance(source, Joined):
        return
    if cell_columns(source):
        raise InputError(
            f"{source.name} holds counts, not rows. Use: fourfold counts FILE --by COL"
        )
    if looks_like_matrix(source):
        raise InputError(
            f"{source.name} looks like a confusion matrix, not rows. If its rows are the actual "
            f"classes, run: fourfold counts {shlex.quote(source.name)} --rows actual"
        )
