"""``spanwatch galloping …``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from spanwatch import galloping
from spanwatch.cli.options import (
    AsJson,
    Cluster,
    Files,
    ModelIn,
    ModelOut,
    Report,
    Seed,
    TableOut,
    pairs,
    reads_tables,
)
from spanwatch.cli.running import run, run_to_table
from spanwatch.galloping.choices import Method, Sampling, SplitBy

app = Typer(no_args_is_help=True, help="Learn from labelled records when a line gallops.")

Label = Annotated[
    str | None,
    Option(metavar="COL", help="The label's column, if not 'galloping' or the model's own."),
]
Positive = Annotated[
    str | None, Option(metavar="VALUE", help="The value that means galloping, if labels are names.")
]
Events = Annotated[Path | None, Option(metavar="FILE", help="An event log that labels the rows.")]
Features = Annotated[
    str | None,
    Option(metavar="A,B", help="The columns to learn from, if not the weather and line columns."),
]
Split = Annotated[
    SplitBy | None,
    Option(
        case_sensitive=False, help="What is held out; by default the first that the table allows."
    ),
]
Horizon = Annotated[
    str | None, Option(metavar="6h", help="Predict galloping within this time, instead of now.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Fix a setting, such as C=10.")
]


@app.command()
@reads_tables
def train(
    files: Files,
    out: ModelOut,
    options: Any,
    label: Label = None,
    positive: Positive = None,
    events: Events = None,
    features: Features = None,
    method: Annotated[
        Method, Option(case_sensitive=False, help="How the model is built.")
    ] = Method.AUTO,
    sampling: Annotated[
        Sampling | None,
        Option(case_sensitive=False, help="By default SMOTE for paper and svm, else none."),
    ] = None,
    split: Split = None,
    horizon: Horizon = None,
    settings: Settings = None,
    seed: Seed = 0,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score a method on held-out rows, then fit it on all and save it."""
    run(
        lambda: galloping.train(
            files,
            label=label,
            positive=positive,
            events=events,
            features=features,
            method=method,
            sampling=sampling,
            split=split,
            horizon=horizon,
            settings=pairs(settings, "--set", "NAME=VALUE"),
            seed=seed,
            options=options,
        ),
        inputs=(*files, events),
        as_json=as_json,
        report=report,
        out=out,
        save=lambda result, path: result.model.save(path),
    )


@app.command()
@reads_tables
def predict(
    model: ModelIn,
    files: Files,
    out: TableOut,
    options: Any,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Add a probability, an alarm and its reasons to every row."""
    run_to_table(
        lambda: galloping.predict(model, files, options=options),
        inputs=(model, *files),
        as_json=as_json,
        report=report,
        out=out,
    )


@app.command()
@reads_tables
def evaluate(
    model: ModelIn,
    files: Files,
    options: Any,
    label: Label = None,
    positive: Positive = None,
    events: Events = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score a saved model on a labelled table."""
    run(
        lambda: galloping.evaluate(
            model, files, label=label, positive=positive, events=events, options=options
        ),
        inputs=(model, *files, events),
        as_json=as_json,
        report=report,
    )


@app.command()
@reads_tables
def update(
    model: ModelIn,
    files: Files,
    out: ModelOut,
    options: Any,
    label: Label = None,
    positive: Positive = None,
    events: Events = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Learn from newly labelled rows, without the old file."""
    run(
        lambda: galloping.update(
            model, files, label=label, positive=positive, events=events, options=options
        ),
        inputs=(*files, events),
        as_json=as_json,
        report=report,
        out=out,
        save=lambda result, path: result.model.save(path),
        replaces=model,
    )


@app.command()
@reads_tables
def study(
    files: Files,
    options: Any,
    label: Label = None,
    positive: Positive = None,
    events: Events = None,
    features: Features = None,
    split: Split = None,
    horizon: Horizon = None,
    settings: Settings = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Repeat every experiment of the galloping paper on a table."""
    run(
        lambda: galloping.study(
            files,
            label=label,
            positive=positive,
            events=events,
            features=features,
            split=split,
            horizon=horizon,
            settings=pairs(settings, "--set", "NAME=VALUE"),
            seed=seed,
            options=options,
        ),
        inputs=(*files, events),
        as_json=as_json,
        report=report,
        cluster=cluster,
    )
