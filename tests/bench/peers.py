"""SuiteSparse:GraphBLAS, and the checks of a result against a peer's."""

import statistics

import graphblas as gb
import numpy as np

from .bench import assert_close, repetitions, stopwatch


def time_peer(work):
    """The median time of `work`, and what it returned. A first run that is quick is left out."""
    times = []
    for _ in repetitions():
        elapsed, returned = stopwatch(work)
        times.append(elapsed)
    return statistics.median(times[1:] or times), returned


def triangles_of(bench, recipe):
    """The right count, and who gave it."""

    def count():
        if bench.peer:
            found = bench.cusparse.ask("triangles", recipe.kind, recipe.size, recipe.edge_factor)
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


def check_values(bench, record, count):
    """Compares a job's result with cuSPARSE's last, which has `count` entries."""
    assert record["result"]["count"] == count, (record["result"]["count"], count)
    for offset, window in bench.windows_of(record).items():
        assert_close(window["value"], bench.cusparse.values(offset, len(window)))
