"""What an outlook returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

import polars as pl

from spanwatch.physics.ellipses import Ellipse

type Status = Literal["reached", "not ruled out", "clear"]


@dataclass(frozen=True)
class Period:
    """The hours covered. Lines are ranked from `ranked_from`: now, unless all of it is past."""

    start: datetime
    end: datetime
    hours: int
    hours_ahead: int
    ranked_from: datetime
    members: int


@dataclass(frozen=True)
class WorstSpan:
    """One wire at its worst. A level is None, never 0, if some hours are unknown.

    Attributes
    ----------
    ratio
        The health before it is clipped at 1. Higher is worse.
    why_higher
        Why `level_high` is above `level`, if it is.
    indicative
        Whether tension and sag rest on an assumed stringing tension.
    """

    span: str
    wire: str
    level: int | None
    level_high: int | None
    ratio: float | None
    cause: str
    first_hour: datetime | None
    radial_ice_mm: float | None
    radial_ice_low_mm: float | None
    radial_ice_high_mm: float | None
    why_higher: str | None
    share_of_strength: float | None
    sag_m: float | None
    indicative: bool


@dataclass(frozen=True)
class LineOutlook:
    """A line's worst span, and the worst over all its spans of galloping and of current needed."""

    line: str
    spans: int
    worst: WorstSpan
    galloping_alert: str | None
    galloping_spans: int
    galloping_from: datetime | None
    galloping_to: datetime | None
    amplitude_m: float | None
    phase_gap_m: float | None
    anti_icing_current_a: float | None
    current_from: datetime | None
    rating_a: float | None
    shedding_likely: bool
    unknown_hours: int
    unknown_spans: int
    chances: Mapping[str, float]
    """The greatest chance, at any span and hour, of each level, of a warning, and by the model."""
    action: str


@dataclass(frozen=True)
class Exposure:
    """One wire's hours at level 1 or more, at 3 or more, and under each galloping alert."""

    line: str
    span: str
    wire: str
    iced_hours: int
    heavy_hours: int
    watch_hours: int
    warning_hours: int
    radial_ice_mm: float | None


@dataclass(frozen=True)
class LineWinter:
    """How one line's alarms met its logged events in one winter."""

    line: str
    winter: str
    events: int
    caught: int
    missed: int
    false_alarms: int
    alarm_hours: int


@dataclass(frozen=True)
class Replay:
    """Alarms against an event log. An alarm is a galloping warning, or `alarm_level` or more."""

    alarm_level: int
    events: int
    caught: int
    missed: int
    outside: int
    """Logged events that lie on no line or hour of this outlook."""
    false_alarms: int
    false_alarms_per_line_winter: float
    winters: Sequence[LineWinter]


@dataclass(frozen=True)
class Swing:
    """The worst galloping of one span: its phases' ellipse, and their offset if that is known."""

    line: str
    span: str
    time: datetime
    ellipse: Ellipse
    design_ellipse: Ellipse
    """RUS's one-loop ellipse at the same sag."""
    offset_m: tuple[float, float] | None
    gap_m: float | None
    frequency_hz: float
    onset_wind_m_s: tuple[float, float]
    """Den Hartog's onset over the plausible damping and ice shapes. It never silences an alert."""


@dataclass(frozen=True)
class Details:
    """The numbers behind the charts, thinned so that a page stays small. -1 is an unknown level.

    Attributes
    ----------
    segments
        Stretches of line: longitude and latitude of each end, peak level and galloping alert.
    time, rows, levels, alerts
        The span-by-hour chart. Each column is the worst of the hours up to its time.
    worst
        The first of `rows` over the same times.
    """

    segments: Sequence[tuple[float, float, float, float, int, int]]
    time: Sequence[datetime]
    rows: Sequence[str]
    levels: Sequence[Sequence[int]]
    alerts: Sequence[Sequence[int]]
    worst: Mapping[str, Sequence[float | None]]
    design_ice_mm: float | None
    swing: Swing | None


@dataclass(frozen=True)
class Outlook:
    """Lines ranked by their worst span.

    Attributes
    ----------
    table
        One row for each span, wire and hour; None if it was written to a file or not kept.
    spans
        One row for each wire, with its peaks and its hours of exposure.
    status, status_reason
        With `fail_at`: whether that level or a galloping warning is reached, and why.
    """

    table: pl.DataFrame | None = field(repr=False)
    spans: pl.DataFrame = field(repr=False)
    source: str
    weather: str
    simulated: bool
    period: Period
    thresholds: Sequence[float]
    lines: Sequence[LineOutlook]
    exposure: Sequence[Exposure] = field(repr=False)
    replay: Replay | None
    fail_at: int | None
    status: Status | None
    status_reason: str | None
    details: Details = field(repr=False)
    assumed: Sequence[str]
    not_assessed: Sequence[str]
    notes: Sequence[str]
