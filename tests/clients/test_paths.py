"""Walks, samples and lists of paths as NumPy arrays."""

import numpy as np
import pytest

TAIL = [(10, 20), (20, 30), (30, 10), (40, 50)]


@pytest.fixture
def tail(client):
    return client.load("tail", "".join(f"{u} {v}\n" for u, v in TAIL).encode(), directed=True)


@pytest.mark.parametrize("keep", [None, False])
def test_walks_are_rows_of_ids(tail, keep):
    walks = tail.random_walks(np.array([40, 20]), length=3, keep=keep)
    assert walks.to_numpy().tolist() == [[40, 50, -1, -1], [20, 30, 10, 20]]
    assert [walk.tolist() for walk in walks.to_paths()] == [[40, 50], [20, 30, 10, 20]]


def test_paths_of_text_ids(client):
    graph = client.load("names", b"ann bob\nbob cat\n", directed=True)
    walks = graph.random_walks(["bob", "ann"], length=2)
    assert walks.to_numpy().tolist() == [["bob", "cat", ""], ["ann", "bob", "cat"]]
    assert [path.tolist() for path in graph.paths("ann", "cat").to_paths()] == [
        ["ann", "bob", "cat"]
    ]
    assert graph.cycles().to_paths() == [] and graph.cycles().to_numpy().size == 0
    nodes, edge_index = graph.sample(["bob"], [1]).to_edge_index(["bob"])
    assert (nodes.tolist(), edge_index.tolist()) == (["bob", "cat"], [[0], [1]])


def test_a_sample_is_an_edge_index(tail):
    sources = np.array([40, 30])
    nodes, edge_index = tail.sample(sources, [2, 2], direction="in").to_edge_index(sources)
    assert nodes.tolist() == [40, 30, 10, 20] and edge_index.dtype == np.int64
    assert nodes[edge_index].T.tolist() == [[10, 20], [20, 30]]
    nodes, edge_index = tail.sample([50], [2]).to_edge_index()
    assert (nodes.size, edge_index.shape) == (0, (2, 0))
