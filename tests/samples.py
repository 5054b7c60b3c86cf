"""Small tables with known truths, and the place of the real data."""

from datetime import datetime, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"
ICING_HOURS = REAL_DATA / "icing" / "icing_hours.csv"
needs_real_data = pytest.mark.skipif(not REAL_DATA.is_dir(), reason="../shared/data is absent")

QUICK = {"C": 1, "gamma": 0.03, "trees": 40, "folds": 2}
"""Settings that spare the tuning, for tests that are not about it."""


def blobs(rows=600, features=4, seed=0, classes=2):
    """Return overlapping classes, so that many rows are support vectors."""
    random = np.random.default_rng(seed)
    labels = np.arange(rows) % classes
    centres = random.normal(size=(classes, features))
    return centres[labels] + random.normal(size=(rows, features)), labels


def hourly(rows, start=datetime(2025, 1, 1)):
    return [start + timedelta(hours=hour) for hour in range(rows)]


def cold_and_windy(quiet=90, galloping=10, seed=0):
    """Return untimed rows in which galloping needs both cold and wind."""
    random = np.random.default_rng(seed)
    label = random.permutation(np.arange(quiet + galloping) < galloping)
    rows = len(label)
    return pl.DataFrame(
        {
            "wind_speed_m_s": np.abs(random.normal(np.where(label, 11, 6), 2.5)).round(2),
            "air_temp_c": random.normal(np.where(label, -3, 3), 3).round(2),
            "precipitation_mm": random.exponential(0.5, rows).round(2),
            "galloping": label.astype(int),
        }
    )
