"""``spanwatch outlook``: reads the inputs, sweeps the wires, and gathers the result."""

import tempfile
from collections.abc import Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from spanwatch.episodes import as_datetime
from spanwatch.errors import InputError
from spanwatch.files import PathLike, check_output
from spanwatch.learn.splits import HOUR
from spanwatch.line.mechanics import Wires
from spanwatch.line.options import LineOptions
from spanwatch.line.spans import EARTH, Line, LineSource, read_line
from spanwatch.outlook import geojson, ranking
from spanwatch.outlook.blocks import Sweep
from spanwatch.outlook.details import gather_details
from spanwatch.outlook.exposure import LAPSE_K_PER_KM
from spanwatch.outlook.hours import Job
from spanwatch.outlook.motion import BUNDLE_WIDTH_M
from spanwatch.outlook.places import (
    GREATEST_DISTANCE_KM,
    NOWHERE,
    place_of_each_wire,
    places_to_fetch,
)
from spanwatch.outlook.readings import read_weather
from spanwatch.outlook.replay import events_on_lines, replay
from spanwatch.outlook.result import Outlook, Period
from spanwatch.outlook.rows import KEYS
from spanwatch.outlook.starting import de_icings, measured, starting_ice
from spanwatch.outlook.state import EarlierState, StateWriter
from spanwatch.outlook.weather import Weather, hourly
from spanwatch.physics.levels import WARNING_RANK, checked_thresholds
from spanwatch.progress import announce
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.write import check_table_name, write_batches
lazy from spanwatch.galloping.model import open_model
lazy from spanwatch.health.assessing import assess_on
lazy from spanwatch.outlook import learned
lazy from spanwatch.sources import Fetched, fetch_forecast, fetch_history

if TYPE_CHECKING:
    from spanwatch.galloping.model import ModelSource

FETCHED_PAST_DAYS = 2
_WESTMOST_ZONE_S = 12 * HOUR


def run_outlook(
    line: LineSource,
    weather: TableSource | None = None,
    *,
    fetch: bool = False,
    out: PathLike | None = None,
    keep_table: bool = True,
    fail_at: int | None = None,
    state: PathLike | None = None,
    readings: TableSource | None = None,
    zeros: PathLike | None = None,
    deiced: Sequence[str] = (),
    model: ModelSource | None = None,
    events: TableSource | None = None,
    levels: str | Sequence[float] | None = None,
    max_distance_km: float = GREATEST_DISTANCE_KM,
    lapse: bool = True,
    now: datetime | None = None,
    base_url: str | None = None,
    line_options: LineOptions | None = None,
    options: ReadOptions | None = None,
) -> Outlook:
    """Work out ice, tension, galloping and a level for every span and hour, and rank the lines.

    Parameters
    ----------
    weather, fetch
        A weather table, or else fetch Open-Meteo's forecast, from two days ago.
    out, keep_table
        Write the table to a file as it is made. With no file it is returned, unless not kept.
    fail_at
        The level that `status` is about.
    state
        A file that the ice is read from, if it exists, and written to.
    readings, zeros
        Measured ice or string forces to restart from, and the load cells' saved zeros.
    deiced
        Records such as ``"North@2025-01-10T06:00Z"`` or ``"North/12-13@..."``.
    lapse
        Whether air cools with height between the weather's altitude and the span's.
    """
    thresholds = checked_thresholds(levels)
    _check(weather is not None, fetch, fail_at, max_distance_km, out, state)
    announce("Reading")
    lines = read_line(line, line_options, options)
    fetched = (
        fetch_forecast(places_to_fetch(lines), past_days=FETCHED_PAST_DAYS, base_url=base_url)
        if fetch
        else None
    )
    others = None if readings is not None or fetch else lines.headers
    table = open_table(
        fetched.table if fetched else weather, None if fetch else options, other_headers=others
    )
    hours = hourly(read_weather(table))
    zoned = hours.readings.zoned
    if not hours.columns["known"].any():
        raise InputError(
            f"{table.source}: no hour has a temperature, a wind and a precipitation. Fill them in;"
            " dry is 0."
        )
    place, notes = place_of_each_wire(lines, hours.readings, max_distance_km)
    earlier = EarlierState(state, zoned) if state and Path(state).exists() else None
    restarts = [de_icings(lines, deiced, zoned, options.timezone if options else None)]
    if readings is not None:
        assessment, latest = assess_on(
            readings, lines, zeros, thresholds, options, other_headers=None
        )
        restarts.insert(0, measured(lines, latest, zoned, assessment.source))
        notes.append(
            f"Measured ice from {assessment.source} restarts {restarts[0].height:,} wires."
        )
    starting = starting_ice(lines, hours, earlier, restarts)
    trained = None if model is None else open_model(model)
    if trained:
        learned.check_features(trained, hours)
        notes += ["The model learned from simulated rows."] * trained.origin.simulated
    logged = None if events is None else events_on_lines(events, lines, hours)

    period, first_ranked = _period(hours, now or datetime.now(UTC))
    job = Job(
        Wires.of(lines.wires),
        (lines.wires["wire"] == EARTH).to_numpy(),
        place,
        hours,
        starting.start,
        thresholds,
        LAPSE_K_PER_KM * lapse,
        trained,
    )
    problem = pl.col("problem").fill_null(
        pl.when(pl.Series(place == NOWHERE)).then(pl.lit("no weather near it"))
    )
    named = lines.wires.select(*KEYS, problem, "indicative", "rating_a").rechunk()
    alarm_level, as_map = (
        fail_at or WARNING_RANK,
        bool(out and Path(out).suffix.lower() in geojson.SUFFIXES),
    )
    simulated = lines.simulated or table.is_simulated
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep(
            job,
            named,
            first_ranked,
            StateWriter(Path(scratch)) if state else None,
            thresholds[alarm_level - 1] if logged else None,
        )
        parts = sweep.tables(wanted=not as_map and (keep_table or bool(out)))
        marked = (part.with_columns(simulated=True) if simulated else part for part in parts)
        if out and not as_map:
            write_batches(marked, out, rows=named.height * period.hours)
        kept = list(marked)
        wires = ranking.ranked(pl.concat(sweep.summaries, rechunk=True))
        if out and as_map:
            geojson.write_geojson(lines, wires, simulated, out)
        if state and sweep.state:
            sweep.state.write(state, named, earlier, starting.pending, zoned)

    status, reason = ranking.status_at(fail_at, wires, period) if fail_at else (None, None)
    if bridged := int(wires["bridged_hours"].to_numpy().max()):
        notes.append(f"Up to {bridged:,} h in short gaps of the weather were bridged.")
    return Outlook(
        table=pl.concat(kept) if kept else None,
        spans=geojson.public_spans(wires),
        source=lines.source,
        weather="Open-Meteo" if fetched else table.source,
        simulated=simulated,
        period=period,
        thresholds=thresholds,
        lines=ranking.line_outlooks(wires, hours.members > 1),
        exposure=ranking.most_exposed(wires),
        replay=replay(sweep.alarms, *logged, lines, hours, alarm_level) if logged else None,
        fail_at=fail_at,
        status=status,
        status_reason=reason,
        details=gather_details(job, lines, wires),
        assumed=[*lines.assumed, *hours.readings.assumed, *_assumed(lines, hours, lapse)],
        not_assessed=[*lines.not_assessed, *hours.readings.not_assessed],
        notes=[
            *lines.notes,
            *hours.readings.notes,
            *starting.notes,
            *notes,
            *((fetched.credit, fetched.terms) if fetched else _credits(table.cells.format)),
        ],
    )


