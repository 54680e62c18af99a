"""Distances between pairs, held to SciPy and NetworkX."""

import io
import itertools
import math

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from harness import Daemon, answer
from scipy.sparse import csgraph

from .subject import Subject, close_to, edge_list, keyed

pytestmark = pytest.mark.kernels

# Enough that a search's table is hashed before it is direct.
VERTICES = 5000
BANNER = "%%MatrixMarket matrix coordinate"


@pytest.fixture(scope="module")
def with_cpu_device():
    with Daemon("--devices", "cpu") as daemon:
        yield daemon


@pytest.fixture(params=["back end", "cpu device"])
def subject(request, graph, name):
    """The host searches from both ends and a device does not, so each is tried without a GPU."""
    if request.param == "back end":
        return graph
    return OnDevice(request.getfixturevalue("with_cpu_device"), "cpu", name)


class OnDevice(Subject):
    def request(self, op, **fields):
        return super().request(op, device=[0], **fields)


def scattered(generator):
    return generator.integers(0, VERTICES, (2, 8000))


def with_hubs(generator):
    ends = (VERTICES * generator.random((2, 12000)) ** 5).astype(int)
    return generator.permutation(VERTICES)[ends]


def grid(_):
    cells = np.arange(VERTICES).reshape(-1, 50)
    across = [cells[:, :-1].ravel(), cells[:, 1:].ravel()]
    return np.hstack([across, [cells[:-1].ravel(), cells[1:].ravel()]])


def load_random(subject, generator, shape, type_):
    """A directed graph with loops and weights of zero. Sums of its weights are exact."""
    loops = np.tile(generator.integers(0, VERTICES, 200), (2, 1))
    rows, cols = np.unique(np.hstack([shape(generator), loops]), axis=1)
    weights = generator.integers(0, 6, len(rows))
    weights = weights / 4 if type_.startswith("fp") else weights
    field = "real" if type_.startswith("fp") else "integer"
    header = f"{BANNER} {field} general\n{VERTICES} {VERTICES} {len(rows)}\n"
    subject.load(header + edge_list(zip(rows + 1, cols + 1, weights, strict=True)), type=type_)
    return sp.csr_array((weights.astype(float), (rows, cols)), (VERTICES, VERTICES))


@pytest.mark.parametrize(
    "shape, type_",
    [(scattered, "int32"), (with_hubs, "fp32"), (with_hubs, "int64"), (grid, "fp64")],
)
def test_pairs_agree_with_scipy(subject, shape, type_):
    generator = np.random.default_rng(1)
    matrix = load_random(subject, generator, shape, type_)
    sources = generator.choice(matrix.tocoo().row, 8)
    targets = [sources[0], *generator.integers(0, VERTICES, 24)]
    pairs = [(int(u) + 1, int(v) + 1) for u in sources for v in targets]
    for weighted, direction in itertools.product([False, True], ["out", "in", "both"]):
        table = csgraph.dijkstra(
            matrix.T if direction == "in" else matrix,
            directed=direction != "both",
            indices=sources,
            unweighted=not weighted,
        )
        lengths = zip(pairs, table[:, targets].ravel(), strict=True)
        expected = {pair: length for pair, length in lengths if length < math.inf}
        result = subject.result(
            "distance", pairs=pairs + pairs[:9], weighted=weighted, direction=direction
        )
        assert keyed(result) == expected, (weighted, direction)
        assert result["count"] == len(expected) > 8
        assert result["type"] == ("fp64" if weighted and type_.startswith("fp") else "int64")


