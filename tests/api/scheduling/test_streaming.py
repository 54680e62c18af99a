"""Graphs of four times a device's budget or more, which pass through it in panels."""

import io
import os

import numpy as np
import pytest
from harness import BINARY, answer, is_stand_in

from .node import Node, endless, row_sums

BUDGET = 64 << 10
VERTICES = 512
EVERYTHING = {"limit": 10**6}
LOWER = {"graph": "g", "select": "lower"}


def random_edges(rng, count):
    """Directed. Vertex 0 has edges to all."""
    ends = rng.integers(0, VERTICES, (2, count))
    ends[:, :VERTICES] = np.zeros(VERTICES), np.arange(VERTICES)
    return np.unique(ends, axis=1)


def load_weighted(node, name, ends, rng, **options):
    weights = rng.integers(1, 9, ends.shape[1])
    lines = (f"{i} {j} {weight}\n" for i, j, weight in zip(*ends, weights, strict=True))
    return node.load(name, "".join(lines), directed=True, **options)


def chain_of_cliques(cliques, size):
    """A deep graph in which an edge stays near the diagonal. Every tenth link is missing."""
    i, j = np.triu_indices(size, 1)
    lines = [
        f"{first + a} {first + b}\n"
        for first in range(0, cliques * size, size)
        for a, b in zip(i, j, strict=True)
    ]
    lines += [f"{n * size - 1} {n * size}\n" for n in range(1, cliques) if n % 10]
    return "".join(lines)


@pytest.fixture(scope="module")
def node(backend):
    """The patterns of `g` and `chain` are four times the budget, as `w` is with its values."""
    rng = np.random.default_rng(20)
    with Node(backend, budget=BUDGET) as node:
        recipe = {"kind": "uniform", "scale": 9, "edge_factor": 80}
        for graph in [
            node.create("g", generate=recipe, device="cpu"),
            node.load("chain", chain_of_cliques(12, 76), directed=False),
        ]:
            assert 4 * graph["entries"] >= 4 * BUDGET
        directed = random_edges(rng, 80_000)
        node.load("d", "".join(f"{i} {j}\n" for i, j in directed.T), directed=True)
        weighted = load_weighted(node, "w", random_edges(rng, 24_000), rng, type="int64")
        assert min(4 * directed.shape[1], 12 * weighted["entries"]) >= 4 * BUDGET
        load_weighted(node, "few", random_edges(rng, 900), rng, type="int64")
        features = io.BytesIO()
        np.save(features, rng.integers(0, 5, (VERTICES, 2)).astype(np.float64))
        node.load("dense", features.getvalue())
        yield node
        assert node.device()["peak"] <= BUDGET


def assert_same(got, wanted):
    assert got.keys() == wanted.keys()
    for key in wanted.keys() - {"residual"}:
        if np.asarray(wanted[key]).dtype.kind == "f":
            np.testing.assert_allclose(got[key], wanted[key], 1e-6, 1e-9, err_msg=key)
        else:
            assert got[key] == wanted[key], key


def streamed(node, **job):
    """The bytes that a job streamed, once its answer has been held to the resident one."""
    record = node.job(**EVERYTHING | job, device="gpu")
    assert record["placement"]["devices"] == [0]
    assert_same(record["result"], node.result(**EVERYTHING | job, device="cpu"))
    return record["placement"]["streamed_bytes"]


def masked(a, b, mask, **fields):
    return {"op": "mxm", "a": a, "b": b, "mask": mask, **fields}


