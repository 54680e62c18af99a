"""Shortest paths by weight: Dijkstra's, and Bellman and Ford's."""

from collections.abc import Hashable, Iterator
from typing import Any

from sparsed.networkx.mirror import Mirror, Node
from sparsed.networkx.search import Distances, Paths, Search, position_of


def _lengths_and_paths(search: Search, source: Node, target: Node) -> tuple[Any, Any]:
    if target is not None:
        return search.between(source, target)
    tree = search.tree(source, parents=True)
    return tree.distances(), tree.paths()


def dijkstra_path(G: Mirror, source: Node, target: Node, weight: Hashable = "weight") -> Any:
    return single_source_dijkstra(G, source, target, weight=weight)[1]


def dijkstra_path_length(G: Mirror, source: Node, target: Node, weight: Hashable = "weight") -> Any:
    return Search.dijkstra(G, weight).between(source, target)[0]


def bidirectional_dijkstra(
    G: Mirror, source: Node, target: Node, weight: Hashable = "weight"
) -> tuple[Any, list[Node]]:
    position_of(G, source, "Source")
    position_of(G, target, "Target")
    return Search.dijkstra(G, weight).between(source, target)


def single_source_dijkstra(
    G: Mirror, source: Node, target: Node = None, cutoff: Any = None, weight: Hashable = "weight"
) -> tuple[Any, Any]:
    return _lengths_and_paths(Search.dijkstra(G, weight, cutoff), source, target)


def single_source_dijkstra_path(
    G: Mirror, source: Node, cutoff: Any = None, weight: Hashable = "weight"
) -> Paths:
    return Search.dijkstra(G, weight, cutoff).tree(source, parents=True).paths()


def single_source_dijkstra_path_length(
    G: Mirror, source: Node, cutoff: Any = None, weight: Hashable = "weight"
) -> Distances:
    return Search.dijkstra(G, weight, cutoff).tree(source).distances()


def all_pairs_dijkstra(
    G: Mirror, cutoff: Any = None, weight: Hashable = "weight"
) -> Iterator[tuple[Node, tuple[Distances, Paths]]]:
    trees = Search.dijkstra(G, weight, cutoff).all_trees(parents=True)
    return ((node, (tree.distances(), tree.paths())) for node, tree in trees)


def all_pairs_dijkstra_path(
    G: Mirror, cutoff: Any = None, weight: Hashable = "weight"
) -> Iterator[tuple[Node, Paths]]:
    trees = Search.dijkstra(G, weight, cutoff).all_trees(parents=True)
    return ((node, tree.paths()) for node, tree in trees)


def all_pairs_dijkstra_path_length(
    G: Mirror, cutoff: Any = None, weight: Hashable = "weight"
) -> Iterator[tuple[Node, Distances]]:
    trees = Search.dijkstra(G, weight, cutoff).all_trees()
    return ((node, tree.distances()) for node, tree in trees)


def bellman_ford_path(G: Mirror, source: Node, target: Node, weight: Hashable = "weight") -> Any:
    return single_source_bellman_ford(G, source, target, weight)[1]


def bellman_ford_path_length(
    G: Mirror, source: Node, target: Node, weight: Hashable = "weight"
) -> Any:
    return Search.bellman_ford(G, weight).between(source, target)[0]


def single_source_bellman_ford(
    G: Mirror, source: Node, target: Node = None, weight: Hashable = "weight"
) -> tuple[Any, Any]:
    return _lengths_and_paths(Search.bellman_ford(G, weight), source, target)


def single_source_bellman_ford_path(G: Mirror, source: Node, weight: Hashable = "weight") -> Paths:
    return Search.bellman_ford(G, weight).tree(source, parents=True).paths()


def single_source_bellman_ford_path_length(
    G: Mirror, source: Node, weight: Hashable = "weight"
) -> Distances:
    return Search.bellman_ford(G, weight).tree(source).distances()


def all_pairs_bellman_ford_path(
    G: Mirror, weight: Hashable = "weight"
) -> Iterator[tuple[Node, Paths]]:
    trees = Search.bellman_ford(G, weight).all_trees(parents=True)
    return ((node, tree.paths()) for node, tree in trees)


def all_pairs_bellman_ford_path_length(
    G: Mirror, weight: Hashable = "weight"
) -> Iterator[tuple[Node, Distances]]:
    return ((node, tree.distances()) for node, tree in Search.bellman_ford(G, weight).all_trees())
