"""How the clients reach the daemon: forks, threads, proxies, TLS and refused uploads."""

import contextlib
import io
import multiprocessing
import os
import socket
import socketserver
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
import sparsed
from harness import PATIENCE, ROOT, Daemon

PROXY_VARIABLES = ("http_proxy", "https_proxy", "all_proxy")


def ask_for_own_number(graph, number):
    return {graph.spmv(number, reduce="scalar").value for _ in range(30)}


def test_forked_workers_get_their_own_answers(client):
    graph = client.from_edges("g", [(1, 2)])
    context = multiprocessing.get_context("fork")

    def work(number):
        assert ask_for_own_number(graph, number) == {number}

    workers = [context.Process(target=work, args=(number,)) for number in range(1, 5)]
    for worker in workers:
        worker.start()
    try:
        for worker in workers:
            worker.join(PATIENCE / 8)
        assert [worker.exitcode for worker in workers] == [0] * 4
    finally:
        for worker in workers:
            worker.kill()
    work(5)


def test_handles_go_to_a_pool_and_to_threads(client):
    graph = client.from_edges("g", [(1, 2)])
    with multiprocessing.get_context("fork").Pool(2) as pool:
        assert [result.to_dict() for result in pool.map(graph.spmv, [3, 4])] == [{1: 3}, {1: 4}]
    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(ask_for_own_number, [graph] * 4, range(4))
        assert list(answers) == [{number} for number in range(4)]


@contextlib.contextmanager
def serving(handler):
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        server.daemon_threads = True
        server.url = f"http://127.0.0.1:{server.server_address[1]}"
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.shutdown()


class Mock(socketserver.StreamRequestHandler):
    """Notes a request's head, and gives the server's `answer`."""

    def handle(self):
        head = b"".join(iter(lambda: self.rfile.readline().rstrip(b"\r\n") + b"\n", b"\n"))
        self.server.requests.append(head.decode())
        self.wfile.write(self.server.answer)


@pytest.fixture
def proxy(monkeypatch):
    """It forwards nothing. The environment names it for every scheme, with no exceptions."""
    with serving(Mock) as server:
        server.answer = b"HTTP/1.1 502 Mock\r\nContent-Length: 0\r\nConnection: close\r\n\r\n"
        for name in list(os.environ):
            if name.lower().endswith("_proxy"):
                monkeypatch.delenv(name)
        for name in PROXY_VARIABLES:
            monkeypatch.setenv(name, server.url)
        yield server


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost"])
def test_no_client_sends_a_loopback_request_to_a_proxy(guarded_daemon, proxy, environment, host):
    url = guarded_daemon.url.replace("127.0.0.1", host)
    settings = {name: value for name, value in environment.items() if "proxy" not in name.lower()}
    settings |= dict.fromkeys(PROXY_VARIABLES, proxy.url)
    settings |= {"SPARSED_URL": url, "SPARSED_TOKEN": guarded_daemon.token}
    statuses = [
        subprocess.run(command, env=settings, capture_output=True, check=False).returncode
        for command in (["sparsectl", "list"], [ROOT / "clients" / "curl" / "recommend.sh"])
    ]
    with sparsed.Client(url, token=guarded_daemon.token) as client:
        assert client.devices()
    assert (statuses, proxy.requests) == ([0, 0], [])


def test_the_proxy_is_chosen_by_the_hosts_spelling(proxy, monkeypatch):
    """Only the choice is made: nothing connects."""
    from sparsed._proxy import proxy_for

    def is_proxied(host):
        return proxy_for(urlsplit(f"http://{host}:1")) is not None

    local = ["LOCALHOST.", "a.localhost", "127.1", "127.8.9.1", "0.0.0.0", "[::1]", "[::]"]
    assert not any(map(is_proxied, [*local, "[::ffff:127.0.0.1]"]))
    assert all(map(is_proxied, ["localhost.invalid", "127.0.0.1.invalid", "192.0.2.1"]))
    monkeypatch.setenv("no_proxy", ".lab.invalid")
    assert not is_proxied("gpu.lab.invalid")
    monkeypatch.setenv("http_proxy", proxy.url.replace("http", "socks5"))
    with pytest.raises(ValueError, match="socks5"):
        is_proxied("gpu.invalid")


