"""The NetworkX back end: NetworkX's own tests, and what they cannot see."""

import copy
import gc
import re
import subprocess
import sys

import networkx as nx
import pytest
import sparsed.networkx
from _sparsed_networkx_info import get_info

FUNCTIONS = set(get_info()["functions"])

# Each module of NetworkX's tests, and the functions that must reach the daemon while it runs.
SUITES = {
    "link_analysis.tests.test_pagerank": "pagerank",
    "centrality.tests.test_betweenness_centrality": "betweenness_centrality",
    "tests.test_cluster": "triangles transitivity clustering average_clustering",
    "tests.test_core": "core_number k_core k_shell k_crust k_truss",
    "tests.test_link_prediction::TestJaccardCoefficient": "jaccard_coefficient",
    "components.tests.test_connected": "connected_components number_connected_components"
    " is_connected node_connected_component",
    "components.tests.test_weakly_connected": "weakly_connected_components"
    " number_weakly_connected_components is_weakly_connected",
    "shortest_paths.tests.test_unweighted": "single_source_shortest_path_length"
    " all_pairs_shortest_path_length",
    "shortest_paths.tests.test_generic": "shortest_path_length has_path",
    "shortest_paths.tests.test_weighted::TestWeightedPath": "single_source_dijkstra_path_length"
    " dijkstra_path_length all_pairs_dijkstra_path_length",
    "tests.test_dag::TestDAG": "ancestors descendants",
}


@pytest.fixture
def configured(daemon):
    with nx.config.backends.sparsed(url=daemon.url), nx.config(warnings_to_ignore={"cache"}):
        yield


def test_networkx_passes_its_own_tests(daemon, environment, tmp_path):
    modules = [f"networkx.algorithms.{module}" for module in SUITES]
    log = tmp_path / "dispatch.log"
    logging = ["--log-file", log, "--log-file-level", "DEBUG", "--show-capture", "no"]
    settings = {
        "SPARSED_URL": daemon.url,
        "NETWORKX_TEST_BACKEND": "sparsed",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", *logging, "--pyargs", *modules],
        env=environment | settings,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    print(run.stdout.splitlines()[-1])
    calls = log.read_text()
    for function in FUNCTIONS:
        tried = len(re.findall(f"Using backend 'sparsed' for call to '{function}'", calls))
        declined = len(re.findall(f"Backend 'sparsed' raised when calling '{function}'", calls))
        assert tried > declined, f"no test ran {function} on the daemon"


def test_the_lists_of_functions_agree():
    hooks = {"convert_from_nx", "convert_to_nx", "should_run"}
    assert set(sparsed.networkx.__all__) == FUNCTIONS | hooks
    assert set(" ".join(SUITES.values()).split()) == FUNCTIONS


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
def test_arguments_of_another_meaning_are_declined():
    with pytest.raises(NotImplementedError):
        nx.clustering(nx.DiGraph([(0, 1)]), backend="sparsed")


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
    monkeypatch.setattr("sparsed.networkx.mirror._FEWEST_NODES", 25)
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
