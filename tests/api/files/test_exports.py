"""What is exported loads again as the same graph, and opens in pandas, SciPy and NumPy."""

import io
import json

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from harness import answer

DTYPES = {"bool": "?", "int32": "i4", "int64": "i8", "fp32": "f4", "fp64": "f8"}
IDS = {
    "range": [1, 2, 3, 4],
    "beyond 2^53": [-(2**63), 0, 2**53 + 1, 2**63 - 1],
    "text": ["007", "NA", "Smith, J", "josé"],
    "marks": ["#a", "%b", "//c", '"d"'],
    "spaces": [" a ", "b\r\nc", "\ufeffd", "e\xa0"],
    "formulas": ["=1+1", "-x", "@y", "\tz"],
    "column names": ["source", "target", "weight", "id"],
}
WEIGHTS = {
    "pattern": [True, True, True],
    "bool": [True, False, True],
    "int32": [-(2**31), 0, 2**31 - 1],
    "int64": [-(2**63), 2**53 + 1, 2**63 - 1],
    "fp32": [0.1, -1e-45, 3.4028234e38],
    "fp64": [2.0, "-Infinity", "NaN"],
}


def make(loader, ids, kind, directed):
    """A graph with a loop and an isolated vertex. Returns it and the options that files need."""
    pairs = [(ids[0], ids[1]), (ids[1], ids[2]), (ids[2], ids[2])]
    edges = [[*pair, weight] for pair, weight in zip(pairs, WEIGHTS[kind], strict=True)]
    options = {"type": kind} if kind in ("bool", "int32", "fp32") else {}
    loader.daemon.create(
        loader.name, edges=edges, vertices=ids, directed=directed, replace=True, **options
    )
    return loader.read(), options


@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_csv_round_trip(daemon, loader, name, ids, directed, format):
    for kind in WEIGHTS if isinstance(ids[0], int) else ["pattern", "fp64"]:
        graph, options = make(loader, ids, kind, directed)
        assert sorted(map(str, graph.rows)) == sorted(map(str, ids))
        vertices, edges = (
            loader.export(format, of, verbatim=True) for of in ("vertices", "entries")
        )
        daemon.load(f"{name}-v", vertices, format="vertices", source="id", replace=True)
        assert loader(edges, ids_from=f"{name}-v", directed=directed, **options) == graph, kind


@pytest.mark.parametrize("directed", [True, False])
@pytest.mark.parametrize("kind", WEIGHTS)
def test_matrix_market_and_json_round_trips(daemon, loader, name, kind, directed):
    graph, options = make(loader, IDS["range"], kind, directed)
    assert loader(loader.export("mtx"), **options) == graph

    ids = IDS["beyond 2^53"]
    graph, options = make(loader, ids, kind, directed)
    listed = json.loads(loader.export("json"))
    edges = list(zip(listed["rows"], listed["cols"], listed["values"], strict=True))
    daemon.create(name, edges=edges, vertices=ids, directed=directed, replace=True, **options)
    assert loader.read() == graph
    if kind == "int64":
        assert set(listed["values"]) == set(WEIGHTS[kind])


@pytest.mark.parametrize("type", ["fp32", "fp64"])
def test_floats_keep_their_bits_in_every_reader(loader, type):
    dtype = np.dtype(DTYPES[type])
    values = np.frombuffer(np.random.default_rng(1).bytes(16000), dtype)
    values = np.append(values[np.isfinite(values)], np.array([-0.0, np.inf, 1], dtype))
    loader.describe("".join(f"0 {i} {value!s}\n" for i, value in enumerate(values)), type=type)

    def file(format):
        return io.BytesIO(loader.export(format))

    readings = {
        "json": [float(value) for value in json.load(file("json"))["values"]],
        "csv": pd.read_csv(file("csv"))["weight"],
        "tsv": pd.read_csv(file("tsv"), sep="\t")["weight"],
        "ndjson": [float(json.loads(line)["value"]) for line in file("ndjson")],
        "npz": scipy.sparse.load_npz(file("npz")).data,
        "mtx": scipy.io.mmread(file("mtx"), spmatrix=False).data,
        "npy": np.load(file("npy"))["value"],
    }
    for format, read in readings.items():
        assert np.asarray(read).astype(dtype).tobytes() == values.tobytes(), format


