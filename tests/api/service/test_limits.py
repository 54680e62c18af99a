"""The bounds on the queue, the results, uploads and memory."""

import gzip
import json

from harness import answer

from .support import (
    ENDLESS,
    QUICK,
    connect,
    eventually,
    head,
    metrics_of,
    read_to_end,
    refused,
    start_blocker,
    start_job,
    whole_request,
)


def kept_ids(daemon):
    return [job["id"] for job in answer(daemon.http.get("/v1/jobs"), 200)["jobs"]]


def test_a_full_queue_asks_for_a_retry(serve):
    daemon = serve("--max-queue", 2)
    start_blocker(daemon)
    queued = [start_job(daemon) for _ in range(2)]
    response = daemon.http.post("/v1/jobs", json=ENDLESS)
    refused(response, 429, "queue_full", "--max-queue")
    assert int(response.headers["retry-after"]) > 0
    assert len(kept_ids(daemon)) == 3
    assert metrics_of(daemon)['queue_depth{device="host"}'] == 2
    answer(daemon.http.delete(queued[0]), 200)
    start_job(daemon)


def test_changes_under_way_are_bounded(serve):
    daemon = serve("--devices", "cpu")
    blocker = start_blocker(daemon, device=[0])
    body = {"name": "g", "replace": True, "device": "gpu"}
    body["generate"] = {"kind": "wheel", "spokes": 3}
    request = whole_request("POST", "/v1/graphs", json.dumps(body))
    waiting = [connect(daemon, request) for _ in range(256)]
    eventually(lambda: metrics_of(daemon)['queue_depth{device="0"}'] == 256)
    refused(daemon.http.put("/v1/graphs/more", content="1 2\n"), 429, "queue_full", "256")
    answer(daemon.http.delete(blocker), 200)
    assert {read_to_end(each)[:12] for each in waiting} == {b"HTTP/1.1 201"}
    assert answer(daemon.http.get("/v1/graphs/g"), 200)["version"] == 256


def test_results_are_bounded_in_count(serve):
    daemon = serve("--max-results", 2)
    ids = [daemon.job(**QUICK)["id"] for _ in range(4)]
    eventually(lambda: kept_ids(daemon) == [ids[3], ids[2]])
    refused(daemon.http.get(f"/v1/jobs/{ids[0]}/result"), 404, "not_found", "`store`")


def test_results_are_bounded_in_bytes_but_the_newest_stays(serve):
    daemon = serve("--max-result-memory", "200K")
    daemon.create("wheel", generate={"kind": "wheel", "spokes": 100_000})
    for _ in range(50):
        daemon.job(**QUICK)
    eventually(lambda: 100 << 10 < metrics_of(daemon)["kept_result_bytes"] <= 200 << 10)
    large = daemon.job(op="spmv", a="wheel", x=1)["id"]
    assert len(daemon.http.get(f"/v1/jobs/{large}/result?format=npy").content) > 200 << 10
    assert kept_ids(daemon)[0] == large
    assert answer(daemon.http.get(f"/v1/jobs/{large}/result?top=1"), 200)["values"] == [100_000]


def test_results_are_bounded_in_age(serve):
    daemon = serve("--max-result-age", 0.05)
    daemon.job(**QUICK)
    eventually(lambda: kept_ids(daemon) == [])
    assert metrics_of(daemon)["kept_result_bytes"] == 0


def test_uploads_are_bounded_as_sent_and_as_unpacked(serve):
    daemon = serve("--max-upload", "1K", "--max-unpacked", "8K")
    line = b"1 2\n"
    for body in (line * 257, iter([line * 200, line * 57])):
        refused(daemon.http.put("/v1/graphs/g", content=body), 413, "too_large", "--max-upload")
    packed = gzip.compress(line * 50_000)
    refused(daemon.http.put("/v1/graphs/g", content=packed), 413, "too_large", "8192")
    daemon.load("g", line * 256)


def test_a_huge_body_is_refused_from_its_headers(service):
    for method, target in [("PUT", "/v1/graphs/g"), ("POST", "/v1/jobs")]:
        reply = read_to_end(connect(service, head(method, target, f"Content-Length: {2**40}")))
        assert reply.startswith(b"HTTP/1.1 413") and b'"too_large"' in reply


def test_what_does_not_fit_the_budget_is_refused_and_refunded(serve):
    daemon = serve("--host-memory", "32M")
    used = metrics_of(daemon)['resident_bytes{device="host"}']
    daemon.create("wheel", generate={"kind": "wheel", "spokes": 5000})
    for url, body in [
        ("/v1/graphs", {"name": "g", "generate": {"kind": "kronecker", "scale": 30}}),
        ("/v1/jobs", {"op": "mxm", "a": "wheel", "b": "wheel", "store": "g"}),
    ]:
        refused(daemon.http.post(url, json=body), 507, "out_of_memory")
    # A megabyte of text, but seventy as a tree.
    hollow = b"[" + b"{}," * 350_000 + b"{}]"
    refused(daemon.http.post("/v1/jobs", content=hollow), 507, "out_of_memory")
    refused(daemon.http.get("/v1/graphs/g"), 404, "not_found")
    daemon.http.delete("/v1/graphs/wheel")
    daemon.http.delete(f"/v1/jobs/{kept_ids(daemon)[0]}")
    eventually(lambda: metrics_of(daemon)['resident_bytes{device="host"}'] == used)
    assert daemon.result(**QUICK)["values"] == [3, 4, 5]
