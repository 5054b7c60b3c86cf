"""The pages of health models, which repeat the LPR-MLP paper's comparisons."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from matplotlib.figure import Figure

from spanwatch.errors import InputError
from spanwatch.health.grading import HealthEvaluation, HealthPrediction
from spanwatch.health.paper import Weight
from spanwatch.health.scores import Grades, Mistake
from spanwatch.health.training import HealthTraining
from spanwatch.health.trials import Trial
from spanwatch.pictures import small_jpeg
from spanwatch.report import health_summaries
from spanwatch.report.document import Block, Chart, Gallery, Note, Page, Section, Tiles
from spanwatch.report.drawing import BLUE, GREY, INK, chart, name_rows, panels, shortened, whiskers
from spanwatch.report.health_summaries import class_grid, grade_grid, training_facts, verdict
from spanwatch.report.wording import figure, span

_MOST_CLASSES_NUMBERED = 12
_NEARLY_ALL = 0.95
_BARS_NOTE = "With 95% intervals. Where many rows got no grade, brackets give the share that did."
_SCORES_NOTE = (
    "Precision and recall are means over the classes. Intervals hold 95% of resampled blocks."
)
_MISSES_NOTE = (
    " Too low and too high mean by two levels or more; too low counts only rows from level 3 up."
)


def of_healthtraining(result: HealthTraining) -> Page:
    """Return the page that an engineer can hand on."""
    trial, random = result.held_out, result.random
    sections = [
        _headline(trial, result.notes),
        Section(
            "Beside the paper's models",
            [
                _grid(trial.scores, *trial.rivals),
                _SCORES_NOTE + (_MISSES_NOTE if trial.scores.high_levels else ""),
                class_grid([trial.scores, *trial.rivals]),
                Chart(_confusions(trial.rivals), "The same rows, as the other models graded them."),
            ],
        ),
        *_losses(trial),
    ]
    if result.with_label_columns:
        scores = [("With the columns that made the labels", result.with_label_columns.scores)]
        why = "This only shows that a model can copy the physics. The saved one goes without them."
        sections.append(Section("With the labels' own columns", [why, grade_grid(scores)]))
    if random:
        why = "The paper's own protocol. It flatters wherever neighbouring rows are alike."
        sections.append(
            Section("A random 80/20 split", [why, _grid(random.scores, *random.rivals)])
        )
    if result.weights:
        caption = "On all rows, within each group. The paper's method keeps the blue ones."
        sections.append(Section("ReliefF's weights", [Chart(_weights(result.weights), caption)]))
    sections += [*_mistakes(trial.mistakes), Section("The data", [training_facts(result)])]
    return Page("Health model", result.source, result.simulated, sections)


def of_healthevaluation(result: HealthEvaluation) -> Page:
    """Return a saved model's scores."""
    trial = result.trial
    sections = [
        _headline(trial, result.notes),
        Section("Each class", [class_grid([trial.scores])]),
        *_losses(trial),
        *_mistakes(trial.mistakes),
    ]
    return Page("Health model on new rows", result.source, result.simulated, sections)


def of_healthprediction(result: HealthPrediction) -> Page:
    """Return the counts of grades and flags."""
    sections = [Section("Grades", health_summaries.of_healthprediction(result))]
    return Page("Health grades", result.source, result.simulated, sections)


def _grid(*models: Grades) -> Block:
    return grade_grid([(each.name, each) for each in models])


def _headline(trial: Trial, notes: Sequence[str]) -> Section:
    scores = trial.scores
    interval = scores.macro_f1_interval
    tiles = [
        ("Macro-F1", figure(scores.macro_f1), span(interval) if interval else "no interval"),
        ("Accuracy", figure(scores.accuracy), f"of {scores.rows:,} rows"),
        ("Calibration error", figure(scores.calibration_error), "of the top probability"),
    ]
    if high := scores.high_levels:
        tiles.append(
            ("Two or more too low", f"{high.too_low:,}", f"of {high.rows:,} at level 3 up")
        )
    charts = [
        Chart(_confusions([scores]), "Shaded by the share of each true class.", wide=False),
        Chart(_bars([scores, *trial.losses, *trial.rivals]), _BARS_NOTE, wide=False),
    ]
    return Section("Verdict", [verdict(trial), *map(Note, notes), Tiles(tiles), *charts])


def _losses(trial: Trial) -> list[Section]:
    why = (
        "The same model on the same rows, with the camera or a group of sensors taken away. Scores"
        " count only the rows that still get a grade."
    )
    blocks = [why, _grid(trial.scores, *trial.losses)]
    return [Section("When an input is lost", blocks)] if trial.losses else []


def _mistakes(mistakes: Sequence[Mistake]) -> list[Section]:
    shown = []
    for each in mistakes:
        jpeg = b""
        with suppress(InputError):  # it may have gone since it was graded
            jpeg = small_jpeg(each.picture) if each.picture else b""
        caption = (
            f"Row {each.row:,} is {each.true}, graded {each.predicted} at {each.probability:.0%}"
        )
        shown.append((jpeg, caption))
    return [Section("The worst mistakes", [Gallery(shown)])] if shown else []


@chart
def _confusions(drawing: Figure, models: Sequence[Grades]) -> None:
    each_axes = panels(drawing, len(models), 3, 3.2) if len(models) > 1 else [drawing.subplots()]
    for axes, model in zip(each_axes, models, strict=True):
        counts = np.array(model.confusion)
        shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
        edges = np.arange(len(counts) + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=1)
        names = [shortened(each.name, 12) for each in model.classes]
        axes.set_xticks(range(len(names)), names, rotation=45 * (len("".join(names)) > 24))
        axes.set_yticks(range(len(names)), names)
        axes.set(title=model.name, xlabel="Graded", ylabel="True", ylim=(edges[-1], edges[0]))
        axes.grid(visible=False)
        for true, given in np.argwhere(counts * (len(counts) <= _MOST_CLASSES_NUMBERED)):
            colour = "white" if shares[true, given] > 0.55 else INK
            axes.text(given, true, counts[true, given], ha="center", va="center", color=colour)


@chart
def _bars(drawing: Figure, models: Sequence[Grades]) -> None:
    axes, places = drawing.subplots(), range(len(models))
    colours = [BLUE, *[GREY] * (len(models) - 1)]
    axes.barh(places, [each.macro_f1 or 0 for each in models], color=colours, height=0.6)
    whiskers(axes, places, [each.macro_f1_interval for each in models], INK, lying=True)
    rows = models[0].rows
    names = [
        f"{each.name} ({each.rows / rows:.0%})" if each.rows < _NEARLY_ALL * rows else each.name
        for each in models
    ]
    name_rows(axes, names)
    axes.set(xlim=(0, 1), xlabel="Macro-F1")


@chart
def _weights(drawing: Figure, weights: Sequence[Weight]) -> None:
    groups = {each.group: [own for own in weights if own.group == each.group] for each in weights}
    height = 0.9 + 0.22 * max(map(len, groups.values()))
    for axes, (group, own) in zip(
        panels(drawing, len(groups), 2, height), groups.items(), strict=True
    ):
        colours = [BLUE if each.kept else GREY for each in own]
        axes.barh(range(len(own)), [each.weight for each in own], color=colours, height=0.6)
        name_rows(axes, [each.name for each in own])
        axes.set_title(group.capitalize())
