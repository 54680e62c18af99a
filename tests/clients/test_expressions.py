"""Expressions, monoids and records that are written in Python."""

import math
import operator
import random

import numpy as np
import pytest
import sparsed
from sparsed import Monoid, Record, Semiring, fn, trace
from sparsed.fn import i, x, y

EDGES = [(1, 2, 3), (1, 5, -4), (2, 5, 7), (5, 1, 2), (5, 5, 9)]


@pytest.fixture
def graph(client):
    return client.from_edges("g", EDGES)


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ((x + 1) * y, "(x + 1) * y"),
        (x - (y - 1), "x - (y - 1)"),
        (x - y - 1, "x - y - 1"),
        (x & 1 == 0, "(x & 1) == 0"),
        ((x > 0) & ~(y > 0), "x > 0 && !(y > 0)"),
        (-(x + y), "-(x + y)"),
        (fn.where(x, 1, 2) + 3, "(x ? 1 : 2) + 3"),
        (x * 2.0, "x * 2.0"),
        (x / 2, "x / 2.0"),
        (np.float32(0.5) * x, "0.5 * x"),
        (fn.max(x, -math.inf, math.nan), "max(max(x, -inf), nan)"),
        (x + (2**64 - 1), "x + 18446744073709551615"),
        (fn.record(a=x.b, c=True), "{a: x.b, c: true}"),
        ((x - y) ** 2, "let t1 = x - y in t1 * t1"),
        ((x - fn.arg("t1")) ** 2, "let t2 = x - t1 in t2 * t2"),
        (trace(lambda w, k, d, step=2: w + d * step + k), "x + y * 2 + k"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_text(expression, text):
    assert str(expression) == text


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda x: 1 if x > 0 else 0, TypeError, "fn.where"),
        (lambda x: max(x, 0), TypeError, "fn.max"),
        (lambda x: 0 < x < 1, TypeError, "chain of comparisons"),
        (lambda x: math.exp(-x), TypeError, "fn.exp"),
        (lambda x: x + 2**64, OverflowError, "64 bits"),
        (lambda x: x + "1", TypeError, "type str"),
        (lambda x: None, TypeError, "NoneType"),
        (lambda x: x["a + b"], ValueError, "not a name"),
        (lambda a, b, c: a, TypeError, "`c` has no value"),
        (lambda x: Record(a="int8", b="int8")(a=x), TypeError, "just those fields"),
    ],
)
def test_what_cannot_be_traced_says_why(function, error, message):
    with pytest.raises(error, match=message):
        trace(function)


def random_function(rng, depth):
    """Of two integers that are not 0. Python can run it, and it can be traced."""
    if depth == 0:
        number = rng.randint(-9, 9)
        return rng.choice([lambda a, b: a, lambda a, b: b, lambda a, b: number + a])
    left, right = random_function(rng, depth - 1), random_function(rng, depth - 1)
    name = rng.choice(
        [
            "add",
            "sub",
            "mul",
            "and_",
            "or_",
            "xor",
            "lt",
            "ge",
            "eq",
            "ne",
            "floordiv",
            "mod",
            "neg",
        ]
    )
    if name == "neg":
        return lambda a, b: -left(a, b)
    if name in ("floordiv", "mod"):
        return lambda a, b: getattr(operator, name)(left(a, b), right(a, b) | 1)
    return lambda a, b: getattr(operator, name)(left(a, b), right(a, b))


def test_random_functions_mean_what_they_do_in_python(client):
    rng = random.Random(1)
    a, b = ([rng.randint(-20, 20) for _ in range(40)] for _ in "ab")
    for _ in range(60):
        function = random_function(rng, 3)
        result = client.run("ewise", a=np.array(a), b=np.array(b), operator=function)
        assert result.values.tolist() == list(map(function, a, b)), trace(function)


