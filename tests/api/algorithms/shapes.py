"""Ordinary shapes on which a careless algorithm is quadratic.

Each takes about how many vertices to have, and gives its edges once each, as an array of pairs of
ids from 0. Loaded as directed, only `chain_of_cycles` and `small_components` have cycles.
"""

import numpy as np


def pairs(sources, targets):
    return np.column_stack([ends.ravel() for ends in np.broadcast_arrays(sources, targets)])


def long_path(size):
    return pairs(np.arange(size - 1), np.arange(1, size))


def small_components(size):
    """Triangles."""
    corners = np.arange(size - size % 3).reshape(-1, 3)
    return pairs(corners, np.roll(corners, -1, axis=1))


def chain_of_cycles(size):
    """Triangles, each with an edge to the next."""
    firsts = np.arange(3, size - 2, 3)
    return np.vstack([small_components(size), pairs(firsts - 1, firsts)])


def star(size):
    return pairs(0, np.arange(1, size))


def grid(size):
    side = round(size**0.5)
    cells = np.arange(side * side).reshape(side, side)
    return np.vstack([pairs(cells[:, :-1], cells[:, 1:]), pairs(cells[:-1], cells[1:])])


def huge_hub(size):
    """A sparse random graph, whose middle vertex is joined to every second one."""
    ends = np.random.default_rng(0).integers(0, size, (2 * size, 2))
    edges = np.sort(np.vstack([ends, pairs(size // 2, np.arange(0, size, 2))]), axis=1)
    return np.unique(edges[edges[:, 0] != edges[:, 1]], axis=0)


SHAPES = {
    shape.__name__: shape
    for shape in (long_path, chain_of_cycles, star, grid, small_components, huge_hub)
}
