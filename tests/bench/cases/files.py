"""Loading a large Matrix Market file, and what a patch writes."""

import re
import shutil
import subprocess
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import scipy.io

from tests.api.harness import ROOT, answer

from ..bench import stopwatch
from ..graphs import KRON22
from ..rows import Case, Row
from .changes import PATCH_EDGES


@dataclass
class Load:
    file: Path
    graph: dict
    ms: float
    peak_bytes: int


def cases(bench):
    kron = bench.sized(KRON22)
    yield Case(f"files/load/{kron}", partial(load_time, bench, kron), {"at_most": 2500})
    yield Case(f"files/load-memory/{kron}", partial(load_memory, bench, kron), {"at_most": 4})
    for name, cost in [("time", "ms"), ("memory", "peak_bytes")]:
        yield Case(f"files/tenfold-{name}", partial(tenfold, bench, kron, cost), {"at_most": 12})
    for cost, unit, most in [("syncs", "syncs", 1), ("written", "KiB", 256)]:
        measure = partial(durable_patch, bench, kron, cost, unit)
        yield Case(f"files/durable-patch-{cost}/{kron}", measure, {"at_most": most})


def peak_bytes(daemon):
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def load(bench, recipe):
    """Exports a graph, and uploads the file to a new daemon, which shows the peak memory."""

    def measure():
        source, file = bench.graph(recipe), bench.scratch / f"{recipe}.mtx"
        bench.curl(f"{bench.daemon.url}/v1/graphs/{source['name']}/entries?format=mtx", "-o", file)
        with bench.start_daemon() as daemon:
            idle = peak_bytes(daemon)
            ms = bench.curl(f"{daemon.url}/v1/graphs/g", "-T", file, "-o", "/dev/null")
            peak = peak_bytes(daemon) - idle
            graph = answer(daemon.http.get("/v1/graphs/g"), 200)
            hubs = {"op": "spmv", "x": 1, "top": 100}
            assert graph["entries"] == source["entries"]
            assert daemon.result(a="g", **hubs) == bench.daemon.result(a=source["name"], **hubs)
        return Load(file, graph, ms, peak)

    return bench.once(("load", recipe), measure)


def load_time(bench, recipe):
    loaded = load(bench, recipe)
    scipy_ms, matrix = stopwatch(lambda: scipy.io.mmread(loaded.file).tocsr())
    assert matrix.nnz == loaded.graph["entries"]
    row = Row([loaded.ms], "the exported graph, and SciPy", peers={"SciPy": scipy_ms})
    row.details["file_bytes"] = loaded.file.stat().st_size
    return row


def load_memory(bench, recipe):
    loaded = load(bench, recipe)
    return Row([loaded.peak_bytes / loaded.graph["bytes"]], "the exported graph", "x the graph")


def tenfold(bench, recipe, cost):
    large, small = load(bench, recipe), load(bench, replace(recipe.shrunk(3), edge_factor=13))
    growth = getattr(large, cost) / getattr(small, cost)
    entries_growth = large.graph["entries"] / small.graph["entries"]
    return Row([growth * 10 / entries_growth], "the exported graph", "x")


def sync_counter(folder):
    """The environment in which a daemon adds a byte to the file `syncs` for each sync."""
    source, library = ROOT / "tests/api/service/faults.c", folder / "faults.so"
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", "-o", library, source, "-ldl"], check=True)
    return {"LD_PRELOAD": library, "FAULTS": folder}


def durable_patch_costs(bench, recipe):
    """What each of six patches does to a data directory, as seen from outside the daemon."""
    folder = bench.scratch / "durable"
    folder.mkdir()
    file, tally = folder / "data/graphs/g.snapshot", folder / "syncs"
    costs = {"syncs": [], "written": [], "ms": []}
    with bench.start_daemon("--data-dir", folder / "data", env=sync_counter(folder)) as daemon:
        rows = daemon.create("g", generate=recipe.request())["rows"]
        for seed in range(6):
            edges = np.random.default_rng(seed).integers(1, rows, (PATCH_EDGES, 2)).tolist()
            tally.write_text("")
            before = file.stat()
            ms, response = stopwatch(
                partial(daemon.http.patch, "/v1/graphs/g", json={"add": edges})
            )
            after = file.stat()
            kept_bytes = before.st_size if after.st_ino == before.st_ino else 0
            costs["written"].append((after.st_size - kept_bytes) / 1024)
            costs["syncs"].append(tally.stat().st_size)
            costs["ms"].append(ms)
        daemon.process.kill()
        daemon.process.wait()
    with bench.start_daemon("--data-dir", folder / "data") as daemon:
        restored, patched = answer(daemon.http.get("/v1/graphs/g"), 200), answer(response, 200)
        assert (restored["version"], restored["entries"]) == (7, patched["entries"])
    shutil.rmtree(folder)
    return costs


def durable_patch(bench, recipe, cost, unit):
    costs = bench.once(("durable patch", recipe), partial(durable_patch_costs, bench, recipe))
    checked = "the version and its number of entries after kill -9"
    return Row(costs[cost], checked, unit, wall_ms=float(np.median(costs["ms"])))
