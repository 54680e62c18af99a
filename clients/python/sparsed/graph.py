"""A handle on a graph, with a method for each job."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sparsed._arrays import DTYPES, NpyReply, as_numbers, npy_blocks
from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named
from sparsed._transport import Body
from sparsed.products import Products
from sparsed.result import Entries, Result

if TYPE_CHECKING:
    from sparsed.client import Client

Id = int | str


class Graph(Named, Products):
    """A graph on the daemon. `description` is as of the last load, patch or refresh.

    A job's method waits for its result. Its arguments are the HTTP API's fields, and None leaves a
    field at the daemon's default. Each also takes `device`, `timeout`, `priority`, `store`,
    `replace`, `top`, `top_per_row`, `order`, `vertices`, `limit` and `on_progress`.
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

    @property
    def shape(self) -> tuple[int, int]:
        return self.description["rows"], self.description["cols"]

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
    ) -> Graph:
        """Removes (u, v) edges and adds (u, v) or (u, v, weight) ones, as one new version."""
        change = {"add": add, "remove": remove, "if_version": if_version}
        self.description = self._connection.call("PATCH", self._path, body=change)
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

    def copy(self, *, select: Any = None, transpose: bool | None = None, **fields: Any) -> Result:
        """The entries that `select`, `mask` and `keep_per_row` leave, to read or to `store`."""
        return self._client.run(
            "copy", a=self.operand(select=select, transpose=transpose), **fields
        )

    def triangles(self, *, per_vertex: bool | None = None, **fields: Any) -> Result:
        """The total is the result's `value`."""
        return self._run("triangles", per_vertex=per_vertex, **fields)

    def clustering(self, *, directed: bool | None = None, **fields: Any) -> Result:
        """The local clustering coefficient by vertex."""
        return self._run("clustering", directed=directed, **fields)

    def ktruss(self, k: int, **fields: Any) -> Result:
        """The edges in at least k - 2 triangles of such edges, valued by their triangles."""
        return self._run("ktruss", k=k, **fields)

    def jaccard(
        self,
        pairs: Iterable[Sequence[Id]] | None = None,
        *,
        source: Id | None = None,
        **fields: Any,
    ) -> Result:
        """The similarity of `pairs`, of `source` to its two-hop neighbours, or of every edge."""
        return self._run("jaccard", pairs=pairs, source=source, **fields)

    def core(self, **fields: Any) -> Result:
        """The core number by vertex."""
        return self._run("core", **fields)

    def pagerank(
        self,
        *,
        damping: float | None = None,
        weighted: bool | None = None,
        personalization: Any = None,
        **fields: Any,
    ) -> Result:
        """Also takes `tolerance`, `max_iterations`, `iterations` and `type`."""
        fields |= {"damping": damping, "weighted": weighted, "personalization": personalization}
        return self._run("pagerank", **fields)

    def bfs(
        self, source: Id | None = None, *, max_depth: int | None = None, **fields: Any
    ) -> Result:
        """The depth by vertex. Also takes `sources` and `parents`."""
        return self._run("bfs", source=source, max_depth=max_depth, **fields)

    def sssp(self, source: Id | None = None, *, target: Id | None = None, **fields: Any) -> Result:
        """The distance by vertex, and result["path"] to `target`. Also `sources` and `parents`."""
        return self._run("sssp", source=source, target=target, **fields)

    def components(self, **fields: Any) -> Result:
        """Weak components: each vertex gets the smallest id in its own."""
        return self._run("components", **fields)

    def label_propagation(self, *, iterations: int | None = None, **fields: Any) -> Result:
        """A community label by vertex."""
        return self._run("label_propagation", iterations=iterations, **fields)

    def betweenness(self, *, samples: int | None = None, **fields: Any) -> Result:
        """Exact unless `samples` is given. Also takes `seed`, `normalized` and `directed`."""
        return self._run("betweenness", samples=samples, **fields)

    def _run(self, op: str, **fields: Any) -> Result:
        return self._client.run(op, graph=self, **fields)

    def _run_on_self(self, op: str, **fields: Any) -> Result:
        return self._client.run(op, a=self, **fields)

    def _multiply(self, x: ArrayLike, options: Document) -> NDArray[Any]:
        body = Body.of(*npy_blocks(as_numbers(x)))
        with self._connection.exchange("POST", f"{self._path}/multiply", options, body) as reply:
            return NpyReply(reply).read()


class Transpose(dict[str, Any], Products):
    """A graph's transpose. It is the API's operand object, with the graph's products."""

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

    def _run_on_self(self, op: str, **fields: Any) -> Result:
        return self._graph._client.run(op, a=self, **fields)

    def _multiply(self, x: ArrayLike, options: Document) -> NDArray[Any]:
        return self._graph._multiply(x, options | {"transpose": not options.get("transpose")})
