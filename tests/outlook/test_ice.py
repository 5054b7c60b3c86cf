"""What the weather puts on a wire, through the whole outlook."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from lines import RAIN, towers, weather
from samples import REAL_DATA, needs_real_data

from spanwatch import SpanwatchError, read_table
from spanwatch.outlook import run_outlook, station_ice
from spanwatch.physics.ice import ice_mass_kg_m


def hours(*spells, line=None, **named):
    return run_outlook(towers() if line is None else line, weather(*spells), **named).table


def last_mass(table, column="radial_ice_mm"):
    return ice_mass_kg_m(radial_ice_mm=table[column][-1], diameter_m=0.02814)


def test_freezing_rain_follows_jones_with_fram_as_the_low_bound():
    last = hours((10, RAIN)).row(-1, named=True)
    assert (
        last["radial_ice_mm"],
        last["radial_ice_low_mm"],
        last["radial_ice_high_mm"],
    ) == pytest.approx((12.992, 5.879, 12.992), abs=0.005)
    assert (last["level"], last["level_high"], last["cause"]) == (5, 5, "ice")


def test_only_the_wind_across_the_span_counts_and_it_grows_with_height():
    assert hours((1, RAIN | {"precipitation_mm": 1.0, "wind_from_deg": 180.0}))["radial_ice_mm"][
        0
    ] == pytest.approx(0.354, abs=1e-3)
    higher = hours((1, RAIN), line=towers(attachment_height_m=30 + 4.279))["radial_ice_mm"][0]
    assert higher == pytest.approx(
        hours((1, RAIN | {"wind_speed_m_s": 5 * 1.1922}))["radial_ice_mm"][0], abs=2e-3
    )


@pytest.mark.parametrize(("wind", "mass", "low"), [(0.0, 0.817, 0.817), (9.0, 1.832, 0.428)])
def test_wet_snow(wind, mass, low):
    table = hours(
        (
            10,
            {
                "air_temp_c": 0.5,
                "wind_speed_m_s": wind,
                "precipitation_mm": 2.0,
                "precipitation_type": "snow",
            },
        )
    )
    assert (last_mass(table), last_mass(table, "radial_ice_low_mm")) == pytest.approx(
        (mass, low), abs=1.5e-3
    )


def test_munsterland_2005_lies_in_the_reported_range():
    snow = {
        "air_temp_c": 0.3,
        "wind_speed_m_s": 10.0,
        "precipitation_mm": 1.5,
        "precipitation_type": "wet_snow",
    }
    assert 2.9 < last_mass(hours((20, snow))) < 7.5


def test_quebec_1998_passes_any_design():
    last = hours((80, RAIN | {"precipitation_mm": 1.25}), line=towers(design_ice_mm=45)).row(
        -1, named=True
    )
    assert (last["radial_ice_mm"], last["radial_ice_low_mm"], last["level"]) == pytest.approx(
        (54.3, 30.2, 6), abs=0.1
    )


@pytest.mark.parametrize(
    "kind",
    [
        {"precipitation_type": "snow"},
        {"precipitation_type": "ice_pellets"},
        {"precipitation_type": None, "warmest_aloft_c": -4.0},
    ],
)
def test_dry_snow_raises_no_alarm(kind):
    table = hours(
        (
            24,
            {
                "air_temp_c": -4.0,
                "precipitation_mm": 3.0,
                "wind_speed_m_s": 10.0,
                "visibility_m": 200.0,
            }
            | kind,
        )
    )
    assert table.select("radial_ice_high_mm", "level_high", "galloping_alert").unique().rows() == [
        (0, 0, "none")
    ]


def test_an_unknown_type_raises_only_the_high_bound_and_says_so():
    result = run_outlook(towers(), weather((10, RAIN)).drop("precipitation_type"))
    worst = result.lines[0].worst
    assert (worst.level, worst.level_high, worst.why_higher) == (0, 5, "possible ice, type unknown")
    assert (
        hours((10, RAIN | {"precipitation_type": None, "warmest_aloft_c": 2.0}))["level"][-1] == 5
    )


def test_a_span_in_cloud_gathers_rime_that_humidity_alone_does_not_give():
    windy = {"air_temp_c": -5.0, "humidity_pct": 99.0, "wind_speed_m_s": 15.0, "elevation_m": 200.0}
    ridge = towers(elevation_m=900)
    assert hours((24, windy | {"cloud_base_m": 400.0}), line=ridge)["radial_ice_mm"][-1] > 4
    assert hours((24, windy | {"cloud_base_m": 1400.0}), line=ridge)["radial_ice_high_mm"][-1] == 0


def test_rain_in_the_valley_freezes_on_the_ridge():
    rain = (
        5,
        {
            "air_temp_c": 2.0,
            "precipitation_mm": 2.0,
            "precipitation_type": "rain",
            "elevation_m": 200.0,
        },
    )
    assert hours(rain, line=towers(elevation_m=900))["level"][-1] > 1
    assert hours(rain, line=towers(elevation_m=900), lapse=False)["radial_ice_mm"][-1] == 0


def test_ice_outlasts_the_rain_then_melts_at_its_heat_balance():
    table = hours((8, RAIN), (24, {}), (6, {"air_temp_c": 3.0, "humidity_pct": 90.0}))
    ice = table["radial_ice_mm"]
    assert ice[31] == ice[7] == pytest.approx(10.39, abs=0.01)
    assert last_mass(table[:32]) - last_mass(table[:33]) == pytest.approx(0.443, rel=0.03)
    assert (table["flags"][32], ice[-1]) == ("shedding likely", 0)


def test_enough_current_keeps_the_wire_clearer():
    needed = hours((6, RAIN))["anti_icing_current_a"][0]
    assert hours((6, RAIN), line=towers(bundle=2))["anti_icing_current_a"][0] == pytest.approx(
        2 * needed, abs=1
    )
    assert hours((6, RAIN), line=towers(current_a=needed + 1)).select("level", "level_high").row(
        -1
    ) == (0, 2)
    assert hours((6, RAIN), line=towers(current_a=0.9 * needed))["level"][-1] >= 2


def test_short_gaps_are_bridged_and_long_ones_are_unknown():
    whole, holed = weather((12, RAIN)), {"wind_speed_m_s": None}
    for short in (
        pl.concat([whole[:4], whole[7:]]),
        weather((4, RAIN), (3, RAIN | holed), (5, RAIN)),
    ):
        table = run_outlook(towers(), short).table
        assert table["radial_ice_mm"].equals(hours((12, RAIN))["radial_ice_mm"])
        assert table["flags"].to_list() == [None] * 4 + ["bridged"] * 3 + [None] * 5
    table = hours((2, RAIN), (6, holed), (2, {}), (12, {"air_temp_c": 8.0}))
    assert table[2:8].select("level", "galloping_alert", "cause", "radial_ice_mm")[
        1:
    ].unique().rows() == [(None, None, "unknown: no wind", 2.598)]
    assert table["radial_ice_high_mm"][9] == pytest.approx(2.598 + 3)
    assert (table["radial_ice_low_mm"][9], table["radial_ice_high_mm"][-1]) == (0, 0)


@given(st.sampled_from([5, 10, 30, 60, 120, 180, 360]))
def test_any_step_gives_the_same_ice(minutes):
    rows = weather((720 // minutes, RAIN | {"precipitation_mm": 2.54 * minutes / 60}))
    rows = rows.with_columns(
        time=pl.col("time").first() + timedelta(minutes=minutes) * (pl.int_range(pl.len()) + 1)
    )
    assert run_outlook(towers(), rows).table["radial_ice_mm"].to_list() == pytest.approx(
        1.2992 * np.arange(1, 13), abs=2e-3
    )
    assert station_ice(rows).table["radial_ice_mm"][-1] == pytest.approx(12 * 1.2992, abs=2e-3)


@given(st.integers(0, 9999))
def test_bounds_keep_their_order_in_any_weather(seed):
    random = np.random.default_rng(seed)
    choices = {
        "air_temp_c": [-12.0, -2.0, 0.4, 4.0, None],
        "wind_speed_m_s": [0.0, 6.0, 30.0],
        "precipitation_mm": [0.0, 0.2, 8.0],
        "precipitation_type": ["none", "snow", "rain", "freezing_fog", "freezing_rain", None],
        "visibility_m": [0.0, 300.0, 20_000.0, None],
    }
    spells = [
        (
            int(random.integers(1, 8)),
            {name: values[random.integers(len(values))] for name, values in choices.items()},
        )
        for _ in range(10)
    ]
    table = hours((1, {}), *spells)
    assert (
        (table["radial_ice_low_mm"] >= 0)
        & table.select(
            pl.col("radial_ice_mm").is_between("radial_ice_low_mm", "radial_ice_high_mm")
        ).to_series()
    ).all(ignore_nulls=False)
    assert (table["level"] <= table["level_high"]).all()
    assert table["level"].is_null().equals(table["cause"].str.starts_with("unknown"))


def test_station_ice_keeps_the_rows_and_their_order():
    rows = pl.concat(
        [
            weather((3, RAIN)).with_columns(site=pl.lit("a")),
            weather((2, {}), (1, {"air_temp_c": None})).with_columns(site=pl.lit("b")),
        ]
    ).reverse()
    table = station_ice(rows).table
    assert table.select(rows.columns).equals(rows)
    assert table["flat_ice_gain_mm"].to_list() == [
        None,
        0,
        0,
        *[pytest.approx(2.54 * 0.5875, abs=1e-3)] * 3,
    ]
    assert table["reason"][0] == "no temperature"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda rows: rows.rename({"wind_speed_m_s": "Wind"}), 'no unit given.*--unit "Wind=m/s"'),
        (lambda rows: rows.drop("precipitation_mm"), "no column gives precipitation_mm"),
        (lambda rows: rows.gather_every(24), "at least every 6 h"),
        (lambda rows: rows.with_columns(air_temp_c=None), "no hour has a temperature"),
    ],
)
def test_weather_that_physics_cannot_use_is_explained(change, message):
    with pytest.raises(SpanwatchError, match=message):
        run_outlook(towers(), change(weather((72, {}))))


@needs_real_data
def test_madisons_drizzle_of_february_2019_reaches_the_levels():
    rows = read_table(REAL_DATA / "icing" / "station_hours.csv").filter(
        pl.col("time").dt.to_string().is_between(pl.lit("2019-02-05 12"), pl.lit("2019-02-08 12")),
        site="KMSN",
    )
    first_night = pl.col("time").dt.day() == 6
    assert rows.filter(first_night, pl.col("time").dt.hour() > 1)["precipitation_mm"].sum() == 0
    station = station_ice(rows.drop("flat_ice_gain_mm")).table
    assert (
        0.4
        < station.filter(first_night)["flat_ice_gain_mm"].sum()
        / rows.filter(first_night)["flat_ice_gain_mm"].sum()
        < 1.6
    )
    table = run_outlook(towers(design_ice_mm=10), rows).table
    assert table.filter(first_night)["level"].max() >= 1
    assert "warning" in table["galloping_alert"]
