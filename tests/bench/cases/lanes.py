"""How soon a long job stops when it is cancelled, and what it costs a short one meanwhile."""

import time
from functools import partial

from tests.api.harness import answer

from ..bench import stopwatch
from ..graphs import KRON20, KRON22, Recipe
from ..rows import Case, NotRun, Row
from .mxm import square_job

CANCEL_AFTER_SECONDS = (0.02, 0.07, 0.2)
SHORT_JOBS = 21


def masked_product(graph):
    return square_job(graph, "plus_times", None) | {"reduce": "rows"}


def whole_product(graph):
    return {"op": "mxm", "a": graph["name"], "b": graph["name"], "reduce": "rows"}


def betweenness(graph):
    return {"op": "betweenness", "graph": graph["name"]}


def closeness(graph):
    return {"op": "closeness", "graph": graph["name"]}


def pagerank(graph):
    return {"op": "pagerank", "graph": graph["name"], "iterations": 10**9}


LONG_JOBS = {
    "masked-mxm": (KRON22.having("fp32"), masked_product),
    "mxm": (KRON20, whole_product),
    "pagerank": (KRON22, pagerank),
    "betweenness": (KRON20, betweenness),
    "closeness": (KRON20, closeness),
}


def cases(bench):
    for name, (full_size, make_job) in LONG_JOBS.items():
        recipe = bench.sized(full_size)
        for device in ("gpu", "cpu"):
            measure = partial(cancellation, bench, recipe, make_job, device)
            yield Case(f"scheduler/cancel/{name}/{recipe}/{device}", measure, {"at_most": 200})
    recipe, make_job = LONG_JOBS["mxm"]
    measure = partial(short_beside_long, bench, bench.sized(recipe), make_job)
    yield Case("scheduler/short-beside-long", measure)


def start(bench, job):
    """The route of a job that is left under way."""
    response = bench.daemon.http.post("/v1/jobs?wait=0", json=job | {"limit": 0})
    return f"/v1/jobs/{answer(response, 200, 202)['id']}"


def cancel(bench, route):
    """Returns whether the job was still under way."""
    response = bench.daemon.http.delete(route)
    return response.status_code == 200 and (
        answer(bench.daemon.http.get(route, params={"wait": 600}), 200)["state"] == "cancelled"
    )


def cancellation(bench, recipe, make_job, device):
    """The slowest of a few cancellations, at different points in the job."""
    job = make_job(bench.graph(recipe)) | {"device": device}
    times = []
    for seconds in CANCEL_AFTER_SECONDS:
        route = start(bench, job)
        time.sleep(seconds)
        ms, was_under_way = stopwatch(partial(cancel, bench, route))
        times += [ms] if was_under_way else []
    if not times:
        raise NotRun("the job ended before it could be cancelled")
    return Row([max(times)], "", details={"each_ms": times})


def short_beside_long(bench, recipe, make_job):
    small = bench.graph(Recipe("uniform", 8))
    short = {"op": "spmv", "a": small["name"], "x": 1, "device": "gpu"}
    alone, _ = bench.time(short, small, "", clock="total")
    route = start(bench, make_job(bench.graph(recipe)) | {"device": "gpu"})
    time.sleep(CANCEL_AFTER_SECONDS[1])
    times = [bench.run(short)["timing_ms"]["total"] for _ in range(SHORT_JOBS)]
    if not cancel(bench, route):
        raise NotRun("the long job ended before the short ones did")
    return Row(times, "", peers={"alone": alone.median})
