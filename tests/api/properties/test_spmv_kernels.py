"""spmv on rows at both sides of each boundary within and between the GPU's kernels."""

from math import inf, nan

import pytest

from .data import (
    MONOIDS,
    MULTIPLIES,
    TYPES,
    WIDER_RINGS,
    any_mask,
    from_keys,
    literal,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    undirected,
    vector,
    wheel_edges,
)

TILE = 2048
PANEL = 65536
STEP = 256
WINDOW = 65536 - STEP
MOST_STEP_ROWS = 8192

ROW_LENGTHS = {
    "one-tile": [TILE],
    "ending-on-tiles": [TILE - 1, 1, TILE, 0, TILE + 1, TILE - 1, 0],
    "across-tiles": [5, 3 * TILE + 7, 0, 1, TILE, 3],
    "warps-and-pieces": [1, 2, 3, 4, 5, 31, 32, 33, 63, 64, 65, 127, 128, 129, 255, 256, 257, 1025],
    "empty-runs": [0] * (TILE + 9) + [3, 700] + [0] * (2 * TILE + 1) + [TILE, 1] + [0] * TILE,
    "ending-on-steps": [STEP, 0, STEP - 1, 1, 0, 0, STEP + 1, STEP - 1, 8, 8, 7, 2 * STEP - 23],
    "rows-of-a-step": [1, *[STEP] * 9, 0, STEP - 1, STEP, STEP],
    "one-each": [1] * (2 * TILE + 1),
    "mesh": [3, 4, 4, 4, 5] * 205,
}
QUICK = ["across-tiles", "warps-and-pieces", "empty-runs"]


layouts = pytest.mark.parametrize("layout", ["spmv_windows", "spmv_tiles"])


def columns_for(layout, lengths):
    """So few that the rows share them, or so many that they are scattered."""
    return max(lengths) + 50 if layout == "spmv_windows" else 4 * sum(lengths)


def check_scan_then_plan(check, layout, a, x, **fields):
    check(op="spmv", a=a, x=x, **fields)
    check.ran("spmv_scan")
    check.plan(a)
    check(op="spmv", a=a, x=x, **fields)
    check.ran(layout)


@pytest.mark.parametrize(
    "rows",
    [pytest.param(key, marks=pytest.mark.kernels) if key in QUICK else key for key in ROW_LENGTHS],
)
@pytest.mark.parametrize(("type_", "iso"), [("fp32", False), ("int64", True)])
@layouts
def test_row_lengths(check, rng, layout, type_, iso, rows):
    lengths = ROW_LENGTHS[rows]
    shape = len(lengths), columns_for(layout, lengths)
    keys = rows_of_lengths(rng, lengths, shape[1])
    a = from_keys(rng, shape, keys, type_, [2] if iso else None)
    full, bitmap = (vector(rng, shape[1], type_, density=d, iso=False) for d in (1, 0.7))
    check_scan_then_plan(check, layout, a, full)

    mask = operand(vector(rng, shape[0], density=0.6, iso=False), complement=iso)
    check(op="spmv", a=a, x=full, semiring="min_plus")
    check(op="spmv", a=a, x=full, mask=mask, semiring="min_plus")
    check.ran(layout)
    check(op="spmv", a=a, x=bitmap, mask=mask, semiring="plus_minus")
    check(op="spmv", a=a, x=bitmap, semiring="lor_land")
    check.ran("spmv_scan")
    check(op="spmv", a=a, x=full, semiring="max_first", deterministic=True)
    check.ran("spmv_scan")


@pytest.mark.kernels
@pytest.mark.parametrize(("semiring", "type_"), WIDER_RINGS)
def test_rings_of_two_types_positions_and_wide_values(check, rng, semiring, type_):
    lengths = ROW_LENGTHS["across-tiles"] + ROW_LENGTHS["warps-and-pieces"]
    shape = len(lengths), max(lengths) + 50
    a = from_keys(rng, shape, rows_of_lengths(rng, lengths, shape[1]), type_)
    full, bitmap, few = (vector(rng, shape[1], type_, density=d, iso=False) for d in (1, 0.7, 1e-3))
    fields = {"op": "spmv", "a": a, "semiring": semiring, "type": type_}
    check(**fields, x=bitmap, mask=vector(rng, shape[0], density=0.6))
    check(**fields, x=few)
    check.ran("spmv_scan")
    check.plan(a)
    check(**fields, x=full)
    # The plans need an atomic, and do not know an entry's row.
    check.ran("spmv_windows" if semiring == "lor_lt" else "spmv_scan")
    check(**fields | {"a": matrix(rng, (9, 70), type_, storage="bitmap")}, x=vector(rng, 70, type_))
    check.ran("spmv_dense")


