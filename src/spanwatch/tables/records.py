"""A table's features as arrays, which is all that the learners see of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.quantities import BY_ANY_NAME, PRECIPITATION_TYPES, Kind
from spanwatch.tables.flags import out_of_range
from spanwatch.tables.table import Table
from spanwatch.tables.timeline import seconds_of

_LARGEST_READING = 1e30  # inputs are held in single precision


@dataclass(frozen=True)
class Records:
    """One entry for each row of a table. What is missing, or physically impossible, is NaN."""

    readings: Mapping[str, Floats]
    impossible: Mapping[str, Booleans]
    series: Integers
    series_names: list[str]
    time: Floats | None
    """Seconds since 1970, in UTC if `zoned` and otherwise on the file's own clock."""
    zoned: bool

    def __len__(self) -> int:
        return len(self.series)


def kind_of(feature: str) -> Kind:
    """Return what a feature holds. Any column outside the vocabulary holds numbers."""
    return BY_ANY_NAME[feature].kind if feature in BY_ANY_NAME else Kind.NUMBER


def feature_problems(table: Table, features: Sequence[str], *, timed: bool) -> list[str]:
    """Return all that keeps `read_records` from reading these features."""
    keys = [key for key in ("site", "line", "wire", "time") if key in table] if timed else []
    return [*table.problems(keys), *(p for name in features for p in table.read_numbers(name))]


def read_records(table: Table, features: Sequence[str], *, timed: bool = True) -> Records:
    """Return the features of a table in which `feature_problems` found none."""
    readings, impossible = {}, {}
    for name in features:
        column = table[name]
        if kind_of(name) is Kind.PRECIPITATION_TYPE:
            column = column.cast(pl.Enum(PRECIPITATION_TYPES)).to_physical()
        values = column.cast(pl.Float64).to_numpy()
        impossible[name] = out_of_range(name, values) | (np.abs(values) > _LARGEST_READING)
        readings[name] = np.where(impossible[name], np.nan, values)
    series, names = table.series_codes, table.series_names
    if not timed or "time" not in table or not table["time"].count():
        return Records(readings, impossible, series, names, None, False)
    return Records(readings, impossible, series, names, *seconds_of(table["time"]))
