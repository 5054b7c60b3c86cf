import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import hourly

from spanwatch import clean_table, inspect_table, read_table


def readings(**columns):
    rows = len(next(iter(columns.values())))
    return pl.DataFrame({"time": hourly(rows), **columns}, strict=False)


def flagged(table, flag):
    return read_table(table)["flags"].str.contains(flag).arg_true().to_list()


def test_flags_change_no_value():
    temps = [-2, -2.1, 25, -2.2, -2, 300, -2.4]
    table = read_table(readings(air_temp_c=temps))
    assert table["air_temp_c"].to_list() == temps
    assert table["flags"].to_list() == [
        None,
        None,
        "air_temp_c spike",
        None,
        None,
        "air_temp_c out of range",
        None,
    ]


def test_a_front_and_a_squall_are_no_spikes():
    assert flagged(readings(air_temp_c=[12, 12, 0, -1, -1]), "spike") == []
    gusts = [6, 6, 24, 7, 6]
    assert flagged(readings(wind_gust_m_s=gusts, wind_speed_m_s=[4, 4, 13, 5, 4]), "spike") == []
    assert flagged(readings(wind_gust_m_s=gusts, wind_speed_m_s=[4, 4, 3, 5, 4]), "spike") == [2]


def test_an_anemometer_at_zero_is_stuck_in_frost_and_calm_in_warmth():
    wind, drift = [7, 8, *[0] * 8, 9], np.linspace(0, 1, 11)
    assert flagged(readings(wind_speed_m_s=wind, air_temp_c=drift - 3), "stuck") == list(
        range(2, 10)
    )
    assert flagged(readings(wind_speed_m_s=wind, air_temp_c=drift + 9), "stuck") == []


@pytest.mark.parametrize(
    ("weather", "is_stuck"),
    [
        ({"humidity_pct": 70}, False),
        ({"dew_point_c": -9}, False),
        ({"humidity_pct": [70] * 17 + [97] * 8}, False),  # fog that forms once the wind has died
        ({"humidity_pct": 97}, True),
        ({"humidity_pct": 70, "precipitation_mm": [0] * 15 + [0.4] + [0] * 9}, True),
        ({"humidity_pct": 70, "radial_ice_mm": 3}, True),
        ({"precipitation_mm": 0}, True),  # cloud cannot be ruled out
    ],
)
def test_a_calm_frost_is_no_iced_anemometer(weather, is_stuck):
    table = readings(
        wind_speed_m_s=[5, 6] * 8 + [0] * 9, air_temp_c=np.linspace(-2, -5, 25), **weather
    )
    assert flagged(table, "wind_speed_m_s stuck") == (list(range(16, 25)) if is_stuck else [])


def test_steady_weather_in_a_forecast_is_not_a_stuck_sensor():
    frozen = readings(wind_speed_m_s=[5, 6, *[9] * 46], air_temp_c=np.linspace(-4, 0, 48))
    assert len(flagged(frozen, "wind_speed_m_s stuck")) == 46
    assert flagged(frozen.with_columns(modelled=True), "stuck") == []
    assert flagged(frozen[1:], "stuck") == []
    assert flagged(frozen.with_columns(air_temp_c=-2.0), "stuck") == []


def test_repeats_and_conflicts_go_by_the_whole_key():
    table = pl.DataFrame(
        {"time": hourly(1) * 5, "wire": list("ABAAC"), "tension_n": [1, 2, 1, 3, 1]}
    )
    assert (flagged(table, "repeated"), flagged(table, "conflicting")) == ([2], [0, 2, 3])


@given(st.integers(0, 999))
def test_flags_do_not_depend_on_the_order_of_rows(seed):
    random = np.random.default_rng(seed)
    wind = random.choice([0, 3, 30], 20, p=[0.3, 0.6, 0.1]).repeat(random.choice([1, 8], 20))
    sites = [
        readings(wind_speed_m_s=each, air_temp_c=random.normal(-3, 1, len(wind))).with_columns(
            site=pl.lit(site)
        )
        for site, each in (("a", wind), ("b", wind[::-1]))
    ]
    shuffled = pl.concat(sites).sample(fraction=1, shuffle=True, seed=seed)
    assert read_table(shuffled).sort("site", "time").equals(pl.concat(map(read_table, sites)))


def test_the_default_fills_three_hours_from_the_past_and_never_precipitation():
    holed = [1.0, None, None, None, None, 6]
    result = clean_table(readings(air_temp_c=holed, precipitation_mm=holed))
    assert result.table["air_temp_c"].to_list() == [1, 1, 1, 1, None, 6]
    assert (
        result.table["precipitation_mm"].to_list()
        == result.table["air_temp_c_original"].to_list()
        == holed
    )
    assert [(each.filled, each.still_missing) for each in result.changes] == [(3, 1), (0, 4)]


def test_the_papers_form_smooths_then_takes_six_days_mean_then_the_nearest():
    temps = [*np.sin(np.arange(200.0)), *[None] * 200]
    temps[20], temps[100] = 40.0, None
    result = clean_table(readings(air_temp_c=temps), "paper")
    cleaned = result.table["air_temp_c"]
    assert cleaned[20] == pytest.approx((temps[19] + temps[21]) / 2, abs=1e-6)
    assert cleaned[100] == pytest.approx(np.mean(temps[28:100] + temps[101:173]), abs=1e-6)
    assert cleaned[-1] == pytest.approx(temps[199], abs=1e-6)
    assert [(each.smoothed, each.filled, each.still_missing) for each in result.changes] == [
        (1, 201, 0)
    ]


def test_filling_a_bearing_crosses_north():
    assert (
        clean_table(readings(wind_from_deg=[350, None, 10]), "paper").table["wind_from_deg"][1] == 0
    )


@pytest.mark.parametrize("method", ["past", "paper"])
def test_nothing_is_carried_between_sites_or_into_test_rows(method):
    table = readings(air_temp_c=[1.0, None, None, None], site=["a", "a", "a", "b"])
    cleaned = clean_table(table, method, held_out=[False, False, True, False]).table
    assert cleaned["air_temp_c"].to_list() == [1, 1, None, None]


def test_inspect_finds_the_step_and_the_gaps(spanwatch):
    table = readings(air_temp_c=np.sin(np.arange(48.0))).filter(
        ~pl.int_range(48).is_between(10, 14)
    )
    coverage = inspect_table(table).coverage
    assert (
        coverage.step_s,
        coverage.gaps,
        coverage.gap_hours,
        coverage.longest_gaps[0].after.hour,
    ) == (3600, 1, 5, 9)
    table.rename({"air_temp_c": "Temp (°F)"}).write_csv("in.csv")
    assert "°F to °C" in spanwatch("inspect", "in.csv", "--out", "out.parquet").out
    assert pl.read_parquet("out.parquet").equals(read_table("in.csv"))
