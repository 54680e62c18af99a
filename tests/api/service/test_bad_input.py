"""Each bad request gets its problem, with the cause named, and changes nothing."""

import json

import pytest
from harness import answer

from .support import QUICK, TRIANGLE, entries_of, refused

MXM = {"op": "mxm", "a": "triangle", "b": "triangle"}
BFS = {"op": "bfs", "graph": "triangle"}
WHEEL = {"kind": "wheel", "spokes": 5}


@pytest.fixture(scope="module", autouse=True)
def nothing_changes(service):
    service.load("small", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 2\n")
    service.load("large", "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n")
    service.create("words", edges=[["a", "b"]])
    before = [answer(service.http.get(f"/v1/{kind}"), 200) for kind in ("graphs", "vectors")]
    yield
    assert [
        answer(service.http.get(f"/v1/{kind}"), 200) for kind in ("graphs", "vectors")
    ] == before
    assert entries_of(service, "triangle") == TRIANGLE


@pytest.mark.parametrize(
    ("body", "mention"),
    [
        (b'{"op":\n"spmv",}', "line 2"),
        (b'{"op": "spmv"', "line 1"),
        (b'{"op": "spmv"} {}', "end of file"),
        (b'{"op": 1, "op": 2}', "duplicate"),
        (b"op=spmv&a=triangle", "line 1"),
        (b"Account,value", "line 1"),
        (b"'{op:spmv}'", "double quotes"),
        (b'{"x": NaN}', '"NaN"'),
        (b'{"x": Infinity}', '"Infinity"'),
        (b'{"x": -Infinity}', '"-Infinity"'),
        (b'{"source": 18446744073709551615, "x": 1e999}', "overflow"),
        ('{"op": "spmv"}'.encode("utf-16"), "UTF-8"),
        pytest.param(b"[" * 100_000, "depth", id="deep"),
    ],
)
def test_broken_json(http, body, mention):
    for method, url in [
        *[("POST", f"/v1/{path}") for path in ("jobs", "explain", "graphs")],
        ("POST", "/v1/graphs/triangle/prefetch"),
        ("PATCH", "/v1/graphs/triangle"),
        ("PUT", "/v1/vectors/v"),
    ]:
        refused(http.request(method, url, content=body), 400, "bad_json", mention)


@pytest.mark.parametrize("media_type", ["text/plain", "application/x-www-form-urlencoded"])
def test_json_is_read_under_any_label_and_after_a_byte_order_mark(http, media_type):
    body = json.dumps(QUICK | {"mask": None, "top": 2.0}, indent=1).replace("\n", "\r\n")
    headers = {"content-type": media_type}
    response = http.post("/v1/jobs", content=body.encode("utf-8-sig"), headers=headers)
    assert answer(response, 200)["result"]["values"] == [5, 4]


@pytest.mark.parametrize(
    ("job", "status", "code", "mention"),
    [
        (None, 400, "bad_field", "JSON object"),
        ([QUICK], 400, "bad_field", "JSON object"),
        ({}, 400, "bad_field", "`op` is required"),
        ({"op": "page_rank"}, 400, "bad_field", "pagerank"),
        ({"op": "spmv", "a": "triangle"}, 400, "bad_field", "`x` is required"),
        (QUICK | {"topp": 5}, 400, "unknown_field", "`topp`"),
        (QUICK | {"b": "triangle"}, 400, "unknown_field", "`b`"),
        (QUICK | {"top": -1}, 400, "bad_field", "`top`"),
        (QUICK | {"top": 1.5}, 400, "bad_field", "`top`"),
        (QUICK | {"top": 1e300}, 400, "bad_field", "`top`"),
        (QUICK | {"limit": "5"}, 400, "bad_field", "`limit`"),
        (QUICK | {"timeout": 0}, 400, "bad_field", "`timeout`"),
        (QUICK | {"semiring": "plus"}, 400, "bad_field", "MONOID_MULTIPLY"),
        (QUICK | {"type": "float"}, 400, "bad_field", "fp32"),
        (QUICK | {"reduce": "rows"}, 400, "bad_field", "`reduce`"),
        (QUICK | {"x": [1, "two", 3]}, 400, "bad_field", "`x[1]`"),
        (QUICK | {"x": {"ids": [1, 2], "values": [1]}}, 400, "bad_field", "2 `ids`"),
        (QUICK | {"store": "../up"}, 400, "bad_field", "`store`"),
        (QUICK | {"device": []}, 400, "bad_field", "`device`"),
        (MXM | {"a": {"graph": "triangle", "complement": True}}, 400, "unknown_field", "`a.comp"),
        (MXM | {"a": {"graph": "triangle", "select": {"gte": 1}}}, 400, "bad_field", "`a.select`"),
        (QUICK | {"a": "absent"}, 404, "not_found", '"absent"'),
        (MXM | {"mask": {"graph": "absent"}}, 404, "not_found", "`mask.graph`"),
        (QUICK | {"x": "triangle"}, 422, "operand_mismatch", "`x`"),
        (QUICK | {"x": [1, 2]}, 422, "operand_mismatch", "`x`"),
        (MXM | {"a": "small", "b": "large"}, 422, "operand_mismatch", "`b`"),
        (MXM | {"b": "words"}, 422, "operand_mismatch", "`b`"),
        ({"op": "ewise", "a": "triangle", "b": [1, 2, 3]}, 422, "operand_mismatch", "`b`"),
        (QUICK | {"x": {"ids": [9], "values": [1]}}, 422, "unknown_id", "9"),
        (QUICK | {"vertices": [9], "store": "v"}, 422, "unknown_id", "9"),
        (BFS | {"source": "nobody"}, 422, "unknown_id", "nobody"),
        (QUICK | {"device": "gpu"}, 422, "no_device", "`device`"),
        (QUICK | {"device": [2**40]}, 422, "no_device", "`device`"),
        (MXM | {"reduce": "scalar", "store": "v"}, 422, "invalid", "`store`"),
        ({"op": "ktruss", "graph": "triangle", "k": 1}, 422, "invalid", "2 or more"),
    ],
)
def test_bad_jobs(http, job, status, code, mention):
    refused(http.post("/v1/jobs", json=job), status, code, mention)


@pytest.mark.parametrize(
    ("fields", "status", "code", "mention"),
    [
        ({}, 400, "bad_field", "exactly one"),
        ({"edges": [], "generate": WHEEL}, 400, "bad_field", "exactly one"),
        ({"edges": [[1, 2]], "name": None}, 400, "bad_field", "`name` is required"),
        ({"edges": [[1, 2], [3]]}, 400, "bad_field", "`edges[1]`"),
        ({"edges": [[1, 2.5]]}, 400, "bad_field", "`edges[0]`"),
        ({"edges": [[1, 2, "heavy"]]}, 400, "bad_field", "`edges[0]`"),
        ({"edges": [[1, 2]], "header": True}, 400, "unknown_field", "`header`"),
        ({"edges": [[1, 2, 3], [1, 2, 4]]}, 422, "ambiguous_file", "duplicates"),
        ({"edges": [[1, 2]], "ids_from": "absent"}, 404, "not_found", "`ids_from`"),
        ({"generate": {"kind": "star"}}, 400, "bad_field", "wheel"),
        ({"generate": WHEEL | {"scale": 3}}, 400, "unknown_field", "`generate.scale`"),
        ({"generate": {"kind": "kronecker", "scale": 64}}, 422, "invalid", "`generate.scale`"),
        ({"generate": WHEEL, "directed": True}, 422, "invalid", "`directed`"),
        ({"generate": WHEEL, "device": "gpu"}, 422, "no_device", "`device`"),
        ({"path": "graph.txt"}, 403, "forbidden", "--import-dir"),
    ],
)
def test_bad_graphs(http, fields, status, code, mention):
    refused(http.post("/v1/graphs", json={"name": "g"} | fields), status, code, mention)


@pytest.mark.parametrize(
    ("target", "status", "code", "mention"),
    [
        ("/v2/graphs", 404, "not_found", "/openapi.json"),
        ("/v1/graphs/triangle/corners", 404, "not_found", "no route"),
        ("/v1/graphs/triangle%2Fentries", 404, "not_found", "no graph"),
        ("/v1/graphs/triangle%00x", 400, "bad_request", "%00"),
        ("/v1/graphs/%FF%0A", 404, "not_found", "no graph"),
        ("/console/..%2Fopenapi.json", 404, "not_found", "console"),
        ("/console/openapi.json", 404, "not_found", "console"),
        ("/v1/graphs/triangle/entries?top=1&top=2", 400, "bad_field", "twice"),
        ("/v1/graphs/triangle/entries?top=", 400, "bad_field", "`top`"),
        ("/v1/graphs/triangle/entries?format=xlsx", 400, "bad_field", "csv"),
        ("/v1/graphs/triangle/entries?verbatim=perhaps", 400, "bad_field", "`verbatim`"),
        ("/v1/graphs/triangle/entries?vertices=1,,2", 422, "unknown_id", "`vertices`"),
        ("/v1/graphs/triangle/entries?vertices=%FF", 400, "bad_request", "UTF-8"),
        ("/v1/graphs/triangle/entries?%FF=1", 400, "bad_request", "UTF-8"),
        ("/v1/jobs/j-0?wait=-1", 400, "bad_field", "`wait`"),
        ("/v1/jobs/j-0?wait=nan", 400, "bad_field", "`wait`"),
        ("/v1/jobs?state=finished", 400, "bad_field", "done"),
    ],
)
def test_bad_urls(http, target, status, code, mention):
    refused(http.get(target), status, code, mention)


@pytest.mark.parametrize(
    "bad_name",
    ["%2E%2E", "..%2Fup", ".hidden", "-flag", "a%20b", "a%0D%0Ab", "caf%C3%A9", "x" * 129],
)
def test_bad_names(http, bad_name):
    refused(http.put(f"/v1/graphs/{bad_name}", content="1 2\n"), 400, "bad_field", "`name`")
    refused(http.put(f"/v1/vectors/{bad_name}", json=[1]), 400, "bad_field", "`name`")


def test_a_wrong_method_is_told_the_right_ones(http):
    response = http.post("/v1/graphs/triangle", content="1 2\n")
    refused(response, 405, "method_not_allowed", "PUT")
    assert response.headers["allow"] == "GET, HEAD, PUT, PATCH, DELETE"
