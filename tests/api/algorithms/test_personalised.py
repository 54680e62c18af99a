"""PageRank with a row for each source: iterated, and pushed."""

import networkx as nx
import numpy as np
import pytest
from harness import Daemon

from .shapes import star
from .subject import Subject, best_of_rows, edge_list, keyed
from .twins import WHOLE, random_twin


def exact_rows(twin, weight=None, damping=0.85):
    """Solved directly, since NetworkX takes a call for each source."""
    steps = nx.to_numpy_array(twin, weight=weight)
    out_weights = steps.sum(axis=1, keepdims=True)
    steps /= np.where(out_weights > 0, out_weights, 1)
    visits = np.linalg.inv(np.eye(len(twin)) - damping * steps)
    return visits / visits.sum(axis=1, keepdims=True)


def dense(result, twin):
    places = {vertex: place for place, vertex in enumerate(twin)}
    rows = np.zeros((len(twin), len(twin)))
    for (source, vertex), value in keyed(result).items():
        rows[places[source], places[vertex]] = value
    return rows


def test_each_row_is_personalised_to_its_source(graph, twin):
    if not twin:
        assert graph.values("pagerank", sources=[1], missing="skip") == {}
        return
    for fields, weight in [({}, None), ({"weighted": True}, "weight")]:
        result = graph.result("pagerank", sources=list(twin), **fields)
        rows = dense(result, twin)
        np.testing.assert_allclose(rows, exact_rows(twin, weight), atol=1e-8)
        assert result["converged"]
        assert min(result["values"]) > 0
        favourite = {list(twin)[1]: 1}
        theirs = nx.pagerank(twin, 0.85, favourite, 1000, 1e-13, weight=weight)
        np.testing.assert_allclose(rows[1], list(theirs.values()), atol=1e-8)
    result = graph.result("pagerank", sources=list(twin), type="fp32", damping=0.5)
    np.testing.assert_allclose(dense(result, twin), exact_rows(twin, damping=0.5), atol=1e-5)


@pytest.mark.parametrize("size", [300, 20_000])
def test_fp32_settles_despite_the_rounding_at_a_hub(graph, size):
    graph.load("".join(f"0 {leaf}\n" for leaf in range(1, size)), directed=False)
    from_a_leaf = 0.85 / 1.85
    for fields, hub in [
        ({"sources": [1, 2, 3, 4, 5]}, from_a_leaf),
        ({"personalization": {"ids": [1], "values": [1]}}, from_a_leaf),
        ({}, from_a_leaf + 0.15 / 1.85 / size),
    ]:
        result = graph.result("pagerank", type="fp32", top=1, **fields)
        assert result["converged"]
        assert result["values"] == pytest.approx([hub], rel=1e-4)


@pytest.mark.parametrize("fields", [{}, {"sources": [1]}, {"sources": [1], "epsilon": 1e-3}])
def test_an_out_weight_too_small_to_divide_by_is_refused(graph, fields):
    graph.create(edges=[(1, 2, 1.0), (2, 1, 5e-324)])
    assert "overflow" in graph.refusal("pagerank", weighted=True, timeout=20, **fields)


@pytest.mark.parametrize(("epsilon", "weight"), [(1e-2, None), (1e-4, "weight")])
def test_a_push_keeps_its_bound(graph, twin, epsilon, weight):
    fields = {"epsilon": epsilon, "weighted": bool(weight), "damping": 0.7, "missing": "skip"}
    result = graph.result("pagerank", sources=[*twin, "stranger"], **fields)
    lacking = exact_rows(twin, weight, 0.7) - dense(result, twin)
    assert result["converged"]
    assert np.all(lacking >= -1e-12)
    edges = nx.to_numpy_array(twin, weight=None)
    if twin.is_directed():
        assert np.all(lacking.sum(axis=1) <= epsilon * edges.sum() / (1 - 0.7))
    else:
        degrees = np.minimum(edges.sum(axis=1), nx.to_numpy_array(twin, weight=weight).sum(axis=1))
        assert np.all(lacking <= epsilon * degrees + 1e-12)


@pytest.mark.kernels
@pytest.mark.parametrize("fields", [{"iterations": 3}, {"epsilon": 0.02, "damping": 0.5}])
@pytest.mark.parametrize("order", ["desc", "asc"])
def test_keep_per_row_over_several_batches(graph, fields, order):
    twin = graph.mirror(random_twin(8, 70, directed=True))
    fields = {"sources": list(twin)[::2], **fields}
    kept = graph.values("pagerank", keep_per_row=3, order=order, **fields)
    whole = graph.values("pagerank", **fields)
    assert sorted(kept.values()) == pytest.approx(sorted(best_of_rows(whole, 3, order).values()))
    assert kept == pytest.approx({pair: whole[pair] for pair in kept})


def test_a_push_stays_near_its_source(graph, shape):
    graph.load(edge_list(shape(3000)), directed=False)
    result = graph.result("pagerank", sources=[1, 7, 1000], epsilon=0.01)
    assert set(result["rows"]) == {1, 7, 1000}
    assert result["count"] <= 3 / (0.01 * 0.15)


@pytest.mark.parametrize("fields", [{"iterations": 2}, {"epsilon": 1e-5, "damping": 0.3}])
def test_a_small_budget_takes_smaller_batches(fields):
    recipe = {"kind": "uniform", "scale": 14, "edge_factor": 8}
    answers = []
    for budget in ("12M", "1G"):
        with Daemon("--host-memory", budget) as daemon:
            subject = Subject(daemon, "cpu", "g").create(generate=recipe)
            sources = list(range(1, 41))
            answers.append(subject.values("pagerank", sources=sources, keep_per_row=1, **fields))
    assert len(answers[0]) == 40
    assert answers[0] == pytest.approx(answers[1])


@pytest.mark.parametrize("fields", [{"iterations": 2}, {"epsilon": 1e-4, "damping": 0.3}])
def test_rows_that_cannot_fit_are_refused_after_a_batch(fields):
    with Daemon("--host-memory", "8M") as daemon:
        subject = Subject(daemon, "cpu", "g").load(edge_list(star(2000)), directed=False)
        refusal = subject.refusal("pagerank", 507, sources=list(range(1, 2000)), **fields)
        assert "about 4e+06 entries" in refusal


def test_rows_are_stored_under_their_sources(graph):
    twin = graph.mirror(random_twin(9, weights=WHOLE, text=True))
    sources = list(twin)[3:6]
    rows = graph.values("pagerank", sources=sources * 2, keep_per_row=2, store=f"{graph.name}.r")
    assert {source for source, _ in rows} == set(sources)
    assert keyed(graph.run(op="copy", a=f"{graph.name}.r")["result"]) == rows


def test_fields_that_do_not_go_together(graph):
    graph.create(edges=[(1, 2), (2, 1)])
    assert "needs `sources`" in graph.refusal("pagerank", epsilon=1e-3)
    assert "needs `sources`" in graph.refusal("pagerank", keep_per_row=1)
    assert "not both" in graph.refusal("pagerank", 400, sources=[1], personalization=1)
    assert "empty" in graph.refusal("pagerank", sources=[])
    assert "names 3" in graph.refusal("pagerank", sources=[1, 3])
    assert graph.refusal("pagerank", sources=[1], epsilon=0).startswith("epsilon:")
    assert not graph.result("pagerank", sources=[1], max_iterations=2)["converged"]
