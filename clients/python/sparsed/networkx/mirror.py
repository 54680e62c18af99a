"""A NetworkX graph's copies on the daemon. There, a node is its position in the graph."""

import atexit
import functools
import os
import uuid
import weakref
from collections.abc import Hashable
from contextlib import suppress
from numbers import Integral, Real
from typing import Any

import networkx as nx
import numpy as np
import scipy.sparse

from sparsed.client import Client
from sparsed.errors import Error, NotFoundError
from sparsed.graph import Graph
from sparsed.networkx.faithful import has_own_adjacency, is_view, weights_of
from sparsed.result import Result

Node = Hashable

_FEWEST_NODES = 200
_BETWEEN_TWO_NODES = ("has_path", "shortest_path_length", "dijkstra_path_length")

# Each copy on the daemon, and its owner. The garbage collector may run in the middle of a request,
# so an orphan is not deleted by a finalizer but before the next job, or at exit.
_owners: dict[Graph, weakref.ref["Mirror"]] = {}


def _delete(copy: Graph) -> None:
    if _owners.pop(copy, None):
        with suppress(Error):
            copy.delete()


def _delete_copies(only_orphans: bool) -> None:
    for copy, owner in list(_owners.items()):
        if owner() is None or not only_orphans:
            _delete(copy)


atexit.register(_delete_copies, only_orphans=False)
if hasattr(os, "register_at_fork"):  # A child uses its parent's copies, and must leave them be.
    os.register_at_fork(after_in_child=_owners.clear)


@functools.cache
def _client_for(url: str | None) -> Client:
    return Client(url)


def _configured_client() -> Client:
    return _client_for(nx.config.backends.sparsed.url)


class Mirror:
    """NetworkX caches this with the graph, and drops it when the graph changes."""

    __networkx_backend__ = "sparsed"

    def __init__(self, graph: Any) -> None:
        self.graph = graph
        self.nodes: list[Node] = list(graph)
        self.position = {node: position for position, node in enumerate(self.nodes)}
        self._copies: dict[tuple[Client, Hashable, bool], Graph] = {}
        self._weights: dict[Hashable, list[Any]] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A pickled or deep-copied graph uploads its own copies."""
        return self.__dict__ | {"_copies": {}, "_weights": {}}

    def is_directed(self) -> bool:
        return bool(self.graph.is_directed())

    def is_multigraph(self) -> bool:
        return bool(self.graph.is_multigraph())

    def reread(self, weight: Hashable) -> None:
        """Drops the copies of an attribute that has changed. A weighted call starts with this."""
        if weight is None or not nx.config.backends.sparsed.check_weights:
            return
        weights = weights_of(self.graph, weight)
        if weights == self._weights.get(weight):
            return
        self._weights[weight] = weights
        for key in [key for key in self._copies if key[1] == weight]:
            _delete(self._copies.pop(key))

    def upload(self, weight: Hashable, reverse: bool = False) -> Graph:
        """The copy whose values are the edges' `weight` attribute. It is made once."""
        _delete_copies(only_orphans=True)
        key = (_configured_client(), weight, reverse and self.is_directed())
        if key not in self._copies:
            self._copies[key] = self._send(*key)
        return self._copies[key]

    def run(self, op: str, weight: Hashable = None, reverse: bool = False, **fields: Any) -> Result:
        client = _configured_client()
        fields["device"] = nx.config.backends.sparsed.device
        try:
            return client.run(op, graph=self.upload(weight, reverse), **fields)
        except NotFoundError:  # The daemon has restarted, or someone deleted the copy.
            self._copies.pop((client, weight, reverse and self.is_directed()), None)
            return client.run(op, graph=self.upload(weight, reverse), **fields)

    def by_node(self, result: Result) -> dict[Node, Any]:
        return {self.nodes[position]: value for position, value in result.to_dict().items()}

    def _send(self, client: Client, weight: Hashable, reverse: bool) -> Graph:
        rows, cols, values = [], [], []
        for u, v, data in self.graph.edges(data=True):
            rows.append(self.position[u])
            cols.append(self.position[v])
            values.append(1 if weight is None else data.get(weight, 1))
        if reverse:
            rows, cols = cols, rows
        size = len(self.nodes)
        matrix = scipy.sparse.coo_array((_weights(values), (rows, cols)), shape=(size, size))
        name = f"networkx-{uuid.uuid4().hex}"
        copy = client.load(name, matrix, directed=self.is_directed(), duplicates="sum")
        _owners[copy] = weakref.ref(self)
        return copy


def _weights(values: list[Any]) -> np.ndarray[Any, Any]:
    kinds = set(map(type, values))
    require(all(issubclass(kind, Real) for kind in kinds), "weights that are not real numbers")
    is_whole = all(issubclass(kind, Integral) for kind in kinds)
    weights = np.array(values, dtype=np.float64)
    require(bool(np.all((weights >= 0) & np.isfinite(weights))), "negative or infinite weights")
    require(not is_whole or weights.sum() < 2**62, "integer weights that may overflow 64 bits")
    return np.array(values, dtype=np.int64) if is_whole else weights


def require(supported: bool, what: str) -> None:
    if not supported:
        raise NotImplementedError(f"the sparsed back end does not take {what}")


def should_run(name: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool | str:
    """For a call that names no back end: True, or why NetworkX had better run it itself."""
    given = dict(zip(("G", "source", "target"), args, strict=False)) | kwargs
    if len(given["G"]) < _FEWEST_NODES:
        return "a request takes longer than so small a graph"
    has_both_ends = given.get("source") is not None and given.get("target") is not None
    if name in _BETWEEN_TWO_NODES and has_both_ends:
        return "NetworkX's search stops at the target"
    return True


def convert_from_nx(graph: Any, **what_to_keep: Any) -> Mirror:
    """Uploads nothing yet: each job uploads the one attribute that it reads."""
    require(not has_own_adjacency(graph), f"a {type(graph).__name__}, which has its own adjacency")
    if is_view(graph):
        graph.__networkx_cache__ = None
    return Mirror(graph)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.graph if isinstance(result, Mirror) else result
