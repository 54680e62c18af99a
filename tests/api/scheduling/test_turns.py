"""Long jobs take turns. A job that got none would wait for ever, so nothing here is timed."""

import pytest
from harness import BINARY, is_stand_in

from .node import Node, endless

PAGERANK = {"op": "pagerank", "graph": "small", "timeout": 30}
EXACT = {"op": "betweenness", "graph": "large"}


@pytest.fixture(scope="module")
def shared_node(backend):
    with Node(backend, "--threads", 2, "--gpu-chunk", "1e15", devices=2, budget=1 << 30) as node:
        node.uniform("small", scale=10)
        node.uniform("large", scale=16)
        yield node


@pytest.fixture
def node(shared_node):
    yield shared_node
    shared_node.cancel_all()


def start(node, job, **fields):
    job_id = node.submit(**job | fields)
    node.poll_until(job_id, lambda job: job["state"] == "running")
    return job_id


def barely_long(node, job, count, device):
    """The job with its `count` doubled until it is long, however quick the device is."""
    job = job | {count: 1, "device": device}
    while node.explain(**job)["placement"]["lane"] != "long":
        job[count] *= 2
    return job


def park(node, job_id, device):
    """Starts a job that outranks this one for good."""
    node.occupy("small", device)
    assert node.poll(job_id)["state"] == "running"


@pytest.mark.parametrize(
    ("theirs", "ours"), [("cpu", "cpu"), ([0], [0]), ([0, 1], [1]), ([1], [0, 1])], ids=str
)
def test_a_long_job_finishes_beside_endless_ones(node, theirs, ours):
    brief = barely_long(node, PAGERANK, "iterations", ours)
    alone = node.job(**brief)
    others = [start(node, endless("small"), device=theirs)]
    others += [node.submit(**EXACT, device=theirs) for _ in range(10)]
    beside = node.job(**brief)
    assert beside["placement"]["lane"] == "long"
    assert beside["result"]["values"] == pytest.approx(alone["result"]["values"], rel=1e-9)
    assert {node.poll(job)["state"] for job in others} == {"running", "queued"}


def test_a_job_that_may_choose_does_not_wait_for_anothers_collectives(backend):
    with Node(backend, "--gpu-chunk", 1, "--drain-timeout", 0.01, devices=2) as node:
        node.uniform("small")
        brief = barely_long(node, PAGERANK, "iterations", [0]) | {"device": "gpu"}
        assert len(node.explain(**brief)["placement"]["devices"]) == 2
        start(node, endless("small"), device=[0, 1])
        assert len(node.job(**brief)["placement"]["devices"]) == 1


@pytest.mark.parametrize("device", ["cpu", [0]], ids=str)
def test_jobs_that_share_a_plan_and_a_lock_all_finish(node, name, device):
    node.uniform(name, scale=10 if device != "cpu" and is_stand_in(BINARY) else 14)
    job = {"op": "betweenness", "graph": name, "samples": 8, "device": device, "timeout": 30}
    jobs = [node.submit(**job, priority=rank) for rank in range(6)]
    first, *others = (node.outcome(job)["result"]["values"] for job in jobs)
    assert others == [pytest.approx(first, rel=1e-9)] * 5


@pytest.mark.parametrize("device", ["cpu", [0, 1]], ids=str)
def test_a_parked_job_keeps_its_work_and_can_be_cancelled(node, device):
    job_id = start(node, endless("small"), iterations=10**6, device=device)
    progress = node.poll_until(job_id, lambda job: job["progress"] > 0)["progress"]
    park(node, job_id, "cpu" if device == "cpu" else [1])
    node.poll(job_id, wait=0.05)
    parked = node.poll(job_id, wait=0.05)["progress"]
    assert progress <= parked == node.poll(job_id, wait=0.1)["progress"]
    node.cancel(job_id)
    timing = node.poll(job_id)["timing_ms"]
    assert timing["queue"] >= 150 and timing["compute"] <= timing["total"] - 150


def test_a_parked_job_times_out(node):
    job_id = start(node, endless("small"), device="cpu", timeout=1)
    park(node, job_id, "cpu")
    job = node.outcome(job_id)
    assert job["error"]["code"] == "timeout"
    assert job["timing_ms"]["queue"] > job["timing_ms"]["compute"]


@pytest.mark.parametrize("leaves", [5000, 3500], ids=["by its pattern", "with its values"])
def test_a_product_that_can_never_fit_is_refused_beside_an_endless_job(backend, leaves):
    with Node(backend, "--host-memory", "64M", "--drain-timeout", 0.01) as node:
        node.uniform("small")
        node.load("star", "".join(f"0 {leaf}\n" for leaf in range(1, leaves)), directed=False)
        start(node, endless("small"), device="cpu")
        job = node.outcome(node.submit(op="mxm", a="star", b="star", device="cpu", timeout=10))
        assert job["error"]["code"] == "out_of_memory"
        assert "the product has at least" in job["error"]["detail"]


def test_parked_jobs_end_with_the_drain(backend):
    with Node(backend, "--drain-timeout", 0.01) as node:
        node.uniform("small")
        for device in ("cpu", [0]):
            park(node, start(node, endless("small"), device=device), device)
        assert node.stop() == 0
        assert "ignored its cancellation" not in node.log
