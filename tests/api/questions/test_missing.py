"""`missing`: ids that the graph lacks are an error, or are passed over."""

import pytest
from harness import answer

from .support import entries_of, load_matrix, random_matrix

PAIRS = [[1, 4], [5, 9]], [[99, 4], [1, 4], [5, "nobody"], [5, 9]]
IDS = [1, 5], [99, 5, "nobody", 1]
QUESTIONS = {
    "bfs": ({"op": "bfs", "parents": True}, "graph", "sources", IDS),
    "sssp": ({"op": "sssp", "parents": True}, "graph", "sources", IDS),
    "jaccard": ({"op": "jaccard"}, "graph", "pairs", PAIRS),
    "distance": ({"op": "distance"}, "graph", "pairs", PAIRS),
    "rows": ({"op": "copy"}, "a", "vertices", IDS),
    "entries": ({"op": "spmv", "x": 1}, "a", "vertices", IDS),
}


@pytest.mark.parametrize("question", QUESTIONS)
def test_skipping_is_leaving_out(place, name, question):
    daemon, device = place
    fields, operand, field, (known, mixed) = QUESTIONS[question]
    load_matrix(daemon, name, random_matrix(3, (20, 20)))
    job = fields | {operand: name, "device": device}
    wanted = daemon.result(**job, **{field: known})
    assert wanted["values"]
    assert daemon.result(**job, **{field: mixed}, missing="skip") == wanted
    assert daemon.result(**job, **{field: mixed[:1]}, missing="skip")["values"] == []
    for missing in ({}, {"missing": "error"}):
        problem = answer(daemon.http.post("/v1/jobs", json=job | {field: mixed} | missing), 422)
        assert problem["code"] == "unknown_id" and f"`{field}` names 99" in problem["detail"]


def test_one_source_must_exist(daemon, name):
    load_matrix(daemon, name, random_matrix(3, (20, 20)))
    job = {"op": "bfs", "graph": name, "source": 99, "missing": "skip"}
    assert answer(daemon.http.post("/v1/jobs", json=job), 422)["code"] == "unknown_id"


def test_an_export_skips(daemon, name):
    daemon.load(name, "a b\nb c\n")
    route = f"/v1/graphs/{name}/entries?vertices=z,b"
    assert answer(daemon.http.get(route), 422)["code"] == "unknown_id"
    assert entries_of(answer(daemon.http.get(f"{route}&missing=skip"), 200)) == {("b", "c"): True}
