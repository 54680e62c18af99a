"""Budgets: what is evicted, what is pinned, and what becomes of a job that does not fit."""

import re

import pytest
from harness import answer

from .node import MIB, ROOM_FOR_TWO, Node, row_sums


@pytest.fixture
def node(backend):
    """Its device holds two of the graphs a, b and c. Any work at all is worth the device."""
    with Node(backend, "--gpu-chunk", 1, budget=ROOM_FOR_TWO) as node:
        node.three_graphs()
        yield node


def use(node, graph):
    return node.job(**row_sums(graph), device="gpu", deterministic=True)


def test_the_least_recently_used_graph_makes_way(node):
    for graph in "abac":
        use(node, graph)
    assert {"a.indices", "a.values", "c.indices", "c.values"} <= set(node.resident())
    assert not {"b.indices", "b.values"} <= set(node.resident())
    assert use(node, "a")["placement"]["prefetched"] == {}
    device = node.device()
    assert device["evictions"] > 0 and device["peak"] <= device["budget"]


def test_a_pinned_graph_stays_until_it_is_unpinned(node):
    report = node.prefetch("a", device=0, pin=True)
    assert all(item["pinned"] for item in report["resident"])
    for graph in "bcbc":
        use(node, graph)
    assert use(node, "a")["placement"]["prefetched"] == {}
    node.prefetch("a", device=0, pin=False)
    for graph in "bc":
        use(node, graph)
    assert use(node, "a")["placement"]["prefetched"] != {}


def test_pins_that_leave_no_room_stream_a_job_or_refuse_it_and_send_auto_to_the_cpu(node):
    needed = sum(node.prefetch("c", device=0)["prefetched"].values())
    for graph in "ab":
        node.prefetch(graph, device=0, pin=True)
    pinned = sum(item["bytes"] for item in node.device()["resident"] if item["pinned"])
    whole = {"op": "apply", "a": "c", "operator": "abs"}
    for route in ("/v1/jobs", "/v1/explain"):
        problem = answer(node.http.post(route, json=whole | {"device": "gpu"}), 507)
        assert problem["code"] == "out_of_memory"
        figures = [int(figure) for figure in re.findall(r"\d+", problem["detail"])]
        assert figures == [needed, node.device()["budget"] - pinned]
    assert use(node, "c")["placement"]["streamed_bytes"] > 0
    placement = node.job(**whole)["placement"]
    assert placement["devices"] == [] and "does not fit" in placement["reason"]
    assert use(node, "a")["placement"]["devices"] == [0]

    node.prefetch("c", 507, device=0, pin=True)
    assert not any(item["pinned"] for item in node.device()["resident"] if item["graph"] == "c")
    node.http.delete("/v1/graphs/a").raise_for_status()
    assert use(node, "c")["placement"]["devices"] == [0]


def test_a_result_that_outgrows_the_device_is_507_or_runs_on_the_cpu(node):
    square = {"op": "mxm", "a": "a", "b": "a", "semiring": "plus_pair", "limit": 5}
    problem = answer(node.http.post("/v1/jobs", json=square | {"device": "gpu"}), 507)
    assert re.search(r"\d+ (more )?bytes", problem["detail"])
    automatic = node.job(**square)
    assert automatic["placement"]["devices"] == []
    assert automatic["result"] == node.result(**square, device="cpu")
    assert use(node, "a")["placement"]["devices"] == [0]


def test_an_auto_job_whose_estimate_was_too_low_runs_again_on_the_cpu(node):
    """The estimate leaves out the selected copy of the graph, and its cast to a wider type."""
    job = {"op": "spmv", "a": {"graph": "a", "select": {"gt": 0.001}}, "x": 1, "type": "fp64"}
    assert node.explain(**job)["placement"]["devices"] == [0]
    record = node.job(**job)
    assert record["placement"]["devices"] == []
    assert "ran again on the CPU" in record["placement"]["reason"]
    assert record["result"] == node.result(**job, device="cpu")


def test_a_job_waits_for_memory_that_a_running_one_holds(node):
    for graph in "ab":
        node.prefetch(graph, device=0)
    node.prefetch("b", device=0, pin=True)
    ranking = {"op": "pagerank", "graph": "a", "weighted": True, "type": "fp32"}
    blocker = node.submit(**ranking, iterations=10**7, device="gpu")
    node.poll_until(blocker, lambda job: job["progress"] > 0)
    waiting = node.submit(**row_sums("c"), device="gpu")
    node.poll(waiting, wait=0.1)
    node.poll_until(waiting, lambda job: job["state"] == "queued")
    node.cancel(blocker)
    assert node.outcome(waiting)["state"] == "done"


def test_a_result_survives_its_eviction(node):
    job = use(node, "a")
    for graph in "bcbc":
        use(node, graph)
    whole = answer(node.http.get(f"/v1/jobs/{job['id']}/result"), 200)
    assert whole["values"][:1000] == job["result"]["values"]


def test_deleting_everything_empties_the_device(node):
    jobs = [use(node, graph)["id"] for graph in "abc"]
    node.prefetch("a", device=0, pin=True)
    for route in [f"/v1/jobs/{job}" for job in jobs] + [f"/v1/graphs/{graph}" for graph in "abc"]:
        node.http.delete(route).raise_for_status()
    node.wait_until_empty()
    assert node.resident() == {}


def test_a_pinned_plan_stays(backend):
    with Node(backend, budget=4 * MIB) as node:
        node.uniform("planned")
        node.prefetch("planned", device=0, components=["plan"], pin=True)
        plan_bytes = node.resident()["planned.spmv_plan"]

        def crowd_it_out():
            for number in range(5):
                node.uniform(f"{number}", scale=12, seed=number)
                node.prefetch(f"{number}", device=0)
            for number in range(5):
                node.http.delete(f"/v1/graphs/{number}").raise_for_status()

        crowd_it_out()
        assert node.resident() == {"planned.spmv_plan": plan_bytes}
        assert node.device()["resident"][0]["pinned"] and node.device()["used"] == plan_bytes
        node.prefetch("planned", device=0, pin=False)
        crowd_it_out()
        assert node.resident() == {}


def test_the_hosts_budget_refuses_a_product_and_the_daemon_goes_on(backend):
    with Node(backend, "--host-memory", "4M") as node:
        node.uniform("a")
        job = {"op": "mxm", "a": "a", "b": "a", "device": "cpu"}
        problem = answer(node.http.post("/v1/jobs", json=job), 507)
        assert "4194304" in problem["detail"]
        assert node.result(**row_sums("a"), device="cpu")["count"] == 1024
