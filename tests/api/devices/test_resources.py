"""What divided jobs hold, move and report, and how they end early."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import Daemon, answer
from team import Team

KRONECKER = {"kind": "kronecker", "scale": 12, "weights": "uniform", "type": "fp32"}


def devices_of(daemon):
    return answer(daemon.http.get("/v1/devices"), 200)["devices"]


def held(device, name):
    return {
        item["component"]: item["bytes"] for item in device["resident"] if item["graph"] == name
    }


def imbalance(job):
    work = [shard["work"] for shard in job["placement"]["shards"]]
    return max(work) * len(work) / sum(work)


def test_each_device_holds_and_is_sent_only_its_shard(team, backend, name):
    graph = team.create(name, generate=KRONECKER)
    job = {"op": "spmv", "a": name, "x": 1, "device": backend}
    first = team.job(**job)["placement"]
    assert first["prefetched"][f"{name}.values"] == 4 * graph["entries"]
    assert first["collectives"] == "copies"
    assert sum(shard["work"] for shard in first["shards"]) == graph["entries"]
    assert all(0 < shard["received_bytes"] < 6 * graph["rows"] for shard in first["shards"])
    share = (8 * graph["entries"] + 4 * graph["rows"]) / team.ranks
    for device in devices_of(team):
        assert held(device, name)["shard"] == pytest.approx(share, rel=0.02)
        assert not {"indices", "values"} & set(held(device, name))
    assert team.job(**job)["placement"]["prefetched"] == {}


def test_a_rank_of_pagerank_receives_only_the_scores_that_it_reads(team, backend, name):
    # A rank has one stretch of the path, which meets the others' at its two ends.
    team.create(name, edges=[[i, i + 1] for i in range(999)], directed=False)
    job = {"op": "pagerank", "graph": name, "device": backend}
    short, long = (team.job(**job, iterations=count)["placement"]["shards"] for count in (2, 3))
    added = [b["received_bytes"] - a["received_bytes"] for a, b in zip(short, long, strict=True)]
    sums = 16 * (team.ranks - 1)
    assert added == [sums + 8 * ends for ends in [1, *[2] * (team.ranks - 2), 1]]


def test_values_stay_on_the_host_unless_they_are_read(team, backend, name):
    team.create(name, generate=KRONECKER)
    job = team.job(op="pagerank", graph=name, iterations=2, device=backend)
    assert set(job["placement"]["prefetched"]) == {f"{name}.offsets", f"{name}.indices"}


@pytest.mark.parametrize("is_weighted", [True, False])
def test_what_is_derived_from_a_split_graph_stays_on_the_host(team, backend, name, is_weighted):
    edges = [[i, (i * i + 1) % 99, i + 0.5][: 2 + is_weighted] for i in range(99)]
    team.create(name, edges=edges)
    for fields in [{}, {"weighted": True}, {"weighted": True, "type": "fp32"}]:
        team.job(op="pagerank", graph=name, iterations=2, **fields, device=backend)
    upper = {"graph": name, "select": "upper", "transpose": True}
    team.job(op="spmv", a=upper, x=1, device=backend)
    for device in devices_of(team):
        assert "shard" in held(device, name)
        whole = {"offsets", "indices", "values", "transpose", "upper", "cast"}
        assert not whole & set(held(device, name))


def test_a_triangle_chosen_by_id_is_split_too(team, backend, name):
    edges = [[i, j] for i in range(0, 400, 2) for j in (i * 3 % 301, i * 7 % 301 + 301)]
    team.create(name, edges=edges, bipartite=True)
    job = team.job(op="spmv", a={"graph": name, "select": "lower"}, x=1, device=backend)
    below = sum(j < i for i, j in edges)
    assert sum(job["result"]["values"]) == below
    assert sum(shard["work"] for shard in job["placement"]["shards"]) == below
    assert not any("indices" in held(device, name) for device in devices_of(team))


def test_work_is_even_on_a_skewed_graph(team, backend, name):
    team.create(name, generate=KRONECKER)
    # The rows of a lower triangle grow, so equal counts of entries would not be equal work.
    lower = {"graph": name, "select": "lower"}
    product = {"a": lower, "b": lower | {"transpose": True}, "mask": lower, "reduce": "rows"}
    assert imbalance(team.job(op="mxm", **product, device=backend)) < 1.02
    assert imbalance(team.job(op="triangles", graph=name, device=backend)) < 1.15


@pytest.mark.parametrize("op", ["bfs", "sssp", "components"])
def test_a_search_of_many_levels_reads_and_sends_little(team, backend, name, op):
    graph = team.create(name, generate={"kind": "grid2d", "width": 40, "weights": "uniform"})
    fields = {"op": op, "graph": name, "limit": 1600} | (
        {} if op == "components" else {"source": 1}
    )
    job = team.job(**fields, device=backend)
    assert job["result"] == Daemon.job(team, **fields, device="cpu")["result"]
    shards = job["placement"]["shards"]
    assert len(shards) == team.ranks
    # The search has 78 levels.
    assert graph["entries"] <= sum(shard["work"] for shard in shards) < 4 * graph["entries"]
    assert max(shard["received_bytes"] for shard in shards) < 40 * graph["rows"]
    assert not any("indices" in held(device, name) for device in devices_of(team))


def test_a_list_names_exactly_the_devices(team, name):
    team.create(name, generate={"kind": "wheel", "spokes": 50})
    for listed in ([team.ranks - 1, 0], list(range(team.ranks)), [1]):
        job = team.job(op="spmv", a=name, x=1, top=1, device=listed)
        assert job["placement"]["devices"] == sorted(listed)
        assert job["result"]["values"] == [50]
    job = team.job(op="core", graph=name, device=[1, team.ranks - 1])
    assert job["placement"]["devices"] in ([1], [team.ranks - 1])


def test_a_refusal_reads_as_on_one_device(team, name):
    team.create(name, edges=[[1, 2, -1.5], [2, 3, 1]])
    for fields in [
        {"op": "pagerank", "graph": name, "weighted": True},
        {"op": "bfs", "graph": name, "source": 9},
        {"op": "spmv", "a": name, "x": [1, 2]},
    ]:
        alone, divided = (
            answer(team.http.post("/v1/jobs", json=fields | {"device": device}), 422)["detail"]
            for device in ([0], [0, 1])
        )
        assert divided == alone


def test_all_ranks_stop_for_a_cancellation_or_a_timeout(team, backend, name):
    team.create(name, generate={"kind": "wheel", "spokes": 500})
    everyone = list(range(team.ranks))
    endless = {"op": "pagerank", "graph": name, "iterations": 10**9, "device": everyone}
    job = answer(team.http.post("/v1/jobs?wait=0.03", json=endless), 202)
    team.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()
    assert answer(team.http.get(f"/v1/jobs/{job['id']}?wait=30"), 200)["state"] == "cancelled"
    timed_out = team.http.post("/v1/jobs", json=endless | {"timeout": 0.03})
    assert answer(timed_out, 422)["code"] == "timeout"
    assert team.result(op="triangles", graph=name, device=backend)["value"] == 500


def test_jobs_on_overlapping_devices_take_turns(team, name):
    team.create(name, generate={"kind": "wheel", "spokes": 300})
    last = team.ranks - 1
    lists = [[0, 1], [0, last], list(range(team.ranks)), [last], list(range(1, team.ranks))] * 4
    job = {"op": "spmv", "a": name, "x": 1, "reduce": "scalar"}
    with ThreadPoolExecutor(5) as clients:
        sums = clients.map(lambda listed: team.result(**job, device=listed)["value"], lists)
        assert list(sums) == [4 * 300] * len(lists)


def test_a_graph_too_large_for_one_device(backend):
    budget = 1 << 20
    # A card that is listed four times shares its budget.
    with Team(backend, 4, "--gpu-memory", budget * (4 if backend == "gpu" else 1)) as team:
        generate = KRONECKER | {"kind": "uniform", "scale": 11, "edge_factor": 64}
        team.create("whole", generate=generate)
        team.job(op="copy", a={"graph": "whole", "select": {"gt": 0.1}}, store="g", device="auto")
        assert answer(team.http.get("/v1/graphs/g"), 200)["bytes"] > 1.5 * budget
        lower = {"graph": "g", "select": "lower", "transpose": True}
        for fields in [
            {"op": "spmv", "a": "g", "x": 1},
            {"op": "spmv", "a": lower, "x": {"ids": [7], "values": [2]}},
            {"op": "pagerank", "graph": "g", "weighted": True, "type": "fp32", "iterations": 3},
        ]:
            on_host, chosen, on_one = (
                answer(team.http.post("/v1/jobs", json=fields | {"device": device}), 200)
                for device in ("cpu", "gpu", [0])
            )
            assert len(chosen["placement"]["devices"]) > 1
            assert on_one["placement"]["streamed_bytes"] > 0
            for result in (chosen["result"], on_one["result"]):
                assert result["ids"] == on_host["result"]["ids"]
                assert result["values"] == pytest.approx(on_host["result"]["values"], 1e-4)
        assert all(device["peak"] <= budget for device in devices_of(team))


@pytest.mark.kernels
def test_a_masked_product_that_no_device_holds_is_shared_in_panels(backend):
    budget = 64 << 10
    with Team(backend, 3, "--gpu-memory", budget * (3 if backend == "gpu" else 1)) as team:
        generate = {"kind": "uniform", "scale": 9, "edge_factor": 10, "weights": "uniform"}
        graph = team.create("g", generate=generate)
        assert graph["bytes"] > 1.5 * budget
        product = {"op": "mxm", "a": "g", "b": "g", "mask": {"graph": "g", "structural": True}}
        for fields in [
            product | {"semiring": "min_plus"},
            product | {"semiring": "max_times", "reduce": "rows"},
            {"op": "triangles", "graph": "g", "per_vertex": True},
        ]:
            job = team.job(**fields, limit=10**6, device=backend)
            assert job["result"] == Daemon.job(team, **fields, limit=10**6, device="cpu")["result"]
            assert job["result"]["count"] > 0 and job["placement"]["streamed_bytes"] > 0
            work = [shard["work"] for shard in job["placement"]["shards"]]
            assert sum(work) == graph["entries"] and imbalance(job) < 1.3
        assert all(device["peak"] <= budget for device in devices_of(team))


def test_a_split_leaves_room_for_the_vectors(backend):
    graph = {"kind": "grid2d", "width": 100, "weights": "uniform"}
    # Half of the graph would fit, and nothing beside it.
    budget = 270_000
    with Team(backend, 8, "--gpu-memory", budget * (8 if backend == "gpu" else 1)) as team:
        assert 1.8 * budget < team.create("g", generate=graph)["bytes"] < 2 * budget
        job = {"op": "spmv", "a": "g", "x": 1, "reduce": "scalar"}
        on_host, chosen = (
            answer(team.http.post("/v1/jobs", json=job | {"device": device}), 200)
            for device in ("cpu", "gpu")
        )
        assert len(chosen["placement"]["devices"]) > 2
        assert chosen["result"]["value"] == pytest.approx(on_host["result"]["value"])


def test_the_work_decides_how_many_devices(backend):
    with Team(backend, 3, "--gpu-chunk", 1000) as team:
        for spokes, count in [(249, 0), (250, 1), (500, 2), (750, 3), (5000, 3)]:
            team.create("wheel", generate={"kind": "wheel", "spokes": spokes}, replace=True)
            job = team.job(op="spmv", a="wheel", x=1, reduce="scalar")
            assert job["result"]["value"] == job["placement"]["work"] == 4 * spokes
            assert len(job["placement"]["devices"]) == count
