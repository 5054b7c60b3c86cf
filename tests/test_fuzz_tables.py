"""A damaged table, line or mapping file is read or is refused by name. It is never a crash."""

import gzip
import io
import json
import zipfile
from datetime import datetime

import polars as pl
import pytest
from damage import cells, damaged_bytes, damaged_json, damaged_text, fuzzing, read_or_refused
from hypothesis import given
from hypothesis import strategies as st
from lines import RAIN, towers, weather
from samples import hourly

from spanwatch import ReadOptions, inspect_table, read_table, to_json, write_table
from spanwatch.line import LineOptions, list_conductors
from spanwatch.outlook import run_outlook, station_ice

STORM = weather((3, RAIN), (1, {}))
TEXTS = {
    "csv": STORM.with_columns(site=pl.lit("T1"), galloping=1).write_csv(),
    "european": """\
Mast 7
Date;Hour;Temp;Wind;Wind dir;Rain;Lat;Weather
;;°C;km/h;°;mm;;
26.10.2025;01:30;-1,5;12,0;NW;T;60°06'N;-FZRA
26.10.2025;02:30;-1,7;14,5;350;0,4;60°06'N;SN
26.10.2025;02:30;-1,9;NA;10;0,2;60°06'N;
""",
    "toa5": """\
"TOA5","Ridge","CR1000","1","Std.32","CPU:ice.CR1","1","Quarter"
"TIMESTAMP","RECORD","AirTC_Avg","WS_ms_S_WVT","WS_ms_Max","Rain_mm_Tot"
"TS","RN","Deg C","meters/second","meters/second","mm"
"","","Avg","WVc","Max","Tot"
"2025-01-09 23:45:00",0,-1.5,6.1,9.4,0.2
"2025-01-09 24:00:00",1,"NAN",-7999,9.9,0.4
""",
    "metar": """\
202501310531 SPECI KMSN 310531Z 27010G20KT 1 1/2SM -FZRA BKN004 M01/M02 A2992 RMK AO2 P0002
2025/01/31 05:54
METAR KMSN 310554Z VRB03KT 3SM -FZDZ BR VV002 M01/M02 A2992 RMK AO2 P0005 I1004 T10061017
""",
    "iem": """\
station,valid,elevation,tmpf,drct,sknt,p01i,alti,skyc1,skyl1,wxcodes,ice_accretion_1hr,metar
MSN,2025-01-10 05:20,264,30.2,270,10,T,29.9,OVC,400,-FZRA,0.01,KMSN 100520Z
MSN,2025-01-10 05:53,264,30.2,0,10,0.03,29.9,OVC,400,M,0.02,KMSN 100553Z
""",
    "lcd": """\
STATION,DATE,REPORT_TYPE,HourlyDryBulbTemperature,HourlyWindSpeed,HourlyPrecipitation,\
HourlyStationPressure,HourlySkyConditions,HourlyPresentWeatherType,REM
7221,2020-01-01T00:52:00,FM-15,30s,9,T,28.9,OVC:08 4,-FZ:8 RA:02 |FZRA |,MET I1002
7221,2020-01-01T01:52:00,FM-15,30,9,0.02,28.9,OVC:08 4,,MET
7221,2020-01-01T23:59:00,SOD,,,,,,,
""",
    "eccc": """\
Station Name,Climate ID,Date/Time (LST),Temp (°C),Wind Dir (10s deg),Wind Spd (km/h),Weather
YVR,1108,2017-02-01 00:00,-1.5,9,12,Freezing Rain
YVR,1108,2017-02-01 01:00,-1.5,0,0,NA
""",
    "open-meteo": """\
location_id,latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation
0,52.5,13.4,38.0,3600,Europe/Berlin,CET
1,48.1,11.6,520.0,0,GMT,GMT

location_id,time,temperature_2m (°F),wind_speed_80m (kn),pressure_msl (hPa)
0,2026-01-01T00:00,32,NaN,1000
0,2026-01-01T01:00,41,10,1000
1,2026-01-01T01:00,50,0,1000
""",
}
HOURLY = {
    "time": ("iso8601", ["2026-01-01T00:00", "2026-01-01T01:00"]),
    "temperature_2m": ("°C", [-1.5, None]),
    "temperature_2m_member01": ("°C", [-2, -1]),
    "temperature_850hPa": ("°C", [2, 3]),
    "weather_code": ("wmo code", [66, 3]),
}
SPELL = "2026-01-11T04:00:00+00:00/PT2H"
ROUTE = [[0, 45], [0, 45.003], [0, 45.006]]
DOCUMENTS = {
    "records": {"data": json.loads(STORM[:2].write_json())},
    "columns": {"time": [1767225600, 1767229200], "wind_ms": [8, 9.5], "site": ["a", None]},
    "open-meteo": {
        "latitude": 39.7,
        "longitude": -105,
        "elevation": 1600,
        "utc_offset_seconds": -25200,
        "hourly_units": {name: unit for name, (unit, _) in HOURLY.items()},
        "hourly": {name: values for name, (_, values) in HOURLY.items()},
    },
    "nws": {
        "geometry": {"type": "Polygon", "coordinates": [[*ROUTE, ROUTE[0]]]},
        "properties": {
            "elevation": {"unitCode": "wmoUnit:m", "value": 50},
            "temperature": {"uom": "wmoUnit:degC", "values": [{"validTime": SPELL, "value": -2}]},
            "iceAccumulation": {"uom": "wmoUnit:mm", "values": [{"validTime": SPELL, "value": 3}]},
            "weather": {"values": [{"validTime": SPELL, "value": [{"weather": "sleet"}]}]},
        },
    },
}
GEOJSON = {
    "type": "FeatureCollection",
    "features": [
        {
            "properties": {"power": "line", "name": "North", "voltage": "132000;66000"},
            "geometry": {"type": "LineString", "coordinates": ROUTE},
        },
        {"properties": None, "geometry": {"type": "MultiLineString", "coordinates": [ROUTE[:2]]}},
    ],
}
TOWERS = towers(
    (300, 250), kind="suspension", elevation_m=200, bundle=2, terrain="open", phase_dz_m=5,
    earth_wire="Drake", earth_wire_design_ice_mm=20, voltage_kv=132, spare_clearance_m=3,
)  # fmt: skip
MAPPING = """\
timezone = "Europe/Oslo"
date_format = "%d.%m.%Y %H:%M"
encoding = "utf-8"
decimal = ","
[column]
Rain = "precipitation"
[unit]
Wind = "kn"
"""
FILLED = LineOptions(fill={"conductor": "Drake", "design_ice_mm": 15})


