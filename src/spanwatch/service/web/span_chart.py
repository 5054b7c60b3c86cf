"""A span's ice over time, measured and forecast, above strips of its level and its galloping."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import polars as pl
from markupsafe import Markup

from spanwatch.learn.splits import DAY, HOUR
from spanwatch.line.spans import PHASE
from spanwatch.outlook.motion import ALERTS
from spanwatch.service.times import SECONDS
from spanwatch.service.web.rendering import fragment

PAST_S = 3 * DAY
_AHEAD_S = 10 * DAY
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 750, 22, 200

type Trace = Sequence[tuple[float, float | None]]


def draw_chart(hours: pl.DataFrame, measured: Mapping[int, Trace], now: float) -> Markup:
    """Return nothing if there is nothing to draw."""
    rows = _by_hour(hours, now) if hours.height else []
    seen = [(t, mm) for trace in measured.values() for t, mm in trace if mm is not None]
    if not rows and not seen:
        return Markup()
    times = [now, *(row["time"] for row in rows), *(t for t, _ in seen)]
    start: float = min(times) - HOUR
    end: float = max(*times, now + 3 * HOUR)
    highest = max([1.0, *(row["high"] or 0 for row in rows), *(mm for _, mm in seen)])
    step = next(
        s for p in itertools.count() for m in (0.5, 1, 2) if highest / (s := m * 10**p) <= 5
    )
    top_mm: float = step * math.ceil(1.02 * highest / step)

    def x(time: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (time - start) / (end - start), 1)

    def y(mm: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * mm / top_mm, 1)

    def pieces(points: Iterable[tuple[float, float | None]]) -> list[list[str]]:
        """A gap in the data is a gap in the line."""
        found: list[list[str]] = []
        last = -math.inf
        for time, mm in points:
            if mm is not None:
                found += [[]] * (time - last > 3 * HOUR)
                found[-1].append(f"{x(time)} {y(mm)}")
                last = time
        return found

    def path(points: Iterable[tuple[float, float | None]]) -> str:
        return "".join(f"M{'L'.join(piece)}h0" for piece in pieces(points))

    def strip(name: str) -> list[tuple[float, float, object]]:
        runs = [list(run) for _, run in itertools.groupby(rows, lambda row: row[name])]
        edges = ((x(run[0]["time"] - HOUR), x(run[-1]["time"]), run[0][name]) for run in runs)
        return [(left, round(right - left, 1), value) for left, right, value in edges]

    low, high = (pieces((row["time"], row[bound]) for row in rows) for bound in ("low", "high"))
    return fragment(
        "chart.html",
        left=_LEFT,
        right=_RIGHT,
        top=_TOP,
        bottom=_BOTTOM,
        now=x(now),
        ticks=[(y(n * step), f"{n * step:g}") for n in range(round(top_mm / step) + 1)],
        days=[
            (x(day * DAY), day * DAY) for day in range(math.ceil(start / DAY), int(end // DAY) + 1)
        ],
        band="".join(f"M{'L'.join(a + b[::-1])}Z" for a, b in zip(high, low, strict=False)),
        forecast=path((row["time"], row["ice"]) for row in rows),
        measured=[path(trace) for trace in measured.values()],
        levels=strip("level"),
        galloping=strip("galloping"),
    )


def _by_hour(hours: pl.DataFrame, now: float) -> list[dict[str, Any]]:
    phase = pl.col("wire") == PHASE
    return (
        hours.filter(SECONDS.is_between(now - PAST_S, now + _AHEAD_S))
        .group_by(SECONDS)
        .agg(
            ice=pl.col("radial_ice_mm").filter(phase).max(),
            low=pl.col("radial_ice_low_mm").filter(phase).max(),
            high=pl.col("radial_ice_high_mm").filter(phase).max(),
            level=pl.max("level"),
            galloping=pl.col("galloping_alert").cast(pl.Enum(ALERTS)).max(),
        )
        .sort("time")
        .to_dicts()
    )