def test_another_machine_is_reached_through_the_proxy(daemon, proxy, monkeypatch):
    monkeypatch.setattr("sparsed._proxy.is_this_machine", lambda host: False)
    for name in PROXY_VARIABLES:
        monkeypatch.setenv(name, proxy.url.replace("//", "//ann:pass@"))
    address = daemon.url.removeprefix("http://")
    for scheme in ("http", "https"):
        with pytest.raises(sparsed.UnavailableError, match="502"):
            sparsed.Client(f"{scheme}://{address}", token="secret").graphs()
    plain, tunnel = proxy.requests
    assert plain.startswith(f"GET {daemon.url}/v1/graphs ")
    assert tunnel.startswith(f"CONNECT {address} ") and "secret" not in tunnel
    assert all("Proxy-Authorization: Basic YW5uOnBhc3M=" in head for head in proxy.requests)


def test_a_large_upload_is_refused_with_its_cause(client, guarded_daemon, large_file):
    client.from_edges("taken", [(1, 2)])
    with pytest.raises(sparsed.ConflictError, match="replace"):
        client.load("taken", large_file)
    with open(large_file, "rb") as stream:
        with pytest.raises(sparsed.InvalidRequestError, match="directd"):
            client.load("g", stream, directd=False)
        assert stream.tell() == 0
    with pytest.raises(sparsed.DeniedError):
        sparsed.Client(guarded_daemon.url).load("g", large_file)
    with (
        Daemon("--max-upload", "1M") as strict,
        pytest.raises(sparsed.InvalidRequestError, match="max-upload"),
    ):
        sparsed.Client(strict.url).load("g", large_file)


def test_a_stream_far_past_the_limit_is_refused_with_its_cause(environment):
    with Daemon("--max-upload", "1M") as strict:
        with subprocess.Popen(["yes", "1 2"], stdout=subprocess.PIPE) as endless:
            with pytest.raises(sparsed.InvalidRequestError, match="max-upload"):
                sparsed.Client(strict.url).load("g", endless.stdout)
            settings = environment | {"SPARSED_URL": strict.url}
            command = ["sparsectl", "load", "g", "-"]
            run = subprocess.run(
                command, stdin=endless.stdout, env=settings, capture_output=True, check=False
            )
        assert run.returncode == 1 and b"max-upload" in run.stderr
        assert sparsed.Client(strict.url).graphs() == []


def test_a_file_that_fails_midway_loads_nothing(client):
    class Failing(io.BytesIO):
        def read(self, size):
            return super().read(size) or os.read(-1, 1)

    with pytest.raises(OSError, match="Bad file descriptor"):
        client.load("g", Failing(b"1 2\n"))
    assert client.graphs() == []


@pytest.mark.parametrize(
    "framing", [b"Content-Length: 9\r\n\r\nid,", b"Transfer-Encoding: chunked\r\n\r\n3\r\nid,\r\n"]
)
def test_a_download_that_is_cut_off_is_not_saved(client, tmp_path, framing):
    graph = client.from_edges("g", [(1, 2)])
    with serving(Mock) as server:
        server.answer = b"HTTP/1.1 200 OK\r\n" + framing
        cut_off = sparsed.Client(server.url)._handle(graph.description)
        with pytest.raises(sparsed.UnavailableError, match="cut off"):
            cut_off.entries().save(tmp_path / "g.csv")
    assert not (tmp_path / "g.csv").exists()


def test_a_connection_is_kept_and_replaced_after_a_restart(monkeypatch):
    connections = []
    connect = socket.create_connection
    monkeypatch.setattr(
        socket, "create_connection", lambda *given: connections.append(1) or connect(*given)
    )
    with Daemon() as first, sparsed.Client(first.url) as client:
        assert client.from_edges("g", [(1, 2)]).spmv(1).to_numpy().tolist() == [1, 0]
        with pytest.raises(sparsed.NotFoundError):
            client.graph("h")
        assert len(client.graphs()) == len(connections) == 1
        assert first.stop() == 0
        with Daemon("--listen", first.url.removeprefix("http://")):
            assert client.graphs() == []


def test_https_trusts_the_given_certificate_alone(tmp_path, friends):
    certificate, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    request = "openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key]
    subprocess.run([*request.split(), *names], capture_output=True, check=True)
    with Daemon("--tls-cert", certificate, "--tls-key", key, verify=False) as secure:
        with pytest.raises(sparsed.UnavailableError, match="certificate"):
            sparsed.Client(secure.url).graphs()
        with sparsed.Client(secure.url, cacert=certificate) as client:
            graph = client.load("g", io.BytesIO(friends.read_bytes()))
            assert graph.spmv(1).to_numpy().tolist() == [2, 2, 1, 1, 0]
            with pytest.raises(sparsed.ConflictError):
                client.load("g", io.BytesIO(friends.read_bytes()))
