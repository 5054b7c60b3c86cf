"""A fitted health classifier, as plain arrays. The field names are part of the file format."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from scipy.special import expit, softmax

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.forest import Forest
from spanwatch.learn.scaling import Scaling
from spanwatch.physics.levels import UNKNOWN

type View = Literal["both", "sensors", "pictures"]
VIEWS: tuple[View, ...] = ("both", "sensors", "pictures")
HIGH_LEVEL = 3
_WORRYING_CHANCE = 0.2
_LEAST_PROBABILITY = 1e-6


@dataclass(frozen=True)
class Inputs:
    """Sensor columns with NaN for what is missing, and each picture descriptor's matrix."""

    names: Sequence[str]
    sensors: Floats
    sensed: Booleans
    pictures: Mapping[str, Reals]
    seen: Booleans

    def __len__(self) -> int:
        return len(self.seen)

    def __getitem__(self, rows: Integers | Booleans) -> Inputs:
        pictures = {name: matrix[rows] for name, matrix in self.pictures.items()}
        return Inputs(self.names, self.sensors[rows], self.sensed[rows], pictures, self.seen[rows])

    def columns(self, names: Sequence[str]) -> Floats:
        """Return the named sensor columns."""
        return self.sensors[:, [self.names.index(name) for name in names]]

    def having(self, view: View) -> Booleans:
        """Mark the rows that have what a view needs."""
        return (self.sensed | (view == "pictures")) & (self.seen | (view == "sensors"))


@dataclass(frozen=True)
class Projection:
    """Principal components of one picture descriptor."""

    descriptor: str
    rooted: bool
    mean: Floats
    axes: Floats

    def __call__(self, inputs: Inputs) -> Floats:
        """Return each row's components."""
        values = inputs.pictures[self.descriptor]
        return np.asarray(((np.sqrt(values) if self.rooted else values) - self.mean) @ self.axes)


@dataclass(frozen=True)
class Encoding:
    """From inputs to the one matrix that a learner takes."""

    columns: Sequence[str]
    scaling: Scaling | None
    marks_missing: bool
    projections: Sequence[Projection]

    def __call__(self, inputs: Inputs) -> Floats:
        """Return the matrix."""
        parts = [projection(inputs) for projection in self.projections]
        if self.scaling:
            readings = inputs.columns(self.columns)
            parts.append(self.scaling(readings))
            if self.marks_missing:
                parts.append(np.isnan(readings).astype(np.float64))
        return np.hstack(parts)


@dataclass(frozen=True)
class Network:
    """Layers with rectifiers between them. With one layer it is a logistic regression."""

    weights: Sequence[Floats]
    biases: Sequence[Floats]

    @classmethod
    def of(cls, fitted: Any) -> Self:
        """Copy scikit-learn's MLP or logistic regression."""
        if hasattr(fitted, "coefs_"):
            return cls(fitted.coefs_, fitted.intercepts_)
        return cls([np.ascontiguousarray(fitted.coef_.T)], [fitted.intercept_])

    def __call__(self, matrix: Floats) -> Floats:
        """Return each class's probability."""
        for layer, (weights, biases) in enumerate(zip(self.weights, self.biases, strict=True)):
            matrix = (np.maximum(matrix, 0) if layer else matrix) @ weights + biases
        logits = np.hstack([0 * matrix, matrix]) if matrix.shape[1] == 1 else matrix
        return np.asarray(softmax(logits, axis=1))


@dataclass(frozen=True)
class Trees:
    """A forest for each class; or, for ordered classes, for each step up (Frank and Hall, 2001)."""

    forests: Sequence[Forest]
    ordered: bool

    def __call__(self, matrix: Floats) -> Floats:
        """Return each class's probability."""
        chances = expit(np.column_stack([forest(matrix) for forest in self.forests]))
        if self.ordered:
            return np.asarray(-np.diff(np.minimum.accumulate(chances, 1), prepend=1, append=0))
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Expert:
    """A classifier for the rows that have one view's inputs."""

    view: View
    encoding: Encoding
    kind: str
    learners: Sequence[Network | Trees]
    classes: Integers
    """The classes that it learned, as places among the model's."""
    sharpness: float
    favour: Floats
    """How much each of `classes` counts when one is picked, so that a rare one is not lost."""


@dataclass(frozen=True)
class Grader:
    """Gives each row to the first expert whose inputs it has."""

    classes: Sequence[str]
    guards_high_levels: bool
    experts: Sequence[Expert]

    def __call__(self, inputs: Inputs) -> tuple[Floats, Integers]:
        """Return probabilities and classes: NaN and `UNKNOWN` for a row with no input."""
        probability = np.full((len(inputs), len(self.classes)), np.nan)
        predicted = np.full(len(inputs), UNKNOWN)
        for expert in self.experts:
            if len(rows := np.flatnonzero(inputs.having(expert.view) & (predicted == UNKNOWN))):
                matrix = expert.encoding(inputs[rows])
                blend = np.mean([learner(matrix) for learner in expert.learners], axis=0)
                chances = sharpened(blend, expert.sharpness)
                probability[rows] = 0
                probability[np.ix_(rows, expert.classes)] = chances
                predicted[rows] = expert.classes[np.argmax(chances * expert.favour, axis=1)]
        if self.guards_high_levels:
            predicted = _guarded(probability, predicted, np.array(self.classes, np.int64))
        return probability, predicted


def sharpened(probability: Floats, sharpness: float) -> Floats:
    """Return probabilities raised to a power, and again summing to one."""
    logits = sharpness * np.log(np.maximum(probability, _LEAST_PROBABILITY))
    return np.asarray(softmax(logits, axis=1))


def _guarded(probability: Floats, predicted: Integers, levels: Integers) -> Integers:
    """Grade no row two or more under a high level that it has a worrying chance of reaching."""
    at_least = np.cumsum(probability[:, ::-1], axis=1)[:, ::-1]
    floors = np.searchsorted(levels, levels - 1)
    worrying = (at_least >= _WORRYING_CHANCE) & (levels >= HIGH_LEVEL)
    return np.asarray(np.maximum(predicted, np.where(worrying, floors, UNKNOWN).max(axis=1)))
