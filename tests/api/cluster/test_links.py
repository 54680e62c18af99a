"""What the processes' data travels by: NCCL, MPI through the hosts, and MPI over a network."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from harness import BINARY, MEMORY, PATIENCE, ROOT, answer, is_stand_in
from launcher import HOSTS

HERE = Path(__file__).parent
SPOKES = 1000
MAY_NOT_MAKE_NAMESPACES = 77


def placement_on_cards(daemon):
    daemon.create("wheel", generate={"kind": "wheel", "spokes": SPOKES})
    for _ in range(2):
        job = daemon.job(op="spmv", a="wheel", x=1, device="gpu", limit=SPOKES + 1)
        assert job["result"]["values"] == [SPOKES] + [3] * SPOKES
    assert job["placement"]["backend"] == "gpu"
    return job["placement"]


@pytest.fixture
def on_card(start_cluster, backend):
    if backend != "gpu":
        pytest.skip("it needs a GPU, or the CUDA stand-in")
    flags = ["--devices", "0", "--memory", MEMORY, "--gpu-memory", "2G"]
    return lambda **env: start_cluster(*flags, env=env)


@pytest.mark.simulated
def test_cards_talk_by_nccl(on_card):
    stand_in = {"LD_LIBRARY_PATH": BINARY.parent} if is_stand_in(BINARY) else {}
    with on_card(**stand_in) as daemon:
        placement = placement_on_cards(daemon)
        assert placement["collectives"] == "nccl", placement
        devices = answer(daemon.http.get("/v1/devices"), 200)["devices"]
        assert [device["node"] for device in devices] == list(range(daemon.processes))
        assert HOSTS or sum(device["budget"] for device in devices) <= 2 << 30


@pytest.mark.simulated
def test_without_nccl_data_goes_through_the_hosts(on_card, tmp_path):
    (tmp_path / "libnccl.so.2").write_text("This is no library.\n" * 9)
    folders = filter(None, [str(tmp_path), os.environ.get("LD_LIBRARY_PATH")])
    with on_card(LD_LIBRARY_PATH=":".join(folders)) as daemon:
        placement = placement_on_cards(daemon)
        assert placement["collectives"] == "mpi"
        assert "could not be loaded" in placement["collectives_reason"]


@pytest.mark.simulated
@pytest.mark.skipif(not is_stand_in(BINARY), reason="it needs the daemon of `make sim`")
def test_a_machines_cards_are_dealt_out(start_cluster):
    with start_cluster("--devices", "all", env={"CUDA_SIM_DEVICES": 3}, processes=2) as daemon:
        devices = answer(daemon.http.get("/v1/devices"), 200)["devices"]
        assert [(card["node"], card["ordinal"]) for card in devices] == [(0, 0), (0, 2), (1, 1)]


@pytest.mark.skipif(bool(HOSTS), reason="this run is in network namespaces already")
@pytest.mark.usefixtures("start_cluster")
def test_in_network_namespaces():
    tests = ["test_every_process_takes_part", "test_another_job_gathers_the_graph"]
    command = [
        HERE / "namespaces.sh",
        "3",
        sys.executable,
        "-m",
        "pytest",
        "-q",
        "-pno:cacheprovider",
    ]
    command += [f"{HERE}/test_jobs.py::{test}" for test in tests]
    env = {name: value for name, value in os.environ.items() if name != "SPARSED_TEST_SAMPLE"}
    ended = subprocess.run(
        command, cwd=ROOT, env=env, capture_output=True, text=True, timeout=PATIENCE, check=False
    )
    if ended.returncode == MAY_NOT_MAKE_NAMESPACES:
        pytest.skip(f"network namespaces may not be made here: {ended.stderr.strip()}")
    assert ended.returncode == 0 and "2 passed" in ended.stdout, ended.stdout + ended.stderr