@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize("weighted", [False, True])
def test_a_path_is_shortest_and_then_has_the_fewest_edges(subject, directed, weighted):
    generator = np.random.default_rng(2)
    peer = nx.DiGraph() if directed else nx.Graph()
    for u, v in (400 * generator.random((1500, 2)) ** 4).astype(int):
        weight = int(generator.integers(3))
        peer.add_edge(f"v{u}", f"v{v}", weight=weight, rank=1000 * weight * weighted + 1)
    subject.create(edges=list(peer.edges(data="weight")), directed=directed)
    for source, target in generator.choice(list(peer), (40, 2)).tolist():
        result = subject.result("distance", source=source, target=target, weighted=weighted)
        path = result["path"]
        if not nx.has_path(peer, source, target):
            assert (path, keyed(result)) == ([], {}) and "distance" not in result
            continue
        assert (path[0], path[-1]) == (source, target)
        least = nx.dijkstra_path_length(peer, source, target, "rank")
        assert nx.path_weight(peer, path, "rank") == least
        assert result["distance"] == (least // 1000 if weighted else least)
        assert keyed(result) == {target: result["distance"]}


def test_floats_are_summed_from_the_source(subject):
    weights = np.random.default_rng(3).random(300).tolist()
    subject.create(edges=[[i, i + 1, w] for i, w in enumerate(weights)], directed=True)
    result = subject.result("distance", source=0, target=300, weighted=True)
    assert result["path"] == list(range(301))
    assert result["distance"] == subject.result("sssp", source=0, target=300)["distance"]


def test_a_vertex_is_no_distance_from_itself(subject):
    subject.create(edges=[[1, 1, 5], [1, 2, 3]], directed=True)
    for weighted, vertex in itertools.product([False, True], [1, 2]):
        result = subject.result("distance", source=vertex, target=vertex, weighted=weighted)
        assert (result["distance"], result["path"]) == (0, [vertex])


@pytest.mark.parametrize("weight", [0, 1, 7, 0.1])
def test_edges_that_all_weigh_the_same(subject, weight):
    subject.create(edges=[[1, 2, weight], [2, 3, weight], [4, 3, weight]], directed=True)
    asked = {"pairs": [[1, 3], [1, 4]], "weighted": True}
    assert subject.values("distance", **asked) == {(1, 3): 2 * weight}
    either_way = subject.values("distance", **asked, direction="both")
    assert either_way == close_to({(1, 3): 2 * weight, (1, 4): 3 * weight})


def test_both_directions_take_the_lighter_edge(subject):
    subject.create(edges=[[1, 2, 5], [2, 1, 3], [3, 2, 4]], directed=True)
    result = subject.result("distance", source=1, target=3, weighted=True, direction="both")
    assert (result["distance"], result["path"]) == (7, [1, 2, 3])


@pytest.mark.parametrize("storage", ["hypersparse", "bitmap"])
def test_other_formats(subject, storage):
    subject.load("1 2 5\n2 3 1\n1 3 9\n", directed=True, storage=storage)
    assert subject.values("distance", pairs=[[1, 3], [3, 1]]) == {(1, 3): 1}
    assert subject.values("distance", pairs=[[3, 1]], weighted=True, direction="in") == {(3, 1): 6}


def test_missing_ids(subject):
    subject.create(edges=[["a", "b"], ["b", "c"]], directed=True)
    pairs = [["a", "c"], ["a", "x"], ["y", "c"]]
    assert '`pairs` names "x"' in subject.refusal("distance", pairs=pairs)
    assert '`target` names "x"' in subject.refusal("distance", source="a", target="x")
    assert subject.values("distance", pairs=pairs, missing="skip") == {("a", "c"): 2}
    assert subject.values("distance", pairs=pairs[1:], missing="skip") == {}
    assert subject.values("distance", pairs=[]) == {}
    assert subject.result("distance", source="x", target="x", missing="skip")["path"] == []


def test_the_ends_are_given_one_way(graph):
    graph.create(edges=[[1, 2]])
    assert graph.refusal("distance", 400).startswith("source:")
    assert graph.refusal("distance", 400, source=1).startswith("target:")
    assert graph.refusal("distance", 400, target=1, pairs=[[1, 2]]).startswith("pairs:")


@pytest.mark.parametrize("weight, word", [("-1", "negative"), ("nan", "not a number")])
def test_a_bad_weight_anywhere_is_refused(subject, weight, word):
    subject.load(f"{BANNER} real general\n4 4 2\n1 2 1\n3 4 {weight}\n")
    assert word in subject.refusal("distance", source=1, target=2, weighted=True)
    assert subject.values("distance", pairs=[[3, 4]]) == {(3, 4): 1}


@pytest.mark.parametrize("huge, type_", [(2**63 - 1, "int64"), (1.5e308, "fp64")])
def test_only_a_distance_that_was_asked_for_overflows(subject, huge, type_):
    edges = [(v, v + 1, huge) for v in range(1, 7)] + [(1, 8, 2), (8, 4, 3)]
    subject.load(edge_list(edges), directed=True, type=type_)
    assert subject.values("distance", pairs=[[1, 4], [7, 1]], weighted=True) == {(1, 4): 5}
    for ends in ({"source": 2, "target": 7}, {"pairs": [[1, 4], [1, 3]]}):
        assert f"overflows {type_}" in subject.refusal("distance", **ends, weighted=True)


def test_the_matrix_is_stored_and_exported(subject):
    subject.create(generate={"kind": "grid2d", "width": 40})
    http, kept = subject.daemon.http, f"{subject.name}-kept"
    subject.job("distance", pairs=[[1, 1600], [7, 7], [41, 2]], store=kept)
    assert answer(http.get(f"/v1/graphs/{kept}"), 200)["format"] == "hypersparse"
    exported = http.get(f"/v1/graphs/{kept}/entries", params={"format": "mtx"})
    matrix = scipy.io.mmread(io.BytesIO(exported.content))
    entries = zip(matrix.row + 1, matrix.col + 1, matrix.data, strict=True)
    assert list(entries) == [(1, 1600, 78), (7, 7, 0), (41, 2, 2)]


def test_a_pair_is_a_short_job_for_the_host(with_cpu_device, name):
    with_cpu_device.create(name, generate={"kind": "kronecker", "scale": 12})
    for _ in range(8):
        placement = with_cpu_device.job(op="distance", graph=name, source=1, target=2)["placement"]
        assert (placement["devices"], placement["lane"]) == ([], "short")
        assert placement["kernel"] == "bidirectional_bfs" and "earned" not in placement["reason"]


def test_long_searches_stop_at_the_timeout(graph):
    graph.create(generate={"kind": "grid2d", "width": 300, "weights": "uniform"})
    pairs = [[v, 90001 - v] for v in range(1, 3000)]
    for weighted in (False, True):
        request = graph.request("distance", pairs=pairs, weighted=weighted, timeout=0.05)
        assert graph.daemon.http.post("/v1/jobs", json=request).json()["code"] == "timeout"


def test_pairs_take_turns_if_their_searches_do_not_fit_together():
    with Daemon("--host-memory", "12M", "--threads", 4) as daemon:
        grid = {"kind": "grid2d", "width": 300, "weights": "uniform"}
        daemon.create(
            "g", generate=grid, distributed=False
        )  # There is no room for a gathered copy.
        pairs = [[v, 90001 - v] for v in range(1, 9)]
        assert daemon.result(op="distance", graph="g", pairs=pairs, weighted=True)["count"] == 8
