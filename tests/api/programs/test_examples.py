"""Runs each file of examples/programs as it is, and holds it to SciPy or to what defines it."""

import io
import json

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
import scipy.special
from harness import ROOT, answer
from scipy.sparse import csgraph

EXAMPLES = ROOT / "examples" / "programs"
VERTICES = 300

needs_nvrtc = pytest.mark.usefixtures("compiling_backend")


def integer_ids(count):
    return [7 * place + place % 5 - 40 for place in range(count)]


def text_ids(count):
    return [f"v{place:04d}" for place in range(count)]


class Example:
    """Stores an example's inputs under its own plain names. `ids` are in id order."""

    def __init__(self, daemon, backend, make_ids):
        self.daemon, self.backend = daemon, backend
        self.ids = make_ids(VERTICES)
        self.place = {id: place for place, id in enumerate(self.ids)}
        self.stored = []

    def graph(self, name, matrix, directed=True, weighted=True):
        entries = scipy.sparse.coo_array(matrix if directed else scipy.sparse.triu(matrix))
        listed = zip(entries.row, entries.col, entries.data.tolist(), strict=True)
        edges = [[self.ids[u], self.ids[v], w][: 3 if weighted else 2] for u, v, w in listed]
        self.daemon.create(name, edges=edges, vertices=self.ids, directed=directed)
        self.stored.append(f"/v1/graphs/{name}")

    def vector(self, name, places, values):
        body = {"ids": [self.ids[place] for place in places], "values": list(values)}
        answer(self.daemon.http.put(f"/v1/vectors/{name}", json=body), 201)
        self.stored.append(f"/v1/vectors/{name}")

    def array(self, name, array):
        file = io.BytesIO()
        (np.save if isinstance(array, np.ndarray) else scipy.sparse.save_npz)(file, array)
        self.daemon.load(name, file.getvalue())
        self.stored.append(f"/v1/graphs/{name}")

    def run(self, name, **fields):
        program = json.loads((EXAMPLES / f"{name}.json").read_text())
        job = self.daemon.job(**program | fields, device=self.backend, limit=10**6)
        assert job["placement"]["backend"] == self.backend
        return job["result"]

    def places(self, ids):
        return np.array([self.place[id] for id in ids])

    def dense(self, result, columns):
        matrix = np.zeros((VERTICES, columns))
        matrix[self.places(result["rows"]), result["cols"]] = result["values"]
        return matrix


@pytest.fixture(params=[integer_ids, text_ids])
def example(request, daemon, backend):
    example = Example(daemon, backend, request.param)
    yield example
    for path in example.stored:
        daemon.http.delete(path).raise_for_status()


@pytest.fixture
def rng():
    return np.random.default_rng(17)


def random_graph(rng, edges, directed=False):
    """It has some loops, and with few edges some vertices that have none."""
    ends = rng.integers(VERTICES, size=(2, edges))
    ends[1, :5] = ends[0, :5]
    matrix = scipy.sparse.csr_array((np.ones(edges), tuple(ends)), shape=(VERTICES, VERTICES))
    return ((matrix if directed else matrix + matrix.T) > 0).astype(float)


def scaled_rows(matrix, sums):
    return matrix / np.where(sums == 0, 1, sums)[:, None]


def test_every_example_is_tested_and_listed():
    page = (ROOT / "docs" / "programs.md").read_text()
    files = sorted(EXAMPLES.glob("*.json"))
    assert len(files) == 9
    assert [file.name for file in files if f"test_{file.stem}" not in globals()] == []
    assert [file.name for file in files if f"/{file.name})" not in page] == []


def test_bfs(example, rng):
    graph = random_graph(rng, 600, directed=True)
    source = int(graph.sum(axis=1).argmax())
    example.graph("g", graph, weighted=False)
    example.vector("start", [source], [0])
    result = example.run("bfs")
    depth = csgraph.shortest_path(graph, unweighted=True, indices=source)
    reached, parents = example.places(result["ids"]), example.places(result["values"])
    assert reached.tolist() == np.flatnonzero(np.isfinite(depth)).tolist()
    assert 100 < len(reached) < VERTICES
    others = reached != source
    assert parents[~others].tolist() == [source]
    assert graph[parents[others], reached[others]].all()
    assert (depth[parents[others]] == depth[reached[others]] - 1).all()
    assert result["loops"][0]["iterations"] == depth[reached].max() + 1


