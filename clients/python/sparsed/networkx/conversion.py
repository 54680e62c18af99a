"""From a NetworkX graph to its mirror, and back."""

from collections.abc import Hashable, Iterable
from functools import cached_property
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.faithful import has_own_adjacency, is_view, weights_of
from sparsed.networkx.mirror import Array, Attributes, Mirror, Node, require


class GraphMirror(Mirror):
    """NetworkX caches this with the graph, and drops it when the graph changes."""

    def __init__(self, graph: Any) -> None:
        super().__init__(type(graph), list(graph))
        self.graph = graph
        self._readings: dict[Hashable, list[Any]] = {}

    @cached_property
    def ends(self) -> tuple[Array, Array]:
        position = self.position
        flat = np.fromiter((position[node] for edge in self.graph.edges() for node in edge), int)
        return flat[0::2], flat[1::2]

    def read_attribute(self, attribute: Hashable) -> list[Any]:
        return [data.get(attribute, 1) for _, _, data in self.graph.edges(data=True)]

    def has_changed(self, attribute: Hashable) -> bool:
        if not nx.config.backends.sparsed.check_weights:
            return False
        before = self._readings.get(attribute)
        self._readings[attribute] = weights_of(self.graph, attribute)
        return before != self._readings[attribute]

    def live_size(self) -> int:
        return len(self.graph)

    def edges_with_data(self, edges: Array) -> Iterable[tuple[Node, Node, Attributes]]:
        return ((u, v, self.graph[u][v]) for u, v, _ in super().edges_with_data(edges))

    def subgraph(self, positions: Array, edges: Array | None = None) -> Any:
        nodes = self.nodes_at(positions)
        if edges is None:
            return self.graph.subgraph(nodes).copy()
        graph = super().subgraph(positions, edges)
        graph.graph.update(self.graph.graph)
        graph.add_nodes_from((node, self.graph.nodes[node]) for node in nodes)
        return graph

    def to_networkx(self) -> Any:
        return self.graph


def convert_from_nx(graph: Any, **what_to_keep: Any) -> Mirror:
    """Uploads nothing yet: each job uploads the one attribute that it reads."""
    require(not has_own_adjacency(graph), f"a {type(graph).__name__}, which has its own adjacency")
    if is_view(graph):
        graph.__networkx_cache__ = None
    return GraphMirror(graph)


def convert_to_nx(result: Any, *, name: str | None = None) -> Any:
    return result.to_networkx() if isinstance(result, Mirror) else result
