"""Tokens, TLS, browsers and --import-dir."""

import signal
import ssl
import subprocess

import httpx
import pytest
from harness import answer

from .support import QUICK, TRIANGLE, entries_of, eventually, npy, refused, run_to_exit, start_job

WRITE_TOKEN, READ_TOKEN = "write-3f9c0b7a", "read-81d2e6f4"

ROWS = "who,n\nann,1\n"
NAMES = {"vectors": "vector", "tables": "table"}

OPEN = {"/", "/console/{file}", "/healthz", "/readyz"}

# Written out, so that a new route fails the walk until someone has decided who may call it.
EXPORTS_BY_BODY = [
    ("POST", "/v1/graphs/{name}/entries"),
    ("POST", "/v1/vectors/{name}"),
    ("POST", "/v1/jobs/{id}/result"),
]
READER_MAY_CALL = {
    **dict.fromkeys(EXPORTS_BY_BODY, 200),
    ("POST", "/v1/jobs"): 200,
    ("POST", "/v1/explain"): 200,
    ("POST", "/v1/graphs/{name}/prefetch"): 200,
    ("POST", "/v1/vectors/{name}/prefetch"): 200,
    ("POST", "/v1/graphs/{name}/multiply"): 200,
}
WRITER_ALONE_MAY_CALL = {
    ("POST", "/v1/graphs"): 201,
    ("PUT", "/v1/graphs/{name}"): 201,
    ("PATCH", "/v1/graphs/{name}"): 200,
    ("POST", "/v1/graphs/{name}/edges"): 200,
    ("DELETE", "/v1/graphs/{name}"): 204,
    ("PUT", "/v1/vectors/{name}"): 201,
    ("DELETE", "/v1/vectors/{name}"): 204,
    ("POST", "/v1/tables"): 201,
    ("PUT", "/v1/tables/{name}"): 201,
    ("POST", "/v1/tables/{name}/rows"): 200,
    ("DELETE", "/v1/tables/{name}"): 204,
    ("DELETE", "/v1/jobs/{id}"): 204,
}
BODIES = {
    **{route: {"json": {}} for route in EXPORTS_BY_BODY},
    ("POST", "/v1/jobs"): {"json": QUICK},
    ("POST", "/v1/explain"): {"json": QUICK},
    ("POST", "/v1/graphs/{name}/multiply"): {"content": npy([1, 2, 3])},
    ("POST", "/v1/graphs"): {"json": {"name": "new", "edges": [[1, 2]]}},
    ("PUT", "/v1/graphs/{name}"): {"content": "1 2\n2 3\n", "params": {"replace": True}},
    ("POST", "/v1/graphs/{name}/edges"): {"content": "1 3\n"},
    ("PATCH", "/v1/graphs/{name}"): {"json": {"remove": [[1, 2]]}},
    ("PUT", "/v1/vectors/{name}"): {"json": [1], "params": {"replace": True}},
    ("POST", "/v1/tables"): {"json": {"name": "imported", "path": "rows.csv"}},
    ("PUT", "/v1/tables/{name}"): {"content": ROWS, "params": {"replace": True}},
    ("POST", "/v1/tables/{name}/rows"): {"content": ROWS},
}


def bearer(token):
    return {"authorization": f"Bearer {token}"}


@pytest.fixture
def guarded(serve, tmp_path):
    """A daemon with both kinds of token, whose client has the write token."""
    (tmp_path / "write").write_text(WRITE_TOKEN + "\n")
    (tmp_path / "read").write_text(READ_TOKEN + "\n")
    flags = ["--token-file", tmp_path / "write", "--read-token-file", tmp_path / "read"]
    (tmp_path / "files").mkdir()
    (tmp_path / "files" / "rows.csv").write_text(ROWS)
    return serve(*flags, "--import-dir", tmp_path / "files", headers=bearer(WRITE_TOKEN))


@pytest.fixture
def walk(contract):
    """Sends a request that would succeed to every route, with these headers for credentials."""

    def send_all(daemon, headers):
        daemon.job(**QUICK, store="vector", replace=True)
        answer(daemon.http.put("/v1/tables/table?replace=true", content=ROWS), 201)
        job_id = daemon.job(**QUICK)["id"]
        statuses = {}
        for route in sorted(contract.operations(), key=lambda route: route[0] == "DELETE"):
            name = next((NAMES[kind] for kind in NAMES if kind in route[1]), "triangle")
            url = route[1].format(name=name, id=job_id, file="main.js")
            request = daemon.http.build_request(route[0], url, **BODIES.get(route, {}))
            request.headers.pop("authorization", None)
            request.headers.update(headers)
            statuses[route] = daemon.http.send(request).status_code
        return statuses

    return send_all


def only_open_routes_answer(statuses, refusal):
    return statuses == {route: 200 if route[1] in OPEN else refusal for route in statuses}


