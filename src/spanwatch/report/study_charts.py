"""Paper 1's figures, drawn from a study."""

import math
from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spanwatch.galloping.studies.balance import Run
from spanwatch.galloping.studies.bench import Estimate
from spanwatch.galloping.studies.generalisation import HeldOutGroup
from spanwatch.galloping.studies.shapes import Distribution, Plane
from spanwatch.galloping.studies.subsets import SMALL_LOSS, SubsetScore
from spanwatch.report import drawing, wording
from spanwatch.report.drawing import BLUE, GREEN, GREY, INK, ORANGE, RED, chart, shortened

_SCORE_COLOURS = frozendict(f1=BLUE, recall=GREEN, precision=ORANGE)
_KIND_STYLES = frozendict(
    {"quiet": (GREY, "."), "hit": (BLUE, "."), "false alarm": (ORANGE, "^"), "miss": (RED, "x")}
)


@chart
def distributions(figure: Figure, features: Sequence[Distribution]) -> None:
    """Draw Figure 3."""
    all_axes = drawing.panels(figure, len(features), 4, 2.0)
    for axes, each in zip(all_axes, features, strict=True):
        axes.stairs(each.quiet, each.edges, fill=True, color=GREY, alpha=0.7, label="quiet")
        axes.stairs(each.galloping, each.edges, color=BLUE, linewidth=1.6, label="positive")
        axes.set(title=f"KL {each.kl_divergence:.2f}", xlabel=shortened(each.feature), yticks=[])
        axes.locator_params(axis="x", nbins=4)
    figure.legend(*all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)


@chart
def planes(figure: Figure, pairs: Sequence[Plane]) -> None:
    """Draw Figure 4."""
    all_axes = drawing.panels(figure, len(pairs), 3, 3.4)
    for axes, plane in zip(all_axes, pairs, strict=True):
        for kind, points in plane.points.items():
            colour, marker = _KIND_STYLES[kind]
            across, up = [x for x, _ in points], [y for _, y in points]
            axes.plot(
                across,
                up,
                marker,
                color=colour,
                markersize=3.5,
                alpha=0.6,
                label=f"{kind} ({plane.rows[kind]:,})",
            )
        axes.set(xlabel=shortened(plane.x), ylabel=shortened(plane.y))
        axes.locator_params(axis="x", nbins=4)
    figure.legend(
        *all_axes[0].get_legend_handles_labels(), loc="outside lower center", ncols=4, markerscale=2
    )


@chart
def subsets(
    figure: Figure, tried: Sequence[SubsetScore], best: SubsetScore, smallest: SubsetScore
) -> None:
    """Draw Figure 5: each size's subsets in rising order."""
    (axes,) = drawing.panels(figure, 1, 1, 3.6)
    sizes = sorted({len(each.features) for each in tried})
    places: dict[tuple[str, ...], float] = {}
    for column, size in enumerate(sizes):
        peers = sorted(
            (each for each in tried if len(each.features) == size), key=lambda each: each.f1 or 0
        )
        places |= {
            tuple(each.features): column + 0.8 * ((n + 0.5) / len(peers) - 0.5)
            for n, each in enumerate(peers)
        }

    def mark(
        group: Sequence[SubsetScore],
        label: str,
        marker: str,
        colour: str,
        size: float,
        fill: str | None = None,
    ) -> None:
        if group:
            across, up = (
                [places[tuple(each.features)] for each in group],
                [each.f1 or 0 for each in group],
            )
            axes.plot(
                across, up, marker, color=colour, markersize=size, markerfacecolor=fill, label=label
            )

    mark([each for each in tried if not each.holds_outcome], "a subset", "o", BLUE, 3.5)
    mark(
        [each for each in tried if each.holds_outcome],
        "holds an outcome, such as amplitude",
        "x",
        RED,
        4.5,
    )
    mark([best], "best on the ranking rows", "s", GREEN, 13, "none")
    mark([smallest], "smallest as good", "o", INK, 10, "none")
    axes.set_xticks(range(len(sizes)), map(str, sizes))
    axes.set(xlabel="Features in the subset", ylabel="F1 on the test rows")
    axes.grid(axis="x", visible=False)
    figure.legend(loc="outside lower center", ncols=4)


