"""The program that a user writes: its inputs, its loops, and running it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

from sparsed._arithmetic import checked_name
from sparsed._connection import Document
from sparsed._encoding import Named, to_json
from sparsed._operands import job_document
from sparsed._operations import TableOperations
from sparsed._syntax import Node
from sparsed.errors import Error
from sparsed.job import Job
from sparsed.products import Products
from sparsed.program.document import Script
from sparsed.program.rebinding import Bindings
from sparsed.program.recorder import Block, Recorder, is_number
from sparsed.program.sites import here, point_at_step
from sparsed.program.steps import Formula, Kind, Local, Repetition
from sparsed.program.values import Value
from sparsed.result import Result

if TYPE_CHECKING:
    from sparsed.client import Client


class _Body:
    """Python runs a `with` block once, to record the steps that the daemon repeats."""

    def __init__(self, recorder: Recorder, head: Document) -> None:
        self._recorder = recorder
        self._head = head
        self._site = here()
        self._item: Value | None = None

    def _open(self) -> None:
        self._bindings = Bindings(self._recorder.is_usable)
        self._block = Block()
        self._recorder.blocks.append(self._block)

    def __exit__(self, kind: type[BaseException] | None, error: object, trace: object) -> None:
        block = self._recorder.blocks.pop()
        rebound = self._bindings.rebound()
        del self._bindings
        if kind is not None:
            return
        for name, value in rebound.items():
            if value is not self._item:
                raise TypeError(
                    f"`{name}` was bound again in the loop, so each pass would start from its old"
                    f" value. To carry a value, make it before the loop and write `{name} << ...`."
                    " If it is only a temporary, give it another name"
                )
        if not block.steps:
            raise TypeError("the loop has no steps")
        item = None if self._item is None else self._item._reference.local
        self._recorder.add(Repetition(item, self._head, block.steps, block.until, (self._site,)))


class Loop(_Body):
    def __enter__(self) -> Loop:
        self._open()
        return self

    def until(self, condition: Value) -> None:
        """Ends the loop after the first pass in which this scalar is true. It comes last."""
        if self._recorder.blocks[-1] is not getattr(self, "_block", None):
            raise TypeError("until() belongs at the end of its own loop's body")
        if not isinstance(condition, Value) or condition.kind != "scalar":
            raise TypeError(f"until() takes a program's scalar, such as v.nvals == 0: {condition}")
        self._block.until = condition.dup()._reference.local


class Each(_Body):
    def __init__(self, recorder: Recorder, items: list[Any], kind: Kind) -> None:
        super().__init__(recorder, {"in": items})
        self._kind = kind

    def __enter__(self) -> Value:
        self._open()
        self._item = self._recorder.new_item(self._kind)
        return self._item


def _kind_of_item(item: Any, of_names: Kind) -> Kind:
    if is_number(item):
        return "scalar"
    if isinstance(item, Named):
        return "matrix" if isinstance(item, Products) else "vector"
    if isinstance(item, str):
        return of_names
    raise TypeError(
        "each() takes stored graphs, vectors or numbers: for others, use Python's `for`"
    )


class Program(TableOperations[Value]):
    """Records steps, and sends nothing until run(). It can be run again, with other `args`."""

    def __init__(self, client: Client) -> None:
        self._client = client
        self._recorder = Recorder()

    def matrix(self, source: Any) -> Value:
        """A graph, its name or a 2-D array. Updates change only the program's own value."""
        return self._recorder.input("matrix", source)

    def vector(self, source: Any) -> Value:
        """A stored vector, its name, an array in id order, a dict, a Series or a result."""
        return self._recorder.input("vector", source)

    def scalar(self, number: Any) -> Value:
        """A number or an arg, which steps can update."""
        value = self._recorder.formula(self._recorder.term(number))
        value._expect("scalar()", "scalar")
        return value

    def vertices(self, graph: Any) -> Value:
        """The vector that has each vertex's own id."""
        return self.vector({"vertices": graph})

    def step(self, op: str, *, gives: Kind | None = None, **fields: Any) -> Value:
        """Any job, by the API's fields. `gives` is its result's kind, where they do not tell."""
        return self._recorder.call(op, fields, gives)

    def repeat(self, times: int) -> Loop:
        """`with p.repeat(100) as loop:` runs its body that often, or until `loop.until(...)`."""
        return Loop(self._recorder, {"repeat": times})

    def each(self, items: Iterable[Any], names: Kind = "matrix") -> Each:
        """`with p.each(graphs) as W:` runs its body for each. `names` is what strings stand for."""
        listed = list(items)
        kinds = {_kind_of_item(item, names) for item in listed}
        if len(kinds) != 1:
            raise TypeError("each() takes one item or more, all of one kind")
        return Each(self._recorder, listed, kinds.pop())

    def submit(
        self, result: Value, report: Mapping[str, Value] | None = None, **fields: Any
    ) -> Job:
        """As run(), but returns at once."""
        script = self._script(result, report)
        annotate = partial(point_at_step, script.sites)
        try:
            job = self._client.submit("program", **script.fields, **fields)
        except Error as error:
            annotate(error)
            raise
        job._annotate = annotate
        return job

    def run(
        self,
        result: Value,
        report: Mapping[str, Value] | None = None,
        *,
        on_progress: Callable[[float], object] | None = None,
        **fields: Any,
    ) -> Result:
        """Runs the steps as one job, and gives `result` as it is at their end.

        `report` names scalars to send back beside it. The fields are those of any job, such as
        `args`, `device`, `store` and `top`.
        """
        return self.submit(result, report, **fields).wait(on_progress=on_progress)

    def to_json(
        self, result: Value, report: Mapping[str, Value] | None = None, **fields: Any
    ) -> str:
        """The job that run() would send. An array is in it only as the name of its part."""
        job, _ = job_document({"op": "program", **self._script(result, report).fields, **fields})
        return json.dumps(to_json(job), indent=2)

    def _run(self, op: str, **fields: Any) -> Value:
        return self._recorder.call(op, fields)

    def _script(self, result: Value, report: Mapping[str, Value] | None) -> Script:
        if len(self._recorder.blocks) > 1:
            raise TypeError("the program is still inside a loop's `with` block")
        steps = list(self._recorder.blocks[0].steps)

        def final(value: Value) -> Local:
            if not isinstance(value, Value):
                raise TypeError(f"a program gives its own values, and {value!r} is not one")
            self._recorder.check_scope(value._reference.local)
            local = Local(value.kind)
            steps.append(Formula(local, Node("local", value._reference), (here(),)))
            return local

        reported = {checked_name(name): final(value) for name, value in (report or {}).items()}
        is_plain = isinstance(result, Value) and result._reference.is_plain
        if is_plain:
            self._recorder.check_scope(result._reference.local)
        return Script(steps, result._reference.local if is_plain else final(result), reported)
