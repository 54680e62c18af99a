"""A job's life: waiting, polling, cancelling, storing and fetching."""

import pytest
from harness import answer

from .support import (
    ENDLESS,
    QUICK,
    TRIANGLE,
    entries_of,
    eventually,
    refused,
    start_blocker,
    start_job,
    state_of,
)

ALGORITHMS = ["triangles", "clustering", "jaccard", "core", "pagerank", "components"]
EVERY_OPERATION = [
    QUICK,
    {"op": "mxm", "a": "triangle", "b": "triangle", "reduce": "scalar"},
    {"op": "ewise", "a": "triangle", "b": {"graph": "triangle", "transpose": True}},
    {"op": "copy", "a": "triangle"},
    {"op": "ktruss", "graph": "triangle", "k": 3},
    {"op": "bfs", "graph": "triangle", "sources": [1, 2], "parents": True},
    {"op": "sssp", "graph": "triangle", "source": 1, "target": 3},
    {"op": "distance", "graph": "triangle", "source": 1, "target": 3},
    {"op": "paths", "graph": "triangle", "source": 1, "target": 3},
    {"op": "topological", "graph": {"graph": "triangle", "select": "upper"}},
    {"op": "sample", "graph": "triangle", "sources": [1], "fanout": [1, -1]},
    *[{"op": op, "graph": "triangle"} for op in ("cycles", "spanning_forest", "random_walks")],
    *[{"op": op, "graph": "triangle"} for op in (*ALGORITHMS, "label_propagation", "betweenness")],
]


@pytest.mark.parametrize("job", EVERY_OPERATION, ids=lambda job: job["op"])
def test_each_operation_is_explained_run_polled_and_exported(http, job):
    explained = answer(http.post("/v1/explain", json=job), 200)
    done = answer(http.post("/v1/jobs", json=job), 200)
    assert (done["state"], done["progress"], done["versions"]) == ("done", 1, {"triangle": 1})
    assert explained["placement"]["work"] == done["placement"]["work"]
    assert answer(http.get(f"/v1/jobs/{done['id']}"), 200) == done
    assert answer(http.get(f"/v1/jobs/{done['id']}/result"), 200) == done["result"]
    for file_format in ("csv", "mtx", "npy"):
        assert http.get(f"/v1/jobs/{done['id']}/result?format={file_format}").status_code == 200


def test_explaining_runs_nothing(http, name):
    before = answer(http.get("/v1/jobs"), 200)
    assert answer(http.post("/v1/explain", json=QUICK | {"store": name}), 200)["memory_bytes"] > 0
    assert answer(http.get("/v1/jobs"), 200) == before
    refused(http.get(f"/v1/vectors/{name}"), 404, "not_found")


def test_a_thousand_entries_come_inline_and_the_rest_on_request(service, http, name):
    service.create(name, generate={"kind": "wheel", "spokes": 1500})
    job = service.job(op="spmv", a=name, x=1)
    inline = job["result"]
    assert (len(inline["ids"]), inline["count"], inline["truncated"]) == (1000, 1501, True)
    whole = answer(http.get(f"/v1/jobs/{job['id']}/result"), 200)
    assert (whole["values"], whole["truncated"]) == ([1500] + [3] * 1500, False)
    assert service.result(op="spmv", a=name, x=1, top=3)["ids"] == [1, 2, 3]


def test_a_long_job_is_polled_cancelled_and_forgotten(service, http, name):
    response = http.post("/v1/jobs?wait=0.02", json=ENDLESS | {"store": name})
    url = response.headers["location"]
    assert url == f"/v1/jobs/{answer(response, 202)['id']}"
    eventually(lambda: state_of(service, url) == "running")
    refused(http.get(url + "/result"), 409, "conflict", "wait")
    assert service.result(**QUICK)["values"] == [3, 4, 5], "short work does not wait for long work"

    answer(http.delete(url), 200)
    assert state_of(service, url, wait=60) == "cancelled"
    refused(http.get(url + "/result"), 409, "cancelled")
    refused(http.get(f"/v1/vectors/{name}"), 404, "not_found")
    assert http.delete(url).status_code == 204
    for response in (http.get(url), http.get(url + "/result"), http.delete(url)):
        refused(response, 404, "not_found")


def test_jobs_are_listed_newest_first_without_results(serve):
    daemon = serve()
    done = [daemon.job(**QUICK)["id"] for _ in range(2)]
    running, queued = (url.split("/")[-1] for url in (start_blocker(daemon), start_job(daemon)))

    def listed(**params):
        jobs = answer(daemon.http.get("/v1/jobs", params=params), 200)["jobs"]
        assert not any("result" in job for job in jobs)
        return [job["id"] for job in jobs]

    assert listed() == [queued, running, done[1], done[0]]
    assert listed(state="queued") == [queued]
    assert listed(state="done", limit=1) == [done[1]]


def test_a_queued_job_keeps_the_version_that_it_arrived_with(service, http, name):
    service.create(name, edges=TRIANGLE)
    blocker = start_blocker(service)
    url = start_job(service, graph=name)
    assert http.delete(f"/v1/graphs/{name}").status_code == 204
    answer(http.delete(blocker), 200)
    eventually(lambda: answer(http.get(url), 200)["progress"] > 0)
    assert answer(http.delete(url), 200)["versions"] == {name: 1}


def test_a_higher_priority_starts_first(serve):
    daemon = serve()
    blocker = start_blocker(daemon)
    low, high = start_job(daemon), start_job(daemon, priority=1)
    answer(daemon.http.delete(blocker), 200)
    eventually(lambda: state_of(daemon, high) == "running")
    assert state_of(daemon, low) == "queued"


def test_a_timeout_ends_a_running_job_and_a_queued_one(serve):
    daemon = serve("--max-timeout", 100)
    hasty = ENDLESS | {"timeout": 0.02}
    problem = refused(daemon.http.post("/v1/jobs", json=hasty), 422, "timeout")
    failed = answer(daemon.http.get(f"/v1/jobs/{problem['job']}"), 200)
    assert (failed["state"], failed["error"]["code"]) == ("failed", "timeout")
    start_blocker(daemon)
    refused(daemon.http.post("/v1/jobs", json=hasty), 422, "timeout")
    too_long = QUICK | {"timeout": 101}
    refused(daemon.http.post("/v1/jobs", json=too_long), 422, "invalid", "--max-timeout")


def test_a_result_is_stored_whole_and_may_replace_its_operand(service, http, name):
    job = service.job(op="copy", a="triangle", top=1, store=name)
    assert job["stored"] == {"name": name, "kind": "graph", "version": 1}
    assert entries_of(service, name) == TRIANGLE
    square = {"op": "mxm", "a": name, "b": name, "store": name}
    refused(http.post("/v1/jobs", json=square), 409, "conflict", "replace")
    assert service.job(**square, replace=True)["stored"]["version"] == 2
    assert entries_of(service, name) == [[1, 3, 12], [2, 1, 20], [3, 2, 15]]


def test_job_ids_differ_across_restarts(serve):
    ids = [daemon.job(**QUICK)["id"] for daemon in (serve(), serve()) for _ in range(3)]
    assert len(set(ids)) == 6
