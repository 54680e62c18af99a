"""What NetworkX reads each time it is imported. It stands outside the package to import nothing.

This is the one list of the back end's functions and of what each declines. The package's exports,
its `can_run` and the manual's table all follow from it.
"""

# A limit is one of these phrases, or the name of an argument that must keep its default.
DIRECTED = "directed graphs"
UNDIRECTED = "undirected graphs"
MULTIGRAPH = "any multigraph"
LOOPS = "self-loops"
NEGATIVE = "negative weights"
NOT_POSITIVE = "weights of zero or less"
DIRECTED_ENDPOINTS = "`endpoints` in a directed graph"
LONG_CYCLES = "a `length_bound` that is absent or above 8"
OLD_SAMPLING = "`k` before NetworkX 3.6"
OLD_NETWORKX = "calls from NetworkX 3.4"

_NOT_SIMPLE = (DIRECTED, MULTIGRAPH)
_KRUSKAL = (*_NOT_SIMPLE, "algorithm")

# By the module of sparsed.networkx that defines them.
SUBJECTS: dict[str, dict[str, tuple[str, ...]]] = {
    "shortest_paths": {
        "has_path": (),
        "shortest_path": (NEGATIVE, OLD_NETWORKX),
        "shortest_path_length": (NEGATIVE,),
        "bidirectional_shortest_path": (),
        "single_source_shortest_path": (),
        "single_source_shortest_path_length": (),
        "single_target_shortest_path": (),
        "single_target_shortest_path_length": (OLD_NETWORKX,),
        "all_pairs_shortest_path": (),
        "all_pairs_shortest_path_length": (),
    },
    "weighted_paths": {
        "dijkstra_path": (NEGATIVE,),
        "dijkstra_path_length": (NEGATIVE,),
        "bidirectional_dijkstra": (NEGATIVE,),
        "single_source_dijkstra": (NEGATIVE,),
        "single_source_dijkstra_path": (NEGATIVE,),
        "single_source_dijkstra_path_length": (NEGATIVE,),
        "all_pairs_dijkstra": (NEGATIVE,),
        "all_pairs_dijkstra_path": (NEGATIVE,),
        "all_pairs_dijkstra_path_length": (NEGATIVE,),
        "bellman_ford_path": (),
        "bellman_ford_path_length": (),
        "single_source_bellman_ford": (),
        "single_source_bellman_ford_path": (),
        "single_source_bellman_ford_path_length": (),
        "all_pairs_bellman_ford_path": (),
        "all_pairs_bellman_ford_path_length": (),
    },
    "traversal": {
        "bfs_edges": ("sort_neighbors",),
        "bfs_tree": ("sort_neighbors",),
        "bfs_predecessors": ("sort_neighbors",),
        "bfs_successors": ("sort_neighbors",),
        "generic_bfs_edges": ("neighbors",),
        "bfs_layers": (),
        "descendants_at_distance": (),
        "ancestors": (),
        "descendants": (),
        "ego_graph": (NEGATIVE,),
    },
    "simple_paths": {
        "all_simple_paths": (MULTIGRAPH,),
        "simple_cycles": (MULTIGRAPH, LONG_CYCLES),
    },
    "components": {
        "connected_components": (),
        "number_connected_components": (),
        "is_connected": (),
        "node_connected_component": (),
        "weakly_connected_components": (),
        "number_weakly_connected_components": (),
        "is_weakly_connected": (),
        "strongly_connected_components": (),
        "number_strongly_connected_components": (),
        "is_strongly_connected": (),
        "condensation": ("scc",),
    },
    "acyclic_graphs": {
        "topological_sort": (),
        "topological_generations": (),
        "is_directed_acyclic_graph": (),
        "lowest_common_ancestor": (),
    },
    "trees": {
        "minimum_spanning_tree": _KRUSKAL,
        "maximum_spanning_tree": _KRUSKAL,
        "minimum_spanning_edges": _KRUSKAL,
        "maximum_spanning_edges": _KRUSKAL,
        "is_tree": (),
        "is_forest": (),
        "is_arborescence": (),
        "is_branching": (),
    },
    "degrees": {
        "degree_centrality": (),
        "in_degree_centrality": (),
        "out_degree_centrality": (),
        "isolates": (),
        "is_isolate": (),
        "number_of_isolates": (),
        "reciprocity": (UNDIRECTED, MULTIGRAPH),
        "overall_reciprocity": (UNDIRECTED, MULTIGRAPH),
    },
    "link_analysis": {
        "pagerank": ("nstart", "dangling", NEGATIVE),
        "eigenvector_centrality": (),
        "katz_centrality": (),
        "hits": ("nstart", "normalized", NEGATIVE),
    },
    "path_centrality": {
        "closeness_centrality": ("wf_improved", NEGATIVE),
        "harmonic_centrality": ("sources", NEGATIVE),
        "betweenness_centrality": (DIRECTED_ENDPOINTS, NOT_POSITIVE, OLD_SAMPLING),
        "edge_betweenness_centrality": (MULTIGRAPH, NOT_POSITIVE, OLD_SAMPLING),
        "bipartite_betweenness_centrality": (),
    },
    "cohesion": {
        "triangles": _NOT_SIMPLE,
        "transitivity": _NOT_SIMPLE,
        "clustering": (*_NOT_SIMPLE, "weight"),
        "average_clustering": (*_NOT_SIMPLE, "weight"),
        "core_number": _NOT_SIMPLE,
        "k_core": (*_NOT_SIMPLE, "core_number"),
        "k_shell": (*_NOT_SIMPLE, "core_number"),
        "k_crust": (*_NOT_SIMPLE, "core_number"),
        "k_truss": (),
    },
    "communities": {
        "louvain_communities": (DIRECTED, "threshold", "max_level", NEGATIVE),
        "leiden_communities": ("max_level", NEGATIVE),
        "modularity": (NEGATIVE,),
    },
    "link_prediction": {
        "jaccard_coefficient": (LOOPS,),
        "adamic_adar_index": (LOOPS,),
        "resource_allocation_index": (LOOPS,),
        "common_neighbor_centrality": (LOOPS,),
        "preferential_attachment": (),
    },
    "whole_graphs": {
        "number_of_selfloops": (),
        "is_negatively_weighted": ("edge",),
        "complement": (),
        "tournament_matrix": (),
    },
    "layout": {
        "forceatlas2_layout": (
            "pos",
            "jitter_tolerance",
            "scaling_ratio",
            "gravity",
            "distributed_action",
            "strong_gravity",
            "node_mass",
            "node_size",
            "weight",
            "dissuade_hubs",
            "dim",
            "store_pos_as",
        ),
    },
    "frames": {"from_pandas_edgelist": ("edge_key",)},
}

LIMITS = {name: limits for functions in SUBJECTS.values() for name, limits in functions.items()}


def in_words(limits: tuple[str, ...]) -> str:
    return ", ".join(f"`{limit}`" if limit.isidentifier() else limit for limit in limits)


def get_info() -> dict[str, object]:
    return {
        "backend_name": "sparsed",
        "project": "sparsed",
        "package": "sparsed",
        "short_summary": "Runs on a sparsed daemon, and on its GPUs.",
        "default_config": {"url": None, "device": "auto", "check_weights": True},
        "functions": {
            name: {"additional_docs": f"Declines {in_words(limits)}."} if limits else {}
            for name, limits in LIMITS.items()
        },
    }
