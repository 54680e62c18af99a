"""What NetworkX reads each time it is imported. It stands outside the package to import nothing."""

_UNDIRECTED = "Undirected graphs without parallel edges"
_BY_ATTRIBUTE = "`weight` names an attribute, and then no parallel edges."

_FUNCTIONS = {
    "all_pairs_dijkstra_path_length": _BY_ATTRIBUTE,
    "all_pairs_shortest_path_length": "",
    "ancestors": "",
    "average_clustering": f"{_UNDIRECTED}, and no `weight`.",
    "betweenness_centrality": "No parallel edges, and no `k`, `weight` or `endpoints`.",
    "clustering": f"{_UNDIRECTED}, and no `weight`.",
    "connected_components": "",
    "core_number": f"{_UNDIRECTED}.",
    "descendants": "",
    "dijkstra_path_length": _BY_ATTRIBUTE,
    "has_path": "",
    "is_connected": "",
    "is_weakly_connected": "",
    "jaccard_coefficient": "No self-loops.",
    "k_core": f"{_UNDIRECTED}, and no `core_number`.",
    "k_crust": f"{_UNDIRECTED}, and no `core_number`.",
    "k_shell": f"{_UNDIRECTED}, and no `core_number`.",
    "k_truss": "",
    "node_connected_component": "",
    "number_connected_components": "",
    "number_weakly_connected_components": "",
    "pagerank": "No `nstart` or `dangling`.",
    "shortest_path_length": _BY_ATTRIBUTE,
    "single_source_dijkstra_path_length": _BY_ATTRIBUTE,
    "single_source_shortest_path_length": "",
    "transitivity": f"{_UNDIRECTED}.",
    "triangles": f"{_UNDIRECTED}.",
    "weakly_connected_components": "",
}


def get_info() -> dict[str, object]:
    return {
        "backend_name": "sparsed",
        "project": "sparsed",
        "package": "sparsed",
        "short_summary": "Runs on a sparsed daemon, and on its GPUs.",
        "default_config": {"url": None, "device": "auto", "check_weights": True},
        "functions": {
            name: {"additional_docs": limits} if limits else {}
            for name, limits in _FUNCTIONS.items()
        },
    }
