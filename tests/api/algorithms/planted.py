"""Graphs with planted groups, which communities and layouts should find again."""

import numpy as np
import scipy.spatial


def planted(vertices, group_size=256, edge_factor=16, seed=1):
    """Edges with a fifth of them between groups, and each vertex's group. The ids are shuffled."""
    generator = np.random.default_rng(seed)
    count = vertices * edge_factor
    sources = generator.integers(0, vertices, count, np.int32)
    firsts = sources - sources % group_size
    near = firsts + generator.integers(0, np.minimum(group_size, vertices - firsts), dtype=np.int32)
    far = generator.integers(0, vertices, count, np.int32)
    targets = np.where(generator.random(count, np.float32) < 0.2, far, near)
    ids = generator.permutation(vertices).astype(np.int32)
    edges = ids[np.column_stack([sources, targets])[sources != targets]]
    return edges, np.argsort(ids) // group_size


def share_nearest_to_own(positions, groups):
    """The part of the vertices whose nearest other is of their own group."""
    two_nearest = scipy.spatial.KDTree(positions).query(positions, 2)[1]
    return (groups[two_nearest] == groups[:, None]).all(axis=1).mean()
