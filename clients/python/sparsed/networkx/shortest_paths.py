"""Shortest paths by their edges, and NetworkX's general functions for any kind."""

from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx

from sparsed.networkx.mirror import Mirror, Node
from sparsed.networkx.search import Distances, Paths, Search, position_of


def bidirectional_shortest_path(G: Mirror, source: Node, target: Node) -> list[Node]:
    position_of(G, source, "Source")
    position_of(G, target, "Target")
    return Search.by_hops(G).between(source, target)[1]


def has_path(G: Mirror, source: Node, target: Node) -> bool:
    try:
        shortest_path(G, source, target)
    except nx.NetworkXNoPath:
        return False
    return True


def single_source_shortest_path(G: Mirror, source: Node, cutoff: Any = None) -> Paths:
    if source not in G:
        raise nx.NodeNotFound(f"Source {source} not in G")
    return Search.by_hops(G, cutoff).tree(source, parents=True).paths()


def single_source_shortest_path_length(G: Mirror, source: Node, cutoff: Any = None) -> Distances:
    return Search.by_hops(G, cutoff).tree(source).distances()


def single_target_shortest_path(G: Mirror, target: Node, cutoff: Any = None) -> Paths:
    if target not in G:
        raise nx.NodeNotFound(f"Target {target} not in G")
    return Search.by_hops(G, cutoff).tree(target, parents=True, direction="in").reversed_paths()


def single_target_shortest_path_length(G: Mirror, target: Node, cutoff: Any = None) -> Distances:
    return Search.by_hops(G, cutoff).tree(target, direction="in").distances()


def all_pairs_shortest_path(G: Mirror, cutoff: Any = None) -> Iterator[tuple[Node, Paths]]:
    trees = Search.by_hops(G, cutoff).all_trees(parents=True)
    return ((node, tree.paths()) for node, tree in trees)


def all_pairs_shortest_path_length(
    G: Mirror, cutoff: Any = None
) -> Iterator[tuple[Node, Distances]]:
    return ((node, tree.distances()) for node, tree in Search.by_hops(G, cutoff).all_trees())


def _search_by(G: Mirror, weight: Hashable, method: str) -> Search:
    if method not in ("dijkstra", "bellman-ford"):
        raise ValueError(f"method not supported: {method}")
    return Search.dijkstra(G, weight) if method == "dijkstra" else Search.bellman_ford(G, weight)


def shortest_path(
    G: Mirror,
    source: Node = None,
    target: Node = None,
    weight: Hashable = None,
    method: str = "dijkstra",
) -> Any:
    search = _search_by(G, weight, method)
    if source is None and target is None:
        return ((node, tree.paths()) for node, tree in search.all_trees(parents=True))
    if target is None:
        return search.tree(source, parents=True).paths()
    if source is None:
        return search.tree(target, parents=True, direction="in").reversed_paths()
    if weight is None or method == "dijkstra":
        position_of(G, source, "Source")
        position_of(G, target, "Target")
    return search.between(source, target)[1]


def shortest_path_length(
    G: Mirror,
    source: Node = None,
    target: Node = None,
    weight: Hashable = None,
    method: str = "dijkstra",
) -> Any:
    search = _search_by(G, weight, method)
    if source is None and target is None:
        return ((node, tree.distances()) for node, tree in search.all_trees())
    if target is None:
        return search.tree(source).distances()
    if source is None:
        return search.tree(target, direction="in").distances()
    if weight is None:
        return len(bidirectional_shortest_path(G, source, target)) - 1
    return search.between(source, target)[0]
