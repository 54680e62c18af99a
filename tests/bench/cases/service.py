"""Jobs as a client sees them."""

import contextlib
import json
import select
import time
from functools import partial

import numpy as np

from ..bench import assert_close, repetitions, stopwatch
from ..connection import Connection, job_request
from ..graphs import KRON22, Recipe
from ..rows import Case, Row

SPOKES = 8
CONNECTIONS = 16


def cases(bench):
    kron = bench.sized(KRON22).having("fp32")
    yield Case("service/tiny-job/latency", partial(latency, bench), {"at_most": 0.3})
    yield Case("service/tiny-job/throughput", partial(throughput, bench), {"at_least": 10_000})
    yield Case(f"service/spmv-top-10/{kron}", partial(top_ten, bench, kron), {"at_most": 2})
    yield Case(f"service/npy-vector/{kron}", partial(npy_vector, bench, kron), {"at_most": 50})


def tiny_job(bench):
    return job_request({"op": "spmv", "a": bench.graph(Recipe("wheel", SPOKES))["name"], "x": 1})


def check_tiny(bodies):
    assert all(json.loads(body)["result"]["values"] == [SPOKES] + [3] * SPOKES for body in bodies)


def latency(bench):
    request = tiny_job(bench)
    with contextlib.closing(Connection(bench.daemon.url)) as connection:
        exchanges = [stopwatch(partial(connection.exchange, request)) for _ in range(2000)]
    times, bodies = zip(*exchanges, strict=True)
    check_tiny(bodies)
    return Row(times, "a wheel's degrees")


def throughput(bench):
    request = tiny_job(bench)
    with contextlib.ExitStack() as stack:
        connections = [
            stack.enter_context(contextlib.closing(Connection(bench.daemon.url)))
            for _ in range(CONNECTIONS)
        ]
        rates = [keep_busy(connections, request, 0.3) for _ in range(3)]
    return Row(rates, "a wheel's degrees", "jobs a second")


def keep_busy(connections, request, seconds):
    """The rate of answers while each connection has one request out."""
    waiting = {connection.socket: connection for connection in connections}
    bodies = []
    start = time.perf_counter()
    for connection in connections:
        connection.send(request)
    while waiting:
        for ready in select.select(waiting, [], [])[0]:
            bodies.append(waiting[ready].receive())
            if time.perf_counter() < start + seconds:
                waiting[ready].send(request)
            else:
                del waiting[ready]
    rate = len(bodies) / (time.perf_counter() - start)
    check_tiny(bodies)
    return rate


def spmv_job(bench, recipe):
    graph = bench.graph(recipe)
    device = "gpu" if bench.devices else "cpu"
    return {"op": "spmv", "a": graph["name"], "x": bench.x_for(graph, "fp32"), "device": device}


def top_ten(bench, recipe):
    job = spmv_job(bench, recipe) | {"top": 10, "limit": 10}
    row, _ = bench.time(job, bench.graph(recipe), "the whole result, sorted", warm_ups=5)
    records = [bench.run(job) for _ in repetitions()]
    row.samples, row.wall_ms = [record["wall_ms"] for record in records], None
    y = bench.vector_of(records[-1])
    assert records[-1]["result"]["ids"] == (np.argsort(-y, kind="stable")[:10] + 1).tolist()
    return row


def npy_vector(bench, recipe):
    """Each sample fetches a new result, so it includes the copy from the device."""
    job, path = spmv_job(bench, recipe) | {"limit": 100}, bench.scratch / "vector.npy"
    times = []
    for _ in repetitions():
        record = bench.run(job)
        path.unlink(missing_ok=True)
        route = f"/v1/jobs/{record['id']}/result?format=npy"
        times.append(bench.curl(bench.daemon.url + route, "-o", path))
        inline = record["result"]
        assert_close(np.load(path)[np.array(inline["ids"]) - 1], np.array(inline["values"]))
    return Row(times, "the same result as JSON")
