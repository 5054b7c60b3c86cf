"""Groups rows into events and alarms, and scores those as a control room would count them."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.learn.splits import DAY, HOUR

LONGEST_BREAK = 3 * HOUR
"""Runs are joined across any shorter break."""

_MONTH = 365.25 / 12 * DAY


@dataclass(frozen=True)
class Event:
    """A run of positive rows at one site."""

    site: str
    start: datetime
    end: datetime
    lead_h: float | None
    """Hours from the first alarm to the start: negative if it came late, None if never."""


@dataclass(frozen=True)
class FalseAlarm:
    """A run of alarms that touches no event."""

    site: str
    start: datetime
    end: datetime


@dataclass(frozen=True)
class SiteScores:
    """One site's record."""

    site: str
    start: datetime
    end: datetime
    months: float
    events: int
    caught: int
    false_alarms: int


@dataclass(frozen=True)
class EventScores:
    """Events caught and false alarms. A site-month is a month's worth of rows at one site."""

    events: int
    caught: int
    caught_by_start: int
    median_lead_h: float | None
    false_alarms: int
    site_months: float
    false_alarms_per_site_month: float
    alarm_share: float
    """The share of rows under alarm; an alarm that never ends catches all and is never false."""
    sites: list[SiteScores]
    event_list: list[Event]
    false_alarm_list: list[FalseAlarm]


def as_datetime(seconds: float, zoned: bool) -> datetime:
    """Return seconds since 1970 as a time in UTC, or on the file's own clock."""
    return datetime(1970, 1, 1, tzinfo=UTC if zoned else None) + timedelta(seconds=float(seconds))


def usual_step(time: Floats, series: Integers | None = None, unknown: float = HOUR) -> float:
    """Return the median time between one series' readings, or `unknown` if there is none."""
    series = np.zeros(len(time), np.int64) if series is None else series
    order = np.lexsort((time, series))
    steps = np.diff(time[order])
    steps = steps[(np.diff(series[order]) == 0) & (steps > 0)]
    return float(np.median(steps)) if len(steps) else unknown


def winters_of(time: Floats, *, southern: bool) -> tuple[Integers, list[str]]:
    """Return each time's winter, and the winters' names. A northern one is July to June."""
    months = time.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    years, winters = np.unique((months - (0 if southern else 6)) // 12 + 1970, return_inverse=True)
    return winters, [str(year) if southern else f"{year}/{(year + 1) % 100:02}" for year in years]


def rows_by_series(series: Integers, time: Floats) -> list[Integers]:
    """Return each series' row numbers in time order."""
    order = np.lexsort((time, series))
    return np.split(order, np.flatnonzero(np.diff(series[order])) + 1)


def runs(time: Floats, marked: Booleans, step: float) -> tuple[Floats, Floats]:
    """Return the first and last times of each run of marked rows, whose times are in order.

    Each row covers one `step`, so the break between two rows is their distance less a step.
    """
    stamps = time[marked]
    apart = np.diff(stamps, prepend=-np.inf, append=np.inf) - step >= LONGEST_BREAK
    return (stamps[apart[:-1]], stamps[apart[1:]]) if len(stamps) else (stamps, stamps)


def score_events(
    *,
    time: Floats,
    series: Integers,
    names: Sequence[str],
    positive: Booleans,
    predicted: Booleans,
    zoned: bool,
    horizon: float = 0,
) -> EventScores:
    """Match alarms to events at each site.

    An alarm catches an event if it is on during the event, or ended less than three hours (or at
    most the `horizon`) before its start.
    """
    sites, events, false_alarms = [], [], []
    for rows in rows_by_series(series, time):
        site, stamps = names[series[rows[0]]], time[rows]
        step = usual_step(stamps)
        starts, ends = runs(stamps, positive[rows], step)
        alarm_starts, alarm_ends = runs(stamps, predicted[rows], step)
        firsts = np.searchsorted(alarm_ends, starts - max(LONGEST_BREAK - 1, horizon))
        lasts = np.searchsorted(alarm_starts, ends, side="right")
        justified = np.zeros(len(alarm_starts), np.bool_)
        for start, end, first, last in zip(starts, ends, firsts, lasts, strict=True):
            justified[first:last] = True
            lead_h = float(start - alarm_starts[first]) / HOUR if first < last else None
            events.append(Event(site, as_datetime(start, zoned), as_datetime(end, zoned), lead_h))
        for start, end in zip(alarm_starts[~justified], alarm_ends[~justified], strict=True):
            false_alarms.append(
                FalseAlarm(site, as_datetime(start, zoned), as_datetime(end, zoned))
            )
        steps = np.diff(stamps)
        covered = float(np.where(steps - step < LONGEST_BREAK, steps, step).sum()) + step
        sites.append(
            SiteScores(
                site,
                start=as_datetime(stamps[0], zoned),
                end=as_datetime(stamps[-1], zoned),
                months=covered / _MONTH,
                events=len(starts),
                caught=int((firsts < lasts).sum()),
                false_alarms=int((~justified).sum()),
            )
        )
    leads = [event.lead_h for event in events if event.lead_h is not None]
    site_months = sum(site.months for site in sites)
    return EventScores(
        events=len(events),
        caught=len(leads),
        caught_by_start=sum(lead >= 0 for lead in leads),
        median_lead_h=float(np.median(leads)) if leads else None,
        false_alarms=len(false_alarms),
        site_months=site_months,
        false_alarms_per_site_month=len(false_alarms) / site_months,
        alarm_share=float(predicted.mean()),
        sites=sites,
        event_list=events,
        false_alarm_list=false_alarms,
    )
