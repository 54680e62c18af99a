"""The types that a job reads and gives, as docs/semirings.md states them."""

import numpy as np

from .data import COMPARISONS, DTYPES, LOGICAL_MONOIDS, Literal

KINDS = {"bool": 0, "int32": 1, "int64": 1, "fp32": 2, "fp64": 2, "fc64": 3}
ARITHMETIC = ["times", "plus", "minus"]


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
    if monoid in LOGICAL_MONOIDS and multiply not in ("plus", "minus", "min", "max"):
        return "bool"
    if monoid == "plus" and multiply in ("land", "lor") and common == "fp32":
        return "fp64"
    grows = multiply in ARITHMETIC or monoid in ARITHMETIC
    return "int64" if common == "bool" or (grows and common == "int32") else common


def output_type(job, type_):
    monoid, multiply = operators(job)
    if multiply in COMPARISONS:
        return "int64" if monoid in ARITHMETIC else "bool"
    return "bool" if monoid in LOGICAL_MONOIDS else type_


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
    narrow, wide = sorted([a, b], key=list(KINDS).index)
    return "fp64" if KINDS[narrow] == 1 and KINDS[wide] == 2 else wide
