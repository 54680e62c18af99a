"""Idempotency-Key, and the jobs of clients that have left."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import answer

from .support import ENDLESS, QUICK, connect, eventually, head, host_bytes, metrics_of, npy, refused


def keyed(key):
    return {"idempotency-key": key}


@pytest.mark.parametrize("extra", [{}, {"keep": False}], ids=["kept", "unkept"])
def test_a_repeated_job_runs_once(http, name, extra):
    job = QUICK | {"store": name} | extra
    first = answer(http.post("/v1/jobs", json=job, headers=keyed(name)), 200)
    assert answer(http.post("/v1/jobs?wait=5", json=job, headers=keyed(name)), 200) == first
    for url, body in [("/v1/jobs", job | {"x": 2}), ("/v1/jobs?format=csv", job)]:
        refused(http.post(url, json=body, headers=keyed(name)), 422, "invalid", "Idempotency-Key")
    refused(http.post("/v1/jobs", json=job), 409, "conflict", "replace")


def test_a_repeat_joins_a_job_under_way(http, name):
    first, again = (
        http.post("/v1/jobs?wait=0", json=ENDLESS, headers=keyed(name)).headers["location"]
        for _ in range(2)
    )
    assert first == again
    answer(http.delete(first), 200)
    refused(http.post("/v1/jobs", json=ENDLESS, headers=keyed(name)), 409, "cancelled")


def test_a_form_is_the_same_whatever_its_boundary(http, name):
    def send(x):
        parts = {"job": json.dumps(QUICK | {"x": {"part": "x"}}), "x": npy(x)}
        return http.post("/v1/jobs?format=csv", files=parts, headers=keyed(name))

    first, again = send([1, 2, 3]), send([1, 2, 3])
    assert first.request.headers["content-type"] != again.request.headers["content-type"]
    assert (first.headers["x-job-id"], first.text) == (again.headers["x-job-id"], again.text)
    refused(send([1, 2, 4]), 422, "invalid", "Idempotency-Key")


def test_a_repeated_change_happens_once_even_at_the_same_time(http, name):
    url = f"/v1/graphs/{name}"
    graph = {"name": name, "generate": {"kind": "grid2d", "width": 200}}
    patch = {"add": [[1, 3]]}
    # A request that fails leaves its key free.
    refused(http.patch(url, json=patch, headers=keyed("patch" + name)), 404, "not_found")
    for method, target, body, status in [
        ("POST", "/v1/graphs", graph, 201),
        ("PATCH", url, patch, 200),
    ]:

        def send(_, method=method, target=target, body=body):
            reply = http.request(method, target, json=body, headers=keyed(method.lower() + name))
            return (
                reply.status_code,
                reply.text,
                reply.headers["etag"],
                reply.headers.get("location"),
            )

        with ThreadPoolExecutor(4) as pool:
            (only,) = set(pool.map(send, range(8)))
        assert only[0] == status
    assert answer(http.get(url), 200)["version"] == 2
    refused(
        http.patch("/v1/graphs/triangle", json=patch, headers=keyed("patch" + name)), 422, "invalid"
    )


def test_a_forgotten_job_runs_again_unless_it_stored(http, name):
    def send(job):
        return http.post("/v1/jobs", json=job, headers=keyed(name + str(len(job))))

    storing = QUICK | {"store": name, "replace": True}
    ids = [answer(send(job), 200)["id"] for job in (QUICK, storing)]
    for each in ids:
        http.delete(f"/v1/jobs/{each}").raise_for_status()
    assert answer(send(QUICK), 200)["id"] != ids[0]
    refused(send(storing), 409, "conflict", ids[1])


@pytest.mark.parametrize("limit", [("--max-results", 1), ("--max-result-age", 0.05)])
def test_keys_are_bounded_as_results_are(serve, limit):
    http = serve(*limit).http

    def version_after(key):
        return answer(http.patch("/v1/graphs/triangle", json={}, headers=keyed(key)), 200)[
            "version"
        ]

    assert (version_after("first"), version_after("second")) == (2, 3)
    eventually(lambda: version_after("first") == 4)


def test_a_malformed_key_is_refused(http):
    for key in ("", "x" * 256):
        refused(http.post("/v1/jobs", json=QUICK, headers=keyed(key)), 400, "bad_request", "255")


def test_a_job_whose_client_never_learned_its_id_is_cancelled(serve):
    daemon = serve()
    for job, headers in [
        (ENDLESS, []),
        (ENDLESS | {"store": "ranks"}, []),
        (ENDLESS, ["Idempotency-Key: 1"]),
    ]:
        body = json.dumps(job).encode()
        asking = head("POST", "/v1/jobs?wait=3600", f"Content-Length: {len(body)}", *headers)
        connect(daemon, asking + body).close()
    eventually(lambda: daemon.log.count("path=/v1/jobs ") == 3)
    eventually(lambda: metrics_of(daemon)["unfinished_jobs"] == 2)
    retry = daemon.http.post("/v1/jobs?wait=0", content=body, headers=keyed("1"))
    assert answer(retry, 202)["state"] in ("queued", "running")
    assert metrics_of(daemon)["unfinished_jobs"] == 2
    assert len(answer(daemon.http.get("/v1/jobs?state=cancelled"), 200)["jobs"]) == 1


def test_a_preview_keeps_nothing_under_its_key(serve, tmp_path):
    (tmp_path / "edges").write_text("".join(f"hub {'x' * 3990}{leaf}\n" for leaf in range(20)))
    daemon = serve("--import-dir", tmp_path)
    before = host_bytes(daemon)
    preview = {"name": "star", "path": "edges", "preview": True}
    for key in range(10):
        answer(daemon.http.post("/v1/graphs", json=preview, headers=keyed(str(key))), 200)
    eventually(lambda: host_bytes(daemon) < before + 50_000)
