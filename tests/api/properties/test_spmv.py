"""spmv on small matrices of every kind."""

import itertools

import pytest

from .data import (
    COMPARISONS,
    FORMATS,
    HUGE,
    MASK_KINDS,
    MONOIDS,
    POSITIONS,
    SEMIRINGS,
    TYPES,
    Data,
    any_mask,
    any_way_round,
    fill,
    from_keys,
    literal,
    matrix,
    operand,
    palette,
    scatter,
    vector,
)


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_every_semiring_in_every_type(check, rng, semiring):
    for type_ in TYPES:
        rows, cols = rng.sample(range(2, 20), 2)
        a = any_way_round(rng, matrix(rng, (rows, cols), type_, density=0.4))
        check(op="spmv", a=a, x=vector(rng, cols, type_), semiring=semiring, type=type_)


@pytest.mark.parametrize("monoid", MONOIDS)
def test_comparisons(check, rng, monoid):
    for comparison, type_ in zip(COMPARISONS, [*TYPES, "fp32"], strict=True):
        a = any_way_round(rng, matrix(rng, (9, 12), type_, density=0.4))
        check(op="spmv", a=a, x=vector(rng, 12, type_), semiring=f"{monoid}_{comparison}")


@pytest.mark.parametrize("position", POSITIONS)
def test_positions(check, rng, position):
    for storage, transpose, density in itertools.product(FORMATS, [False, True], [0.02, 1]):
        a = operand(matrix(rng, (9, 70), storage=storage), transpose)
        x = vector(rng, 70, density=density)
        semiring = f"{rng.choice(['min', 'max', 'plus'])}_{position}"
        check(op="spmv", a=a, x=x, semiring=semiring, type=rng.choice(["int32", "int64"]))


@pytest.mark.parametrize("transpose", [False, True])
@pytest.mark.parametrize("iso", [False, True])
@pytest.mark.parametrize("storage", FORMATS)
def test_every_format_density_and_mask(check, rng, storage, iso, transpose):
    rows, cols = 37, 90
    a = operand(matrix(rng, (rows, cols), storage=storage, iso=iso), transpose)
    masks = [operand(vector(rng, rows), **options) for options in MASK_KINDS.values()]
    xs = [vector(rng, cols, density=density) for density in (0, 0.02, 0.6, 1)]
    for x, mask in itertools.product(xs, [None, *masks]):
        semiring = rng.choice(["plus_times", "plus_minus", "min_first", "max_second", "lor_land"])
        check(op="spmv", a=a, x=x, mask=mask, semiring=semiring)


@pytest.mark.parametrize("a_type", TYPES)
def test_mixed_types(check, rng, a_type):
    a = matrix(rng, (8, 9), a_type, iso=False)
    for x_type in TYPES:
        x = vector(rng, 9, x_type)
        check.store(op="spmv", a=a, x=x)
        check(op="spmv", a=a, x=x, type=rng.choice(TYPES))


@pytest.mark.parametrize("a_type", TYPES)
def test_numbers_written_in_the_request(check, rng, a_type):
    a = matrix(rng, (8, 9), a_type, iso=False, density=0.5)
    for x_type, values in [("int64", [-2, 3]), ("fp64", [0.5, -1.25]), ("int64", [2**33])]:
        for form, density in [("number", 1), ("array", 1), ("pairs", 0.5)]:
            x = vector(rng, 9, x_type, values, density=density, iso=form == "number")
            mask = rng.choice([None, literal(vector(rng, 8, "int64", density=0.6), "pairs")])
            check(op="spmv", a=a, x=literal(x, form), mask=mask)


@pytest.mark.parametrize("monoid", MONOIDS)
def test_reduce(check, rng, monoid):
    semiring = f"{monoid}_times"
    for type_ in TYPES:
        a = matrix(rng, (12, 7), type_, palette(type_, semiring))
        for density in (0, 0.5, 1):
            x = vector(rng, 7, type_, palette(type_, semiring), density=density)
            fields = {"a": a, "x": x, "mask": any_mask(rng, (12,)), "semiring": semiring}
            check(op="spmv", **fields, type=type_, reduce="scalar")


@pytest.mark.parametrize("storage", FORMATS)
def test_selected_operands(check, rng, storage):
    a, x = matrix(rng, (11, 11), storage=storage), vector(rng, 11, density=1, iso=False)
    for select, transpose in itertools.product(["lower", "upper", "offdiag", {"gt": 0}], [0, 1]):
        selected = {"graph": a, "select": select, "transpose": bool(transpose)}
        check(op="spmv", a=selected, x=rng.choice([x, operand(x, select={"ne": 0})]))


@pytest.mark.parametrize("shape", [(1, 1), (1, 70), (70, 1)], ids=str)
def test_one_row_or_column_or_no_entries(check, rng, shape):
    empties = [Data(shape, "fp64", {}, storage) for storage in FORMATS[:3]]
    for a in [*empties, *(matrix(rng, shape, storage=storage) for storage in FORMATS)]:
        x, mask = vector(rng, shape[1]), any_mask(rng, shape[:1])
        check(op="spmv", a=any_way_round(rng, a), x=x, mask=mask)


@pytest.mark.parametrize("transpose", [False, True])
def test_huge_hypersparse(check, rng, transpose):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 10)), HUGE - 1]
    keys = [(used[row], used[col]) for row, col in scatter(rng, (12, 12), 0.4)]
    a = operand(from_keys(rng, (HUGE, HUGE), keys, "int64", storage="hypersparse"), transpose)

    def huge():
        keys = [(index,) for index in used if rng.random() < 0.7]
        return Data((HUGE,), "int64", fill(rng, keys, palette("int64")))

    for mask in (None, huge(), operand(huge(), complement=True)):
        check(op="spmv", a=a, x=huge(), mask=mask, semiring="plus_minus")
