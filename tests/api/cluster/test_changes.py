"""A distributed graph changes just as a whole one does."""

import json
import random

import pytest
from files.loader import read_graph
from harness import answer
from service.support import eventually, start_job, start_running_job, state_of
from service.test_teams import OPERATOR, bearer, team

from .dealing import await_memory, nodes

SHAPES = {
    "directed": ({}, int, int),
    "undirected": ({"directed": False}, int, int),
    "text": ({"directed": False}, "v{:03}".format, "v{:03}".format),
    "sides": ({"bipartite": True}, int, "c{}".format),
    "sides-with-equal-ids": ({"bipartite": True}, int, int),
    "hypersparse": ({"storage": "hypersparse"}, int, int),
}


def facts(daemon, name):
    graph = read_graph(daemon, name)
    counts = {key: graph.description[key] for key in ("version", "edges", "self_loops")}
    report = {key: graph.load.get(key) for key in ("added", "removed", "format", "bipartite")}
    product = daemon.result(op="spmv", a={"graph": name, "transpose": True}, x=1, limit=1000)
    return graph, counts, report, product["ids"], product["values"]


@pytest.mark.parametrize("shape", SHAPES)
def test_patches_give_what_they_give_a_whole_graph(cluster, shape):
    options, source, target = SHAPES[shape]
    rng = random.Random(shape)
    parts, whole = f"patched-{shape}", f"patched-{shape}-whole"
    ring = [[source(u), target(20 + (u - 18) % 40), 1] for u in range(20, 60, 2)]
    assert cluster.create(parts, edges=ring, type="int32", **options)["distributed"]
    cluster.create(whole, edges=ring, type="int32", distributed=False, **options)

    def draw(count):
        """New ids fall before, among and after the old ones."""
        return [[source(rng.randrange(80)), target(rng.randrange(80))] for _ in range(count)]

    for rule in ("last", "sum", "min", "max"):
        present = list(read_graph(cluster, whole).entries)
        added = [*draw(8), *rng.sample(present, 3), [source(7), target(7)]]
        patch = {
            "add": [[*edge, rng.randrange(1, 9)] for edge in added],
            "remove": [*rng.sample(present, 4), *draw(2)],
            "duplicates": rule,
        }
        for name, is_distributed in ((parts, True), (whole, False)):
            described = answer(cluster.http.patch(f"/v1/graphs/{name}", json=patch), 200)
            assert described["distributed"] == is_distributed
        assert facts(cluster, parts) == facts(cluster, whole)


def test_a_patch_may_end_a_directed_graphs_symmetry(cluster):
    cluster.create("mirrored", edges=[[1, 2], [2, 1], [3, 4], [4, 3]])
    transposed = {"op": "spmv", "a": {"graph": "mirrored", "transpose": True}, "x": 1}
    for added, sums in (([[1, 4], [4, 1]], [2, 1, 1, 2]), ([[1, 3]], [2, 1, 2, 2])):
        answer(cluster.http.patch("/v1/graphs/mirrored", json={"add": added}), 200)
        assert cluster.result(**transposed, semiring="plus_times")["values"] == sums


def test_a_file_of_edges_is_one_patch(cluster):
    cluster.load("trips", "from,to,weight\nb,c,2\nd,b,5\nf,d,1\n")
    text = "from,to,weight\nb,c,1\na,z,3\nf,d,4\n"
    response = cluster.http.post("/v1/graphs/trips/edges?duplicates=sum", content=text)
    described = answer(response, 200)
    assert (described["version"], described["distributed"], described["load"]["added"]) == (
        2,
        True,
        1,
    )
    expected = {("a", "z"): 3, ("b", "c"): 3, ("d", "b"): 5, ("f", "d"): 5}
    assert read_graph(cluster, "trips").entries == expected


def test_a_patch_that_one_process_refuses_changes_no_part(cluster):
    cluster.create("counts", edges=[[u, u + 1, 100] for u in range(9)], type="int8")
    before = read_graph(cluster, "counts")
    patch = {"add": [[0, 1, 1], [8, 9, 100], [50, 0, 1]], "duplicates": "sum"}
    problem = answer(cluster.http.patch("/v1/graphs/counts", json=patch), 422)
    assert "from 8 to 9" in problem["detail"]
    assert read_graph(cluster, "counts") == before


