"""The health of a line now, from its sensors and pictures."""

lazy from spanwatch.health.assessing import Assessment, assess
lazy from spanwatch.health.grading import HealthEvaluation, HealthPrediction, evaluate, predict
lazy from spanwatch.health.model import Model
lazy from spanwatch.health.training import HealthTraining, train

__all__ = [
    "Assessment",
    "HealthEvaluation",
    "HealthPrediction",
    "HealthTraining",
    "Model",
    "assess",
    "evaluate",
    "predict",
    "train",
]