def skewed_keys(rng, shape, count):
    """Positions that crowd into a few rows and a few columns, with ids in no order."""
    rows, cols = (rng.sample(range(size), size) for size in shape)

    def crowded(indices):
        return indices[int(len(indices) * rng.random() ** 4)]

    return sorted({(crowded(rows), crowded(cols)) for _ in range(count)})


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("monoid", MONOIDS)
@layouts
def test_the_plan_serves_every_semiring_in_every_type(check, rng, layout, monoid, type_):
    lengths = [int(300 * rng.random() ** 8) for _ in range(20)] + [200, 0, 1]
    shape = len(lengths), columns_for(layout, lengths)
    keys = rows_of_lengths(rng, lengths, shape[1])
    a = from_keys(rng, shape, keys, type_, palette(type_, f"{monoid}_times"))
    check.plan(a)
    for multiply in MULTIPLIES:
        semiring = f"{monoid}_{multiply}"
        x = vector(rng, shape[1], type_, palette(type_, semiring, "b"), density=1, iso=False)
        check(op="spmv", a=a, x=x, semiring=semiring, type=type_)
        check.ran(layout)


@pytest.mark.parametrize("type_", ["fp32", "fp64"])
@pytest.mark.parametrize("monoid", ["min", "max"])
@layouts
def test_extremes_pass_over_nan_and_order_every_sign(check, rng, layout, monoid, type_):
    lengths = [1, 2, 3] * 60
    shape = len(lengths), columns_for(layout, lengths)
    a = from_keys(rng, shape, rows_of_lengths(rng, lengths, shape[1]), type_, [1, -1])
    x = vector(rng, shape[1], type_, [nan, inf, -inf, -2.5, -1, 0, 0.5, 3], density=1, iso=False)
    check_scan_then_plan(check, layout, a, x, semiring=f"{monoid}_times")


@pytest.mark.parametrize(
    ("type_", "values"),
    [pytest.param("fp32", None, marks=pytest.mark.kernels), ("fp64", None), ("int32", [3])],
)
def test_a_skewed_matrix_with_a_row_wider_than_a_panel(check, rng, type_, values):
    shape = 300, 2 * PANEL + 3000
    keys = {*skewed_keys(rng, shape, 12_000), *((7, col) for col in range(0, shape[1], 3))}
    a = from_keys(rng, shape, sorted(keys), type_, values)
    check_scan_then_plan(check, "spmv_tiles", a, vector(rng, shape[1], type_, density=1, iso=False))


@pytest.mark.kernels
@pytest.mark.parametrize(
    ("far_in_row", "layout"), [(1, "spmv_windows"), (2, "spmv_windows"), (3, "spmv_tiles")]
)
def test_columns_at_the_edge_of_a_window_and_beyond(check, rng, far_in_row, layout):
    """An eighth of the entries may be far."""
    cols = 2 * WINDOW + 99
    near = [WINDOW + col for col in range(14)]
    keys = [(0, col) for col in [*range(STEP - 1), WINDOW - 1]]
    keys += [(1, col) for col in [*range(STEP - 1), WINDOW]]
    keys += [(row, col) for row in range(2, 300) for col in [*near, *[0, cols - 1, 5][:far_in_row]]]
    a = from_keys(rng, (300, cols), sorted(keys), "fp32")
    check_scan_then_plan(check, layout, a, vector(rng, cols, "fp32", density=1, iso=False))


