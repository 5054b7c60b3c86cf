"""From an operator's marks to trained models, and from those models to alerts."""

import io
import zipfile
from datetime import timedelta

import polars as pl
import pytest
from lines import RAIN, START, weather
from samples import QUICK
from serving import at, ice

from spanwatch import galloping, health
from spanwatch.episodes import runs
from spanwatch.simulation import simulate_health


def exported(service, **query):
    answer = service.client.get("/api/marks/export", params=query)
    assert answer.status_code == 200, answer.text
    return answer.content


def test_unmarked_hours_are_unknown_and_the_latest_mark_counts(service):
    service.feed(ice(*range(8), step=1, galloping=False, level=0) + ice(1, site="T4"), now=9)
    assert service.client.get("/api/marks/export").status_code == 404
    service.post("/api/marks", {"span": "T1-T2", "start": at(2), "end": at(4), "galloping": True})
    service.post("/api/marks", {"site": "T2", "start": at(4), "end": at(4), "galloping": False})
    service.post("/api/marks", {"span": "T2-T3", "start": at(3), "end": at(6), "level": 3})
    wrong = service.post("/api/marks", {"line": "north", "start": at(0), "end": at(9), "level": 6})
    assert service.client.delete(f"/api/marks/{wrong['id']}").json()["withdrawn_by"] == "admin"
    table = pl.read_csv(exported(service))
    assert table.columns == ["time", "line", "site", "radial_ice_mm", "galloping", "level"]
    assert table["galloping"].to_list() == [None, None, 1, 1, 0, None, None]
    assert table["level"].to_list() == [None, None, None, 3, 3, 3, 3]
    assert len(service.get("/api/marks")) == 4


def test_a_span_with_no_terminal_is_exported_with_its_weather(service):
    service.forecast(weather((24, {})))
    service.forecast(weather((12, RAIN), start=START + timedelta(hours=6)))
    service.run_to(24)
    service.post("/api/marks", {"span": "T2-T3", "start": at(6), "end": at(8), "galloping": True})
    table = pl.read_parquet(exported(service, format="parquet"))
    assert table.select("site", "wind_line_angle_deg").unique().rows() == [("T2-T3", 90)]
    assert table.drop_nulls("galloping")["precipitation_mm"].to_list() == [0, 2.54, 2.54]
    assert service.client.get("/api/marks/export?source=readings").status_code == 404


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"galloping": None}, "Say whether"),
        ({"end": at(-3)}, "before the start"),
        ({"end": at(5)}, "future"),
        ({"span": "T8-T9"}, "no span"),
        ({"start": "2025-01-09T00:00"}, "timezone"),
        ({"level": 7}, "level"),
    ],
)
def test_a_mark_that_makes_no_sense_is_refused(start, change, words):
    sound = {"span": "T1-T2", "start": at(-2), "end": at(-1), "galloping": True}
    answer = start().client.post("/api/marks", json=sound | change)
    assert (answer.is_client_error, words in answer.text) == (True, True)


def test_marks_train_and_update_a_galloping_model_that_then_alerts(start, winter, tmp_path):
    rows = winter.filter(site=winter["site"][0]).with_columns(
        pl.col("time").dt.replace_time_zone("UTC"), site=pl.lit("T2")
    )
    service, seconds = start(), rows["time"].dt.epoch("s").to_numpy().astype(float)
    service.post("/api/readings", rows.drop("galloping", "amplitude_m").write_csv().encode())
    service.now = seconds[-1]

    def mark(first, last, galloped):
        period = {"start": int(first), "end": int(last)}
        service.post("/api/marks", {"site": "T2", "galloping": galloped} | period)

    mark(seconds[0], seconds[-1], galloped=False)
    for period in zip(*runs(seconds, rows["galloping"].to_numpy() == 1, 3600), strict=True):
        mark(*period, galloped=True)
    (marked := tmp_path / "marks.csv").write_bytes(exported(service))
    training = galloping.train(marked, settings=QUICK)
    assert training.simulated
    assert training.data.positives >= rows["galloping"].sum() > 0
    galloping.update(training.model, marked).model.save(tmp_path / "model")

    watched = start(str(tmp_path / "later.db"), model=tmp_path / "model")
    alarms = galloping.predict(tmp_path / "model", rows).table.filter(predicted=1)
    first = alarms["time"][0]
    recent = rows.filter(pl.col("time").is_between(first - timedelta(days=3), first))
    watched.post("/api/readings", recent.drop("galloping", "amplitude_m").write_csv().encode())
    watched.run_to(0, first)
    assert watched.span()["galloping"] == "warning"


def test_marks_and_pictures_train_a_health_model_that_then_grades(start, tmp_path):
    simulate_health(tmp_path / "health", 120)
    table = pl.read_csv(tmp_path / "health" / "samples.csv")
    table = table.with_columns(time=pl.Series([at(2 * n) for n in range(120)]), site=pl.lit("T2"))
    table = table.select("time", "site", "air_temp_c", "wind_speed_m_s", "picture", "level")

    def post(service, rows):
        service.post("/api/readings", rows.drop("picture", "level").to_dicts())
        for row in rows.drop_nulls("picture").iter_rows(named=True):
            content = (tmp_path / "health" / row["picture"]).read_bytes()
            service.post("/api/pictures", content, site="T2", time=row["time"])

    post(service := start(), table)
    service.now += 240 * 3600
    for time, level in table.select("time", "level").rows():
        service.post("/api/marks", {"site": "T2", "start": time, "end": time, "level": level})
    zipfile.ZipFile(io.BytesIO(exported(service, format="zip"))).extractall(tmp_path / "marks")
    marked = tmp_path / "marks" / "marks.csv"
    health.train(marked, method="paper").model.save(tmp_path / "model")
    expected = health.predict(tmp_path / "model", marked).table.head(6)

    grading = start(str(tmp_path / "later.db"), health_model=tmp_path / "model", alert_at=1)
    post(grading, table.head(6))
    grading.run_to(10)
    assert [each["level"] for each in grading.get("/api/pictures")][::-1] == expected[
        "predicted"
    ].to_list()
    assert grading.span()["camera_level"] == expected["predicted"][-1]

    posted = pl.read_csv(marked).head(2)
    there = str(tmp_path / "marks" / posted["picture"][1])
    files = [
        (
            "file",
            (
                "rows.csv",
                posted.with_columns(picture=pl.Series([posted["picture"][0], there])).write_csv(),
            ),
        ),
        ("file", (posted["picture"][0], (tmp_path / "marks" / posted["picture"][0]).read_bytes())),
    ]
    sent, unsent = grading.client.post("/api/score/health", files=files).json()["rows"]
    assert sent["predicted"] == expected["predicted"][0]
    assert "without the picture" in unsent["flags"]
