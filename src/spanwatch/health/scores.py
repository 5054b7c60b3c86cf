"""Scores for several classes, with the paper's attention to the high levels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Floats, Integers
from spanwatch.health.guard import HIGH_LEVEL
from spanwatch.health.labels import Labels
from spanwatch.health.samples import Samples
from spanwatch.physics.levels import UNKNOWN
from spanwatch.scoring import BlockBootstrap, Interval, interval_of, ratio, value_of

_MISTAKES_SHOWN = 8
_CONFIDENCE_BINS = 10


@dataclass(frozen=True)
class ClassScore:
    """One class's true rows, and how well it was found."""

    name: str
    rows: int
    precision: float | None
    recall: float | None


@dataclass(frozen=True)
class HighLevels:
    """The rows at level 3 or more, those graded exactly, and those graded two or more too low.

    `too_high` is the price of caution: the rows of any level that were graded two or more too high.
    """

    rows: int
    hits: int
    too_low: int
    too_high: int


@dataclass(frozen=True)
class Grades:
    """One model's scores. Means are over the classes that occur or are predicted.

    Attributes
    ----------
    confusion
        For each true class, the rows given to each class.
    calibration_error
        The mean distance between the top probability and how often its class is the true one.
    """

    name: str
    rows: int
    accuracy: float | None
    macro_precision: float | None
    macro_recall: float | None
    macro_f1: float | None
    macro_f1_interval: Interval | None
    classes: Sequence[ClassScore]
    confusion: Sequence[Sequence[int]]
    high_levels: HighLevels | None
    calibration_error: float | None


@dataclass(frozen=True)
class Mistake:
    """A misjudged row, counted from 1."""

    row: int
    true: str
    predicted: str
    probability: float
    picture: str | None


def grades(
    name: str,
    labels: Labels,
    predicted: Integers,
    blocks: Integers,
    probability: Floats | None = None,
) -> Grades:
    """Score the rows that have both a label and a grade."""
    scored, size = (labels.codes != UNKNOWN) & (predicted != UNKNOWN), len(labels.classes)
    true, given = labels.codes[scored], predicted[scored]
    matrices = np.zeros((1, size, size))
    if len(true):
        bootstrap = BlockBootstrap(blocks[scored])
        counts = bootstrap.histogram(true * size + given, size * size, np.ones(len(true), np.bool_))
        matrices = counts.reshape(-1, size, size)
    right, rows, claimed = matrices.diagonal(0, 1, 2), matrices.sum(axis=2), matrices.sum(axis=1)
    precision, recall = ratio(right, claimed), ratio(right, rows)

    def macro(figures: Floats) -> Floats:
        return ratio(np.nansum(figures, axis=1), (rows + claimed > 0).sum(axis=1).astype(float))

    f1 = macro(ratio(2 * right, rows + claimed))
    return Grades(
        name=name,
        rows=len(true),
        accuracy=value_of(ratio(right.sum(axis=1), rows.sum(axis=1))),
        macro_precision=value_of(macro(precision)),
        macro_recall=value_of(macro(recall)),
        macro_f1=value_of(f1),
        macro_f1_interval=interval_of(f1) if len(true) else None,
        classes=[
            ClassScore(each, int(rows[0, n]), value_of(precision[:, n]), value_of(recall[:, n]))
            for n, each in enumerate(labels.classes)
        ],
        confusion=matrices[0].astype(int).tolist(),
        high_levels=_high_levels(labels, true, given) if labels.ordered else None,
        calibration_error=(
            None
            if probability is None or not len(true)
            else _miscalibration(probability[scored], true)
        ),
    )


def worst_mistakes(
    samples: Samples, labels: Labels, predicted: Integers, probability: Floats
) -> list[Mistake]:
    """Levels graded farthest too low come first; then the most confident mistakes."""
    true = labels.codes
    rows = np.flatnonzero((true != predicted) & (true != UNKNOWN) & (predicted != UNKNOWN))
    confidence = probability[rows, predicted[rows]]
    levels = np.array(labels.classes if labels.ordered else [0] * len(labels.classes), np.int64)
    short = levels[true[rows]] - levels[predicted[rows]]
    worst = np.argsort(-(np.abs(short) + (short > 0) + confidence), kind="stable")[:_MISTAKES_SHOWN]
    return [
        Mistake(
            int(row) + 1,
            labels.classes[true[row]],
            labels.classes[predicted[row]],
            float(probability[row, predicted[row]]),
            None if samples.pictures.problems[row] else str(samples.paths[row]),
        )
        for row in rows[worst]
    ]


def _high_levels(labels: Labels, true: Integers, given: Integers) -> HighLevels:
    levels = np.array(labels.classes, np.int64)
    short, is_high = levels[true] - levels[given], levels[true] >= HIGH_LEVEL
    kinds = is_high, is_high & (short == 0), is_high & (short >= 2), short <= -2
    return HighLevels(*(int(rows.sum()) for rows in kinds))


def _miscalibration(probability: Floats, true: Integers) -> float:
    top = probability.max(axis=1)
    excess = top - (probability.argmax(axis=1) == true)
    by_bin = np.bincount((top * _CONFIDENCE_BINS).astype(np.int64), excess)
    return float(np.abs(by_bin).sum() / len(true))
