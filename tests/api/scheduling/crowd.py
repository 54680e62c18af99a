"""Many clients sending mixed jobs about five graphs, of which a device holds two."""

import io
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.io
import scipy.sparse
from scipy.sparse import csgraph

GRAPHS = 5
CLIENTS = 8
DEGREE = 64
SHOWN = 256


def graph_bytes(vertices):
    return 4 * (vertices + 1) + 12 * vertices * DEGREE


def two_of_five(vertices):
    """A budget that holds two of the graphs with some scratch, and never three."""
    return int(2.7 * graph_bytes(vertices))


def random_graph(rng, vertices):
    """Undirected, with whole weights so that sums are exact. Its last vertex is alone."""
    ends = rng.integers(vertices - 1, size=(2, vertices * DEGREE // 2))
    drawn = scipy.sparse.csr_array((np.ones(ends.shape[1]), ends), (vertices, vertices))
    upper = scipy.sparse.triu(drawn + drawn.T, k=1, format="csr")
    upper.data = rng.integers(1, 10, size=upper.nnz).astype(float)
    return (upper + upper.T).tocsr()


def upload(node, name, matrix):
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, field="real", symmetry="general")
    node.load(name, file.getvalue())


def by_vertex(values, present):
    return {
        "count": int(present.sum()),
        "ids": (np.flatnonzero(present)[:SHOWN] + 1).tolist(),
        "values": values[present][:SHOWN].tolist(),
    }


def questions_about(name, a, probe, x):
    """Jobs, each with SciPy's answer."""
    linked = np.diff(a.indptr) > 0
    pattern = (a != 0).astype(np.int64)
    depths = csgraph.dijkstra(a, indices=0, unweighted=True)
    distances = csgraph.dijkstra(a, indices=1)
    rows = np.unique(probe.nonzero()[0])
    square = {"op": "mxm", "a": name, "b": name, "mask": "probe", "reduce": "scalar"}
    spmv = {"op": "spmv", "a": name, "x": "x"}
    return [
        (spmv, by_vertex(a @ x, linked)),
        (spmv | {"x": x.tolist(), "semiring": "plus_second"}, by_vertex(pattern @ x, linked)),
        (spmv | {"x": 1, "semiring": "max_times"}, by_vertex(a.max(axis=1).toarray(), linked)),
        (spmv | {"reduce": "scalar"}, {"value": (a @ x).sum()}),
        (square, {"value": (a[rows] @ a).multiply(probe[rows]).sum()}),
        (
            square | {"semiring": "plus_pair"},
            {"value": (pattern[rows] @ pattern).multiply(probe[rows]).sum()},
        ),
        ({"op": "bfs", "graph": name, "source": 1}, by_vertex(depths, np.isfinite(depths))),
        ({"op": "sssp", "graph": name, "source": 2}, by_vertex(distances, np.isfinite(distances))),
        ({"op": "components", "graph": name}, {"components": csgraph.connected_components(a)[0]}),
    ]


def load_graphs(node, vertices):
    rng = np.random.default_rng(1)
    x = rng.integers(1, 10, size=vertices).astype(float)
    ends = rng.integers(vertices, size=(2, 100))
    probe = scipy.sparse.csr_array((np.ones(100), ends), (vertices, vertices)).sign()
    upload(node, "probe", probe)
    node.http.put("/v1/vectors/x?ids_from=probe", json=x.tolist()).raise_for_status()
    questions = []
    for number in range(GRAPHS):
        a = random_graph(rng, vertices)
        upload(node, f"g{number}", a)
        questions += questions_about(f"g{number}", a, probe, x)
    return questions


def run_crowd(node, vertices, jobs):
    """Checks every answer and the budget, and returns the devices as they are afterwards."""
    questions = load_graphs(node, vertices)
    count = len(node.http.get("/v1/devices").json()["devices"])
    wishes = ["auto", "gpu", *([position] for position in range(count))]

    def client(seed):
        rng = random.Random(seed)
        on_devices = 0
        for _ in range(jobs // CLIENTS):
            job, wanted = rng.choice(questions)
            wish = rng.choice(wishes)
            record = node.job(**job, device=wish, limit=SHOWN, priority=rng.randrange(3))
            assert {key: record["result"][key] for key in wanted} == wanted, job
            assert record["placement"]["devices"] or wish == "auto"
            on_devices += bool(record["placement"]["devices"])
        return on_devices

    with ThreadPoolExecutor(CLIENTS) as pool:
        assert sum(pool.map(client, range(CLIENTS))) > jobs / 2
    node.settle()
    devices = [node.device(position) for position in range(count)]
    for device in devices:
        assert device["budget"] == two_of_five(vertices)
        assert 1.8 * graph_bytes(vertices) < device["peak"] <= device["budget"]
        assert device["evictions"] > jobs / 10
    return devices
