"""Boosted trees as plain arrays. LightGBM grows them; no stored model needs it to run."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy import lightgbm

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled
from spanwatch.learn.lanes import WIDTH, filled, load, store, where_greater
from spanwatch.learn.tiles import aligned_zeros, as_tiles
from spanwatch.parallel import map_jobs

_ROWS_PER_JOB = 4096


@dataclass(frozen=True)
class Forest:
    """Nodes of all trees in one table, children before parents. A leaf's children are itself."""

    roots: Integers
    columns: NDArray[np.uint32]
    """Twice the feature's number, plus one if a missing value goes to the right."""
    thresholds: Floats
    children: NDArray[np.uint32]
    values: Floats

    def __post_init__(self) -> None:
        nodes = len(self.values)
        sound = (
            self.values.shape == self.columns.shape == self.thresholds.shape == (nodes,)
            and self.children.shape == (nodes, 2)
            and self.roots.shape == (max(len(self.roots), 1),)
            and self.children.dtype == self.columns.dtype == np.uint32
            and self.roots.dtype == np.int64
            and (self.children < nodes).all()
            and (np.diff(self.roots, prepend=-1) > 0).all()
            and ((self.roots >= 0) & (self.roots < nodes)).all()
        )
        if not sound:  # the compiled walk checks no index
            raise ValueError("The trees' arrays do not fit together.")

    @classmethod
    def grow(
        cls,
        rows: Reals,
        target: Booleans | Integers,
        weights: Floats,
        rounds: int,
        **parameters: Any,
    ) -> Self:
        """Fit LightGBM on one thread, so that the result depends on no count of cores."""
        fixed = {"objective": "binary", "num_threads": 1, "force_col_wise": True, "verbose": -1}
        settings = fixed | {"deterministic": True, "feature_pre_filter": False} | parameters
        data = lightgbm.Dataset(rows, target.astype(np.float32), weight=weights, params=settings)
        return cls.from_booster(lightgbm.train(settings, data, rounds))

    @classmethod
    def from_booster(cls, booster: Any) -> Self:
        """Copy a LightGBM booster whose splits are all numeric."""
        nodes: list[tuple[int, float, int, int, float]] = []

        def add(node: dict[str, Any]) -> int:
            if "leaf_value" in node:
                nodes.append((0, 0, len(nodes), len(nodes), node["leaf_value"]))
                return len(nodes) - 1
            left, right = add(node["left_child"]), add(node["right_child"])
            saw_missing = node["missing_type"] == "NaN"  # if not, LightGBM takes it for zero
            missing_right = not node["default_left"] if saw_missing else node["threshold"] < 0
            nodes.append(
                (2 * node["split_feature"] + missing_right, node["threshold"], left, right, 0)
            )
            return len(nodes) - 1

        trees = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
        roots, table = np.array(trees, np.int64), np.array(nodes, np.float64)
        columns, children = table[:, 0].astype(np.uint32), table[:, 2:4].astype(np.uint32)
        return cls(roots, columns, table[:, 1].copy(), children, table[:, 4].copy())

    def __call__(self, rows: Reals) -> Floats:
        """Return each row's log-odds, or a regression's estimate."""
        if self.columns.max() >= 2 * rows.shape[1]:
            raise ValueError("The trees need more features than the rows have.")
        above = np.nextafter(self.thresholds, np.inf)
        trees = self.roots, self.columns, self.thresholds, above, self.children, self.values
        largest = int(np.diff(self.roots, prepend=-1).max())

        def add_up(start: int) -> Floats:
            part = rows[start : start + _ROWS_PER_JOB]
            tiles = as_tiles(part.astype(np.float64))
            totals = np.zeros(len(tiles) * WIDTH)
            reached = aligned_zeros((1 << largest.bit_length(), WIDTH), np.float64)
            _add_leaves(totals, tiles, trees, reached)
            return totals[: len(part)]

        return np.concatenate([np.empty(0), *map_jobs(add_up, range(0, len(rows), _ROWS_PER_JOB))])


@compiled
def _add_leaves(
    totals: Floats, tiles: Reals, trees: tuple[NDArray[Any], ...], reached: Reals
) -> None:
    """Pass leaves' values up to the root, 64 rows at once: small trees are slower to walk down."""
    roots, columns, thresholds, above, children, values = trees
    ring = len(reached) - 1
    for tile in range(len(tiles)):
        total, first = filled(totals, 0), 0
        for root in roots:
            value = filled(totals, 0)
            for node in range(first, root + 1):
                if children[node, 0] == node:
                    value = filled(totals, values[node])
                else:
                    readings = load(tiles, (tile * tiles.shape[1] + columns[node] // 2) * WIDTH)
                    left = load(reached, (children[node, 0] & ring) * WIDTH)
                    right = load(reached, (children[node, 1] & ring) * WIDTH)
                    if columns[node] % 2:  # a missing value fails either comparison
                        value = where_greater(above[node], readings, left, right)
                    else:
                        value = where_greater(readings, thresholds[node], right, left)
                store(reached, (node & ring) * WIDTH, value)
            total, first = total + value, root + 1
        store(totals, tile * WIDTH, total)
