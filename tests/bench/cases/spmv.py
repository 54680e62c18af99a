"""SpMV on the GPU, against cuSPARSE."""

from functools import partial

from ..bench import assert_close
from ..graphs import GRID2D, GRID3D, KRON22, KRON24, UNIFORM22, WHEEL, input_vector
from ..peers import cusparse_spmv
from ..rows import Case, speedup
from .residency import prefetch

SPEEDUPS = {
    KRON22: {"fp32": 2, "unweighted": 3, "fp64": 1.5},
    KRON24: {"fp32": 2, "unweighted": 3, "fp64": 1.5},
    UNIFORM22: {"fp32": 1},
    GRID2D: {"fp32": 1, "unweighted": 1.4},
    GRID3D: {"fp32": 1, "unweighted": 1.4},
    WHEEL: {"fp32": 1, "unweighted": 1.4},
}


def cases(bench):
    for full_size, factors in SPEEDUPS.items():
        for values, factor in factors.items():
            recipe = bench.sized(full_size).having(values)
            planned = partial(against_cusparse, bench, recipe)
            scan = partial(planned, deterministic=True)
            yield Case(f"spmv/{recipe}/{values}", planned, speedup("cuSPARSE", factor))
            yield Case(f"scan/{recipe}/{values}", scan, speedup("cuSPARSE", 0.7))

    kron = bench.sized(KRON22)
    for semiring, recipe in [("min_plus", kron.having("fp32")), ("lor_land", kron)]:
        measure = partial(against_plus_times, bench, recipe, semiring)
        yield Case(f"spmv/{kron}/{semiring}", measure, speedup("plus_times", 1 / 1.2))


def spmv_job(bench, recipe, **fields):
    graph = bench.graph(recipe)
    x = bench.x_for(graph, recipe.values)
    return {"op": "spmv", "a": graph["name"], "x": x, "device": "gpu", **fields}, graph


def against_cusparse(bench, recipe, **fields):
    job, graph = spmv_job(bench, recipe, **fields)
    # A plan that the jobs earned would be built in the background, where none of them reports it.
    paid = prefetch(bench, graph, components=["plan"])["timing_ms"]
    row, record = bench.time(job, graph, "cuSPARSE" if bench.peer else "SciPy", warm_ups=5)
    for step in ("prefetch", "plan"):
        row.cold_ms[step] += paid[step]
    if bench.peer:
        row.peers["cuSPARSE"], y, entries = cusparse_spmv(bench, recipe)
        assert entries == graph["entries"], f"the peer's graph has {entries} entries"
    else:
        y = bench.host_matrix(graph) @ input_vector(graph["cols"], recipe.values)
    assert_close(bench.vector_of(record), y)
    return row


def against_plus_times(bench, recipe, semiring):
    job, graph = spmv_job(bench, recipe, semiring=semiring)
    row, record = bench.time(job, graph, "the CPU back end", warm_ups=5)
    bench.check_on_cpu(job, record)
    row.peers["plus_times"] = bench.time(job | {"semiring": "plus_times"}, graph, "")[0].median
    return row
