"""The solver as a scikit-learn classifier."""

import itertools
import math
import warnings
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from spanwatch.arrays import Floats, Integers
from spanwatch.learn.svm.solver import DEFAULT_MAX_STEPS, DEFAULT_TOLERANCE, Solution, fit_svm
from spanwatch.parallel import map_jobs


class GaussianSVC(ClassifierMixin, BaseEstimator):
    """An exact support vector classifier with the Gaussian kernel.

    It solves the same problem as ``sklearn.svm.SVC(kernel="rbf")``, in memory linear in the rows.
    More than two classes are settled by one-against-one votes. Scale the features first.

    Parameters
    ----------
    C
        The penalty on rows inside the margin.
    gamma
        The kernel is ``exp(-gamma * |a - b|**2)``. ``"auto"`` is one over the number of
        features, and ``"scale"`` divides that by the variance of the data, counting sample weights.
    class_weight
        Multiplies `C` for each class. ``"balanced"`` gives the classes equal total weight.
    tol
        The KKT gap at which the solver stops.
    max_iter
        The most SMO steps for each pair of classes. Reaching it gives a ``ConvergenceWarning``.
    n_jobs
        Threads for prediction and for pairs of classes; all cores if None or -1. No result
        depends on it.

    Attributes
    ----------
    classes_
        The labels, sorted.
    support_, support_vectors_, n_support_
        The support vectors' row numbers and values, by class, and their count in each class.
        Repeated rows are merged, so one of them carries the coefficient of all.
    dual_coef_, intercept_
        Laid out as in ``SVC``.
    gamma_
        The kernel's gamma as a number.
    n_iter_
        The SMO steps taken for each pair of classes.

    Examples
    --------
    >>> GaussianSVC().fit([[0, 0], [0, 1], [3, 3], [3, 4]], list("aabb")).predict([[3, 2]]).item()
    'b'
    """

    def __init__(
        self,
        C: float = 1.0,
        gamma: float | Literal["scale", "auto"] = "scale",
        class_weight: Mapping[Any, float] | Literal["balanced"] | None = None,
        *,
        tol: float = DEFAULT_TOLERANCE,
        max_iter: int = DEFAULT_MAX_STEPS,
        n_jobs: int | None = None,
    ) -> None:
        self.C = C
        self.gamma = gamma
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fit the classifier. A sample weight of k equals k copies of the row."""
        self._check_parameters()
        rows, labels = validate_data(self, X, y, dtype=np.float64, order="C")
        check_classification_targets(labels)
        weights = _checked_weights(sample_weight, len(rows))
        classes = np.unique(labels[weights > 0])
        if len(classes) < 2:
            raise ValueError("Fitting needs two classes with weights above zero; got 1 class.")
        bounds = self.C * weights * self._class_factors(labels, weights)
        members = [(labels == label) & (bounds > 0) for label in classes]
        if not all(member.any() for member in members) or not np.isfinite(bounds).all():
            raise ValueError("C times each class's weight must be finite and above zero.")
        gamma = self._numeric_gamma(rows, weights)

        def fit_pair(pair: tuple[int, int]) -> Solution:
            first, second = members[pair[0]], members[pair[1]]
            pair_bounds = np.where(first | second, bounds, 0)
            return fit_svm(
                rows, second, pair_bounds, gamma, tolerance=self.tol, max_steps=self.max_iter
            )

        self.classes_, self.gamma_ = classes, gamma
        solutions = map_jobs(fit_pair, self._pairs(), threads=self._threads())
        self._keep(solutions, rows, labels)
        if not all(solution.converged for solution in solutions):
            message = f"Stopped at max_iter={self.max_iter}. Scale the features, or lower C."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """Return signed margins for two classes, or else each class's votes.

        The votes carry a fraction, under a third, that grows with the class's summed margins.
        """
        margins = self._margins(X)
        if len(self.classes_) == 2:
            return margins[0]
        confidence = np.zeros((len(margins[0]), len(self.classes_)))
        for (first, second), margin in zip(self._pairs(), margins, strict=True):
            confidence[:, first] -= margin
            confidence[:, second] += margin
        return np.asarray(self._votes(margins) + confidence / (3 * (np.abs(confidence) + 1)))

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's class. As in ``SVC``, a tied vote goes to the earlier class."""
        margins = self._margins(X)
        winners = margins[0] > 0 if len(margins) == 1 else self._votes(margins).argmax(axis=1)
        labels: NDArray[Any] = self.classes_.take(winners)
        return labels

    def _check_parameters(self) -> None:
        numbers: dict[str, object] = {"C": self.C, "tol": self.tol}
        if self.gamma not in ("scale", "auto"):
            numbers["gamma"] = self.gamma
        for name, value in numbers.items():
            if not isinstance(value, Real) or not 0 < float(value) < math.inf:
                raise ValueError(f"{name} must be a finite number above zero; got {value!r}.")
        if not _is_count(self.max_iter):
            raise ValueError(f"max_iter must be a whole number above zero; got {self.max_iter!r}.")
        if self.n_jobs not in (None, -1) and not _is_count(self.n_jobs):
            raise ValueError(f"n_jobs must be None, -1 or above zero; got {self.n_jobs!r}.")

    def _class_factors(self, labels: NDArray[Any], weights: Floats) -> Floats:
        factors = np.ones(len(labels))
        if self.class_weight is not None:
            given, used = self.class_weight, weights > 0
            classes, codes = np.unique(labels[used], return_inverse=True)
            factors[used] = compute_class_weight(
                dict(given) if isinstance(given, Mapping) else given,
                classes=classes,
                y=labels[used],
                sample_weight=weights[used],
            )[codes]
        return factors

    def _numeric_gamma(self, rows: Floats, weights: Floats) -> float:
        if self.gamma == "auto":
            return 1 / int(rows.shape[1])
        if self.gamma != "scale":
            return float(self.gamma)
        values = weights.sum() * rows.shape[1]
        mean = np.einsum("i,ij->", weights, rows) / values
        variance = np.einsum("i,ij->", weights, np.square(rows - mean)) / values
        return float(1 / (rows.shape[1] * variance)) if variance else 1.0

    def _keep(self, solutions: list[Solution], rows: Floats, labels: NDArray[Any]) -> None:
        support = np.sort(np.concatenate([solution.support for solution in solutions]))
        support = support[np.diff(support, prepend=-1) > 0]
        codes = np.searchsorted(self.classes_, labels[support])
        self.support_ = support[np.argsort(codes, kind="stable")]
        self.support_vectors_ = rows[self.support_]
        self.n_support_ = np.bincount(codes, minlength=len(self.classes_))
        self.n_iter_ = np.array([solution.steps for solution in solutions])
        self._expansions = [solution.expansion for solution in solutions]

        sign = 1 if len(solutions) == 1 else -1  # SVC turns its signs round for two classes
        self.intercept_ = sign * np.array([expansion.bias for expansion in self._expansions])
        self.dual_coef_ = np.zeros((len(self.classes_) - 1, len(support)))
        columns = np.empty(len(rows), np.int64)
        columns[self.support_] = np.arange(len(support))
        for (first, second), solution in zip(self._pairs(), solutions, strict=True):
            coefficients = solution.expansion.coefficients
            opponents = np.where(coefficients > 0, first, second - 1)
            self.dual_coef_[opponents, columns[solution.support]] = sign * coefficients

    def _margins(self, X: ArrayLike) -> list[Floats]:
        check_is_fitted(self, "support_")
        rows = validate_data(self, X, dtype=np.float64, reset=False)
        return [expansion(rows, self._threads()) for expansion in self._expansions]

    def _votes(self, margins: list[Floats]) -> Integers:
        votes = np.zeros((len(margins[0]), len(self.classes_)), np.int64)
        for (first, second), margin in zip(self._pairs(), margins, strict=True):
            votes[:, first] += margin <= 0
            votes[:, second] += margin > 0
        return votes

    def _pairs(self) -> list[tuple[int, int]]:
        return list(itertools.combinations(range(len(self.classes_)), 2))

    def _threads(self) -> int | None:
        return None if self.n_jobs == -1 else self.n_jobs


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) > 0


def _checked_weights(sample_weight: ArrayLike | None, rows: int) -> Floats:
    if sample_weight is None:
        return np.ones(rows)
    weights: Floats = check_array(
        sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight"
    )
    if weights.shape != (rows,):
        raise ValueError(f"sample_weight has shape {weights.shape}; expected ({rows},).")
    if (weights < 0).any():
        raise ValueError("Negative values in sample_weight are not allowed.")
    if not weights.any():
        raise ValueError("sample_weight is zero for every row; some weights must be above zero.")
    return weights
