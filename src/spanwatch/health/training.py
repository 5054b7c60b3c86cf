"""``spanwatch health train``: scores a method on held-out rows, then fits it on all."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.errors import InputError, TooFewRowsError
from spanwatch.extras import require_extra
from spanwatch.files import PathLike
from spanwatch.health.columns import Names, choose_sensors, with_discrete_named
from spanwatch.health.holdout import SPLITS, at_random, choose_holdout
from spanwatch.health.labels import Labels, label_column, of_levels, read_labels
from spanwatch.health.lessons import FEWEST_ROWS, steady_fitting
from spanwatch.health.model import Model
from spanwatch.health.paper import PaperFeatures, Weight
from spanwatch.health.samples import (
    DERIVED,
    Samples,
    from_the_line,
    makes_levels,
    picture_problems,
    read_samples,
)
from spanwatch.health.settings import Recipe, Settings
from spanwatch.health.trials import Course, Trial, fit, run_trial
from spanwatch.line.options import LineOptions
from spanwatch.line.spans import read_line
from spanwatch.physics.levels import LEVELS, UNKNOWN
from spanwatch.progress import announce, stage
from spanwatch.tables.features import is_key
from spanwatch.tables.flags import find_flags
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import TableSource, open_table
from spanwatch.tables.settings import checked_seed, one_of, read_settings
from spanwatch.tables.table import Table

FROM_PHYSICS = (
    "The levels come from the physics, so these scores measure agreement with the physics, and not"
    " with any inspection."
)


@dataclass(frozen=True)
class HealthTraining:
    """A model fitted on all rows, and how its method did on rows that it had not seen.

    Attributes
    ----------
    random
        The paper's random split, which flatters where neighbouring rows are alike.
    with_label_columns
        For levels from the physics: the score if the columns that made them are used too.
    classifiers
        What was fitted for each set of inputs that a row may have.
    """

    model: Model = field(repr=False)
    source: str
    simulated: bool
    method: str
    label: str | None
    rows: int
    rows_used: int
    pictures: int
    left_out: Mapping[str, int]
    features: Sequence[str]
    unused: Mapping[str, str]
    classifiers: Mapping[str, str]
    held_out: Trial
    random: Trial | None
    with_label_columns: Trial | None
    weights: Sequence[Weight]
    notes: Sequence[str]


def train(
    source: TableSource,
    *,
    label: str | None = None,
    line: TableSource | None = None,
    method: str = "auto",
    pictures: str = "lbp",
    picture_folder: PathLike | None = None,
    weather: Names = None,
    mechanical: Names = None,
    split: str | None = None,
    settings: Mapping[str, object] | None = None,
    seed: int = 0,
    line_options: LineOptions | None = None,
    options: ReadOptions | None = None,
) -> HealthTraining:
    """Learn a level or a class from sensors and pictures. With a `line`, no label is needed."""
    recipe = _recipe(method, pictures, settings or {}, seed)
    split = split and one_of(SPLITS, split, "--split")
    announce("Reading")
    lines = None if line is None else read_line(line, line_options, options)
    table = open_table(source, options, other_headers=lines.headers if lines else ())
    column = label_column(table, label, required=lines is None)
    flags = find_flags(table)
    physics = from_the_line(table, flags, lines) if lines else {}
    labels = labels_for(table, column, physics)
    recipe = with_discrete_named(recipe, table)
    derived = physics if recipe.method == "auto" else {}
    sensors, suspects = choose_sensors(table, column, weather, mechanical, derived)
    samples = read_samples(table, source, flags, sensors, recipe, physics, picture_folder)
    makers = [] if column else list(filter(makes_levels, sensors.names))
    kept = sensors.without(makers)
    inputs = samples.inputs(kept, "auto")
    left_out = _left_out(samples, labels, inputs.sensed | inputs.seen)
    usable = np.flatnonzero(~np.any(list(left_out.values()), axis=0))
    _require_rows(table, samples, labels.codes[usable], left_out)

    course = Course(samples, labels, usable, kept, suspects, recipe)
    records, codes = samples.records, labels.codes[usable]
    time = None if records.time is None else records.time[usable]
    sites = table.places.rank("dense").to_numpy().astype(np.int64)[usable]
    holdout = choose_holdout(split, codes, time, sites, recipe.seed)
    random = with_makers = None
    with steady_fitting():
        with stage("Held-out rows"):
            held_out = run_trial(course, holdout)
            if makers:
                everything = course._replace(sensors=sensors, suspects=[])
                with_makers = run_trial(everything, holdout, compared=False)
        if holdout.name != "random":
            with stage("Random split"):
                random = run_trial(course, at_random(codes, recipe.seed))
        with stage("All rows"):
            lessons, papers = course.lessons(holdout.blocks, usable[:0])
            features = PaperFeatures(papers)
            grader = fit(lessons, features)
    unfit = {name: why for name, why in lessons.unfit_columns.items() if name in kept.names}
    unfit |= dict.fromkeys(makers, "it made the labels")
    if recipe.method == "paper":
        unfit |= {each.name: "ReliefF ranks it low" for each in features.weights if not each.kept}
    used = list(dict.fromkeys(n for each in grader.experts for n in each.encoding.columns))
    model = Model(
        recipe=recipe,
        sensors=kept.without(unfit.keys() - _needed_by(used, recipe)),
        grader=grader,
        label=column and table.header(column),
        ordered=labels.ordered,
        macro_f1=held_out.scores.macro_f1,
        simulated=table.is_simulated,
        read_options=replace(table.options, sheet=None, month=None),
    )
    return HealthTraining(
        model=model,
        source=table.source,
        simulated=table.is_simulated,
        method=recipe.method,
        label=model.label,
        rows=len(table),
        rows_used=len(usable),
        pictures=int(inputs.seen[usable].sum()),
        left_out={why: int(rows.sum()) for why, rows in left_out.items() if rows.any()},
        features=used,
        unused={table.header(name): why for name, why in unfit.items()}
        | {
            table.header(name): "not a weather or line column, or not named"
            for name in table.columns
            if name not in (*sensors.names, column, "picture") and not is_key(table, name)
        },
        classifiers={each.name: each.kind for each in grader.experts},
        held_out=held_out,
        random=random,
        with_label_columns=with_makers,
        weights=features.weights,
        notes=[
            *([] if column else [FROM_PHYSICS]),
            *_cautions(labels, holdout.name),
            *picture_notes(samples),
        ],
    )


def labels_for(table: Table, column: str | None, physics: Mapping[str, Floats]) -> Labels:
    """Return a column's labels, or with no column the physics' levels."""
    if column:
        return read_labels(table, column)
    if "level" not in physics:
        raise InputError(
            f"{table.source}: levels from the physics need --line, and tension_n or radial_ice_mm"
            f" in the table. Or name a column with --label. {table.hint('tension')}"
        )
    return of_levels(physics["level"])


def picture_notes(samples: Samples) -> list[str]:
    """Return the reader's notes, and one on the pictures that were named but could not be used."""
    bad = {why: rows for why, rows in picture_problems(samples).items() if samples.paths[rows[0]]}
    if not bad:
        return list(samples.notes)
    why, rows = next(iter(bad.items()))
    count = sum(map(len, bad.values()))
    return [
        *samples.notes,
        f"Rows that lost their picture: {count:,}. In data row {rows[0] + 1:,}: {why}",
    ]


