"""mxm on small matrices of every kind."""

import itertools
import math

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
    from_keys,
    matrix,
    operand,
    palette,
    scatter,
    undirected,
)


def sizes(rng):
    return rng.sample(range(2, 15), 3)


def factors(rng, rows, inner, cols, semiring="plus_times", types=(None, None)):
    """The fields `a`, `b` and `semiring`, in any formats and either way round."""
    a_type, b_type = (type_ or rng.choice(TYPES) for type_ in types)
    a = matrix(rng, (rows, inner), a_type, palette(a_type, semiring, "a"))
    b = matrix(rng, (inner, cols), b_type, palette(b_type, semiring, "b"))
    return {"a": any_way_round(rng, a), "b": any_way_round(rng, b), "semiring": semiring}


@pytest.mark.parametrize("semiring", SEMIRINGS)
def test_every_semiring_in_every_type(check, rng, semiring):
    rows, inner, cols = sizes(rng)
    mask = matrix(rng, (rows, cols), density=0.7, iso=False)
    for type_ in TYPES:
        a, b = (
            matrix(rng, shape, type_, iso=False, density=0.4)
            for shape in [(rows, inner), (inner, cols)]
        )
        for chosen in (mask, None):
            check(op="mxm", a=a, b=b, mask=chosen, semiring=semiring, type=type_)


@pytest.mark.parametrize("monoid", MONOIDS)
def test_comparisons(check, rng, monoid):
    for comparison, type_ in zip(COMPARISONS, [*TYPES, "fp32"], strict=True):
        fields = factors(rng, 6, 7, 5, types=(type_, type_))
        fields["semiring"] = f"{monoid}_{comparison}"
        check(op="mxm", **fields, mask=any_mask(rng, (6, 5)))


@pytest.mark.parametrize("position", POSITIONS)
def test_positions(check, rng, position):
    for reduce in [None] * 8 + ["rows", "scalar"] * 3:
        fields = factors(rng, 6, 7, 5, f"{rng.choice(['min', 'max', 'plus'])}_{position}")
        check(op="mxm", **fields, mask=any_mask(rng, (6, 5)), reduce=reduce, type="int64")


@pytest.mark.parametrize("semiring", ["plus_times", "plus_minus", "times_first", "lor_ne"])
def test_complex_values(check, rng, semiring):
    for other in ["fc64", "fc64", *TYPES]:
        fields = factors(rng, 6, 7, 5, semiring, ("fc64", other))
        reduce = rng.choice([None, None, "rows", "scalar"])
        check(op="mxm", **fields, mask=any_mask(rng, (6, 5)), reduce=reduce)


@pytest.mark.parametrize("mask_kind", MASK_KINDS)
@pytest.mark.parametrize("mask_format", FORMATS)
def test_every_format_as_operand_and_mask(check, rng, mask_format, mask_kind):
    rows, inner, cols = sizes(rng)
    lefts = [matrix(rng, (rows, inner), storage=storage) for storage in FORMATS]
    rights = [matrix(rng, (inner, cols), storage=storage) for storage in FORMATS]
    masks = [matrix(rng, (rows, cols), storage=mask_format, iso=iso) for iso in (False, True)]
    for a, b in itertools.product(lefts, rights):
        mask = operand(rng.choice(masks), **MASK_KINDS[mask_kind])
        semiring = rng.choice(["plus_times", "plus_minus", "min_first", "max_second"])
        check(op="mxm", a=a, b=b, mask=mask, semiring=semiring)


@pytest.mark.parametrize("storage", FORMATS)
@pytest.mark.parametrize("multiply", ["minus", "first", "second"])
def test_transposes_keep_the_operands_in_order(check, rng, storage, multiply):
    rows, inner, cols = sizes(rng)
    both_ways = [
        [operand(data), operand(data, transpose=True)]
        for shape in [(rows, inner), (inner, cols), (rows, cols)]
        for data in [matrix(rng, shape, "int64", storage=storage, iso=False, density=0.5)]
    ]
    both_ways[2].append(None)
    for a, b, mask in itertools.product(*both_ways):
        check(op="mxm", a=a, b=b, mask=mask, semiring=f"plus_{multiply}")


@pytest.mark.parametrize("a_type", TYPES)
def test_mixed_types(check, rng, a_type):
    for b_type in TYPES:
        fields = factors(rng, 6, 7, 5, types=(a_type, b_type))
        check.store(op="mxm", **fields, mask=any_mask(rng, (6, 5)))
        check.store(op="mxm", **fields, type=rng.choice(TYPES))


