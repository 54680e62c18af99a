"""ewise, copy and select."""

import itertools

import pytest

from .data import (
    COMPARISONS,
    FORMATS,
    HUGE,
    MULTIPLIES,
    TYPES,
    Data,
    any_mask,
    any_way_round,
    from_keys,
    matrix,
    operand,
    rows_of_lengths,
    scatter,
    vector,
)

modes = pytest.mark.parametrize("mode", ["union", "intersect"])


@pytest.mark.parametrize("type_", TYPES)
def test_every_operator_in_every_type(check, rng, type_):
    matrices = [matrix(rng, (7, 9), type_, density=0.6, iso=False) for _ in range(2)]
    vectors = [vector(rng, 40, type_, density=0.6, iso=False) for _ in range(2)]
    for operator, mode in itertools.product(MULTIPLIES, ["union", "intersect"]):
        a, b = rng.choice([matrices, vectors])
        check(op="ewise", a=a, b=b, mode=mode, operator=operator, type=type_)


@pytest.mark.parametrize("type_", TYPES)
def test_comparisons_and_fills(check, rng, type_):
    a, b = (matrix(rng, (7, 9), type_, density=0.6, iso=False) for _ in range(2))
    for operator in [*COMPARISONS, "minus", "first", "max"]:
        check(op="ewise", a=a, b=b, mode="intersect", operator=operator, type=type_)
        check(op="ewise", a=a, b=b, mode="union", operator=operator, type=type_, fill=[1, 0])


@modes
@pytest.mark.parametrize("a_format", FORMATS)
def test_every_pair_of_formats(check, rng, a_format, mode):
    for b_format, iso in itertools.product(FORMATS, [None, True]):
        shape = rng.choice([(1, 9), (9, 1), (6, 11), (12, 5)])
        a, b = (
            any_way_round(rng, matrix(rng, shape, storage=storage, iso=iso))
            for storage in (a_format, b_format)
        )
        check(op="ewise", a=a, b=b, mode=mode, operator="minus", mask=any_mask(rng, shape))


@modes
def test_vectors_of_every_density(check, rng, mode):
    vectors = [vector(rng, 200, density=density) for density in (0, 0.02, 0.5, 1)]
    for a, b in itertools.product(vectors, repeat=2):
        check(op="ewise", a=a, b=b, mode=mode, operator="minus", mask=any_mask(rng, (200,)))


@pytest.mark.kernels
@pytest.mark.parametrize("storage", FORMATS[:3])
def test_long_and_empty_rows(check, rng, storage):
    def ragged(type_):
        lengths = rng.sample([0, 0, 0, 1, 2, 31, 32, 33, 257, 1100], 10)
        keys = rows_of_lengths(rng, lengths, 1200)
        return from_keys(rng, (10, 1200), keys, type_, storage=storage)

    a, b, mask = ragged("int32"), ragged("fp32"), ragged("bool")
    for mode in ("union", "intersect"):
        check(op="ewise", a=a, b=b, mode=mode, operator="minus")
    check(op="copy", a={"graph": a, "select": {"ge": 1}, "transpose": True}, type="fp64")
    check(op="copy", a=operand(b, select="upper"), mask=operand(mask, complement=True))


def test_huge_hypersparse(check, rng):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 10)), HUGE - 1]

    def huge():
        keys = [(used[row], used[col]) for row, col in scatter(rng, (12, 12), 0.5)]
        return from_keys(rng, (HUGE, HUGE), keys, "fp32", storage="hypersparse")

    for mode, mask in [("union", operand(huge(), complement=True)), ("intersect", huge())]:
        b = any_way_round(rng, huge())
        check.store(op="ewise", a=huge(), b=b, mode=mode, operator="minus", mask=mask)
        check(op="copy", a={"graph": huge(), "select": "lower", "transpose": True}, mask=mask)


@pytest.mark.parametrize("storage", FORMATS)
def test_select_comes_before_transpose(check, rng, storage):
    for shape in [(8, 8), (3, 10), (10, 3)]:
        a = matrix(rng, shape, storage=storage)
        for select, transpose in itertools.product(["lower", "upper", "offdiag"], [False, True]):
            mask = (
                any_mask(rng, shape[::-1] if transpose else shape) if rng.random() < 0.3 else None
            )
            check(op="copy", a={"graph": a, "select": select, "transpose": transpose}, mask=mask)


@pytest.mark.parametrize("type_", TYPES)
def test_select_by_value(check, rng, type_):
    operands = [matrix(rng, (6, 7), type_, storage=storage) for storage in FORMATS]
    operands += [matrix(rng, (6, 7), type_, iso=True), vector(rng, 30, type_, iso=False)]
    for comparison, bound in itertools.product(COMPARISONS, [0, 1, 0.5, -1]):
        check(op="copy", a=operand(rng.choice(operands), select={comparison: bound}))


def test_integers_beyond_doubles_compare_exactly(check):
    a = Data((1, 3), "int64", {(0, step): 2**62 + step for step in range(3)})
    for comparison in COMPARISONS:
        check(op="copy", a=operand(a, select={comparison: 2**62 + 1}))


@pytest.mark.parametrize(
    ("source", "values"),
    [
        ("bool", [True, False]),
        ("int32", [0, -7, 2**31 - 1, 2**24 + 1]),
        ("int64", [0, -7, 2**32, 2**40 + 3, 2**63 - 1]),
        ("fp32", [0, -0.5, 2.75, 2.0**40, -(2.0**70)]),
        ("fp64", [0, 0.1, -2.75, 1e-300, 1e300, -3e9]),
    ],
    ids=TYPES,
)
def test_casts(check, rng, source, values):
    for type_ in [None, *TYPES]:
        check.store(op="copy", a=matrix(rng, (5, 6), source, values, density=0.7), type=type_)
