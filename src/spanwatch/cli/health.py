"""``spanwatch health …``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from spanwatch import health
from spanwatch.cli.options import (
    AsJson,
    Cluster,
    Files,
    Levels,
    ModelIn,
    ModelOut,
    Report,
    Seed,
    TableOut,
    Zeros,
    pairs,
    reads_lines,
    reads_tables,
)
from spanwatch.cli.running import run, run_to_table
from spanwatch.files import check_output

app = Typer(no_args_is_help=True, help="Grade a line's health now, from sensors and pictures.")

Line = Annotated[
    Path | None,
    Option("--line", metavar="LINE", help="A tower list, for inputs and levels from the physics."),
]
Label = Annotated[
    str | None, Option(metavar="COL", help="The label's column, if not level, health or label.")
]
PictureFolder = Annotated[
    Path | None, Option(metavar="DIR", help="Match this folder's pictures to the rows by time.")
]


@app.command()
@reads_tables
@reads_lines
def assess(
    files: Files,
    line_file: Annotated[Path, Option("--line", metavar="LINE", help="A tower list, or GeoJSON.")],
    out: TableOut,
    options: Any,
    line_options: Any,
    zeros: Zeros = None,
    levels: Levels = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Turn load cells' tension and angles into ice, its growth, and a level."""
    inputs = (*files, line_file, line_options.conductors)
    if zeros:
        check_output(zeros, others=inputs)
    run_to_table(
        lambda: health.assess(
            files, line_file, zeros=zeros, levels=levels, line_options=line_options, options=options
        ),
        inputs=(*inputs, zeros),
        as_json=as_json,
        report=report,
        out=out,
    )


@app.command()
@reads_tables
@reads_lines
def train(
    files: Files,
    out: ModelOut,
    options: Any,
    line_options: Any,
    label: Label = None,
    line_file: Line = None,
    method: Annotated[str, Option(metavar="auto|paper", help="paper is LPR-MLP.")] = "auto",
    pictures: Annotated[
        str, Option(metavar="lbp|deep", help="deep adds DINOv2, and needs the deep extra.")
    ] = "lbp",
    picture_folder: PictureFolder = None,
    weather: Annotated[
        str | None, Option(metavar="A,B", help="The weather columns, or none.")
    ] = None,
    mechanical: Annotated[
        str | None, Option(metavar="A,B", help="The mechanical columns, or none.")
    ] = None,
    split: Annotated[
        str | None, Option(metavar="time|weeks|site|random", help="What is held out.")
    ] = None,
    settings: Annotated[
        list[str] | None,
        Option("--set", metavar="NAME=VALUE", help="Fix a setting, such as components=80."),
    ] = None,
    seed: Seed = 0,
    cluster: Cluster = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score a method on held-out rows, then fit it on all and save it."""
    run(
        lambda: health.train(
            files,
            label=label,
            line=line_file,
            method=method,
            pictures=pictures,
            picture_folder=picture_folder,
            weather=weather,
            mechanical=mechanical,
            split=split,
            settings=pairs(settings, "--set", "NAME=VALUE"),
            seed=seed,
            line_options=line_options,
            options=options,
        ),
        inputs=(*files, line_file, line_options.conductors),
        as_json=as_json,
        report=report,
        cluster=cluster,
        out=out,
        save=lambda result, path: result.model.save(path),
    )


@app.command()
@reads_tables
@reads_lines
def predict(
    model: ModelIn,
    files: Files,
    out: TableOut,
    options: Any,
    line_options: Any,
    line_file: Line = None,
    picture_folder: PictureFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Add a grade, and a probability for each class, to every row."""
    given: dict[str, Any] = {
        "picture_folder": picture_folder,
        "line_options": line_options,
        "options": options,
    }
    run_to_table(
        lambda: health.predict(model, files, line=line_file, **given),
        inputs=(model, *files, line_file, line_options.conductors),
        as_json=as_json,
        report=report,
        cluster=cluster,
        out=out,
    )


@app.command()
@reads_tables
@reads_lines
def evaluate(
    model: ModelIn,
    files: Files,
    options: Any,
    line_options: Any,
    label: Label = None,
    line_file: Line = None,
    picture_folder: PictureFolder = None,
    cluster: Cluster = None,
    as_json: AsJson = False,
    report: Report = None,
) -> None:
    """Score a saved model on a labelled table."""
    given: dict[str, Any] = {
        "picture_folder": picture_folder,
        "line_options": line_options,
        "options": options,
    }
    run(
        lambda: health.evaluate(model, files, label=label, line=line_file, **given),
        inputs=(model, *files, line_file, line_options.conductors),
        as_json=as_json,
        report=report,
        cluster=cluster,
    )
