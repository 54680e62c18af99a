"""Every monoid, multiply and type, and operators of one's own, in each of the GPU's product
kernels. The CPU back end gives the answers, and the other tests hold that to SuiteSparse."""

import io
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import numpy as np
import pytest
import scipy.sparse
from harness import answer, is_stand_in

from .data import COMPARISONS, MULTIPLIES, POSITIONS

pytestmark = pytest.mark.kernels

# One row for each way of intersecting two, and enough short ones to be worth sharing the others.
ROW_LENGTHS = [1500, 200, 50, 50, 3, *[20] * 35]
ROWS = len(ROW_LENGTHS)
INNER = 1800
SCATTERED = 12_000
VALUES = [-3, -1, 0, 1, 1, 2, 3, 5, 100]
FULL_VALUES = [value for value in VALUES if value != 0]

INTEGER_MULTIPLIES = [
    *MULTIPLIES,
    *COMPARISONS,
    *(f"is{comparison}" for comparison in COMPARISONS),
    *("rminus", "div", "rdiv", "pow", "lxor", "bor", "band", "bxor", "bxnor", "bshift"),
]
BIT_MONOIDS = ["bor", "band", "bxor", "bxnor"]
RARE_INTEGERS = ["int8", "int16", "uint8", "uint16", "uint32", "uint64"]

# Every sum is exact in any order: integers wrap, and floats hold small whole numbers.
RINGS_OF_TYPE = {
    "bool": ["lor_land", "land_lor", "lxor_land", "eq_lxor", "any_pair"],
    "int32": [f"plus_{multiply}" for multiply in INTEGER_MULTIPLIES[::2]],
    "int64": [f"plus_{multiply}" for multiply in INTEGER_MULTIPLIES[1::2] + POSITIONS],
    "fp32": ["plus_times", "min_plus", "max_rminus"],
    "fp64": ["plus_times", "min_div", "eq_lt"],
    "fc32": ["plus_times", "plus_minus"],
    "fc64": ["plus_times"],
} | {
    type_: ["plus_times", "min_plus", "max_minus", "times_bor", f"{monoid}_bxor"]
    for type_, monoid in zip(RARE_INTEGERS, cycle(BIT_MONOIDS))
}

PATH = {"record": [["dist", "fp64"], ["hops", "int32"], ["via", "int32"]]}
SOFT_MAX = {"expr": "max(x, y) + log1p(exp(-abs(x - y)))", "identity": "-Infinity"}
PLANS = {"spmv_windows", "spmv_tiles"}
ATOMICS = PLANS | {"rows_sorted", "rows_window"}

# The job's fields, and the kernels that cannot take them.
OWN_RINGS = {
    "multiply": (
        {
            "semiring": {"monoid": "plus", "multiply": {"expr": "x * y - bias * x"}},
            "type": "fp32",
            "args": {"bias": 2},
        },
        set(),
    ),
    "positions-and-one-operand": (
        {
            "semiring": {"monoid": "max", "multiply": {"expr": "(y * k + 3 * i - j) % 1000"}},
            "type": "int16",
        },
        PLANS,
    ),
    "monoid": (
        {"semiring": {"monoid": SOFT_MAX, "multiply": "plus"}, "type": "fp64"},
        set(),
    ),
    "both-with-a-terminal": (
        {
            "semiring": {
                "monoid": {"expr": "min(x, y)", "identity": 255, "terminal": 0},
                "multiply": {"expr": "x - 2 * y + 7"},
            },
            "type": "uint8",
        },
        set(),
    ),
    "record": (
        {
            "semiring": {
                "monoid": {"min_by": ["dist", "hops", "via"]},
                "multiply": {"expr": "{dist: x - y, hops: i + 2 * j, via: k}"},
            },
            "type": PATH,
        },
        ATOMICS,
    ),
}


