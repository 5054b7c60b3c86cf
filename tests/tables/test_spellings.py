"""A file as people save it reads like a clean one, or is refused with the cause."""

from datetime import UTC, datetime

import pint
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from spanwatch import SpanwatchError, read_table, write_table
from spanwatch.tables import units

CLEAN = (
    "time,site,wind_speed_m_s,air_temp_c\n2025-02-03 06:00,T1,7.5,-1.5\n2025-02-14 00:00,T1,12,\n"
)


def test_a_clean_file(read):
    assert read(CLEAN).drop("flags").rows() == [
        (datetime(2025, 2, 3, 6), "T1", 7.5, -1.5),
        (datetime(2025, 2, 14), "T1", 12, None),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", " , "),
        CLEAN.upper(),
        CLEAN.replace("T1,12", " t1 ,１２"),
        f"```csv\n{CLEAN}Total,,19.5,-1.5\n```\n",
        CLEAN.replace("air_temp_c", "Temp").replace("-1.5", "-1.5 °C"),
        "Tower 1 export\n\n" + CLEAN.replace("\n", "\n\n,,,\n"),
        CLEAN.replace("12,", "12,NAN"),
        CLEAN.replace("12,", "12,-9999"),
        CLEAN.replace("2025-02-03", "03.02.2025").replace("2025-02-14", "14.02.2025"),
        CLEAN.replace("2025-02-03 06:00", "2/3/2025 6:00 AM").replace(
            "2025-02-14 00:00", "2/14/2025"
        ),
        CLEAN.replace("2025-02-14 00:00", "2025-02-13 24:00"),
        "Date,Hour,Tower,Wind (km/h),Temp °F\n2025-02-03,6,T1,27,29.3\n2025-02-14,0,T1,43.2,M\n",
        "Time,Station,Wind,Temp\n,,m/s,Deg C\n" + CLEAN.partition("\n")[2],
        "采集时间,杆塔单元,风速(m/s),温度(℃)\n" + CLEAN.partition("\n")[2],
    ],
)
def test_other_spellings_read_the_same(read, text):
    assert read(text).equals(read(CLEAN))


@pytest.mark.parametrize("encoding", ["utf-16", "cp1252", "gb18030"])
def test_other_encodings_read_the_same(read, encoding):
    text = CLEAN.replace("air_temp_c", "环境温度(℃)" if encoding == "gb18030" else "Temp (°C)")
    assert read(text, encoding).equals(read(CLEAN))


def test_a_late_fraction_is_not_cut_to_a_whole_number(read):
    assert read("precipitation_mm,x\n" + "0,1\n" * 500 + "0.4,1\n")["precipitation_mm"].sum() == 0.4


def test_dates_that_could_be_either_way_need_a_format(read):
    text = "time,air_temp_c\n03.02.2025,1\n04.02.2025,2\n"
    with pytest.raises(
        SpanwatchError, match=r'03 February 2025 or 02 March 2025.*--date-format "%d.%m.%Y"'
    ):
        read(text)
    assert read(text, date_format="%m.%d.%Y")["time"].dt.month().to_list() == [3, 4]


def test_row_order_settles_the_repeated_hour(read):
    twice = "time,air_temp_c\n2025-10-26 02:30,1\n2025-10-26 02:30,2\n"
    assert read(twice, timezone="Europe/Oslo")["time"].to_list() == [
        datetime(2025, 10, 26, h, 30, tzinfo=UTC) for h in (0, 1)
    ]
    with pytest.raises(SpanwatchError, match="comes twice"):
        read("time,air_temp_c\n2025-10-26 02:30,1\n", timezone="Europe/Oslo")
    with pytest.raises(SpanwatchError, match="does not exist"):
        read("time,air_temp_c\n2026-03-29 02:30,1\n", timezone="Europe/Oslo")


def test_a_unit_is_never_guessed(read):
    assert read("Wind\n30\n").columns == ["wind_speed", "flags"]
    assert read("Wind\n30\n", units="si").rows(named=True) == [
        {"wind_speed_m_s": 30, "flags": None}
    ]


