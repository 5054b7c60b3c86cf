"""The inner solver: second-order SMO on a working set small enough to stay in cache.

Coefficients are signed (label times alpha) and boxed. A row's residual is its label less its
kernel sum. At the optimum no row that can rise has a greater residual than a row that can fall.
The pair to move is chosen as by Fan, Chen and Lin, JMLR 6 (2005).
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import step
from spanwatch.learn.lanes import (
    WIDTH,
    Lanes,
    filled,
    greatest,
    half_to_the,
    load,
    multiply_add,
    store,
    where_greater,
)
from spanwatch.learn.tiles import aligned_zeros, squared_distances

BLOCK_SIZE = 512
_LEAST_CURVATURE = 1e-12  # two rows at one place have none
_STEPS_PER_BLOCK = 8 * BLOCK_SIZE


class Block(NamedTuple):
    """A copy of the working set's rows. Unused places can neither rise nor fall."""

    rows: Integers
    points: Reals
    tiles: Reals
    coefficients: Floats
    lower: Floats
    upper: Floats
    residuals: Reals
    rise_bar: Reals
    """Added to the residual: zero where the coefficient can rise, else minus infinity."""
    fall_bar: Reals
    """Added to the residual: zero where the coefficient can fall, else infinity."""
    kernel: Reals
    kernel_known: Booleans
    places: Reals

    @classmethod
    def empty(cls, features: int, dtype: DTypeLike) -> Self:
        """Allocate a block for points of this width and precision."""
        residuals, rise_bar, fall_bar, places = aligned_zeros((4, BLOCK_SIZE), dtype)
        places[:] = np.arange(BLOCK_SIZE)
        coefficients, lower, upper = np.zeros((3, BLOCK_SIZE))
        return cls(
            rows=np.zeros(BLOCK_SIZE, np.int64),
            points=aligned_zeros((BLOCK_SIZE, features), dtype),
            tiles=aligned_zeros((BLOCK_SIZE // WIDTH, features, WIDTH), dtype),
            coefficients=coefficients,
            lower=lower,
            upper=upper,
            residuals=residuals,
            rise_bar=rise_bar,
            fall_bar=fall_bar,
            kernel=aligned_zeros((BLOCK_SIZE, BLOCK_SIZE), dtype),
            kernel_known=np.zeros(BLOCK_SIZE, np.bool_),
            places=places,
        )


@step
def update_bars(block: Block, place: int) -> None:
    """Record which ways one coefficient can still move."""
    block.rise_bar[place] = 0 if block.coefficients[place] < block.upper[place] else -np.inf
    block.fall_bar[place] = 0 if block.coefficients[place] > block.lower[place] else np.inf


@step
def _compute_kernel_row(block: Block, size: int, place: int) -> None:
    if not block.kernel_known[place]:
        block.kernel_known[place] = True
        for start in range(0, size, WIDTH):
            distances = squared_distances(block.tiles, start // WIDTH, block.points, place)
            store(block.kernel, place * BLOCK_SIZE + start, half_to_the(distances))


@step
def _place_of_greatest(values: Lanes, places: Lanes) -> int:
    return int(greatest(where_greater(greatest(values), values, -1, places)))


@step
def _choose_rising(block: Block, size: int) -> int:
    """Return the row that can rise and has the greatest residual, or -1."""
    best, places = filled(block.residuals, -np.inf), filled(block.residuals, -1)
    for start in range(0, size, WIDTH):
        residuals = load(block.residuals, start) + load(block.rise_bar, start)
        places = where_greater(residuals, best, load(block.places, start), places)
        best = where_greater(residuals, best, residuals, best)
    return _place_of_greatest(best, places)


@step
def _choose_falling(block: Block, size: int, rising: int) -> tuple[int, float]:
    """Return the partner that gains most with `rising`, or -1, and the block's KKT gap."""
    best = widest = filled(block.residuals, 0)
    places = filled(block.residuals, -1)
    for start in range(0, size, WIDTH):
        gaps = block.residuals[rising] - load(block.residuals, start) - load(block.fall_bar, start)
        gaps = where_greater(gaps, 0, gaps, 0)
        curvatures = 1 - load(block.kernel, rising * BLOCK_SIZE + start)
        gains = gaps * gaps / (curvatures + _LEAST_CURVATURE)
        places = where_greater(gains, best, load(block.places, start), places)
        best = where_greater(gains, best, gains, best)
        widest = where_greater(gaps, widest, gaps, widest)
    return _place_of_greatest(best, places), greatest(widest)


@step
def _move_pair(block: Block, size: int, rising: int, falling: int) -> None:
    coefficients = block.coefficients
    curvature = 2 * (1 - block.kernel[rising, falling] + _LEAST_CURVATURE)
    headroom = block.upper[rising] - coefficients[rising]
    footroom = coefficients[falling] - block.lower[falling]
    move = min((block.residuals[rising] - block.residuals[falling]) / curvature, headroom, footroom)
    # A coefficient must land on its bound exactly, or it would count as free.
    coefficients[rising] = block.upper[rising] if move == headroom else coefficients[rising] + move
    coefficients[falling] = (
        block.lower[falling] if move == footroom else coefficients[falling] - move
    )
    update_bars(block, rising)
    update_bars(block, falling)
    for start in range(0, size, WIDTH):
        effect = load(block.kernel, falling * BLOCK_SIZE + start) - load(
            block.kernel, rising * BLOCK_SIZE + start
        )
        store(block.residuals, start, multiply_add(effect, move, load(block.residuals, start)))


@step
def optimise_block(block: Block, size: int, tolerance: float, steps_left: int) -> int:
    """Move pairs until the block's KKT gap is within `tolerance`; return the steps taken."""
    limit = min(steps_left, _STEPS_PER_BLOCK)
    for steps in range(limit):
        rising = _choose_rising(block, size)
        if rising < 0:
            return steps
        _compute_kernel_row(block, size, rising)
        falling, gap = _choose_falling(block, size, rising)
        if falling < 0 or gap <= tolerance:
            return steps
        _compute_kernel_row(block, size, falling)
        _move_pair(block, size, rising, falling)
    return limit
