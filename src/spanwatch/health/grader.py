"""Gives each row to a classifier that suits its inputs. Field names are part of the file format."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.health.classifiers import Classifier, sharpened
from spanwatch.health.encoding import Encoding, Inputs, View
from spanwatch.health.guard import Guard
from spanwatch.physics.levels import UNKNOWN


class Graded(NamedTuple):
    """A row with no grade has NaN and `UNKNOWN`. A `guarded` grade was raised or withheld."""

    probability: Floats
    predicted: Integers
    guarded: Booleans


@dataclass(frozen=True)
class Decision:
    """Picks the class that adds most to the expected macro-F1.

    Naming a class pays once its chance passes half the F1 (Lipton, Elkan and Narayanaswamy, 2014),
    and pays more the rarer it is. Where none passes the `bar`, the likeliest is picked.
    """

    bar: float
    rarity: Floats

    def __call__(self, probability: Floats) -> Integers:
        """Return each row's class."""
        gain = (probability - self.bar) * self.rarity
        return np.asarray(np.where(gain > 0, gain, probability - 1).argmax(axis=-1))


@dataclass(frozen=True)
class Expert:
    """A classifier for the rows that have one view's inputs, and one of the `needed` readings."""

    name: str
    view: View
    needed: Sequence[str]
    encoding: Encoding
    kind: str
    classifiers: Sequence[Classifier]
    votes: Sequence[int]
    classes: Integers
    """The classes that it learned, as places among the model's."""
    sharpness: float = 1.0
    decision: Decision | None = None
    guard: Guard | None = None

    def __call__(self, inputs: Inputs) -> Graded:
        """Grade rows that it suits, among its own classes."""
        matrix = self.encoding(inputs)
        blend = np.average([classifier(matrix) for classifier in self.classifiers], 0, self.votes)
        probability = sharpened(blend, self.sharpness)
        picked = self.decision(probability) if self.decision else probability.argmax(axis=1)
        missing = np.isnan(inputs.columns(self.encoding.columns))
        floors = self.guard.floors(probability, missing) if self.guard else picked
        return Graded(probability, np.maximum(picked, floors), floors > picked)


@dataclass(frozen=True)
class Grader:
    """Gives each row to the first expert whose inputs it has."""

    classes: Sequence[str]
    experts: Sequence[Expert]

    def __call__(self, inputs: Inputs) -> Graded:
        """Grade every row."""
        probability = np.full((len(inputs), len(self.classes)), np.nan)
        predicted, guarded = np.full(len(inputs), UNKNOWN), np.zeros(len(inputs), np.bool_)
        for expert in self.experts:
            suited = inputs.having(expert.view, expert.needed) & (predicted == UNKNOWN) & ~guarded
            if len(rows := np.flatnonzero(suited)):
                own = expert(inputs[rows])
                probability[rows] = 0
                probability[np.ix_(rows, expert.classes)] = own.probability
                predicted[rows], guarded[rows] = expert.classes[own.predicted], own.guarded
                if expert.guard and expert.guard.withholds:
                    probability[rows[own.guarded]], predicted[rows[own.guarded]] = np.nan, UNKNOWN
        return Graded(probability, predicted, guarded)
