"""Flags, starting, stopping, and a GPU that fails."""

import json
import os
import signal
import subprocess
from urllib.parse import urlsplit

import pytest
from harness import BINARY, PATIENCE, answer

from .support import (
    ENDLESS,
    QUICK,
    TRIANGLE,
    connect,
    entries_of,
    eventually,
    head,
    metrics_of,
    preloading,
    read_to_end,
    refused,
    run_to_exit,
    start_running_job,
    whole_request,
)

needs_stand_in = pytest.mark.skipif(
    BINARY.parent.name != "sim", reason="only the CUDA stand-in fails on request: make sim-test"
)


@pytest.mark.parametrize(
    ("flags", "mention"),
    [
        (["--nonesuch"], "--nonesuch is not a flag"),
        (["graph.txt"], "graph.txt is not a flag"),
        (["--data-dir"], "--data-dir needs a value"),
        (["--listen", "7070"], "HOST:PORT"),
        (["--listen", "localhost:70700"], "HOST:PORT"),
        (["--devices", "0,,1"], "--devices"),
        (["--memory", "pinned"], "auto, device or unified"),
        (["--host-memory", "20 gigs"], "512M"),
        (["--max-queue", "-1"], "--max-queue"),
        (["--idle-timeout", "nan"], "--idle-timeout"),
        (["--tls-cert", "cert.pem"], "--tls-key"),
    ],
)
def test_a_bad_flag_is_named(flags, mention):
    ended = run_to_exit(*flags)
    assert ended.returncode == 2
    assert mention in ended.stderr


def test_a_flag_beats_its_variable(serve):
    env = {"SPARSED_THREADS": 3, "SPARSED_HOST_MEMORY": "1G", "SPARSED_DATA_DIR": ""}
    devices = answer(serve("--host-memory", "1.5GiB", env=env).http.get("/v1/devices"), 200)
    assert (devices["threads"], devices["host"]["budget"]) == (3, 3 << 29)
    assert "SPARSED_THREADS must be" in run_to_exit(env={"SPARSED_THREADS": "all"}).stderr


def test_the_probes_and_the_console(service, http):
    version = run_to_exit("--version").stdout.split()[1]
    assert answer(http.get("/healthz?from=probe"), 200) == {"status": "ok", "version": version}
    assert answer(http.get("/readyz"), 200)["status"] == "ready"
    page = http.get("/")
    assert "/main.js" in page.text
    assert "frame-ancestors 'none'" in page.headers["content-security-policy"]
    assert "memory only" in service.log


def test_a_taken_port_is_named(service):
    address = urlsplit(service.url).netloc
    ended = run_to_exit("--listen", address)
    assert ended.returncode == 1
    assert address in ended.stderr and "in use" in ended.stderr


def test_sigterm_admits_nothing_new_and_lets_work_finish(serve, tmp_path):
    daemon = serve("--drain-timeout", 1000, "--data-dir", tmp_path)
    asking = head("PUT", "/v1/graphs/late", "Content-Length: 6", "Expect: 100-continue")
    upload = connect(daemon, asking)
    assert upload.recv(100).startswith(b"HTTP/1.1 100")
    daemon.process.terminate()
    eventually(lambda: daemon.http.get("/readyz").status_code == 503)

    for response in [
        daemon.http.post("/v1/jobs", json=QUICK),
        daemon.http.put("/v1/graphs/new", content="1 2\n"),
        daemon.http.delete("/v1/graphs/triangle"),
    ]:
        refused(response, 503, "shutting_down")
        assert "retry-after" in response.headers
    answer(daemon.http.get("/healthz"), 200)
    assert entries_of(daemon, "triangle") == TRIANGLE

    upload.sendall(b"1 2 3\n")
    assert read_to_end(upload).startswith(b"HTTP/1.1 201")
    assert daemon.process.wait(PATIENCE) == 0
    assert entries_of(serve("--data-dir", tmp_path, triangle=False), "late") == [[1, 2, 3]]


