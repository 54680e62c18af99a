"""The back end's answers beside NetworkX's, on what NetworkX's own tests leave out: nodes of mixed
types, loops and parallel edges, graphs made of frames, and the types and order of the results."""

import itertools
import random
from collections.abc import Iterator

import networkx as nx
import numpy as np
import pandas
import pytest
from _sparsed_networkx_info import LIMITS, LOOPS
from harness import Daemon
from sparsed.networkx import can_run

KINDS = [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph]
NODES = [7, "a", (1, 2), 0, "7", 2.5, *range(10, 22)]
ENDS = {"source": 7, "target": "a"}
PAIRS = [(7, "a"), ("a", 7), (0, 21), (7, "a"), (10, 11)]


@pytest.fixture(scope="module", autouse=True)
def configured():
    with (
        Daemon("--devices", "cpu", verify=False) as daemon,
        nx.config.backends.sparsed(url=daemon.url),
        nx.config(warnings_to_ignore={"cache"}),
    ):
        yield


def edge_frame(seed, loops):
    """No two paths weigh the same by `weight`, and many do by `toll`."""
    draw = random.Random(seed)
    pairs = [draw.sample(NODES, 2) for _ in range(40)] + [[7, "a"], ["a", 7], [7, "a"], [30, 31]]
    pairs += [[0, 0], [40, 40]] if loops else []
    pairs += [[u, v] for u, v in zip(NODES[::2], NODES[1::2], strict=True)]
    rows = [(u, v, draw.uniform(1, 9), draw.randint(1, 3), f"{u} to {v}") for u, v in pairs]
    return pandas.DataFrame(rows, columns=["source", "target", "weight", "toll", "note"])


def assert_same(ours, theirs):
    if isinstance(theirs, Iterator):
        assert isinstance(ours, Iterator)
        return assert_same(list(ours), list(theirs))
    if isinstance(theirs, float) or isinstance(ours, float):  # NetworkX has 0 for some 0.0.
        assert type(ours) is type(theirs) or theirs == 0
        assert ours == pytest.approx(theirs, rel=1e-6, abs=1e-9, nan_ok=True)
        return
    assert type(ours) is type(theirs)
    if isinstance(theirs, nx.Graph):
        assert nx.utils.graphs_equal(ours, theirs)
    elif isinstance(theirs, dict):
        assert ours.keys() == theirs.keys()
        assert_same([ours[key] for key in theirs], list(theirs.values()))
    elif isinstance(theirs, list | tuple):
        for our, their in zip(ours, theirs, strict=True):
            assert_same(our, their)
    else:
        assert ours == theirs


def outcome(name, graph, backend, arguments):
    function = getattr(nx.community if name == "modularity" else nx, name)
    try:
        result = function(graph, backend=backend, **arguments)
        return iter(list(result)) if isinstance(result, Iterator) else result
    except nx.NetworkXException as error:
        return type(error)


