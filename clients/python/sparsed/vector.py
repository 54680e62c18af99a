"""A handle on a named vector."""

from typing import Any

from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named
from sparsed.result import Entries


class Vector(Named):
    """Pass it wherever a job takes a vector."""

    def __init__(self, connection: Connection, description: Document) -> None:
        self.name = description["name"]
        self._connection = connection
        self._path = route("vectors", self.name)

    def __repr__(self) -> str:
        return f"<Vector {self.name}>"

    def entries(self, **selection: Any) -> Entries:
        """All of them, or those that `top`, `vertices`, `offset` and `limit` choose."""
        return Entries(self._connection, self._path, selection)

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)
