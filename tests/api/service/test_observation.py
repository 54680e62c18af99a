"""Metrics and the log, and users' text within them."""

import csv
import io
import json
import re
import subprocess
from types import SimpleNamespace

import httpx
import pytest
from harness import BINARY, LISTENING, ROOT, answer

from .support import QUICK, connect, eventually, head, metrics_of, read_to_end, refused, start_job

FORGED = 'x"\n2026-01-01T00:00:00.000Z info forged\x1b[2J\\'


def test_metrics_count_what_happened(serve):
    daemon = serve("--devices", "cpu")
    done = [daemon.job(**QUICK, device="cpu") for _ in range(3)]
    daemon.http.post("/v1/jobs", json=QUICK | {"x": [1], "device": "cpu"})
    cancelled = start_job(daemon, device="cpu")
    daemon.http.delete(cancelled)
    daemon.http.get(cancelled + "?wait=60")
    daemon.http.get("/v1/graphs/absent")
    moved = answer(daemon.http.post("/v1/graphs/triangle/prefetch"), 200)["prefetched"]

    metrics = metrics_of(daemon)
    expected = {
        'jobs_total{op="spmv",backend="cpu",state="done"}': 3,
        'jobs_total{op="spmv",backend="cpu",state="failed"}': 1,
        'jobs_total{op="pagerank",backend="cpu",state="cancelled"}': 1,
        'job_duration_seconds_bucket{op="spmv",backend="cpu",le="+Inf"}': 4,
        'job_queue_seconds_count{backend="cpu"}': 5,
        'http_requests_total{method="GET",route="/v1/graphs/{name}",status="404"}': 1,
        'prefetched_bytes_total{device="0"}': sum(moved.values()),
        "graphs": 1,
        "kept_results": 5,
    }
    assert {key: metrics[key] for key in expected} == expected
    assert metrics['resident_bytes{device="0"}'] >= sum(moved.values()) > 0
    seconds = sum(job["timing_ms"]["total"] for job in done) / 1000
    assert metrics['job_duration_seconds_sum{op="spmv",backend="cpu"}'] > seconds
    buckets = [v for key, v in metrics.items() if 'job_duration_seconds_bucket{op="spmv"' in key]
    assert buckets == sorted(buckets)


def test_evictions_are_counted(serve):
    daemon = serve("--devices", "cpu", "--gpu-memory", "1M")
    for name in ("first", "second"):
        daemon.create(name, generate={"kind": "grid2d", "width": 180})
        answer(daemon.http.post(f"/v1/graphs/{name}/prefetch"), 200)
    assert metrics_of(daemon)['evictions_total{device="0"}'] > 0


def test_every_metric_is_in_the_manual(http):
    page = (ROOT / "docs" / "operations.md").read_text()
    families = re.findall(r"^# TYPE sparsed_(\w+)", http.get("/metrics").text, re.M)
    assert len(families) > 15
    assert [name for name in families if f"`{name}`" not in page] == []


def test_one_line_a_request_and_a_job(serve):
    daemon = serve("--log-format", "json", triangle=False)
    loaded = daemon.http.put("/v1/graphs/triangle", content="1 2\n")
    ran = daemon.http.post("/v1/jobs", json=QUICK)
    missed = daemon.http.get("/v1/graphs/absent")
    assert daemon.stop() == 0
    lines = [json.loads(line) for line in daemon.log.splitlines()]
    requests = [line for line in lines if line["message"] == "request"]
    assert [(r["id"], r["method"], r["path"], r["status"], r["sent"]) for r in requests] == [
        (r.headers["x-request-id"], r.request.method, r.url.path, r.status_code, len(r.content))
        for r in (loaded, ran, missed)
    ]
    (job,) = [line for line in lines if line["message"] == "job"]
    assert job["id"] == requests[1]["job"] == ran.json()["id"]
    assert (job["op"], job["graph"], job["state"]) == ("spmv", "triangle", "done")


@pytest.fixture
def unheard():
    """A daemon whose log nobody has read since it started, and that has dropped some of it."""
    command = [BINARY, "--listen=127.0.0.1:0", "--devices=none"]
    with subprocess.Popen(command, env={}, stderr=subprocess.PIPE, text=True) as process:
        try:
            url = next(filter(None, map(LISTENING.search, process.stderr)))[1]
            with httpx.Client(base_url=url, trust_env=False, timeout=20) as http:
                daemon = SimpleNamespace(url=url, http=http, process=process)
                # Each of these bytes takes six in the log.
                noisy = head("GET", "/" + "\x01" * 250, "Connection: close")
                for _ in range(20):
                    for _ in range(200):
                        with connect(daemon, noisy) as connection:
                            connection.settimeout(20)
                            assert connection.recv(12) == b"HTTP/1.1 404"
                    if metrics_of(daemon).get("log_lines_dropped_total"):
                        break
                else:
                    pytest.fail("no line was dropped")
                yield daemon
        finally:
            process.kill()


def test_a_log_that_nobody_reads_holds_up_neither_requests_nor_the_exit(unheard):
    unheard.process.terminate()
    assert unheard.process.wait(20) == 0


def test_the_log_says_how_much_of_it_was_lost(unheard):
    dropped = metrics_of(unheard)["log_lines_dropped_total"]
    warning = next(line for line in unheard.process.stderr if " warning " in line)
    assert int(re.search(r"(\d+) lines were dropped", warning)[1]) >= dropped


def test_the_warning_level_leaves_out_requests_and_jobs(serve):
    daemon = serve("--log-level", "warning")
    daemon.job(**QUICK)
    assert daemon.stop() == 0
    assert not re.search(" (request|job) id=", daemon.log)


@pytest.mark.parametrize("log_format", ["text", "json"])
def test_users_text_forges_no_line_and_no_label(serve, log_format):
    daemon = serve("--log-format", log_format)
    job = {"op": "bfs", "graph": "triangle", "source": FORGED}
    refused(daemon.http.post("/v1/jobs", json=job), 422, "unknown_id")
    read_to_end(connect(daemon, head("forged\x1b", '/forged"=\x1b[2J\x9b', "Connection: close")))
    eventually(lambda: daemon.log.count("forged") == 3)
    assert not [key for key in metrics_of(daemon) if "forged" in key]
    assert not re.search("[\x1b\x9b]", daemon.log)
    for line in daemon.log.splitlines():
        assert json.loads(line) if log_format == "json" else not line.startswith("2026-01-01T00:")


def test_users_text_is_no_formula_in_csv(service, http, name):
    ids = ["+1+1", "-2+3", "=1+1", "@SUM(A1)", 'a,"b"']
    service.create(name, edges=[[vertex, vertex] for vertex in ids])

    def first_column(query):
        text = http.get(f"/v1/graphs/{name}/vertices?format=csv{query}").text
        return [row[0] for row in csv.reader(io.StringIO(text))][1:]

    assert first_column("") == ["'" + vertex for vertex in ids[:4]] + ids[4:]
    assert first_column("&verbatim=true") == ids
