"""PATCH and POST /edges, against a dictionary of entries."""

import gzip
import io
import random

import numpy as np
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


def add_file(loader, data, *statuses, headers=None, **options):
    route = f"{loader.route}/edges"
    reply = loader.daemon.http.post(route, content=data, params=options, headers=headers)
    return answer(reply, *(statuses or [200]))


@pytest.mark.parametrize(("rule", "kept"), [("last", 3), ("sum", 16), ("min", 3), ("max", 8)])
def test_duplicates_covers_the_old_edge_and_repeats(loader, rule, kept):
    for send in (
        lambda: patch(loader, add=[[1, 2, 8], [2, 1, 3]], duplicates=rule),
        lambda: add_file(loader, "1 2 8\n2 1 3\n", duplicates=rule),
    ):
        loader.describe("1 2 5\n", directed=False)
        assert send()["load"]["added"] == 0
        assert loader.read().entries == {(1, 2): kept, (2, 1): kept}
    patch(loader, remove=[[1, 2]], add=[[1, 2, 4]], duplicates=rule)
    assert loader.read().entries[2, 1] == 4


@pytest.mark.parametrize(
    ("type", "large", "more"),
    [("int8", 127, 1), ("uint64", 2**64 - 1, 1), ("fp32", 2**24, 1), ("fp64", 1e308, 1e308)],
)
def test_a_sum_that_the_type_does_not_hold_is_refused(loader, type, large, more):
    before = loader(f"1 2 {large}\n", type=type)
    weight = str(large) if type == "uint64" else large
    for problem in (
        patch(loader, 422, add=[[1, 2, more]], duplicates="sum"),
        patch(loader, 422, add=[[3, 4, weight], [3, 4, more]], duplicates="sum"),
        add_file(loader, f"1 2 {more}\n", 422, duplicates="sum"),
        add_file(loader, f"3 4 {large}\n3 4 {more}\n", 422, duplicates="sum"),
    ):
        assert "add up" in problem["detail"] and type in problem["detail"]
    assert loader.read() == before


def test_a_rule_that_the_type_cannot_follow_is_refused(loader):
    loader.describe("1 2\n")
    assert "cannot count" in patch(loader, 422, add=[[1, 2]], duplicates="sum")["detail"]
    assert "last" in patch(loader, 400, duplicates="first")["detail"]
    loader.describe("1 2 3\n", type="fc64")
    assert "no min" in add_file(loader, "1 2 3\n", 422, duplicates="min")["detail"]
    patch(loader, add=[[1, 2, {"re": 1, "im": 2}]], duplicates="sum")
    assert loader.read().entries == {(1, 2): {"re": 4, "im": 2}}


def test_a_file_is_read_as_its_graph_was(loader):
    loader.describe("from,to,weight\n007,7,1.5\n", id_type="text")
    file = "when;to;from;amount\nx;007;8;2,5\n"
    options = {"source": "from", "target": "to", "weight": "amount", "decimal": "comma"}
    assert add_file(loader, file, preview=True, **options)["edges"] == [["8", "007", 2.5]]
    add_file(loader, gzip.compress(file.encode()), if_version=1, **options)
    add_file(loader, "%%MatrixMarket matrix coordinate pattern symmetric\n2 2 1\n2 1\n")
    graph = loader.read()
    assert graph.rows == ["007", "1", "2", "7", "8"] and graph.description["version"] == 3
    assert graph.entries == {("007", "7"): 1.5, ("8", "007"): 2.5, ("1", "2"): 1, ("2", "1"): 1}


def test_jobs_are_priced_before_the_host_has_merged(daemon, loader, name):
    daemon.create(name, generate={"kind": "kronecker", "scale": 8})
    for job in [
        {"op": "mxm", "a": name, "b": name, "semiring": "plus_pair"},
        {"op": "mxm", "a": name, "b": name, "vertices": [1]},
        {"op": "spmv", "a": name, "x": 1, "vertices": [1]},
        {"op": "similarity", "graph": name, "sources": [1]},
    ]:
        patch(loader, add=[[1, 2]])
        assert daemon.result(**job) == daemon.result(**job)


def dense_array():
    file = io.BytesIO()
    np.save(file, np.eye(5))
    return file.getvalue()


@pytest.mark.parametrize(
    ("graph", "file", "words"),
    [
        ("1 2\n", "1 3 5\n", "weight=none"),
        ("1 2 5\n", "1 3 0.5\n", "line 1"),
        ("1 2 5\n", "1 3 1\n1 x 1\n", "line 2"),
        ("1 2 5\n", "source,target,km\n1,2,19\n", "weight=km"),
        ("1 2 0.5\n", dense_array(), "zeros=drop"),
    ],
)
def test_a_file_that_does_not_suit_the_graph_changes_nothing(loader, graph, file, words):
    before = loader(graph)
    assert words in add_file(loader, file, 400, 422)["detail"]
    add_file(loader, "1 3\n", 409, if_version=2)
    assert loader.read() == before and loader.read().description["version"] == 1


def test_a_file_that_is_sent_again_with_its_key_counts_once(loader, name):
    loader.describe("1 2 5\n")
    keyed = {"headers": {"Idempotency-Key": name}, "duplicates": "sum", "if_version": 1}
    assert add_file(loader, "1 2 1\n", **keyed) == add_file(loader, "1 2 1\n", **keyed)
    assert "Idempotency-Key" in add_file(loader, "1 2 2\n", 422, **keyed)["detail"]
    assert loader.read().entries == {(1, 2): 6}


@pytest.mark.parametrize("label", [lambda n: 3 * n, "v{}".format], ids=["integers", "text"])
def test_ids_that_grew_serve_as_those_of_a_load_do(daemon, loader, name, label):
    edges = [[label(n), label(n + 1)] for n in range(100)]
    more = [[label(-1), label(500)]]
    daemon.create(name, edges=edges)
    patch(loader, add=more)
    listed = np.load(io.BytesIO(loader.export("npy")))
    assert len(listed) == 101 and len(set(listed["row"]) | set(listed["col"])) == 103
    daemon.create(f"{name}-fresh", edges=edges + more)
    for graph in (name, f"{name}-fresh"):
        daemon.job(op="components", graph=graph, store=f"{graph}-labels")
    labels = [daemon.http.get(f"/v1/vectors/{name}{end}-labels").json() for end in ("", "-fresh")]
    assert labels[0]["values"] == labels[1]["values"] and labels[0]["ids"] == loader.read().rows
    assert daemon.result(op="ewise", a=name, b=f"{name}-fresh", operator="times")["count"] == 101
