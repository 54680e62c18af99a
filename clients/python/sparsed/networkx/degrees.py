"""What follows from each node's own edges."""

from collections.abc import Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import COUNTS, Array, Mirror, Node, Values, require


def degrees(G: Mirror, direction: str = "both", values: Values = COUNTS) -> Array:
    return G.run("degree", values, direction=direction, weighted=True).values


def _centrality(G: Mirror, direction: str) -> dict[Node, float]:
    if len(G) <= 1:
        return dict.fromkeys(G, 1)
    scores = degrees(G, direction) * (1 / (len(G) - 1))
    return dict(zip(G, scores.tolist(), strict=True))


def degree_centrality(G: Mirror) -> dict[Node, float]:
    return _centrality(G, "both")


def in_degree_centrality(G: Mirror) -> dict[Node, float]:
    return _centrality(G, "in")


def out_degree_centrality(G: Mirror) -> dict[Node, float]:
    return _centrality(G, "out")


def isolates(G: Mirror) -> Iterator[Node]:
    return iter(G.nodes_at(np.flatnonzero(degrees(G) == 0)))


def number_of_isolates(G: Mirror) -> int:
    return int(np.count_nonzero(degrees(G) == 0))


def is_isolate(G: Mirror, n: Node) -> bool:
    require(n in G, "a node that is not in the graph")
    return bool(G.run("degree", vertices=[G.position[n]]).values[0] == 0)


def overall_reciprocity(G: Mirror) -> float:
    if G.number_of_edges() == 0:
        raise nx.NetworkXError("Not defined for empty graphs")
    mutual = G.compute(lambda _, A: A.select("offdiag").ewise_mult(A.T).reduce())
    return float(mutual.value / G.number_of_edges())


def reciprocity(G: Mirror, nodes: Any = None) -> Any:
    if nodes is None:
        return overall_reciprocity(G)
    mutual = G.compute(lambda _, A: A.ewise_mult(A.T).reduce(to="rows")).to_dict()
    degree = degrees(G)

    def of(node: Node) -> float | None:
        edges = int(degree[G.position[node]])
        return 2 * mutual.get(G.position[node], 0) / edges if edges else None

    if nodes not in G:
        return {node: of(node) for node in G.among(nodes)}
    if of(nodes) is None:
        raise nx.NetworkXError("Not defined for isolated nodes.")
    return of(nodes)
