"""Charts of ice and galloping along lines and through time."""

import math
from collections.abc import Mapping, Sequence
from datetime import datetime

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse, Patch

from spanwatch.outlook.motion import WARNING, WATCH
from spanwatch.outlook.result import Details, Swing
from spanwatch.physics.levels import LEVELS, UNKNOWN
from spanwatch.report import drawing
from spanwatch.report.drawing import BLUE, GREY, INK, ORANGE, RED, as_days, chart

# From pale to dark, so that the order shows without colour. The first is for unknown.
LEVEL_COLOURS = (
    "#8d949c",
    "#cfe8e4",
    "#fee391",
    "#fdb04a",
    "#f3722c",
    "#d7301f",
    "#98123f",
    "#3f0a4f",
)
_ALERT_BLUE = "#1f6fe0"

type Trace = Mapping[str, Sequence[float | None]]


@chart
def line_map(
    figure: Figure, segments: Sequence[tuple[float, float, float, float, int, int]]
) -> None:
    """Draw each stretch of line in the colour of its peak level."""
    (axes,) = drawing.panels(figure, 1, 1, 5.2)
    table, width = np.array(segments), 4 if len(segments) < 500 else 1.6

    def draw(rows: np.ndarray, colour: str, linewidth: float) -> None:
        gaps = np.full((len(rows), 1), np.nan)  # one path a colour keeps the page small
        axes.plot(
            *(np.hstack([rows[:, ends], gaps]).ravel() for ends in ([0, 2], [1, 3])),
            color=colour,
            linewidth=linewidth,
            solid_capstyle="round",
        )

    draw(table[table[:, 5] == WARNING], _ALERT_BLUE, 2.2 * width)
    draw(table[table[:, 4] == 0], GREY, 1.25 * width)
    for level, colour in enumerate(LEVEL_COLOURS, UNKNOWN):
        draw(table[table[:, 4] == level], colour, width)
    axes.set_aspect(1 / max(math.cos(math.radians(table[:, 1].mean())), 0.05), adjustable="datalim")
    axes.set(xlabel="Longitude", ylabel="Latitude")
    axes.ticklabel_format(useOffset=False)
    _level_legend(
        figure, [Line2D([], [], color=_ALERT_BLUE, linewidth=4, label="galloping warning")]
    )


@chart
def span_by_hour(figure: Figure, details: Details) -> None:
    """Draw the worst wires' levels through time, with their galloping alerts."""
    (axes,) = drawing.panels(figure, 1, 1, 1.3 + 0.21 * len(details.rows))
    days = np.array(as_days(details.time))
    edges = np.append(days[0] - (days[1] - days[0] if len(days) > 1 else 1 / 24), days)
    extent = edges[0], edges[-1], len(details.rows) - 0.5, -0.5
    axes.imshow(
        details.levels,
        ListedColormap(LEVEL_COLOURS),
        vmin=UNKNOWN - 0.5,
        vmax=len(LEVELS) - 0.5,
        aspect="auto",
        interpolation="none",
        extent=extent,
    )
    marks = []
    for alert, name, width in (WATCH, "galloping watch", 1.0), (WARNING, "galloping warning", 3.2):
        changes = np.diff(np.array(details.alerts) == alert, axis=1, prepend=False, append=False)
        rows, columns = np.nonzero(changes)
        axes.hlines(
            rows[::2], edges[columns[::2]], edges[columns[1::2]], color=_ALERT_BLUE, linewidth=width
        )
        marks.append(Line2D([], [], color=_ALERT_BLUE, linewidth=width, label=name))
    axes.hlines(np.arange(len(details.rows)) + 0.5, edges[0], edges[-1], color="white", linewidth=1)
    drawing.name_rows(axes, details.rows)
    axes.grid(visible=False)
    drawing.date_axis(axes)
    _level_legend(figure, marks)


