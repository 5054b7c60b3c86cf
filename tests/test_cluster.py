"""A real scheduler with two worker processes must give what one machine gives."""

import json
import shutil
import socket
import sys
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from lines import RAIN, START, towers, weather

import spanwatch as package
from spanwatch import SpanwatchError, galloping, health, on_cluster, to_json
from spanwatch.outlook import run_outlook
from spanwatch.parallel import map_jobs
from spanwatch.progress import watched_by
from spanwatch.simulation import simulate_health, simulate_line

pytest.importorskip("distributed")
from local_cluster import LocalCluster

FEATURES = "wind_speed,air_temp,precipitation,radial_ice"


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with LocalCluster(tmp_path_factory.mktemp("cluster")) as cluster:
        yield cluster


@pytest.fixture
def cluster(running):
    running.add_workers(2 - len(running.workers))
    return running


@contextmanager
def used(cluster, *, killing_during=None):
    """Work on the cluster, and check that it was used. Kill a worker once a task is under way."""
    before = cluster.jobs_done()

    def kill_once(task, done, total):
        if task == killing_during and 0 < done < total and len(cluster.workers) == 2:
            cluster.kill_worker()

    with on_cluster(cluster.address), watched_by(kill_once):
        yield
    assert cluster.jobs_done() > before
    assert len(cluster.workers) == (1 if killing_during else 2)


@pytest.mark.parametrize("killing_during", [None, "Trying subsets"])
def test_a_study_is_the_same(cluster, winter, killing_during):
    with used(cluster, killing_during=killing_during):
        there = galloping.study(winter, features=FEATURES)
    assert to_json(there) == to_json(galloping.study(winter, features=FEATURES))


@pytest.mark.parametrize(
    ("keep_table", "killing_during"), [(False, None), (True, None), (True, "Working out spans")]
)
def test_an_outlook_of_two_winters_is_the_same(cluster, tmp_path, keep_table, killing_during):
    line = pl.concat(towers(range(200, 400, 4), name) for name in ("North", "South"))
    year = (12, RAIN), (48, {}), (8700, {"air_temp_c": 8.0})
    hours = weather(*year, *year[:2])
    log = pl.DataFrame({"line": ["North"], "start": hours["time"][10], "end": hours["time"][20]})

    def outlook(state):
        given = {"events": log, "keep_table": keep_table, "now": START}
        return run_outlook(line, hours, state=tmp_path / state if keep_table else None, **given)

    with used(cluster, killing_during=killing_during):
        there = outlook("there")
    here = outlook("here")
    assert to_json(there) == to_json(here)
    assert there.spans.equals(here.spans)
    if keep_table:
        assert there.table.equals(here.table)
        assert (tmp_path / "there").read_bytes() == (tmp_path / "here").read_bytes()


def test_an_outlook_takes_its_model_along(cluster, winter):
    model = galloping.train(winter, method="paper", features="wind_speed,radial_ice").model
    storm = simulate_line()
    with used(cluster):
        there = run_outlook(storm.line, storm.weather, model=model).table
    assert there.equals(run_outlook(storm.line, storm.weather, model=model).table)


@pytest.fixture(scope="module")
def pictured(tmp_path_factory):
    made = simulate_health(tmp_path_factory.mktemp("pictured"), 300)
    settings = {"epochs": 20, "components": 10}
    model = health.train(made.samples, method="paper", split="random", settings=settings).model
    missing, cut_off = (made.samples.parent / name for name in made.table["picture"][:2])
    missing.unlink()
    cut_off.write_bytes(cut_off.read_bytes()[:900])
    return made.samples, model


@pytest.mark.parametrize("killing_during", [None, "Reading pictures"])
def test_pictures_that_workers_cannot_see_grade_the_same(
    cluster, pictured, tmp_path, monkeypatch, killing_during
):
    samples, model = pictured
    monkeypatch.chdir(samples.parent)
    monkeypatch.setenv("SPANWATCH_CACHE", str(tmp_path / "there"))
    with used(cluster, killing_during=killing_during):
        there = health.predict(model, samples.name).table
    monkeypatch.setenv("SPANWATCH_CACHE", str(tmp_path / "here"))
    assert there.equals(health.predict(model, samples.name).table)
    assert there["predicted"][2:].null_count() == 0


@pytest.mark.parametrize(("suffix", "read"), [("csv", pl.read_csv), ("parquet", pl.read_parquet)])
def test_the_option_gives_the_same_file(cluster, spanwatch, suffix, read):
    spanwatch("simulate", "line", "--out", ".", "--rows", 3100 if suffix == "parquet" else 60)
    command = "outlook", "line.csv", "weather.csv", "--json", "--out"
    before = cluster.jobs_done()
    there = spanwatch(*command, f"there.{suffix}", "--cluster", cluster.address)
    assert cluster.jobs_done() > before
    assert (
        json.loads(there.out)["lines"]
        == json.loads(spanwatch(*command, f"here.{suffix}").out)["lines"]
    )
    assert read(f"there.{suffix}").equals(read(f"here.{suffix}"))


def test_a_jobs_own_error_comes_back_and_the_cluster_works_on(cluster):
    with on_cluster(cluster.address):
        with pytest.raises(FileNotFoundError, match="absent"):
            map_jobs(Path.read_text, [Path("absent")] * 2, portable=True)
        assert map_jobs(np.square, range(100), portable=True) == [n * n for n in range(100)]


def test_no_workers_or_one_with_other_code_is_explained(tmp_path):
    other = shutil.copytree(Path(package.__file__).parent, tmp_path / "other" / "spanwatch")
    (other / "newer.py").write_text("NEWER = True\n")
    with LocalCluster(tmp_path) as cluster:
        with (
            pytest.raises(SpanwatchError, match="no workers"),
            on_cluster(cluster.address, wait_s=1),
        ):
            pass
        cluster.add_workers(PYTHONPATH=str(other.parent))
        with pytest.raises(SpanwatchError, match="same releases"), on_cluster(cluster.address):
            pass


def test_a_scheduler_that_dies_is_explained(tmp_path):
    with LocalCluster(tmp_path) as cluster:
        cluster.add_workers()
        with on_cluster(cluster.address, wait_s=2):
            cluster.scheduler.kill()
            with pytest.raises(SpanwatchError, match="was lost"):
                map_jobs(abs, range(9), portable=True)


def test_an_address_where_nothing_listens_is_explained():
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        with pytest.raises(SpanwatchError, match="No Dask sch"), on_cluster(address, wait_s=1):
            pass


@pytest.mark.parametrize("address", ["", "pigeon://loft:1"])
def test_what_is_no_address_is_refused(spanwatch, address):
    finished = spanwatch("galloping", "study", "records.csv", "--cluster", address)
    assert (finished.status, "Give a scheduler's address" in finished.err) == (2, True)


def test_without_the_extra_the_message_says_how_to_install_it(spanwatch, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    finished = spanwatch("galloping", "study", "records.csv", "--cluster", "")
    assert (finished.status, "pip install 'spanwatch[cluster]'" in finished.err) == (2, True)
