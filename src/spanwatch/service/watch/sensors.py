"""Finds the sensors that have news, and stores each one's state and alerts together."""

import itertools
import math
from collections import defaultdict
from collections.abc import Sequence
from typing import Any

import polars as pl
import sqlalchemy as sa
from pydantic_core import from_json

from spanwatch.learn.splits import DAY, HOUR
from spanwatch.physics.levels import LEVELS
from spanwatch.service.context import Context
from spanwatch.service.store import pictures, snapshots
from spanwatch.service.store.alerts import IS_OPEN, Ledger
from spanwatch.service.store.database import put, update
from spanwatch.service.store.readings import KEYS_A_QUERY
from spanwatch.service.store.schema import alerts, changes, days, readings, sensors
from spanwatch.service.store.schema import pictures as pictures_table
from spanwatch.service.times import CLOCK_SLACK_S
from spanwatch.service.watch import cameras, signals
from spanwatch.service.watch.hysteresis import BETWEEN, OFF, ON, Sample, follow
from spanwatch.service.watch.windows import assess_window, window_of

SILENT_AFTER_STEPS, SILENT_AFTER_S = 3, (HOUR / 2, 3 * HOUR)
_SENSORS_A_STEP = 400
_CHANGES_A_STEP = 2000
_STEPS_SEEN = 12

type Signals = dict[tuple[str, str], list[Sample]]
"""Samples by their alert's subject and kind."""


def take_changes(context: Context) -> bool:
    """Move the news of each post to its sensors' `due`, and tell whether there was any."""
    with context.database.reading() as connection:
        news = connection.execute(sa.select(changes).limit(_CHANGES_A_STEP)).all()
    if not news:
        return False
    earliest: dict[int, float] = defaultdict(lambda: math.inf)
    for change in news:
        for sensor, time in from_json(change.earliest).items():
            earliest[int(sensor)] = min(earliest[int(sensor)], time)
    time, due = sa.bindparam("time"), sensors.c.due
    sooner = sensors.update().where(
        sensors.c.id == sa.bindparam("which"), due.is_(None) | (due > time)
    )
    with context.database.writing() as connection:
        if rows := [{"which": sensor, "time": at} for sensor, at in sorted(earliest.items())]:
            connection.execute(sooner.values(due=time), rows)
        connection.execute(changes.delete().where(changes.c.id.in_([each.id for each in news])))
        snapshots.save(connection, "settled", {"settled": False})
    return True


def redo_moved_sensors(context: Context) -> None:
    """Start again from the first reading of each sensor whose tower the line file has changed."""
    with context.database.writing() as connection:
        known = sa.select(sensors.c.id, sensors.c.tower, sensors.c.basis)
        moved = [
            sensor
            for sensor, tower, basis in connection.execute(known)
            if basis not in (None, context.grid.bases.get(tower, ""))
        ]
        first = sa.select(sa.func.min(readings.c.time)).where(readings.c.sensor == sensors.c.id)
        for some in itertools.batched(moved, KEYS_A_QUERY, strict=False):
            redo = sensors.update().where(sensors.c.id.in_(some))
            connection.execute(
                redo.values(due=sa.func.coalesce(first.scalar_subquery(), sensors.c.due))
            )