def test_work_past_the_drain_is_cancelled_and_told_to_retry(serve):
    daemon = serve("--drain-timeout", 0.1)
    running, queued = (
        connect(daemon, whole_request("POST", "/v1/jobs?wait=3600", json.dumps(ENDLESS)))
        for _ in range(2)
    )
    stalled = connect(daemon, head("PUT", "/v1/graphs/g", "Content-Length: 99"))
    eventually(lambda: metrics_of(daemon)["unfinished_jobs"] == 2)
    assert daemon.stop() == 0
    for reply in map(read_to_end, (running, queued)):
        assert reply.startswith(b"HTTP/1.1 503") and b'"shutting_down"' in reply
    assert read_to_end(stalled) == b""
    eventually(lambda: daemon.log.endswith("stopped\n"))


def test_sigterm_during_the_start_is_a_clean_stop(tmp_path):
    os.mkfifo(tmp_path / "token")
    command = [BINARY, "--listen=127.0.0.1:0", "--devices=none", "--token-file", tmp_path / "token"]
    with subprocess.Popen(command, env={}) as starting, open(tmp_path / "token", "w"):
        starting.terminate()
        assert starting.wait(PATIENCE) == 0


@pytest.mark.parametrize("env", [{}, {"EARLY_THREAD": 1}], ids=["handler", "thread"])
def test_a_library_does_not_take_sigterm_away(serve, tmp_path, env):
    daemon = serve(env=preloading("signals.c", tmp_path) | env)
    answer(daemon.http.get("/v1/graphs"), 200)
    assert daemon.stop() == 0
    assert "SIGTERM: admitting no more work" in daemon.log


def test_a_second_signal_ends_the_drain(serve):
    daemon = serve("--drain-timeout", 1000)
    start_running_job(daemon)
    daemon.process.send_signal(signal.SIGINT)
    eventually(lambda: "SIGINT" in daemon.log)
    assert daemon.stop() == 0


@pytest.mark.simulated
@needs_stand_in
def test_a_gpu_that_fails_at_start_is_said_loudly(serve):
    broken = {"CUDA_SIM_FAIL_LAUNCH": "1"}
    named = run_to_exit("--devices", "0", env=broken)
    assert named.returncode == 1 and "CUDA error 700" in named.stderr

    daemon = serve("--devices", "all", env=broken)
    assert "PRESENT BUT UNUSABLE" in daemon.log and "CUDA error 700" in daemon.log
    assert daemon.job(**QUICK)["placement"]["backend"] == "cpu"
    answer(daemon.http.get("/readyz"), 200)


@pytest.mark.simulated
@needs_stand_in
@pytest.mark.parametrize("number", [226, 810, 911])
def test_other_errors_that_only_a_restart_cures(serve, number):
    broken = {"CUDA_SIM_FAIL_LAUNCH": 3000, "CUDA_SIM_FAIL_WITH": number}
    daemon = serve("--devices", "0", "--memory", "device", env=broken)
    response = daemon.http.post("/v1/jobs?wait=600", json=ENDLESS | {"device": "gpu"})
    refused(response, 500, "device_fault", f"CUDA error {number}")
    refused(daemon.http.get("/readyz"), 503, "shutting_down", "device 0")
    assert daemon.process.wait(PATIENCE) == 1


@pytest.mark.simulated
@needs_stand_in
def test_a_poisoned_gpu_fails_its_jobs_and_ends_the_process(serve, tmp_path):
    flags = ["--devices", "0", "--memory", "device", "--data-dir", tmp_path]
    daemon = serve(*flags, env={"CUDA_SIM_FAIL_LAUNCH": 3000})
    response = daemon.http.post("/v1/jobs?wait=600", json=ENDLESS | {"device": "gpu"})
    refused(response, 500, "device_fault", "CUDA error 700")
    refused(daemon.http.get("/readyz"), 503, "shutting_down", "device 0")
    refused(daemon.http.post("/v1/jobs", json=QUICK), 503, "shutting_down")
    assert daemon.process.wait(PATIENCE) == 1
    eventually(lambda: "only a restart cures" in daemon.log)

    restarted = serve(*flags, triangle=False)
    assert restarted.result(**QUICK, device="gpu")["values"] == [3, 4, 5]
