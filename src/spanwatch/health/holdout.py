"""Chooses the rows that score a health model, keeping neighbouring rows together."""

from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import InputError
from spanwatch.learn.splits import (
    DAY,
    Split,
    as_split,
    class_folds,
    share_of_each_class,
    time_blocks,
    with_gap,
)

SPLITS = ("time", "weeks", "site", "random")
_SHARE, _FOLDS = 0.2, 5
_FIRST_MONDAY = 4 * DAY
_FEWEST_SITES = 3


class Holdout(NamedTuple):
    """Splits whose test rows are scored together, and the blocks that are never cut."""

    name: str
    description: str
    splits: list[Split]
    blocks: Integers


def choose_holdout(
    name: str | None, codes: Integers, time: Floats | None, sites: Integers, seed: int
) -> Holdout:
    """By default the latest rows; or folds of weeks if those lack a class; or else sites."""
    timed = time is not None and np.ptp(time) > 0
    if name in ("time", "weeks") and not timed:
        raise InputError(f"--split {name} needs rows with different times. Try site or random.")
    if name == "site" and not np.ptp(sites):
        raise InputError("--split site needs two sites or more. Try time or random.")
    if time is not None and timed and name in (None, "time", "weeks"):
        blocks = time_blocks(time)
        latest = as_split(time > np.quantile(time, 1 - _SHARE, method="lower"))
        latest = with_gap(latest, time, min(DAY, float(np.ptp(time)) / 50))
        has_every_class = all(np.isin(codes, codes[rows]).all() for rows in latest)
        if name == "time" or (name is None and has_every_class):
            return Holdout("time", "the latest fifth of the rows", [latest], blocks)
        weeks = np.unique((time - _FIRST_MONDAY) // (7 * DAY), return_inverse=True)[1]
        unit, groups = ("weeks", weeks) if weeks.max() >= _FOLDS else ("blocks of time", blocks)
        return _folds("weeks", unit, groups, codes)
    if name == "site" or (name is None and len(np.unique(sites)) >= _FEWEST_SITES):
        return _folds("site", "sites", np.unique(sites, return_inverse=True)[1], codes)
    return at_random(codes, seed)


def at_random(codes: Integers, seed: int) -> Holdout:
    """The paper's split, here with a fifth of each class."""
    drawn = np.isin(np.arange(len(codes)), share_of_each_class(codes, _SHARE, seed)[1])
    split = as_split(drawn & (np.bincount(codes)[codes] > 1))  # a class's only row must teach
    blocks = np.random.default_rng(seed).integers(0, 200, len(codes))
    return Holdout("random", "a random fifth of the rows", [split], blocks)


def _folds(name: str, unit: str, blocks: Integers, codes: Integers) -> Holdout:
    splits = class_folds(blocks, codes, _FOLDS)
    return Holdout(name, f"all rows, in {len(splits)} folds of whole {unit}", splits, blocks)