def assess_some(context: Context, after: int) -> int | None:
    """Take a day of each of the next sensors that are due. Return the last, or None if none is."""
    horizon = context.now() + CLOCK_SLACK_S
    waiting = sa.select(sensors).where(sensors.c.due < horizon, sensors.c.id > after)
    with context.database.reading() as connection:
        found = connection.execute(waiting.order_by(sensors.c.id).limit(_SENSORS_A_STEP)).all()
    by_day = defaultdict(list)
    for sensor in found:
        by_day[int(sensor.due // DAY)].append(sensor)
    reached = [found[-1].id] if found else []
    for day, wanted in by_day.items():
        end = min((day + 1) * DAY, horizon)
        window, own = window_of(context, wanted, day, end)
        _assess_day(context, window, own, day, end)
        if len(own) < len(wanted):  # those that did not fit come next
            reached.append(own[-1].id)
    return min(reached, default=None)


def _assess_day(
    context: Context, window: pl.DataFrame, own: Sequence[sa.Row[Any]], day: int, end: float
) -> None:
    ids = [each.id for each in own]
    states: dict[int, dict[str, Any]] = {each.id: _kept(context, each) for each in own}
    samples: Signals = {}
    day_rows: list[dict[str, Any]] = []
    with context.database.reading() as connection:
        taken = pictures.between(connection, ids, (day - 1) * DAY, end)
        upcoming = _next_times(connection, ids, end)
        stored = connection.execute(_alerts_touching(ids, day * DAY, end)).all()
    if window.height:
        results, day_rows = assess_window(context, window, own, day)
        for state in _states(results):
            _lay_over(states[state.pop("sensor")], state)
        samples = _samples(results, {(alert.subject, alert.kind) for alert in stored})
    grades = _grades(context, own, taken, window)
    for picture in taken:
        level = grades[picture.id]["level"] if picture.id in grades else picture.level
        _note_picture(context, states[picture.sensor], samples, picture, level)

    with context.ledger() as ledger:
        put(ledger.connection, days, day_rows)
        update(ledger.connection, pictures_table, grades)
        update(ledger.connection, sensors, {s: v | {"due": upcoming[s]} for s, v in states.items()})
        _follow_all(context, ledger, own, states, samples, (day * DAY, end))


def _kept(context: Context, sensor: sa.Row[Any]) -> dict[str, Any]:
    names = sensors.c.keys()
    state = {name: getattr(sensor, name) for name in names[names.index("basis") :]}
    return state | {"basis": context.grid.bases.get(sensor.tower, "")}


def _lay_over(state: dict[str, Any], found: dict[str, Any]) -> None:
    """An earlier day that is assessed again must not pass for the present."""
    sound = {name: found.pop(name) for name in ("sound_at", "sound_level", "sound_ice_mm")}
    is_present = found["last_at"] >= (state["last_at"] or 0)
    if sound["sound_at"] and (is_present or sound["sound_at"] >= (state["sound_at"] or 0)):
        state |= sound
    if is_present:
        state |= found
    state["weighs"] = state["weighs"] or found["weighs"]


def _states(results: pl.DataFrame) -> list[dict[str, Any]]:
    time, is_sound = pl.col("time"), pl.col("level").is_not_null() | ~pl.col("weighs")
    step = time.unique(maintain_order=True).tail(_STEPS_SEEN).diff().median().fill_null(math.inf)
    moving = {ON: "warning", BETWEEN: "watch", OFF: "none"}
    verdict = pl.col("galloping_state").filter(time == time.last()).max()
    return (
        results.group_by("sensor")
        .agg(
            pl.col(*signals.RESULTS.names(), "weighs").last(),
            simulated=pl.col("simulated").any(),
            last_at=time.last(),
            silent_at=time.last() + (SILENT_AFTER_STEPS * step).clip(*SILENT_AFTER_S),
            sound_at=time.filter(is_sound).last(),
            sound_level=pl.col("level").filter(is_sound).last(),
            sound_ice_mm=pl.col("radial_ice_mm").filter(is_sound).last(),
            galloping=pl.when((verdict == ON) | pl.col("sees_galloping").last()).then(verdict),
        )
        .with_columns(
            pl.col("galloping").replace_strict(moving, default=None, return_dtype=pl.String)
        )
        .to_dicts()
    )


def _samples(results: pl.DataFrame, has_alerts: set[tuple[str, str]]) -> Signals:
    """Return the signals that are on at some time or have an alert. Most have neither."""
    found: Signals = {}
    for kind in signals.KINDS:
        state = pl.col(f"{kind}_state")
        ids = [int(subject.split()[1]) for subject, own in has_alerts if own == kind]
        rows = results.filter(
            state.is_not_null(), (state == ON).any().over("sensor") | pl.col("sensor").is_in(ids)
        ).select("sensor", "time", state, pl.when(kind == "level").then("level"), f"{kind}_message")
        for sensor, *sample in rows.iter_rows():
            found.setdefault((f"sensor {sensor}", kind), []).append(Sample(*sample))
    return found


def _grades(
    context: Context, own: Sequence[sa.Row[Any]], taken: Sequence[sa.Row[Any]], window: pl.DataFrame
) -> dict[int, dict[str, Any]]:
    grades: dict[int, dict[str, Any]] = {}
    for sensor in own if context.health_model and taken else ():
        since = sensor.due - cameras.NEAREST_S
        if new := [each for each in taken if each.sensor == sensor.id and each.time >= since]:
            grades |= cameras.grade(context, new, window)
    return grades


def _note_picture(
    context: Context,
    state: dict[str, Any],
    samples: Signals,
    picture: sa.Row[Any],
    level: int | None,
) -> None:
    if level is None:
        return
    if (picture.time, level) >= (state["camera_at"] or 0, 0):
        state |= {"camera_at": picture.time, "camera_level": level}
    signal = ON if level >= context.settings.alert_at else OFF
    message = f"Level {level}, {LEVELS[level].name.lower()}: graded from a picture"
    samples.setdefault((f"camera {picture.sensor}", "level"), []).append(
        Sample(picture.time, signal, level, message)
    )


def _next_times(connection: sa.Connection, ids: list[int], since: float) -> dict[int, float | None]:
    nexts = (
        sa.select(sa.func.min(table.c.time))
        .where(table.c.sensor == sensors.c.id, table.c.time >= since)
        .scalar_subquery()
        for table in (readings, pictures_table)
    )
    rows = connection.execute(sa.select(sensors.c.id, *nexts).where(sensors.c.id.in_(ids)))
    return {
        sensor: min((t for t in times if t is not None), default=None) for sensor, *times in rows
    }


def _alerts_touching(ids: list[int], start: float, end: float) -> sa.Select[Any]:
    subjects = [f"{source} {sensor}" for sensor in ids for source in ("sensor", "camera")]
    was_merged = alerts.c.ended_at == alerts.c.started_at
    return (
        sa.select(alerts)
        .where(alerts.c.subject.in_(subjects), alerts.c.kind != "silent")
        .where(IS_OPEN | ((alerts.c.ended_at >= start) & ~was_merged), alerts.c.started_at < end)
        .order_by(alerts.c.started_at, alerts.c.id)
    )


def _follow_all(
    context: Context,
    ledger: Ledger,
    own: Sequence[sa.Row[Any]],
    states: dict[int, dict[str, Any]],
    samples: Signals,
    period: tuple[float, float],
) -> None:
    if not samples:
        return
    by_id, stored = {each.id: each for each in own}, defaultdict(list)
    for alert in ledger.connection.execute(_alerts_touching(list(by_id), *period)):
        stored[alert.subject, alert.kind].append(alert)
    for (subject, kind), signal in samples.items():
        sensor = by_id[int(subject.split()[1])]
        state, since = states[sensor.id], sensor.retired_at or -1
        if kind == "fault" and since >= (state["sound_at"] or 0):
            continue
        about = alert_about(context, sensor._asdict() | state) | {"subject": subject, "kind": kind}
        follow(
            ledger,
            about,
            [sample for sample in signal if sample.time > since],
            [alert for alert in stored[subject, kind] if alert.started_at > since],
            period,
        )


def alert_about(context: Context, sensor: dict[str, Any]) -> dict[str, Any]:
    """Return the columns of an alert that say which sensor it is about."""
    return {name: sensor[name] for name in ("line", "site", "wire")} | {
        "span": context.grid.span_at.get(sensor["tower"]),
        "simulated": bool(sensor["simulated"]) or context.grid.line.simulated,
    }
