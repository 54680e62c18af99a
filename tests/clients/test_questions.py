"""Questions about a few vertices."""

import pytest
import sparsed

STRANGERS = {("ann", "ann"): 2, ("ann", "dan"): 2}


def test_python_computes_only_the_rows(client, friends):
    graph = client.load("friends", friends, directed=False)
    job = {"mask": graph.operand(complement=True), "semiring": "plus_pair", "keep": False}
    result = graph.mxm(graph, vertices=iter(["ann", "zed"]), missing="skip", **job)
    assert (result.to_dict(), result["count"], client.jobs()) == (STRANGERS, 2, [])
    assert result.placement["backend"] == "cpu" and result.timing_ms["total"] > 0
    best = graph.spmv(1, vertices=["eve", "bob"], top=1, keep=False)
    assert (best.to_dict(), best["count"], best["truncated"]) == ({"bob": 3}, 2, True)
    with pytest.raises(sparsed.InvalidRequestError, match="zed"):
        graph.mxm(graph, vertices=["zed"], **job)


def test_python_skips_missing_ids(client, friends):
    graph = client.load("friends", friends, directed=False)
    assert list(graph.entries(vertices=["zed", "eve"], missing="skip").to_dict()) == [
        ("eve", "dan")
    ]
    assert graph.spmv(1, vertices=["zed", "eve"], missing="skip").to_dict() == {"eve": 1}
    depths = graph.bfs(sources=["zed", "eve"], missing="skip")
    assert depths.to_numpy().tolist() == [[3, 2, 2, 1, 0]]
