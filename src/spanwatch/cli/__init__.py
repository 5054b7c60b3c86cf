"""The command line: parse, call one function, print. Heavy imports wait until a command runs."""

import io
import sys
from pathlib import Path
from typing import Annotated
lazy from importlib.metadata import version

import typer

from spanwatch.cli import fetch, galloping, health, inspect, outlook, serve, simulate
from spanwatch.cli.options import AsJson
from spanwatch.errors import SpanwatchError
lazy from spanwatch.cli.terminal import print_blocks, print_error, progress_bar
lazy from spanwatch.demo import run_demo
lazy from spanwatch.report.outlook_summaries import ranking
lazy from spanwatch.report.results import to_json
lazy from spanwatch.report.wording import SIMULATED, verdict

BAD_INPUT = 2

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.add_typer(outlook.app)
app.add_typer(health.app, name="health")
app.command()(inspect.inspect)
app.add_typer(fetch.app, name="fetch")
app.add_typer(galloping.app, name="galloping")
app.add_typer(serve.app)
app.add_typer(simulate.app, name="simulate")


def _print_version(asked: bool) -> None:
    if asked:
        print(f"spanwatch {version('spanwatch')}")
        raise typer.Exit


@app.callback()
def spanwatch(
    _: Annotated[
        bool,
        typer.Option(
            "--version", help="Print the version.", callback=_print_version, is_eager=True
        ),
    ] = False,
) -> None:
    """Tell which spans of an overhead line will ice up and gallop."""


@app.command()
def demo(
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for its files.")] = Path(
        "spanwatch-demo"
    ),
    as_json: AsJson = False,
) -> None:
    """Run the whole product on a simulated winter, offline."""
    with progress_bar():
        result = run_demo(out)
    if as_json:
        print(to_json(result))
        return
    held_out = result.training.held_out
    print_blocks(
        [
            *(f"{path} was there already, and was used as it is." for path in result.inputs_kept),
            "The demo ran these commands. Edit the input files, and run them again:",
            ["  " + command for command in result.commands],
            SIMULATED,
            ranking(result.outlook, 5),
            f"The galloping model: {verdict(held_out.scores, held_out.events)}",
            [f"The {what} is {path}" for what, path in result.pages.items()],
        ]
    )


def main() -> None:
    """Run the command line. Expected failures print their message, and no traceback."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # a name may have letters that the terminal lacks
    try:
        app(prog_name="spanwatch")
    except SpanwatchError as error:
        print_error(str(error))
        sys.exit(BAD_INPUT)
