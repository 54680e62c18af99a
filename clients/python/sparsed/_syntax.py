"""An expression's tree, and its text in the daemon's language."""

from __future__ import annotations

import math
import struct
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import count
from typing import Any, Literal

import numpy as np

Form = Literal[
    "literal", "name", "arg", "local", "infix", "prefix", "call", "choice", "field", "record"
]

# C's, from the loosest.
_LEVELS = ["?:", "||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE = {symbol: level for level, row in enumerate(_LEVELS) for symbol in row.split()}
_PREFIX = len(_LEVELS)
_PRIMARY = _PREFIX + 1


@dataclass(frozen=True, eq=False)
class Node:
    """`label` is the number, name or symbol; an arg's name and value; or a record's field names.

    `gives` is set where the kind of value is known whatever the operands' types are.
    """

    form: Form
    label: Any
    operands: tuple[Node, ...] = ()
    gives: Literal["bool", "float"] | None = None


def literal(number: object) -> Node:
    if isinstance(number, np.generic | np.ndarray) and number.ndim == 0:
        number = number.item()
    if isinstance(number, bool):
        return Node("literal", number, gives="bool")
    if isinstance(number, int):
        if not -(2**63) <= number < 2**64:
            raise OverflowError("an expression's integers have 64 bits: write this one as a float")
        return Node("literal", int(number))
    if isinstance(number, float):
        return Node("literal", float(number), gives="float")
    if isinstance(number, complex):  # The language has no such literal, but an arg may be one.
        name = "complex_" + struct.pack("<2d", number.real, number.imag).hex()
        return Node("arg", (name, number), gives="float")
    raise TypeError(f"an expression takes numbers, and not a value of type {type(number).__name__}")


def nodes_of(root: Node) -> list[Node]:
    """Each once, and after its operands. It does not recurse, since a long sum is a deep tree."""
    done: dict[Node, None] = {}
    pending = [root]
    while pending:
        waiting = [operand for operand in pending[-1].operands if operand not in done]
        if waiting:
            pending += reversed(waiting)
        else:
            done[pending.pop()] = None
    return list(done)


def substitute(root: Node, leaf_for: Callable[[Node], Node]) -> Node:
    """The tree with other leaves. What was shared stays shared."""
    made: dict[Node, Node] = {}
    for node in nodes_of(root):
        operands = tuple(made[operand] for operand in node.operands)
        made[node] = replace(node, operands=operands) if operands else leaf_for(node)
    return made[root]


@dataclass(frozen=True)
class _Text:
    text: str
    precedence: int = _PRIMARY

    def binding(self, at_least: int) -> str:
        return self.text if self.precedence >= at_least else f"({self.text})"


def _number_text(number: float) -> _Text:
    if isinstance(number, bool):
        return _Text("true" if number else "false")
    text = "nan" if math.isnan(number) else repr(number)
    return _Text(text, _PREFIX if text.startswith("-") else _PRIMARY)


def _text_of(node: Node, operands: list[_Text]) -> _Text:
    match node.form:
        case "literal":
            return _number_text(node.label)
        case "name" | "local":
            return _Text(str(node.label))
        case "arg":
            return _Text(node.label[0])
        case "infix":
            level = _PRECEDENCE[node.label]
            left, right = operands
            return _Text(f"{left.binding(level)} {node.label} {right.binding(level + 1)}", level)
        case "prefix":
            return _Text(node.label + operands[0].binding(_PRIMARY), _PREFIX)
        case "call":
            return _Text(f"{node.label}({', '.join(operand.text for operand in operands)})")
        case "choice":
            condition, if_true, if_false = operands
            return _Text(f"{condition.binding(1)} ? {if_true.binding(1)} : {if_false.text}", 0)
        case "field":
            return _Text(f"{operands[0].binding(_PRIMARY)}.{node.label}")
        case "record":
            fields = zip(node.label, operands, strict=True)
            return _Text("{" + ", ".join(f"{name}: {value.text}" for name, value in fields) + "}")


def _free_names(nodes: list[Node]) -> Iterator[str]:
    taken = {node.label[0] for node in nodes if node.form == "arg"}
    return (f"t{number}" for number in count(1) if f"t{number}" not in taken)


def to_text(root: Node) -> str:
    """A subexpression that is used twice is written once, in a `let`."""
    nodes = nodes_of(root)
    uses = Counter(operand for node in nodes for operand in node.operands)
    names = _free_names(nodes)
    texts: dict[Node, _Text] = {}
    bindings = []
    for node in nodes:
        texts[node] = _text_of(node, [texts[operand] for operand in node.operands])
        if uses[node] > 1 and node.operands and node.form != "field":
            name = next(names)
            bindings.append(f"let {name} = {texts[node].text} in ")
            texts[node] = _Text(name)
    return "".join(bindings) + texts[root].text
