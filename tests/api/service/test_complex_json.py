"""Complex values in requests and replies, as {"re": 1, "im": 2}."""

import json

import pytest
from harness import answer

from .support import QUICK, entries_of, refused


def c(re, im):
    return {"re": re, "im": im}


def test_a_vector_with_any_complex_value_is_complex(http, name):
    url = f"/v1/vectors/{name}"
    given = [1, 0.5, True, c(1, -2), c("NaN", "-Infinity"), 1e300, c(10**20, 0)]
    assert answer(http.put(url, json=given), 201)["type"] == "fc64"
    export = answer(http.get(url), 200)
    expected = [c(1, 0), c(0.5, 0), c(1, 0), *given[3:5], c(1e300, 0), c(1e20, 0)]
    assert export["values"] == expected
    answer(http.put(url + "?replace=true", json=export), 201)
    lines = http.get(url + "?format=ndjson").text.splitlines()
    assert [json.loads(line)["value"] for line in lines] == expected


def test_a_graph_takes_complex_weights_and_patches(service, http, name):
    assert service.create(name, edges=[[1, 2, 3], [2, 1, c(0, 1)]])["type"] == "fc64"
    patch = {"add": [[1, 1, c(2, -1)], [2, 2, 1e300], [3, 3]]}
    answer(http.patch(f"/v1/graphs/{name}", json=patch), 200)
    weights = [weight for _, _, weight in entries_of(service, name)]
    assert weights == [c(2, -1), c(3, 0), c(0, 1), c(1e300, 0), c(1, 0)]


@pytest.mark.parametrize("type", ["int64", "fp32", "fp64"])
def test_no_imaginary_part_is_dropped(service, http, name, type):
    edges = [[1, 2, c(1, 2)]]
    graph = {"name": name, "edges": edges, "type": type}
    refused(http.post("/v1/graphs", json=graph), 422, "invalid", type)
    refused(http.put(f"/v1/vectors/{name}?type={type}", json=[c(1, 2)]), 422, "invalid", type)
    service.create(name, edges=[[1, 2, c(7, 0)]], type=type)
    refused(http.patch(f"/v1/graphs/{name}", json={"add": edges}), 422, "invalid", type)
    assert entries_of(service, name) == [[1, 2, 7]]


@pytest.mark.parametrize("x", [c(0, 1), {"vector": c(0, 1)}, [c(0, 1)] * 3])
@pytest.mark.parametrize("type", [None, "fc64"])
def test_a_job_takes_and_gives_them(service, x, type):
    job = QUICK | {"x": x, "type": type}
    result = service.result(**job)
    assert (result["type"], result["values"]) == ("fc64", [c(0, 3), c(0, 4), c(0, 5)])
    assert service.result(**job, reduce="scalar")["value"] == c(0, 12)


@pytest.mark.parametrize(
    ("value", "code", "mention"),
    [
        ({"re": 1}, "bad_field", "`x[0].im`"),
        (c(1, True), "bad_field", "`x[0].im`"),
        (c(c(1, 1), 1), "bad_field", "`x[0].re`"),
        (c(1, 2) | {"j": 3}, "unknown_field", "`x[0].j`"),
        ("1+2i", "bad_field", '{"re": 1, "im": 2}'),
    ],
)
def test_a_malformed_one_is_named(http, value, code, mention):
    refused(http.post("/v1/jobs", json=QUICK | {"x": [value, 1, 1]}), 400, code, mention)