CALLS = [
    ("has_path", {"source": 7, "target": 30}),
    *(("shortest_path", {"weight": "weight", **ends}) for ends in ({}, {"target": 7}, ENDS)),
    *(("shortest_path_length", {"weight": weight}) for weight in (None, "toll", "absent")),
    ("single_source_shortest_path_length", {"source": 7, "cutoff": 1.5}),
    ("single_source_dijkstra_path_length", {"source": 7, "cutoff": 1.5, "weight": None}),
    ("single_target_shortest_path_length", {"target": 7}),
    ("single_source_dijkstra", {"source": 7, "cutoff": 8}),
    ("single_source_dijkstra", {"source": 7, "target": 21, "cutoff": 0.5}),
    ("dijkstra_path_length", {"source": 7, "target": 21, "weight": "toll"}),
    ("bidirectional_dijkstra", {"source": 7, "target": 21}),
    ("bidirectional_dijkstra", {"source": 7, "target": "nobody"}),
    ("single_source_bellman_ford", {"source": 7}),
    ("descendants_at_distance", {"source": 7, "distance": 2}),
    ("ancestors", {"source": 7}),
    ("ego_graph", {"n": 7, "undirected": True, "center": False}),
    ("ego_graph", {"n": 7, "radius": 3, "distance": "toll"}),
    ("connected_components", {}),
    ("weakly_connected_components", {}),
    ("number_strongly_connected_components", {}),
    ("is_directed_acyclic_graph", {}),
    ("is_forest", {}),
    ("minimum_spanning_edges", {"weight": "toll"}),
    ("maximum_spanning_tree", {"weight": "toll"}),
    ("degree_centrality", {}),
    ("in_degree_centrality", {}),
    ("number_of_isolates", {}),
    ("reciprocity", {}),
    ("reciprocity", {"nodes": [0, 7, 40, "nobody"]}),
    ("pagerank", {"tol": 1e-12, "max_iter": 500}),
    ("eigenvector_centrality", {"weight": "toll"}),
    ("eigenvector_centrality", {"max_iter": 3}),
    ("katz_centrality", {"alpha": 0.02, "weight": "toll", "normalized": False}),
    ("katz_centrality", {"alpha": 9}),
    ("hits", {}),
    ("closeness_centrality", {"distance": "weight"}),
    ("closeness_centrality", {"u": 7}),
    ("harmonic_centrality", {"nbunch": [7, 0]}),
    ("betweenness_centrality", {"weight": "toll"}),
    *(("betweenness_centrality", {"k": k, "seed": 1, "normalized": False}) for k in (1, 5)),
    *(("betweenness_centrality", {"k": k, "seed": 1, "endpoints": True}) for k in (1, 5, None)),
    ("edge_betweenness_centrality", {"k": 5, "seed": 2, "weight": "toll"}),
    ("transitivity", {}),
    ("clustering", {"nodes": [7, 0]}),
    ("k_core", {}),
    *(("k_truss", {"k": k}) for k in (2, 3)),
    ("modularity", {"communities": [{7}], "resolution": 2}),
    ("jaccard_coefficient", {}),
    ("adamic_adar_index", {"ebunch": [*PAIRS, (7, 7)]}),
    ("resource_allocation_index", {"ebunch": [*PAIRS, (7, 7)]}),
    ("common_neighbor_centrality", {"ebunch": [*PAIRS, (7, 30)]}),
    ("preferential_attachment", {"ebunch": PAIRS}),
    ("number_of_selfloops", {}),
    ("is_negatively_weighted", {}),
    ("complement", {}),
]


@pytest.mark.parametrize(
    ("kind", "loops", "is_frame"),
    [
        *((kind, True, False) for kind in KINDS),
        (nx.Graph, False, False),
        (nx.Graph, False, True),
        (nx.MultiDiGraph, True, True),
    ],
)
def test_answers_agree(kind, loops, is_frame):
    frame = edge_frame(KINDS.index(kind), loops)
    made = {"edge_attr": True, "create_using": kind}
    theirs = nx.from_pandas_edgelist(frame, **made)
    ours = nx.from_pandas_edgelist(frame, backend="sparsed", **made) if is_frame else theirs
    thirds = [list(theirs)[first::3] for first in range(3)]
    for name, arguments in [*CALLS, ("modularity", {"communities": thirds, "resolution": 2})]:
        print(name, arguments)
        try:
            answer = outcome(name, ours, "sparsed", arguments)
        except NotImplementedError:
            assert can_run(name, (ours,), arguments) is not True or (
                loops and LOOPS in LIMITS[name]
            )
        else:
            assert_same(answer, outcome(name, theirs, "networkx", arguments))


@pytest.mark.parametrize("kind", KINDS)
def test_a_frames_graph_converts_to_the_one_that_networkx_builds(kind):
    frame = edge_frame(0, loops=True)
    frame["when"] = pandas.date_range("2020-01-01", periods=len(frame))
    ours, theirs = (
        nx.from_pandas_edgelist(frame, edge_attr=True, create_using=kind(), backend=backend)
        for backend in ("sparsed", "networkx")
    )
    frame.loc[:, "toll"] = 0
    assert (len(ours), ours.number_of_edges()) == (len(theirs), theirs.number_of_edges())
    assert repr(ours.to_networkx().adj) == repr(theirs.adj)


@pytest.mark.parametrize(
    ("sources", "targets"),
    [
        ([2**60 + 1, 2**60, 1], [1.0, 2.5, 3.0]),
        (pandas.Categorical(["b", "a", "b"]), pandas.Categorical(["c", "b", "007"])),
        (np.array([3, 2, 1], np.uint8), np.array([1, 2, 255], np.uint8)),
        (pandas.to_datetime(["2020", "2021"]), pandas.to_datetime(["2022", "2020"])),
        ([], []),
    ],
)
def test_a_frames_nodes_are_networkxs(sources, targets):
    frame = pandas.DataFrame({"source": sources, "target": targets})
    frame.index = [5] * len(frame)
    ours = nx.from_pandas_edgelist(frame, backend="sparsed")
    assert repr(nx.degree_centrality(ours)) == repr(
        nx.degree_centrality(nx.from_pandas_edgelist(frame))
    )


