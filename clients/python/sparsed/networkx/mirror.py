"""A graph as arrays, and its copies on the daemon. There, a node is its position in the graph."""

from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from numbers import Integral
from typing import Any, Literal, NamedTuple

import networkx as nx
import numpy as np
import scipy.sparse
from numpy.typing import NDArray

from sparsed.client import Client
from sparsed.errors import InvalidRequestError, NotFoundError
from sparsed.graph import Graph
from sparsed.networkx.copies import configured_client, delete_copies, delete_copy, store_copy
from sparsed.program import Program, Value
from sparsed.result import Result

Node = Hashable
Array = NDArray[Any]
Attributes = dict[Hashable, Any]


class Values(NamedTuple):
    """What a copy's entries hold."""

    attribute: Hashable = None  # An edge that lacks it has 1, as all do for None.
    parallel: Literal["sum", "min"] = "sum"
    rank: Literal[0, 1, -1] = 0  # Or each edge's place once they are sorted, up or down.


COUNTS = Values()


class RefusedError(InvalidRequestError, NotImplementedError):
    """The daemon refused a job, as for an overflow, which NetworkX may still be able to run."""


def require(supported: Any, what: str) -> None:
    if not supported:
        raise NotImplementedError(f"the sparsed back end does not take {what}")


def as_weights(values: Sequence[Any] | Array) -> Array:
    """In int64 if all are integers, and otherwise in float64."""
    is_typed = isinstance(values, np.ndarray) and values.dtype != object
    kinds = set(map(type, values[:1] if is_typed else values))
    others = [kind for kind in kinds if not issubclass(kind, Integral | np.bool_)]
    is_float = all(issubclass(kind, float | np.floating) for kind in others)
    require(is_float, "weights that are neither integers nor floats")
    try:
        weights = np.array(values, dtype=np.float64)
    except OverflowError:
        weights = np.array([np.inf])
    require(np.isfinite(weights).all(), "weights that are not finite")
    if others:
        return weights
    require(np.abs(weights).sum() < 2**62, "integer weights that may overflow 64 bits")
    return np.array(values, dtype=np.int64)


def values_at(result: Result, size: int, rows: Array, cols: Array) -> Array:
    """A square result's values at these places, and 0 where it has no entry."""
    held = result.columns["row"].astype(np.int64) * size + result.columns["col"]
    wanted = rows.astype(np.int64) * size + cols
    places = np.searchsorted(held, wanted)
    is_held = np.append(held, -1)[places] == wanted
    return np.where(is_held, np.append(result.values, 0)[places], 0)


