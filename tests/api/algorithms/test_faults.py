"""Inputs on which graph tools go wrong, and requests that must be refused."""

import itertools
import time

import pytest
from harness import answer

from .subject import close_to, edge_list, keyed

BANNER = "%%MatrixMarket matrix coordinate"
DIAMOND = "1 2\n1 3\n2 3\n2 4\n3 4\n"

# The least that each algorithm needs.
REQUIRED = {
    "triangles": {"per_vertex": True},
    "clustering": {},
    "ktruss": {"k": 3},
    "jaccard": {},
    "core": {},
    "pagerank": {},
    "bfs": {"source": 1},
    "sssp": {"source": 1},
    "distance": {"pairs": [[1, 4], [2, 3], [2, 4], [4, 1]]},
    "paths": {"source": 1, "target": 4},
    "spanning_forest": {},
    "random_walks": {},
    "sample": {"sources": [1], "fanout": [2, 2]},
    "components": {},
    "label_propagation": {},
    "leiden": {},
    "subgraph": {"source": 2},
    "degree": {},
    "betweenness": {},
}


def test_declared_vertices_count(graph):
    graph.load(f"{BANNER} pattern symmetric\n4 4 1\n3 2\n")
    assert graph.values("components") == {1: 1, 2: 2, 3: 2, 4: 4}
    assert graph.values("pagerank") == close_to(
        {1: 3 / 46, 2: 10 / 23, 3: 10 / 23, 4: 3 / 46}, 1e-7
    )
    assert graph.values("bfs", source=4) == {4: 0}


def test_a_few_edges_among_many_vertices(graph):
    graph.load(f"{BANNER} integer general\n5000 5000 3\n4000 17 2\n17 900 3\n900 4000 1\n")
    assert graph.description["format"] == "hypersparse"
    for weighted in (False, True):
        ranks = graph.values("pagerank", weighted=weighted, tolerance=1e-12)
        assert [ranks[1], ranks[17]] == close_to([1 / 5017, 1 / 5017 / 0.15], 1e-6)
    assert graph.values("sssp", source=4000) == {17: 2, 900: 5, 4000: 0}
    assert graph.values("bfs", source=900, parents=True) == {17: 2, 900: 0, 4000: 1}
    assert graph.result("components")["components"] == 4998
    assert graph.result("ktruss", k=3)["values"] == [1] * 6
    assert graph.result("jaccard")["values"] == [1 / 3] * 6
    assert graph.values("clustering", directed=True, top=1) == {17: 0.5}
    assert graph.values("core", top=1) == {17: 2}
    assert graph.values("label_propagation", vertices=[1, 4000]) == {1: 1, 4000: 17}
    assert graph.values("betweenness", directed=True, normalized=False, top=1) == {17: 1}


def test_gaps_between_ids_are_not_vertices(graph):
    graph.load("3 700\n700 90000\n90000 3\n")
    assert graph.values("pagerank") == close_to(dict.fromkeys([3, 700, 90000], 1 / 3))


def test_first_vertex_with_no_way_out(graph):
    graph.load("2 1\n3 1\n")
    assert graph.values("pagerank") == close_to({1: 27 / 47, 2: 10 / 47, 3: 10 / 47}, 1e-7)


def test_loops_and_repeats_are_not_sides(graph):
    graph.load(DIAMOND + "1 1\n2 2\n2 1\n2 1\n4 3\n5 5\n4 5\n")
    assert graph.values("triangles", per_vertex=True) == {1: 1, 2: 2, 3: 2, 4: 1, 5: 0}
    assert graph.values("core") == {1: 2, 2: 2, 3: 2, 4: 2, 5: 1}
    assert graph.values("jaccard", pairs=[[2, 3], [1, 4]]) == {(2, 3): 0.5, (1, 4): 2 / 3}


def test_a_loop_keeps_rank(graph):
    assert graph.load("1 2\n2 2\n").values("pagerank") == close_to({1: 0.075, 2: 0.925})


