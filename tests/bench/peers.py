"""cuSPARSE, through cusparse_peer.cu, and SuiteSparse:GraphBLAS."""

import json
import statistics
import subprocess

import graphblas as gb
import numpy as np

from .bench import assert_close, repetitions, stopwatch
from .rows import NotRun


def time_peer(work):
    """The median time of `work`, and what it returned. A first run that is quick is left out."""
    times = []
    for _ in repetitions():
        elapsed, returned = stopwatch(work)
        times.append(elapsed)
    return statistics.median(times[1:] or times), returned


def run_gpu_peer(bench, *arguments):
    if not bench.peer:
        raise NotRun("--peer does not name the cuSPARSE program")
    command = [bench.peer.resolve(), *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def cusparse_spmv(bench, recipe):
    """cuSPARSE's time for y = A x, its y, and the number of entries in its A."""
    folder = bench.scratch / str(recipe)
    folder.mkdir(exist_ok=True)
    times = bench.once(
        folder, lambda: run_gpu_peer(bench, "spmv", recipe.kind, recipe.size, folder)
    )
    y = np.fromfile(folder / recipe.values, np.float64 if recipe.values == "fp64" else np.float32)
    return times[recipe.values], y, times["entries"]


def triangles_of(bench, recipe):
    """The right count, and who gave it."""

    def count():
        if bench.peer:
            found = run_gpu_peer(bench, "triangles", recipe.kind, recipe.size)
            return found["triangles"], "a separate GPU count"
        matrix = to_suitesparse(bench.host_matrix(bench.graph(recipe)))
        return sum_triangle_product(matrix.select("tril", -1).new()), "SuiteSparse"

    return bench.once(("triangles", recipe), count)


def to_suitesparse(matrix):
    """From SciPy. Equal values are stored once, as SuiteSparse's own users would have them."""
    iso = bool(np.all(matrix.data == 1))
    return gb.Matrix.ss.import_csr(
        nrows=matrix.shape[0],
        ncols=matrix.shape[1],
        indptr=matrix.indptr,
        col_indices=matrix.indices,
        values=matrix.data[:1] if iso else matrix.data,
        is_iso=iso,
        sorted_cols=True,
    )


def masked_square(matrix, semiring, type_):
    """C<A> = A A'"""
    product = getattr(gb.semiring, semiring)[type_.upper()](matrix @ matrix.T).new(mask=matrix.S)
    product.wait()
    return product


def sum_triangle_product(lower):
    return masked_square(lower, "plus_pair", "int64").reduce_scalar(allow_empty=False).new().value


def check_matrix(bench, record, wanted, numbered):
    """Compares a job's result with SuiteSparse's. Ids are compared where they count from 1."""
    assert record["result"]["count"] == wanted.nvals, (record["result"]["count"], wanted.nvals)
    _, cols, values = wanted.to_csr()
    for offset, window in bench.windows_of(record).items():
        part = slice(offset, offset + len(window))
        assert_close(window["value"], values[part])
        if numbered:
            assert_close(window["col"] - 1, cols[part].astype(np.int64))
