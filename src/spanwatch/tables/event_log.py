"""Event logs: a start, an end, and a site or a line for each event."""

from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from spanwatch.episodes import usual_step
from spanwatch.errors import InputError, raise_problems
from spanwatch.tables.cells import quoted
from spanwatch.tables.headers import bracketed, plain
from spanwatch.tables.names import fold_name
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table

_WORDS = frozendict(
    start=("start", "begin", "began", "from", "onset", "开始", "起始"),
    end=("end", "finish", "stop", "to", "until", "结束"),
)
_FILLERS = ("", "time", "date", "datetime", "ed", "edat", "at", "utc", "timeutc", "时间")
_KEYS = ("line", "site", "wire")


def read_event_log(
    source: TableSource, readings: Table, *, needs_places: bool = True
) -> pl.DataFrame:
    """Return `start`, `end` and whichever of `line`, `site` and `wire` the log has."""
    stated = replace(readings.options.for_later_files(), encoding=None)
    log = open_table(source, remembered=stated)
    problems, columns = [], {key: log[key] for key in _KEYS if key in log}
    for name, words in _WORDS.items():
        spellings = {
            lead + word + filler for word in words for filler in _FILLERS for lead in ("", "event")
        }
        headers = [h for h in log.cells.frame.columns if plain(bracketed(h)[0]) in spellings]
        if len(headers) != 1:
            problems.append(f"an event log needs one column named {name}. {log.hint(name)}")
        elif isinstance(stamps := log.read_times(headers[0]), str):
            problems.append(stamps)
        elif stamps.has_nulls():
            place = log.cells.place(stamps.is_null().arg_true()[0])
            problems.append(f"{place}: the event has no {name}. Fill it in.")
        else:
            has_clock = (
                log.cells.frame[headers[0]]
                .cast(pl.String)
                .str.contains(r":|^\d{9}|\d[T ]\d{4,6}$|\.\d{5}")
            )
            whole_day = ~has_clock & (name == "end")  # "to 6 February" takes in that day
            columns[name] = (stamps + timedelta(days=1, microseconds=-1)).zip_with(
                whole_day, stamps
            )
    raise_problems(log.source, problems)
    events = pl.DataFrame(columns)
    if not events["start"].dtype == events["end"].dtype == readings["time"].dtype:
        raise InputError(
            f"Of {readings.source} and {log.source}, only some stamps have a zone."
            " Add --timezone to say which zone the others are in."
        )
    if len(backwards := (events["end"] < events["start"]).arg_true()):
        problems.append(
            f"{log.cells.place(backwards[0])}: the event ends before it starts. Correct it."
        )
    if (
        needs_places
        and not any(key in readings for key in events.columns if key in _KEYS)
        and readings.series.n_unique() > 1
    ):
        shared = " or ".join(key for key in _KEYS if key in readings)
        problems.append(
            f"it does not say where each event was. Add a column {shared}, as in the readings."
        )
    raise_problems(log.source, problems)
    return events


def label_from_log(readings: Table, source: TableSource) -> tuple[pl.Series, list[str]]:
    """Return whether each row lies in a logged event, and notes on what did not match.

    An event that falls between two readings marks the one that ends its interval.
    """
    readings.require(["time", *(key for key in _KEYS if key in readings)])
    events = read_event_log(source, readings)
    keys = [key for key in _KEYS if key in events.columns and key in readings]
    if not keys and any(events[key].n_unique() > 1 for key in _KEYS if key in events.columns):
        raise InputError(
            f"The log has several places, but {readings.source} does not say which it is. Add a"
            " site column."
        )
    folded = [fold_name(key) for key in keys]
    rows = pl.DataFrame([readings[name] for name in ("time", *keys)]).with_columns(folded)
    rows = (
        rows.with_row_index()
        .drop_nulls("time")
        .sort("time")
        .with_columns(pl.col("time").dt.epoch("us"))
    )
    events = events.with_columns(*folded, pl.col("start", "end").dt.epoch("us"))
    places = {}
    for place, group in rows.group_by(keys or pl.lit(0)):
        stamps = group["time"].to_numpy()
        places[place if keys else ()] = (
            group["index"].to_numpy(),
            stamps,
            usual_step(stamps / 1e6) * 1e6,
        )

    during, unmatched = np.zeros(len(readings), np.bool_), []
    for start, end, *where in events.select("start", "end", *keys).iter_rows():
        if keys and not any(where):
            raise InputError("An event in the log has no site or line. Fill it in.")
        # An empty key, such as no site beside a line, stands for all.
        wanted = (
            [tuple(where)]
            if None not in where
            else [
                place
                for place in places
                if all(w in (None, p) for w, p in zip(where, place, strict=True))
            ]
        )
        marked = 0
        for numbers, stamps, step in (places[place] for place in wanted if place in places):
            first, last = np.searchsorted(stamps, [start, end + 1])
            if first == last < len(stamps) and stamps[first] - end < step:
                last = np.searchsorted(stamps, stamps[first] + 1)
            during[numbers[first:last]] = True
            marked += last - first
        if not marked:
            unmatched.append(" / ".join(filter(None, where)))
    if len(unmatched) == len(events):
        raise InputError(
            f"No logged event matches a row of {readings.source}. Check the names of sites and the"
            " period."
        )
    notes = [
        f"Labels come from {len(events):,} logged events; every other row counts as quiet, so the"
        " log must cover the whole period."
    ]
    if unmatched:
        example = f", such as one at {quoted(unmatched[0])}" if unmatched[0] else ""
        notes.append(f"{len(unmatched):,} logged events match no row{example}.")
    return pl.Series(during).scatter(readings["time"].is_null().arg_true(), None), notes
