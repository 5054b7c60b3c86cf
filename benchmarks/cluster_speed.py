"""Portable work on local threads, and on a local Dask cluster with a worker for each core.

That cluster adds no cores, so it shows only the cost. What more cores could gain follows from the
processor time that stays with the client and the scheduler.
"""

import os
import tempfile
import time
from collections.abc import Callable, Iterator
from datetime import timedelta
from functools import partial
from pathlib import Path
from unittest import mock

import distributed
import polars as pl
from common import print_row, timed

from spanwatch import galloping, health, on_cluster
from spanwatch.outlook import run_outlook
from spanwatch.parallel import thread_count
from spanwatch.simulation import simulate_galloping, simulate_health, simulate_line

_SEED = 4096
_WEEKS_IN_TWO_WINTERS = 52

type Work = Callable[[], object]


def jobs(folder: Path) -> Iterator[tuple[str, Work]]:
    for rows in 4000, 20_000, 80_596:
        yield f"Study, {rows:,} rows", partial(galloping.study, simulate_galloping(rows, _SEED))
    samples = simulate_health(folder, seed=_SEED)
    model = health.train(simulate_health(folder / "few", 300).samples).model
    yield "`health predict`, 4,455 pictures", partial(health.predict, model, samples.samples)
    for towers in 10_100, 101_000:
        storm = simulate_line(towers, _SEED)
        week = partial(run_outlook, storm.line, storm.weather, keep_table=False)
        yield f"Outlook, {towers:,} towers by a week", week
    yield "The same, with `--out` to Parquet", partial(week, out=folder / "out.parquet")
    for towers in 100, 2000:
        storm = simulate_line(towers, _SEED)
        winters = pl.concat(
            storm.weather.with_columns(pl.col("time") + timedelta(weeks=week))
            for week in range(_WEEKS_IN_TWO_WINTERS)
        )
        work = partial(run_outlook, storm.line, winters, keep_table=False)
        yield f"Outlook, {towers:,} towers by {_WEEKS_IN_TWO_WINTERS} weeks", work


def clock_and_processor(work: Work) -> tuple[float, float]:
    with (
        tempfile.TemporaryDirectory() as empty,
        mock.patch.dict(os.environ, SPANWATCH_CACHE=empty),
    ):
        start = time.process_time()
        return timed(work)[0], time.process_time() - start


def main(folder: Path, address: str) -> None:
    def remote(work: Work) -> None:
        with on_cluster(address):
            work()

    print_row(
        *("Simulated input", "Threads, s", "Cluster, s"),
        *("Processor time in all, s", "With client and scheduler, s"),
        header=True,
    )
    warmed = set()
    for name, work in jobs(folder):
        if work.func not in warmed:
            warmed.add(work.func)
            for each in work, partial(remote, work):
                clock_and_processor(each)
        here, in_all = clock_and_processor(work)
        there, serial = clock_and_processor(partial(remote, work))
        print_row(name, *(f"{each:.1f}" for each in (here, there, in_all, serial)))


if __name__ == "__main__":
    with mock.patch.dict(os.environ):  # Dask would leave this process capped at one thread too
        cluster = distributed.LocalCluster(  # its scheduler runs in this process
            n_workers=thread_count(),
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        )
    with cluster, tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), cluster.scheduler_address)
