"""Says what drives a model, and what drives each of its alarms."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Floats
from spanwatch.galloping.classifier import Classifier
from spanwatch.galloping.examples import Examples
from spanwatch.galloping.inputs import Input, Matrix
from spanwatch.parallel import map_jobs
from spanwatch.quantities import BY_ANY_NAME, PRECIPITATION_TYPES, QUANTITIES, Kind
from spanwatch.scoring import pr_auc
from spanwatch.tables.records import kind_of

_MOST_REASONS = 3
_LEAST_SHARE_OF_TOP = 0.15
_ROWS_TO_SHUFFLE = 8000
_ROWS_PER_JOB = 2048
_DERIVED_DRIVERS = frozendict(
    damp_cold="damp air below freezing",
    icing_rate_mm_h="ice from precipitation",
    galloping_index="ice in a crosswind",
)


@dataclass(frozen=True)
class Driver:
    """A feature, with all the inputs made from it, and the PR-AUC lost by shuffling them."""

    name: str
    pr_auc_lost: float


@dataclass(frozen=True)
class TypicalRows:
    """Medians of the training inputs, to put in place of a row's own."""

    quiet: Matrix
    """Two rows: for each driver, of the quiet rows in which it is low, and in which it is high."""
    galloping: Matrix

    @classmethod
    def of(cls, examples: Examples, layout: Sequence[Input]) -> Self:
        """Two quiet rows, since the middle of a winter's temperatures is itself icing weather."""
        examples = examples.thinned(20_000, 0)
        rows = examples.matrix[~examples.positive]
        quiet = np.empty((2, len(layout)), np.float32)
        for columns in _columns_by_driver(layout).values():
            own = rows[:, columns]
            own = own[np.argsort(own[:, 0], kind="stable")]
            quiet[:, columns] = [_medians(half) for half in np.array_split(own, 2)]
        return cls(quiet, _medians(examples.matrix[examples.positive]))


def spoken(driver: str) -> str:
    """Return a feature's or a derived quantity's name in words."""
    if driver in BY_ANY_NAME:
        return BY_ANY_NAME[driver].stem.replace("_", " ")
    return _DERIVED_DRIVERS.get(driver, driver)


def rank_drivers(
    classifier: Classifier, layout: Sequence[Input], unseen: Examples, seed: int
) -> list[Driver]:
    """Return every driver, the most needed first."""
    unseen = unseen.thinned(_ROWS_TO_SHUFFLE, seed)
    chances = unseen.weights / unseen.weights.sum()
    donors = unseen.matrix[np.random.default_rng(seed).choice(len(unseen), len(unseen), p=chances)]

    def area(columns: Booleans) -> float:
        matrix = unseen.matrix.copy()
        matrix[:, columns] = donors[:, columns]
        return pr_auc(
            unseen.positive, classifier.log_odds(matrix, unseen.has_history), unseen.weights
        )

    groups = _columns_by_driver(layout)
    whole, *areas = map_jobs(
        area, [np.zeros(len(layout), np.bool_), *groups.values()], task="Ranking drivers"
    )
    drivers = [Driver(spoken(name), whole - each) for name, each in zip(groups, areas, strict=True)]
    return sorted(drivers, key=lambda driver: -driver.pr_auc_lost)


def reasons_for_alarms(
    classifier: Classifier,
    layout: Sequence[Input],
    typical: TypicalRows,
    matrix: Matrix,
    has_history: Booleans,
    readings: Mapping[str, Floats],
) -> pl.Series:
    """Name, for each row, the drivers whose quiet values would lower its odds the most."""
    groups = _columns_by_driver(layout)
    swaps = np.array([np.zeros(len(layout), np.bool_), *groups.values()])

    def drops(start: int) -> Floats:
        part = slice(start, start + _ROWS_PER_JOB)
        swapped = classifier.swapped_log_odds(matrix[part], has_history[part], swaps, typical.quiet)
        as_given, *lowered = swapped.mean(axis=1)
        has_reading = swaps[1:] @ ~np.isnan(matrix[part]).T
        return np.where(has_reading, as_given - lowered, -np.inf)

    lost = np.hstack(map_jobs(drops, range(0, len(matrix), _ROWS_PER_JOB), task="Finding reasons"))
    phrases = pl.concat([_phrases(name, readings.get(name), len(matrix)) for name in groups])
    rows, named = np.arange(len(matrix)), []
    for rank, drivers in enumerate(np.argsort(-lost, axis=0, kind="stable")[:_MOST_REASONS]):
        counts = (lost[drivers, rows] > np.maximum(_LEAST_SHARE_OF_TOP * lost.max(axis=0), 0)) | (
            rank == 0
        )
        named.append(pl.when(pl.Series(counts)).then(phrases.gather(drivers * len(rows) + rows)))
    return pl.select(pl.concat_str(named, separator="; ", ignore_nulls=True)).to_series()


def _phrases(driver: str, values: Floats | None, rows: int) -> pl.Series:
    """Return the driver's name for each row, with its reading where it has one."""
    if values is None:
        return pl.repeat(spoken(driver), rows, eager=True)
    if kind_of(driver) is Kind.PRECIPITATION_TYPE:
        codes = pl.Series(values, nan_to_null=True).cast(pl.Int64)
        return (
            pl.Series(PRECIPITATION_TYPES)
            .gather(codes)
            .str.replace("_", " ")
            .fill_null(spoken(driver))
        )
    unit = QUANTITIES[driver].unit if driver in QUANTITIES else ""
    shown = pl.Series(values, nan_to_null=True).round_sig_figs(4).cast(pl.String)
    return (f"{spoken(driver)} " + shown.str.strip_suffix(".0") + f" {unit}".rstrip()).fill_null(
        spoken(driver)
    )


def _columns_by_driver(layout: Sequence[Input]) -> dict[str, Booleans]:
    drivers = np.array([each.driver for each in layout], object)
    return {driver: drivers == driver for driver in dict.fromkeys(drivers)}


def _medians(rows: Matrix) -> Matrix:
    medians = pl.DataFrame(rows, orient="row").fill_nan(None).median()
    return np.asarray(medians.to_numpy()[0], np.float32)
