"""What the scheduler learns of a graph's depth."""

import pytest

from .node import Node

VERTICES = 100_000


@pytest.mark.parametrize(
    "job", [{"op": "bfs", "source": 0}, {"op": "sssp", "source": 0}, {"op": "core"}], ids=str
)
def test_a_path_is_priced_by_its_depth_once_it_has_been_walked(backend, job):
    job = job | {"graph": "path"}
    with Node(backend) as node:

        def gpu_ms(**fields):
            return node.explain(**job, **fields)["placement"]["estimate_ms"]["gpu"]

        node.load("path", "".join(f"{i} {i + 1}\n" for i in range(VERTICES)), directed=False)
        before = gpu_ms()
        node.job(**job, device="cpu", limit=0)
        rounds = VERTICES / 2 if job["op"] == "core" else VERTICES
        assert gpu_ms() - before == pytest.approx(rounds * 0.003, rel=0.01)
        assert node.explain(**job)["placement"]["backend"] == "cpu"
        if job["op"] == "bfs":
            assert gpu_ms(max_depth=3) == pytest.approx(before)