@pytest.fixture
def file(tmp_path):
    return tmp_path / "given"


def use_table(path, options=None):
    """Take a table as far as the commands would: its account, a copy, and ice from it."""
    with read_or_refused(path.name, "--"):
        result = inspect_table(path, options)
        assert json.loads(to_json(result))["rows"] == result.table.height > 0
        write_table(result.table, path.with_name("copy.csv"))
        assert station_ice(path, options=options).table.height == result.table.height


def use_line(path, options=None):
    """A wire has a level only where it has a sound load, and never in freezing rain no ice."""
    with read_or_refused(path.name):
        result = run_outlook(path, STORM, line_options=options)
        to_json(result)
        graded = result.table.drop_nulls("level")
        assert graded["radial_ice_mm"].is_finite().all()
        assert graded["horizontal_tension_n"].is_finite().all()


@pytest.mark.parametrize("name", TEXTS)
@fuzzing
@given(data=st.data(), zone=st.sampled_from([None, "Europe/Oslo"]))
def test_text(file, name, data, zone):
    file.write_text(data.draw(damaged_text(TEXTS[name])))
    use_table(file, ReadOptions(timezone=zone))


@pytest.mark.parametrize("name", DOCUMENTS)
@fuzzing
@given(data=st.data())
def test_json(file, name, data):
    file.write_text(json.dumps(data.draw(damaged_json(DOCUMENTS[name]))))
    use_table(file)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".xlsx"])
@fuzzing
@given(data=st.data(), packed=st.booleans())
def test_bytes(file, suffix, data, packed):
    write_table(STORM, sound := file.with_suffix(suffix))
    content = gzip.compress(sound.read_bytes(), mtime=0) if packed else sound.read_bytes()
    file.write_bytes(data.draw(damaged_bytes(content)))
    use_table(file)


