"""The generators make the graphs that they name, and the same ones on every back end."""

import collections

import networkx as nx
import pytest
from harness import Daemon, answer

RECIPES = {
    "wheel": {"kind": "wheel", "spokes": 700},
    "grid2d": {"kind": "grid2d", "width": 19, "self_loops": True},
    "grid3d": {"kind": "grid3d", "width": 7, "weights": "uniform"},
    "kronecker": {"kind": "kronecker", "scale": 8, "seed": 5, "weights": "uniform", "type": "fp32"},
    "uniform": {"kind": "uniform", "scale": 9, "edge_factor": 3, "seed": 2**40},
}


@pytest.fixture(scope="module")
def one_thread():
    with Daemon("--threads", 1) as reference:
        yield reference


def generate(daemon, device, name, **recipe):
    """The description, and the entries by their pair of ids."""
    graph = daemon.create(name, generate=recipe, device=device)
    found = answer(daemon.http.get(f"/v1/graphs/{name}/entries", params={"format": "json"}), 200)
    daemon.http.delete(f"/v1/graphs/{name}").raise_for_status()
    pairs = zip(found["rows"], found["cols"], strict=True)
    entries = dict(zip(pairs, found["values"], strict=True))
    assert list(entries) == sorted(entries)
    assert len(entries) == graph["entries"]
    assert not graph["directed"]
    assert all(entries[v, u] == value for (u, v), value in entries.items())
    return graph, entries


def numbered(graph):
    return set(nx.convert_node_labels_to_integers(graph, 1, "sorted").to_directed().edges)


@pytest.mark.kernels
@pytest.mark.parametrize("kind", RECIPES)
def test_every_back_end_makes_the_same_graph(daemon, backend, one_thread, name, kind):
    _, entries = generate(daemon, backend, name, **RECIPES[kind])
    assert entries == generate(one_thread, "cpu", name, **RECIPES[kind])[1]


@pytest.mark.parametrize("spokes", [3, 4, 50])
def test_wheel(daemon, backend, name, spokes):
    graph, entries = generate(daemon, backend, name, kind="wheel", spokes=spokes)
    assert (graph["rows"], graph["edges"], graph["type"]) == (spokes + 1, 2 * spokes, "bool")
    assert set(entries) == numbered(nx.wheel_graph(spokes + 1))


@pytest.mark.parametrize("self_loops", [False, True])
@pytest.mark.parametrize(("dimensions", "width"), [(2, 1), (2, 2), (2, 6), (3, 2), (3, 5)])
def test_grids(daemon, backend, name, dimensions, width, self_loops):
    recipe = {"kind": f"grid{dimensions}d", "width": width, "self_loops": self_loops}
    graph, entries = generate(daemon, backend, name, **recipe)
    size = width**dimensions
    loops = {(vertex, vertex) for vertex in range(1, size + 1) if self_loops}
    assert (graph["rows"], graph["self_loops"]) == (size, len(loops))
    assert set(entries) == numbered(nx.grid_graph([width] * dimensions)) | loops


@pytest.mark.parametrize(("kind", "skewed"), [("kronecker", True), ("uniform", False)])
def test_random_graphs(daemon, backend, name, kind, skewed):
    graph, entries = generate(daemon, backend, name, kind=kind, scale=10, seed=1)
    assert (graph["rows"], graph["self_loops"]) == (1024, 0)
    assert (0.5 if skewed else 0.97) * 16 * 1024 < graph["edges"] <= 16 * 1024
    ((hub, degree),) = collections.Counter(u for u, _ in entries).most_common(1)
    assert degree > 300 if skewed else degree < 64
    assert hub != 1, "the ids are not shuffled"
    assert generate(daemon, backend, name, kind=kind, scale=10, seed=2)[1] != entries


@pytest.mark.parametrize("type_", ["fp32", "fp64"])
def test_weights(daemon, backend, name, type_):
    recipe = {"kind": "uniform", "scale": 7, "seed": 3}
    graph, entries = generate(daemon, backend, name, **recipe, weights="uniform", type=type_)
    assert (graph["type"], graph["iso"]) == (type_, False)
    assert set(entries) == set(generate(daemon, backend, name, **recipe)[1])
    assert all(0 < weight <= 1 for weight in entries.values())
    assert sum(entries.values()) / len(entries) == pytest.approx(0.5, abs=0.03)
