"""An array in, and its product with a graph out."""

import socket

import numpy as np
import pytest
import scipy.sparse
from harness import answer

from .support import array_of, connect, head, npy, read_to_end, refused

ROWS, COLS = 3000, 40_000
TRIANGLE = "/v1/graphs/triangle/multiply"


@pytest.fixture(scope="module")
def matrix(daemon):
    """Wide, with some empty rows. The daemon has it as `multiplied`."""
    rng = np.random.default_rng(5)
    rows, cols = rng.integers(ROWS, size=9000), rng.integers(COLS, size=9000)
    made = scipy.sparse.csr_array((rng.integers(1, 9, 9000) / 2, (rows, cols)), (ROWS, COLS))
    entries = made.tocoo()
    lines = map("{} {} {}".format, entries.row + 1, entries.col + 1, entries.data)
    header = f"%%MatrixMarket matrix coordinate real general\n{ROWS} {COLS} {made.nnz}\n"
    daemon.load("multiplied", header + "\n".join(lines) + "\n", replace=True)
    return made


@pytest.fixture
def multiply(daemon, backend, matrix):
    def send(x, **query):
        url, params = "/v1/graphs/multiplied/multiply", {"device": backend} | query
        return array_of(daemon.http.post(url, params=params, content=npy(x)))

    return send


def whole_numbers(shape, dtype="f8"):
    return np.random.default_rng(7).integers(100, size=shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["?", "u1", ">i2", "i4", "u4", "i8", "f2", "f4", ">f8", "f8"])
def test_every_dtype_gives_scipys_product(multiply, matrix, dtype):
    x = whole_numbers(COLS, dtype)
    assert np.array_equal(multiply(x), matrix @ x.astype("f8"))


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("columns", [1, 3])
def test_columns_keep_their_shape(multiply, matrix, columns, order):
    x = np.asarray(whole_numbers((COLS, columns)), order=order)
    assert np.array_equal(multiply(x), matrix @ x)


def test_the_query_chooses_the_product(multiply, matrix):
    x = whole_numbers(ROWS)
    assert np.array_equal(multiply(x, transpose=True, deterministic=True), matrix.T @ x)
    lengths = np.diff(matrix.indptr)
    counts = multiply(np.ones(COLS), semiring="plus_pair", type="int32", fill=-1)
    assert counts.dtype == np.int32
    assert np.array_equal(counts, np.where(lengths, lengths, -1))
    assert np.array_equal(np.isnan(multiply(np.ones(COLS), fill="NaN")), lengths == 0)


def test_it_tells_the_version_and_keeps_nothing(serve):
    http = serve().http
    answer(http.patch("/v1/graphs/triangle", json={"add": [[1, 1, 10]]}), 200)
    response = http.post(TRIANGLE, content=npy([1, 2, 3]))
    assert array_of(response).tolist() == [16, 12, 5]
    assert response.headers["x-graph-version"] == "2"
    timing = dict(item.split(";dur=") for item in response.headers["server-timing"].split(", "))
    assert 0 < float(timing["compute"]) < float(timing["total"])
    assert answer(http.get("/v1/jobs"), 200)["jobs"] == []


@pytest.mark.parametrize("dtype", ["<f8", ">f8"])
@pytest.mark.parametrize("piece", [1, 5, 131])
def test_the_body_may_come_in_any_pieces(http, dtype, piece):
    body = npy([1.5, 2, 3], dtype)
    pieces = (body[at : at + piece] for at in range(0, len(body), piece))
    assert array_of(http.post(TRIANGLE, content=pieces)).tolist() == [6, 12, 7.5]


@pytest.mark.parametrize("is_chunked", [False, True])
@pytest.mark.parametrize(
    ("body", "status", "code", "words"),
    [
        (b"", 400, "bad_file", ".npy"),
        (b"[1, 2, 3]", 400, "bad_file", "not a .npy"),
        (npy([1, 2, 3])[:40], 400, "bad_file", "cut off"),
        (npy([1, 2, 3])[:-3], 400, "bad_file", "21 of its array's 24 bytes"),
        (npy([1, 2, 3]) + b"\n", 400, "bad_file", "goes on"),
        (npy([1, 2]), 422, "operand_mismatch", "2 values where 3"),
        (npy(np.ones(300_000)), 422, "operand_mismatch", "300000 values where 3"),
        (npy([[1, 2, 3]]), 422, "operand_mismatch", "1 rows where 3"),
        (npy(1), 422, "invalid", "dimension"),
        (npy(np.ones((3, 0))), 422, "invalid", "column"),
        (npy(np.ones((3, 1, 1))), 422, "invalid", "dimension"),
        (npy(["a", "b", "c"]), 422, "invalid", "dtype"),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else None,
)
def test_a_bad_array_is_refused(http, is_chunked, body, status, code, words):
    refused(http.post(TRIANGLE, content=iter([body]) if is_chunked else body), status, code, words)


def test_a_bad_request_is_refused(serve):
    http, x = serve("--max-upload", "1K").http, npy([1, 2, 3])
    refused(http.post("/v1/graphs/absent/multiply", content=x), 404, "not_found", "absent")
    refused(http.post(TRIANGLE, files={"x": x}), 400, "bad_request", "--data-binary")
    refused(http.post(TRIANGLE + "?device=0,1", content=x), 422, "no_device")
    refused(http.post(TRIANGLE + "?device=0,x", content=x), 400, "bad_field", "positions")
    promise = npy(np.ones((3, 1000)))[:200]
    refused(http.post(TRIANGLE, content=iter([promise])), 413, "too_large", "--max-upload")


def test_a_client_that_leaves_midway_costs_nothing(service, http):
    x = npy([1, 2, 3])
    connection = connect(service, head("POST", TRIANGLE, f"Content-Length: {len(x)}") + x[:-8])
    connection.shutdown(socket.SHUT_WR)
    assert read_to_end(connection) == b""
    assert array_of(http.post(TRIANGLE, content=x)).tolist() == [6, 12, 5]


@pytest.mark.parametrize("order", ["C", "F"])
def test_columns_are_one_product(daemon, backend, matrix, order):
    x = np.asarray(whole_numbers((ROWS, 5), "f4"), order=order)
    query = {"device": backend, "transpose": True, "fill": -1}
    response = daemon.http.post("/v1/graphs/multiplied/multiply", params=query, content=npy(x))
    has_entries = (matrix != 0).sum(axis=0)[:, None] > 0
    assert np.array_equal(array_of(response), np.where(has_entries, matrix.T @ x, -1))
    assert response.headers["x-kernel"] == "spmm"
