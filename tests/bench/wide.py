"""The wide set: seeded matrices of the kinds that people bring. `make(name)` gives one."""

import os
from functools import partial
from pathlib import Path

import numpy as np
import scipy.sparse

from .assembly import from_edges, from_rows, in_parallel, weighted
from .corpus import REAL_FILES, read_pattern

COPIED_ENTRIES = 40_000_000
UNKNOWNS = 3  # At each point of a finite-element mesh.


def fem(width, shrink):
    """Each point of a periodic cube is joined to the 27 around it, itself included."""
    width = max(width >> shrink // 3, 3)
    around = np.sort((np.arange(width)[:, None] + [-1, 0, 1]) % width).astype(np.int32)
    in_plane = (around[:, None, :, None] * width + around[None, :, None, :]).reshape(-1, 1, 9)
    columns = np.empty((width, width**2, UNKNOWNS, 27 * UNKNOWNS), np.int32)

    def fill_plane(z):
        points = (around[z, :, None] * width**2 + in_plane).reshape(-1, 27, 1)
        columns[z] = (points * UNKNOWNS + np.arange(UNKNOWNS)).reshape(-1, 1, 27 * UNKNOWNS)

    in_parallel(fill_plane, range(width))
    size = UNKNOWNS * width**3
    return weighted((size, size), np.arange(size + 1) * 27 * UNKNOWNS, columns.ravel())


def web(shrink):
    """Log-normal row lengths. A column is its row plus or minus a heavy-tailed distance."""
    size = 2**21 >> shrink

    def draw(rows, random):
        rows = np.repeat(rows, np.ceil(random.lognormal(2.62, 1.1, len(rows))).astype(int))
        distances = np.ceil(np.minimum(32 * random.pareto(0.75, len(rows)), size)).astype(int)
        return rows, (rows + distances * random.choice([-1, 1], len(rows))) % size

    return from_rows((size, size), draw)


def long_rows(shrink):
    """About 2,400 random columns of 16,384 in each row, once repeats are gone."""
    size = 2**14 >> shrink // 2

    def draw(rows, random):
        rows = np.repeat(rows, random.poisson(0.158 * size, len(rows)))
        return rows, random.integers(size, size=len(rows))

    return from_rows((size, size), draw)


def road(shrink):
    """A lattice with 60% of its streets, numbered district by district."""
    width = 4096 >> shrink // 2
    district = min(64, width)

    def number(y, x):
        which = y // district * (width // district) + x // district
        return (which * district + y % district) * district + x % district

    def draw(junctions, random):
        y, x = np.divmod(junctions, width)
        east = (random.random(len(x)) < 0.6) & (x + 1 < width)
        south = (random.random(len(x)) < 0.6) & (y + 1 < width)
        here = number(y, x)
        there = [number(y[east], x[east] + 1), number(y[south] + 1, x[south])]
        return np.concatenate([here[east], here[south]]), np.concatenate(there)

    return from_edges(width**2, draw)


def banded(shrink):
    """The diagonal, and about 40 random columns within 2,000 of it."""
    size = 2**20 >> shrink

    def draw(diagonal, random):
        rows = np.repeat(diagonal, random.poisson(40, len(diagonal)))
        columns = rows + random.integers(-2000, 2001, len(rows))
        inside = (columns >= 0) & (columns < size)
        return np.append(rows[inside], diagonal), np.append(columns[inside], diagonal)

    return from_rows((size, size), draw)


def tall(shrink):
    """Users by items: about 10 to a row, with the popular items scattered among the rest."""
    users, items = 2**22 >> shrink, 2**17 >> shrink
    by_popularity = np.random.default_rng(1).permutation(items)

    def draw(rows, random):
        rows = np.repeat(rows, random.geometric(0.1, len(rows)))
        return rows, by_popularity[(items * random.random(len(rows)) ** 3).astype(int)]

    return from_rows((users, items), draw)


def planted(shrink):
    """Groups of 256, edge factor 16, a fifth of the edges between groups, and shuffled ids."""
    size, group = 2**22 >> shrink, 256
    ids = np.random.default_rng(1).permutation(size).astype(np.int32)

    def draw(vertices, random):
        sources = np.repeat(vertices, 16)
        anywhere = random.integers(size, size=len(sources))
        at_home = sources // group * group + anywhere % group
        targets = np.where(random.random(len(sources)) < 0.2, anywhere, at_home)
        return ids[sources], ids[targets]

    return from_edges(size, draw)


def repeated(pattern, shrink):
    """Copies of a pattern down the diagonal."""
    size = pattern.shape[0]
    copies = np.arange(-(-(COPIED_ENTRIES >> shrink) // pattern.nnz), dtype=np.int32)[:, None]
    offsets = np.append(0, copies * pattern.nnz + pattern.indptr[1:])
    columns = (copies * size + pattern.indices).ravel()
    return weighted((len(copies) * size,) * 2, offsets, columns)


SYNTHETIC = {
    "fem56": partial(fem, 56),
    "fem80": partial(fem, 80),
    "web21": web,
    "long-rows": long_rows,
    "road": road,
    "banded": banded,
    "tall": tall,
    "planted22": planted,
}
NAMES = [*SYNTHETIC, *REAL_FILES]


def make(name, shrink=0, corpus=None) -> scipy.sparse.csr_array:
    """With sorted 32-bit indices and fp32 weights in (0, 1]. `shrink` halves it about that often.

    The public graphs come from `corpus`, or from SPARSED_CORPUS.
    """
    if name in SYNTHETIC:
        return SYNTHETIC[name](shrink)
    return repeated(read_pattern(Path(corpus or os.environ["SPARSED_CORPUS"]), name), shrink)
