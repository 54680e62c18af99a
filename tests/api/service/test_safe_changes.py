"""A change happens to the version that was meant, or not at all."""

import pytest
from harness import answer

from .support import (
    QUICK,
    TRIANGLE,
    entries_of,
    metrics_of,
    refused,
    start_blocker,
    start_job,
    state_of,
)

GRAPH, VECTOR = "/v1/graphs/triangle", "/v1/vectors/v"
COPY = {"op": "copy", "a": "triangle", "store": "triangle", "replace": True}

# Each changes the second URL.
CHANGES = {
    "put": ("PUT", GRAPH + "?replace=true", {"content": "7 8\n"}, GRAPH),
    "post": ("POST", "/v1/graphs?replace=1", {"json": {"name": "triangle", "edges": []}}, GRAPH),
    "patch": ("PATCH", GRAPH, {"json": {"add": [[7, 8, 1]]}}, GRAPH),
    "delete": ("DELETE", GRAPH, {}, GRAPH),
    "store": ("POST", "/v1/jobs", {"json": COPY}, GRAPH),
    "put vector": ("PUT", VECTOR + "?replace=true", {"json": [9]}, VECTOR),
    "delete vector": ("DELETE", VECTOR, {}, VECTOR),
}


def tag_of(http, url=GRAPH):
    return http.get(url).headers.get("etag")


def catalog_of(daemon):
    return [answer(daemon.http.get(f"/v1/{kind}"), 200) for kind in ("graphs", "vectors")]


@pytest.mark.parametrize("change", CHANGES)
def test_conditions_in_headers_are_honoured(serve, change):
    method, url, body, target = CHANGES[change]
    http = serve().http
    answer(http.put(VECTOR, json=[1]), 201)
    tag = tag_of(http, target) or '"none"'
    for headers in [
        [("if-match", '"stale"')],
        [("if-match", f"W/{tag}")],
        [("if-none-match", "*")],
        [("if-none-match", f'"other", W/{tag}')],
        [("if-none-match", '"other"'), ("if-none-match", tag.strip('"'))],
    ]:
        refused(http.request(method, url, headers=headers, **body), 412, "precondition_failed")
    assert tag_of(http, target) == tag
    headers = {"if-match": f'"other", {tag}', "if-none-match": '"other"'}
    assert http.request(method, url, headers=headers, **body).is_success
    assert tag_of(http, target) != tag


def test_a_tag_outlasts_a_restart_and_never_comes_again(serve, tmp_path):
    daemon = serve("--data-dir", tmp_path)
    tag = tag_of(daemon.http)
    assert daemon.stop() == 0
    http = serve("--data-dir", tmp_path, triangle=False).http
    assert tag_of(http) == tag_of(http, GRAPH + "/entries") == tag
    http.delete(GRAPH)
    refused(http.put(GRAPH, content="1 2\n", headers={"if-match": "*"}), 412, "precondition_failed")
    made = http.put(GRAPH, content="1 2\n", headers={"if-none-match": "*"})
    assert answer(made, 201)["version"] == 1
    assert tag != made.headers["etag"] == tag_of(http)
    refused(http.get(GRAPH + "/entries", headers={"if-match": tag}), 412, "precondition_failed")


def test_put_and_store_take_if_version(serve):
    http = serve().http
    refused(http.put(GRAPH + "?if_version=2", content="1 2\n"), 409, "conflict", "version 1")
    assert answer(http.put(GRAPH + "?if_version=1", content="1 2\n"), 201)["version"] == 2
    refused(http.post("/v1/jobs", json=COPY | {"if_version": 1}), 409, "conflict", "version 2")
    answer(http.post("/v1/jobs", json=COPY | {"if_version": 2}), 200)
    refused(http.post("/v1/jobs", json=QUICK | {"if_version": 3}), 400, "bad_field", "`store`")
    refused(http.put(VECTOR + "?if_version=1", json=[1]), 409, "conflict", "version 0")
    answer(http.put(VECTOR + "?if_version=0", json=[1]), 201)


@pytest.mark.parametrize("change", ["put vector", "delete vector"])
def test_a_store_over_its_operand_undoes_no_change(serve, change):
    daemon = serve()
    answer(daemon.http.put(VECTOR, json=[1, 1, 1]), 201)
    blocker = start_blocker(daemon)
    job = start_job(daemon, personalization="v", iterations=20_000, store="v", replace=True)
    method, url, body, _ = CHANGES[change]
    assert daemon.http.request(method, url, **body).is_success
    assert state_of(daemon, job) == "queued"
    after_the_change = catalog_of(daemon)
    daemon.http.delete(blocker)
    error = answer(daemon.http.get(job, params={"wait": 60}), 200)["error"]
    assert (error["status"], catalog_of(daemon)) == (409, after_the_change)


