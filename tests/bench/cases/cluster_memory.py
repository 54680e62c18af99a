"""The peak memory of a cluster's largest process, as a part of that of one process."""

import re
import shutil
from functools import partial
from pathlib import Path

from tests.api.harness import answer

from ..bench import stopwatch
from ..graphs import KRON22
from ..rows import Case, NotRun, Row

PROCESSES = 4


def cases(bench):
    kron = bench.sized(KRON22)
    for origin in ("upload", "path", "generate"):
        measure = partial(peak_memory, bench, kron, origin)
        yield Case(f"cluster/peak-memory-{origin}/{kron}", measure, {"at_most": 40})


def peak_bytes(pid):
    status = Path(f"/proc/{pid}/status").read_text()
    return 1024 * int(re.search(r"VmHWM:\s*(\d+)", status)[1])


def export(bench, recipe):
    source, file = bench.graph(recipe), bench.scratch / f"{recipe}-cluster.mtx"
    bench.curl(f"{bench.daemon.url}/v1/graphs/{source['name']}/entries?format=mtx", "-o", file)
    return file


def load(bench, daemon, recipe, origin, distributed):
    if origin == "generate":
        return lambda: daemon.create("g", generate=recipe.request(), distributed=distributed)
    file = bench.once(("cluster file", recipe), partial(export, bench, recipe))
    if origin == "path":
        return lambda: daemon.create("g", path=file.name, distributed=distributed)
    url = f"{daemon.url}/v1/graphs/g?distributed={str(distributed).lower()}"
    return lambda: bench.curl(url, "-T", file, "-o", "/dev/null")


def load_and_multiply(bench, recipe, origin, processes):
    """The answer, the load's time, and each process's peak with its fixed memory included."""
    with bench.start_daemon("--import-dir", bench.scratch, processes=processes) as daemon:
        pids = [daemon.member(rank).pid for rank in range(processes)] or [daemon.process.pid]
        ms, _ = stopwatch(load(bench, daemon, recipe, origin, distributed=processes > 0))
        entries = answer(daemon.http.get("/v1/graphs/g"), 200)["entries"]
        hubs = daemon.result(op="spmv", a="g", x=1, top=100)
        return (entries, hubs), ms, [peak_bytes(pid) for pid in pids]


def peak_memory(bench, recipe, origin):
    if not shutil.which("mpirun") or not (bench.daemon.binary.parent / "mpi/module.so").exists():
        raise NotRun("a cluster needs mpirun, and the module from `make mpi-module`")
    wanted, alone_ms, (alone,) = load_and_multiply(bench, recipe, origin, 0)
    found, ms, peaks = load_and_multiply(bench, recipe, origin, PROCESSES)
    assert found == wanted
    details = {
        "one_process_bytes": alone,
        "process_bytes": peaks,
        "one_process_load_ms": alone_ms,
        "load_ms": ms,
    }
    return Row([100 * max(peaks) / alone], "one process's SpMV", "%", details=details)
