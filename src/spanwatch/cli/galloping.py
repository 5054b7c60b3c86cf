"""``spanwatch galloping …``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from spanwatch import galloping
from spanwatch.cli.options import (
    SPLIT_HELP,
    Cluster,
    Files,
    Keywords,
    ModelIn,
    ModelOut,
    Output,
    Seed,
    Settings,
    TableOut,
    pairs,
    reads_tables,
    sharing,
    shows_result,
)
from spanwatch.cli.running import run, run_to_table
from spanwatch.galloping.choices import Method, Sampling, SplitBy

app = Typer(no_args_is_help=True, help="Learn from labelled records when a line gallops.")


def label_options(
    label: Annotated[
        str | None,
        Option(
            metavar="COL",
            help="The label's column, if not 'galloping', 'label' or the model's own.",
        ),
    ] = None,
    positive: Annotated[
        str | None,
        Option(metavar="VALUE", help="The value that means galloping, if labels are names."),
    ] = None,
    events: Annotated[
        Path | None, Option(metavar="FILE", help="An event log that labels the rows.")
    ] = None,
) -> Keywords:
    """Gather the options that say where the labels are."""
    return {"label": label, "positive": positive, "events": events}


def learning_options(
    features: Annotated[
        str | None,
        Option(
            metavar="A,B", help="The columns to learn from, if not the weather and line columns."
        ),
    ] = None,
    split: Annotated[str | None, Option(metavar="|".join(SplitBy), help=SPLIT_HELP)] = None,
    horizon: Annotated[
        str | None, Option(metavar="6h", help="Predict galloping within this time, instead of now.")
    ] = None,
    settings: Settings = None,
    seed: Seed = 0,
) -> Keywords:
    """Gather the options that training and a study share."""
    fixed = pairs(settings, "--set", "NAME=VALUE")
    return {
        "features": features,
        "split": split,
        "horizon": horizon,
        "settings": fixed,
        "seed": seed,
    }


reads_labels = sharing(label_options, "labels")
learns = sharing(learning_options, "learning")


@app.command()
@shows_result
@reads_tables
@reads_labels
@learns
def train(
    files: Files,
    out: ModelOut,
    learning: Keywords,
    labels: Keywords,
    options: Any,
    output: Output,
    method: Annotated[
        str, Option(metavar="|".join(Method), help="How the model is built.")
    ] = "auto",
    sampling: Annotated[
        str | None,
        Option(
            metavar="|".join(Sampling),
            help="How classes are balanced; by default smote for paper and svm.",
        ),
    ] = None,
) -> None:
    """Score a method on held-out rows, then fit it on all and save it."""
    run(
        lambda: galloping.train(
            files, method=method, sampling=sampling, options=options, **labels, **learning
        ),
        inputs=(*files, labels["events"]),
        output=output,
        out=out,
        save=lambda result, path: result.model.save(path),
    )


@app.command()
@shows_result
@reads_tables
def predict(model: ModelIn, files: Files, out: TableOut, options: Any, output: Output) -> None:
    """Add a probability, an alarm and its reasons to every row."""
    run_to_table(
        lambda: galloping.predict(model, files, options=options),
        inputs=(model, *files),
        output=output,
        out=out,
    )


@app.command()
@shows_result
@reads_tables
@reads_labels
def evaluate(model: ModelIn, files: Files, labels: Keywords, options: Any, output: Output) -> None:
    """Score a saved model on a labelled table."""
    run(
        lambda: galloping.evaluate(model, files, options=options, **labels),
        inputs=(model, *files, labels["events"]),
        output=output,
    )


@app.command()
@shows_result
@reads_tables
@reads_labels
def update(
    model: ModelIn, files: Files, out: ModelOut, labels: Keywords, options: Any, output: Output
) -> None:
    """Learn from newly labelled rows, without the old file."""
    run(
        lambda: galloping.update(model, files, options=options, **labels),
        inputs=(*files, labels["events"]),
        output=output,
        out=out,
        save=lambda result, path: result.model.save(path),
        replaces=model,
    )


@app.command()
@shows_result
@reads_tables
@reads_labels
@learns
def study(
    files: Files,
    learning: Keywords,
    labels: Keywords,
    options: Any,
    output: Output,
    cluster: Cluster = None,
) -> None:
    """Repeat every experiment of the galloping paper on a table."""
    run(
        lambda: galloping.study(files, options=options, **labels, **learning),
        inputs=(*files, labels["events"]),
        output=output,
        cluster=cluster,
    )
