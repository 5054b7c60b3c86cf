"""The default health method: for each set of inputs, the classifier that validation picks."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.metrics import f1_score

from spanwatch.arrays import Floats, Integers
from spanwatch.health.candidates import Candidate, candidates
from spanwatch.health.classifiers import sharpened
from spanwatch.health.encoding import Encoding, Filling, Projection, View
from spanwatch.health.grader import Decision, Expert, Grader
from spanwatch.health.guard import HIGH_LEVEL, Guard, at_least, losses_to_rehearse
from spanwatch.health.lessons import Lessons, principal_axes
from spanwatch.health.samples import is_wire_data, weighs_ice
from spanwatch.learn.scaling import Scaling
from spanwatch.learn.splits import Split, class_folds
from spanwatch.parallel import map_jobs

_COMPONENTS = frozendict(lbp=40, colour=30, deep=64)
_SENSORS_WORTH = 4  # a descriptor's variance, or its many components would drown the sensors
_FOLDS = 3
_BLIND = "sensors without loads"  # nothing that it takes shows the ice itself


class _Remit(NamedTuple):
    """The inputs that one expert takes, and the training rows that have them."""

    name: str
    view: View
    columns: Sequence[str]
    needed: Sequence[str]
    lessons: Lessons


def fit_auto(lessons: Lessons) -> Grader:
    """Fit an expert for each set of inputs, so that a row is graded from whatever it has."""
    remits = list(_remits(lessons))
    sees = any(each.view != "sensors" for each in remits)
    projections = _projections(lessons[lessons.inputs.seen]) if sees else []
    experts = map_jobs(
        lambda each: _expert(each, projections), remits, task="Comparing classifiers"
    )
    return Grader(lessons.labels.classes, experts)


def _remits(lessons: Lessons) -> Iterator[_Remit]:
    """The best informed come first. One that leans on the loads is never asked without them."""
    columns = lessons.fit_columns
    readings = [name for name in columns if not is_wire_data(name)]
    loads = [name for name in readings if weighs_ice(name)] or [
        name for name in readings if name in lessons.sensors.mechanical
    ]
    others = [name for name in readings if name not in loads]
    unloaded = [name for name in columns if name not in loads]
    wanted: list[tuple[str, View, Sequence[str], Sequence[str]]] = [
        ("both", "both", columns, loads),
        ("sensors", "sensors", columns, loads),
        ("both without loads" if loads else "both", "both", unloaded, others),
        ("pictures", "pictures", [], []),
        (_BLIND if loads else "sensors", "sensors", unloaded, others),
    ]
    for name, view, own, needed in wanted:
        if (needed or view == "pictures") and (rows := lessons.for_view(view, needed)):
            yield _Remit(name, view, own, needed, rows)


def _expert(remit: _Remit, projections: Sequence[Projection]) -> Expert:
    name, view, columns, needed, lessons = remit
    readings = lessons.inputs.columns(columns)
    encoding = _encoding(columns, readings, [] if view == "sensors" else projections)
    matrix = encoding(lessons.inputs)
    classes, codes = np.unique(lessons.labels.codes, return_inverse=True)
    folds, ordered = _folds(lessons.blocks, codes), lessons.labels.ordered
    choices = candidates(matrix, codes, folds, lessons.recipe.seed, ordered=ordered)
    rows = np.arange(len(codes))
    unseen = {kind: _unseen(each, folds, matrix, rows) for kind, each in choices.items()}
    kind, sharpness = _best_calibrated(unseen, codes, ordered=ordered)
    f1 = f1_score(codes, unseen[kind].argmax(axis=1), average="macro")
    decision, guard = Decision(float(f1) / 2, len(codes) / np.bincount(codes)), None
    levels = np.array(lessons.labels.classes, np.int64)[classes] if ordered else None
    if levels is not None and levels[-1] >= HIGH_LEVEL:
        weather = [each for each in columns if each not in lessons.sensors.mechanical]
        losses = losses_to_rehearse(columns, needed, [weather, lessons.sensors.mechanical])

        def grade(high: Integers) -> tuple[Floats, Integers]:
            again = np.tile(high, len(losses))
            left = np.where(np.repeat(losses, len(high), axis=0), np.nan, readings[again])
            pictured = matrix[again, : matrix.shape[1] - len(columns)]
            damaged = np.hstack([pictured, encoding.of_readings(left)])
            chances = sharpened(_unseen(choices[kind], folds, damaged, again), sharpness)
            chances = chances.reshape(len(losses), len(high), -1)
            return chances, decision(chances)

        too_low = lessons.recipe.settings.too_low
        guard = Guard.rehearsed(
            levels, codes, losses, grade, too_low=too_low, withholds=name == _BLIND
        )
    fitted = [each.final() for each in choices[kind]]
    votes = [each.votes for each in choices[kind]]
    return Expert(
        name, view, needed, encoding, kind, fitted, votes, classes, sharpness, decision, guard
    )


def _folds(blocks: Integers, codes: Integers) -> list[Split]:
    """Where the other folds hold one class or none, a fold can only be judged from all rows."""
    return [
        (training if len(np.unique(codes[training])) > 1 else np.arange(len(codes)), test)
        for training, test in class_folds(blocks, codes, _FOLDS)
    ]


def _unseen(
    members: Sequence[Candidate], folds: Sequence[Split], matrix: Floats, origin: Integers
) -> Floats:
    """Return probabilities from classifiers that have not seen the row that each one comes from."""
    places = [np.flatnonzero(np.isin(origin, test)) for _, test in folds]
    votes = [each.votes for each in members]
    parts = [
        np.average([each.by_fold[fold](matrix[own]) for each in members], 0, votes)
        for fold, own in enumerate(places)
    ]
    return np.vstack(parts)[np.argsort(np.concatenate(places))]


def _best_calibrated(
    unseen: Mapping[str, Floats], codes: Integers, *, ordered: bool
) -> tuple[str, float]:
    """Return the choice with the least log-loss once calibrated, and its sharpness.

    Levels are scored on each step up, so that a far miss costs more than a near one.
    """
    rows = np.arange(len(codes))
    learned = np.any([each[rows, codes] > 0 for each in unseen.values()], axis=0)

    def loss(sharpness: float, name: str) -> float:
        chances = sharpened(unseen[name], sharpness)
        if not ordered:
            return float(-np.log(chances[rows, codes][learned]).sum())
        above = at_least(chances)[:, 1:]
        under = np.cumsum(chances, axis=1)[:, :-1]
        return float(-np.log(np.where(codes[:, None] > np.arange(codes.max()), above, under)).sum())

    best = {name: minimize_scalar(loss, bounds=(0.2, 3), args=(name,)) for name in unseen}
    kind = min(best, key=lambda name: float(best[name].fun))
    return kind, float(best[kind].x) if learned.any() else 1.0


def _projections(lessons: Lessons) -> list[Projection]:
    projections = []
    for name, given in lessons.inputs.pictures.items():
        values = np.sqrt(given) if name == "lbp" else given  # evens out the noise of counts
        scale = np.maximum(values.std(axis=0, dtype=np.float64), 1e-4)
        mean, axes, spread = principal_axes(values / scale, _COMPONENTS[name])
        # Half whitened: minor components are heard, though less than the main ones.
        axes = axes / scale[:, None] / np.sqrt(spread * spread.sum() / _SENSORS_WORTH)
        projections.append(
            Projection(name, name == "lbp", mean * scale, np.ascontiguousarray(axes))
        )
    return projections


def _encoding(
    columns: Sequence[str], readings: Floats, projections: Sequence[Projection]
) -> Encoding:
    if not columns:
        return Encoding(columns, None, None, projections)
    scaling = _scaling(readings)
    filling = Filling.of(np.where(np.isnan(readings), np.nan, scaling(readings)))
    return Encoding(columns, scaling, filling, projections)


def _scaling(readings: Floats) -> Scaling:
    """Half by rank, which tames skew, and half by size, since the high levels lie in the tails."""
    ranks = Scaling.by_rank(readings, np.ones(len(readings)))
    knots = ranks.knots
    spread = np.maximum(knots[:, 1:-1].std(axis=1), np.ptp(knots, axis=1) / 12)[:, None]
    sizes = (knots - np.median(knots, axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    return Scaling(knots, (ranks.levels + sizes) / 2)
