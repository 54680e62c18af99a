"""Closeness, and betweenness with weights and of edges."""

import itertools
import random
from fractions import Fraction

import networkx as nx
import pytest
from harness import Daemon

from .shapes import long_path, small_components, star
from .subject import Subject, close_to, edge_list
from .twins import WHOLE, random_twin


def as_searched(twin, directed):
    """Without `directed`, the lighter of two opposite edges counts."""
    if directed:
        return twin.to_directed()
    lighter = nx.Graph()
    lighter.add_nodes_from(twin)
    lighter.add_edges_from(sorted(twin.edges.data(), key=lambda edge: -edge[2]["weight"]))
    return lighter


def by_entry(scores, directed):
    return scores if directed else scores | {(v, u): score for (u, v), score in scores.items()}


def check_betweenness(graph, twin, weight, directed=False, normalized=True):
    fields = {"weighted": bool(weight), "directed": directed, "normalized": normalized}
    searched = as_searched(twin, directed)
    expected = nx.betweenness_centrality(searched, None, normalized, weight)
    assert graph.values("betweenness", **fields) == close_to(expected)
    expected = nx.edge_betweenness_centrality(searched, None, normalized, weight)
    assert graph.values("betweenness", edges=True, **fields) == close_to(
        by_entry(expected, directed)
    )


def test_closeness(graph, twin):
    for weight in (None, "weight"):
        expected = nx.closeness_centrality(twin, distance=weight)
        assert graph.values("closeness", weighted=bool(weight)) == close_to(expected)
        expected = nx.harmonic_centrality(twin, distance=weight)
        assert graph.values("closeness", weighted=bool(weight), harmonic=True) == close_to(expected)


def test_closeness_in_other_directions(graph, twin):
    for direction, searched in [
        ("in", twin.to_directed().reverse()),
        ("both", as_searched(twin, False)),
    ]:
        for weight in (None, "weight"):
            scores = graph.values("closeness", weighted=bool(weight), direction=direction)
            assert scores == close_to(nx.closeness_centrality(searched, distance=weight))


def test_betweenness(graph, twin):
    has_zero = any(weight == 0 and u != v for u, v, weight in twin.edges(data="weight"))
    for directed, normalized in [(False, True), (True, False)]:
        check_betweenness(graph, twin, None, directed, not normalized)
        if has_zero:
            assert "weight zero" in graph.refusal("betweenness", weighted=True, directed=directed)
        else:
            check_betweenness(graph, twin, "weight", directed, normalized)


def test_betweenness_from_named_sources(graph):
    twin = graph.mirror(random_twin(12, 21, 2, directed=False))
    sources = random.Random(1).sample(list(twin), 4)
    expected = nx.betweenness_centrality(twin, 4, seed=1)
    assert graph.values("betweenness", sources=sources * 2) == close_to(expected)
    expected = by_entry(nx.edge_betweenness_centrality(twin, 4, seed=1), directed=False)
    assert graph.values("betweenness", sources=sources, edges=True) == close_to(expected)
    assert graph.values("betweenness", sources=[999], missing="skip") == dict.fromkeys(twin, 0)
    assert "999" in graph.refusal("betweenness", sources=[999])
    assert "empty" in graph.refusal("betweenness", sources=[])
    assert "not both" in graph.refusal("betweenness", 400, sources=sources, samples=2)


@pytest.mark.parametrize(
    "weights",
    [
        ["1", "2", "1e-23"],
        ["0.1", "0.2", "0.3", "0.7"],
        ["1e-23", "2e-23", "3e-23"],
        ["1/3", "1/2", "1/6", "1"],
        ["0.1", "0.4", "1e-23", "2e-23"],
        ["1", "2", "3", "1e18"],
    ],
    ids=",".join,
)
@pytest.mark.parametrize("directed", [False, True])
def test_weighted_betweenness_is_that_of_exact_fractions(graph, weights, directed):
    twin = random_twin(12, 21, 2, directed=directed, weights=[Fraction(w) for w in weights])
    edges = [(u, v, float(weight)) for u, v, weight in twin.edges(data="weight")]
    graph.create(edges=edges, vertices=list(twin), directed=directed)
    check_betweenness(graph, twin, "weight", directed)


def test_weights_that_cannot_be_added_up_are_refused(graph):
    graph.create(edges=[(1, 2, 0.1), (2, 3, 1e-200), (3, 4, 1e3), (4, 1, 1e3)], directed=False)
    assert "told from zero" in graph.refusal("betweenness", weighted=True)
    for op in ("betweenness", "closeness"):
        graph.create(edges=[(1, 2, 1e308), (2, 3, 1e308)])
        assert "fp64" in graph.refusal(op, weighted=True)
        graph.create(edges=[(1, 2, -1), (2, 1, 1)])
        assert "negative" in graph.refusal(op, weighted=True)


@pytest.mark.kernels
def test_searches_from_a_hub_and_through_a_tiny_weight(graph):
    twin = nx.wheel_graph(20)
    generator = random.Random(3)
    for edge in twin.edges.values():
        edge["weight"] = generator.choice([Fraction(1), Fraction(2), Fraction("1e-23")])
    twin.add_weighted_edges_from([(3, 20, 1), (20, 21, 2), (20, 22, 1), (7, 23, 2)])  # Two trees.
    graph.create(edges=[(u, v, float(w)) for u, v, w in twin.edges(data="weight")], directed=False)
    check_betweenness(graph, twin, "weight")
    for weight in (None, "weight"):
        expected = nx.closeness_centrality(twin, distance=weight)
        assert graph.values("closeness", weighted=bool(weight)) == close_to(expected)