def test_answers_keep_every_digit_of_an_id(graph):
    low, high = 2**53 + 1, 2**63 - 1
    graph.load(f"{high} {low} 3\n{low} {low + 1} 4\n")
    result = graph.result("sssp", source=str(high), target=low + 1, parents=True)
    assert result["path"] == [str(high), str(low), str(low + 1)]
    assert keyed(result, "parents")[str(low + 1)] == str(low)
    assert graph.result("components")["values"] == [str(low)] * 3


def test_labels_are_names(graph):
    graph.load('from,to\nnull,08\n08,8\n"Oslo, NO",NaN\n', header=True, directed=False)
    assert graph.values("bfs", source=8) == {"8": 0, "08": 1, "null": 2}
    labels = {"08": "08", "8": "08", "null": "08", "NaN": "NaN", "Oslo, NO": "NaN"}
    assert graph.values("components") == labels


def test_a_clique_of_k_is_a_k_truss(graph):
    cliques = [range(5), range(10, 14), range(20, 23), range(22, 24)]
    graph.load(edge_list(e for clique in cliques for e in itertools.combinations(clique, 2)))
    assert [graph.result("ktruss", k=k)["edges"] for k in range(2, 7)] == [20, 19, 16, 10, 0]


@pytest.mark.parametrize("body", ["0 0 0\n", "1 1 0\n", "2 2 0\n", "2 2 2\n1 1\n2 2\n"])
def test_graphs_without_edges(graph, body):
    graph.load(f"{BANNER} pattern general\n{body}")
    vertices = range(1, graph.description["rows"] + 1)
    for op in ("triangles", "clustering", "core", "betweenness"):
        assert graph.values(op, **REQUIRED[op]) == dict.fromkeys(vertices, 0), op
    for op in ("components", "label_propagation"):
        assert graph.values(op) == {vertex: vertex for vertex in vertices}, op
    for k in (2, 3):
        assert graph.values("ktruss", k=k) == {}
    assert graph.values("jaccard") == {}
    for weighted in (False, True):
        ranks = graph.values("pagerank", weighted=weighted)
        assert ranks == close_to({vertex: 1 / len(vertices) for vertex in vertices})
    if vertices:
        assert graph.values("bfs", source=1) == graph.values("sssp", source=1) == {1: 0}
        assert graph.values("jaccard", source=1) == {}


def test_a_full_matrix_is_a_graph(graph):
    graph.load("%%MatrixMarket matrix array integer general\n3 3\n" + "1\n9\n9\n1\n1\n9\n5\n1\n1\n")
    is_distributed = graph.description.get("distributed")
    assert graph.description["format"] == ("sparse" if is_distributed else "full")
    assert graph.values("sssp", source=1) == {1: 0, 2: 1, 3: 2}
    assert graph.result("triangles")["value"] == 1


def test_equal_weights_are_still_weights(graph):
    assert graph.load("1 2 7\n2 3 7\n").values("sssp", source=1) == {1: 0, 2: 7, 3: 14}


def test_an_unreached_target_has_an_empty_path(graph):
    result = graph.load("1 2 3\n2 3 4\n").result("sssp", source=2, target=1)
    assert result["path"] == []
    assert "distance" not in result


def test_distances_outgrow_the_weights_type(graph):
    graph.load(f"1 2 {2**31 - 1}\n2 3 {2**31 - 2}\n", type="int32")
    assert graph.values("sssp", source=1)[3] == 2**32 - 3


@pytest.mark.parametrize(("heavy", "light"), [(2**62 + 1, 5), (1.5e308, 0.5)])
def test_a_distance_that_overflows_is_refused(graph, heavy, light):
    chain = [(1, 2, heavy), (2, 3, heavy), (3, 4, heavy), (4, 5, heavy)]
    assert "overflows" in graph.load(edge_list(chain)).refusal("sssp", source=1)
    graph.load(edge_list([*chain, (1, 3, light), (1, 5, light)]))
    assert graph.values("sssp", source=1)[4] == heavy + light


