"""The state file, which carries each wire's ice from one run to the next.

The next forecast starts somewhere within this one, so the file keeps the ice of every hour. It is
Parquet, with a row for each wire's first and last hour, and for each in which it has or loses ice.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from spanwatch.arrays import Floats
from spanwatch.errors import InputError
from spanwatch.files import PathLike, replacing
from spanwatch.learn.splits import HOUR
from spanwatch.outlook.hours import Hours
from spanwatch.outlook.rows import KEYS
from spanwatch.outlook.sealing import BLANK_SEAL, is_sealed, seal
from spanwatch.physics.accretion import HIGH, Ice

FORMAT_VERSION = 1
FIGURES = tuple(f"{name}_{bound}" for name in ("mass", "diameter") for bound in range(3))
RESTART_SCHEMA = pl.Schema(
    {**dict.fromkeys(KEYS, pl.String()), "time": pl.Float64(), "radial_ice_mm": pl.Float64()}
)
_ENTRY = "spanwatch state"
_ROWS_A_PART = 1_000_000


class EarlierState:
    """An earlier run's ice, and the readings and de-icings that it recorded."""

    def __init__(self, path: PathLike, zoned: bool) -> None:
        self.path = Path(path)
        damaged = (
            f"{path} is damaged, or is not a state file. Name another, or delete it to start bare."
        )
        try:
            if not is_sealed(self.path):
                raise InputError(damaged)
            about = json.loads(pl.read_parquet_metadata(self.path)[_ENTRY])
            if about["format_version"] > FORMAT_VERSION:
                raise InputError(f"{path} is from a newer spanwatch. Upgrade spanwatch.")
            self.restarts = pl.DataFrame(about["restarts"], RESTART_SCHEMA, orient="row")
            self.rows = pl.scan_parquet(self.path, glob=False).select(*KEYS, "time", *FIGURES)
            was_zoned = about["zoned"]
        except (
            pl.exceptions.PolarsError,
            OSError,
            LookupError,
            TypeError,
            json.JSONDecodeError,
        ) as error:
            raise InputError(damaged) from error
        if was_zoned != zoned:
            raise InputError(
                f"Of {path} and the weather, only one has stamps with a zone. Give --timezone in"
                " every run or in none."
            )

    def at(self, asks: pl.DataFrame) -> pl.DataFrame:
        """Add to each wire's `when` its ice then, or the nearest known, and the hours known.

        The figures are null for a wire that the state lacks.
        """
        rows = self.rows.join(asks.lazy().select(*KEYS, "when"), list(KEYS))
        known = rows.group_by(KEYS).agg(first=pl.col("time").min(), last=pl.col("time").max())
        wanted = (
            rows.filter(pl.col("time") <= pl.col("when") + 60)
            .group_by(KEYS)
            .agg(pl.col("time").max())
        )
        times = (
            known.join(wanted, list(KEYS), how="left")
            .with_columns(pl.col("time").fill_null(pl.col("first")))
            .collect(engine="streaming")
        )
        found = times.lazy().join(self.rows, [*KEYS, "time"]).collect(engine="streaming")
        return asks.join(
            found.drop("time").unique(KEYS), list(KEYS), how="left", maintain_order="left"
        )


def state_rows(wires: pl.DataFrame, hours: Hours, before: Ice, time: Floats) -> pl.DataFrame:
    """Return a block's rows of the state, from the hour before the first."""
    earlier = dict(zip(FIGURES, (*before.mass_kg_m, *before.diameter_m), strict=True))
    figures = {name: np.column_stack([earlier[name], hours[name]]) for name in FIGURES}
    kept = figures[f"mass_{HIGH}"] > 0
    kept[:, 1:] |= kept[:, :-1].copy()
    kept[:, [0, -1]] = True
    wire, hour = np.nonzero(kept & wires["problem"].is_null().to_numpy()[:, None])
    stamps = np.append(time[0] - HOUR, time)
    return wires.select(pl.col(KEYS).gather(wire)).with_columns(
        time=stamps[hour], **{name: each[wire, hour] for name, each in figures.items()}
    )


class StateWriter:
    """Gathers the blocks in a scratch folder, so that a large state need not fit in memory."""

    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        self._waiting: list[pl.DataFrame] = []
        self._parts: list[pl.LazyFrame] = []

    def add(self, rows: pl.DataFrame) -> None:
        """Take a block's rows."""
        self._waiting.append(rows)
        if sum(map(len, self._waiting)) > _ROWS_A_PART:
            pl.concat(self._waiting).write_parquet(
                part := self._scratch / f"{len(self._parts)}.parquet", compression="lz4"
            )
            self._parts.append(pl.scan_parquet(part, glob=False))
            self._waiting.clear()

    def write(
        self,
        path: PathLike,
        wires: pl.DataFrame,
        earlier: EarlierState | None,
        restarts: pl.DataFrame,
        zoned: bool,
    ) -> None:
        """Write the state whole or not at all. A wire that did not run keeps its earlier one."""
        parts: Sequence[pl.LazyFrame] = [*self._parts, *(each.lazy() for each in self._waiting)]
        if earlier:
            ran = wires.filter(pl.col("problem").is_null()).select(KEYS)
            parts = [*parts, earlier.rows.join(ran.lazy(), list(KEYS), how="anti")]
            restarts = pl.concat([restarts, earlier.restarts.join(ran, list(KEYS), how="anti")])
        about = {"format_version": FORMAT_VERSION, "zoned": zoned, "restarts": restarts.rows()}
        with replacing(path) as draft:
            metadata = {_ENTRY: json.dumps(about), "seal": BLANK_SEAL}
            pl.concat(parts).sink_parquet(draft, metadata=metadata)
            seal(draft)
