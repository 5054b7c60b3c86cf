"""Turns a signal into episodes, and brings the stored alerts into line with them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import sqlalchemy as sa

from spanwatch.learn.splits import HOUR
from spanwatch.service.store.alerts import Event, Ledger

ON, BETWEEN, OFF = 1, 0, -1
RELEASE = 0.8
"""The share of its threshold that the health must fall below for a level's signal to be off."""
HOLD_S = HOUR


class Sample(NamedTuple):
    """A signal at one time. Where it is unknown there is no sample, so an alert holds."""

    time: float
    state: int
    level: int | None = None
    message: str = ""


class Episode(NamedTuple):
    """`end` is None while it lasts. `worst` is its first sample at its highest level."""

    start: float
    end: float | None
    worst: Sample


def episodes(samples: Sequence[Sample]) -> Iterator[Episode]:
    """An episode begins when the signal is on, and ends when it has been off for an hour."""
    start, worst, off_since = 0.0, None, math.inf
    for sample in sorted(samples, key=lambda each: (each.time, each.state)):
        off_since = min(off_since, sample.time) if sample.state == OFF else math.inf
        if sample.state == ON:
            if worst is None:
                start, worst = sample.time, sample
            elif (sample.level or 0) > (worst.level or 0):
                worst = sample
        elif worst and sample.time - off_since >= HOLD_S:
            yield Episode(start, sample.time, worst)
            worst = None
    if worst:
        yield Episode(start, None, worst)


def follow(
    ledger: Ledger,
    about: Mapping[str, Any],
    samples: Sequence[Sample],
    stored: Sequence[sa.Row[Any]],
    period: tuple[float, float],
) -> None:
    """Raise, change and end one signal's alerts within a period. Doing it again changes nothing.

    `stored` are its alerts that touch the period, in order. None is ever deleted: one that late
    readings join to an earlier one is ended as merged.
    """
    raised = [Sample(alert.started_at, ON, alert.level, alert.message) for alert in stored]
    for start, end, worst in episodes([*raised, *samples]):
        if end is not None and end < period[0]:
            continue
        own = [each for each in stored if start <= each.started_at <= (end or math.inf)]
        if not own:
            own = [
                ledger.start(**about, level=worst.level, message=worst.message, started_at=start)
            ]
        first, *joined = own
        if end is None and (own[-1].ended_at or -math.inf) >= period[1]:
            end = own[-1].ended_at  # a later day ended it, and will be looked at again
        if start < first.started_at:
            ledger.change(first.id, None, started_at=start)
        if (worst.level or 0) > (first.level or 0):
            ledger.change(first.id, "escalated", level=worst.level, message=worst.message)
        if end != first.ended_at:
            event: Event | None = "reopened" if end is None else None if first.ended_at else "ended"
            ledger.change(first.id, event, ended_at=end)
        for alert in joined:
            note = f"It is a part of alert {first.id}."
            ledger.change(alert.id, "merged", ended_at=alert.started_at, note=note)
