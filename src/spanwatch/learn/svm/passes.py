"""The outer solver: choose a working set, optimise it, and update every row's residual."""

from typing import NamedTuple

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled, step
from spanwatch.learn.lanes import WIDTH, filled, greatest, load, store, where_greater
from spanwatch.learn.svm.block import BLOCK_SIZE, Block, optimise_block, update_bars
from spanwatch.learn.svm.kernel import add_kernel_sums, room_for_distances

_BUCKETS = 2 * WIDTH
_BLOCK_GAP_SHARE = 0.1  # solving a block further is wasted: the other rows will disturb it
_PASSES_PER_CALL = 256  # Python must get a turn, to hear Ctrl-C
_LANE_NUMBERS = np.arange(WIDTH, dtype=np.float64)


class DualProblem(NamedTuple):
    """The SVM's dual, padded to whole tiles with rows that cannot move."""

    points: Reals
    tiles: Reals
    coefficients: Floats
    lower: Floats
    upper: Floats
    residuals: Floats


class Violators(NamedTuple):
    """Each bucket's worst row among those that can rise, and among those that can fall."""

    highest: Floats
    highest_rows: Floats
    lowest: Floats
    lowest_rows: Floats


class Scratch(NamedTuple):
    """Room that the passes work in."""

    violators: Violators
    last_rows: Integers
    changes: Reals
    distances: Reals
    admitted: Booleans
    movable: Booleans


def make_scratch(points: Reals) -> Scratch:
    """Allocate the room for a problem on `points`, or on any part of them."""
    return Scratch(
        violators=Violators(*np.zeros((4, _BUCKETS))),
        last_rows=np.zeros(BLOCK_SIZE, np.int64),
        changes=np.zeros(BLOCK_SIZE, points.dtype),
        distances=room_for_distances(points.dtype),
        admitted=np.zeros(len(points), np.bool_),
        movable=np.zeros(len(points), np.bool_),
    )


class Standing(NamedTuple):
    """Where a run of passes ended. The KKT gap is ``highest - lowest``."""

    highest: float
    lowest: float
    steps: int


@step
def _find_violators(problem: DualProblem, violators: Violators) -> tuple[float, float]:
    """Fill the interleaved buckets without sorting; return the extreme residuals of all."""
    highest_of_all, lowest_of_all = -np.inf, np.inf
    for bucket in range(0, _BUCKETS, WIDTH):
        highest, lowest = filled(problem.residuals, -np.inf), filled(problem.residuals, np.inf)
        highest_rows = lowest_rows = filled(problem.residuals, 0)
        for start in range(bucket, len(problem.residuals), _BUCKETS):
            residuals = load(problem.residuals, start)
            coefficients = load(problem.coefficients, start)
            rising = where_greater(load(problem.upper, start), coefficients, residuals, -np.inf)
            falling = where_greater(coefficients, load(problem.lower, start), residuals, np.inf)
            highest_rows = where_greater(rising, highest, start, highest_rows)
            highest = where_greater(rising, highest, rising, highest)
            lowest_rows = where_greater(lowest, falling, start, lowest_rows)
            lowest = where_greater(lowest, falling, falling, lowest)
        store(violators.highest, bucket, highest)
        store(violators.highest_rows, bucket, highest_rows + load(_LANE_NUMBERS, 0))
        store(violators.lowest, bucket, lowest)
        store(violators.lowest_rows, bucket, lowest_rows + load(_LANE_NUMBERS, 0))
        highest_of_all = max(highest_of_all, greatest(highest))
        lowest_of_all = min(lowest_of_all, -greatest(0 - lowest))
    return highest_of_all, lowest_of_all


@compiled
def mark_movable(problem: DualProblem, highest: float, lowest: float, movable: Booleans) -> int:
    """Mark the rows that are in a violating pair, and count them."""
    count = 0
    for row in range(len(problem.points)):
        residual, coefficient = problem.residuals[row], problem.coefficients[row]
        rises = (coefficient < problem.upper[row]) & (residual >= lowest)
        falls = (coefficient > problem.lower[row]) & (residual <= highest)
        movable[row] = rises | falls
        count += rises | falls
    return count


