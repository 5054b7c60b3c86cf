"""Runs an outlook a block of wires at a time, so that its table need never be in memory."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Integers
from spanwatch.outlook.hours import Job
from spanwatch.outlook.motion import WARNING
from spanwatch.outlook.rows import as_stamps, table_rows, wire_summaries
from spanwatch.outlook.state import StateWriter, state_rows
from spanwatch.parallel import cluster_in_use, stream_jobs, thread_count
from spanwatch.physics.accretion import Ice
from spanwatch.progress import announce

_CELLS_A_BLOCK = 60_000  # small enough for the processor's cache
_JOBS_A_BATCH = 8
_JOBS_A_THREAD, _MOST_BLOCKS_A_JOB = 8, 32
_MOST_SUMMARIES = 256


class _Block(NamedTuple):
    table: pl.DataFrame | None
    summary: pl.DataFrame
    state: pl.DataFrame | None
    alarms: dict[str, Booleans]


@dataclass
class Sweep:
    """One pass over all wires, which leaves their summaries, state and lines' alarms behind.

    Attributes
    ----------
    first_ranked
        The first hour that the summaries count.
    alarm_ratio
        The health from which a line is under alarm, if its alarms are wanted.
    """

    job: Job
    wires: pl.DataFrame
    first_ranked: int
    state: StateWriter | None
    alarm_ratio: float | None
    summaries: list[pl.DataFrame] = field(default_factory=list)
    alarms: dict[str, Booleans] = field(default_factory=dict)

    def tables(self, *, wanted: bool) -> Iterator[pl.DataFrame]:
        """Do the work, yielding the table's rows in order if they are `wanted`."""
        weather, count = self.job.weather, self.wires.height
        size = max(1, _CELLS_A_BLOCK // (len(weather.time) * weather.members))
        work = _Work(
            _without_readings(self.job),
            self.wires,
            self.first_ranked,
            self.alarm_ratio,
            size,
            wants_table=wanted,
            wants_state=self.state is not None,
        )
        step = size * _blocks_a_job(count // size, is_bulky=wanted or work.wants_state)
        jobs = [range(start, min(start + step, count)) for start in range(0, count, step)]
        done = stream_jobs(work, jobs, threads=min(len(jobs), thread_count()), portable=True)
        announce("Working out spans", 0, count)
        with closing(done):
            for batch in itertools.batched(done, _JOBS_A_BATCH, strict=False):
                block = _joined(batch)
                self._keep(block)
                announce("Working out spans", sum(map(len, self.summaries)), count)
                if block.table is not None:
                    yield block.table

    def _keep(self, block: _Block) -> None:
        self.summaries.append(block.summary)
        if len(self.summaries) >= _MOST_SUMMARIES:  # a frame of a few wires is mostly overhead
            self.summaries[:] = [pl.concat(self.summaries, rechunk=True)]
        if self.state and block.state is not None:
            self.state.add(block.state)
        for line, alarm in block.alarms.items():
            self.alarms[line] = self.alarms.get(line, False) | alarm


@dataclass(frozen=True)
class _Work:
    """Works out any run of wires, on this machine or another."""

    job: Job
    wires: pl.DataFrame
    first_ranked: int
    alarm_ratio: float | None
    wires_a_block: int
    wants_table: bool
    wants_state: bool

    def __call__(self, rows: range) -> _Block:
        blocks = itertools.batched(rows, self.wires_a_block, strict=False)
        return _joined([self._block(np.array(each)) for each in blocks])

    def _block(self, rows: Integers) -> _Block:
        job, wires = self.job, self.wires.slice(int(rows[0]), len(rows))
        hours, time, zoned = job.hours(rows), job.weather.time, job.weather.readings.zoned
        ranked = {name: each[:, self.first_ranked :] for name, each in hours.items()}
        alarms = {}
        if self.alarm_ratio is not None:
            marked = (hours["ratio"] >= self.alarm_ratio) | (hours["galloping_alert"] == WARNING)
            alarms = _by_line(zip(wires["line"], marked, strict=True))
        return _Block(
            table_rows(wires, hours, as_stamps(time, zoned), job.thresholds)
            if self.wants_table
            else None,
            wire_summaries(wires, ranked, time[self.first_ranked :], zoned, job.thresholds),
            state_rows(wires, hours, Ice(*(each[:, rows] for each in job.start.ice)), time)
            if self.wants_state
            else None,
            alarms,
        )


def _blocks_a_job(blocks: int, *, is_bulky: bool) -> int:
    """A job for a cluster should outlast its journey, unless its result would be large."""
    if is_bulky or not (cluster := cluster_in_use()):
        return 1
    return int(np.clip(blocks // (_JOBS_A_THREAD * cluster.thread_count()), 1, _MOST_BLOCKS_A_JOB))


def _joined(blocks: Sequence[_Block]) -> _Block:
    tables = [each.table for each in blocks if each.table is not None]
    states = [each.state for each in blocks if each.state is not None]
    return _Block(
        pl.concat(tables) if tables else None,
        pl.concat([each.summary for each in blocks], rechunk=True),
        pl.concat(states) if states else None,
        _by_line(pair for each in blocks for pair in each.alarms.items()),
    )


def _by_line(alarms: Iterable[tuple[str, Booleans]]) -> dict[str, Booleans]:
    joined: dict[str, Booleans] = {}
    for line, alarm in alarms:
        joined[line] = joined.get(line, False) | alarm
    return joined


def _without_readings(job: Job) -> Job:
    """Leave behind the weather file's own rows, which outweigh the hours made from them."""
    by_row: dict[str, Any] = dict.fromkeys(
        ("table", "time", "place", "member", "order", "interval_h", "columns")
    )
    readings = replace(job.weather.readings, **by_row)
    return replace(job, weather=replace(job.weather, readings=readings))
