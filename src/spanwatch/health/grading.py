"""``spanwatch health predict`` and ``evaluate``: a saved model on new rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import polars as pl

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import InputError
from spanwatch.files import PathLike
from spanwatch.health.grader import Graded
from spanwatch.health.labels import label_column
from spanwatch.health.model import Model, ModelSource, open_model
from spanwatch.health.samples import (
    FROM_THE_LINE,
    Samples,
    from_the_line,
    picture_problems,
    read_samples,
)
from spanwatch.health.scores import grades, worst_mistakes
from spanwatch.health.training import FROM_PHYSICS, labels_for, picture_notes
from spanwatch.health.trials import Trial, graded, losses_of, name_of
from spanwatch.learn.splits import time_blocks
from spanwatch.line.options import LineOptions
from spanwatch.line.spans import read_line
from spanwatch.physics.levels import UNKNOWN
from spanwatch.progress import announce
from spanwatch.tables.flags import as_text, find_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.table import Table

RAISED = "raised, as a higher level cannot be ruled out"
WITHHELD = "with no picture and no load reading, a high level cannot be ruled out"
_FAR = 0.5  # of the training range, beyond its end


@dataclass(frozen=True)
class HealthPrediction:
    """The given rows with `predicted`, a probability for each class, `reason` and `flags`."""

    table: pl.DataFrame = field(repr=False)
    source: str
    simulated: bool
    rows: int
    unjudged: int
    counts: Mapping[str, int]
    flags: Mapping[str, int]
    notes: Sequence[str]


@dataclass(frozen=True)
class HealthEvaluation:
    """A saved model's scores on a labelled table."""

    source: str
    simulated: bool
    rows: int
    trial: Trial
    notes: Sequence[str]


class _Read(NamedTuple):
    table: Table
    physics: Mapping[str, Floats]
    samples: Samples
    notes: list[str]


def predict(
    model: ModelSource,
    source: TableSource,
    *,
    line: TableSource | None = None,
    picture_folder: PathLike | None = None,
    line_options: LineOptions | None = None,
    options: ReadOptions | None = None,
) -> HealthPrediction:
    """Grade every row from the inputs that it has, and flag those that it went without."""
    model = open_model(model)
    table, _, samples, notes = _read(model, source, line, picture_folder, line_options, options)
    probability, predicted, guarded = _grade(model, samples)
    classes, judged = model.grader.classes, predicted != UNKNOWN
    marks = {RAISED: np.flatnonzero(guarded & judged), **_marks(model, samples)}
    reasons = {"no picture and no reading": ~judged & ~guarded, WITHHELD: ~judged & guarded}
    names = pl.Series([*classes, None]).gather(predicted % (len(classes) + 1))
    results = {
        "predicted": names.cast(pl.Int8) if model.ordered else names,
        **{
            f"probability_{name}": pl.Series(chances.round(6), nan_to_null=True)
            for name, chances in zip(classes, probability.T, strict=True)
        },
        "reason": as_text(
            [(why, np.flatnonzero(rows)) for why, rows in reasons.items()], len(table)
        ),
        "flags": as_text(marks.items(), len(table)),
    }
    return HealthPrediction(
        table=table.with_results(results),
        source=table.source,
        simulated=table.is_simulated or model.simulated,
        rows=len(table),
        unjudged=int((~judged).sum()),
        counts={name: int((predicted == n).sum()) for n, name in enumerate(classes)},
        flags={text: len(rows) for text, rows in marks.items() if len(rows)},
        notes=notes,
    )


