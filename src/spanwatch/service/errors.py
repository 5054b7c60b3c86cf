"""Failures of a request that are not about its content."""

from spanwatch.errors import SpanwatchError


class NotFoundError(SpanwatchError):
    """Nothing has that name or number."""


class NotAllowedError(SpanwatchError):
    """The token is sound, but may not do this."""


class TooLargeError(SpanwatchError):
    """A request passes a stated limit."""


class DatabaseError(SpanwatchError):
    """The database cannot be opened, or is not ours."""