X = [number % 7 - 2 for number in range(VERTICES)]
SOME = {"ids": [0, 5, 300], "values": [2, 3, 4]}
JOBS = {
    "spmv": {"op": "spmv", "a": "w", "x": X},
    "spmv-pattern": {"op": "spmv", "a": "g", "x": X, "semiring": "max_second"},
    "spmv-transposed": {"op": "spmv", "a": {"graph": "w", "transpose": True}, "x": X},
    "spmv-cast": {"op": "spmv", "a": "w", "x": X, "type": "fp32", "reduce": "scalar"},
    "spmv-sparse-x": {"op": "spmv", "a": "w", "x": SOME, "semiring": "min_plus"},
    "spmv-masked": {"op": "spmv", "a": "w", "x": X, "mask": SOME | {"complement": True}},
    "spmm": {"op": "mxm", "a": "w", "b": "dense"},
    "spmm-by-rows": {"op": "mxm", "a": "d", "b": "dense", "reduce": "rows"},
    "mxm-few": masked("w", "w", "few", semiring="min_plus"),
    "mxm-kept": masked("few", "w", "w", keep_per_row=3),
    "mxm-large-result": masked("chain", "chain", "chain", semiring="plus_pair"),
    "mxm-by-rows": masked("w", {"graph": "few", "transpose": True}, "w", reduce="rows"),
    "mxm-triangles": masked(LOWER, LOWER, LOWER, semiring="plus_pair", reduce="scalar"),
    "pagerank": {"op": "pagerank", "graph": "d", "iterations": 4},
    "pagerank-weighted": {"op": "pagerank", "graph": "w", "weighted": True, "iterations": 3},
    "pagerank-sources": {
        "op": "pagerank",
        "graph": "d",
        "sources": [1, 9],
        "iterations": 2,
        "keep_per_row": 1,
    },
    "eigenvector": {"op": "eigenvector", "graph": "g", "max_iterations": 3},
    "katz": {"op": "katz", "graph": "d", "alpha": 0.001, "max_iterations": 3},
    "hits": {"op": "hits", "graph": "d", "max_iterations": 2},
    "bfs": {"op": "bfs", "graph": "d", "source": 7, "parents": True},
    "bfs-inward": {"op": "bfs", "graph": "d", "sources": [0, 7], "direction": "in"},
    "bfs-deep": {"op": "bfs", "graph": "chain", "source": 100, "parents": True},
    "bfs-bounded": {"op": "bfs", "graph": "chain", "source": 100, "max_depth": 3},
    "components": {"op": "components", "graph": "chain"},
    "components-directed": {"op": "components", "graph": {"graph": "chain", "select": "upper"}},
    "triangles": {"op": "triangles", "graph": "chain"},
    "triangles-by-vertex": {"op": "triangles", "graph": "chain", "per_vertex": True},
    "clustering": {"op": "clustering", "graph": "chain"},
}
many_pairs = pytest.mark.skipif(
    is_stand_in(BINARY) and not os.environ.get("SPARSED_TEST_MANY_PAIRS"),
    reason="hundreds of pairs of panels are slow on the CUDA stand-in: set SPARSED_TEST_MANY_PAIRS",
)
MARKS = dict.fromkeys(
    ["spmv", "spmm", "mxm-few", "bfs", "components", "triangles"], pytest.mark.kernels
)
MARKS |= dict.fromkeys(
    ["mxm-kept", "mxm-large-result", "mxm-triangles", "triangles-by-vertex", "clustering"],
    many_pairs,
)


@pytest.mark.parametrize("case", [pytest.param(case, marks=MARKS.get(case, ())) for case in JOBS])
def test_a_streamed_job_gives_the_resident_answer(node, case):
    assert streamed(node, **JOBS[case]) > 0


@pytest.mark.parametrize("storage", ["hypersparse", "bitmap"])
def test_other_formats_stream(node, name, storage):
    rng = np.random.default_rng(1)
    load_weighted(node, name, random_edges(rng, 24_000), rng, type="int64", storage=storage)
    assert streamed(node, op="spmv", a=name, x=X, mask=SOME) > 0
    assert streamed(node, op="mxm", a=name, b="dense") > 0


def test_a_patched_graph_streams_as_it_now_is(node, name):
    node.job(op="copy", a="w", store=name, device="cpu")
    before = node.result(**row_sums(name), reduce="scalar", device="gpu")["value"]
    answer(node.http.patch(f"/v1/graphs/{name}", json={"add": [[600, 601, 1000]]}), 200)
    assert node.result(**row_sums(name), reduce="scalar", device="gpu")["value"] == before + 1000


@many_pairs
def test_a_result_on_the_host_can_be_paged_and_stored(node, name):
    job = JOBS["mxm-large-result"] | {"top": 3}
    records = [node.job(**job, store=name + side, device=side) for side in ("cpu", "gpu")]
    assert records[0]["result"] == records[1]["result"]
    for route in ("/v1/jobs/{id}/result", "/v1/graphs/{stored[name]}/entries"):
        pages = [node.http.get(route.format(**record) + "?format=csv") for record in records]
        assert pages[0].status_code == 200 and pages[0].content == pages[1].content


def test_what_is_resident_stays_so_from_sweep_to_sweep(node):
    pattern = 4 * answer(node.http.get("/v1/graphs/g"), 200)["entries"]
    job = {"op": "pagerank", "graph": "g", "type": "fp32", "device": "gpu", "keep": False}
    node.job(**job, iterations=2)
    evictions = node.device()["evictions"]
    kept = sum(item["bytes"] for item in node.device()["resident"] if item["component"] == "panel")
    one, five = (node.job(**job, iterations=n)["placement"]["streamed_bytes"] for n in (1, 5))
    assert kept > BUDGET / 4 and one < pattern - BUDGET / 8 and five == 5 * one
    assert node.device()["evictions"] == evictions


