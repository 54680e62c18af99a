"""Algorithms that users make from chained jobs, as docs/algorithms.md shows them."""

import collections
import itertools
import random

import pytest

from .subject import close_to, edge_list, keyed


@pytest.fixture
def social(graph):
    return graph.create(generate={"kind": "kronecker", "scale": 7, "edge_factor": 6, "seed": 3})


def keep(graph, name, **request):
    """Runs a job, stores its result under `name`, and returns the result."""
    return graph.run(store=name, replace=True, **request)["result"]


def test_ktruss_from_chained_jobs(social):
    k, truss = 6, f"{social.name}-truss"
    counts = [
        keep(social, truss, op="copy", a={"graph": social.name, "select": "offdiag"})["count"]
    ]
    while len(counts) < 2 or counts[-1] < counts[-2]:
        mask = {"graph": truss, "structural": True}
        keep(social, truss, op="mxm", a=truss, b=truss, mask=mask, semiring="plus_pair")
        result = keep(social, truss, op="copy", a={"graph": truss, "select": {"ge": k - 2}})
        counts.append(result["count"])
    assert len(counts) > 3
    assert result["count"] > 0
    assert keyed(result) == social.values("ktruss", k=k)


def test_bfs_from_chained_jobs(social):
    sources = [3, 40, 99]
    frontier, depths = f"{social.name}-frontier", f"{social.name}-depths"
    social.daemon.create(frontier, edges=[[v, v, 0] for v in sources], ids_from=social.name)
    result = keep(social, depths, op="copy", a=frontier)
    unseen = {"graph": depths, "structural": True, "complement": True}
    step = {"op": "mxm", "a": frontier, "b": social.name, "mask": unseen, "semiring": "min_plus"}
    while keep(social, frontier, **step)["count"] > 0:
        result = keep(
            social, depths, op="ewise", a=depths, b=frontier, mode="union", operator="min"
        )
    assert max(result["values"]) > 2
    assert keyed(result) == social.values("bfs", sources=sources)


def test_recommendations_from_a_masked_product(graph):
    generator = random.Random(5)
    items = [f"item{n:02}" for n in range(25)]
    baskets = {f"user{n:02}": generator.sample(items, 4) for n in range(30)}
    purchases = [(user, item) for user, basket in baskets.items() for item in basket]
    graph.load(edge_list(purchases), bipartite=True, header=False)

    bought, together = graph.name, f"{graph.name}-together"
    transposed = {"graph": bought, "transpose": True}
    keep(graph, together, op="mxm", a=transposed, b=bought, semiring="plus_pair")
    not_bought = {"graph": bought, "structural": True, "complement": True}
    job = graph.run(op="mxm", a=bought, b=together, mask=not_bought, top_per_row=3)

    pairs = collections.Counter(
        pair for basket in baskets.values() for pair in itertools.permutations(basket, 2)
    )
    expected = {}
    for user, basket in baskets.items():
        scores = {new: sum(pairs[old, new] for old in basket) for new in set(items) - set(basket)}
        best = sorted(scores.items(), key=lambda entry: (-entry[1], entry[0]))[:3]
        expected |= {(user, item): score for item, score in best if score > 0}
    assert keyed(job["result"]) == expected


def test_a_truss_is_a_graph_and_a_pagerank_is_a_vector(social):
    truss, ranks = f"{social.name}-truss", f"{social.name}-ranks"
    edges = social.result("ktruss", k=5, store=truss)["edges"]
    description = social.daemon.http.get(f"/v1/graphs/{truss}").json()
    assert (description["directed"], description["edges"]) == (False, edges)
    assert set(social.values("core", graph=truss).values()).isdisjoint({1, 2, 3})

    first = social.result("pagerank", store=ranks)["values"]
    by_name = social.values("pagerank", personalization=ranks)
    assert by_name == close_to(social.values("pagerank", personalization=first))
    assert by_name != close_to(social.values("pagerank"), 1e-3)
