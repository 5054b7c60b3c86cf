"""``spanwatch serve`` and ``backup``."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from spanwatch.cli.options import Levels, reads_lines, reads_tables
from spanwatch.errors import InputError
lazy import spanwatch.service as service

_USUAL_DATABASE = "spanwatch.db"

Database = Annotated[
    str,
    Option(metavar="URL", envvar="SPANWATCH_DATABASE", help="A SQLite file, or postgresql://..."),
]

app = Typer()


@app.command()
@reads_tables
@reads_lines
def serve(
    options: Any,
    line_options: Any,
    line: Annotated[
        Path | None, Option("--line", metavar="LINE", help="A tower list, or GeoJSON.")
    ] = None,
    demo: Annotated[bool, Option("--demo", help="Replay a simulated storm instead.")] = False,
    database: Database = _USUAL_DATABASE,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="0 takes a free one.")] = 8000,
    workers: Annotated[int, Option(min=1, metavar="N", help="Over 1 needs PostgreSQL.")] = 1,
    fetch: Annotated[
        bool, Option("--fetch", help="Get Open-Meteo's forecast every three hours.")
    ] = False,
    model: Annotated[
        Path | None,
        Option("--model", metavar="MODEL", help="A galloping model to alert and score by."),
    ] = None,
    health_model: Annotated[
        Path | None, Option(metavar="MODEL", help="A health model to grade pictures by.")
    ] = None,
    levels: Levels = None,
    alert_at: Annotated[int, Option(metavar="LEVEL", help="The least level that alerts.")] = 2,
    webhook: Annotated[
        list[str] | None,
        Option(metavar="URL", envvar="SPANWATCH_WEBHOOK", help="Send each alert's changes here."),
    ] = None,
    rate_limit: Annotated[
        int, Option(min=1, metavar="N", help="Requests a minute for each token.")
    ] = 12_000,
    base_url: Annotated[
        str | None, Option(metavar="URL", help="Another server for --fetch.")
    ] = None,
) -> None:
    """Take live readings, raise alerts, and show every span on a dashboard."""
    if demo == bool(line):
        raise InputError("Give --line LINE or --demo" + (", not both." if demo else "."))
    if demo and (fetch or workers > 1):
        raise InputError("--demo brings its own forecast and database. Drop --fetch and --workers.")
    settings = service.Settings(
        line=line or Path(),
        database=database,
        host=host,
        port=port,
        workers=workers,
        fetch=fetch,
        base_url=base_url,
        model=model,
        health_model=health_model,
        levels=levels,
        alert_at=alert_at,
        webhooks=tuple(dict.fromkeys(webhook or ())),
        rate_limit=rate_limit,
        line_options=line_options,
        options=options,
    )
    (service.serve_demo if demo else service.serve)(settings)


@app.command()
def backup(
    out: Annotated[Path, Option(metavar="FILE", help="The copy to write.")],
    database: Database = _USUAL_DATABASE,
) -> None:
    """Copy the service's SQLite database, even while it runs."""
    service.back_up(database, out)
    print(f"Wrote {out}")
