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
        for predictor, rows in (self.main, has_history), (self.without_history, ~has_history):
            if rows.any():
                log_odds[rows] = predictor.calibration.log_odds(predictor.scorer(matrix[rows]))
        return log_odds

    def __call__(self, matrix: Matrix, has_history: Booleans) -> tuple[Floats, Booleans]:
        """Return each row's probability, and the alarm that follows from it as it is written."""
        exact = np.exp(-np.logaddexp(0, -self.log_odds(matrix, has_history)))
        probability = np.round(exact, _DECIMALS)
        return probability, probability >= self.threshold