@chart
def worst_span(figure: Figure, details: Details) -> None:
    """Draw one span's ice, tension and crosswind."""
    ice, tension, wind = drawing.panels(figure, 3, 1, 1.6, sharex=True)
    if details.design_ice_mm:
        ice.axhline(details.design_ice_mm, color=RED, linestyle="--", label="design ice")
    _ice(ice, details.time, details.worst)
    days = as_days(details.time)
    tension.plot(days, _numbers(details.worst["horizontal_tension_n"]) / 1000, color=BLUE)
    tension.set_ylabel("Tension, kN")
    wind.plot(days, _numbers(details.worst["normal_wind_m_s"]), color=BLUE)
    wind.set(ylabel="Crosswind, m/s", ylim=(0, None))
    drawing.date_axis(wind)


@chart
def station(figure: Figure, time: Sequence[datetime], trace: Trace) -> None:
    """Draw the ice on a station's reference wire."""
    (axes,) = drawing.panels(figure, 1, 1, 2.8)
    _ice(axes, time, trace)
    drawing.date_axis(axes)


@chart
def sensors(figure: Figure, traces: Mapping[str, Sequence[tuple[datetime, float | None]]]) -> None:
    """Draw the ice that each sensor weighs."""
    (axes,) = drawing.panels(figure, 1, 1, 3.2)
    lines = [
        axes.plot(
            as_days([time for time, _ in points]),
            _numbers([ice for _, ice in points]),
            ".-",
            color=colour,
            markersize=3,
        )[0]
        for colour, points in zip(drawing.SERIES, traces.values(), strict=False)
    ]
    axes.set(ylabel="Radial ice, mm", ylim=(0, None))
    drawing.date_axis(axes)
    figure.legend(lines, list(map(drawing.shortened, traces)), loc="outside lower center", ncols=6)


@chart
def ellipses(figure: Figure, swing: Swing) -> None:
    """Draw what two phases sweep, seen along the span."""
    axes, places = figure.subplots(), [(0.0, 0.0), *([swing.offset_m] if swing.offset_m else [])]
    styles = (
        (swing.ellipse, "this outlook", "-", 0.3),
        (swing.design_ellipse, "RUS one-loop ellipse", "--", 0),
    )
    for (across, up), colour in zip(places, (BLUE, ORANGE), strict=False):
        for shape, name, linestyle, alpha in styles:
            wide, tall, drop = float(shape.minor_m), float(shape.major_m), float(shape.drop_m)
            axes.add_patch(
                Ellipse(
                    (across, up + tall / 2 - drop),
                    wide,
                    tall,
                    facecolor=(colour, alpha),
                    edgecolor=colour,
                    linestyle=linestyle,
                    label=name if colour == BLUE else None,
                )
            )
        axes.plot(across, up, "o", color=INK, label="wire at rest" if colour == BLUE else None)
    axes.set_aspect("equal", adjustable="datalim")
    axes.set(xlabel="Across the line, m", ylabel="Height, m")
    figure.set_figheight(4.4)
    figure.legend(loc="outside lower center", ncols=3, columnspacing=1)


def _ice(axes: Axes, time: Sequence[datetime], trace: Trace) -> None:
    days, (low, high) = (
        as_days(time),
        (_numbers(trace[f"radial_ice_{end}_mm"]) for end in ("low", "high")),
    )
    axes.fill_between(
        days, low, high, color=BLUE, alpha=0.18, linewidth=0, label="low to high bound"
    )
    axes.plot(days, _numbers(trace["radial_ice_mm"]), color=BLUE, label="estimate")
    axes.set(ylabel="Radial ice, mm", ylim=(0, None))
    axes.legend(loc="lower right", bbox_to_anchor=(1, 0.97), ncols=3, borderpad=0)


def _numbers(values: Sequence[float | None]) -> np.ndarray:
    return np.array(values, np.float64)


def _level_legend(figure: Figure, more: Sequence[Line2D]) -> None:
    names = "unknown", *(f"{number} {level.name}" for number, level in enumerate(LEVELS))
    patches = [
        Patch(color=colour, label=name) for colour, name in zip(LEVEL_COLOURS, names, strict=True)
    ]
    figure.legend(handles=[*patches, *more], loc="outside lower center", ncols=5)
