"""Fits the constants for drizzle and mist, and scores the ice model on measured ice."""

from dataclasses import astuple

import numpy as np
import polars as pl
from common import DATA, print_row
from scipy.optimize import least_squares

from spanwatch import read_table
from spanwatch.arrays import Floats
from spanwatch.episodes import runs
from spanwatch.learn.splits import HOUR
from spanwatch.outlook import station_ice
from spanwatch.physics import air, glaze
from spanwatch.physics.drizzle import LightIcing
from spanwatch.physics.galloping import WARNING_INDEX, galloping_index

_MEASURED = "measured"
_STORM_MM = 2.0
_LEVEL_1_MM = 0.5  # on a line designed for 10 mm


def daily(hours: pl.DataFrame, gain: pl.Series | Floats) -> Floats:
    days = (
        hours.with_columns(gain=gain)
        .fill_nan(None)
        .group_by("site", pl.col("time").dt.date(), maintain_order=True)
    )
    return days.agg(pl.col("gain").sum())["gain"].to_numpy()


def modelled(hours: pl.DataFrame, fitted: LightIcing) -> Floats:
    return daily(hours, station_ice(hours.drop(_MEASURED), fitted=fitted).table["flat_ice_gain_mm"])


def plain_fram(hours: pl.DataFrame) -> Floats:
    temp, humidity, wind, rain = (
        hours[name].to_numpy()
        for name in ("air_temp_c", "humidity_pct", "wind_speed_m_s", "precipitation_mm")
    )
    gain = glaze.fram_flat_ice_mm_h(
        precipitation_mm_h=rain,
        wet_bulb_c=air.wet_bulb_c(air_temp_c=temp, humidity_pct=humidity),
        wind_speed_m_s=wind,
    )
    return daily(
        hours,
        gain
        * hours["precipitation_type"]
        .is_in(["freezing_rain", "freezing_drizzle"])
        .fill_null(False)
        .to_numpy(),
    )


def fit(hours: pl.DataFrame) -> LightIcing:
    measured = daily(hours, hours[_MEASURED])
    best = least_squares(
        lambda each: modelled(hours, LightIcing(*each)) - measured,
        [0.2, 0.5, 0.03],
        bounds=(0, [2, 1, 1]),
        diff_step=0.02,
        xtol=1e-3,
    )
    return LightIcing(*best.x.round(3).tolist())


def flat_ice(hours: pl.DataFrame) -> None:
    print_row(
        "Daily flat ice",
        "Constants",
        "RMSE, mm",
        "Plain FRAM's",
        "Ratio",
        "Total over measured",
        header=True,
    )

    def show(name: str, fitted: LightIcing | None, ours: Floats, scored: pl.DataFrame) -> None:
        measured = daily(scored, scored[_MEASURED])
        error, baseline = (
            np.sqrt(np.mean((each - measured) ** 2)) for each in (ours, plain_fram(scored))
        )
        constants = ", ".join(map(str, astuple(fitted))) if fitted else ""
        print_row(
            name,
            constants,
            f"{error:.3f}",
            f"{baseline:.3f}",
            f"{error / baseline:.2f}",
            f"{ours.sum() / measured.sum():.2f}",
        )

    stations, crossed = hours.partition_by("site"), []
    for scored, other in zip(stations, reversed(stations), strict=True):
        crossed.append(modelled(scored, fitted := fit(other)))
        show(
            f"Fitted on {other['site'][0]}, scored on {scored['site'][0]}",
            fitted,
            crossed[-1],
            scored,
        )
    show("Both of those, pooled", None, np.concatenate(crossed), pl.concat(stations))
    show("Fitted on both, scored on the same", fitted := fit(hours), modelled(hours, fitted), hours)


def alarms(hours: pl.DataFrame) -> None:
    """A storm is a spell of measured ice, with breaks under three hours, of 2 mm or more."""
    winters = hours.height / (212 * 24)  # October to April at one station
    print_row("Alarm", "Weather codes", "Storms caught", "Alarm hours a winter", header=True)
    for codes, table in (
        ("with", hours),
        ("without", hours.drop("precipitation_type", "mixed_precipitation")),
    ):
        ice = station_ice(table.drop(_MEASURED)).table
        index = galloping_index(
            radial_ice_mm=ice["radial_ice_mm"].to_numpy(),
            normal_wind_m_s=ice["wind_speed_m_s"].to_numpy(),
        )
        kinds = {
            "0.5 mm of radial ice": ice["radial_ice_mm"].to_numpy() >= _LEVEL_1_MM,
            "The same on the high bound": ice["radial_ice_high_mm"].to_numpy() >= _LEVEL_1_MM,
            "A galloping index of 0.5": index >= WARNING_INDEX,
        }
        for name, alarm in kinds.items():
            caught = []
            for own in hours.with_columns(alarm=alarm).partition_by("site"):
                time, gain = (
                    own["time"].dt.epoch("s").to_numpy().astype(float),
                    own[_MEASURED].to_numpy(),
                )
                spells = (
                    (time >= start) & (time <= end)
                    for start, end in zip(*runs(time, gain > 0, HOUR), strict=True)
                )
                caught += [
                    own["alarm"].to_numpy()[during].any()
                    for during in spells
                    if gain[during].sum() >= _STORM_MM
                ]
            print_row(
                name, codes, f"{sum(caught)} of {len(caught)}", f"{alarm.sum() / winters:.0f}"
            )


if __name__ == "__main__":
    real = (
        read_table(DATA / "icing" / "station_hours.csv")
        .rename({"flat_ice_gain_mm": _MEASURED})
        .drop("flags")
    )
    flat_ice(real)
    print()
    alarms(real)
