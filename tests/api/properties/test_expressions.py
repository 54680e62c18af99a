"""Random expressions give what NumPy does, and a GPU what the CPU does."""

import collections

import numpy as np
import pytest

from .data import DTYPES, Data, any_way_round, matrix, vector

pytestmark = pytest.mark.usefixtures("needs_compiler")

EXPRESSIONS = 40
TYPES = ["fp64", "int64", "fp32", "int32", "uint8", "fp64", "int16", "uint64"]
ARG = 3

# `evaluate` takes an array for each name.
Node = collections.namedtuple("Node", "text evaluate")


def integer_quotient(x, y):
    """C's, but that a division by zero saturates."""
    limits = np.iinfo(x.dtype)

    def one(a, b):
        if b == 0:
            return 0 if a == 0 else limits.max if a > 0 else limits.min
        return (abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)) % 2**64

    whole = [one(a, b) % 2**64 for a, b in zip(x.tolist(), y.tolist(), strict=True)]
    return np.array(whole, np.uint64).astype(x.dtype)


def round_half_away(x):
    return np.where(np.abs(x - np.trunc(x)) == 0.5, np.trunc(x) + np.sign(x), np.round(x))


BINARY = {"({} + {})": np.add, "({} - {})": np.subtract, "({} * {})": np.multiply}
BINARY |= {"min({}, {})": np.fmin, "max({}, {})": np.fmax}
FLOAT_BINARY = {"({} / {})": lambda x, y: x / y}
INTEGER_BINARY = {"({} / {})": integer_quotient, "({} ^ {})": np.bitwise_xor}
INTEGER_BINARY |= {"({} & {})": np.bitwise_and, "({} | {})": np.bitwise_or}
UNARY = {"(-{})": np.negative, "abs({})": np.abs}
FLOAT_UNARY = {"floor({})": np.floor, "ceil({})": np.ceil, "round({})": round_half_away}
FLOAT_UNARY |= {"sqrt({})": np.sqrt}
INTEGER_UNARY = {"(~{})": np.invert, "({} << 3)": lambda x: x << 3, "({} >> 1)": lambda x: x >> 1}
# Libraries round these differently, so nothing is built on them.
LAST = {"tanh({})": np.tanh, "exp(-abs({}))": lambda x: np.exp(-np.abs(x))}
LAST |= {"log1p(abs({}))": lambda x: np.log1p(np.abs(x))}
COMPARE = {"({} < {})": np.less, "({} >= {})": np.greater_equal, "({} == {})": np.equal}
LOGIC = {"({} && {})": np.logical_and, "({} || !{})": lambda a, b: a | ~b}
MONOIDS = {"plus": np.add, "min": np.fmin, "max": np.fmax}


def applied(form, function, *operands):
    text = form.format(*(operand.text for operand in operands))
    return Node(text, lambda names: function(*(operand.evaluate(names) for operand in operands)))


class Writer:
    """Draws expressions in which every number has one type."""

    def __init__(self, rng, type_, names):
        self.rng, self.type, self.names = rng, type_, names
        is_float = type_.startswith("fp")
        self.binary = BINARY | (FLOAT_BINARY if is_float else INTEGER_BINARY)
        self.unary = UNARY | (FLOAT_UNARY if is_float else INTEGER_UNARY)
        self.last = LAST if is_float else self.unary

    def pick(self, forms, *operands):
        return applied(*self.rng.choice(list(forms.items())), *operands)

    def name(self):
        name = self.rng.choice(self.names)
        text = name if name in "xy" else f"{self.type}({name})"
        return Node(text, lambda names: names[name].astype(DTYPES[self.type]))

    def constant(self):
        value = self.rng.choice([0, 1, 2, 7, 100])
        return Node(str(value), lambda names: np.full_like(names["x"], value, DTYPES[self.type]))

    def condition(self, depth):
        comparisons = [self.pick(COMPARE, self.number(depth), self.number(0)) for _ in range(2)]
        return self.pick(LOGIC, *comparisons) if self.rng.random() < 0.3 else comparisons[0]

    def number(self, depth):
        kind = self.rng.random()
        if depth == 0:
            return self.name()
        first = self.number(depth - 1)
        if kind < 0.2:
            return self.pick(self.unary, first)
        if kind < 0.35:
            condition, second = self.condition(min(depth - 1, 1)), self.number(depth - 1)
            return applied("({} ? {} : {})", np.where, condition, first, second)
        if kind < 0.45:
            return applied("(let v = {} in v * v - v)", lambda v: v * v - v, first)
        second = self.constant() if kind < 0.6 else self.number(depth - 1)
        return self.pick(self.binary, first, second)

    def expression(self):
        body = self.number(3)
        return self.pick(self.last, body) if self.rng.random() < 0.3 else body


