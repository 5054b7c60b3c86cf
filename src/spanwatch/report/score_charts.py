"""Charts of how a model scored."""

from collections.abc import Sequence

from matplotlib.dates import date2num
from matplotlib.figure import Figure

from spanwatch.episodes import EventScores
from spanwatch.galloping.assessment import Comparison
from spanwatch.galloping.reasons import Driver
from spanwatch.report import drawing
from spanwatch.report.drawing import BLUE, GREY, INK, ORANGE, RED, chart
from spanwatch.scoring import Scores

MOST_SITES = 30
_MOST_DRIVERS = 15
_MOST_MARKS = 4000


@chart
def precision_recall(figure: Figure, scores: Scores, rivals: Sequence[Comparison]) -> None:
    """Draw the model's curve over its rivals'."""
    axes = figure.subplots()
    curves = [("this model", scores), *((rival.name, rival.scores) for rival in rivals)]
    for colour, (name, each) in zip(drawing.SERIES, curves, strict=False):
        recall, precision = zip(*each.precision_recall_curve, strict=True)
        width = 2.2 if each is scores else 1.2
        axes.step(
            [0, *recall],
            [precision[0], *precision],
            where="pre",
            color=colour,
            linewidth=width,
            label=name,
        )
    axes.axhline(scores.positives / scores.rows, color=GREY, linestyle="--", label="guessing")
    if scores.precision is not None and scores.recall is not None:
        axes.plot(scores.recall, scores.precision, "o", color=INK, label="the alarm threshold")
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02), xlabel="Recall", ylabel="Precision")
    figure.set_figheight(4.2)
    figure.legend(loc="outside lower center", ncols=2, fontsize=8.5)


@chart
def calibration(figure: Figure, scores: Scores) -> None:
    """Draw stated probabilities against what happened."""
    axes, bins = figure.subplots(), scores.calibration
    stated = [each.probability for each in bins]
    axes.plot([0, 1], [0, 1], color=GREY, linestyle="--", label="perfect")
    drawing.whiskers(axes, stated, [each.interval for each in bins], BLUE)
    axes.plot(
        stated, [each.observed for each in bins], "o-", color=BLUE, markersize=4, label="this model"
    )
    axes.set(
        xlim=(-0.01, 1.01),
        ylim=(-0.01, 1.02),
        xlabel="Stated probability",
        ylabel="Share that was positive",
    )
    figure.set_figheight(4.2)
    figure.legend(loc="outside lower center", ncols=2, fontsize=8.5)


@chart
def timeline(figure: Figure, events: EventScores) -> None:
    """Draw each site's events and false alarms, the sites with the most faults first."""
    sites = events.sites
    if len(sites) > MOST_SITES:
        sites = sorted(sites, key=lambda s: (s.caught - s.events, -s.false_alarms))[:MOST_SITES]
    rows = {site.site: row for row, site in enumerate(sites)}
    (axes,) = drawing.panels(figure, 1, 1, 1.1 + (0.3 if len(sites) > 4 else 0.5) * len(sites))
    axes.hlines(
        list(rows.values()),
        date2num([s.start for s in sites]),
        date2num([s.end for s in sites]),
        color=GREY,
        linewidth=0.6,
    )
    kinds = (
        (
            "event caught",
            BLUE,
            "o",
            0,
            [each for each in events.event_list if each.lead_h is not None],
        ),
        (
            "event missed",
            RED,
            "X",
            -0.2,
            [each for each in events.event_list if each.lead_h is None],
        ),
        ("false alarm", ORANGE, "^", 0.2, events.false_alarm_list),
    )
    for name, colour, marker, offset, spells in kinds:
        shown = [each for each in spells if each.site in rows][:_MOST_MARKS]
        heights = [rows[each.site] + offset for each in shown]
        starts, ends = (
            date2num([each.start for each in shown]),
            date2num([each.end for each in shown]),
        )
        axes.hlines(heights, starts, ends, color=colour, linewidth=2.5)
        axes.plot(
            starts, heights, marker, color=colour, markersize=5, label=f"{name} ({len(spells):,})"
        )
    drawing.name_rows(axes, [name or "all rows" for name in rows])
    drawing.date_axis(axes)
    figure.legend(loc="outside lower center", ncols=3)


@chart
def drivers(figure: Figure, ranked: Sequence[Driver]) -> None:
    """Draw what each driver is worth."""
    shown = ranked[:_MOST_DRIVERS]
    (axes,) = drawing.panels(figure, 1, 1, 0.5 + 0.26 * len(shown))
    axes.barh(range(len(shown)), [each.pr_auc_lost for each in shown], color=BLUE, height=0.65)
    drawing.name_rows(axes, [each.name for each in shown])
    axes.set_xlabel("PR-AUC lost when it is shuffled")
