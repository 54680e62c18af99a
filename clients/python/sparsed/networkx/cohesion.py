"""Triangles, cores and trusses."""

from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import Array, Mirror, Node, values_at


def _refuse_loops(G: Mirror) -> None:
    if G.has_loops:
        raise nx.NetworkXNotImplemented(
            "Input graph has self loops which is not permitted; remove nx.selfloop_edges(G)"
        )


def _for_nodes(G: Mirror, values: Array, nodes: Any) -> Any:
    """One node gives its value, and several give a dict."""
    if nodes is None:
        return dict(zip(G, values.tolist(), strict=True))
    if nodes in G:
        return values[G.position[nodes]].item()
    return {node: values[G.position[node]].item() for node in G.among(nodes)}


def triangles(G: Mirror, nodes: Any = None) -> Any:
    return _for_nodes(G, G.run("triangles", per_vertex=True).values, nodes)


def transitivity(G: Mirror) -> float:
    degrees = G.compute(lambda _, A: A.select("offdiag").reduce(to="rows")).values.astype(float)
    open_or_closed = degrees @ (degrees - 1)
    return float(6 * G.run("triangles").value / open_or_closed) if open_or_closed else 0


def clustering(G: Mirror, nodes: Any = None, weight: None = None) -> Any:
    return _for_nodes(G, G.run("clustering").values, nodes)


def average_clustering(
    G: Mirror, nodes: Any = None, weight: None = None, count_zeros: bool = True
) -> float:
    counted = [value for value in clustering(G, nodes).values() if count_zeros or value]
    return float(sum(counted) / len(counted))


def _cores(G: Mirror) -> Array:
    _refuse_loops(G)
    return G.run("core").values


def core_number(G: Mirror) -> dict[Node, int]:
    return dict(zip(G, _cores(G).tolist(), strict=True))


def k_core(G: Mirror, k: int | None = None, core_number: None = None) -> Any:
    cores = _cores(G)
    return G.subgraph(np.flatnonzero(cores >= (cores.max() if k is None else k)))


def k_shell(G: Mirror, k: int | None = None, core_number: None = None) -> Any:
    cores = _cores(G)
    return G.subgraph(np.flatnonzero(cores == (cores.max() if k is None else k)))


def k_crust(G: Mirror, k: int | None = None, core_number: None = None) -> Any:
    cores = _cores(G)
    return G.subgraph(np.flatnonzero(cores <= (cores.max() - 1 if k is None else k)))


def k_truss(G: Mirror, k: int) -> Any:
    _refuse_loops(G)
    truss = G.compute(lambda _, A: A.ktruss(k=max(k, 2)) + 1)  # An edge may have no triangles.
    edges = np.flatnonzero(values_at(truss, len(G), *G.ends))
    return G.subgraph(np.unique(truss.columns["row"]), edges)
