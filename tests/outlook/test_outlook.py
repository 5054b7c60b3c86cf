"""Grading, galloping, places, ensembles and the command line."""

import json
from datetime import timedelta
from pathlib import Path

import polars as pl
import pytest
from lines import RAIN, START, towers, weather

from spanwatch import SpanwatchError, galloping
from spanwatch.errors import InputError
from spanwatch.outlook import blocks, run_outlook
from spanwatch.simulation import simulate_line

CALM = {"air_temp_c": -5.0, "wind_speed_m_s": 0.0}
GALE = {"wind_speed_m_s": 10.0}


def iced(thickness, line, *spells):
    reading = pl.DataFrame({"time": [START], "site": "T1", "radial_ice_mm": float(thickness)})
    return run_outlook(line, weather(*spells), readings=reading).table


@pytest.mark.parametrize(
    ("thickness", "changes", "health", "cause", "level"),
    [
        (4, {"design_ice_mm": 10}, 0.4, "ice", 2),
        (15, {}, 1, "ice", 6),
        (12, {"design_ice_mm": 100}, 0.303, "tension", 2),
        (12, {"design_ice_mm": 100, "spare_clearance_m": 2.5}, 0.516, "clearance", 3),
        (0, {"spare_clearance_m": 0}, 1, "clearance", 6),
    ],
)
def test_the_most_used_margin_governs(thickness, changes, health, cause, level):
    row = iced(thickness, towers(**changes), (1, CALM)).row(0, named=True)
    assert (row["health"], row["cause"], row["level"]) == (
        pytest.approx(health, abs=1e-3),
        cause,
        level,
    )


def test_a_section_shares_its_tension_up_to_a_tension_tower():
    assert iced(15, towers(), (1, CALM)).select("horizontal_tension_n", "sag_m").row(
        0
    ) == pytest.approx((52_169, 7.318), rel=1e-4)
    assert iced(15, towers((250, 300, 400)), (1, CALM))["horizontal_tension_n"][0] == pytest.approx(
        53_031, abs=2
    )
    assert iced(15, towers((300, 400), kind="tension"), (1, CALM))["horizontal_tension_n"][
        0
    ] == pytest.approx(52_169, abs=2)


def test_old_ice_gallops_and_the_alert_does_not_flicker():
    lull = {"wind_speed_m_s": 2.0}
    table = iced(2, towers(phase_dz_m=9), (1, lull), (1, GALE), (1, lull), (1, GALE), (3, lull))
    assert table["galloping_alert"].to_list() == ["none", *["warning"] * 4, "none", "none"]
    row = table.row(1, named=True)
    assert row["amplitude_m"] == pytest.approx(7.95, abs=0.1)
    assert row["phase_gap_m"] == pytest.approx(9 - row["amplitude_m"], abs=0.011)


def test_a_watch_is_a_warning_where_phases_could_flash_over():
    breeze = (1, {"wind_speed_m_s": 5.0})
    assert [
        iced(2, towers(phase_dz_m=up, voltage_kv=230), breeze)["galloping_alert"][0]
        for up in (12, 6.2)
    ] == ["watch", "warning"]


def test_an_earth_wire_is_graded_apart_and_gets_no_current():
    result = run_outlook(
        towers(earth_wire="JLB20A-100", earth_wire_design_ice_mm=5), weather((5, RAIN))
    )
    last = result.table.filter(time=pl.col("time").max())
    assert last.select("wire", "level", pl.col("anti_icing_current_a").is_null()).rows() == [
        ("phase", 2, False),
        ("earth", 6, True),
    ]
    assert result.lines[0].worst.wire == "earth"


