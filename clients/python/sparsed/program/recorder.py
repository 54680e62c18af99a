"""Turns operations on a program's values into steps."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sparsed._arithmetic import Arithmetic, term_of
from sparsed._arrays import is_dense_matrix
from sparsed._connection import Document
from sparsed._encoding import Named, is_sparse
from sparsed._operands import to_vector
from sparsed._operations import MATRIX_ALGORITHMS
from sparsed._operators import with_trees
from sparsed._syntax import Node
from sparsed.graph import Transpose
from sparsed.products import Products
from sparsed.program.sites import Site, here
from sparsed.program.steps import Call, Formula, Kind, Local, Reference, Repetition, Step
from sparsed.program.values import Mask, Update, Value

_LIKE_THEIR_OPERANDS = ("ewise", "apply", "copy", "extract", "assign")
_SOURCE_KEYS = {"graph", "vector", "ids", "values"}


@dataclass(eq=False)
class Block:
    """The program's own steps, or a loop's body."""

    steps: list[Step] = field(default_factory=list)
    until: Local | None = None


def is_number(value: Any) -> bool:
    return isinstance(value, int | float | complex | np.generic)


def _kind_of_operand(operand: Any) -> Kind | None:
    if isinstance(operand, Reference):
        return operand.kind
    if isinstance(operand, Products) or is_dense_matrix(operand):
        return "matrix"
    return "matrix" if isinstance(operand, Mapping) and "graph" in operand else None


def _kind_of_result(op: str, fields: Document) -> Kind:
    reduced = fields.get("to", "scalar") if op == "reduce" else fields.get("reduce")
    if reduced:
        return "scalar" if reduced == "scalar" else "vector"
    if op in _LIKE_THEIR_OPERANDS:
        kinds = [_kind_of_operand(fields.get(name)) for name in ("into", "a", "b")]
        return "matrix" if "matrix" in kinds else "vector"
    if op == "project":
        return "vector" if "id" in fields and "values" not in fields else "matrix"
    if op == "modularity" or (op == "triangles" and not fields.get("per_vertex")):
        return "scalar"
    if op == "distance" and "pairs" not in fields:
        return "vector"
    if op == "betweenness" and not fields.get("edges"):
        return "vector"
    is_matrix = op in ("mxm", "kronecker", *MATRIX_ALGORITHMS) or "sources" in fields
    return "matrix" if is_matrix else "vector"


class Recorder:
    def __init__(self) -> None:
        self.blocks = [Block()]
        self._births: dict[Local, tuple[Block, Site]] = {}
        self._items: set[Local] = set()

    def is_usable(self, value: Any) -> bool:
        birth = self._births.get(value._reference.local) if type(value) is Value else None
        return birth is not None and birth[0] in self.blocks

    def new_value(self, kind: Kind, is_bool: bool = False) -> Value:
        local = Local(kind, is_bool)
        self._births[local] = self.blocks[-1], here()
        return Value(self, Reference(local))

    def new_item(self, kind: Kind) -> Value:
        """The variable of an `each`."""
        item = self.new_value(kind)
        self._items.add(item._reference.local)
        return item

    def add(self, step: Step) -> None:
        if self.blocks[-1].until:
            raise TypeError("until() is tested after a whole pass, so it must end the loop's body")
        for reference in () if isinstance(step, Repetition) else step.reads:
            self.check_scope(reference.local)
        self.blocks[-1].steps.append(step)

    def input(self, kind: Kind, source: Any) -> Value:
        if isinstance(source, Value):
            source._expect(f"{kind}()", kind)
            return source.dup()
        if is_sparse(source):
            raise TypeError("load a SciPy matrix first, and give the graph")
        if isinstance(source, Transpose):
            return self.input(kind, source.T).T
        if isinstance(source, Named) and isinstance(source, Products) != (kind == "matrix"):
            raise TypeError(f"{source} is not a {kind}")
        if isinstance(source, np.ndarray) and source.ndim != (2 if kind == "matrix" else 1):
            raise TypeError(f"an array of shape {source.shape} is not a {kind}")
        fields = self._as_fields({"op": "copy", "a": to_vector(source)})
        is_plain = not isinstance(fields["a"], Mapping) or fields["a"].keys() <= _SOURCE_KEYS
        value = self.new_value(kind)
        self.add(Call(value._reference.local, fields, (here(),), is_input=is_plain))
        return value

    def adopt(self, operand: Any) -> Value:
        """A value, for what stands beside one."""
        if isinstance(operand, Value):
            return operand
        if is_number(operand) or isinstance(operand, Arithmetic):
            return self.formula(term_of(operand))
        if operand is None or isinstance(operand, str | Mask):
            raise TypeError(f"{operand!r} is no number, array, graph or value of a program")
        return self.input(_kind_of_operand(operand) or "vector", operand)

    def term(self, operand: Any) -> Node:
        is_term = is_number(operand) or isinstance(operand, Arithmetic)
        if is_term and not isinstance(operand, Value):
            return term_of(operand)
        return self.adopt(operand)._leaf()

    def formula(self, tree: Node, is_union: bool = False) -> Value:
        arrays = Formula(Local("scalar"), tree, ()).arrays
        if len({reference.kind for reference in arrays}) > 1:
            raise TypeError("say how the vector meets the matrix: as_row(), as_column() or diag()")
        if arrays and arrays[0].is_broadcast:
            raise TypeError("as_row() and as_column() need a matrix beside them")
        if is_union and any(reference.is_broadcast for reference in arrays):
            return self._with_broadcast(tree, matrix=arrays[0])
        value = self.new_value(arrays[0].kind if arrays else "scalar", tree.gives == "bool")
        self.add(Formula(value._reference.local, tree, (here(),), is_union and len(arrays) > 1))
        return value

    def _with_broadcast(self, tree: Node, matrix: Reference) -> Value:
        """A sum or the like, which keeps the matrix's entries where the vector has none."""
        alone = Value(self, matrix)
        is_subtracted = tree.label == "-" and tree.operands[1].label == matrix
        fields = {"into": -alone if is_subtracted else alone, "accum": "second"}
        value = self.call("copy", {"a": self.formula(tree), **fields}, "matrix")
        value._reference.local.is_bool = tree.gives == "bool"
        return value

    def call(self, op: str, given: Document, kind: Kind | None = None) -> Value:
        fields = self._as_fields({"op": op, **given})
        value = self.new_value(kind or _kind_of_result(op, fields))
        self.add(Call(value._reference.local, fields, (here(),)))
        return value

    def update(self, update: Update, given: Any) -> None:
        target = update.target
        local = target._reference.local
        self.check_scope(local)
        if not target._reference.is_plain or local in self._items:
            raise TypeError("a view, or the item of an `each`, cannot be updated: update its dup()")
        has_options = update.mask is not None or update.accum is not None
        if target.kind == "scalar" and has_options:
            raise TypeError("a scalar takes no mask or accum: write `s += x`, or use fn.where")
        is_spread = target.kind != "scalar" and is_number(given)
        value = None if is_spread else self.adopt(given)
        if value is not None and value.kind not in (target.kind, "scalar"):
            raise TypeError(f"a {target.kind} cannot be given a {value.kind}")
        is_whole = value is not None and value.kind == target.kind and update.places is None
        if value is not None and is_whole and not has_options:
            self.add(Formula(local, value._leaf(), (here(),)))
            local.is_bool &= value._reference.local.is_bool
            return
        fields = {"op": "copy" if is_whole else "assign", "a": given if value is None else value}
        fields |= {"mask": update.mask, "accum": update.accum, **(update.places or {})}
        if not (is_whole and update.replaces and update.accum is None):  # Else none of it is left.
            fields |= {"into": target, "clear": update.replaces or None}
        self.add(Call(local, self._as_fields(fields), (here(),)))
        local.is_bool = False

    def check_scope(self, local: Local) -> None:
        if local not in self._births:
            raise TypeError("this value belongs to another program")
        block, site = self._births[local]
        if block not in self.blocks:
            raise TypeError(
                "this value was made in a loop that has ended. To keep one, make it before the loop"
                f" and update it there with `<<`. It was made by\n{site}"
            )

    def _as_fields(self, given: Document) -> Document:
        fields = with_trees({key: item for key, item in given.items() if item is not None})
        return {key: _with_references(item) for key, item in fields.items()}


def _with_references(item: Any) -> Any:
    if isinstance(item, Value):
        return item._reference.modified(with_trees(item._reference.modifiers))
    if isinstance(item, Mask):
        options = {"structural": item.structural, "complement": item.complement}
        return item.value._reference.modified(options)
    if isinstance(item, Mapping):
        return {key: _with_references(member) for key, member in item.items()}
    return list(map(_with_references, item)) if isinstance(item, list | tuple) else item
