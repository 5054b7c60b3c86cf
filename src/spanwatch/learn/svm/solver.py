"""Fits one two-class SVM: merge, guess, solve with shrinking, and polish if rounding matters."""

from dataclasses import dataclass

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.lanes import WIDTH
from spanwatch.learn.svm.block import Block
from spanwatch.learn.svm.kernel import (
    KernelExpansion,
    kernel_sums,
    kernel_units,
    single_precision_error,
)
from spanwatch.learn.svm.merging import merge_rows
from spanwatch.learn.svm.passes import (
    DualProblem,
    Standing,
    is_worth_shrinking,
    make_scratch,
    mark_movable,
    run_passes,
)
from spanwatch.learn.tiles import aligned_zeros, as_tiles

DEFAULT_TOLERANCE = 1e-3
DEFAULT_MAX_STEPS = 50_000_000
_FINEST_SINGLE_TOLERANCE = 1e-4
_ROWS_WORTH_A_GUESS = 30_000
_SAMPLE_STEP = 12
_FEWEST_SAMPLED_OF_A_CLASS = 30
_GUESS_TOLERANCE = 0.2
_DOUBTFUL_SHARE = 0.5


@dataclass(frozen=True)
class Solution:
    """A fitted SVM, with the rows that support it and how the solver fared."""

    expansion: KernelExpansion
    support: Integers
    steps: int
    converged: bool