def test_ids_reach_pandas_and_numpy_exactly(loader):
    for ids in (IDS["beyond 2^53"], IDS["text"], IDS["marks"]):
        graph, _ = make(loader, ids, "int64", True)
        expected = [[str(u), str(v), str(weight)] for (u, v), weight in graph.entries.items()]
        frame = pd.read_csv(io.BytesIO(loader.export("csv")), keep_default_na=False)
        assert frame.astype(str).to_numpy().tolist() == expected
        records = np.load(io.BytesIO(loader.export("npy"))).tolist()
        cells = [[c.decode() if isinstance(c, bytes) else str(c) for c in row] for row in records]
        assert cells == expected


def test_scipy_mirrors_an_undirected_graph(loader):
    loader.describe("10 20 5\n30 30 7\n", directed=False)
    matrix = scipy.io.mmread(io.BytesIO(loader.export("mtx")), spmatrix=False)
    assert matrix.toarray().tolist() == [[0, 5, 0], [5, 0, 0], [0, 0, 7]]


def test_csv_marks_formulas(loader):
    loader.describe("source,target\n=A1,-5\n@b,+c\n")
    assert loader.export("csv") == b"\"source\",target\n'=A1,-5\n'@b,'+c\n"


def test_a_result_in_each_format(daemon, loader, name):
    loader.describe("10 30\n20 10\n30 40\n")

    def fetch(job, **options):
        response = daemon.http.get(f"/v1/jobs/{job['id']}/result", params=options)
        return io.BytesIO(response.raise_for_status().content)

    depths = daemon.job(op="bfs", graph=name, source=10, limit=1)
    assert json.load(fetch(depths))["values"] == [0, 1, 2]
    assert fetch(depths, format="csv", offset=1).read() == b"id,value\n30,1\n40,2\n"
    assert np.load(fetch(depths, format="npy", fill=-1)).tolist() == [0, -1, 1, 2]
    assert np.isnan(np.load(fetch(depths, format="npy", fill="NaN"))).tolist() == [0, 1, 0, 0]
    assert np.load(fetch(depths, format="npy", records=True, top=1)).tolist() == [(40, 2)]
    column = scipy.io.mmread(fetch(depths, format="mtx"), spmatrix=False)
    assert (column.shape, column.row.tolist()) == ((4, 1), [0, 2, 3])
    column = scipy.sparse.load_npz(fetch(depths, format="npz"))
    assert (column.shape, column.indptr.tolist()) == ((4, 1), [0, 1, 1, 2, 3])
    assert column.data.tolist() == [0, 1, 2]
    assert fetch(depths, format="tsv", offset=2).read() == b"id\tvalue\n40\t2\n"
    assert fetch(depths, format="ndjson", offset=2).read() == b'{"id":40,"value":2}\n'

    total = daemon.job(op="spmv", a=name, x=2, reduce="scalar")
    assert np.load(fetch(total, format="npy")) == 6
    assert pd.read_csv(fetch(total, format="csv"))["value"].tolist() == [6]
    assert scipy.io.mmread(fetch(total, format="mtx")).tolist() == [[6]]
    assert scipy.sparse.load_npz(fetch(total, format="npz")).toarray().tolist() == [[6]]
    assert json.load(fetch(total, format="ndjson")) == {"value": 6}


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("dtype", "type"),
    [("?", "bool"), ("i1", "int32"), (">u2", "int32"), ("i4", "int32"), ("u4", "int64"),
     (">i8", "int64"), ("u8", "int64"), ("f2", "fp32"), (">f4", "fp32"), ("f8", "fp64")],
)  # fmt: skip
def test_npy_vectors_go_up_and_come_back(daemon, name, dtype, type):
    array = (np.arange(40_000) % 251 - (0 if "u" in dtype else 125)).astype(dtype)
    route = f"/v1/vectors/{name}"
    assert answer(daemon.http.put(route, content=saved(array[:, None])), 201)["type"] == type
    again = np.load(io.BytesIO(daemon.http.get(route, params={"format": "npy"}).content))
    assert again.dtype == DTYPES[type] and np.array_equal(again, array)
    daemon.http.delete(route)


