"""Python's operators, monoids, semirings and types as a job's fields."""

import operator
import re
from collections.abc import Hashable, Mapping
from typing import Any

import numpy as np

from sparsed import fn
from sparsed._arithmetic import Arithmetic
from sparsed._connection import Document
from sparsed._syntax import Node, nodes_of, substitute, to_text
from sparsed.algebra import Monoid, Record, Semiring, name_of_type
from sparsed.expression import Expression, trace

_OPERATOR_FIELDS = ("operator", "accum", "monoid", "multiply", "semiring", "select")

_BUILT_IN: dict[str, tuple[Any, ...]] = {
    "plus": (operator.add, np.add, sum),
    "times": (operator.mul, np.multiply),
    "min": (min, fn.min, np.minimum),
    "max": (max, fn.max, np.maximum),
    "abs": (abs, fn.abs, np.abs),
    "sqrt": (fn.sqrt, np.sqrt),
    "exp": (fn.exp, np.exp),
    "log": (fn.log, np.log),
    "tanh": (fn.tanh, np.tanh),
}
_NAMES = {function: name for name, functions in _BUILT_IN.items() for function in functions}

# A name that is neither a field's nor a local's.
_POSITION = re.compile(r"(?P<other>[.$]\s*\w+|[{,]\s*\w+\s*:)|\b[ij]\b")
_SWAPPED = {"i": "j", "j": "i", "lower": "upper", "upper": "lower"}


def _as_monoid_value(value: Any) -> Any:
    """In a record, None is a field that names no vertex."""
    if not isinstance(value, Mapping):
        return value
    return {name: -1 if field is None else field for name, field in value.items()}


def _as_monoid(monoid: Monoid) -> Document:
    spelled = _as_operator("operator", monoid.operator)
    if not isinstance(spelled, Mapping):
        raise TypeError(f"{spelled!r} is built in and has its own identity, so it needs no Monoid")
    values = {"identity": monoid.identity, "terminal": monoid.terminal}
    return {**spelled, **{name: _as_monoid_value(value) for name, value in values.items()}}


def _as_operator(field: str, value: Any) -> Any:
    if isinstance(value, Semiring):
        return with_trees({"monoid": value.monoid, "multiply": value.multiply})
    if isinstance(value, Monoid):
        return _as_monoid(value) if field == "monoid" else _as_operator(field, value.operator)
    if callable(value) and isinstance(value, Hashable) and value in _NAMES:
        return _NAMES[value]
    if not callable(value) and not isinstance(value, Arithmetic):
        return with_trees(value) if isinstance(value, Mapping) else value
    if field == "monoid":
        raise TypeError("a monoid of one's own needs its identity: Monoid(operator, identity)")
    if field == "semiring":
        raise TypeError("a semiring has two operators: Semiring(monoid, multiply)")
    return {"expr": (value if isinstance(value, Arithmetic) else trace(value))._as_term()}


def _as_type(value: Any) -> Any:
    if isinstance(value, Record):
        return {"record": list(value.fields.items())}
    return name_of_type(value) if isinstance(value, np.dtype | type) else value


def with_trees(fields: Mapping[str, Any]) -> Document:
    """The fields in the API's form, but for their expressions, which are still trees."""
    spelled = dict(fields)
    for field, value in fields.items():
        if field in _OPERATOR_FIELDS:
            spelled[field] = _as_operator(field, value)
        elif field == "type":
            spelled[field] = _as_type(value)
        elif isinstance(value, Mapping) and "select" in value:
            spelled[field] = {**value, "select": _as_operator("select", value["select"])}
    return spelled


def _with_text(value: Any, args: Document) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_text(item, args) for key, item in value.items()}
    if isinstance(value, Arithmetic):
        value = value._as_term() if isinstance(value, Expression) else Node("local", value)
    if not isinstance(value, Node):
        return value
    for node in nodes_of(value):
        if node.form == "local":
            raise TypeError(
                "a program's value is only for that program: see its matrix() and vector()"
            )
        if node.form == "arg" and node.label[1] is not None:
            name, number = node.label
            if repr(args.setdefault(name, number)) != repr(number):
                raise ValueError(f"the arg `{name}` is both {args[name]} and {number}")
    return to_text(value)


def with_text(fields: Mapping[str, Any], args: Document) -> Document:
    """The fields in the API's form. The values that their expressions' args have go into `args`."""
    return {field: _with_text(value, args) for field, value in with_trees(fields).items()}


def _swap_in_tree(leaf: Node) -> Node:
    return Node("name", _SWAPPED.get(leaf.label, leaf.label)) if leaf.form == "name" else leaf


def select_before_transpose(select: Any) -> Any:
    """What keeps the same entries as `select` would afterwards, since the daemon selects first."""
    select = _as_operator("select", select)
    if isinstance(select, str):
        return _SWAPPED[select] if select in ("lower", "upper") else select
    expression = select.get("expr") if isinstance(select, Mapping) else None
    if isinstance(expression, Node):
        return {"expr": substitute(expression, _swap_in_tree)}
    if isinstance(expression, str):
        swapped = _POSITION.sub(lambda found: found["other"] or _SWAPPED[found[0]], expression)
        return {**select, "expr": swapped}
    return select
