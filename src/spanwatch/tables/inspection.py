"""``spanwatch inspect``: what was understood of a table, and what is doubtful in it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl

from spanwatch.learn.splits import HOUR
from spanwatch.quantities import BY_ANY_NAME, Kind, Role
from spanwatch.tables.columns import unit_remedy
from spanwatch.tables.flags import Flag, find_flags, with_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table
from spanwatch.tables.zones import find_zone

_MOST_LISTED = 200
_PLOT_BINS = 500
_NEEDED_FOR_ICE = ("air_temp", "wind_speed", "precipitation")


@dataclass(frozen=True)
class ColumnReading:
    """What a column became. `name` is None if it passes through, `header` if it is derived."""

    header: str | None
    name: str | None
    given_unit: str | None
    unit: str | None
    missing: int
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Gap:
    """A stretch with no row, between two rows of one site."""

    site: str
    after: datetime
    hours: float


@dataclass(frozen=True)
class Coverage:
    """When the rows are. `covered_rows` lack no temperature, wind or precipitation cell."""

    start: datetime
    end: datetime
    step_s: float | None
    covered_rows: int
    gaps: int
    gap_hours: float
    longest_gaps: Sequence[Gap]


@dataclass(frozen=True)
class Flagged:
    """The rows that bear one flag, with the times and values of the first of them."""

    flag: str
    column: str | None
    fault: str
    rows: int
    first: str
    points: Sequence[tuple[datetime, float]]


@dataclass(frozen=True)
class Trace:
    """One column's least and greatest value in each stretch of time, over all sites."""

    column: str
    time: Sequence[datetime]
    low: Sequence[float | None]
    high: Sequence[float | None]


@dataclass(frozen=True)
class Inspection:
    """A table in the vocabulary, and an account of it. Times are in `--timezone` if one is given.

    Attributes
    ----------
    daily_precipitation_mm
        Each day's total at the wettest site. One stamped at midnight counts for the day before.
    """

    table: pl.DataFrame = field(repr=False)
    source: str
    simulated: bool
    format: str
    encoding: str | None
    rows: int
    sites: int
    columns: Sequence[ColumnReading]
    coverage: Coverage | None
    flagged: Sequence[Flagged]
    traces: Sequence[Trace] = field(repr=False)
    daily_precipitation_mm: Sequence[tuple[date, float]] = field(repr=False)
    notes: Sequence[str]


def inspect_table(source: TableSource, options: ReadOptions | None = None) -> Inspection:
    """Read a table, and report its format, columns, times, gaps and flags."""
    return describe(open_table(source, options))


def describe(table: Table) -> Inspection:
    """Return the account of a table that is already open."""
    flags = find_flags(table)
    frame = with_flags(table, flags)
    time = _shown_times(table) if table.timeline is not None else None
    return Inspection(
        table=frame,
        source=table.source,
        simulated=table.is_simulated,
        format=table.cells.format,
        encoding=table.cells.encoding,
        rows=len(table),
        sites=table.places.n_unique(),
        columns=list(_columns(table, frame)),
        coverage=None if time is None else _coverage(table, time),
        flagged=[_flagged(table, flag, time) for flag in flags],
        traces=[] if time is None else _traces(table, time),
        daily_precipitation_mm=[] if time is None else _daily_precipitation(table, time),
        notes=[*table.cells.notes, *_notes(table)],
    )


def _shown_times(table: Table) -> pl.Series:
    time, name = table["time"], table.options.timezone
    if not name or getattr(time.dtype, "time_zone", None) is None:
        return time
    zone = find_zone(name)
    if isinstance(zone, str):
        return time.dt.convert_time_zone(zone)
    hours, rest = divmod(zone, timedelta(hours=1))
    # Polars knows only named zones, and these names have their signs the other way round.
    return (
        time
        if rest or not hours or not -12 <= hours <= 14
        else time.dt.convert_time_zone(f"Etc/GMT{-hours:+}")
    )


def _columns(table: Table, frame: pl.DataFrame) -> Iterator[ColumnReading]:
    for name, column in table.columns.items():
        name = "time" if column.header in table.time_headers else name
        values = frame[name] if name in frame else table.cells.frame[column.header]
        known = name == "time" or name in table.readable
        numbers = (
            values.drop_nulls().cast(pl.Float64).to_numpy()
            if values.dtype.is_numeric()
            else np.empty(0)
        )
        numbers = numbers[np.isfinite(numbers)]
        yield ColumnReading(
            header=None if column.header in table.cells.derived else column.header,
            name=name if known else None,
            given_unit=column.unit.symbol if known and column.unit else None,
            unit=column.quantity.unit if known and column.unit and column.quantity else None,
            missing=values.null_count(),
            low=float(numbers.min()) if len(numbers) else None,
            high=float(numbers.max()) if len(numbers) else None,
        )


