"""Chooses the rows that score a health model, keeping neighbouring rows together."""

from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Floats, Integers
from spanwatch.errors import InputError
from spanwatch.learn.splits import DAY, Split, as_split, time_blocks, with_gap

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
    random, held_out = np.random.default_rng(seed), np.zeros(len(codes), np.bool_)
    for each in np.unique(codes):
        members = np.flatnonzero(codes == each)
        held_out[random.choice(members, round(_SHARE * len(members)), replace=False)] = True
    blocks = random.integers(0, 200, len(codes))
    return Holdout("random", "a random fifth of the rows", [as_split(held_out)], blocks)


def dealt_blocks(blocks: Integers, codes: Integers, count: int) -> list[Split]:
    """Deal whole blocks into folds that share out every class, the rarest first."""
    blocks = np.unique(blocks, return_inverse=True)[1]
    shares = np.zeros((blocks.max() + 1, codes.max() + 1))
    np.add.at(shares, (blocks, codes), 1 / np.bincount(codes)[codes])
    fold_of, dealt = np.zeros(len(shares), np.int64), np.zeros((count, shares.shape[1]))
    for block in np.argsort(-shares.max(axis=1), kind="stable"):
        fold_of[block] = fold = np.argmin(dealt @ (shares[block] + 1e-9))
        dealt[fold] += shares[block]
    return [as_split(fold_of[blocks] == fold) for fold in np.unique(fold_of)]


def _folds(name: str, unit: str, blocks: Integers, codes: Integers) -> Holdout:
    splits = dealt_blocks(blocks, codes, _FOLDS)
    return Holdout(name, f"all rows, in {len(splits)} folds of whole {unit}", splits, blocks)
