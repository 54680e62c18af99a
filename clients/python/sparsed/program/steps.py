"""What a program records: a step for each Python operation, in the order that they were made."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal

from sparsed._connection import Document
from sparsed._syntax import Node, substitute
from sparsed.program.sites import Site

Kind = Literal["matrix", "vector", "scalar"]


@dataclass(eq=False)
class Local:
    """It gets its name when the program is written out."""

    kind: Kind
    is_bool: bool = False


@dataclass(frozen=True)
class Reference:
    """A use of a local. `modifiers` are an operand's, and `probe` is `count` or `changed`."""

    local: Local
    modifiers: Document = field(default_factory=dict)
    probe: str | None = None

    @property
    def is_plain(self) -> bool:
        return not self.modifiers and self.probe is None

    @property
    def is_broadcast(self) -> bool:
        return self.modifiers.get("as") in ("row", "column")

    @property
    def kind(self) -> Kind:
        if self.probe:
            return "scalar"
        return "matrix" if "as" in self.modifiers else self.local.kind

    def modified(self, modifiers: Document) -> Reference:
        merged = self.modifiers | modifiers
        given = {
            key: item for key, item in merged.items() if item is not None and item is not False
        }
        return replace(self, modifiers=given)


def rewrite(
    value: Any, as_operand: Callable[[Reference], Any], as_term: Callable[[Node], Node]
) -> Any:
    """The fields with something else for each reference, be it an operand or an expression's."""
    if isinstance(value, Reference):
        return as_operand(replace(value, modifiers=rewrite(value.modifiers, as_operand, as_term)))
    if isinstance(value, Node):
        return substitute(value, lambda leaf: as_term(leaf) if leaf.form == "local" else leaf)
    if isinstance(value, Mapping):
        return {key: rewrite(item, as_operand, as_term) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [rewrite(item, as_operand, as_term) for item in value]
    return value


def references_in(value: Any) -> list[Reference]:
    found: list[Reference] = []

    def note_term(leaf: Node) -> Node:
        found.append(leaf.label)
        return leaf

    rewrite(value, found.append, note_term)
    return found


@dataclass(frozen=True, eq=False)
class Call:
    """A job. An input is a `copy` of something from outside the program."""

    target: Local
    fields: Document
    sites: tuple[Site, ...]
    is_input: bool = False

    @cached_property
    def reads(self) -> list[Reference]:
        return references_in(self.fields)


@dataclass(frozen=True, eq=False)
class Formula:
    """Arithmetic on scalars, or entry by entry. In a union, an absent entry counts as 0."""

    target: Local
    tree: Node
    sites: tuple[Site, ...]
    is_union: bool = False

    @cached_property
    def reads(self) -> list[Reference]:
        return references_in(self.tree)

    @cached_property
    def arrays(self) -> list[Reference]:
        """The distinct matrices and vectors that it reads, with any broadcast last."""
        distinct: list[Reference] = []
        for reference in self.reads:
            if reference.kind != "scalar" and reference not in distinct:
                distinct.append(reference)
        return sorted(distinct, key=lambda reference: reference.is_broadcast)


@dataclass(frozen=True, eq=False)
class Repetition:
    """A loop. `head` has its `repeat` or its `in`, and `target` is the local of an `each`."""

    target: Local | None
    head: Document
    steps: list[Step]
    until: Local | None
    sites: tuple[Site, ...]

    @property
    def reads(self) -> list[Reference]:
        return [Reference(self.until)] if self.until else []


Step = Call | Formula | Repetition


def all_steps(steps: Iterable[Step]) -> Iterator[Step]:
    for step in steps:
        yield step
        if isinstance(step, Repetition):
            yield from all_steps(step.steps)
