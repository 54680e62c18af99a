"""A patch reaches a resident graph as a delta, and gives what a fresh load would."""

import io
import os

import numpy as np
import pytest
from harness import answer

from .node import Node
from .patching import SHAPES, run_series

ROUNDS = int(os.environ.get("SPARSED_TEST_PATCHES", "10"))
KRON = {"kind": "kronecker", "scale": 10, "weights": "uniform", "type": "fp32"}
EDIT_BYTES = 24


@pytest.fixture(scope="module")
def two(backend):
    with Node(backend, devices=2) as node:
        yield node


@pytest.fixture
def one(backend):
    with Node(backend, memory="device") as node:
        node.create("g", generate=KRON, device="cpu")
        yield node


def patch(node, **body):
    return answer(node.http.patch("/v1/graphs/g", json=body), 200)


def heaviest(node, device):
    job = {"op": "spmv", "a": "g", "x": 1, "semiring": "max_times", "deterministic": True}
    return node.job(**job, device=device, limit=2000, keep=False)


def bytes_brought(node):
    """By a job that reads every component."""
    before = node.device()["prefetched_bytes"]
    heaviest(node, [0])
    return node.device()["prefetched_bytes"] - before


def host_used(node):
    return answer(node.http.get("/v1/devices"), 200)["host"]["used"]


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_any_series_of_patches_gives_a_fresh_load(two, name, shape):
    run_series(two, name, shape, ROUNDS, devices=([0], [0], [1], [0, 1]))


@pytest.mark.kernels
def test_only_the_delta_is_copied(one):
    whole = bytes_brought(one)
    for new_vertex in (-1, -3, -2):
        patch(one, add=[[new_vertex, 5, 2.5], [7, 7, new_vertex]])
        placement = one.explain(op="spmv", a="g", x=1, device=[0])["placement"]
        assert placement["bytes_to_move"] < 200 < whole
        # Three edits and a closing one, their values, and the new vertex as a row and a column.
        assert bytes_brought(one) == 4 * EDIT_BYTES + 3 * 4 + 2 * 4
        assert heaviest(one, [0])["result"] == heaviest(one, "cpu")["result"]


def test_the_device_keeps_its_copy_when_the_host_merges_first(one):
    whole = bytes_brought(one)
    for weight in (2, 3, 4):
        patch(one, add=[[1, 2, weight]])
        on_host = heaviest(one, "cpu")["result"]
    assert bytes_brought(one) < whole / 100
    assert heaviest(one, [0])["result"] == on_host


@pytest.mark.parametrize("room", [1.2, 2.6], ids=["for one copy", "for two"])
def test_patched_graphs_are_evicted_and_come_back(backend, room):
    with Node(backend, memory="device", budget=int(room * (256 << 10))) as node:
        node.three_graphs()
        for step, graph in enumerate("aabcabbaca"):
            answer(node.http.patch(f"/v1/graphs/{graph}", json={"add": [[1, step, 9]]}), 200)
            job = {"op": "spmv", "a": graph, "x": 1, "semiring": "max_times", "keep": False}
            on_device = node.result(**job, deterministic=True, device=[0])
            assert step % 3 or on_device == node.result(**job, device="cpu")
        assert node.device()["evictions"] > 0


def test_a_delete_frees_the_copy_that_a_patch_left(one):
    idle = one.device()["used"]
    one.prefetch("g", pin=True)
    patch(one, add=[[1, 2, 3]])
    assert one.device()["used"] > idle
    one.http.delete("/v1/graphs/g").raise_for_status()
    assert one.device()["used"] == idle


def test_memory_stays_bounded_under_a_long_series(one):
    rng = np.random.default_rng(1)
    bytes_brought(one)
    host, device = host_used(one), one.device()["used"]
    for number in range(60):
        edges = rng.integers(1, 1025, (60, 2)).tolist()
        patch(one, add=edges)
        patch(one, remove=edges)
        if number < 30 and number % 10 == 0:
            bytes_brought(one)
        if number % 10 == 9:
            assert host_used(one) < 1.6 * host and one.device()["used"] < 1.3 * device


def test_large_batches_from_files(two, name):
    """Their deltas are joined in several parts, and the host merges on the way."""
    size = two.create(name, generate={"kind": "uniform", "scale": 15, "type": "int32"})["rows"]
    route, rng = f"/v1/graphs/{name}", np.random.default_rng(2)

    def entries(url):
        listed = np.load(io.BytesIO(two.http.get(url, params={"format": "npy"}).content))
        row, col, *value = (listed[column] for column in listed.dtype.names)
        return (row << 32) + col, value[0] if value else np.ones(len(row), np.int32)

    keys, values = entries(f"{route}/entries")
    two.prefetch(name)
    for _ in range(6):
        ends = rng.integers(-9, size + 9, (6000, 2))
        ends[:500] = np.stack(np.divmod(rng.choice(keys[-90_000:], 500), 1 << 32), 1)
        file = "".join(f"{u} {v} 2\n" for u, v in ends.tolist())
        answer(two.http.post(f"{route}/edges?duplicates=sum", content=file), 200)
        both = np.concatenate([ends, ends[ends[:, 0] != ends[:, 1], ::-1]])
        keys = np.append(keys, (both[:, 0] << 32) + both[:, 1])
        values = np.append(values, np.full(len(both), 2))
    assert not two.prefetch(name, components=["offsets", "indices"])["prefetched"]
    keys, places = np.unique(keys, return_inverse=True)
    job = two.job(op="copy", a=name, device=[0], limit=0)
    for url in (f"/v1/jobs/{job['id']}/result", f"{route}/entries"):
        found_keys, found_values = entries(url)
        assert np.array_equal(found_keys, keys)
        assert np.array_equal(found_values, np.bincount(places, values))
