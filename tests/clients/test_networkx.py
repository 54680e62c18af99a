"""The NetworkX back end: which calls reach the daemon, and the copies that they keep there."""

import copy
import gc
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import pandas
import pytest
import sparsed.networkx
from harness import Daemon


@pytest.fixture
def configured(daemon):
    with nx.config.backends.sparsed(url=daemon.url), nx.config(warnings_to_ignore={"cache"}):
        yield


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiGraph, nx.MultiDiGraph])
def test_pagerank_agrees_on_every_kind_of_graph(kind):
    graph = kind([(0, "a"), ("a", 0), ("a", (1, 2)), (3.5, 3.5), (3.5, 0)])
    graph.add_edge(0, "a", weight=2.5, cost=0)
    graph.add_node("alone")
    for weight in ["weight", "cost", None]:
        options = {"weight": weight, "tol": 1e-12, "max_iter": 500}
        ranks = nx.pagerank(graph, backend="sparsed", **options)
        assert ranks == pytest.approx(nx.pagerank(graph, backend="networkx", **options))


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize("weight", [None, "km"])
def test_distances_agree_past_one_batch_of_sources(weight):
    graph = nx.gnm_random_graph(70, 120, seed=1, directed=True)
    nx.set_edge_attributes(graph, {(u, v): u * v % 5 for u, v in graph.edges}, "km")
    for ends in [{}, {"source": 3}, {"target": 3}]:
        ours, theirs = (
            dict(nx.shortest_path_length(graph, weight=weight, backend=backend, **ends))
            for backend in ("sparsed", "networkx")
        )
        assert ours == theirs


@pytest.mark.usefixtures("configured")
def test_a_graph_is_uploaded_once_and_deleted_when_it_changes(client):
    def copies():
        return [held.name for held in client.graphs()]

    graph = nx.path_graph(3)
    assert nx.is_connected(graph, backend="sparsed")
    first = copies()
    assert nx.triangles(graph, 0, backend="sparsed") == 0
    assert copies() == first and len(first) == 1

    graph.add_edge(0, 2)
    gc.collect()
    assert nx.triangles(graph, 0, backend="sparsed") == 1
    assert copies() != first and len(copies()) == 1

    client.graphs()[0].delete()
    assert nx.triangles(graph, 0, backend="sparsed") == 1
    assert nx.triangles(copy.deepcopy(graph), 0, backend="sparsed") == 1


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize(
    ("name", "kind", "arguments"),
    [
        ("clustering", nx.DiGraph, {}),
        ("clustering", nx.Graph, {"weight": "km"}),
        ("hits", nx.Graph, {"normalized": False}),
        ("simple_cycles", nx.Graph, {"length_bound": 9}),
        ("shortest_path", nx.Graph, {"weight": lambda u, v, data: 1}),
        ("betweenness_centrality", nx.DiGraph, {"endpoints": True}),
    ],
)
def test_arguments_of_another_meaning_are_declined(client, name, kind, arguments):
    graph = kind([(0, 1)])
    assert isinstance(sparsed.networkx.can_run(name, (graph,), arguments), str)
    with pytest.raises(NotImplementedError):
        getattr(nx, name)(graph, backend="sparsed", **arguments)
    assert client.graphs() == []


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize(
    "weight", [float("nan"), float("inf"), "3", None, 1j, Fraction(1, 3), 2**62, 10**400]
)
def test_a_weight_that_the_daemon_cannot_hold_is_declined(weight):
    graph = nx.Graph([(0, 1, {"weight": weight})])
    with pytest.raises(NotImplementedError):
        nx.all_pairs_bellman_ford_path(graph, backend="sparsed")


@pytest.mark.usefixtures("configured")
def test_a_frames_graph_is_on_the_daemon_until_it_is_dropped(client):
    frame = pandas.DataFrame({"source": ["a", "b"], "target": ["b", "c"]})
    graph = nx.from_pandas_edgelist(frame, backend="sparsed")
    (held,) = client.graphs()
    assert held.description["edges"] == 2
    held.delete()
    assert nx.is_tree(graph)
    del graph
    gc.collect()
    assert nx.is_tree(nx.path_graph(5), backend="sparsed")
    assert [held.description["edges"] for held in client.graphs()] == [4]


@pytest.mark.usefixtures("configured")
def test_a_graph_that_is_made_of_a_frame_by_its_class_is_filled():
    frame = pandas.DataFrame({"source": [1, 2], "target": [2, 3], "km": [5, 6]})
    with nx.config.backend_priority(generators=["sparsed"]):
        assert list(nx.Graph(frame).edges) == [(1, 2), (2, 3)]


@pytest.mark.usefixtures("configured")
def test_a_job_that_the_daemon_refuses_runs_in_networkx(client):
    graph = nx.path_graph(300)
    jumps = {0: 3, 1: -1}
    expected = nx.pagerank(graph, personalization=jumps)
    with nx.config.backend_priority(algos=["sparsed"]):
        assert nx.pagerank(graph, personalization=jumps) == expected
    assert [job.state for job in client.jobs()] == ["failed"]


