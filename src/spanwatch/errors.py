"""Failures that users are expected to meet. Each names the place, the value and the remedy."""

from collections.abc import Sequence


class SpanwatchError(ValueError):
    """The root of every expected failure; the command line exits with status 2."""


class InputError(SpanwatchError):
    """A table or an option cannot be used as given."""


class TooFewRowsError(InputError):
    """A class has too few rows to learn from or to test on."""


class ModelFileError(SpanwatchError):
    """A file is not a model that this release can open."""


class OutputError(SpanwatchError):
    """A result could not be written."""


class ServiceError(SpanwatchError):
    """A weather service could not be asked, or gave no usable answer."""


def raise_problems(source: str, problems: Sequence[str]) -> None:
    """Report all of an input's problems at once, so that one round of edits settles them."""
    if len(problems) == 1:
        raise InputError(f"{source}: {problems[0]}")
    if problems:
        raise InputError("\n  ".join([f"{source} has {len(problems)} problems:", *problems]))
