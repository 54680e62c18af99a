"""What is exported or stored means what it did before."""

import csv
import io
import itertools

import pytest
import scipy.io
from harness import answer

from .loader import read_graph

PIECES = ["'", "=", "@", "-", " ", "x", "5", ",", "\n", "#"]
AWKWARD = ["".join(parts) for size in (1, 2, 3) for parts in itertools.product(PIECES, repeat=size)]


@pytest.mark.parametrize(("format", "delimiter"), [("csv", ","), ("tsv", "\t")])
def test_a_csv_export_is_safe_in_a_spreadsheet_and_loads_exactly(
    daemon, loader, name, format, delimiter
):
    edges = [*itertools.pairwise(AWKWARD), ("source", "target"), ("a,b\nc", "d")]
    daemon.create(name, edges=edges)
    graph, vertices, entries = (
        loader.read(),
        loader.export(format, "vertices"),
        loader.export(format),
    )

    header, *rows = csv.reader(io.StringIO(entries.decode(), newline=""), delimiter=delimiter)
    assert header == ["source", "target"]
    live = {cell for row in rows for cell in row if cell.lstrip(" ").startswith(tuple("=+-@\n"))}
    assert live == {"-5", "-55"}
    assert loader(entries) == graph
    assert loader(vertices, format="vertices", source="id").rows == graph.rows


@pytest.mark.parametrize("ids", [[10, 20, 30, 40], ["a", "b", "c", "d"]])
def test_matrix_market_numbers_labels_as_it_numbers_rows(daemon, name, ids):
    daemon.create(name, edges=[ids[:2], ids[2:]])
    job = {"op": "components", "graph": name, "store": f"{name}-labels"}
    job_id = answer(daemon.http.post("/v1/jobs", json=job), 200)["id"]
    for route in (f"/v1/jobs/{job_id}/result", f"/v1/vectors/{job['store']}"):
        data = daemon.http.get(route, params={"format": "mtx"}).content
        labels = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
        assert labels.toarray().ravel().tolist() == [1, 1, 3, 3]


def test_a_stored_copy_stays_bipartite_when_a_patch_gives_its_sides_the_same_ids(daemon, name):
    daemon.create(name, edges=[[1, 1], [2, 1]], bipartite=True)
    copy = f"{name}-copy"
    answer(daemon.http.post("/v1/jobs", json={"op": "copy", "a": name, "store": copy}), 200)
    for edge in ([1, 2], [1, 7]):
        answer(daemon.http.patch(f"/v1/graphs/{copy}", json={"add": [edge]}), 200)
        answer(daemon.http.post("/v1/jobs", json={"op": "components", "graph": copy}), 422)
    graph = read_graph(daemon, copy)
    assert (graph.rows, graph.cols) == ([1, 2], [1, 2, 7])
