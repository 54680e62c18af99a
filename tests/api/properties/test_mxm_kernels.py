"""mxm on rows at both sides of each boundary between the GPU's kernels."""

import io
import math

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from .data import (
    TYPES,
    WIDER_RINGS,
    from_keys,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    undirected,
    wheel_edges,
)

SHORT_ROW = 32
LOPSIDED = 8
SHARED_ROW = 64
HASHED_ROW = 1024
HUB_DEGREE = 64

# One of each sort: the hot pairs, operands that must not be swapped, and monoids that stop early.
ALGEBRAS = [
    ("plus_minus", "int32"),
    ("plus_pair", "int64"),
    *WIDER_RINGS,
    ("plus_times", "fp32"),
    ("min_plus", "fp64"),
    ("max_first", "int64"),
    ("plus_second", "fp64"),
    ("times_times", "fp32"),
    ("any_minus", "int32"),
    ("lor_land", "bool"),
    ("land_lor", "bool"),
    ("lxor_pair", "bool"),
]
algebras = pytest.mark.parametrize(
    "algebra",
    [
        pytest.param(pair, id="-".join(pair), marks=[pytest.mark.kernels] if number < 5 else [])
        for number, pair in enumerate(ALGEBRAS)
    ],
)

BUCKETS = {
    "dot_short": [(1, 1), (1, SHORT_ROW), (SHORT_ROW, 2), (31, 31), (SHORT_ROW, SHORT_ROW)],
    "dot_search": [(1, 33), (4, 33), (5, 5 * LOPSIDED), (33, 33 * LOPSIDED), (2, 600), (70, 600)],
    "dot_merge": [(32, 33), (5, 5 * LOPSIDED - 1), (33, 33 * LOPSIDED - 1), (63, 64), (513, 600)],
}


def check_product(check, rng, algebra, a_keys, b_keys, mask_keys, inner):
    """C<mask> = A B', whole and reduced both ways. With no mask keys there is no mask."""
    semiring, type_ = algebra
    rows, cols = (max(key[0] for key in keys) + 2 for keys in (a_keys, b_keys))
    storage = rng.choice(["sparse", "hypersparse"])
    a = from_keys(rng, (rows, inner), a_keys, type_, palette(type_, semiring), storage=storage)
    b = from_keys(rng, (cols, inner), b_keys, type_, palette(type_, semiring, "b"))
    mask = mask_keys and from_keys(rng, (rows, cols), mask_keys, "bool", [True], storage=storage)
    fields = {"a": a, "b": {"graph": b, "transpose": True}, "mask": mask, "semiring": semiring}
    for reduce in (None, "rows", "scalar"):
        check(op="mxm", **fields, type=type_, reduce=reduce, method="dot")


@algebras
@pytest.mark.parametrize("kernel", BUCKETS)
def test_buckets(check, rng, kernel, algebra):
    pairs = [*BUCKETS[kernel], *(pair[::-1] for pair in BUCKETS[kernel]), (0, 40), (40, 0), (1, 1)]
    inner = max(map(max, pairs)) * 3 // 2
    a, b = (rows_of_lengths(rng, lengths, inner) for lengths in zip(*pairs, strict=True))
    check_product(check, rng, algebra, a, b, [(row, row) for row in range(len(pairs))], inner)
    check.ran(kernel)


@algebras
@pytest.mark.parametrize("shared_by", ["row", "column"])
def test_shared_rows(check, rng, shared_by, algebra):
    hubs = rows_of_lengths(rng, [SHARED_ROW - 1, SHARED_ROW, HASHED_ROW, HASHED_ROW + 1], 3000)
    others = rows_of_lengths(rng, rng.choices([0, 1, 2, 5, 31, 33, 70], k=150), 3000)
    mask = [(hub, other) for hub in range(4) for other in range(149) if rng.random() < 0.9]
    if shared_by == "row":
        check_product(check, rng, algebra, hubs, others, mask, 3000)
    else:
        check_product(check, rng, algebra, others, hubs, [key[::-1] for key in mask], 3000)
    check.ran("dot_hashed_row", "dot_shared_row")


@algebras
def test_a_shared_row_wider_than_one_window(check, rng, algebra):
    inner = 3 * 2**20 + 5
    edges = [window * 2**19 + step for window in range(1, 7) for step in (-1, 0, 1)]
    columns = sorted({0, inner - 1, *edges, *rng.sample(range(inner), 3000)})
    hub = [(0, col) for col in columns if col in edges or rng.random() < 0.8]
    others = [
        (row, col)
        for row in range(100)
        for col in {*rng.sample(columns, 12), *rng.sample(edges, 2)}
    ]
    check_product(check, rng, algebra, hub, others, [(0, row) for row in range(100)], inner)
    check.ran("dot_shared_row")


@pytest.mark.parametrize("sharers", [1023, 1024, 1025, 4100])
@pytest.mark.parametrize(
    ("length", "kernel"), [(100, "dot_hashed_row"), (HASHED_ROW + 1, "dot_shared_row")]
)
def test_a_row_shared_by_more_entries_than_one_task_takes(check, rng, length, kernel, sharers):
    hub = rows_of_lengths(rng, [length], 2 * length)
    others = rows_of_lengths(rng, rng.choices([1, 2, 3], k=sharers), 2 * length)
    mask = [(0, row) for row in range(sharers)]
    check_product(check, rng, ALGEBRAS[0], hub, others, mask, 2 * length)
    check.ran(kernel)


