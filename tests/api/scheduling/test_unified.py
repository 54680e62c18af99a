"""--memory unified on the stand-in, which ends the daemon at a read of pages that were not
prefetched, at going over CUDA_SIM_BUDGET and at a leak."""

import contextlib
import io
import signal

import httpx
import numpy as np
import pytest
from harness import BINARY, Daemon, is_stand_in
from project.against_pandas import check_against_pandas

from .crowd import run_crowd, two_of_five
from .node import ROOM_FOR_TWO, Node, row_sums
from .patching import SHAPES, run_series

pytestmark = pytest.mark.skipif(
    not is_stand_in(BINARY), reason="needs the CUDA stand-in: make memory-test"
)

CUDA_12 = BINARY.with_name("sparsed-cuda12")


def unified(*flags, **options):
    return Node("gpu", *flags, memory="unified", cards=True, **options)


def sums(node, graph, device):
    return node.result(**row_sums(graph), semiring="max_times", deterministic=True, device=device)


def cycle_three_graphs(node):
    node.three_graphs()
    for graph in "abcabc":
        assert sums(node, graph, [0]) == sums(node, graph, "cpu")


@pytest.mark.parametrize("binary", [BINARY, CUDA_12], ids=["cuda13", "cuda12"])
def test_graphs_are_prefetched_and_evicted(binary):
    with unified(budget=ROOM_FOR_TWO, binary=binary) as node:
        assert node.http.get("/v1/devices").json()["memory"] == "unified"
        cycle_three_graphs(node)
        assert node.device()["evictions"] > 0 and "c" in node.graphs_on(0)


@pytest.mark.parametrize("kernel", ["spmm", "sddmm"])
def test_dense_operands_are_prefetched_and_evicted(kernel):
    size, width = 2048, 32
    with unified(budget=ROOM_FOR_TWO + 4 * size * width) as node:
        node.create("wheel", generate={"kind": "wheel", "spokes": size - 1})
        for seed in range(4):
            file = io.BytesIO()
            np.save(file, np.random.default_rng(seed).integers(9, size=(size, width)).astype("f4"))
            node.load(f"x{seed}", file.getvalue())
        for x in ["x0", "x1", "x2", "x3", "x0"]:
            sampled = {"a": x, "b": {"graph": x, "transpose": True}, "mask": "wheel"}
            job = {"op": "mxm", **({"a": "wheel", "b": x} if kernel == "spmm" else sampled)}
            record = node.job(**job, device=[0])
            assert record["placement"]["kernel"] == kernel
            assert record["result"] == node.result(**job, device="cpu")
            node.http.delete(f"/v1/jobs/{record['id']}").raise_for_status()
        assert node.device()["evictions"] > 0


def test_projections_agree_with_pandas():
    with unified() as node:
        check_against_pandas(node, "t", [0], seed=2, jobs=12)


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        ("prefetch", "was not prefetched"),
        ("read-mostly", "not read-mostly"),
        ("preference", "over budget"),
        ("collapse", "over budget"),
        ("free", "a leak"),
    ],
)
def test_the_stand_in_notices_a_call_that_is_taken_out(call, complaint):
    with unified(budget=ROOM_FOR_TWO, env={"CUDA_SIM_DROP": call}) as node:
        with contextlib.suppress(httpx.TransportError):
            cycle_three_graphs(node)
        assert node.stop() == -signal.SIGABRT
    assert complaint in node.log


def test_a_crowd_on_two_cards():
    vertices = 256
    with unified("--gpu-chunk", "1e15", devices=2, budget=two_of_five(vertices)) as node:
        run_crowd(node, vertices, 400)


def test_only_what_a_job_reads_is_prefetched_and_only_to_its_card():
    with unified(devices=2) as node:
        node.uniform("a")
        job = node.job(**row_sums("a"), semiring="plus_second", device=[1])
        assert set(job["placement"]["prefetched"]) == {"a.offsets", "a.indices"}
        assert node.resident(0) == {} and "a.values" not in node.resident(1)
        assert node.prefetch("a", device="cpu")["prefetched"] == {}


def test_eviction_from_one_card_takes_the_component_from_all():
    with unified(devices=2, budget=ROOM_FOR_TWO) as node:
        node.three_graphs()
        node.prefetch("a", device=1)
        for graph in "abc":
            node.prefetch(graph, device=0)
        assert node.graphs_on(0) == {"b", "c"} and node.graphs_on(1) == set()
        assert node.device(1)["used"] == sum(node.resident(1).values())
        assert sums(node, "a", [1]) == sums(node, "a", "cpu")


def test_a_pin_on_one_card_keeps_the_component_on_all():
    with unified(devices=2, budget=ROOM_FOR_TWO) as node:
        node.three_graphs()
        node.prefetch("a", device=1, pin=True)
        for graph in "abc":
            node.prefetch(graph, device=0)
        assert node.graphs_on(0) == {"a", "c"} and node.graphs_on(1) == {"a"}


def patched(node):
    node.uniform("g", scale=6)
    node.http.patch("/v1/graphs/g", json={"add": [[1, 2, 7.0]]}).raise_for_status()


def stored(node):
    node.uniform("a", scale=6)
    node.job(op="mxm", a="a", b="a", store="g", device="cpu")


@pytest.mark.parametrize("make", [patched, stored])
def test_a_graph_is_managed_wherever_it_comes_from(tmp_path, make):
    """That shows in the stand-in's complaint when prefetches are dropped."""
    for prepare in (make, lambda restarted: None):
        with unified("--data-dir", tmp_path, env={"CUDA_SIM_DROP": "prefetch"}) as node:
            prepare(node)
            with pytest.raises(httpx.TransportError):
                sums(node, "g", "gpu")
            node.stop()
        assert "was not prefetched" in node.log
    with unified("--data-dir", tmp_path) as node:
        assert sums(node, "g", "gpu") == sums(node, "g", "cpu")


def test_any_series_of_patches_gives_a_fresh_load():
    with unified() as node:
        for shape in SHAPES[1::3]:
            run_series(node, "g", shape, rounds=6)


def test_managed_memory_counts_against_the_hosts_budget():
    with unified("--host-memory", "3M") as node:
        recipe = {"kind": "uniform", "scale": 10, "weights": "uniform", "type": "fp32"}
        statuses = [
            node.http.post(
                "/v1/graphs", json={"name": f"g{number}", "generate": recipe}
            ).status_code
            for number in range(13)
        ]
        assert statuses[0] == 201 and statuses[-1] == 507


def test_a_platform_without_concurrent_managed_access_is_refused():
    lacking = {"CUDA_SIM_CONCURRENT_MANAGED_ACCESS": 0}
    with pytest.raises(RuntimeError, match="concurrent managed access"), unified(env=lacking):
        pass
    with pytest.raises(RuntimeError, match="needs a GPU"), Daemon("--memory", "unified"):
        pass
    with Node("gpu", memory="device", env=lacking) as node:
        cycle_three_graphs(node)


def test_nothing_but_a_graph_in_unified_mode_allocates_managed_memory():
    forbidden = {"CUDA_SIM_FORBID_MANAGED": 1}
    with Daemon("--devices", "0", env=forbidden) as default:
        default.load("g", "1 2\n")
        default.job(**row_sums("g"), device="gpu")
    with unified(env=forbidden) as calibrated:
        with pytest.raises(httpx.TransportError):
            calibrated.load("g", "1 2\n")
        calibrated.stop()
    assert "CUDA_SIM_FORBID_MANAGED" in calibrated.log
