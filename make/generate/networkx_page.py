"""The tables of docs/networkx.md, from the back end's own list of its functions."""

import runpy

from manual import fill_in, table

BACK_END = "clients/python/_sparsed_networkx_info.py"

# What nx-cugraph lists at its commit 015665f, less its generators of named and classic graphs.
CUGRAPH = """
adjacency_matrix all_pairs_bellman_ford_path all_pairs_bellman_ford_path_length all_pairs_dijkstra
all_pairs_dijkstra_path all_pairs_dijkstra_path_length all_pairs_shortest_path
all_pairs_shortest_path_length ancestors average_clustering bellman_ford_path
bellman_ford_path_length betweenness_centrality bfs_edges bfs_layers bfs_predecessors
bfs_successors bfs_tree biadjacency_matrix bidirectional_shortest_path
bipartite_betweenness_centrality clustering complement connected_components
convert_node_labels_to_integers core_number degree_centrality descendants descendants_at_distance
dijkstra_path dijkstra_path_length edge_betweenness_centrality ego_graph eigenvector_centrality
forceatlas2_layout from_biadjacency_matrix from_dict_of_lists from_pandas_edgelist
from_scipy_sparse_array generic_bfs_edges has_path hits in_degree_centrality is_arborescence
is_branching is_connected is_forest is_isolate is_negatively_weighted is_tree is_weakly_connected
isolates jaccard_coefficient k_truss katz_centrality leiden_communities louvain_communities
lowest_common_ancestor node_connected_component number_connected_components number_of_isolates
number_of_selfloops number_weakly_connected_components out_degree_centrality overall_reciprocity
pagerank reciprocity relabel_nodes reverse shortest_path shortest_path_length
single_source_bellman_ford single_source_bellman_ford_path single_source_bellman_ford_path_length
single_source_dijkstra single_source_dijkstra_path single_source_dijkstra_path_length
single_source_shortest_path single_source_shortest_path_length single_target_shortest_path
single_target_shortest_path_length to_dict_of_lists to_numpy_array to_scipy_sparse_array
tournament_matrix transitivity triangles weakly_connected_components
"""

WHY_MISSING = {
    "They copy Python objects, which leaves the daemon nothing to compute": (
        "convert_node_labels_to_integers relabel_nodes reverse"
    ),
    "They convert a graph that is in Python already. `Graph.entries()` exports the daemon's": (
        "adjacency_matrix biadjacency_matrix to_dict_of_lists to_numpy_array to_scipy_sparse_array"
    ),
    "Only `from_pandas_edgelist` makes a graph on the daemon. `client.load` takes a matrix": (
        "from_biadjacency_matrix from_dict_of_lists from_scipy_sparse_array"
    ),
}
GENERATORS = [
    "Generators, such as `path_graph`, and the graph classes",
    "A graph on the daemon cannot be changed, and programs change what these give",
]


def listing(names: list[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def missing_table(served: set[str]) -> str:
    explained = set(" ".join(WHY_MISSING.values()).split())
    if wrong := explained ^ (set(CUGRAPH.split()) - served):
        raise ValueError(f"served, or missing with no reason: {', '.join(sorted(wrong))}")
    rows = [[listing(names.split()), reason] for reason, names in WHY_MISSING.items()]
    return table(["Missing", "Why"], [*rows, GENERATORS])


def write_networkx_page(page: str) -> str:
    back_end = runpy.run_path(BACK_END)
    rows = []
    for subject, functions in back_end["SUBJECTS"].items():
        title = subject.replace("_", " ").capitalize()
        for limits in dict.fromkeys(functions.values()):
            names = [name for name in functions if functions[name] == limits]
            rows.append([title, listing(names), back_end["in_words"](limits)])
            title = ""
    count = f"The back end serves {len(back_end['LIMITS'])} functions."
    page = fill_in(page, "functions", count, table(["Subject", "Functions", "Declines"], rows))
    return fill_in(page, "missing", missing_table(set(back_end["LIMITS"])))
