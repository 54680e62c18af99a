"""One client's slowness, absence or haste costs the others nothing."""

import json
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.parse import urlsplit

import psutil
import pytest
from harness import PATIENCE, answer

from .support import (
    QUICK,
    connect,
    eventually,
    head,
    host_bytes,
    metrics_of,
    npy,
    read_to_end,
    refused,
    start_job,
    state_of,
    whole_request,
)

MIB = 1 << 20
WHEEL = {"kind": "wheel", "spokes": 50_000}
LONG_VECTOR = npy(range(300_000))
DEGREES = {"op": "spmv", "a": "wheel", "x": 1}


def connect_narrowly(daemon, sending):
    """With small segments and a small window, so that the system buffers little of the reply."""
    address = urlsplit(daemon.url)
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)
    connection.settimeout(PATIENCE)
    connection.connect((address.hostname, address.port))
    connection.sendall(sending)
    return connection


def leave_exports_unread(stack, daemon, vector, count, *headers):
    export = head("GET", f"/v1/vectors/{vector}?format=npy", *headers)
    readers = (stack.enter_context(connect_narrowly(daemon, export)) for _ in range(count))
    assert {reader.recv(12) for reader in readers} == {b"HTTP/1.1 200"}


def test_unread_exports_hold_up_only_other_long_exports(serve):
    daemon = serve()
    answer(daemon.http.put("/v1/vectors/long", content=LONG_VECTOR), 201)
    with ExitStack() as stack:
        leave_exports_unread(stack, daemon, "long", 256)
        answer(daemon.http.patch("/v1/graphs/triangle", json={"add": [[1, 3, 1]]}), 200)
        assert answer(daemon.http.get("/v1/graphs/triangle/entries"), 200)["count"] == 4
        assert daemon.http.delete("/v1/graphs/triangle").status_code == 204
        copied = daemon.http.post("/v1/jobs?format=npy", json={"op": "copy", "a": "long"})
        assert len(copied.content) > 2_000_000
        refused(daemon.http.get("/v1/vectors/long"), 429, "queue_full", "long exports")
    eventually(lambda: daemon.http.get("/v1/vectors/long?format=npy").is_success)


def test_a_teams_unread_exports_leave_room_for_the_others(serve, tmp_path):
    teams = [{"name": name, "prefix": name, "tokens": [name]} for name in ("a", "b")]
    (tmp_path / "teams").write_text(json.dumps(teams))
    daemon = serve("--teams-file", tmp_path / "teams", triangle=False)

    def export_as(team):
        daemon.http.headers["authorization"] = f"Bearer {team}"
        answer(daemon.http.put(f"/v1/vectors/{team}?replace=true", content=LONG_VECTOR), 201)
        return daemon.http.get(f"/v1/vectors/{team}?format=npy")

    assert export_as("a").is_success
    eventually(lambda: "method=GET" in daemon.log)
    with ExitStack() as stack:
        leave_exports_unread(stack, daemon, "a", 128, "Authorization: Bearer a")
        refused(export_as("a"), 429, "queue_full", "a team")
        assert export_as("b").is_success


def test_stalled_uploads_take_little_of_the_budget_and_give_way(serve):
    daemon = serve("--host-memory", "128M", "--threads", 2, "--idle-timeout", 1000)
    lines = b"1 %s\n" % (b"2" * 997) * 4500
    opening = head("PUT", "/v1/graphs/stalled", f"Content-Length: {2 * len(lines)}")
    with ExitStack() as stack, ThreadPoolExecutor(4) as pool:
        for stalled in pool.map(lambda _: connect(daemon, opening + lines), range(4)):
            stack.enter_context(stalled)
        assert daemon.load("steady", lines)["entries"] == 1
        assert answer(daemon.http.get("/v1/devices"), 200)["host"]["peak"] < 32 * MIB
        eventually(lambda: daemon.log.count("status=499") >= 2)


def test_an_array_that_stalls_gives_its_memory_to_a_retry(serve):
    daemon = serve("--host-memory", "32M", "--idle-timeout", 1000)
    x = npy([[0.0] * 1_000_000] * 3)
    opening = head("POST", "/v1/graphs/triangle/multiply", f"Content-Length: {len(x)}")
    wheel = {"name": "wheel", "generate": WHEEL | {"spokes": 200_000}}
    with connect(daemon, opening + x[:200]):
        eventually(lambda: host_bytes(daemon) > 20 * MIB)
        refused(daemon.http.post("/v1/graphs", json=wheel), 507, "out_of_memory")
        eventually(lambda: daemon.http.post("/v1/graphs", json=wheel).is_success)


