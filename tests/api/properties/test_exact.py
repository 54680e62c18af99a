"""With no `type`, and values at their types' limits, a job is right or it is refused for a reason.

The reference is rational arithmetic, which knows nothing of how the daemon chooses a type.
"""

import math
import operator
from collections import Counter, defaultdict
from fractions import Fraction

import numpy as np
import pytest
from harness import answer

from .checker import number
from .data import COMPARISONS, DTYPES, RANKS, Data, literal, matrix, vector
from .default_types import BOOL_MONOIDS

FP32, FP64 = np.finfo(np.float32), np.finfo(np.float64)
LIMITS = {
    "bool": [True, False],
    "int8": [127, -128, 12, -12],
    "int16": [32767, -32768, 182, 256],
    "uint8": [255, 128, 16],
    "uint16": [65535, 32768, 256],
    "uint32": [2**32 - 1, 2**31, 2**24 + 1, 3037000500],
    "uint64": [2**64 - 1, 2**63, 2**63 - 1, 2**53 + 1, 2**32, 7, 100],
    "int32": [2**31 - 1, -(2**31), 2**24 + 1, 46341, 65536],
    "int64": [2**63 - 1, -(2**63), 2**62, -(2**62), 2**53 + 1, 2**32, 3037000499, 3037000500],
    "fp32": [float(v) for v in (FP32.max, FP32.smallest_subnormal, 1 + FP32.eps, 2**24, 2**31)],
    "fp64": [float(FP64.max), 5e-324, 1 + 2**-52, 2.0**53, 2.0**63, 2.0**24 + 1, 1e16, 0.1],
}
MULTIPLIES = {
    "times": operator.mul,
    "plus": operator.add,
    "minus": operator.sub,
    "rminus": lambda a, b: b - a,
    "div": operator.truediv,
    "rdiv": lambda a, b: b / a,
    "min": min,
    "max": max,
    "first": lambda a, _: a,
    "second": lambda _, b: b,
    "pair": lambda *_: 1,
    "land": lambda a, b: bool(a and b),
    "lor": lambda a, b: bool(a or b),
    "lxor": lambda a, b: bool(a) != bool(b),
} | {name: getattr(operator, name.removeprefix("is")) for name in COMPARISONS + RANKS}
DIVISIONS = ["div", "rdiv"]
MONOIDS = {
    "plus": sum,
    "times": math.prod,
    "min": min,
    "max": max,
    "lor": any,
    "land": all,
    "lxor": lambda terms: sum(map(bool, terms)) % 2,
    "eq": lambda terms: sum(not term for term in terms) % 2 == 0,
}
SIZE = 4
JOBS_A_MULTIPLY = 7


def draw(rng, rank, types, zeros=True):
    type_ = rng.choice(types)
    small = {"b": [], "u": [0, 1]}.get(type_[0], [0, 1, -1])
    values = [*rng.sample(LIMITS[type_], 2), *small]
    values = [DTYPES[type_](value).item() for value in values if value or zeros]
    if rank == 2:
        return matrix(rng, (SIZE, SIZE), type_, values, density=0.7)
    data = vector(rng, SIZE, type_, values, density=1)
    is_written = rng.random() < 0.5 and type_ != "uint64"  # A number past int64 is read as fp64.
    return literal(data, rng.choice(["pairs", "array"])) if is_written else data


def draw_pair(rng, rank, types, multiply):
    """Rationals cannot be divided by zero, and a quotient of floats leaves their range early."""
    if multiply in DIVISIONS:
        types = [type_ for type_ in types if "fp" not in type_]
    return (draw(rng, each, types, zeros=multiply not in DIVISIONS) for each in (2, rank))


def product_pairs(job):
    """The pairs of values that meet in each entry of the result."""
    pairs = defaultdict(list)
    for (row, inner), a in job["a"].entries.items():
        for (k, *col), b in job.get("b", job.get("x")).entries.items():
            key = (row, *col)
            if k == inner and ("mask" not in job or key in job["mask"]["graph"].entries):
                pairs[{"scalar": (), "rows": (row,), None: key}[job.get("reduce")]].append((a, b))
    return pairs


def fits_int64(value):
    return -(2**63) <= value < 2**63


class Exact:
    """One entry of a result."""

    def __init__(self, monoid, multiply, pairs):
        self.operands = [value for pair in pairs for value in pair]
        self.terms = [MULTIPLIES[multiply](Fraction(a), Fraction(b)) for a, b in pairs]
        self.value = MONOIDS[monoid](self.terms)
        cancels = multiply in ("plus", "minus", "rminus")
        self.scale = sum(abs(Fraction(v)) for v in (self.operands if cancels else self.terms))

    def leaves_int64(self):
        return not all(map(fits_int64, [*self.terms, self.value]))

    def admits(self, got, type_):
        """A float may be out by its own type's rounding, and overflow as IEEE 754 does."""
        if not type_.startswith("fp"):
            return got == self.value
        limits = np.finfo(DTYPES[type_])
        if not math.isfinite(got):
            return self.scale >= Fraction(float(limits.max))
        rounding = self.scale * Fraction(float(limits.eps))
        underflow = Fraction(float(limits.smallest_subnormal))
        return abs(Fraction(got) - self.value) <= (len(self.terms) + 1) * (rounding + underflow)


