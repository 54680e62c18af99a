"""Breadth-first search, and what a node reaches."""

from collections import defaultdict, deque
from collections.abc import Hashable, Iterator
from typing import Any

import networkx as nx
import numpy as np

from sparsed.networkx.mirror import Array, Mirror, Node, require
from sparsed.networkx.search import Search
from sparsed.program import Program, Value


def _check_source(G: Mirror, source: Node) -> None:
    if source not in G:
        kind = "digraph" if G.is_directed() else "graph"
        raise nx.NetworkXError(f"The node {source} is not in the {kind}.")


def _families(
    G: Mirror, source: Node, reverse: bool, depth_limit: Any
) -> Iterator[tuple[Node, list[Node]]]:
    """Each parent in the search's tree with its children, as a queue would meet them."""
    _check_source(G, source)
    direction = "in" if reverse else "out"
    tree = Search.by_hops(G, depth_limit).tree(source, parents=True, direction=direction)
    children = defaultdict(list)
    for parent, child in zip(
        G.nodes_at(tree.parents[1:]), G.nodes_at(tree.positions[1:]), strict=True
    ):
        children[parent].append(child)
    queue = deque([source])
    while queue:
        parent = queue.popleft()
        if parent in children:
            queue.extend(children[parent])
            yield parent, children[parent]


def bfs_edges(
    G: Mirror,
    source: Node,
    reverse: bool = False,
    depth_limit: Any = None,
    sort_neighbors: None = None,
) -> Iterator[tuple[Node, Node]]:
    for parent, children in _families(G, source, reverse, depth_limit):
        yield from ((parent, child) for child in children)


def generic_bfs_edges(
    G: Mirror, source: Node, neighbors: None = None, depth_limit: Any = None
) -> Iterator[tuple[Node, Node]]:
    return bfs_edges(G, source, depth_limit=depth_limit)


def bfs_tree(
    G: Mirror,
    source: Node,
    reverse: bool = False,
    depth_limit: Any = None,
    sort_neighbors: None = None,
) -> Any:
    tree = nx.DiGraph()
    tree.add_node(source)
    tree.add_edges_from(bfs_edges(G, source, reverse, depth_limit))
    return tree


def bfs_predecessors(
    G: Mirror, source: Node, depth_limit: Any = None, sort_neighbors: None = None
) -> Iterator[tuple[Node, Node]]:
    return ((child, parent) for parent, child in bfs_edges(G, source, depth_limit=depth_limit))


def bfs_successors(
    G: Mirror, source: Node, depth_limit: Any = None, sort_neighbors: None = None
) -> Iterator[tuple[Node, list[Node]]]:
    families = _families(G, source, False, depth_limit)
    yield next(families, (source, []))
    yield from families


def layers(G: Mirror, positions: Array, levels: Array) -> Iterator[list[Node]]:
    """The nodes of each level in turn."""
    nodes = G.nodes_at(positions[np.argsort(levels, kind="stable")])
    start = 0
    for size in np.bincount(levels).tolist():
        yield nodes[start : start + size]
        start += size


def bfs_layers(G: Mirror, sources: Any) -> Iterator[list[Node]]:
    starts = [sources] if sources in G else list(dict.fromkeys(sources))
    for source in starts:
        _check_source(G, source)
    positions = [G.position[source] for source in starts]

    def from_nearest_source(program: Program, adjacency: Value) -> Value:
        depths = program.vertices(adjacency)[positions].apply(lambda x: 0 * x, type="int64")
        frontier = depths.dup()
        with program.repeat(len(G)) as loop:
            frontier(~depths.S, replace=True) << adjacency.T.mxv(frontier, "min_second")
            frontier << frontier + 1
            depths(accum=min) << frontier
            loop.until(frontier.nvals == 0)
        return depths

    if len(starts) == 1:
        result = G.run("bfs", source=positions[0])
    elif starts:
        result = G.compute(from_nearest_source)
    else:
        return
    yield from layers(G, result.ids, result.values)


def descendants_at_distance(G: Mirror, source: Node, distance: int) -> set[Node]:
    _check_source(G, source)
    tree = Search.by_hops(G, distance).tree(source)
    return set(G.nodes_at(tree.positions[tree.lengths == distance]))


def _reached(G: Mirror, source: Node, direction: str) -> set[Node]:
    _check_source(G, source)
    return set(G.nodes_at(Search.by_hops(G).tree(source, direction=direction).positions[1:]))


def descendants(G: Mirror, source: Node) -> set[Node]:
    return _reached(G, source, "out")


def ancestors(G: Mirror, source: Node) -> set[Node]:
    return _reached(G, source, "in")


def ego_graph(
    G: Mirror,
    n: Node,
    radius: Any = 1,
    center: bool = True,
    undirected: bool = False,
    distance: Hashable = None,
) -> Any:
    if distance is None:
        search = Search.by_hops(G, radius)
    else:  # Of two opposite edges NetworkX keeps the later, and the daemon the lighter.
        require(not (undirected and G.is_directed()), "`undirected` with `distance`")
        search = Search.dijkstra(G, distance, radius)
    near = search.tree(n, direction="both" if undirected else "out").positions
    return G.subgraph(np.sort(near if center else near[1:]))
