"""Operators of one's own, against the built-in ones that mean the same."""

import contextlib
import threading
from functools import partial

import numpy as np

from ..bench import assert_close, stopwatch
from ..connection import Connection, job_request
from ..graphs import KRON18, KRON20, KRON22, Recipe
from ..rows import Case, Row, speedup
from .mxm import square_job
from .residency import prefetch
from .spmv import spmv_job

OWN_MULTIPLY = {"semiring": {"monoid": "plus", "multiply": {"expr": "x * y"}}}
OWN_BOTH = {"semiring": OWN_MULTIPLY["semiring"] | {"monoid": {"expr": "x + y", "identity": 0}}}
COMPILES = 3


def cases(bench):
    def case(name, job, own, slowdown, built_in=None):
        measure = partial(against_built_in, bench, job, own, built_in or {})
        return Case(f"expressions/{name}", measure, speedup("built-in", 1 / slowdown))

    if bench.devices:
        kron = bench.sized(KRON22).having("fp32")
        job = partial(planned_spmv, bench, kron)
        yield case(f"spmv/{kron}/multiply", job, OWN_MULTIPLY, 1.2)
        yield case(f"spmv/{kron}/monoid", job, OWN_BOTH, 1.3, {"deterministic": True})
        yield Case("expressions/compile/spmv", partial(compiling, bench, job), {"at_most": 1500})
        kron = bench.sized(KRON20).having("fp32")
        job = partial(masked_square, bench, kron)
        yield case(f"mxm/{kron}/multiply", job, OWN_MULTIPLY, 1.2)
        yield case(f"mxm/{kron}/monoid", job, OWN_BOTH, 1.3)
        yield Case("expressions/compile/mxm", partial(compiling, bench, job), {"at_most": 1500})

    for recipe in (KRON18, KRON22):
        kron = bench.sized(recipe).having("fp32")
        job = partial(spmv_job, bench, kron, device="cpu")
        yield case(f"cpu/spmv/{kron}", job, OWN_MULTIPLY, 3)
        yield case(f"cpu/spmv/{kron}/monoid", job, OWN_BOTH, 3)
        job = partial(apply_job, bench, kron)
        yield case(f"cpu/apply/{kron}", job, {"operator": {"expr": "-x"}}, 3)


def planned_spmv(bench, recipe):
    job, graph = spmv_job(bench, recipe)
    prefetch(bench, graph, components=["plan"])
    return job, graph


def masked_square(bench, recipe):
    graph = bench.graph(recipe)
    return square_job(graph, "plus_times", "gpu"), graph


def apply_job(bench, recipe):
    graph = bench.graph(recipe)
    return {"op": "apply", "a": graph["name"], "operator": "ainv", "device": "cpu"}, graph


def against_built_in(bench, make_job, own, built_in):
    job, graph = make_job()
    theirs, record = bench.time(job | built_in, graph, "")
    wanted = bench.answer_of(record)
    bench.run(job | own)  # It waits for the compiler.
    row, record = bench.time(job | own, graph, "the built-in operators")
    for got, part in zip(bench.answer_of(record), wanted, strict=True):
        assert_close(got, part)
    row.peers["built-in"] = theirs.median
    return row


@contextlib.contextmanager
def small_jobs_beside(bench):
    """Gives a list, which fills with the client's times for another client's jobs on the GPU."""
    job, _ = spmv_job(bench, Recipe("wheel", 8, "fp32"), keep=False)
    times, is_over = [], threading.Event()

    def ask():
        with contextlib.closing(Connection(bench.daemon.url)) as connection:
            while not is_over.wait(0.001):
                times.append(stopwatch(partial(connection.exchange, job_request(job)))[0])

    thread = threading.Thread(target=ask)
    thread.start()
    try:
        yield times
    finally:
        is_over.set()
        thread.join()


def compiling(bench, make_job):
    """The client's time for the first job with an expression, less that for the second."""
    job, _ = make_job()
    wanted = bench.answer_of(bench.run(job))[-1]
    times = []
    with small_jobs_beside(bench) as others:
        for _ in range(COMPILES):
            factor = bench.serial() + 2
            multiply = {"expr": f"x * y * {factor}"}
            own = job | {"semiring": {"monoid": "plus", "multiply": multiply}}
            first, second = bench.run(own), bench.run(own)
            times.append(first["wall_ms"] - second["wall_ms"])
    assert_close(bench.answer_of(second)[-1], wanted * np.float32(factor))
    details = {"other_jobs": len(others), "their_worst_ms": max(others)}
    return Row(times, "the built-in operators", details=details)
