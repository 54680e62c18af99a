"""How the daemon would read a file of edges."""

from typing import Any

from sparsed._connection import Document
from sparsed._html import Head, card


class Preview:
    """What `preview=True` gives in place of a graph. Nothing was stored or changed.

    `columns` are the file's, `edges` its first ones, and `load` says how it was read.
    """

    def __init__(self, reply: Document) -> None:
        self.directed: bool = reply["directed"]
        self.type: str = reply["type"]
        self.columns: list[str] = reply["columns"]
        self.edges: list[tuple[Any, ...]] = [tuple(edge) for edge in reply["edges"]]
        self.load: Document = reply["load"]
        self.warnings: list[str] = self.load["warnings"]

    def __repr__(self) -> str:
        facts = ", ".join(f"{name}={value!r}" for name, value in self._facts().items())
        return "\n".join([f"<Preview: {facts}>", *self.warnings])

    def _repr_html_(self) -> str:
        names = ["source", "target", "weight"][: max(map(len, self.edges), default=2)]
        return card("Preview", self._facts(), lambda: Head(names, self.edges), self.warnings)

    def _facts(self) -> Document:
        read = {name: self.load.get(name) for name in ("format", "source", "target", "weight")}
        known = {name: value for name, value in read.items() if value is not None}
        return known | {"directed": self.directed, "type": self.type}
