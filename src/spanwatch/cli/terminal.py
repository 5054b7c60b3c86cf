"""Prints summaries, errors and progress. Users' text is never read as markup or control codes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.table import Table
from rich.text import Text
lazy from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

from spanwatch.progress import watched_by
from spanwatch.report.document import Block, Grid, Note

_WIDTH_IN_A_FILE = 400


def print_blocks(blocks: Sequence[Block | list[str]]) -> None:
    """Print each block, or list of lines, as a paragraph."""
    console = Console(width=None if sys.stdout.isatty() else _WIDTH_IN_A_FILE)
    for number, block in enumerate(blocks):
        if number:
            console.print()
        match block:
            case Grid():
                with console.capture() as table:
                    console.print(_table(block))
                print("\n".join(line.rstrip() for line in table.get().splitlines()))
            case Note():
                console.print(Text(_printable(block.text), "yellow"))
            case str():
                console.print(Text(_printable(block)))
            case list():
                print("\n".join(map(_printable, block)))


def print_error(message: str) -> None:
    """Print a message on standard error."""
    print("\n".join(map(_printable, message.split("\n"))), file=sys.stderr)


@contextmanager
def progress_bar() -> Iterator[None]:
    """Show the work inside the block on standard error, if that is a terminal."""
    console = Console(stderr=True)
    if not console.is_terminal:
        yield
        return
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True) as bar:
        only = bar.add_task("Starting", total=None)
        # A bar that reaches its total stops its clock, and more work may follow.
        with watched_by(
            lambda task, done, total: bar.update(
                only, description=task, completed=done, total=total + 0.01
            )
        ):
            yield


def _table(grid: Grid) -> Table:
    table = Table(box=None, show_header=bool(grid.headers), pad_edge=False)
    for header in grid.headers or ("", ""):
        table.add_column(Text(_printable(header)), overflow="fold")
    for row in grid.rows:
        table.add_row(*(Text(_printable(cell)) for cell in row))
    return table


def _printable(text: str) -> str:
    return "".join(letter if letter.isprintable() else "?" for letter in text)
