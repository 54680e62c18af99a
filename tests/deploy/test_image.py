"""Builds and starts the CPU image without a container engine: each stage is a Debian root, and each
of the Dockerfile's steps runs in it under chroot. `make image-test` makes the first root."""

import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import ROOT, Daemon

# In a mount namespace of its own, so that no mount outlives the command.
ENTER = """root=$1 user=$2 folder=$3; shift 3
mount -t proc proc "$root/proc"
exec chroot --userspec="$user" "$root" env --chdir="$folder" "$@"
"""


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


@pytest.fixture
def image(tmp_path):
    yield build("cpu", tmp_path)
    shutil.rmtree(tmp_path)


def test_the_cpu_image_builds_starts_and_keeps_its_graphs(image):
    image.path("/run/token").write_text("secret-0123456789abcdef")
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
