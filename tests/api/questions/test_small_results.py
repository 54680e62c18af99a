"""A result with few entries takes little memory, whatever made it."""

import io

import numpy as np
import pytest
from harness import Daemon, answer

from .support import entries_of, load_vast

SIZE = 200_000
LISTED = {"ids": [2, SIZE], "values": [1, 1]}
JOBS = {
    "bfs": ({"op": "bfs", "graph": "g", "source": 1, "max_depth": 1}, {1: 0, 2: 1}),
    "sssp": (
        {"op": "sssp", "graph": "g", "sources": [2, 3], "parents": True},
        {(2, 2): 0, (2, 3): 7, (2, SIZE): 16, (3, 3): 0, (3, SIZE): 9},
    ),
    "spmv": ({"op": "spmv", "a": "g", "x": 2}, {1: 10, 2: 14, 3: 18}),
    "mxm": ({"op": "mxm", "a": "g", "b": "g"}, {(1, 3): 35, (2, SIZE): 63}),
    "copy": ({"op": "copy", "a": "g", "mask": {"graph": "g", "select": {"gt": 8}}}, {(3, SIZE): 9}),
    "ewise": ({"op": "ewise", "a": "v", "b": LISTED}, {2: 1, SIZE: SIZE - 1}),
}


def used(daemon):
    node = answer(daemon.http.get("/v1/devices"), 200)
    return sum(device["used"] for device in [node["host"], *node["devices"]])


@pytest.fixture(scope="module")
def node():
    with Daemon("--devices", "cpu,cpu") as daemon:
        load_vast(daemon, "g", SIZE, storage="sparse")
        file = io.BytesIO()
        np.save(file, np.arange(SIZE))
        answer(daemon.http.put("/v1/vectors/v?ids_from=g", content=file.getvalue()), 201)
        yield daemon


@pytest.mark.parametrize("device", ["cpu", [0], [0, 1]], ids=str)
@pytest.mark.parametrize("op", JOBS)
def test_what_is_kept_is_small(node, op, device):
    job, wanted = JOBS[op]
    record = node.job(**job, device=device)
    route = f"/v1/jobs/{record['id']}"
    assert entries_of(record["result"]) == wanted
    assert answer(node.http.get(f"{route}/result"), 200) == record["result"]
    if "parents" in job:
        assert record["result"]["parents"] == [2, 2, 3, 3, 3]
    node.settle()
    with_result = used(node)
    node.http.delete(route).raise_for_status()
    assert with_result - used(node) < SIZE / 4


def test_a_small_search_exports_and_stores_whole(daemon, backend, name):
    load_vast(daemon, name, SIZE)
    record = daemon.job(
        op="bfs", graph=name, source=2, parents=True, store=name + "d", device=backend
    )
    assert record["result"]["parents"] == [2, 2, 3]
    wanted = np.full(SIZE, -1)
    wanted[[1, 2, -1]] = 0, 1, 2
    for route in (f"/v1/jobs/{record['id']}/result", f"/v1/vectors/{name}d"):
        dense = np.load(io.BytesIO(daemon.http.get(f"{route}?format=npy").content))
        assert np.array_equal(dense, wanted)


@pytest.mark.parametrize("device", ["cpu", [0, 1]], ids=str)
def test_a_number_beside_a_vast_sparse_vector(device):
    size = 2_000_000_000
    with Daemon("--devices", "cpu,cpu", "--host-memory", "64M", "--gpu-memory", "64M") as daemon:
        load_vast(daemon, "g", size)
        vector = {"ids": [size], "values": [6]}
        answer(daemon.http.put("/v1/vectors/v?ids_from=g", json=vector), 201)
        mask = {"ids": [1, size], "values": [1, 1]}
        for job, wanted in [
            ({"a": "v", "b": 2}, {size: 12}),
            ({"a": 2, "b": "v", "operator": "minus"}, {size: -4}),
            (
                {"a": "v", "b": 2, "operator": "plus", "mode": "union", "mask": mask},
                {1: 2, size: 8},
            ),
        ]:
            assert entries_of(daemon.result(op="ewise", device=device, **job)) == wanted
