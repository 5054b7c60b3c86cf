"""Splits that keep neighbouring rows together, since readings of one storm are near copies.

Times are in seconds. A split is a pair of row numbers: training, then test.
"""

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers

type Split = tuple[Integers, Integers]

HOUR = 3600.0
DAY = 24 * HOUR
_LONGEST_BLOCK = 7 * DAY
_FEWEST_BLOCKS = 20


def time_blocks(time: Floats) -> Integers:
    """Return each row's block: a week, or less where the rows cover too few weeks."""
    steps = np.diff(np.unique(time))
    covered = np.minimum(steps, max(DAY, float(np.median(steps)))).sum() if len(steps) else 1
    length = min(_LONGEST_BLOCK, covered / _FEWEST_BLOCKS)
    return np.unique((time - time.min()) // length, return_inverse=True)[1]


def order_blocks(positive: Booleans, count: int) -> Integers:
    """Cut each class into `count` runs in row order, which suits files sorted by class too."""
    blocks = np.zeros(len(positive), np.int64)
    for members in positive, ~positive:
        size = int(members.sum())
        blocks[members] = np.arange(size) * count // max(size, 1)
    return blocks


def block_folds(blocks: Integers, positive: Booleans, count: int) -> list[Split]:
    """Deal whole blocks into folds with about equal numbers of each class."""
    rare = positive if positive.mean() <= 0.5 else ~positive
    rare_rows, rows = np.bincount(blocks, rare), np.bincount(blocks)
    fold_of, rare_dealt, dealt = np.zeros(len(rows), np.int64), np.zeros(count), np.zeros(count)
    for block in np.argsort(-rare_rows, kind="stable"):
        fold_of[block] = fold = np.argmin(rare_dealt if rare_rows[block] else dealt)
        rare_dealt[fold] += rare_rows[block]
        dealt[fold] += rows[block]
    return [as_split(fold_of[blocks] == fold) for fold in np.flatnonzero(dealt)]


def class_folds(blocks: Integers, codes: Integers, count: int) -> list[Split]:
    """Deal whole blocks into folds that share out any number of classes, the rarest first."""
    blocks = np.unique(blocks, return_inverse=True)[1]
    shares = np.zeros((blocks.max() + 1, codes.max() + 1))
    np.add.at(shares, (blocks, codes), 1 / np.bincount(codes)[codes])
    fold_of, dealt = np.zeros(len(shares), np.int64), np.zeros((count, shares.shape[1]))
    for block in np.argsort(-shares.max(axis=1), kind="stable"):
        fold_of[block] = fold = np.argmin(dealt @ (shares[block] + 1e-9))
        dealt[fold] += shares[block]
    return [as_split(fold_of[blocks] == fold) for fold in np.unique(fold_of)]


def as_split(held_out: Booleans) -> Split:
    """Return the split whose test rows are marked."""
    return np.flatnonzero(~held_out), np.flatnonzero(held_out)


def with_gap(split: Split, time: Floats, gap: float) -> Split:
    """Drop the training rows that lie within `gap` of any test row."""
    training, test = split
    if not gap or not len(test):
        return split
    stamps = np.unique(time[test])
    after = np.searchsorted(stamps, time[training] - gap)
    return training[after == np.searchsorted(stamps, time[training] + gap, side="right")], test


def latest_rows(time: Floats, positive: Booleans, share: float, least_gap: float = 0) -> Split:
    """Hold out the end of the record, cutting between storms if it can, and leave a gap."""
    storm_times = np.sort(time[positive])
    cut = np.quantile(time, 1 - share, method="higher")
    if not share / 2.5 <= np.mean(storm_times >= cut) <= 2 * share:  # a quiet, or a wild, ending
        cut = np.quantile(storm_times, 1 - share, method="higher")
    gap = max(least_gap, min(DAY, np.ptp(time) / 50))
    if ((storm_times < cut) & (storm_times >= cut - gap - 3 * HOUR)).any():
        starts = storm_times[1:][np.diff(storm_times) > gap + 3 * HOUR]
        nearest = starts[np.argmin(np.abs(starts - cut))] if len(starts) else cut
        if abs(np.mean(time >= nearest) - np.mean(time >= cut)) < share / 2.5:
            cut = nearest
    return with_gap(as_split(time >= cut), time, gap)


def whole_groups(groups: Integers, positive: Booleans, share: float, seed: int) -> Split:
    """Hold out whole groups, drawn at random, until they have about `share` of the positives."""
    order = np.random.default_rng(seed).permutation(np.unique(groups))
    reached = np.cumsum(np.bincount(groups, positive)[order]) / positive.sum()
    miss = np.where((reached > 0) & (reached < 1), np.abs(reached - share), np.inf)
    return as_split(np.isin(groups, order[: np.argmin(miss) + 1]))


def share_of_each_class(classes: Booleans | Integers, share: float, seed: int | None) -> Split:
    """Hold out `share` of each class: at random, or with no seed its last rows."""
    held_out = np.zeros(len(classes), np.bool_)
    random = np.random.default_rng(seed)
    for each in np.unique(classes)[::-1]:
        members = np.flatnonzero(classes == each)
        order = members if seed is None else random.permutation(members)
        held_out[order[len(order) - max(1, round(share * len(order))) :]] = True
    return as_split(held_out)


def thinned(positive: Booleans, most: int, seed: int) -> tuple[Integers, Floats]:
    """Return at most `most` rows, sparing the rarer class, and how many rows each stands for."""
    if len(positive) <= most:
        return np.arange(len(positive)), np.ones(len(positive))
    random, stands_for = np.random.default_rng(seed), np.zeros(len(positive))
    rare, common = sorted(map(np.flatnonzero, (positive, ~positive)), key=len)
    rare_kept = min(len(rare), most // 2)
    for members, count in (rare, rare_kept), (common, most - rare_kept):
        stands_for[random.choice(members, count, replace=False)] = len(members) / max(count, 1)
    kept = np.flatnonzero(stands_for)
    return kept, stands_for[kept]