def test_without_a_daemon_a_call_warns_once_and_runs_in_networkx(monkeypatch):
    with Daemon("--devices", "cpu", verify=False) as stopped:
        pass
    monkeypatch.setattr("sparsed.networkx.copies._SECONDS_BEFORE_RETRY", 0)
    graph = nx.path_graph(300)
    frame = nx.to_pandas_edgelist(graph)
    with nx.config.backends.sparsed(url=stopped.url):
        priority = nx.config.backend_priority(algos=["sparsed"], generators=["sparsed"])
        with priority, pytest.warns(RuntimeWarning, match="not available") as warned:
            assert nx.is_connected(graph) and nx.is_tree(graph)
            assert type(nx.from_pandas_edgelist(frame)) is nx.Graph
        assert len(warned) == 1
        with pytest.raises(sparsed.UnavailableError):
            nx.is_connected(graph, backend="sparsed")


@pytest.mark.usefixtures("configured")
@pytest.mark.parametrize(
    "view_of",
    [
        lambda graph: graph.subgraph(range(4)),
        lambda graph: graph.subgraph(range(5)).subgraph(range(4)),
        lambda graph: nx.restricted_view(graph, [4], []),
        lambda graph: graph.reverse(copy=False),
        lambda graph: graph.to_undirected(as_view=True),
        lambda graph: graph.copy(as_view=True),
    ],
)
def test_a_view_follows_its_parent(client, view_of):
    graph = nx.cycle_graph(5, nx.DiGraph)
    view = view_of(graph)
    for edge in [(0, 2), (3, 1), (0, 3)]:
        ours, theirs = (
            dict(nx.all_pairs_shortest_path_length(view, backend=backend))
            for backend in ("sparsed", "networkx")
        )
        assert ours == theirs
        graph.add_edge(*edge)
    assert len(client.graphs()) == 1


@pytest.mark.usefixtures("configured")
def test_an_assigned_weight_is_seen(client):
    graph = nx.path_graph(3)
    for weight in (1, 5, 5):
        graph[0][1]["weight"] = weight
        assert nx.dijkstra_path_length(graph, 0, 2, backend="sparsed") == weight + 1
        ranks = nx.pagerank(graph, backend="sparsed")
        assert ranks == pytest.approx(nx.pagerank(graph, backend="networkx"), abs=1e-5)
    assert len(client.graphs()) == 1


@pytest.mark.usefixtures("configured")
def test_a_subclass_is_declined_if_it_has_its_own_adjacency(client):
    class Labelled(nx.Graph):
        label = "only more attributes"

    class Lonely(nx.Graph):
        def neighbors(self, node):
            return iter(())

    assert nx.is_connected(Labelled([(0, 1)]), backend="sparsed")
    with pytest.raises(NotImplementedError):
        nx.is_connected(Lonely([(0, 1)]), backend="sparsed")
    with pytest.raises(TypeError, match="own adjacency"):
        client.load("g", Lonely([(0, 1)]))


@pytest.mark.usefixtures("configured")
def test_networkxs_own_complement_graph_is_left_to_it(monkeypatch):
    monkeypatch.setattr("sparsed.networkx.dispatch._FEWEST_NODES", 25)
    graph = nx.connected_watts_strogatz_graph(30, 4, 0.2, seed=1)
    expected = nx.approximation.k_components(graph)
    with nx.config.backend_priority(algos=["sparsed"]):
        assert nx.approximation.k_components(graph) == expected


FORKING_PROGRAM = """
import os, sys, networkx as nx, sparsed
G = nx.path_graph(3)
nx.is_connected(G, backend="sparsed")
if os.fork() == 0:
    sys.exit(not nx.is_connected(G, backend="sparsed"))
assert os.wait()[1] == 0 and len(sparsed.Client().graphs()) == 1
"""


def test_a_forked_child_leaves_its_parents_copy(daemon, environment):
    command = [sys.executable, "-W", "ignore", "-c", FORKING_PROGRAM]
    subprocess.run(command, env=environment | {"SPARSED_URL": daemon.url}, check=True)


UNCHANGED_PROGRAM = """
import networkx as nx
G = nx.path_graph(500)
nx.pagerank(G)
nx.clustering(G, weight="weight")  # Not supported.
nx.has_path(G, 0, 1)  # Not worth a request, and neither is the next.
nx.triangles(nx.path_graph(3))
"""


def test_an_unchanged_program_sends_what_pays_and_leaves_nothing(daemon, client, environment):
    settings = {"SPARSED_URL": daemon.url, "NETWORKX_BACKEND_PRIORITY": "sparsed"}
    command = [sys.executable, "-W", "ignore", "-c", UNCHANGED_PROGRAM]
    subprocess.run(command, env=environment | settings, check=True)
    assert [job.record["op"] for job in client.jobs()] == ["pagerank"]
    assert client.graphs() == []