def fetch_for_line(
    line: TableSource,
    period: tuple[str, str] | None = None,
    *,
    options: ReadOptions | None = None,
    **asked: Any,
) -> Fetched:
    """Fetch the forecast along a line, or its history for a `period`. Near spans share a place.

    The other arguments are those of `fetch_forecast` or `fetch_history`.
    """
    places = places_to_fetch(read_line(line, LineOptions(only_places=True), options))
    return fetch_history(places, *period, **asked) if period else fetch_forecast(places, **asked)


def _check(
    has_weather: bool,
    fetch: bool,
    fail_at: int | None,
    max_distance_km: float,
    out: PathLike | None,
    state: PathLike | None,
) -> None:
    if has_weather == fetch:
        raise InputError("Give a weather file or --fetch" + (", not both." if fetch else "."))
    if fail_at is not None and not 1 <= fail_at <= 6:
        raise InputError(f"--fail-at must be a level from 1 to 6; got {fail_at}.")
    if not max_distance_km > 0:
        raise InputError(f"--max-distance-km must be above zero; got {max_distance_km}.")
    if out:
        check_table_name(out, also=geojson.SUFFIXES)
    if state:
        check_output(state, others=(out,))


def _period(weather: Weather, now: datetime) -> tuple[Period, int]:
    time, zoned = weather.time, weather.readings.zoned
    if zoned and now.tzinfo is None:
        raise InputError("--now needs a zone, as in 2025-01-10T06:00Z, since the weather has one.")
    seconds = now.replace(tzinfo=now.tzinfo or UTC).timestamp()
    ahead = int((time > seconds).sum())
    # On a clock of unknown zone, any hour that could still be ahead is ranked.
    slack = _WESTMOST_ZONE_S if now.tzinfo and not zoned else 0
    first = int(np.searchsorted(time, seconds - slack, side="right")) if ahead else 0
    start, end, ranked_from = (as_datetime(time[each], zoned) for each in (0, -1, first))
    return Period(start, end, len(time), ahead, ranked_from, weather.members), first


def _assumed(line: Line, weather: Weather, lapse: bool) -> list[str]:
    columns, has_heights = weather.readings.columns, weather.readings.places["elevation_m"].count()
    assumed = {
        "All wind crosses the span where it has no direction": np.isnan(
            columns["wind_from_deg"]
        ).any(),
        "Tension is for the mean wind, for want of gusts": np.isnan(columns["wind_gust_m_s"]).all(),
        f"Air cools by {LAPSE_K_PER_KM} °C a kilometre above the weather's altitude": lapse
        and has_heights
        and line.wires["elevation_m"].count(),
        "Spans have the weather's own temperature, as it gives no altitude": not has_heights
        and line.wires["elevation_m"].count(),
        f"A bundle is {BUNDLE_WIDTH_M} m wide": (line.wires["bundle"] > 1).any(),
        "Ice is even along each section; uneven ice sags more than is shown": True,
    }
    return [text for text, holds in assumed.items() if holds]


def _credits(format_name: str) -> list[str]:
    return ["Weather data by Open-Meteo.com, CC BY 4.0"] * ("Open-Meteo" in format_name)
