"""Scores posted tables with the service's models, by the calls that the command line makes."""

import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import polars as pl

from spanwatch.service.context import Context
from spanwatch.service.errors import NotFoundError
from spanwatch.service.intake import check_rows
from spanwatch.tables.options import ReadOptions
from spanwatch.tables.read import Upload, open_table
lazy from spanwatch import galloping, health


def score_galloping(
    context: Context, upload: Upload, options: ReadOptions | None
) -> dict[str, Any]:
    """Return what ``galloping predict`` gives."""
    if context.model is None:
        raise NotFoundError("The service has no galloping model. Start it with --model.")
    check_rows(open_table(upload, options, context.model.origin.read_options))
    result = galloping.predict(context.model, upload, options=options)
    return {"simulated": result.simulated, "notes": result.notes, "rows": result.table.to_dicts()}


def score_health(
    context: Context, uploads: Sequence[Upload], options: ReadOptions | None
) -> dict[str, Any]:
    """Return what ``health predict`` gives. A row's picture is the posted file of that name."""
    if (model := context.health_model) is None:
        raise NotFoundError("The service has no health model. Start it with --health-model.")
    table = open_table(uploads[0], options, model.read_options)
    check_rows(table)
    rows = table.in_vocabulary()
    with tempfile.TemporaryDirectory() as scratch:
        paths = {}
        for number, each in enumerate(uploads[1:]):
            (path := Path(scratch, f"{number}")).write_bytes(each.content)
            paths[PureWindowsPath(each.name).name] = str(path)
        # A posted table must never name a file of this machine, under any header.
        given = table["picture"] if "picture" in table else pl.Series([None] * len(table))
        own = [name and paths.get(PureWindowsPath(name).name) for name in given]
        inputs = rows.select(
            each for each in rows if each.name in table.readable or each.name in model.sensors.names
        ).with_columns(picture=pl.Series(own, dtype=pl.String))
        result = health.predict(
            replace(model, read_options=ReadOptions()),
            inputs,
            line=context.grid.line if context.grades_with_line else None,
        )
    graded = result.table[:, inputs.width :]
    return {
        "simulated": result.simulated or table.is_simulated,
        "notes": result.notes,
        "rows": table.with_results(graded.to_dict()).to_dicts(),
    }
