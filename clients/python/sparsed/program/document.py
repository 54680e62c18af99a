"""A program's steps as the job that the daemon takes."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from sparsed._connection import Document
from sparsed._syntax import Node
from sparsed.program.fusion import fields_of, fuse, overflow_check, written_once
from sparsed.program.sites import Site
from sparsed.program.steps import (
    Call,
    Formula,
    Local,
    Reference,
    Repetition,
    Step,
    all_steps,
    rewrite,
)


class Script:
    """`fields` are the job's, and `sites` has the lines that made each step, by the step's path."""

    def __init__(self, steps: list[Step], returned: Local, reported: Mapping[str, Local]) -> None:
        results = [returned, *reported.values()]
        steps = fuse(steps, results)
        self._inputs = _unchanged_inputs(steps, results)
        self._names = {local: f"${name}" for name, local in reported.items()}
        self._numbers = count(1)
        self.sites: dict[str, tuple[Site, ...]] = {}
        self.fields = {"steps": self._list(steps, ""), "return": self._name(returned)}
        if reported:
            self.fields["report"] = [self._name(local) for local in reported.values()]

    def _name(self, local: Local) -> str:
        while local not in self._names:
            name = f"${local.kind[0]}{next(self._numbers)}"
            if name not in self._names.values():
                self._names[local] = name
        return self._names[local]

    def _operand(self, reference: Reference) -> Any:
        local = reference.local
        source = self._inputs[local] if local in self._inputs else self._name(local)
        if not reference.modifiers:
            return source
        if isinstance(source, Mapping):
            return {**source, **reference.modifiers}
        return {"graph" if local.kind == "matrix" else "vector": source, **reference.modifiers}

    def _term(self, leaf: Node) -> Node:
        name, probe = self._name(leaf.label.local), leaf.label.probe
        return Node("name", f"{probe}({name})" if probe else name)

    def _named(self, value: Any) -> Any:
        return rewrite(value, self._operand, self._term)

    def _list(self, steps: list[Step], prefix: str) -> list[Document]:
        needed = [step for step in steps if step.target not in self._inputs]
        return [self._step(step, f"{prefix}steps[{place}]") for place, step in enumerate(needed)]

    def _step(self, step: Step, path: str) -> Document:
        self.sites[path] = step.sites
        if isinstance(step, Repetition):
            return self._loop(step, path)
        if isinstance(step, Call):
            fields = step.fields
        elif step.arrays:
            fields = fields_of(step)
        else:
            fields = {"expr": step.tree, **overflow_check(step.tree)}
        return {"let": self._name(step.target), **self._named(fields)}

    def _loop(self, loop: Repetition, path: str) -> Document:
        head = {"each": self._name(loop.target), **loop.head} if loop.target else loop.head
        *body, last = loop.steps
        if isinstance(last, Formula) and last.target is loop.until and body:
            self.sites[path] += last.sites
            head = head | overflow_check(last.tree)
            steps, until = self._list(body, f"{path}."), self._named(last.tree)
        else:
            steps, until = self._list(loop.steps, f"{path}."), loop.until and self._name(loop.until)
        return {**head, "until": until, "steps": steps}


def _unchanged_inputs(steps: list[Step], results: list[Local]) -> dict[Local, Any]:
    """These need no local: a step reads them where they are, and so uses a graph's plans."""
    probed = {read.local for step in all_steps(steps) for read in step.reads if read.probe}
    unchanged = written_once(steps) - probed - set(results)
    calls = (step for step in all_steps(steps) if isinstance(step, Call))
    return {c.target: c.fields["a"] for c in calls if c.is_input and c.target in unchanged}