def evaluate(
    model: ModelSource,
    source: TableSource,
    *,
    label: str | None = None,
    line: TableSource | None = None,
    picture_folder: PathLike | None = None,
    line_options: LineOptions | None = None,
    options: ReadOptions | None = None,
) -> HealthEvaluation:
    """Score a model against its own label column, another one, or with a `line` the physics."""
    model = open_model(model)
    table, physics, samples, notes = _read(
        model, source, line, picture_folder, line_options, options
    )
    own = model.label if model.label and table.find(model.label) else None
    column = label_column(table, label or own, required=line is None)
    labels = labels_for(table, column, physics).among(model.grader.classes)
    if labels.ordered != model.ordered:
        raise InputError(
            f"{table.source}: its labels are not of the model's kind, which are"
            f" {', '.join(model.grader.classes)}. Name another column with --label."
        )
    places = np.array([*map(labels.classes.index, model.grader.classes), UNKNOWN])
    chances, predicted, _ = _grade(model, samples)
    probability = np.zeros((len(table), len(labels.classes)))
    probability[:, places[:-1]], predicted = chances, places[predicted]
    time = samples.records.time
    is_timed = time is not None and not np.isnan(time).any() and np.ptp(time) > 0
    blocks = time_blocks(time) if time is not None and is_timed else np.arange(len(table)) % 200
    scores = grades(name_of(model.recipe.method), labels, predicted, blocks, probability)
    if not scores.rows:
        raise InputError(f"{table.source}: no row has both a label and inputs enough to grade it.")
    losses = losses_of(model.sensors, samples)
    lost = {
        name: places[_grade(model, samples.lacking(each)).predicted]
        for name, each in losses.items()
    }
    mistakes = worst_mistakes(samples, labels, predicted, probability)
    return HealthEvaluation(
        source=table.source,
        simulated=table.is_simulated or model.simulated,
        rows=len(table),
        trial=Trial("all", "the whole table", scores, [], graded(lost, labels, blocks), mistakes),
        notes=[
            *([] if column else [FROM_PHYSICS]),
            *notes,
            "If the model learned from any of these rows, the scores are too good.",
        ],
    )


def _read(
    model: Model,
    source: TableSource,
    line: TableSource | None,
    picture_folder: PathLike | None,
    line_options: LineOptions | None,
    options: ReadOptions | None,
) -> _Read:
    announce("Reading")
    if line is None and set(FROM_THE_LINE) & set(model.sensors.names):
        raise InputError(
            "The model takes inputs from the line's physics. Give the line with --line."
        )
    lines = None if line is None else read_line(line, line_options, options)
    headers = lines.headers if lines else ()
    table = open_table(source, options, model.read_options, other_headers=headers)
    flags = find_flags(table)
    physics = from_the_line(table, flags, lines) if lines else {}
    sees = any(each.view != "sensors" for each in model.grader.experts)
    samples = read_samples(
        table,
        source,
        flags,
        model.sensors,
        model.recipe,
        physics,
        picture_folder,
        with_pictures=sees,
    )
    notes = picture_notes(samples)
    absent = [name for name in model.sensors.names if name not in table and name not in physics]
    if len(absent) == len(model.sensors.names) and not any(samples.paths):
        wanted = ", ".join([*absent, *(["picture"] if sees else [])])
        raise InputError(
            f"{table.source} has none of the model's inputs: {wanted}. {table.hint('')}"
        )
    if absent:
        notes.append(f"No column gives {', '.join(absent)}. --column can name one.")
    if model.simulated and not table.is_simulated:
        notes.append("The model learned from simulated rows, so it says nothing of a real line.")
    return _Read(table, physics, samples, notes)


def _grade(model: Model, samples: Samples) -> Graded:
    return model.grader(samples.inputs(model.sensors, model.recipe.method))


def _marks(model: Model, samples: Samples) -> dict[str, Integers]:
    readings, marks = samples.records.readings, {}
    if any(each.view != "sensors" for each in model.grader.experts):
        marks["without the picture"] = np.flatnonzero(~samples.pictures.seen)
        marks |= {
            why: rows for why, rows in picture_problems(samples).items() if samples.paths[rows[0]]
        }
    marks |= {f"without {name}": np.flatnonzero(np.isnan(each)) for name, each in readings.items()}
    marks |= {str(flag): flag.rows for flag in samples.flags}
    for encoding in (each.encoding for each in model.grader.experts if each.view == "sensors"):
        ranges = encoding.scaling.knots[:, [0, -1]] if encoding.scaling else np.empty((0, 2))
        for name, (low, high) in zip(encoding.columns, ranges, strict=True):
            if name in readings:
                beyond = np.maximum(readings[name] - high, low - readings[name])
                marks[f"{name} far outside the training range"] = np.flatnonzero(
                    beyond > _FAR * (high - low)
                )
    return marks
