"""How the service is set up, and its clock."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from spanwatch.line.options import LineOptions
from spanwatch.tables.options import ReadOptions

TOKEN_VARIABLE = "SPANWATCH_TOKEN"
SECRET_VARIABLE = "SPANWATCH_WEBHOOK_SECRET"


@dataclass(frozen=True)
class Clock:
    """Seconds since 1970. A replay's clock reads `start` at the real time `since`."""

    start: float = 0
    since: float = 0
    speed: float = 1
    end: float = math.inf

    def now(self) -> float:
        """Return the time that readings and alerts go by."""
        return min(self.start + (time.time() - self.since) * self.speed, self.end)


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options of ``spanwatch serve``.

    Attributes
    ----------
    database
        A SQLite file, or a ``postgresql://`` URL.
    model, health_model
        A galloping model for readings and forecasts, and a health model for pictures.
    alert_at
        The least level that raises an alert.
    rate_limit
        The requests a minute that one token may make of one worker.
    options
        How to read the line, and whatever a post leaves unsaid.
    """

    line: Path
    database: str = field(default="spanwatch.db", repr=False)
    host: str = "127.0.0.1"
    port: int = 8000
    workers: int = 1
    fetch: bool = False
    base_url: str | None = None
    model: Path | None = None
    health_model: Path | None = None
    levels: str | Sequence[float] | None = None
    alert_at: int = 2
    webhooks: Sequence[str] = field(default=(), repr=False)
    rate_limit: int = 12_000
    line_options: LineOptions | None = None
    options: ReadOptions | None = None
    clock: Clock = field(default_factory=Clock)
