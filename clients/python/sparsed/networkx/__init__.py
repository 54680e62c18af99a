"""The NetworkX back end: nx.pagerank(G, backend="sparsed").

Each function has NetworkX's arguments, with a Mirror for the graph. `can_run` declines the
arguments whose meaning the daemon does not share. What only the edges can show, such as a negative
weight, the function declines itself, by NotImplementedError. NetworkX then says so, or falls back
to its own code.
"""

from _sparsed_networkx_info import SUBJECTS
from sparsed.networkx.conversion import convert_from_nx, convert_to_nx
from sparsed.networkx.dispatch import can_run, implementation, should_run

globals().update(
    (name, implementation(name)) for functions in SUBJECTS.values() for name in functions
)

__all__ = ["can_run", "convert_from_nx", "convert_to_nx", "should_run"]
