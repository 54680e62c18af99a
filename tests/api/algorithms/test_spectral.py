"""Eigenvector and Katz centrality, and HITS."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp

from .shapes import grid, long_path
from .subject import edge_list, keyed

WEIGHTINGS = [(False, None), (True, "weight")]


def near(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-8)


def test_eigenvector(graph, twin):
    for weighted, weight in WEIGHTINGS:
        result = graph.result("eigenvector", weighted=weighted)
        expected = nx.eigenvector_centrality(twin, 10**4, 1e-13, weight=weight) if twin else {}
        assert keyed(result) == near(expected)
        assert result["converged"]


def test_katz(graph, twin):
    for (weighted, weight), alpha in zip(WEIGHTINGS, [0.1, 0.005], strict=True):
        expected = nx.katz_centrality(twin, alpha, tol=1e-13, weight=weight)
        assert graph.values("katz", weighted=weighted, alpha=alpha) == near(expected)
    beta = {vertex: place % 3 + 0.5 for place, vertex in enumerate(twin)}
    for ours, theirs in [(2, 2), ({"ids": list(beta), "values": list(beta.values())}, beta)]:
        expected = nx.katz_centrality(twin, beta=theirs, tol=1e-13, normalized=False)
        assert graph.values("katz", beta=ours, normalized=False) == near(expected)


def test_hits(graph, twin):
    for weighted, weight in WEIGHTINGS:
        result = graph.result("hits", weighted=weighted)
        hubs = authorities = {vertex: 1 / len(twin) for vertex in twin}
        if twin.edges:
            hubs, authorities = nx.hits(twin if weight else type(twin)(twin.edges), tol=1e-14)
        assert keyed(result) == near(dict.fromkeys(twin, 0) | authorities)
        assert keyed(result, "hubs") == near(dict.fromkeys(twin, 0) | hubs)
        assert result["converged"]


def test_each_solves_its_equation_on_an_awkward_shape(graph, shape):
    edges = shape(90)
    graph.load(edge_list(edges), directed=False)
    matrix = sp.csr_array(nx.to_scipy_sparse_array(nx.Graph(list(edges)), np.unique(edges)))
    largest = np.linalg.eigvalsh(matrix.toarray())[-1]
    x = np.array(graph.result("eigenvector")["values"])
    assert matrix @ x == near(largest * x)
    x = np.array(graph.result("hits")["values"])
    assert matrix @ (matrix @ x) == near(largest**2 * x)
    x = np.array(graph.result("katz", normalized=False, alpha=0.05)["values"])
    assert 0.05 * matrix @ x + 1 == near(x)


def test_a_grid_takes_iterations_in_proportion_to_its_side(graph):
    assert (
        graph.load(edge_list(grid(900)), directed=False).result("eigenvector")["iterations"] < 150
    )


@pytest.mark.kernels
@pytest.mark.parametrize("op", ["eigenvector", "hits"])
@pytest.mark.parametrize("directed", [False, True])
def test_the_scale_of_the_weights_does_not_matter(graph, op, directed):
    edges = [(1, 2, 1), (2, 3, 2), (3, 1, 4), (3, 4, 1)]
    scores = []
    for scale in (1, 1e-200, 1e200):
        graph.create(edges=[(u, v, w * scale) for u, v, w in edges], directed=directed)
        scores.append(graph.values(op, weighted=True, max_iterations=6))
    assert scores[1] == near(scores[0])
    assert scores[2] == near(scores[0])


def test_scores_that_have_not_converged_are_given_only_if_asked_for(graph):
    graph.load(edge_list(long_path(40)), directed=False)
    for op in ("eigenvector", "katz", "hits"):
        result = graph.result(op, max_iterations=2)
        assert (result["iterations"], result["converged"]) == (2, False)
        assert "have not converged" in graph.refusal(op, tolerance=0)


def test_a_slow_search_goes_on_while_it_gains_ground(graph):
    def ring_with_a_chord(size):
        return graph.load(edge_list([*long_path(size), (size - 1, 0), (0, 2)]))

    assert ring_with_a_chord(40).result("eigenvector")["iterations"] > 2000
    assert "after 2000 iterations" in ring_with_a_chord(400).refusal("eigenvector")


@pytest.mark.parametrize("directed", [False, True])
def test_katz_names_the_limit_of_an_alpha_that_is_too_large(graph, directed):
    clique = nx.complete_graph(21, nx.DiGraph if directed else nx.Graph)
    clique.add_edge(0, 99)
    graph.mirror(clique)
    assert graph.refusal("katz", alpha=1).endswith("near 0.05")
    assert not graph.result("katz", max_iterations=5)["converged"]


def test_katz_names_no_limit_that_it_has_not_seen(graph):
    graph.create(edges=[(1, 2, 1e300), (2, 1, 1.0)])
    assert "overflow" in graph.refusal("katz", weighted=True)


def test_bad_weights_and_a_beta_of_zero_are_refused(graph):
    graph.create(edges=[(1, 2, -1.5), (2, 3, 1)])
    for op in ("eigenvector", "katz", "hits"):
        assert "negative" in graph.refusal(op, weighted=True)
    assert graph.refusal("katz", beta=0).startswith("beta:")
