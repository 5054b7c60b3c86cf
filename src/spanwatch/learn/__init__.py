"""Fast learners for any scikit-learn user. Nothing here knows of power lines."""

lazy from spanwatch.learn.lbp import lbp_features
lazy from spanwatch.learn.relief import ReliefF
lazy from spanwatch.learn.sampling import SMOTE, RandomUnderSampler
lazy from spanwatch.learn.svm.classifier import GaussianSVC

__all__ = ["SMOTE", "GaussianSVC", "RandomUnderSampler", "ReliefF", "lbp_features"]
