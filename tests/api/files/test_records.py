"""Vectors of records go in and come out with a column for each field."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from harness import Daemon, answer

from .loader import Loader
from .test_arrays import npy

TYPE = {"record": [["hops", "int32"], ["dist", "fp64"], ["parent", "vertex"]]}
IDS = {"integers": [5, 7, 9], "text": ["ann", "bob", "cy"]}


def paths(ids):
    values = {"hops": [0, 2], "dist": [0.5, "Infinity"], "parent": [None, ids[2]]}
    return {"type": TYPE, "ids": ids[:2], "values": values}


@pytest.fixture
def put(daemon, name):
    def put(body, status=(200, 201), **params):
        content = body if isinstance(body, bytes) else json.dumps(body)
        reply = daemon.http.put(
            f"/v1/vectors/{name}-v", content=content, params={"replace": True, **params}
        )
        return answer(reply, *np.atleast_1d(status))

    return put


@pytest.fixture
def get(daemon, name):
    def get(format="json", status=200, **params):
        reply = daemon.http.get(f"/v1/vectors/{name}-v", params={"format": format, **params})
        if status != 200 or format == "json":
            return answer(reply, status)
        assert reply.status_code == 200, reply.text
        return io.BytesIO(reply.content)

    return get


def listed(vector):
    return {key: vector[key] for key in ("type", "ids", "values")}


@pytest.mark.parametrize("has_graph", [False, True])
@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_each_format_has_a_column_for_each_field(daemon, name, put, get, ids, has_graph):
    daemon.create(name, edges=[ids[:2], ids[1:]])
    options = {"ids_from": name} if has_graph else {}
    assert put(paths(ids), **options)["type"] == TYPE
    assert listed(get()) == paths(ids)
    assert get(offset=1)["values"] == {"hops": [2], "dist": ["Infinity"], "parent": ids[2:]}
    assert get(vertices=ids[0])["values"] == {"hops": [0], "dist": [0.5], "parent": [None]}

    first = {"id": ids[0], "hops": 0, "dist": 0.5, "parent": None}
    assert json.loads(get("ndjson").readline()) == first
    text = f"id,hops,dist,parent\n{ids[0]},0,0.5,\n{ids[1]},2,Infinity,{ids[2]}\n"
    assert get("csv").read().decode() == text
    assert list(pd.read_csv(get("tsv"), sep="\t")) == list(first)

    is_text = isinstance(ids[0], str)
    a, b, c = (id.encode() if is_text else id for id in ids)
    array = np.load(get("npy"))
    assert array.dtype.names == tuple(first) and array["hops"].dtype == np.int32
    assert array.tolist() == [(a, 0, 0.5, b"" if is_text else -1), (b, 2, np.inf, c)]
    columns = np.load(get("npz", records=True))
    assert columns["dist"].tolist() == [0.5, np.inf]
    assert columns["parent"].tolist() == [-1, 0 if is_text else c]

    for body, params in [(get(), {}), (npy(array), {"type": json.dumps(TYPE)})]:
        put(body, **params, **options)
        assert listed(get()) == paths(ids)


def test_a_dense_array_needs_a_fill_for_its_gaps(daemon, name, put, get):
    daemon.create(name, edges=[[5, 7], [7, 9]])
    put(paths(IDS["integers"]), ids_from=name)
    assert "`fill`" in get("npy", 422, dense=True)["detail"]
    dense = np.load(get("npy", dense=True, fill=99))
    assert dense.tolist() == [(0, 0.5, -1), (2, np.inf, 9), (99, 99, -1)]


def test_a_type_is_taken_from_the_values_if_none_is_given(put, get):
    assert put({"values": {"x": [1.5], "to": ["b"], "seen": [True]}})["type"] == {
        "record": [["x", "fp64"], ["to", "vertex"], ["seen", "bool"]]
    }
    assert get()["values"] == {"x": [1.5], "to": ["b"], "seen": [True]}
    array = np.array([(1 + 2j, 2**64 - 1)] * 2, [("z", ">c8"), ("n", "<u8")])
    assert put(npy(array))["type"] == {"record": [["z", "fc32"], ["n", "uint64"]]}
    assert np.load(get("npy", dense=True)).tolist() == array.tolist()
    assert get("csv").readline() == b"id,z_re,z_im,n\n"


def test_as_many_fields_as_bytes(put, get):
    fields = [(f"{'n' * 29}{i}", "u1") for i in range(16)]
    array = np.arange(32, dtype=np.uint8).view(fields)
    put(npy(array))
    put(get("npy").read())
    assert np.array_equal(np.load(get("npy", dense=True)), array)
    assert np.load(get("npz", records=True))[fields[15][0]].tolist() == [15, 31]


@pytest.mark.parametrize(
    ("change", "status", "words"),
    [
        ({"type": {"record": []}}, 400, "at least one field"),
        ({"type": {"record": [["a", "fp64"], ["b", "fp64"], ["c", "bool"]]}}, 422, "take 17"),
        ({"type": {"record": [[f"f{i}", "bool"] for i in range(17)]}}, 422, "at most 16 fields"),
        ({"type": {"record": [["a", "int8"], ["a", "int8"]]}}, 400, "two fields named `a`"),
        ({"type": {"record": [["a'b", "int8"]]}}, 400, "needs a name"),
        ({"type": {"record": [["a" * 32, "int8"]]}}, 400, "needs a name"),
        ({"type": {"record": [["a", "record"]]}}, 400, "vertex"),
        ({"type": {"record": ["a", "int8"]}}, 400, "a name and a type"),
        ({"type": "fp64"}, 400, "record `type`"),
        ({"type": None, "values": {"a": [1], "b": [1], "c": [1]}}, 422, "give a `type`"),
        ({"values": [1, 2]}, 400, "an array for each field"),
        ({"values": {"hops": [0, 1], "dist": [0, 1]}}, 400, "`values.parent` is required"),
        ({"values": {"hops": [], "dist": [], "parent": [], "x": []}}, 400, "`values.x`"),
        ({"values": {"hops": [0, 1], "dist": [0], "parent": [5, 5]}}, 400, "1 of `dist`"),
        ({"values": {"hops": [0, 0.5], "dist": [0, 1], "parent": [5, 5]}}, 422, "fit int32"),
        ({"values": {"hops": [0, 1], "dist": [0, 1], "parent": [5, 6]}}, 422, "not a vertex"),
        ({"ids": [5]}, 400, "1 `ids`"),
    ],
)
def test_bad_records_are_refused(daemon, name, put, change, status, words):
    daemon.create(name, edges=[[5, 7], [7, 9]])
    assert words in put(paths(IDS["integers"]) | change, status, ids_from=name)["detail"]


def test_an_array_must_have_the_fields_of_its_type(put):
    for fields, words in [(["hops", "dist"], "`parent`"), (["hops", "dist", "parent", "x"], "`x`")]:
        array = np.zeros(2, [(field, "i4") for field in fields])
        assert words in put(npy(array), 422, type=json.dumps(TYPE))["detail"]
    assert "fields" in put(npy(np.zeros(2)), 422, type=json.dumps(TYPE))["detail"]


def test_what_cannot_hold_or_rank_records_says_so(put, get):
    put(paths(IDS["integers"]))
    assert "records, which Matrix Market" in get("mtx", 422)["detail"]
    assert "records, which a SciPy matrix" in get("npz", 422)["detail"]
    assert "records have no order" in get(status=422, top=1)["detail"]
    put(paths([5, 7, -1]))
    assert "-1 is an id" in get("npy", 422)["detail"]
    put({"values": {"id": [1], "x": [2]}})
    assert "field `id`" in get("csv", 422)["detail"]
    assert get()["values"] == {"id": [1], "x": [2]}


def test_an_algorithm_refuses_them(daemon, name, put):
    daemon.create(name, edges=[[5, 7], [7, 9]])
    put(paths(IDS["integers"]))
    for vector in (f"{name}-v", paths(IDS["integers"])):
        job = {"op": "pagerank", "graph": name, "personalization": vector}
        assert "are records" in answer(daemon.http.post("/v1/jobs", json=job), 422)["detail"]


def test_a_matrix_of_them_is_stored_and_exported(tmp_path):
    semiring = {
        "multiply": {"expr": "{hops: 2, dist: x + y, parent: k}"},
        "monoid": {"min_by": ["dist", "hops", "parent"]},
    }
    with Daemon("--data-dir", tmp_path) as daemon:
        daemon.create("g", edges=[[5, 7, 0.5], [7, 9, 2], [9, 5, 4]])
        daemon.job(op="mxm", a="g", b="g", semiring=semiring, type=TYPE, store="two")
    with Daemon("--data-dir", tmp_path) as daemon:
        two = Loader(daemon, "two")
        assert answer(daemon.http.get(two.route), 200)["type"] == TYPE
        rows = "5,9,2,2.5,7\n7,5,2,6.0,9\n9,7,2,4.5,5\n"
        assert two.export("csv").decode() == "source,target,hops,dist,parent\n" + rows
        assert np.load(io.BytesIO(two.export("npy")))[0].tolist() == (5, 9, 2, 2.5, 7)
        dense = np.load(io.BytesIO(two.export("npy", dense=True, fill=0)))
        assert dense["parent"].tolist() == [[-1, -1, 7], [9, -1, -1], [-1, 5, -1]]
        for reply, words in [
            (
                daemon.http.post("/v1/jobs", json={"op": "bfs", "graph": "two", "source": 5}),
                "records",
            ),
            (daemon.http.post(f"{two.route}/multiply", content=npy(np.ones(3))), "records"),
            (daemon.http.patch(two.route, json={"add": [[5, 5]]}), "graph of numbers"),
        ]:
            assert words in answer(reply, 422)["detail"]
