"""HTTP itself: uploads, streams, and clients that are slow, silent or gone."""

import json
import select
import socket

import pytest
from harness import answer

from .support import (
    ENDLESS,
    QUICK,
    TRIANGLE,
    connect,
    entries_of,
    eventually,
    head,
    metrics_of,
    read_to_end,
    refused,
    whole_request,
)

# More than the daemon's pipes and the system's socket buffers hold.
MANY_LINES = b"1 2 3\n" * 1_500_000
LARGE = {"kind": "grid2d", "width": 700}


def others_have_left(daemon):
    return metrics_of(daemon)["connections"] == 1


def test_a_chunked_upload_and_a_large_json_body(service, http, name):
    pieces = (MANY_LINES[start : start + 70_001] for start in range(0, len(MANY_LINES), 70_001))
    answer(http.put(f"/v1/graphs/{name}?duplicates=sum", content=pieces), 201)
    assert entries_of(service, name) == [[1, 2, 4_500_000]]
    padded = json.dumps(QUICK) + " " * 5_000_000
    assert answer(http.post("/v1/jobs", content=padded), 200)["result"]["values"] == [3, 4, 5]


def test_a_client_that_is_still_sending_gets_its_error(http, name):
    refused(http.put("/v1/graphs/triangle", content=MANY_LINES), 409, "conflict")
    broken = b"1 2 3\n2 3 4\n3 4 5\n5\n" + MANY_LINES
    refused(http.put(f"/v1/graphs/{name}", content=broken), 400, "bad_file", "line 4")


def test_a_client_that_asks_first_is_refused_before_it_sends(service, name):
    def first_reply(target):
        asking = head("PUT", target, "Content-Length: 1000000", "Expect: 100-continue")
        with connect(service, asking) as connection:
            return connection.recv(12)

    assert first_reply("/v1/graphs/triangle") == b"HTTP/1.1 409"
    assert first_reply(f"/v1/graphs/{name}?directed=perhaps") == b"HTTP/1.1 400"
    assert first_reply(f"/v1/graphs/{name}") == b"HTTP/1.1 100"


@pytest.mark.parametrize("lines", [1, 1_500_000])
@pytest.mark.parametrize("chunked", [False, True])
def test_an_upload_that_is_cut_off_changes_nothing(serve, lines, chunked):
    daemon = serve("--idle-timeout", 1000)
    used = metrics_of(daemon)['resident_bytes{device="host"}']
    body = MANY_LINES[: 6 * lines]
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body) + 6}"
    body = b"%x\r\n%s\r\n" % (len(body), body) if chunked else body
    connect(daemon, head("PUT", "/v1/graphs/triangle?replace=true", framing) + body).close()
    eventually(lambda: "status=499" in daemon.log)
    eventually(lambda: metrics_of(daemon)['resident_bytes{device="host"}'] == used)
    assert entries_of(daemon, "triangle") == TRIANGLE


def test_head_gives_the_status_alone(service, http, name):
    service.create(name, generate={"kind": "grid2d", "width": 200})
    for url in ("/healthz", f"/v1/graphs/{name}/entries", "/v1/graphs/triangle/entries"):
        reply = read_to_end(connect(service, head("HEAD", url, "Connection: close")))
        assert reply.startswith(b"HTTP/1.1 200")
        assert reply.partition(b"\r\n\r\n")[2] == b""
    assert http.head("/v1/graphs/absent").status_code == 404


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (head("POST", "/v1/jobs", "Content-Length: many"), b"400"),
        (head("POST", "/v1/jobs", "Transfer-Encoding: chunked") + b"zz\r\n\r\n", b"400"),
        (head("GET", "/" + "x" * 200_000), b"414"),
        (head("GET", "/", "Filler: " + "x" * 200_000), b"431"),
    ],
    ids=["length", "chunk", "url", "header"],
)
def test_what_is_not_http_is_turned_away(service, http, sent, status):
    assert read_to_end(connect(service, sent))[9:12] == status
    answer(http.get("/healthz"), 200)


