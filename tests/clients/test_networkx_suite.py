"""NetworkX's own tests, run on the back end."""

import os
import subprocess
import sys
from pathlib import Path

from _sparsed_networkx_info import LIMITS

ALGORITHMS = [
    "bipartite.tests.test_centrality",
    "centrality.tests.test_betweenness_centrality",
    "centrality.tests.test_closeness_centrality",
    "centrality.tests.test_degree_centrality",
    "centrality.tests.test_eigenvector_centrality",
    "centrality.tests.test_harmonic_centrality",
    "centrality.tests.test_katz_centrality",
    "community.tests.test_leiden",
    "community.tests.test_louvain",
    "community.tests.test_quality",
    "components.tests.test_connected",
    "components.tests.test_strongly_connected",
    "components.tests.test_weakly_connected",
    "link_analysis.tests.test_hits",
    "link_analysis.tests.test_pagerank",
    "operators.tests.test_unary",
    "shortest_paths.tests.test_generic",
    "shortest_paths.tests.test_unweighted",
    "shortest_paths.tests.test_weighted",
    "tests.test_cluster",
    "tests.test_core",
    "tests.test_cycles::TestCycleEnumeration::test_simple_cycles_bounded",
    "tests.test_cycles::TestCycleEnumeration::test_simple_cycles_bound_corner_cases",
    "tests.test_cycles::TestCycleEnumeration::test_simple_cycles_bound_error",
    "tests.test_dag::TestDAG",
    "tests.test_dag::test_topological_generations",
    "tests.test_dag::test_topological_generations_cycle",
    "tests.test_dag::test_topological_generations_empty",
    "tests.test_isolate",
    "tests.test_link_prediction",
    "tests.test_lowest_common_ancestors::TestDAGLCA",
    "tests.test_reciprocity",
    "tests.test_simple_paths",
    "tests.test_tournament::test_tournament_matrix",
    "traversal.breadth_first_search",  # Only its examples call generic_bfs_edges.
    "traversal.tests.test_bfs",
    "tree.tests.test_mst::TestKruskal",
    "tree.tests.test_recognition",
]
OTHERS = [
    "classes.tests.test_function::TestFunction::test_is_negatively_weighted",
    "classes.tests.test_function::test_selfloops",
    "drawing.tests.test_layout::TestLayout::test_smoke_empty_graph",
    "drawing.tests.test_layout::TestLayout::test_empty_graph",
    "drawing.tests.test_layout::TestLayout::test_smoke_seed_input",
    "generators.tests.test_ego",
    "tests.test_convert_pandas",
]
MODULES = [f"algorithms.{module}" for module in ALGORITHMS] + OTHERS

# These expect an order that NetworkX does not promise: of communities, or within a layer.
OTHER_ORDER = [
    "breadth_first_search.bfs_layers",
    "karate_club_partition",
    "undirected_selfloops",
    "test_louvain and none_weight_param",
]

# These are of other functions, which call the back end many times.
SLOW = [
    "transitive_",
    "antichains",
    "shortest_simple_paths",
    "Johnson",
    "AverageShortestPath",
    "IncrementalCloseness",
    "davis_closeness",
]


def test_networkx_passes_its_own_tests(daemon, environment, tmp_path):
    settings = {
        "SPARSED_URL": daemon.url,
        "NETWORKX_TEST_BACKEND": "sparsed",
        "NETWORKX_FALLBACK_TO_NX": "True",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
        "PYTHONPATH": os.pathsep.join([str(Path(__file__).parent), *sys.path]),
    }
    wanted = " and ".join(f"not ({words})" for words in OTHER_ORDER + SLOW)
    options = ["-q", "--assert=plain", "--doctest-modules", "-p", "networkx_witness", "-k", wanted]
    modules = [f"networkx.{name}" for name in MODULES]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--pyargs", *modules],
        env=environment | settings,
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert run.returncode == 0, run.stdout[-6000:] + run.stderr
    print(run.stdout.splitlines()[-1])
    assert LIMITS.keys() - (tmp_path / "served.txt").read_text().split() == set()
