"""Gives each row its label, from a column or an event log, for now or for some hours ahead."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.episodes import rows_by_series, usual_step
from spanwatch.errors import InputError
from spanwatch.learn.splits import HOUR
from spanwatch.tables.cells import quoted
from spanwatch.tables.event_log import label_from_log
from spanwatch.tables.read import TableSource
from spanwatch.tables.records import Records
from spanwatch.tables.table import Table

_LEAST_COVER = 0.75


@dataclass(frozen=True)
class LabelSource:
    """Where labels come from: a column, with its galloping value if it has names, or a log."""

    column: str | None = None
    positive: str | None = None
    events: TableSource | None = None

    def __post_init__(self) -> None:
        if self.events is not None and (self.column or self.positive):
            raise InputError("Give --label or --events, not both.")

    def or_as_trained(self, column: str | None, positive: str | None) -> LabelSource:
        """Fill in a model's own label where none is given."""
        if self.events is not None or self.column:
            return self
        return replace(self, column=column, positive=self.positive or positive)


@dataclass(frozen=True)
class Labels:
    """One label a row: 1, 0, or NaN if unknown."""

    values: Floats
    column: str | None = None
    notes: tuple[str, ...] = ()
    problems: tuple[str, ...] = ()


def read_labels(table: Table, source: LabelSource) -> Labels:
    """Return the labels as the file or the log gives them."""
    if source.events is not None:
        during, notes = label_from_log(table, source.events)
        return Labels(during.cast(pl.Float64).to_numpy(), notes=tuple(notes))
    name = (
        table.find(source.column)
        if source.column
        else table.find("galloping") or table.find("label")
    )
    if name is None:
        wanted = source.column or "galloping"
        problem = (
            f"there is no label column {quoted(wanted)}. Name it with --label, or give an event"
            f" log with --events. {table.hint(wanted)}"
        )
        return Labels(np.empty(0), problems=(problem,))
    labels = table.read_yes_no(name, source.positive)
    if isinstance(labels, str):
        return Labels(np.empty(0), name, problems=(labels,))
    return Labels(labels.cast(pl.Float64).to_numpy(), name)


def labels_ahead(labels: Floats, records: Records, horizon: float) -> Floats:
    """Return whether each row's site gallops after the row and within `horizon` seconds of it.

    It is unknown, not quiet, where the record ends sooner or misses a quarter of that time.
    """
    if records.time is None:
        raise InputError("--horizon needs a time column. Name one with --column HEADER=time.")
    ahead = np.full(len(labels), np.nan)
    usable = np.flatnonzero(~np.isnan(labels) & ~np.isnan(records.time))
    step = usual_step(records.time[usable], records.series[usable])
    if horizon < step:
        raise InputError(
            f"--horizon is shorter than the {step / HOUR:.3g} h between readings. Lengthen it."
        )
    for places in (
        rows_by_series(records.series[usable], records.time[usable]) if len(usable) else []
    ):
        rows = usable[places]
        time = records.time[rows]
        first = np.searchsorted(time, time, side="right")
        last = np.searchsorted(time, time + horizon, side="right")
        positives = np.append(0, np.cumsum(labels[rows]))
        stamps = np.append(0, np.cumsum(np.diff(time, prepend=-np.inf) > 0))
        expected = horizon // usual_step(time)
        covered = (stamps[last] - stamps[first] >= max(1, _LEAST_COVER * expected)) & (
            time + horizon <= time[-1]
        )
        ahead[rows] = np.where(positives[last] > positives[first], 1, np.where(covered, 0, np.nan))
    return ahead