@pytest.mark.parametrize("dtype", [np.int64, np.float32, np.float64])
@pytest.mark.parametrize("function", [operator.truediv, operator.floordiv, operator.mod])
def test_division_is_numpys(client, dtype, function):
    a, b = np.array([7, -7, 7, -7, 6], dtype), np.array([2, 2, -2, -2, -3], dtype)
    result = client.run("ewise", a=a, b=b, operator=function).values
    assert (result.dtype, result.tolist()) == (function(a, b).dtype, function(a, b).tolist())


@pytest.mark.parametrize(
    "number", [2**53 + 1, -(2**63), 2**64 - 1, 0.1, 1e22, 5e-324, -0.0, -math.inf, math.nan, 1 - 2j]
)
def test_a_literal_arrives_exactly(client, number):
    result = client.run("apply", a=[1], operator=lambda: number)
    assert repr(result.values.tolist()) == repr([number])


def test_an_arg_carries_its_value_and_the_job_overrides_it(graph):
    shifted = x + fn.arg("bias", 10)
    assert graph.apply(shifted).values.tolist() == [13, 6, 17, 12, 19]
    assert graph.apply(shifted, args={"bias": 1}).values.tolist() == [4, -3, 8, 3, 10]
    with pytest.raises(ValueError, match="`bias` is both"):
        graph.apply(shifted * fn.arg("bias", 2))


def test_pythons_functions_name_built_in_operators(graph):
    assert graph.apply(abs).values.tolist() == [3, 4, 7, 2, 9]
    assert graph.reduce(max, to="rows").to_dict() == {1: 3, 2: 7, 5: 9}
    result = graph.spmv(1, Semiring(min, operator.add), type=np.float32)
    assert (result.values.dtype, result.to_dict()) == (np.float32, {1: -3, 2: 8, 5: 3})


def test_a_monoid_of_ones_own(graph):
    log_sum = Monoid(lambda a, b: fn.max(a, b) + fn.log1p(fn.exp(-abs(a - b))), -math.inf)
    result = graph.spmv(0.5, Semiring(log_sum, "plus"))
    assert result.values == pytest.approx([np.logaddexp(3.5, -3.5), 7.5, np.logaddexp(2.5, 9.5)])
    assert graph.reduce(log_sum, type="fp64").value == pytest.approx(
        np.logaddexp.reduce([3, -4, 7, 2, 9])
    )
    with pytest.raises(TypeError, match="needs its identity"):
        graph.reduce(lambda a, b: a + b)
    with pytest.raises(sparsed.InvalidRequestError, match=r"commutative|associative"):
        graph.reduce(Monoid(x - y, 0))


def test_records(graph):
    Edge = Record(weight=np.int32, to="vertex")
    heaviest = Semiring(Edge.max_by("weight"), lambda w, _, k: Edge(weight=w, to=k))
    assert graph.spmv(1, heaviest, type=Edge).to_dict() == {1: (3, 2), 2: (7, 5), 5: (9, 5)}
    lighter = Monoid(
        lambda a, b: fn.where((a.weight < b.weight) | (a.weight == b.weight) & (a.to < b.to), a, b),
        identity={"weight": 2**31 - 1, "to": None},
    )
    result = graph.spmv(1, Semiring(lighter, heaviest.multiply), type=Edge)
    assert result.to_dict() == {1: (-4, 5), 2: (7, 5), 5: (2, 1)}


@pytest.mark.parametrize("select", ["upper", lambda i, j: i < j, i < fn.j, {"expr": "i < j"}])
def test_a_transpose_selects_by_its_own_rows_and_columns(graph, select):
    assert graph.T.copy(select=select).to_dict() == {(1, 5): 2}


def test_an_expression_past_a_limit_is_the_daemons_to_refuse(graph):
    with pytest.raises(sparsed.InvalidRequestError, match="at most") as caught:
        graph.apply(lambda x: sum([x] * 5000))
    assert caught.value.code == "bad_expression"
