"""The rows of a table that have a label to learn from or score against, and a count of the rest."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.episodes import as_datetime
from spanwatch.errors import TooFewRowsError, raise_problems
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.inputs import Inputs
from spanwatch.galloping.keys import row_keys, series_keys
from spanwatch.galloping.labelling import Labels, labels_ahead
from spanwatch.tables.cells import quoted
from spanwatch.tables.records import Records, feature_problems, read_records
from spanwatch.tables.table import Table


@dataclass(frozen=True)
class LeftOut:
    """Rows that were left out for one reason, and where the first of them is."""

    why: str
    rows: int
    positives: int
    first: str


@dataclass(frozen=True)
class TableSummary:
    """What a table held, and how much of it was used."""

    source: str
    label: str | None
    """The label's header, or None if an event log gave the labels."""
    horizon_h: float
    rows_read: int
    rows_used: int
    positives: int
    sites: int
    start: datetime | None
    end: datetime | None
    left_out: Sequence[LeftOut]


@dataclass(frozen=True)
class Labelled:
    """A table with the numbers of its usable rows, in time order."""

    table: Table
    records: Records
    labels: Labels
    horizon_s: float
    target: Booleans
    """What is to be predicted, for every row of the table."""
    rows: Integers
    left_out: tuple[LeftOut, ...] = ()

    @property
    def positive(self) -> Booleans:
        """What is to be predicted, for the usable rows."""
        return self.target[self.rows]

    def without(self, unusable: Booleans, why: str) -> Labelled:
        """Leave out the marked rows of the table, and count them."""
        lost = self.rows[unusable[self.rows]]
        if not len(lost):
            return self
        place = self.table.cells.place(int(lost.min()))
        count = LeftOut(why, len(lost), int(self.target[lost].sum()), place)
        return replace(self, rows=self.rows[~unusable[self.rows]], left_out=(*self.left_out, count))

    def judgeable(self, inputs: Inputs, *, copes_with_gaps: bool) -> Labelled:
        """Leave out the rows that lack too many readings."""
        unusable = ~inputs.judgeable(copes_with_gaps=copes_with_gaps)
        lacking: Mapping[str, int] = {
            name: count
            for name, rows in inputs.lacking.items()
            if (count := int(rows[unusable].sum()))
        }
        worst = sorted(lacking, key=lambda name: -lacking[name])
        headers = ", ".join(quoted(self.table.header(name)) for name in worst[:3])
        cells = "over half of the cells" if copes_with_gaps else "a cell"
        return self.without(unusable, f"{cells} empty or impossible, mostly in {headers}")

    def examples(self, inputs: Inputs) -> Examples:
        """Return the usable rows for the learners."""
        rows, records = self.rows, self.records
        return Examples(
            matrix=inputs.matrix[rows],
            positive=self.positive,
            has_history=inputs.has_history[rows],
            time=None if records.time is None else records.time[rows],
            series=series_keys(records)[rows],
            keys=row_keys(records, list(inputs.lacking), rows, self.positive),
            weights=np.ones(len(rows)),
        )

    def require_each_class(self, fewest: int, purpose: str) -> None:
        """Refuse a table with too few galloping or quiet rows."""
        positives = int(self.positive.sum())
        for name, count in ("galloping", positives), ("quiet", len(self.rows) - positives):
            if count < fewest:
                column = self.labels.column
                origin = (
                    f"column {quoted(self.table.header(column))}" if column else "the event log"
                )
                raise TooFewRowsError(
                    f"{self.table.source}: {origin} gives {count:,} usable {name}"
                    f" row{'' if count == 1 else 's'} among {len(self.table):,}, and {purpose}"
                    " needs"
                    f" at least {fewest} of each class. Add {name} rows.{self._losses()}"
                )

    def require_rows(self) -> None:
        """Refuse a table with no usable row."""
        if not len(self.rows):
            raise TooFewRowsError(f"{self.table.source}: no row can be used.{self._losses()}")

    def summary(self) -> TableSummary:
        """Return what to tell users about the table."""
        start = end = None
        if (time := self.records.time) is not None:
            start, end = (as_datetime(time[self.rows[n]], self.records.zoned) for n in (0, -1))
        return TableSummary(
            source=self.table.source,
            label=self.labels.column and self.table.header(self.labels.column),
            horizon_h=self.horizon_s / 3600,
            rows_read=len(self.table),
            rows_used=len(self.rows),
            positives=int(self.positive.sum()),
            sites=len(np.unique(self.records.series[self.rows])),
            start=start,
            end=end,
            left_out=self.left_out,
        )

    def _losses(self) -> str:
        return "".join(
            f" Left out: {each.rows:,} with {each.why} (first at {each.first})."
            for each in self.left_out
        )


def read_labelled(
    table: Table, labels: Labels, features: Sequence[str], horizon_s: float, *, timed: bool = True
) -> Labelled:
    """Read the features, and leave out rows with no label, with no time, or given twice."""
    raise_problems(
        table.source, [*labels.problems, *feature_problems(table, features, timed=timed)]
    )
    records = read_records(table, features, timed=timed)
    target = labels_ahead(labels.values, records, horizon_s) if horizon_s else labels.values
    time = records.time
    rows = np.arange(len(table)) if time is None else np.lexsort((records.series, time))
    labelled = Labelled(table, records, labels, horizon_s, target == 1, rows)
    if time is not None:
        labelled = labelled.without(np.isnan(time), "no time")
    why = "too few labels within the horizon" if horizon_s else "no label"
    labelled = labelled.without(np.isnan(target), why)
    return labelled if time is None else _without_repeats(labelled, time, features)


def _without_repeats(labelled: Labelled, time: Floats, features: Sequence[str]) -> Labelled:
    """Of equal rows keep one, galloping if any is, in an order that owes nothing to the file's."""
    rows, records = labelled.rows, labelled.records
    keys = row_keys(records, features, rows, labelled.positive)
    order = np.lexsort((~labelled.positive, keys, records.series[rows], time[rows]))
    repeats = np.zeros(len(records), np.bool_)
    repeats[rows[order[1:]]] = np.diff(keys[order]) == 0
    return replace(labelled, rows=rows[order]).without(
        repeats, "the time, place and readings of another row"
    )
