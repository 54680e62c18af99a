"""The lengths of shortest paths. The arguments are NetworkX's."""

import math
from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import Mirror, Node, require

Distances = dict[Node, Any]

# One pass of the daemon's breadth-first search serves this many.
_SOURCES_PER_JOB = 64


def _position(G: Mirror, node: Node, role: str) -> int:
    if node not in G.graph:
        raise nx.NodeNotFound(f"{role} {node} is not in G")
    return G.position[node]


def _search(G: Mirror, weight: Any, cutoff: float | None) -> dict[str, Any]:
    """The job that measures paths by this attribute, or by their edges if it is None."""
    if weight is None:
        is_cut = cutoff is not None and cutoff < len(G.nodes)
        return {"op": "bfs", "max_depth": math.ceil(max(cutoff or 0, 0)) if is_cut else None}
    require(not callable(weight), "a function as `weight`")
    require(not G.is_multigraph(), "multigraphs")
    G.reread(weight)
    return {"op": "sssp", "weight": weight}


def _nearest_first(G: Mirror, positions: Any, lengths: Any, cutoff: float | None) -> Distances:
    order = np.argsort(lengths, kind="stable")
    if cutoff is not None:
        order = order[lengths[order] <= max(cutoff, 0)]
    nodes = (G.nodes[position] for position in positions[order].tolist())
    return dict(zip(nodes, lengths[order].tolist(), strict=True))


def _from_source(G: Mirror, position: int, cutoff: float | None, **search: Any) -> Distances:
    result = G.run(**search, source=position)
    return _nearest_first(G, result.ids, result.values, cutoff)


def _from_every_node(
    G: Mirror, cutoff: float | None, **search: Any
) -> Iterator[tuple[Node, Distances]]:
    for first in range(0, len(G.nodes), _SOURCES_PER_JOB):
        sources = range(first, min(first + _SOURCES_PER_JOB, len(G.nodes)))
        columns = G.run(**search, sources=sources).columns
        for source in sources:
            row = slice(*np.searchsorted(columns["row"], [source, source + 1]))
            lengths = _nearest_first(G, columns["col"][row], columns["value"][row], cutoff)
            yield G.nodes[source], lengths


def _between(G: Mirror, source: Node, target: Node, weight: Any) -> Any:
    start = _position(G, source, "Source")
    if target in G.graph:
        result = G.run(**_search(G, weight, None), source=start, vertices=[G.position[target]])
        if result.values.size:
            return result.values[0].item()
    raise nx.NetworkXNoPath(f"No path between {source} and {target}.")


def single_source_shortest_path_length(
    G: Mirror, source: Node, cutoff: float | None = None
) -> Distances:
    return _from_source(G, _position(G, source, "Source"), None, **_search(G, None, cutoff))


def single_source_dijkstra_path_length(
    G: Mirror, source: Node, cutoff: float | None = None, weight: Any = "weight"
) -> Distances:
    return _from_source(G, _position(G, source, "Source"), cutoff, **_search(G, weight, cutoff))


def all_pairs_shortest_path_length(
    G: Mirror, cutoff: float | None = None
) -> Iterator[tuple[Node, Distances]]:
    return _from_every_node(G, None, **_search(G, None, cutoff))


def all_pairs_dijkstra_path_length(
    G: Mirror, cutoff: float | None = None, weight: Any = "weight"
) -> Iterator[tuple[Node, Distances]]:
    search = _search(G, weight, cutoff)
    G.upload(weight)  # Weights that the daemon cannot take must be declined before the first yield.
    return _from_every_node(G, cutoff, **search)


def dijkstra_path_length(G: Mirror, source: Node, target: Node, weight: Any = "weight") -> Any:
    return _between(G, source, target, weight)


def shortest_path_length(
    G: Mirror,
    source: Node = None,
    target: Node = None,
    weight: Any = None,
    method: str = "dijkstra",
) -> Any:
    if method not in ("dijkstra", "bellman-ford"):
        raise ValueError(f"method not supported: {method}")
    if source is None and target is None:
        return all_pairs_dijkstra_path_length(G, weight=weight)
    if target is None:
        return single_source_dijkstra_path_length(G, source, weight=weight)
    if source is None:
        end = _position(G, target, "Target")
        return _from_source(G, end, None, **_search(G, weight, None), reverse=True)
    if weight is None:
        _position(G, target, "Target")
    return _between(G, source, target, weight)


def has_path(G: Mirror, source: Node, target: Node) -> bool:
    start, end = _position(G, source, "Source"), _position(G, target, "Target")
    return bool(G.run("bfs", source=start, vertices=[end]).values.size)
