"""`direction` on bfs and sssp, and `negative` on sssp, held to NetworkX."""

import random

import networkx as nx
import pytest

from .paths import followed, named_cycle
from .subject import edge_list, keyed
from .twins import FRACTIONS, WITH_ZEROS, random_twin


def by_source(sources, search):
    return {(source, end): far for source in sources for end, far in search(source).items()}


@pytest.mark.parametrize("direction", ["in", "both"])
def test_direction(graph, twin, direction):
    edges, sources = followed(twin, direction), list(twin)[:4]
    if not sources:
        assert "not a vertex" in graph.refusal("bfs", source=1, direction=direction)
        return
    hops = by_source(sources, lambda source: nx.shortest_path_length(edges, source))
    far = by_source(sources, lambda source: nx.shortest_path_length(edges, source, weight="weight"))
    for op, wanted in [("bfs", hops), ("sssp", far)]:
        result = graph.result(op, sources=sources, direction=direction, parents=True)
        assert keyed(result) == wanted
        for (source, end), parent in keyed(result, "parents").items():
            assert parent == end == source or edges.has_edge(parent, end)
    assert graph.values("sssp", sources=sources, direction=direction, negative=True) == far


def with_potentials(seed, weights):
    """Many weights are negative, but no cycle is. Some cycles weigh nothing."""
    twin = random_twin(seed, 30, 3, directed=True, weights=weights, text=seed % 2)
    generator = random.Random(seed)
    height = {vertex: generator.randrange(20) for vertex in twin}
    for u, v, data in twin.edges.data():
        data["weight"] += height[u] - height[v]
    return twin


@pytest.mark.parametrize(
    ("seed", "weights", "direction"),
    [pytest.param(1, WITH_ZEROS, "out", marks=pytest.mark.kernels), (2, FRACTIONS, "in")],
)
def test_negative_weights(graph, seed, weights, direction):
    twin = graph.mirror(with_potentials(seed, weights))
    edges, sources = followed(twin, direction), list(twin)[::4]
    result = graph.result("sssp", sources=sources, negative=True, direction=direction, parents=True)
    far = by_source(sources, lambda s: nx.single_source_bellman_ford_path_length(edges, s))
    assert keyed(result) == far and min(far.values()) < 0
    for (source, end), parent in keyed(result, "parents").items():
        step = 0 if parent == end == source else edges[parent][end]["weight"]
        assert far[source, end] == far[source, parent] + step
    source, target = min(far, key=far.get)
    result = graph.result("sssp", source=source, target=target, negative=True, direction=direction)
    assert (
        nx.path_weight(edges, result["path"], "weight") == result["distance"] == min(far.values())
    )
    assert "negative" in graph.refusal("sssp", source=source)


@pytest.mark.parametrize("seed", range(3))
def test_a_negative_cycle_is_named_if_it_is_reached(graph, seed):
    twin = graph.mirror(
        random_twin(seed, 20, 2, directed=True, weights=[-4, 1, 2, 3], text=seed % 2)
    )
    for source in list(twin)[::2]:
        try:
            far = nx.single_source_bellman_ford_path_length(twin, source)
        except nx.NetworkXUnbounded:
            cycle = named_cycle(graph.refusal("sssp", source=source, negative=True))
            assert cycle[0] == cycle[-1] and nx.path_weight(twin, cycle, "weight") < 0
        else:
            assert graph.values("sssp", source=source, negative=True) == far


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("1 1 -1\n1 2 1\n", "1 -> 1 (1 edge)"),
        (f"1 2 {-(2**62)}\n2 1 {-(2**62)}\n", "1 -> 2 -> 1"),
        (f"1 2 {-(2**63) + 1}\n2 3 -5\n", "overflows int64"),
        (f"1 2 {2**63 - 9}\n2 3 50\n3 4 -99\n", "overflows int64"),
        ("1 2 -1e308\n2 3 -1e308\n", "overflows fp64"),
        ("1 2 -inf\n2 3 inf\n", "infinite"),
        ("1 2 -1\n4 3 nan\n", "not a number"),
    ],
)
def test_what_has_no_distance(graph, text, words):
    assert words in graph.load(text, directed=True).refusal("sssp", source=1, negative=True)


def test_a_negative_weight_is_refused_with_the_field_that_allows_it(graph):
    assert '"negative": true' in graph.load("1 2 -3\n2 3 1\n").refusal("sssp", source=1)


def test_a_way_that_overflows_does_not_matter_beside_a_shorter(graph):
    graph.create(edges=[[1, 2, 2**52], [2, 3, 2**63 - 1], [2, 4, -1], [4, 3, 0]], directed=True)
    assert graph.values("sssp", source=1, negative=True)[3] == 2**52 - 1


def test_a_long_path_of_negative_edges(graph):
    graph.load(edge_list((i, i + 1, -1) for i in range(1000)), directed=True)
    assert graph.values("sssp", source=0, negative=True) == {i: -i for i in range(1001)}
    assert "(2 edges)" in graph.refusal("sssp", source=0, negative=True, direction="both")
