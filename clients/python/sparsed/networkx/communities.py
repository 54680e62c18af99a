"""Louvain, Leiden and modularity."""

from collections.abc import Hashable, Iterable
from random import Random
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.degrees import degrees
from sparsed.networkx.mirror import Mirror, Node, require

_RESOLUTION_LIMIT = 1e15


def _communities(
    G: Mirror, weight: Hashable, resolution: float, seed: Any, refine: bool
) -> list[set[Node]]:
    require(0 <= resolution < _RESOLUTION_LIMIT, "such a `resolution`")
    values = G.strengths(weight)
    fields = {"resolution": resolution, "seed": (seed or Random()).randrange(2**31)}
    return G.groups(G.run("leiden", values, weighted=True, refine=refine, **fields).values)


def louvain_communities(
    G: Mirror,
    weight: Hashable = "weight",
    resolution: float = 1,
    threshold: float = 1e-7,
    max_level: None = None,
    seed: Any = None,
) -> list[set[Node]]:
    return _communities(G, weight, resolution, seed, refine=False)


def leiden_communities(
    G: Mirror,
    weight: Hashable = "weight",
    resolution: float = 1,
    max_level: None = None,
    seed: Any = None,
) -> list[set[Node]]:
    return _communities(G, weight, resolution, seed, refine=True)


def modularity(
    G: Mirror,
    communities: Iterable[Iterable[Node]],
    weight: Hashable = "weight",
    resolution: float = 1,
) -> float:
    values = G.strengths(weight)
    groups = list(communities)
    members = [
        (G.position[node], label)
        for label, group in enumerate(groups)
        for node in group
        if node in G
    ]
    label_at = dict(members)
    if not len(members) == len(label_at) == len(G):
        raise nx.community.quality.NotAPartition(G, groups)
    labels = np.array([label_at[position] for position in range(len(G))], dtype=np.int64)
    if not G.weights(weight).any():
        raise ZeroDivisionError("the graph has no edges, or their weights are zero")

    # The daemon has no directed formula, so it gives the share of the weight within the groups.
    within = G.run("modularity", values, weighted=True, labels=labels, resolution=0).value
    leaving, arriving = (np.bincount(labels, degrees(G, side, values)) for side in ("out", "in"))
    return float(within - resolution * (leaving / leaving.sum()) @ (arriving / arriving.sum()))
