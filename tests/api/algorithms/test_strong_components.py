"""Strong components, held to SciPy."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
from scipy.sparse import csgraph

from .shapes import chain_of_cycles, small_components
from .subject import edge_list, keyed

VERTICES = 600
STEPS = np.arange(VERTICES - 1)


def scattered(generator, edges):
    return generator.integers(0, VERTICES, (2, edges))


def with_hubs(generator):
    spokes = generator.choice(VERTICES, 550, replace=False)
    return np.hstack(
        [scattered(generator, 300), [np.full(550, 7), spokes], [spokes[:40], STEPS[:40]]]
    )


SHAPES = {
    "sparse": lambda generator: scattered(generator, 700),
    "dense": lambda generator: scattered(generator, 3000),
    "acyclic": lambda generator: np.sort(scattered(generator, 3000), axis=0),
    "hubs": with_hubs,
    "one cycle": lambda _: np.hstack([[STEPS, STEPS + 1], [[VERTICES - 1], [0]]]),
    "a chain of pairs": lambda _: np.hstack([[STEPS, STEPS + 1], [STEPS[::2] + 1, STEPS[::2]]]),
}


@pytest.mark.kernels
@pytest.mark.parametrize("shape", SHAPES)
def test_each_vertex_gets_the_smallest_id_of_its_component(graph, shape):
    ends = SHAPES[shape](np.random.default_rng(1))
    ids, positions = np.unique(ends, return_inverse=True)
    matrix = sp.csr_array((np.ones(ends.shape[1]), positions.reshape(2, -1)), (len(ids), len(ids)))
    count, parts = csgraph.connected_components(matrix, connection="strong")
    _, smallest, sizes = np.unique(parts, return_index=True, return_counts=True)

    graph.create(edges=np.unique(ends.T, axis=0).tolist(), directed=True)
    result = graph.result("components", strong=True)
    assert keyed(result) == dict(zip(ids.tolist(), ids[smallest[parts]].tolist(), strict=True))
    assert (result["components"], result["largest"]) == (count, sizes.max())


def test_an_undirected_graphs_components_are_strong(graph):
    graph.create(edges=[[1, 2], [2, 3], [4, 5]], directed=False)
    assert graph.values("components", strong=True) == {1: 1, 2: 1, 3: 1, 4: 4, 5: 4}


def test_twins(graph, twin):
    parts = nx.strongly_connected_components(twin.to_directed())
    wanted = {vertex: min(part) for part in parts for vertex in part}
    assert graph.values("components", strong=True) == wanted


@pytest.mark.kernels
def test_many_components_are_left_to_the_host_only_if_deep(graph, backend):
    for make, finisher in [(small_components, "key_spreading"), (chain_of_cycles, "host_tarjan")]:
        graph.load(edge_list(make(9000)), directed=True)
        job = graph.job("components", strong=True)
        assert keyed(job["result"]) == {vertex: vertex - vertex % 3 for vertex in range(9000)}
        assert job["placement"]["kernel"].endswith(finisher if backend == "gpu" else "host_tarjan")
