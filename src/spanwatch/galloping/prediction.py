"""``spanwatch galloping predict``: a probability, an alarm and its reasons for every row."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.episodes import as_datetime, rows_by_series, runs, usual_step
from spanwatch.errors import raise_problems
from spanwatch.galloping.inputs import Inputs
from spanwatch.galloping.model import Model, ModelSource, open_model
from spanwatch.galloping.reasons import reasons_for_alarms
from spanwatch.progress import announce
from spanwatch.tables.flags import Flag, as_text, find_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.records import Records, feature_problems, read_records
from spanwatch.tables.table import Table


@dataclass(frozen=True)
class Alarm:
    """A run of alarms at one site, and its most likely row."""

    site: str
    start: datetime
    end: datetime
    probability: float
    reason: str


@dataclass(frozen=True)
class Prediction:
    """The scored table, and counts of what it holds.

    Attributes
    ----------
    table
        The given columns and rows, with `probability`, `predicted`, `reason` and `flags`.
    unjudged
        The rows with no result; `reason` says why.
    flags
        The number of rows that bear each flag.
    alarm_list
        Runs of alarms, the most likely first. Empty if rows have no times.
    """

    table: pl.DataFrame = field(repr=False)
    source: str
    simulated: bool
    horizon_h: float
    threshold: float
    rows: int
    alarms: int
    unjudged: int
    flags: Mapping[str, int]
    alarm_list: Sequence[Alarm] = field(repr=False)
    notes: Sequence[str]


def predict(
    model: ModelSource, source: TableSource, *, options: ReadOptions | None = None
) -> Prediction:
    """Score every row of a table. Give each site's last days too, if the model uses history."""
    model = open_model(model)
    announce("Reading")
    table = open_table(source, options, model.origin.read_options)
    needs_time = model.recipe.method.derives_inputs and model.kept.examples.time is not None
    raise_problems(table.source, feature_problems(table, model.feature_names, timed=needs_time))
    has_time = "time" in table and not table.problems(["time"])
    records = read_records(table, model.feature_names, timed=has_time)
    announce("Predicting")
    flags = [each for each in find_flags(table) if each.column in (None, *model.feature_names)]
    inputs, probability, predicted, judged, doubted = judge(model, records, flags)

    marks = {str(flag): flag.rows for flag in flags} | _marks(model, records, inputs, judged)
    lacking = as_text(
        ((name, np.flatnonzero(rows & ~judged)) for name, rows in doubted.items()), len(table)
    )
    reason = "cannot be judged without a sound reading of " + lacking.str.replace_all(
        "; ", ", ", literal=True
    )
    if predicted.any():
        readings = {name: values[predicted] for name, values in records.readings.items()}
        rows = inputs.matrix[predicted], inputs.has_history[predicted]
        found = reasons_for_alarms(model.classifier, model.layout, model.typical, *rows, readings)
        reason.scatter(np.flatnonzero(predicted), found)
    results = {
        "probability": pl.Series(np.where(judged, probability, np.nan), nan_to_null=True),
        "predicted": pl.Series(predicted, dtype=pl.Int8).scatter(np.flatnonzero(~judged), None),
        "reason": reason,
        "flags": as_text(marks.items(), len(table)),
    }
    return Prediction(
        table=table.with_results(results),
        source=table.source,
        simulated=table.is_simulated or model.origin.simulated,
        horizon_h=model.recipe.horizon_s / 3600,
        threshold=model.threshold,
        rows=len(table),
        alarms=int(predicted.sum()),
        unjudged=int((~judged).sum()),
        flags={flag: len(rows) for flag, rows in marks.items() if len(rows)},
        alarm_list=_alarm_list(records, probability, predicted, reason),
        notes=mismatch_notes(model, table, records),
    )


class Judgement(NamedTuple):
    """A model's verdicts. `doubted` marks, for each feature, the rows with no sound reading."""

    inputs: Inputs
    probability: Floats
    predicted: Booleans
    judged: Booleans
    doubted: dict[str, Booleans]


