"""project on a daemon with devices, tokens and cancellation."""

from collections import Counter

import numpy as np
from harness import Daemon, answer
from scheduling.node import MIB, Node

from .against_pandas import check_against_pandas
from .support import entries_of, frame_of, load_table

ROWS = 1000


def wide_frame():
    numbers = np.arange(ROWS)
    return frame_of(
        a=("Int64", numbers % 10),
        b=("Int32", numbers % 7),
        ts=("Int64", numbers),
        unread=("Float64", numbers),
        note=("string", [None] + ["x"] * (ROWS - 1)),
    )


def test_only_the_columns_that_are_named_are_priced_and_prefetched(backend):
    job = {"op": "project", "table": "t", "source": "a", "target": "b", "where": "ts < 50"}
    with Node(backend) as node:
        load_table(node, "t", wide_frame(), cuts=[900])
        assert node.explain(**job, device=[0])["placement"]["bytes_to_move"] == 20 * ROWS
        moved = node.job(**job, device=[0])["placement"]["prefetched"]
        assert moved == {"t.a": 8 * ROWS, "t.b": 4 * ROWS, "t.ts": 8 * ROWS}
        assert node.explain(**job, device=[0])["placement"]["bytes_to_move"] == 0
        steps = [{"repeat": 2, "steps": [job | {"let": "$g", "where": "isnull(note)"}]}]
        placement = node.explain(op="program", steps=steps, device=[0])["placement"]
        assert placement["bytes_to_move"] == 4 * ROWS + 900
        assert node.job(**job | {"where": "ts > 70"}, device=[0])["placement"]["prefetched"] == {}


def test_the_order_of_texts_is_kept(backend):
    job = {"op": "project", "table": "t", "source": "a", "target": "b", "device": [0]}
    with Node(backend) as node:
        load_table(node, "t", frame_of(a=("string", ["m", "n"]), b=("string", ["n", "z"])))
        assert node.job(**job)["timing_ms"]["plan"] > 0
        assert node.job(**job, where="a < b")["timing_ms"]["plan"] == 0
        assert "t.text order" in node.resident()
        answer(node.http.post("/v1/tables/t/rows", content="a,b\nk,m\n"), 200)
        assert entries_of(node.result(**job)) == {("k", "m"): 1, ("m", "n"): 1, ("n", "z"): 1}


def orders(node):
    items = node.device()["resident"]
    return [(item.get("column"), item["bytes"]) for item in items if item["derived"]]


def test_the_order_of_earlier_texts_is_extended_by_each_append(backend):
    rng = np.random.default_rng(1)
    job = {"op": "project", "table": "t", "source": "a", "target": "b", "device": [0]}
    pairs = [(f"n{2 * number}", f"n{4 * number}") for number in range(100)]
    with Node(backend) as node:
        load_table(
            node,
            "t",
            frame_of(a=("string", [a for a, _ in pairs]), b=("string", [b for _, b in pairs])),
        )
        node.job(**job)
        (kept,) = orders(node)
        batches = [[("a", "z"), ("n0", "n1")], [("n2", "n2")]]
        batches += [
            [(f"n{a}", f"n{b}") for a, b in rng.integers(400, size=(2, 2))] for _ in range(6)
        ]
        for batch in batches:
            rows = "".join(f"{a},{b}\n" for a, b in batch)
            answer(node.http.post("/v1/tables/t/rows", content="a,b\n" + rows), 200)
            pairs += batch
            chosen = entries_of(node.result(**job, where="a <= b"))
            assert list(chosen.items()) == sorted(Counter(p for p in pairs if p[0] <= p[1]).items())
            if batch is batches[0]:
                assert kept in orders(node) and len(orders(node)) == 2


def test_a_job_is_priced_by_the_rows_that_it_chooses(backend):
    rows = 1 << 17
    text = "a,ts\n" + "".join(f"{row % 8},{row}\n" for row in range(rows))
    job = {"op": "project", "table": "t", "source": "a", "target": "a"}
    with Node(backend, budget=5 * MIB) as node:
        answer(node.http.put("/v1/tables/t", content=text), 201)

        def scratch(where):
            return node.explain(**job, where=where)["memory_bytes"] - 16 * rows

        for where, share in [("ts >= 130000", 0.01), ("ts % 8 == 0", 0.125), ("ts >= 0", 1)]:
            assert 0.8 * share <= scratch(f"a >= 0 && {where}") / (88 * rows) <= share + 0.08
        assert sum(entries_of(node.result(**job, where="ts < 999", device=[0])).values()) == 999


def test_several_devices_may_be_listed(backend):
    with Node(backend, devices=2) as node:
        check_against_pandas(node, "t", [0, 1], seed=1, jobs=4)


def test_a_read_token_projects_but_stores_nothing(tmp_path):
    for letter in "wr":
        (tmp_path / letter).write_text(letter * 16)
    with Daemon("--token-file", tmp_path / "w", "--read-token-file", tmp_path / "r") as daemon:
        daemon.http.headers["Authorization"] = f"Bearer {'w' * 16}"
        load_table(daemon, "t", wide_frame())
        daemon.http.headers["Authorization"] = f"Bearer {'r' * 16}"
        window = {"op": "project", "table": "t", "source": "a", "target": "b", "where": "ts < 2"}
        steps = [window | {"let": "$g"}, {"let": "$d", "op": "spmv", "a": "$g", "x": 1}]
        assert entries_of(daemon.result(op="program", steps=steps)) == {"0": 1, "1": 1}
        answer(daemon.http.post("/v1/jobs", json=window | {"store": "g"}), 403)


def test_a_cancelled_job_frees_what_it_took(backend):
    step = {"let": "$g", "op": "project", "table": "t", "id": "a", "values": ["ts"] * 1000}
    with Node(backend) as node:
        load_table(node, "t", wide_frame())
        job_id = node.submit(op="program", steps=[{"repeat": 10**6, "steps": [step]}], device=[0])
        node.poll_until(job_id, lambda job: job["state"] == "running")
        node.cancel(job_id)
        node.http.delete("/v1/tables/t").raise_for_status()
        node.http.delete(f"/v1/jobs/{job_id}")
        node.wait_until_empty()