def fit_svm(
    rows: Floats,
    positive: Booleans,
    bounds: Floats,
    gamma: float,
    *,
    tolerance: float = DEFAULT_TOLERANCE,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> Solution:
    """Solve the soft-margin dual, where each row's bound is C times its weight.

    The rows must be finite, and each class needs a row with a bound above zero.
    """
    rows = np.ascontiguousarray(rows)
    kept, bounds = merge_rows(rows, positive, bounds)
    rows, labels = rows.take(kept, axis=0), np.where(positive[kept], 1.0, -1.0)
    lower, upper = np.minimum(labels * bounds, 0), np.maximum(labels * bounds, 0)
    centre = rows[:1024].mean(axis=0)  # they are shuffled, and any point among them will do

    points = kernel_units(rows, centre, gamma, np.float32)
    problem = _padded(points, np.zeros(len(rows)), lower, upper, labels)
    solver = _ShrinkingSolver(points, max_steps)
    if len(rows) >= _ROWS_WORTH_A_GUESS:
        solver.start_from_a_sample(problem)
    standing = solver.solve(problem, max(tolerance, _FINEST_SINGLE_TOLERANCE))
    coefficients = problem.coefficients[: len(rows)]

    if (
        tolerance < _FINEST_SINGLE_TOLERANCE
        or single_precision_error(points, coefficients) > tolerance
    ):
        points = kernel_units(rows, centre, gamma, np.float64)
        used = np.flatnonzero(coefficients)
        residuals = labels - kernel_sums(points, points[used], coefficients[used])
        problem = _padded(points, coefficients, lower, upper, residuals)
        solver = _ShrinkingSolver(points, solver.steps_left)
        standing = solver.solve(problem, tolerance)

    used = np.flatnonzero(problem.coefficients)
    return Solution(
        KernelExpansion(rows[used], problem.coefficients[used], _bias(problem, standing), gamma),
        support=kept[used],
        steps=max_steps - solver.steps_left,
        converged=standing.highest - standing.lowest <= tolerance,
    )


def _padded(points: Reals, *columns: Floats) -> DualProblem:
    padded = aligned_zeros((len(columns), -(-len(points) // WIDTH) * WIDTH), np.float64)
    for target, column in zip(padded, columns, strict=True):
        target[: len(points)] = column
    return DualProblem(points, as_tiles(points), *padded)


def _part(problem: DualProblem, rows: Integers, scale: float = 1) -> DualProblem:
    return _padded(
        problem.points.take(rows, axis=0),
        problem.coefficients[rows],
        scale * problem.lower[rows],
        scale * problem.upper[rows],
        problem.residuals[rows],
    )


def _sums(points: Reals, problem: DualProblem) -> Floats:
    used = np.flatnonzero(problem.coefficients)
    return kernel_sums(points, problem.points[used], problem.coefficients[used])


def _bias(problem: DualProblem, standing: Standing) -> float:
    free = (problem.lower < problem.coefficients) & (problem.coefficients < problem.upper)
    if free.any():
        return float(problem.residuals[free].mean())
    return (standing.highest + standing.lowest) / 2


class _ShrinkingSolver:
    """Solves the rows that can still move as a smaller problem, then checks the others again."""

    def __init__(self, points: Reals, steps_left: int) -> None:
        self.block = Block.empty(points.shape[1], points.dtype)
        self.scratch = make_scratch(points)
        self.steps_left = steps_left

    def solve(self, problem: DualProblem, tolerance: float) -> Standing:
        while True:
            standing = run_passes(problem, self.block, self.scratch, tolerance, self.steps_left)
            self.steps_left -= standing.steps
            if standing.highest - standing.lowest <= tolerance or self.steps_left <= 0:
                return standing
            movable = np.empty(len(problem.points), np.bool_)
            count = mark_movable(problem, standing.highest, standing.lowest, movable)
            if is_worth_shrinking(len(movable), count):
                self._solve_part(problem, movable, tolerance)

    def start_from_a_sample(self, problem: DualProblem) -> None:
        """Move a new problem close to its solution, by solving a sample with wider bounds.

        The rows that the sample's SVM judges worst start at their bounds. From zero, many rows
        would enter and leave again, each time at the cost of a pass over all rows.
        """
        points = problem.points
        labels = problem.residuals[: len(points)].copy()
        sampled = np.arange(0, len(points), _SAMPLE_STEP)
        if np.bincount(labels[sampled] > 0, minlength=2).min() < _FEWEST_SAMPLED_OF_A_CLASS:
            return
        sample = _part(problem, sampled, scale=_SAMPLE_STEP)
        self.solve(sample, _GUESS_TOLERANCE)
        margins, bounds = labels * _sums(points, sample), problem.upper - problem.lower
        total = min(
            np.abs(sample.coefficients).sum() / 2, problem.upper.sum(), -problem.lower.sum()
        )
        doubtful = np.empty(len(points), np.bool_)
        for label in 1, -1:  # both classes get the same total, as the dual demands
            rows = np.flatnonzero(labels == label)
            rows = rows[np.argsort(margins[rows])]
            left = total - (bounds[rows].cumsum() - bounds[rows])
            problem.coefficients[rows] = label * np.clip(left, 0, bounds[rows])
            doubtful[rows] = np.abs(left) <= _DOUBTFUL_SHARE * total + bounds[rows]
        inside, outside = np.flatnonzero(doubtful), np.flatnonzero(~doubtful)
        problem.residuals[inside] -= _sums(points[inside], problem)
        self._solve_only(problem, inside, _GUESS_TOLERANCE)
        problem.residuals[outside] -= _sums(points[outside], problem)

    def _solve_part(self, problem: DualProblem, movable: Booleans, tolerance: float) -> None:
        inside, outside = np.flatnonzero(movable), np.flatnonzero(~movable)
        changes = self._solve_only(problem, inside, tolerance)
        moved = np.flatnonzero(changes)
        problem.residuals[outside] -= kernel_sums(
            problem.points.take(outside, axis=0), problem.points[inside[moved]], changes[moved]
        )

    def _solve_only(self, problem: DualProblem, rows: Integers, tolerance: float) -> Floats:
        """Return the changes of these rows' coefficients. The others' residuals are left stale."""
        part, before = _part(problem, rows), problem.coefficients[rows]
        self.solve(part, tolerance)
        problem.coefficients[rows] = after = part.coefficients[: len(rows)]
        problem.residuals[rows] = part.residuals[: len(rows)]
        return after - before
