"""What a job with `into`, or any operation but a plain product, must answer, by SuiteSparse.

A job with no `type` is worked out in fp64, which holds every value that the tests reach."""

import graphblas as gb
import numpy as np

from . import oracle
from .data import Data


def expected(job):
    """The entries or the single value, and how many entries of `into` changed."""
    type_ = job.get("type", "fp64")
    operands = {
        field: evaluated(job[field], type_) for field in ("a", "b", "x", "into") if field in job
    }
    mask = mask_of(job)
    if job["op"] == "assign":
        return assigned(job, type_, operands, mask)
    made = MAKERS[job["op"]](job, type_, operands)
    if "scalar" in (job.get("to"), job.get("reduce")):
        monoid = oracle.named(gb.monoid, type_, job.get("monoid", "plus"))
        terms = made.new(mask=mask)
        reduce = terms.reduce_scalar if terms.ndim == 2 else terms.reduce
        return reduce(monoid, allow_empty=False).new().value, None
    if "into" not in job:
        return entries_of(made.new(mask=mask)), None
    result = operands["into"].dup()
    # SuiteSparse is given T whole, so that the mask is applied by its write alone.
    updater(job, type_, result, mask) << made.new(dtype=result.dtype)
    return with_changes(operands["into"], result)


def evaluated(operand, type_):
    if not isinstance(operand, Data | dict):
        return operand
    data, options = oracle.parts(operand)
    if options.get("select") == "diag":
        value = oracle.evaluate(data, {}).select("diag").new()
    else:
        value = oracle.evaluate(data, options)
    value = value.dup(dtype=type_.upper())
    return value.diag() if options.get("as") == "diagonal" else value


def mask_of(job):
    if "mask" not in job:
        return None
    data, options = oracle.parts(job["mask"])
    return oracle.make_mask(oracle.evaluate(data, options), options)


def updater(job, type_, target, mask):
    accum = oracle.named(gb.binary, type_, job["accum"]) if "accum" in job else None
    if mask is None:
        return target(accum=accum)
    return target(mask=mask, accum=accum, replace=job.get("clear", False))


def entries_of(value):
    return oracle.to_data(value, value.dtype.name.lower()).entries


def with_changes(before, after):
    old, new = entries_of(before), entries_of(after)
    return new, sum(old.get(key) != new.get(key) for key in old.keys() | new.keys())


def product(job, type_, operands):
    semiring = oracle.named(gb.semiring, type_, *job.get("semiring", "plus_times").split("_"))
    return semiring(operands["a"] @ operands["b" if job["op"] == "mxm" else "x"])


def spread(job, field, operands):
    """A number or a broadcast, as a matrix with the other operand's entries."""
    own, other = operands[field], operands["b" if field == "a" else "a"]
    role = job[field].get("as") if isinstance(job[field], dict) else None
    if role == "row":
        return gb.semiring.any_second[own.dtype](other @ own.diag()).new()
    if role == "column":
        return gb.semiring.any_first[own.dtype](own.diag() @ other).new()
    return own if hasattr(own, "ndim") else other.apply("second", right=own).new(dtype=other.dtype)


def ewise(job, type_, operands):
    defaults = {"mode": "intersect", "operator": "times"}
    return oracle.combined(defaults | job, type_, *(spread(job, side, operands) for side in "ab"))


def reduce(job, type_, operands):
    a, monoid = operands["a"], oracle.named(gb.monoid, type_, job.get("monoid", "plus"))
    if job["to"] == "scalar":
        return a.apply("identity")
    return (a.reduce_rowwise if job["to"] == "rows" else a.reduce_columnwise)(monoid)


def members(job, field, size):
    chosen = job.get(field, range(size))
    if isinstance(chosen, Data):
        return [index for (index,) in chosen.entries]
    return sorted(set(chosen))


def region(job, shape):
    sides = zip(("rows", "cols"), shape, strict=False)
    chosen = tuple(np.array(members(job, field, size), np.int64) for field, size in sides)
    return chosen if len(shape) == 2 else chosen[0]


def index_of(job):
    pairs = sorted((key[0], value) for key, value in job["index"].entries.items())
    return (np.array([pair[side] for pair in pairs], np.int64) for side in (0, 1))


def extract(job, _, operands):
    a = operands["a"]
    if "index" in job:
        places, targets = index_of(job)
        result = gb.Vector(a.dtype, *job["index"].shape)
        result[places] << a[targets].new()
    else:
        result = a.dup(clear=True)
        result[region(job, a.shape)] << a[region(job, a.shape)].new()
    return result.apply("identity")


def assigned(job, type_, operands, mask):
    a, result = operands["a"], operands["into"].dup()
    if "index" in job:
        places, targets = index_of(job)
        # GraphBLAS leaves duplicates undefined, so they are combined first.
        sources, values = a[places].new().to_coo()
        merged = gb.Vector(a.dtype, result.size)
        combine = oracle.named(gb.binary, type_, job["accum"]) if "accum" in job else None
        merged.build(targets[sources], values, dup_op=combine)
        a, where = merged, np.unique(targets)
    else:
        where = region(job, result.shape)
    updater(job, type_, result, mask)[where] << (a[where].new() if hasattr(a, "ndim") else a)
    return with_changes(operands["into"], result)


def applied(job, type_, operands):
    return operands["a"].apply(getattr(gb.unary, job["operator"])[type_.upper()])


def kronecker(job, type_, operands):
    operator = oracle.named(gb.binary, type_, job.get("operator", "times"))
    return operands["a"].kronecker(operands["b"], operator)


MAKERS = {
    "mxm": product,
    "spmv": product,
    "ewise": ewise,
    "apply": applied,
    "reduce": reduce,
    "copy": extract,
    "extract": extract,
    "kronecker": kronecker,
}
