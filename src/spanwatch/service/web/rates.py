"""Limits how often one caller may ask."""

import time

_CALLERS_REMEMBERED = 100_000


class Allowance:
    """So many requests a minute for each caller, which may all be used at once."""

    def __init__(self, per_minute: int) -> None:
        self._cost_s = 60 / per_minute
        self._spent_until: dict[str, float] = {}

    def wait_s(self, caller: str) -> float:
        """Return how long the caller must wait; 0 if it may ask now."""
        return max(self._spent_until.get(caller, 0) + self._cost_s - 60 - time.monotonic(), 0)

    def spend(self, caller: str) -> None:
        """Count one request."""
        now = time.monotonic()
        if len(self._spent_until) > _CALLERS_REMEMBERED:
            self._spent_until.clear()
        self._spent_until[caller] = max(self._spent_until.get(caller, 0), now) + self._cost_s
