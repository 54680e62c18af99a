"""Dense matrices in and out, as .npy arrays of two dimensions."""

import gzip
import json

import numpy as np
import pytest
from harness import answer

from .support import array_of, npy, refused

# Ids with gaps, so that a position cannot pass for one. The last vertex has no edge out.
EDGES = [[10, 20, 2], [10, 70, 3], [20, 30, 5], [30, 10, 7], [30, 30, 1]]
IDS = [10, 20, 30, 70]
A = np.array([[0, 2, 0, 3], [0, 0, 5, 0], [7, 0, 1, 0], [0, 0, 0, 0]])
X = np.arange(1.0, 13).reshape(4, 3)
DENSE = {"format": "npy", "dense": True}


@pytest.fixture
def graph(daemon, name):
    daemon.create(f"{name}-g", edges=EDGES, storage="sparse")
    return f"{name}-g"


@pytest.fixture
def run(daemon, backend):
    """Sends a job with these arrays as parts, and returns the response."""

    def send(job, query=DENSE, **arrays):
        parts = {part: npy(array) for part, array in arrays.items()}
        parts["job"] = json.dumps({"op": "mxm", "device": backend, **job})
        return daemon.http.post("/v1/jobs", params=query, files=parts)

    return send


def exported(daemon, name, **query):
    return daemon.http.get(f"/v1/graphs/{name}/entries", params=DENSE | query)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (5, 1), (4, 4), (70, 33)], ids=str)
@pytest.mark.parametrize(
    ("dtype", "type_"),
    [("?", "bool"), (">i2", "int32"), ("i8", "int64"), ("f4", "fp32"), ("c16", "fc64")],
)
def test_an_array_comes_back_as_it_went(daemon, name, dtype, type_, shape, order):
    array = np.asarray(np.random.default_rng(1).integers(3, size=shape), dtype, order=order)
    loaded = daemon.load(name, npy(array))
    assert (loaded["rows"], loaded["cols"]) == shape
    assert (loaded["format"], loaded["type"], loaded["entries"]) == ("full", type_, array.size)
    assert np.array_equal(array_of(exported(daemon, name)), array)


def test_load_options(daemon, name):
    loaded = daemon.load(name, gzip.compress(npy(A)), zeros="drop", type="fp32", storage="sparse")
    assert (loaded["entries"], loaded["type"], loaded["format"]) == (5, "fp32", "sparse")
    assert np.array_equal(array_of(exported(daemon, name, fill=-1)), np.where(A, A, -1))
    route = f"/v1/graphs/{name}"
    preview = answer(daemon.http.put(route, content=npy(X), params={"preview": True}), 200)
    assert preview["edges"][:4] == [[0, 0, 1], [0, 1, 2], [0, 2, 3], [1, 0, 4]]


def test_a_square_arrays_zeros_are_not_taken_for_edges(daemon, name):
    daemon.load(name, npy(A))
    job = {"op": "bfs", "graph": name, "source": 1}
    refused(daemon.http.post("/v1/jobs", json=job), 422, "invalid", "zeros=drop")
    daemon.load(f"{name}-edges", npy(A), zeros="drop")
    assert daemon.result(**job | {"graph": f"{name}-edges"})["values"] == [2, 0, 1, 3]


def test_pairs_of_integers_may_have_been_edges(daemon, name):
    assert "edges" in daemon.load(name, npy([[1, 2], [2, 3], [3, 1]]))["load"]["warnings"][0]


