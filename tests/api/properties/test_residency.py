"""A job moves exactly the components that it reads and the device lacks."""

import pytest
from harness import Daemon

WEIGHTED = {"kind": "kronecker", "scale": 8, "weights": "uniform", "type": "fp32"}


@pytest.fixture(scope="module")
def node(daemon, backend):
    """A daemon whose device 0 has memory of its own: the GPU, or else a CPU rank."""
    if backend == "gpu":
        yield daemon
    else:
        with Daemon("--devices", "cpu") as with_rank:
            yield with_rank


@pytest.fixture
def graph(node, name):
    yield node.create(name, generate=WEIGHTED, device="cpu")
    node.http.delete(f"/v1/graphs/{name}").raise_for_status()


def moved(node, **job):
    placement = node.job(**job, device=[0])["placement"]
    assert placement["devices"] == [0]
    return placement["prefetched"]


@pytest.mark.parametrize("op", ["spmv", "mxm"])
def test_a_repeated_job_prefetches_nothing(node, name, graph, op):
    job = {"op": op, "a": name} | ({"x": 1} if op == "spmv" else {"b": name, "mask": name})
    parts = node.processes if graph["distributed"] else 1  # Each has every row's offset.
    assert moved(node, **job) == {
        f"{name}.offsets": 4 * (graph["rows"] + 1) * parts,
        f"{name}.indices": 4 * graph["entries"],
        f"{name}.values": 4 * graph["entries"],
    }
    for _ in range(5):
        assert moved(node, **job) == {}


@pytest.mark.parametrize("reduce", [{}, {"reduce": "rows"}, {"reduce": "scalar"}], ids=str)
@pytest.mark.parametrize("select", [{}, {"select": "lower"}], ids=str)
def test_a_structural_pair_product_never_moves_values(node, name, graph, select, reduce):
    a = {"graph": name, **select}
    job = {"op": "mxm", "a": a, "b": a | {"transpose": True}, "semiring": "plus_pair", **reduce}
    pattern = {f"{name}.offsets", f"{name}.indices"}
    assert set(moved(node, **job, mask=a | {"structural": True})) == pattern
    assert moved(node, **job, mask=a) == {f"{name}.values": 4 * graph["entries"]}


def test_an_spmv_that_ignores_the_matrixs_values_never_moves_them(node, name, graph):
    seen = set()
    for _ in range(5):
        seen |= set(moved(node, op="spmv", a=name, x=1, semiring="plus_second"))
    assert seen == {f"{name}.offsets", f"{name}.indices"}
    assert moved(node, op="spmv", a=name, x=1) == {f"{name}.values": 4 * graph["entries"]}
