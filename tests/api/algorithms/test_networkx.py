"""Seeded random graphs, held to NetworkX: directed or not, weighted or not, disconnected, with
loops, repeated edges, zero weights and gaps in the ids, in each storage format."""

import collections
import itertools
import random

import networkx as nx
import pytest

from .subject import close_to, keyed

STORAGES = [{}, {"storage": "hypersparse"}, {"storage": "bitmap"}, {"offsets": 64}]
WEIGHTS = [None, [0, 0, 1, 2, 5, 40], [0.0, 0.25, 0.5, 1.5, 7.75]]


@pytest.fixture(params=range(12))
def peer(request, graph):
    """NetworkX's copy of a random graph that has been loaded."""
    seed = request.param
    generator = random.Random(seed)
    ids = sorted(generator.sample(range(-50, 5000), generator.randint(6, 60)))
    islands = [ids[1::3], ids[2::3] + ids[3::3]]
    weights = WEIGHTS[seed % 3]
    peer = nx.DiGraph() if seed % 2 else nx.Graph()
    peer.add_nodes_from(ids)
    edges = []
    for _ in range(int(len(ids) * generator.choice([1, 2.5, 6]))):
        u, v = generator.choices(generator.choice(islands), k=2)
        weight = [generator.choice(weights)] if weights else []
        if not peer.has_edge(u, v):
            peer.add_edge(u, v, weight=weight[0] if weight else 1)
        edges.append([u, v, peer[u][v]["weight"]] if weights else [u, v])
    options = {"directed": peer.is_directed(), "duplicates": "first", **STORAGES[seed // 3]}
    graph.create(edges=edges, vertices=ids, **options)
    return peer


def simple(peer):
    copy = nx.Graph(peer)
    copy.remove_edges_from(list(nx.selfloop_edges(copy)))
    return copy


def both_ways(edges):
    return [pair for u, v in edges for pair in ((u, v), (v, u))]


def jaccard(peer, u, v):
    either = set(peer[u]) | set(peer[v])
    return len(set(peer[u]) & set(peer[v])) / len(either) if either else 0


def busiest(peer):
    return max(peer, key=lambda vertex: len(peer[vertex]))


def directed_clustering(peer, vertex):
    around = set(nx.all_neighbors(peer, vertex)) - {vertex}
    pairs = list(itertools.permutations(around, 2))
    return sum(peer.has_edge(*pair) for pair in pairs) / len(pairs) if pairs else 0


def propagated_labels(peer, iterations):
    peer = peer.to_directed()
    labels = {vertex: vertex for vertex in peer}
    for _ in range(iterations):
        votes = {v: collections.Counter(labels[u] for u in nx.all_neighbors(peer, v)) for v in peer}
        labels = {
            v: min(tally, key=lambda label: (-tally[label], label), default=labels[v])
            for v, tally in votes.items()
        }
    return labels


def test_triangles_and_clustering(graph, peer):
    triangles = graph.result("triangles", per_vertex=True)
    assert keyed(triangles) == nx.triangles(simple(peer))
    assert triangles["value"] * 3 == sum(triangles["values"])
    assert graph.values("clustering") == close_to(nx.clustering(simple(peer)))
    expected = {vertex: directed_clustering(peer, vertex) for vertex in peer}
    assert graph.values("clustering", directed=True) == close_to(expected)


def test_trusses_and_cores(graph, peer):
    assert graph.values("core") == nx.core_number(simple(peer))
    for k in (2, 3, 4, 6):
        truss = nx.k_truss(simple(peer), k)
        support = {(u, v): len(set(truss[u]) & set(truss[v])) for u, v in both_ways(truss.edges)}
        result = graph.result("ktruss", k=k)
        assert keyed(result) == support
        assert result["edges"] == truss.number_of_edges()


def test_jaccard(graph, peer):
    peer = simple(peer)
    on_edges = {(u, v): j for u, v, j in nx.jaccard_coefficient(peer, both_ways(peer.edges))}
    assert graph.values("jaccard") == close_to(on_edges)

    pairs = random.Random(0).choices(list(itertools.product(peer, repeat=2)), k=60)
    expected = {pair: jaccard(peer, *pair) for pair in pairs}
    assert graph.values("jaccard", pairs=pairs) == close_to(expected)

    source = busiest(peer)
    two_hops = {far for near in peer[source] for far in peer[near]} - {source}
    expected = {(source, far): jaccard(peer, source, far) for far in two_hops}
    assert graph.values("jaccard", source=source) == close_to(expected)


def test_pagerank(graph, peer):
    favourites = {busiest(peer): 3, min(peer): 1, max(peer): 0}
    literal = {"ids": list(favourites), "values": list(favourites.values())}
    for fields, options in [
        ({}, {"weight": None}),
        ({"weighted": True, "damping": 0.6}, {"alpha": 0.6}),
        ({"personalization": literal}, {"weight": None, "personalization": favourites}),
    ]:
        expected = nx.pagerank(peer, tol=1e-13, max_iter=1000, **options)
        result = graph.result("pagerank", **fields)
        assert result["converged"]
        assert keyed(result) == pytest.approx(expected, abs=1e-8)
        assert sum(result["values"]) == close_to(1)
        assert graph.values("pagerank", type="fp32", **fields) == pytest.approx(expected, abs=1e-5)


def test_bfs(graph, peer):
    source = busiest(peer)
    depths = nx.single_source_shortest_path_length(peer, source)
    result = graph.result("bfs", source=source, parents=True)
    assert keyed(result) == depths
    above = nx.predecessor(peer, source)
    assert keyed(result, "parents") == {v: min(above[v], default=v) for v in depths}

    for max_depth in (0, 2):
        rows = nx.all_pairs_shortest_path_length(peer, cutoff=max_depth)
        expected = {(u, v): depth for u, row in rows for v, depth in row.items()}
        assert graph.values("bfs", sources=list(peer), max_depth=max_depth) == expected


def test_sssp(graph, peer):
    sources = [busiest(peer), min(peer), max(peer)]
    distances = {u: nx.single_source_dijkstra_path_length(peer, u) for u in sources}
    result = graph.result("sssp", sources=sources, parents=True)
    assert keyed(result) == {(u, v): d for u in sources for v, d in distances[u].items()}

    parents = keyed(result, "parents")
    for source, vertex in parents:
        path = [vertex]
        while path[0] != source:
            assert parents[source, path[0]] not in path
            path.insert(0, parents[source, path[0]])
        assert nx.path_weight(peer, path, "weight") == distances[source][vertex]

    source = sources[0]
    target = max(distances[source], key=distances[source].get)
    result = graph.result("sssp", source=source, target=target)
    assert [result["path"][0], result["path"][-1]] == [source, target]
    assert nx.path_weight(peer, result["path"], "weight") == result["distance"]
    assert result["distance"] == distances[source][target]


def test_components_and_communities(graph, peer):
    parts = list(nx.connected_components(simple(peer)))
    result = graph.result("components")
    assert keyed(result) == {vertex: min(part) for part in parts for vertex in part}
    assert (result["components"], result["largest"]) == (len(parts), max(map(len, parts)))
    assert graph.values("label_propagation") == propagated_labels(peer, 10)
    assert graph.values("label_propagation", iterations=1) == propagated_labels(peer, 1)


def test_betweenness(graph, peer):
    assert graph.values("betweenness") == close_to(nx.betweenness_centrality(simple(peer)))
    expected = nx.betweenness_centrality(simple(peer), normalized=False)
    assert graph.values("betweenness", normalized=False) == close_to(expected)
    expected = nx.betweenness_centrality(peer.to_directed(), normalized=False)
    assert graph.values("betweenness", normalized=False, directed=True) == close_to(expected)


@pytest.mark.parametrize("normalized", [False, True])
@pytest.mark.parametrize("directed", [False, True])
def test_sampled_betweenness_is_networkxs_estimate_from_some_sources(graph, directed, normalized):
    class Chosen(random.Random):
        def sample(self, population, k):
            return self.sources

    reference = nx.gnm_random_graph(8, 14, seed=3, directed=directed)
    graph.create(edges=list(reference.edges), vertices=list(reference), directed=directed)
    ours = graph.values("betweenness", samples=3, directed=directed, normalized=normalized)
    chosen, estimates = Chosen(), []
    for chosen.sources in itertools.combinations(reference, 3):
        estimates.append(nx.betweenness_centrality(reference, 3, normalized, seed=chosen))
    assert close_to(ours) in estimates
