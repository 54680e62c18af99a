"""The symbols and functions of expressions. The functions also take a program's values.

from sparsed import fn
graph.apply(lambda x: fn.max(x - 0.5, 0))
graph.apply(fn.where(fn.i == fn.j, 0, fn.x))
"""

import functools
import math
from collections.abc import Callable
from typing import Any

from sparsed import _arithmetic
from sparsed._arithmetic import combine
from sparsed._syntax import Node
from sparsed.expression import Expression, symbol

x, y = symbol("x"), symbol("y")
i, k, j = symbol("i"), symbol("k"), symbol("j")
inf, nan = math.inf, math.nan


def arg(name: str, value: complex | None = None) -> Expression:
    """A named number: another value compiles nothing. The job's `args` gives or overrides it."""
    return Expression(Node("arg", (_arithmetic.checked_name(name), value)))


def where(condition: Any, if_true: Any, if_false: Any) -> Any:
    """Chooses between two numbers, or two records."""
    return combine(_arithmetic.choice, condition, if_true, if_false)


def record(**fields: Any) -> Expression:
    """A value of the job's record type. A traced function may return a dict instead."""
    return Expression(_arithmetic.record_of(fields))


def logical_not(a: Any) -> Any:
    """Whether it is zero or false. `~` is this for a comparison, and otherwise flips bits."""
    return combine(_arithmetic.logical_not, a)


def _call(name: str, *operands: Any) -> Any:
    return combine(functools.partial(_arithmetic.call, name), *operands)


def min(a: Any, b: Any, *more: Any) -> Any:
    return functools.reduce(functools.partial(_call, "min"), (b, *more), a)


def max(a: Any, b: Any, *more: Any) -> Any:
    return functools.reduce(functools.partial(_call, "max"), (b, *more), a)


def pow(base: Any, exponent: Any) -> Any:
    return _call("pow", base, exponent)


def random(seed: Any, n: Any) -> Any:
    """The nth of a seed's numbers in [0, 1), the same on every back end."""
    return _call("random", seed, n)


def div(a: Any, b: Any) -> Any:
    """C's division, which rounds integers toward zero. `/` and `//` are Python's."""
    return combine(functools.partial(_arithmetic.infix, "/"), a, b)


def fmod(a: Any, b: Any) -> Any:
    """C's remainder, which has the sign of `a`. `%` is Python's."""
    return combine(functools.partial(_arithmetic.infix, "%"), a, b)


def _unary(name: str) -> Callable[[Any], Any]:
    def function(a: Any) -> Any:
        return _call(name, a)

    function.__name__ = function.__qualname__ = name
    return function


abs, floor, ceil, round = map(_unary, ("abs", "floor", "ceil", "round"))
sqrt, exp, log, log1p, tanh = map(_unary, ("sqrt", "exp", "log", "log1p", "tanh"))
isnan, popcount = map(_unary, ("isnan", "popcount"))

# Casts
bool, fp32, fp64, fc32, fc64 = map(_unary, ("bool", "fp32", "fp64", "fc32", "fc64"))
int8, int16, int32, int64 = map(_unary, ("int8", "int16", "int32", "int64"))
uint8, uint16, uint32, uint64 = map(_unary, ("uint8", "uint16", "uint32", "uint64"))
