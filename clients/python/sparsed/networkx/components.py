"""Connected, weak and strong components."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import Array, Mirror, Node


def connected_components(G: Mirror) -> Iterator[set[Node]]:
    yield from G.groups(G.run("components").values)


def number_connected_components(G: Mirror) -> int:
    return int(G.run("components", limit=0)["components"])


def _refuse_null_graph(G: Mirror) -> None:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("Connectivity is undefined for the null graph.")


def is_connected(G: Mirror) -> bool:
    _refuse_null_graph(G)
    return number_connected_components(G) == 1


# The daemon's components ignore direction. NetworkX has checked the kind of graph already.
weakly_connected_components = connected_components
number_weakly_connected_components = number_connected_components
is_weakly_connected = is_connected


def node_connected_component(G: Mirror, n: Node) -> set[Node]:
    return set(G.nodes_at(G.run("bfs", source=G.position[n]).ids))


def _strong_labels(G: Mirror) -> Array:
    """From 0. As in NetworkX's order, a component comes after every other that it reaches."""
    found, labels = np.unique(G.run("components", strong=True).values, return_inverse=True)
    between = Mirror.of_arcs(len(found), *_edges_between(G, labels))
    levels = between.run("topological", direction="in").values
    return np.argsort(np.argsort(levels, kind="stable"))[labels]


def _edges_between(G: Mirror, labels: Array) -> tuple[Array, Array]:
    rows, cols = (labels[end] for end in G.ends)
    return rows[rows != cols], cols[rows != cols]


def strongly_connected_components(G: Mirror) -> Iterator[set[Node]]:
    yield from G.groups(_strong_labels(G))


def number_strongly_connected_components(G: Mirror) -> int:
    return int(G.run("components", strong=True, limit=0)["components"])


def is_strongly_connected(G: Mirror) -> bool:
    _refuse_null_graph(G)
    return number_strongly_connected_components(G) == 1


def condensation(G: Mirror, scc: None = None) -> Any:
    labels = _strong_labels(G)
    condensed = nx.DiGraph(mapping=dict(zip(G.nodes, labels.tolist(), strict=True)))
    members = G.groups(labels)
    condensed.add_nodes_from((label, {"members": group}) for label, group in enumerate(members))
    rows, cols = _edges_between(G, labels)
    rows, cols = np.divmod(np.unique(rows * len(members) + cols), len(members))
    condensed.add_edges_from(zip(rows.tolist(), cols.tolist(), strict=True))
    return condensed
