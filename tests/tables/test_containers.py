"""Workbooks, JSON, gzip, several files as one, and the limits on all of them."""

import gzip
import io
import json
import zipfile
from datetime import datetime, time

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from samples import cold_and_windy

from spanwatch import (
    ReadOptions,
    SpanwatchError,
    galloping,
    inspect_table,
    read_table,
    to_json,
    write_table,
)
from spanwatch.tables import limits

CLEAN = (
    "time,site,wind_speed_m_s,air_temp_c\n2025-02-03 06:00,T1,7.5,-1.5\n2025-02-14 00:00,T1,12,\n"
)
RECORDS = [
    {"time": "2025-02-03T06:00", "site": "T1", "wind_speed_m_s": 7.5, "air_temp_c": -1.5},
    {"time": "2025-02-14T00:00", "site": "T1", "wind_speed_m_s": 12, "air_temp_c": float("nan")},
]
SHEET = [
    ["Tower export"],
    [],
    ["Date", "Time", "Tower", "Wind", "Temp"],
    ["", "", "", "km/h", "°C"],
    [datetime(2025, 2, 3), time(6), "T1", 27, -1.5],
    [],
    [datetime(2025, 2, 14), time(0), "T1", 43.2, "n/a"],
]


def workbook(**sheets):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content) as book:
        formats = {
            datetime: book.add_format({"num_format": "dd/mm/yyyy"}),
            time: book.add_format({"num_format": "hh:mm"}),
        }
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in rows.items() if isinstance(rows, dict) else enumerate(rows):
                for column, cell in enumerate(row):
                    sheet.write(number, column, cell, formats.get(type(cell)))
    return content.getvalue()


def parquet():
    pl.read_csv(CLEAN.encode(), try_parse_dates=True).write_parquet(content := io.BytesIO())
    return content.getvalue()


CONTAINERS = {
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
    "parquet": parquet(),
    "workbook": workbook(About=[["Exported on Monday"]], Readings=SHEET),
    "records": json.dumps(RECORDS, indent=1).encode(),
    "lines": "\n".join(map(json.dumps, RECORDS)).encode(),
    "wrapped": json.dumps({"count": 2, "data": RECORDS}).encode(),
    "columns": json.dumps({key: [row[key] for row in RECORDS] for key in RECORDS[0]}).encode(),
    "nested": json.dumps(RECORDS)
    .replace('"wind_speed_m_s": 7.5', '"wind": {"ms": 7.5}')
    .replace('"wind_speed_m_s": 12', '"wind": {"ms": "12"}')
    .encode(),
}


@pytest.mark.parametrize("kind", CONTAINERS)
def test_every_container_is_known_by_its_content(read, kind):
    assert read(CONTAINERS[kind]).equals(read(CLEAN))


@settings(max_examples=300)
@given(
    kind=st.sampled_from(list(CONTAINERS)),
    place=st.floats(0, 1),
    junk=st.binary(max_size=3),
    cut=st.booleans(),
)
def test_damage_gives_a_table_or_a_message(tmp_path_factory, kind, place, junk, cut):
    content = CONTAINERS[kind]
    start = int(place * len(content))
    path = tmp_path_factory.getbasetemp() / "damaged"
    path.write_bytes(content[:start] + (b"" if cut else junk + content[start + len(junk) :]))
    try:
        outcome = inspect_table(path).source
    except SpanwatchError as error:
        outcome = str(error)
    assert outcome.startswith(str(path))


def test_a_workbook_names_its_rows_and_asks_which_sheet(read):
    with pytest.raises(SpanwatchError, match=r'row 8, column "Wind"'):
        read(workbook(Only=[[], *SHEET[:-1], [datetime(2025, 2, 14), time(0), "T1", "calm", 0]]))
    two = workbook(January=SHEET[:5], February=SHEET)
    with pytest.raises(SpanwatchError, match=r'--sheet.*"January", "February"'):
        read(two)
    assert read(two, sheet="february").height == 2


def test_what_is_written_reads_back_the_same(read, tmp_path):
    table = read(CLEAN + "2025-02-14 00:00,T1,400,\n", timezone="Asia/Shanghai")
    for name in "out.csv", "out.parquet", "out.xlsx":
        write_table(table, tmp_path / name)
        assert read_table(tmp_path / name).equals(table)


def test_a_loggers_nan_is_null_in_json_too(saved):
    column = json.loads(to_json(inspect_table(saved('air_temp_c,x\n-1.5,1\n"NAN",2\n'))))[
        "columns"
    ][0]
    assert (column["low"], column["high"], column["missing"]) == (-1.5, -1.5, 1)


def test_several_files_in_other_units_and_formats_are_one_table(read, saved):
    first = saved("Tower;Wind (km/h);Temp (°C);Time\nT1;27;-1,5;2025-02-03 06:00\n", "a.csv")
    second = saved(json.dumps(RECORDS[1:]), "b.json")
    assert read_table([first, second]).select(read(CLEAN).columns).equals(read(CLEAN))


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ("time,Wind\n2025-03-01,30\n", r'b\.csv: column "Wind": no unit'),
        ("time,wind_ms\n2025-03-01T00:00Z,3\n", r"a\.csv: its stamps have no zone"),
        ("time,wind_ms\n2025-03-01,3\n2025-03-02,calm\n", r"b\.csv, line 3"),
    ],
)
def test_files_that_do_not_fit_together_are_named(saved, other, message):
    with pytest.raises(SpanwatchError, match=message):
        read_table([saved(CLEAN, "a.csv"), saved(other, "b.csv")])


def test_files_of_the_same_hours_with_no_site_are_different_sites(saved):
    files = [
        saved(f"time,wind_ms\n2025-01-01 00:00,{n}\n2025-01-01 01:00,{n}\n", f"T{n}.csv")
        for n in (1, 2)
    ]
    assert read_table(files)["site"].to_list() == ["T1", "T1", "T2", "T2"]


def test_a_model_trains_alike_on_one_file_and_on_its_halves():
    table = cold_and_windy(200, 50).rename({"wind_speed_m_s": "Spd", "galloping": "Moved"})
    named = {
        "label": "moved",
        "features": "Spd,air_temp_c",
        "method": "paper",
        "options": ReadOptions(column={"spd": "wind_speed"}, unit={"spd": "kn"}),
    }
    halves = galloping.train([table[:100], table[100:]], **named)
    assert halves.held_out == galloping.train(table, **named).held_out
    stated = table.with_columns(pl.col("Spd") * 1852 / 3600).rename({"Spd": "Wind (m/s)"})
    assert (
        galloping.evaluate(halves.model, stated).scores
        == galloping.evaluate(halves.model, table).scores
    )


def packed_zeros():
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(2**28))
    return content.getvalue()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: gzip.compress(b"0,0\n" * 2**22) * 600, "times its size"),
        (packed_zeros, "times its size"),
        (lambda: workbook(Far={0: ["a"], 1_000_000: [""] * 3000 + [1]}), "cells"),
        (lambda: "[" * 100_000, "32 levels"),
        (lambda: "a," * 6000 + "\n1\n", "5,000 columns"),
        (lambda: json.dumps([{str(number): 1} for number in range(6000)]), "5,000 columns"),
    ],
)
def test_input_past_a_limit_is_refused(read, make, message):
    with pytest.raises(SpanwatchError, match=message):
        read(make())


def test_too_large_a_file_is_refused_unread(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_FILE_BYTES", 50)
    with pytest.raises(SpanwatchError, match="larger than the limit"):
        read(CLEAN)
