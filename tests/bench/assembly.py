"""Builds large CSR matrices from random draws, on every core.

The blocks and their seeds are fixed, so a matrix does not depend on the number of cores.
"""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.sparse

BLOCKS = 64
PATTERN_SEED, WEIGHT_SEED = 1, 2


def in_parallel(work, items):
    """Threads are enough, as NumPy's loops release the interpreter's lock."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, items))


def block_bounds(count):
    return np.arange(BLOCKS + 1) * count // BLOCKS


def weighted(shape, offsets, columns):
    values, bounds = np.empty(len(columns), np.float32), block_bounds(len(columns))

    def fill(block):
        part = values[bounds[block] : bounds[block + 1]]
        np.random.default_rng([WEIGHT_SEED, block]).random(dtype=np.float32, out=part)
        np.subtract(1, part, out=part)

    in_parallel(fill, range(BLOCKS))
    indices = (array.astype(np.int32, copy=False) for array in (columns, offsets))
    return scipy.sparse.csr_array((values, *indices), shape)


def from_rows(shape, draw):
    """`draw(rows, random)` gives the rows and columns of entries in a block of rows."""
    return from_keys(shape, lambda block: keys_of(*draw_block(draw, shape[0], block)))


def from_edges(size, draw):
    """A symmetric pattern with no loops. `draw(numbers, random)` gives the ends of any edges."""

    def draw_and_deal(block):
        sources, targets = draw_block(draw, size, block)
        both_ways = np.append(keys_of(sources, targets), keys_of(targets, sources))
        keys = np.sort(both_ways[np.tile(sources != targets, 2)])
        return np.split(keys, np.searchsorted(keys, block_bounds(size)[1:-1] << 32))

    hands = in_parallel(draw_and_deal, range(BLOCKS))
    return from_keys((size, size), lambda block: np.concatenate([hand[block] for hand in hands]))


def draw_block(draw, count, block):
    numbers = np.arange(*block_bounds(count)[block : block + 2])
    return draw(numbers, np.random.default_rng([PATTERN_SEED, block]))


def keys_of(rows, columns):
    return rows.astype(np.int64, copy=False) << 32 | columns


def from_keys(shape, keys_in):
    """`keys_in(block)` gives a block of rows' entries, in any order and with repeats."""
    bounds = block_bounds(shape[0])

    def compress(block):
        keys = np.sort(keys_in(block))
        keys = keys[np.diff(keys, prepend=-1) != 0]
        first, end = bounds[block : block + 2]
        return np.bincount((keys >> 32) - first, minlength=end - first), keys.astype(np.int32)

    lengths, columns = zip(*in_parallel(compress, range(BLOCKS)), strict=True)
    return weighted(shape, np.concatenate([[0], *lengths]).cumsum(), np.concatenate(columns))
