"""Programs on the GPU: what a step costs, and a whole solver against cuSPARSE and cuBLAS."""

from functools import partial

import numpy as np
import scipy.sparse
import scipy.sparse.linalg

from ..graphs import GRID3D, Recipe, input_vector
from ..rows import Case, speedup
from ..subjects import Generated

SMALL_GRID = Recipe("grid3d", 16)
POISSON_DIAGONAL = 6
ITERATIONS = 40
PASSES = 1000
STEP_MS = 0.015


def cases(bench):
    yield Case("programs/step/ewise", partial(ewise_step, bench), {"at_most": STEP_MS})
    yield Case("programs/step/solver", partial(solver_step, bench), {"at_most": STEP_MS})
    grid = Generated(bench, GRID3D)
    measure = partial(against_libraries, bench, grid)
    yield Case(f"programs/conjugate-gradient/{grid.name}", measure, speedup("cuSPARSE", 1 / 1.2))


def dot(name, u, v):
    return {"let": name, "op": "ewise", "a": u, "b": v, "reduce": "scalar"}


def update(name, u, v, expression):
    return {"let": name, "op": "ewise", "a": u, "b": v, "operator": {"expr": expression}}


def solver(matrix, b):
    start = [
        {"let": "$r", "op": "copy", "a": b},
        {"let": "$p", "op": "copy", "a": b},
        {"let": "$x", "op": "ewise", "a": b, "b": 0},
        dot("$rr", "$r", "$r"),
    ]
    iteration = [
        {"let": "$q", "op": "spmv", "a": matrix, "x": "$p"},
        dot("$pq", "$p", "$q"),
        update("$x", "$x", "$p", "x + $rr / $pq * y"),
        update("$r", "$r", "$q", "x - $rr / $pq * y"),
        {"let": "$old", "expr": "$rr"},
        dot("$rr", "$r", "$r"),
        update("$p", "$r", "$p", "x + $rr / $old * y"),
    ]
    loop = {"repeat": ITERATIONS, "until": "$rr < 1e-20", "steps": iteration}
    return {"op": "program", "steps": [*start, loop], "return": "$x", "device": "gpu"}


def time_solver(bench, graph, checked):
    """Of Poisson's equation on the grid. Returns the row, and the solution."""
    diagonal = np.full(graph["rows"], POISSON_DIAGONAL, np.float32)
    shift = {"vector": bench.put_vector("diagonal", graph, diagonal), "as": "diagonal"}
    difference = {"op": "ewise", "a": shift, "b": graph["name"], "mode": "union"}
    bench.daemon.job(**difference, operator="minus", type="fp32", store="poisson", limit=0)
    try:
        job = solver("poisson", bench.x_for(graph, "fp32"))
        bench.run(job)  # It waits for the compiler.
        row, record = bench.time(job, graph, checked)
        assert record["result"]["loops"][0]["iterations"] == ITERATIONS
        return row, bench.vector_of(record)
    finally:
        bench.forget_jobs()
        bench.daemon.http.delete("/v1/graphs/poisson").raise_for_status()


def assert_near(got, wanted):
    error = np.linalg.norm(got.astype(float) - wanted) / np.linalg.norm(wanted.astype(float))
    assert error < 1e-3, f"the relative error is {error}"


def against_libraries(bench, grid):
    graph = bench.graph(bench.sized(GRID3D))
    row, x = time_solver(bench, graph, "cuSPARSE and cuBLAS")
    best = bench.cusparse.best(grid, "solve", POISSON_DIAGONAL, ITERATIONS)
    assert_near(x, bench.cusparse.values(0, graph["rows"]))
    row.peers["cuSPARSE"], row.details["cusparse"] = best["ms"], best["variant"]
    return row


def for_each_step(row, steps):
    row.samples = [ms / steps for ms in row.samples]
    row.wall_ms, row.cold_ms = None, {}
    return row


def solver_step(bench):
    graph = bench.graph(SMALL_GRID)
    row, x = time_solver(bench, graph, "SciPy")
    matrix = POISSON_DIAGONAL * scipy.sparse.eye_array(graph["rows"]) - bench.host_matrix(graph)
    b = input_vector(graph["rows"], "fp64")
    assert_near(x, scipy.sparse.linalg.cg(matrix, b, rtol=0, maxiter=ITERATIONS)[0])
    steps_with_kernels = sum("op" in step for step in solver("", "")["steps"][-1]["steps"])
    return for_each_step(row, ITERATIONS * steps_with_kernels)


def ewise_step(bench):
    graph = bench.graph(SMALL_GRID)
    x = bench.x_for(graph, "fp32")
    loop = {"repeat": PASSES, "steps": [update("$y", "$y", x, "x + y")]}
    steps = [{"let": "$y", "op": "copy", "a": x}, loop]
    job = {"op": "program", "steps": steps, "return": "$y", "device": "gpu"}
    bench.run(job)
    row, record = bench.time(job, graph, "NumPy")
    assert_near(bench.vector_of(record), (PASSES + 1) * input_vector(graph["rows"], "fp32"))
    return for_each_step(row, PASSES)
