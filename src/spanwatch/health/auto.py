"""The default health method: the classifier that blocked validation picks, calibrated."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import minimize_scalar
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.neural_network import MLPClassifier

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.health.grader import (
    Encoding,
    Expert,
    Grader,
    Network,
    Projection,
    Trees,
    View,
    sharpened,
)
from spanwatch.health.holdout import dealt_blocks
from spanwatch.health.lessons import Lessons, principal_axes
from spanwatch.health.samples import WEIGHED, makes_levels, with_physics
from spanwatch.learn.forest import Forest
from spanwatch.learn.scaling import Scaling
from spanwatch.parallel import map_jobs

_COMPONENTS = frozendict(lbp=40, colour=30, deep=64)
_SENSORS_WORTH = 4  # a descriptor's variance, or its many components would drown the sensors
_FOLDS = 3
_SHARE_WITH_A_LOSS = 0.4
_TILTS = (0.5, 0.25, 0.0)  # powers of a class's rarity; the first wins a tie

type _Learn = Callable[[Floats, Integers, bool, int], Network | Trees]


def _logistic(matrix: Floats, codes: Integers, _ordered: bool, _seed: int) -> Network:
    return Network.of(LogisticRegression(alpha=3, max_iter=150).fit(matrix, codes))


def _mlp(matrix: Floats, codes: Integers, _ordered: bool, seed: int) -> Network:
    network = MLPClassifier((48,), solver="lbfgs", alpha=8, max_iter=70, random_state=seed)
    return Network.of(network.fit(matrix, codes))


def _trees(matrix: Floats, codes: Integers, ordered: bool, seed: int) -> Trees:
    classes = np.unique(codes)
    targets = [codes > each for each in classes[:-1]] if ordered else [codes == c for c in classes]
    settings = {
        "num_leaves": 8, "learning_rate": 0.12, "feature_fraction": 0.3, "max_bin": 63,
        "min_data_in_leaf": 8, "lambda_l2": 1, "seed": seed,
    }  # fmt: skip
    weights = np.ones(len(codes))
    return Trees([Forest.grow(matrix, each, weights, 70, **settings) for each in targets], ordered)


_LEARNERS: Mapping[str, _Learn] = frozendict(
    {"logistic regression": _logistic, "MLP": _mlp, "boosted trees": _trees}
)


def fit_auto(lessons: Lessons) -> Grader:
    """Fit an expert for each view, so that a row is graded from whatever it has."""
    experts = [_expert(*each) for each in lessons.by_view()]
    return Grader(lessons.labels.classes, lessons.labels.ordered, experts)


def _expert(view: View, columns: Sequence[str], lessons: Lessons) -> Expert:
    encoding = _encoding(lessons, columns, view)
    classes, codes = np.unique(lessons.labels.codes, return_inverse=True)
    matrix, origin = _with_losses(lessons, encoding)
    folds = [
        (training, test)
        for training, test in dealt_blocks(lessons.blocks, codes, _FOLDS)
        if len(training) and np.ptp(codes[training])
    ]

    def fit(job: tuple[str, Integers]) -> Network | Trees:
        rows = np.isin(origin, job[1])
        ordered, seed = lessons.labels.ordered, lessons.recipe.seed
        return _LEARNERS[job[0]](matrix[rows], codes[origin[rows]], ordered, seed)

    jobs = [(name, training) for name in _LEARNERS for training, _ in folds]
    fitted = iter(map_jobs(fit, jobs, task=f"Comparing classifiers on {view}"))
    unseen = {name: np.zeros((len(codes), len(classes))) for name in _LEARNERS}
    for chances in unseen.values():
        for training, test in folds:
            chances[np.ix_(test, np.unique(codes[training]))] = next(fitted)(matrix[test])
    unseen["blend"] = np.mean(list(unseen.values()), axis=0)
    scored = unseen["blend"][np.arange(len(codes)), codes] > 0  # its class was learned
    kind, sharpness, favour = _choose(unseen, codes, scored)
    everything = np.arange(len(codes))
    learners = map_jobs(fit, [(name, everything) for name in _LEARNERS if kind in (name, "blend")])
    return Expert(view, encoding, kind, learners, classes, sharpness, favour)


def _choose(
    unseen: Mapping[str, Floats], codes: Integers, scored: Booleans
) -> tuple[str, float, Floats]:
    """Pick by calibrated log-loss, and then favour rare classes as far as macro-F1 gains."""
    rarity = len(codes) / np.bincount(codes)
    if not len(codes := codes[scored]):
        return "blend", 1.0, rarity ** _TILTS[0]

    def loss(sharpness: float, name: str) -> float:
        chances = sharpened(unseen[name][scored], sharpness)[np.arange(len(codes)), codes]
        return float(-np.log(chances).mean())

    best = {name: minimize_scalar(loss, bounds=(0.2, 3), args=(name,)) for name in unseen}
    kind = min(best, key=lambda name: float(best[name].fun))
    chances = sharpened(unseen[kind][scored], sharpness := float(best[kind].x))
    tilt = max(
        _TILTS,
        key=lambda tilt: f1_score(codes, np.argmax(chances * rarity**tilt, 1), average="macro"),
    )
    return kind, sharpness, rarity**tilt


def _encoding(lessons: Lessons, columns: Sequence[str], view: View) -> Encoding:
    inputs, projections = lessons.inputs, []
    for name, given in inputs.pictures.items() if view != "sensors" else ():
        values = np.sqrt(given) if name == "lbp" else given  # evens out the noise of counts
        scale = np.maximum(values.std(axis=0, dtype=np.float64), 1e-4)
        mean, axes, spread = principal_axes(values / scale, _COMPONENTS[name])
        # Half whitened: minor components are heard, though less than the main ones.
        axes = axes / scale[:, None] / np.sqrt(spread * spread.sum() / _SENSORS_WORTH)
        projections.append(
            Projection(name, name == "lbp", mean * scale, np.ascontiguousarray(axes))
        )
    return Encoding(
        columns, _scaling(inputs.columns(columns)) if columns else None, True, projections
    )


def _scaling(readings: Floats) -> Scaling:
    """Half by rank, which tames skew, and half by size, since the high levels lie in the tails."""
    ranks = Scaling.by_rank(readings, np.ones(len(readings)))
    knots = ranks.knots
    spread = np.maximum(knots[:, 1:-1].std(axis=1), np.ptp(knots, axis=1) / 12)[:, None]
    sizes = (knots - np.median(knots, axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    return Scaling(knots, (ranks.levels + sizes) / 2)


def _with_losses(lessons: Lessons, encoding: Encoding) -> tuple[Floats, Integers]:
    """Return the matrix, and the row that each of its rows comes from.

    Some rows come again with a sensor or a group lost, so that a dead sensor is not learned as a
    calm one.
    """
    inputs, sensors = lessons.inputs, lessons.sensors
    origin = np.arange(len(inputs))
    if not encoding.columns:
        return encoding(inputs), origin
    forces = [name for name in sensors.names if makes_levels(name)]
    groups = [each for each in (sensors.weather, sensors.mechanical, forces) if each]
    singles = [[name, *(WEIGHED if name in forces else ())] for name in sensors.names]
    losses = [*groups * (1 + len(singles) // len(groups)), *singles]
    probes = {
        name: np.array([np.nan if name in lost else 1.0 for lost in losses])
        for name in sensors.names
    }
    blanks = 0 * np.column_stack(list(with_physics(probes).values()))
    random = np.random.default_rng(lessons.recipe.seed)
    again = origin[random.random(len(origin)) < _SHARE_WITH_A_LOSS]
    damaged = inputs[again]
    damaged = replace(damaged, sensors=damaged.sensors + random.choice(blanks, len(again)))
    return np.vstack([encoding(inputs), encoding(damaged)]), np.append(origin, again)
