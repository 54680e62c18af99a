"""SpMV from a client's array to a client's array, and what a job costs beyond its kernels."""

import contextlib
import http.client
import importlib
import io
import json
import statistics
import sys
from functools import partial
from urllib.parse import urlsplit

import numpy as np

from tests.api.harness import ROOT, answer

from ..bench import assert_close, repetitions, stopwatch
from ..connection import Connection, job_request
from ..graphs import GRID2D, KRON22, Recipe, input_vector
from ..loopback import echo_times
from ..rows import Case, Row, speedup
from .residency import prefetch
from .spmv import spmv_job

WARM_UPS = 8
SPOKES = 8
KEPT_RESULTS = 400


def cases(bench):
    kron = bench.sized(KRON22).having("fp32")
    yield Case(f"arrays/http/{kron}", partial(by_http, bench, kron), speedup("echo", 1 / 1.5))
    yield Case(f"arrays/python/{kron}", partial(by_python, bench, kron), {"at_most": 30})
    yield Case(f"arrays/python/{kron}/lead", partial(by_python, bench, kron), speedup("SciPy", 20))
    for width, limit in [(1024, 8), (128, 1)]:
        grid = bench.sized(Recipe("grid2d", width, "fp32"))
        yield Case(f"arrays/python/{grid}", partial(by_python, bench, grid), {"at_most": limit})

    yield Case("overheads/fixed-cost", partial(fixed_cost, bench), {"at_most": 0.015})
    grid = bench.sized(GRID2D).having("fp32")
    measure = partial(never_deleting, bench, grid)
    yield Case(f"overheads/results-kept/{grid}", measure, speedup("deleted", 1 / 1.05))


def planned_graph(bench, recipe):
    graph = bench.graph(recipe)
    prefetch(bench, graph, components=["plan"])
    return graph


def by_scipy(bench, graph, x):
    """Its median time, and its answer."""

    def measure():
        matrix = bench.host_matrix(graph)
        times = [stopwatch(lambda: matrix @ x)[0] for _ in repetitions()]
        return statistics.median(times), matrix @ x

    return bench.once(("SciPy", graph["name"]), measure)


def time_product(bench, graph, x, multiply):
    for _ in range(WARM_UPS):
        multiply()
    bench.daemon.settle()
    times = [stopwatch(multiply)[0] for _ in repetitions()]
    scipy_ms, y = by_scipy(bench, graph, x)
    assert_close(multiply(), y)
    echo_ms = statistics.median(echo_times(x.tobytes()))
    return Row(times, "SciPy", peers={"echo": echo_ms, "SciPy": scipy_ms})


def by_http(bench, recipe):
    graph = planned_graph(bench, recipe)
    x = input_vector(graph["cols"], recipe.values)
    file = io.BytesIO()
    np.save(file, x)
    body = file.getvalue()
    buffer = bytearray(len(body))
    with contextlib.closing(http.client.HTTPConnection(urlsplit(bench.daemon.url).netloc)) as plain:

        def multiply():
            plain.request("POST", f"/v1/graphs/{graph['name']}/multiply", body)
            reply = plain.getresponse()
            assert reply.status == 200, reply.read()
            size = reply.readinto(buffer)
            return np.frombuffer(buffer, x.dtype, graph["rows"], size - x.itemsize * graph["rows"])

        return time_product(bench, graph, x, multiply)


def by_python(bench, recipe):
    graph = planned_graph(bench, recipe)
    x = input_vector(graph["cols"], recipe.values)
    sys.path.insert(0, str(ROOT / "clients" / "python"))
    with importlib.import_module("sparsed").Client(bench.daemon.url) as client:
        resident = client.graph(graph["name"])
        return time_product(bench, graph, x, lambda: resident @ x)


def fixed_cost(bench):
    """An SpMV on nine vertices, where the kernels have next to nothing to do."""
    job, graph = spmv_job(bench, Recipe("wheel", SPOKES, "fp32"))
    row, record = bench.time(job, graph, "SciPy", warm_ups=20)
    x = input_vector(graph["cols"], "fp32")
    assert_close(bench.vector_of(record), bench.host_matrix(graph) @ x)
    return row


def evictions(bench):
    return answer(bench.daemon.http.get("/v1/devices"), 200)["devices"][0]["evictions"]


def never_deleting(bench, recipe):
    job, graph = spmv_job(bench, recipe)
    planned_graph(bench, recipe)
    deleting, record = bench.time(job, graph, "")
    wanted = bench.vector_of(record)
    request = job_request(job | {"limit": 0})
    evictions_before = evictions(bench)
    with contextlib.closing(Connection(bench.daemon.url)) as connection:
        exchanges = [stopwatch(partial(connection.exchange, request)) for _ in range(KEPT_RESULTS)]
        records = [json.loads(body) for _, body in exchanges]
        assert_close(bench.vector_of(records[-1]), wanted)
        for record in records:
            connection.forget(record["id"])
    return Row(
        [record["timing_ms"]["compute"] for record in records],
        "the same job",
        peers={"deleted": deleting.median},
        wall_ms=statistics.median(ms for ms, _ in exchanges),
        details={
            "deleted_wall_ms": deleting.wall_ms,
            "evictions": evictions(bench) - evictions_before,
        },
    )