def is_verdict_on_mixed_numbers(monoid, multiply, operands):
    values = [value for data in operands for value in data.entries.values()]
    return (
        (multiply in COMPARISONS + RANKS or monoid in BOOL_MONOIDS)
        and any(data.type.startswith("fp") for data in operands)
        and any(isinstance(value, int) and abs(value) >= 2**53 for value in values)
    )


def holds_large_uint64(data):
    return data.type == "uint64" and not all(map(fits_int64, data.entries.values()))


def assert_wide_enough(type_, multiply, operands):
    """No integer becomes a float, and no value an fp32, unless the other operand is one."""
    read = {"first": operands[:1], "second": operands[1:], "pair": []}.get(multiply, operands)
    if type_.startswith("fp") and multiply not in DIVISIONS:
        assert any(data.type.startswith("fp") for data in read)
    if type_ == "fp32":
        values = [value for data in read for value in data.entries.values()]
        assert all(abs(v) <= float(FP32.max) and float(np.float32(v)) == v for v in values)


def judge(check, job, monoid, multiply, pairs):
    """Returns "right" or "refused"."""
    operands = [job["a"], job.get("b", job.get("x"))]
    wanted = {key: Exact(monoid, multiply, some) for key, some in pairs.items()}
    request = check.encode(job) | {"device": check.backend}
    reply = check.daemon.http.post("/v1/jobs", json=request, params={"wait": 60})
    story = (job, [data.entries for data in operands], reply.text)
    if reply.status_code == 422:
        assert "`type`" in reply.json()["detail"], story
        overflows = any(entry.leaves_int64() for entry in wanted.values())
        overflows |= any(map(holds_large_uint64, operands))
        assert overflows or is_verdict_on_mixed_numbers(monoid, multiply, operands), story
        return "refused"

    result = answer(reply, 200)["result"]
    if "value" in result:
        value = result["value"]
        # A scalar names no type, but a float has that of the entries which it sums.
        entries = {field: part for field, part in request.items() if field != "reduce"}
        type_ = "int64" if isinstance(value, int) else check.daemon.result(**entries)["type"]
        got = {(): value if type_ == "int64" else number(value, type_)} if wanted else {}
    else:
        type_ = result["type"]
        got = check.decode(result, Data((SIZE,) * (1 if "ids" in result else 2), type_, {}))
    assert_wide_enough(type_, multiply, operands)
    assert got.keys() == wanted.keys(), story
    assert all(wanted[key].admits(got[key], type_) for key in got), story
    return "right"


@pytest.mark.parametrize("op", ["spmv", "mxm"])
@pytest.mark.parametrize("monoid", MONOIDS)
def test_products(check, rng, types, op, monoid):
    # A product of many floats leaves their range in some orders and not in others.
    types = [t for t in types if t in LIMITS and not (monoid == "times" and "fp" in t)]
    multiplies = [m for m in MULTIPLIES if not (monoid == "times" and m in DIVISIONS)]
    outcomes = Counter()
    for multiply in multiplies * JOBS_A_MULTIPLY:
        a, b = draw_pair(rng, 1 if op == "spmv" else 2, types, multiply)
        job = {"op": op, "a": a, "x" if op == "spmv" else "b": b}
        job["semiring"] = f"{monoid}_{multiply}"
        if op == "mxm" and rng.random() < 0.5:
            job["mask"] = {"graph": draw(rng, 2, ["bool"]), "structural": True}
        if rng.random() < 0.3:
            job["reduce"] = rng.choice(["scalar", "rows"] if op == "mxm" else ["scalar"])
        outcomes[judge(check, job, monoid, multiply, product_pairs(job))] += 1
    assert outcomes["right"] > outcomes["refused"] > 0


@pytest.mark.parametrize("mode", ["intersect", "union"])
def test_elementwise(check, rng, mode):
    outcomes = Counter()
    multiplies = ["plus", "minus", "rminus"] if mode == "union" else list(MULTIPLIES)
    for _ in range(JOBS_A_MULTIPLY * len(MULTIPLIES)):
        multiply = rng.choice(multiplies)
        a, b = draw_pair(rng, 2, list(LIMITS), multiply)
        keys = (operator.or_ if mode == "union" else operator.and_)(a.entries.keys(), b.entries)
        pairs = {key: [(a.entries.get(key, 0), b.entries.get(key, 0))] for key in keys}
        job = {"op": "ewise", "a": a, "b": b, "mode": mode, "operator": multiply}
        outcomes[judge(check, job, "plus", multiply, pairs)] += 1
    assert outcomes["right"] > outcomes["refused"] > 0
