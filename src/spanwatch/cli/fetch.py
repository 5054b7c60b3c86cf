"""``spanwatch fetch …``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option, Typer

from spanwatch import outlook, sources
from spanwatch.cli.options import (
    BaseUrl,
    Keywords,
    Output,
    TableOut,
    reads_tables,
    sharing,
    shows_result,
)
from spanwatch.cli.running import run_to_table
from spanwatch.errors import InputError

app = Typer(
    no_args_is_help=True,
    help="Get weather from a service. Open-Meteo's free use is non-commercial.",
)

At = Annotated[
    list[str] | None, Option(metavar="LAT,LON", help="A place in degrees; repeat it for more.")
]
Line = Annotated[
    Path | None,
    Option("--line", metavar="LINE", help="A tower list or GeoJSON, to get the weather along it."),
]
First = Annotated[str, Option("--from", metavar="DATE", help="The first day, in UTC.")]
Last = Annotated[str, Option("--to", metavar="DATE", help="The last day, which is included.")]


def service_options(
    base_url: BaseUrl = None,
    cache: Annotated[bool, Option(help="Use a recent answer to the same request.")] = True,
    timeout: Annotated[
        float,
        Option(min=0.1, max=3600, metavar="SECONDS", help="How long to wait for a silent server."),
    ] = 60,
) -> Keywords:
    """Gather the options that say how to ask a service."""
    return {"base_url": base_url, "use_cache": cache, "timeout_s": timeout}


asks_a_service = sharing(service_options, "service")


@app.command()
@shows_result
@reads_tables
@asks_a_service
def forecast(
    out: TableOut,
    options: Any,
    output: Output,
    service: Keywords,
    at: At = None,
    line: Line = None,
    days: Annotated[int, Option(metavar="N", help="Days ahead, today included.")] = 7,
    past_days: Annotated[
        int, Option(metavar="N", help="Days before today, for the ice that is there already.")
    ] = 0,
    ensemble: Annotated[
        bool, Option("--ensemble", help="Get every member of an ensemble.")
    ] = False,
    weather_model: Annotated[
        str | None, Option(metavar="NAME", help="One of Open-Meteo's models.")
    ] = None,
) -> None:
    """Get Open-Meteo's hourly forecast. A paid key goes in SPANWATCH_OPEN_METEO_KEY."""
    run_to_table(
        lambda: _at_or_along(
            at,
            line,
            options,
            None,
            days=days,
            past_days=past_days,
            ensemble=ensemble,
            weather_model=weather_model,
            **service,
        ),
        inputs=(line,),
        output=output,
        out=out,
    )


@app.command()
@shows_result
@reads_tables
@asks_a_service
def history(
    first: First,
    last: Last,
    out: TableOut,
    options: Any,
    output: Output,
    service: Keywords,
    at: At = None,
    line: Line = None,
) -> None:
    """Get Open-Meteo's hourly reanalysis, from 1940 to five days ago."""
    run_to_table(
        lambda: _at_or_along(at, line, options, (first, last), **service),
        inputs=(line,),
        output=output,
        out=out,
    )


@app.command()
@shows_result
@asks_a_service
def asos(
    station: Annotated[str, Argument(metavar="STATION", help="An airport's code, such as KMSN.")],
    first: First,
    last: Last,
    out: TableOut,
    output: Output,
    service: Keywords,
) -> None:
    """Get an airport's reports, with measured ice, from the Iowa Environmental Mesonet."""
    run_to_table(
        lambda: sources.fetch_asos(station, first, last, **service),
        inputs=(),
        output=output,
        out=out,
    )


def _at_or_along(
    at: list[str] | None,
    line: Path | None,
    options: Any,
    period: tuple[str, str] | None,
    **asked: Any,
) -> sources.Fetched:
    if bool(at) == bool(line):
        raise InputError("Give either --at LAT,LON or --line LINE.")
    if line:
        return outlook.fetch_for_line(line, period, options=options, **asked)
    return (
        sources.fetch_history(at or [], *period, **asked)
        if period
        else sources.fetch_forecast(at or [], **asked)
    )
