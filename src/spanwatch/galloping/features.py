"""Chooses the columns that a model learns from, and says why it passed over the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from spanwatch.arrays import Booleans, Floats
from spanwatch.learn.calibration import f1_by_cut
from spanwatch.quantities import BY_ANY_NAME, QUANTITIES, Role
from spanwatch.tables.features import default_features, is_key, named_features, shares_sensor
from spanwatch.tables.table import Table

PAPER_FEATURES = ("wind_speed_m_s", "air_temp_c", "precipitation_mm")
_GIVEAWAY_F1 = 0.97
_GIVEAWAY_ROWS = 30  # fewer rare rows can be told apart by chance


@dataclass(frozen=True)
class FeatureChoice:
    """Features by name, the headers passed over with the reason, and any problems."""

    names: list[str]
    unused: dict[str, str]
    by_default: bool = False
    problems: list[str] = field(default_factory=list)


def choose_features(
    table: Table, label: str | None, named: str | Sequence[str] | None, *, paper: bool
) -> FeatureChoice:
    """Return the named features, else the paper's three, else the default ones."""
    problems: list[str] = []
    if named is not None:
        names = named_features(table, label, named, problems, "--features")
        why = "not in --features"
    elif paper:
        names = [table.name_of(QUANTITIES[name]) or name for name in PAPER_FEATURES]
        why = "not one of the paper's three"
    else:
        names = default_features(table, label)
        why = "not a weather or line column; name it in --features to use it"
        if not names:
            problems.append(f"no column holds numbers to learn from. {table.hint('')}")
    by_default = named is None and not paper
    unused = {
        table.header(name): _why_not(name, label, why) if by_default else why
        for name in table.columns
        if name not in (*names, label) and not is_key(table, name)
    }
    return FeatureChoice(names, unused, by_default, problems)


def is_outcome(name: str) -> bool:
    """Tell whether a column measures the very thing that is to be predicted."""
    return name in BY_ANY_NAME and BY_ANY_NAME[name].role is Role.OUTCOME


def named_by_stem(features: Sequence[str]) -> dict[str, str]:
    """Return the features that are in the vocabulary, by their names without a unit."""
    return {BY_ANY_NAME[name].stem: name for name in features if name in BY_ANY_NAME}


def paper_features_among(features: Sequence[str]) -> list[str]:
    """Return the paper's three features if all are there, and otherwise none."""
    found = [named_by_stem(features).get(QUANTITIES[name].stem) for name in PAPER_FEATURES]
    return list(filter(None, found)) if all(found) else []


def screen_defaults(
    readings: Mapping[str, Floats], positive: Booleans, *, most_empty: float
) -> dict[str, str]:
    """Return the default features that training rows show to be unfit, each with the reason."""
    unfit, giveaways = {}, {}
    for name, values in readings.items():
        known = ~np.isnan(values)
        if not len(values):
            continue
        if known.mean() < 1 - most_empty:
            unfit[name] = f"empty or impossible in {1 - known.mean():.0%} of the training rows"
        elif np.ptp(values[known]) == 0:
            unfit[name] = "never changes"
        elif (f1 := _f1_alone(values[known], positive[known])) >= _GIVEAWAY_F1:
            giveaways[name] = (
                f"alone it nearly reproduces the label (F1 {f1:.2f});"
                " name it in --features if it is known beforehand"
            )
    # If every feature tells the classes apart, the task is easy and none is a leak.
    return unfit if len(unfit) + len(giveaways) == len(readings) else unfit | giveaways


def _f1_alone(values: Floats, positive: Booleans) -> float:
    """Return the best F1, for the rarer class, of one cut on `values` in either direction."""
    rare = positive if positive.mean() <= 0.5 else ~positive
    if rare.sum() < _GIVEAWAY_ROWS:
        return 0
    return max(float(f1_by_cut(way * values, rare, np.ones(len(rare)))[1].max()) for way in (1, -1))


def _why_not(name: str, label: str | None, usual: str) -> str:
    if is_outcome(name):
        return "an outcome, which would give the answer away"
    return "reported by the same sensor as icing" if shares_sensor(name, label) else usual
