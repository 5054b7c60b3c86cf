"""What a trained model computes: inputs to a probability, and a probability to an alarm."""

from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.galloping.inputs import Matrix
from spanwatch.galloping.learners import Svm
from spanwatch.learn.calibration import Calibration
from spanwatch.learn.forest import Forest

_DECIMALS = 6


@dataclass(frozen=True)
class Scorer:
    """A weighted sum of an SVM's margin and trees' log-odds. Either may be absent."""

    columns: Integers
    svm: Svm | None
    svm_weight: float
    forest: Forest | None
    forest_weight: float

    def __call__(self, matrix: Matrix) -> Floats:
        rows, scores = matrix.take(self.columns, axis=1), np.zeros(len(matrix))
        for learner, weight in (self.svm, self.svm_weight), (self.forest, self.forest_weight):
            if learner is not None:
                scores += weight * learner(rows)
        return scores

    def swapped(self, matrix: Matrix, groups: Booleans, stand_ins: Matrix) -> Floats:
        """Return the scores with each group of inputs taken from each stand-in."""
        rows, stand_ins = matrix.take(self.columns, axis=1), stand_ins.take(self.columns, axis=1)
        groups = groups.take(self.columns, axis=1)
        scores = np.zeros((len(groups), len(stand_ins), len(rows)))
        if self.svm is not None:
            scores += self.svm_weight * self.svm.swapped(rows, groups, stand_ins)
        if self.forest is not None:
            for own, group in zip(scores, groups, strict=True):
                swapped = np.where(group, stand_ins[:, None], rows).reshape(-1, rows.shape[1])
                own += self.forest_weight * self.forest(swapped).reshape(own.shape)
        return scores


@dataclass(frozen=True)
class Predictor:
    """A scorer with its calibration."""

    scorer: Scorer
    calibration: Calibration


@dataclass(frozen=True)
class Classifier:
    """One predictor for any row and, where times allow, a better one for rows with a past."""

    without_history: Predictor
    with_history: Predictor | None
    threshold: float

    @property
    def main(self) -> Predictor:
        """The predictor that judges most rows."""
        return self.with_history or self.without_history

    def log_odds(self, matrix: Matrix, has_history: Booleans) -> Floats:
        """Return each row's calibrated log-odds."""
        log_odds = np.empty(len(matrix))
        for predictor, rows in self._shares(has_history):
            log_odds[rows] = predictor.calibration.log_odds(predictor.scorer(matrix[rows]))
        return log_odds

    def swapped_log_odds(
        self, matrix: Matrix, has_history: Booleans, groups: Booleans, stand_ins: Matrix
    ) -> Floats:
        """Return the log-odds as ``[group, stand-in, row]``. `groups` marks each input once."""
        log_odds = np.empty((len(groups), len(stand_ins), len(matrix)))
        for predictor, rows in self._shares(has_history):
            scores = predictor.scorer.swapped(matrix[rows], groups, stand_ins)
            log_odds[..., rows] = predictor.calibration.log_odds(scores)
        return log_odds

    def __call__(self, matrix: Matrix, has_history: Booleans) -> tuple[Floats, Booleans]:
        """Return each row's probability, and the alarm that follows from it as it is written."""
        exact = np.exp(-np.logaddexp(0, -self.log_odds(matrix, has_history)))
        probability = np.round(exact, _DECIMALS)
        return probability, probability >= self.threshold

    def _shares(self, has_history: Booleans) -> list[tuple[Predictor, Booleans]]:
        shares = (self.main, has_history), (self.without_history, ~has_history)
        return [(predictor, rows) for predictor, rows in shares if rows.any()]
