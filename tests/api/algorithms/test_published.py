"""The public files and their known answers."""

import csv
import math
import statistics

import pytest

from .subject import close_to, keyed

REAL_FILES = [
    "ca-HepPh.txt.gz",
    "email-Enron.txt.gz",
    "facebook_combined.txt.gz",
    "facebook_combined_adj.tsv",
    "Wiki-Vote.txt",
    "flights-airport.csv",
    "rome99.gr",
    "out.opsahl-powergrid",
    "wb-cs-stanford.mtx",
]
GRAPHALYTICS_CASES = 24
UNREACHED = {"BFS": 2**63 - 1, "SSSP": math.inf}


def read_table(path):
    with path.open(newline="") as lines:
        return list(csv.DictReader(lines, delimiter="\t"))


def as_id(text):
    return int(text) if text.isdigit() else text


def ranking(text):
    """Reads `107=0.5 3=0.25`."""
    return {as_id(vertex): float(value) for vertex, value in (p.split("=") for p in text.split())}


def graphalytics_request(case):
    match case["algorithm"]:
        case "BFS" | "SSSP" as algorithm:
            return algorithm.lower(), {"source": int(case["source"])}
        case "CDLP":
            return "label_propagation", {"iterations": int(case["iterations"])}
        case "LCC":
            return "clustering", {"directed": case["directed"] == "true"}
        case "PR":
            fields = {"iterations": int(case["iterations"]), "damping": float(case["damping"])}
            return "pagerank", fields
        case "WCC":
            return "components", {}


@pytest.mark.parametrize("index", range(GRAPHALYTICS_CASES))
def test_graphalytics(graph, corpus, index):
    folder = corpus / "graphalytics"
    cases = read_table(folder / "CASES.tsv")
    assert len(cases) == GRAPHALYTICS_CASES
    case = cases[index]
    vertices = f"{graph.name}-vertices"
    graph.daemon.load(vertices, folder / case["vertices"], format="vertices")
    graph.load(folder / case["edges"], directed=case["directed"], ids_from=vertices)

    lines = [line.split() for line in (folder / case["reference"]).read_text().splitlines()]
    unreached = UNREACHED.get(case["algorithm"], -1)
    expected = {int(v): float(value) for v, value in filter(None, lines)}
    expected = {v: value for v, value in expected.items() if value != float(unreached)}
    if case["compare"] == "same partition":
        expected = {v: min(u for u in expected if expected[u] == expected[v]) for v in expected}

    op, fields = graphalytics_request(case)
    is_relative = case["compare"].startswith("relative")
    assert graph.values(op, **fields) == (close_to(expected, 1e-4) if is_relative else expected)


@pytest.fixture(params=REAL_FILES)
def known(request, graph, corpus):
    """A real file's row of answers, once the file is loaded."""
    rows = {row["file"]: row for row in read_table(corpus / "real" / "ANSWERS.tsv")}
    assert sorted(rows) == sorted(REAL_FILES)
    row = rows[request.param]
    options = {"weight": "count"} if request.param == "flights-airport.csv" else {}
    graph.load(corpus / "real" / request.param, directed=row["directed"] == "1", **options)
    return row


def test_real_structure(graph, known):
    assert graph.description["rows"] == int(known["nodes"])
    assert graph.description["self_loops"] == int(known["self_loops"])
    assert graph.result("triangles")["value"] == int(known["triangles"])

    components = graph.result("components", limit=0)
    assert components["components"] == int(known["wcc_count"])
    assert components["largest"] == int(known["largest_wcc"])
    assert graph.result("core", top=1)["values"] == [int(known["max_core"])]

    mean_clustering = statistics.fmean(graph.values("clustering").values())
    assert mean_clustering == pytest.approx(float(known["avg_lcc_undirected"]), abs=1e-6)

    max_truss = int(known["max_truss"])
    for k, edges in [
        (2, known["simple_undirected_edges"]),
        (3, known["truss3_edges"]),
        (4, known["truss4_edges"]),
        (max_truss, known["max_truss_edges"]),
        (max_truss + 1, 0),
    ]:
        assert graph.result("ktruss", k=k, limit=0)["edges"] == int(edges), k