def test_a_search_streams_only_the_rows_that_it_needs(node):
    one_sweep = streamed(node, op="components", graph="chain")
    assert 0 < streamed(node, op="bfs", graph="chain", source=900) < one_sweep / 4
    assert 0 < streamed(node, op="bfs", graph="g", source=400, max_depth=1) < one_sweep / 100


def test_explain_shows_what_will_be_streamed_and_held(node):
    job = {"op": "pagerank", "graph": "d", "iterations": 6, "device": "gpu"}
    placement = node.explain(**job)["placement"]
    actual = node.job(**job)["placement"]["streamed_bytes"]
    assert placement["streamed_bytes"] == pytest.approx(actual, rel=0.1)
    assert f"{placement['streamed_bytes']} bytes to stream" in placement["reason"]
    assert placement["memory_bytes"] < BUDGET
    assert "streaming" in node.explain(**job | {"device": "auto"})["placement"]["reason"]
    assert node.job(**row_sums("few"), device="gpu")["placement"]["streamed_bytes"] == 0


@pytest.mark.parametrize(
    ("job", "why"),
    [
        ({"op": "core", "graph": "g"}, "no job of its kind can be streamed"),
        ({"op": "components", "graph": "d", "strong": True}, "no job of its kind can be streamed"),
        ({"op": "bfs", "graph": "d", "sources": list(range(40))}, "no room to stream"),
    ],
)
def test_a_job_that_cannot_stream_says_why(node, job, why):
    assert why in node.explain(507, **job, device="gpu")["detail"]
    placement = node.explain(**job)["placement"]
    assert placement["devices"] == [] and why in placement["reason"]


def test_a_masked_product_of_mostly_empty_rows_does_not_stream(node, name):
    head = f"%%MatrixMarket matrix coordinate pattern general\n{2**31 - 1} {2**31 - 1} 9000\n"
    node.load(name, head + "".join(f"{1000 * n + 1} {n + 1}\n" for n in range(9000)))
    refusal = node.explain(507, **masked(name, name, name), device="gpu")
    assert "no job of its kind can be streamed" in refusal["detail"]


def test_a_job_that_outgrows_the_device_runs_again_in_panels_and_the_next_starts_so(node, name):
    """The graph fits, but not with the wider copy of its values."""
    node.create(
        name,
        generate={"kind": "uniform", "scale": 7, "edge_factor": 32}
        | {"weights": "uniform", "type": "fp32"},
    )
    job = row_sums(name) | {"type": "fp64", "device": "gpu"}
    assert node.explain(**job)["placement"]["streamed_bytes"] == 0
    assert "ran again in panels" in node.job(**job)["placement"]["reason"]
    assert "bytes to stream" in node.explain(**job)["placement"]["reason"]
    assert streamed(node, **row_sums(name), type="fp64") > 0


def test_a_cancelled_job_leaves_nothing_behind(backend):
    with Node(backend, budget=BUDGET) as node:
        node.create("g", generate={"kind": "uniform", "scale": 9, "edge_factor": 80}, device="cpu")
        job_id = node.submit(**endless("g"), device="gpu")
        node.poll_until(job_id, lambda _: "g.panel" in node.resident())
        node.cancel(job_id)
        assert node.poll(job_id)["placement"]["streamed_bytes"] > 0
        node.http.delete("/v1/graphs/g").raise_for_status()
        node.wait_until_empty()


def test_a_graph_too_large_to_plan_whole_is_planned_in_panels(backend):
    if backend != "gpu" or not is_stand_in(BINARY):
        pytest.skip("a real card plans in panels only graphs of tens of millions of entries")
    with Node(backend, budget=24 << 20) as node:
        node.create("g", generate={"kind": "uniform", "scale": 13, "edge_factor": 34}, device="cpu")
        job = {"op": "pagerank", "graph": "g", "iterations": 2}
        assert "plan in panels" in node.explain(**job, device="gpu")["placement"]["reason"]
        assert streamed(node, **job) > 0
        again = node.job(**job, device="gpu")
        assert again["placement"]["kernel"] in ("spmv_tiles", "spmv_windows")
        assert again["placement"]["streamed_bytes"] == 0
