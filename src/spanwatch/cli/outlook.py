"""``spanwatch outlook``, ``ice`` and ``conductors``."""

from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from spanwatch import line, outlook
from spanwatch.cli.options import (
    BaseUrl,
    Cluster,
    Conductors,
    Files,
    Levels,
    OptionalTableOut,
    Output,
    TableOut,
    Zeros,
    reads_lines,
    reads_tables,
    shows_result,
)
from spanwatch.cli.running import run, run_to_table
from spanwatch.errors import InputError
from spanwatch.files import check_output
lazy from spanwatch.tables.write import check_table_name, write_table

EXIT_STATUSES = frozendict({"reached": 3, "not ruled out": 4})

app = Typer()


@app.command("outlook")
@shows_result
@reads_tables
@reads_lines
def outlook_command(
    line_file: Annotated[Path, Argument(metavar="LINE", help="A tower list or GeoJSON.")],
    options: Any,
    output: Output,
    line_options: Any,
    weather: Annotated[
        list[Path] | None,
        Argument(metavar="WEATHER", help="A weather table, or several to read as one."),
    ] = None,
    fetch: Annotated[bool, Option("--fetch", help="Get Open-Meteo's forecast instead.")] = False,
    out: Annotated[
        Path | None, Option(metavar="TABLE", help="A .csv, .parquet, .xlsx or .geojson to write.")
    ] = None,
    spans: Annotated[
        Path | None, Option(metavar="TABLE", help="Write each wire's peaks, the worst first.")
    ] = None,
    fail_at: Annotated[
        int | None,
        Option(
            metavar="LEVEL",
            help="Exit 3 at this level or a galloping warning; 4 if it cannot be ruled out.",
        ),
    ] = None,
    state: Annotated[
        Path | None, Option(metavar="FILE", help="Carry the ice from run to run in this file.")
    ] = None,
    readings: Annotated[
        Path | None, Option(metavar="FILE", help="Restart from measured ice or load cells.")
    ] = None,
    zeros: Zeros = None,
    deiced: Annotated[
        list[str] | None, Option(metavar="LINE[/SPAN]@TIME", help="Record a de-icing.")
    ] = None,
    model: Annotated[
        Path | None, Option("--model", metavar="MODEL", help="Add a galloping model's probability.")
    ] = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="Count this log's events caught and missed.")
    ] = None,
    levels: Levels = None,
    max_distance_km: Annotated[
        float, Option(metavar="KM", help="The farthest that a span may be from its weather.")
    ] = 50,
    lapse: Annotated[bool, Option(help="Cool the air with a span's altitude.")] = True,
    now: Annotated[str | None, Option(metavar="TIME", help="Run as if it were this time.")] = None,
    base_url: BaseUrl = None,
    cluster: Cluster = None,
) -> None:
    """Work out ice, tension, galloping and an action for every span and hour."""
    inputs = (line_file, *(weather or ()), readings, model, events, line_options.conductors)
    for number, path in enumerate(written := (state, zeros, out)):
        if path:
            check_output(path, others=(*inputs, *written[:number]))
    if spans:
        check_table_name(spans)
    result = run(
        lambda: outlook.run_outlook(
            line_file,
            weather or None,
            fetch=fetch,
            out=out,
            keep_table=False,
            fail_at=fail_at,
            state=state,
            readings=readings,
            zeros=zeros,
            deiced=deiced or (),
            model=model,
            events=events,
            levels=levels,
            max_distance_km=max_distance_km,
            lapse=lapse,
            now=_time(now),
            base_url=base_url,
            line_options=line_options,
            options=options,
        ),
        inputs=(*inputs, *written),
        output=output,
        cluster=cluster,
        out=spans,
        save=lambda result, path: write_table(result.spans, path),
        streamed=out,
    )
    raise Exit(EXIT_STATUSES.get(str(result.status), 0))


@app.command()
@shows_result
@reads_tables
def ice(files: Files, out: TableOut, options: Any, output: Output) -> None:
    """Add the flat and radial ice to each row of a station's weather."""
    run_to_table(
        lambda: outlook.station_ice(files, options=options),
        inputs=files,
        output=output,
        out=out,
    )


@app.command()
@shows_result
def conductors(output: Output, conductors: Conductors = None, out: OptionalTableOut = None) -> None:
    """List the conductors that a line can name."""
    run_to_table(
        lambda: line.list_conductors(conductors),
        inputs=(conductors,),
        output=output,
        out=out,
    )


def _time(given: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(given) if given else None
    except ValueError:
        raise InputError(f'--now "{given}" must be a time such as 2025-01-10T06:00Z.') from None
