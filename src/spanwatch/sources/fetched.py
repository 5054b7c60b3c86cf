"""What every fetch returns, and the checks that all of them make."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, timedelta

import polars as pl

from spanwatch.errors import InputError
from spanwatch.tables.formats.frames import from_polars
from spanwatch.tables.inspection import Inspection, describe
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.table import Table

type Day = date | str

_SETTLED_AFTER = timedelta(days=7)


@dataclass(frozen=True)
class Fetched:
    """Weather in the vocabulary, with the credit and terms that come with it.

    Attributes
    ----------
    fetched_at
        When the oldest of its answers left the service, which is earlier if it was cached.
    """

    table: pl.DataFrame = field(repr=False)
    credit: str
    terms: str
    fetched_at: datetime
    inspection: Inspection = field(repr=False)
    simulated: bool = False


def gathered(
    frame: pl.DataFrame,
    name: str,
    credit: str,
    terms: str,
    fetched: Sequence[float],
    notes: Sequence[str] = (),
) -> Fetched:
    """Return rows that are in the vocabulary, each bearing its credit."""
    cells = replace(
        from_polars(frame.with_columns(source=pl.lit(credit)), name), notes=tuple(notes)
    )
    inspection = describe(Table(name, cells, ReadOptions()))
    return Fetched(
        inspection.table, credit, terms, datetime.fromtimestamp(int(min(fetched)), UTC), inspection
    )


def checked_period(first: Day, last: Day) -> tuple[date, date]:
    """Return the first and last day of a period that has begun."""
    days = []
    for option, day in ("--from", first), ("--to", last):
        try:
            days.append(date.fromisoformat(str(day)[:10]))
        except ValueError:
            raise InputError(f'{option} "{day}" must be a date such as 2025-01-31.') from None
    if days[0] > days[1]:
        raise InputError(f"--from {days[0]} is after --to {days[1]}.")
    if not date(1900, 1, 1) <= days[0] <= (today := datetime.now(UTC).date()):
        raise InputError(f"--from {days[0]} must be between 1900 and today.")
    return days[0], min(days[1], today)


def by_years(first: date, last: date) -> list[tuple[date, date]]:
    """Cut a period at each new year, so that no one answer is large."""
    return [
        (max(first, date(year, 1, 1)), min(last, date(year, 12, 31)))
        for year in range(first.year, last.year + 1)
    ]


def fresh_for_s(last: date) -> float:
    """Return how long a record stays good: archives still fill in their last week."""
    is_settled = last < datetime.now(UTC).date() - _SETTLED_AFTER
    return (timedelta(days=30) if is_settled else timedelta(minutes=30)).total_seconds()
