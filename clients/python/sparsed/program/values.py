"""A program's matrices, vectors and scalars. Whatever is done to one records a step."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from sparsed._arithmetic import Arithmetic, Build, Infix, combine, term_of
from sparsed._connection import Document
from sparsed._operations import Operations
from sparsed._operators import select_before_transpose
from sparsed._syntax import Node, nodes_of
from sparsed.expression import Expression
from sparsed.program.steps import Kind, Reference

if TYPE_CHECKING:
    from sparsed.algebra import Monoid, Operator, Semiring
    from sparsed.program.recorder import Recorder

_UNIONS = tuple(map(Infix, "+-|^"))


def _in_place(symbol: str) -> Any:
    def update(self: Value, other: Any) -> Value:
        Update(self) << combine(Infix(symbol), self, other)
        return self

    return update


class Value(Arithmetic, Operations["Value"]):
    """A matrix, a vector or a scalar of a program. It has a method for each job, as a Graph does.

    An operation takes its operands as they are at its line. Only `<<`, `+=` and the like change a
    value, and `T`, `S`, `V`, as_row(), as_column() and diag() are views that see the change.

    `+`, `-`, `|` and `^` have an entry where either side has one, and the other operators where
    both have. A number or a scalar meets only the entries that there are.
    """

    _priority = 1
    __iter__ = None

    def __init__(self, recorder: Recorder, reference: Reference) -> None:
        self._recorder = recorder
        self._reference = reference
        self._why_fixed: str | None = None

    def __repr__(self) -> str:
        return f"<a program's {self.kind}>"

    @property
    def kind(self) -> Kind:
        return self._reference.kind

    @property
    def T(self) -> Value:
        self._expect("T", "matrix")
        if self._reference.local.kind == "vector":
            turned = {"row": "column", "column": "row", "diagonal": "diagonal"}
            return self._view({"as": turned[self._reference.modifiers["as"]]})
        return self._view({"transpose": not self._reference.modifiers.get("transpose")})

    @property
    def S(self) -> Mask:
        """The mask of its entries."""
        return Mask(self, structural=True)

    @property
    def V(self) -> Mask:
        """The mask of its entries that are not zero."""
        return Mask(self)

    @property
    def nvals(self) -> Value:
        """The number of its entries."""
        return self._probe("count")

    @property
    def changed(self) -> Value:
        """The number of entries that its last update changed."""
        return self._probe("changed")

    def as_row(self) -> Value:
        """Beside a matrix, the vector's entry j meets all of column j."""
        return self._spread("row")

    def as_column(self) -> Value:
        """Beside a matrix, the vector's entry i meets all of row i."""
        return self._spread("column")

    def diag(self) -> Value:
        return self._spread("diagonal")

    def dup(self, **fields: Any) -> Value:
        """A copy, which later updates of this value leave alone. Takes `mask` and `type`."""
        return self.copy(**fields) if fields else self._recorder.formula(self._leaf())

    def select(self, condition: Operator) -> Value:
        """The entries for which a function holds, or `lower`, `upper`, `diag` or `offdiag`."""
        return self.copy(select=condition)

    def mxv(self, x: Any, semiring: str | Semiring | None = None, **fields: Any) -> Value:
        return self.spmv(x, semiring=semiring, **fields)

    def dot(self, other: Any, **fields: Any) -> Value:
        """The sum of the products of the entries, with no conjugate."""
        return self._run("ewise", a=self, b=other, reduce="scalar", **fields)

    def ewise_add(self, other: Any, operator: Operator | Monoid = "plus", **fields: Any) -> Value:
        return self.ewise(other, operator=operator, mode="union", **fields)

    def ewise_mult(self, other: Any, operator: Operator | Monoid = "times", **fields: Any) -> Value:
        return self.ewise(other, operator=operator, **fields)

    def __matmul__(self, other: Any) -> Value:
        right = self._recorder.adopt(other)
        if "scalar" in (self.kind, right.kind):
            raise TypeError("`@` takes matrices and vectors: multiply by a scalar with `*`")
        if self.kind == "matrix":
            return self.mxm(right) if right.kind == "matrix" else self.spmv(right)
        return right.T.spmv(self) if right.kind == "matrix" else self.dot(right)

    def __rmatmul__(self, other: Any) -> Value:
        return self._recorder.adopt(other) @ self

    def __getitem__(self, key: Any) -> Value:
        """`v[index]` has v[index[i]] at i. `v[ids]` and `A[rows, cols]` keep their ids."""
        part = self._run("extract", a=self, **_places(self, key))
        part._why_fixed = "`v[index]` is a copy: write `v[index] = x`, or update its dup()"
        return part

    def __setitem__(self, key: Any, value: Any) -> None:
        Update(self)[key] = value

    def __call__(
        self, *given: Any, mask: Any = None, accum: Any = None, replace: bool = False
    ) -> Update:
        """`v(mask, accum, replace=True) << x`. The first two are known by their types."""
        for item in given:
            if isinstance(item, Mask | Value):
                mask = item
            else:
                accum = item
        return Update(self, mask, accum, replace)

    def __lshift__(self, value: Any) -> Statement:
        """Gives it another value, which may have another type."""
        if self._why_fixed:
            raise TypeError(self._why_fixed)
        return Update(self).__lshift__(value)

    __iadd__, __isub__, __imul__ = map(_in_place, ("+", "-", "*"))
    __itruediv__, __ifloordiv__, __imod__, __ipow__ = map(_in_place, ("/", "//", "%", "**"))
    __iand__, __ior__, __ixor__ = map(_in_place, ("&", "|", "^"))

    def __ilshift__(self, value: Any) -> Value:
        self << value
        return self

    def __invert__(self) -> Any:
        if self.kind != "scalar" and not self._reference.local.is_bool:
            raise TypeError("write `~v.S` or `~v.V` for a mask, or fn.logical_not(v) for values")
        return super().__invert__()

    def _expect(self, action: str, *kinds: Kind) -> None:
        if self.kind not in kinds:
            raise TypeError(f"{action} is for a {' or a '.join(kinds)}, and this is a {self.kind}")

    def _view(self, modifiers: Document) -> Value:
        view = Value(self._recorder, self._reference.modified(modifiers))
        view._why_fixed = "a view cannot be updated: update what it is a view of, or its dup()"
        return view

    def _spread(self, way: str) -> Value:
        self._expect(f"a {way}", "vector")
        return self._view({"as": way})

    def _probe(self, probe: str) -> Value:
        return self._recorder.formula(Node("local", Reference(self._reference.local, probe=probe)))

    def _leaf(self) -> Node:
        return Node("local", self._reference, (), "bool" if self._reference.local.is_bool else None)

    def _as_term(self) -> Node:
        if self.kind != "scalar":
            raise TypeError(
                f"an operator sees one entry at a time, so it cannot read a whole {self.kind}:"
                " make that an operand"
            )
        return self._leaf()

    def _combine(self, build: Build, operands: tuple[Any, ...]) -> Any:
        has_arrays = any(isinstance(item, Value) and item.kind != "scalar" for item in operands)
        symbols = {name for item in operands for name in _symbols_in(item)}
        if symbols & {"x", "y", "k"} or (symbols and not has_arrays):
            return Expression(build(*map(term_of, operands)))
        terms = [self._recorder.term(item) for item in operands]
        return self._recorder.formula(build(*terms), is_union=build in _UNIONS)

    def _operand(self, select: Any, transpose: bool | None) -> Any:
        if self._reference.modifiers.get("transpose"):
            select = select_before_transpose(select)
        return (self.T if transpose else self)._view({"select": select})

    def _run(self, op: str, **fields: Any) -> Value:
        return self._recorder.call(op, fields)


