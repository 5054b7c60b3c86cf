"""The service keeps times as seconds since 1970, and shows them in UTC."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Any

import polars as pl
from pydantic import AwareDatetime, Field

from spanwatch.episodes import as_datetime

EARLIEST, LATEST = datetime(1970, 1, 1, tzinfo=UTC), datetime(2200, 1, 1, tzinfo=UTC)
CLOCK_SLACK_S = 600
"""How far a terminal's clock may run ahead before its readings wait for their time."""

SECONDS = pl.col("time").dt.epoch("us") / 1e6
STAMPS = (pl.col("time") * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us", "UTC"))
"""A table's `time`, from stamps to seconds and back."""

Moment = Annotated[AwareDatetime, Field(ge=EARLIEST, lt=LATEST)]


def stamp(seconds: float | None) -> str | None:
    """Return a time in ISO 8601."""
    if seconds is None:
        return None
    return as_datetime(seconds, zoned=True).isoformat().replace("+00:00", "Z")


def spoken(seconds: float) -> str:
    """Return a time for a sentence."""
    return f"{as_datetime(seconds, zoned=True):%d %b %Y %H:%M} UTC"


def public_times(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return a stored row with its times in ISO 8601."""
    return {
        name: stamp(value) if name == "time" or name.endswith("_at") else value
        for name, value in row.items()
    }
