"""Which entries a job shows, what it stores, and how operands are matched by id."""

import itertools

import pytest

from .data import (
    FORMATS,
    TYPES,
    Data,
    any_mask,
    fill,
    from_keys,
    literal,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    scatter,
    vector,
)


@pytest.mark.parametrize("type_", TYPES)
def test_top_breaks_ties_by_id(check, rng, type_):
    operands = [matrix(rng, (9, 8), type_, storage=storage) for storage in FORMATS]
    operands += [vector(rng, 60, type_, density=density) for density in (0, 0.05, 0.6, 1)]
    for a, order in itertools.product(operands, ["asc", "desc"]):
        check(op="copy", a=a, top=rng.choice([1, 2, 7, 500]), order=order)


@pytest.mark.parametrize("storage", FORMATS)
def test_options_combine(check, rng, storage):
    a = matrix(rng, (12, 10), storage=storage, iso=False, density=0.6)
    options = itertools.product([None, [11, 0, 5, 6]], [None, 1, 3], [None, 5], [None, 4])
    for vertices, top_per_row, top, limit in options:
        order = rng.choice([None, "asc"]) if top or top_per_row else None
        chosen = {"vertices": vertices, "top_per_row": top_per_row, "top": top, "limit": limit}
        check(op="copy", a=a, **chosen, order=order)


def test_options_apply_to_products(check, rng):
    for _ in range(6):
        a, x = matrix(rng, (15, 15), iso=False), vector(rng, 15)
        vertices = rng.choice([None, rng.sample(range(15), 6)])
        check(op="spmv", a=a, x=x, mask=any_mask(rng, (15,)), vertices=vertices, top=4)
        check(op="mxm", a=a, b=a, mask=any_mask(rng, (15, 15)), vertices=vertices, top_per_row=2)
        check(op="mxm", a=a, b=a, reduce="rows", vertices=vertices, limit=rng.choice([0, 3]))


@pytest.mark.parametrize(
    ("type_", "values"),
    [
        pytest.param("fp32", [step / 8 for step in range(-900, 900)], marks=pytest.mark.kernels),
        ("fp64", [0.0, -0.0, 1e-300, -1e300, 1 + 2**-52, 1]),
        ("int64", [-(2**63), 2**63 - 1, 2**63 - 2, 0, -1]),
        ("int32", [4]),
    ],
    ids=["distinct", "close", "extreme", "iso"],
)
def test_the_best_of_many(check, rng, type_, values):
    keys = rows_of_lengths(rng, [0, 1, 32, 33, 0, 1025, 4500, 2], 5000)
    a = from_keys(rng, (8, 5000), keys, type_, values)
    for top, order in [(1, "desc"), (10, "asc"), (33, "desc"), (1500, "desc")]:
        check(op="copy", a=a, top=top, order=order, limit=2000)
    for top_per_row, order in [(1, "asc"), (33, "desc")]:
        check(op="copy", a=a, top_per_row=top_per_row, order=order)


@pytest.mark.parametrize("seed", range(4))
def test_stored_results_feed_later_jobs(check, rng, seed):
    a = matrix(rng, (10, 10), "int64", storage=FORMATS[seed], iso=False, density=0.3)
    square = check.store(op="mxm", a=a, b=a, mask=any_mask(rng, (10, 10)), top=2)
    total = check.store(op="ewise", a=square, b=operand(a, True), mode="union", operator="minus")
    sums = check.store(op="mxm", a=total, b=a, mask=square, reduce="rows")
    y = check.store(op="spmv", a=total, x=sums, limit=1)
    check(op="spmv", a=square, x=y, mask=operand(sums, complement=True))


def on_vertices(rng, vertices, type_="int64"):
    """An edge list in which exactly these of 30 vertices appear."""
    keys = {(vertices[u], vertices[v]) for u, v in scatter(rng, (len(vertices),) * 2, 0.3)}
    keys |= set(itertools.pairwise(vertices))
    return from_keys(rng, (30, 30), sorted(keys), type_, storage=rng.choice(FORMATS[:3]))


@pytest.mark.parametrize("naming", ["gaps", "text"])
@pytest.mark.parametrize("seed", range(4))
def test_operands_are_matched_by_id(check, rng, naming, seed):
    check.naming = naming
    shared = rng.sample(range(30), 10)
    others = [vertex for vertex in range(30) if vertex not in shared]
    a, b = (on_vertices(rng, shared + rng.sample(others, 8)) for _ in range(2))
    mask = operand(on_vertices(rng, shared), complement=seed % 2 == 1)
    x = Data((30,), "int64", fill(rng, [(vertex,) for vertex in shared], palette("int64")))

    for chosen in (None, mask):
        check.store(op="mxm", a=a, b={"graph": b, "transpose": seed > 1}, mask=chosen)
        check(op="ewise", a=a, b=b, mode="union", operator="minus", mask=chosen)
        check(op="ewise", a=a, b=b, mode="intersect", operator="minus", mask=chosen)
    check(op="copy", a=a, mask=mask, vertices=shared[:4])
    check(op="spmv", a=b, x=literal(x, "pairs"), mask=operand(x, complement=seed % 2 == 0))
    y, z = (check.store(op="spmv", a=graph, x=x) for graph in (a, b))
    check(op="ewise", a=y, b=z, mode="union", operator="minus")
