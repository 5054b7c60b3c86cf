"""The ice that an outlook starts from: an earlier state, measured ice and recorded de-icings."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.episodes import as_datetime
from spanwatch.errors import InputError
from spanwatch.learn.splits import HOUR
from spanwatch.line.spans import EARTH, PHASE, Line
from spanwatch.outlook.hours import Start
from spanwatch.outlook.rows import KEYS
from spanwatch.outlook.state import FIGURES, RESTART_SCHEMA, EarlierState
from spanwatch.outlook.weather import Weather
from spanwatch.physics.accretion import Ice
from spanwatch.physics.ice import ice_mass_kg_m, radial_ice_mm
from spanwatch.tables.cells import quoted
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import open_table
from spanwatch.tables.timeline import LONGEST_FILL_H, seconds_of


class Starting(NamedTuple):
    """The start, the restarts that later runs must know of, and an account for users."""

    start: Start
    pending: pl.DataFrame
    notes: list[str]


def starting_ice(
    line: Line, weather: Weather, earlier: EarlierState | None, restarts: Sequence[pl.DataFrame]
) -> Starting:
    """Return the ice at the beginning of the weather's first hour."""
    begins = float(weather.time[0]) - HOUR
    shown = f"{as_datetime(begins, weather.readings.zoned):%Y-%m-%d %H:%M %Z}".strip()
    wires = line.wires.select(*KEYS, "diameter_m", "problem").with_row_index("row")
    bare_m = wires["diameter_m"].to_numpy()
    mass, diameter, unseen_h = (
        np.zeros((3, wires.height)),
        np.tile(bare_m, (3, 1)),
        np.zeros(wires.height),
    )
    notes = [f"The wires start bare at {shown}. --state carries ice from run to run."]
    if earlier:
        found = earlier.at(wires.with_columns(when=begins))
        has_state = found["first"].is_not_null().to_numpy()
        figures = found.select(FIGURES).to_numpy().T
        mass, diameter = np.nan_to_num(figures[:3]), np.fmax(figures[3:], bare_m)
        unseen_h = np.nan_to_num(np.maximum(begins - found["last"].to_numpy(), 0) / HOUR)
        notes = [f"The ice resumes from {earlier.path} at {shown}."]
        if new := int((~has_state & wires["problem"].is_null().to_numpy()).sum()):
            notes.append(f"{new:,} wires are not in the state, and start bare.")
        if (found["first"] > begins + HOUR).any():
            notes.append("The weather begins before the state does, so its earliest ice was taken.")

    known = pl.concat(
        [pl.DataFrame(schema=RESTART_SCHEMA), *([earlier.restarts] if earlier else []), *restarts]
    )
    known = (
        known.join(wires, list(KEYS), maintain_order="left")
        .unique(["row", "time"], keep="last", maintain_order=True)
        .sort("time", maintain_order=True)
    )
    past = (
        known.filter(pl.col("time") <= begins).unique("row", keep="last").with_columns(when="time")
    )
    if past.height:
        then = (
            earlier.at(past)
            if earlier
            else past.with_columns(
                pl.lit(None, pl.Float64).alias(name) for name in (*FIGURES, "first", "last")
            )
        )
        if stale := then.filter(pl.col("time") < pl.col("first") - LONGEST_FILL_H * HOUR).height:
            notes.append(
                f"Readings or de-icings of {stale:,} wires are older than the state, and were not"
                " used."
            )
        then = then.filter(
            (pl.col("time") >= pl.col("first") - LONGEST_FILL_H * HOUR).fill_null(True)
        )
        rows = then["row"].to_numpy()
        # What the earlier run grew or melted since then is added to what was measured.
        before = radial_ice_mm(
            ice_mass_kg_m=np.nan_to_num(then.select(FIGURES[:3]).to_numpy().T),
            diameter_m=bare_m[rows],
        )
        since = radial_ice_mm(ice_mass_kg_m=mass[:, rows], diameter_m=bare_m[rows]) - before
        thickness = np.maximum(then["radial_ice_mm"].to_numpy() + since, 0)
        mass[:, rows], diameter[:, rows] = (
            ice_mass_kg_m(radial_ice_mm=thickness, diameter_m=bare_m[rows]),
            bare_m[rows] + thickness / 500,
        )
        unseen_h[rows] = (
            np.maximum(begins - np.fmax(then["time"].to_numpy(), then["last"].to_numpy()), 0) / HOUR
        )
    unseen_h[unseen_h <= LONGEST_FILL_H] = 0
    if unseen_h.any():
        notes.append(
            f"Up to {unseen_h.max():,.0f} h with no weather lie between the last known ice and"
            " this run, so the bounds are wider."
        )
    pending = known.filter(pl.col("time") > begins)
    # A restart takes effect at an hour's end, and a later run must find it just there.
    hour = np.searchsorted(weather.time, pending["time"].to_numpy())
    pending = pending.with_columns(
        hour=hour, time=np.maximum(weather.time.take(hour, mode="clip"), pending["time"].to_numpy())
    )
    within = pending.filter(pl.col("hour") < len(weather.time))
    if late := pending.height - within.height:
        notes.append(f"Readings or de-icings of {late:,} wires come after the weather ends.")
    later = (
        within["row"].to_numpy().astype(np.int64),
        within["hour"].to_numpy(),
        within["radial_ice_mm"].to_numpy(),
    )
    return Starting(
        Start(Ice(mass, diameter), unseen_h, later), pending.select(RESTART_SCHEMA.names()), notes
    )


