"""Runs an outlook a block of wires at a time, so that its table need never be in memory."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Integers
from spanwatch.outlook.hours import Job
from spanwatch.outlook.motion import WARNING
from spanwatch.outlook.rows import as_stamps, table_rows, wire_summaries
from spanwatch.outlook.state import StateWriter, state_rows
from spanwatch.parallel import map_jobs, thread_count
from spanwatch.physics.accretion import Ice
from spanwatch.progress import announce

_CELLS_A_BLOCK = 60_000  # small enough for the processor's cache
_BLOCKS_A_THREAD = 4


class _Block(NamedTuple):
    table: pl.DataFrame | None
    summary: pl.DataFrame
    state: pl.DataFrame | None
    alarms: Booleans | None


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
        weather = self.job.weather
        size = max(1, _CELLS_A_BLOCK // (len(weather.time) * weather.members))
        blocks = [
            np.arange(start, min(start + size, self.wires.height))
            for start in range(0, self.wires.height, size)
        ]
        for batch in itertools.batched(blocks, _BLOCKS_A_THREAD * thread_count(), strict=False):
            announce("Working out spans", int(batch[0][0]), self.wires.height)
            done = map_jobs(lambda rows: self._block(rows, wanted), batch)
            for block in done:
                self._keep(block)
            if wanted:
                yield pl.concat(block.table for block in done if block.table is not None)

    def _block(self, rows: Integers, wanted: bool) -> _Block:
        job, wires = self.job, self.wires.slice(int(rows[0]), len(rows))
        hours, time, zoned = job.hours(rows), job.weather.time, job.weather.readings.zoned
        ranked = {name: each[:, self.first_ranked :] for name, each in hours.items()}
        alarms = (
            None
            if self.alarm_ratio is None
            else (hours["ratio"] >= self.alarm_ratio) | (hours["galloping_alert"] == WARNING)
        )
        return _Block(
            table_rows(wires, hours, as_stamps(time, zoned), job.thresholds) if wanted else None,
            wire_summaries(wires, ranked, time[self.first_ranked :], zoned, job.thresholds),
            state_rows(wires, hours, Ice(*(each[:, rows] for each in job.start.ice)), time)
            if self.state
            else None,
            alarms,
        )

    def _keep(self, block: _Block) -> None:
        self.summaries.append(block.summary)
        if self.state and block.state is not None:
            self.state.add(block.state)
        if block.alarms is not None:
            for line, alarm in zip(block.summary["line"], block.alarms, strict=True):
                self.alarms[line] = self.alarms.get(line, False) | alarm
