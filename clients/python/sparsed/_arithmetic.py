"""Python's operators as trees. They keep Python's meaning where C's is another."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn

from sparsed._syntax import Node, literal

Build = Callable[..., Node]

_GIVE_BOOL = {"==", "!=", "<", "<=", ">", ">=", "&&", "||", "isnan", "bool"}
_GIVE_FLOAT = {"sqrt", "exp", "log", "log1p", "tanh", "random", "fp32", "fp64", "fc32", "fc64"}
_LOGICAL = {"&": "&&", "|": "||", "^": "!="}


def infix(symbol: str, left: Node, right: Node) -> Node:
    if left.gives == right.gives == "bool":
        symbol = _LOGICAL.get(symbol, symbol)
    if symbol in _GIVE_BOOL:
        return Node("infix", symbol, (left, right), "bool")
    is_float = "float" in (left.gives, right.gives)
    return Node("infix", symbol, (left, right), "float" if is_float else None)


def call(name: str, *operands: Node) -> Node:
    if name in _GIVE_BOOL:
        return Node("call", name, operands, "bool")
    return Node("call", name, operands, "float" if name in _GIVE_FLOAT else None)


def choice(condition: Node, if_true: Node, if_false: Node) -> Node:
    gives = if_true.gives if if_true.gives == if_false.gives else None
    return Node("choice", None, (condition, if_true, if_false), gives)


def logical_not(operand: Node) -> Node:
    return Node("prefix", "!", (operand,), "bool")


def _inversion(operand: Node) -> Node:
    return logical_not(operand) if operand.gives == "bool" else Node("prefix", "~", (operand,))


def _true_quotient(left: Node, right: Node) -> Node:
    """A float that is written out makes integers fp64, and leaves fp32 as it is."""
    if "float" in (left.gives, right.gives):
        return infix("/", left, right)
    if right.form == "literal":
        return infix("/", left, literal(float(right.label)))
    if left.form == "literal":
        return infix("/", literal(float(left.label)), right)
    return infix("/", infix("*", literal(1.0), left), right)


def _has_other_sign(remainder: Node, divisor: Node) -> Node:
    zero = literal(0)
    if divisor.form == "literal":
        return infix("<" if divisor.label >= 0 else ">", remainder, zero)
    signs_differ = infix("!=", infix("<", remainder, zero), infix("<", divisor, zero))
    return infix("&&", infix("!=", remainder, zero), signs_differ)


def _modulo(left: Node, right: Node) -> Node:
    remainder = infix("%", left, right)
    return choice(_has_other_sign(remainder, right), infix("+", remainder, right), remainder)


def _floor_quotient(left: Node, right: Node) -> Node:
    """Integers stay exact, since what is divided is a multiple."""
    remainder = infix("%", left, right)
    truncated = call("round", infix("/", infix("-", left, remainder), right))
    return infix("-", truncated, _has_other_sign(remainder, right))


def _power(base: Node, exponent: Node) -> Node:
    is_square = exponent.form == "literal" and exponent.gives is None and exponent.label == 2
    return infix("*", base, base) if is_square else call("pow", base, exponent)


_PYTHONS_OWN = {"/": _true_quotient, "//": _floor_quotient, "%": _modulo, "**": _power}


@dataclass(frozen=True)
class Infix:
    """Builds what one of Python's binary operators means."""

    symbol: str

    def __call__(self, left: Node, right: Node) -> Node:
        own = _PYTHONS_OWN.get(self.symbol)
        return own(left, right) if own else infix(self.symbol, left, right)


def _forward(symbol: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: combine(Infix(symbol), self, other)


def _reflected(symbol: str) -> Callable[[Any, Any], Any]:
    return lambda self, other: combine(Infix(symbol), other, self)


class Arithmetic(ABC):
    """Stands for values that only the daemon will know."""

    __array_ufunc__ = None  # NumPy then leaves `number * this` to __rmul__.

    # Among operands of several classes, the one with the highest makes the result.
    _priority = 0

    @abstractmethod
    def _combine(self, build: Build, operands: tuple[Any, ...]) -> Any: ...

    @abstractmethod
    def _as_term(self) -> Node:
        """As a part of an operator's expression."""

    __add__, __radd__ = _forward("+"), _reflected("+")
    __sub__, __rsub__ = _forward("-"), _reflected("-")
    __mul__, __rmul__ = _forward("*"), _reflected("*")
    __truediv__, __rtruediv__ = _forward("/"), _reflected("/")
    __floordiv__, __rfloordiv__ = _forward("//"), _reflected("//")
    __mod__, __rmod__ = _forward("%"), _reflected("%")
    __pow__, __rpow__ = _forward("**"), _reflected("**")
    __and__, __rand__ = _forward("&"), _reflected("&")
    __or__, __ror__ = _forward("|"), _reflected("|")
    __xor__, __rxor__ = _forward("^"), _reflected("^")
    __lshift__, __rlshift__ = _forward("<<"), _reflected("<<")
    __rshift__, __rrshift__ = _forward(">>"), _reflected(">>")
    __lt__, __le__ = _forward("<"), _forward("<=")
    __gt__, __ge__ = _forward(">"), _forward(">=")
    __eq__, __ne__ = _forward("=="), _forward("!=")
    __hash__ = object.__hash__

    def __pos__(self) -> Any:
        return combine(lambda operand: operand, self)

    def __neg__(self) -> Any:
        return combine(lambda operand: Node("prefix", "-", (operand,)), self)

    def __invert__(self) -> Any:
        return combine(_inversion, self)

    def __abs__(self) -> Any:
        return combine(lambda operand: call("abs", operand), self)

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "only the daemon will know this value, so `if`, `while`, `and`, `or`, `not`, a chain of"
            " comparisons and Python's min and max cannot test it: use fn.where(c, a, b), &, |, ~,"
            " fn.min and fn.max, or a program's loop.until(c)"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "only the daemon will know this value, so it is no Python number: use the functions and"
            " casts of sparsed.fn, such as fn.exp and fn.int64"
        )

    __int__ = __float__


def combine(build: Build, *operands: Any) -> Any:
    """An expression of the operands, or a program's step if one of them is a program's."""
    from sparsed.expression import Expression

    owners = [operand for operand in operands if isinstance(operand, Arithmetic)]
    if not owners:
        return Expression(build(*map(term_of, operands)))
    return max(owners, key=lambda owner: owner._priority)._combine(build, operands)


def record_of(fields: dict[str, Any]) -> Node:
    return Node("record", tuple(map(checked_name, fields)), tuple(map(term_of, fields.values())))


def term_of(value: Any) -> Node:
    if isinstance(value, Arithmetic):
        return value._as_term()
    return record_of(value) if isinstance(value, dict) else literal(value)


def checked_name(name: object) -> str:
    if not (isinstance(name, str) and name.isascii() and name.isidentifier()):
        raise ValueError(f"{name!r} is not a name: use letters, digits and _, with no digit first")
    return name
