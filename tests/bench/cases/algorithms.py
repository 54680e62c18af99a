"""The algorithms on the GPU."""

import statistics
from functools import partial

import numpy as np

from ..graphs import GRID2D, KRON20, KRON22
from ..peers import triangles_of
from ..rows import Case, speedup

HEAVY = {
    "ktruss": {"k": 8},
    "core": {},
    "jaccard": {},
    "label_propagation": {},
    "betweenness": {"samples": 64, "seed": 1},
}


def cases(bench):
    def case(op, recipe, target, variant="", measure=checked_on_cpu, **fields):
        name = "/".join(filter(None, ["algorithms", op, str(recipe), variant]))
        target = {"at_most": target} if isinstance(target, int | float) else target
        return Case(name, partial(measure, bench, recipe, op=op, **fields), target)

    kron, grid = bench.sized(KRON22), bench.sized(GRID2D)
    yield case("pagerank", kron, 8, type="fp32", iterations=20)
    yield case("bfs", kron, 0.33, measure=from_each_source, count=16)
    yield case("bfs", grid, 70, source=1)
    yield case("bfs", kron, speedup("one by one", 8), "64-sources", from_all_sources, count=64)
    yield case("components", kron, 1.5)
    yield case("components", grid, 1.2)
    yield case("sssp", kron.having("fp32"), 20, measure=from_each_source, count=4)
    yield case("triangles", kron, 14, measure=triangles)
    yield case("triangles", kron, 50, "by-vertex", triangles, per_vertex=True)
    for op, fields in HEAVY.items():
        yield case(op, bench.sized(KRON20), None, **fields)


def job_on(graph, **fields):
    return {"graph": graph["name"], "device": "gpu", **fields}


def checked_on_cpu(bench, recipe, **fields):
    graph = bench.graph(recipe)
    job = job_on(graph, **fields)
    row, record = bench.time(job, graph, "the CPU back end", warm_ups=2)
    bench.check_on_cpu(job, record)
    return row


def large_component_sources(bench, recipe, count):
    def members():
        labels = bench.vector_of(bench.run(job_on(bench.graph(recipe), op="components")))
        return np.flatnonzero(labels == np.bincount(labels).argmax()) + 1

    ids = bench.once(("members", str(recipe)), members)
    return ids[np.linspace(0, len(ids) - 1, count, dtype=int)].tolist(), len(ids)


def time_each_source(bench, recipe, op, sources, reached):
    records = [bench.run(job_on(bench.graph(recipe), op=op, source=source)) for source in sources]
    assert all(record["result"]["count"] == reached for record in records)
    return [record["timing_ms"]["compute"] for record in records], records


def from_each_source(bench, recipe, op, count):
    """The one sample is the mean over the sources."""
    sources, reached = large_component_sources(bench, recipe, count)
    row = checked_on_cpu(bench, recipe, op=op, source=sources[0])
    times, records = time_each_source(bench, recipe, op, sources, reached)
    row.samples = [statistics.mean(times)]
    row.wall_ms = statistics.mean(record["wall_ms"] for record in records)
    row.details["each_source_ms"] = times
    return row


def from_all_sources(bench, recipe, op, count):
    sources, reached = large_component_sources(bench, recipe, count)
    row = checked_on_cpu(bench, recipe, op=op, sources=sources)
    row.peers["one by one"] = sum(time_each_source(bench, recipe, op, sources, reached)[0])
    return row


def triangles(bench, recipe, **fields):
    graph = bench.graph(recipe)
    wanted, counter = triangles_of(bench, recipe)
    row, record = bench.time(job_on(graph, **fields), graph, counter)
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    if fields.get("per_vertex"):
        assert bench.vector_of(record).sum() == 3 * wanted
    return row
