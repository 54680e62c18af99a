"""Builds and starts the CPU image without a container engine: each stage is a Debian root, and each
of the Dockerfile's steps runs in it under chroot. `make image-test` makes the first root."""

import json
import os
import shlex
import shutil
import socket
import subprocess
from pathlib import Path

import psutil
import pytest
import yaml
from harness import ROOT, Daemon

# In a mount namespace of its own, so that no mount outlives the command.
ENTER = """root=$1 user=$2 folder=$3; shift 3
mount -t proc proc "$root/proc"
exec chroot --userspec="$user" "$root" env --chdir="$folder" "$@"
"""


TOKEN = "secret-0123456789abcdef"


class Stage:
    def __init__(self, root):
        subprocess.run(["cp", "-a", os.environ["SPARSED_BASE_ROOT"], root], check=True)
        self.root = root
        self.settings = {"USER": "0:0", "WORKDIR": "/", "ENV": ""}

    def command(self, *words):
        """Settings of the form NAME=VALUE may stand before the program."""
        place = [self.root, self.settings["USER"], self.settings["WORKDIR"]]
        environment = ["-i", "PATH=/usr/sbin:/usr/bin", *shlex.split(self.settings["ENV"])]
        return ["unshare", "--mount", "sh", "-ec", ENTER, "sh", *place, *environment, *words]

    def run(self, *words, **options):
        return subprocess.run(self.command(*words), check=True, **options)

    def path(self, inside):
        return self.root / Path(self.settings["WORKDIR"], inside).relative_to("/")


def steps():
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ")
    return [line.split(maxsplit=1) for line in text.splitlines() if line and line[0] != "#"]


def copy_context(folder):
    """The ignore file leaves out everything, and then lets some paths in."""
    everything, *exceptions = (ROOT / "deploy/Dockerfile.dockerignore").read_text().split()
    assert everything == "*"
    folder.mkdir(exist_ok=True)
    paths = [exception.removeprefix("!") for exception in exceptions]
    subprocess.run(["cp", "-r", "--parents", *paths, folder], cwd=ROOT, check=True)


def build(target, folder):
    stages, stage = {}, None
    for instruction, rest in steps():
        words = rest.split()
        if instruction == "FROM":
            if target in stages:
                break
            assert words[0].startswith("debian:12")
            stage = stages[words[-1]] = Stage(folder / words[-1])
        elif instruction == "RUN":
            stage.run("sh", "-c", rest)
        elif instruction == "WORKDIR":
            stage.path(rest).mkdir(exist_ok=True)
            stage.settings[instruction] = rest
        elif instruction == "COPY" and words[0] == ".":
            copy_context(stage.path(words[1]))
        elif instruction == "COPY" and not words[0].startswith("--from="):
            shutil.copy(ROOT / words[0], stage.path(words[1]))
        elif instruction == "COPY":
            (file,) = stages[words[0].removeprefix("--from=")].root.glob(words[1].lstrip("/"))
            shutil.copy(file, stage.path(words[2]))
        elif stage:
            stage.settings[instruction] = rest
    return stage


class Container(Daemon):
    """The image's entry point, on a free loopback port in place of the one to publish."""

    def __init__(self, image, *settings):
        super().__init__()
        entry_point = json.loads(image.settings["ENTRYPOINT"])
        self._words = image.command("SPARSED_LISTEN=127.0.0.1:0", *settings, *entry_point)

    def _command(self):
        return self._words


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    folder = tmp_path_factory.mktemp("image")
    yield build("cpu", folder)
    shutil.rmtree(folder)


