"""The service's answers against the command line's, and what it shows when data are missing."""

import json
import random
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from lines import RAIN, START, towers, weather
from polars.testing import assert_frame_equal
from serving import LINE, at, ice

from spanwatch import health
from spanwatch.service import desk
from spanwatch.simulation import simulate_line
from spanwatch.simulation.terminals import terminal_readings
from spanwatch.tables.write import write_table

STORM = simulate_line(start=START.date())


def test_it_gives_the_command_lines_answers(start, database, spanwatch, tmp_path):
    service = start(database, line=STORM.line)
    STORM.write(tmp_path)
    service.post("/api/readings", (tmp_path / "readings.csv").read_bytes())
    service.post("/api/forecasts", (tmp_path / "weather.csv").read_bytes())
    service.run_to(0)
    assessed = spanwatch(
        "health", "assess", "readings.csv", "--line", "line.csv", "--out", "a.csv", "--json"
    )
    figures = ("radial_ice_mm", "growth_mm_h", "hours_to_limit", "level", "cause", "flags")
    assert {
        f"{each['line']} / {each['site']}": [each[name] for name in figures]
        for each in service.get("/api/sensors")
    } == {
        each["sensor"]: [each[name] for name in figures]
        for each in json.loads(assessed.out)["sensors"]
    }

    spanwatch(
        "outlook", "line.csv", "weather.csv", "--readings", "readings.csv", "--now", at(0),
        "--out", "outlook.parquet",
    )  # fmt: skip
    table, spans = pl.read_parquet("outlook.parquet"), service.get("/api/spans", by="ahead")
    assert len(spans) == 58
    assert spans[0]["peak_level"] == table["level"].max() >= 3
    for span in spans:
        own = table.filter(line=span["line"], span=span["span"])
        served = pl.DataFrame(
            service.get("/api/outlook", line=span["line"], span=span["span"]),
            infer_schema_length=None,
        )
        assert_frame_equal(served.drop("time"), own.drop("time"), check_dtypes=False)
        assert (span["forecast_level"], span["peak_level"]) == (own["level"][0], own["level"].max())
        assert span["simulated"]
    assert service.get("/api/status")["up_to_date"]


