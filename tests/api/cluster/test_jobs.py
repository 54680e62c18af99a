"""Jobs on a distributed graph: how a request reaches the processes, and how it ends in all."""

import json

import numpy as np
import pytest
from harness import answer
from service.support import (
    ENDLESS,
    TRIANGLE,
    array_of,
    eventually,
    npy,
    refused,
    start_job,
    start_running_job,
    state_of,
)

VERTICES = 40
WEIGHTS = np.random.default_rng(1).integers(-20, 9, (VERTICES, VERTICES)).clip(0)
WEIGHTS += np.eye(VERTICES, k=1, dtype=int)
EDGES = [[int(i), int(j), int(WEIGHTS[i, j])] for i, j in np.argwhere(WEIGHTS)]
X = np.arange(VERTICES)


@pytest.fixture
def graph(cluster, name):
    assert cluster.create(name, edges=EDGES)["distributed"]
    return name


def followers_bytes(daemon):
    return [node["used"] for node in answer(daemon.http.get("/v1/devices"), 200)["nodes"][1:]]


def dense(result):
    values = np.zeros(VERTICES, int)
    values[result["ids"]] = result["values"]
    return values.tolist()


def test_every_process_takes_part(cluster, backend, graph):
    fields = {"op": "spmv", "a": graph, "x": X.tolist(), "device": backend}
    explained = answer(cluster.http.post("/v1/explain", json=fields), 200)["placement"]
    job = cluster.job(**fields)
    assert dense(job["result"]) == (WEIGHTS @ X).tolist()
    placement = job["placement"]
    assert placement["backend"] == backend
    assert placement["nodes"] == explained["nodes"] == cluster.processes
    assert [shard["node"] for shard in placement["shards"]] == list(range(cluster.processes))
    assert sum(shard["work"] for shard in placement["shards"]) == len(EDGES)
    assert all(shard["received_bytes"] > 0 for shard in placement["shards"])


def test_a_stored_result_travels_as_an_operand(cluster, backend, graph):
    cluster.job(op="spmv", a=graph, x=1, store=f"{graph}-y", device=backend)
    result = cluster.result(op="spmv", a=graph, x=f"{graph}-y", device=backend)
    assert dense(result) == (WEIGHTS @ WEIGHTS.sum(axis=1)).tolist()


def test_a_projection_takes_a_graphs_ids_without_gathering_it(cluster, graph):
    answer(cluster.http.put(f"/v1/tables/{graph}-t", content="u,v\n0,1\n1,2\n"), 201)
    project = {"op": "project", "table": f"{graph}-t", "source": "u", "target": "v"}
    project["ids_from"] = graph
    placement = cluster.job(**project, store=f"{graph}-p")["placement"]
    assert not placement.keys() & {"gathered", "nodes"}
    assert answer(cluster.http.get(f"/v1/graphs/{graph}-p"), 200)["rows"] == VERTICES

    product = {"op": "mxm", "a": "$p", "b": graph, "reduce": "scalar"}
    job = cluster.job(op="program", steps=[{"let": "$p", **project}, {"let": "$n", **product}])
    assert job["placement"]["nodes"] == cluster.processes
    assert job["result"]["value"] == WEIGHTS[1:3].sum()


def test_a_program_gathers_if_only_its_last_graph_needs_that(cluster, name):
    both_ways, one_way = f"{name}-both", f"{name}-one"
    cluster.create(both_ways, edges=[[1, 2], [2, 1], [3, 3]])
    cluster.create(one_way, edges=[[1, 2], [2, 3], [3, 3]])
    step = {"let": "$c", "op": "components", "graph": "$g", "strong": True}
    loop = {"each": "$g", "in": [both_ways, both_ways, one_way], "steps": [step]}
    job = cluster.job(op="program", steps=[loop])
    assert job["placement"]["gathered"] and job["result"]["components"] == 3


@pytest.mark.parametrize("op", ["spmv", "subgraph"])
def test_a_form_travels(cluster, backend, graph, op):
    fields = {"spmv": {"a": graph, "x": {"part": "p"}}}.get(
        op, {"graph": graph, "members": {"part": "p"}}
    )
    files = {"job": json.dumps({"op": op, "device": backend, **fields}), "p": npy(X)}
    job = answer(cluster.http.post("/v1/jobs", files=files), 200)
    if op == "spmv":
        assert dense(job["result"]) == (WEIGHTS @ X).tolist()
    else:
        assert job["result"]["count"] == len(EDGES)


@pytest.mark.parametrize("order", [None, "C", "F"])
def test_multiply(cluster, backend, graph, order):
    x = np.array(np.outer(X, [1.0, 2, 3]), order=order) if order else X * 1.0
    query = {"device": backend, "transpose": "true"}
    response = cluster.http.post(f"/v1/graphs/{graph}/multiply", params=query, content=npy(x))
    assert array_of(response).tolist() == (WEIGHTS.T @ x).tolist()


def test_a_reply_may_be_an_export(cluster, graph):
    fields = {"op": "spmv", "a": graph, "x": 1}
    response = cluster.http.post("/v1/jobs?format=npy", json=fields)
    assert array_of(response).tolist() == WEIGHTS.sum(axis=1).tolist()


