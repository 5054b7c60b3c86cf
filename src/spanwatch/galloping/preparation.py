"""From a user's table to examples and held-out rows, ready for training or for a study."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from spanwatch.episodes import usual_step
from spanwatch.errors import InputError
from spanwatch.galloping.choices import Method, SplitBy
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.features import FeatureChoice, choose_features, is_outcome, screen_defaults
from spanwatch.galloping.holdout import FEWEST_TO_TRAIN, Holdout, at_random, choose_holdout
from spanwatch.galloping.inputs import Input, derived_inputs, plain_inputs
from spanwatch.galloping.labelled import Labelled, read_labelled
from spanwatch.galloping.labelling import LabelSource, read_labels
from spanwatch.galloping.recipe import Recipe
from spanwatch.learn.splits import HOUR
from spanwatch.progress import announce
from spanwatch.tables.cells import quoted
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.settings import one_of


@dataclass(frozen=True)
class Prepared:
    """A table ready to learn from."""

    labelled: Labelled
    features: list[str]
    unused: dict[str, str]
    layout: list[Input]
    step_s: float
    examples: Examples
    holdout: Holdout
    random: Holdout
    notes: list[str]


def prepare(
    source: TableSource,
    label: LabelSource,
    features: str | Sequence[str] | None,
    split: str | None,
    recipe: Recipe,
    options: ReadOptions | None,
) -> Prepared:
    """Read, label, split and screen a table, and build the inputs of the recipe's method."""
    asked = one_of(list(SplitBy), split, "--split") if split else None
    announce("Reading")
    table = open_table(source, options)
    labels = read_labels(table, label)
    choice = choose_features(table, labels.column, features, paper=recipe.method is Method.PAPER)
    labels = replace(labels, problems=(*labels.problems, *choice.problems))
    labelled = read_labelled(table, labels, choice.names, recipe.horizon_s)
    labelled.require_each_class(FEWEST_TO_TRAIN, "training")

    holdouts = choose_holdout(labelled, asked, recipe), at_random(labelled, recipe)
    if not holdouts[0].is_usable(labelled.positive):
        raise holdouts[0].shortage(labelled)
    never_tested = labelled.rows[np.intersect1d(holdouts[0].training, holdouts[1].training)]
    if choice.by_default:
        choice = _screened(choice, replace(labelled, rows=never_tested), recipe)

    records, derives = labelled.records, recipe.method.derives_inputs
    step_s = HOUR
    if records.time is not None:
        step_s = usual_step(records.time[labelled.rows], records.series[labelled.rows])
    inputs = (
        derived_inputs(records, choice.names, step_s)
        if derives
        else plain_inputs(records, choice.names)
    )
    if not inputs.has_history.any():
        inputs = inputs.only([each for each in inputs.layout if each.used != "with history"])
    usable = labelled.judgeable(inputs, copes_with_gaps=derives)
    usable.require_each_class(FEWEST_TO_TRAIN, "training")
    holdout, random = (each.among(np.isin(labelled.rows, usable.rows)) for each in holdouts)
    if not holdout.is_usable(usable.positive):
        raise holdout.shortage(usable)

    notes = [*table.cells.notes, *labels.notes, *filter(None, [holdout.note])]
    notes += [
        f"{quoted(table.header(name))} is an outcome. A score that uses it is for detecting"
        " galloping, not for predicting it."
        for name in choice.names
        if is_outcome(name) and not recipe.horizon_s
    ]
    examples = usable.examples(inputs)
    return Prepared(
        usable, choice.names, choice.unused, inputs.layout, step_s, examples, holdout, random, notes
    )


def _screened(choice: FeatureChoice, training: Labelled, recipe: Recipe) -> FeatureChoice:
    readings = {name: training.records.readings[name][training.rows] for name in choice.names}
    most_empty = 0.5 if recipe.method.derives_inputs else 0.2  # the others lose each such row
    unfit = screen_defaults(readings, training.positive, most_empty=most_empty)
    reasons = {training.table.header(name): why for name, why in unfit.items()}
    if len(unfit) == len(choice.names):
        listed = "; ".join(f"{quoted(header)} {why}" for header, why in reasons.items())
        raise InputError(
            f"{training.table.source}: no default feature can be used ({listed})."
            " Fill the columns in, or name some with --features."
        )
    names = [name for name in choice.names if name not in unfit]
    return replace(choice, names=names, unused=choice.unused | reasons)
