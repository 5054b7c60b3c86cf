"""Boosted trees as plain arrays. LightGBM grows them; no stored model needs it to run."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
lazy import lightgbm

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled
from spanwatch.parallel import map_jobs

_ROWS_PER_JOB = 4096
_ROWS_ABREAST = 64  # independent walks hide each other's memory waits


@dataclass(frozen=True)
class Forest:
    """Nodes of all trees in one table. A leaf's children are itself."""

    roots: Integers
    depths: Integers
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
            and self.roots.shape == self.depths.shape == (len(self.roots),)
            and self.children.dtype == self.columns.dtype == np.uint32
            and self.roots.dtype == self.depths.dtype == np.int64
            and (self.children < nodes).all()
            and ((self.roots >= 0) & (self.roots < nodes) & (self.depths <= nodes)).all()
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

        def add(node: dict[str, Any]) -> tuple[int, int]:
            if "leaf_value" in node:
                nodes.append((0, 0, len(nodes), len(nodes), node["leaf_value"]))
                return len(nodes) - 1, 0
            (left, left_depth), (right, right_depth) = (
                add(node["left_child"]),
                add(node["right_child"]),
            )
            saw_missing = node["missing_type"] == "NaN"  # if not, LightGBM takes it for zero
            missing_right = not node["default_left"] if saw_missing else node["threshold"] < 0
            nodes.append(
                (2 * node["split_feature"] + missing_right, node["threshold"], left, right, 0)
            )
            return len(nodes) - 1, 1 + max(left_depth, right_depth)

        trees = [add(tree["tree_structure"]) for tree in booster.dump_model()["tree_info"]]
        roots, depths = np.array(trees, np.int64).T.copy()
        table = np.array(nodes, np.float64)
        columns, children = table[:, 0].astype(np.uint32), table[:, 2:4].astype(np.uint32)
        return cls(roots, depths, columns, table[:, 1].copy(), children, table[:, 4].copy())

    def __call__(self, rows: Reals) -> Floats:
        """Return each row's log-odds, or a regression's estimate."""
        if self.columns.max() >= 2 * rows.shape[1]:
            raise ValueError("The trees need more features than the rows have.")
        totals = np.zeros(len(rows))

        def walk(start: int) -> None:
            part = rows[start : start + _ROWS_PER_JOB]
            missing = np.isnan(part)
            sides = np.stack([np.where(missing, end, part) for end in (-np.inf, np.inf)], axis=2)
            _add_leaves(
                totals[start : start + _ROWS_PER_JOB],
                np.ascontiguousarray(sides.reshape(len(part), -1), np.float64),
                (
                    self.roots,
                    self.depths,
                    self.columns,
                    self.thresholds,
                    self.children,
                    self.values,
                ),
            )

        map_jobs(walk, range(0, len(rows), _ROWS_PER_JOB))
        return totals


@compiled
def _add_leaves(totals: Floats, sides: Floats, trees: tuple[NDArray[Any], ...]) -> None:
    roots, depths, columns, thresholds, children, values = trees
    places = np.empty(_ROWS_ABREAST, np.uint32)
    for start in range(0, len(totals), _ROWS_ABREAST):
        rows = sides[start : start + _ROWS_ABREAST]
        for tree in range(len(roots)):
            for row in range(len(rows)):
                places[row] = roots[tree]
            for _ in range(depths[tree]):
                for row in range(len(rows)):
                    node = places[row]
                    places[row] = children[
                        node, np.uint8(rows[row, columns[node]] > thresholds[node])
                    ]
            for row in range(len(rows)):
                totals[start + row] += values[places[row]]