def test_npy_files_that_are_refused(daemon, loader, name):
    loader.describe("1 2\n")
    three = saved(np.arange(3.0))
    for data, query, status, words in [
        (three[:-1], "", 400, "cut off"),
        (three + b"x", "", 400, "goes on"),
        (three.replace(b"(3,), }        ", b"(2000000000,),}"), "", 400, "cut off"),
        (three, f"?ids_from={name}", 422, "3 values"),
        (saved(np.eye(2)), "", 422, "one dimension"),
        (saved(np.array(["one"])), "", 422, "dtype"),
        (saved(np.array([2**63], "u8")), "", 422, "does not fit int64"),
        (saved(np.array([0.5])), "?type=int32", 422, "does not fit int32"),
    ]:
        response = daemon.http.put(f"/v1/vectors/{name}-x{query}", content=data)
        assert words in answer(response, status)["detail"]
    assert daemon.http.get(f"/v1/vectors/{name}-x").status_code == 404


def csr(content):
    matrix = scipy.sparse.load_npz(io.BytesIO(content))
    matrix.check_format()
    assert isinstance(matrix, scipy.sparse.csr_array) and matrix.has_canonical_format
    return matrix


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap", "full"])
def test_npz_is_scipys_csr_under_any_selection(daemon, loader, name, storage):
    dense = np.random.default_rng(2).permutation(30).reshape(5, 6) + 1
    if storage != "full":
        dense[[0, 3]] = 0
        dense[dense % 3 == 0] = 0
    file = io.BytesIO()
    scipy.io.mmwrite(file, scipy.sparse.coo_array(dense))
    loader.describe(file.getvalue(), storage=storage, type="int32")
    whole = csr(loader.export("npz"))
    assert whole.dtype == "i4" and np.array_equal(whole.toarray(), dense)
    for selection in [{"top": 7}, {"top": 0}, {"top_per_row": 2}, {"offset": 3, "limit": 6},
                      {"vertices": "5,2"}, {"offset": 99}]:  # fmt: skip
        listed = json.loads(loader.export("json", **selection))
        expected = np.zeros_like(dense)
        for row, col, value in zip(listed["rows"], listed["cols"], listed["values"], strict=True):
            expected[row - 1, col - 1] = value
        assert np.array_equal(csr(loader.export("npz", **selection)).toarray(), expected)


def npz_column(arrays, name):
    if f"{name}_text" not in arrays:
        return arrays[name].tolist()
    text, offsets = arrays[f"{name}_text"].tobytes(), arrays[f"{name}_offsets"]
    return [text[offsets[k] : offsets[k + 1]].decode() for k in arrays[name]]


@pytest.mark.parametrize("ids", IDS.values(), ids=IDS)
def test_ndjson_and_npz_records_list_what_json_does(loader, ids):
    make(loader, ids, "int64", directed=False)
    for selection in [{}, {"top": 2}, {"limit": 0}]:
        listed = json.loads(loader.export("json", **selection))
        lines = [json.loads(line) for line in loader.export("ndjson", **selection).splitlines()]
        arrays = dict(np.load(io.BytesIO(loader.export("npz", records=True, **selection))))
        for column in ("row", "col", "value"):
            assert [line[column] for line in lines] == listed[f"{column}s"]
            assert list(map(str, npz_column(arrays, column))) == list(
                map(str, listed[f"{column}s"])
            )


def test_a_long_id_travels_once_and_pads_no_other(loader):
    hub = "h" * 4000
    loader.describe(f"source,target\n{hub},v0\n" + "".join(f"v{i},v0\n" for i in range(1, 1000)))
    assert len(loader.export("npz", records=True)) < 30_000
    arrays = dict(np.load(io.BytesIO(loader.export("npz", "vertices", records=True))))
    assert npz_column(arrays, "id") == sorted([hub, *(f"v{i}" for i in range(1000))])
    assert np.load(io.BytesIO(loader.export("npy", offset=1)))["row"].dtype == "S4"