def _needed_by(used: Sequence[str], recipe: Recipe) -> set[str]:
    """Return the readings that a used column is made from, even if they are unfit alone."""
    derived = used if recipe.method == "auto" else ()
    return {name for column in derived for name in DERIVED.get(column, ())}


def _recipe(method: str, pictures: str, settings: Mapping[str, object], seed: int) -> Recipe:
    names = [each.name for each in fields(Settings)]
    recipe = Recipe(
        one_of(("auto", "paper"), method, "--method"),
        one_of(("lbp", "deep"), pictures, "--pictures"),
        read_settings(Settings, settings, names, "a health model"),
        checked_seed(seed),
    )
    if recipe.pictures == "deep":
        if recipe.method == "paper":
            raise InputError("--pictures deep is not the paper's method. Use --method auto.")
        require_extra("deep")
    return recipe


def _left_out(samples: Samples, labels: Labels, has_input: Booleans) -> dict[str, Booleans]:
    unlabelled, time = labels.codes == UNKNOWN, samples.records.time
    reasons = {"no label": unlabelled, "no picture and no reading": ~unlabelled & ~has_input}
    if time is not None:
        reasons["no time"] = ~unlabelled & has_input & np.isnan(time)
    return reasons


def _require_rows(
    table: Table, samples: Samples, codes: Integers, left_out: Mapping[str, Booleans]
) -> None:
    if len(codes) < 2 * FEWEST_ROWS or not np.ptp(codes):
        causes = [f"{rows.sum():,} have {why}." for why, rows in left_out.items() if rows.any()]
        raise TooFewRowsError(
            " ".join(
                [
                    f"{table.source}: learning needs {2 * FEWEST_ROWS} rows of two classes or more."
                    f" Usable rows: {len(codes):,}; their classes: {len(np.unique(codes))}.",
                    *causes,
                    *picture_notes(samples),
                ]
            )
        )


def _cautions(labels: Labels, split: str) -> list[str]:
    cautions = []
    if labels.ordered and (top := int(labels.classes[-1])) < len(LEVELS) - 1:
        cautions.append(f"No row is above level {top}, so the model can never grade one higher.")
    if split == "random":
        cautions.append("A random split flatters a model wherever neighbouring rows are alike.")
    return cautions
