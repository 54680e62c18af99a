"""mxm with dense operands: SpMM, a dense matrix times a sparse one, and SDDMM."""

import itertools

import pytest

from .data import (
    COMPARISONS,
    HUGE,
    MASK_KINDS,
    MONOIDS,
    POSITIONS,
    SEMIRINGS,
    TYPES,
    any_way_round,
    from_keys,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    scatter,
)
from .test_mxm_kernels import algebras

# Each side of a vector, a cache line and a tile, in values of 4 and of 8 bytes.
WIDTHS = [1, 2, 3, 4, 5, 7, 8, 15, 16, 17, 31, 32, 33, 63, 64, 65, 85, 128, 129]


def sparse(rng, shape, type_="fp32", semiring="plus_times", **options):
    options = {"storage": "sparse", "density": 0.4, "iso": False} | options
    return matrix(rng, shape, type_, palette(type_, semiring), **options)


def dense(rng, shape, type_="fp32", semiring="plus_times", side="b", **options):
    options = {"storage": "full", "density": 0.7, "iso": False} | options
    return matrix(rng, shape, type_, palette(type_, semiring, side), **options)


def pattern(rng, shape, **options):
    return matrix(rng, shape, "bool", [True], **{"storage": "sparse", "density": 0.4} | options)


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_every_semiring(check, rng, semiring):
    mask = pattern(rng, (7, 18))
    for type_ in rng.sample(TYPES, 2):
        b = dense(rng, (19, 18), type_, semiring)
        fields = {"op": "mxm", "b": b, "semiring": semiring, "type": type_}
        check(**fields, a=sparse(rng, (7, 19), type_, semiring))
        check(**fields, a=dense(rng, (7, 19), type_, semiring, "a"), mask=mask)
    check.ran_everywhere("spmm", "sddmm")


@pytest.mark.parametrize("multiply", [*COMPARISONS, *POSITIONS])
def test_comparisons_and_positions(check, rng, multiply):
    fields = {"op": "mxm", "semiring": f"{rng.choice(['min', 'max', 'plus'])}_{multiply}"}
    fields["type"] = "int64" if multiply in POSITIONS else "fp32"
    for storage in ("full", "bitmap"):
        b = dense(rng, (9, 6), storage=storage)
        check(**fields, a=sparse(rng, (7, 9)), b=b)
        check(**fields, a=sparse(rng, (7, 9), storage="hypersparse"), b=b)
        check(**fields, a=b, b=sparse(rng, (6, 5), density=0.8))
    check(**fields, a=dense(rng, (7, 9)), b=dense(rng, (9, 6)), mask=pattern(rng, (7, 6)))
    check.ran_everywhere("spmm", "sddmm")


@algebras
def test_widths(check, rng, algebra):
    semiring, type_ = algebra
    a, mask = sparse(rng, (6, 5), type_, semiring), pattern(rng, (4, 5))
    fields = {"op": "mxm", "semiring": semiring, "type": type_}
    for width in WIDTHS:
        b = dense(rng, (5, width), type_, semiring)
        check(**fields, a=a, b=b)
        left = dense(rng, (4, width), type_, semiring, "a")
        check(**fields, a=left, b={"graph": b, "transpose": True}, mask=mask)
    check.ran_everywhere("spmm", "sddmm")


@algebras
@pytest.mark.parametrize("storage", ["full", "bitmap"])
def test_rows_long_enough_to_be_cut(check, rng, algebra, storage):
    semiring, type_ = algebra
    lengths = [0, 255, 256, 257, 1, 0, 1024, 1025, 5000, 4999, 0, 3]
    keys = rows_of_lengths(rng, lengths, 5000)
    a = from_keys(rng, (len(lengths), 5000), keys, type_, palette(type_, semiring))
    b = dense(rng, (5000, 5), type_, semiring, storage=storage, density=0.3)
    check(op="mxm", a=a, b=b, semiring=semiring, type=type_)
    check.ran_everywhere("spmm")


@pytest.mark.parametrize("inner", [255, 256, 257, 700])
def test_long_dot_products(check, rng, inner):
    a, b = dense(rng, (3, inner)), dense(rng, (inner, 4))
    check(op="mxm", a=a, b=b, mask=pattern(rng, (3, 4), density=0.7))
    check.ran_everywhere("sddmm")