class Shapes:
    """Small operands that between them reach every product kernel."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.rng = np.random.default_rng(1)
        a, b = self.skewed("a"), self.skewed("b")
        b = {"graph": b, "transpose": True}
        mask = {"graph": self.sparse("mask", [ROWS - 1] * ROWS, ROWS), "structural": True}
        masked = {"mask": mask, "method": "dot"}
        thin = self.sparse("thin", [3] * INNER, 100)
        wide, narrow = self.full("wide", INNER, 8), self.full("narrow", INNER, 3)
        x = self.vector("x", INNER)
        some = {"ids": list(range(0, INNER, 2)), "values": self.values(INNER // 2).tolist()}
        local = self.planned(self.skewed("local"))
        scattered = self.planned(self.sparse("scattered", ROW_LENGTHS, SCATTERED))
        dots = {"dot_shared_row", "dot_hashed_row", "dot_short", "dot_search", "dot_merge"}
        left, right = self.full("left", ROWS, 24), self.full("right", 24, ROWS)
        self.jobs = [
            ({"spmv_scan"}, spmv(a, x, deterministic=True)),
            ({"spmv_scan"}, spmv(a, some)),
            ({"spmv_windows"}, spmv(local, x)),
            ({"spmv_tiles"}, spmv(scattered, self.vector("long", SCATTERED))),
            ({"spmv_masked"}, spmv(a, x, mask={"ids": [0, 7], "values": [1, 1]})),
            ({"spmv_dense"}, spmv(left, self.vector("short", 24))),
            (dots, mxm(a, b, **masked)),
            (dots, mxm(a, b, **masked, reduce="rows")),
            (dots, mxm(a, b, **masked, reduce="scalar")),
            ({"dot_dense"}, mxm(self.sparse("few", [9] * ROWS, 24), right, **masked)),
            ({"sddmm"}, mxm(left, right, **masked)),
            ({"spmm"}, mxm(a, wide)),
            ({"spmm"}, mxm(a, narrow)),
            ({"rows_sorted", "rows_window"}, mxm(a, thin)),
            ({"rows_reduce"}, mxm(a, thin, reduce="rows")),
            ({"expand"}, mxm(self.sparse("row", [300], INNER), thin)),
        ]
        self.a, self.x = a, x

    def values(self, shape, choices=VALUES):
        return self.rng.choice(choices, shape).astype(np.int32)

    def load(self, name, save, data, **options):
        file = io.BytesIO()
        save(file, data)
        return self.daemon.load(f"rings-{name}", file.getvalue(), replace=True, **options)["name"]

    def from_rows(self, name, rows, cols):
        indices = np.concatenate([np.sort(row) for row in rows])
        offsets = np.cumsum([0, *map(len, rows)])
        matrix = scipy.sparse.csr_array(
            (self.values(len(indices)), indices, offsets), shape=(len(rows), cols)
        )
        return self.load(name, scipy.sparse.save_npz, matrix, zeros="keep", storage="sparse")

    def sparse(self, name, lengths, cols):
        rows = [self.rng.choice(cols, length, replace=False) for length in lengths]
        return self.from_rows(name, rows, cols)

    def skewed(self, name):
        """Its rows crowd into the first columns, so that even short ones meet."""
        rows = [self.rng.choice(n + n // 5 + 40, n, replace=False) for n in ROW_LENGTHS[1:]]
        return self.from_rows(name, [self.rng.choice(INNER, 1500, replace=False), *rows], INNER)

    def full(self, name, rows, cols):
        return self.load(name, np.save, self.values((rows, cols), FULL_VALUES))

    def vector(self, name, length):
        file = io.BytesIO()
        np.save(file, self.values(length))
        route = f"/v1/vectors/rings-{name}"
        return answer(self.daemon.http.put(route, content=file.getvalue()), 201)["name"]

    def planned(self, name):
        request = {"components": ["plan"], "device": 0}
        answer(self.daemon.http.post(f"/v1/graphs/{name}/prefetch", json=request), 200)
        return name

    def compare(self, job):
        """Returns the GPU's kernels."""
        job = job | ({} if job.get("reduce") == "scalar" else {"limit": 100_000})
        probe = self.daemon.http.post("/v1/explain", json=job | {"device": "gpu"})
        if "NVRTC" in probe.text and is_stand_in(self.daemon.binary):
            pytest.skip("the stand-in for the CUDA runtime has no NVRTC")
        on_gpu = self.daemon.job(**job, device="gpu")
        expected = self.daemon.result(**job, device="cpu")
        if "log1p" in str(job):
            for key in expected.keys() & {"value", "values"}:
                expected[key] = pytest.approx(expected[key], rel=1e-12)
        assert on_gpu["result"] == expected, (job, on_gpu["placement"])
        return set(on_gpu["placement"]["kernel"].split("+"))

    def check(self, fields, declining):
        gives_scalars = fields["type"] != PATH
        jobs = [pair for pair in self.jobs if gives_scalars or pair[1].get("reduce") != "scalar"]
        # Side by side, so that their kernels are compiled side by side.
        with ThreadPoolExecutor(len(jobs)) as pool:
            ran = list(pool.map(self.compare, [job | fields for _, job in jobs]))
        for (kernels, job), names in zip(jobs, ran, strict=True):
            assert kernels - declining <= names, job | fields