def judge(model: Model, records: Records, flags: Sequence[Flag] = ()) -> Judgement:
    """Score every row, and mark those whose verdict can stand."""
    inputs = model.inputs(records)
    probability, predicted = model.classifier(inputs.matrix, inputs.has_history)
    judged = inputs.judgeable(copes_with_gaps=model.recipe.method.derives_inputs)
    doubted = _doubted(inputs, flags)
    judged &= ~_could_hide_an_alarm(model, inputs, doubted, judged & ~predicted)
    return Judgement(inputs, probability, predicted & judged, judged, doubted)


def mismatch_notes(model: Model, table: Table, records: Records) -> list[str]:
    """Say how a table differs in kind from the one that the model learned from."""
    notes = list(table.cells.notes)
    if model.origin.simulated and not table.is_simulated:
        notes.append("The model learned from simulated rows, so it says nothing of a real line.")
    totals = any(name in ("precipitation_mm", "precipitation") for name in model.feature_names)
    if totals and not model.recipe.method.derives_inputs and records.time is not None:
        timed = ~np.isnan(records.time)
        step, trained = (
            usual_step(records.time[timed], records.series[timed], model.origin.step_s),
            model.origin.step_s,
        )
        if not 0.75 < step / trained < 1.33 and model.kept.examples.time is not None:
            notes.append(
                f"Rows are {step / 60:.4g} min apart, but the model learned precipitation totals"
                f" over {trained / 60:.4g} min. --method auto works in rates, and copes with that."
            )
    return notes


def _doubted(inputs: Inputs, flags: Sequence[Flag]) -> dict[str, Booleans]:
    """Mark, for each feature, the rows in which it is missing or has been stuck for long."""
    doubted = {name: rows.copy() for name, rows in inputs.lacking.items()}
    for flag in flags:
        if flag.column in doubted and flag.rows_known_in_time is not None:
            doubted[flag.column][flag.rows_known_in_time] = True
    return doubted


def _could_hide_an_alarm(
    model: Model, inputs: Inputs, doubted: Mapping[str, Booleans], quiet: Booleans
) -> Booleans:
    """Mark quiet rows that would alarm if their doubted readings were as in a usual event."""
    doubtful = quiet & np.any(list(doubted.values()), axis=0)
    rows = inputs.matrix[doubtful]
    for sensor, marked in doubted.items():
        needs = np.array([sensor in each.sensors for each in model.layout])
        # The history of a sensor that has only now gone missing still holds.
        unknown = np.isnan(rows) | ~inputs.lacking[sensor][doubtful, None]
        rows = np.where(marked[doubtful, None] & needs & unknown, model.typical.galloping, rows)
    doubtful[doubtful] = model.classifier(rows, inputs.has_history[doubtful])[1]
    return doubtful


def _marks(model: Model, records: Records, inputs: Inputs, judged: Booleans) -> dict[str, Integers]:
    marks = {}
    for feature in model.features:
        name = feature.name
        marks[f"{name} far outside the training range"] = feature.is_far(records.readings[name])
        marks[f"{name} out of range"] = records.impossible[name]
        marks[f"judged without {name}"] = inputs.lacking[name] & judged
        if name in inputs.filled:
            marks[f"{name} taken from an earlier row"] = inputs.filled[name]
    if model.classifier.with_history:
        marks["judged without history"] = ~inputs.has_history & judged
    return {mark: np.flatnonzero(rows) for mark, rows in marks.items()}


def _alarm_list(
    records: Records, probability: Floats, predicted: Booleans, reason: pl.Series
) -> list[Alarm]:
    if records.time is None:
        return []
    alarms, timed = [], np.flatnonzero(~np.isnan(records.time))
    for places in rows_by_series(records.series[timed], records.time[timed]):
        rows = timed[places]
        time, site = records.time[rows], records.series_names[records.series[rows[0]]]
        for start, end in zip(*runs(time, predicted[rows], usual_step(time)), strict=True):
            during = rows[np.searchsorted(time, start) : np.searchsorted(time, end, side="right")]
            peak = int(during[np.argmax(probability[during] * predicted[during])])
            period = as_datetime(start, records.zoned), as_datetime(end, records.zoned)
            alarms.append(Alarm(site, *period, float(probability[peak]), reason[peak]))
    return sorted(alarms, key=lambda alarm: -alarm.probability)
