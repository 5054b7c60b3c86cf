"""Paper 1: learn from labelled records when a line gallops."""

lazy from spanwatch.galloping.evaluation import Evaluation, evaluate
lazy from spanwatch.galloping.model import Model
lazy from spanwatch.galloping.prediction import Prediction, predict
lazy from spanwatch.galloping.studies.whole import Study, study
lazy from spanwatch.galloping.training import Training, train
lazy from spanwatch.galloping.updating import Update, update

__all__ = [
    "Evaluation",
    "Model",
    "Prediction",
    "Study",
    "Training",
    "Update",
    "evaluate",
    "predict",
    "study",
    "train",
    "update",
]
