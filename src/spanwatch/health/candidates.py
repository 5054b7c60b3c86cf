"""The classifiers that the default method picks from, each fitted without each fold in turn."""

from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.neural_network import MLPClassifier, MLPRegressor

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.health.classifiers import Classifier, Ladder, Network, Trees, estimates, fit_ladder
from spanwatch.learn.forest import Forest
from spanwatch.learn.splits import Split

_GROWTH = frozendict(
    num_leaves=8, learning_rate=0.12, feature_fraction=0.3, max_bin=63, lambda_l2=1
)


class Candidate(NamedTuple):
    """A classifier for each fold, which has not seen its rows; and a maker of the final one."""

    by_fold: Sequence[Callable[[Floats], Floats]]
    final: Callable[[], Classifier]
    votes: int = 1
    """Its weight in a blend: the number of models in it."""


type _Learn = Callable[[Floats, Integers, int], Classifier]


def candidates(
    matrix: Floats, codes: Integers, folds: Sequence[Split], seed: int, *, ordered: bool
) -> dict[str, Sequence[Candidate]]:
    """Return each choice by name. One with several members is a blend."""
    matrix = matrix.astype(np.float32)  # about twice as fast to fit, and as good

    def candidate(learn: _Learn) -> Candidate:
        def without_fold(training: Integers) -> Callable[[Floats], Floats]:
            fitted = learn(matrix[training], codes[training], seed)
            places = np.eye(codes.max() + 1)[np.unique(codes[training])]
            return lambda rows: fitted(rows) @ places

        return Candidate(
            [without_fold(training) for training, _ in folds], lambda: learn(matrix, codes, seed)
        )

    if ordered:
        ladder, unordered = _ladder(matrix, codes, folds, seed), candidate(_logistic)
        return {
            "ordinal regression": [ladder],
            "ordinal blend": [ladder, unordered],
            "logistic regression": [unordered],  # numbered classes need not follow one scale
        }
    singles = {name: candidate(learn) for name, learn in _FOR_NAMED_CLASSES.items()}
    return {name: [each] for name, each in singles.items()} | {"blend": list(singles.values())}


def _logistic(matrix: Floats, codes: Integers, _seed: int) -> Network:
    return Network.of(LogisticRegression(alpha=3, max_iter=150, tol=1e-3).fit(matrix, codes))


def _mlp(matrix: Floats, codes: Integers, seed: int) -> Network:
    network = MLPClassifier((48,), solver="lbfgs", alpha=8, max_iter=70, random_state=seed)
    return Network.of(network.fit(matrix, codes))


def _trees(matrix: Floats, codes: Integers, seed: int) -> Trees:
    return Trees([_forest(matrix, codes == each, "binary", seed) for each in np.unique(codes)])


_FOR_NAMED_CLASSES: Mapping[str, _Learn] = frozendict(
    {"logistic regression": _logistic, "MLP": _mlp, "boosted trees": _trees}
)


def _forest(matrix: Floats, target: Integers | Booleans, objective: str, seed: int) -> Forest:
    settings = dict(_GROWTH, objective=objective, min_data_in_leaf=5, seed=seed)
    return Forest.grow(matrix, target, np.ones(len(target)), 70, **settings)


def _regressions(matrix: Floats, codes: Integers, seed: int) -> list[Network | Forest]:
    network = MLPRegressor(
        hidden_layer_sizes=(32,), solver="lbfgs", alpha=2, max_iter=70, random_state=seed
    )
    return [
        *(Network.of(each.fit(matrix, codes.astype(matrix.dtype))) for each in (Ridge(3), network)),
        _forest(matrix, codes, "l2", seed),
    ]


def _ladder(matrix: Floats, codes: Integers, folds: Sequence[Split], seed: int) -> Candidate:
    """The slopes come from rows that the regressions have not seen, so they weigh them fairly.

    The folds' regressions are kept. Fitted again on every storm they would reach higher than the
    rungs expect.
    """
    by_fold = [_regressions(matrix[training], codes[training], seed) for training, _ in folds]
    estimated = [
        estimates(own, matrix[test]) for own, (_, test) in zip(by_fold, folds, strict=True)
    ]
    tested = np.concatenate([codes[test] for _, test in folds])
    slopes, rungs = fit_ladder(np.vstack(estimated), tested)
    together = Ladder(list(chain(*by_fold)), np.tile(slopes, len(folds)) / len(folds), rungs)
    return Candidate([Ladder(own, slopes, rungs) for own in by_fold], lambda: together, len(slopes))
