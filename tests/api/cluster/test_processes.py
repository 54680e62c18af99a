"""Starting and stopping a cluster, sharing a machine, and losing a process."""

import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest
from harness import BINARY, PATIENCE, answer
from launcher import HOSTS
from service.support import ENDLESS, TRIANGLE, eventually, refused, start_running_job

on_one_machine = pytest.mark.skipif(bool(HOSTS), reason="the processes pass for several machines")


def nodes_of(daemon):
    return answer(daemon.http.get("/v1/devices"), 200)["nodes"]


def test_the_command_line_shows_every_process(start_cluster):
    with start_cluster("--devices", "cpu", processes=2) as daemon:
        shown = subprocess.check_output(
            [BINARY.parent / "sparsectl", "devices"], env={"SPARSED_URL": daemon.url}, text=True
        )
    rows = [line.split("\t") for line in shown.splitlines()]
    assert [(row[0], row[-1]) for row in rows] == [
        ("DEVICE", "NODE"),
        *((device, node) for device in ("cpu", "0") for node in "01"),
    ]


def test_a_missing_module_is_named(tmp_path):
    alone = shutil.copy(BINARY, tmp_path)
    ended = subprocess.run(
        [alone, "--cluster", "--listen", "127.0.0.1:0"],
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=False,
    )
    assert ended.returncode == 1
    assert "make mpi-module" in ended.stderr and "mpi/module.so" in ended.stderr


def test_each_process_is_a_node(cluster):
    ranks = range(cluster.processes)
    listed = [(node["node"], node["pid"]) for node in nodes_of(cluster)]
    assert listed == [(rank, cluster.member(rank).pid) for rank in ranks]


@on_one_machine
def test_the_processes_share_the_machine(cluster):
    nodes = nodes_of(cluster)
    assert sum(node["budget"] for node in nodes) < psutil.virtual_memory().total
    assert sum(node["threads"] for node in nodes) <= max(len(os.sched_getaffinity(0)), len(nodes))


@on_one_machine
@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="one core is all that there is")
@pytest.mark.parametrize("options", [[], ["--bind-to", "hwthread"]])
def test_only_a_binding_that_was_asked_for_stands(start_cluster, options):
    daemon = start_cluster(processes=1)
    daemon.launcher.options += options
    with daemon:
        cores = daemon.member(0).cpu_affinity()
        assert len(cores) == (1 if options else len(os.sched_getaffinity(0)))


def test_an_idle_process_sleeps(cluster):
    members = [cluster.member(rank) for rank in range(cluster.processes)]
    before = [sum(member.cpu_times()[:2]) for member in members]
    time.sleep(1)
    used = [sum(m.cpu_times()[:2]) - start for m, start in zip(members, before, strict=True)]
    assert max(used) < 0.2


def test_a_signal_to_a_follower_stops_all_cleanly(start_cluster):
    with start_cluster("--drain-timeout", 0.1) as daemon:
        daemon.create("triangle", edges=TRIANGLE)
        start_running_job(daemon)
        daemon.member(1).terminate()
        assert daemon.process.wait(PATIENCE) == 0


@on_one_machine
def test_a_signal_to_mpirun_stops_all_cleanly(start_cluster):
    with start_cluster() as daemon:
        daemon.create("triangle", edges=TRIANGLE)
        members = [daemon.member(rank) for rank in range(daemon.processes)]
        daemon.process.terminate()
        daemon.process.wait(PATIENCE)
        assert not psutil.wait_procs(members, PATIENCE)[1]
    assert daemon.log.count("info stopped") == daemon.processes, daemon.log


def test_a_follower_that_cannot_start_ends_the_daemon(start_cluster):
    daemon = start_cluster()
    daemon.launcher.follower_flags = ["--devices", "99"]
    with pytest.raises(RuntimeError, match=r"names GPU 99.* process=1"), daemon:
        pass
    assert daemon.process.returncode != 0


def test_a_process_that_dies_ends_the_daemon(start_cluster):
    with start_cluster() as daemon:
        daemon.create("triangle", edges=TRIANGLE)
        start_running_job(daemon)
        leader = daemon.member(0)
        daemon.member(1).kill()
        assert daemon.process.wait(PATIENCE) != 0
        assert not psutil.wait_procs([leader], PATIENCE)[1]


def test_a_follower_that_hangs_fails_the_job_and_ends_the_daemon(start_cluster):
    with start_cluster("--cluster-timeout", 3) as daemon:
        daemon.create("triangle", edges=TRIANGLE)
        daemon.member(1).send_signal(signal.SIGSTOP)
        response = daemon.http.post("/v1/jobs", json=ENDLESS)
        refused(response, 503, "shutting_down", "process 1", "--cluster-timeout")
        assert daemon.process.wait(PATIENCE) != 0


def test_a_leader_that_hangs_ends_the_daemon(start_cluster):
    with start_cluster("--cluster-timeout", 3) as daemon:
        daemon.member(0).send_signal(signal.SIGSTOP)
        assert daemon.process.wait(PATIENCE) != 0
        eventually(lambda: "process 0" in daemon.log)