def de_icings(
    line: Line, records: Sequence[str], zoned: bool, timezone: str | None
) -> pl.DataFrame:
    """Read records of the form ``LINE[/SPAN[/earth]]@TIME``."""
    frames = [pl.DataFrame(schema=RESTART_SCHEMA)]
    names = [pl.concat_str(KEYS[:count], separator="/").str.to_lowercase() for count in (1, 2, 3)]
    for record in records:
        where, _, when = map(str.strip, record.rpartition("@"))
        by_line, by_span, by_wire = (name == where.lower() for name in names)
        wires = line.wires.filter(((by_line | by_span) & (pl.col("wire") == PHASE)) | by_wire)
        if wires.is_empty() or not when:
            example = f"{line.wires['line'][0]}/{line.wires['span'][0]}@2025-01-10T06:00Z"
            raise InputError(
                f"--deiced {quoted(record)} must name a line or a span, and a time, as in"
                f" {quoted(example)}."
            )
        stamp = open_table(pl.DataFrame({"time": [when]}), ReadOptions(timezone=timezone))
        if stamp.problems(["time"]) or stamp["time"].has_nulls():
            raise InputError(f"--deiced {quoted(record)}: give the time as in 2025-01-10T06:00Z.")
        frames.append(
            wires.select(KEYS).with_columns(
                time=_on_the_weathers_clock(stamp["time"], zoned, "--deiced")[0], radial_ice_mm=0.0
            )
        )
    return pl.concat(frames)


def measured(line: Line, latest: pl.DataFrame, zoned: bool, source: str) -> pl.DataFrame:
    """Give each sensor's last sound reading to the spans on both sides of its tower."""
    if latest.is_empty():
        raise InputError(
            f"{source}: no reading gives the ice at a tower of {line.source}. See why with:"
            " spanwatch health assess"
        )
    sensors = latest.select(
        wire=pl.when("is_earth").then(pl.lit(EARTH)).otherwise(pl.lit(PHASE)),
        tower=pl.concat_list(pl.col("tower").cast(pl.Int64) - 1, pl.col("tower").cast(pl.Int64)),
        time=pl.Series(_on_the_weathers_clock(latest["time"], zoned, source)),
        radial_ice_mm=pl.col("radial_ice_mm").clip(0),
    ).explode("tower", empty_as_null=False)
    # Of the sensors on a span that reported within its last hour, the worst counts.
    found = sensors.join(
        line.wires.select(*KEYS, pl.col("tower").cast(pl.Int64)), ["tower", "wire"]
    )
    fresh = found.filter(pl.col("time") >= pl.col("time").max().over(KEYS) - HOUR)
    return fresh.group_by(KEYS).agg(pl.col("time", "radial_ice_mm").max())


def _on_the_weathers_clock(stamps: pl.Series, zoned: bool, source: str) -> list[float]:
    seconds, has_zone = seconds_of(stamps)
    if has_zone != zoned:
        raise InputError(
            f"Of {source} and the weather, only one has stamps with a zone. Add --timezone."
        )
    return list(seconds.tolist())