def test_conditions_are_about_the_whole_graph(cluster):
    url = "/v1/graphs/guarded"
    cluster.create("guarded", edges=[[u, u + 1] for u in range(9)])
    tag = cluster.http.get(url).headers["etag"]
    patch = {"remove": [[u, u + 1] for u in range(8)]}
    answer(cluster.http.patch(url, json=patch, headers={"If-Match": tag}), 200)
    answer(cluster.http.patch(url, json=patch, headers={"If-Match": tag}), 412)
    answer(cluster.http.patch(url, json=patch | {"if_version": 1}), 409)
    answer(cluster.http.put(url, content="1 2\n"), 409)
    # Only the last process has an edge by now.
    assert (
        "no edges"
        in answer(cluster.http.put(url + "?replace=1", content="from,to\n"), 422)["detail"]
    )
    assert cluster.load("guarded", "1 2\n", replace=1, distributed=False)["version"] == 3
    assert cluster.load("guarded", "1 2\n2 3\n", replace=1)["distributed"]
    assert cluster.http.delete(url).status_code == 204
    assert cluster.http.get(url).status_code == 404


def test_a_waiting_job_keeps_the_version_that_it_arrived_with(cluster):
    cluster.create("fleeting", edges=[[1, 2, 3], [2, 3, 4], [3, 1, 5]])
    endless = {"op": "pagerank", "graph": "fleeting", "iterations": 10**9}
    blocker = start_running_job(cluster, job=endless, priority=100)
    waiting = start_job(cluster, {"op": "spmv", "a": "fleeting", "x": 1})
    assert cluster.http.delete("/v1/graphs/fleeting").status_code == 204
    cluster.http.delete(blocker).raise_for_status()
    eventually(lambda: state_of(cluster, waiting, wait=5) == "done")
    assert answer(cluster.http.get(waiting), 200)["result"]["values"] == [3, 4, 5]


def test_followers_forget_each_version_that_is_given_up(cluster):
    cluster.settle()
    before = nodes(cluster, "used")
    for _ in range(2):
        cluster.create("passing", generate={"kind": "grid2d", "width": 200}, replace=True)
        answer(cluster.http.patch("/v1/graphs/passing", json={"add": [[0, 40_000]]}), 200)
    assert all(
        used > was + 100_000 for used, was in zip(nodes(cluster, "used"), before, strict=True)
    )
    assert cluster.http.delete("/v1/graphs/passing").status_code == 204
    await_memory(cluster, lambda now: all(a <= b for a, b in zip(now[1:], before[1:], strict=True)))


def test_a_teams_quota_counts_all_the_parts(start_cluster, tmp_path):
    teams = tmp_path / "teams"
    teams.write_text(json.dumps([team("ads", max_bytes=150_000)]))
    (tmp_path / "operator").write_text(OPERATOR)
    flags = ["--teams-file", teams, "--token-file", tmp_path / "operator"]
    with start_cluster(*flags, headers=bearer("ads-write"), processes=2) as daemon:

        def rows(first, end):
            return "".join(f"{u} {v} {u + v}\n" for u in range(first, end) for v in range(100))

        options = {"source": 1, "target": 2, "weight": 3}
        # Each half would fit.
        response = daemon.http.put(
            "/v1/graphs/ads.g", content=rows(0, 150), params=options | {"type": "int64"}
        )
        assert "max_bytes" in answer(response, 507)["detail"]
        assert daemon.load("ads.g", rows(0, 100), type="int64", **options)["bytes"] > 120_000
        # All of these go to the follower.
        response = daemon.http.post(
            "/v1/graphs/ads.g/edges", content=rows(100, 150), params=options
        )
        assert "max_bytes" in answer(response, 507)["detail"]
        assert len(read_graph(daemon, "ads.g").entries) == 10_000
