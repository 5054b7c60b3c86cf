"""Tower lists, monitors' exports and notebooks' tables, as their owners keep them."""

from datetime import date

import pandas as pd
import polars as pl
import pytest
from lines import towers

from spanwatch import SpanwatchError, inspect_table, read_table, write_table
from spanwatch.line.spans import read_line


@pytest.mark.parametrize(
    ("header", "cell", "degrees"),
    [
        ("Longitude", "79°24'36\"W", -79.41),
        ("Longitude", "W 79 24 36", -79.41),
        ("Longitude", "-0°30′", -0.5),
        ("Longitude", "79,41° E", 79.41),
        ("Longitude", "79°24.6'", 79.41),
        ("经度", "东经106度42分36秒", 106.71),
        ("Longitude (W)", "79.41", -79.41),
        ("Longitude (°W)", "-79.41", -79.41),
        ("Longitude (E/W)", "79.41", 79.41),
        ("Latitude (S)", "33:52:12", -33.87),
    ],
)
def test_coordinates_as_surveyors_write_them(header, cell, degrees):
    assert read_table(pl.DataFrame({header: [cell]})).item(0, 0) == pytest.approx(degrees)


@pytest.mark.parametrize("cell", ["45°61'", "45°E", "-45°N", "45.5°30'", "N45S"])
def test_a_coordinate_that_makes_no_sense_is_refused(cell):
    with pytest.raises(SpanwatchError, match=r"latitude.*is not a number"):
        read_line(towers().with_columns(latitude=pl.lit(cell)))


def test_a_tower_list_names_the_numbers_that_it_did_not_read():
    line = read_line(towers(**{"Height (m)": 24, "Ground level (m)": 300, "Remarks": "road"}))
    assert line.wires["elevation_m"].item() == 300
    assert [note.partition(". ")[0] for note in line.notes] == [
        'Not read from the line: "Height (m)"'
    ]


def test_a_chinese_monitors_headers_and_labels(read):
    text = "10分钟平均风速（m/s）,10分钟平均风向,综合悬挂载荷(kN),舞动状态\n"
    text += "8.5,270,21,舞动\n2.0,90,20,正常\n"
    assert read(text, "gbk").drop("flags").to_dict(as_series=False) == {
        "wind_speed_m_s": [8.5, 2],
        "wind_from_deg": [270, 90],
        "tension_n": [21_000, 20_000],
        "galloping": [True, False],
    }


def test_only_the_wind_may_name_the_minutes_that_it_is_averaged_over(read):
    table = read("10-min mean wind speed (kn),10 min rain (mm)\n10,1\n")
    assert table.columns == ["wind_speed_m_s", "10 min rain (mm)", "flags"]


def test_a_site_is_the_same_in_any_form_of_its_letters():
    sites = ["Ås 1", "A\u030as 1", "ÅＳ １", "Ås 1\0"]
    assert read_table(pl.DataFrame({"site": sites}))["site"].to_list() == ["Ås 1"] * 4


def test_a_file_that_opens_in_plain_letters_is_utf8(saved):
    rows = "station,date,kind,remark\n" + '"72219013874","2020-01-01","FM-15","CLR:00"\n' * 6000
    result = inspect_table(saved(f"{rows}Ås,2020-01-02,,\n"))
    assert (result.encoding, result.table["site"][-1]) == ("utf-8", "Ås")


def test_headers_that_look_like_patterns_pass_through(read):
    assert read("*,^a$,wind_ms\nx,y,3\n").row(0) == ("x", "y", 3, None)


def test_a_long_run_of_spaces_in_a_cell_is_refused_at_once(read):
    with pytest.raises(SpanwatchError, match="is not a number"):
        read(f"wind_ms\n1{' ' * 100_000}1\n")


def test_a_date_beyond_the_calendar_is_refused():
    days = pl.Series([0, 2**31 - 1]).cast(pl.Date)
    with pytest.raises(SpanwatchError, match=r"row 2.*years 1 and 9999"):
        read_table(pl.DataFrame({"time": days}))
    assert read_table(pl.DataFrame({"time": days[:1]}))["time"].item().date() == date(1970, 1, 1)


def test_a_pandas_column_is_read_and_a_pandas_table_written(tmp_path):
    wind = pd.Series([36.0], pd.to_datetime(["2025-01-10"]), name="wind_kmh")
    assert read_table(wind)["wind_speed_m_s"].item() == 10
    write_table(wind.to_frame(), tmp_path / "wind.csv")
    assert (tmp_path / "wind.csv").read_text() == "time,wind_kmh\n2025-01-10T00:00:00,36.0\n"
