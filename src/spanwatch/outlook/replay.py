"""Sets each line's alarms against an event log."""

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats
from spanwatch.episodes import LONGEST_BREAK, runs, winters_of
from spanwatch.errors import InputError
from spanwatch.learn.splits import HOUR
from spanwatch.line.spans import Line
from spanwatch.outlook.result import LineWinter, Replay
from spanwatch.outlook.weather import Weather
from spanwatch.tables.event_log import read_event_log
from spanwatch.tables.names import fold_name
from spanwatch.tables.read import TableSource


def events_on_lines(source: TableSource, line: Line, weather: Weather) -> tuple[pl.DataFrame, int]:
    """Return the events within the outlook, each with its `line`, and a count of the rest."""
    log = read_event_log(source, weather.readings.table, needs_places=False).with_row_index()
    log = log.with_columns(pl.col("start", "end").dt.epoch("us") / 1e6)
    key = "line" if "line" in log and log["line"].count() else "site" if "site" in log else None
    if key is None and line.towers["line"].n_unique() > 1:
        raise InputError(
            "The event log does not say where each event was. Add a column line, or site."
        )
    towers = line.towers.select("line", key=fold_name(key or "line")).unique()
    if (
        key == "site"
        and towers.filter(pl.col("key").is_duplicated())["key"]
        .is_in(log.select(fold_name("site")).to_series().implode())
        .any()
    ):
        raise InputError("The event log names a tower that is on two lines. Add a column line.")
    keyed = log.select(
        "index",
        "start",
        "end",
        key=fold_name(key) if key else pl.lit(towers["key"][0]),
    )
    found = keyed.join(towers, "key").filter(
        pl.col("end") >= weather.time[0] - HOUR, pl.col("start") <= weather.time[-1]
    )
    if found.is_empty():
        raise InputError(
            f"No logged event lies on a line of {line.source} within the period of"
            f" {weather.readings.table.source}. Check the names and the dates."
        )
    return found, log.height - found["index"].n_unique()


def replay(
    alarms: dict[str, Booleans],
    events: pl.DataFrame,
    outside: int,
    line: Line,
    weather: Weather,
    level: int,
) -> Replay:
    """An event is caught if its line's alarm is on during it, or ended under three hours before."""
    time = weather.time
    winters, names = winters_of(
        time, southern=bool(np.nanmean(line.towers["latitude"].to_numpy()) < 0)
    )
    by_line = events.partition_by("line", as_dict=True)
    found = []
    for name, alarm in alarms.items():
        starts, ends = (
            by_line.get((name,), events.clear())[each].to_numpy() for each in ("start", "end")
        )
        alarm_starts, alarm_ends = runs(time, alarm, HOUR)
        # An hour's alarm covers the hour before its stamp.
        touches = (alarm_starts - HOUR <= ends[:, None]) & (
            alarm_ends > starts[:, None] - LONGEST_BREAK
        )

        def count(moments: Floats) -> list[int]:
            return list(
                np.bincount(
                    winters[np.searchsorted(time[:-1], moments)], minlength=len(names)
                ).tolist()
            )

        caught = touches.any(axis=1)
        counts = map(
            count,
            (
                starts,
                starts[caught],
                starts[~caught],
                alarm_starts[~touches.any(axis=0)],
                time[alarm],
            ),
        )
        found += [LineWinter(name, *row) for row in zip(names, *counts, strict=True)]
    caught_count, missed, false_alarms = (
        sum(getattr(each, figure) for each in found)
        for figure in ("caught", "missed", "false_alarms")
    )
    return Replay(
        level,
        caught_count + missed,
        caught_count,
        missed,
        outside,
        false_alarms,
        false_alarms / len(found),
        found,
    )
