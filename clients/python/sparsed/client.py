"""The entry point: one daemon, its graphs and its jobs."""

import os
import tempfile
import uuid
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, Literal, overload

import numpy as np

from sparsed import _sources
from sparsed._arrays import is_dense_matrix
from sparsed._connection import Connection, Document, json_body, route
from sparsed._encoding import is_instance, to_json
from sparsed._operands import job_body, vector_body
from sparsed._operations import TableOperations
from sparsed._tasks import pause
from sparsed._transport import Body
from sparsed.errors import warn_of_load
from sparsed.graph import Graph
from sparsed.job import Job
from sparsed.preview import Preview
from sparsed.program import Program
from sparsed.result import SELECTION_FIELDS, Result
from sparsed.table import Table
from sparsed.vector import Vector

DEFAULT_URL = "http://127.0.0.1:7070"

_COMPLEX = (complex, np.complexfloating)


def _computes_few_rows(op: str, fields: Document) -> bool:
    """The daemon does so only for a job that it need not keep."""
    given = {name for name, value in fields.items() if value is not None}
    is_plain_product = op in ("mxm", "spmv") and not given & {"store", "reduce"}
    return is_plain_product and "vertices" in given and fields.get("keep") is False


class Client(TableOperations[Result]):
    """Talks to one daemon, from any number of threads and forked processes.

    The arguments default to SPARSED_URL, SPARSED_TOKEN and SPARSED_CACERT, as for sparsectl.
    `cacert` is a file of certificates to trust for https. `progress=False`, or SPARSED_PROGRESS=0,
    turns off the bars that long work shows on a terminal. A request waits up to `busy_timeout`
    seconds for room in the daemon's queue.
    """

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        cacert: str | os.PathLike[str] | None = None,
        *,
        progress: bool | None = None,
        busy_timeout: float = 3600,
    ) -> None:
        self._connection = Connection(
            url or os.environ.get("SPARSED_URL") or DEFAULT_URL,
            token or os.environ.get("SPARSED_TOKEN"),
            os.fspath(cacert or os.environ.get("SPARSED_CACERT", "")) or None,
            os.environ.get("SPARSED_PROGRESS") != "0" if progress is None else progress,
            busy_timeout,
        )
        self.url = self._connection.url

    def __repr__(self) -> str:
        return f"<Client of {self.url}>"

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._connection.close()

    @overload
    def load(
        self, name: str, source: Any, /, *, preview: Literal[True], **options: Any
    ) -> Preview: ...

    @overload
    def load(
        self, name: str, source: Any, /, *, preview: Literal[False] = False, **options: Any
    ) -> Graph: ...

    def load(self, name: str, source: Any, /, *, preview: bool = False, **options: Any) -> Any:
        """Uploads a graph. The options are the HTTP API's, such as `directed` and `replace`.

        `source` is a path, a file's bytes, a binary file, a SciPy matrix (whose vertices are its
        indices), a frame or NumPy records with a row an edge, or a NetworkX graph. An array of two
        dimensions is a full matrix, whose rows match by position or take `ids_from`'s ids.
        With `preview=True` nothing is loaded, and a Preview says how the source reads.
        """
        options["preview"] = preview or None
        if is_instance(source, "networkx", "Graph"):
            reply = self._load_networkx(name, source, options)
        else:
            reply = _sources.send_edges(self._connection, source, options, partial(self._put, name))
        return Preview(reply) if preview else self._announce(reply)

    def from_edges(self, name: str, edges: Iterable[Sequence[Any]], **options: Any) -> Graph:
        """Makes a small graph of (u, v) or (u, v, weight). `vertices` adds those with no edge."""
        return self._announce(self._create_of_edges(name, edges, options))

    @overload
    def import_file(
        self, name: str, path: str, *, preview: Literal[True], **options: Any
    ) -> Preview: ...

    @overload
    def import_file(
        self, name: str, path: str, *, preview: Literal[False] = False, **options: Any
    ) -> Graph: ...

    def import_file(self, name: str, path: str, *, preview: bool = False, **options: Any) -> Any:
        """Loads a file that lies in the daemon's --import-dir."""
        reply = self._create({"name": name, "path": path, "preview": preview or None, **options})
        return Preview(reply) if preview else self._announce(reply)

    def generate(self, name: str, kind: str, **fields: Any) -> Graph:
        """Makes a `wheel`, `grid2d`, `grid3d`, `kronecker` or `uniform` graph."""
        options = ("replace", "device", "storage", "offsets", "distributed")
        outer = {key: fields.pop(key, None) for key in options}
        request = {"name": name, "generate": {"kind": kind, **fields}, **outer}
        return self._announce(self._create(request))

    def graph(self, name: str) -> Graph:
        return self._handle(self._connection.call("GET", route("graphs", name)))

    def graphs(self) -> list[Graph]:
        return [self._handle(item) for item in self._connection.call("GET", "/v1/graphs")["graphs"]]

    def load_vector(self, name: str, values: Any, **options: Any) -> Vector:
        """Stores a dict or a Series by its ids, or an array in the id order of `ids_from`."""
        body, implied = vector_body(values, options.get("type") == "declared")
        path = route("vectors", name)
        description = self._connection.load(name, "PUT", path, implied | options, body)
        return Vector(self._connection, description)

    def vector(self, name: str) -> Vector:
        description = self._connection.call("GET", route("vectors", name), {"limit": 0})
        return Vector(self._connection, description)

    def vectors(self) -> list[Vector]:
        listed = self._connection.call("GET", "/v1/vectors")["vectors"]
        return [Vector(self._connection, description) for description in listed]

    def load_table(self, name: str, source: Any, /, **options: Any) -> Table:
        """Uploads a table. The options are the HTTP API's, such as `types` and `replace`.

        `source` is a CSV, Parquet or Arrow file, as a path, bytes or an open file. It may also be
        a pandas or Polars frame or an Arrow table, whose columns keep their types.
        """
        with _sources.body_of_rows(source, options.get("columns")) as body:
            description = self._connection.load(name, "PUT", route("tables", name), options, body)
        warn_of_load(description, stacklevel=2)
        return Table(self, self._connection, description)

    def import_table(self, name: str, path: str, **options: Any) -> Table:
        """Loads a file, or a folder of parts, that lies in the daemon's --import-dir."""
        request = {"name": name, "path": path, **options}
        description = self._connection.load(name, "POST", "/v1/tables", None, json_body(request))
        warn_of_load(description, stacklevel=2)
        return Table(self, self._connection, description)

    def table(self, name: str) -> Table:
        return Table(self, self._connection, self._connection.call("GET", route("tables", name)))

    def tables(self) -> list[Table]:
        listed = self._connection.call("GET", "/v1/tables")["tables"]
        return [Table(self, self._connection, description) for description in listed]

    def submit(self, op: str, **fields: Any) -> Job:
        """Starts any job, and returns as soon as the daemon's queue has taken it."""
        pause()  # A cancelled task starts no further job.
        request = to_json({name: fields.get(name) for name in (*SELECTION_FIELDS, "keep")})
        if "vertices" not in request:
            request.pop("missing", None)  # It was for the job's own ids, and selects nothing.
        # The entries are fetched apart, in binary, so the result is kept until then.
        body = job_body({"op": op, **fields, **request, "limit": 0, "keep": None})
        record = self._connection.call(
            "POST", "/v1/jobs", {"wait": 0}, upload=body, patience=fields.get("timeout")
        )
        has_array = op == "mxm" and any(is_dense_matrix(fields.get(side)) for side in "ab")
        is_dense = has_array and fields.get("mask") is None and fields.get("keep_per_row") is None
        is_dense |= op == "random_walks"
        if fields.get("keep_per_row") is not None and not request.keys() & {"top", "top_per_row"}:
            request.pop("order", None)  # It chose what to keep, and asks for no ranking.
        return Job(self, self._connection, record, request, is_dense=is_dense)

    def run(
        self, op: str, *, on_progress: Callable[[float], object] | None = None, **fields: Any
    ) -> Result:
        """Runs any job to its end. Ctrl-C cancels it."""
        if _computes_few_rows(op, fields):
            return Result.in_one_request(self, self._connection, {"op": op, **fields})
        return self.submit(op, **fields).wait(on_progress=on_progress)

    def program(self) -> Program:
        """An empty program, whose steps will run as one job."""
        return Program(self)

    def explain(self, op: str, **fields: Any) -> Document:
        """Where a job would run and the memory that it would need, without running it."""
        return self._connection.call("POST", "/v1/explain", upload=job_body({"op": op, **fields}))

    def job(self, job_id: str) -> Job:
        record = self._connection.call("GET", route("jobs", job_id), {"wait": 0})
        return Job(self, self._connection, record, {})

    def jobs(self) -> list[Job]:
        records = self._connection.call("GET", "/v1/jobs")["jobs"]
        return [Job(self, self._connection, record, {}) for record in records]

    def devices(self) -> Document:
        """The host and each device, with its budget and what is resident on it."""
        return self._connection.call("GET", "/v1/devices")

    def _handle(self, description: Document) -> Graph:
        return Graph(self, self._connection, description)

    def _create(self, request: Document) -> Document:
        body = json_body(request)
        return self._connection.load(request["name"], "POST", "/v1/graphs", None, body)

    def _create_of_edges(
        self, name: str, edges: Iterable[Sequence[Any]], options: Document
    ) -> Document:
        request = to_json({"name": name, "edges": edges, **options})
        if _sources.has_only_text_ids(request):
            request.setdefault("id_type", "text")
        return self._create(request)

    def _announce(self, description: Document) -> Graph:
        warn_of_load(description, stacklevel=3)
        return self._handle(description)

    def _run(self, op: str, **fields: Any) -> Result:
        return self.run(op, **fields)

    def _put(self, name: str, file: Body, options: Document) -> Document:
        return self._connection.load(name, "PUT", route("graphs", name), options, file)

    def _load_networkx(self, name: str, graph: Any, options: Document) -> Document:
        from sparsed.networkx.faithful import has_own_adjacency

        if has_own_adjacency(graph):
            raise TypeError(
                f"a {type(graph).__name__} has its own adjacency, which may not be the edges that"
                " it stores: load a plain NetworkX graph of the edges that you mean"
            )
        weight = options.pop("weight", "weight")
        weighted = any(weight in data for _, _, data in graph.edges(data=True))
        edges = graph.edges(data=weight, default=1) if weighted else graph.edges()
        id_type = _sources.node_id_type(graph)
        options = {"directed": graph.is_directed(), "id_type": id_type, **options}
        if graph.is_multigraph():
            options.setdefault("duplicates", "sum")
        is_complex = weighted and any(isinstance(edge[2], _COMPLEX) for edge in edges)
        if is_complex or graph.number_of_edges() == 0:  # CSV can hold neither.
            ids = {node: node if id_type == "integer" else str(node) for node in graph}
            listed = [(ids[u], ids[v], value) for u, v, value in edges]
            return self._create_of_edges(name, listed, {"vertices": ids.values(), **options})
        isolated = [node for node, degree in graph.degree() if degree == 0]
        with self._holding_vertices(isolated, id_type) as holder, tempfile.TemporaryFile() as file:
            options = _sources.write_edges(edges, file, weighted) | {"ids_from": holder} | options
            return self._put(name, _sources.body_of_file(file), options)

    @contextmanager
    def _holding_vertices(self, vertices: list[Any], id_type: str) -> Iterator[Graph | None]:
        """An edge list cannot name a vertex with no edge, but can start from another graph's."""
        if not vertices:
            yield None
            return
        with tempfile.TemporaryFile() as file:
            options = _sources.write_edges(((v, v) for v in vertices), file, weighted=False)
            body = _sources.body_of_file(file)
            name = f"tmp-{uuid.uuid4().hex}"
            holder = self._handle(self._put(name, body, options | {"id_type": id_type}))
        try:
            yield holder
        finally:
            holder.delete()
