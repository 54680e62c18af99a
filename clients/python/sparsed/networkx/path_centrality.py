"""Closeness and betweenness."""

import math
from collections.abc import Hashable, Iterable
from random import Random
from typing import Any

import numpy as np

from sparsed.networkx.mirror import COUNTS, Array, Mirror, Node, require, values_at
from sparsed.networkx.search import Search
from sparsed.result import Result

Scores = dict[Node, float]

# Up to this share of the nodes, a search for each is less work than one from every node.
_FEW = 1 / 64


def _lengths_to(search: Search, node: Node) -> Array:
    return search.tree(node, direction="in").lengths[1:]


def _closeness(G: Mirror, distance: Hashable, harmonic: bool) -> Scores:
    values = COUNTS if distance is None else G.lengths(distance)
    return G.by_node(G.run("closeness", values, weighted=distance is not None, harmonic=harmonic))


def closeness_centrality(
    G: Mirror, u: Node = None, distance: Hashable = None, wf_improved: bool = True
) -> Any:
    if u is None:
        return _closeness(G, distance, harmonic=False)
    lengths = _lengths_to(Search.dijkstra(G, distance), u)
    total = lengths.sum(dtype=float).item()
    return lengths.size / total * (lengths.size / (len(G) - 1)) if total > 0 else 0.0


def harmonic_centrality(
    G: Mirror, nbunch: Any = None, distance: Hashable = None, sources: None = None
) -> Scores:
    search = Search.dijkstra(G, distance)  # Declines before it uses up an iterator.
    nodes = G.among(nbunch)
    if len(nodes) > _FEW * len(G):
        scores = _closeness(G, distance, harmonic=True)
        return {node: scores[node] for node in nodes}
    rows = ((node, _lengths_to(search, node)) for node in nodes)
    return {node: float((1 / lengths[lengths > 0]).sum()) for node, lengths in rows}


def _betweenness(
    G: Mirror, k: int | None, weight: Hashable, seed: Any, **fields: Any
) -> tuple[Result, list[int] | None]:
    """The result, and the sources: those that NetworkX would draw, or None for all."""
    require(G.weigh(weight) > 0, "weights of zero or less")
    require(k != 0, "a `k` of 0")
    sources = None if k is None else (seed or Random()).sample(range(len(G)), k)
    values = COUNTS if weight is None else G.lengths(weight)
    fields |= {"directed": G.is_directed(), "weighted": weight is not None, "sources": sources}
    return G.run("betweenness", values, **fields), sources


def _with_endpoints(G: Mirror, inner: Array, sources: list[int] | None) -> Array:
    """From the scores of an undirected graph to those that count a path's ends, not normalized."""
    size = len(G)
    is_source = np.ones(size, bool) if sources is None else np.isin(np.arange(size), sources)
    count = is_source.sum()
    labels = G.run("components").values
    as_start = is_source * (np.bincount(labels)[labels] - 1)
    as_end = np.bincount(labels, weights=is_source)[labels] - is_source
    passing = inner * 2 * (count - is_source) / (size - 1)
    scores: Array = (passing + as_start + as_end) * size / (2 * count)
    return scores


def betweenness_centrality(
    G: Mirror,
    k: int | None = None,
    normalized: bool = True,
    weight: Hashable = None,
    endpoints: bool = False,
    seed: Any = None,
) -> Scores:
    size = len(G)
    k = None if k == size else k
    result, sources = _betweenness(
        G, k, weight, seed, normalized=bool(normalized and not endpoints)
    )
    if endpoints and size > 1:
        scale = 2 / (size * (size - 1)) if normalized else 1
        return dict(
            zip(G, (_with_endpoints(G, result.values, sources) * scale).tolist(), strict=True)
        )
    scores = G.by_node(result)
    if sources and len(sources) == 1 and size > 2:  # No other source is left to estimate from.
        scores[G.nodes[sources[0]]] = math.nan
    return scores


def edge_betweenness_centrality(
    G: Mirror,
    k: int | None = None,
    normalized: bool = True,
    weight: Hashable = None,
    seed: Any = None,
) -> dict[tuple[Node, Node], float]:
    result, _ = _betweenness(G, k, weight, seed, normalized=bool(normalized), edges=True)
    edges = zip(*map(G.nodes_at, G.ends), strict=True)
    return dict(zip(edges, values_at(result, len(G), *G.ends).tolist(), strict=True))


def _most_betweenness(own: int, other: int) -> float:
    """Borgatti and Halgin's bound, for a node on a side of `own` nodes."""
    whole, rest = divmod(own - 1, other)
    spread = other * (whole + 1)
    return (spread**2 + spread * (2 * rest - whole - 1) - rest * (2 * whole - rest + 3)) / 2


def bipartite_betweenness_centrality(G: Mirror, nodes: Iterable[Node]) -> Scores:
    top = set(nodes)
    bottom = set(G) - top
    most = [_most_betweenness(len(top), len(bottom)), _most_betweenness(len(bottom), len(top))]
    scores = betweenness_centrality(G, normalized=False)
    for side, bound in zip((top, bottom), most, strict=True):
        for node in side:
            scores[node] /= bound
    return scores
