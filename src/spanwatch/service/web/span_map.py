"""The map of spans. A level shows in a stroke's width and a badge's number, not in colour alone."""

import math

import polars as pl
from markupsafe import Markup

from spanwatch.service.board import View
from spanwatch.service.grid import Grid
from spanwatch.service.web.rendering import fragment

_WIDTH, _TALLEST, _MARGIN = 520, 460, 26
_BADGE_GAP, _MOST_BADGES, _MOST_LINKS, _MOST_NAMES = 34, 80, 400, 8
_KM_A_DEGREE = 111.2


def draw_map(grid: Grid, ranked: pl.DataFrame, view: View) -> Markup:
    """Draw the spans, which come worst first, with badges for the worst that there is room for."""
    prefix = "peak_" if view == "ahead" else ""
    ends = ("longitude", "to_longitude", "latitude", "to_latitude")
    spans = (
        ranked.select("line", "span", level=f"{prefix}level", galloping=f"{prefix}galloping")
        .join(grid.spans.select("line", "span", *ends), ["line", "span"], maintain_order="left")
        .filter(pl.all_horizontal(pl.col(ends[2:]).abs() <= 90, pl.col(ends[:2]).is_not_null()))
    )
    if spans.is_empty():
        return Markup()
    spans, height, pixels_a_km = _projected(spans)
    spans = spans.with_columns(
        d=pl.format("M{} {}L{} {}", "x1", "y1", "x2", "y2"),
        x=(pl.col("x1") + pl.col("x2")) // 2,
        y=(pl.col("y1") + pl.col("y2")) // 2,
    )
    strokes = spans.group_by("level").agg(pl.col("d").unique(maintain_order=True).str.join(""))
    bar_km = 10 ** math.floor(math.log10(_WIDTH / 3 / pixels_a_km))
    return fragment(
        "map.html",
        width=_WIDTH,
        height=height,
        strokes=strokes.sort(pl.col("level").fill_null(0.5)).rows(),
        galloping="".join(spans.filter(galloping="warning")["d"].unique(maintain_order=True)),
        links=spans.to_dicts() if spans.height <= _MOST_LINKS else [],
        badges=_badges(spans),
        names=_names(spans) if spans["line"].n_unique() <= _MOST_NAMES else [],
        bar=(f"{bar_km:g} km", round(bar_km * pixels_a_km)),
    )


def _projected(spans: pl.DataFrame) -> tuple[pl.DataFrame, int, float]:
    east, north = spans["longitude"][0], spans.select(pl.mean("latitude")).item()
    squeeze = max(math.cos(math.radians(north)), 0.05)
    xs = [((spans[n] - east + 180) % 360 - 180) * squeeze for n in ("longitude", "to_longitude")]
    ys = [-spans[name] for name in ("latitude", "to_latitude")]
    (left, right), (top, bottom) = (
        (float(both.min()), float(both.max()))
        for both in (pl.concat(xs).to_numpy(), pl.concat(ys).to_numpy())
    )
    scale = min(
        (_WIDTH - 2 * _MARGIN) / max(right - left, 1e-4),
        (_TALLEST - 3 * _MARGIN) / max(bottom - top, 1e-4),
    )
    x1, x2 = ((each - (left + right) / 2) * scale + _WIDTH / 2 for each in xs)
    y1, y2 = ((each - top) * scale + 1.5 * _MARGIN for each in ys)
    placed = pl.DataFrame({"x1": x1, "y1": y1, "x2": x2, "y2": y2}).select(
        pl.all().round().cast(pl.Int64)
    )
    return spans.hstack(placed), round((bottom - top) * scale) + 3 * _MARGIN, scale / _KM_A_DEGREE


def _names(spans: pl.DataFrame) -> list[dict[str, object]]:
    """Name each line above its top or below its foot, whichever is farther from the others."""
    y, lines = pl.col("y"), spans.select("line", "x", "y")
    ends = pl.concat(
        lines.sort(y, descending=is_foot)
        .unique("line", keep="first")
        .with_columns(y + (26 if is_foot else -18))
        for is_foot in (False, True)
    )
    gap = (pl.col("x") - pl.col("x_right")) ** 2 + (y - pl.col("y_right")) ** 2
    room = gap.filter(pl.col("line") != pl.col("line_right")).min()
    rooms = ends.join(lines, how="cross").group_by(ends.columns).agg(room=room)
    return rooms.sort("room", "y").unique("line", keep="last", maintain_order=True).to_dicts()


def _badges(spans: pl.DataFrame) -> list[dict[str, object]]:
    cell = pl.struct(pl.col("x", "y") // (_BADGE_GAP // 2))
    chosen: list[dict[str, object]] = []
    taken: list[tuple[int, int]] = []
    for span in spans.filter(cell.is_first_distinct()).iter_rows(named=True):
        if all(math.dist((span["x"], span["y"]), other) >= _BADGE_GAP for other in taken):
            chosen.append(span)
            taken.append((span["x"], span["y"]))
        if len(chosen) == _MOST_BADGES:
            break
    return chosen
