"""SpMV on the GPU, against cuSPARSE."""

from functools import partial

import numpy as np

from .. import wide
from ..bench import assert_close
from ..graphs import GRID2D, GRID3D, KRON22, KRON24, UNIFORM22, WHEEL
from ..rows import Case, speedup
from ..subjects import Generated, Wide
from .residency import prefetch

WIDE_SPEEDUPS = {"fp32": 1.1, "unweighted": 1.5}
SKEWED_SPEEDUPS = {"fp32": 2, "unweighted": 3, "fp64": 1.5}
GENERATED = {KRON22: SKEWED_SPEEDUPS, KRON24: SKEWED_SPEEDUPS}
GENERATED |= dict.fromkeys([UNIFORM22, GRID2D, GRID3D, WHEEL], WIDE_SPEEDUPS)
SCAN_SPEEDUP = 0.85


def cases(bench):
    subjects = [("spmv", Generated(bench, recipe), goals) for recipe, goals in GENERATED.items()]
    subjects += [("wide", Wide(bench, name), WIDE_SPEEDUPS) for name in wide.NAMES]
    for section, subject, goals in subjects:
        for values, factor in goals.items():
            name = f"{subject.name}/{values}"
            planned = partial(against_cusparse, bench, subject, values)
            scan = partial(planned, deterministic=True)
            yield Case(f"{section}/{name}", planned, speedup("cuSPARSE", factor))
            yield Case(f"scan/{name}", scan, speedup("cuSPARSE", SCAN_SPEEDUP))

    kron = bench.sized(KRON22)
    for semiring, recipe in [("min_plus", kron.having("fp32")), ("lor_land", kron)]:
        measure = partial(against_plus_times, bench, recipe, semiring)
        yield Case(f"spmv/{kron}/{semiring}", measure, speedup("plus_times", 1 / 1.2))
    measure = partial(under_mask, bench, kron.having("fp32"))
    yield Case(f"spmv/{kron}/masked", measure, speedup("unmasked", 3))


def spmv_job(bench, recipe, **fields):
    graph = bench.graph(recipe)
    x = bench.x_for(graph, recipe.values)
    return {"op": "spmv", "a": graph["name"], "x": x, "device": "gpu", **fields}, graph


def against_cusparse(bench, subject, values, **fields):
    graph = subject.graph(values)
    x = bench.x_for(graph, values)
    job = {"op": "spmv", "a": graph["name"], "x": x, "device": "auto", **fields}
    # A plan that the jobs earned would be built in the background, where none of them reports it.
    paid = prefetch(bench, graph, components=["plan"])["timing_ms"]
    row, record = bench.time(job, graph, "cuSPARSE", warm_ups=5)
    for step in ("prefetch", "plan"):
        row.cold_ms[step] += paid[step]

    def by_cusparse():
        best = bench.cusparse.best(subject, "spmv", values)
        dtype = np.float64 if values == "fp64" else np.float32
        return best, bench.cusparse.values(0, graph["rows"], dtype)

    best, y = bench.once(("cuSPARSE", graph["name"]), by_cusparse)
    row.peers["cuSPARSE"], row.details["cusparse"] = best["ms"], best["variant"]
    assert_close(bench.vector_of(record), y)
    return row


def against_plus_times(bench, recipe, semiring):
    job, graph = spmv_job(bench, recipe, semiring=semiring)
    prefetch(bench, graph, components=["plan"])
    row, record = bench.time(job, graph, "the CPU back end", warm_ups=5)
    bench.check_on_cpu(job, record)
    row.peers["plus_times"] = bench.time(job | {"semiring": "plus_times"}, graph, "")[0].median
    return row


def under_mask(bench, recipe):
    """A random 1% of the rows are allowed."""
    job, graph = spmv_job(bench, recipe, device="auto")
    prefetch(bench, graph, components=["plan"])
    allowed = np.random.default_rng(1).random(graph["rows"]) < 0.01
    unmasked, record = bench.time(job, graph, "")
    wanted = np.where(allowed, bench.vector_of(record), 0)
    mask = bench.put_vector("allowed-rows", graph, allowed)
    row, record = bench.time(job | {"mask": mask}, graph, "the same job with no mask")
    assert_close(bench.vector_of(record), wanted)
    row.peers["unmasked"] = unmasked.median
    return row
