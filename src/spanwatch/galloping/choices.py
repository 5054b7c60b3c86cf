"""The named choices of training. This module is light, so that ``--help`` can list them."""

from enum import StrEnum


class Method(StrEnum):
    """How a model is built."""

    AUTO = "auto"
    PAPER = "paper"
    SVM = "svm"
    TREES = "trees"

    @property
    def derives_inputs(self) -> bool:
        """Whether it adds physics and history to the readings, and copes with empty cells."""
        return self in (Method.AUTO, Method.TREES)


class Sampling(StrEnum):
    """Paper 1's three ways to meet unequal classes."""

    SMOTE = "smote"
    UNDER = "under"
    NONE = "none"


class SplitBy(StrEnum):
    """What is held out for the headline score."""

    TIME = "time"
    SITE = "site"
    RANDOM = "random"
