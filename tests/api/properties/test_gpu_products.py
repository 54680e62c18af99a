"""Products by rows, with dense operands and under selective masks, at the GPU kernels' limits."""

import io

import numpy as np
import pytest
import scipy.sparse
from harness import MEMORY, Daemon

from .data import (
    WIDER_RINGS,
    from_keys,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    undirected,
    vector,
    wheel_edges,
)

SORTED_CAPACITIES = [16 << size_class for size_class in range(9)]
WINDOW_COLUMNS = 1 << 17
ROUND_ENTRIES = 512
TASK_TERMS = 1 << 19
PIECE_ENTRIES = 512
SHORT_ROW = 128
SELECTIVE = 16

ALGEBRAS = [("plus_times", "fp32"), ("plus_minus", "int32"), ("min_plus", "fp64"), *WIDER_RINGS]
algebras = pytest.mark.parametrize(
    "algebra",
    [pytest.param(ALGEBRAS[0], marks=pytest.mark.kernels), *ALGEBRAS[1:]],
    ids="-".join,
)


def operands(rng, algebra, a_keys, b_keys, shape):
    """The fields of a product of (rows x inner) and (inner x cols)."""
    semiring, type_ = algebra
    rows, inner, cols = shape
    a = from_keys(rng, (rows, inner), a_keys, type_, palette(type_, semiring))
    b = from_keys(rng, (inner, cols), b_keys, type_, palette(type_, semiring, "b"))
    return {"op": "mxm", "a": a, "b": b, "semiring": semiring, "type": type_}


