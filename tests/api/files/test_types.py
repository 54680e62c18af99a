"""Every type of number goes in and comes out exactly, or is refused by name."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from harness import answer

from .test_arrays import npy, npz

# The type that each dtype loads as when no `type` is given.
WIDENED = {"int8": "int32", "int16": "int32", "uint8": "int32", "uint16": "int32"}
WIDENED |= {"int32": "int32", "int64": "int64", "uint32": "int64", "uint64": "int64"}
PAIRS = [(1, 2), (2, 1)]
LARGEST = 2**64 - 1


def extremes(type):
    return [int(np.iinfo(type).min), int(np.iinfo(type).max)]


def files_of(values):
    """The edges of PAIRS in each text format, with the options that it needs."""
    a, b = values
    return [
        (f"1 2 {a}\n2 1 {b}\n", {}),
        (f"source,target,weight\n1,2,{a}\n2,1,{b}\n", {}),
        (f"%%MatrixMarket matrix coordinate integer general\n2 2 2\n1 2 {a}\n2 1 {b}\n", {}),
        (f"p sp 2 2\na 1 2 {a}\na 2 1 {b}\n", {}),
        (f"2 1 1\n2 {a}\n1 {b}\n", {"format": "metis", "directed": True}),
        (f",1,2\n1,,{a}\n2,{b},\n", {"format": "matrix", "zeros": "keep"}),
    ]


def as_records(values, dtype):
    rows = [(*pair, value) for pair, value in zip(PAIRS, values, strict=True)]
    return npy(np.array(rows, [("row", "<i8"), ("col", "<i8"), ("value", dtype)]))


def as_npz(values, dtype):
    return npz(scipy.sparse.csr_array((np.array(values, dtype), [1, 0], [0, 1, 2])))


@pytest.mark.parametrize("type", WIDENED)
def test_each_reader_takes_a_types_extremes_and_nothing_past_them(daemon, loader, name, type):
    low, high = extremes(type)
    expected = dict(zip(PAIRS, (low, high), strict=True))
    binary = [(as_records([low, high], type), {}), (as_npz([low, high], type), {"first_id": 1})]
    for data, options in files_of([low, high]) + binary:
        graph = loader(data, type=type, **options)
        assert (graph.type, graph.entries) == (type, expected)
    for past in ([low - 1, 1], [1, high + 1]):
        for data, options in files_of(past):
            assert type in loader.refusal(data, 400, type=type, **options)
        edges = {"name": f"{name}-json", "edges": [[1, 2, past[0]], [2, 1, past[1]]], "type": type}
        assert type in answer(daemon.http.post("/v1/graphs", json=edges), 422)["detail"]
        reply = daemon.http.put(f"/v1/vectors/{name}-x", json=past, params={"type": type})
        assert type in answer(reply, 422)["detail"]


@pytest.mark.parametrize("type", WIDENED)
def test_each_export_is_exact(loader, type):
    values = extremes(type)
    graph = loader(as_records(values, type), type="declared")
    assert graph.type == type

    def read(format, **options):
        return io.BytesIO(loader.export(format, **options))

    assert json.load(read("json"))["values"] == values
    assert json.load(read("json", top=2))["values"] == values[::-1]
    assert [json.loads(line)["value"] for line in read("ndjson")] == values
    assert pd.read_csv(read("csv")).weight.tolist() == values
    assert scipy.io.mmread(read("mtx"), spmatrix=False).data.tolist() == values
    for array in [
        np.load(read("npy"))["value"],
        np.load(read("npy", dense=True, fill=values[1])).ravel()[1:3],
        np.load(read("npz", records=True))["value"],
        scipy.sparse.load_npz(read("npz")).data,
    ]:
        assert (array.dtype, array.tolist()) == (type, values)
    assert loader(loader.export("mtx"), type="declared") == graph


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize(
    ("dtype", "own", "widened"),
    [(type, type, widened) for type, widened in WIDENED.items()]
    + [("complex64", "fc32", "fc64"), ("float16", "fp32", "fp32")],
)
def test_a_dtype_widens_unless_it_is_declared(daemon, loader, name, dtype, own, widened, order):
    array = np.array([[1, 2], [3, 100]], np.dtype(dtype).newbyteorder(order))
    for options, type in [({}, widened), ({"type": "declared"}, own)]:
        for data in (as_records([1, 2], array.dtype), as_npz([1, 2], dtype), npy(array)):
            assert loader.describe(data, **options)["type"] == type
        route = f"/v1/vectors/{name}-{type}-{len(options)}"
        answer(daemon.http.put(route, content=npy(array[1]), params=options), 201)
        back = np.load(io.BytesIO(daemon.http.get(route, params={"format": "npy"}).content))
        assert answer(daemon.http.get(route), 200)["type"] == type and back.tolist() == [3, 100]


@pytest.mark.parametrize(
    ("field", "line", "type", "by_default"),
    [
        ("integer", "%%GraphBLAS type uint16_t", "uint16", "int64"),
        ("integer", "% made by a program\n%%GraphBLAS GrB_INT8", "int8", "int64"),
        ("integer", "%%GraphBLAS type bool", "bool", "int64"),
        ("real", "%%GraphBLAS type float", "fp32", "fp64"),
        ("complex", "%%GraphBLAS type float complex", "fc32", "fc64"),
        ("pattern", "%%GraphBLAS type int32_t", "int32", "bool"),
        ("unsigned-integer", "%", "uint64", "int64"),
        ("real", "%%GraphBLAS is not mentioned again", "fp64", "fp64"),
    ],
)
def test_matrix_market_declares_its_type(loader, field, line, type, by_default):
    value = {"pattern": "", "complex": " 1 0"}.get(field, " 1")
    data = f"%%MatrixMarket matrix coordinate {field} general\n{line}\n2 2 1\n1 2{value}\n"
    assert loader(data).type == by_default
    graph = loader(data, type="declared")
    assert graph.type == type and graph.entries[1, 2] in (1, {"re": 1, "im": 0})


def test_what_cannot_be_declared(daemon, loader, name):
    data = "%%MatrixMarket matrix coordinate real general\n%%GraphBLAS type half\n1 1 0\n"
    assert "half" in loader.refusal(data, 422, type="declared")
    assert loader("1 2 3\n", type="declared").type == "int64"
    assert "declared" in loader.refusal("1 2 3\n", 400, type="record")
    for type, status in [("declared", 422), ("record", 400)]:
        wheel = {"name": f"{name}-w", "generate": {"kind": "wheel", "spokes": 3}, "type": type}
        assert "`type`" in answer(daemon.http.post("/v1/graphs", json=wheel), status)["detail"]
    for route in (f"/v1/graphs/{name}/multiply", f"/v1/vectors/{name}-x"):
        method = "POST" if route.endswith("multiply") else "PUT"
        reply = daemon.http.request(method, f"{route}?type=record", content=npy(np.ones(2)))
        assert "`type`" in answer(reply, 400)["detail"]


@pytest.mark.parametrize(
    ("header", "type"), [("byte", "int8"), ("int", "int32"), ("float", "fp32")]
)
def test_a_column_declares_its_type(loader, header, type):
    data = f"source,target,weight:{header}\n1,2,3\n"
    assert loader(data).type in ("int64", "fp64")
    assert loader(data, type="declared").type == type


@pytest.mark.parametrize("type", WIDENED)
def test_repeats_add_up_to_the_largest_and_no_further(loader, type):
    high = extremes(type)[1]
    assert loader(f"1 2 {high - 1}\n1 2 1\n", type=type, duplicates="sum").entries == {(1, 2): high}
    assert loader(f"1 2 {high}\n1 2 1\n", type=type, duplicates="max").entries == {(1, 2): high}
    assert "add up to more" in loader.refusal(
        f"1 2 {high}\n1 2 1\n", 422, type=type, duplicates="sum"
    )


@pytest.mark.parametrize(("type", "value"), [("int8", -128), ("uint8", 1), ("uint64", LARGEST)])
def test_a_skew_symmetric_weight_must_have_a_negative(loader, type, value):
    data = f"%%MatrixMarket matrix coordinate integer skew-symmetric\n2 2 1\n2 1 {value}\n"
    assert "negated" in loader.refusal(data, 400, type=type)


@pytest.mark.parametrize("spell", [int, str])
def test_json_past_int64_is_exact_in_uint64_and_otherwise_rounds(daemon, loader, name, spell):
    def patch(value, status):
        return answer(daemon.http.patch(loader.route, json={"add": [[2, 1, value]]}), status)

    assert daemon.create(name, edges=[[1, 2, spell(LARGEST)]])["type"] == "fp64"
    patch(spell(LARGEST - 1), 200)
    daemon.create(name, edges=[[1, 2, spell(LARGEST)]], type="uint64", replace=True)
    patch(spell(LARGEST - 1), 200)
    patch(-1, 422)
    assert loader.read().entries == {(1, 2): LARGEST, (2, 1): LARGEST - 1}
    for type, body in [("fp64", {}), ("uint64", {"type": "uint64"})]:
        route = f"/v1/vectors/{name}-{type}"
        answer(daemon.http.put(route, json={"values": [spell(LARGEST), 1], **body}), 201)
        vector = answer(daemon.http.get(route), 200)
        assert vector["type"] == type
        assert vector["values"] == [LARGEST if body else float(LARGEST), 1]
    assert "type=uint64" in loader.refusal(f"1 2 {LARGEST}\n", 400)


def test_fc32_is_written_with_the_digits_that_it_has(daemon, name):
    body = {"values": [{"re": 0.1, "im": -0.3}], "type": "fc32"}
    answer(daemon.http.put(f"/v1/vectors/{name}", json=body), 201)
    assert answer(daemon.http.get(f"/v1/vectors/{name}"), 200)["values"] == body["values"]
    body["values"][0]["im"] = 1e39
    assert "fc32" in answer(daemon.http.put(f"/v1/vectors/{name}-x", json=body), 422)["detail"]


@pytest.mark.backend
@pytest.mark.parametrize("type", WIDENED)
def test_an_array_operand_gives_the_exact_product(daemon, loader, type):
    high = min(extremes(type)[1], 2**61 + 1)
    loader.describe("1 1 -1\n1 2 2\n2 2 3\n")
    x = np.array([high - 1, high], type)
    reply = daemon.http.post(f"{loader.route}/multiply", content=npy(x))
    assert np.load(io.BytesIO(reply.content)).tolist() == [high + 1, 3 * high]


@pytest.mark.backend
@pytest.mark.parametrize("type", WIDENED)
def test_algorithms_read_the_weights(daemon, loader, name, type):
    high = min(extremes(type)[1], 2**61)
    edges = f"1 2 {high}\n2 3 {high}\n2 4 3\n4 1 1\n"
    ranking = {"op": "pagerank", "graph": name, "weighted": True}
    loader.describe(edges, type="fp64")
    scores = daemon.result(**ranking)["values"]
    loader.describe(edges, type=type)
    assert daemon.result(**ranking)["values"] == pytest.approx(scores)
    assert daemon.result(op="sssp", graph=name, source=1)["values"] == [0, high, 2 * high, high + 3]
    between = daemon.result(op="distance", graph=name, source=4, target=3, weighted=True)
    assert between["distance"] == 2 * high + 1


@pytest.mark.backend
def test_a_weight_past_int64_is_no_distance(daemon, loader, name):
    loader.describe(f"1 2 {LARGEST}\n2 3 1\n", type="uint64")
    reply = daemon.http.post("/v1/jobs", json={"op": "sssp", "graph": name, "source": 1})
    assert "past int64" in answer(reply, 422)["detail"]


@pytest.mark.parametrize(
    ("type", "monoid", "identity"),
    [
        ("uint64", "min", LARGEST),
        ("int16", "max", -(2**15)),
        ("fc32", "times", 1),
        ("fp64", {"expr": "x + y - 0.5", "identity": 0.5}, 0.5),
    ],
)
def test_a_stored_product_fills_its_gaps_with_the_identity(daemon, name, type, monoid, identity):
    daemon.create(name, edges=[[1, 2, 3]])
    semiring = {"multiply": "times", "monoid": monoid}
    daemon.job(op="spmv", a=name, x=1, semiring=semiring, type=type, store=f"{name}-y")
    reply = daemon.http.get(f"/v1/vectors/{name}-y", params={"format": "npy"})
    assert np.load(io.BytesIO(reply.content)).tolist() == [3, identity]
