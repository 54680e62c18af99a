"""Graphs, vectors and results as Parquet and Arrow, and vectors from them."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest
from harness import answer

from .columnar import READERS, WRITERS, ipc, parquet, written

GRAPHS = {
    "pattern": ("1,2\n2,3\n7,1\n", {}),
    "text": ("source,target,weight\n=ann,zoë,0.5\nzoë,007,2\n", {"directed": "false"}),
    "digits": ("1,2,3\n10,9,4\n", {"id_type": "text", "type": "uint8"}),
    "bools": ("1,2,0\n2,1,1\n", {"type": "bool", "storage": "bitmap"}),
    "equal": ("1,2,5\n9,1,5\n", {"type": "fp32", "storage": "hypersparse"}),
    "complex": ("source,target,weight_re,weight_im\n1,2,0.5,-2\n", {"type": "fc32"}),
}


def fetch(daemon, route, format, **options):
    reply = daemon.http.get(route, params={"format": format, **options})
    assert reply.status_code == 200, reply.text
    return reply.content


def assert_matches_ndjson(daemon, route, **options):
    lines = fetch(daemon, route, "ndjson", **options)
    expected = pl.read_ndjson(io.BytesIO(lines), infer_schema_length=None)
    assert pl.read_ipc(io.BytesIO(fetch(daemon, route, "arrow", **options))).equals(expected)


@pytest.mark.parametrize("format", READERS)
@pytest.mark.parametrize("case", GRAPHS)
def test_a_graph_s_export_has_the_csv_s_columns_and_loads_again(loader, case, format):
    text, options = GRAPHS[case]
    graph, data = loader(text, **options), loader.export(format)
    header = loader.export("csv", verbatim="true").decode().splitlines()[0]
    assert READERS[format](data).column_names == header.split(",")
    assert loader(data, type="declared", directed=str(graph.directed).lower()) == graph


@pytest.mark.parametrize("options", [{}, {"offset": 1000, "limit": 66_000}, {"top": 5}], ids=str)
def test_a_result_of_many_batches_has_every_entry(loader, daemon, options):
    rows = np.arange(70_000)
    loader.describe(parquet({"source": rows // 3 * 2, "target": rows, "weight": rows / 2}))
    for job in (
        {"op": "spmv", "a": loader.name, "x": 1},
        {"op": "apply", "a": loader.name, "operator": "ainv"},
    ):
        assert_matches_ndjson(daemon, f"/v1/jobs/{daemon.job(**job)['id']}/result", **options)


def test_a_result_s_ids_and_other_columns_are_shown(loader, daemon):
    loader("source,target\nann,bob\nbob,cat\ndan,eve\n")
    for job in ({"op": "components"}, {"op": "bfs", "source": "ann", "parents": True}):
        job_id = daemon.job(graph=loader.name, **job)["id"]
        assert_matches_ndjson(daemon, f"/v1/jobs/{job_id}/result")
    assert_matches_ndjson(daemon, f"{loader.route}/vertices")


def test_a_number_is_one_row_and_no_entries_are_none(loader, daemon):
    loader("1,2,3\n2,3,4\n")
    job = {"op": "reduce", "a": loader.name, "to": "scalar"}
    reply = daemon.http.post("/v1/jobs", json=job, params={"format": "parquet"})
    assert pd.read_parquet(io.BytesIO(reply.content)).to_dict("list") == {"value": [7]}
    for format, read in READERS.items():
        assert read(loader.export(format, limit=0)).shape == (0, 3)


@pytest.mark.parametrize(
    ("accept", "type"),
    [
        ("application/vnd.apache.parquet", "application/vnd.apache.parquet"),
        (
            "application/json;q=0.5, Application/vnd.apache.arrow.stream",
            "application/vnd.apache.arrow.stream",
        ),
        (
            "application/vnd.apache.arrow.file; q=0.9, */*;q=0.1",
            "application/vnd.apache.arrow.file",
        ),
        ("application/vnd.apache.parquet;q=0.5,application/json", "application/json"),
        ("application/vnd.apache.parquet;q=0", "application/json"),
        ("*/*", "application/json"),
    ],
)
def test_accept_chooses_unless_format_is_given(loader, daemon, accept, type):
    loader("1,2\n")
    route, headers = f"{loader.route}/entries", {"Accept": accept}
    reply = daemon.http.get(route, headers=headers)
    assert (reply.headers["Content-Type"], reply.headers["Vary"]) == (type, "Accept")
    assert daemon.http.get(f"{route}?format=csv", headers=headers).text == "source,target\n1,2\n"


@pytest.fixture
def vector(daemon, name):
    route = f"/v1/vectors/{name}-vector"

    def load(data, status=201, **options):
        daemon.http.delete(route)
        reply = answer(daemon.http.put(route, content=data, params=options), status)
        if status != 201:
            return reply["detail"]
        listed = answer(daemon.http.get(route), 200)
        return dict(zip(listed["ids"], listed["values"], strict=True))

    load.route = route
    yield load
    daemon.http.delete(route)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_vector_loads_from_each_tool_s_file(vector, writer):
    table = pl.DataFrame({"score": [1.5, None, 3.0], "id": ["b", "c", "a"]}).to_arrow()
    assert vector(WRITERS[writer](table)) == {"a": 3.0, "b": 1.5}


def test_a_series_keeps_its_index(vector):
    for index in (pd.Index(["x", "y"], name="who"), [7, 3], pd.RangeIndex(1, 3), pd.RangeIndex(2)):
        series = pd.Series([10, 20], index, name="score")
        assert vector(series.to_frame().to_parquet()) == series.to_dict()
        assert vector(written(series.to_frame().to_feather)) == series.to_dict()


def test_one_column_is_an_array(vector, loader):
    loader("source,target\nann,bob\nbob,cat\n")
    assert vector(ipc({"x": [1, None, 3]}), ids_from=loader.name) == {"ann": 1, "cat": 3}
    assert "row 2" in vector(ipc({"x": [1, None, 3]}), 422)
    assert "has 2 values" in vector(ipc({"x": [1, 2]}), 422, ids_from=loader.name)


def test_a_vector_s_refusals_name_their_cause(vector):
    assert "id and value" in vector(parquet({"a": [1], "b": [2]}), 422)
    assert "more than once" in vector(parquet({"id": [1, 1], "value": [1, 2]}), 422)
    assert "holds text" in vector(parquet({"value": ["a"]}), 422)
    assert "cut off" in vector(parquet({"value": [1]})[:-1], 400)


@pytest.mark.parametrize("values", ["[1, 2]", '[{"re": 1, "im": 2}, 3]'])
def test_a_vector_s_export_loads_again(vector, daemon, values):
    entries = vector(f'{{"ids": ["b", "a"], "values": {values}}}')
    assert vector(fetch(daemon, vector.route, "parquet")) == entries


def test_a_record_has_a_column_for_each_field(vector, daemon):
    record = {"record": [["hops", "int8"], ["dist", "fp64"], ["parent", "vertex"]]}
    values = {"hops": [0, 1], "dist": [0, 2.5], "parent": [None, "a"]}
    body = {"type": record, "ids": ["a", "b"], "values": values}
    answer(daemon.http.put(vector.route, json=body), 201)
    table = READERS["arrow"](fetch(daemon, vector.route, "arrow"))
    assert table.to_pydict() == {"id": ["a", "b"], **values}
