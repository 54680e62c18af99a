"""The NetworkX back end: nx.pagerank(G, backend="sparsed").

A function raises NotImplementedError for arguments whose meaning the daemon does not share, so that
NetworkX can say so, or fall back to its own code.
"""

from sparsed.networkx.centrality import betweenness_centrality, pagerank
from sparsed.networkx.cohesion import (
    average_clustering,
    clustering,
    core_number,
    jaccard_coefficient,
    k_core,
    k_crust,
    k_shell,
    k_truss,
    transitivity,
    triangles,
)
from sparsed.networkx.distances import (
    all_pairs_dijkstra_path_length,
    all_pairs_shortest_path_length,
    dijkstra_path_length,
    has_path,
    shortest_path_length,
    single_source_dijkstra_path_length,
    single_source_shortest_path_length,
)
from sparsed.networkx.mirror import convert_from_nx, convert_to_nx, should_run
from sparsed.networkx.reach import (
    ancestors,
    connected_components,
    descendants,
    is_connected,
    is_weakly_connected,
    node_connected_component,
    number_connected_components,
    number_weakly_connected_components,
    weakly_connected_components,
)

__all__ = [
    "all_pairs_dijkstra_path_length",
    "all_pairs_shortest_path_length",
    "ancestors",
    "average_clustering",
    "betweenness_centrality",
    "clustering",
    "connected_components",
    "convert_from_nx",
    "convert_to_nx",
    "core_number",
    "descendants",
    "dijkstra_path_length",
    "has_path",
    "is_connected",
    "is_weakly_connected",
    "jaccard_coefficient",
    "k_core",
    "k_crust",
    "k_shell",
    "k_truss",
    "node_connected_component",
    "number_connected_components",
    "number_weakly_connected_components",
    "pagerank",
    "shortest_path_length",
    "should_run",
    "single_source_dijkstra_path_length",
    "single_source_shortest_path_length",
    "transitivity",
    "triangles",
    "weakly_connected_components",
]
