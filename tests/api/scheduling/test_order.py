"""Lanes, priorities, timeouts, cancellation and the queue's bound. A job that never ends holds a
lane, so that nothing here depends on how fast anything runs."""

import pytest
from harness import Daemon, answer

from .node import Node, endless, row_sums

MAX_QUEUE = 4


@pytest.fixture(scope="module")
def shared_node(backend):
    flags = ["--max-queue", MAX_QUEUE, "--gpu-chunk", "1e15"]
    with Node(backend, *flags, devices=2) as node:
        node.uniform("tiny", scale=4)
        node.uniform("other", scale=4, seed=2)
        yield node


@pytest.fixture
def node(shared_node):
    yield shared_node
    shared_node.cancel_all()


@pytest.fixture(params=["cpu", [0]], ids=["host", "device"])
def device(request):
    return request.param


def test_a_short_job_does_not_wait_behind_a_long_one(node, device):
    blocker = node.occupy("tiny", device)
    behind = node.submit(**endless("tiny"), device=device)
    short = node.job(**row_sums("tiny"), device=device)
    assert short["placement"]["lane"] == "short"
    states = [node.poll(job) for job in (blocker, behind)]
    assert [job["state"] for job in states] == ["running", "queued"]
    assert [job["placement"]["lane"] for job in states] == ["long", "long"]


def test_a_job_that_only_passed_for_short_moves_to_the_long_lane():
    """On a star, and all but undamped, the ranks swing to and fro for hours."""
    slow = {"op": "pagerank", "graph": "star", "damping": 1 - 1e-9, "max_iterations": 10**9}
    with Daemon("--threads", 2, "--drain-timeout", 0.01) as daemon:
        daemon.load("star", "1 2\n1 3\n", directed=False)
        jobs = [answer(daemon.http.post("/v1/jobs?wait=0", json=slow), 202) for _ in range(2)]
        assert [job["placement"]["lane"] for job in jobs] == ["short", "short"]
        assert daemon.result(**row_sums("star"))["values"] == [2, 1, 1]
        moved = answer(daemon.http.get(f"/v1/jobs/{jobs[0]['id']}", params={"wait": 0.2}), 200)
        assert (moved["state"], moved["placement"]["lane"]) == ("running", "long")


def test_higher_priority_goes_first(node, device):
    running = node.occupy("tiny", device)
    ids = [node.submit(**endless("tiny"), device=device, priority=p) for p in (0, 5, -1, 4)]
    for turn in (1, 3, 0, 2):
        node.cancel(running)
        running = ids[turn]
        node.poll_until(running, lambda job: job["state"] == "running")


def test_a_full_queue_is_429_but_a_job_that_can_start_is_taken(node, device):
    node.occupy("tiny", device)
    queued = [node.submit(**endless("tiny"), device=device) for _ in range(MAX_QUEUE)]
    refused = node.http.post("/v1/jobs", json=endless("tiny") | {"device": device})
    assert answer(refused, 429)["code"] == "queue_full"
    assert int(refused.headers["Retry-After"]) > 0
    node.job(**row_sums("other"), device=device, deterministic=True)
    node.cancel(queued[0])
    node.submit(**endless("tiny"), device=device)


def test_a_timeout_ends_a_running_job_and_a_queued_one(node, device):
    job = endless("tiny") | {"device": device, "timeout": 0.05}
    assert answer(node.http.post("/v1/jobs", json=job), 422)["code"] == "timeout"
    blocker = node.occupy("tiny", device)
    assert answer(node.http.post("/v1/jobs", json=job), 422)["code"] == "timeout"
    assert node.poll(blocker)["state"] == "running"


def test_a_running_job_shows_its_progress(node, device):
    job_id = node.submit(**endless("tiny") | {"iterations": 10**7}, device=device)
    first = node.poll_until(job_id, lambda job: job["progress"] > 0)["progress"]
    assert node.poll_until(job_id, lambda job: job["progress"] > first)["progress"] < 1


def test_a_job_goes_to_the_device_that_holds_its_graph(node, name):
    for position in (1, 0):
        graph = f"{name}-{position}"
        node.uniform(graph, scale=6)
        node.prefetch(graph, device=position)
        placement = node.job(**row_sums(graph), device="gpu")["placement"]
        assert (placement["devices"], placement["prefetched"]) == ([position], {})


def test_jobs_run_side_by_side_on_different_devices(node):
    jobs = [node.poll(node.occupy("tiny", "gpu")) for _ in range(2)]
    assert sorted(job["placement"]["devices"] for job in jobs) == [[0], [1]]
    assert [node.device(position)["running"] for position in (0, 1)] == [1, 1]
