"""A handle on a graph, with a method for each job."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence, Set
from contextlib import suppress
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsed._arrays import DTYPES, NpyReply, as_numbers, npy_blocks
from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named, is_instance
from sparsed._html import card
from sparsed._operations import Id
from sparsed._operators import select_before_transpose
from sparsed._sources import is_file, send_edges
from sparsed._transport import Body
from sparsed.errors import Error, warn_of_load
from sparsed.preview import Preview
from sparsed.products import Products
from sparsed.result import Entries, Result

if TYPE_CHECKING:
    from sparsed.client import Client


class Graph(Named, Products):
    """A graph on the daemon. `description` is as of the last load, patch or refresh.

    It has a method for each job, which Operations describes.
    """

    def __init__(self, client: Client, connection: Connection, description: Document) -> None:
        self.name = description["name"]
        self.description = description
        self._client = client
        self._connection = connection
        self._path = route("graphs", self.name)

    def __repr__(self) -> str:
        kind = "directed" if self.description["directed"] else "undirected"
        rows, cols = self.shape
        return f"<Graph {self.name}: {rows} x {cols}, {self.description['edges']} {kind} edges>"

    def _repr_html_(self) -> str:
        now = self.description
        with suppress(Error):
            now = self._connection.call("GET", self._path, patience=0)
        is_square = now["rows"] == now["cols"] and not now["load"].get("bipartite")
        sides = (
            {"vertices": now["rows"]} if is_square else {"rows": now["rows"], "cols": now["cols"]}
        )
        facts = {
            name: now[name] for name in ("edges", "directed", "type", "id_type", "bytes", "version")
        }
        return card(f"Graph {self.name}", sides | facts, self.entries()._head)

    @property
    def shape(self) -> tuple[int, int]:
        return self.description["rows"], self.description["cols"]

    @property
    def distributed(self) -> bool:
        """Whether each process of a cluster holds a part of it."""
        return bool(self.description.get("distributed"))

    @property
    def dtype(self) -> np.dtype[Any]:
        return DTYPES[self.description["type"]]

    @property
    def T(self) -> Transpose:
        """The transpose, as an operand or to multiply by."""
        return Transpose(self)

    def operand(self, **modifiers: Any) -> Document:
        """This graph with `transpose` or `select`, and for a mask `structural` or `complement`."""
        return {"graph": self.name, **modifiers}

    def refresh(self) -> Graph:
        self.description = self._connection.call("GET", self._path)
        return self

    def vertices(self, side: Literal["rows", "cols"] = "rows") -> NDArray[Any]:
        """Every id, in the order that to_numpy and to_scipy use."""
        return Entries(self._connection, f"{self._path}/vertices", {"side": side}).ids

    def entries(self, **selection: Any) -> Entries:
        """All of them, or those that `top`, `vertices`, `offset` and `limit` choose."""
        path = f"{self._path}/entries"
        return Entries(self._connection, path, selection)

    def patch(
        self,
        add: Iterable[Sequence[Any]] | None = None,
        remove: Iterable[Sequence[Id]] | None = None,
        if_version: int | None = None,
        duplicates: Literal["last", "sum", "min", "max"] | None = None,
    ) -> Graph:
        """Removes (u, v) edges and adds (u, v) or (u, v, weight) ones, as one new version."""
        change = {"add": add, "remove": remove, "if_version": if_version, "duplicates": duplicates}
        self.description = self._connection.call("PATCH", self._path, body=change)
        return self

    @overload
    def add_edges(self, source: Any, /, *, preview: Literal[True], **options: Any) -> Preview: ...

    @overload
    def add_edges(
        self, source: Any, /, *, preview: Literal[False] = False, **options: Any
    ) -> Graph: ...

    def add_edges(self, source: Any, /, *, preview: bool = False, **options: Any) -> Any:
        """Adds edges as one new version. `source` and the options are as for Client.load.

        A list of (u, v) or (u, v, weight) is a patch. With `preview=True` nothing changes.
        """
        is_listed = isinstance(source, list | tuple | Set | Iterator) and not is_file(source)
        if is_listed and preview:
            raise TypeError("a list of edges has no preview: only a file or a frame has")
        if is_listed:
            return self.patch(add=source, **options)
        if is_instance(source, "networkx", "Graph"):
            raise TypeError('give a NetworkX graph\'s edges, as list(G.edges(data="weight"))')

        def send(body: Body, query: Document) -> Document:
            # The graph has its type, whatever a frame's dtype implies.
            query = query | {"type": options.get("type"), "preview": preview or None}
            return self._connection.load(self.name, "POST", f"{self._path}/edges", query, body)

        reply = send_edges(self._connection, source, options, send)
        if preview:
            return Preview(reply)
        self.description = reply
        warn_of_load(self.description, stacklevel=2)
        return self

    def prefetch(
        self,
        components: Iterable[str] | None = None,
        device: int | Literal["cpu"] | None = None,
        pin: bool | None = None,
    ) -> Document:
        """Moves the graph to a device now, so that the first job need not."""
        request = {"components": components, "device": device, "pin": pin}
        return self._connection.call("POST", f"{self._path}/prefetch", body=request)

    def delete(self) -> None:
        self._connection.call("DELETE", self._path)

    def _operand(self, select: Any, transpose: bool | None) -> Any:
        return (
            self.operand(select=select, transpose=transpose)
            if select is not None or transpose
            else self
        )

    def _run(self, op: str, **fields: Any) -> Result:
        return self._client.run(op, **fields)

    def _multiply(self, x: ArrayLike, options: Document) -> NDArray[Any]:
        body = Body.of(*npy_blocks(as_numbers(x)))
        path, timeout = f"{self._path}/multiply", options.get("timeout")
        with self._connection.exchange("POST", path, options, body, timeout) as reply:
            return NpyReply(reply).read()


class Transpose(Products, dict[str, Any]):  # type: ignore[misc]  # `copy` is the job.
    """A graph's transpose. It is the API's operand object, with the graph's jobs and products."""

    def __init__(self, graph: Graph) -> None:
        super().__init__(graph.operand(transpose=True))
        self._graph = graph

    @property
    def shape(self) -> tuple[int, int]:
        rows, cols = self._graph.shape
        return cols, rows

    @property
    def dtype(self) -> np.dtype[Any]:
        return self._graph.dtype

    @property
    def T(self) -> Graph:
        return self._graph

    def _operand(self, select: Any, transpose: bool | None) -> Any:
        return self._graph._operand(select_before_transpose(select), not transpose)

    def _run(self, op: str, **fields: Any) -> Result:
        return self._graph._run(op, **fields)

    def _multiply(self, x: ArrayLike, options: Document) -> NDArray[Any]:
        return self._graph._multiply(x, options | {"transpose": not options.get("transpose")})
