"""Scores that are found by iteration: PageRank, eigenvector and Katz centrality, and HITS.

NetworkX's eigenvector and Katz centrality stop early, by a rule of their own, and fail if they
cannot. So their iterations run as programs, in place of the daemon's more exact algorithms.
"""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np

from sparsed import fn
from sparsed.networkx.mirror import Array, Mirror, Node, Values, require
from sparsed.program import Program, Value
from sparsed.result import Result

Scores = dict[Node, float]

# NetworkX's `max_iter` for HITS counts ARPACK's restarts, each of about this many products.
_PRODUCTS_PER_RESTART = 20


def _check_iterations(max_iter: int) -> None:
    if max_iter < 1:
        raise nx.PowerIterationFailedConvergence(max_iter)


def pagerank(
    G: Mirror,
    alpha: float = 0.85,
    personalization: Mapping[Node, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: None = None,
    weight: Hashable = "weight",
    dangling: None = None,
) -> Scores:
    require(0 <= alpha < 1, "an `alpha` outside [0, 1)")
    if not G.nodes:
        return {}
    _check_iterations(max_iter)
    teleport = None
    if personalization is not None:
        teleport = np.array([personalization.get(node, 0) for node in G], dtype=float)
        if teleport.sum() == 0:
            raise ZeroDivisionError("the personalization sums to zero")
    result = G.run(
        "pagerank",
        G.strengths(weight),
        weighted=True,
        damping=alpha,
        personalization=teleport,
        max_iterations=max_iter,
        tolerance=tol * len(G),  # NetworkX's tolerance is for each node.
    )
    if not result["converged"]:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return G.by_node(result)


def _in_order(G: Mirror, values: Mapping[Node, float]) -> Array:
    require(values.keys() == G.position.keys(), "an `nstart` that lacks nodes, or has others")
    return np.array([values[node] for node in G], dtype=float)


def _if_converged(result: Result, max_iter: int) -> Array:
    if not result.loops[0]["converged"]:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return result.values


def eigenvector_centrality(
    G: Mirror,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Mapping[Node, float] | None = None,
    weight: Hashable = None,
) -> Scores:
    if not G.nodes:
        raise nx.NetworkXPointlessConcept("cannot compute centrality for the null graph")
    if nstart is not None and not any(nstart.values()):
        raise nx.NetworkXError("initial vector cannot have all zero values")
    _check_iterations(max_iter)
    start = np.ones(len(G)) if nstart is None else _in_order(G, nstart)
    require(start.sum() != 0, "an `nstart` that sums to zero")

    def iterate(program: Program, adjacency: Value) -> Value:
        x = program.vector(start / start.sum())
        with program.repeat(max_iter) as loop:
            last = x.dup()
            x << last + adjacency.T @ last
            norm = fn.sqrt(x.dot(x))
            x << x / fn.where(norm > 0, norm, 1.0)
            loop.until(abs(x - last).reduce() < len(G) * tol)
        return x

    attribute = weight or None
    G.weigh(attribute)
    scores = _if_converged(G.compute(iterate, Values(attribute)), max_iter)
    return dict(zip(G, scores.tolist(), strict=True))


def katz_centrality(
    G: Mirror,
    alpha: float = 0.1,
    beta: Any = 1.0,
    max_iter: int = 1000,
    tol: float = 1e-6,
    nstart: Mapping[Node, float] | None = None,
    normalized: bool = True,
    weight: Hashable = None,
) -> Scores:
    if not G.nodes:
        return {}
    try:
        own = np.full(len(G), float(beta))
    except (TypeError, ValueError) as error:
        if set(beta) != set(G):
            raise nx.NetworkXError("beta dictionary must have a value for every node") from error
        own = np.array([beta[node] for node in G], dtype=float)
    _check_iterations(max_iter)
    start = np.zeros(len(G)) if nstart is None else _in_order(G, nstart)

    def iterate(program: Program, adjacency: Value) -> Value:
        x, b = program.vector(start), program.vector(own)
        with program.repeat(max_iter) as loop:
            last = x.dup()
            x << float(alpha) * (adjacency.T @ last) + b
            loop.until(abs(x - last).reduce() < len(G) * tol)
        return x

    G.weigh(weight)
    scores = _if_converged(G.compute(iterate, Values(weight)), max_iter)
    norm = np.linalg.norm(scores) if normalized else 1
    return dict(zip(G, (scores / (norm or 1)).tolist(), strict=True))


def hits(
    G: Mirror, max_iter: int = 100, tol: float = 1e-8, nstart: None = None, normalized: bool = True
) -> tuple[Scores, Scores]:
    if not G.nodes:
        return {}, {}
    _check_iterations(max_iter)
    values = G.strengths("weight")
    require(len(G) > 1 and G.weights("weight").any(), "a graph with one node, or no weight")
    limits = {"max_iterations": _PRODUCTS_PER_RESTART * max_iter, "tolerance": min(tol, 1e-10)}
    result = G.run("hits", values, weighted=True, **limits)
    require(result["converged"], "a graph on which its iteration is slower than ARPACK's")
    return dict(zip(G, result.columns["hub"].tolist(), strict=True)), G.by_node(result)
