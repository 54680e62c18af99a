"""The Slurm script, under a one-machine Slurm of the test's own. `make slurm-test` runs it."""

import contextlib
import os
import re
import socket
import subprocess
import time

import httpx
import psutil
import pytest
from harness import BINARY, LISTENING, PATIENCE, ROOT, answer

SETTINGS = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
SlurmUser=root
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
TmpFS={folder}
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SlurmdParameters=config_overrides
CommunicationParameters=NoInAddrAny
NodeName={host} NodeAddr=127.0.0.1 CPUs=2 RealMemory=1000
PartitionName=all Nodes=ALL Default=YES
"""

TOKEN = "secret-0123456789abcdef"


def eventually(find):
    deadline = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < deadline
        time.sleep(0.2)
    return found


def free_ports(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [server.getsockname()[1] for server in servers]


@contextlib.contextmanager
def serving(*command, env):
    with subprocess.Popen(command, env=env) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def slurm(run, tmp_path):
    """Runs one of Slurm's commands against the test's controller."""
    networks = [name for name, state in psutil.net_if_stats().items() if state.isup]
    assert networks == ["lo"], "run this through `make slurm-test`, which leaves only loopback"
    host = socket.gethostname().partition(".")[0]
    settings = tmp_path / "slurm.conf"
    settings.write_text(SETTINGS.format(host=host, ports=free_ports(2), folder=tmp_path))
    (tmp_path / "state").mkdir()
    env = {"SLURM_CONF": str(settings), "PATH": f"{BINARY.parent}:{os.environ['PATH']}"}

    def command(*words):
        return run(*words, **env)

    run("mungekey", "--create", "--keyfile=munge.key")
    files = {"key-file": "key", "socket": "socket", "pid-file": "pid", "seed-file": "seed"}
    munge = [f"--{flag}={tmp_path}/munge.{suffix}" for flag, suffix in files.items()]
    with serving("munged", "--foreground", "--force", *munge, env=env):
        eventually((tmp_path / "munge.socket").exists)
        with serving("slurmctld", "-D", env=env), serving("slurmd", "-D", env=env):
            eventually(lambda: command("sinfo", "--noheader", "--format=%t") == "idle\n")
            try:
                yield command
            finally:
                command("scancel", "--name=sparsed")
                eventually(lambda: command("squeue", "--noheader") == "")


def submit(slurm, *flags):
    """Two processes on the one node, which has no GPU."""
    options = ["--nodes=1", "--ntasks-per-node=2", "--gpus-per-node=0", "--output=log"]
    script = ROOT / "deploy/slurm/sparsed.sbatch"
    return slurm("sbatch", "--parsable", *options, script, "--devices=none", *flags).strip()


def exit_status(slurm, job):
    eventually(lambda: slurm("squeue", "--noheader") == "")
    return int(re.search(r" ExitCode=(\d+)", slurm("scontrol", "show", "job", job))[1])


def process_of(slurm, job, rank):
    """The job's one process with this rank, in its current step."""
    listed = [line.split() for line in slurm("scontrol", "listpids", job).splitlines()[1:]]
    (pid,) = [int(row[0]) for row in listed if row[2].isdigit() and row[-1] == str(rank)]
    return psutil.Process(pid)


def test_the_script_serves_a_distributed_graph_through_a_crash(slurm, tmp_path):
    (tmp_path / "token").write_text(TOKEN)
    log = tmp_path / "log"
    log.touch()
    job = submit(slurm, "--listen=127.0.0.1:0", "--token-file=token", "--data-dir=graphs")

    def connect(start):
        (url,) = eventually(lambda: LISTENING.findall(log.read_text())[start:])
        headers = {"Authorization": f"Bearer {TOKEN}"}
        return httpx.Client(base_url=url, headers=headers, trust_env=False, timeout=PATIENCE)

    def check_degrees(http):
        eventually(lambda: http.get("/readyz").is_success)
        done = answer(http.post("/v1/jobs", json={"op": "spmv", "a": "g", "x": 1}), 200)
        assert (done["result"]["values"], done["placement"]["nodes"]) == ([2, 2, 3, 1], 2)

    with connect(0) as http:
        eventually(lambda: http.get("/readyz").is_success)
        options = {"directed": False, "distributed": True}
        loaded = http.put("/v1/graphs/g", content="1 2\n2 3\n1 3\n3 4\n", params=options)
        assert answer(loaded, 201)["distributed"]
        check_degrees(http)

    process_of(slurm, job, rank=1).kill()
    with connect(1) as http:
        check_degrees(http)

    slurm("scancel", "--signal=TERM", job)
    assert exit_status(slurm, job) == 0, log.read_text()


def test_the_script_gives_up_on_a_daemon_that_cannot_start(slurm, tmp_path):
    job = submit(slurm, "--listen=127.0.0.1:0", "--no-such-flag")
    assert exit_status(slurm, job) == 1
    log = (tmp_path / "log").read_text()
    assert "--no-such-flag" in log
    assert re.findall(r"Start (\d) of 5 ended with status [1-9]", log) == list("12345")
