"""Traversals where they are hardest: on a deep graph, past an outlying weight, and on the CPU."""

from functools import partial

import numpy as np
import scipy.sparse
from scipy.sparse.csgraph import dijkstra

from ..bench import assert_close
from ..graphs import GRID2D, KRON22
from ..rows import Case, speedup
from .algorithms import large_component_sources

OUTLIER = 1e15


def cases(bench):
    vertices = 2 ** (20 - bench.shrink)
    for op in ("bfs", "sssp", "core"):
        yield Case(f"frontier/path/{op}", partial(on_path, bench, vertices, op), {"at_most": 50})
    side = 1024 >> bench.shrink // 2
    for device in ["gpu", "cpu"] if bench.devices else ["cpu"]:
        measure = partial(past_outlier, bench, side, device)
        yield Case(f"frontier/outlier/{device}", measure, speedup("without it", 1 / 1.5))

    # The limits are GAP's times on 16 cores.
    kron, grid = bench.sized(KRON22), bench.sized(GRID2D)
    for op, recipe, limit_ms, fields in [
        ("bfs", kron, 22, {}),
        ("bfs", grid, 281, {"source": 1}),
        ("pagerank", kron, 851, {"type": "fp32", "iterations": 20}),
        ("sssp", kron.having("fp32"), 198, {}),
    ]:
        if bench.devices:
            measure = partial(on_cpu, bench, recipe, op, fields)
            yield Case(f"frontier/cpu/{op}/{recipe}", measure, {"at_most": limit_ms})


def upload(bench, name, matrix):
    path = bench.scratch / f"{name}.npz"
    scipy.sparse.save_npz(path, matrix.tocsr(), compressed=False)
    return bench.upload(name, path)


def on_path(bench, vertices, op):
    """From the second job on: the first is how the scheduler learns the depth."""

    def load():
        edges = "".join(f"{vertex} {vertex + 1}\n" for vertex in range(vertices - 1))
        path = bench.scratch / "path.txt"
        path.write_text(edges)
        return bench.upload("path", path, "directed=false")

    graph = bench.once("path", load)
    job = {"op": op, "graph": "path", "device": "auto"} | ({} if op == "core" else {"source": 0})
    first = bench.run(job)
    row, record = bench.time(job, graph, "the known answer", warm_ups=0)
    wanted = np.ones(vertices) if op == "core" else np.arange(vertices)
    assert np.array_equal(bench.vector_of(record), wanted)
    row.details["chose"] = record["placement"]["backend"].upper()
    row.peers["the first job"] = first["timing_ms"]["compute"]
    return row


def weighted_grid(side):
    line = scipy.sparse.eye_array(side, k=1)
    upper = scipy.sparse.kronsum(line, line, format="csr")
    upper.eliminate_zeros()
    upper.data = 1 - np.random.default_rng(1).random(upper.nnz)
    return upper


def past_outlier(bench, side, device):
    def timed(name, outlier):
        upper = weighted_grid(side)
        if outlier:
            upper.data[upper.nnz // 2] = outlier
        matrix = upper + upper.T
        graph = bench.once(name, partial(upload, bench, name, matrix))
        job = {"op": "sssp", "graph": name, "source": 0, "device": device}
        row, record = bench.time(job, graph, "SciPy", warm_ups=1)
        wanted = bench.once((name, "wanted"), partial(dijkstra, matrix, indices=0))
        assert_close(bench.vector_of(record), wanted)
        return row

    row = timed("grid-with-outlier", OUTLIER)
    row.peers["without it"] = timed("weighted-grid", None).median
    return row


def on_cpu(bench, recipe, op, fields):
    graph = bench.graph(recipe)
    job = {"op": op, "graph": graph["name"], "device": "cpu", **fields}
    if not fields:
        (job["source"],), _ = large_component_sources(bench, recipe, 1)
    row, record = bench.time(job, graph, "the GPU back end", warm_ups=2)
    got = bench.vector_of(record)
    assert_close(got, bench.vector_of(bench.run(job | {"device": "gpu"})))
    return row
