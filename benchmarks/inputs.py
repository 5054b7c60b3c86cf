"""Writes the simulated inputs of ``everything.py`` into a folder, as far as they are missing."""

import sys
from datetime import timedelta
from pathlib import Path

import polars as pl
from features import ROWS, SIZES

from spanwatch import galloping, health, write_table
from spanwatch.simulation import simulate_galloping, simulate_health, simulate_line


def write_models(folder: Path, seed: int) -> None:
    galloping.train(simulate_galloping(seed=seed)).model.save(folder / "galloping.model")
    health.train(simulate_health(folder / "health", seed=seed).samples).model.save(
        folder / "health.model"
    )


def write_tables(folder: Path, size: str, seed: int) -> None:
    rows = {name: counts[SIZES.index(size)] for name, counts in ROWS.items()}
    storm = simulate_line(rows["towers"], seed)
    storm.write(folder)
    write_table(_continued(storm.readings, rows["readings"]), folder / "readings.csv")
    write_table(simulate_galloping(rows["records"], seed), folder / "records.csv")
    later = simulate_galloping(rows["new records"], seed + 1)
    write_table(later.with_columns(pl.col("time").dt.offset_by("1y")), folder / "new.csv")
    samples = simulate_health(folder / "health", rows["samples"], seed).table
    write_table(samples.head(rows["new samples"]), folder / "health" / "new.csv")


def _continued(readings: pl.DataFrame, rows: int) -> pl.DataFrame:
    """The simulator makes a few days of readings, so they repeat."""
    period = readings["time"].max() - readings["time"].min() + timedelta(hours=1)
    copies = range(-(-rows // readings.height))
    return pl.concat(readings.with_columns(pl.col("time") + n * period) for n in copies).head(rows)


if __name__ == "__main__":
    root, seed, sizes = Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3:]
    if not (root / "health.model").exists():
        write_models(root, seed)
    for size in sizes:
        if not (root / size / "health" / "new.csv").exists():
            write_tables(root / size, size, seed + 1)