def values_for(type_):
    if type_.startswith("fp"):
        return [-2.5, -1, 0, 0.1, 0.5, 3, 1000]
    limits = np.iinfo(DTYPES[type_])
    return [0, 1, 2, 5, 77, int(limits.max), *([-3, int(limits.min)] if limits.min else [])]


def evaluate(node, type_, terms):
    """`terms` has x, y, i, k and j for each."""
    columns = zip(*terms, strict=True)
    dtypes = [DTYPES[type_]] * 2 + [np.int64] * 3
    names = {n: np.array(c, dtype) for n, c, dtype in zip("xyikj", columns, dtypes, strict=True)}
    with np.errstate(all="ignore"):
        return node.evaluate(names | {"scale": np.full(len(terms), ARG)})


def assert_gives(check, job, wanted):
    """On the back end, and on the CPU beside it."""
    type_ = job["type"]
    request = check.encode(job) | {"args": {"scale": ARG}}
    columns = [np.array(list(wanted.values()), DTYPES[type_])]
    for device in {check.backend, "cpu"}:
        record = check.daemon.job(**request, device=device)
        assert (record["placement"]["backend"], record["result"]["type"]) == (device, type_)
        got = check.decode(record["result"], Data(next(iter(wanted)), type_, {}))
        assert got.keys() == wanted.keys(), request
        columns.append(np.array([got[key] for key in wanted], DTYPES[type_]))
    for one, other in zip(columns, columns[1:] + columns[:1], strict=True):
        if type_.startswith("fp"):
            limits = np.finfo(DTYPES[type_])
            np.testing.assert_allclose(one, other, 8 * limits.eps, limits.tiny, err_msg=request)
        else:
            assert one.tolist() == other.tolist(), request


@pytest.mark.parametrize("number", range(EXPRESSIONS * 3 // 4))
def test_as_a_multiply(check, rng, number):
    type_ = TYPES[number % len(TYPES)]
    node = Writer(rng, type_, [*"xxxyyyikj", "scale"]).expression()
    monoid = rng.choice(["min", "max"] if type_.startswith("fp") else list(MONOIDS))
    values = values_for(type_)
    a = matrix(rng, (9, 70), type_, values, density=0.5)
    if rng.random() < 0.5:
        b = vector(rng, 70, type_, values, density=rng.choice([0.01, 0.6, 1]))
        job = {"op": "spmv", "x": b}
    else:
        b = matrix(rng, (70, 6), type_, values, density=0.5)
        job = {"op": "mxm", "b": any_way_round(rng, b)}
        if rng.random() < 0.5:
            everywhere = matrix(rng, (9, 6), "bool", [True], storage="sparse", density=1)
            job |= {"mask": everywhere, "method": "dot"}
    terms = [
        (x, y, i, k, sum(j))
        for (i, k), x in a.entries.items()
        for (inner, *j), y in b.entries.items()
        if inner == k
    ]
    sums = collections.defaultdict(list)
    for (_, _, i, _, j), term in zip(terms, evaluate(node, type_, terms), strict=True):
        sums[(i, j)[: len(b.shape)]].append(term)
    wanted = {key: MONOIDS[monoid].reduce(some, dtype=DTYPES[type_]) for key, some in sums.items()}
    job["semiring"] = {"monoid": monoid, "multiply": {"expr": node.text}}
    assert_gives(check, job | {"a": any_way_round(rng, a), "type": type_}, wanted)


@pytest.mark.parametrize("number", range(EXPRESSIONS // 4))
def test_in_apply(check, rng, number):
    type_ = TYPES[number % len(TYPES)]
    node = Writer(rng, type_, [*"xxxxij", "scale"]).expression()
    a = matrix(rng, (20, 30), type_, values_for(type_))
    terms = [(x, 0, i, 0, j) for (i, j), x in a.entries.items()]
    wanted = dict(zip(a.entries, evaluate(node, type_, terms), strict=True))
    job = {"op": "apply", "a": any_way_round(rng, a), "operator": {"expr": node.text}}
    assert_gives(check, job | {"type": type_}, wanted)
