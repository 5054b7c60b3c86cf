"""``spanwatch simulate …``"""

import json
from datetime import datetime
from pathlib import Path
from typing import Annotated

from typer import Option, Typer

from spanwatch.cli.options import AsJson, Seed, TableOut
from spanwatch.files import check_output
from spanwatch.simulation import LINE_TOWERS, PAPER_ROWS, PAPER_SAMPLES
lazy from spanwatch.cli.terminal import print_blocks, progress_bar
lazy from spanwatch.simulation import simulate_galloping, simulate_health, simulate_line
lazy from spanwatch.tables.write import check_table_name, write_table

app = Typer(no_args_is_help=True, help="Make up records from the physics, to try the product on.")


@app.command()
def galloping(
    out: TableOut,
    rows: Annotated[int, Option(metavar="N", help="How many rows to make.")] = PAPER_ROWS,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write hourly monitor records of the same shape as the galloping paper's."""
    check_table_name(out)
    check_output(out)
    table = simulate_galloping(rows, seed)
    write_table(table, out)
    positives, sites = int(table["galloping"].cast(int).sum()), table["site"].n_unique()
    if as_json:
        print(json.dumps({"simulated": True, "rows": rows, "positives": positives, "sites": sites}))
    else:
        print_blocks(
            [
                f"Wrote {rows:,} simulated rows from {sites} towers to {out};"
                f" {positives / rows:.1%} gallop."
            ]
        )


@app.command()
def line(
    out: Annotated[Path, Option(metavar="DIR", help="The folder for its files.")],
    rows: Annotated[int, Option(metavar="N", help="How many towers to make.")] = LINE_TOWERS,
    seed: Seed = 0,
    start: Annotated[
        datetime | None,
        Option(
            formats=["%Y-%m-%d"], metavar="DATE", help="The forecast's first day, if not today."
        ),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Write a tower list, the forecast of an ice storm, and load cells' readings."""
    paths = simulate_line(rows, seed, start and start.date()).write(out)
    if as_json:
        print(json.dumps({"simulated": True, "towers": rows, "files": list(map(str, paths))}))
    else:
        print_blocks([[f"Wrote simulated rows to {path}" for path in paths]])


@app.command()
def health(
    out: Annotated[
        Path, Option(metavar="DIR", help="The folder for its files, or the name of its table.")
    ],
    rows: Annotated[int, Option(metavar="N", help="How many samples to make.")] = PAPER_SAMPLES,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write sensors, drawn pictures and levels, in the shares of the line-health paper."""
    with progress_bar():
        made = simulate_health(out, rows, seed)
    if as_json:
        files = [str(made.samples), str(made.line)]
        print(json.dumps({"simulated": True, "rows": rows, "files": files}))
    else:
        print_blocks(
            [f"Wrote {rows:,} simulated samples to {made.samples}, and their line to {made.line}"]
        )
