"""Spanning trees, and whether a graph is a tree."""

from collections.abc import Hashable, Iterator
from typing import Any, Literal

import networkx as nx
import numpy as np

from sparsed.networkx.components import number_connected_components
from sparsed.networkx.degrees import degrees
from sparsed.networkx.mirror import Array, Mirror, Values


def _forest(G: Mirror, weight: Hashable, sign: Literal[1, -1]) -> Array:
    """The edges that Kruskal's method takes, in order. Ranks settle ties as in NetworkX."""
    G.weigh(weight)
    ranks = np.unique(G.run("spanning_forest", Values(weight, rank=sign)).values)
    return np.argsort(sign * G.weights(weight), kind="stable").take(ranks)


def _listed(G: Mirror, edges: Array, data: bool) -> Iterator[tuple[Any, ...]]:
    return (edge if data else edge[:2] for edge in G.edges_with_data(edges))


def minimum_spanning_edges(
    G: Mirror,
    algorithm: str = "kruskal",
    weight: Hashable = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _listed(G, _forest(G, weight, 1), data)


def maximum_spanning_edges(
    G: Mirror,
    algorithm: str = "kruskal",
    weight: Hashable = "weight",
    keys: bool = True,
    data: bool = True,
    ignore_nan: bool = False,
) -> Iterator[tuple[Any, ...]]:
    return _listed(G, _forest(G, weight, -1), data)


def minimum_spanning_tree(
    G: Mirror, weight: Hashable = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return G.subgraph(np.arange(len(G)), _forest(G, weight, 1))


def maximum_spanning_tree(
    G: Mirror, weight: Hashable = "weight", algorithm: str = "kruskal", ignore_nan: bool = False
) -> Any:
    return G.subgraph(np.arange(len(G)), _forest(G, weight, -1))


def is_forest(G: Mirror) -> bool:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("G has no nodes.")
    return G.number_of_edges() == len(G) - number_connected_components(G)


def is_tree(G: Mirror) -> bool:
    return is_forest(G) and G.number_of_edges() == len(G) - 1


def is_branching(G: Mirror) -> bool:
    return is_forest(G) and bool(degrees(G, "in").max() <= 1)


def is_arborescence(G: Mirror) -> bool:
    return is_branching(G) and G.number_of_edges() == len(G) - 1