def test_a_frames_graph_is_built_in_python_only_on_request(monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(nx.Graph, "add_edge")
        patch.delattr(nx.Graph, "add_edges_from")
        graph = nx.from_pandas_edgelist(edge_frame(0, loops=False), backend="sparsed")
        assert nx.shortest_path(graph, 30, 31) == [30, 31]
        with pytest.raises(NotImplementedError):
            nx.is_bipartite(graph)
    with pytest.raises(AttributeError, match="to_networkx"):
        graph.add_edge(1, 2)
    with nx.config(fallback_to_nx=True):
        assert not nx.is_bipartite(graph)


def test_negative_weights_and_zeros():
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(
        [(3, 2, 5), (2, 1, -7), (1, 0, 0), (3, 0, 1), (8, 9, -1), (9, 8, 0)]
    )
    assert_same(
        *(nx.single_source_bellman_ford(graph, 3, backend=b) for b in ("sparsed", "networkx"))
    )
    assert nx.bellman_ford_path(graph, 3, 0, backend="sparsed") == [3, 2, 1, 0]
    with pytest.raises(nx.NetworkXUnbounded):
        nx.bellman_ford_path_length(graph, 8, 9, backend="sparsed")
    with pytest.raises(NotImplementedError):
        nx.dijkstra_path(graph, 3, 0, backend="sparsed")


def test_a_search_tree_has_shortest_paths_and_comes_level_by_level():
    graph = nx.gnm_random_graph(60, 150, seed=1, directed=True)
    depth = nx.single_source_shortest_path_length(graph, 5)
    edges = list(nx.bfs_edges(graph, 5, backend="sparsed"))
    assert all(graph.has_edge(u, v) and depth[v] == depth[u] + 1 for u, v in edges)
    assert [depth[v] for _, v in edges] == sorted(depth.values())[1:]
    ours, theirs = (nx.bfs_layers(graph, [5, 9, 5], backend=b) for b in ("sparsed", "networkx"))
    assert list(map(sorted, ours)) == list(map(sorted, theirs))


def test_a_strong_component_comes_after_those_that_it_reaches():
    graph = nx.gnm_random_graph(60, 80, seed=1, directed=True)
    components = list(nx.strongly_connected_components(graph, backend="sparsed"))
    assert sorted(map(sorted, components)) == sorted(
        map(sorted, nx.strongly_connected_components(graph))
    )
    condensed = nx.condensation(graph, backend="sparsed")
    assert nx.utils.graphs_equal(condensed, nx.condensation(graph, components))
    assert all(u > v for u, v in condensed.edges)


def test_lists_of_paths_go_on_past_one_job():
    graph = nx.complete_graph(8)
    ours, theirs = (nx.all_simple_paths(graph, 0, 1, backend=b) for b in ("sparsed", "networkx"))
    assert sorted(ours) == sorted(theirs)
    cycles = list(nx.simple_cycles(graph, 6, backend="sparsed"))
    assert (
        len(cycles) == len(set(map(tuple, cycles))) == len(list(nx.simple_cycles(graph, 6))) > 1000
    )
    endless = nx.all_simple_paths(nx.complete_graph(40), 0, 1, backend="sparsed")
    assert len(list(itertools.islice(endless, 1500))) == 1500


@pytest.mark.parametrize(
    "find", [nx.community.louvain_communities, nx.community.leiden_communities]
)
def test_communities_are_found_and_follow_the_seed(find):
    caves = nx.relabel_nodes(nx.connected_caveman_graph(5, 6), str)
    found = find(caves, seed=1, backend="sparsed")
    assert found == [{str(6 * cave + node) for node in range(6)} for cave in range(5)]
    noise = nx.gnm_random_graph(100, 300, seed=1)
    first, again, other = (find(noise, seed=seed, backend="sparsed") for seed in (1, 1, 2))
    assert first == again != other


def test_louvain_finds_networkxs_partition_of_the_karate_club():
    ours, theirs = (
        nx.community.louvain_communities(
            nx.karate_club_graph(), weight=None, seed=2, backend=backend
        )
        for backend in ("sparsed", "networkx")
    )
    assert ours == sorted(theirs, key=min)


def test_a_layout_puts_neighbours_together():
    graph = nx.relabel_nodes(nx.barbell_graph(8, 0), str)
    at = nx.forceatlas2_layout(graph, seed=1, backend="sparsed")
    assert np.linalg.norm(at["0"] - at["1"]) < np.linalg.norm(at["0"] - at["15"]) / 2