def test_another_job_gathers_the_graph(cluster, backend, graph):
    assert not cluster.create(f"{graph}-whole", edges=EDGES, distributed=False)["distributed"]
    fields = {"op": "core", "device": backend}
    explained = answer(cluster.http.post("/v1/explain", json=fields | {"graph": graph}), 200)
    gathered = cluster.job(**fields, graph=graph, store=f"{graph}-labels")
    alone = cluster.job(**fields, graph=f"{graph}-whole")
    assert gathered["result"] == alone["result"]
    assert gathered["placement"]["gathered"] and explained["placement"]["gathered"]
    assert gathered["placement"]["backend"] == backend
    assert gathered["timing_ms"]["prefetch"] > 0
    assert not {"gathered", "nodes"} & alone["placement"].keys()


def test_a_graph_too_large_to_gather(start_cluster):
    with start_cluster("--host-memory", "24M") as daemon:
        daemon.create("g", generate={"kind": "kronecker", "scale": 15})
        ballast = npy(np.arange(1 << 16))
        count = 0
        while daemon.http.put(f"/v1/vectors/v{count}", content=ballast).is_success:
            count += 1
        response = daemon.http.post("/v1/jobs", json={"op": "core", "graph": "g"})
        refused(response, 507, "out_of_memory", "`core`", "one process")
        for i in range(count):
            daemon.http.delete(f"/v1/vectors/v{i}")
        assert daemon.job(op="core", graph="g", top=1)["placement"]["gathered"]


def test_a_queued_job_reads_the_version_that_it_named(cluster, graph):
    blocker = start_running_job(cluster, graph=graph)
    queued = start_job(cluster, {"op": "spmv", "a": graph, "x": 1})
    assert state_of(cluster, queued) == "queued"
    cluster.http.delete(blocker)
    cluster.create(graph, edges=TRIANGLE, replace=True)
    job = answer(cluster.http.get(queued, params={"wait": 30}), 200)
    assert dense(job["result"]) == WEIGHTS.sum(axis=1).tolist()


def test_other_jobs_run_beside_a_task(cluster, graph):
    cluster.create(f"{graph}-whole", edges=TRIANGLE, distributed=False)
    endless = start_running_job(cluster, graph=graph, iterations=10**6)
    assert cluster.result(op="spmv", a=f"{graph}-whole", x=1)["values"] == [3, 4, 5]
    eventually(lambda: answer(cluster.http.get(endless), 200)["progress"] > 0)
    cluster.http.delete(endless)
    assert state_of(cluster, endless, wait=30) == "cancelled"
    assert cluster.result(op="spmv", a=graph, x=1)["count"] > 0


def test_a_timeout_ends_the_job_in_all(cluster, backend, graph):
    fields = ENDLESS | {"graph": graph, "timeout": 0.05, "device": backend}
    refused(cluster.http.post("/v1/jobs", json=fields), 422, "timeout")
    assert cluster.result(op="spmv", a=graph, x=1, device=backend)["count"] > 0


def test_an_error_in_a_follower_is_the_jobs(start_cluster):
    daemon = start_cluster()
    daemon.launcher.follower_flags = ["--host-memory", "8M"]
    with daemon:
        daemon.create("triangle", edges=TRIANGLE)
        response = daemon.http.post(
            "/v1/graphs/triangle/multiply", content=npy(np.ones((3, 10**6)))
        )
        refused(response, 507, "out_of_memory", "in process 1")
        assert daemon.result(op="spmv", a="triangle", x=1)["values"] == [3, 4, 5]


def test_the_followers_free_what_is_deleted(start_cluster):
    with start_cluster() as daemon:
        empty = followers_bytes(daemon)
        daemon.create("g", edges=EDGES)
        daemon.job(op="spmv", a="g", x=X.tolist(), keep=False)
        assert all(now > then for now, then in zip(followers_bytes(daemon), empty, strict=True))
        daemon.http.delete("/v1/graphs/g").raise_for_status()
        eventually(lambda: followers_bytes(daemon) == empty)


def test_each_process_prefetches_to_its_own_device(start_cluster):
    with start_cluster("--devices", "cpu,cpu") as daemon:
        daemon.create("g", edges=EDGES)
        answer(daemon.http.post("/v1/graphs/g/prefetch"), 200)
        devices = answer(daemon.http.get("/v1/devices"), 200)["devices"]
        used = [(device["node"], device["position"], device["used"] > 0) for device in devices]
        assert used == [(node, i, i == 0) for node in range(daemon.processes) for i in (0, 1)]
        job = daemon.job(op="spmv", a="g", x=X.tolist(), device=[0])
        assert dense(job["result"]) == (WEIGHTS @ X).tolist()
        assert {shard["device"] for shard in job["placement"]["shards"]} == {0}
        response = daemon.http.post(
            "/v1/jobs", json={"op": "spmv", "a": "g", "x": 1, "device": [1]}
        )
        refused(response, 422, "no_device", "first device of each process")


def test_a_follower_with_no_device_keeps_jobs_on_the_cpu(start_cluster):
    daemon = start_cluster("--devices", "cpu", "--gpu-chunk", 1)
    daemon.launcher.follower_flags = ["--devices", "none"]
    with daemon:
        daemon.create("triangle", edges=TRIANGLE)
        fields = {"op": "spmv", "a": "triangle", "x": 1}
        placement = daemon.job(**fields)["placement"]
        assert placement["devices"] == [] and "process 1 has no GPU" in placement["reason"]
        response = daemon.http.post("/v1/jobs", json=fields | {"device": "gpu"})
        refused(response, 422, "no_device", "process 1")
