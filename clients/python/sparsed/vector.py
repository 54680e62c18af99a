"""A handle on a named vector."""

from contextlib import suppress
from typing import Any

from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named
from sparsed._html import card
from sparsed.errors import Error
from sparsed.result import Entries


class Vector(Named):
    """Pass it wherever a job takes a vector."""

    def __init__(self, connection: Connection, description: Document) -> None:
        self.name = description["name"]
        self._connection = connection
        self._path = route("vectors", self.name)

    def __repr__(self) -> str:
        return f"<Vector {self.name}>"

    def _repr_html_(self) -> str:
        now: Document = {}
        with suppress(Error):
            now = self._connection.call("GET", self._path, {"limit": 0}, patience=0)
        facts = {
            "entries": now.get("count"),
            "type": now.get("type"),
            "version": now.get("version"),
        }
        return card(f"Vector {self.name}", facts, self.entries()._head)

    def entries(self, **selection: Any) -> Entries:
        """All of them, or those that `top`, `vertices`, `offset` and `limit` choose."""
        return Entries(self._connection, self._path, selection)

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)