@pytest.mark.parametrize(
    ("body", "query", "status", "code", "words"),
    [
        (npy([1, 2]), {}, 422, "invalid", "two dimensions"),
        (npy(np.ones((2, 2, 2))), {}, 422, "invalid", "two dimensions"),
        (npy(np.ones((0, 2))), {}, 422, "invalid", "one row"),
        (npy([["a"]]), {}, 422, "invalid", "dtype"),
        (npy(X)[:-1], {}, 400, "bad_file", "cut off"),
        (npy(X) + b"\n", {}, 400, "bad_file", "goes on"),
        (npy(X / 2), {"type": "int32"}, 422, "invalid", "does not fit"),
        (npy(X), {"source": "1"}, 422, "invalid", "`source`"),
        (npy(A), {"directed": False}, 422, "invalid", "directed=false"),
        (npy(X), {"ids_from": "triangle"}, 422, "operand_mismatch", "4 rows"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_array_is_refused(http, body, query, status, code, words):
    refused(http.put("/v1/graphs/bad", content=body, params=query), status, code, words)


@pytest.mark.parametrize("takes_ids", [False, True])
def test_a_stored_array_multiplies_a_graph(daemon, run, graph, name, takes_ids):
    daemon.load(name, npy(X), **({"ids_from": graph} if takes_ids else {}))
    rows = answer(daemon.http.get(f"/v1/graphs/{name}/vertices"), 200)["ids"]
    assert rows == (IDS if takes_ids else [0, 1, 2, 3])
    response = run({"a": graph, "b": name})
    assert response.headers["x-kernel"] == "spmm"
    assert np.array_equal(array_of(response), A @ X)
    turned = {"graph": name, "transpose": True}
    assert np.array_equal(array_of(run({"a": turned, "b": graph})), X.T @ A)
    assert np.array_equal(array_of(run({"a": turned, "b": name})), X.T @ X)


@pytest.mark.parametrize("order", ["C", "F"])
def test_an_array_in_a_part(run, graph, order):
    x, part = np.asarray(X, order=order), {"part": "x"}
    assert np.array_equal(array_of(run({"a": graph, "b": part}, x=x)), A @ X)
    turned = part | {"transpose": True}
    assert np.array_equal(array_of(run({"a": graph, "b": turned}, x=x.T)), A @ X)
    assert np.array_equal(array_of(run({"a": graph, "b": part}, x=x[:, :1])), A @ X[:, :1])
    shortest = array_of(run({"a": graph, "b": part, "semiring": "min_plus"}, x=x))
    assert np.array_equal(shortest, (np.where(A, A, np.inf)[:, :, None] + X).min(axis=1))
    filled = array_of(run({"a": graph, "b": part}, DENSE | {"fill": -1}, x=x))
    assert filled[3].tolist() == [-1, -1, -1]


def test_positions_pass_through_a_stored_product(daemon, run, graph, name):
    weights = np.array([[1.0, 2], [0, -1], [3, 1]])
    answer(run({"a": {"part": "x"}, "b": {"part": "w"}, "store": name}, {}, x=X, w=weights), 200)
    assert np.array_equal(array_of(run({"a": graph, "b": name})), A @ X @ weights)
    daemon.load(f"{name}-named", npy(X[:, :2]), ids_from=graph)
    total = daemon.result(op="ewise", a=name, b=f"{name}-named", operator="plus")
    assert total["rows"][::2] == IDS
    assert total["values"] == (X @ weights + X[:, :2]).ravel().tolist()


def test_a_product_of_arrays_takes_its_masks_ids(run, graph):
    job = {"a": {"part": "x"}, "b": {"part": "y", "transpose": True}, "mask": graph}
    record = answer(run(job, {}, x=X, y=X - 5), 200)
    result = record["result"]
    assert record["placement"]["kernel"] == "sddmm"
    assert list(zip(result["rows"], result["cols"], strict=True)) == [(u, v) for u, v, _ in EDGES]
    assert result["values"] == (X @ (X - 5).T)[A != 0].tolist()


def test_positions_are_given_as_the_graphs_ids(run, graph):
    job = {"a": {"part": "x", "transpose": True}, "b": graph, "semiring": "max_secondi"}
    assert array_of(run(job, x=X)).tolist() == [[30, 10, 30, 10]] * 3


def test_an_array_of_another_length_is_refused(daemon, run, graph, name):
    short = {"x": X[:3]}
    refused(run({"a": graph, "b": {"part": "x"}}, **short), 422, "operand_mismatch", "position")
    job = {"a": {"part": "x"}, "b": {"part": "x", "transpose": True}, "mask": graph}
    refused(run(job, **short), 422, "operand_mismatch", "position")
    refused(run({"a": graph, "b": {"part": "x"}}, x=X[0]), 422, "invalid", "two dimensions")
    daemon.load(name, npy(X))
    patched = daemon.http.patch(f"/v1/graphs/{name}", json={"add": [[4, 0, 1]]})
    refused(patched, 422, "invalid", "position")


@pytest.mark.parametrize("ids", [[5, 10, 20, 30, 70, 80], [10, 30, 99], ["10", "20", "b", "70"]])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_a_matrix_with_other_ids_stays_dense(daemon, run, graph, name, ids, is_transposed):
    other = daemon.create(f"{name}-other", edges=[[id_, id_] for id_ in ids])["name"]
    ids = [str(id_) for id_ in sorted(ids)]
    x = np.arange(1.0, 3 * len(ids) + 1).reshape(-1, 3)
    daemon.load(name, npy(x), ids_from=other)
    b = {"graph": name}
    if is_transposed:
        daemon.job(op="copy", a=b | {"transpose": True}, store=f"{name}-t")
        b = {"graph": f"{name}-t", "transpose": True}
    aligned = np.array([x[ids.index(str(id_))] if str(id_) in ids else [0] * 3 for id_ in IDS])
    response = run({"a": graph, "b": b})
    assert response.headers["x-kernel"] == "spmm"
    assert np.array_equal(array_of(response), A @ aligned)


def test_any_matrix_can_be_exported_dense(daemon, graph):
    assert np.array_equal(array_of(exported(daemon, graph)), A)
    assert np.array_equal(np.isnan(array_of(exported(daemon, graph, fill="NaN"))), A == 0)
    assert np.array_equal(array_of(exported(daemon, graph, vertices=20)), A * [[0], [1], [0], [0]])
    refused(exported(daemon, graph, top=2), 422, "invalid", "id order")
    refused(exported(daemon, graph, records=True), 400, "bad_field", "`dense`")
    refused(exported(daemon, graph, format="csv"), 400, "bad_field", "`dense`")


def test_a_vast_dense_export_is_refused(daemon, name):
    daemon.load(name, "%%MatrixMarket matrix coordinate pattern general\n9999999 9999999 1\n1 2\n")
    refused(exported(daemon, name), 413, "too_large", "dense")


def test_both_kinds_of_array_outlive_a_restart(serve, tmp_path):
    first = serve("--data-dir", tmp_path)
    first.create("g", edges=EDGES)
    first.load("by-position", npy(X))
    first.load("by-id", npy(X), ids_from="g")
    first.load(
        "numbered", "%%MatrixMarket matrix array real general\n4 1\n1\n2\n3\n4\n", first_id=0
    )
    assert first.stop() == 0
    http = serve("--data-dir", tmp_path, triangle=False).http

    def product(b):
        return http.post("/v1/jobs", params=DENSE, json={"op": "mxm", "a": "g", "b": b})

    assert np.array_equal(array_of(product("by-position")), A @ X)
    assert np.array_equal(array_of(product("by-id")), A @ X)
    refused(product("numbered"), 422, "operand_mismatch", "share no id")
