"""PATCH, against a dictionary of entries."""

import random

import pytest
from harness import answer


def patch(loader, *statuses, **body):
    return answer(loader.daemon.http.patch(loader.route, json=body), *(statuses or [200]))


@pytest.mark.parametrize("storage", [None, "sparse", "hypersparse", "bitmap"])
@pytest.mark.parametrize("label", [int, "v{}".format], ids=["integers", "text"])
@pytest.mark.parametrize("kind", ["directed", "undirected", "bipartite"])
def test_random_patches(daemon, loader, kind, label, storage):
    rng = random.Random(f"{kind} {storage}")
    options = {"directed": kind != "undirected", "bipartite": kind == "bipartite"}
    entries, rows, cols = {}, set(), set()

    def pairs(count, reach):
        return [[label(rng.randint(-reach, reach)) for _ in "uv"] for _ in range(count)]

    def both_ways(u, v):
        return [(u, v), (v, u)] if kind == "undirected" else [(u, v)]

    def note_added(edges):
        for u, v, weight in edges:
            entries.update(dict.fromkeys(both_ways(u, v), weight))
            rows.update([u] if kind == "bipartite" else [u, v])
            cols.update([v] if kind == "bipartite" else [u, v])

    first = [[u, v, 4] for u, v in dict.fromkeys(map(tuple, pairs(6, 3)))]
    daemon.create(loader.name, edges=first, **options, **({"storage": storage} if storage else {}))
    note_added(first)
    for version in range(2, 7):
        remove = pairs(4, 3) + [list(pair) for pair in rng.sample(sorted(entries), 2)]
        add = [[u, v, rng.randint(4, 2 + version)] for u, v in pairs(5, 1 + version)]
        assert patch(loader, add=add, remove=remove)["version"] == version
        for pair in (pair for edge in remove for pair in both_ways(*edge)):
            entries.pop(pair, None)
        note_added(add)

        graph = loader.read()
        assert (graph.entries, graph.rows, graph.cols) == (entries, sorted(rows), sorted(cols))
        if kind != "bipartite":
            assert graph.description["self_loops"] == sum(u == v for u, v in entries)


@pytest.mark.parametrize(
    "changes",
    [
        {"add": [[1, 3, 2]]},
        {"add": [[1, 3, 2], [3, 1, 2]]},
        {"add": [[1, 3, 2], [3, 1, 7]]},
        {"add": [[1, 2, 9]], "remove": [[2, 1]]},
    ],
)
def test_the_transpose_follows_a_patch_of_a_symmetric_graph(daemon, loader, changes):
    loader.describe("1 2 5\n2 1 5\n3 3 1\n")
    patch(loader, **changes)
    flipped = daemon.result(op="copy", a={"graph": loader.name, "transpose": True})
    listed = zip(flipped["cols"], flipped["rows"], flipped["values"], strict=True)
    assert {(u, v): weight for u, v, weight in listed} == loader.read().entries


def test_a_patch_of_many_stretches(daemon, loader):
    before = daemon.create(loader.name, generate={"kind": "grid2d", "width": 400})
    last = before["rows"]
    after = patch(loader, add=[[0, last], [last + 1, 1]], remove=[[1, 2], [last, last - 1]])
    assert (after["load"]["added"], after["load"]["removed"]) == (2, 2)
    assert (after["rows"], after["edges"]) == (last + 2, before["edges"])
    depths = daemon.result(op="bfs", graph=loader.name, source=0, vertices=[1, 2, last - 1])
    assert depths["values"] == [799, 798, 4]


def test_a_stored_product_stays_square(daemon, loader, name):
    for side in "ab":
        daemon.load(f"{name}-{side}", "1 2\n2 5\n")
    daemon.job(op="mxm", a=f"{name}-a", b=f"{name}-b", store=name)
    patch(loader, add=[[1, 9]])
    assert loader.read().rows == loader.read().cols == [1, 2, 5, 9]


def test_a_full_graph_can_lose_an_edge_and_an_empty_one_gain_one(loader):
    loader.describe("1 1 3\n", storage="full")
    assert patch(loader, remove=[[1, 1]])["entries"] == 0
    loader.describe("source,target\n")
    patch(loader, add=[["a", "b"]])
    assert loader.read().entries == {("a", "b"): True}


def test_a_refused_patch_changes_nothing(loader):
    before = loader("1 2 5\n", type="int32")
    for edge, words in [
        ([1, 3, 0.5], "`add[1]` does not fit"),
        ([1, 3, 2**31], "`add[1]` does not fit"),
        ([1, "x", 1], "ids are integers"),
    ]:
        assert words in patch(loader, 422, add=[[7, 8, 1], edge], remove=[[1, 2]])["detail"]
    assert "version 1" in patch(loader, 409, remove=[[1, 2]], if_version=2)["detail"]
    assert loader.read() == before
    assert patch(loader, add=[[1, str(2**62), 2]], if_version=1)["version"] == 2
    assert loader.read().rows == ["1", "2", str(2**62)]


def test_a_job_keeps_the_version_that_it_started_with(daemon, loader, name):
    daemon.create(name, generate={"kind": "grid2d", "width": 40})
    request = {"op": "pagerank", "graph": name, "iterations": 2000, "limit": 1}
    job = answer(daemon.http.post("/v1/jobs?wait=0", json=request), 200, 202)
    patch(loader, add=[[0, 1]])
    job = answer(daemon.http.get(f"/v1/jobs/{job['id']}?wait=60"), 200)
    assert (job["versions"], job["result"]["count"]) == ({name: 1}, 1600)


def test_a_stored_vector_and_mask_outlive_growth(daemon, loader, name):
    loader.describe("2 4 10\n4 6 10\n")
    daemon.load(f"{name}-mask", "2 6\n")
    answer(daemon.http.put(f"/v1/vectors/{name}-x?ids_from={name}", json=[1, 2, 3]), 201)
    patch(loader, add=[[1, 4, 7], [3, 5, 1]])
    product = daemon.result(op="spmv", a=name, x=f"{name}-x")
    assert (product["ids"], product["values"]) == ([1, 2, 4], [14, 20, 30])
    square = daemon.result(op="mxm", a=name, b=name, mask=f"{name}-mask")
    assert (square["rows"], square["cols"], square["values"]) == ([2], [6], [100])
