"""Similarity, held to its definitions over Python's sets, and to NetworkX."""

import itertools
import math
import random

import networkx as nx
import numpy as np
import pytest
from harness import Daemon, answer

from .shapes import star
from .subject import Subject, best_of_rows, close_to, edge_list, keyed
from .twins import random_twin

METRICS = {
    "jaccard": lambda c, a, b: c / (a + b - c),
    "overlap": lambda c, a, b: c / min(a, b),
    "sorensen": lambda c, a, b: 2 * c / (a + b),
    "cosine": lambda c, a, b: math.sqrt(c * c / (a * b)),
    "common": lambda c, a, b: c,
}
WAYS = [{"metric": metric} for metric in [*METRICS, "adamic_adar"]]
WAYS += [{"metric": "cosine", "weighted": True}]


def similarities(neighbours, metric="jaccard", weighted=False):
    """`neighbours` has each vertex's edges, as NetworkX's `adj` does."""
    rows = {u: {w: edge["weight"] for w, edge in row.items()} for u, row in neighbours.items()}
    scores = {}
    for (u, one), (v, other) in itertools.permutations(rows.items(), 2):
        if not (shared := one.keys() & other.keys()):
            continue
        if weighted:
            lengths = math.hypot(*one.values()) * math.hypot(*other.values())
            scores[u, v] = sum(one[w] * other[w] for w in shared) / (lengths or 1)
        elif metric == "adamic_adar":
            scores[u, v] = sum(1 / math.log(sum(w in row for row in rows.values())) for w in shared)
        else:
            scores[u, v] = METRICS[metric](len(shared), len(one), len(other))
    return scores


def test_every_metric_on_each_side(graph, twin):
    for way, side in zip(WAYS * 2, itertools.cycle(["rows", "cols"])):
        neighbours = twin.pred if side == "cols" and twin.is_directed() else twin.adj
        expected = similarities(neighbours, **way)
        assert graph.values("similarity", side=side, **way) == close_to(expected), (way, side)


def test_choosing_pairs(graph, twin):
    generator = random.Random(1)
    everyone = [*twin, "stranger"]
    sources = generator.choices(everyone, k=6)
    pairs = [generator.choices(everyone, k=2) for _ in range(150)]
    for way, unlinked in [({}, False), ({}, True), (WAYS[-2], True), (WAYS[-1], False)]:
        whole = similarities(twin.adj, **way)
        if unlinked:
            whole = {
                p: s for p, s in whole.items() if not twin.to_undirected(as_view=True).has_edge(*p)
            }
        fields = {"unlinked": unlinked, "missing": "skip", **way}
        of_sources = {pair: score for pair, score in whole.items() if pair[0] in sources}
        assert graph.values("similarity", sources=sources, **fields) == close_to(of_sources)
        of_pairs = {pair: score for pair, score in whole.items() if list(pair) in pairs}
        assert graph.values("similarity", pairs=pairs, **fields) == close_to(of_pairs)
        for order in [] if way else ["desc", "asc"]:
            fields |= {"keep_per_row": 2, "order": order}
            assert graph.values("similarity", **fields) == best_of_rows(whole, 2, order)
            kept = graph.values("similarity", pairs=pairs, **fields)
            assert kept == best_of_rows(of_pairs, 2, order)


def test_networkx_agrees_where_there_are_no_loops(graph):
    twin = random_twin(11)
    twin.remove_edges_from(list(nx.selfloop_edges(twin)))
    graph.mirror(twin)
    pairs = list(itertools.permutations(twin, 2))
    for metric, index in [
        ("jaccard", nx.jaccard_coefficient),
        ("adamic_adar", nx.adamic_adar_index),
    ]:
        expected = {(u, v): score for u, v, score in index(twin, pairs) if score}
        assert graph.values("similarity", metric=metric) == close_to(expected)


def with_hubs(hubs, size):
    """A sparse weighted graph, whose first vertices are each joined to most of the others."""
    generator = random.Random(hubs)
    edges = {tuple(sorted(generator.sample(range(size), 2))) for _ in range(size)}
    edges |= {
        (hub, v) for hub in range(hubs) for v in generator.sample(range(size), 135) if hub < v
    }
    return [(u, v, generator.choice([0, 1, 2, 7])) for u, v in sorted(edges)]