def test_late_and_shuffled_readings_give_the_same_state_and_alerts(start, database, tmp_path):
    later = terminal_readings(STORM).drop("true_ice_mm").filter(pl.col("time").dt.minute() == 0)
    rows = pl.concat([STORM.readings, later], how="diagonal").filter(
        pl.col("line") == "Ridge", pl.col("time") <= START + timedelta(hours=80)
    )
    batches = (
        rows.sort("time")
        .with_columns(n=pl.int_range(pl.len()) // 40)
        .partition_by("n", include_key=False)
    )

    def outcome(service, order, *, timely):
        for batch in order:
            service.post("/api/readings", batch.write_csv().encode())
            service.run_to(0, batch["time"].max()) if timely else service.run_to(80)
        sensors = sorted(service.get("/api/sensors"), key=lambda each: each["site"])
        episodes = {
            (each["kind"], each["site"], each["started_at"], each["ended_at"], each["level"])
            for each in service.alerts()
            if each["kind"] in ("level", "galloping") and each["started_at"] != each["ended_at"]
        }
        return [each | {"id": 0} for each in sensors], service.get("/api/spans"), episodes

    timely = outcome(start(str(tmp_path / "timely.db"), line=STORM.line), batches, timely=True)
    assert {episode[0] for episode in timely[2]} == {"level", "galloping"}
    random.Random(0).shuffle(batches)
    assert outcome(start(database, line=STORM.line), batches, timely=False) == timely


def _load_cell(days, ice_from_day):
    """Three mild days, then frost. A force of 3,000 N more is about 7 mm of ice."""
    noise = random.Random(1)
    return [
        {
            "time": at(hour),
            "site": "T2",
            "air_temp_c": round((6 if hour < 72 else -4) + noise.random(), 2),
            "tension_n": round(6000 + 3000 * (hour >= 24 * ice_from_day) + 20 * noise.random(), 1),
        }
        for hour in range(24 * days)
    ]


def test_a_zero_lasts_through_a_long_frost(service):
    rows = _load_cell(days=12, ice_from_day=10)
    service.feed(rows, now=287)
    whole = health.assess(pl.DataFrame(rows), LINE).sensors[0]
    (sensor,) = service.get("/api/sensors")
    assert sensor["level"] == whole.level >= 2
    assert sensor["radial_ice_mm"] == pytest.approx(whole.radial_ice_mm, abs=0.05)


def test_a_cell_that_sticks_stays_unknown_however_long(start):
    service, rows = start(), _load_cell(days=12, ice_from_day=99)
    service.feed(rows[:100] + [row | {"tension_n": 6010.0} for row in rows[100:]], now=287)
    assert service.get("/api/sensors")[0]["reason"] == "sensor fault: the tension is stuck"
    assert service.span()["level"] is None
    assert [alert["open"] for alert in service.alerts("fault")] == [True]


def test_a_changed_line_file_is_applied_to_the_zeros_too(start, database):
    rows, longer = _load_cell(days=9, ice_from_day=7), towers((400, 420, 310))
    start(database).feed(rows, now=215)
    service = start(database, line=longer)
    service.run_to(215)
    expected = health.assess(pl.DataFrame(rows), longer).sensors[0].radial_ice_mm
    assert service.get("/api/sensors")[0]["radial_ice_mm"] == pytest.approx(expected, abs=0.05)


def test_with_no_data_every_span_is_unknown(service):
    for _ in range(2):
        spans = service.get("/api/spans")
        assert [(each["level"], each["peak_level"], each["galloping"]) for each in spans] == [
            (None,) * 3
        ] * 3
        assert "do not take it as clear" in spans[0]["action"]
        service.run_to(0)


def test_a_silent_sensor_never_reads_as_clear_and_keeps_a_high_level(service):
    service.forecast(weather((48, {})))
    service.feed(ice(0, 0, site="T1") + ice(9, 9, site="T4"), now=0.5)
    assert [(s["span"], s["level"], s["stale"]) for s in service.get("/api/spans")] == [
        ("T3-T4", 3, False), ("T1-T2", 0, False), ("T2-T3", 0, False),
    ]  # fmt: skip
    service.run_to(2.1)
    assert [(s["span"], s["level"], s["stale"]) for s in service.get("/api/spans")] == [
        ("T3-T4", 3, True), ("T1-T2", None, True), ("T2-T3", 0, False),
    ]  # fmt: skip
    sensor = service.get("/api/sensors", site="T1")[0]
    assert (sensor["level"], sensor["silent"]) == (None, True)

    service.post(f"/api/sensors/{sensor['id']}/retire")
    service.run_to(2.2)
    assert service.span()["level"] == 0
    assert [alert["site"] for alert in service.alerts("silent") if alert["open"]] == ["T4"]
    service.feed(ice(12, site="T1", first=2.5), now=2.5)
    assert (service.span()["level"], service.span()["basis"]) == (4, "measured")


def test_an_old_or_finished_forecast_never_reads_as_clear(service):
    service.forecast(weather((48, {})))
    service.run_to(23)
    assert (service.span()["level"], service.span()["peak_level"]) == (0, 0)
    for hours, problem in (25, "over a day old"), (49, "has run out"):
        service.run_to(hours)
        span = service.span()
        assert (span["level"], span["peak_level"], span["galloping"]) == (None, None, None)
        assert problem in " ".join(service.get("/api/status")["problems"])


def test_nothing_reads_as_clear_once_the_watcher_has_stopped(start, monkeypatch):
    service = start()
    service.feed(ice(0, site="T1") + ice(9, site="T4"), now=0)
    assert service.span()["level"] == 0
    monkeypatch.setattr(desk, "STALLED_S", 0)
    assert [(each["level"], each["stale"]) for each in service.get("/api/spans")] == [
        (3, True), (None, True), (None, True),
    ]  # fmt: skip


def test_a_reading_from_the_future_waits_and_hides_nothing(service):
    service.feed(ice(9) + ice(0, first=8) + ice(0, site="T4", first=8), now=0)
    assert (service.span()["level"], service.span("T3-T4")["level"]) == (3, None)
    assert "stamps readings ahead" in service.alerts("silent")[0]["message"]
    service.run_to(8)
    assert [each["level"] for each in service.get("/api/spans")] == [0, 0, 0]


def test_ice_carries_from_forecast_to_forecast_until_it_is_removed(service):
    service.forecast(weather((6, RAIN), (42, {})))
    service.run_to(12)
    iced = service.span()
    assert iced["level"] >= 2
    for day in range(1, 15, 2):
        service.now = START.timestamp() + day * 86400
        service.forecast(weather((72, {}), start=START + timedelta(days=day)))
        service.run_to(24 * day)
    assert service.span()["radial_ice_mm"] == iced["radial_ice_mm"]
    service.post("/api/de-icings", {"span": "t1-t2", "time": at(311)})
    service.run_to(312)
    assert (service.span()["level"], service.span("T2-T3")["level"]) == (0, iced["level"])


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (weather((6, {})).drop("wind_speed_m_s"), "wind_speed_m_s"),
        (weather((6, {"latitude": 10.0, "longitude": 10.0})), "misses the line"),
        (weather((6, {}), start=START.replace(tzinfo=None)), "no zone"),
        (weather((6, {}), start=datetime(2099, 1, 1, tzinfo=UTC)), "stray date"),
    ],
)
def test_a_forecast_that_cannot_be_used_is_refused_at_once(start, table, words):
    answer = start().client.post("/api/forecasts", content=table.write_csv())
    assert (answer.status_code, words in answer.text) == (422, True)


def test_fetch_stores_a_forecast_or_says_why_not(start, stand_in):
    service = start(fetch=True, base_url=stand_in.url)
    service.now = datetime.now(UTC).timestamp()
    service.watcher.fetch()
    service.watcher.catch_up()
    assert service.get("/api/status")["forecast_source"] == "Open-Meteo"
    assert service.get("/api/outlook", span="T1-T2")


def test_it_scores_as_the_command_line_does(start, training, next_winter, spanwatch, tmp_path):
    training.model.save(tmp_path / "model")
    write_table(next_winter.head(300), tmp_path / "new.csv")
    assert start().client.post("/api/score/galloping", content=b"x").status_code == 404
    scored = start(model=tmp_path / "model").post(
        "/api/score/galloping", (tmp_path / "new.csv").read_bytes()
    )
    spanwatch("galloping", "predict", "model", "new.csv", "--out", "scored.parquet")
    assert scored["simulated"]
    assert scored["rows"] == pl.read_parquet("scored.parquet").to_dicts()
