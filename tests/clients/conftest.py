"""Fixtures for the tests of the clients. `make client-test` installs the Python package first."""

import os
from pathlib import Path

import pytest
import sparsed
from harness import BINARY, Daemon

PAST_WHAT_IS_DISCARDED = 300 << 20


@pytest.fixture(scope="session")
def environment():
    """For a user's shell: the built programs on the PATH, and no setting of the developer's own."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("SPARSED_")}
    return kept | {"PATH": f"{BINARY.parent}:{kept['PATH']}", "no_proxy": "*", "LC_ALL": "C.UTF-8"}


@pytest.fixture
def daemon():
    """Each test has its own, since many list what the daemon holds."""
    with Daemon("--devices", "cpu", verify=False) as started:
        yield started


@pytest.fixture
def client(daemon):
    with sparsed.Client(daemon.url) as connected:
        yield connected


@pytest.fixture
def guarded_daemon(tmp_path):
    """Needs the token in its `token` attribute."""
    (tmp_path / "token").write_text("secret-0123456789abcdef\n")
    with Daemon("--token-file", tmp_path / "token", verify=False) as started:
        started.token = "secret-0123456789abcdef"
        yield started


@pytest.fixture
def friends(tmp_path):
    """Two triangles that share an edge, and a tail."""
    path = tmp_path / "friends.csv"
    path.write_text("source,target\nann,bob\nann,cat\nbob,cat\nbob,dan\ncat,dan\ndan,eve\n")
    return path


@pytest.fixture
def large_file(tmp_path):
    """Takes no room: all but its first lines are a hole."""
    path = tmp_path / "large.csv"
    path.write_text("%%MatrixMarket matrix coordinate real general\n2 2 1\n9 9 1\n")
    os.truncate(path, PAST_WHAT_IS_DISCARDED)
    return path


@pytest.fixture
def endless_job(daemon):
    """The fields of a job that runs until it is cancelled."""
    daemon.create("mesh", generate={"kind": "grid2d", "width": 30})
    return {"op": "pagerank", "graph": "mesh", "iterations": 2_000_000_000}


@pytest.fixture
def corpus():
    if not os.environ.get("SPARSED_CORPUS"):
        pytest.skip("SPARSED_CORPUS does not name a folder of public test files")
    return Path(os.environ["SPARSED_CORPUS"]).resolve()