def test_a_store_over_its_graph_keeps_a_patch_that_came_meanwhile(serve):
    daemon = serve()
    edges = daemon.create("g", generate={"kind": "kronecker", "scale": 14})["edges"]
    blocker = start_blocker(daemon)
    job = start_job(daemon, {"op": "jaccard", "graph": "g", "store": "g", "replace": True})
    answer(daemon.http.patch("/v1/graphs/g", json={"add": [[-1, -2]]}), 200)
    assert state_of(daemon, job) == "queued"
    daemon.http.delete(blocker)
    assert answer(daemon.http.get(job, params={"wait": 60}), 200)["error"]["status"] == 409
    assert answer(daemon.http.get("/v1/graphs/g"), 200)["edges"] == edges + 1


def test_the_tail_of_a_file_replaces_nothing(serve):
    daemon = serve()
    headers = {"content-range": "bytes 5000-5003/5004"}
    response = daemon.http.put(GRAPH + "?replace=true", content="7 8\n", headers=headers)
    refused(response, 400, "bad_request", "Content-Range")
    assert entries_of(daemon, "triangle") == TRIANGLE


@pytest.mark.parametrize(
    "text", ["source,target\n", "%%MatrixMarket matrix coordinate real general\n3 3 0\n"]
)
def test_a_file_with_no_edges_replaces_none(serve, tmp_path, text):
    daemon = serve("--import-dir", tmp_path)
    (tmp_path / "empty").write_text(text)
    by_path = {"name": "triangle", "path": "empty", "replace": True}
    refused(daemon.http.put(GRAPH + "?replace=true", content=text), 422, "invalid", "no edges")
    refused(daemon.http.post("/v1/graphs", json=by_path), 422, "invalid", "no edges")
    assert entries_of(daemon, "triangle") == TRIANGLE
    assert daemon.load("new", text)["edges"] == daemon.load("new", text, replace=True)["edges"] == 0


def test_a_change_that_cannot_be_synced_is_undone(faulty, serve, tmp_path):
    answer(faulty.http.put(VECTOR, json=[1]), 201)
    before, used = catalog_of(faulty), metrics_of(faulty)["disk_bytes"]
    (tmp_path / "folder-sync").touch()
    new = ("PUT", "/v1/graphs/new", {"content": "1 2\n"}, None)
    for method, url, body, _ in [new, *CHANGES.values()]:  # The patch follows an undone rename.
        refused(faulty.http.request(method, url, **body), 500, "internal", "cannot sync")
    assert (catalog_of(faulty), metrics_of(faulty)["disk_bytes"]) == (before, used)
    assert faulty.stop() == 0
    assert catalog_of(serve("--data-dir", tmp_path / "data", triangle=False)) == before


def test_a_job_whose_reply_does_not_fit_stores_nothing(faulty, tmp_path):
    faulty.create("grid", generate={"kind": "grid2d", "width": 200})
    (tmp_path / "large-realloc").touch()
    job = {"op": "copy", "a": "grid", "store": "copy", "limit": 10**6}
    refused(faulty.http.post("/v1/jobs", json=job), 507, "out_of_memory", "`limit`")
    refused(faulty.http.get("/v1/graphs/copy"), 404, "not_found")
    assert faulty.job(**job | {"limit": 5})["stored"]["version"] == 1


@pytest.mark.parametrize("replacement", [{"bipartite": True}, {"id_type": "text"}], ids=str)
def test_edges_that_were_read_for_another_kind_of_graph_are_refused(service, replacement):
    """They would give each side the other's vertices, or turn the id 007 into 7."""
    service.load("live", "1 2\n", replace=True)

    def slow_file():
        yield b"007 8\n" + (b"#" * 1023 + b"\n") * (
            32 << 10
        )  # More than the buffers between hold, so reading has begun.
        service.load("live", "1 2\n", replace=True, **replacement)
        yield b"3 4\n"

    refused(service.http.post("/v1/graphs/live/edges", content=slow_file()), 409, "conflict")
    assert answer(service.http.get("/v1/graphs/live"), 200)["edges"] == 1
