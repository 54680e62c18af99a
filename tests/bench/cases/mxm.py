"""Masked mxm on the GPU."""

from functools import partial

from ..graphs import GRID2D, KRON20, KRON22, KRON24, UNIFORM22, WHEEL
from ..peers import triangles_of
from ..rows import Case

TRIANGLE_MS = {KRON22: 14, KRON24: 100, UNIFORM22: 10, GRID2D: 3, WHEEL: 3}


def cases(bench):
    for full_size, limit in TRIANGLE_MS.items():
        recipe = bench.sized(full_size)
        yield Case(f"mxm/triangles/{recipe}", partial(triangles, bench, recipe), {"at_most": limit})

    kron = bench.sized(KRON22)
    yield Case(f"mxm/by-rows/{kron}", partial(by_rows, bench, kron), {"at_most": 30})
    kron = bench.sized(KRON20)
    for recipe, semiring, limit in [
        (kron, "plus_pair", 15),
        (kron.having("fp32"), "plus_times", 40),
    ]:
        measure = partial(kept, bench, recipe, semiring)
        yield Case(f"mxm/kept/{kron}/{semiring}", measure, {"at_most": limit})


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


def by_rows(bench, recipe):
    graph = bench.graph(recipe)
    wanted, counter = triangles_of(bench, recipe)
    row, record = bench.time(triangle_job(graph, "auto") | {"reduce": "rows"}, graph, counter)
    total = bench.vector_of(record).sum()
    assert total == wanted, f"the rows add up to {total}, not {wanted}"
    return row


def kept(bench, recipe, semiring):
    graph = bench.graph(recipe)
    job = square_job(graph, semiring, "auto")
    row, record = bench.time(job, graph, "the CPU back end", warm_ups=2)
    bench.check_on_cpu(job, record)
    return row