def test_a_patch_whose_client_has_left_takes_no_turn(faulty, tmp_path):
    patch = whole_request("PATCH", "/v1/graphs/triangle", "{}")
    (tmp_path / "syncs").touch()
    (tmp_path / "endless-sync").touch()
    first = connect(faulty, patch)
    eventually((tmp_path / "syncs").read_text)
    daemon_process = psutil.Process(faulty.process.pid)
    threads = daemon_process.num_threads()
    abandoned = [connect(faulty, patch) for _ in range(20)]
    eventually(lambda: daemon_process.num_threads() > threads + 15)
    for each in abandoned:
        each.close()
    eventually(lambda: daemon_process.num_threads() < threads + 5)
    (tmp_path / "endless-sync").unlink()
    assert read_to_end(first).startswith(b"HTTP/1.1 200")
    assert answer(faulty.http.get("/v1/graphs/triangle"), 200)["version"] == 2


@pytest.mark.parametrize("faulty", [["--devices", "cpu"]], indirect=True)
def test_a_store_leaves_its_device_before_the_hosts_work(faulty, tmp_path):
    """That work spells out the labels as int64, and here it is stuck."""
    assert faulty.create("wheel", generate=WHEEL | {"spokes": 12_344})["rows"] == 12_345
    (tmp_path / "endless-array").touch()
    url = start_job(faulty, {"op": "components", "graph": "wheel"}, device=[0], store="labels")
    faulty.settle()
    assert state_of(faulty, url, wait=0.1) == "running"
    (tmp_path / "endless-array").unlink()
    assert state_of(faulty, url, wait=60) == "done"
    assert len(set(answer(faulty.http.get("/v1/vectors/labels"), 200)["values"])) == 1


@pytest.mark.parametrize("is_streamed", [True, False], ids=["export", "inline"])
def test_a_slow_but_steady_reader_is_not_cut_off(serve, is_streamed):
    daemon = serve("--idle-timeout", 0.4)
    daemon.load("star", "".join(f"hub {'x' * 3990}{leaf}\n" for leaf in range(2000)))
    job = daemon.job(op="copy", a="star", limit=2000)
    url = f"/v1/jobs/{job['id']}" + ("/result" if is_streamed else "")
    reader = connect(daemon, head("GET", url, "Connection: close"))
    for _ in range(24):
        reader.recv(20_000, socket.MSG_WAITALL)
        time.sleep(0.05)
    assert b'"truncated":false}' in read_to_end(reader)[-100:]


def test_others_jobs_do_not_push_out_a_result_that_is_being_paged(serve):
    daemon = serve("--max-results", 2)
    url = f"/v1/jobs/{daemon.job(**QUICK)['id']}/result"
    for offset, value in enumerate([3, 4, 5]):
        assert answer(daemon.http.get(f"{url}?offset={offset}&limit=1"), 200)["values"] == [value]
        for _ in range(4):
            daemon.job(**QUICK)


def test_others_jobs_do_not_push_out_a_result_before_it_can_be_fetched(serve):
    daemon = serve("--max-results", 2, "--max-result-memory", "200K")
    daemon.create("wheel", generate=WHEEL)
    large = [daemon.job(**DEGREES)["id"] for _ in range(2)]
    polled = start_job(daemon)
    blocked = start_job(daemon, timeout=0.05)
    eventually(lambda: metrics_of(daemon)["unfinished_jobs"] == 1)
    for _ in range(6):
        daemon.job(**QUICK)
    assert (state_of(daemon, blocked), state_of(daemon, polled)) == ("failed", "running")
    for each in large:
        assert daemon.http.get(f"/v1/jobs/{each}/result?format=npy").status_code == 200
    daemon.job(**QUICK)
    eventually(lambda: metrics_of(daemon)["kept_results"] <= 2)


def test_results_are_spared_only_for_a_while(serve):
    daemon = serve("--max-result-memory", "200K", "--idle-timeout", 0.3)
    daemon.create("wheel", generate=WHEEL)
    daemon.job(**DEGREES)
    daemon.job(**QUICK)
    eventually(lambda: metrics_of(daemon)["kept_results"] == 1)


def test_spared_results_are_few_and_give_way_to_work(serve):
    daemon = serve("--host-memory", "12M", "--max-result-memory", "200K")
    daemon.create("wheel", generate=WHEEL)
    ids = [daemon.job(**DEGREES)["id"] for _ in range(8)]
    eventually(lambda: metrics_of(daemon)["kept_results"] == 4)
    hollow = b"[" + b"{}," * 70_000 + b"{}]"
    refused(daemon.http.post("/v1/jobs", content=hollow), 507, "out_of_memory")
    assert [job["id"] for job in answer(daemon.http.get("/v1/jobs"), 200)["jobs"]] == ids[-1:]
