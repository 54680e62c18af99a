"""Topological order, and common ancestors."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.errors import InvalidRequestError
from sparsed.networkx.mirror import Array, Mirror, Node
from sparsed.networkx.search import position_of
from sparsed.networkx.traversal import layers


class GraphChangedError(RuntimeError, nx.NetworkXUnfeasible):  # type: ignore[misc]
    """NetworkX raises either, depending on where its search meets the change."""


def _levels(G: Mirror) -> Array | None:
    """None if the graph has a cycle."""
    try:
        return G.run("topological").values
    except InvalidRequestError as error:
        if "no topological order" in error.detail:
            return None
        raise


def is_directed_acyclic_graph(G: Mirror) -> bool:
    return G.is_directed() and _levels(G) is not None


def topological_generations(G: Mirror) -> Iterator[list[Node]]:
    if not G.is_directed():
        raise nx.NetworkXError("Topological sort not defined on undirected graphs.")
    levels = _levels(G)
    if levels is None:
        raise nx.NetworkXUnfeasible("Graph contains a cycle or graph changed during iteration")
    for generation in layers(G, np.arange(len(G)), levels):
        if G.live_size() != len(G):
            raise GraphChangedError("Graph changed during iteration")
        yield generation


def topological_sort(G: Mirror) -> Iterator[Node]:
    for generation in topological_generations(G):
        yield from generation


def lowest_common_ancestor(G: Mirror, node1: Node, node2: Node, default: Any = None) -> Any:
    levels = _levels(G)
    if levels is None:
        raise nx.NetworkXError("LCA only defined on directed acyclic graphs.")
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("LCA meaningless on null graphs.")
    first, second = (
        G.run("bfs", source=position_of(G, node, "Node"), direction="in").ids
        for node in (node1, node2)
    )
    common = np.intersect1d(first, second, assume_unique=True)
    return G.nodes[common[levels[common].argmax()]] if common.size else default