@algebras
def test_dense_operands(check, rng, algebra):
    semiring, type_ = algebra
    mask = matrix(rng, (5, 6), "bool", [True], storage="sparse", density=0.7)
    for a_format, b_format, inner in [
        ("sparse", "bitmap", 100),
        ("bitmap", "hypersparse", 33),
        ("full", "sparse", 300),
        ("bitmap", "full", 32),
    ]:
        a = matrix(rng, (5, inner), type_, palette(type_, semiring), storage=a_format, density=0.5)
        b = matrix(rng, (inner, 6), type_, palette(type_, semiring, "b"), storage=b_format)
        reduce = rng.choice([None, None, "rows", "scalar"])
        check(op="mxm", a=a, b=b, mask=mask, semiring=semiring, type=type_, reduce=reduce)
    check.ran("dot_dense")


@algebras
def test_rows_of_many_products_with_no_mask(check, rng, algebra):
    a = rows_of_lengths(rng, [0, 1, 31, 0, 0, 33, 120, 2], 120)
    b = rows_of_lengths(rng, [*rng.choices([0, 1, 3, 40], k=200), 120], 120)
    check_product(check, rng, algebra, a, b, None, 120)
    check.ran("expand" if algebra[1] == "fc64" else "rows_sorted")


@pytest.mark.parametrize("type_", TYPES[1::2])
def test_every_bucket_at_once_on_a_skewed_graph(check, rng, type_):
    size = 600
    lengths = [min(size, int(rng.paretovariate(0.7)) - 1) for _ in range(size)]
    a = from_keys(rng, (size, size), rows_of_lengths(rng, lengths, size), type_)
    for b in (a, {"graph": a, "transpose": True}):
        for reduce in (None, "rows", "scalar"):
            check(op="mxm", a=a, b=b, mask=a, semiring="plus_minus", reduce=reduce)
    check(op="mxm", a=a, b=a, mask=operand(a, complement=True), reduce="rows")
    check.ran("dot_short", "dot_hashed_row", "rows_reduce")


def test_a_wheels_hub(check, rng):
    wheel = undirected(rng, 3001, wheel_edges(3000), "fp32", palette("fp32"))
    for semiring in ("plus_pair", "plus_minus"):
        check(op="mxm", a=wheel, b=wheel, mask=operand(wheel, structural=True), semiring=semiring)


def triangle_product(graph, select="lower", **mask_options):
    half = {"graph": graph, "select": select}
    b, mask = half | {"transpose": True}, half | mask_options
    return {"op": "mxm", "a": half, "b": b, "mask": mask, "reduce": "scalar"}


def clique_edges(vertices):
    return [(u, v) for u in vertices for v in vertices if u > v]


@pytest.mark.kernels
def test_triangles_among_hubs_and_short_rows(check, rng):
    """Cliques whose degrees straddle the hubs' threshold, with stray edges and loops."""
    vertices = rng.sample(range(500), 500)
    edges = [(u, u) for u in vertices[::9]]
    for size in (HUB_DEGREE, HUB_DEGREE + 1, HUB_DEGREE + 2, 4, 34, 100):
        edges += clique_edges([vertices.pop() for _ in range(size)])
    edges += [(u, rng.randrange(500)) for u in vertices for _ in range(3)]
    check(**triangle_product(undirected(rng, 500, edges)), semiring="plus_pair")
    check.ran("triangles_short", "triangles_hub")


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap"])
@pytest.mark.parametrize("select", ["lower", "upper"])
def test_triangle_products_in_every_type(check, rng, select, storage):
    edges = wheel_edges(90) + [tuple(rng.sample(range(95), 2)) for _ in range(400)]
    for type_ in TYPES:
        graph = undirected(rng, 100, edges, type_, [True if type_ == "bool" else 3], storage)
        for semiring in ("plus_pair", "plus_times", "plus_minus", "lxor_pair"):
            check(**triangle_product(graph, select), semiring=semiring, type=type_)


def test_a_weighted_triangle_product_is_not_reordered(check, rng):
    """Which two sides of a triangle are multiplied depends on the order of the vertices."""
    edges = wheel_edges(80) + clique_edges(range(70, 81))
    graph = undirected(rng, 81, edges, "int64", range(4))

    def reordered(**fields):
        return "triangles" in check(**fields)["placement"]["kernel"]

    assert not reordered(**triangle_product(graph, structural=True), semiring="plus_times")
    assert not reordered(**triangle_product(graph, structural=True), semiring="plus_first")
    assert not reordered(**triangle_product(graph), semiring="plus_pair")
    assert reordered(**triangle_product(graph, structural=True), semiring="plus_pair")


def test_triangles_of_more_hubs_than_16_bits_can_rank(daemon, backend, name):
    """A ring on which each vertex is joined to the next `reach`, with its ids shuffled."""
    size, reach = 2**16 + 3001, HUB_DEGREE // 2 + 1
    ring = np.arange(size).repeat(reach)
    ahead = (ring + np.tile(np.arange(1, reach + 1), size)) % size
    shuffled = np.random.default_rng(1).permutation(size)
    edges = scipy.sparse.coo_array((np.ones(len(ring)), (shuffled[ring], shuffled[ahead])))
    file = io.BytesIO()
    scipy.io.mmwrite(file, edges, field="pattern", symmetry="general")
    daemon.load(name, file.getvalue(), directed=False)
    job = daemon.job(**triangle_product(name), semiring="plus_pair", device=backend)
    daemon.http.delete(f"/v1/graphs/{name}").raise_for_status()
    assert job["result"]["value"] == size * math.comb(reach, 2)
    assert backend == "cpu" or "triangles_hub" in job["placement"]["kernel"].split("+")
