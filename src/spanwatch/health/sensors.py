"""Finds each reading's tower, and what is known of the string that hangs there."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
lazy from scipy.optimize import elementwise

from spanwatch.arrays import Booleans, Floats, Integers
from spanwatch.errors import InputError
from spanwatch.line.mechanics import Wires
from spanwatch.line.spans import EARTH, PHASE, Line
from spanwatch.physics import cable, strings
from spanwatch.tables.cells import quoted
from spanwatch.tables.names import fold_name
from spanwatch.tables.table import Table

GREATEST_TURN_DEG = 5
_EARTH_WIRE = r"earth|ground|shield|opgw|地线|光缆"
_LEAST_WEIGHT_SPAN = 0.3  # of the wind span
_LIGHTEST, _HEAVIEST = 0.2, 200  # times the bare wire's


@dataclass(frozen=True)
class Sensors:
    """For each reading, its tower's row in the line and the wires on either side; -1 for none."""

    tower: Integers
    is_earth: Booleans
    before: Integers
    after: Integers
    problem: pl.Series
    """Why the reading cannot be graded at all, or null."""
    string_problem: pl.Series
    """Why a force there says nothing of ice, or null."""


@dataclass(frozen=True)
class Strings:
    """For each reading, the string and what it carries. `weight_n` is 0 where it is not known."""

    wires: Wires
    weight_n: Floats
    carried_m: Floats
    slopes: Floats
    is_described: Booleans
    """Whether its weight and the heights are given, so that it can do without a zero."""
    has_heights: Booleans

    def force_n(
        self, weight_n_m: Floats, wind_load_n_m: Floats, temp_c: Floats, rows: Integers
    ) -> Floats:
        """Return the vertical force that these loads put on the strings of `rows`."""
        tension = self.wires[rows].tension(np.hypot(weight_n_m, wind_load_n_m), temp_c)
        return strings.carried_force_n(
            weight_n_m=weight_n_m,
            tension_n=tension,
            string_weight_n=self.weight_n[rows],
            carried_m=self.carried_m[rows],
            slopes=self.slopes[rows],
        )

    def ice_kg_m(self, vertical_n: Floats, wind_load_n_m: Floats, temp_c: Floats) -> Floats:
        """Return the ice that balances each force; NaN where no plausible load does."""
        own = cable.weight_n_m(mass_kg_m=self.wires.mass_kg_m)
        rows = np.flatnonzero(
            np.isfinite(vertical_n + wind_load_n_m + temp_c + own + self.carried_m)
        )

        def excess(weight: Any, *at: Any) -> Any:
            which = at[0].astype(np.int64)
            return (
                self.force_n(weight, wind_load_n_m[which], temp_c[which], which) - vertical_n[which]
            )

        weight = np.full(len(own), np.nan)
        if len(rows):
            root = elementwise.find_root(
                excess,
                (_LIGHTEST * own[rows], _HEAVIEST * own[rows]),
                args=(rows,),
                tolerances={"xatol": 1e-4},
            )
            weight[rows] = np.where(root.success, root.x, np.nan)
        return np.asarray((weight - own) / cable.GRAVITY_M_S2)


