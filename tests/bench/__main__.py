"""Runs the benchmark. Each row is printed and saved as it finishes; a failure ends only its row."""

import argparse
import contextlib
import dataclasses
import json
import os
import re
import sys
import tempfile
import time
import traceback
from pathlib import Path

import graphblas as gb
import networkx as nx
import numpy as np
import scipy

from tests.api.harness import BINARY, Daemon

from .bench import Bench
from .cases import (
    algorithms,
    alignment,
    arrays,
    changes,
    cluster_memory,
    columnar,
    cpu,
    csv_tables,
    dense,
    devices,
    expressions,
    files,
    frontier,
    groups,
    lanes,
    mxm,
    networkx,
    programs,
    project,
    questions,
    ranking,
    residency,
    routes,
    scheduler,
    service,
    spgemm,
    spmv,
    streaming,
)
from .rows import NotRun, describe_peers, describe_target, figure

# The peer needs the most memory for the first of these, when the daemon holds the least.
GPU_MODULES = [spgemm, mxm, dense, spmv, arrays, alignment, residency, algorithms, programs]
GPU_MODULES += [scheduler, lanes]
CPU_MODULES = [
    expressions,
    frontier,
    service,
    questions,
    files,
    changes,
    columnar,
    csv_tables,
    project,
    cpu,
    networkx,
]
CPU_MODULES += [groups, ranking, routes, cluster_memory]


def parse_options():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("--only", default="", metavar="PATTERN", help="run the rows that this regex finds")
    add("--skip", metavar="PATTERN", help="leave out the rows that this regex finds")
    add("--list", action="store_true", help="name the rows and stop")
    add("--output", type=Path, default=Path("build/bench.json"))
    add("--peer", type=Path, help="the program built from cusparse_peer.cu")
    add("--against", type=Path, metavar="BINARY", help="another build, to take turns as a peer")
    add("--devices", default="all", help="the daemon's --devices")
    add("--corpus", type=Path, default=os.environ.get("SPARSED_CORPUS") or None)
    add("--shrink", type=int, help="halve the graphs this often (default 0, or 4 with no GPU)")
    return parser.parse_args()


def describe_machine(bench):
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    suitesparse = ".".join(map(str, gb.ss.about["library_version"]))
    parts = [device["name"] for device in bench.devices]
    parts.append(f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else 'a CPU'}")
    return (
        f"{', '.join(parts)}; SuiteSparse:GraphBLAS {suitesparse}, SciPy {scipy.__version__}, "
        f"NetworkX {nx.__version__}"
    )


def measure(bench, case):
    try:
        row = case.measure()
    except NotRun as reason:
        return {"not_run": str(reason)}
    except Exception as error:
        traceback.print_exc(limit=-2)
        return {"error": f"{type(error).__name__}: {error}"[:500]}
    recorded = dataclasses.asdict(row)
    low, high = np.percentile(recorded.pop("samples"), [10, 90]).tolist()
    recorded |= {"median": row.median, "low": low, "high": high, "runs": len(row.samples)}
    # The targets are for the graphs at full size.
    return recorded | {"target": None if bench.shrink else case.target}


def summary(row):
    if "median" not in row:
        return f"FAILED: {row['error']}" if "error" in row else f"not run: {row['not_run']}"
    cold = " ".join(f"{step} {figure(ms)}" for step, ms in row["cold_ms"].items() if ms)
    parts = [f"{figure(row['median'])} {row['unit']}", describe_peers(row), describe_target(row)]
    return " | ".join(filter(None, [*parts, cold, row["details"].get("kernel")]))


def chosen_cases(bench, options):
    for module in [streaming, devices, *(GPU_MODULES if bench.devices else []), *CPU_MODULES]:
        for case in module.cases(bench):
            skipped = options.skip and re.search(options.skip, case.name)
            if re.search(options.only, case.name) and not skipped:
                yield case


@contextlib.contextmanager
def open_bench(options, scratch, binary):
    flags = ["--devices", options.devices, "--memory", "device", "--log-level", "warning"]
    with (
        Daemon(*flags, binary=binary, timeout=600) as daemon,
        contextlib.closing(Bench(daemon, options, scratch)) as bench,
    ):
        yield bench


def run_on_one_daemon(options, scratch, rows):
    """Measures the rows that are left. Returns False if one of them broke the daemon."""
    with contextlib.ExitStack() as stack:
        bench = stack.enter_context(open_bench(options, scratch, BINARY))
        daemon, rivals = bench.daemon, {}
        if options.against:
            other = stack.enter_context(open_bench(options, scratch, options.against.resolve()))
            rivals = {case.name: case for case in chosen_cases(other, options)}
        machine = describe_machine(bench)
        print(machine, flush=True)
        for case in chosen_cases(bench, options):
            if options.list:
                print(case.name)
            if options.list or case.name in rows:
                continue
            start = time.perf_counter()
            row = measure(bench, case) | {"machine": machine}
            if rivals and "median" in row:
                theirs = measure(other, rivals[case.name])
                row["peers"] |= {"the other build": theirs["median"]} if "median" in theirs else {}
            rows[case.name] = row | {"seconds": round(time.perf_counter() - start, 2)}
            print(f"{case.name:40} {summary(row)} [{rows[case.name]['seconds']} s]", flush=True)
            options.output.write_text(json.dumps(rows, indent=1) + "\n")
            if "error" in row and not is_ready(daemon):
                print(f"Starting again, after this log:\n{daemon.log[-2000:]}", flush=True)
                daemon.stop()
                return False
    return True


def is_ready(daemon):
    return daemon.process.poll() is None and daemon.http.get("/readyz").is_success


def main():
    options = parse_options()
    options.output.parent.mkdir(parents=True, exist_ok=True)
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        while not run_on_one_daemon(options, Path(scratch), rows):
            pass
    failed = [name for name, row in rows.items() if "error" in row]
    if failed:
        sys.exit(f"These rows failed: {', '.join(failed)}")
    if not rows and not options.list:
        sys.exit("No row was chosen; --list names them.")


main()
