"""Walks whose phases are taken by one thread or block, by all of them, and by each in turn."""

import io

import numpy as np
import pytest
import scipy.sparse as sp
from harness import Daemon
from scipy.sparse import csgraph

from .subject import Subject


def as_npz(matrix):
    file = io.BytesIO()
    sp.save_npz(file, sp.csr_array(matrix), compressed=False)
    return file.getvalue()


def beads(generator, count, size, degree, string):
    """Dense clusters, each joined to the next by a path."""
    stride = size + string
    inside = generator.integers(0, size, (2, count, size * degree))
    inside += stride * np.arange(count)[:, None]
    steps = (stride * np.arange(count)[:, None] + np.arange(size - 1, stride)).ravel()[:-1]
    rows, cols = np.hstack([inside.reshape(2, -1), [steps, steps + 1]])
    weights = generator.integers(1, 64, len(rows)) / 8
    matrix = sp.csr_array((weights, (rows, cols)), (count * stride, count * stride))
    return matrix.maximum(matrix.T)


def check_searches(graph, matrix):
    hops = csgraph.dijkstra(matrix, indices=0, unweighted=True)
    distances = csgraph.dijkstra(matrix, indices=0)
    for op, wanted in [("bfs", hops), ("sssp", distances)]:
        result = graph.result(op, source=0)
        np.testing.assert_array_equal(result["ids"], np.flatnonzero(np.isfinite(wanted)))
        np.testing.assert_array_equal(result["values"], wanted[np.isfinite(wanted)])


@pytest.mark.kernels
def test_a_frontier_that_swells_and_shrinks(graph):
    matrix = beads(np.random.default_rng(1), count=3, size=400, degree=8, string=5)
    check_searches(graph.load(as_npz(matrix)), matrix)


@pytest.mark.kernels
@pytest.mark.parametrize("outlier", [2.0**40, 2.0**-3])
@pytest.mark.parametrize("share", [0.001, 0.9])
def test_shortest_paths_past_outlying_weights(graph, outlier, share):
    generator = np.random.default_rng(2)
    matrix = beads(generator, count=1, size=300, degree=3, string=3)
    matrix.data[generator.random(matrix.nnz) < share] = outlier
    matrix.data[0] = outlier
    check_searches(graph.load(as_npz(matrix)), matrix)


def test_many_threads_agree_with_scipy_and_with_one():
    """The graph is large enough that even phases of a few thousand edges are shared."""
    matrix = beads(np.random.default_rng(3), count=4, size=10_000, degree=28, string=20)
    hub = sp.csr_array(([1.0] * 3000, ([5] * 3000, np.arange(3000))), matrix.shape)
    matrix = matrix.maximum(hub).maximum(hub.T)
    questions = [
        ("core", {}),
        ("components", {}),
        ("ktruss", {"k": 3, "limit": 2000}),
        ("bfs", {"sources": [0, 5, 20_000], "parents": True}),
        ("betweenness", {"samples": 1}),
        ("betweenness", {"samples": 5}),
    ]
    with Daemon("--devices", "none", "--threads", "4") as many:
        shared = Subject(many, "cpu", "g").load(as_npz(matrix))
        check_searches(shared, matrix)
        with Daemon("--devices", "none", "--threads", "1") as one:
            alone = Subject(one, "cpu", "g").load(as_npz(matrix))
            for op, fields in questions:
                got, wanted = shared.result(op, **fields), alone.result(op, **fields)
                np.testing.assert_allclose(
                    got.pop("values"), wanted.pop("values"), 1e-9, err_msg=op
                )
                assert got == wanted, op


def test_betweenness_takes_only_the_workers_that_the_budget_has_room_for():
    """One search needs about 3 MB."""
    recipe = {"kind": "uniform", "scale": 16, "edge_factor": 2}
    scores = []
    for threads in (1, 32):
        with Daemon("--threads", threads, "--host-memory", "24M") as daemon:
            daemon.create("a", generate=recipe)
            scores.append(daemon.result(op="betweenness", graph="a", samples=64)["values"])
    np.testing.assert_allclose(*scores)
