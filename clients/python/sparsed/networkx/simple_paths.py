"""Paths and cycles that visit no node twice."""

import math
from collections.abc import Iterator
from typing import Any

import networkx as nx

from sparsed.networkx.mirror import Mirror, Node

# There may be too many to list, and the caller may want only a few. So each job asks for more.
_FIRST_COUNT = 1000
_GROWTH = 8


def _listed(G: Mirror, op: str, **fields: Any) -> Iterator[list[Node]]:
    """The daemon lists the shortest first, so only the last length is ever left incomplete."""
    count, length = _FIRST_COUNT, 0
    given_of_length: set[bytes] = set()
    while True:
        result = G.run(op, max_count=count, **fields)
        for path in result.to_paths():
            if len(path) > length:
                length, given_of_length = len(path), set()
            if len(path) == length and path.tobytes() not in given_of_length:
                given_of_length.add(path.tobytes())
                yield G.nodes_at(path)
        if result["complete"]:
            return
        count *= _GROWTH


def all_simple_paths(
    G: Mirror, source: Node, target: Any, cutoff: Any = None
) -> Iterator[list[Node]]:
    if source not in G:
        raise nx.NodeNotFound(f"source node {source} not in graph")
    try:
        targets = [target] if target in G else dict.fromkeys(target)
    except TypeError as error:
        raise nx.NodeNotFound(f"target node {target} not in graph") from error
    if cutoff is not None and cutoff < 0:
        return
    longest = None if cutoff is None or cutoff >= len(G) else math.ceil(cutoff)
    for end in G.among(iter(targets)):
        ends = {"source": G.position[source], "target": G.position[end]}
        yield from _listed(G, "paths", max_length=longest, **ends)


def simple_cycles(G: Mirror, length_bound: Any = None) -> Iterator[list[Node]]:
    if length_bound < 0:
        raise ValueError("length bound must be non-negative")
    if length_bound > 0:
        yield from _listed(G, "cycles", max_length=length_bound)
