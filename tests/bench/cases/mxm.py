"""Masked mxm on the GPU."""

from functools import partial

from ..graphs import GRID2D, KRON20, KRON22, KRON24, UNIFORM22, WHEEL
from ..peers import check_matrix, masked_square, time_peer, to_suitesparse, triangles_of
from ..rows import Case, speedup

TRIANGLE_MS = {KRON22: 14, KRON24: 100, UNIFORM22: 10, GRID2D: 3, WHEEL: 3}


def cases(bench):
    for full_size, limit in TRIANGLE_MS.items():
        recipe = bench.sized(full_size)
        yield Case(f"mxm/triangles/{recipe}", partial(triangles, bench, recipe), {"at_most": limit})

    kron = bench.sized(KRON20)
    for recipe, semiring, factor in [
        (kron, "plus_pair", 200),
        (kron.having("fp32"), "plus_times", 50),
    ]:
        measure = partial(kept_on_gpu, bench, recipe, semiring)
        yield Case(f"mxm/kept/{kron}/{semiring}", measure, speedup("SuiteSparse", factor))


def square_job(graph, semiring, device, **select):
    """C<A> = A A', where A is the graph as selected."""
    a = {"graph": graph["name"], **select}
    operands = {"a": a, "b": a | {"transpose": True}, "mask": a | {"structural": True}}
    return {"op": "mxm", **operands, "semiring": semiring, "device": device}


def triangle_job(graph, device):
    return square_job(graph, "plus_pair", device, select="lower") | {"reduce": "scalar"}


def triangles(bench, recipe):
    graph = bench.graph(recipe)
    wanted, counter = triangles_of(bench, recipe)
    row, record = bench.time(triangle_job(graph, "gpu"), graph, counter)
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    row.details["triangles"] = wanted
    return row


def kept_on_gpu(bench, recipe, semiring):
    return kept(bench, bench.graph(recipe), semiring, "gpu")


def kept(bench, graph, semiring, device):
    row, record = bench.time(square_job(graph, semiring, device), graph, "SuiteSparse", warm_ups=1)
    matrix = to_suitesparse(bench.host_matrix(graph))
    square = partial(masked_square, matrix, semiring, record["result"]["type"])
    row.peers["SuiteSparse"], wanted = time_peer(square)
    check_matrix(bench, record, wanted, bench.is_generated(graph))
    return row