def test_real_paths(graph, known):
    source = as_id(known["source"])
    depths = graph.values("bfs", source=source).values()
    assert len(depths) == int(known["bfs_reached"])
    assert max(depths) == int(known["bfs_max_depth"])
    assert sum(depths) == int(known["bfs_depth_sum"])

    if known["sssp_max"] != "-":
        distances = graph.values("sssp", source=source).values()
        assert max(distances) == int(known["sssp_max"])
        assert sum(distances) == int(known["sssp_sum"])

    ranks = graph.result("pagerank", top=3)
    assert ranks["converged"]
    assert keyed(ranks) == close_to(ranking(known["pagerank_top3"]), 1e-6)

    if known["betweenness_top_undirected"] != "-":
        best = graph.values("betweenness", normalized=False, top=1)
        assert best == pytest.approx(ranking(known["betweenness_top_undirected"]), abs=1e-4)


def test_isolated_vertices(graph, corpus):
    graph.load(corpus / "cases" / "isolated.mtx")
    assert graph.result("components")["components"] == 3
    ranks = graph.values("pagerank")
    assert len(ranks) == 5
    assert [ranks[2], ranks[5]] == close_to([0.442260442, 0.0454545455], 1e-8)
    assert graph.values("bfs", source=5) == {5: 0}


@pytest.mark.parametrize(
    ("file", "vertices", "vertex", "rank"),
    [
        ("id_gaps.txt", 3, 10, 0.387789712),
        ("in_star.txt", 5, 0, 0.523809524),
        ("self_loops.txt", 4, 3, 0.605924961),
    ],
)
def test_small_pageranks(graph, corpus, file, vertices, vertex, rank):
    ranks = graph.load(corpus / "cases" / file).values("pagerank")
    assert len(ranks) == vertices
    assert ranks[vertex] == close_to(rank, 1e-8)


def test_self_loops(graph, corpus):
    graph.load(corpus / "cases" / "self_loops.txt")
    assert graph.result("triangles")["value"] == 1
    assert graph.result("core")["values"] == [2, 2, 2, 1]


def test_duplicates(graph, corpus):
    graph.load(corpus / "cases" / "duplicates.txt", directed=False)
    assert graph.description["edges"] == 5
    assert graph.result("triangles")["value"] == 2
    expected = {(0, 3): 1, (0, 1): 0.25, (1, 2): 0.5}
    assert graph.values("jaccard", pairs=list(expected)) == expected


def test_big_ids(graph, corpus):
    distances = graph.load(corpus / "cases" / "big_ids.txt").values("sssp", source=2147483648)
    assert len(distances) == 6
    assert distances["9007199254740993"] == 2


def test_string_ids(graph, corpus):
    graph.load(corpus / "cases" / "string_ids.csv", directed=False)
    path = ["100000", "alice", "1e+05", "007", "7", "Smith, J", "NA"]
    assert graph.values("bfs", source=100000) == {v: depth for depth, v in enumerate(path)}


def test_truss_sizes(graph, corpus):
    graph.load(corpus / "cases" / "truss.txt")
    assert [graph.result("ktruss", k=k)["edges"] for k in (2, 3, 4, 5)] == [10, 9, 6, 0]


@pytest.mark.parametrize(
    ("file", "components"), [("only_loops.mtx", 3), ("no_edges.mtx", 3), ("zero_by_zero.mtx", 0)]
)
def test_empty_graphs(graph, corpus, file, components):
    graph.load(corpus / "cases" / file)
    assert graph.result("triangles")["value"] == 0
    assert graph.result("components")["components"] == components
