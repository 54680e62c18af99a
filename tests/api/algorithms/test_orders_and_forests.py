"""Topological levels and spanning forests, held to NetworkX."""

import itertools
import re

import networkx as nx
import numpy as np
import pytest

from .paths import named_cycle
from .subject import keyed
from .twins import random_twin


def levels_of(twin):
    layers = nx.topological_generations(twin)
    return {vertex: level for level, layer in enumerate(layers) for vertex in layer}


def test_levels(graph, twin):
    acyclic = nx.DiGraph(edge for edge in twin.to_directed().edges if edge[0] < edge[1])
    acyclic.add_nodes_from(twin)
    upper = {"graph": graph.name, "select": "upper"}
    for direction, edges in [("out", acyclic), ("in", acyclic.reverse())]:
        result = graph.result("topological", graph=upper, direction=direction)
        assert keyed(result) == levels_of(edges)
        assert result["levels"] == len(set(result["values"]))


def test_a_cycle_is_named(graph, twin):
    for select in ["offdiag", None] if twin.edges else []:
        detail = graph.refusal("topological", graph={"graph": graph.name, "select": select})
        cycle = named_cycle(detail)
        assert cycle[0] == cycle[-1] == min(cycle) and len(set(cycle)) == len(cycle) - 1
        assert nx.is_path(twin, cycle)


@pytest.mark.kernels
def test_a_long_cycle_is_cut_short(graph):
    graph.create(edges=[[-1, 7], [7, -2], *([i, (i + 1) % 100] for i in range(100))], directed=True)
    assert re.search(
        r": 0 -> 1 -> 2 .* -> \.\.\. -> 0 \(100 edges\)$", graph.refusal("topological")
    )


def check_forest(graph, twin, maximum):
    """Kruskal's, with ties in the order of the graph's entries."""
    sign = -1 if maximum else 1
    edges = sorted(
        (sign * w, u, v) for u, v, w in twin.to_directed().edges(data="weight", default=1)
    )
    trees, wanted = nx.utils.UnionFind(), {}
    for weight, u, v in edges:
        if trees[u] != trees[v]:
            trees.union(u, v)
            wanted[u, v] = wanted[v, u] = sign * weight
    result = graph.result("spanning_forest", maximum=maximum)
    assert keyed(result) == wanted
    best = (nx.maximum_spanning_tree if maximum else nx.minimum_spanning_tree)(
        nx.MultiGraph(list(twin.edges(data=True)))
    )
    assert (result["weight"], result["edges"]) == (best.size("weight"), best.size())


@pytest.mark.parametrize("maximum", [False, True])
def test_forests(graph, twin, maximum):
    check_forest(graph, twin, maximum)


@pytest.mark.parametrize(
    ("directed", "weights"),
    [
        pytest.param(False, [x / 4 for x in range(-200, 200)], marks=pytest.mark.kernels),
        (True, [-3, 0, 2**40, 7]),
        (False, None),
    ],
    ids=["floats", "integers", "none"],
)
def test_forests_that_begin_with_the_best_edges(graph, directed, weights):
    twin = graph.mirror(random_twin(1, 80, 11, directed=directed, weights=weights))
    for maximum in (False, True):
        check_forest(graph, twin, maximum)


def test_a_stored_forest_is_undirected_and_has_every_vertex(graph, daemon):
    graph.create(edges=[[1, 2, 5], [2, 1, 3], [3, 3, 1]], directed=True)
    graph.job("spanning_forest", store=f"{graph.name}.forest")
    stored = daemon.http.get(f"/v1/graphs/{graph.name}.forest").json()
    assert (stored["directed"], stored["rows"], stored["entries"]) == (False, 3, 2)


def test_extreme_weights(graph):
    graph.create(edges=[[1, 2, 2**62], [2, 3, 2**62 + 1024]])
    assert graph.result("spanning_forest")["weight"] == pytest.approx(2.0**63)
    graph.load("1 2 inf\n2 3 -inf\n1 3 0\n")
    assert graph.values("spanning_forest").keys() == {(2, 3), (3, 2), (1, 3), (3, 1)}
    assert "not a number" in graph.load("1 2 nan\n2 3 1\n").refusal("spanning_forest")


def test_awkward_shapes(graph, shape):
    edges = np.sort(shape(400), axis=1)
    twin = nx.DiGraph()
    twin.add_weighted_edges_from(
        (u, v, weight) for (u, v), weight in zip(edges.tolist(), itertools.count(), strict=False)
    )
    graph.mirror(twin)
    assert graph.values("topological") == levels_of(twin)
    check_forest(graph, twin, maximum=False)
