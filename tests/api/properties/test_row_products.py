"""mxm by rows: `method`, plain masks, `keep_per_row`, `reduce` and `deterministic`."""

import io
import math

import numpy as np
import pytest
import scipy.sparse
from harness import MEMORY, Daemon, answer

from .data import (
    FORMATS,
    HUGE,
    MASK_KINDS,
    POSITIONS,
    TYPES,
    Data,
    any_mask,
    from_keys,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    scatter,
    vector,
)
from .test_mxm import factors
from .test_mxm_kernels import algebras

METHODS = ["auto", "dot", "gustavson", "hash", "saxpy"]
ORDERS = [None, "asc", "desc"]


def has_dots(job):
    return "dot_" in job["placement"]["kernel"]


def refusal(check, **fields):
    request = check.encode(fields) | {"device": check.backend}
    return answer(check.daemon.http.post("/v1/jobs", json=request), 400, 422)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("mask_kind", [None, *MASK_KINDS])
def test_no_method_changes_the_answer(check, rng, method, mask_kind):
    for mask_format in FORMATS:
        mask = matrix(rng, (8, 11), storage=mask_format)
        mask = mask_kind and operand(mask, **MASK_KINDS[mask_kind])
        fields = factors(rng, 8, 9, 11, rng.choice(["plus_minus", "min_plus", "max_first"]))
        for more in ({}, {"reduce": "rows"}, {"reduce": "scalar"}, {"keep_per_row": 3}):
            check(op="mxm", **fields, mask=mask, method=method, **more)


@algebras
@pytest.mark.parametrize("method", ["gustavson", "hash"])
def test_short_and_long_rows(check, rng, algebra, method):
    semiring, type_ = algebra
    a_keys = rows_of_lengths(rng, [0, 1, 2, 31, 0, 33, 257, 300], 300)
    b_keys = rows_of_lengths(rng, [*rng.choices([0, 1, 3, 40], k=299), 700], 700)
    a = from_keys(rng, (8, 300), a_keys, type_, palette(type_, semiring))
    b = from_keys(rng, (300, 700), b_keys, type_, palette(type_, semiring, "b"))
    mask_keys = rows_of_lengths(rng, [5, 700, 0, 3, 9, 300, 1, 650], 700)
    mask = from_keys(rng, (8, 700), mask_keys, "bool", [True])
    fields = {"op": "mxm", "a": a, "b": b, "semiring": semiring, "type": type_, "method": method}
    can_rank = type_ != "fc64" and not semiring.startswith("any")
    for chosen in (None, mask, operand(mask, complement=True)):
        check(**fields, mask=chosen)
        check(**fields, mask=chosen, reduce="rows")
        if can_rank:
            check(**fields, mask=chosen, keep_per_row=rng.choice([1, 10, 33, 400]))


def test_a_plain_mask_goes_by_rows_only_where_that_is_less_work(check, rng):
    mask = matrix(rng, (40, 40), "bool", [True], storage="sparse", density=0.9)
    crowded = matrix(rng, (40, 40), "int64", storage="sparse", density=0.6)
    thin = from_keys(rng, (40, 40), rows_of_lengths(rng, [1] * 40, 40), "int64")
    assert has_dots(check(op="mxm", a=crowded, b=crowded, mask=mask))
    assert has_dots(check(op="mxm", a=thin, b=thin, mask=mask, method="dot"))
    assert not has_dots(check(op="mxm", a=thin, b=thin, mask=mask)) or check.daemon.ranks > 1


def test_hubs_keep_a_plain_mask_on_dots(check, rng):
    """Every row draws on the one long row, so there are far more products than the means say."""
    size = 300
    a = from_keys(rng, (size, size), [(row, 0) for row in range(size)], "int64")
    b = from_keys(rng, (size, size), [(0, col) for col in range(size)], "int64")
    mask = from_keys(rng, (size, size), rows_of_lengths(rng, [5] * size, size), "bool", [True])
    assert has_dots(check(op="mxm", a=a, b=b, mask=mask))


