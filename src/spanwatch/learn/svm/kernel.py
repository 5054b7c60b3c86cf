"""Sums of Gaussian kernel values, which are the whole cost of both fitting and predicting.

Points are centred and scaled so that the kernel is ``2 ** -|a - b|**2``.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import DTypeLike

from spanwatch.arrays import Floats, Reals
from spanwatch.learn.compiling import compiled
from spanwatch.learn.lanes import (
    WIDTH,
    filled,
    half_to_the,
    load,
    multiply_add,
    store,
    to_double,
)
from spanwatch.learn.tiles import aligned_zeros, as_tiles, squared_distances
from spanwatch.parallel import map_jobs

_SOURCES_PER_FLUSH = 32  # single-precision sums drift if they run longer
_SOURCES_PER_SWEEP = 512  # these stay in the first-level cache while the tiles go by
_VALUES_PER_JOB = 20_000_000  # a few milliseconds: worth a thread
_ROWS_PER_JOB = 65_536  # bounds the memory that a prediction needs
_FARTHEST = 1e15  # its square still fits single precision


def kernel_units(rows: Floats, centre: Floats, gamma: float, dtype: DTypeLike) -> Reals:
    """Return `rows` moved and scaled so that the kernel becomes ``2 ** -|a - b|**2``."""
    scaled = (rows - centre) * math.sqrt(gamma / math.log(2))
    points: Reals = np.clip(scaled, -_FARTHEST, _FARTHEST, out=scaled).astype(dtype, order="C")
    return points


def room_for_distances(dtype: DTypeLike) -> Reals:
    """Allocate the room that `add_kernel_sums` works in."""
    return aligned_zeros((_SOURCES_PER_FLUSH, WIDTH), dtype)


@compiled
def add_kernel_sums(
    totals: Floats, tiles: Reals, sources: Reals, weights: Reals, distances: Reals
) -> None:
    """Add ``sum(weight * kernel(target, source))`` to each target's total."""
    for sweep in range(0, len(sources), _SOURCES_PER_SWEEP):
        sweep_end = min(sweep + _SOURCES_PER_SWEEP, len(sources))
        for tile in range(len(tiles)):
            for first in range(sweep, sweep_end, _SOURCES_PER_FLUSH):
                count = min(_SOURCES_PER_FLUSH, sweep_end - first)
                # Two short loops keep their values in registers, where one long loop cannot.
                for each in range(count):
                    store(
                        distances,
                        each * WIDTH,
                        squared_distances(tiles, tile, sources, first + each),
                    )
                recent = filled(tiles, 0)
                for each in range(count):
                    values = half_to_the(load(distances, each * WIDTH))
                    recent = multiply_add(values, weights[first + each], recent)
                store(totals, tile * WIDTH, load(totals, tile * WIDTH) + to_double(recent))


def kernel_sums(targets: Reals, sources: Reals, weights: Floats) -> Floats:
    """Return ``sum(weight * kernel(target, source))`` for each target, both in kernel units."""
    tiles = as_tiles(targets)
    totals = np.zeros(len(tiles) * WIDTH)
    room = room_for_distances(sources.dtype)
    add_kernel_sums(totals, tiles, sources, weights.astype(sources.dtype), room)
    return totals[: len(targets)]


def single_precision_error(points: Reals, weights: Floats) -> float:
    """Estimate the largest error of a kernel sum over `points` in single precision.

    Rounding errors add like a random walk, and rounding a far point's place shifts its kernel.
    """
    reach = 1 + float(np.abs(points).max(initial=0)) / 8
    return 2.0**-22 * reach * math.sqrt(np.square(weights).sum())


@dataclass(frozen=True)
class KernelExpansion:
    """A fitted decision function, ``bias + sum(coefficient * exp(-gamma * |row - vector|**2))``."""

    vectors: Floats
    coefficients: Floats
    bias: float
    gamma: float

    def __post_init__(self) -> None:
        if self.vectors.ndim != 2 or self.coefficients.shape != self.vectors.shape[:1]:
            raise ValueError("Each vector needs one coefficient.")  # compiled code checks no index

    def __call__(self, rows: Floats, threads: int | None = None) -> Floats:
        """Return each row's decision value, which depends on no other row and on no thread."""
        if not len(self.vectors) or not len(rows):
            return np.full(len(rows), self.bias)
        if rows.shape[1:] != self.vectors.shape[1:]:
            raise ValueError(f"Expected {self.vectors.shape[1]} features, got {rows.shape[1]}.")
        sources, in_units = self.sources()
        size = min(_ROWS_PER_JOB, max(_VALUES_PER_JOB // len(sources) // WIDTH, 16) * WIDTH)

        def decide(start: int) -> Floats:
            return kernel_sums(in_units(rows[start : start + size]), sources, self.coefficients)

        sums = map_jobs(decide, range(0, len(rows), size), threads=threads)
        return np.concatenate(sums) + self.bias

    def sources(self) -> tuple[Reals, Callable[[Floats], Reals]]:
        """Return the vectors in kernel units, as precise as needed, and the way to those units."""
        in_units = partial(kernel_units, centre=self.vectors.mean(axis=0), gamma=self.gamma)
        sources = in_units(self.vectors, dtype=np.float32)
        if single_precision_error(sources, self.coefficients) > 0.01:  # of a margin of 1
            sources = in_units(self.vectors, dtype=np.float64)
        return sources, partial(in_units, dtype=sources.dtype)