@chart
def changes(figure: Figure, rows: Sequence[tuple[str, Estimate, bool | None]]) -> None:
    """Draw Figure 6: what each change of features does to F1."""
    (axes,) = drawing.panels(figure, 1, 1, 0.8 + 0.24 * len(rows))
    axes.axvline(0, color=GREY)
    axes.axvline(-SMALL_LOSS, color=GREY, linestyle="--")
    for verdict, label, colour, marker in (
        (True, "loses little", GREEN, "o"),
        (None, "undecided", INK, "D"),
        (False, "loses more", RED, "X"),
    ):
        own = {row: change for row, (_, change, holds) in enumerate(rows) if holds is verdict}
        drawing.whiskers(
            axes, list(own), [each.interval for each in own.values()], colour, lying=True
        )
        axes.plot(
            _values(list(own.values())), list(own), marker, color=colour, markersize=5, label=label
        )
    drawing.name_rows(axes, [name for name, _, _ in rows], longest=60)
    axes.set_xlabel("Change in F1")
    figure.legend(loc="outside lower center", ncols=3)


@chart
def growing_quiet(figure: Figure, runs: Sequence[Run]) -> None:
    """Draw Figure 7."""
    (axes,) = drawing.panels(figure, 1, 1, 3.1)
    for key, colour in _SCORE_COLOURS.items():
        _line(
            axes,
            range(len(runs)),
            [getattr(run, key) for run in runs],
            colour,
            wording.SCORE_NAMES[key],
        )
    balanced = next(place for place, run in enumerate(runs) if run.quiet_rows == run.galloping_rows)
    axes.axvline(balanced, color=GREY, linestyle="--", label="balance")
    axes.set_xticks(range(len(runs)), [f"{run.quiet_rows:,}" for run in runs])
    axes.set_xlabel(f"Quiet rows beside {runs[0].galloping_rows:,} positive ones")
    figure.legend(loc="outside lower center", ncols=4)


@chart
def balance_by_volume(figure: Figure, volumes: Sequence[Sequence[Run]]) -> None:
    """Draw Figure 8."""
    (axes,) = drawing.panels(figure, 1, 1, 3.1)
    for colour, runs in zip(drawing.SERIES, volumes, strict=False):
        rows = runs[0].galloping_rows + runs[0].quiet_rows
        _line(
            axes,
            [100 * run.galloping_rows / rows for run in runs],
            [run.f1 for run in runs],
            colour,
            f"{rows:,} rows",
        )
    axes.axvline(50, color=GREY, linestyle="--")
    axes.set(xlabel="Positive share of the training rows, %", ylabel="F1")
    figure.legend(loc="outside lower center", ncols=4)


@chart
def sampling(figure: Figure, runs: Sequence[Run]) -> None:
    """Draw Figure 9."""
    all_axes = drawing.panels(figure, len(_SCORE_COLOURS), 3, 1.5, sharey=True)
    for axes, (key, colour) in zip(all_axes, _SCORE_COLOURS.items(), strict=True):
        _dots(axes, [getattr(run, key) for run in runs], colour, wording.SCORE_NAMES[key])
        drawing.name_rows(axes, [wording.SAMPLINGS[run.sampling] for run in runs])


@chart
def held_out_groups(figure: Figure, groups: Sequence[HeldOutGroup]) -> None:
    """Draw the scores of each site or winter."""
    all_axes = drawing.panels(figure, len(_SCORE_COLOURS), 3, 0.6 + 0.24 * len(groups), sharey=True)
    for axes, (key, colour) in zip(all_axes, _SCORE_COLOURS.items(), strict=True):
        _dots(axes, [getattr(group, key) for group in groups], colour, wording.SCORE_NAMES[key])
        drawing.name_rows(
            axes,
            [f"{shortened(group.name)} ({group.positives:,} positive)" for group in groups],
            longest=60,
        )
        axes.set_xlim(-0.02, 1.02)


def _line(
    axes: Axes, places: Sequence[float], estimates: Sequence[Estimate], colour: str, label: str
) -> None:
    drawing.whiskers(axes, places, [each.interval for each in estimates], colour)
    axes.plot(places, _values(estimates), "o-", color=colour, markersize=4, label=label)


def _dots(axes: Axes, estimates: Sequence[Estimate], colour: str, title: str) -> None:
    drawing.whiskers(
        axes, range(len(estimates)), [each.interval for each in estimates], colour, lying=True
    )
    axes.plot(_values(estimates), range(len(estimates)), "o", color=colour, markersize=5)
    axes.set_title(title)


def _values(estimates: Sequence[Estimate]) -> list[float]:
    return [math.nan if each.value is None else each.value for each in estimates]
