"""Components, and what a node reaches. The arguments are NetworkX's."""

from collections import defaultdict
from collections.abc import Iterator

import networkx as nx

from sparsed.networkx.mirror import Mirror, Node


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
