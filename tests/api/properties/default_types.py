"""The types that a job reads and gives, as docs/semirings.md states them."""

import numpy as np

from .data import COMPARISONS, DTYPES, LOGICAL_MONOIDS, QUOTIENTS, RANKS, Literal

KINDS = {type_: "bifc".index(np.dtype(DTYPES[type_]).kind.replace("u", "i")) for type_ in DTYPES}
ARITHMETIC = ["times", "plus", "minus", "rminus"]
LOGIC = ["land", "lor", "lxor", "pair"]
BOOL_MONOIDS = [*LOGICAL_MONOIDS, "eq"]


def operators(job):
    """A job's monoid and multiply. One that sums nothing has no monoid."""
    if job["op"] == "copy":
        return None, "first"
    if job["op"] == "ewise":
        return None, job["operator"]
    return tuple(job.get("semiring", "plus_times").split("_"))


def is_positional(multiply):
    return multiply.rstrip("1")[-1] in "ij"


def input_type(job, operands):
    """The type that the operands are read in."""
    monoid, multiply = operators(job)
    if "type" in job:
        return job["type"]
    if job["op"] == "copy":
        return operands[0].type
    read = {"first": operands[:1], "second": operands[1:], "pair": []}.get(multiply, operands)
    common = common_type(operands if job.get("mode") == "union" else read)
    if multiply in COMPARISONS:
        return common
    if monoid in BOOL_MONOIDS and multiply in (*LOGIC, "first", "second", "times"):
        return "bool"
    if KINDS[common] > 1:
        counts = monoid == "plus" and multiply in (*LOGIC, *RANKS)
        return promote(common, "fp64") if counts else common
    if multiply in QUOTIENTS:
        return "fp64"
    grows = multiply in ARITHMETIC or monoid in ARITHMETIC
    grows |= multiply == "bshift" and common != "uint64"
    return "int64" if common == "bool" or grows else common


def output_type(job, type_):
    monoid, multiply = operators(job)
    if multiply in COMPARISONS:
        return "int64" if monoid in ARITHMETIC else "bool"
    return "bool" if monoid in BOOL_MONOIDS else type_


def common_type(operands):
    common = "bool"
    for data in sorted(operands, key=lambda data: isinstance(data, Literal)):
        own = written_type(data, common) if isinstance(data, Literal) else data.type
        common = promote(common, own)
    return common


def written_type(numbers, other):
    values = list(numbers.entries.values())
    written = "bool"
    for value in values:
        own = {bool: "bool", int: "int64", float: "fp64", complex: "fc64"}[type(value)]
        written = promote(written, own)
    if other != "bool" and KINDS[written] <= KINDS[other] and all(holds(other, v) for v in values):
        return other
    return written


def holds(type_, value):
    if KINDS[type_] == 1:
        limits = np.iinfo(DTYPES[type_])
        return limits.min <= value <= limits.max
    with np.errstate(over="ignore"):
        return DTYPES[type_](value).item() == value or value != value


def promote(a, b):
    """NumPy's rule, but an integer beside a float gives 64 bits, and two integers an integer."""
    kinds = {KINDS[a], KINDS[b]}
    if 1 in kinds and max(kinds) > 1:
        return "fp64" if max(kinds) == 2 else "fc64"
    dtype = np.promote_types(DTYPES[a], DTYPES[b])
    both = next(type_ for type_ in DTYPES if DTYPES[type_] == dtype)
    return "int64" if kinds == {1} and both == "fp64" else both
