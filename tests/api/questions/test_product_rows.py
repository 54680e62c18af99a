"""With `vertices` and `keep: false` a product computes only those rows."""

import numpy as np
import pytest
from harness import Daemon, answer

from .support import STORAGES, entries_of, host_memory, in_rows, load_matrix, random_matrix

SIZE = 70
ROWS = [SIZE, 3, 8, 8, 41]


def check_against_whole(daemon, job, rows=ROWS):
    kept = daemon.result(**job, vertices=rows, limit=10**6)
    only = daemon.result(**job, vertices=rows, limit=10**6, keep=False)
    assert only == kept | {"count": len(kept["values"]), "truncated": False}, job
    return only


def masks(kind, name):
    yield {}
    for options in ({}, {"complement": True}, {"structural": True}, {"select": {"gt": 3}}):
        yield {"mask": {kind: name} | options}


@pytest.mark.parametrize("storage", STORAGES)
def test_mxm(place, name, storage):
    daemon, device = place
    a, b = (random_matrix(seed, (SIZE, SIZE), 1 if storage == "full" else 0.1) for seed in (4, 5))
    mask = random_matrix(6, (SIZE, SIZE), 0.5)
    mask.data[::3] = 0
    for suffix, matrix in [("a", a), ("b", b)]:
        load_matrix(daemon, name + suffix, matrix, storage=storage)
    load_matrix(daemon, name + "m", mask, zeros="keep")
    job = {"op": "mxm", "a": name + "a", "b": name + "b", "device": device}
    assert entries_of(check_against_whole(daemon, job)) == in_rows(a @ b, ROWS)
    changes = [
        {"a": {"graph": name + "a", "transpose": True, "select": {"lt": 6}}},
        {"a": {"graph": name + "a", "select": "lower"}, "semiring": "min_plus"},
        {"b": {"graph": name + "b", "transpose": True}, "semiring": "plus_pair"},
        {"semiring": "min_firsti"},
        {"keep_per_row": 2, "method": "dot"},
    ]
    for masking in [
        *masks("graph", name + "m"),
        {"mask": {"graph": name + "m", "transpose": True}},
    ]:
        for change in changes:
            check_against_whole(daemon, job | masking | change)
    assert check_against_whole(daemon, job, [])["count"] == 0


@pytest.mark.parametrize("storage", STORAGES)
def test_spmv(place, name, storage):
    daemon, device = place
    a = random_matrix(7, (SIZE, SIZE), 1 if storage == "full" else 0.3)
    load_matrix(daemon, name, a, storage=storage)
    x = np.arange(SIZE) % 9
    answer(daemon.http.put(f"/v1/vectors/{name}m?ids_from={name}", json=x[::-1].tolist()), 201)
    job = {"op": "spmv", "a": name, "x": x.tolist(), "device": device}
    wanted = {row: (a @ x)[row - 1] for row in ROWS if a[[row - 1]].nnz}
    assert entries_of(check_against_whole(daemon, job)) == wanted
    changes = [
        {"x": 2},
        {"x": {"ids": [int(a[[7]].indices[0]) + 1], "values": [3]}},
        {"a": {"graph": name, "transpose": True}, "semiring": "max_plus"},
        {"semiring": "min_firsti", "type": "int64"},
    ]
    for masking in masks("vector", name + "m"):
        for change in changes:
            check_against_whole(daemon, job | masking | change)


def test_operands_with_ids_of_their_own(place, name):
    daemon, device = place
    daemon.load(name + "a", "ann tea\nann jam\nbob jam\ncat pie\n", bipartite=True)
    daemon.load(name + "b", "jam pie\ntea jam\ntea pie\nrye tea\npie rye\n")
    daemon.load(name + "m", "ann jam\nbob tea\n", bipartite=True, header=False)
    mask = {"graph": name + "m", "complement": True}
    job = {"op": "mxm", "a": name + "a", "b": name + "b", "mask": mask, "device": device}
    assert entries_of(check_against_whole(daemon, job, ["ann"])) == {("ann", "pie"): 2}
    job |= {"vertices": ["dan", "bob"], "keep": False}
    assert answer(daemon.http.post("/v1/jobs", json=job), 422)["code"] == "unknown_id"
    assert entries_of(daemon.result(**job, missing="skip")) == {("bob", "pie"): 1}


def test_only_the_chosen_rows_can_overflow(daemon, name):
    daemon.load(name, f"1 2 3\n2 3 4\n4 5 {1 << 40}\n5 6 {1 << 40}\n")
    job = {"op": "mxm", "a": name, "b": name, "keep": False}
    assert daemon.result(**job, vertices=[1])["values"] == [12]
    problem = answer(daemon.http.post("/v1/jobs", json=job | {"vertices": [4]}), 422)
    assert problem["code"] == "overflow"


def test_what_is_stored_or_reduced_is_whole(daemon, name):
    a = random_matrix(8, (SIZE, SIZE))
    load_matrix(daemon, name, a)
    job = {"op": "mxm", "a": name, "b": name, "vertices": [1], "keep": False}
    assert daemon.result(**job, store=name + "c")["count"] == (a @ a).nnz
    assert answer(daemon.http.get(f"/v1/graphs/{name}c"), 200)["entries"] == (a @ a).nnz
    assert daemon.result(**job, reduce="rows")["count"] == SIZE - 1


def test_a_key_changes_no_answer(daemon, name):
    a = random_matrix(9, (SIZE, SIZE))
    load_matrix(daemon, name, a)
    job = {"op": "mxm", "a": name, "b": name, "vertices": ROWS, "top": 5, "keep": False}
    wanted = in_rows(a @ a, ROWS)
    plain = daemon.result(**job)
    assert plain["count"] == len(wanted)
    for _ in range(2):
        keyed = answer(
            daemon.http.post("/v1/jobs", json=job, headers={"Idempotency-Key": name}), 200
        )
        assert keyed["result"] == plain
    assert entries_of(answer(daemon.http.get(f"/v1/jobs/{keyed['id']}/result"), 200)) == wanted


def test_a_question_costs_what_it_touches():
    with Daemon("--devices", "cpu,cpu") as daemon:
        grid = {"kind": "grid2d", "width": 500, "weights": "uniform"}
        daemon.create("g", generate=grid)
        before = host_memory(daemon)
        mask = {"graph": "g", "complement": True}
        common = {"a": "g", "vertices": [1502], "top": 10, "keep": False}
        for job, count in [({"op": "mxm", "b": "g", "mask": mask}, 8), ({"op": "spmv", "x": 1}, 1)]:
            for _ in range(8):
                record = daemon.job(**common, **job)
                placement = record["placement"]
                assert record["result"]["count"] == count and placement["work"] <= 16
                assert (placement["devices"], placement["lane"]) == ([], "short")
        daemon.settle()
        assert host_memory(daemon)["used"] < before["used"] + 200_000
        devices = answer(daemon.http.get("/v1/devices"), 200)["devices"]
        assert not any(device["resident"] for device in devices)
