"""``spanwatch inspect``"""

from typing import Any

from spanwatch.cli.options import AsJson, Files, OptionalTableOut, Report, reads_tables
from spanwatch.cli.running import run_to_table
lazy from spanwatch.tables.inspection import inspect_table


@reads_tables
def inspect(
    files: Files,
    options: Any,
    out: OptionalTableOut = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Show what was understood of a table; --out saves it in the vocabulary."""
    run_to_table(
        lambda: inspect_table(files, options), inputs=files, as_json=as_json, report=report, out=out
    )
