"""``spanwatch inspect``"""

from typing import Any

from spanwatch.cli.options import Files, OptionalTableOut, Output, reads_tables, shows_result
from spanwatch.cli.running import run_to_table
lazy from spanwatch.tables.inspection import inspect_table


@shows_result
@reads_tables
def inspect(files: Files, options: Any, output: Output, out: OptionalTableOut = None) -> None:
    """Show what was understood of a table; --out saves it in the vocabulary."""
    run_to_table(lambda: inspect_table(files, options), inputs=files, output=output, out=out)
