"""SpMM and SDDMM on the GPU, against cuSPARSE."""

import contextlib
from functools import partial

import numpy as np

from ..bench import assert_close
from ..graphs import KRON20, KRON22, SECOND_PHASE, input_matrix
from ..peers import check_values
from ..rows import Case, speedup
from ..subjects import Generated, Wide
from .residency import prefetch

SPMM_WIDTHS = [16, 64, 128]
SDDMM_WIDTH = 64


def cases(bench):
    subjects = [Generated(bench, KRON20), Generated(bench, KRON22)]
    subjects += [Wide(bench, "web21"), Wide(bench, "fem56")]
    target = speedup("cuSPARSE", 1)
    for subject in subjects:
        for width in SPMM_WIDTHS:
            measure = partial(spmm, bench, subject, width)
            yield Case(f"dense/spmm/{subject.name}/{width}", measure, target)
        measure = partial(sddmm, bench, subject, SDDMM_WIDTH)
        yield Case(f"dense/sddmm/{subject.name}/{SDDMM_WIDTH}", measure, target)


@contextlib.contextmanager
def stored_array(bench, name, array):
    path = bench.scratch / "array.npy"
    np.save(path, array)
    try:
        yield bench.upload(name, path)
    finally:
        bench.forget_jobs()
        bench.daemon.http.delete(f"/v1/graphs/{name}")


def time_resident(bench, job, graph, *arrays):
    for operand in (graph, *arrays):
        prefetch(bench, operand)
    return bench.time({"op": "mxm", "device": "auto", **job}, graph, "cuSPARSE")


def spmm(bench, subject, width):
    graph = subject.graph("fp32")
    with stored_array(bench, "features", input_matrix(graph["cols"], width)) as x:
        row, record = time_resident(bench, {"a": graph["name"], "b": x["name"]}, graph, x)
        best = bench.cusparse.best(subject, "spmm", width)
        for window in bench.windows_of(record).values():
            slots = (window["row"] - subject.first_id) * width + window["col"]
            wanted = bench.cusparse.values(slots[0], slots[-1] - slots[0] + 1)
            assert_close(window["value"], wanted[slots - slots[0]])
    row.peers["cuSPARSE"], row.details["cusparse"] = best["ms"], best["variant"]
    return row


def sddmm(bench, subject, width):
    graph = subject.graph("fp32")
    with (
        stored_array(bench, "left", input_matrix(graph["rows"], width)) as u,
        stored_array(bench, "right", input_matrix(graph["cols"], width, SECOND_PHASE)) as v,
    ):
        mask = {"graph": graph["name"], "structural": True}
        job = {"a": u["name"], "b": {"graph": v["name"], "transpose": True}, "mask": mask}
        row, record = time_resident(bench, job, graph, u, v)
        best = bench.cusparse.best(subject, "sddmm", width)
        check_values(bench, record, best["count"])
    row.peers["cuSPARSE"], row.details["cusparse"] = best["ms"], best["variant"]
    return row
