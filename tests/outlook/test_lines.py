import json

import polars as pl
import pytest
from lines import RAIN, towers, weather
from samples import REAL_DATA, needs_real_data

from spanwatch import SpanwatchError
from spanwatch.line import LineOptions, list_conductors
from spanwatch.line.spans import read_line
from spanwatch.outlook import run_outlook

DRAKE = LineOptions(fill={"conductor": "Drake", "design_ice_mm": 15})


def with_cell(row, column, value):
    line = towers((300,) * 4)
    line[row, column] = value
    return line


@pytest.mark.parametrize(
    ("line", "words", "sound"),
    [
        (with_cell(4, "latitude", 45.1), "km long, over the limit of 3 km", 3),
        (with_cell(0, "conductor", "Drak"), 'unknown conductor "Drak". Did you mean Drake?', 3),
        (with_cell(1, "tower", "T1"), "tower T1 is repeated", 2),
        (with_cell(0, "design_ice_mm", None), "no design ice", 3),
        (with_cell(0, "horizontal_tension_n", 28), '"horizontal_tension_n" is 28', 3),
        (with_cell(4, "longitude", None), "no coordinates", 3),
        (
            pl.concat(
                [
                    towers((300,) * 4)[:-1],
                    towers((300,) * 4)[-1:].with_columns(
                        latitude="longitude", longitude="latitude"
                    ),
                ]
            ),
            "swapped",
            3,
        ),
    ],
)
def test_a_bad_span_is_unknown_with_its_reason_and_the_others_run(line, words, sound):
    result = run_outlook(line, weather((1, RAIN)), fail_at=6)
    assert result.table["level"].count() == sound
    assert any(words in note for note in result.notes)
    assert result.table["cause"].str.contains(words, literal=True).any()
    assert result.status == "not ruled out"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        (towers().drop("conductor", "design_ice_mm"), "(?s)--conductor NAME.*--design-ice-mm"),
        (towers(conductor="Duck"), "unknown conductor"),
        (towers(latitude=[-123.0, -123.001], longitude=49.0), "swapped"),
        (towers(latitude=[5e6, 5.0003e6]), "projected"),
        (towers()[:1], "no line has two towers"),
        (towers().rename({"design_ice_mm": "Design ice"}), "no unit given"),
    ],
)
def test_a_line_that_cannot_run_is_refused(line, message):
    with pytest.raises(SpanwatchError, match=message):
        read_line(line)


def test_a_tower_list_as_people_type_it(tmp_path):
    text = (
        "Line 7 towers\n\nLine name;Tower No;Lat;Lon;Conductor type;Design ice (in);Horizontal"
        " tension (kN)\nA;1;45;0;ACSR drake;0,5;28\n;2;45,0027;0;ACSR drake;0,5;28\n"
    )
    (tmp_path / "line.csv").write_text(text)
    wire = read_line(tmp_path / "line.csv").wires.row(0, named=True)
    assert (
        wire["line"],
        wire["span"],
        wire["design_ice_mm"],
        wire["tension_n"],
        wire["mass_kg_m"],
    ) == ("A", "1-2", 12.7, 28_000, 1.628)
    assert wire["length_m"] == pytest.approx(300.06, abs=0.01)


def test_open_street_map_ways_are_chosen_merged_and_numbered(tmp_path):
    def way(power, *norths):
        return {
            "type": "Feature",
            "properties": {"power": power, "voltage": "69000;230000"},
            "geometry": {
                "type": "LineString",
                "coordinates": [[0, 45 + north / 111_132] for north in norths],
            },
        }

    features = [way("line", 0, 6, 12, 300), way("minor_line", 0, 50), way("line", 0, 4)]
    (tmp_path / "map").write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    line = read_line(tmp_path / "map", DRAKE)
    assert line.wires.select("span", pl.col("length_m").round(), "voltage_kv").rows() == [
        ("1-2", 12, 230),
        ("2-3", 288, 230),
    ]
    assert line.notes == [
        "Skipped 1 ways with power=minor_line.",
        "Merged 2 segments under 10 m.",
        "Numbered 4 unnamed towers along their lines.",
        'Skipped 1 lines with only one tower. Check the spelling of "Line 3 / 1".',
    ]


@needs_real_data
@pytest.mark.parametrize(
    ("name", "spans"),
    [("osm_vancouver_powerlines.geojson", 287), ("rte_example_supports_corsica.json", 60)],
)
def test_real_lines_run(name, spans):
    table = run_outlook(REAL_DATA / "lines" / name, weather((3, RAIN)), line_options=DRAKE).table
    assert table["level"].count() == table.height == 3 * spans


def test_every_conductors_figures_fit_each_other():
    for each in list_conductors().conductors:
        assert 0.72 < each.area_mm2 / (3.1416 / 4 * each.diameter_mm**2) < 0.79, each.name
        assert 2.7 < 1000 * each.mass_kg_m / each.area_mm2 < 8, each.name


def test_users_conductors_add_to_the_catalogue(spanwatch):
    spanwatch("conductors", "--out", "all.csv")
    own = (
        pl.read_csv("all.csv").filter(name="Drake").with_columns(name=pl.lit("Mine"), mass_kg_m=2.0)
    )
    assert (
        read_line(towers(conductor="mine"), LineOptions(conductors=own)).wires["mass_kg_m"][0] == 2
    )
    own.with_columns(mass_kg_m=1628).write_csv("own.csv")
    assert 'line 2, column "mass_kg_m"' in spanwatch("conductors", "--conductors", "own.csv").err
