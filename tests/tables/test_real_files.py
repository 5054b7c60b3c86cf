"""Files as their publishers serve them, against totals worked out with the standard library."""

import csv
import json
import re
import statistics

import polars as pl
import pytest
from samples import REAL_DATA, needs_real_data

from spanwatch import ReadOptions, SpanwatchError, clean_table, inspect_table, read_table

pytestmark = needs_real_data
FORMATS = REAL_DATA / "formats"
KNOT = 1852 / 3600


def rows_of(name, skip=0, encoding="utf-8-sig", **dialect):
    lines = (FORMATS / name).read_text(encoding).splitlines()
    return list(csv.DictReader(lines[skip:], restval="", **dialect))


def numbers(rows, column):
    cells = (row[column].rstrip("sV").replace(",", ".") for row in rows)
    return [float(cell) for cell in cells if re.fullmatch(r"-?\d*\.?\d+", cell)]


def mean(rows, column):
    return statistics.fmean(numbers(rows, column))


def test_iem_asos():
    rows, table = rows_of(name := "iem_asos_JFK_2019-2020.csv"), read_table(FORMATS / name)
    routine = [row for row in rows if row["valid"].endswith(":51")]
    assert table.height == len(rows)
    assert table.filter(~pl.col("precipitation_partial"))[
        "precipitation_mm"
    ].sum() == pytest.approx(25.4 * sum(numbers(routine, "p01i")))
    assert table["air_temp_c"].mean() == pytest.approx((mean(rows, "tmpf") - 32) / 1.8)
    assert table["wind_speed_m_s"].mean() == pytest.approx(KNOT * mean(rows, "sknt"))
    assert (table["precipitation_type"] == "freezing_rain").sum() == sum(
        "FZRA" in row["wxcodes"] for row in rows
    )


def test_raw_metar_agrees_with_iems_decoding_of_it(read):
    rows = rows_of(name := "iem_asos_JFK_2019-2020.csv")
    ours = read("".join(f"{re.sub(r'\D', '', row['valid'])} {row['metar']}\n" for row in rows))
    theirs = read_table(FORMATS / name)
    assert ours["time"].equals(theirs["time"])
    for column, tolerance in (
        ("air_temp_c", 0.5),
        ("wind_speed_m_s", 0.01),
        ("cloud_base_m", 1),
        ("visibility_m", 20),
        ("pressure_hpa", 0.1),
    ):
        assert ((ours[column] - theirs[column]).abs() < tolerance).mean() > 0.995
    assert ours["precipitation_mm"].sum() == pytest.approx(
        theirs["precipitation_mm"].sum(), rel=0.01
    )


@pytest.mark.parametrize(
    ("name", "mm", "m_s", "celsius"),
    [
        ("noaa_lcd_v1_atlanta_2020.csv", 25.4, 0.44704, lambda value: (value - 32) / 1.8),
        ("noaa_lcd_v2_lincoln_2023.csv", 1, 1, float),
    ],
)
def test_noaa_lcd(name, mm, m_s, celsius):
    reports = [
        row for row in rows_of(name, encoding="cp1252") if row["REPORT_TYPE"] in ("FM-15", "FM-16")
    ]
    routine = [row for row in reports if row["REPORT_TYPE"] == "FM-15"]
    table = read_table(FORMATS / name)
    whole = table.filter(~pl.col("precipitation_partial"))
    assert table.height == len(reports)
    assert whole["precipitation_mm"].sum() == pytest.approx(
        mm * sum(numbers(routine, "HourlyPrecipitation"))
    )
    assert table["air_temp_c"].mean() == pytest.approx(
        celsius(mean(reports, "HourlyDryBulbTemperature"))
    )
    assert table["wind_speed_m_s"].mean() == pytest.approx(m_s * mean(reports, "HourlyWindSpeed"))
    hundredths = sum(
        int(found[1]) for row in routine if (found := re.search(r" I1(\d{3})", row["REM"]))
    )
    ice = table.get_column("flat_ice_gain_mm", default=pl.Series([0])).sum()
    assert ice == pytest.approx(0.254 * hundredths, abs=0.3)


def test_environment_canada():
    rows, table = rows_of(name := "eccc_hourly_vancouver_2017-02.csv"), read_table(FORMATS / name)
    assert table["wind_speed_m_s"].mean() == pytest.approx(mean(rows, "Wind Spd (km/h)") / 3.6)
    assert table["wind_from_deg"].sum() == 10 * sum(numbers(rows, "Wind Dir (10s deg)"))
    assert table["pressure_hpa"].mean() == pytest.approx(10 * mean(rows, "Stn Press (kPa)"))
    assert (table["precipitation_type"] == "freezing_rain").sum() == sum(
        "Freezing Rain" in row["Weather"] for row in rows
    )