def test_each_span_takes_the_nearest_weather_within_the_limit():
    north = [
        towers(name=name).with_columns(pl.col("latitude") + shift)
        for name, shift in (("wet", 0), ("dry", 0.3), ("far", 3))
    ]
    places = [
        weather((6, kind)).with_columns(latitude=latitude, longitude=0.0)
        for kind, latitude in ((RAIN, 45.1), ({}, 45.25))
    ]
    result = run_outlook(pl.concat(north), pl.concat(places))
    assert [(each.line, each.worst.level) for each in result.lines] == [
        ("wet", 3),
        ("far", None),
        ("dry", 0),
    ]
    assert result.table.filter(line="far")["level"].null_count() == 6
    with pytest.raises(SpanwatchError, match=r"misses the line.*swapped"):
        run_outlook(towers(), places[0].with_columns(latitude=0.0, longitude=45.0))


def test_weather_from_towers_needs_no_coordinates():
    sites = pl.concat(
        weather((6, kind)).with_columns(site=pl.lit(site))
        for kind, site in ((RAIN, "T1"), ({}, "T5"))
    )
    assert run_outlook(towers((300,) * 4), sites).spans.sort("span")["level"].to_list() == [
        3,
        3,
        0,
        0,
    ]


def test_an_ensemble_gives_the_chance_of_each_level():
    members = pl.concat(
        weather((wet, RAIN), (10 - wet, {})).with_columns(member=number)
        for number, wet in enumerate((0, 1, 4, 4, 10))
    )
    result = run_outlook(towers(), members)
    last = result.table.row(-1, named=True)
    assert [last[f"chance_level_{level}"] for level in range(1, 7)] == [0.8, 0.6, 0.2, 0.2, 0.2, 0]
    assert (result.table.height, last["level"], last["level_high"], last["radial_ice_low_mm"]) == (
        10,
        2,
        5,
        0,
    )
    assert result.lines[0].worst.why_higher == "the ensemble's spread"


def test_a_trained_model_adds_its_probability_or_names_what_it_lacks(training, winter):
    table = run_outlook(
        towers(), weather((8, {}), (6, RAIN | GALE), (4, GALE)), model=training.model
    ).table
    assert table["galloping_probability"][7] < 0.1 < 0.5 < table["galloping_probability"][-1]
    with pytest.raises(SpanwatchError, match="cannot supply: amplitude_m"):
        run_outlook(
            towers(),
            weather((2, {})),
            model=galloping.train(winter, method="paper", features="amplitude_m,air_temp_c").model,
        )


def test_a_replay_counts_events_and_ranks_exposure():
    storm, thaw = [(2, RAIN | GALE), (10, GALE)], [(500, {"air_temp_c": 8.0})]
    across = towers().with_columns(
        line=pl.lit("East"), longitude=pl.col("latitude") - 45, latitude=45.0
    )
    hours = [START + timedelta(hours=hour) for hour in (5, 300, 9000)]
    log = pl.DataFrame({"line": "north", "start": hours, "end": hours})
    result = run_outlook(
        pl.concat([across, towers()]), weather(*storm, *thaw, *storm, *thaw), events=log
    )
    replay = result.replay
    assert (
        replay.caught,
        replay.missed,
        replay.outside,
        replay.false_alarms,
        replay.false_alarms_per_line_winter,
    ) == (1, 1, 1, 1, 0.5)
    assert [(each.line, each.warning_hours) for each in result.exposure] == [
        ("North", 26),
        ("East", 0),
    ]
    with pytest.raises(SpanwatchError, match="No logged event"):
        run_outlook(towers(), weather(*storm), events=log[1:])


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
def test_blocks_and_files_change_no_figure(tmp_path, monkeypatch, suffix):
    made = simulate_line(40)
    whole = run_outlook(made.line, made.weather).table
    monkeypatch.setattr(blocks, "_CELLS_A_BLOCK", 200)
    run_outlook(made.line, made.weather, out=(path := tmp_path / f"out.{suffix}"))
    assert (
        pl.read_csv(path, schema=whole.schema) if suffix == "csv" else pl.read_parquet(path)
    ).equals(whole)


