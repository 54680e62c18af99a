"""Random walks and neighbour samples: what they may contain, and how often."""

import itertools
import math
from collections import Counter, defaultdict

import networkx as nx
import numpy as np
import pytest
from scipy.stats import chisquare

from .paths import followed, paths_of
from .subject import edge_list, keyed

KITE = [(0, 1, 1), (0, 2, 3), (1, 2, 2), (1, 3, 0.5), (1, 4, 4), (2, 4, 1), (3, 5, 1), (1, 5, 0)]


def chances(twin, direction, weighted):
    """By vertex, the weight of each way on."""
    ways = defaultdict(Counter)
    for u, v, weight in twin.to_directed().edges(data="weight"):
        for start, end in {"out": [(u, v)], "in": [(v, u)], "both": [(u, v), (v, u)]}[direction]:
            ways[start][end] = ways[start][end] + weight if weighted else 1
    return defaultdict(Counter, {vertex: +way for vertex, way in ways.items()})


def assert_drawn_from(counts, probabilities):
    """The seeds are fixed, so a right sampler passes on every run."""
    assert counts.keys() <= probabilities.keys()
    total = sum(counts.values())
    usual = [key for key, chance in probabilities.items() if chance * total >= 5]
    seen = [counts[key] for key in usual]
    expected = [probabilities[key] * total for key in usual]
    rest = max(total - sum(expected), 1)
    assert total - sum(seen) < rest + 4 * math.sqrt(rest)
    assert chisquare(seen, np.array(expected) * sum(seen) / sum(expected)).pvalue > 1e-4


def walk_probabilities(ways, start, length, p, q):
    walks = {(start,): 1}
    for _ in range(length):
        longer = {}
        for walk, chance in walks.items():
            biased = dict(ways[walk[-1]])
            for end in biased if len(walk) > 1 else ():
                biased[end] /= p if end == walk[-2] else 1 if end in ways[walk[-2]] else q
            total = sum(biased.values())
            longer |= {(*walk, end): chance * w / total for end, w in biased.items()} or {
                walk: chance
            }
        walks = longer
    return walks


@pytest.mark.parametrize(
    "fields",
    [{}, {"weighted": True, "direction": "in", "p": 3}, {"weighted": True, "direction": "both"}],
    ids=["uniform", "in", "both"],
)
def test_walks_follow_edges_until_there_is_none(graph, twin, fields):
    ways = chances(twin, fields.get("direction", "out"), fields.get("weighted"))
    walks = paths_of(graph.result("random_walks", per_source=2, length=18, **fields))
    assert [walk[0] for walk in walks] == [vertex for vertex in twin for _ in range(2)]
    for walk in walks:
        assert all(end in ways[start] for start, end in itertools.pairwise(walk))
        assert len(walk) == 19 or not ways[walk[-1]]


@pytest.mark.parametrize(
    ("weighted", "p", "q", "direction"),
    [
        (False, 1, 1, None),
        (True, 1, 1, None),
        pytest.param(True, 2, 0.5, None, marks=pytest.mark.kernels),
        (False, 0.1, 2, None),
        (True, 0.25, 0.5, "both"),
        (False, 30, 50, None),  # Most candidates are turned down, so whole rows are weighed.
        (True, 0.5, 4, "out"),
    ],
)
def test_walks_have_their_distribution(graph, weighted, p, q, direction):
    twin = nx.DiGraph() if direction else nx.Graph()
    twin.add_weighted_edges_from([*KITE, (2, 0, 3), (4, 1, 4)])
    graph.mirror(twin)
    fields = {"weighted": weighted, "p": p, "q": q, "direction": direction or "out"}
    walks = paths_of(graph.result("random_walks", sources=[0], per_source=4000, length=3, **fields))
    ways = chances(twin, fields["direction"], weighted)
    assert_drawn_from(Counter(walks), walk_probabilities(ways, 0, 3, p, q))


def test_a_long_walk_remembers_where_it_came_from(graph):
    """On a ring, a walk that never turns back goes round. It is taken in several stretches."""
    graph.mirror(nx.cycle_graph(7))
    (walk,) = paths_of(graph.result("random_walks", sources=[0], length=2500, p=9e8))
    assert walk == tuple(step * walk[1] % 7 for step in range(2501))


def test_weights_of_any_size_are_chances(graph):
    for scale in (1e-300, 1e308):
        graph.create(edges=[[0, 1, scale], [0, 2, scale / 2], [0, 3, scale * 1e-23]], directed=True)
        fields = {"sources": [0], "per_source": 1000, "length": 1, "weighted": True}
        walks = paths_of(graph.result("random_walks", **fields))
        assert_drawn_from(Counter(walks), {(0, 1): 2 / 3, (0, 2): 1 / 3})


def test_sources_keep_their_order_and_repeats(graph):
    graph.create(edges=[["a", "b"], ["b", "c"]], directed=True)
    result = graph.result("random_walks", sources=["b", "z", "a", "b"], missing="skip")
    assert paths_of(result) == [("b", "c"), ("a", "b", "c"), ("b", "c")]
    assert paths_of(graph.result("random_walks", sources=["z"], missing="skip")) == []
    assert paths_of(graph.result("random_walks", length=0)) == [("a",), ("b",), ("c",)]
    assert graph.values("sample", sources=["z"], fanout=[1], missing="skip") == {}