@pytest.mark.parametrize("part", ["worksheets/sheet1", "workbook", "styles"])
@fuzzing
@given(data=st.data())
def test_the_inside_of_a_workbook(file, part, data):
    write_table(STORM.with_columns(time=pl.Series(hourly(4))), sound := file.with_suffix(".xlsx"))
    with zipfile.ZipFile(sound) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            xml = old.read(name).decode()
            new.writestr(name, data.draw(damaged_text(xml)) if name == f"xl/{part}.xml" else xml)
    use_table(file)


@fuzzing
@given(
    name=st.sampled_from([*STORM.columns, "site", "latitude", "galloping", "date", "other"]),
    kind=st.sampled_from(
        [
            pl.Int8, pl.UInt64, pl.Int128, pl.Float32, pl.Boolean, pl.Date, pl.Time, pl.Null,
            pl.Datetime("ns"), pl.Datetime("ms", "Asia/Shanghai"), pl.Duration, pl.Binary,
            pl.Decimal(30, 2), pl.String,
        ]
    ),
    values=st.lists(st.sampled_from([None, 0, 1, -1, 2**31 - 1, 2**62]), min_size=4, max_size=4),
)  # fmt: skip
def test_a_column_of_any_type(file, name, kind, values):
    column = pl.Series(name, values, pl.Int64).cast(kind, strict=False)
    STORM.with_columns(column).write_parquet(content := io.BytesIO())
    file.write_bytes(content.getvalue())
    use_table(file)


@fuzzing
@given(first=damaged_text(TEXTS["csv"]), second=st.sampled_from(list(TEXTS.values())))
def test_several_files(file, first, second):
    file.write_text(first)
    (other := file.with_name("given too")).write_text(second)
    with read_or_refused(file.name):
        options = ReadOptions(timezone="UTC")
        together = read_table([file, other], options)
        assert together.height > read_table(other, options).height


@fuzzing
@given(damaged_text(MAPPING))
def test_a_mapping_file(file, text):
    file.write_text(TEXTS["european"])
    (mapping := file.with_name("mapping")).write_text(text)
    with read_or_refused(mapping.name):
        use_table(file, ReadOptions.from_toml(mapping))


@fuzzing
@given(
    name=st.sampled_from(list(TEXTS)),
    option=st.sampled_from(["timezone", "date_format", "encoding", "month"]),
    value=cells | st.sampled_from(["hex", "idna", "utf-7", "unicode_escape", "%s", "%Z", "%Y"]),
)
def test_an_option(file, name, option, value):
    file.write_text(TEXTS[name])
    use_table(file, ReadOptions(**{option: value}))


@fuzzing
@given(damaged_text(TOWERS.write_csv()))
def test_a_tower_list(file, text):
    file.write_text(text)
    use_line(file)


@fuzzing
@given(damaged_json(GEOJSON))
def test_geojson(file, document):
    file.write_text(json.dumps(document))
    use_line(file, FILLED)


@fuzzing
@given(damaged_text(list_conductors().table[:2].write_csv()))
def test_own_conductors(file, text):
    file.write_text(text)
    with read_or_refused(file.name):
        assert all(each.mass_kg_m > 0 for each in list_conductors(file).conductors)


@fuzzing
@given(
    rows=st.lists(
        st.tuples(
            st.datetimes(datetime(1990, 1, 1), datetime(2060, 1, 1)),
            st.integers(-899, 599),
            st.text('ab塔é ,;"\t|', min_size=1, max_size=6).map("x{}x".format),
        ),
        min_size=1,
        max_size=5,
    ),
    separator=st.sampled_from(",;\t|"),
    decimal_comma=st.booleans(),
    newline=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
)
def test_a_sound_table_is_read_as_written(file, rows, separator, decimal_comma, newline, encoding):
    table = pl.DataFrame(rows, ["time", "air_temp_c", "remark"], orient="row")
    table = table.with_columns(air_temp_c=pl.Series([tenths / 10 for _, tenths, _ in rows]))
    text = table.write_csv(separator=separator, decimal_comma=decimal_comma)
    file.write_text(text, encoding, newline=newline)
    assert read_table(file).drop("flags").equals(table)
