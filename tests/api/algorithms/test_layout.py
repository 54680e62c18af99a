"""Layouts: they keep neighbours near, balance ForceAtlas2's forces, and follow the seed."""

import networkx as nx
import numpy as np
import pytest
import scipy.spatial

from .planted import planted, share_nearest_to_own
from .subject import edge_list


def positions_of(graph, **fields):
    return np.reshape(graph.result("layout", **fields)["values"], (-1, 2))


def test_every_vertex_has_a_place_of_its_own(graph, twin):
    result = graph.result("layout", iterations=30)
    assert result["rows"] == [vertex for vertex in twin for _ in range(2)]
    assert result["cols"] == [0, 1] * len(twin)
    positions = np.reshape(result["values"], (-1, 2))
    assert len(np.unique(positions, axis=0)) == len(twin)
    assert np.abs(positions).max(initial=0) == (1 if twin else 0)


@pytest.mark.kernels
def test_the_seed_decides(graph):
    graph.load(edge_list((0, leaf) for leaf in range(1, 80)))
    first, again, other = (positions_of(graph, iterations=3, seed=seed) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other, atol=0.1)


def test_planted_groups_lie_together(graph):
    edges, groups = planted(1600, 40, 8)
    graph.create(edges=edges.tolist(), directed=False)
    assert share_nearest_to_own(positions_of(graph, iterations=100), groups) > 0.9


def test_the_forces_balance(graph):
    """The exact forces of every pair, at the scale that suits them best."""
    peer = graph.mirror(nx.gnm_random_graph(150, 400, seed=1))
    places = positions_of(graph, iterations=400) @ [1, 1j]
    adjacent = nx.to_numpy_array(peer)
    masses = adjacent.sum(axis=1) + 1
    apart = places[:, None] - places + np.eye(len(peer))
    distances = np.abs(apart)
    push = 2 * masses * ((1 - np.eye(len(peer))) * apart / distances**2 @ masses)

    def imbalance(scale):
        pull = (adjacent * np.log1p(scale * distances) * apart / distances).sum(axis=1)
        gravity = masses * places / np.abs(places)
        return np.abs(push / scale - pull - gravity).sum() / np.abs(push / scale).sum()

    assert min(map(imbalance, np.geomspace(100, 10_000, 200))) < 0.15


def test_neighbours_are_near_in_any_shape(graph, shape):
    edges = shape(300)
    graph.load(edge_list(edges), directed=False)
    ids, ends = np.unique(edges, return_inverse=True)
    positions = positions_of(graph, iterations=60)
    assert len(np.unique(positions, axis=0)) == len(ids)
    lengths = np.linalg.norm(np.subtract(*positions[ends.reshape(-1, 2).T]), axis=1)
    assert lengths.mean() < 0.8 * scipy.spatial.distance.pdist(positions).mean()
