"""The CPU back end, against SuiteSparse:GraphBLAS and SciPy on the same cores."""

from functools import partial

import graphblas as gb
import numpy as np

from ..bench import assert_close
from ..corpus import REAL_FILES
from ..graphs import KRON18, KRON22, Recipe, input_matrix, input_vector
from ..peers import check_matrix, masked_square, sum_triangle_product, time_peer, to_suitesparse
from ..rows import Case, speedup
from .dense import stored_array
from .mxm import square_job, triangle_job
from .spgemm import LIMITS_MS

SPMM_WIDTH = 64


def cases(bench):
    kron = bench.sized(KRON18)
    graphs = {str(kron): partial(bench.graph, kron)}
    graphs |= {name: partial(bench.real_graph, file) for name, file in REAL_FILES.items()}
    for work, measure, factor in [
        ("spmv", spmv, 1),
        ("triangles", triangles, 2),
        ("kept", masked, 2),
    ]:
        for name, load in graphs.items():
            target = speedup("SuiteSparse", factor)
            yield Case(f"cpu/{work}/{name}", partial(measure, bench, load), target)

    for recipe in (kron.having("fp32"), bench.sized(KRON22).having("fp32")):
        measure = partial(spmv, bench, partial(bench.graph, recipe))
        yield Case(f"cpu/spmv/{recipe}/fp32", measure, speedup("SuiteSparse", 1))
    for recipe in (kron, bench.sized(Recipe("grid3d", 128))):
        measure = partial(spmm, bench, recipe.having("fp32"))
        yield Case(f"cpu/spmm/{recipe}/{SPMM_WIDTH}", measure, speedup("SuiteSparse", 1))
    for recipe in map(bench.sized, LIMITS_MS):
        measure = partial(unmasked, bench, recipe.having("fp32"))
        yield Case(f"cpu/spgemm/{recipe}", measure, speedup("SuiteSparse", 1))


def spmv(bench, load):
    graph = load()
    job = {"op": "spmv", "a": graph["name"], "x": bench.x_for(graph, "fp32"), "device": "cpu"}
    row, record = bench.time(job, graph, "SuiteSparse and SciPy")
    matrix, x = bench.host_matrix(graph), input_vector(graph["cols"], "fp32")
    a, dense = to_suitesparse(matrix), gb.Vector.from_dense(x)
    semiring = gb.semiring.plus_second if graph["iso"] else gb.semiring.plus_times
    product, y = semiring["FP32"](a @ dense), gb.Vector("FP32", graph["rows"])
    row.peers["SuiteSparse"], _ = time_peer(lambda: y.update(product))
    row.peers["SciPy"], scipy_y = time_peer(lambda: matrix @ x)
    for wanted in (y.to_dense(fill_value=0), scipy_y):
        assert_close(bench.vector_of(record), wanted)
    return row


def triangles(bench, load):
    """Both sides have the vertices in order of degree before the clock starts."""
    graph = load()
    row, record = bench.time(triangle_job(graph, "cpu"), graph, "SuiteSparse", warm_ups=1)
    matrix = bench.host_matrix(graph)
    order = np.argsort(-np.diff(matrix.indptr), kind="stable")
    by_degree = matrix[order][:, order]
    by_degree.sort_indices()
    lower = to_suitesparse(by_degree).select("tril", -1).new()
    row.peers["SuiteSparse"], wanted = time_peer(partial(sum_triangle_product, lower))
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    return row


def masked(bench, load):
    graph = load()
    job = square_job(graph, "plus_pair", "cpu")
    row, record = bench.time(job, graph, "SuiteSparse", warm_ups=1)
    matrix = to_suitesparse(bench.host_matrix(graph))
    square = partial(masked_square, matrix, "plus_pair", record["result"]["type"])
    row.peers["SuiteSparse"], wanted = time_peer(square)
    check_matrix(bench, record, wanted, bench.is_generated(graph))
    return row


def against_suitesparse(bench, graph, b_name, b):
    job = {"op": "mxm", "a": graph["name"], "b": b_name, "device": "cpu"}
    row, record = bench.time(job, graph, "SuiteSparse", warm_ups=1)
    a = to_suitesparse(bench.host_matrix(graph))
    row.peers["SuiteSparse"], wanted = time_peer(lambda: a.mxm(b).new().wait())
    check_matrix(bench, record, wanted, numbered=False)
    return row


def spmm(bench, recipe):
    graph = bench.graph(recipe)
    x = input_matrix(graph["cols"], SPMM_WIDTH)
    with stored_array(bench, "features", x) as stored:
        return against_suitesparse(bench, graph, stored["name"], gb.Matrix.from_dense(x))


def unmasked(bench, recipe):
    graph = bench.graph(recipe)
    return against_suitesparse(
        bench, graph, graph["name"], to_suitesparse(bench.host_matrix(graph))
    )