@compiled
def is_worth_shrinking(rows: int, movable: int) -> bool:
    """Tell whether copying the movable rows into a smaller problem would pay."""
    return rows > BLOCK_SIZE and movable < 0.6 * rows


@step
def _admit(rows: Integers, size: int, row: int, admitted: Booleans) -> int:
    if size == BLOCK_SIZE or admitted[row]:
        return size
    rows[size] = row
    admitted[row] = True
    return size + 1


@step
def _choose_working_set(
    problem: DualProblem, violators: Violators, rows: Integers, last: Integers, admitted: Booleans
) -> int:
    """Take the new violators, then the last set's rows, free ones first; return the set's size."""
    size = 0
    # Rising and falling rows alternate, so that single-precision sums of their changes stay small.
    for bucket in range(_BUCKETS):
        if violators.highest[bucket] > -np.inf:
            size = _admit(rows, size, int(violators.highest_rows[bucket]), admitted)
        if violators.lowest[bucket] < np.inf:
            size = _admit(rows, size, int(violators.lowest_rows[bucket]), admitted)
    for row in last:
        if problem.lower[row] < problem.coefficients[row] < problem.upper[row]:
            size = _admit(rows, size, row, admitted)
    for row in last:
        size = _admit(rows, size, row, admitted)
    for place in range(size):
        admitted[rows[place]] = False
    return size


@step
def _load_block(problem: DualProblem, block: Block, size: int, level: float) -> None:
    for place in range(size):
        row = block.rows[place]
        for feature in range(block.points.shape[1]):
            value = problem.points[row, feature]
            block.points[place, feature] = value
            block.tiles[place // WIDTH, feature, place % WIDTH] = value
        block.coefficients[place] = problem.coefficients[row]
        block.lower[place] = problem.lower[row]
        block.upper[place] = problem.upper[row]
        # Only differences matter, and they keep more digits near zero.
        block.residuals[place] = problem.residuals[row] - level
        block.kernel_known[place] = False
        update_bars(block, place)
    for place in range(size, BLOCK_SIZE):
        block.rise_bar[place], block.fall_bar[place] = -np.inf, np.inf


@step
def _collect_changes(problem: DualProblem, block: Block, size: int, changes: Reals) -> int:
    """Copy back the coefficients, and gather the moved rows at the front of the block's points."""
    moved = 0
    for place in range(size):
        row = block.rows[place]
        if block.coefficients[place] != problem.coefficients[row]:
            changes[moved] = problem.coefficients[row] - block.coefficients[place]
            problem.coefficients[row] = block.coefficients[place]
            for feature in range(block.points.shape[1]):
                block.points[moved, feature] = block.points[place, feature]
            moved += 1
    return moved


@compiled
def run_passes(
    problem: DualProblem, block: Block, scratch: Scratch, tolerance: float, steps_left: int
) -> Standing:
    """Optimise blocks of violators until the gap closes or the problem is worth shrinking."""
    steps = size = passes = 0
    while True:
        highest, lowest = _find_violators(problem, scratch.violators)
        if highest - lowest <= tolerance or steps >= steps_left or passes == _PASSES_PER_CALL:
            return Standing(highest, lowest, steps)
        movable = mark_movable(problem, highest, lowest, scratch.movable)
        if passes and is_worth_shrinking(len(problem.points), movable):
            return Standing(highest, lowest, steps)
        for place in range(size):
            scratch.last_rows[place] = block.rows[place]
        last = scratch.last_rows[:size]
        size = _choose_working_set(problem, scratch.violators, block.rows, last, scratch.admitted)
        _load_block(problem, block, size, (highest + lowest) / 2)
        block_tolerance = max(tolerance / 2, _BLOCK_GAP_SHARE * (highest - lowest))
        steps += max(1, optimise_block(block, size, block_tolerance, steps_left - steps))
        moved = _collect_changes(problem, block, size, scratch.changes)
        add_kernel_sums(
            problem.residuals,
            problem.tiles,
            block.points[:moved],
            scratch.changes,
            scratch.distances,
        )
        passes += 1
