"""Which graphs can be copied to the daemon, and whether a copy is still true."""

from collections.abc import Hashable
from typing import Any

import networkx as nx

KINDS = (nx.MultiDiGraph, nx.MultiGraph, nx.DiGraph, nx.Graph)

# What NetworkX's algorithms see a graph through.
_READERS = (
    "__contains__ __getitem__ __iter__ __len__ _adj _node _pred _succ adj adjacency degree edges"
    " get_edge_data has_edge has_node has_predecessor has_successor in_degree in_edges is_directed"
    " is_multigraph nbunch_iter neighbors nodes number_of_edges number_of_nodes out_degree"
    " out_edges pred predecessors succ successors"
)


def _definition(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), None)


def has_own_adjacency(graph: Any) -> bool:
    """Such a subclass, like a complement graph, shows other edges than those that it stores."""
    kind = type(graph)
    if kind in KINDS:
        return False
    base = next((base for base in KINDS if isinstance(graph, base)), None)
    return base is None or any(
        _definition(kind, name) is not _definition(base, name) for name in _READERS.split()
    )


def is_view(graph: Any) -> bool:
    """A view changes with its parent or its filter, and NetworkX keeps its cache even so."""
    return hasattr(graph, "_graph") or not isinstance(graph._adj, dict)


def weights_of(graph: Any, weight: Hashable) -> list[Any]:
    """To compare with an earlier reading: NetworkX cannot see an assignment to an attribute."""
    rows = graph._adj.values()
    if graph.is_multigraph():
        rows = [parallel for row in rows for parallel in row.values()]
    return [data.get(weight, 1) for row in rows for data in row.values()]
