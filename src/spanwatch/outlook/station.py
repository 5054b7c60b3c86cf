"""``spanwatch ice``: the ice at a weather station, on a flat surface and on a reference wire."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.episodes import as_datetime
from spanwatch.outlook.exposure import at_wires
from spanwatch.outlook.readings import NEEDED, Readings, complete, read_weather
from spanwatch.physics.accretion import CENTRAL, HIGH, LOW, Forcing, Ice, accrete
from spanwatch.physics.drizzle import LightIcing
from spanwatch.physics.forcing import icing
from spanwatch.physics.ice import radial_ice_mm
from spanwatch.tables.flags import as_text
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.timeline import LONGEST_FILL_H, Timeline, ticks_in

REFERENCE_DIAMETER_M = 0.02814
_BOUNDS = frozendict(radial_ice_mm=CENTRAL, radial_ice_low_mm=LOW, radial_ice_high_mm=HIGH)
_MOST_POINTS = 600


@dataclass(frozen=True)
class SiteIce:
    """One place's total of flat ice, and the peak on its wire."""

    site: str
    flat_ice_mm: float
    radial_ice_mm: float
    radial_ice_high_mm: float
    peak: datetime | None


@dataclass(frozen=True)
class StationIce:
    """The given rows with their ice. `time` and `worst` trace the site with the most, thinned."""

    table: pl.DataFrame = field(repr=False)
    source: str
    simulated: bool
    rows: int
    unknown: int
    sites: Sequence[SiteIce]
    time: Sequence[datetime] = field(repr=False)
    worst: Mapping[str, Sequence[float]] = field(repr=False)
    assumed: Sequence[str]
    not_assessed: Sequence[str]
    notes: Sequence[str]


def station_ice(
    weather: TableSource, *, fitted: LightIcing | None = None, options: ReadOptions | None = None
) -> StationIce:
    """Return, for each row, the flat ice gained in its interval and the radial ice at its end.

    The wire is 28 mm thick and 10 m up, lies across the wind, and carries no current. `fitted`
    replaces our constants for drizzle and mist.
    """
    readings = read_weather(table := open_table(weather, options))
    rows = readings.order
    timeline = Timeline(readings.time[rows], readings.series[rows])
    interval_h = readings.interval_h[rows]
    columns = {name: values[rows] for name, values in readings.columns.items()}
    complete(columns, timeline.ticks / ticks_in(1), interval_h)
    absent_h = np.maximum(timeline.steps / ticks_in(1) - interval_h, 0)
    absent_h[timeline.begins] = 0
    is_short = absent_h <= LONGEST_FILL_H + 1e-6
    hours = columns["known"] * (interval_h + absent_h * is_short)
    doubt = columns["in_doubt"] * interval_h + absent_h * ~is_short
    forcing, flat_mm_h, type_unknown = icing(
        at_wires({name: each[None] for name, each in columns.items()})[0],
        hours[None],
        doubt[None],
        fitted or LightIcing(),
    )
    spells = [
        slice(*ends)
        for ends in zip(timeline.begins, [*timeline.begins[1:], len(rows)], strict=True)
    ]
    radial = np.hstack(
        [_radial_ice_mm(Forcing._make(each[..., spell] for each in forcing)) for spell in spells]
    )
    flat, known = flat_mm_h[0] * interval_h, columns["known"] > 0

    def by_row(values: Floats) -> pl.Series:
        spread = np.full(len(table), np.nan)
        spread[rows[known]] = values[known].round(4)
        return pl.Series(spread, nan_to_null=True)

    lacking = as_text(
        ((words, rows[np.isnan(columns[name])]) for name, words in NEEDED.items()), len(table)
    )
    reason = ("no " + lacking.str.replace_all("; ", ", ", literal=True)).scatter(
        np.setdiff1d(np.arange(len(table)), rows), "no time, or that of another row"
    )
    marks = (
        ("bridged", rows[(columns["bridged"] > 0) | (is_short & (absent_h > 0.02))]),
        ("type unknown", rows[type_unknown[0]]),
    )
    results = {
        "flat_ice_gain_mm": by_row(flat),
        **{name: by_row(radial[bound]) for name, bound in _BOUNDS.items()},
        "reason": reason,
        "flags": as_text(marks, len(table)),
    }
    spells.sort(key=lambda spell: -radial[CENTRAL, spell].max())
    starts = np.arange(0, count := spells[0].stop - spells[0].start, -(-count // _MOST_POINTS))
    notes = [*readings.notes, "The wire starts bare at each site's first row."]
    if type_unknown.any():
        notes.append(
            f"Possible ice, type unknown, in {type_unknown.sum():,} rows: only the high bound"
            " counts it."
        )
    return StationIce(
        table=table.with_results(results),
        source=table.source,
        simulated=table.is_simulated,
        rows=len(table),
        unknown=len(table) - int(known.sum()),
        sites=[_site(readings, spell, flat, radial) for spell in spells],
        time=[as_datetime(each, readings.zoned) for each in readings.time[rows[spells[0]]][starts]],
        worst={
            name: np.maximum.reduceat(radial[bound, spells[0]], starts).round(3).tolist()
            for name, bound in _BOUNDS.items()
        },
        assumed=[
            "The wire is 28 mm thick, 10 m up, across the wind and without current",
            *readings.assumed,
        ],
        not_assessed=readings.not_assessed,
        notes=notes,
    )


def _radial_ice_mm(forcing: Forcing) -> Floats:
    bare = np.array([REFERENCE_DIAMETER_M])
    mass = accrete(forcing, bare, Ice(np.zeros((3, 1)), np.tile(bare, (3, 1))))[0].mass_kg_m[:, 0]
    return radial_ice_mm(ice_mass_kg_m=mass, diameter_m=REFERENCE_DIAMETER_M)


def _site(readings: Readings, spell: slice, flat: Floats, radial: Floats) -> SiteIce:
    rows, own = readings.order[spell], radial[:, spell]
    peak = (
        as_datetime(readings.time[rows[own[CENTRAL].argmax()]], readings.zoned)
        if own[CENTRAL].any()
        else None
    )
    return SiteIce(
        readings.table.series[int(rows[0])],
        float(np.nansum(flat[spell])),
        float(own[CENTRAL].max()),
        float(own[HIGH].max()),
        peak,
    )
