"""Each publisher's conventions, on small files written here."""

import json
from datetime import UTC, datetime

import pytest

from spanwatch import ReadOptions, SpanwatchError, inspect_table

TOA5 = """"TOA5","Ridge 7","CR1000","1","Std.32","CPU:ice.CR1","1","Quarter"
"TIMESTAMP","RECORD","AirTC_Avg","RH","WS_ms_S_WVT","WindDir_D1_WVT","WS_ms_Max","Rain_mm_Tot","PTemp_C"
"TS","RN","Deg C","%","meters/second","Deg","meters/second","mm","Deg C"
"","","Avg","Smp","WVc","WVc","Max","Tot","Smp"
"2025-01-09 23:45:00",0,-1.5,97,6.1,350,9.4,0.2,4
"2025-01-09 24:00:00",1,"NAN",98,-7999,10,9.9,0.4,4
"2025-01-10 00:15:00",2,-1.7,98,6.5,5,9.1,0.1,4
"""


def metar(clock, remarks="", weather="-RA", kind=""):
    return f"{kind}KMSN {clock}Z 27010G20KT 3SM {weather} BKN004 M01/M02 A2992 RMK AO2 {remarks}\n"


def open_meteo(offset=0, **hourly):
    units = {"time": "iso8601", "wind_speed_10m": "km/h"}
    place = {"latitude": 39.7, "longitude": -105.0, "elevation": 1600, "utc_offset_seconds": offset}
    return place | {
        "hourly_units": {name: units.get(name, "°C") for name in hourly},
        "hourly": hourly,
    }


def test_toa5_reads_its_units_suffixes_and_blanks(read):
    table = read(TOA5 + TOA5.replace("Ridge 7", "Ridge 8"))
    columns = "site", "time", "air_temp_c", "wind_speed_m_s", "wind_from_deg", "wind_gust_m_s"
    assert table.select(columns).row(1) == ("Ridge 7", datetime(2025, 1, 10), None, None, 10, 9.9)
    assert table.select(columns).row(3) == (
        "Ridge 8",
        datetime(2025, 1, 9, 23, 45),
        -1.5,
        6.1,
        350,
        9.4,
    )


def test_a_loggers_daily_files_are_read_as_one_and_keep_their_line_numbers(read):
    assert read(TOA5 * 1000).height == 3000
    with pytest.raises(SpanwatchError, match=r'line 21, column "AirTC_Avg"'):
        read(TOA5 * 2 + TOA5.replace("-1.7", "cold"))


def test_a_total_stamped_at_midnight_counts_for_the_day_before(saved):
    days = inspect_table(saved(TOA5)).daily_precipitation_mm
    assert [(day.day, total) for day, total in days] == [(9, 0.6), (10, 0.1)]


def test_a_metars_month_comes_from_the_data_or_the_caller(read):
    january = datetime(2025, 1, 31, 5, 54, tzinfo=UTC)
    assert read("202501310554 " + metar("310554"))["time"].item() == january
    assert read("2025/01/31 05:54\n" + metar("310554"))["time"].item() == january
    times = read(metar("310554") + metar("010054"), month="2025-01")["time"]
    assert times.to_list() == [january, datetime(2025, 2, 1, 0, 54, tzinfo=UTC)]
    with pytest.raises(SpanwatchError, match="--month 2025-01"):
        read(metar("310554"))
    with pytest.raises(SpanwatchError, match="not on a day"):
        read(metar("310554"), month="2025-02")


def test_a_metar_decodes_and_a_trace_is_not_dry(read):
    row = read(metar("310554", "P0000\n    I1004 T10061017=", "-FZDZ"), month="2025-01").row(
        0, named=True
    )
    assert (row["precipitation_mm"], row["precipitation_trace"], row["precipitation_type"]) == (
        0,
        True,
        "freezing_drizzle",
    )
    assert row["flags"] == "precipitation_mm trace"
    names = "wind_speed_m_s", "air_temp_c", "cloud_base_m", "visibility_m", "flat_ice_gain_mm"
    assert [row[name] for name in names] == pytest.approx(
        [5.144, -0.6, 121.92, 4828.03, 1.016], abs=0.01
    )


@pytest.mark.parametrize("kinds", [("", "", ""), ("SPECI ", "SPECI ", "METAR ")])
@pytest.mark.parametrize("order", [1, -1])
def test_running_totals_are_not_summed(read, kinds, order):
    totals = zip(("310512", "310531", "310554"), ("P0002", "P0005", "P0007"), kinds, strict=True)
    table = read(
        "".join([metar(clock, total, kind=kind) for clock, total, kind in totals][::order]),
        month="2025-01",
    )
    assert table.sort("time")["precipitation_mm"].to_list() == pytest.approx([0.508, 0.762, 0.508])


def test_an_hour_without_its_routine_report_is_partial_and_a_dead_gauge_unknown(read):
    reports = (
        metar("310454", weather="BR")
        + metar("310531", "P0005")
        + metar("310654", "PNO", "BR")
        + metar("310754", "P0001")
    )
    table = read(reports, month="2025-01")
    assert table["precipitation_mm"].to_list() == [0, 1.27, None, 0.254]
    assert table["flags"][1] == "precipitation_mm partial hour"


