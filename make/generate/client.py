"""The Python client's method for each operation."""

import subprocess
import sys
import textwrap

from records import Operation, Parameter

DOCSTRING_WIDTH = 92

ANNOTATIONS = {
    "flag": "bool",
    "integer": "int",
    "real": "float",
    "type": "str",
    "value_type": "str | Mapping[str, Any]",
    "operator": "str | Mapping[str, Any]",
    "unary": "str | Mapping[str, Any]",
    "monoid": "str | Mapping[str, Any]",
    "accum": "str | Mapping[str, Any]",
    "semiring": "str | Mapping[str, Any]",
    "arguments": "Mapping[str, complex]",
    "keep": "int",
    "value_pair": "Sequence[complex]",
    "vertex": "Id",
    "vertices": "Iterable[Id]",
    "vertex_pairs": "Iterable[Sequence[Id]]",
}

MODULE = '''"""A method for each operation. `make generate` writes this file from their records."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from sparsed.result import Result

Id = int | str

OPERAND_FIELDS = {operands}
EXTRA_COLUMNS = {columns}


class Operations(ABC):
    """Each method runs a job on this matrix, after `select` and `transpose`, and waits for it.

    The arguments are the HTTP API's fields, and None leaves a field at the daemon's default. Each
    also takes the fields of every job, such as `device`, `store` and `top`, and `on_progress`.
    """

    @abstractmethod
    def _operand(self, select: Any, transpose: bool | None) -> Any: ...

    @abstractmethod
    def _run(self, op: str, **fields: Any) -> Result: ...

{methods}'''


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
        for p in operation.parameters[1:]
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
    named = [p for p in others if p not in required + positional]
    signature = ["self", *map(declaration, required + positional), "*", *map(declaration, named)]
    signature += ["select: Any = None", "transpose: bool | None = None", "**fields: Any"]
    arguments = [f'"{operation.name}"', f"{operand.name}=self._operand(select, transpose)"]
    arguments += [*(f"{p.name}={p.name}" for p in others), "**fields"]
    body = f"{docstring(operation)}\nreturn self._run({', '.join(arguments)})\n"
    head = f"def {operation.name}({', '.join(signature)}) -> Result:\n"
    return textwrap.indent(head + textwrap.indent(body, " " * 4), " " * 4)


def write_client(operations: list[Operation]) -> str:
    operands = {p.name for operation in operations for p in operation.parameters if p.is_operand}
    columns = {o.name for operation in operations for o in operation.outputs if o.heading}
    source = MODULE.format(
        operands=tuple(sorted(operands)),
        columns=tuple(sorted(columns)),
        methods="\n".join(map(method, operations)),
    )
    formatter = [sys.executable, "-m", "ruff", "format", "-"]
    return subprocess.check_output(formatter, input=source, text=True)
