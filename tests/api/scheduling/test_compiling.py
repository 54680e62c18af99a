"""Jobs whose GPU kernels are made at run time, with NVRTC and without it."""

import time

import pytest
from harness import BINARY, PATIENCE, answer, is_stand_in

from .node import Node


def scaled_sums(factor, **fields):
    """Each factor is written into the expression, and so needs kernels of its own."""
    semiring = {"monoid": "max", "multiply": {"expr": f"x * y * {factor} + shift"}}
    return {"op": "spmv", "a": "g", "x": 2, "semiring": semiring, "args": {"shift": 1}} | fields


def metric(node, name):
    lines = node.http.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"sparsed_{name} "))


@pytest.fixture
def node(backend):
    """It sends every `auto` job that it can to the GPU."""
    if backend != "gpu":
        pytest.skip("only a GPU compiles kernels")
    with Node(backend, "--gpu-chunk", 1, "--threads", 2) as started:
        started.uniform("g", scale=6)
        yield started


def lacks_nvrtc(node):
    return "NVRTC" in node.explain(**scaled_sums(2))["placement"]["reason"]


@pytest.fixture
def compiling(node):
    if is_stand_in(BINARY) and lacks_nvrtc(node):
        pytest.skip("the stand-in for the CUDA runtime has no NVRTC")
    return node


def test_without_nvrtc_auto_takes_the_cpu_and_gpu_is_refused(node):
    if not lacks_nvrtc(node):
        pytest.skip("this daemon has NVRTC")
    job = node.job(**scaled_sums(2))
    assert job["placement"]["backend"] == "cpu" and "NVRTC" in job["placement"]["reason"]
    assert job["result"] == node.result(**scaled_sums(2, device="cpu"))

    rare = {"op": "spmv", "a": "g", "x": 1, "type": "uint8"}
    for refused in (scaled_sums(2), rare):
        problem = answer(node.http.post("/v1/jobs", json=refused | {"device": "gpu"}), 422)
        assert problem["code"] == "no_device" and "NVRTC" in problem["detail"]

    chosen = {"graph": "g", "select": {"expr": "i < j"}}
    assert "NVRTC" in node.explain(op="pagerank", graph=chosen)["placement"]["reason"]

    # Nothing foresees this one's kernel.
    job = node.job(op="reduce", a="g", to="rows", monoid="max", type="uint8")
    assert job["placement"]["backend"] == "cpu" and "NVRTC" in job["placement"]["reason"]
    assert node.job(**rare | {"type": "int32"})["placement"]["backend"] == "gpu"


def test_auto_takes_the_cpu_until_its_kernels_are_compiled(compiling):
    node = compiling
    assert "not compiled yet" in node.explain(**scaled_sums(3))["placement"]["reason"]
    first = node.job(**scaled_sums(2))
    assert first["placement"]["backend"] == "cpu"
    assert "not compiled yet" in first["placement"]["reason"]

    deadline = time.monotonic() + PATIENCE
    while (later := node.job(**scaled_sums(2)))["placement"]["backend"] == "cpu":
        assert time.monotonic() < deadline, later["placement"]
        time.sleep(0.05)
    assert later["result"] == first["result"]

    compiled = metric(node, "kernels_compiled_total")
    shifted = node.job(**scaled_sums(2, args={"shift": 5}))
    assert shifted["placement"]["backend"] == "gpu" and shifted["result"] != first["result"]
    assert metric(node, "kernels_compiled_total") == metric(node, "cached_kernels") == compiled > 0
    # Explaining compiled nothing.
    assert node.explain(**scaled_sums(3))["placement"]["backend"] == "cpu"


def test_gpu_waits_without_a_worker_and_too_many_are_refused(compiling):
    node = compiling
    waiting = []
    for factor in range(2, 200):
        response = node.http.post("/v1/jobs?wait=0", json=scaled_sums(factor, device="gpu"))
        if response.status_code == 429:
            break
        waiting.append(answer(response, 200, 202)["id"])
    assert "compiled" in answer(response, 429)["detail"]

    assert node.job(op="spmv", a="g", x=1, device="gpu")["placement"]["backend"] == "gpu"
    assert node.job(**scaled_sums(500))["placement"]["backend"] == "cpu"
    assert node.poll(waiting[-1])["state"] == "queued"
    node.cancel(waiting[-1])
    assert node.outcome(waiting[0])["result"] == node.result(**scaled_sums(2, device="cpu"))
    for job_id in waiting[1:-1]:
        node.http.delete(f"/v1/jobs/{job_id}").raise_for_status()
    assert metric(node, "waiting_compiles") > 0  # The daemon must stop cleanly all the same.


def test_the_wait_counts_against_the_timeout(compiling):
    job_id = compiling.submit(**scaled_sums(2, device="gpu", timeout=0.02))
    assert compiling.outcome(job_id)["error"]["code"] == "timeout"