def spmv(a, x, **fields):
    return {"op": "spmv", "a": a, "x": x, **fields}


def mxm(a, b, **fields):
    return {"op": "mxm", "a": a, "b": b, **fields}


@pytest.fixture(scope="module")
def shapes(daemon, backend):
    if backend != "gpu" or daemon.ranks > 1:
        pytest.skip("it compares one GPU's kernels with the CPU's")
    return Shapes(daemon)


@pytest.mark.parametrize("type_", RINGS_OF_TYPE)
def test_built_in_rings(shapes, type_):
    for semiring in RINGS_OF_TYPE[type_]:
        declining = PLANS if semiring.removeprefix("plus_") in POSITIONS else set()
        shapes.check(
            {"semiring": semiring, "type": type_}, ATOMICS if type_ == "fc64" else declining
        )


@pytest.mark.parametrize("ring", OWN_RINGS)
def test_rings_of_ones_own(shapes, ring):
    shapes.check(*OWN_RINGS[ring])


@pytest.mark.parametrize(
    ("text", "type_"),
    [("x * 0.1 + 3", "fp32"), ("x * 3 + i - 2 * j", "int8"), ("x < 2 ? 1 : random(7, i)", "fp64")],
)
def test_apply(shapes, text, type_):
    for a in (shapes.a, shapes.x, "rings-narrow"):
        job = {"op": "apply", "a": a, "operator": {"expr": text}, "type": type_}
        assert "map" in shapes.compare(job)


def test_records_are_operands_and_move_whole(shapes):
    fields, _ = OWN_RINGS["record"]
    shapes.daemon.job(**mxm(shapes.a, "rings-thin"), **fields, store="rings-paths", device="cpu")
    shapes.daemon.job(**spmv(shapes.a, shapes.x), **fields, store="rings-ends", device="cpu")
    mask = shapes.sparse("some", [30] * ROWS, 100)
    paths = {"graph": "rings-paths", "transpose": True}
    step = {"expr": "{dist: x + y.dist, hops: y.hops + 1, via: k}"}
    onward = {"semiring": fields["semiring"] | {"multiply": step}, "type": PATH}
    for job in (
        spmv("rings-mask", "rings-ends", **onward),
        spmv({"graph": shapes.a, "transpose": True}, "rings-ends", **onward),
        mxm("rings-mask", "rings-paths", **onward),
        mxm("rings-mask", "rings-paths", **onward, mask=mask, method="dot"),
        {"op": "copy", "a": paths},
        {"op": "copy", "a": {"graph": "rings-paths", "select": "lower"}},
        {"op": "ewise", "a": paths, "b": paths, "operator": "second"},
        {"op": "apply", "a": paths, "operator": {"expr": "x.dist + x.via"}},
    ):
        shapes.compare(job)