def test_toa5():
    rows, table = rows_of(name := "toa5_promice_kpc_u.dat", 1)[2:], read_table(FORMATS / name)
    assert table["air_temp_c"].to_list() == numbers(rows, "Temperature_Avg")
    assert table["Temperature2_Avg"].to_list() == numbers(rows, "Temperature2_Avg")
    assert "latitude" not in table


def test_open_meteo():
    rows, table = rows_of(name := "open_meteo_berlin.csv", 3), read_table(FORMATS / name)
    assert table["wind_speed_m_s"].mean() == pytest.approx(
        mean(rows, "wind_speed_10m (km/h)") / 3.6
    )
    assert table["pressure_hpa"].to_list() == numbers(rows, "surface_pressure (hPa)")
    path = FORMATS / "open_meteo_toronto_imperial.json"
    hourly, table = json.loads(path.read_text())["hourly"], read_table(path)
    assert table["precipitation_mm"].sum() == pytest.approx(25.4 * sum(hourly["precipitation"]))
    assert (
        (table["precipitation_type"] == "freezing_drizzle").sum()
        == sum(code in (56, 57) for code in hourly["weather_code"])
        > 0
    )
    assert table["time"].dt.hour()[0] == 5


def test_national_weather_service():
    path = FORMATS / "nws_gridpoint_TAE_2022-02.json"
    grid, table = json.loads(path.read_text())["properties"], read_table(path)
    assert table["precipitation_mm"].sum() == pytest.approx(
        sum(each["value"] for each in grid["quantitativePrecipitation"]["values"])
    )
    assert table["wind_speed_m_s"].max() == pytest.approx(
        max(each["value"] for each in grid["windSpeed"]["values"]) / 3.6
    )
    assert table["flags"].count() == 0


def test_korean_headers_need_naming():
    rows = rows_of(name := "kma_asos_cp949.csv", encoding="cp949")
    assert re.search("--column.*CP949", inspect_table(FORMATS / name).notes[0])
    names = {"일시": "time", "기온": "air_temp", "풍향": "wind_from", "시정": "visibility"}
    table = read_table(FORMATS / name, ReadOptions(column=names))
    assert table["air_temp_c"].mean() == pytest.approx(mean(rows, "기온(°C)"))
    assert table["visibility_m"].mean() == pytest.approx(10 * mean(rows, "시정(10m)"))
    assert table["time"].count() == len(rows)


def test_inmet():
    rows = rows_of(name := "inmet_semicolon_decimal_comma_latin1.csv", 8, "latin1", delimiter=";")
    table = read_table(FORMATS / name)
    assert table["wind_speed_m_s"].mean() == pytest.approx(
        mean(rows, "VENTO, VELOCIDADE HORARIA (m/s)")
    )
    assert table["precipitation_mm"].sum() == pytest.approx(
        sum(numbers(rows, "PRECIPITAÇÃO TOTAL, HORÁRIO (mm)"))
    )
    assert table["time"].n_unique() == 366 * 24


def test_day_and_night_in_one_cell_are_refused():
    with pytest.raises(SpanwatchError, match="two values in one cell"):
        read_table(FORMATS / "guiyang_daily_gbk.csv")


@pytest.mark.parametrize("day", ["2019-02-06", "2016-03-24"])
def test_a_real_storms_peak_is_no_outlier(day):
    path = REAL_DATA / "icing" / "station_hours.csv"
    near = (pl.col("time").dt.date() - pl.lit(day).str.to_date()).dt.total_days().abs() <= 1
    storm, cleaned = (
        table.filter(near, site="KMSN")
        for table in (read_table(path), clean_table(path, "paper").table)
    )
    assert storm["flat_ice_gain_mm"].sum() > 3
    assert not storm["flags"].str.contains("spike|range").any()
    for name in "wind_speed_m_s", "wind_gust_m_s", "precipitation_mm", "air_temp_c":
        assert (cleaned[name] == storm[name]).all()


def test_real_gust_spikes_are_found_and_little_else():
    flags = read_table(REAL_DATA / "icing" / "icing_hours.csv")["flags"]
    assert 3 <= flags.str.contains("wind_gust_m_s spike").sum() < 20
    assert flags.count() < 0.01 * len(flags)
