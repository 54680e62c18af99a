"""Patches in memory: alone, followed by a job, and as a stream beside jobs."""

import contextlib
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

from tests.api.harness import answer

from ..bench import stopwatch
from ..connection import Connection, body_request, job_request
from ..graphs import KRON22
from ..rows import Case, Row

PATCH_EDGES = 1000
NEW_IDS = 100
ROUNDS = 20
BATCH_EDGES = 100_000
BATCHES = 96  # Enough for the host to merge kron22 twice.
WRITERS = 4


def cases(bench):
    kron = bench.sized(KRON22)
    yield Case(f"files/patch/{kron}", partial(patch_alone, bench, kron), {"at_most": 2})
    for op, most in [("bfs", 8), ("pagerank", 30)]:
        measure = partial(patch_then_job, bench, kron, op)
        yield Case(f"files/patch-then-{op}/{kron}", measure, {"at_most": most})
    measure = partial(new_text_ids_then_bfs, bench, kron)
    yield Case(f"files/patch-text-ids-then-bfs/{kron}", measure, {"at_most": 15})
    yield Case(f"files/batches-beside-bfs/{kron}", partial(batches, bench, kron), {"at_least": 20})


def connect(bench):
    return contextlib.closing(Connection(bench.daemon.url))


def random_edges(graph, seed, count=PATCH_EDGES):
    return np.random.default_rng(seed).integers(1, graph["rows"] + 1, (count, 2))


def patch_request(graph, **body):
    return body_request("PATCH", f"/v1/graphs/{graph['name']}", json.dumps(body).encode())


def job_on(bench, graph, op):
    job = {"op": op, "graph": graph["name"], "device": "gpu" if bench.devices else "cpu"}
    if op == "pagerank":
        return job | {"type": "fp32", "iterations": 20}
    (hub,) = bench.daemon.result(op="spmv", a=graph["name"], x=1, top=1, device="cpu")["ids"]
    return job | {"source": hub}


def patch_alone(bench, recipe):
    """Adds random edges and removes them again."""
    times = []
    with bench.fresh_graph(recipe) as graph, connect(bench) as connection:
        for seed in range(ROUNDS):
            edges = random_edges(graph, seed).tolist()
            counts = []
            for change in ("add", "remove"):
                request = patch_request(graph, **{change: edges})
                ms, body = stopwatch(partial(connection.exchange, request))
                times.append(ms)
                counts.append(json.loads(body)["edges"])
            assert counts[0] - counts[1] == len({frozenset(edge) for edge in edges})
    return Row(times, "the change in the number of edges")


def time_with_job(bench, graph, job, patches):
    """As the client sees a patch and the job after it. The graph starts resident."""
    bench.run(job)
    times, records = [], []
    with connect(bench) as connection:
        for edges in patches:
            ms, body = stopwatch(partial(connection.exchange, patch_request(graph, add=edges)))
            records.append(bench.run(job))
            times.append(ms + records[-1]["wall_ms"])
            assert records[-1]["versions"] == {graph["name"]: json.loads(body)["version"]}
            assert not records[-1]["placement"]["prefetched"], "the graph was sent again"
    row = Row(times, "the CPU's answer on the last version")
    for step in ("prefetch", "plan", "compute"):
        row.details[f"{step}_ms"] = float(np.median([r["timing_ms"][step] for r in records]))
    bench.check_on_cpu(job, records[-1])
    return row


def patch_then_job(bench, recipe, op):
    with bench.fresh_graph(recipe) as graph:
        patches = [random_edges(graph, seed).tolist() for seed in range(ROUNDS)]
        return time_with_job(bench, graph, job_on(bench, graph, op), patches)


def with_new_ids(graph, seed):
    """The new ids fall anywhere among the old, so nearly every index moves."""
    edges = random_edges(graph, seed).astype(str).tolist()
    for number, edge in enumerate(edges[:NEW_IDS]):
        edge[0] += f"-{seed}-{number}"
    return edges


def new_text_ids_then_bfs(bench, recipe):
    file, route = bench.scratch / "text-ids.mtx", "/v1/graphs/text-ids"
    source = bench.graph(recipe)["name"]
    bench.curl(f"{bench.daemon.url}/v1/graphs/{source}/entries?format=mtx", "-o", file)
    graph = bench.upload("text-ids", file, "id_type=text")
    file.unlink()
    patches = [with_new_ids(graph, seed) for seed in range(ROUNDS)]
    row = time_with_job(bench, graph, job_on(bench, graph, "bfs"), patches)
    grown = answer(bench.daemon.http.get(route), 200)
    assert (grown["id_type"], grown["rows"]) == ("text", graph["rows"] + ROUNDS * NEW_IDS)
    bench.forget_jobs()
    bench.daemon.http.delete(route).raise_for_status()
    return row


def batch_request(graph, edges):
    file = io.BytesIO()
    np.save(file, np.rec.fromarrays(edges.T.astype(np.int32), names="row,col"))
    return body_request("POST", f"/v1/graphs/{graph['name']}/edges", file.getvalue())


def send_all(bench, requests):
    """Returns how many edges were new."""
    with connect(bench) as connection:
        return sum(json.loads(connection.exchange(each))["load"]["added"] for each in requests)


def search_until(bench, job, is_over):
    """Returns each search's time."""
    request, times = job_request(job | {"limit": 0, "keep": False}), []
    with connect(bench) as connection:
        while not is_over.is_set():
            times.append(stopwatch(partial(connection.exchange, request))[0])
    return times


def batches(bench, recipe):
    """Several clients send NumPy records, while another searches without a pause."""
    count = max(BATCHES >> bench.shrink, WRITERS)
    with bench.fresh_graph(recipe) as graph, ThreadPoolExecutor(WRITERS + 1) as pool:
        job, is_over = job_on(bench, graph, "bfs"), threading.Event()
        bench.run(job)
        edges = [random_edges(graph, seed, BATCH_EDGES) for seed in range(count)]
        requests = [batch_request(graph, batch) for batch in edges]
        shares = [requests[writer::WRITERS] for writer in range(WRITERS)]
        searches = pool.submit(search_until, bench, job, is_over)
        try:
            ms, added = stopwatch(lambda: sum(pool.map(partial(send_all, bench), shares)))
        finally:
            is_over.set()
        search_ms = searches.result()
        route = f"/v1/graphs/{graph['name']}"
        bench.check_on_cpu(job, bench.run(job))
        again = bench.daemon.http.patch(route, json={"add": edges[0][:PATCH_EDGES].tolist()})
        last = answer(again, 200)
        assert (last["edges"], last["load"]["added"]) == (graph["edges"] + added, 0)
    row = Row(
        [count * BATCH_EDGES / ms / 1e3],
        f"the count of edges from {WRITERS} clients, and the CPU's BFS",
        "M edges/s",
    )
    row.details = {
        "writers": WRITERS,
        "searches": len(search_ms),
        "search_ms": float(np.median(search_ms)),
    }
    return row