def test_each_on_an_awkward_shape(graph, shape):
    twin = nx.Graph()
    twin.add_weighted_edges_from((u, v, 1 + (u + v) % 3) for u, v in shape(40).tolist())
    graph.mirror(twin)
    check_betweenness(graph, twin, "weight")
    twin = graph.mirror(nx.Graph(shape(70).tolist()))  # More sources than one search takes.
    assert graph.values("closeness") == close_to(nx.closeness_centrality(twin))


def test_trees_that_hang_from_cycles_or_stand_alone(graph):
    """More roots have a tree than one search takes."""
    generator = random.Random(1)
    twin = nx.cycle_graph(70)
    twin.add_edges_from((vertex, vertex + 70) for vertex in range(66))
    twin.add_edges_from((generator.randrange(125, vertex), vertex) for vertex in range(136, 145))
    twin.add_edges_from([(150, 151), (152, 153), (153, 154), (153, 153), (140, 140), (155, 155)])
    twin = nx.relabel_nodes(
        twin, dict(zip(twin, generator.sample(list(twin), len(twin)), strict=True))
    )
    nx.set_edge_attributes(twin, {edge: generator.randint(1, 3) for edge in twin.edges}, "weight")
    graph.mirror(twin)
    check_betweenness(graph, twin, None, directed=True)
    for weight in (None, "weight"):
        expected = nx.closeness_centrality(twin, distance=weight)
        assert graph.values("closeness", weighted=bool(weight)) == close_to(expected)


@pytest.mark.parametrize(("tree", "middle"), [(long_path, 50_000), (star, 0)])
def test_exact_scores_of_a_large_tree(graph, tree, middle):
    graph.load(edge_list(tree(100_001).tolist()), directed=False)
    pairs, distances = (50_000**2, 50_000 * 50_001) if middle else (50_000 * 99_999, 100_000)
    assert graph.values("betweenness", normalized=False, top=1) == close_to({middle: pairs})
    assert graph.values("closeness", top=1) == close_to({middle: 100_000 / distances})


def test_distances_far_apart_in_size_keep_their_digits(graph):
    graph.create(edges=[(1, 2, 1e-200), (3, 4, 3e250), (5, 6, 0.1), (5, 7, 0.1), (6, 7, 1e308)])
    scores = graph.values("closeness", weighted=True, harmonic=True, vertices=[2, 4, 6])
    assert scores == {2: 1 / 1e-200, 4: 1 / 3e250, 6: 10}


@pytest.mark.parametrize("weight", [None, "weight"])
def test_estimates_are_those_of_some_sources(graph, weight):
    twin = nx.gnm_random_graph(7, 16, seed=3, directed=True)
    nx.set_edge_attributes(twin, dict(zip(twin.edges, itertools.cycle(WHOLE))), "weight")
    graph.mirror(twin)
    fields = {"samples": 3, "seed": 5, "weighted": bool(weight)}
    harmonic = graph.values("closeness", harmonic=True, **fields)

    def harmonic_from(sources):
        sums = nx.harmonic_centrality(twin, distance=weight, sources=sources)
        return {v: total * 6 / len(set(sources) - {v}) for v, total in sums.items()}

    choices = itertools.combinations(twin, 3)
    (sources,) = [some for some in choices if harmonic_from(some) == close_to(harmonic)]
    lengths = dict(nx.shortest_path_length(twin, weight=weight))
    for v, score in graph.values("closeness", **fields).items():
        others = set(sources) - {v}
        found = [lengths[u][v] for u in others if v in lengths[u]]
        assert score == close_to(len(found) ** 2 / (sum(found) or 1) / len(others))

    class Chosen(random.Random):
        def sample(self, population, k):
            return sources

    expected = nx.edge_betweenness_centrality(twin, 3, False, weight, Chosen())
    fields |= {"edges": True, "directed": True, "normalized": False}
    assert graph.values("betweenness", **fields) == close_to(expected)


def test_many_threads_give_the_same_digits_as_one():
    """With few sources the threads share each search, and with many they take whole ones."""
    recipe = {
        "kind": "kronecker",
        "scale": 13,
        "edge_factor": 8,
        "weights": "uniform",
        "type": "fp64",
    }
    jobs = [{"op": "betweenness", "weighted": True, "edges": True, "samples": k} for k in (1, 4)]
    jobs += [{"op": "betweenness", "samples": k} for k in (1, 12)]
    jobs += [{"op": "closeness", "harmonic": True, "samples": k} for k in (64, 200)]
    jobs += [{"op": "closeness", "weighted": True, "samples": k} for k in (1, 6)]
    answers = []
    for threads in (1, 4):
        with Daemon("--threads", threads) as daemon:
            daemon.create("g", generate=recipe)
            answers.append([daemon.result(graph="g", top=200, **job)["values"] for job in jobs])
            subject = Subject(daemon, "cpu", "parts")
            subject.load(edge_list(small_components(6000)), directed=False)
            for weighted in (False, True):
                least = subject.result("closeness", weighted=weighted, top=1, order="asc")
                assert least["values"] == close_to([2 / 5999])
    for alone, shared in zip(*answers, strict=True):
        assert shared == alone