@pytest.mark.parametrize(
    "headers",
    [
        {},
        bearer("wrong"),
        bearer(WRITE_TOKEN[:-1]),
        bearer(WRITE_TOKEN * 2),
        {"authorization": "Bearer"},
        {"authorization": f"Basic {WRITE_TOKEN}"},
    ],
    ids=["none", "wrong", "prefix", "repeated", "empty", "basic"],
)
def test_every_route_with_no_valid_token(guarded, walk, headers):
    assert only_open_routes_answer(walk(guarded, headers), 401)
    assert entries_of(guarded, "triangle") == TRIANGLE


def test_every_route_with_each_token(guarded, walk, contract):
    allowed = {route: 200 for route in contract.operations() if route[0] == "GET"} | READER_MAY_CALL
    assert walk(guarded, bearer(READ_TOKEN)) == allowed | dict.fromkeys(WRITER_ALONE_MAY_CALL, 403)
    assert entries_of(guarded, "triangle") == TRIANGLE
    assert walk(guarded, bearer(WRITE_TOKEN)) == allowed | WRITER_ALONE_MAY_CALL
    unguarded = {path for (_, path), op in contract.operations().items() if "security" in op}
    assert unguarded == OPEN


def test_a_stranger_learns_nothing_but_the_scheme(guarded):
    for url in ("/v1/graphs/triangle", "/v1/graphs/absent", "/absent"):
        response = guarded.http.get(url, headers=bearer("wrong"))
        refused(response, 401, "unauthorized")
        assert response.headers["www-authenticate"].startswith("Bearer")


def test_the_read_token_within_a_request(guarded):
    http, reader = guarded.http, bearer(READ_TOKEN)
    for field, value in [("store", "v"), ("priority", 1)]:
        response = http.post("/v1/jobs", json=QUICK | {field: value}, headers=reader)
        refused(response, 403, "forbidden", field)
    for pin in (True, False):
        response = http.post("/v1/graphs/triangle/prefetch", json={"pin": pin}, headers=reader)
        refused(response, 403, "forbidden", "pin")
    writers, own = start_job(guarded), start_job(guarded, headers=reader, priority=-1)
    refused(http.delete(writers, headers=reader), 403, "forbidden", "cancel")
    assert answer(http.delete(own, headers=reader), 200)["state"] == "cancelled"


def test_no_token_reaches_the_log_or_a_reply(guarded):
    replies = [
        guarded.http.get(url, headers=bearer(token)).text
        for token in (WRITE_TOKEN, READ_TOKEN, "mistyped-secret")
        for url in ("/metrics", f"/v1/graphs?access_token={token}")
    ]
    assert guarded.stop() == 0
    assert guarded.log.count(" request ") > len(replies)
    for token in (WRITE_TOKEN, READ_TOKEN, "mistyped-secret"):
        assert token not in guarded.log + "".join(replies)


def test_tokens_are_read_as_saved_and_again_on_sighup(guarded, tmp_path):
    def status(token):
        return guarded.http.get("/v1/graphs", headers=bearer(token)).status_code

    (tmp_path / "write").write_bytes(b"\xef\xbb\xbf# Two teams\r\n\r\n first \r\nsecond")
    guarded.process.send_signal(signal.SIGHUP)
    eventually(lambda: "read again" in guarded.log)
    assert [status(t) for t in ("first", "second", "# Two teams")] == [200, 200, 401]
    assert (status(WRITE_TOKEN), status(READ_TOKEN)) == (401, 200)

    (tmp_path / "write").write_text("")
    guarded.process.send_signal(signal.SIGHUP)
    eventually(lambda: "old tokens stand" in guarded.log)
    assert (status("first"), status("wrong")) == (200, 401)


def test_sighup_does_not_claim_to_have_reloaded_a_systemd_credential(serve, tmp_path):
    token = tmp_path / "token"
    token.write_text(WRITE_TOKEN)
    env = {"CREDENTIALS_DIRECTORY": tmp_path}
    daemon = serve("--token-file", token, env=env, headers=bearer(WRITE_TOKEN))
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: "SIGHUP" in daemon.log)
    assert "error SIGHUP" in daemon.log and "restart the service" in daemon.log


@pytest.mark.parametrize(
    ("contents", "mention"),
    [(None, "cannot read"), (b"\n# none\n", "no token"), ("token".encode("utf-16"), "UTF-8")],
)
def test_a_bad_token_file_stops_the_start(tmp_path, contents, mention):
    if contents is not None:
        (tmp_path / "token").write_bytes(contents)
    ended = run_to_exit("--token-file", tmp_path / "token")
    assert ended.returncode == 1
    assert mention in ended.stderr