@pytest.mark.parametrize("type_", TYPES)
@pytest.mark.parametrize("order", ORDERS)
def test_keep_per_row(check, rng, type_, order):
    for count in (1, 2, 5, 11, 12, 2**40):
        semiring = rng.choice(["plus_times", "min_plus", "max_pair", "plus_pair", "lor_lt"])
        fields = factors(rng, 7, 9, 12, semiring, (type_, type_))
        check(op="mxm", **fields, mask=any_mask(rng, (7, 12)), keep_per_row=count, order=order)


@pytest.mark.parametrize("order", ORDERS)
def test_nan_is_kept_last(check, rng, order):
    values = [math.inf, -math.inf, 0, 2, -1]
    a, b = (matrix(rng, (9, 9), "fp64", values, storage="sparse", density=0.3) for _ in range(2))
    check(op="mxm", a=a, b=b, keep_per_row=3, order=order)


@pytest.mark.parametrize("position", POSITIONS)
def test_keeping_positions(check, rng, position):
    for monoid in ("min", "plus"):
        fields = factors(rng, 6, 7, 9, f"{monoid}_{position}")
        type_ = rng.choice(["int32", "int64"])
        check(op="mxm", **fields, type=type_, keep_per_row=2, order=rng.choice(ORDERS))


def test_keeping_ids(daemon, backend, name):
    daemon.load(name, "a m\na n\na z\nm p\nn q\nz r\n", header=False)
    job = {"op": "mxm", "a": name, "b": name, "semiring": "min_secondi", "device": backend}
    for order, want in [("desc", (["q", "r"], ["n", "z"])), ("asc", (["p", "q"], ["m", "n"]))]:
        result = daemon.result(**job, keep_per_row=2, order=order)
        assert (result["cols"], result["values"]) == want


def test_the_kept_entries_are_the_result(check, rng):
    fields = factors(rng, 9, 9, 12, types=("int64", "int64"))
    check.store(op="mxm", **fields, keep_per_row=3)
    check(op="mxm", **fields, keep_per_row=3, order="asc", top=4)
    check(op="mxm", **fields, keep_per_row=3, top_per_row=1)


@pytest.mark.parametrize("storage", FORMATS)
def test_copy_keeps_the_best_of_each_row(check, rng, storage):
    for order in ORDERS:
        a = matrix(rng, (7, 12), storage=storage, density=0.7)
        check.store(op="copy", a=a, mask=any_mask(rng, (7, 12)), keep_per_row=3, order=order)
    check(op="copy", a=vector(rng, 20, density=0.6), keep_per_row=4)


def test_keeping_never_holds_the_whole_product(backend):
    """Every spoke of a wheel reaches every other, which makes 48 MB."""
    spokes = 2000
    devices = ["--devices", "0", "--gpu-memory", "16M"] if backend == "gpu" else []
    with Daemon(*devices, "--memory", MEMORY, "--host-memory", "24M") as daemon:
        daemon.create("wheel", generate={"kind": "wheel", "spokes": spokes})
        job = {"op": "mxm", "a": "wheel", "b": "wheel", "device": backend, "limit": 2}
        assert daemon.http.post("/v1/jobs", json=job).status_code == 507
        result = daemon.result(**job, keep_per_row=1)
    assert (result["count"], result["values"]) == (spokes + 1, [spokes, 3])


def test_keeping_in_a_huge_hypersparse_product(check, rng):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 10)), HUGE - 1]
    keys = [(used[row], used[col]) for row, col in scatter(rng, (12, 12), 0.4)]
    a = from_keys(rng, (HUGE, HUGE), keys, "int64", storage="hypersparse")
    for method in METHODS:
        for mask in (None, operand(a, structural=True)):
            check(op="mxm", a=a, b=a, mask=mask, method=method, keep_per_row=2)