def _coverage(table: Table, time: pl.Series) -> Coverage:
    series = table.series
    rows = pl.DataFrame({"site": series, "time": time}).drop_nulls().sort("site", "time")
    rows = rows.with_columns(
        step=(pl.col("time").shift(-1) - pl.col("time")).dt.total_seconds(fractional=True),
        same=pl.col("site") == pl.col("site").shift(-1),
    ).filter("same", pl.col("step") > 0)
    # The commonest step, since special reports between the routine ones would shorten the median.
    usual = pl.col("step").mode().min()
    gaps = rows.with_columns(usual=usual.over("site")).filter(
        pl.col("step") > 1.5 * pl.col("usual")
    )
    gaps = gaps.select("site", after="time", hours=(pl.col("step") - pl.col("usual")) / HOUR)
    needed = [
        name
        for stem in _NEEDED_FOR_ICE
        if (name := table.name_of(BY_ANY_NAME[stem])) in table.readable
    ]
    covered = pl.select(
        pl.all_horizontal(
            time.is_not_null(), *(table[name].is_not_null() for name in needed if name)
        )
    )
    start, end = time.drop_nulls().sort().gather([0, -1])
    longest = gaps.sort("hours", descending=True, maintain_order=True).head(_MOST_LISTED)
    return Coverage(
        start,
        end,
        step_s=rows.select(usual).item(),
        covered_rows=int(covered.to_series().sum()),
        gaps=gaps.height,
        gap_hours=float(gaps["hours"].sum()),
        longest_gaps=[Gap(*row) for row in longest.iter_rows()],
    )


def _flagged(table: Table, flag: Flag, time: pl.Series | None) -> Flagged:
    rows, points = np.sort(flag.rows), []
    if time is not None and flag.column in table.readable:
        shown = rows[:: -(-len(rows) // _MOST_LISTED)]
        points = (
            pl.DataFrame([time.gather(shown), table[str(flag.column)].gather(shown)])
            .drop_nulls()
            .rows()
        )
    return Flagged(
        str(flag), flag.column, flag.fault, len(rows), table.cells.place(int(rows[0])), points
    )


def _traces(table: Table, time: pl.Series) -> list[Trace]:
    names = [
        name
        for name in table.readable
        if BY_ANY_NAME[name].role in (Role.WEATHER, Role.LINE, Role.OUTCOME)
        if BY_ANY_NAME[name].kind in (Kind.NUMBER, Kind.BEARING) and table[name].count()
    ]
    ticks = pl.col("time").dt.epoch("s")
    frame = pl.DataFrame([time, *(table[name] for name in names)]).drop_nulls("time")
    stamps = frame.select(
        ticks.unique().sort().diff().median().alias("step"),
        (ticks.max() - ticks.min()).alias("span"),
    ).row(0)
    width = max(stamps[0] or 1, stamps[1] / _PLOT_BINS)
    bins = (
        frame.group_by(((ticks - ticks.min()) // width).cast(pl.Int64).alias("bin"))
        .agg(
            pl.col("time").min(),
            pl.col(names).min().name.prefix("low "),
            pl.col(names).max().name.prefix("high "),
        )
        .sort("bin")
    )
    # An empty entry after each break keeps a chart from drawing across it.
    breaks = bins.filter(pl.col("bin").diff(-1) < -2).select(pl.col("bin") + 1, "time")
    bins = pl.concat([bins, breaks], how="diagonal").sort("bin")
    return [
        Trace(
            name,
            bins["time"].to_list(),
            bins[f"low {name}"].to_list(),
            bins[f"high {name}"].to_list(),
        )
        for name in names
    ]


def _daily_precipitation(table: Table, time: pl.Series) -> list[tuple[date, float]]:
    if "precipitation_mm" not in table.readable:
        return []
    has_clock = (time.dt.time().cast(pl.Int64) > 0).any()
    day = (pl.col("time") - timedelta(seconds=int(has_clock))).dt.date()
    rows = pl.DataFrame([time, table.series, table["precipitation_mm"]]).drop_nulls()
    rows = rows.filter(pl.col("precipitation_mm") >= 0).unique(
        ["time", "series"], keep="first", maintain_order=True
    )
    totals = rows.group_by(day, "series").agg(pl.col("precipitation_mm").sum())
    return (
        totals.group_by("time").agg(pl.col("precipitation_mm").max().round(3)).sort("time").rows()
    )


def _notes(table: Table) -> Iterator[str]:
    if not any(column.quantity for column in table.columns.values()):
        read_as = (
            f" The file was read as {table.cells.encoding}; --encoding changes that."
            if table.cells.encoding
            else ""
        )
        yield f'No header was recognised. Name the columns with --column "HEADER=NAME".{read_as}'
    yield from (f"Not settled: {problem}" for problem in table.open_questions)
    for name, column in table.columns.items():
        if column.quantity and column.quantity.unit and not column.unit and name in table.readable:
            yield (
                f'"{column.header}" states no unit, which physics needs.'
                f" {unit_remedy(column.header, column.quantity)}"
            )