def as_array(graph, size, **fields):
    result = graph.result("similarity", limit=size * size, **fields)
    scores = np.full((size, size), -1.0)
    scores[result["rows"], result["cols"]] = result["values"]
    return scores


@pytest.mark.parametrize("way", WAYS, ids=lambda way: "-".join(map(str, way.values())))
@pytest.mark.parametrize(("hubs", "unlinked"), [(1, True), (3, False)])
def test_hubs_do_not_change_which_are_kept(graph, way, hubs, unlinked):
    size, kept = 170, 4
    graph.create(edges=with_hubs(hubs, size), directed=False)
    whole = as_array(graph, size, unlinked=unlinked, **way)
    best = as_array(graph, size, unlinked=unlinked, keep_per_row=kept, **way)
    ranked = np.argsort(-whole, kind="stable")[:, :kept]
    np.testing.assert_allclose(np.sort(best)[:, -kept:], np.sort(whole)[:, -kept:], 1e-12)
    np.testing.assert_allclose(best[best >= 0], whole[best >= 0], 1e-12)
    if way in WAYS[: len(METRICS)]:  # Their ties are exact.
        assert np.array_equal(*(np.take_along_axis(scores, ranked, 1) for scores in (best, whole)))


@pytest.mark.kernels
@pytest.mark.parametrize("order", ["desc", "asc"])
def test_long_rows_are_thinned_before_they_are_ranked(graph, order):
    twin = nx.gnp_random_graph(80, 0.3, seed=1)
    graph.mirror(twin)
    pairs = [(u, v) for u in range(6) for v in twin if u != v]
    whole = {(u, v): score for u, v, score in nx.jaccard_coefficient(twin, pairs) if score}
    kept = graph.values("similarity", sources=list(range(6)), keep_per_row=2, order=order)
    assert kept == best_of_rows(whole, 2, order)


@pytest.mark.kernels
def test_items_of_one_very_heavy_user(graph):
    edges = [("heavy", item) for item in range(150)] + [("ann", 7), ("ann", 140), ("bob", 140)]
    graph.create(edges=edges, bipartite=True)
    fields = {"side": "cols", "keep_per_row": 2, "unlinked": True}
    graph.job("similarity", store=f"{graph.name}.near", **fields)
    near = keyed(graph.run(op="copy", a=f"{graph.name}.near")["result"])
    assert len(near) == 300
    assert (near[140, 7], near[140, 0], near[149, 0], near[0, 2]) == (2 / 3, 1 / 3, 1, 1)
    users = graph.values("similarity", metric="common")
    assert users["heavy", "ann"] == 2


def test_what_does_not_fit_is_kept_in_batches_or_refused():
    with Daemon("--host-memory", "16M") as daemon:
        subject = Subject(daemon, "cpu", "g").load(edge_list(star(20_000)), directed=False)
        assert "about 4e+08 pairs" in subject.refusal("similarity", 507)
        request = subject.request("similarity")
        explained = answer(daemon.http.post("/v1/explain", json=request), 200)
        # Entries cannot be sampled until they have been gathered.
        assert explained["memory_bytes"] > 1e9 or explained["placement"]["gathered"]
        assert subject.result("similarity", keep_per_row=2, limit=0)["count"] == 2 * 19_999

        subject.load(edge_list(star(1500)), directed=False)
        result = subject.result("similarity", keep_per_row=1, order="asc")
        assert result["rows"] == list(range(1, 1500))
        assert result["cols"] == [2] + [1] * 1498


def test_cosines_of_negative_and_extreme_weights(graph):
    rows = {"a": [3e200, 4e200], "b": [-3e-200, -4e-200], "c": [4.0, -3.0]}
    edges = [(u, w, weight) for u in rows for w, weight in enumerate(rows[u])]
    graph.create(edges=edges, bipartite=True)
    scores = graph.values("similarity", metric="cosine", weighted=True, sources=["a"])
    assert scores == pytest.approx({("a", "b"): -1, ("a", "c"): 0})


def test_fields_that_do_not_go_together(graph):
    graph.create(edges=[("ann", "tea")], bipartite=True)
    assert "only the `metric` cosine" in graph.refusal("similarity", weighted=True)
    assert "not both" in graph.refusal("similarity", 400, sources=["ann"], pairs=[["ann", "ann"]])
    assert "tea" in graph.refusal("similarity", sources=["tea"])