@pytest.mark.parametrize("monoid", MONOIDS)
@pytest.mark.parametrize("reduce", ["scalar", "rows"])
def test_reduce(check, rng, reduce, monoid):
    for type_ in TYPES:
        rows, inner, cols = sizes(rng)
        semiring = f"{monoid}_{rng.choice(['times', 'first', 'pair', 'max'])}"
        fields = factors(rng, rows, inner, cols, semiring, (type_, type_))
        for mask in (matrix(rng, (rows, cols), iso=False), any_mask(rng, (rows, cols))):
            check(op="mxm", **fields, mask=mask, reduce=reduce, type=type_)


@pytest.mark.parametrize("monoid", MONOIDS)
def test_reducing_nothing_gives_the_identity(check, rng, monoid):
    a, empty = matrix(rng, (4, 4), storage="full"), Data((4, 4), "bool", {})
    for type_, (b, mask) in zip(TYPES * 2, itertools.cycle([(a, empty), (empty, None)])):
        fields = {"a": a, "b": b, "mask": mask, "semiring": f"{monoid}_times", "type": type_}
        check(op="mxm", **fields, reduce="scalar")


@pytest.mark.parametrize("shape", [(1, 1, 1), (1, 9, 1), (1, 9, 7), (7, 9, 1), (9, 1, 7)], ids=str)
def test_one_row_or_column(check, rng, shape):
    for reduce in (None, None, None, "rows", "scalar"):
        mask = any_mask(rng, (shape[0], shape[2]))
        check(op="mxm", **factors(rng, *shape), mask=mask, reduce=reduce)


@pytest.mark.parametrize("storage", FORMATS[:3])
@pytest.mark.parametrize("size", [0, 5])
def test_no_entries(check, rng, storage, size):
    empty = Data((size, size), "fp32", {}, storage)
    some = matrix(rng, (size, size), storage="full" if size else "sparse")
    masks = [None, some, empty, operand(empty, complement=True)]
    for (a, b), mask in itertools.product([(empty, some), (some, empty), (some, some)], masks):
        check(op="mxm", a=a, b=b, mask=mask, reduce=rng.choice([None, None, "rows", "scalar"]))


@pytest.mark.parametrize("mask_kind", [None, *MASK_KINDS])
def test_huge_hypersparse(check, rng, mask_kind):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 10)), HUGE - 1]

    def huge():
        keys = [(used[row], used[col]) for row, col in scatter(rng, (12, 12), 0.4)]
        return from_keys(rng, (HUGE, HUGE), keys, "int64", storage="hypersparse")

    for reduce in (None, None, "rows", "scalar"):
        mask = mask_kind and any_way_round(rng, huge(), **MASK_KINDS[mask_kind])
        a, b = any_way_round(rng, huge()), any_way_round(rng, huge())
        check(op="mxm", a=a, b=b, mask=mask, semiring="plus_minus", reduce=reduce)


@pytest.mark.parametrize("seed", range(6))
def test_one_graph_selected_as_every_operand(check, rng, seed):
    """Most of these look like the triangle product, which may be reordered, and are not it."""
    edges = scatter(rng, (14, 14), 0.4)
    type_, values = [("bool", [True]), ("int64", [3]), ("fp64", palette("fp64"))][seed % 3]
    graph = undirected(rng, 14, edges, type_, values)
    if seed >= 3:
        graph = from_keys(rng, (14, 14), edges, type_, values)

    def selected(**options):
        select = rng.choice(["lower", "lower", "upper", "offdiag", None, {"gt": 0}])
        options |= {"select": select} if select else {}
        return {"graph": graph, "transpose": rng.random() < 0.5, **options}

    for _ in range(25):
        check(
            op="mxm",
            a=selected(),
            b=selected(),
            mask=selected(structural=rng.random() < 0.5, complement=rng.random() < 0.15),
            semiring=rng.choice(["plus_pair", "plus_pair", "plus_times", "max_pair", "plus_plus"]),
            reduce=rng.choice(["scalar", "scalar", "scalar", "rows", None]),
        )


@pytest.mark.parametrize(
    ("type_", "values", "semirings"),
    [
        ("int32", [2**31 - 1, -(2**31), 65537, -1], ["plus_times", "times_plus", "min_minus"]),
        ("int64", [2**63 - 1, -(2**63), 2**53 + 1, -1], ["plus_times", "times_plus", "max_minus"]),
        ("fp32", [math.inf, -math.inf, 0, 2], ["plus_times", "min_max", "max_min"]),
        ("fp64", [math.inf, 1e300, 0, 2], ["min_plus", "min_first", "max_times"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_integers_wrap_and_floats_reach_infinity(check, rng, type_, values, semirings):
    a, b = (matrix(rng, (9, 9), type_, values, iso=False, density=0.4) for _ in range(2))
    for semiring, mask in itertools.product(semirings, [None, matrix(rng, (9, 9), "bool", [True])]):
        check(op="mxm", a=a, b=b, mask=mask, semiring=semiring, type=type_)