def _symbols_in(operand: Any) -> set[str]:
    if isinstance(operand, dict):  # A record.
        return {name for field in operand.values() for name in _symbols_in(field)}
    nodes = nodes_of(operand._as_term()) if isinstance(operand, Expression) else []
    return {node.label for node in nodes if node.form == "name"}


def _places(owner: Value, key: Any) -> Document:
    """Between the brackets: a vector of ids, or for each side a list of ids, a vector or `:`."""
    owner._expect("indexing", "matrix", "vector")
    if owner.kind == "vector" and isinstance(key, Value):
        return {"index": key}
    sides = key if isinstance(key, tuple) else (key,)
    if len(sides) != (2 if owner.kind == "matrix" else 1):
        raise TypeError("a matrix takes [rows, cols], and a vector one list of ids or one vector")
    return dict(zip(("rows", "cols"), map(_side, sides), strict=False))


def _side(ids: Any) -> Any:
    if isinstance(ids, slice):
        if ids != slice(None):
            raise TypeError("ids are not positions, so the only slice is `:`; give a list of ids")
        return None
    if isinstance(ids, Value):
        return {"vector": ids}
    if isinstance(ids, str) or not isinstance(ids, Iterable):
        return [ids]
    return ids if isinstance(ids, np.ndarray) else list(ids)


@dataclass(frozen=True, eq=False)
class Mask:
    """`v.S` or `v.V`, and with `~` its complement."""

    value: Value
    structural: bool = False
    complement: bool = False

    def __invert__(self) -> Mask:
        return replace(self, complement=not self.complement)


@dataclass(frozen=True, eq=False)
class Update:
    """What stands to the left of `<<`."""

    target: Value
    mask: Any = None
    accum: Any = None
    replaces: bool = False
    places: Document | None = None

    def __getitem__(self, key: Any) -> Update:
        return replace(self, places=_places(self.target, key))

    def __setitem__(self, key: Any, value: Any) -> None:
        self[key] << value

    def __lshift__(self, value: Any) -> Statement:
        self.target._recorder.update(self, value)
        return Statement()


class Statement(Arithmetic):
    """What `<<` gives, so that `v << a > b`, which Python reads as `(v << a) > b`, is an error."""

    _priority = 2

    def __repr__(self) -> str:
        return ""  # An interactive session shows the value of every statement.

    def _as_term(self) -> NoReturn:
        raise TypeError("`<<` binds more tightly than comparisons, & and |: write `v << (a > b)`")

    def _combine(self, build: Build, operands: tuple[Any, ...]) -> NoReturn:
        self._as_term()
