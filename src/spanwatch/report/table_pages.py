"""The pages of ``inspect`` and ``fetch``: each column over time, with its gaps and flags."""

import math
from collections.abc import Iterator, Sequence
from datetime import date

from matplotlib.dates import date2num
from matplotlib.figure import Figure

from spanwatch.report import drawing, table_summaries
from spanwatch.report.document import Chart, Grid, Page, Section
from spanwatch.report.drawing import BLUE, GREEN, ORANGE, PINK, RED, chart
from spanwatch.report.wording import moment
from spanwatch.tables.inspection import Inspection
lazy from spanwatch.sources import Fetched

_MARKS = frozendict(
    {
        "out of range": (RED, "X"),
        "spike": (ORANGE, "^"),
        "stuck": (PINK, "s"),
        "partial hour": (GREEN, "."),
    }
)


def of_inspection(result: Inspection) -> Page:
    """Lay out ``inspect``."""
    sections = [
        Section("What was understood", table_summaries.of_inspection(result)),
        *_plots(result),
    ]
    return Page("A look at a table", result.source, result.simulated, sections)


def of_fetched(result: Fetched) -> Page:
    """Lay out ``fetch``."""
    sections = [Section("Summary", table_summaries.of_fetched(result)), *_plots(result.inspection)]
    return Page("Fetched weather", result.inspection.source, False, sections)


def _plots(result: Inspection) -> Iterator[Section]:
    if result.traces:
        caption = (
            "The band runs from the least to the greatest value in each stretch of time, over all"
            " sites. Marks show a sample of the flagged values."
        )
        yield Section("Readings over time", [Chart(_readings(result), caption)])
    if any(total for _, total in result.daily_precipitation_mm):
        caption = (
            "Each day's total at the wettest site. A total stamped at midnight counts for the day"
            " before."
        )
        yield Section(
            "Precipitation by day", [Chart(_daily(result.daily_precipitation_mm), caption)]
        )
    if result.coverage and (gaps := result.coverage.longest_gaps):
        rows = [
            [each.site, moment(each.after), table_summaries.duration(each.hours * 3600)]
            for each in gaps
        ]
        yield Section(
            "Gaps",
            [
                Grid(
                    ["Site", "After", "Missing"],
                    rows,
                    f"The longest {len(rows):,} of {result.coverage.gaps:,}",
                )
            ],
        )


@chart
def _readings(figure: Figure, result: Inspection) -> None:
    all_axes = drawing.panels(figure, len(result.traces), 1, 1.25, sharex=True)
    for axes, trace in zip(all_axes, result.traces, strict=True):
        low, high = (
            [math.nan if each is None else each for each in side]
            for side in (trace.low, trace.high)
        )
        axes.fill_between(drawing.as_days(trace.time), low, high, color=BLUE, linewidth=0.9)
        axes.set_title(trace.column, loc="left", pad=2)
        marked = [
            each
            for each in result.flagged
            if each.column == trace.column and each.fault in _MARKS and each.points
        ]
        for flag in marked:
            (colour, marker), (times, values) = _MARKS[flag.fault], zip(*flag.points, strict=True)
            axes.plot(
                drawing.as_days(times),
                values,
                marker,
                color=colour,
                markersize=4,
                label=f"{flag.fault} ({flag.rows:,})",
            )
        if marked:
            axes.legend(
                loc="lower right", bbox_to_anchor=(1, 0.94), ncols=4, borderpad=0, fontsize=8.5
            )
    drawing.date_axis(all_axes[-1])


@chart
def _daily(figure: Figure, totals: Sequence[tuple[date, float]]) -> None:
    (axes,) = drawing.panels(figure, 1, 1, 1.6)
    days, amounts = zip(*totals, strict=True)
    axes.vlines(
        date2num(days), 0, amounts, color=BLUE, linewidth=min(12, max(0.7, 500 / len(days)))
    )
    axes.set(ylabel="mm", ylim=(0, None))
    drawing.date_axis(axes)
