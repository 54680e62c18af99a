"""A*A with no mask on the GPU, against cuSPARSE."""

from functools import partial

import numpy as np

from ..bench import assert_close
from ..graphs import KRON20, Recipe
from ..peers import check_values
from ..rows import Case, Row
from ..subjects import Generated
from .residency import prefetch

LIMITS_MS = {
    Recipe("kronecker", 15): 12,
    Recipe("uniform", 20, edge_factor=8): 10,
    Recipe("grid3d", 128): 1.8,
    Recipe("grid2d", 2048): 1.3,
}
KEPT = 10
CHECKED_ROWS = 40


def cases(bench):
    for recipe, limit in LIMITS_MS.items():
        subject = Generated(bench, recipe)
        yield Case(f"spgemm/{subject.name}", partial(square, bench, subject), {"at_most": limit})
    kron = bench.sized(KRON20).having("fp32")
    yield Case(f"spgemm/{kron}/best-{KEPT}", partial(best_of_rows, bench, kron), {"at_most": 2000})


def square(bench, subject):
    graph = subject.graph("fp32")
    prefetch(bench, graph)
    job = {"op": "mxm", "a": graph["name"], "b": graph["name"], "device": "auto"}
    row, record = bench.time(job, graph, "cuSPARSE")
    best = bench.cusparse.best(subject, "spgemm")
    check_values(bench, record, best["count"])
    row.peers["cuSPARSE"], row.details["cusparse"] = best["ms"], best["variant"]
    return row


def best_of_rows(bench, recipe):
    """On a daemon that may use 4 GiB of the card."""
    flags = ["--devices", "0", "--memory", "device", "--gpu-memory", "4G"]
    with bench.start_daemon(*flags) as daemon:
        daemon.create("a", generate=recipe.request())
        job = {"op": "mxm", "a": "a", "b": "a", "keep_per_row": KEPT, "limit": 0}
        records = [daemon.job(**job) for _ in range(2)]
        path = bench.scratch / "best.npy"
        bench.curl(f"{daemon.url}/v1/jobs/{records[-1]['id']}/result?format=npy", "-o", path)

    kept = np.load(path)
    matrix = bench.host_matrix(bench.graph(recipe)).astype(np.float64)
    lengths = np.diff(matrix.indptr)
    some = np.random.default_rng(1).choice(np.flatnonzero(lengths), CHECKED_ROWS)
    for row in [lengths.argmax(), *some]:
        whole = matrix[[row]] @ matrix
        got = kept[kept["row"] == row + 1]
        assert_close(np.sort(got["value"]), np.sort(whole.data)[-KEPT:])
        assert_close(got["value"], whole.toarray()[0, got["col"] - 1])
    placement = records[-1]["placement"]
    details = {"kernel": placement["kernel"], "chose": placement["backend"]}
    return Row([records[-1]["timing_ms"]["compute"]], "SciPy, on some rows", details=details)
