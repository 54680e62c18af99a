"""Starts a real daemon and talks to it over HTTP."""

import functools
import os
import re
import shlex
import signal
import subprocess
import threading
import time
from pathlib import Path

import httpx
import psutil

from tests.api.launcher import Launcher

ROOT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("SPARSED_BINARY", ROOT / "build" / "sparsed")).resolve()

# A command to start the daemon under, such as compute-sanitizer with its flags.
WRAPPER = shlex.split(os.environ.get("SPARSED_TEST_WRAPPER", ""))
PATIENCE = 600 if WRAPPER else 120  # Seconds to wait for a start, an answer or an exit.

BACKEND = os.environ.get("SPARSED_TEST_BACKEND", "cpu")
DEVICES = os.environ.get("SPARSED_TEST_DEVICES", "0" if BACKEND == "gpu" else "none")
GPU_MEMORY = os.environ.get("SPARSED_TEST_GPU_MEMORY", "4G")
MEMORY = os.environ.get("SPARSED_TEST_MEMORY", "device")

# Above 0, every daemon is a cluster of so many processes, and distributes every graph that it can.
PROCESSES = int(os.environ.get("SPARSED_TEST_PROCESSES", "0"))

LISTENING = re.compile(r"listening on (https?://[^\s\"]+:\d+)")


def answer(response, *statuses):
    """The JSON of a response that must have one of these statuses."""
    request = response.request
    assert response.status_code in statuses, (
        f"{request.method} {request.url} gave {response.status_code}: {response.text[:2000]}"
    )
    return response.json()


@functools.cache
def is_stand_in(binary):
    """Whether the daemon was built on the stand-in for the CUDA runtime, and so sees no card."""
    return b"CUDA_SIM_DEVICES" in binary.read_bytes()


class Daemon:
    """`with Daemon(*flags) as daemon` serves on a free port, and must exit cleanly at the end.

    It uses the CPU alone unless the flags name `--devices`. `env` adds to its environment, and
    other keywords go to the httpx client. A test that kills the daemon itself waits for
    `daemon.process`, and then the exit status is that test's business.

    With `processes` it is a cluster, and `daemon.process` is its mpirun.
    """

    ranks = 1  # How many devices share each job: see team.py.

    def __init__(self, *flags, env=None, binary=BINARY, processes=PROCESSES, **client_options):
        self.processes = processes
        self.launcher = Launcher(processes) if processes else None
        self.binary = binary
        self.flags = [str(flag) for flag in flags]
        self._env = env or {}
        self._client_options = {"timeout": PATIENCE, "trust_env": False, **client_options}
        self._lines = []
        self._started = threading.Event()
        self.url = None

    def __enter__(self):
        self._check_memory_mode()
        self.process = subprocess.Popen(
            self._command(),
            env=self._environment(),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            errors="replace",
        )
        self._reader = threading.Thread(target=self._read_log, daemon=True)
        self._reader.start()
        self._started.wait(PATIENCE)
        if self.url is None:
            self._kill()
            raise RuntimeError(f"the daemon did not start:\n{self.log}")
        self.http = httpx.Client(base_url=self.url, **self._client_options)
        return self

    def __exit__(self, error_type, error, traceback):
        self.http.close()
        if self.process.returncode is not None:
            self._kill()
            return
        status = self.stop()
        if error is not None:
            print(f"The daemon's log ends:\n{self.log[-4000:]}")
        else:
            assert status == 0, f"the daemon exited with {status}:\n{self.log[-8000:]}"

    @property
    def log(self):
        """All that the daemon has written so far."""
        return "".join(self._lines)

    def stop(self):
        """Sends SIGTERM and returns the exit status."""
        self._signal(signal.SIGTERM)
        try:
            self.process.wait(PATIENCE)
        finally:
            self._kill()
        return self.process.returncode

    def load(self, name, data, **options):
        """Uploads a file, given as text, bytes or a Path, and returns the description."""
        content = data.read_bytes() if isinstance(data, Path) else data
        return answer(self.http.put(f"/v1/graphs/{name}", content=content, params=options), 201)

    def create(self, name, **fields):
        """Makes a graph from `generate`, `edges` or `path`, and returns the description."""
        return answer(self.http.post("/v1/graphs", json={"name": name, **fields}), 201)

    def job(self, **fields):
        """Runs a job to its end and returns the whole record."""
        job = answer(self.http.post("/v1/jobs", json=fields), 200, 202)
        while job["state"] in ("queued", "running"):
            job = answer(self.http.get(f"/v1/jobs/{job['id']}", params={"wait": 30}), 200, 202)
        assert job["state"] == "done", f"{fields} ended as {job}"
        return job

    def result(self, **fields):
        """Runs a job and returns its `result`."""
        return self.job(**fields)["result"]

    def member(self, rank):
        """One of a cluster's processes, as psutil has it."""
        return self.launcher.members(self.process)[rank]

    def settle(self):
        """Waits until no device has work, such as a plan being built in the background."""
        deadline = time.monotonic() + PATIENCE
        while any(
            device["queued"] or device["running"]
            for device in answer(self.http.get("/v1/devices"), 200)["devices"]
        ):
            assert time.monotonic() < deadline, "the devices stayed busy"
            time.sleep(0.005)

    def _asks_for_unified_memory(self):
        words = [*self.flags, self._env.get("SPARSED_MEMORY", "")]
        return any(word.lower().removeprefix("--memory=") == "unified" for word in words)

    def _check_memory_mode(self):
        """A card may be shared, so it gets managed memory only when the user has said so."""
        assert (
            not self._asks_for_unified_memory() or MEMORY == "unified" or is_stand_in(self.binary)
        ), "only `make gpu-test MEMORY=unified` may start a real build with --memory unified"

    def _command(self):
        command = [*WRAPPER, str(self.binary), *self.flags]
        defaults = {"--listen": "127.0.0.1:0", "--devices": "none"}
        if self.launcher:
            command = [*self.launcher.command(), *command, "--cluster"]
            defaults["--distribute"] = "all"
        named = {flag.partition("=")[0] for flag in self.flags}
        for flag, value in defaults.items():
            if flag not in named and f"SPARSED_{flag[2:].upper()}" not in self._env:
                command += [flag, value]
        return command

    def _environment(self):
        # The developer's own SPARSED_DATA_DIR, say, must not reach a daemon under test.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("SPARSED_")}
        inherited["CUDA_SIM_FORBID_MANAGED"] = "0" if self._asks_for_unified_memory() else "1"
        return inherited | {name: str(value) for name, value in self._env.items()}

    def _read_log(self):
        with self.process.stdout as lines:
            for line in lines:
                self._lines.append(line)
                if self.url is None and (match := LISTENING.search(line)):
                    self.url = match[1]
                    self._started.set()
        self._started.set()

    def _signal(self, number):
        """A wrapper would die of the signal instead of passing it on, so it goes to the daemon."""
        if self.launcher and self.launcher.signal_leader(self.process, number):
            return
        if WRAPPER and self.process.poll() is None:
            for child in psutil.Process(self.process.pid).children(recursive=True):
                if Path(child.exe()) == BINARY:
                    child.send_signal(number)
                    return
        self.process.send_signal(number)

    def _kill(self):
        if self.launcher:
            self.launcher.end(self.process)
        self._signal(signal.SIGKILL)
        self.process.wait()
        self._reader.join(5)
