"""`explain`, and the `placement` that every job reports."""

import io

import numpy as np
import pytest
from harness import Daemon, answer

from .node import Node, row_sums

CHUNK = 30_000


@pytest.fixture(scope="module")
def node(backend):
    with Node(backend, "--gpu-chunk", CHUNK) as node:
        yield node


def test_explain_runs_nothing_and_foretells_the_job(node, name):
    graph = node.uniform(name)
    jobs_before = answer(node.http.get("/v1/jobs"), 200)
    explained = node.explain(**row_sums(name))
    assert name not in node.graphs_on(0)
    assert answer(node.http.get("/v1/jobs"), 200) == jobs_before

    placement = node.job(**row_sums(name))["placement"]
    assert explained["placement"].items() <= placement.items()
    assert placement["work"] == graph["entries"]
    assert placement["bytes_to_move"] == sum(placement["prefetched"].values()) > 0
    assert explained["memory_bytes"] > placement["bytes_to_move"]
    assert node.explain(**row_sums(name))["placement"]["bytes_to_move"] == 0


def test_the_reason_gives_the_work_both_estimates_and_the_bytes(node, name):
    node.uniform(name)
    placement = node.explain(**row_sums(name))["placement"]
    figures = [float(word.strip(",")) for word in placement["reason"].split() if word[0].isdigit()]
    times = placement["estimate_ms"]
    wanted = [placement["work"], times["cpu"], times["gpu"], placement["bytes_to_move"]]
    assert figures == pytest.approx(wanted, rel=0.01)


def test_the_work_is_the_branch_rules(node, name):
    """A wheel of n spokes has 4n entries in n + 1 rows: the hub's of n, and the others of 3."""
    spokes = 40
    node.create(name, generate={"kind": "wheel", "spokes": spokes})
    entries, rows = 4 * spokes, spokes + 1

    def work(**job):
        return node.explain(**job)["placement"]["work"]

    assert work(**row_sums(name)) == entries
    assert work(op="mxm", a=name, b=name, mask=name) == entries * entries // rows
    assert work(op="mxm", a=name, b=name) == spokes * spokes + spokes * 3 * 3


def test_each_form_of_product_has_its_own_memory(node, name):
    """Every spoke of a wheel reaches every other in two steps."""
    spokes, width = 3000, 8
    node.create(name, generate={"kind": "wheel", "spokes": spokes})
    file = io.BytesIO()
    np.save(file, np.arange((spokes + 1.0) * width).reshape(-1, width))
    node.load(f"{name}-x", file.getvalue())

    def explain(**fields):
        return node.explain(**{"op": "mxm", "a": name, "b": name} | fields)

    whole = explain()["memory_bytes"]
    kept = explain(keep_per_row=2)["memory_bytes"]
    assert whole - kept > 4 * spokes**2
    assert explain(reduce="rows")["memory_bytes"] < 200 * spokes
    dense = explain(b=f"{name}-x")
    assert dense["placement"]["work"] == 4 * spokes * width
    assert 16 * spokes * width < dense["memory_bytes"] < 30 * spokes * width


@pytest.mark.parametrize(("spokes", "devices"), [(CHUNK // 4 - 1, []), (CHUNK // 4, [0])])
def test_the_chunk_is_the_least_work_that_goes_to_a_device(node, name, spokes, devices):
    node.create(name, generate={"kind": "wheel", "spokes": spokes}, device="cpu")
    placement = node.job(**row_sums(name))["placement"]
    assert placement["devices"] == devices and "chunk" in placement["reason"]


def test_a_device_that_is_not_there_is_refused(node, name):
    node.uniform(name, scale=4)
    assert node.explain(422, **row_sums(name), device=[1])["code"] == "no_device"
    with Daemon() as alone:
        alone.load("g", "1 2\n")
        refusal = alone.http.post("/v1/explain", json=row_sums("g") | {"device": "gpu"})
        assert answer(refusal, 422)["code"] == "no_device"
        placement = alone.job(**row_sums("g"))["placement"]
        assert "no GPU" in placement["reason"] and "gpu" not in placement["estimate_ms"]


@pytest.mark.parametrize("op", ["similarity", "spmv"])
def test_a_job_that_a_plan_would_not_serve_earns_no_warm_up(node, backend, name, op):
    """One would start the count of uses afresh, and so put off the plan."""
    if backend != "gpu":
        pytest.skip("the CPU's plan is cheap enough to be built within the job")
    node.uniform(name)
    fields = (
        {"a": name, "x": 1, "vertices": [1]} if op == "spmv" else {"graph": name, "sources": [1]}
    )
    for _ in range(3):
        node.job(op=op, device="gpu", keep=False, **fields)
        node.settle()
    node.job(**row_sums(name))
    node.settle()
    assert node.job(**row_sums(name))["placement"]["kernel"] == "spmv_windows"


def test_a_plan_is_earned_in_the_background(node, backend, name):
    if backend != "gpu":
        pytest.skip("the CPU's plan is cheap enough to be built within the job")
    node.uniform(name)
    kernels = []
    for use in range(5):
        job = node.job(**row_sums(name))
        node.settle()
        kernels.append(job["placement"]["kernel"])
        assert use == 0 or job["timing_ms"]["plan"] == 0
    assert kernels == ["spmv_scan"] * 3 + ["spmv_windows"] * 2
    assert node.resident()[f"{name}.spmv_plan"] > 0
