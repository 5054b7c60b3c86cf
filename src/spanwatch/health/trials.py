"""Fits a health method and the paper's five models on training rows, and grades the test rows."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Integers
from spanwatch.errors import TooFewRowsError
from spanwatch.health.auto import fit_auto
from spanwatch.health.grader import Grader
from spanwatch.health.holdout import Holdout
from spanwatch.health.labels import Labels
from spanwatch.health.lessons import FEWEST_ROWS, Lessons
from spanwatch.health.paper import LPR_MLP, PaperFeatures
from spanwatch.health.samples import FROM_THE_LINE, PICTURE, Samples, Sensors
from spanwatch.health.scores import Grades, Mistake, grades, worst_mistakes
from spanwatch.health.settings import Method, Recipe
from spanwatch.physics.levels import UNKNOWN
from spanwatch.progress import announce


@dataclass(frozen=True)
class Trial:
    """Scores on one set of held-out rows."""

    split: str
    description: str
    scores: Grades
    rivals: Sequence[Grades]
    """The paper's models, on its features."""
    losses: Sequence[Grades]
    """The same model with some inputs lost."""
    mistakes: Sequence[Mistake]


class Course(NamedTuple):
    """All that is known before the rows are split. `usable` rows have a label and an input."""

    samples: Samples
    labels: Labels
    usable: Integers
    sensors: Sensors
    suspects: Sequence[str]
    recipe: Recipe

    def lessons(self, blocks: Integers, test: Integers) -> tuple[Lessons, Lessons]:
        """Return the usable rows as the recipe's method sees them, and as the paper's does.

        The `test` rows among them are cleaned apart.
        """
        own = self._lessons(self.recipe.method, blocks, test)
        return own, own if self.recipe.method == "paper" else self._lessons("paper", blocks, test)

    def _lessons(self, method: Method, blocks: Integers, test: Integers) -> Lessons:
        sensors = self.sensors.without(FROM_THE_LINE if method == "paper" else ())
        held_out = np.isin(np.arange(len(self.labels.codes)), self.usable[test])
        inputs = self.samples.inputs(sensors, method, held_out)[self.usable]
        labels = replace(self.labels, codes=self.labels.codes[self.usable])
        return Lessons(inputs, labels, blocks, sensors, self.suspects, self.recipe)


def fit(lessons: Lessons, features: PaperFeatures) -> Grader:
    """Fit the recipe's method."""
    grader = fit_auto(lessons) if lessons.recipe.method == "auto" else features.grader()
    if not grader.experts:
        raise TooFewRowsError(
            f"Learning needs {FEWEST_ROWS} training rows of two classes or more, with a picture or"
            f" a sensor that varies. The split leaves {len(lessons.inputs):,} rows of"
            f" {len(np.unique(lessons.labels.codes))} classes. Add rows, or try --split random."
        )
    return grader


def losses_of(sensors: Sensors, samples: Samples) -> dict[str, Sequence[str]]:
    """Return each failure worth showing, with the inputs that it takes away."""
    losses: dict[str, Sequence[str]] = {}
    if samples.pictures.seen.any() and sensors.names:
        losses |= {"Sensors alone": [PICTURE], "Pictures alone": sensors.names}
    if sensors.weather and sensors.mechanical:
        losses |= {"Without weather": sensors.weather, "Without mechanics": sensors.mechanical}
        if samples.pictures.seen.any():
            losses["Weather alone"] = [*sensors.mechanical, PICTURE]
    return losses


def run_trial(course: Course, holdout: Holdout, *, compared: bool = True) -> Trial:
    """Score the test rows of all the holdout's splits together."""
    samples, labels, usable, sensors, _, recipe = course
    size, method = len(labels.codes), recipe.method
    probability = np.full((size, len(labels.classes)), np.nan)
    losses = losses_of(sensors, samples) if compared else {}
    given: dict[str, Integers] = {}
    for training, test in holdout.splits:
        announce("Fitting")
        lessons, papers = course.lessons(holdout.blocks, test)
        features = PaperFeatures(papers[training])
        grader, rows = fit(lessons[training], features), usable[test]
        probability[rows], predicted, _ = grader(lessons.inputs[test])
        found: dict[str, Integers] = {method: predicted}
        held_out = np.isin(np.arange(size), rows)
        for name, lost in losses.items():
            left = samples.lacking(lost).inputs(sensors, method, held_out)
            found[name] = grader(left[rows]).predicted
        if compared:
            announce("Fitting the paper's models")
            found |= features.rivals(papers.inputs[test], with_mlp=method == "auto")
        for name, classes in found.items():
            given.setdefault(name, np.full(size, UNKNOWN))[rows] = classes
    blocks = np.zeros(size, np.int64)
    blocks[usable] = holdout.blocks
    predicted = given.pop(method)
    return Trial(
        split=holdout.name,
        description=holdout.description,
        scores=grades(name_of(method), labels, predicted, blocks, probability),
        rivals=graded({n: each for n, each in given.items() if n not in losses}, labels, blocks),
        losses=graded({name: given[name] for name in losses}, labels, blocks),
        mistakes=worst_mistakes(samples, labels, predicted, probability),
    )


def name_of(method: Method) -> str:
    """Return what a method is called in a table of scores."""
    return LPR_MLP if method == "paper" else "This model"


def graded(given: Mapping[str, Integers], labels: Labels, blocks: Integers) -> list[Grades]:
    """Score each named set of grades."""
    return [grades(name, labels, predicted, blocks) for name, predicted in given.items()]
