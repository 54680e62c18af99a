"""Leiden, modularity and the sizes of groups, held to NetworkX and igraph."""

import collections
import itertools
import os
import random
import statistics

import networkx as nx
import pytest
from harness import Daemon

from .planted import planted
from .subject import edge_list, keyed

# The median of seeds 0 to 9 of igraph's community_leiden("modularity"), with its two iterations.
# SPARSED_TEST_IGRAPH=1 computes each afresh.
IGRAPH_MODULARITY = {
    "ca-HepPh.txt.gz": 0.6651,
    "email-Enron.txt.gz": 0.6263,
    "facebook_combined.txt.gz": 0.8357,
    "facebook_combined_adj.tsv": 0.8357,
    "Wiki-Vote.txt": 0.4270,
    "flights-airport.csv": 0.2648,
    "rome99.gr": 0.9163,
    "out.opsahl-powergrid": 0.9385,
    "wb-cs-stanford.mtx": 0.8991,
}


def undirected(twin, weighted):
    """Opposite edges become one, with the sum of their weights."""
    merged = nx.empty_graph(twin)
    for u, v, weight in twin.edges(data="weight", default=1):
        before = merged.get_edge_data(u, v, {"weight": 0})["weight"]
        merged.add_edge(u, v, weight=before + weight if weighted else 1)
    return merged


def groups_of(labels):
    groups = collections.defaultdict(set)
    for vertex, label in labels.items():
        groups[label].add(vertex)
    return groups


def modularity_of(peer, labels, resolution=1):
    if peer.size("weight") == 0:
        return 0
    groups = groups_of(labels).values()
    return pytest.approx(nx.community.modularity(peer, groups, resolution=resolution), abs=1e-12)


def assert_sound(result, peer, resolution=1):
    labels = keyed(result)
    groups = groups_of(labels)
    assert result["modularity"] == modularity_of(peer, labels, resolution)
    assert result["communities"] == len(groups)
    assert result["largest"] == max(map(len, groups.values()), default=0)
    inside = nx.empty_graph(peer)
    inside.add_edges_from(
        (u, v) for u, v, w in peer.edges(data="weight", default=1) if w and labels[u] == labels[v]
    )
    assert groups == {min(part): part for part in nx.connected_components(inside)}


@pytest.mark.parametrize(
    ("weighted", "refine", "resolution"), [(False, True, 1), (True, True, 2.5), (True, False, 0.5)]
)
def test_leiden(graph, twin, weighted, refine, resolution):
    peer = undirected(twin, weighted)
    result = graph.result("leiden", weighted=weighted, refine=refine, resolution=resolution)
    assert_sound(result, peer, resolution)
    if peer.size("weight") > 0:
        theirs = nx.community.louvain_communities(peer, resolution=resolution, seed=0)
        wanted = nx.community.modularity(peer, theirs, resolution=resolution)
        assert result["modularity"] >= wanted - 0.03


def test_modularity_of_any_labels(graph, twin):
    generator = random.Random(1)
    for weighted, choices in [(False, [-7, 0, 2**62]), (True, [0.0, -0.0, 0.25, 0.5])]:
        labels = {vertex: generator.choice(choices) for vertex in twin}
        given = {"ids": list(labels), "values": list(labels.values())}
        result = graph.result("modularity", labels=given, weighted=weighted, resolution=0.8)
        assert result["value"] == modularity_of(undirected(twin, weighted), labels, 0.8)


def test_sizes_and_stored_labels(graph, twin):
    stored = f"{graph.name}-labels"
    for op in ("components", "label_propagation", "leiden"):
        result = graph.result(op, store=stored, replace=True)
        assert graph.values(op, sizes=True) == collections.Counter(result["values"])
    assert graph.result("modularity", labels=stored)["value"] == result["modularity"]


def test_every_vertex_needs_a_label(graph):
    graph.load("1 2\n2 3\n")
    assert "such as 2" in graph.refusal("modularity", labels={"ids": [1, 3], "values": [0, 0]})
    assert "such as 3" in graph.refusal("modularity", labels=[0.5, 0.5, "NaN"])
    assert graph.result("modularity", labels=4)["value"] == 0


@pytest.mark.parametrize(("weight", "words"), [(-1, "negative"), ("nan", "not a"), ("inf", "inf")])
def test_weights_that_have_no_modularity(graph, weight, words):
    graph.load(f"1 2 1.5\n2 3 {weight}\n")
    assert words in graph.refusal("leiden", weighted=True)
    assert words in graph.refusal("modularity", labels=1, weighted=True)
    assert graph.result("leiden")["communities"] == 1


