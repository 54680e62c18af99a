"""A handle on a graph, with a method for each job."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal

from numpy.typing import NDArray

from sparsed._connection import Connection, Document, route
from sparsed._encoding import Named
from sparsed.result import Entries, Result

if TYPE_CHECKING:
    from sparsed.client import Client

Id = int | str


class Graph(Named):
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
    def T(self) -> Document:
        """The transpose, as an operand."""
        return self.operand(transpose=True)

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

    def mxm(
        self, b: Any, *, mask: Any = None, semiring: str | None = None, **fields: Any
    ) -> Result:
        """C<mask> = A B. Also takes `type` and `reduce`."""
        return self._client.run("mxm", a=self, b=b, mask=mask, semiring=semiring, **fields)

    def spmv(
        self, x: Any, *, mask: Any = None, semiring: str | None = None, **fields: Any
    ) -> Result:
        """y<mask> = A x. `x`: a number, an array in id order, a dict, Series, Vector or Result."""
        return self._client.run("spmv", a=self, x=x, mask=mask, semiring=semiring, **fields)

    def ewise(
        self, b: Any, *, mode: str | None = None, operator: str | None = None, **fields: Any
    ) -> Result:
        """The `union` or `intersect`ion with another matrix, entry by entry."""
        return self._client.run("ewise", a=self, b=b, mode=mode, operator=operator, **fields)

    def copy(self, *, select: Any = None, transpose: bool | None = None, **fields: Any) -> Result:
        """The entries that `select` and `mask` leave, to read or to `store`."""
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
