"""Operators of one's own, from symbols or from a Python function."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

from sparsed._arithmetic import Arithmetic, Build, checked_name, term_of
from sparsed._syntax import Node, to_text

POSITIONS = ("i", "k", "j")
OPERANDS = ("x", "y")


class Expression(Arithmetic):
    """Made by Python's operators from the symbols of `sparsed.fn`. str() gives its text.

    `y.dist` and `y["dist"]` are a record's field.
    """

    __iter__ = None

    def __init__(self, node: Node) -> None:
        self._node = node

    def __str__(self) -> str:
        return to_text(self._node)

    def __repr__(self) -> str:
        return f"<Expression {self}>"

    def __getattr__(self, field: str) -> Expression:
        if field.startswith("_"):
            raise AttributeError(field)
        return self[field]

    def __getitem__(self, field: str) -> Expression:
        return Expression(Node("field", checked_name(field), (self._node,)))

    def _combine(self, build: Build, operands: tuple[Any, ...]) -> Expression:
        return Expression(build(*map(term_of, operands)))

    def _as_term(self) -> Node:
        return self._node


def symbol(name: str) -> Expression:
    return Expression(Node("name", name))


def trace(function: Callable[..., Any]) -> Expression:
    """Calls the function once, with symbols, and gives what it returns as an expression.

    Parameters named `i`, `k` and `j` are the positions, and the others are the operands, in order.
    One with a default keeps it. A dict that the function returns is a record.
    """
    operands = list(OPERANDS)
    by_place, by_name = [], {}
    for parameter in inspect.signature(function).parameters.values():
        is_variadic = parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        if is_variadic or parameter.default is not parameter.empty:
            continue
        if parameter.name not in POSITIONS and not operands:
            raise TypeError(
                f"an operator has at most two operands, so `{parameter.name}` has no value:"
                " positions are named i, k and j"
            )
        value = symbol(parameter.name if parameter.name in POSITIONS else operands.pop(0))
        if parameter.kind is parameter.KEYWORD_ONLY:
            by_name[parameter.name] = value
        else:
            by_place.append(value)
    return Expression(term_of(function(*by_place, **by_name)))