@needs_nvrtc
def test_bellman_ford(example, rng):
    """Potentials make many weights negative, and no cycle. Small whole weights make ties."""
    graph = random_graph(rng, 900, directed=True).tocoo()
    potential = rng.integers(6, size=VERTICES)
    graph.data = rng.integers(1, 4, graph.nnz) + potential[graph.row] - potential[graph.col] + 0.0
    assert (graph.data < 0).sum() > 100
    source = int(np.bincount(graph.row).argmax())
    example.graph("g", graph)
    example.vector("start", [source], [0])
    result = example.run("bellman_ford")
    assert result["loops"][0]["converged"]

    # A hop that costs less than any difference of distances counts hops among the shortest paths.
    hop = 2.0**-10
    weights = graph.data + hop
    priced = scipy.sparse.csr_array((weights, (graph.row, graph.col)), shape=graph.shape)
    cost = csgraph.bellman_ford(priced, indices=source)
    reached = np.flatnonzero(np.isfinite(cost))
    is_tight = cost[graph.row] + weights == cost[graph.col]
    parents = np.full(VERTICES, VERTICES)
    np.minimum.at(parents, graph.col[is_tight], graph.row[is_tight])
    parents[source] = source
    assert example.places(result["ids"]).tolist() == reached.tolist()
    assert result["values"] == {
        "dist": np.floor(cost[reached]).tolist(),
        "hops": (cost[reached] % 1 / hop).tolist(),
        "parent": [example.ids[parent] for parent in parents[reached]],
    }


def test_fastsv(example, rng):
    graph = random_graph(rng, 200)
    example.graph("g", graph, directed=False, weighted=False)
    result = example.run("fastsv")
    count, labels = csgraph.connected_components(graph)
    least = np.unique(labels, return_index=True)[1]
    assert count > 20 and result["loops"][0]["converged"]
    assert result["ids"] == example.ids
    assert result["values"] == [example.ids[least[label]] for label in labels]


@needs_nvrtc
def test_luby(example, rng):
    graph = random_graph(rng, 700)
    example.graph("g", graph, directed=False, weighted=False)
    without_loops = graph - scipy.sparse.diags_array(graph.diagonal())
    sets = []
    for seed in (1, 2):
        result = example.run("luby", args={"seed": seed})
        assert result["ids"] == example.ids and result["loops"][0]["converged"]
        chosen = np.array(result["values"])
        has_chosen_neighbour = without_loops @ chosen > 0
        assert (chosen == ~has_chosen_neighbour).all(), "it is not independent, or not maximal"
        sets.append(result["values"])
    assert sets[0] != sets[1]


@needs_nvrtc
def test_markov_clustering(example, rng):
    group = rng.integers(15, size=VERTICES)
    linked = rng.random((VERTICES, VERTICES)) < np.where(group[:, None] == group, 0.7, 0.004)
    upper = np.triu(linked * rng.uniform(1, 2, linked.shape), 1)
    example.graph("g", upper + upper.T, directed=False)
    result = example.run("markov_clustering")

    flow = upper + upper.T + np.eye(VERTICES)
    flow = scaled_rows(flow, flow.sum(axis=1))
    for _ in range(result["loops"][0]["iterations"]):
        square = flow @ flow
        flow = np.where(square >= 1e-4, square, 0) ** 2
        flow = scaled_rows(flow, flow.sum(axis=1))
    assert result["loops"][0]["converged"] and result["ids"] == example.ids
    attractors = example.places(result["values"])
    assert attractors.tolist() == (flow > 0).argmax(axis=1).tolist()
    assert len(set(zip(attractors, group, strict=True))) == len(set(attractors)) == 15


