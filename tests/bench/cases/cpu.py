"""The CPU back end, against SuiteSparse:GraphBLAS and SciPy on the same cores."""

from functools import partial

import graphblas as gb

from ..bench import assert_close
from ..graphs import KRON18, KRON22, input_vector
from ..peers import sum_triangle_product, time_peer, to_suitesparse
from ..rows import Case, speedup
from .mxm import kept, triangle_job

REAL_FILES = {
    "ca-HepPh": "ca-HepPh.txt.gz",
    "email-Enron": "email-Enron.txt.gz",
    "facebook": "facebook_combined.txt.gz",
    "wiki-Vote": "Wiki-Vote.txt",
    "flights": "flights-airport.csv",
    "powergrid": "out.opsahl-powergrid",
    "rome99": "rome99.gr",
    "cs-stanford": "wb-cs-stanford.mtx",
}


def cases(bench):
    kron = bench.sized(KRON18)
    graphs = {str(kron): partial(bench.graph, kron)}
    graphs |= {name: partial(bench.real_graph, file) for name, file in REAL_FILES.items()}
    for work, measure, factor in [
        ("spmv", spmv, 1),
        ("triangles", triangles, 2),
        ("kept", square, 2),
    ]:
        for name, load in graphs.items():
            target = speedup("SuiteSparse", factor)
            yield Case(f"cpu/{work}/{name}", partial(measure, bench, load), target)

    for recipe in (kron.having("fp32"), bench.sized(KRON22).having("fp32")):
        measure = partial(spmv, bench, partial(bench.graph, recipe))
        yield Case(f"cpu/spmv/{recipe}/fp32", measure, speedup("SuiteSparse", 1))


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
    graph = load()
    row, record = bench.time(triangle_job(graph, "cpu"), graph, "SuiteSparse", warm_ups=1)
    lower = to_suitesparse(bench.host_matrix(graph)).select("tril", -1).new()
    row.peers["SuiteSparse"], wanted = time_peer(partial(sum_triangle_product, lower))
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    return row


def square(bench, load):
    return kept(bench, load(), "plus_pair", "cpu")