@pytest.mark.parametrize(
    ("spells", "now_h", "status"),
    [
        ([(8, {})], 0, 0),
        ([(8, RAIN | CALM), (20, RAIN | CALM)], 0, 3),
        ([(1, RAIN | GALE)], 0, 3),
        ([(8, RAIN | {"precipitation_type": None})], 0, 4),
        ([(4, {}), (1, {"precipitation_mm": None})], 0, 4),
        ([(8, {})], 9, 4),
        ([(8, RAIN)], 9, 3),
        ([(8, RAIN), (40, {"air_temp_c": 9.0})], 30, 0),
    ],
)
def test_exit_statuses_for_schedulers(spanwatch, spells, now_h, status):
    towers().write_csv("line.csv")
    weather(*spells).write_csv("wx.csv")
    command = "outlook", "line.csv", "wx.csv", "--now", (START + timedelta(hours=now_h)).isoformat()
    assert spanwatch(*command, "--fail-at", 3).status == status
    assert spanwatch(*command).status == 0


def test_the_table_of_spans_has_the_peaks_of_the_hours_the_worst_first(spanwatch):
    storm = simulate_line(start=START.date())
    storm.write(Path())
    command = "outlook", "line.csv", "weather.csv", "--out", "hours.csv", "--spans"
    assert "Wrote spans.csv" in spanwatch(*command, "spans.csv").out
    spans, keys = pl.read_csv("spans.csv"), ["line", "span", "wire"]
    peaks = pl.read_csv("hours.csv").group_by(keys).agg(pl.max("level"))
    assert spans.select(*keys, "level").sort(keys).equals(peaks.sort(keys))
    assert spans["level"][0] == peaks["level"].max() > peaks["level"].min()
    for taken in "hours.csv", "line.csv":
        assert "would overwrite" in spanwatch(*command, taken).err


def test_the_summary_and_geojson_give_the_worst_span(spanwatch):
    towers((300, 300), rating_a=400).rename({"design_ice_mm": "Design"}).write_csv("line.csv")
    weather((10, RAIN)).rename({"wind_speed_m_s": "Wind"}).write_csv("wx.csv")
    printed = spanwatch(
        "outlook",
        "line.csv",
        "wx.csv",
        "--out",
        "map.geojson",
        "--column",
        "Design=design_ice_mm",
        "--unit",
        "Wind=m/s",
    ).out
    expected = (
        "5 Critical",
        "by ice",
        "above the rating of 400 A",
        "Move load away",
        "0 are still ahead",
        "start bare",
        "terrain is farmland",
        "Ground clearance",
    )
    assert [words for words in expected if words not in printed] == []
    feature = json.loads(Path("map.geojson").read_text())["features"][0]
    assert (feature["properties"]["level"], feature["geometry"]["coordinates"][0]) == (5, [0, 45])


def test_fetching_shares_one_request_among_near_spans(spanwatch, stand_in):
    towers((300,) * 60).write_csv("line.csv")
    result = json.loads(spanwatch("outlook", "line.csv", "--fetch", "--json").out)
    assert [query["latitude"] for _, query in stand_in.requests] == ["45.0000,45.1000,45.2000"]
    assert result["lines"][0]["worst"]["level"] == 6
    assert any("non-commercial" in note for note in result["notes"])
    towers().select("latitude", "longitude").write_csv("route.csv")
    assert (
        spanwatch(
            "fetch", "forecast", "--line", "route.csv", "--ensemble", "--out", "wx.csv"
        ).status
        == 0
    )
    assert "3 members" in spanwatch("outlook", "line.csv", "wx.csv").out


def test_an_iced_anemometer_leaves_galloping_unknown():
    lively = [(1, RAIN | {"wind_speed_m_s": speed}) for speed in (2.0, 3.0, 2.5)]
    result = run_outlook(
        towers(), weather(*lively, (8, {"wind_speed_m_s": 0.0})), fail_at=6, now=START
    )
    assert result.table["galloping_alert"].to_list() == ["none"] * 3 + [None] * 8
    assert result.status == "not ruled out"


@pytest.mark.parametrize("years", [-170, 1])
def test_a_mistyped_year_is_named(years):
    stray = weather((1, {}), start=START.replace(year=START.year + years))
    with pytest.raises(InputError, match="row 25 has a stray date"):
        run_outlook(towers(), pl.concat([weather((24, {})), stray]))