def sums_of_two(*columns):
    """A row of ones times these columns."""
    ones = Data((1, 2), "int64", {(0, 0): 1, (0, 1): 1}, "sparse")
    entries = {(k, j): column[k] for k in range(2) for j, column in enumerate(columns)}
    return {"op": "mxm", "a": ones, "b": Data((2, len(columns)), "int64", entries, "sparse")}


@pytest.mark.parametrize("order", ["asc", "desc"])
@pytest.mark.parametrize("too_large", [(2**62, 2**62), (2**63 - 1, 2**62), (-(2**63), -1)], ids=str)
def test_a_sum_that_wraps_is_refused_though_it_would_not_be_kept(check, order, too_large):
    job = sums_of_two((1, 2), too_large, (-3, -4))
    assert refusal(check, **job, keep_per_row=1, order=order)["code"] == "overflow"


def test_a_product_that_wraps_is_refused_though_it_would_not_be_kept(check):
    a = Data((1, 1), "int64", {(0, 0): 2**32}, "sparse")
    b = Data((1, 3), "int64", {(0, 0): 5, (0, 1): 2**32, (0, 2): 6}, "sparse")
    assert refusal(check, op="mxm", a=a, b=b, keep_per_row=1)["code"] == "overflow"


@pytest.mark.parametrize("order", ["asc", "desc"])
def test_sums_at_the_limits_are_kept(check, order):
    job = sums_of_two((2**62, 2**62 - 1), (1, 2), (-(2**62), -(2**62)))
    check(**job, keep_per_row=2, order=order)


def test_what_cannot_be_kept_is_refused(check, rng):
    a, imaginary = matrix(rng, (3, 3), "fp32"), matrix(rng, (3, 3), "fc64", storage="full")
    for fields in [
        {"op": "mxm", "a": a, "b": a, "keep_per_row": 0},
        {"op": "mxm", "a": a, "b": a, "keep_per_row": 1, "reduce": "rows"},
        {"op": "mxm", "a": a, "b": imaginary, "keep_per_row": 1},
        {"op": "copy", "a": imaginary, "keep_per_row": 1},
    ]:
        assert "keep_per_row" in refusal(check, **fields)["detail"]


def random_floats(daemon, name, size, density):
    """Sums of these depend on their order."""
    generator = np.random.default_rng(size)
    weights = scipy.sparse.random_array((size, size), density=density, rng=generator, format="csr")
    weights.data = np.exp(8 * generator.standard_normal(weights.nnz)).astype(np.float32)
    file = io.BytesIO()
    scipy.sparse.save_npz(file, weights.astype(np.float32))
    daemon.load(name, file.getvalue(), type="fp32", storage="sparse")


@pytest.mark.parametrize(
    "fields",
    [{}, {"reduce": "rows"}, {"keep_per_row": 5}, {"method": "hash"}, {"method": "dot"}],
    ids=str,
)
def test_deterministic_products_have_the_same_bits(daemon, backend, name, fields):
    random_floats(daemon, name, 700, 0.45 if fields.get("method") == "dot" else 0.06)
    job = {"op": "mxm", "a": name, "b": name, "deterministic": True, "device": backend, **fields}
    if fields.get("method") == "dot":
        job["mask"] = {"graph": name, "select": {"gt": 1000}}

    def bits():
        route = f"/v1/jobs/{daemon.job(**job, limit=0)['id']}/result"
        return daemon.http.get(route, params={"format": "npy"}).raise_for_status().content

    assert len({bits() for _ in range(4)}) == 1
    daemon.http.delete(f"/v1/graphs/{name}").raise_for_status()


def test_a_deterministic_push_has_the_same_bits(daemon, backend, name):
    random_floats(daemon, name, 2000, 0.2)
    x = {"ids": list(range(0, 2000, 40)), "values": [0.1 * n for n in range(50)]}
    job = {"op": "spmv", "a": name, "x": x, "type": "fp32", "deterministic": True, "limit": 2000}
    answers = {tuple(daemon.result(**job, device=backend)["values"]) for _ in range(4)}
    assert len(answers) == 1
    daemon.http.delete(f"/v1/graphs/{name}").raise_for_status()