@pytest.mark.parametrize("scale", ["e38", "e37", "e-41", "e-50"])
def test_weights_that_overflow_pagerank_are_refused(graph, scale):
    graph.load(f"1 2 3{scale}\n1 3 2{scale}\n" + edge_list((v, 1, v % 2) for v in range(2, 50)))
    assert "overflow" in graph.refusal("pagerank", weighted=True, type="fp32")
    assert sum(graph.values("pagerank", weighted=True).values()) == close_to(1)


def test_a_negligible_weight_is_no_bar_to_fp32(graph):
    graph.load("1 2 1e-50\n1 3 1.5\n2 1 0\n")
    ranks = graph.values("pagerank", weighted=True)
    assert graph.values("pagerank", weighted=True, type="fp32") == close_to(ranks, 1e-5)


def test_path_counts_beyond_64_bits_and_beyond_fp64(graph):
    def layers(count, width):
        steps = itertools.product(range(count - 1), range(width), range(width))
        return edge_list((n * width + u, (n + 1) * width + v) for n, u, v in steps)

    scores = graph.load(layers(70, 2)).values("betweenness", directed=True, normalized=False)
    assert scores == close_to({v: v // 2 * (69 - v // 2) * 2 for v in range(140)})
    graph.load(layers(400, 8))
    assert "overflows" in graph.refusal("betweenness", samples=40)


def test_samples_follow_the_seed(graph):
    graph.load(edge_list((v, (v + 1) % 21) for v in range(21)))
    exact = graph.values("betweenness")
    sampled = graph.values("betweenness", samples=4, seed=1)
    assert sampled != close_to(exact)
    assert graph.values("betweenness", samples=4, seed=1) == close_to(sampled)
    assert graph.values("betweenness", samples=4, seed=2) != close_to(sampled)
    assert graph.values("betweenness", samples=1000) == close_to(exact)


@pytest.mark.parametrize("samples", [1, 2, 4])
def test_a_sampled_score_does_not_pass_one(graph, samples):
    graph.load(edge_list((0, leaf) for leaf in range(1, 5)))
    hubs = {graph.values("betweenness", samples=samples, seed=seed)[0] for seed in range(12)}
    assert hubs == ({0, 1} if samples == 1 else {1})


@pytest.mark.parametrize("damping", [0.99, 0.999])
def test_pagerank_iterates_as_long_as_its_damping_needs(graph, damping):
    graph.load("1 2\n2 1\n3 1\n")
    jump = (1 - damping) / 3
    first = jump * (1 + 2 * damping) / (1 - damping**2)
    expected = {1: first, 2: jump + damping * first, 3: jump}
    assert graph.values("pagerank", damping=damping, tolerance=1e-7) == close_to(expected, 1e-6)


def test_pagerank_does_not_take_a_slow_start_for_the_end(graph):
    graph.load("1 1\n2 2\n")
    slow = {"damping": 1 - 1e-7, "type": "fp32", "personalization": [1, 0]}
    assert not graph.result("pagerank", max_iterations=5, **slow)["converged"]


def test_a_tolerance_out_of_reach_is_refused(graph):
    graph.load("1 2\n2 1\n3 1\n")
    fields = {"damping": 0.99, "type": "fp32", "tolerance": 1e-9}
    assert "fp64" in graph.refusal("pagerank", **fields)
    assert not graph.result("pagerank", max_iterations=300, **fields)["converged"]


@pytest.mark.parametrize("op", ["bfs", "sssp"])
def test_vertices_chooses_among_the_sources(graph, op):
    graph.load("1 2\n2 3\n")
    assert graph.values(op, sources=[1, 2], vertices=[2]) == {(2, 2): 0, (2, 3): 1}
    assert "its `sources`" in graph.refusal(op, sources=[1, 2], vertices=[3])
    assert "not a vertex" in graph.refusal(op, sources=[1, 2], vertices=[4])


def test_pagerank_says_when_it_has_not_converged(graph):
    graph.load(DIAMOND)
    cut_short = graph.result("pagerank", max_iterations=3)
    assert (cut_short["iterations"], cut_short["converged"]) == (3, False)
    assert cut_short["residual"] > 1e-9
    beyond_need = graph.result("pagerank", iterations=90)
    assert (beyond_need["iterations"], beyond_need["converged"]) == (90, True)
    assert graph.result("pagerank")["iterations"] < 90


@pytest.mark.parametrize(
    ("op", "fields", "words"),
    [
        ("bfs", {"source": 77}, "77"),
        ("bfs", {"sources": [1, "nobody"]}, "nobody"),
        ("bfs", {"sources": []}, "sources"),
        ("bfs", {"source": 1, "max_depth": -1}, "max_depth"),
        ("sssp", {"source": 77}, "77"),
        ("sssp", {"source": 1, "target": 78}, "78"),
        ("sssp", {"sources": [1, 2], "target": 3}, "target"),
        ("jaccard", {"source": 77}, "77"),
        ("jaccard", {"pairs": [[1, 2], [3, 79]]}, "79"),
        ("paths", {"source": 1, "target": 78}, "78"),
        ("paths", {"source": 1, "target": 2, "max_count": -1}, "max_count"),
        ("cycles", {"source": 77}, "77"),
        ("cycles", {"max_length": 9}, "max_length"),
        ("random_walks", {"sources": [77]}, "77"),
        ("random_walks", {"q": 0}, "q: must"),
        ("random_walks", {"length": 2**31}, "length"),
        ("random_walks", {"per_source": 2**30}, "per_source"),
        ("sample", {"sources": [1], "fanout": []}, "fanout"),
        ("sample", {"sources": [1], "fanout": [2, -2]}, "fanout"),
        ("ktruss", {"k": 1}, "k: must be 2"),
        ("pagerank", {"damping": 1}, "damping"),
        ("pagerank", {"damping": -0.1}, "damping"),
        ("pagerank", {"tolerance": -1}, "tolerance"),
        ("pagerank", {"iterations": 0}, "iterations"),
        ("pagerank", {"max_iterations": 0}, "max_iterations"),
        ("pagerank", {"type": "int64"}, "type"),
        ("pagerank", {"personalization": [0, 0, 0, 0]}, "personalization"),
        ("pagerank", {"personalization": [2, -1, 0, 0]}, "negative"),
        ("pagerank", {"personalization": {"ids": [77], "values": [1]}}, "77"),
        ("label_propagation", {"iterations": -2}, "iterations"),
        ("betweenness", {"samples": 0}, "samples"),
    ],
)
def test_impossible_requests(graph, op, fields, words):
    assert words in graph.load(DIAMOND).refusal(op, **fields)


def test_missing_and_conflicting_fields(graph):
    graph.load(DIAMOND)
    assert "source" in graph.refusal("bfs", 400)
    assert "source" in graph.refusal("sssp", 400, source=1, sources=[2])
    assert "pairs" in graph.refusal("jaccard", 400, source=1, pairs=[[1, 2]])
    assert "k" in graph.refusal("ktruss", 400)


@pytest.mark.parametrize(("weight", "words"), [("-2", "negative"), ("nan", "not a number")])
def test_bad_weights(graph, weight, words):
    graph.load(f"{BANNER} real general\n3 3 2\n1 2 1.5\n3 1 {weight}\n")
    assert words in graph.refusal("sssp", source=1)
    assert words in graph.refusal("pagerank", weighted=True)
    assert graph.values("bfs", source=3) == {1: 1, 2: 2, 3: 0}


def test_rows_and_columns_must_be_the_same_vertices(graph):
    rectangular = (f"{BANNER} pattern general\n2 3 1\n1 3\n", {})
    for data, options in [rectangular, ("1 8\n2 9\n", {"bipartite": True})]:
        graph.load(data, **options)
        for op, fields in REQUIRED.items():
            assert "same vertices" in graph.refusal(op, **fields)


@pytest.mark.parametrize("op", REQUIRED)
def test_selection_and_explain(graph, op):
    graph.load(DIAMOND)
    fields = REQUIRED[op]
    whole = graph.values(op, **fields)
    best = sorted(whole, key=lambda key: (-whole[key], key))[:2]
    assert list(graph.values(op, top=2, **fields)) == best
    of_vertex = {k: v for k, v in whole.items() if (k[0] if isinstance(k, tuple) else k) == 2}
    assert graph.values(op, vertices=[2], **fields) == close_to(of_vertex)
    plan = answer(graph.daemon.http.post("/v1/explain", json=graph.request(op, **fields)), 200)
    assert plan["placement"]["backend"] == graph.backend
    assert plan["placement"]["work"] > 0


ENDLESS = [
    ("pagerank", {"iterations": 10**12}),
    ("label_propagation", {"iterations": 10**12}),  # The two colours of a grid swap for ever.
    ("layout", {"iterations": 10**12}),
    ("betweenness", {}),
    ("betweenness", {"weighted": True, "edges": True}),
    ("closeness", {}),
    ("katz", {"alpha": 0.2660444431, "max_iterations": 10**12}),  # Just below its limit.
    ("pagerank", {"sources": [1, 2], "iterations": 10**12}),
    ("pagerank", {"sources": [1, 2], "epsilon": 1e-15, "damping": 1 - 1e-12}),
]


@pytest.mark.parametrize(("op", "fields"), ENDLESS)
def test_cancellation(graph, op, fields):
    graph.create(generate={"kind": "grid2d", "width": 400 if op.endswith("ness") else 8})
    http = graph.daemon.http
    job = answer(http.post("/v1/jobs?wait=0", json=graph.request(op, **fields)), 202)
    location = f"/v1/jobs/{job['id']}"
    while job["state"] == "queued":
        time.sleep(0.01)
        job = answer(http.get(location, params={"wait": 0}), 200, 202)
    http.delete(location).raise_for_status()
    assert answer(http.get(location, params={"wait": 100}), 200)["state"] == "cancelled"
    assert graph.result("components", limit=0)["components"] == 1


def test_timeout(graph):
    assert "timeout" in graph.load(DIAMOND).refusal("pagerank", iterations=10**12, timeout=0.05)


@pytest.mark.parametrize(
    ("op", "fields", "status"),
    [
        ("pagerank", {"damping": 7}, 422),
        ("pagerank", {"type": "int32"}, 422),
        ("ktruss", {"k": 1}, 422),
        ("bfs", {}, 400),
        ("sssp", {"sources": [1], "target": 2}, 422),
    ],
)
def test_bad_parameters_are_refused_before_the_queue(graph, op, fields, status):
    request = graph.load(DIAMOND).request(op, **fields)
    for url in ("/v1/explain", "/v1/jobs?wait=0"):
        assert "job" not in answer(graph.daemon.http.post(url, json=request), status)


@pytest.mark.parametrize("op", REQUIRED)
@pytest.mark.parametrize("directed", [False, True])
@pytest.mark.parametrize(
    "modifiers",
    [{"transpose": True}, {"select": "upper"}, {"select": {"ge": 3}, "transpose": True}],
)
def test_the_graph_may_be_an_operand(graph, op, directed, modifiers):
    pairs = itertools.combinations(range(1, 8), 2)
    edges = [(u, v, u + v - 2) if (u + v) % 3 else (v, u, u) for u, v in pairs if u * v % 5]
    graph.load(edge_list(edges), directed=directed)
    operand = {"graph": graph.name} | modifiers
    direct = graph.daemon.result(**graph.request(op, **REQUIRED[op]) | {"graph": operand})
    graph.daemon.result(op="copy", a=operand, store=graph.name, replace=True)
    assert keyed(direct) == close_to(graph.values(op, **REQUIRED[op]))
