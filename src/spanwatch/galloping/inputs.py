"""Turns readings into a model's inputs: as they stand, or with physics and each site's past.

Nothing here is fitted, and no input looks at a later row.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.galloping.history import Past
from spanwatch.galloping.ice_inputs import ice_inputs
from spanwatch.quantities import BY_ANY_NAME, PRECIPITATION_TYPES, Kind
from spanwatch.tables.records import Records, kind_of

type Matrix = NDArray[np.float32]

_MEAN_WINDOWS_H = (3, 12)
_CHANGE_WINDOWS_H = (3, 12, 24)
_CHANGING = ("air_temp", "humidity", "pressure", "radial_ice", "tension")


@dataclass(frozen=True)
class Input:
    """One column that the learners see."""

    name: str
    driver: str
    """The feature, or physical quantity, under which it is explained to users."""
    sensors: tuple[str, ...]
    """The features without which it is missing."""
    used: Literal["always", "with history", "without history"] = "always"


@dataclass(frozen=True)
class Inputs:
    """Every row's inputs."""

    layout: list[Input]
    matrix: Matrix
    has_history: Booleans
    lacking: dict[str, Booleans]
    """For each feature, the rows that go without it."""
    filled: dict[str, Booleans]
    """For each feature, the rows in which an earlier reading stands in for it."""

    def only(self, layout: list[Input]) -> Inputs:
        """Return just the inputs of `layout`, in its order."""
        if layout == self.layout:
            return self
        names = [each.name for each in self.layout]
        columns = [names.index(each.name) for each in layout]
        return replace(self, layout=layout, matrix=self.matrix.take(columns, axis=1))

    def judgeable(self, *, copes_with_gaps: bool) -> Booleans:
        """Mark the rows with every feature, or with at least half if the model can cope."""
        lacking: Integers = np.sum(list(self.lacking.values()), axis=0)
        return lacking <= (len(self.lacking) // 2 if copes_with_gaps else 0)


def plain_inputs(records: Records, features: Sequence[str]) -> Inputs:
    """Return the readings as they stand."""
    columns = [each for name in features for each in _encoded(name, records.readings[name])]
    lacking = {name: np.isnan(records.readings[name]) for name in features}
    return _gathered(columns, np.zeros(len(records), np.bool_), lacking, {})


def derived_inputs(records: Records, features: Sequence[str], step_s: float) -> Inputs:
    """Return the readings with physics and history. `step_s` is the training rows' time step."""
    past = Past(records, step_s)
    readings, filled = {}, {}
    for name in features:
        given = records.readings[name]
        if _stem(name) == "precipitation":  # a total, so it is never filled
            readings[name] = given / past.interval_h
        else:
            readings[name] = (
                given if kind_of(name) is Kind.PRECIPITATION_TYPE else past.filled(given)
            )
            filled[name] = np.isnan(given) & ~np.isnan(readings[name])

    columns = []
    for name, values in readings.items():
        for present, column in _encoded(name, values):
            # Pressure tells mostly of a site's height, so its own past is the better yardstick.
            local = _stem(name) == "pressure"
            columns.append(
                (
                    Input(present.name, name, (name,), "without history") if local else present,
                    column,
                )
            )
            if kind_of(name) is not Kind.BEARING:
                columns += _history_of(present, column, past)
    for name, driver, sensors, needs_past, values in ice_inputs(readings, past):
        columns.append(
            (Input(name, driver, sensors, "with history" if needs_past else "always"), values)
        )
    lacking = {name: np.isnan(values) for name, values in readings.items()}
    return _gathered(columns, past.is_known, lacking, filled)


def _stem(feature: str) -> str | None:
    return BY_ANY_NAME[feature].stem if feature in BY_ANY_NAME else None


def _encoded(name: str, values: Floats) -> list[tuple[Input, Floats]]:
    match kind_of(name):
        case Kind.BEARING:  # 359° lies next to 1°
            parts = {"east": np.sin(np.radians(values)), "north": np.cos(np.radians(values))}
        case Kind.PRECIPITATION_TYPE:
            parts = {
                kind: np.where(np.isnan(values), np.nan, values == code)
                for code, kind in enumerate(PRECIPITATION_TYPES[:-1])
            }
        case _:
            return [(Input(name, name, (name,)), values)]
    return [(Input(f"{name}: {part}", name, (name,)), each) for part, each in parts.items()]


def _history_of(present: Input, values: Floats, past: Past) -> list[tuple[Input, Floats]]:
    stem = _stem(present.driver)
    changes = (
        _CHANGE_WINDOWS_H if stem in _CHANGING else _CHANGE_WINDOWS_H[1:2] if stem is None else ()
    )
    levels = () if stem == "pressure" else _MEAN_WINDOWS_H
    means = past.means(values, sorted({*changes, *levels}))
    found = {f"{hours} h mean": means[hours] for hours in levels}
    found |= {f"less its {hours} h mean": values - means[hours] for hours in changes}
    if stem == "pressure":
        found["less its usual"] = values - past.usual(values)
    elif stem == "wind_speed":
        found["over its usual"] = values / np.maximum(past.usual(values), 0.5)
    return [
        (Input(f"{present.name}, {what}", present.driver, present.sensors, "with history"), column)
        for what, column in found.items()
    ]


def _gathered(
    columns: list[tuple[Input, Floats]],
    has_history: Booleans,
    lacking: dict[str, Booleans],
    filled: dict[str, Booleans],
) -> Inputs:
    matrix = np.array([values for _, values in columns], np.float32).T
    return Inputs(
        [each for each, _ in columns], np.ascontiguousarray(matrix), has_history, lacking, filled
    )
