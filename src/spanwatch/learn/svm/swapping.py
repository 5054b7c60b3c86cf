"""Decision values with each group of features swapped for a stand-in's, all in one sweep.

The kernel is a product over the groups. The stand-in's factor is the same for every row, so it goes
into the coefficients, and the groups share the work on all the other factors.
"""

import numpy as np

from spanwatch.arrays import Booleans, Floats, Integers, Reals
from spanwatch.learn.compiling import compiled
from spanwatch.learn.lanes import WIDTH, filled, half_to_the, load, multiply_add, store
from spanwatch.learn.svm.kernel import KernelExpansion
from spanwatch.learn.tiles import aligned_zeros, as_tiles, distances_over


def swapped_decisions(
    expansion: KernelExpansion, rows: Floats, groups: Booleans, stand_ins: Floats
) -> Floats:
    """Return decision values as ``[group, stand-in, row]``.

    `groups` is ``[group, feature]``, and marks each feature in exactly one group.
    """
    shape = len(groups), len(stand_ins)
    if not len(expansion.vectors):
        return np.full((*shape, len(rows)), expansion.bias)
    if not (groups.sum(axis=0) == 1).all() or groups.shape[1:] != expansion.vectors.shape[1:]:
        raise ValueError("Each feature must be in one group.")  # compiled code checks no index
    sources, in_units = expansion.sources()
    squares = np.square(sources[:, None] - in_units(stand_ins))
    factors = np.exp2(-np.einsum("gf,vsf->vgs", groups, squares))
    weights = (expansion.coefficients[:, None, None] * factors).astype(sources.dtype, order="C")
    order, edges = groups.nonzero()[1], np.append(0, groups.sum(axis=1).cumsum())
    tiles = as_tiles(in_units(rows).take(order, axis=1))
    totals = aligned_zeros((len(tiles), *shape, WIDTH), sources.dtype)
    scratch = aligned_zeros((len(groups), WIDTH), sources.dtype)
    _add_sums(totals, tiles, sources.take(order, axis=1), weights, edges, scratch)
    sums = np.moveaxis(totals, 0, 2).reshape(*shape, -1)[..., : len(rows)]
    return sums.astype(np.float64) + expansion.bias


@compiled
def _add_sums(
    totals: Reals, tiles: Reals, sources: Reals, weights: Reals, edges: Integers, parts: Reals
) -> None:
    _, groups, stand_ins = weights.shape
    for tile in range(len(tiles)):
        for source in range(len(sources)):
            whole = filled(tiles, 0)
            for group in range(groups):
                part = distances_over(tiles, tile, sources, source, edges[group], edges[group + 1])
                store(parts, group * WIDTH, part)
                whole += part
            for group in range(groups):
                others = half_to_the(whole - load(parts, group * WIDTH))
                for stand_in in range(stand_ins):
                    place = ((tile * groups + group) * stand_ins + stand_in) * WIDTH
                    weight = weights[source, group, stand_in]
                    store(totals, place, multiply_add(others, weight, load(totals, place)))
