"""The operations' records, as records.c prints them. engine/call/operation.h explains them."""

import json
from dataclasses import dataclass
from typing import Any


@dataclass
class Parameter:
    name: str
    kind: str
    help: str
    default: Any
    at_least: float | None
    below: float | None
    choices: list[str]
    example: Any
    required: bool
    positional: bool
    is_operand: bool

    @property
    def default_text(self) -> str:
        if self.default is None:
            return ""
        return f"`{self.default}`" if isinstance(self.default, str) else json.dumps(self.default)

    @property
    def meaning(self) -> str:
        """The help, and then the values that are allowed."""
        if self.choices:
            return f"{self.help} One of {', '.join(f'`{choice}`' for choice in self.choices)}."
        if self.at_least is None:
            return self.help
        below = "" if self.below is None else f" and below {self.below}"
        return f"{self.help} At least {self.at_least}{below}."


@dataclass
class Output:
    name: str
    kind: str
    help: str
    heading: str | None


@dataclass
class Operation:
    name: str
    summary: str
    gives: str
    complexity: str | None
    gives_scores: bool
    parameters: list[Parameter]
    outputs: list[Output]

    @property
    def is_algorithm(self) -> bool:
        return self.parameters[0].kind == "graph"

    @property
    def is_on_table(self) -> bool:
        return self.parameters[0].kind == "table"


def read_operations(text: str) -> list[Operation]:
    records = json.loads(text)
    for record in records:
        record["parameters"] = [Parameter(**fields) for fields in record["parameters"]]
        record["outputs"] = [Output(**fields) for fields in record["outputs"]]
    return [Operation(**record) for record in records]
