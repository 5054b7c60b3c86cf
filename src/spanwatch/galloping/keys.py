"""Hashes that name a row alike in every file and release, so that a repeat can be told."""

import hashlib
from collections.abc import Sequence

import numpy as np
import polars as pl

from spanwatch.arrays import Booleans, Integers, Keys
from spanwatch.tables.records import Records


def series_keys(records: Records) -> Keys:
    """Return a hash of each row's line, site and wire."""
    digests = (hashlib.blake2b(name.encode(), digest_size=8) for name in records.series_names)
    return np.array([int(each.hexdigest(), 16) for each in digests], np.uint64)[records.series]


def row_keys(records: Records, features: Sequence[str], rows: Integers, positive: Booleans) -> Keys:
    """Return a hash of each row's place, time and readings.

    Without times equal readings are not repeats, so the label and a count tell them apart.
    """
    keys = series_keys(records)[rows]
    for name in sorted(features):
        values = np.nan_to_num(records.readings[name][rows], nan=np.inf).astype(np.float32)
        keys = _stirred(keys, (values + np.float32(0)).view(np.uint32).astype(np.uint64))
    if records.time is not None:
        return _stirred(keys, np.round(records.time[rows] * 1000).astype(np.int64).view(np.uint64))
    keys = _stirred(keys, positive.astype(np.uint64))
    earlier = pl.DataFrame({"key": keys}).select(pl.int_range(pl.len()).over("key"))
    return _stirred(keys, earlier.to_series().to_numpy().astype(np.uint64))


def _stirred(keys: Keys, words: Keys) -> Keys:
    """Mix `words` in with SplitMix64's finaliser."""
    keys = (keys ^ words) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in (30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys ^ (keys >> np.uint64(31))
