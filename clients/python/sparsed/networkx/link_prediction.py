"""Scores for pairs of nodes, by default those that no edge joins."""

from collections.abc import Callable, Iterable, Iterator
from itertools import islice

import networkx as nx
import numpy as np
import scipy.sparse

from sparsed.networkx.degrees import degrees
from sparsed.networkx.mirror import COUNTS, Array, Mirror, Node, require, values_at
from sparsed.program import Program, Value

Pairs = Iterable[tuple[Node, Node]]
Predictions = Iterator[tuple[Node, Node, float]]

# Keeps a request well inside the daemon's limit on JSON.
_PAIRS_PER_JOB = 100_000


def _non_edges(G: Mirror) -> Iterator[tuple[Node, Node]]:
    """As nx.non_edges(), which takes nodes from a set, and so decides which end comes first."""
    rows, cols = G.ends
    half = scipy.sparse.csr_array((np.ones(len(rows), bool), (rows, cols)), (len(G), len(G)))
    linked = half + half.T
    left = set(G)
    while left:
        u = left.pop()
        row = slice(*linked.indptr[G.position[u] : G.position[u] + 2])
        yield from ((u, v) for v in left - set(G.nodes_at(linked.indices[row])))


def _predict(
    G: Mirror, ebunch: Pairs | None, score: Callable[[Array, Array], Array]
) -> Predictions:
    def in_batches(pairs: Iterator[tuple[Node, Node]]) -> Predictions:
        while batch := list(islice(pairs, _PAIRS_PER_JOB)):
            rows, cols = np.array([(G.position[u], G.position[v]) for u, v in batch]).T
            for (u, v), value in zip(batch, score(rows, cols).tolist(), strict=True):
                yield u, v, value

    if ebunch is None:
        return in_batches(_non_edges(G))
    listed = list(ebunch)
    for node in (node for pair in listed for node in pair):
        if node not in G:
            raise nx.NodeNotFound(f"Node {node} not in G.")
    return in_batches(iter(listed))


def _scores(G: Mirror, op: str, rows: Array, cols: Array, **fields: str) -> Array:
    pairs = np.column_stack([rows, cols]).tolist()
    return values_at(G.run(op, COUNTS, pairs=pairs, **fields), len(G), rows, cols)


def _sums_over_common(G: Mirror, worth: Array, rows: Array, cols: Array) -> Array:
    """For each pair, the `worth` of the neighbours that they share."""
    pairs = Mirror.of_arcs(len(G), rows, cols)

    def masked_product(program: Program, adjacency: Value) -> Value:
        scaled = adjacency * program.vector(worth).as_column()
        return adjacency.mxm(scaled, mask=program.matrix(pairs.upload()).S)

    return values_at(G.compute(masked_product), len(G), rows, cols)


def jaccard_coefficient(G: Mirror, ebunch: Pairs | None = None) -> Predictions:
    require(not G.has_loops, "self-loops")
    return _predict(G, ebunch, lambda rows, cols: _scores(G, "jaccard", rows, cols))


def resource_allocation_index(G: Mirror, ebunch: Pairs | None = None) -> Predictions:
    require(not G.has_loops, "self-loops")
    worth = 1 / np.maximum(degrees(G), 1)
    return _predict(G, ebunch, lambda rows, cols: _sums_over_common(G, worth, rows, cols))


def adamic_adar_index(G: Mirror, ebunch: Pairs | None = None) -> Predictions:
    require(not G.has_loops, "self-loops")

    def score(rows: Array, cols: Array) -> Array:
        scores = _scores(G, "similarity", rows, cols, metric="adamic_adar")
        same = rows == cols  # `similarity` compares only distinct nodes.
        if same.any():
            with np.errstate(divide="ignore"):
                worth = 1 / np.log(degrees(G))
            scores[same] = _sums_over_common(G, worth, rows[same], cols[same])
            if np.isinf(scores).any():
                raise ZeroDivisionError("a node is paired with itself, and has a leaf beside it")
        return scores

    return _predict(G, ebunch, score)


def common_neighbor_centrality(
    G: Mirror, ebunch: Pairs | None = None, alpha: float = 0.8
) -> Predictions:
    require(not G.has_loops, "self-loops")

    def score(rows: Array, cols: Array) -> Array:
        if (rows == cols).any():
            raise nx.NetworkXAlgorithmError("Self loops are not supported")
        common = _scores(G, "similarity", rows, cols, metric="common")
        if alpha == 1:
            return common
        hops = _scores(G, "distance", rows, cols)
        return alpha * common + (1 - alpha) * len(G) / np.where(hops > 0, hops, np.inf)

    return _predict(G, ebunch, score)


def preferential_attachment(G: Mirror, ebunch: Pairs | None = None) -> Predictions:
    degree = degrees(G)
    return _predict(G, ebunch, lambda rows, cols: degree[rows] * degree[cols])
