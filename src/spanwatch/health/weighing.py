"""From each reading's force and angles to the ice on the wire."""

from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats
from spanwatch.health.sensors import Sensors, strings_of
from spanwatch.health.zeroing import Zero, ice_free, zero_sensors
from spanwatch.line.mechanics import Wires
from spanwatch.line.spans import Line
from spanwatch.physics import cable, strings
from spanwatch.physics.ice import ice_mass_kg_m, radial_ice_mm
from spanwatch.tables.flags import out_of_range
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import Timeline

MOMENTS = ("", "max_", "min_")
UNEVEN_DEG = 3
DRIFT_MM = 1
NEGATIVE_MM = -1.5
NO_TENSION = "no tension reading"
SWINGING = "the force swings widely, so the span may be galloping"
_WIDE_RANGE_MM = 3
_GALLOPING_SWING = 0.3  # of the mean force
_ASSUMED_TEMP_C = -3.0


class Weighing(NamedTuple):
    """The ice of each row, the least and most that its forces give, and what is doubtful."""

    ice_kg_m: Floats
    range_mm: tuple[Floats, Floats]
    wind_load_n_m: Floats
    flags: dict[str, Booleans]
    faults: dict[str, Booleans]
    """Reasons for giving no level, in order of precedence."""
    zeros: dict[str, Zero]


def column(table: Table, name: str) -> Floats:
    """Return a column with NaN for what is missing or impossible, or all NaN if it is absent."""
    values = table[name].to_numpy() if name in table.readable else np.full(len(table), np.nan)
    return np.where(out_of_range(name, values), np.nan, values)


def temperature_c(table: Table) -> Floats:
    """Return the air's temperature, or a usual icing one where it is not given."""
    return np.nan_to_num(column(table, "air_temp_c"), nan=_ASSUMED_TEMP_C)


def weigh(
    table: Table,
    line: Line,
    wires: Wires,
    sensors: Sensors,
    timeline: Timeline,
    saved: dict[str, Zero],
    may_zero: Booleans | bool,
) -> Weighing:
    """Invert the force now, or else the mean of the greatest and the least."""
    hung, lifts = strings_of(sensors, line, wires)
    temp, everything = temperature_c(table), np.arange(len(table))
    moments = [each for each in MOMENTS if f"{each}tension_n" in table.readable]
    force, across, along = (
        np.array([column(table, f"{each}{name}") for each in moments])
        for name in ("tension_n", "deflection_deg", "inclination_deg")
    )
    # A file may give its angles once, for all of its forces.
    across, along = (
        np.where(np.isnan(given), column(table, name), given)
        for given, name in ((across, "deflection_deg"), (along, "inclination_deg"))
    )
    verticals = strings.vertical_force_n(
        axial_force_n=force,
        deflection_deg=np.nan_to_num(across),
        inclination_deg=np.nan_to_num(along),
    )
    winds = np.abs(
        strings.wind_load_from_swing_n_m(
            vertical_force_n=verticals,
            deflection_deg=np.nan_to_num(across),
            string_weight_n=hung.weight_n,
            carried_m=hung.carried_m,
        )
    )

    def central(values: Floats) -> Floats:
        mean = (np.fmin.reduce(values) + np.fmax.reduce(values)) / 2
        return np.asarray(mean if moments[0] else np.where(np.isnan(force[0]), mean, values[0]))

    vertical, wind = central(verticals), central(winds)
    bare_n = hung.force_n(cable.weight_n_m(mass_kg_m=hung.wires.mass_kg_m), wind, temp, everything)
    free = ice_free(column(table, "air_temp_c"), np.fmax.reduce(np.abs(across)), timeline)
    names = (
        line.towers.select(pl.format("{} / {}", "line", "site")).to_series().gather(sensors.tower)
    )
    names = (
        names + (" / " + table["wire"].str.to_uppercase()).fill_null("")
        if "wire" in table
        else names
    )
    zeroing = zero_sensors(names, vertical - bare_n, free & may_zero, temp, timeline, saved)
    zero = np.where(hung.is_described, np.nan_to_num(zeroing.zero_n), zeroing.zero_n)

    masses = np.array(
        [
            hung.ice_kg_m(each - zero, own_wind, temp)
            for each, own_wind in zip(verticals, winds, strict=True)
        ]
    )
    mass, diameter = central(masses), hung.wires.diameter_m
    least, most, thickness = (
        radial_ice_mm(ice_mass_kg_m=each, diameter_m=diameter)
        for each in (np.fmin.reduce(masses), np.fmax.reduce(masses), mass)
    )
    is_weighed = ~np.isnan(mass)
    drift_limit = (
        cable.weight_n_m(mass_kg_m=ice_mass_kg_m(radial_ice_mm=DRIFT_MM, diameter_m=diameter))
        * hung.carried_m
    )
    flags = {
        "inclination taken as zero": np.isnan(along).all(axis=0),
        "deflection taken as zero": np.isnan(across).all(axis=0),
        "not zeroed": np.isnan(zeroing.zero_n),
        "heights unknown": ~hung.has_heights,
        "drift": np.abs(zeroing.drift_n) > drift_limit,
        "uneven ice: one span may carry double": (np.abs(along) > UNEVEN_DEG).any(axis=0),
        "wide range: the span may be moving": most - least > _WIDE_RANGE_MM,
    }
    faults = {
        "the method does not hold under uplift": lifts,
        NO_TENSION: np.isnan(vertical),
        "it needs string_weight_n and the heights, or an ice-free period to zero on": np.isnan(
            zero
        ),
        SWINGING: np.fmax.reduce(force) - np.fmin.reduce(force) > _GALLOPING_SWING * vertical,
        "sensor fault: the force is below the bare wire's": (thickness < NEGATIVE_MM)
        | (~is_weighed & (vertical - zero < bare_n)),
        "sensor fault: no plausible ice gives this force": ~is_weighed,
    }
    return Weighing(
        mass,
        (least, most),
        wind,
        {name: rows & is_weighed for name, rows in flags.items()},
        faults,
        zeroing.zeros,
    )
