"""The ways in which any result can be shown: as text, a page, tables or pictures."""

import inspect
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from fourfold._wording import argument, joined, listed, printable, quoted, suggestion
from fourfold._writing import as_path, write_text
from fourfold.display._canvas import Drawing
from fourfold.display._files import comma_separated, markdown
from fourfold.display._html import notebook_html, report_html
from fourfold.display._page import Page
from fourfold.errors import InputError
from fourfold.measures._registry import MeasureSpec, parse_measure

Pictures: TypeAlias = Mapping[str, Callable[..., Drawing]]


class Report(NamedTuple):
    page: Page
    kinds: Sequence[str] = ()  # of its plots
    sliders: Mapping[str, Any] | None = None


class Reported(ABC):
    @abstractmethod
    def _page(self, extras: Sequence[MeasureSpec], is_full: bool) -> Page:
        """With any `extras` among its measures. One that is not full is for a glance."""

    def _pictures(self) -> Pictures:
        return {}

    def _usual_kinds(self) -> Sequence[str]:
        """The plots of a report. The first is the default one."""
        return list(self._pictures())

    def _report(self, extras: Sequence[MeasureSpec]) -> Report:
        return Report(self._page(extras, True), self._usual_kinds())

    def report(
        self,
        path: str | os.PathLike[str],
        *,
        title: str | None = None,
        measures: Sequence[str] | None = None,
    ) -> Path:
        """Write one HTML file that explains this result, works offline and prints well.

        It has any `measures` that you name beside the usual ones. An earlier file is replaced only
        once the new one is whole. Returns the path.
        """
        target = as_path(path)
        names = [measures] if isinstance(measures, str) else measures
        page, kinds, sliders = self._report([*map(parse_measure, () if names is None else names)])
        page = page if title is None else replace(page, title=title)
        write_text(target, report_html(page, {x: self._drawing(x, {}) for x in kinds}, sliders))
        return target

    def _repr_html_(self) -> str:
        return notebook_html(self._page((), False))

    def _drawing(self, kind: object, options: Mapping[str, Any]) -> Drawing:
        pictures = self._pictures()
        kind = next(iter([*self._usual_kinds(), *pictures]), None) if kind is None else kind
        if not isinstance(kind, str) or kind not in pictures:
            raise InputError(
                f"This result has no plot {quoted(kind)}. It has {listed(pictures, most=20)}."
                + suggestion(kind, pictures)
            )
        known = list(inspect.signature(pictures[kind]).parameters)
        for name in (name for name in options if name not in known):
            raise InputError(f"The plot {kind!r} has no option {name}. It has {joined(known)}.")
        return pictures[kind](**options)

    def _save_table(self, path: Path, name: str | None, extras: Sequence[MeasureSpec]) -> None:
        page = self._page(extras, True)
        tables = {table.name: table for table in page.tables}
        if name is not None and name not in tables:
            raise InputError(f"This result has no table {quoted(name)}, only {listed(tables)}.")
        if is_markdown(path):
            write_text(path, markdown(page.facts, [tables[name]] if name else page.tables))
        else:
            write_text(path, comma_separated(tables[name or page.main]))


def is_markdown(path: Path) -> bool:
    if path.suffix.lower() not in (".md", ".csv"):
        raise InputError(f"{argument('table')} must end in .md or .csv; it is {printable(path)}.")
    return path.suffix.lower() == ".md"


class Plotted(Reported):
    def plot(self, ax: Any = None, *, kind: str | None = None, **options: Any) -> Any:
        """Draw this result on Matplotlib axes, or on new ones, and return the axes.

        The `kind` chooses among its plots; an unknown one gets an error that lists them.
        `docs/plots.md` shows each, with its options.
        """
        return self._drawing(kind, options).on(ax)