@pytest.mark.parametrize("unit", [1, 1e-310, 1e300])
def test_only_the_ratios_of_weights_matter(graph, unit):
    ring = [(v, (v + 1) % 6, unit * (1 if v % 2 else 50)) for v in range(6)]
    graph.load(edge_list([*ring, (10, 11, unit * 1e-10)]), directed=False)
    assert graph.result("leiden", weighted=True)["values"] == [0, 0, 2, 2, 4, 4, 10, 10]


def test_resolution_reaches_from_components_to_vertices(graph):
    graph.load(edge_list(nx.disjoint_union(nx.karate_club_graph(), nx.path_graph(9)).edges))
    assert graph.values("leiden", resolution=0) == graph.values("components")
    assert graph.result("leiden", resolution=1000)["largest"] == 1


def test_label_propagation_says_whether_it_settled(graph):
    result = graph.load("1 2\n2 3\n3 1\n").result("label_propagation")
    assert (result["converged"], result["iterations"]) == (True, 3)
    result = graph.load("1 2\n").result("label_propagation")
    assert (result["converged"], result["iterations"]) == (False, 10)


def test_leiden_on_any_shape(graph, shape):
    edges = shape(1500).tolist()
    graph.load(edge_list(edges), directed=False)
    assert_sound(graph.result("leiden"), nx.Graph(edges))


def test_planted_groups_are_found(graph):
    edges, groups = planted(1024, 64)
    labels = graph.create(edges=edges.tolist(), directed=False).result("leiden")["values"]
    assert len(set(labels)) == len(set(zip(labels, groups, strict=True))) == 16


@pytest.mark.kernels
@pytest.mark.parametrize("weighted", [False, pytest.param(True, marks=pytest.mark.further)])
def test_each_back_end_finds_the_same(graph, weighted):
    """It has rows for a thread, a team and a warp, and hubs. With weights, sums need 64 bits."""
    generator = random.Random(2)
    spokes = ([hub, v] for hub, end in enumerate((300, 258, 150, 60)) for v in range(4, end))
    pairs = itertools.chain(planted(320, 20, 4)[0].tolist(), spokes)
    edges = [[u, v, generator.random()] for u, v in pairs]
    graph.create(edges=edges, directed=False, duplicates="first")
    for fields in ({"refine": False, "sizes": True}, {"seed": 3}):
        request = graph.request("leiden", weighted=weighted, limit=1000, **fields)
        result = graph.daemon.result(**request)
        assert result == graph.daemon.result(**request | {"device": "cpu"})
    given = {"ids": result["ids"], "values": result["values"]}
    value = graph.result("modularity", labels=given, weighted=weighted)["value"]
    assert value == result["modularity"] > 0.3


def test_the_seed_decides_and_the_threads_do_not():
    def labels(threads, *seeds):
        with Daemon("--threads", threads) as daemon:
            recipe = {"kind": "kronecker", "scale": 13, "weights": "uniform"}
            daemon.create("g", generate=recipe)
            fields = {"op": "leiden", "graph": "g", "weighted": True, "limit": 10_000}
            return [daemon.result(**fields, seed=seed)["values"] for seed in seeds]

    first, second = labels(1, 1, 2)
    assert labels(3, 1) == [first] != [second]


@pytest.mark.parametrize("file", IGRAPH_MODULARITY)
def test_leiden_is_as_good_as_igraph(graph, corpus, file):
    graph.load(corpus / "real" / file, weight="none")
    result = graph.result("leiden")
    assert result["modularity"] >= IGRAPH_MODULARITY[file] - 0.005
    is_thorough = os.environ.get("SPARSED_TEST_IGRAPH")
    if is_thorough or graph.description["entries"] < 50_000:
        peer = nx.empty_graph(result["ids"])
        peer.add_edges_from(keyed(graph.run(op="copy", a=graph.name)["result"]))
        assert_sound(result, peer)
    if is_thorough:
        assert result["modularity"] >= igraph_median(peer) - 0.005


def igraph_median(peer):
    import igraph

    theirs = igraph.Graph.from_networkx(peer)
    found = []
    for seed in range(10):
        random.seed(seed)
        found.append(theirs.community_leiden("modularity").modularity)
    return statistics.median(found)
