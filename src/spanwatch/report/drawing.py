"""The look of every chart, and its way into a page."""

import functools
import io
import warnings
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any, Concatenate, cast

import matplotlib
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.figure import Figure

from spanwatch.scoring import Interval

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, RED, ORANGE, GREEN, PINK, SKY = (
    "#0072b2",
    "#d55e00",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#56b4e9",
)
GREY, INK = "#a9b1ba", "#1d2733"
SERIES = (BLUE, ORANGE, GREEN, PINK, SKY, RED)
FULL_WIDTH, HALF_WIDTH = 10.4, 5.1
_LONGEST_NAME = 34

_STYLE = frozendict(
    {
        "svg.fonttype": "none",  # the browser sets the text, in whichever script it is
        "svg.hashsalt": "spanwatch",
        "text.parse_math": False,  # a column may be named with dollar signs
        "font.size": 9.5,
        "axes.titlesize": 10,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.edgecolor": GREY,
        "axes.grid": True,
        "axes.axisbelow": True,
        "grid.color": "#eceff2",
        "legend.frameon": False,
        "text.color": INK,
    }
)


def chart[**Arguments](
    draw: Callable[Concatenate[Figure, Arguments], None],
) -> Callable[Arguments, str]:
    """Turn a function that draws on a figure into one that returns SVG."""

    @functools.wraps(draw)
    def as_svg(*arguments: Arguments.args, **named: Arguments.kwargs) -> str:
        svg = io.StringIO()
        style: Any = {**matplotlib.rcParamsDefault, **_STYLE}
        del style["backend"]
        with matplotlib.rc_context(style), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")
            figure = Figure((HALF_WIDTH, 3.7), layout="constrained")
            draw(figure, *arguments, **named)
            figure.savefig(
                svg, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type"))
            )
        return "<svg" + svg.getvalue().partition("<svg")[2]

    return as_svg


def panels(figure: Figure, count: int, across: int, height: float, **shared: Any) -> list[Axes]:
    """Return `count` axes in rows, on a figure of full width."""
    across = min(across, count)
    down = -(-count // across)
    figure.set_size_inches(FULL_WIDTH, height * down + 0.3)
    axes = cast(list[Axes], figure.subplots(down, across, squeeze=False, **shared).ravel().tolist())
    for spare in axes[count:]:
        spare.remove()
    return axes[:count]


def whiskers(
    axes: Axes,
    places: Sequence[float],
    intervals: Sequence[Interval | None],
    colour: str,
    *,
    lying: bool = False,
) -> None:
    """Draw each interval that exists as a thin line."""
    known = [
        (place, *interval) for place, interval in zip(places, intervals, strict=True) if interval
    ]
    if known:
        at, low, high = zip(*known, strict=True)
        (axes.hlines if lying else axes.vlines)(
            at, low, high, color=colour, linewidth=1.2, alpha=0.55
        )


def name_rows(axes: Axes, names: Sequence[str], longest: int = _LONGEST_NAME) -> None:
    """Label one row for each name, from the top down."""
    axes.set_yticks(range(len(names)), [shortened(name, longest) for name in names])
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", visible=False)


def shortened(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a user's name, cut to fit beside a chart."""
    name = "".join(filter(str.isprintable, name))
    return name if len(name) <= longest else name[: longest - 1] + "…"


def date_axis(axes: Axes) -> None:
    """Label the horizontal axis with dates."""
    locator = AutoDateLocator()
    axes.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))


def as_days(times: Sequence[datetime]) -> list[float]:
    """Return times for a date axis as their clock shows them, whatever their zone."""
    return list(date2num([time.replace(tzinfo=None) for time in times]))
