"""Components and distances. The arguments are NetworkX's."""

import math
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import networkx as nx

from sparsed.networkx.mirror import Mirror, Node, require


def connected_components(G: Mirror) -> Iterator[set[Node]]:
    members = defaultdict(set)
    for node, label in G.by_node(G.run("components")).items():
        members[label].add(node)
    yield from members.values()


def number_connected_components(G: Mirror) -> int:
    return int(G.run("components", limit=0)["components"])


def is_connected(G: Mirror) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")
    return number_connected_components(G) == 1


# The daemon's components ignore direction. NetworkX has checked the kind of graph already.
weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def node_connected_component(G: Mirror, n: Node) -> set[Node]:
    return set(G.by_node(G.run("bfs", source=G.position[n])))


def _reached(G: Mirror, source: Node, reverse: bool) -> set[Node]:
    if source not in G.graph:
        raise nx.NetworkXError(f"The node {source} is not in the graph.")
    return set(G.by_node(G.run("bfs", reverse=reverse, source=G.position[source]))) - {source}


def descendants(G: Mirror, source: Node) -> set[Node]:
    return _reached(G, source, reverse=False)


def ancestors(G: Mirror, source: Node) -> set[Node]:
    return _reached(G, source, reverse=True)


def _position_of_source(G: Mirror, source: Node) -> int:
    if source not in G.graph:
        raise nx.NodeNotFound(f"Source {source} is not in G")
    return G.position[source]


def _nearest_first(distances: dict[Node, Any]) -> dict[Node, Any]:
    return dict(sorted(distances.items(), key=lambda item: item[1]))


def single_source_shortest_path_length(
    G: Mirror, source: Node, cutoff: float | None = None
) -> dict[Node, int]:
    depth = None if cutoff is None or cutoff >= len(G.nodes) else math.ceil(max(cutoff, 0))
    result = G.run("bfs", source=_position_of_source(G, source), max_depth=depth)
    return _nearest_first(G.by_node(result))


def single_source_dijkstra_path_length(
    G: Mirror, source: Node, cutoff: float | None = None, weight: Any = "weight"
) -> dict[Node, Any]:
    require(not callable(weight), "a function as `weight`")
    require(not G.is_multigraph(), "multigraphs")
    distances = G.by_node(G.run("sssp", weight, source=_position_of_source(G, source)))
    farthest = math.inf if cutoff is None else max(cutoff, 0)
    return _nearest_first({node: far for node, far in distances.items() if far <= farthest})