class Mirror:
    """A graph without attributes. A subclass supplies them, and may find its `ends` late.

    Edges are numbered in the order in which NetworkX lists them.
    """

    __networkx_backend__ = "sparsed"

    def __init__(self, kind: Any, nodes: Sequence[Node]) -> None:
        self.kind = kind
        self.nodes = nodes
        self._copies: dict[tuple[Client, Values], Graph] = {}
        self._weights: dict[Hashable, Array] = {}
        self._lightest: dict[Hashable, float] = {}

    @staticmethod
    def of_arcs(size: int, rows: Array, cols: Array) -> "Mirror":
        """A directed graph that a function needs along the way."""
        mirror = Mirror(nx.DiGraph, range(size))
        mirror.ends = rows, cols
        return mirror

    def __getstate__(self) -> dict[str, Any]:
        """A pickled or deep-copied graph uploads its own copies."""
        return self.__dict__ | {"_copies": {}}

    def __len__(self) -> int:
        return len(self.nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self.nodes)

    def __contains__(self, node: Any) -> bool:
        try:
            return node in self.position
        except TypeError:
            return False

    def is_directed(self) -> bool:
        return issubclass(self.kind, nx.DiGraph)

    def is_multigraph(self) -> bool:
        return issubclass(self.kind, nx.MultiGraph)

    def number_of_nodes(self) -> int:
        return len(self.nodes)

    def number_of_edges(self) -> int:
        return len(self.ends[0])

    @cached_property
    def position(self) -> dict[Node, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        """The positions of each edge's two nodes. If undirected, the first is not the greater."""
        raise AssertionError("a subclass or of_arcs() supplies the edges")

    @cached_property
    def has_loops(self) -> bool:
        return bool(np.equal(*self.ends).any())

    def nodes_at(self, positions: Array) -> list[Node]:
        return [self.nodes[position] for position in positions.tolist()]

    def among(self, nbunch: Any) -> list[Node]:
        """NetworkX's `nbunch`: all nodes, one node, or those of several that are in the graph."""
        if nbunch is None:
            return list(self.nodes)
        if nbunch in self:
            return [nbunch]
        try:
            return [node for node in nbunch if node in self.position]
        except TypeError as error:
            raise nx.NetworkXError(f"Node {nbunch} is not in the graph.") from error

    def by_node(self, result: Result) -> dict[Node, Any]:
        return dict(zip(self.nodes_at(result.ids), result.values.tolist(), strict=True))

    def groups(self, labels: Array) -> list[set[Node]]:
        """The nodes that share a label, in the order of the labels."""
        members: dict[int, set[Node]] = {label: set() for label in np.unique(labels).tolist()}
        for node, label in zip(self.nodes, labels.tolist(), strict=True):
            members[label].add(node)
        return list(members.values())

    # What a subclass knows of attributes.

    def read_attribute(self, attribute: Hashable) -> Sequence[Any] | Array:
        return np.ones(self.number_of_edges(), dtype=np.int64)

    def has_changed(self, attribute: Hashable) -> bool:
        return False

    def live_size(self) -> int:
        """How many nodes the user's graph has by now."""
        return len(self)

    def edges_with_data(self, edges: Array) -> Iterable[tuple[Node, Node, Attributes]]:
        rows, cols = (self.nodes_at(end[edges]) for end in self.ends)
        return ((u, v, {}) for u, v in zip(rows, cols, strict=True))

    def subgraph(self, positions: Array, edges: Array | None = None) -> Any:
        """A NetworkX graph of these nodes and edges, or by default of all edges among them."""
        if edges is None:
            rows, cols = (np.isin(end, positions) for end in self.ends)
            edges = np.flatnonzero(rows & cols)
        graph = self.kind()
        graph.add_nodes_from(self.nodes_at(positions))
        graph.add_edges_from(self.edges_with_data(edges))
        return graph

    def to_networkx(self) -> Any:
        """The whole graph, built in Python."""
        return self.subgraph(np.arange(len(self)))

    # The copies, and jobs on them.

    def weights(self, attribute: Hashable) -> Array:
        """Each edge's, as of the last weigh()."""
        if attribute is None:
            return np.ones(self.number_of_edges(), dtype=np.int64)
        return self._weights[attribute]

    def weigh(self, attribute: Hashable) -> float:
        """A weighted call starts with this, which reads any changes. Gives the least weight."""
        if attribute is None:
            return 1
        if self.has_changed(attribute):
            self._weights.pop(attribute, None)
            for key in [key for key in self._copies if key[1].attribute == attribute]:
                delete_copy(self._copies.pop(key))
        if attribute not in self._weights:
            weights = as_weights(self.read_attribute(attribute))
            self._lightest[attribute] = weights.min().item() if weights.size else 1
            self._weights[attribute] = weights
        return self._lightest[attribute]

    def strengths(self, attribute: Hashable) -> Values:
        """For a job in which parallel edges add up."""
        require(self.weigh(attribute) >= 0, "negative weights")
        return Values(attribute)

    def lengths(self, attribute: Hashable) -> Values:
        """For a job that takes the shortest of parallel edges."""
        require(self.weigh(attribute) >= 0, "negative weights")
        return Values(attribute, "min")

    def upload(self, values: Values = COUNTS) -> Graph:
        """The copy with those values. It is made once."""
        delete_copies(only_orphans=True)
        if not self.is_multigraph():
            values = values._replace(parallel="sum")
        key = (configured_client(), values)
        if key not in self._copies:
            self._copies[key] = self._send(*key)
        return self._copies[key]

    def run(self, op: str, values: Values = COUNTS, **fields: Any) -> Result:
        """Runs an algorithm."""
        return self._retrying(
            lambda device: configured_client().run(
                op, graph=self.upload(values), device=device, **fields
            )
        )

    def compute(self, steps: Callable[[Program, Value], Value], values: Values = COUNTS) -> Result:
        """Runs a program, to which `steps` adds what it does with the adjacency matrix."""

        def attempt(device: Any) -> Result:
            program = configured_client().program()
            return program.run(steps(program, program.matrix(self.upload(values))), device=device)

        return self._retrying(attempt)

    def _retrying(self, attempt: Callable[[Any], Result]) -> Result:
        device = nx.config.backends.sparsed.device
        try:
            with suppress(NotFoundError):
                return attempt(device)
            while self._copies:  # The daemon has restarted, or someone deleted a copy.
                delete_copy(self._copies.popitem()[1])
            return attempt(device)
        except InvalidRequestError as error:
            raise RefusedError(error.detail, error.code, error.status) from error

    def _send(self, client: Client, values: Values) -> Graph:
        entries = self.weights(values.attribute)
        if values.rank:
            entries = np.argsort(np.argsort(values.rank * entries, kind="stable"))
        matrix = scipy.sparse.coo_array((entries, self.ends), shape=(len(self), len(self)))
        options = {"directed": self.is_directed(), "duplicates": values.parallel}
        return store_copy(client, self, matrix, **options)