@pytest.mark.parametrize("example", [integer_ids], indirect=True)
@needs_nvrtc
def test_sparse_dnn(example, rng):
    """Sixteenths keep the sums exact, and away from the bias."""

    def sparse(shape, density, values):
        matrix = scipy.sparse.random_array(shape, density=density, rng=rng, format="csr")
        matrix.data = rng.choice(values, matrix.nnz).astype(np.float32)
        return matrix

    expected = sparse((60, 128), 0.1, [1, 4])
    example.array("X", expected)
    for name in ("W1", "W2", "W3"):
        weights = sparse((128, 128), 0.08, [-1, 1 / 16, 0.5, 2])
        example.array(name, weights)
        expected = expected @ weights
        expected.data = np.clip(expected.data - 0.25, 0, 32)
        expected.eliminate_zeros()
    result = example.run("sparse_dnn", args={"bias": -0.25, "ceiling": 32})
    values = np.array(result["values"], np.float32)
    found = scipy.sparse.csr_array((values, (result["rows"], result["cols"])), (60, 128))
    assert (result["type"], result["count"], expected.max()) == ("fp32", expected.nnz, 32)
    assert (found != expected).nnz == 0


@needs_nvrtc
def test_conjugate_gradient(example, rng):
    matrix = csgraph.laplacian(random_graph(rng, 900)) + 0.1 * scipy.sparse.eye_array(VERTICES)
    right = rng.normal(size=VERTICES)
    example.graph("A", matrix, directed=False)
    example.vector("b", range(VERTICES), right)
    result = example.run("conjugate_gradient")
    passes = []
    expected, _ = scipy.sparse.linalg.cg(matrix, right, rtol=1e-10, callback=passes.append)
    assert result["ids"] == example.ids
    assert result["values"] == pytest.approx(expected, abs=1e-7)
    assert result["loops"][0]["iterations"] == pytest.approx(len(passes), abs=2)
    assert result["report"]["$rr"] <= 1e-20 * (right @ right)


@needs_nvrtc
@pytest.mark.parametrize(("right", "expected"), [(11, [3, -1]), (0, [0, 0])])
@pytest.mark.parametrize("example", [integer_ids], indirect=True)
def test_conjugate_gradient_takes_integers_and_gaps(example, right, expected):
    example.ids = example.ids[:2]
    example.graph("A", np.array([[4, 1], [1, 3]]), directed=False)
    example.vector("b", [0], [right])
    result = example.run("conjugate_gradient")
    assert result["values"] == pytest.approx(expected) and result["loops"][0]["converged"]


@needs_nvrtc
def test_fastrp(example, rng):
    graph = random_graph(rng, 500)
    projection = rng.choice([-(3**0.5), 0, 3**0.5], (VERTICES, 16), p=[1 / 6, 2 / 3, 1 / 6])
    example.graph("g", graph, directed=False, weighted=False)
    example.array("R", projection.astype(np.float32))
    result = example.run("fastrp")
    walk = scaled_rows(graph.toarray(), graph.sum(axis=1))
    expected, layer = 0, projection
    for weight in (0, 1, 1):
        layer = walk @ layer
        layer = scaled_rows(layer, np.linalg.norm(layer, axis=1))
        expected = expected + weight * layer
    assert result["type"] == "fp32"
    np.testing.assert_allclose(example.dense(result, 16), expected, atol=1e-5)


@needs_nvrtc
def test_gcn(example, rng):
    graph = random_graph(rng, 700)
    shapes = {"X": (VERTICES, 24), "W1": (24, 16), "W2": (16, 5)}
    arrays = {name: rng.normal(size=shape).astype(np.float32) for name, shape in shapes.items()}
    example.graph("g", graph, directed=False, weighted=False)
    for name, array in arrays.items():
        example.array(name, array)
    result = example.run("gcn")
    looped = graph.toarray() + np.eye(VERTICES)
    root = np.sqrt(looped.sum(axis=1))
    smooth = looped / root[:, None] / root
    hidden = np.maximum(smooth @ arrays["X"] @ arrays["W1"], 0)
    expected = scipy.special.softmax(smooth @ hidden @ arrays["W2"], axis=1)
    assert result["type"] == "fp32"
    np.testing.assert_allclose(example.dense(result, 5), expected, atol=1e-5)
