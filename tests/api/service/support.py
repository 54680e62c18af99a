"""What the service's tests share."""

import io
import os
import socket
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from urllib.parse import urlsplit

import numpy as np
from harness import BINARY, PATIENCE, ROOT, answer

TRIANGLE = [[1, 2, 3], [2, 3, 4], [3, 1, 5]]

# Runs until it is cancelled. Every daemon that `serve` starts has this graph.
ENDLESS = {"op": "pagerank", "graph": "triangle", "iterations": 10**9}
QUICK = {"op": "spmv", "a": "triangle", "x": 1}


def refused(response, status, code, *mentions):
    """The problem JSON of a response that must be this error, and mention these words."""
    problem = answer(response, status)
    assert response.headers["content-type"] == "application/problem+json"
    assert (problem["status"], problem["code"]) == (status, code), problem
    for words in mentions:
        assert words in problem["detail"], problem
    return problem


def eventually(condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)
    return value


def start_job(daemon, job=ENDLESS, headers=None, **fields):
    """The URL of a job that was not waited for."""
    response = daemon.http.post("/v1/jobs?wait=0", json=job | fields, headers=headers)
    return f"/v1/jobs/{answer(response, 200, 202)['id']}"


def state_of(daemon, url, wait=0):
    return answer(daemon.http.get(url, params={"wait": wait}), 200)["state"]


def start_running_job(daemon, **fields):
    url = start_job(daemon, **fields)
    eventually(lambda: state_of(daemon, url) == "running")
    return url


def start_blocker(daemon, **fields):
    """A job that gives its team's other long jobs no turn, since it outranks them."""
    return start_running_job(daemon, priority=100, **fields)


def entries_of(daemon, name):
    entries = answer(daemon.http.get(f"/v1/graphs/{name}/entries"), 200)
    return [list(e) for e in zip(entries["rows"], entries["cols"], entries["values"], strict=True)]


def metrics_of(daemon):
    """Each sample, by its name and labels as written, less the prefix."""
    lines = daemon.http.get("/metrics").raise_for_status().text.splitlines()
    samples = (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))
    return {key.removeprefix("sparsed_"): float(value) for key, value in samples}


def host_bytes(daemon):
    return metrics_of(daemon)['resident_bytes{device="host"}']


def run_to_exit(*flags, env=None):
    """A daemon that must end by itself."""
    command = [BINARY, "--devices", "none", "--listen", "127.0.0.1:0", *map(str, flags)]
    return subprocess.run(
        command, env=env or {}, capture_output=True, text=True, timeout=PATIENCE, check=False
    )


def manuals_backup(data, backups):
    """The command that docs/operations.md gives, for these directories."""
    page = (ROOT / "docs" / "operations.md").read_text()
    recipe = page.partition("## Backing up")[2].split("```")[1].removeprefix("text")
    recipe = recipe.replace("/var/lib/sparsed", str(data))
    return ["sh", "-ec", recipe.replace("/backup/sparsed", str(backups))]


def preloading(source, folder):
    """Builds a C file of this folder, and returns the environment that preloads it."""
    library = (folder / source).with_suffix(".so")
    # With tail calls, LeakSanitizer still sees which allocations are the dynamic loader's own.
    command = ["cc", "-O2", "-shared", "-fPIC", "-o", library, Path(__file__).with_name(source)]
    subprocess.run([*command, "-ldl"], check=True)
    sanitizer = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
    return {"LD_PRELOAD": library, "ASAN_OPTIONS": sanitizer}


def head(method, target, *headers):
    lines = [f"{method} {target} HTTP/1.1", "Host: localhost", *headers]
    return ("\r\n".join(lines) + "\r\n\r\n").encode()


def whole_request(method, target, body):
    return head(method, target, f"Content-Length: {len(body)}", "Connection: close") + body.encode()


def connect(daemon, sending=b""):
    """A bare socket, for what an HTTP client would not do."""
    address = urlsplit(daemon.url)
    connection = socket.create_connection((address.hostname, address.port), PATIENCE)
    connection.sendall(sending)
    return connection


def read_to_end(connection):
    received = bytearray()
    with connection, suppress(ConnectionResetError):
        while piece := connection.recv(1 << 20):
            received += piece
    return bytes(received)


def npy(values, dtype=None):
    file = io.BytesIO()
    np.save(file, np.asarray(values, dtype))
    return file.getvalue()


def array_of(response):
    assert response.status_code == 200, response.text
    return np.load(io.BytesIO(response.content))
