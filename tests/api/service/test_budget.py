"""The process stays within --host-memory, whatever its clients send or leave unread."""

import json
import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
from harness import BINARY, answer

from .support import (
    ENDLESS,
    QUICK,
    connect,
    eventually,
    head,
    host_bytes,
    metrics_of,
    npy,
    refused,
    start_blocker,
    start_job,
    state_of,
)

MIB = 1 << 20

# Its square has 160,001 entries, which take 1.2 GB as JSON.
STAR = "".join(f"hub {'x' * 3990}{leaf}\n" for leaf in range(400))
SQUARE = {"op": "mxm", "a": "star", "b": "star", "limit": 10**7}


def assert_size_is_under(daemon, measure, most):
    if re.search(b"__[at]san_init", BINARY.read_bytes()):
        pytest.skip("all else held, but a sanitizer's own memory hides the resident size")
    status = Path(f"/proc/{daemon.process.pid}/status").read_text()
    assert int(re.search(rf"{measure}:\s+(\d+)", status)[1]) << 10 < most


def assert_peak_is_under(daemon, most):
    assert_size_is_under(daemon, "VmHWM", most)


def test_a_reply_that_does_not_fit_is_refused_but_can_be_streamed(serve):
    daemon = serve("--host-memory", "16M")
    daemon.load("star", STAR, directed=False)
    refused(daemon.http.post("/v1/jobs", json=SQUARE), 507, "out_of_memory", "`limit`")
    streamed = daemon.http.post("/v1/jobs?format=csv", json=SQUARE | {"limit": 2500})
    assert len(streamed.content) > 16 * MIB
    assert_peak_is_under(daemon, 64 * MIB)


def test_writing_a_reply_honours_timeout_and_cancel(serve):
    daemon = serve("--host-memory", "2G")
    daemon.load("star", STAR, directed=False)
    timed_out = start_job(daemon, SQUARE, timeout=0.1)
    assert state_of(daemon, timed_out, wait=60) == "failed"
    assert answer(daemon.http.get(timed_out), 200)["error"]["code"] == "timeout"

    cancelled = start_job(daemon, SQUARE)
    eventually(lambda: host_bytes(daemon) > 20 * MIB)
    answer(daemon.http.delete(cancelled), 200)
    assert state_of(daemon, cancelled, wait=60) == "cancelled"
    eventually(lambda: host_bytes(daemon) < 10 * MIB)


def test_an_unread_reply_counts_until_its_client_leaves(serve):
    daemon = serve()
    daemon.load("star", STAR, directed=False)
    before = host_bytes(daemon)
    url = start_job(daemon, SQUARE, limit=2000)
    with connect(daemon, head("GET", url + "?wait=60")) as reader:
        assert reader.recv(12) == b"HTTP/1.1 200"
        assert daemon.http.delete(url).status_code == 204
        assert host_bytes(daemon) > before + 12 * MIB
    eventually(lambda: host_bytes(daemon) < before + 4 * MIB)


def test_unfinished_bodies_share_a_fixed_allowance(serve):
    daemon = serve("--host-memory", "16M")
    unfinished = head("POST", "/v1/jobs", f"Content-Length: {4 * MIB}") + b" " * (4 * MIB - 1)
    with ExitStack() as stack:
        for _ in range(30):
            stack.enter_context(connect(daemon, unfinished))
        answer(daemon.http.get("/healthz"), 200)
        assert_peak_is_under(daemon, 90 * MIB)


def test_waiting_jobs_count_their_json(serve):
    daemon = serve("--host-memory", "16M")
    start_blocker(daemon)
    before = host_bytes(daemon)
    # 64 KiB as text, and 1.3 MB as a tree.
    body = json.dumps(ENDLESS | {"vertices": [1] * 32_000}, separators=(",", ":"))
    replies = [daemon.http.post("/v1/jobs?wait=0", content=body) for _ in range(12)]
    waiting = [reply.headers["location"] for reply in replies if reply.status_code == 202]
    assert 4 <= len(waiting) <= 8
    refused(replies[-1], 507, "out_of_memory")
    for url in waiting * 2:
        daemon.http.delete(url).raise_for_status()
    assert host_bytes(daemon) < before + MIB / 10


def test_a_query_has_a_bounded_number_of_parameters(http):
    query = "&".join(f"p{number}" for number in range(65))
    refused(http.get(f"/v1/jobs?{query}"), 400, "bad_request", "64 parameters")


def reload_with_new_ids(daemon, count):
    """A patch would share the old ids."""
    daemon.load("star", STAR + "".join(f"hub v{number}\n" for number in range(count)), replace=True)


def test_results_that_hold_old_ids_give_way(serve):
    daemon = serve("--host-memory", "24M")
    current = daemon.job(**QUICK)["id"]
    daemon.load("star", STAR)
    ids = []
    for number in range(20):
        reload_with_new_ids(daemon, number + 1)
        ids.append(daemon.job(op="spmv", a="star", x=1)["id"])
    refused(daemon.http.get(f"/v1/jobs/{ids[0]}"), 404, "not_found")
    assert metrics_of(daemon)["kept_results"] > 5, "only as many go as must"
    for kept, values in [(current, [3, 4, 5]), (ids[-2], [419])]:
        assert answer(daemon.http.get(f"/v1/jobs/{kept}/result"), 200)["values"] == values


def test_a_result_that_is_being_paged_stays_though_its_ids_are_old(serve):
    daemon = serve("--host-memory", "24M")
    daemon.load("star", STAR)
    paged, unread = (daemon.job(op="copy", a="star", limit=0)["id"] for _ in range(2))
    for number in range(20):
        answer(daemon.http.get(f"/v1/jobs/{paged}/result?offset={number}&limit=1"), 200)
        reload_with_new_ids(daemon, number + 1)
        daemon.job(op="spmv", a="star", x=1)
    refused(daemon.http.get(f"/v1/jobs/{unread}"), 404, "not_found")
    hollow = b"[" + b"{}," * 200_000 + b"{}]"
    refused(daemon.http.post("/v1/jobs", content=hollow), 507, "out_of_memory")
    answer(daemon.http.get(f"/v1/jobs/{paged}/result?offset=20&limit=1"), 200)


def test_a_small_budget_leaves_malloc_no_freed_arrays_to_keep(serve):
    """Once it has freed a large array, malloc would put the smaller ones in its heap."""
    daemon = serve("--host-memory", "64M")
    large, small = (npy(np.arange(length)) for length in (1_000_000, 250_000))
    for _ in range(2):
        answer(daemon.http.put("/v1/vectors/large?replace=true", content=large), 201)
    assert daemon.http.delete("/v1/vectors/large").status_code == 204
    for number in range(24):
        answer(daemon.http.put(f"/v1/vectors/v{number}", content=small), 201)
    for number in range(22):
        assert daemon.http.delete(f"/v1/vectors/v{number}").status_code == 204
    assert_size_is_under(daemon, "VmRSS", host_bytes(daemon) + (2 + 15) * MIB)
