"""Reads what a health model is to predict: levels, health values or any class names."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import InputError, raise_problems
from spanwatch.physics.levels import LEVELS, UNKNOWN, level_of
from spanwatch.tables.cells import quoted
from spanwatch.tables.table import Table

MOST_CLASSES = 50
_USUAL_NAMES = ("level", "health", "label")


@dataclass(frozen=True)
class Labels:
    """Each row's place in `classes`, or `UNKNOWN`. Ordered classes are levels."""

    codes: Integers
    classes: Sequence[str]
    ordered: bool

    def among(self, known: Sequence[str]) -> Labels:
        """Return the labels with `known` among their classes, and spelled as there."""
        spelled = {name.casefold(): name for name in (*self.classes, *known)}
        classes = sorted(spelled.values())
        places = [classes.index(spelled[name.casefold()]) for name in self.classes]
        return Labels(np.array([*places, UNKNOWN])[self.codes], classes, self.ordered)


def label_column(table: Table, label: str | None, *, required: bool) -> str | None:
    """Return the named column, or else the first with a usual name."""
    found = next(filter(None, map(table.find, [label] if label else _USUAL_NAMES)), None)
    if found is None and label:
        raise InputError(f"{table.source}: there is no column {quoted(label)}. {table.hint(label)}")
    if found is None and required:
        raise InputError(
            f"{table.source}: no column is named level, health or label. Name one with --label, or"
            f" take levels from the physics with --line. {table.hint('level')}"
        )
    return found


def read_labels(table: Table, name: str) -> Labels:
    """Whole numbers from 0 to 6 are levels, and fractions are health values."""
    if name not in ("level", "health") and not table.looks_numeric(name):
        return _named(table, name, table.cells.frame[table.header(name)])
    raise_problems(table.source, table.read_numbers(name))
    values = table[name].cast(pl.Float64).to_numpy()
    is_whole = not (values % 1 > 0).any()
    is_health = name == "health" or (name != "level" and not is_whole)
    wrong = (values < 0) | (values > (1 if is_health else len(LEVELS) - 1))
    wrong |= (values % 1 > 0) & (not is_health)
    if not wrong.any():
        return of_levels(level_of(ratio=values) if is_health else values)
    if is_whole and name not in ("level", "health"):
        return _named(table, name, table[name].cast(pl.Int64, strict=False))
    row = int(np.argmax(wrong))
    raise InputError(
        f"{table.source}: column {quoted(table.header(name))} has {values[row]:g} in data row"
        f" {row + 1:,}. Give levels from 0 to 6, health values from 0 to 1, or class names."
    )


def of_levels(levels: Floats | Integers) -> Labels:
    """Return labels for levels, of which NaN and `UNKNOWN` are missing."""
    known = levels >= 0
    present = np.unique(levels[known])
    codes = np.where(known, np.searchsorted(present, levels), UNKNOWN)
    return Labels(codes, [str(int(level)) for level in present], ordered=True)


def _named(table: Table, name: str, cells: pl.Series) -> Labels:
    texts = cells.cast(pl.String).str.normalize("NFKC").str.replace_all(r"\s+", " ")
    texts = texts.str.strip_chars().str.strip_suffix(".").replace("", None)
    spellings = texts.drop_nulls().value_counts(name="count of rows")
    by_use = spellings.sort(spellings.columns[::-1])[:, 0]
    commonest = {text.casefold(): text for text in by_use}
    if len(commonest) > MOST_CLASSES:
        raise InputError(
            f"{table.source}: column {quoted(table.header(name))} has {len(commonest):,} different"
            f" values, and a label may have {MOST_CLASSES}. Name another with --label."
        )
    classes = sorted(commonest.values())
    places = {text: classes.index(commonest[text.casefold()]) for text in by_use}
    codes = texts.replace_strict(places, default=UNKNOWN, return_dtype=pl.Int64).to_numpy()
    return Labels(codes, classes, ordered=False)
