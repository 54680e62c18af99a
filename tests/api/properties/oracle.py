"""What a job must answer, computed by SuiteSparse:GraphBLAS."""

import collections
import functools
import itertools
import math

import graphblas as gb

from .data import COMPARISONS, MONOIDS, MULTIPLIES, POSITIONS, Data
from .default_types import input_type, is_positional, operators, output_type

gb.ss.config["nthreads"] = 1

# GraphBLAS defines arithmetic on bool as these, and names its built-in semirings after them.
ON_BOOL = {"plus": "lor", "times": "land", "minus": "lxor", "min": "land", "max": "lor"}
ON_BOOL |= {"rminus": "lxor", "div": "first", "rdiv": "second", "pow": "ge"}
ON_BOOL |= {f"is{comparison}": comparison for comparison in COMPARISONS}
POSITION_SELECTS = {"lower": ("tril", -1), "upper": ("triu", 1), "offdiag": ("offdiag", 0)}


def expected(job):
    """A list of answers. Each entry of a right result comes from one of them, and there are
    several only for the monoid `any`."""
    fields = {field: parts(job[field]) for field in ("a", "b", "x", "mask") if field in job}
    type_ = input_type(job, [fields[field][0] for field in ("a", "b", "x") if field in fields])
    operands = {field: evaluate(*fields[field]) for field in fields}
    mask = make_mask(operands.pop("mask"), fields["mask"][1]) if "mask" in operands else None
    inputs = [value.dup(dtype=type_.upper()) for value in operands.values()]
    if job["op"] == "copy":
        results = [inputs[0].dup(mask=mask)]
    elif job["op"] == "ewise":
        results = [combined(job, type_, *inputs).new(mask=mask)]
    else:
        results = products(job, type_, *inputs, mask)
    return [kept(job, to_data(result, output_type(job, type_))) for result in results]


def rank(value, order):
    """Sorts the best first, and NaN last."""
    return (1, 0) if math.isnan(value) else (0, value if order == "asc" else -value)


def kept(job, data):
    """What `keep_per_row` leaves. The sort is stable, so ties go by id."""
    if "keep_per_row" not in job:
        return data
    keys = []
    for _, row in itertools.groupby(sorted(data.entries), lambda key: key[:-1]):
        ranked = sorted(row, key=lambda key: rank(data.entries[key], job.get("order")))
        keys += sorted(ranked[: job["keep_per_row"]])
    return Data(data.shape, data.type, {key: data.entries[key] for key in keys})


def parts(operand):
    """An operand's data and its options."""
    if isinstance(operand, Data):
        return operand, {}
    return operand.get("graph") or operand["vector"], operand


def named(namespace, type_, *names):
    aliases = ON_BOOL if type_ == "bool" else {"div": "cdiv"}
    name = "_".join(aliases.get(name, name) for name in names)
    return getattr(namespace.ss if is_positional(names[-1]) else namespace, name)[type_.upper()]


def evaluate(data, options):
    indices = list(zip(*data.entries, strict=True)) or [()] * len(data.shape)
    kind = gb.Matrix if len(data.shape) == 2 else gb.Vector
    value = kind(data.type.upper(), *data.shape)
    value.build(*indices, list(data.entries.values()))

    select = options.get("select")
    if isinstance(select, str):
        value = value.select(*POSITION_SELECTS[select]).new()
    elif select:
        ((comparison, bound),) = select.items()
        value = where(value, comparison, bound)
    return value.T.new() if options.get("transpose") else value


def where(value, comparison, bound):
    """Not by `select`: its `valueeq` picked the wrong entries of fp32 matrices in 9.4.5."""
    compared = "FP64" if isinstance(bound, float) or value.dtype.name[:2] == "FP" else "INT64"
    passing = value.apply(getattr(gb.binary, comparison)[compared], right=bound).new()
    return value.dup(mask=passing.V)


def make_mask(value, options):
    mask = value.S if options.get("structural") else value.V
    return ~mask if options.get("complement") else mask


def combined(job, type_, a, b):
    operator = named(gb.binary, type_, job["operator"])
    if job["mode"] == "intersect":
        return a.ewise_mult(b, operator)
    if "fill" in job or job["operator"] in ("minus", "rminus"):
        fills = (gb.Scalar.from_value(fill, a.dtype) for fill in job.get("fill", [0, 0]))
        return a.ewise_union(b, operator, *fills)
    return a.ewise_add(b, operator)


def products(job, type_, a, b, mask):
    monoid, multiply = operators(job)
    pairs = [(a, b)]
    if monoid == "any":
        # Between operands of one value each, all products are equal, so `max` gives that product.
        monoid = "max"
        pairs = list(itertools.product(split_by_value(a), split_by_value(b))) or pairs

    output = output_type(job, type_)
    adder = named(gb.monoid, output, monoid)
    if output == type_ and monoid in MONOIDS and multiply in (*MULTIPLIES, *POSITIONS):
        semiring = named(gb.semiring, type_, monoid, multiply)
        results = [semiring(left @ right).new(mask=mask) for left, right in pairs]
    else:
        operator = named(gb.binary, type_, multiply)
        results = [term_by_term(*pair, operator, adder).dup(mask=mask) for pair in pairs]
    if job.get("reduce") == "rows":
        return [result.reduce_rowwise(adder).new() for result in results]
    if job.get("reduce") == "scalar":
        return sums(results, adder, job)
    return results


def term_by_term(a, b, operator, monoid):
    """For a multiply whose result is cast for its monoid, which no GraphBLAS semiring does."""
    *b_indices, b_values = (array.tolist() for array in b.to_coo())
    b_rows = collections.defaultdict(list)
    for inner, *col, value in zip(*b_indices, b_values, strict=True):
        b_rows[inner].append((col, value))
    terms = [
        (row, *col, left, right)
        for row, inner, left in zip(*(array.tolist() for array in a.to_coo()), strict=True)
        for col, right in b_rows[inner]
    ]
    result = type(b)(monoid.type, a.nrows, *b.shape[1:])
    if terms:
        *indices, lefts, rights = zip(*terms, strict=True)
        dense = functools.partial(gb.Vector.from_dense, dtype=a.dtype)
        values = dense(lefts).ewise_mult(dense(rights), operator).new(dtype=monoid.type)
        result.build(*indices, values.to_dense(), dup_op=monoid.binaryop)
    return result


def split_by_value(value):
    return [where(value, "eq", one) for one in sorted(set(value.to_coo()[-1].tolist()))]


def sums(results, monoid, job):
    filled = [result for result in results if result.nvals]
    if not filled and job.get("semiring", "").startswith("any"):
        return [gb.Scalar.from_value(0, monoid.type)]
    reducers = [r.reduce_scalar if r.ndim == 2 else r.reduce for r in filled or results[:1]]
    return [reduce(monoid, allow_empty=False).new() for reduce in reducers]


def to_data(result, type_):
    assert result.dtype == type_.upper()
    if not result.ndim:
        return Data((), type_, {(): result.value})
    *indices, values = (array.tolist() for array in result.to_coo())
    keys = zip(*indices, strict=True)
    return Data(result.shape, type_, dict(zip(keys, values, strict=True)))