def test_units_convert_as_pint_does():
    names = {
        "kn": "knot",
        "°C": "degC",
        "°F": "degF",
        "in": "inch",
        "fraction": "",
        "°": "degree",
        "10°": "decadegree",
        "10 m": "dam",
        "100 m": "hm",
    }
    registry = pint.UnitRegistry()
    for unit in units.UNITS:
        base = next(each for each in units.UNITS if each.dimension == unit.dimension)
        expected = registry.Quantity(7.0, names.get(unit.symbol, unit.symbol)).m_as(
            names.get(base.symbol, base.symbol)
        )
        assert units.convert(pl.Series([7.0]), unit, base.symbol).item() == pytest.approx(
            expected, rel=1e-6
        )


@given(
    st.lists(st.floats(-60, 50).map(lambda value: round(value, 2)), min_size=1, max_size=20),
    st.sampled_from([",.", ";,", "\t,", "|."]),
)
def test_numbers_survive_any_separator_and_decimal_mark(tmp_path_factory, values, marks):
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    pl.DataFrame({"site": "T1", "air_temp_c": values}).write_csv(
        path, separator=marks[0], decimal_comma=marks[1] == ","
    )
    assert read_table(path)["air_temp_c"].to_list() == values


def test_formulas_stay_text(tmp_path):
    table = pl.DataFrame(
        {"=header": ["=1+1", "@SUM(A1)", "-2+3", "+cmd|x", "{=A1}", "-1.5", "T-1"]}
    )
    write_table(table, tmp_path / "out.csv")
    write_table(table, tmp_path / "out.xlsx")
    assert pl.read_csv(tmp_path / "out.csv")["'=header"].to_list() == [
        "'=1+1",
        "'@SUM(A1)",
        "'-2+3",
        "'+cmd|x",
        "{=A1}",
        "-1.5",
        "T-1",
    ]
    assert pl.read_excel(tmp_path / "out.xlsx").equals(table)


def test_a_long_file_reads_like_a_short_one_whatever_comes_late(read):
    header, first, last = CLEAN.splitlines(keepends=True)
    for late in last, last.replace("12,", "12,M"), "\n" + header + last:
        table = read(header + first * 50_000 + late)
        assert table[-2:].drop("flags").equals(read(CLEAN).drop("flags"))
    with pytest.raises(SpanwatchError, match="line 50002"):
        read(header + first * 50_000 + last.replace("12", "calm"))


def test_wind_directions_and_weather_in_any_notation(read):
    table = read("Wind Dir,Weather\nNNE,66\n西北,-FZDZ BR\n270,Rain and snow\nVRB,雾凇\n")
    assert table["wind_from_deg"].to_list() == [22.5, 315, 270, None]
    assert table["precipitation_type"].to_list() == [
        "freezing_rain",
        "freezing_drizzle",
        "wet_snow",
        "freezing_fog",
    ]
    assert table["mixed_precipitation"].to_list() == [False, False, True, False]


def test_a_chinese_monitors_export(read):
    header = "线路名,杆塔单元,终端编号,相别,电压等级,采集时间,温度,湿度,拉力,最小拉力,"
    header += "最大拉力风偏角,最小拉力风偏角,覆冰厚度,覆冰比值"
    table = read(
        f"{header}\n安贵线,012,CC1,A相,500kV,2025/1/10 6:00,-2,97,31000,30500,4.5,3,6.2,0.31\n",
        "gb18030",
        units="si",
    )
    expected = {
        "line": "安贵线",
        "site": "012",
        "wire": "A相",
        "time": datetime(2025, 1, 10, 6),
        "air_temp_c": -2,
        "humidity_pct": 97,
        "tension_n": 31000,
        "min_tension_n": 30500,
        "max_deflection_deg": 4.5,
        "min_deflection_deg": 3,
        "radial_ice_mm": 6.2,
    }
    assert table.row(0, named=True).items() >= expected.items()


def test_one_message_lists_every_problem_with_its_option(read):
    text = "Time,Temp,Air temperature,Wind (furlongs)\n03/02/2025 06:00,1,2,3\n"
    with pytest.raises(SpanwatchError, match=r"(?s)3 problems.*--date-format.*--column.*--unit"):
        read(text)
    assert read(text, date_format="%d/%m/%Y %H:%M").columns == [
        "time",
        "Temp",
        "Air temperature",
        "Wind (furlongs)",
        "flags",
    ]
