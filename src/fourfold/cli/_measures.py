"""`fourfold measures`"""

from typing import Annotated

import typer

from fourfold.cli import _options as options
from fourfold.cli._output import reporting, show, show_json
from fourfold.display._glossary import glossary, glossary_lines
from fourfold.measures._registry import EVERY_MEASURE, parse_measure


def measures(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help="Explain only these.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Explain the cells and the measures, and their other names."""
    with reporting():
        wanted = [parse_measure(name).measure.name for name in names or ()]
        chosen = [one for name in wanted for one in EVERY_MEASURE if one.name == name]
        entries = glossary(chosen or EVERY_MEASURE)
        if as_json:
            show_json(entries)
        else:
            show(glossary_lines(entries))