@pytest.mark.parametrize(
    ("rows", "layout"), [(MOST_STEP_ROWS, "spmv_windows"), (MOST_STEP_ROWS + 1, "spmv_tiles")]
)
def test_a_step_that_spans_many_empty_rows(check, rng, rows, layout):
    lengths = [0, 100, *[0] * (rows - 3), STEP - 100, 40]
    a = from_keys(rng, (len(lengths), 200), rows_of_lengths(rng, lengths, 200), "fp32")
    check_scan_then_plan(check, layout, a, vector(rng, 200, "fp32", density=1, iso=False))


@pytest.mark.parametrize("lengths", [[512] * 25, [513] * 25, [512, 0, 513, 1] * 16 + [9000, 300]])
def test_rows_at_the_cuts_between_the_cpus_parts(check, rng, lengths):
    """A row of up to 512 entries stays whole, and a longer one is cut."""
    cols = max(lengths) + 50
    a = from_keys(rng, (len(lengths), cols), rows_of_lengths(rng, lengths, cols), "fp64")
    full, bitmap = (vector(rng, cols, "fp64", density=d, iso=False) for d in (1, 0.7))
    check(op="spmv", a=a, x=bitmap, mask=any_mask(rng, (len(lengths),)))
    check.plan(a)
    check(op="spmv", a=a, x=full)


@pytest.mark.parametrize("values", [[1], None], ids=["iso", "weighted"])
def test_a_wheels_hub(check, rng, values):
    wheel = undirected(rng, 9001, wheel_edges(9000), "fp64", values)
    x = vector(rng, 9001, "fp64", density=1, iso=False)
    check_scan_then_plan(check, "spmv_windows", wheel, x, mask=any_mask(rng, (9001,)))
    check(op="spmv", a=wheel, x=literal(vector(rng, 9001, "int64", [2], density=1), "number"))


@pytest.mark.kernels
@pytest.mark.parametrize("storage", ["bitmap", "full"])
def test_dense_matrices(check, rng, storage):
    for shape in [(3, 31), (33, 32), (9, 33), (2, 1100)]:
        a = matrix(rng, shape, "fp32", storage=storage, density=0.5)
        for density in (0.7, 1):
            x = vector(rng, shape[1], "fp32", density=density)
            check(op="spmv", a=a, x=x, mask=any_mask(rng, shape[:1]), semiring="plus_minus")
    check.ran("spmv_dense")


@pytest.mark.kernels
@pytest.mark.parametrize("semiring", ["plus_minus", "any_first"])
def test_a_sparse_x_is_pushed(check, rng, semiring):
    wheel = undirected(rng, 3001, wheel_edges(3000), "int32", palette("int32", semiring))
    x = vector(rng, 3001, "int32", [2, -1], density=0.002)
    for mask in (None, operand(x, structural=True, complement=True)):
        check(op="spmv", a=wheel, x=x, mask=mask, semiring=semiring)
    check.ran("expand")
    x = literal(x, "pairs")
    x.entries = {(0,): 5} | x.entries
    check(op="spmv", a=wheel, x=x, semiring=semiring)


def test_a_graph_that_keeps_being_used_earns_a_plan(daemon, check, rng):
    a = from_keys(rng, (200, 300), skewed_keys(rng, (200, 300), 4000), "fp32")
    x = vector(rng, 300, "fp32", density=1, iso=False)
    for _ in range(4):
        check(op="spmv", a=a, x=x)
        daemon.settle()
    check.ran("spmv_scan", "spmv_windows")


@pytest.mark.parametrize("type_", ["fp32", "fp64"])
def test_deterministic_gives_the_same_bits(daemon, backend, rng, name, type_):
    """These sums are rounded, so any change in their order shows, before a plan or after."""
    recipe = {"kind": "kronecker", "scale": 13, "weights": "uniform", "type": type_}
    size = daemon.create(name, generate=recipe)["rows"]
    x = [rng.uniform(-1, 1) for _ in range(size)]
    job = {"op": "spmv", "a": name, "x": x, "device": backend, "limit": size}
    exact = {"deterministic": True, **job}
    first, first_sum = daemon.result(**exact), daemon.result(**exact, reduce="scalar")
    for _ in range(4):
        assert daemon.result(**job)["values"] == pytest.approx(first["values"], abs=1e-3)
        assert daemon.result(**exact) == first
        assert daemon.result(**exact, reduce="scalar") == first_sum
    daemon.http.delete(f"/v1/graphs/{name}").raise_for_status()
