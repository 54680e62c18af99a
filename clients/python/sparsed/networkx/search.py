"""Shortest paths from one node, from all, and between two: what the path functions share."""

import math
from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.errors import InvalidRequestError
from sparsed.networkx.mirror import COUNTS, Array, Mirror, Node, Values
from sparsed.result import Result

Distances = dict[Node, Any]
Paths = dict[Node, list[Node]]

# One pass of the daemon's breadth-first search serves this many.
_SOURCES_PER_JOB = 64


def position_of(G: Mirror, node: Node, role: str) -> int:
    if node not in G:
        raise nx.NodeNotFound(f"{role} {node} is not in G")
    return G.position[node]


class Tree:
    """What a search reached: the source, and then the nearest first."""

    def __init__(self, G: Mirror, source: int, columns: dict[str, Array], cutoff: Any) -> None:
        positions, lengths = columns["id"], columns["value"]
        order = np.lexsort((lengths, positions != source))
        if cutoff is not None:
            order = order[lengths[order] <= max(cutoff, 0)]
        self._G = G
        self.positions, self.lengths = positions[order], lengths[order]
        self.parents = columns["parent"][order] if "parent" in columns else order[:0]

    def distances(self) -> Distances:
        lengths = [0, *self.lengths[1:].tolist()]  # An integer, whatever the weights are.
        return dict(zip(self._G.nodes_at(self.positions), lengths, strict=True))

    def paths(self) -> Paths:
        nodes = self._G.nodes_at(self.positions)
        parent = dict(zip(nodes, self._G.nodes_at(self.parents), strict=True))
        paths = {nodes[0]: [nodes[0]]}
        for end in nodes:  # Past an edge of zero or less, a node may come before its parent.
            node, unknown = end, []
            while node not in paths:
                unknown.append(node)
                node = parent[node]
            for node in reversed(unknown):
                paths[node] = [*paths[parent[node]], node]
        return {node: paths[node] for node in nodes}

    def reversed_paths(self) -> Paths:
        return {node: path[::-1] for node, path in self.paths().items()}


class Search:
    """One way to measure paths. Making it declines the weights that the daemon cannot take."""

    def __init__(self, G: Mirror, values: Values, cutoff: Any, negative: bool = False) -> None:
        self._G = G
        self._values = values
        self._cutoff = None if cutoff is None or cutoff == math.inf else cutoff
        self._negative = negative

    @staticmethod
    def by_hops(G: Mirror, cutoff: Any = None) -> "Search":
        """NetworkX starts another level while it is short of the cutoff."""
        is_cut = cutoff is not None and cutoff < len(G)
        return Search(G, COUNTS, math.ceil(max(cutoff, 0)) if is_cut else None)

    @staticmethod
    def dijkstra(G: Mirror, weight: Hashable, cutoff: Any = None) -> "Search":
        return Search(G, COUNTS if weight is None else G.lengths(weight), cutoff)

    @staticmethod
    def bellman_ford(G: Mirror, weight: Hashable) -> "Search":
        negative = G.weigh(weight) < 0
        return Search(G, COUNTS if weight is None else Values(weight, "min"), None, negative)

    def tree(self, source: Node, parents: bool = False, direction: str = "out") -> Tree:
        start = position_of(self._G, source, "Target" if direction == "in" else "Source")
        result = self._run(source=start, parents=parents, direction=direction)
        return Tree(self._G, start, result.columns, self._cutoff)

    def all_trees(self, parents: bool = False) -> Iterator[tuple[Node, Tree]]:
        for first in range(0, len(self._G), _SOURCES_PER_JOB):
            sources = range(first, min(first + _SOURCES_PER_JOB, len(self._G)))
            columns = self._run(sources=sources, parents=parents).columns
            for source in sources:
                row = slice(*np.searchsorted(columns["row"], [source, source + 1]))
                own = {name: column[row] for name, column in columns.items()}
                tree = Tree(self._G, source, own | {"id": own["col"]}, self._cutoff)
                yield self._G.nodes[source], tree

    def between(self, source: Node, target: Node) -> tuple[Any, list[Node]]:
        """The length of a shortest path, and its nodes."""
        start = position_of(self._G, source, "Source")
        if target in self._G:
            end = self._G.position[target]
            if start == end:
                return 0, [source]
            if self._negative:
                result = self._run(source=start, target=end, vertices=[end])
            else:
                weighted = self._values != COUNTS
                ends = {"source": start, "target": end}
                result = self._G.run("distance", self._values, weighted=weighted, **ends)
            lengths = result.values.tolist()
            if lengths and (self._cutoff is None or lengths[0] <= self._cutoff):
                return lengths[0], [self._G.nodes[position] for position in result["path"]]
        raise nx.NetworkXNoPath(f"No path between {source} and {target}.")

    def _run(self, **fields: Any) -> Result:
        if self._values == COUNTS:
            depth = None if self._cutoff is None else int(min(max(self._cutoff, 0), len(self._G)))
            return self._G.run("bfs", max_depth=depth, **fields)
        try:
            return self._G.run("sssp", self._values, negative=self._negative, **fields)
        except InvalidRequestError as error:
            if "negative cycle" in error.detail:
                raise nx.NetworkXUnbounded("Negative cycle detected.") from None
            raise