@pytest.mark.parametrize("a_format", ["sparse", "hypersparse", "bitmap", "full"])
@pytest.mark.parametrize("b_format", ["bitmap", "full"])
def test_formats_transposes_and_single_values(check, rng, a_format, b_format):
    for a_iso, b_iso, a_turned, b_turned in itertools.product([False, True], repeat=4):
        a = sparse(rng, (9, 8), "int64", storage=a_format, iso=a_iso, density=0.6)
        b = dense(rng, (8, 17), "int64", storage=b_format, iso=b_iso)
        semiring = rng.choice(["plus_times", "plus_minus", "min_plus", "plus_first"])
        check(op="mxm", a=operand(a, a_turned), b=operand(b, b_turned), semiring=semiring)
        check.ran_everywhere("spmm")


@algebras
def test_dense_times_sparse(check, rng, algebra):
    semiring, type_ = algebra
    b = matrix(rng, (9, 7), type_, palette(type_, semiring, "b"), storage="sparse", density=0.7)
    for storage, turned in itertools.product(["full", "bitmap"], [False, True]):
        a = dense(rng, (5, 9), type_, semiring, "a", storage=storage)
        check(op="mxm", a=operand(a, turned), b=b, semiring=semiring, type=type_)
        check.ran_everywhere("spmm")


@pytest.mark.parametrize("mask_kind", [None, *MASK_KINDS])
def test_masks_reductions_and_the_best_of_each_row(check, rng, mask_kind):
    a, b = sparse(rng, (9, 8)), dense(rng, (8, 6))
    mask = matrix(rng, (9, 6), density=0.7, iso=False)
    mask = mask_kind and any_way_round(rng, mask, **MASK_KINDS[mask_kind])
    for left in (a, dense(rng, (9, 8))):
        for more in ({}, {"reduce": "rows"}, {"reduce": "scalar"}, {"keep_per_row": 2}):
            monoid = rng.choice([monoid for monoid in MONOIDS if monoid not in ("any", "times")])
            check(op="mxm", a=left, b=b, mask=mask, semiring=f"{monoid}_minus", **more)
    check.ran_everywhere("spmm")


def test_a_tall_product_that_is_reduced_is_not_held_dense(check, rng):
    job = check(op="mxm", a=sparse(rng, (90, 4)), b=dense(rng, (4, 30)), reduce="rows")
    assert "spmm" not in job["placement"]["kernel"]


def test_a_huge_hypersparse_matrix_times_a_dense_one(check, rng):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 8)), HUGE - 1]
    keys = [(used[row], col) for row, col in scatter(rng, (10, 12), 0.4)]
    a = from_keys(rng, (HUGE, 12), keys, "int64", storage="hypersparse")
    for reduce in (None, "rows", "scalar"):
        check(op="mxm", a=a, b=dense(rng, (12, 5), "int64"), reduce=reduce)
    check.ran_everywhere("spmm")


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap", "full"])
def test_sddmm_under_a_mask_of_any_format(check, rng, storage):
    for a_iso, b_iso in itertools.product([False, True], repeat=2):
        a, b = dense(rng, (7, 20), iso=a_iso), dense(rng, (20, 9), iso=b_iso)
        mask = pattern(rng, (7, 9), storage=storage)
        check(op="mxm", a=any_way_round(rng, a), b=any_way_round(rng, b), mask=mask)
        check.ran_everywhere("sddmm")


@pytest.mark.parametrize("semiring", ["plus_times", "max_minus", "plus_pair"])
def test_a_dense_operand_that_lacks_whole_rows(check, rng, semiring):
    """Some rows of A meet only absent rows of B, and so have no entries."""
    keys = list(itertools.product(range(0, 12, 2), range(20)))
    b = from_keys(rng, (12, 20), keys, "fp32", storage="bitmap")
    for meets in ([(0, 1), (0, 3), (1, 0), (1, 5), (2, 2), (2, 4)], [(0, 0), (1, 2), (2, 10)]):
        check(op="mxm", a=from_keys(rng, (3, 12), meets, "fp32"), b=b, semiring=semiring)
    check.ran_everywhere("spmm")