def test_a_target_may_be_a_whole_url(service):
    def reply_to(target):
        return read_to_end(connect(service, head("GET", target, "Connection: close")))

    exported = reply_to("http://localhost:7070/v1/graphs/triangle/entries?format=csv&top=1")
    assert exported.startswith(b"HTTP/1.1 200") and exported.endswith(b"3,1,5\n")
    assert b"/main.js" in reply_to("HTTPS://[::1]")
    assert reply_to("http://rebound.example/v1/graphs")[9:12] == b"403", "it overrules Host"
    assert reply_to("http:///v1/graphs")[9:12] == b"400"
    assert reply_to("http://localhost:secret@rebound.example/v1/graphs")[9:12] == b"400"
    eventually(lambda: "path=/v1/graphs status=400" in service.log)
    assert "secret" not in service.log


def test_silent_clients_are_dropped(serve):
    daemon = serve("--idle-timeout", 0.3, triangle=False)
    silent = [
        connect(daemon),
        connect(daemon, b"GET /healthz HTT"),
        connect(daemon, head("GET", "/healthz")),
        connect(daemon, head("PUT", "/v1/graphs/g", "Content-Length: 99") + b"1 2\n"),
    ]
    assert [read_to_end(each)[:12] for each in silent] == [b"", b"", b"HTTP/1.1 200", b""]


@pytest.mark.parametrize(
    "opening",
    [b"GET /healthz HTTP/1.1\r\nSlow: ", head("PUT", "/v1/graphs/g", "Content-Length: 9999")],
    ids=["headers", "body"],
)
def test_a_client_that_trickles_is_dropped(serve, opening):
    with connect(serve("--idle-timeout", 0.3, triangle=False), opening) as connection:
        for _ in range(1000):
            if select.select([connection], [], [], 0.03)[0]:
                break
            connection.send(b"1")
        else:
            pytest.fail("it was never dropped")


def test_waiting_for_a_job_is_not_idleness(serve):
    daemon = serve("--idle-timeout", 0.5)
    asking = whole_request("POST", "/v1/jobs?wait=1.2", json.dumps(ENDLESS))
    reply = read_to_end(connect(daemon, asking))
    assert reply.startswith(b"HTTP/1.1 202")
    assert json.loads(reply.partition(b"\r\n\r\n")[2])["timing_ms"]["total"] > 1100


def test_a_waiting_client_that_leaves_frees_its_connection(serve):
    daemon = serve()
    with connect(daemon, whole_request("POST", "/v1/jobs?wait=3600", json.dumps(ENDLESS))):
        eventually(lambda: metrics_of(daemon)["unfinished_jobs"] == 1)
    eventually(lambda: others_have_left(daemon))


def test_a_reader_that_leaves_or_stalls_frees_the_graph(serve):
    daemon = serve("--idle-timeout", 0.4)
    used = metrics_of(daemon)['resident_bytes{device="host"}']
    daemon.create("large", generate=LARGE)
    leaving, stalled = (connect(daemon, head("GET", "/v1/graphs/large/entries")) for _ in range(2))
    assert leaving.recv(12) == stalled.recv(12) == b"HTTP/1.1 200"
    leaving.close()
    assert daemon.http.delete("/v1/graphs/large").status_code == 204
    eventually(lambda: metrics_of(daemon)['resident_bytes{device="host"}'] == used)
    assert not read_to_end(stalled).endswith(b"\r\n0\r\n\r\n"), "it must not look complete"


@pytest.mark.parametrize("limit", [1, 3])
def test_a_connection_past_the_limit_waits_for_a_place(serve, limit):
    daemon = serve("--max-connections", limit, triangle=False)
    admitted = [connect(daemon, head("GET", "/healthz")) for _ in range(limit)]
    assert [each.recv(1000)[:12] for each in admitted] == [b"HTTP/1.1 200"] * limit
    waiting = connect(daemon, head("GET", "/healthz", "Connection: close"))
    assert not select.select([waiting], [], [], 0.1)[0]
    admitted[0].shutdown(socket.SHUT_RDWR)
    waiting.settimeout(20)  # Less than the others' idle timeout.
    assert read_to_end(waiting).startswith(b"HTTP/1.1 200")
    for each in admitted:
        each.close()