@pytest.mark.parametrize("address", ["0.0.0.0:0", "[::]:0"])
def test_it_refuses_to_listen_beyond_loopback_with_no_token(address):
    ended = run_to_exit("--listen", address)
    assert ended.returncode == 1
    assert "--token-file" in ended.stderr and "--allow-anonymous" in ended.stderr


@pytest.mark.parametrize(
    ("flag", "warning"), [("allow-anonymous", "anyone"), ("token-file", "plain")]
)
def test_a_token_or_consent_gets_past_that_with_a_warning(tmp_path, flag, warning):
    (tmp_path / "true").write_text(WRITE_TOKEN)
    value = tmp_path / "true" if flag == "token-file" else "true"
    # The missing folder stops it after that check, and before it accepts any connection.
    ended = run_to_exit(
        "--listen", "0.0.0.0:0", f"--{flag}={value}", "--import-dir", tmp_path / "x"
    )
    assert warning in ended.stderr and "cannot use --import-dir" in ended.stderr


@pytest.mark.parametrize(
    "headers",
    [
        {"origin": "https://elsewhere.example"},
        {"origin": "null"},
        {"origin": "http://127.0.0.1:1"},
        {"host": "rebound.example", "origin": "http://rebound.example"},
        {"host": "localhost.rebound.example"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "image"},
        {"sec-fetch-site": "same-site", "sec-fetch-dest": "iframe"},
    ],
    ids=lambda headers: ",".join(headers.values()),
)
def test_every_route_from_another_origin(service, walk, headers):
    assert only_open_routes_answer(walk(service, headers), 403)
    assert entries_of(service, "triangle") == TRIANGLE


def test_its_own_pages_and_names_are_let_in(serve):
    daemon = serve("--allow-hosts", "graphs.example, other.example")
    for headers in [
        {"origin": daemon.url, "sec-fetch-site": "same-origin"},
        {"host": "LOCALHOST:7070", "origin": "http://localhost:7070"},
        {"host": "[::1]:7070"},
        {"host": "other.example:443"},
        {"sec-fetch-site": "cross-site", "sec-fetch-dest": "document"},
    ]:
        answer(daemon.http.get("/v1/graphs", headers=headers), 200)
    refused(daemon.http.get("/v1/graphs", headers={"host": "graphs.example.org"}), 403, "forbidden")


def test_tls(serve, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    command = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    command += " -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        [*command.split(), "-out", cert, "-keyout", key], check=True, capture_output=True
    )
    trust = ssl.create_default_context(cafile=cert)
    daemon = serve("--tls-cert", cert, "--tls-key", key, verify=trust)
    assert daemon.url.startswith("https://")
    assert daemon.result(**QUICK)["values"] == [3, 4, 5]

    # Larger than the pipes, so that the connection is suspended in both directions.
    path = "".join(f"{i},{i + 1}\n" for i in range(400_000))
    daemon.load("path", path)
    assert daemon.http.get("/v1/graphs/path/entries?format=csv").text == "source,target\n" + path
    with pytest.raises(httpx.TransportError):
        daemon.http.get(daemon.url.replace("https", "http") + "/healthz")

    ended = run_to_exit("--tls-cert", cert, "--tls-key", cert)
    assert ended.returncode == 1 and "matching pair" in ended.stderr


def test_a_path_stays_inside_the_import_directory(serve, tmp_path):
    root, outside = tmp_path / "import", tmp_path / "import-not"
    (root / "folder").mkdir(parents=True)
    outside.mkdir()
    for folder in (root / "folder", outside):
        (folder / "g.txt").write_text("1 2\n")
    (root / "inner").symlink_to(root / "folder" / "g.txt")
    (root / "outer").symlink_to(outside / "g.txt")
    (root / "door").symlink_to("../import-not")
    (root / "loop").symlink_to("loop")
    subprocess.run(["mkfifo", root / "fifo"], check=True)
    (tmp_path / "alias").symlink_to(root)
    http = serve("--import-dir", tmp_path / "alias").http

    def load(path):
        return http.post("/v1/graphs?replace=true", json={"name": "g", "path": str(path)})

    for path in ["folder/g.txt", "folder/../inner", root / "inner", tmp_path / "alias" / "inner"]:
        assert answer(load(path), 201)["edges"] == 1
    for path in ["outer", "door/g.txt", "door/absent", "../import-not/g.txt", outside / "g.txt"]:
        refused(load(path), 403, "forbidden", "outside")
    for path in ["../import-not/../import/inner", "../absent/../import/inner"]:
        refused(load(path), 403, "forbidden", "outside")
    for path in ["absent", "loop", "inner/x"]:
        refused(load(path), 404, "not_found", path)
    for path in ["", "folder", "fifo"]:
        refused(load(path), 422, "invalid", "regular file")
    refused(load("x/" * 3000), 400, "bad_field", "`path`")
