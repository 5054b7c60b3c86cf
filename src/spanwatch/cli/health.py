"""``spanwatch health …``"""

from pathlib import Path
from typing import Annotated, Any

from typer import Option, Typer

from spanwatch import health
from spanwatch.cli.options import (
    SPLIT_HELP,
    Cluster,
    Files,
    Keywords,
    Levels,
    ModelIn,
    ModelOut,
    Output,
    Seed,
    Settings,
    TableOut,
    Zeros,
    pairs,
    reads_lines,
    reads_tables,
    sharing,
    shows_result,
)
from spanwatch.cli.running import run, run_to_table
from spanwatch.files import check_output

app = Typer(no_args_is_help=True, help="Grade a line's health now, from sensors and pictures.")

Label = Annotated[
    str | None,
    Option(
        metavar="COL",
        help="The label's column, if not 'level', 'health', 'label' or the model's own.",
    ),
]


def sample_options(
    line: Annotated[
        Path | None,
        Option(
            "--line",
            metavar="LINE",
            help="A tower list or GeoJSON, for inputs and levels from the physics.",
        ),
    ] = None,
    picture_folder: Annotated[
        Path | None, Option(metavar="DIR", help="Match this folder's pictures to the rows by time.")
    ] = None,
    *,
    line_options: Any,
    options: Any,
) -> Keywords:
    """Gather the options that say how to read samples."""
    return {
        "line": line,
        "picture_folder": picture_folder,
        "line_options": line_options,
        "options": options,
    }


reads_samples = sharing(reads_tables(reads_lines(sample_options)), "samples")


@app.command()
@shows_result
@reads_tables
@reads_lines
def assess(
    files: Files,
    line_file: Annotated[Path, Option("--line", metavar="LINE", help="A tower list or GeoJSON.")],
    out: TableOut,
    options: Any,
    output: Output,
    line_options: Any,
    zeros: Zeros = None,
    levels: Levels = None,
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
        output=output,
        out=out,
    )


@app.command()
@shows_result
@reads_samples
def train(
    files: Files,
    out: ModelOut,
    samples: Keywords,
    output: Output,
    label: Label = None,
    method: Annotated[
        str, Option(metavar="auto|paper", help="How the model is built; paper is LPR-MLP.")
    ] = "auto",
    pictures: Annotated[
        str,
        Option(metavar="lbp|deep", help="What is taken from pictures; deep needs the deep extra."),
    ] = "lbp",
    weather: Annotated[
        str | None, Option(metavar="A,B", help="The weather columns, or 'none'.")
    ] = None,
    mechanical: Annotated[
        str | None, Option(metavar="A,B", help="The mechanical columns, or 'none'.")
    ] = None,
    split: Annotated[str | None, Option(metavar="time|weeks|site|random", help=SPLIT_HELP)] = None,
    settings: Settings = None,
    seed: Seed = 0,
    cluster: Cluster = None,
) -> None:
    """Score a method on held-out rows, then fit it on all and save it."""
    run(
        lambda: health.train(
            files,
            label=label,
            method=method,
            pictures=pictures,
            weather=weather,
            mechanical=mechanical,
            split=split,
            settings=pairs(settings, "--set", "NAME=VALUE"),
            seed=seed,
            **samples,
        ),
        inputs=(*files, *_files_of(samples)),
        output=output,
        cluster=cluster,
        out=out,
        save=lambda result, path: result.model.save(path),
    )


@app.command()
@shows_result
@reads_samples
def predict(
    model: ModelIn,
    files: Files,
    out: TableOut,
    samples: Keywords,
    output: Output,
    cluster: Cluster = None,
) -> None:
    """Add a grade, and a probability for each class, to every row."""
    run_to_table(
        lambda: health.predict(model, files, **samples),
        inputs=(model, *files, *_files_of(samples)),
        output=output,
        cluster=cluster,
        out=out,
    )


@app.command()
@shows_result
@reads_samples
def evaluate(
    model: ModelIn,
    files: Files,
    samples: Keywords,
    output: Output,
    label: Label = None,
    cluster: Cluster = None,
) -> None:
    """Score a saved model on a labelled table."""
    run(
        lambda: health.evaluate(model, files, label=label, **samples),
        inputs=(model, *files, *_files_of(samples)),
        output=output,
        cluster=cluster,
    )


def _files_of(samples: Keywords) -> tuple[Path | None, ...]:
    return samples["line"], samples["line_options"].conductors