def test_the_cpu_image_builds_starts_and_keeps_its_graphs(image):
    image.path("/run/token").write_text(TOKEN)
    health_check = json.loads(image.settings["HEALTHCHECK"].partition(" CMD ")[2])

    def sparsectl(container, line, **options):
        settings = [f"SPARSED_URL={container.url}"]
        command = ["sparsectl", "--token-file=/run/token", *line.split()]
        return image.run(*settings, *command, stdout=subprocess.PIPE, text=True, **options).stdout

    with Container(image, "SPARSED_TOKEN_FILE=/run/token") as container:
        image.run(f"SPARSED_URL={container.url}", *health_check)
        sparsectl(container, "load g - directed=false", input="1 2\n2 3\n1 3\n3 4\n")
    assert {file.stat().st_uid for file in image.path("/data").iterdir()} == {7070}

    with Container(image, "SPARSED_TOKEN_FILE=/run/token") as container:
        product = "run mxm a=g b=g mask=g semiring=plus_pair reduce=scalar"
        assert sparsectl(container, product) == "6\n"
    with pytest.raises(subprocess.CalledProcessError):
        image.run(f"SPARSED_URL={container.url}", *health_check)


class Launcher(Daemon):
    """The MPIJob's launcher, whose workers are one ssh server on loopback."""

    def __init__(self, image, container, ssh_port, **client_options):
        super().__init__(**client_options)
        image.path("/tmp/hostfile").write_text("worker slots=2\n")
        settings = {
            "orte_default_hostfile": "/tmp/hostfile",
            "plm_rsh_args": f"-o HostName=127.0.0.1 -p {ssh_port}",
            "oob_tcp_if_include": "lo",
            "btl": "self,vader",
        }
        variables = [f"OMPI_MCA_{name}={value}" for name, value in settings.items()]
        flags = [flag for flag in container["args"] if not flag.startswith("--listen=")]
        flags += ["--listen=127.0.0.1:0", "--devices=none"]
        self._words = image.command("HOME=/home/sparsed", *variables, *container["command"], *flags)

    def _command(self):
        return self._words


def mount_secrets(image, job):
    """As Kubernetes would: root's files, which all may read, in a folder that all may write."""
    keys = image.path(job["spec"]["sshAuthMountPath"])
    keys.mkdir()
    keys.chmod(0o1777)
    image.run("ssh-keygen", "-q", "-t", "ecdsa", "-N", "", "-f", "/tmp/id_rsa")
    for source, name in [("/tmp/id_rsa", "id_rsa"), ("/tmp/id_rsa.pub", "authorized_keys")]:
        (keys / name).write_text(image.path(source).read_text())
    image.path("/run/secrets/sparsed").mkdir(parents=True)
    image.path("/run/secrets/sparsed/token").write_text(TOKEN)


def daemons_in(image):
    binary = str(image.path("/usr/bin/sparsed"))
    return [process for process in psutil.process_iter(["exe"]) if process.info["exe"] == binary]


def test_the_mpijobs_launcher_starts_a_cluster_through_its_workers_ssh_server(image):
    job = next(yaml.safe_load_all((ROOT / "deploy/kubeflow/mpijob.yaml").read_text()))
    launcher, worker = (
        job["spec"]["mpiReplicaSpecs"][role]["template"]["spec"]["containers"][0]
        for role in ("Launcher", "Worker")
    )
    mount_secrets(image, job)
    assert list(image.path("/etc/ssh").glob("ssh_host_*")) == []
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    command = image.command(*worker["command"], "-p", str(port), "-o", "ListenAddress=127.0.0.1")
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            assert server.stderr.readline().startswith("Server listening on 127.0.0.1")
            headers = {"Authorization": f"Bearer {TOKEN}"}
            with Launcher(image, launcher, port, headers=headers) as cluster:
                assert cluster.load("parts", "1 2\n2 3\n1 3\n", distributed=True)["distributed"]
                assert cluster.result(op="spmv", a="parts", x=1)["values"] == [2, 1]
                members = daemons_in(image)
                assert len(members) == 2
                # A launcher that stops must leave nothing to hold the port or the data directory.
                cluster.stop()
                assert psutil.wait_procs(members, timeout=60)[1] == []
        finally:
            server.terminate()
