"""The `fourfold` command."""

import signal
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from fourfold._version import __version__
from fourfold.cli._base_rate import base_rate
from fourfold.cli._compare import compare
from fourfold.cli._counts import counts
from fourfold.cli._darts import darts
from fourfold.cli._demo import demo
from fourfold.cli._evaluate import evaluate
from fourfold.cli._headers import command_line
from fourfold.cli._measures import measures
from fourfold.cli._sample_size import sample_size
from fourfold.cli._sequence import sequence
from fourfold.cli._table import table
from fourfold.cli._tally import tally
from fourfold.cli._threshold import threshold
from fourfold.cli._true_prevalence import true_prevalence


class _Command(TyperCommand):
    """A command that records its arguments, so that an error can suggest a longer command."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        command_line.set(["fourfold", str(self.name), *args])
        return super().parse_args(ctx, args)


app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,  # or usage errors would read the user's text as markup
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    *(evaluate, counts, threshold, compare, tally),
    *(base_rate, sequence, true_prevalence, sample_size, table, darts),
    *(measures, demo),
):
    app.command(cls=_Command)(command)


def _print_version(is_requested: bool) -> None:
    if is_requested:
        typer.echo(f"fourfold {__version__}")
        raise typer.Exit


@app.callback()
def fourfold(
    version: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    """How good is a classifier or a diagnostic test, and how sure can you be?

    Try `fourfold demo`. The exit status is 0 for success, 1 for a --require that failed, and 2
    for bad input or usage.
    """


def main() -> None:
    if hasattr(signal, "SIGPIPE"):  # a reader that stops early, as `head` does, is no error
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    app(prog_name="fourfold")
