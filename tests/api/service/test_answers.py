"""Requests that mean what they appear to."""

import signal

import pytest
from harness import answer

from .support import QUICK, connect, eventually, refused

HUGE = 10**20


@pytest.mark.parametrize(("order", "ids"), [("desc", [1, 3, 2, 0]), ("asc", [0, 2, 1, 3])])
def test_order_alone_sorts(service, http, name, order, ids):
    job = service.job(op="copy", a=[1, 9, 5, 9], order=order, store=name)
    assert (job["result"]["ids"], job["result"]["truncated"]) == (ids, False)
    for url in (f"/v1/jobs/{job['id']}/result", f"/v1/vectors/{name}"):
        page = http.get(url, params={"order": order, "offset": 1, "limit": 2})
        assert answer(page, 200)["ids"] == ids[1:3]


@pytest.mark.parametrize(
    ("selection", "shown"),
    [
        ({"top": 5000}, 5000),
        ({"top": 5000, "limit": 7}, 7),
        ({"vertices": list(range(3000))}, 3000),
        ({"order": "asc"}, 1000),
        ({}, 1000),
    ],
)
def test_the_default_limit_shows_what_was_asked_for(service, selection, shown):
    assert len(service.result(op="copy", a=list(range(6000)), **selection)["ids"]) == shown


@pytest.mark.parametrize("huge", [HUGE, str(HUGE)])
def test_an_integer_beyond_64_bits_is_a_value_or_an_id(service, http, name, huge):
    assert service.result(**QUICK | {"x": huge})["values"] == [3e20, 4e20, 5e20]
    assert service.result(op="copy", a=[huge, 0.5, -HUGE])["values"] == [1e20, 0.5, -1e20]
    assert service.result(op="copy", a={"graph": "triangle", "select": {"lt": huge}})["count"] == 3
    awkward = f'\\" {HUGE} \\'
    service.create(name, edges=[[awkward, huge, huge], [HUGE + 1, huge, 1]])
    entries = answer(http.get(f"/v1/graphs/{name}/entries"), 200)
    assert (entries["rows"], entries["cols"]) == ([str(HUGE + 1), awkward], [str(HUGE)] * 2)
    assert entries["values"] == [1, 1e20]
    refused(http.put(f"/v1/vectors/{name}v?type=int64", json=[huge]), 422, "invalid", "int64")


def test_a_large_integer_in_a_string_stays_exact(service):
    assert service.result(op="copy", a=[str(2**53 + 1)])["values"] == [2**53 + 1]


def read_all(connection):
    with connection:
        return b"".join(iter(lambda: connection.recv(1 << 20), b""))


EXPORT = b"GET /v1/graphs/grid/entries?format=csv HTTP/1.0\r\n\r\n"


@pytest.mark.parametrize("cause", ["stop", "crash", "silence"])
def test_an_http_1_0_export_that_is_cut_off_does_not_look_whole(serve, cause):
    daemon = serve("--idle-timeout", 0.4 if cause == "silence" else 60)
    daemon.create("grid", generate={"kind": "grid2d", "width": 700})
    connection = connect(daemon, EXPORT)
    assert b" 200 " in connection.recv(100)
    if cause == "silence":
        eventually(lambda: "/entries" in daemon.log)
    else:
        daemon.process.send_signal(signal.SIGTERM if cause == "stop" else signal.SIGKILL)
        daemon.process.wait()
    with pytest.raises(ConnectionResetError):
        read_all(connection)


def test_an_http_1_0_export_that_is_whole_ends_cleanly(service, http):
    service.create("grid", generate={"kind": "grid2d", "width": 300})
    body = read_all(connect(service, EXPORT)).partition(b"\r\n\r\n")[2]
    assert body == http.get("/v1/graphs/grid/entries?format=csv").content
