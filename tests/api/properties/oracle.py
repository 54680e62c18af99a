"""What a job must answer, computed by SuiteSparse:GraphBLAS."""

import itertools

import graphblas as gb

from .data import LOGICAL_MONOIDS, TYPES, Data, Literal

gb.ss.config["nthreads"] = 1

# GraphBLAS defines arithmetic on bool as these, and names its built-in semirings after them.
ON_BOOL = {"plus": "lor", "times": "land", "minus": "lxor", "min": "land", "max": "lor"}
POSITION_SELECTS = {"lower": ("tril", -1), "upper": ("triu", 1), "offdiag": ("offdiag", 0)}


def expected(job):
    """A list of answers. Each entry of a right result comes from one of them, and there are
    several only for the monoid `any`."""
    fields = {field: parts(job[field]) for field in ("a", "b", "x", "mask") if field in job}
    type_ = job_type(job, [fields[field][0] for field in ("a", "b", "x") if field in fields])
    operands = {field: evaluate(*fields[field]) for field in fields}
    mask = make_mask(operands.pop("mask"), fields["mask"][1]) if "mask" in operands else None
    inputs = [value.dup(dtype=type_.upper()) for value in operands.values()]
    if job["op"] == "copy":
        results = [inputs[0].dup(mask=mask)]
    elif job["op"] == "ewise":
        combine = inputs[0].ewise_add if job["mode"] == "union" else inputs[0].ewise_mult
        results = [combine(inputs[1], named(gb.binary, type_, job["operator"])).new(mask=mask)]
    else:
        results = products(job, type_, *inputs, mask)
    return [to_data(result, type_) for result in results]


def parts(operand):
    """An operand's data and its options."""
    if isinstance(operand, Data):
        return operand, {}
    return operand.get("graph") or operand["vector"], operand


def job_type(job, operands):
    if job.get("semiring", "").split("_")[0] in LOGICAL_MONOIDS:
        return "bool"
    if "type" in job:
        return job["type"]
    if len(operands) == 1:
        return operands[0].type
    a, b = operands
    return promote(a.type, literal_type(b, a.type) if isinstance(b, Literal) else b.type)


def literal_type(numbers, matrix_type):
    type_ = "int64" if matrix_type == "bool" else matrix_type
    if type_.startswith("fp"):
        return type_
    bound = 2 ** (int(type_[3:]) - 1)
    fits = all(
        value == int(value) and -bound <= value < bound for value in numbers.entries.values()
    )
    return type_ if fits else "fp64"


def promote(a, b):
    narrow, wide = sorted([a, b], key=TYPES.index)
    if wide == "bool":
        return "int64"
    return "fp64" if narrow.startswith("int") and wide.startswith("fp") else wide


def named(namespace, type_, *operators):
    names = [ON_BOOL.get(name, name) if type_ == "bool" else name for name in operators]
    return getattr(namespace, "_".join(names))[type_.upper()]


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


def products(job, type_, a, b, mask):
    monoid, multiply = job.get("semiring", "plus_times").split("_")
    pairs = [(a, b)]
    if monoid == "any":
        # Between operands of one value each, all products are equal, so `max` gives that product.
        monoid = "max"
        pairs = list(itertools.product(split_by_value(a), split_by_value(b))) or pairs

    semiring = named(gb.semiring, type_, monoid, multiply)
    results = [semiring(left @ right).new(mask=mask) for left, right in pairs]
    if job.get("reduce") == "rows":
        return [result.reduce_rowwise(semiring.monoid).new() for result in results]
    if job.get("reduce") == "scalar":
        return sums(results, semiring.monoid, job)
    return results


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