@pytest.mark.kernels
@pytest.mark.parametrize(
    "fields",
    [
        {"op": "random_walks", "length": 5, "p": 0.3, "q": 3},
        {"op": "sample", "sources": [1, 2, 3, 50], "fanout": [70, 3, -1]},
    ],
    ids=lambda fields: fields["op"],
)
def test_the_seed_decides_on_every_back_end(graph, daemon, fields):
    graph.create(generate={"kind": "wheel", "spokes": 200})
    answer = graph.values(**fields, seed=5)
    assert answer == keyed(
        daemon.result(**fields, graph=graph.name, seed=5, device="cpu", limit=9999)
    )
    assert answer != graph.values(**fields, seed=6)


@pytest.mark.parametrize(
    ("direction", "weighted", "fanout"),
    [("out", False, [2, 1, 2]), ("in", True, [1, 2]), ("out", True, [-1, 0, 3])],
)
def test_each_new_vertex_samples_its_fanout(graph, twin, direction, weighted, fanout):
    ways = chances(twin, direction, weighted)
    sources = list(twin)[::5]
    fields = {"fanout": fanout, "direction": direction, "weighted": weighted}
    sampled = defaultdict(dict)
    for edge, hop in graph.values("sample", sources=sources * 2, **fields).items():
        start, end = edge if direction == "out" else edge[::-1]
        sampled[start][end] = hop
    starts, reached = set(sources), set(sources)
    for hop, most in enumerate(fanout, 1):
        ends = set()
        for start in starts:
            own = sampled.pop(start, {})
            assert own.keys() <= ways[start].keys() and set(own.values()) <= {hop}
            assert len(own) == min(len(ways[start]), math.inf if most < 0 else most)
            ends |= own.keys()
        starts, reached = ends - reached, reached | ends
    assert not sampled


def test_sampling_all_both_ways_gives_the_edges_nearby(graph, twin):
    sources = list(twin)[:2]
    near = dict(enumerate(nx.bfs_layers(followed(twin, "both"), sources), 1))
    hops = {vertex: hop for hop, layer in near.items() for vertex in layer}
    wanted = {edge: min(hops.get(end, 9) for end in edge) for edge in twin.to_directed().edges}
    sample = graph.values("sample", sources=sources, fanout=[-1, -1], direction="both")
    assert sample == {edge: hop for edge, hop in wanted.items() if hop <= 2}


def samples_of_equal_rows(graph, weights, rows, **fields):
    edges = [(-1 - row, end, w) for row in range(rows) for end, w in enumerate(weights)]
    graph.load(edge_list(edges), directed=True)
    samples = defaultdict(set)
    for start, end in graph.values("sample", sources=list(range(-rows, 0)), **fields):
        samples[start].add(end)
    return map(frozenset, samples.values())


@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=pytest.mark.kernels)])
def test_samples_have_their_distribution(graph, weighted):
    weights = [1, 2, 0.5, 4, 3]
    counts = Counter(samples_of_equal_rows(graph, weights, 1500, fanout=[3], weighted=weighted))
    probabilities = Counter()
    for order in itertools.permutations(range(5)):
        drawn = [weights[end] if weighted else 1 for end in order]
        probabilities[frozenset(order[:3])] += math.prod(
            drawn[i] / sum(drawn[i:]) for i in range(5)
        )
    assert_drawn_from(counts, probabilities)


def test_a_large_fanout_is_even_too(graph):
    samples = list(samples_of_equal_rows(graph, [1] * 70, 200, fanout=[66]))
    assert set(map(len, samples)) == {66}
    left_out = Counter(end for sample in samples for end in set(range(70)) - sample)
    assert_drawn_from(left_out, dict.fromkeys(range(70), 1 / 70))


@pytest.mark.parametrize(
    ("weight", "words"), [(-1, "negative"), ("inf", "infinite"), ("nan", "not a")]
)
def test_a_weight_that_is_no_chance_is_refused(graph, weight, words):
    graph.load(f"1 2 1.5\n2 1 {weight}\n")
    assert words in graph.refusal("random_walks", weighted=True)
    assert words in graph.refusal("sample", sources=[1], fanout=[1], weighted=True)


def test_a_stored_list_of_paths_has_ids_and_is_no_graph(graph):
    graph.create(edges=[[10, 30], [30, 20]], directed=True)
    graph.job("random_walks", length=2, store=f"{graph.name}.walks")
    graph.name += ".walks"
    assert graph.run(op="copy", a=graph.name)["result"]["values"] == [10, 30, 20, 20, 30, 20]
    assert "same vertices" in graph.refusal("core")


def test_a_very_long_walk_can_be_stopped(graph):
    graph.create(generate={"kind": "wheel", "spokes": 3000})
    fields = {"sources": [1], "length": 10**6, "p": 1e8, "q": 1e8}
    assert "timeout" in graph.refusal("random_walks", timeout=0.05, **fields)
