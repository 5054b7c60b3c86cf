"""Health models' results in words and tables."""

from collections.abc import Sequence

from spanwatch.report.document import Block, Grid, Note
from spanwatch.report.wording import counted, feature_facts, figure
lazy from spanwatch.health.grading import HealthEvaluation, HealthPrediction
lazy from spanwatch.health.scores import Grades
lazy from spanwatch.health.training import HealthTraining
lazy from spanwatch.health.trials import Trial

_FLAGS_LISTED = 12


def of_healthtraining(result: HealthTraining) -> list[Block]:
    """Return the verdict, the scores beside the paper's models, and what was used."""
    trial = result.held_out
    rows = [(each.name, each) for each in (trial.scores, *trial.losses, *trial.rivals)]
    if result.with_label_columns:
        rows.append(("With the labels' own columns", result.with_label_columns.scores))
    if result.random:
        rows.append((f"{trial.scores.name}, random split", result.random.scores))
    return [verdict(trial), grade_grid(rows), training_facts(result), *map(Note, result.notes)]


def of_healthevaluation(result: HealthEvaluation) -> list[Block]:
    """Return the verdict and the scores."""
    trial = result.trial
    return [
        verdict(trial),
        grade_grid([(each.name, each) for each in (trial.scores, *trial.losses)]),
        class_grid([trial.scores]),
        *map(Note, result.notes),
    ]


def of_healthprediction(result: HealthPrediction) -> list[Block]:
    """Return the count of each grade, and of each flag."""
    counts = [[name, f"{rows:,}"] for name, rows in result.counts.items()]
    flags = sorted(result.flags.items(), key=lambda flag: -flag[1])[:_FLAGS_LISTED]
    return [
        f"Graded {result.rows - result.unjudged:,} of {counted(result.rows, 'row')}.",
        Grid(["Grade", "Rows"], [*counts, ["unknown", f"{result.unjudged:,}"]]),
        *([Grid(["Flag", "Rows"], [[text, f"{rows:,}"] for text, rows in flags])] if flags else []),
        *map(Note, result.notes),
    ]


def verdict(trial: Trial) -> str:
    """Return what the scores mean."""
    scores = trial.scores
    if scores.accuracy is None:
        return f"No row of {trial.description} could be graded."
    commonest = max(each.rows for each in scores.classes) / scores.rows
    text = (
        f"On {trial.description} ({scores.rows:,}), {scores.accuracy:.0%} were graded right, where"
        f" always naming the commonest class would give {commonest:.0%}."
    )
    if high := scores.high_levels:
        text += (
            f" Of {counted(high.rows, 'row')} at level 3 or more, {high.hits:,} were graded exactly"
            f" and {high.too_low:,} two or more too low."
            if high.rows
            else " None was at level 3 or more, so the high levels are untested."
        )
    return text


def grade_grid(rows: Sequence[tuple[str, Grades]]) -> Grid:
    """Return the paper's four scores for each model, and its hits at the high levels."""
    ordered = rows[0][1].high_levels is not None
    headers = ["", "Graded", "Accuracy", "Precision", "Recall", "Macro-F1"]
    return Grid(
        [*headers, *(["Hits at 3 to 6", "Too low", "Too high"] if ordered else [])],
        [
            [
                name,
                f"{each.rows:,}",
                *map(figure, (each.accuracy, each.macro_precision, each.macro_recall)),
                figure(each.macro_f1, each.macro_f1_interval),
                *(
                    [f"{h.hits:,} of {h.rows:,}", f"{h.too_low:,}", f"{h.too_high:,}"]
                    if (h := each.high_levels)
                    else []
                ),
            ]
            for name, each in rows
        ],
    )


def class_grid(models: Sequence[Grades]) -> Grid:
    """Return each model's precision and recall for each class."""
    return Grid(
        ["Precision / recall", "Rows", *(each.name for each in models)],
        [
            [
                own[0].name,
                f"{own[0].rows:,}",
                *(f"{figure(each.precision)} / {figure(each.recall)}" for each in own),
            ]
            for own in zip(*(each.classes for each in models), strict=True)
        ],
    )


def training_facts(result: HealthTraining) -> Grid:
    """Return what the model learned from."""
    fitted = "; ".join(f"{kind} on {view}" for view, kind in result.classifiers.items())
    return Grid(
        [],
        [
            (
                "Rows",
                f"{result.rows_used:,} used of {result.rows:,}, {result.pictures:,} with a picture",
            ),
            *(
                ("Left out", f"{counted(n, 'row')} with {why}")
                for why, n in result.left_out.items()
            ),
            ("Label", result.label or "levels from the physics"),
            ("Method", f"{result.method}: {fitted}"),
            *feature_facts(result.features or ["no sensors"], result.unused),
        ],
    )
