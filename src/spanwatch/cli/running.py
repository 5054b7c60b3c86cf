"""The steps around every command's one call: check the outputs, run, write, print."""

import atexit
import functools
import gc
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Protocol
lazy import logging

from spanwatch.cli.options import Output
from spanwatch.files import check_output, write_text
from spanwatch.progress import announce
lazy from spanwatch.cli.terminal import print_blocks, progress_bar
lazy from spanwatch.cluster import on_cluster
lazy from spanwatch.report.results import summary, to_html, to_json
lazy from spanwatch.tables.write import check_table_name, write_table

if TYPE_CHECKING:
    import polars as pl

    from spanwatch.report.results import Result

    class WithTable(Result, Protocol):
        """A result that holds a table."""

        @property
        def table(self) -> pl.DataFrame: ...


_OBJECTS_BETWEEN_COLLECTIONS = 200_000


def run[Outcome: Result](
    work: Callable[[], Outcome],
    *,
    inputs: Sequence[Path | None],
    output: Output,
    out: Path | None = None,
    save: Callable[[Outcome, Path], None] | None = None,
    replaces: Path | None = None,
    streamed: Path | None = None,
    cluster: str | None = None,
) -> Outcome:
    """Do the work, and write nothing until all is ready. `out` may overwrite only `replaces`.

    `streamed` is a file that the work itself writes.
    """
    _spare_the_collector()
    as_json, report = output
    if out:
        check_output(out, others=inputs)
    if report:
        check_output(report, others=(*inputs, out, replaces))
    with progress_bar():
        result = work() if cluster is None else _on_cluster(work, cluster)
        announce("Writing")
        page = to_html(result) if report else ""
        if out and save:
            save(result, out)
        if report:
            write_text(report, page)
    if as_json:
        print(to_json(result))
    else:
        written = [f"Wrote {path}" for path in (streamed, out, report) if path]
        print_blocks([*summary(result), *([written] if written else [])])
    return result


def run_to_table(
    work: Callable[[], WithTable],
    *,
    inputs: Sequence[Path | None],
    output: Output,
    out: Path | None,
    cluster: str | None = None,
) -> None:
    """Run a command whose result holds a table."""
    if out:
        check_table_name(out)
    run(
        work,
        inputs=inputs,
        output=output,
        out=out,
        save=lambda result, path: write_table(result.table, path),
        cluster=cluster,
    )


@functools.cache
def _spare_the_collector() -> None:
    """Imports leave many lasting objects, and searching them is a quarter of a short run."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def _on_cluster[Outcome](work: Callable[[], Outcome], address: str) -> Outcome:
    logging.disable()  # Dask logs tracebacks for failures that we put in a sentence
    try:
        with on_cluster(address):
            return work()
    finally:
        logging.disable(logging.NOTSET)
