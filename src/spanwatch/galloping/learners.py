"""The two learners, a Gaussian SVM and boosted trees, each fitted on one set of examples."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Floats, Reals
from spanwatch.galloping.choices import Method, Sampling
from spanwatch.galloping.examples import Examples, rarer_count
from spanwatch.galloping.inputs import Input, Matrix
from spanwatch.galloping.recipe import Recipe
from spanwatch.learn.forest import Forest
from spanwatch.learn.scaling import Scaling
from spanwatch.learn.svm.kernel import KernelExpansion
from spanwatch.learn.svm.swapping import swapped_decisions
lazy from spanwatch.learn.sampling import SMOTE, RandomUnderSampler
lazy from spanwatch.learn.svm.solver import fit_svm

AUTO_SVM_ROWS = 20_000
_SHARE_WITH_A_DEAD_SENSOR = 1 / 8
_RARE_ROWS_FOR_LARGE_TREES = 3000


class SvmPoint(NamedTuple):
    """C, and gamma times the number of inputs, which carries over between sets of inputs."""

    C: float
    sharpness: float


@dataclass(frozen=True)
class Svm:
    """A fitted SVM with its scaling."""

    scaling: Scaling
    expansion: KernelExpansion
    C: float
    rows: int
    """How many rows it was fitted on, after sampling."""
    k_neighbors: int | None
    """The neighbours that SMOTE really used."""
    converged: bool

    def __call__(self, rows: Reals) -> Floats:
        """Return each row's margin."""
        return self.expansion(self.scaling(rows))

    def swapped(self, rows: Reals, groups: Booleans, stand_ins: Reals) -> Floats:
        """Return the margins with each group of inputs taken from each stand-in."""
        return swapped_decisions(
            self.expansion, self.scaling(rows), groups, self.scaling(stand_ins)
        )


class _Sample(NamedTuple):
    rows: Floats
    positive: Booleans
    weights: Floats
    k_neighbors: int | None = None


def train_svm(examples: Examples, recipe: Recipe, point: SvmPoint) -> Svm:
    """Scale, sample and fit. A `gamma` among the settings overrules the point's."""
    settings, is_auto = recipe.settings, recipe.method is Method.AUTO
    most = settings.svm_rows or (AUTO_SVM_ROWS if is_auto else None)
    if most and recipe.sampling is Sampling.SMOTE:  # which can double the rows
        most = max(most // 2, min(most, 2 * rarer_count(examples.positive)))
    examples = examples.thinned(most, recipe.seed)
    positive = examples.positive
    if is_auto:
        scaling, weights = _rank_scaling(examples), np.sqrt(balanced_weights(positive))
    else:
        scaling, weights = Scaling.standard(examples.matrix, examples.weights), examples.weights
    sample = _sampled(_Sample(scaling(examples.matrix), positive, weights / weights.mean()), recipe)
    solution = fit_svm(
        sample.rows,
        sample.positive,
        point.C * sample.weights,
        settings.gamma or point.sharpness / examples.matrix.shape[1],
        tolerance=settings.tol,
        max_steps=settings.max_iter,
    )
    return Svm(
        scaling,
        solution.expansion,
        point.C,
        len(sample.rows),
        sample.k_neighbors,
        solution.converged,
    )


def train_trees(examples: Examples, recipe: Recipe, layout: Sequence[Input]) -> Forest:
    """Grow small, slow-learning trees: a few storms hold far less than their many rows suggest."""
    settings, rare = recipe.settings, rarer_count(examples.positive)
    matrix, positive, weights = examples.matrix, examples.positive, examples.weights
    if recipe.sampling is Sampling.UNDER:
        sampler = RandomUnderSampler(recipe.seed)
        sampler.fit_resample(np.zeros((len(positive), 1)), positive)
        kept = sampler.sample_indices_
        matrix, positive, weights = matrix[kept], positive[kept], np.ones(len(kept))
    elif recipe.sampling is Sampling.SMOTE:
        scaling = _rank_scaling(examples)
        scaled, positive, weights, _ = _sampled(_Sample(scaling(matrix), positive, weights), recipe)
        matrix = np.vstack([matrix, scaling.undone(scaled[len(matrix) :])], dtype=np.float32)
    return Forest.grow(
        _with_dead_sensors(matrix, layout, recipe.seed),
        positive,
        weights / weights.mean(),
        settings.trees,
        learning_rate=settings.learning_rate,
        num_leaves=settings.leaves or (15 if rare < _RARE_ROWS_FOR_LARGE_TREES else 31),
        min_data_in_leaf=settings.leaf_rows or int(np.clip(rare // 10, 1, 40)),
        min_data_in_bin=1,
        extra_trees=rare < _RARE_ROWS_FOR_LARGE_TREES,  # random cuts smooth what few events show
        lambda_l2=min(10, rare / 50),
        feature_fraction=float(np.clip(7 / len(layout), 0.4, 1)),
        bagging_fraction=0.7,
        bagging_freq=1,
        max_bin=63,
        seed=recipe.seed,
    )


def balanced_weights(positive: Booleans) -> Floats:
    """Return weights of mean one that give both classes the same total."""
    share = positive.mean()
    return np.where(positive, 0.5 / share, 0.5 / (1 - share))


def _rank_scaling(examples: Examples) -> Scaling:
    """Ranks among both classes alike spread out the narrow band in which ice forms."""
    return Scaling.by_rank(examples.matrix, balanced_weights(examples.positive))


def _sampled(sample: _Sample, recipe: Recipe) -> _Sample:
    if recipe.sampling is Sampling.NONE:
        return sample
    if recipe.sampling is Sampling.UNDER:
        rows, positive = RandomUnderSampler(recipe.seed).fit_resample(sample.rows, sample.positive)
        return _Sample(rows, positive, np.ones(len(rows)))
    smote = SMOTE(recipe.settings.k_neighbors, recipe.seed)
    rows, positive = smote.fit_resample(sample.rows, sample.positive)
    return _Sample(
        rows, positive, np.ones(len(rows)), min(smote.k_neighbors_.values(), default=None)
    )


def _with_dead_sensors(matrix: Matrix, layout: Sequence[Input], seed: int) -> Matrix:
    """Blank one sensor in some rows, so that the trees learn what its absence is worth."""
    sensors = sorted({sensor for each in layout for sensor in each.sensors})
    if len(sensors) < 2:
        return matrix
    needs = np.array([[sensor in each.sensors for each in layout] for sensor in sensors])
    random = np.random.default_rng(seed)
    rows = np.flatnonzero(random.random(len(matrix)) < _SHARE_WITH_A_DEAD_SENSOR)
    blanked = matrix.copy()
    blanked[rows] = np.where(
        needs[random.integers(len(sensors), size=len(rows))], np.nan, matrix[rows]
    )
    return blanked
