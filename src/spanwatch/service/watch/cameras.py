"""Grades pictures with the health model, each beside its own sensor's readings."""

import logging
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from spanwatch.errors import SpanwatchError
from spanwatch.health.picture_paths import NEAREST_MINUTES
from spanwatch.service.context import Context
from spanwatch.service.store import pictures
from spanwatch.service.times import STAMPS
from spanwatch.service.watch.windows import without_empty_columns
lazy from spanwatch.health.grading import predict

NEAREST_S = 60 * NEAREST_MINUTES

log = logging.getLogger("spanwatch")


def grade(
    context: Context, taken: Sequence[sa.Row[Any]], window: pl.DataFrame
) -> dict[int, dict[str, Any]]:
    """Return the `level` and `flags` of one sensor's pictures, by their ids."""
    model, first = context.health_model, taken[0]
    assert model is not None
    own = window.filter(sensor=first.sensor).drop("sensor", "line", "site", "wire")
    with tempfile.TemporaryDirectory() as scratch, context.database.reading() as connection:
        paths = [Path(scratch, str(each.id)) for each in taken]
        for path, each in zip(paths, taken, strict=True):
            path.write_bytes(pictures.content(connection, each.id)[0])
        shots = pl.DataFrame({"time": [each.time for each in taken], "picture": map(str, paths)})
        shots = shots.join_asof(own, on="time", strategy="nearest", tolerance=NEAREST_S)
        # The other readings go too, for a model that weighs the ice and must find its zero.
        rows = pl.concat([shots, own.join(shots, "time", how="anti")], how="diagonal")
        rows = rows.with_columns(
            STAMPS, **{key: pl.lit(getattr(first, key)) for key in ("line", "site", "wire")}
        )
        try:
            line = context.grid.line if context.grades_with_line else None
            graded = predict(model, without_empty_columns(rows), line=line).table
        except SpanwatchError as error:
            log.warning("The pictures of sensor %d were not graded: %s", first.sensor, error)
            return {each.id: {"level": None, "flags": "not graded"} for each in taken}
    level = pl.col("predicted") if model.ordered else pl.lit(None)
    results = graded.head(len(taken)).select(level=level, flags="flags")
    return dict(zip((each.id for each in taken), results.iter_rows(named=True), strict=True))