def with_terms(rng, algebra, counts, cols):
    """A product whose rows have exactly these numbers of terms, many of them in one column."""
    crowded = rng.sample(range(cols), min(cols, 600))
    lengths = [0, 0, *[1] * 16, *[16] * 300]
    b_keys = [
        (row, col) for row, length in enumerate(lengths) for col in rng.sample(crowded, length)
    ]
    a_keys = [
        (row, k)
        for row, count in enumerate(counts)
        for k in [
            0,
            *rng.sample(range(2, 18), count % 16),
            *rng.sample(range(18, 318), count // 16),
        ]
    ]
    return operands(rng, algebra, a_keys, b_keys, (len(counts), len(lengths), cols))


def accumulators(algebra, *kernels):
    return ["expand"] if algebra[1] == "fc64" else kernels


@algebras
@pytest.mark.parametrize(
    "cols", [20, 900, 2**21 - 1], ids=["long-runs", "narrow-keys", "wide-keys"]
)
def test_rows_at_each_capacity_of_the_sort(check, rng, algebra, cols):
    counts = [0, 1, *(most + more for most in SORTED_CAPACITIES for more in (-1, 0, 1))]
    check(**with_terms(rng, algebra, counts, cols), method="hash")
    check.ran(*accumulators(algebra, "rows_sorted", "rows_window"))


@algebras
@pytest.mark.parametrize("method", ["hash", "gustavson"])
def test_masks_and_reductions_by_rows(check, rng, algebra, method):
    job = with_terms(rng, algebra, [3, 0, 40, 700, 17], 70) | {"method": method}
    for storage, complement in [("sparse", False), ("hypersparse", True), ("bitmap", True)]:
        data = matrix(rng, (5, 70), storage=storage, density=0.5)
        mask = operand(data, structural=True, complement=complement)
        check(**job, mask=mask)
        check.ran(*accumulators(algebra, "rows_sorted" if method == "hash" else "rows_window"))
        check(**job, mask=mask, reduce=rng.choice(["rows", "scalar"]))
        check.ran("rows_reduce")


@algebras
def test_rows_of_several_rounds(check, rng, algebra):
    lengths = [ROUND_ENTRIES - 1, ROUND_ENTRIES, ROUND_ENTRIES + 1, 2 * ROUND_ENTRIES + 9]
    inner = max(lengths) + 5
    b_keys = rows_of_lengths(rng, rng.choices([0, 1, 2, 40], k=inner), 90)
    a_keys = rows_of_lengths(rng, lengths, inner)
    check(**operands(rng, algebra, a_keys, b_keys, (4, inner, 90)), method="gustavson")
    check.ran(*accumulators(algebra, "rows_window"))


@algebras
def test_rows_of_several_windows_and_more_entries_than_cells(check, rng, algebra):
    edges = [0, 31, 32, WINDOW_COLUMNS - 1, WINDOW_COLUMNS, 4 * WINDOW_COLUMNS + 6]
    b_keys = {(k, col) for k in (0, 1) for col in edges}
    b_keys |= {(2, col) for col in rng.sample(range(5, 70_000), 30_000)}
    b_keys |= {(3, col) for col in rng.sample(range(2 * WINDOW_COLUMNS), 900)}
    a_keys = [(0, 0), (0, 1), (1, 1), (1, 2), (1, 3), (2, 3)]
    shape = 3, 4, max(edges) + 1
    check(**operands(rng, algebra, a_keys, sorted(b_keys), shape), method="gustavson")
    check.ran(*accumulators(algebra, "rows_window"))


@pytest.mark.kernels
def test_a_row_that_is_divided_among_blocks(check, rng):
    inner, length = 66, TASK_TERMS // 64
    a_keys = rows_of_lengths(rng, [64, 65, 1], inner)
    b_keys = rows_of_lengths(rng, [length] * inner, 9000)
    check(**operands(rng, ALGEBRAS[0], a_keys, b_keys, (3, inner, 9000)))
    check.ran("rows_window")


@pytest.mark.kernels
def test_long_rows_that_are_thinly_spread_are_expanded(check, rng):
    cols = 2_000_000_000
    b_keys = rows_of_lengths(rng, [2500, 2500], cols)
    check(**operands(rng, ALGEBRAS[0], [(0, 0), (0, 1), (1, 1)], b_keys, (2, 2, cols)))
    check.ran("expand")


@pytest.mark.parametrize(
    ("type_", "values"),
    [
        pytest.param("fp32", [step / 8 for step in range(-900, 900)], marks=pytest.mark.kernels),
        ("int64", [-(2**63), 2**63 - 1, 0, 1, 2, 300]),
        ("int32", [7]),
    ],
    ids=["spread", "tied", "iso"],
)
def test_the_best_of_short_and_long_rows(check, rng, type_, values):
    lengths = [0, 1, 32, 33, SHORT_ROW, SHORT_ROW + 1, 255, 256, 257, 2048, 2049, 5000]
    keys = rows_of_lengths(rng, lengths, 5000)
    a = from_keys(rng, (len(lengths), 5000), keys, type_, values)
    for count in (1, 10, 256, 257):
        check(op="copy", a=a, keep_per_row=count, order=rng.choice(["asc", "desc"]))


@pytest.mark.parametrize("fields", [{}, {"keep_per_row": 3}, {"deterministic": True}], ids=str)
def test_a_product_in_many_batches(backend, fields):
    """The terms take many times the scratch that this budget allows. Their sums are exact."""
    random = np.random.default_rng(1)
    a, b = (
        scipy.sparse.random_array(shape, density=0.5, rng=random, format="csr").sign()
        for shape in [(6000, 16), (16, 48)]
    )
    devices = ["--devices", "0", "--gpu-memory", "16M"] if backend == "gpu" else []
    with Daemon(*devices, "--memory", MEMORY) as daemon:
        for name, operand_ in [("a", a), ("b", b)]:
            file = io.BytesIO()
            scipy.sparse.save_npz(file, operand_ * 0.5)
            daemon.load(name, file.getvalue())
        job = {"op": "mxm", "a": "a", "b": "b", "device": backend, **fields}
        reply = daemon.http.post("/v1/jobs?format=npz", json=job)
        assert reply.status_code == 200, reply.text
    wanted = (a @ b).toarray() / 4
    if "keep_per_row" in fields:
        np.put_along_axis(wanted, np.argsort(-wanted, kind="stable")[:, 3:], 0, axis=1)
    assert np.array_equal(scipy.sparse.load_npz(io.BytesIO(reply.content)).toarray(), wanted)


PIECE_LENGTHS = [0, 1, 7, 8, 9, 65, PIECE_ENTRIES, PIECE_ENTRIES + 1, 0, 2 * PIECE_ENTRIES + 1]


@algebras
@pytest.mark.parametrize("storage", ["full", "bitmap"])
def test_spmm_by_packs_panels_and_pieces(check, rng, algebra, storage):
    semiring, type_ = algebra
    shape = len(PIECE_LENGTHS), max(PIECE_LENGTHS) + 3
    a = from_keys(rng, shape, rows_of_lengths(rng, PIECE_LENGTHS, shape[1]), type_)
    for width in (3, 4, 33, 36):
        b = matrix(rng, (shape[1], width), type_, storage=storage, density=0.7, iso=False)
        check(op="mxm", a=a, b=b, semiring=semiring, type=type_)
        check.ran("spmm")


@algebras
def test_sddmm_by_packs_and_pieces(check, rng, algebra):
    semiring, type_ = algebra
    shape = len(PIECE_LENGTHS), max(PIECE_LENGTHS) + 3
    mask = from_keys(rng, shape, rows_of_lengths(rng, PIECE_LENGTHS, shape[1]), "bool", [True])
    for inner in (1, 4, 33, 36):
        a, b = (
            matrix(rng, sides, type_, storage="full", iso=False)
            for sides in [(shape[0], inner), (inner, shape[1])]
        )
        check(op="mxm", a=a, b=b, mask=mask, semiring=semiring, type=type_)
        check.ran("sddmm")


@pytest.mark.parametrize(("inner", "kernel"), [(2048, "sddmm"), (2049, "dot_dense")])
def test_the_longest_sampled_dot_product(check, rng, inner, kernel):
    a, b = (matrix(rng, sides, "fp32", storage="full") for sides in [(2, inner), (inner, 3)])
    check(op="mxm", a=a, b=b, mask=from_keys(rng, (2, 3), [(0, 1), (1, 0)], "bool", [True]))
    check.ran(kernel)


@algebras
@pytest.mark.parametrize("complement", [False, True])
def test_spmv_under_a_selective_mask(check, rng, algebra, complement):
    semiring, type_ = algebra
    allowed = len(PIECE_LENGTHS)
    lengths = [*PIECE_LENGTHS, PIECE_ENTRIES + 5, *[2] * (allowed * (SELECTIVE - 1) - 1)]
    shape = len(lengths), max(lengths) + 3
    a = from_keys(rng, shape, rows_of_lengths(rng, lengths, shape[1]), type_)
    for count, kernel in [(allowed, "spmv_masked"), (allowed + 1, "spmv_scan")]:
        mask = vector(rng, shape[0], "bool", [True], density=1)
        mask.entries = {key: True for key in mask.entries if (key[0] < count) != complement}
        for density in (1, 0.3):
            x = vector(rng, shape[1], type_, density=density)
            masked = operand(mask, complement=complement)
            check(op="spmv", a=a, x=x, mask=masked, semiring=semiring, type=type_)
            check.ran(kernel)


@pytest.mark.kernels
@pytest.mark.parametrize("semiring", ["plus_times", "plus_minus", "min_first"])
def test_a_symmetric_product_is_mirrored_only_where_the_multiply_commutes(check, rng, semiring):
    edges = [
        *wheel_edges(200),
        (7, 7),
        *((rng.randrange(20), rng.randrange(201)) for _ in range(1500)),
    ]
    graph = undirected(rng, 201, edges, "fp32", palette("fp32"))
    mask = operand(graph, structural=True)
    check(op="mxm", a=graph, b=graph, mask=mask, semiring=semiring, method="dot")
    check.ran("dot_hashed_row")
