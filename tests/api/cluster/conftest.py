"""Fixtures for the tests of a daemon of several processes."""

import functools
import shutil

import pytest
from harness import BINARY, DEVICES, GPU_MEMORY, MEMORY, PROCESSES, Daemon


@pytest.fixture(scope="session")
def start_cluster():
    """`with start_cluster(*flags, processes=3) as daemon`. It distributes every graph."""
    if not shutil.which("mpirun") or not (BINARY.parent / "mpi" / "module.so").exists():
        pytest.skip("a cluster needs mpirun, and the module from `make mpi-module`")
    return functools.partial(Daemon, processes=PROCESSES or 2)


@pytest.fixture(scope="session")
def cluster(start_cluster):
    """One cluster for all of a worker's tests, of three processes unless the environment says."""
    flags = ["--devices", DEVICES, "--memory", MEMORY, "--gpu-memory", GPU_MEMORY]
    with start_cluster(*flags, processes=PROCESSES or 3) as shared:
        yield shared