def test_iem_takes_both_marks_of_a_trace_and_no_foreign_zero(read):
    rows = (
        "DSM,2025-01-10 05:54,32,0.0001\nDSM,2025-01-10 06:54,M,T\nEGLL,2025-01-10 05:50,41,0.00\n"
    )
    table = read("#DEBUG: Format Typ -> comma\nstation,valid,tmpf,p01i\n" + rows)
    assert table.select("air_temp_c", "precipitation_mm", "precipitation_trace").rows() == [
        (0, 0, True),
        (None, 0, True),
        (5, None, False),
    ]


def test_pressure_at_sea_level_is_taken_back_to_the_station(read, saved):
    text = "station,valid,tmpf,alti,elevation\nDEN,2025-01-10 05:53,30,29.92,1500\n"
    standard_atmosphere_hpa = pytest.approx(845.6, abs=0.2)
    assert read(text)["pressure_hpa"].item() == standard_atmosphere_hpa
    forecast = open_meteo(time=[1767225600], pressure_msl=[1013.25]) | {"elevation": 1500}
    assert read(json.dumps(forecast))["pressure_hpa"].item() == standard_atmosphere_hpa
    notes = inspect_table(saved(text.replace("elevation", "other"))).notes
    assert any("at sea level and no elevation" in note for note in notes)


def test_a_table_that_opens_with_raw_reports_is_still_a_table(read):
    text = "metar,station,valid,tmpf\nKMSN 100553Z 27010KT,MSN,2025-01-10 05:53,32\n"
    assert read(text).select("site", "air_temp_c").row(0) == ("MSN", 0)


def test_lcd_weather_that_is_split_or_unreadable_is_never_harmless(read):
    cells = "-FZ:8 RA:02 |FZRA |", "BL:5 SN:03 ||", "|12 |", "||"
    text = "STATION,DATE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyPresentWeatherType\n"
    text += "".join(f"7,2020-01-01T0{n}:52:00,FM-15,30,{cell}\n" for n, cell in enumerate(cells))
    assert read(text)["precipitation_type"].to_list() == ["freezing_rain", "none", None, "none"]


def test_lcd_keeps_standard_time_in_summer(read):
    text = "STATION,DATE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyStationPressure\n"
    text += "72219013874,2020-07-01T00:52:00,FM-15,77s,28.9\n"
    row = read(text, timezone="America/New_York").row(0, named=True)
    assert (row["time"], row["air_temp_c"]) == (datetime(2020, 7, 1, 5, 52, tzinfo=UTC), 25)


def test_one_offset_holds_across_a_change_of_the_clocks(saved):
    noons = open_meteo(
        -7 * 3600, time=["2026-03-07T12:00", "2026-03-09T12:00"], temperature_2m=[1, 2]
    )
    result = inspect_table(saved(json.dumps(noons)), ReadOptions(timezone="America/Denver"))
    assert result.table["time"].dt.hour().to_list() == [19, 19]
    assert (result.coverage.start.hour, result.coverage.end.hour) == (12, 13)


def test_a_forecast_that_ends_in_nulls_is_not_covered(spanwatch, saved):
    hours = open_meteo(time=[1767225600 + 3600 * n for n in range(3)], wind_speed_10m=[8, 9, None])
    assert "2 of 3 hours covered" in spanwatch("inspect", saved(json.dumps(hours))).out


def test_places_and_members_become_rows(read):
    values = {
        "time": ["2026-01-01T00:00"],
        "temperature_2m": [1],
        "temperature_2m_member01": [2],
        "temperature_850hPa": [-3],
        "temperature_850hPa_member01": [4],
    }
    table = read(json.dumps([open_meteo(**values), open_meteo(**values) | {"latitude": -40.5}]))
    assert sorted(table.select("site", "member", "air_temp_c", "warmest_aloft_c").rows()) == [
        (site, *member)
        for site in ("39.7N 105W", "40.5S 105W")
        for member in (("control", 1, -3), ("member01", 2, 4))
    ]


def test_open_meteo_csv_with_several_places_and_blocks(read):
    text = """\
location_id,latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
0,52.5,13.4,38.0,3600,Europe/Berlin,CET
1,48.1,11.6,520.0,0,GMT,GMT

location_id,time,temperature_2m (°F),wind_speed_80m (kn)
0,2026-01-01T00:00,32,NaN
0,2026-01-01T01:00,41,10
1,2026-01-01T01:00,50,0

location_id,time,temperature_2m_max (°F)
0,2026-01-01,41
"""
    table = read(text)
    assert table.select("elevation_m", "air_temp_c", "wind_height_m").rows() == [
        (38, 0, 80),
        (38, 5, 80),
        (520, 10, 80),
    ]
    assert table["time"].dt.hour().to_list() == [23, 0, 1]


def test_the_grid_shares_out_totals_and_repeats_states(read):
    def layer(unit, value):
        return {
            "uom": f"wmoUnit:{unit}",
            "values": [{"validTime": "2026-01-11T04:00:00+00:00/PT2H", "value": value}],
        }

    layers = {
        "temperature": layer("degC", -2),
        "quantitativePrecipitation": layer("mm", 3),
        "weather": layer("", [{"weather": "sleet"}, {"weather": "freezing_rain"}]),
    }
    table = read(json.dumps({"properties": layers}))
    assert table["time"].dt.hour().to_list() == [4, 5, 6]
    assert table.select("air_temp_c", "precipitation_mm", "precipitation_type").rows() == [
        (-2, None, None),
        (-2, 1.5, "freezing_rain"),
        (None, 1.5, "freezing_rain"),
    ]
