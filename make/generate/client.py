"""The Python client's method for each operation."""

import subprocess
import sys
import textwrap

from records import Operation, Parameter

DOCSTRING_WIDTH = 92

# An operation's first parameter among these may be given by position.
LEADING = ("semiring", "operator", "monoid")

ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "integers": "Sequence[int]",
    "real": "float",
    "type": "str",
    "value_type": "ValueType",
    "operator": "Operator | Monoid",
    "unary": "Operator",
    "monoid": "Operator | Monoid",
    "accum": "Operator | Monoid",
    "semiring": "str | Semiring | Mapping[str, Any]",
    "arguments": "Mapping[str, complex]",
    "keep": "int",
    "value_pair": "Sequence[complex]",
    "column": "str",
    "columns": "Iterable[str]",
    "row_formula": "str",
    "vertex": "Id",
    "vertices": "Iterable[Id]",
    "vertex_pairs": "Iterable[Sequence[Id]]",
}

MODULE = '''"""A method for each operation. `make generate` writes this file from their records."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, Literal, TypeVar

if TYPE_CHECKING:
    from sparsed.algebra import Monoid, Operator, Semiring, ValueType

Id = int | str
Outcome = TypeVar("Outcome")

OPERAND_FIELDS = {operands}
EXTRA_COLUMNS = {columns}
MATRIX_ALGORITHMS = {matrix_algorithms}


class Operations(ABC, Generic[Outcome]):
    """Each method runs a job on this matrix, after `select` and `transpose`, and waits for it.

    On a program's value it adds a step instead.

    The arguments are the HTTP API's fields, and None leaves a field at the daemon's default. Each
    also takes the fields of every job, such as `device`, `store` and `top`, and `on_progress`.
    """

    @abstractmethod
    def _operand(self, select: Any, transpose: bool | None) -> Any: ...

    @abstractmethod
    def _run(self, op: str, **fields: Any) -> Outcome: ...

{methods}

class TableOperations(ABC, Generic[Outcome]):
    """Each method runs a job on a table, and waits for it. On a program it adds a step instead.

    The arguments are as for Operations.
    """

    @abstractmethod
    def _run(self, op: str, **fields: Any) -> Outcome: ...

{table_methods}'''


def declaration(parameter: Parameter) -> str:
    if parameter.is_operand:
        return f"{parameter.name}: Any" + ("" if parameter.required else " = None")
    annotation = f"Literal{parameter.choices}" if parameter.choices else ANNOTATIONS[parameter.kind]
    return f"{parameter.name}: {annotation}" + ("" if parameter.required else " | None = None")


def section(title: str, entries: list[str]) -> str:
    wrapper = textwrap.TextWrapper(DOCSTRING_WIDTH, " " * 4, " " * 8)
    return "\n".join([f"{title}:", *map(wrapper.fill, entries)]) if entries else ""


def docstring(operation: Operation) -> str:
    arguments = [
        f"{p.name}: {p.meaning}" + (f" By default {p.default_text}." if p.default else "")
        for p in operation.parameters[0 if operation.is_on_table else 1 :]
    ]
    results = [f"{operation.gives}."]
    results += [f"{output.heading or output.name}: {output.help}" for output in operation.outputs]
    summary = textwrap.fill(operation.summary, DOCSTRING_WIDTH - len('"""'))
    parts = [summary, section("Args", arguments), section("Returns", results)]
    return '"""' + "\n\n".join(filter(None, parts)) + '\n"""'


def method(operation: Operation) -> str:
    operand, *others = operation.parameters
    required = [p for p in others if p.required]
    positional = [p for p in others if p.positional and not p.required]
    positional += [p for p in others if p.name in LEADING and p not in required + positional][:1]
    named = [p for p in others if p not in required + positional]
    signature = ["self", *map(declaration, required + positional), "*", *map(declaration, named)]
    if operation.is_on_table:
        signature.insert(1, declaration(operand))
        subject = operand.name
    else:
        signature += ["select: Any = None", "transpose: bool | None = None"]
        subject = "self._operand(select, transpose)"
    signature.append("**fields: Any")
    arguments = [f'"{operation.name}"', f"{operand.name}={subject}"]
    arguments += [*(f"{p.name}={p.name}" for p in others), "**fields"]
    body = f"{docstring(operation)}\nreturn self._run({', '.join(arguments)})\n"
    head = f"def {operation.name}({', '.join(signature)}) -> Outcome:\n"
    return textwrap.indent(head + textwrap.indent(body, " " * 4), " " * 4)


def write_client(operations: list[Operation]) -> str:
    operands = {p.name for operation in operations for p in operation.parameters if p.is_operand}
    columns = {o.name for operation in operations for o in operation.outputs if o.heading}
    matrices = ("by pair", "by edge", "list of paths", "a graph", "two columns")
    by_pair = [o.name for o in operations if any(words in o.gives for words in matrices)]
    source = MODULE.format(
        operands=tuple(sorted(operands)),
        columns=tuple(sorted(columns)),
        matrix_algorithms=tuple(sorted(by_pair)),
        methods="\n".join(method(o) for o in operations if not o.is_on_table),
        table_methods="\n".join(method(o) for o in operations if o.is_on_table),
    )
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input=source, text=True)
