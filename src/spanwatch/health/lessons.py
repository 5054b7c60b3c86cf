"""Training rows, and the steps that both health methods share."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from sklearn.decomposition import PCA
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import recall_score
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.health.encoding import Inputs, View
from spanwatch.health.labels import Labels
from spanwatch.health.samples import Sensors
from spanwatch.health.settings import Recipe

FEWEST_ROWS = 10
_GIVEAWAY_RECALL = 0.97
_GIVEAWAY_ROWS = 100  # fewer rows can be told apart by chance


@dataclass(frozen=True)
class Lessons:
    """Labelled rows. Those of one block are near copies, and are never split.

    Attributes
    ----------
    suspects
        Columns that were taken by default, and are left out if one alone gives the label.
    """

    inputs: Inputs
    labels: Labels
    blocks: Integers
    sensors: Sensors
    suspects: Sequence[str]
    recipe: Recipe

    def __getitem__(self, rows: Integers | Booleans) -> Lessons:
        labels = replace(self.labels, codes=self.labels.codes[rows])
        return replace(self, inputs=self.inputs[rows], labels=labels, blocks=self.blocks[rows])

    @cached_property
    def unfit_columns(self) -> dict[str, str]:
        """The sensor columns that cannot be learned from, each with the reason."""
        unfit, giveaways = {}, {}
        for name, values in zip(self.inputs.names, self.inputs.sensors.T, strict=True):
            known = ~np.isnan(values)
            if known.sum() < FEWEST_ROWS or np.ptp(values[known]) == 0:
                unfit[name] = "empty, or never changes"
            elif name in self.suspects and _gives_away(values[known], self.labels.codes[known]):
                giveaways[name] = (
                    "alone it nearly reproduces the label; name it in --weather or --mechanical"
                    " to use it"
                )
        has_others = len(unfit) + len(giveaways) < len(self.inputs.names) or self.inputs.seen.any()
        return unfit | giveaways if has_others else unfit

    @property
    def fit_columns(self) -> list[str]:
        """The other sensor columns."""
        return [name for name in self.inputs.names if name not in self.unfit_columns]

    def for_view(self, view: View, one_of: Sequence[str] = ()) -> Lessons | None:
        """Return the rows that have a view's inputs, if they are enough to learn from."""
        codes = self.labels.codes[rows := self.inputs.having(view, one_of)]
        # A few rows with both inputs teach less than many with one.
        enough = max(FEWEST_ROWS, len(rows) // 10 if view == "both" else 0)
        return self[rows] if len(codes) >= enough and np.ptp(codes) else None


def principal_axes(values: Reals, count: int) -> tuple[Floats, Floats, Floats]:
    """Return the mean, at most `count` axes as columns, and the spread along each."""
    rows = values.astype(np.float64)
    with np.errstate(invalid="ignore"):  # identical pictures have no variance to share out
        pca = PCA(min(count, len(rows) - 1, rows.shape[1]), svd_solver="covariance_eigh").fit(rows)
    return pca.mean_, pca.components_.T, np.maximum(np.sqrt(pca.explained_variance_), 1e-6)


@contextmanager
def steady_fitting() -> Iterator[None]:
    """Fit on one thread each, so that no result depends on the cores; and let epochs run out."""
    with threadpool_limits(1, "blas"), warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def _gives_away(values: Floats, codes: Integers) -> bool:
    classes = np.unique(codes)
    if len(values) < _GIVEAWAY_ROWS or len(classes) < 2:
        return False
    # Far cheaper than a tree: two classes whose middle halves overlap lose a quarter of one.
    quartiles = np.array([np.quantile(values[codes == each], [0.25, 0.75]) for each in classes])
    low, high = quartiles[np.argsort(quartiles[:, 0])].T
    if (low[1:] <= high[:-1]).sum() > len(classes) // 8:
        return False
    tree = DecisionTreeClassifier(
        max_leaf_nodes=len(classes), class_weight="balanced", random_state=0
    )
    predicted = tree.fit(values[:, None], codes).predict(values[:, None])
    return bool(recall_score(codes, predicted, average="macro") >= _GIVEAWAY_RECALL)
