"""Fixtures for the API tests. docs/testing.md lists the environment variables."""

import itertools
import os
import zlib
from pathlib import Path

import pytest
from harness import BACKEND, DEVICES, GPU_MEMORY, MEMORY, PROCESSES, Daemon, is_stand_in
from parts import Cluster
from team import Team

RANKS = int(os.environ.get("SPARSED_TEST_RANKS", "0"))

# "k/n" keeps about one test in n, and always the same ones. k, from 0, says which.
SAMPLE = os.environ.get("SPARSED_TEST_SAMPLE", "")

_serials = itertools.count()


def pytest_configure():
    if BACKEND not in ("cpu", "gpu"):
        raise pytest.UsageError(f"SPARSED_TEST_BACKEND is {BACKEND!r}: it must be cpu or gpu")
    if MEMORY not in ("device", "unified"):
        raise pytest.UsageError(f"the memory mode is {MEMORY!r}: it must be device or unified")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Lets `-m backend` choose the tests that run on either back end."""
    if SAMPLE:
        kept, every = map(int, SAMPLE.split("/"))
        items[:] = [item for item in items if zlib.crc32(item.nodeid.encode()) % every == kept]
    for item in items:
        if "backend" in item.fixturenames:
            item.add_marker("backend")


def pytest_report_header():
    cluster = f", {PROCESSES} processes" if PROCESSES else ""
    return f"sparsed: back end {BACKEND}, devices {DEVICES}, {MEMORY} memory{cluster}"


@pytest.fixture(scope="session")
def daemon():
    """One daemon for all of a worker's tests. It must exit cleanly, so leaks fail the run."""
    kind = Cluster if PROCESSES else Daemon
    alone = kind("--devices", DEVICES, "--memory", MEMORY, "--gpu-memory", GPU_MEMORY)
    with Team(BACKEND, RANKS, "--gpu-memory", GPU_MEMORY) if RANKS else alone as shared:
        yield shared


@pytest.fixture(scope="session")
def backend(daemon):
    """The value for a job's `device`. With "gpu" and no GPU, every test that uses it fails."""
    daemon.load("backend-probe", "1 2\n")
    job = daemon.job(op="spmv", a="backend-probe", x=1, device=BACKEND)
    assert job["placement"]["backend"] == BACKEND, job["placement"]
    daemon.http.delete("/v1/graphs/backend-probe").raise_for_status()
    return BACKEND


@pytest.fixture
def compiling_backend(daemon, backend):
    """The back end, for a test that runs an expression over entries."""
    if backend == "gpu" and is_stand_in(daemon.binary):
        pytest.skip("the CUDA stand-in has no NVRTC")
    return backend


@pytest.fixture
def name():
    """A name that no graph or vector has, nor does any name that starts with it."""
    return f"t{next(_serials):05d}"


@pytest.fixture(scope="session")
def corpus():
    """The folder of public test files."""
    if not os.environ.get("SPARSED_CORPUS"):
        pytest.skip("SPARSED_CORPUS does not name a folder of public test files")
    path = Path(os.environ["SPARSED_CORPUS"]).resolve()
    assert path.is_dir(), f"SPARSED_CORPUS is {path}, which is not a folder"
    return path
