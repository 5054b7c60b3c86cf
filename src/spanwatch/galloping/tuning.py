"""Finds the SVM's C and gamma by blocked validation on training rows."""

import itertools

import numpy as np

from spanwatch.arrays import Floats
from spanwatch.galloping.choices import Method
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.learners import SvmPoint, train_svm
from spanwatch.galloping.recipe import Recipe
from spanwatch.learn.splits import Split
from spanwatch.parallel import map_jobs
from spanwatch.scoring import pr_auc

_TUNING_ROWS = 8000
_TUNING_FOLDS = 3
_PENALTIES = (0.03, 0.2, 1.0, 5.0, 25.0, 100.0)
_SHARPNESSES = (1 / 16, 1 / 4, 1.0, 4.0, 16.0)
_LEAST_GAIN = 0.01
_RARE_ROWS_FOR_FEW_FOLDS = 5000


def validation_folds(examples: Examples, recipe: Recipe, usual: int | None = None) -> list[Split]:
    """Return the folds within training rows, with the horizon kept clear around each."""
    usual = usual or (5 if rarer_count(examples.positive) < _RARE_ROWS_FOR_FEW_FOLDS else 3)
    return examples.folds(recipe.settings.folds or usual, recipe.horizon_s)


def pooled(folds: list[Split], parts: list[Floats]) -> Floats:
    """Return the scores of each fold's test rows as one array in row order."""
    scores = np.empty(sum(map(len, parts)))
    for (_, test), part in zip(folds, parts, strict=True):
        scores[test] = part
    return scores


def tune_svm(examples: Examples, recipe: Recipe) -> SvmPoint:
    """Climb a grid from a smooth setting, for as long as a step gains enough PR-AUC.

    A step must close a hundredth of what is left to gain, so noise seldom buys a wilder model.
    """
    settings = recipe.settings
    best = SvmPoint(settings.C or (0.2 if recipe.method is Method.AUTO else 1.0), 1.0)
    if recipe.method is Method.PAPER or (settings.C and settings.gamma):
        return best
    examples = examples.thinned(_TUNING_ROWS, recipe.seed)
    folds = validation_folds(examples, recipe, _TUNING_FOLDS)
    areas: dict[SvmPoint, float] = {}

    def margins(job: tuple[SvmPoint, Split]) -> Floats:
        point, (training, test) = job
        return train_svm(examples[training], recipe, point)(examples.matrix[test])

    while True:
        near = [best]
        if not settings.C:
            near += [best._replace(C=each) for each in _either_side(best.C, _PENALTIES)]
        if not settings.gamma:
            near += [
                best._replace(sharpness=each) for each in _either_side(best.sharpness, _SHARPNESSES)
            ]
        untried = [point for point in near if point not in areas]
        parts = map_jobs(margins, list(itertools.product(untried, folds)), task="Tuning the SVM")
        for point, own in zip(
            untried, itertools.batched(parts, len(folds), strict=True), strict=True
        ):
            areas[point] = pr_auc(examples.positive, pooled(folds, list(own)), examples.weights)
        rival = max(near, key=areas.__getitem__)
        if areas[rival] - areas[best] <= max(_LEAST_GAIN * (1 - areas[best]), 0.001):
            return best
        best = rival


def _either_side(value: float, grid: tuple[float, ...]) -> list[float]:
    place = grid.index(value)
    return [grid[each] for each in (place - 1, place + 1) if 0 <= each < len(grid)]
