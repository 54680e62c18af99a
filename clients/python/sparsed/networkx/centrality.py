"""PageRank and betweenness. The arguments are NetworkX's."""

from collections.abc import Hashable, Mapping
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import Mirror, Node, require


def pagerank(
    G: Mirror,
    alpha: float = 0.85,
    personalization: Mapping[Node, float] | None = None,
    max_iter: int = 100,
    tol: float = 1e-6,
    nstart: Any = None,
    weight: Hashable = "weight",
    dangling: Any = None,
) -> dict[Node, float]:
    require(nstart is None and dangling is None, "`nstart` or `dangling`")
    require(0 <= alpha < 1, "an `alpha` outside [0, 1)")
    if not G.nodes:
        return {}
    if max_iter < 1:
        raise nx.PowerIterationFailedConvergence(max_iter)
    teleport = None
    if personalization is not None:
        teleport = np.array([personalization.get(node, 0) for node in G.nodes], dtype=float)
        if teleport.sum() == 0:
            raise ZeroDivisionError("the personalization sums to zero")
    G.reread(weight)
    result = G.run(
        "pagerank",
        weight,
        weighted=True,
        damping=alpha,
        personalization=teleport,
        max_iterations=max_iter,
        tolerance=tol * len(G.nodes),  # NetworkX's tolerance is for each node.
    )
    if not result["converged"]:
        raise nx.PowerIterationFailedConvergence(max_iter)
    return G.by_node(result)


def betweenness_centrality(
    G: Mirror,
    k: int | None = None,
    normalized: bool = True,
    weight: Any = None,
    endpoints: bool = False,
    seed: Any = None,
) -> dict[Node, float]:
    require(k in (None, len(G.nodes)), "`k`, since it would draw other samples")
    require(weight is None and not endpoints, "`weight` or `endpoints`")
    require(not G.is_multigraph(), "multigraphs")
    return G.by_node(G.run("betweenness", normalized=bool(normalized), directed=G.is_directed()))
