"""Triangles, cores, trusses and similarity. The arguments are NetworkX's."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import networkx as nx

from sparsed.networkx.mirror import Mirror, Node, require

# Keeps a request well inside the daemon's limit on JSON.
_PAIRS_PER_JOB = 100_000


def _require_simple(G: Mirror) -> None:
    require(not G.is_directed() and not G.is_multigraph(), "directed graphs or multigraphs")


def _refuse_loops(G: Mirror) -> None:
    if nx.number_of_selfloops(G.graph) > 0:
        raise nx.NetworkXNotImplemented(
            "Input graph has self loops which is not permitted; remove nx.selfloop_edges(G)"
        )


def _for_nodes(G: Mirror, values: dict[Node, Any], nodes: Any) -> Any:
    """One node gives its value, and several give a dict."""
    if nodes in G.graph:
        return values[nodes]
    return {node: values[node] for node in G.graph.nbunch_iter(nodes)}


def triangles(G: Mirror, nodes: Any = None) -> Any:
    _require_simple(G)
    return _for_nodes(G, G.by_node(G.run("triangles", per_vertex=True)), nodes)


def transitivity(G: Mirror) -> float:
    _require_simple(G)
    degrees = (len(near) - (node in near) for node, near in G.graph.adjacency())
    open_or_closed = sum(degree * (degree - 1) for degree in degrees)
    return float(6 * G.run("triangles").value / open_or_closed) if open_or_closed else 0


def clustering(G: Mirror, nodes: Any = None, weight: Any = None) -> Any:
    _require_simple(G)
    require(weight is None, "`weight`")
    return _for_nodes(G, G.by_node(G.run("clustering")), nodes)


def average_clustering(
    G: Mirror, nodes: Any = None, weight: Any = None, count_zeros: bool = True
) -> float:
    counted = [value for value in clustering(G, nodes, weight).values() if count_zeros or value]
    return float(sum(counted) / len(counted))


def core_number(G: Mirror) -> dict[Node, int]:
    _require_simple(G)
    _refuse_loops(G)
    return G.by_node(G.run("core"))


def _cores_unless_given(G: Mirror, given: Any) -> dict[Node, int]:
    require(given is None, "`core_number`, which leaves it nothing to compute")
    return core_number(G)


def k_core(G: Mirror, k: int | None = None, core_number: Any = None) -> Any:
    cores = _cores_unless_given(G, core_number)
    least = max(cores.values()) if k is None else k
    return G.graph.subgraph(node for node, core in cores.items() if core >= least).copy()


def k_shell(G: Mirror, k: int | None = None, core_number: Any = None) -> Any:
    cores = _cores_unless_given(G, core_number)
    shell = max(cores.values()) if k is None else k
    return G.graph.subgraph(node for node, core in cores.items() if core == shell).copy()


def k_crust(G: Mirror, k: int | None = None, core_number: Any = None) -> Any:
    cores = _cores_unless_given(G, core_number)
    most = max(cores.values()) - 1 if k is None else k
    return G.graph.subgraph(node for node, core in cores.items() if core <= most).copy()


def k_truss(G: Mirror, k: int) -> Any:
    _refuse_loops(G)
    edges = G.run("ktruss", k=max(k, 2)).to_dict()
    return G.graph.edge_subgraph((G.nodes[u], G.nodes[v]) for u, v in edges).copy()


def jaccard_coefficient(
    G: Mirror, ebunch: Iterable[tuple[Node, Node]] | None = None
) -> Iterator[tuple[Node, Node, float]]:
    require(nx.number_of_selfloops(G.graph) == 0, "self-loops")
    if ebunch is None:
        return _similarities(G, nx.non_edges(G.graph))
    pairs = list(ebunch)
    for node in (node for pair in pairs for node in pair):
        if node not in G.position:
            raise nx.NodeNotFound(f"Node {node} not in G.")
    return _similarities(G, iter(pairs))


def _similarities(
    G: Mirror, pairs: Iterator[tuple[Node, Node]]
) -> Iterator[tuple[Node, Node, float]]:
    while batch := list(islice(pairs, _PAIRS_PER_JOB)):
        positions = [(G.position[u], G.position[v]) for u, v in batch]
        similarity = G.run("jaccard", pairs=positions).to_dict()
        for (u, v), key in zip(batch, positions, strict=True):
            yield u, v, similarity[key]
