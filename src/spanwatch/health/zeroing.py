"""Zeroes each load cell on its ice-free periods, and keeps the zeros for later files."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from pydantic import FiniteFloat, TypeAdapter, ValidationError

from spanwatch.arrays import Booleans, Floats
from spanwatch.errors import InputError
from spanwatch.files import PathLike, write_text
from spanwatch.tables.timeline import Timeline, ticks_in

FORMAT_VERSION = 1
WARM_C = 3.0
THAWED_H = 12
_FREEZING_C = 1.0
_CALM_DEG = 5.0
_FEWEST_ROWS = 3


class Zero(NamedTuple):
    """What a sensor read beyond the bare wire's force: when first zeroed, and last."""

    first_n: FiniteFloat
    latest_n: FiniteFloat


class Zeroing(NamedTuple):
    """For each row, the zero in force and how far it is from the first; NaN if it has none."""

    zero_n: Floats
    drift_n: Floats
    zeros: dict[str, Zero]


def ice_free(temp_c: Floats, deflection_deg: Floats, timeline: Timeline) -> Booleans:
    """Mark calm, warm rows that follow no frost for twelve hours, as far as the file shows."""
    ordered = timeline.ordered(temp_c)
    last_frost = np.maximum.accumulate(
        np.where(ordered < _FREEZING_C, timeline.ticks, -ticks_in(THAWED_H))
    )
    thawed = timeline.restored(timeline.ticks - last_frost >= ticks_in(THAWED_H))
    return thawed & (temp_c >= WARM_C) & ~(np.abs(deflection_deg) > _CALM_DEG)


def zero_sensors(
    sensor: pl.Series,
    excess_n: Floats,
    free: Booleans,
    temp_c: Floats,
    timeline: Timeline,
    saved: dict[str, Zero],
) -> Zeroing:
    """Give each row the last thaw's zero; before any, the saved one or else the next thaw's."""
    rows = pl.DataFrame(
        {
            "sensor": sensor,
            "excess": np.where(free, excess_n, np.nan),
            "frost": temp_c < _FREEZING_C,
        },
        nan_to_null=True,
    )[timeline.order]
    thaw = ["sensor", "thaw"]
    zero = pl.col("zero")
    stored = [
        pl.col("sensor").replace_strict(
            {name: each[end] for name, each in saved.items()}, default=None, return_dtype=pl.Float64
        )
        for end in (0, 1)
    ]
    rows = (
        rows.with_columns(thaw=pl.col("frost").cum_sum())
        .with_columns(
            zero=pl.when(
                pl.col("excess").is_not_null()
                & (pl.col("excess").count().over(thaw) >= _FEWEST_ROWS)
            ).then(pl.col("excess").median().over(thaw))
        )
        .with_columns(
            zero=pl.coalesce(
                zero.forward_fill().over("sensor"), stored[1], zero.backward_fill().over("sensor")
            )
        )
        .with_columns(first=pl.coalesce(stored[0], zero.first().over("sensor")))
    )
    latest = (
        rows.drop_nulls("zero")
        .group_by("sensor", maintain_order=True)
        .agg(pl.col("first", "zero").last().round(1))
    )
    zeros = saved | {name: Zero(*ends) for name, *ends in latest.iter_rows()}
    return Zeroing(
        timeline.restored(rows["zero"].to_numpy()),
        timeline.restored((rows["zero"] - rows["first"]).to_numpy()),
        zeros,
    )


def read_zeros(path: PathLike | None) -> dict[str, Zero]:
    """Return the saved zeros, or none if there is no file yet."""
    if path is None or not Path(path).exists():
        return {}
    try:
        saved = json.loads(Path(path).read_bytes())
        if saved["format_version"] > FORMAT_VERSION:
            raise InputError(f"{path} is from a newer spanwatch. Upgrade spanwatch.")
        return TypeAdapter(dict[str, Zero]).validate_python(saved["zeros"])
    except (
        OSError,
        LookupError,
        TypeError,
        UnicodeError,
        RecursionError,
        json.JSONDecodeError,
        ValidationError,
    ) as error:
        raise InputError(f"{path} is damaged, or is not a file of zeros. Name another.") from error


def write_zeros(path: PathLike, zeros: dict[str, Zero]) -> None:
    """Save the zeros whole or not at all."""
    named = {sensor: zero._asdict() for sensor, zero in sorted(zeros.items())}
    write_text(
        path,
        json.dumps(
            {"format_version": FORMAT_VERSION, "zeros": named}, indent=1, ensure_ascii=False
        ),
    )