def locate(table: Table, line: Line) -> Sensors:
    """Match readings to towers by `site`, and by `line` where they have one."""
    keys = ["line", "site"] if "line" in table and table["line"].count() else ["site"]
    folded = [fold_name(key) for key in keys]
    towers = line.towers.with_row_index("tower").select(*folded, "tower", "kind")
    # Each sensor is matched once, by its first reading.
    _, firsts, sensor_of = np.unique(table.series_codes, return_index=True, return_inverse=True)
    given = pl.DataFrame([table[key][firsts] for key in keys]).select(folded)
    if keys == ["site"] and len(
        twice := given.join(towers.filter(pl.col("site").is_duplicated()), "site")
    ):
        raise InputError(
            f"{table.source}: the tower {quoted(twice['site'][0])} is in {line.source} more than"
            " once. Add a column line."
        )
    rows = given.join(towers.unique(keys, keep="none"), keys, how="left", maintain_order="left")
    if not rows["tower"].count():
        raise InputError(
            f"{table.source}: no reading is at a tower of {line.source}. It has"
            f" {quoted(table.places[0])}, and the line has {quoted(line.towers['site'][0])}."
        )
    is_earth = (
        table["wire"][firsts].str.to_lowercase().str.contains(_EARTH_WIRE).fill_null(False)
        if "wire" in table
        else pl.repeat(False, len(firsts), eager=True)
    )
    rows = rows.with_columns(
        pl.col("tower").cast(pl.Int64),
        wire=pl.when(is_earth).then(pl.lit(EARTH)).otherwise(pl.lit(PHASE)),
    )
    wires = line.wires.with_row_index().select(
        "index", "wire", "problem", "azimuth_deg", tower=pl.col("tower").cast(pl.Int64)
    )
    for side, shift in ("before", 1), ("after", 0):
        own = wires.select(
            "wire", pl.col("tower") + shift, pl.exclude("wire", "tower").name.suffix(f"_{side}")
        )
        rows = rows.join(own, ["tower", "wire"], how="left", maintain_order="left")
    turn = ((pl.col("azimuth_deg_after") - pl.col("azimuth_deg_before") + 180) % 360 - 180).abs()
    found = rows.select(
        pl.col("tower", "index_before", "index_after").cast(pl.Int64).fill_null(-1),
        problem=pl.coalesce(
            pl.when(pl.col("tower").is_null()).then(pl.lit("its tower is not in the line")),
            pl.when(pl.col("index_before").is_null() & pl.col("index_after").is_null()).then(
                pl.lit("the line does not describe its wire")
            ),
            "problem_before",
            "problem_after",
        ),
        string_problem=pl.coalesce(
            pl.when(pl.col("kind") == "v_string").then(
                pl.lit("the method does not hold for a V-string")
            ),
            pl.when((pl.col("kind") == "tension") | turn.is_null()).then(
                pl.lit("the method does not hold at a tension tower")
            ),
            pl.when(turn > GREATEST_TURN_DEG).then(
                pl.format(
                    "the method does not hold where the line turns, here by {}°",
                    turn.round().cast(pl.Int64),
                )
            ),
        ),
    )[sensor_of]
    tower, before, after = (
        found[name].to_numpy() for name in ("tower", "index_before", "index_after")
    )
    return Sensors(
        tower,
        is_earth.to_numpy()[sensor_of],
        before,
        after,
        found["problem"],
        found["string_problem"],
    )


def strings_of(sensors: Sensors, line: Line, wires: Wires) -> tuple[Strings, Booleans]:
    """Return the strings, and the readings whose tower lies so low that its wires could lift."""
    before, after = wires[sensors.before], wires[sensors.after]
    towers = line.towers.select(
        "string_weight_n", known=pl.col("has_height") | pl.col("elevation_m").is_not_null()
    )
    has_heights = np.all(
        [towers["known"].to_numpy().take(sensors.tower + side, mode="clip") for side in (-1, 0, 1)],
        axis=0,
    )
    weight = np.where(sensors.is_earth, np.nan, towers["string_weight_n"].to_numpy()[sensors.tower])
    is_usable = (sensors.problem.is_null() & sensors.string_problem.is_null()).to_numpy()
    carried = (
        after.bundle
        * (np.hypot(before.length_m, before.rise_m) + np.hypot(after.length_m, after.rise_m))
        / 2
    )
    slopes = after.bundle * (before.rise_m / before.length_m - after.rise_m / after.length_m)
    own = cable.weight_n_m(mass_kg_m=after.mass_kg_m) * carried
    lifts = is_usable & (own + after.tension_n * slopes < _LEAST_WEIGHT_SPAN * own)
    return Strings(
        after,
        np.nan_to_num(weight),
        np.where(is_usable & ~lifts, carried, np.nan),
        slopes,
        has_heights & ~np.isnan(weight),
        has_heights,
    ), lifts
