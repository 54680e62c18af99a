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
    jobs = [
        daemon.job(op="components", graph=name, store=f"{name}-labels"),
        daemon.job(op="copy", a=f"{name}-labels", store=f"{name}-copy"),
    ]
    routes = [f"/v1/jobs/{job['id']}/result" for job in jobs]
    for route in routes + [f"/v1/vectors/{job['stored']['name']}" for job in jobs]:
        data = daemon.http.get(route, params={"format": "mtx"}).content
        labels = scipy.io.mmread(io.BytesIO(data), spmatrix=False)
        assert labels.toarray().ravel().tolist() == [1, 1, 3, 3]


def test_matrix_market_numbers_the_other_sides_ids_in_their_own_order(daemon, name):
    daemon.create(name, edges=[[10, 80], [20, 70]], bipartite=True)
    job = {"op": "spmv", "a": name, "x": 1, "semiring": "min_secondi"}
    data = daemon.http.post("/v1/jobs?format=mtx", json=job).content
    assert scipy.io.mmread(io.BytesIO(data), spmatrix=False).data.tolist() == [2, 1]


def test_a_stored_copy_stays_bipartite_when_a_patch_gives_its_sides_the_same_ids(daemon, name):
    daemon.create(name, edges=[[1, 1], [2, 1]], bipartite=True)
    copy = f"{name}-copy"
    answer(daemon.http.post("/v1/jobs", json={"op": "copy", "a": name, "store": copy}), 200)
    for edge in ([1, 2], [1, 7]):
        answer(daemon.http.patch(f"/v1/graphs/{copy}", json={"add": [edge]}), 200)
        answer(daemon.http.post("/v1/jobs", json={"op": "components", "graph": copy}), 422)
    graph = read_graph(daemon, copy)
    assert (graph.rows, graph.cols) == ([1, 2], [1, 2, 7])


@pytest.mark.parametrize("mode", ["intersect", "union"])
def test_two_bipartite_graphs_combine_into_one_whatever_ids_each_has(daemon, name, mode):
    daemon.create(name, edges=[[1, 1], [2, 2], [1, 2]], bipartite=True)
    daemon.create(f"{name}-new", edges=[[1, 2]], bipartite=True)
    for a, b in itertools.permutations([name, f"{name}-new"]):
        daemon.job(op="ewise", a=a, b=b, mode=mode, store=f"{name}-both", replace=True)
        job = {"op": "components", "graph": f"{name}-both"}
        assert "bipartite" in answer(daemon.http.post("/v1/jobs", json=job), 422)["detail"]


@pytest.mark.parametrize("format", ["csv", "tsv"])
def test_text_ids_that_are_all_digits_load_again_as_text(daemon, loader, name, format):
    daemon.create(name, edges=[["10", "9"], ["9", "-8"]], id_type="text")
    graph, vertices = loader.read(), loader.export(format, "vertices")
    assert loader(loader.export(format)) == graph
    assert loader(vertices, format="vertices", source="id").rows == graph.rows == ["-8", "10", "9"]
    assert loader('"source",target\n10,9\n').rows == [9, 10]
