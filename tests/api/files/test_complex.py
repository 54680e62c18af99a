"""Complex values go in and come out whole, or are refused by name."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from harness import answer

from .test_arrays import npy, npz

# The real parts are equal and the pattern is symmetric, so only the imaginary parts tell.
DENSE = np.array([[0, 1 + 2j, 1], [1 - 2j, 0, 1 + 0.5j], [1, 1 + 0.5j, 0]])
MATRIX = scipy.sparse.csr_array(DENSE)


def records(*rows):
    return npy(np.array(list(rows), [("row", "<i8"), ("col", "<i8"), ("value", "<c16")]))


def dense_of(loader):
    return scipy.sparse.load_npz(io.BytesIO(loader.export("npz"))).toarray().tolist()


def put_vector(daemon, name, array, status=201, **params):
    return answer(daemon.http.put(f"/v1/vectors/{name}", content=npy(array), params=params), status)


def get_array(daemon, route, **params):
    reply = daemon.http.get(route, params={"format": "npy", **params})
    assert reply.status_code == 200, reply.text
    return np.load(io.BytesIO(reply.content))


@pytest.mark.parametrize("dtype", ["<c16", ">c16", "<c8", ">c8"])
def test_a_vector_goes_up_and_comes_back(daemon, name, dtype):
    values = np.array([1 + 2j, 1 - 0.5j, 1, complex(1, np.inf)] * 5000, dtype)
    assert put_vector(daemon, name, values)["type"] == "fc64"
    back = get_array(daemon, f"/v1/vectors/{name}")
    assert back.dtype == np.complex128 and np.array_equal(back, values)


@pytest.mark.parametrize("count", [1, 25])
@pytest.mark.parametrize("fill", [0, 0.5])
def test_a_vectors_gaps_are_filled(daemon, loader, name, count, fill):
    loader.describe("\n".join(map(str, range(50))), format="vertices")
    listed = np.array([(i * 2, i + 3j) for i in range(count)], [("id", "<i8"), ("value", "<c16")])
    put_vector(daemon, f"{name}-x", listed, ids_from=name)
    expected = np.full(50, fill, complex)
    expected[listed["id"]] = listed["value"]
    assert np.array_equal(get_array(daemon, f"/v1/vectors/{name}-x", fill=fill), expected)


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap"])
@pytest.mark.parametrize("dtype", [np.complex128, np.complex64])
def test_a_matrix_loads_from_npz_and_from_its_records(loader, dtype, storage):
    assert loader.describe(npz(MATRIX.astype(dtype).tocsc()), storage=storage)["type"] == "fc64"
    assert dense_of(loader) == DENSE.tolist()
    assert loader.describe(loader.export("npy"))["type"] == "fc64"
    assert dense_of(loader) == DENSE.tolist()


def test_the_text_formats_carry_both_parts(loader):
    loader.describe(npz(MATRIX))
    values = MATRIX.data.tolist()
    read = scipy.io.mmread(io.BytesIO(loader.export("mtx")), spmatrix=False)
    assert np.array_equal(read.toarray(), DENSE)
    for format, separator in [("csv", ","), ("tsv", "\t")]:
        frame = pd.read_csv(io.BytesIO(loader.export(format)), sep=separator)
        assert list(frame) == ["source", "target", "weight_re", "weight_im"]
        assert (frame.weight_re + 1j * frame.weight_im).tolist() == values
    written = [{"re": value.real, "im": value.imag} for value in values]
    assert json.loads(loader.export("json"))["values"] == written
    assert [json.loads(line)["value"] for line in loader.export("ndjson").splitlines()] == written


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_two_columns_load_as_complex_weights(loader, format):
    graph = loader(npz(MATRIX))
    data = loader.export(format)
    again = loader(data)
    assert again == graph and again.warnings == ""
    assert loader.describe(data, type="fc32")["type"] == "fc32"
    assert dense_of(loader) == DENSE.tolist()
    assert "does not fit fp64" in loader.refusal(data, 422, type="fp64")
    assert loader.describe(data, weight="none")["entries"] == MATRIX.nnz
    both = "source,target,weight_re,weight_im,weight\n1,2,3,4,5\n"
    assert loader.describe(both)["type"] == "int64"
    short = "source,target,weight_re,weight_im\n1,2,3\n" + "2,1,3,4\n" * 20
    assert "imaginary part is missing" in loader.refusal(short, 400)
    assert "`source`" in loader.refusal("value_im,a,b,value_re\n1,2,3,4\n", 422)


@pytest.mark.parametrize("layout", [np.asarray, scipy.sparse.coo_array])
@pytest.mark.parametrize(
    ("symmetry", "whole"),
    [
        ("general", DENSE * np.array([1, 2, 3j])),
        ("symmetric", DENSE + DENSE.T),
        ("skew-symmetric", DENSE * 1j - DENSE.T * 1j + np.triu(DENSE) - np.triu(DENSE).T),
        ("hermitian", np.triu(DENSE) + np.triu(DENSE).conj().T + np.eye(3)),
    ],
)
def test_matrix_market_as_scipy_writes_it(loader, layout, symmetry, whole):
    file = io.BytesIO()
    scipy.io.mmwrite(file, layout(whole), symmetry=symmetry)
    for options, type in [({}, "fc64"), ({"type": "fc32"}, "fc32")]:
        described = loader.describe(file.getvalue(), **options)
        assert (described["type"], described["load"]["symmetry"]) == (type, symmetry)
        assert described["directed"] == (symmetry != "symmetric")
        assert described["load"]["warnings"] == []
        assert dense_of(loader) == whole.tolist()
        assert loader.read() == loader(loader.export("mtx"), type="declared")


def test_matrix_market_keeps_both_parts_or_refuses(loader):
    head = "%%MatrixMarket matrix coordinate complex hermitian\n2 2 1\n"
    assert "does not fit fp64" in loader.refusal(head + "2 1 1 2\n", 422, type="fp64")
    assert "imaginary part is missing" in loader.refusal(head + "2 1 1\n", 400)
    assert "overflows fc32" in loader.refusal(head + "2 1 1 1e39\n", 400, type="fc32")
    assert loader(head + "2 1 3 0\n", type="int8").entries == {(1, 2): 3, (2, 1): 3}
    assert loader(head + "2 1 0 2\n", type="bool").entries == {(1, 2): True, (2, 1): True}
    assert not loader(head + "2 1 1 2\n", weight="none").directed


def test_a_single_number_in_each_format(daemon, name):
    daemon.load(name, records((0, 1, 1 + 2j), (1, 0, 3j)))
    job = daemon.job(op="spmv", a=name, x=1, reduce="scalar")
    route = f"/v1/jobs/{job['id']}/result"
    assert get_array(daemon, route) == 1 + 5j
    for format, text in [
        ("csv", "value_re,value_im\n1.0,5.0\n"),
        ("mtx", "%%MatrixMarket matrix array complex general\n1 1\n1.0 5.0\n"),
    ]:
        assert daemon.http.get(route, params={"format": format}).text == text


@pytest.mark.parametrize(
    "data",
    [
        "1 2 3\n2 1 -3\n",
        "%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 -3\n",
        npz(scipy.sparse.csr_array(np.array([[0, 3], [-3, 0]], np.int32))),
    ],
    ids=["edges", "mtx", "npz"],
)
def test_real_values_widen(loader, data):
    assert loader.describe(data, type="fc64")["type"] == "fc64"
    assert dense_of(loader) == [[0, 3], [-3, 0]]


def test_an_imaginary_part_is_never_dropped(daemon, loader, name):
    for type in ("int32", "int64", "fp32", "fp64"):
        assert f"does not fit {type}" in loader.refusal(npz(MATRIX), 422, type=type)
        assert "does not fit" in put_vector(daemon, name, DENSE[0], 422, type=type)["detail"]
    assert loader(records((0, 1, 2.5)), type="fp32").entries == {(0, 1): 2.5}
    mixed = records((0, 1, 2j), (1, 0, 0))
    assert loader(mixed, type="bool").entries == {(0, 1): True, (1, 0): False}
    assert loader.describe(mixed, zeros="drop")["entries"] == 1


def test_repeats(loader):
    twice = records((0, 1, 1 + 2j), (1, 0, 1 - 2j))
    assert "differing weights" in loader.refusal(twice, 422, directed=False)
    for rule in ("min", "max"):
        assert "complex" in loader.refusal(twice, 422, directed=False, duplicates=rule)
    for rule, value in [("sum", 2), ("first", 1 + 2j), ("last", 1 - 2j)]:
        loader.describe(twice, directed=False, duplicates=rule)
        assert dense_of(loader) == [[0, value], [value, 0]]


def test_edges_and_patches_in_json(daemon, loader, name):
    daemon.create(name, edges=[[0, 1, 1], [1, 0, {"re": 1, "im": 0}]])
    answer(daemon.http.patch(loader.route, json={"add": [[0, 1, {"re": 1, "im": 2}], [1, 0]]}), 200)
    assert dense_of(loader) == [[0, 1 + 2j], [1, 0]]
    x = {"op": "spmv", "a": {"graph": name, "transpose": True}, "x": [1, 0]}
    assert get_array(daemon, f"/v1/jobs/{daemon.job(**x)['id']}/result").tolist() == [0, 1 + 2j]

    loader.describe("0 1 0.5\n")
    reply = daemon.http.patch(loader.route, json={"add": [[0, 1, {"re": 1, "im": 2}]]})
    assert "does not fit" in answer(reply, 422)["detail"]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["<c16", "<c8"])
def test_arrays_as_operands(daemon, loader, name, dtype, order):
    loader.describe(npz(MATRIX))
    x = np.array([[1j, 2], [3, 4 - 1j], [0, 0.5j]], dtype, order=order)
    reply = daemon.http.post(f"{loader.route}/multiply", content=npy(x))
    assert np.array_equal(np.load(io.BytesIO(reply.content)), DENSE @ x)
    job = json.dumps({"op": "spmv", "a": name, "x": {"part": "x"}})
    reply = daemon.http.post("/v1/jobs?format=npy", files={"job": (None, job), "x": npy(x[:, 0])})
    assert np.array_equal(np.load(io.BytesIO(reply.content)), DENSE @ x[:, 0])
