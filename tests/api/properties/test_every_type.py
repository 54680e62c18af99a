"""All the types and operators, drawn at random through each kind of kernel."""

import pytest

from .data import (
    ALL_MONOIDS,
    ALL_MULTIPLIES,
    ALL_TYPES,
    BITWISE,
    BITWISE_MONOIDS,
    COMPARISONS,
    QUOTIENTS,
    RANKS,
    UNSIGNED_TYPES,
    any_mask,
    any_way_round,
    matrix,
    palette,
    takes,
    vector,
)
from .default_types import input_type

METHODS = [None, None, "dot", "gustavson", "hash"]


def exact_values(type_, monoid, multiply):
    """Float quotients of these are exact, and so are their sums."""
    if multiply in QUOTIENTS and type_[0] == "f":
        return [1, 2]
    return palette(type_, f"{monoid}_{multiply}")


def oracle_has(type_, monoid, multiply):
    """Whether SuiteSparse has the operators in this type, and their answer is exact."""
    if monoid in BITWISE_MONOIDS and type_ not in UNSIGNED_TYPES:
        return False
    if type_.startswith("fc"):
        return monoid == "plus" and multiply in ("times", "rminus", "div", "rdiv", "iseq", "isne")
    return not (monoid == "times" and type_.startswith("fp"))


def draw_product(rng, a_type, b_type, monoid, multiply):
    rows, inner, cols = rng.sample(range(2, 14), 3)
    a = matrix(rng, (rows, inner), a_type, exact_values(a_type, monoid, multiply))
    values = exact_values(b_type, monoid, multiply)
    job = {"a": any_way_round(rng, a), "semiring": f"{monoid}_{multiply}"}
    if rng.random() < 0.4:
        x = vector(rng, inner, b_type, values)
        return job | {"op": "spmv", "x": x, "mask": any_mask(rng, (rows,))}
    return job | {
        "op": "mxm",
        "b": any_way_round(rng, matrix(rng, (inner, cols), b_type, values)),
        "mask": any_mask(rng, (rows, cols)),
        "method": rng.choice(METHODS),
        "reduce": rng.choice([None, None, "rows"]),
    }


@pytest.mark.parametrize("type_", ALL_TYPES)
def test_each_monoid_in_a_type(check, rng, types, type_):
    if type_ not in types:
        pytest.skip("the CUDA stand-in has no NVRTC")
    for monoid in ALL_MONOIDS:
        fitting = [m for m in ALL_MULTIPLIES if takes(type_, monoid, m)]
        fitting = [m for m in fitting if oracle_has(type_, monoid, m)]
        for multiply in rng.sample(fitting, min(len(fitting), 4 if monoid == "plus" else 1)):
            check(**draw_product(rng, type_, type_, monoid, multiply), type=type_)


@pytest.mark.parametrize("multiply", ALL_MULTIPLIES)
def test_default_types_of_products(check, rng, types, multiply):
    real = [type_ for type_ in types if type_[0] != "f" or multiply not in BITWISE]
    real = [type_ for type_ in real if not type_.startswith("fc")]
    for monoid in ("plus", "min", "lor"):
        a_type, b_type = rng.choices(real, k=2)
        if multiply in QUOTIENTS:
            a, x = matrix(rng, (5, 6), a_type, [1]), vector(rng, 6, b_type, [1])
            a = a if a_type == "bool" else matrix(rng, (5, 6), a_type, [1, 2, 4])
            check(op="spmv", a=a, x=x, semiring=f"{monoid}_{multiply}")
        elif multiply != "bshift" or monoid != "plus":
            check(**draw_product(rng, a_type, b_type, monoid, multiply))


@pytest.mark.parametrize("type_", ALL_TYPES)
def test_elementwise_operators(check, rng, type_):
    for operator in ALL_MULTIPLIES:
        if not takes(type_, None, operator) or not oracle_has(type_, "plus", operator):
            continue
        values = exact_values(type_, "plus", operator)
        a, b = (vector(rng, 30, type_, values, density=0.6) for _ in range(2))
        job = {"op": "ewise", "a": a, "b": b, "operator": operator}
        is_same = input_type(job | {"mode": "union"}, [a, b]) == type_
        job["type"] = None if is_same else type_
        if rng.random() < 0.5:
            check(**job, mode="intersect")
        elif operator in (*COMPARISONS, *RANKS, *QUOTIENTS, "bshift"):
            check(**job | {"type": type_}, mode="union", fill=[1, 1])
        else:
            check(**job, mode="union")
