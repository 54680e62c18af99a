"""What the build asks of nvcc, and when it compiles again. The compilers here only keep a log."""

import os

import pytest
from harness import ROOT

CUDA_12_0 = "50 60 70 75 80 86 89 90"
CUDA_13_0 = "75 80 86 89 90 100 110 103 120"
HOST_OBJECT = "obj/engine/base/error.c.o"
GPU_OBJECT = "obj/gpu/cuda/backend.cu.o"

COMPILER = """#!/bin/sh
if [ "$1" = --list-gpu-arch ]; then printf 'compute_%s\\n' $KNOWN; exit; fi
echo "compiled $*"
for last; do :; done
touch "$last"
"""


@pytest.fixture
def make(run, tmp_path):
    for name, script in {"compiler": COMPILER, "nvidia-smi": '#!/bin/sh\necho "$CARDS"\n'}.items():
        (tmp_path / name).write_text(script)
        (tmp_path / name).chmod(0o755)

    def output(*words, known=CUDA_13_0, cards=""):
        fixed = [f"BUILD={tmp_path}", "CC=compiler", "NVCC=compiler"]
        settings = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "KNOWN": known}
        return run("make", "-sC", ROOT, *fixed, *words, CARDS="\n".join(cards.split()), **settings)

    return output


def archs_in(output):
    return [int(part.partition(",")[0]) for part in output.split("arch=compute_")[1:]]


@pytest.mark.parametrize(
    ("known", "cards", "archs"),
    [
        (CUDA_13_0, "", [90]),
        (CUDA_13_0, "9.0 7.5 9.0", [75, 90]),
        (CUDA_13_0, "7.0 8.0", [80]),
        (CUDA_13_0, "7.0", [75]),
        (CUDA_12_0, "7.0 10.0", [70, 90]),
    ],
)
def test_every_card_gets_an_architecture_that_nvcc_has(make, tmp_path, known, cards, archs):
    output = make(tmp_path / GPU_OBJECT, known=known, cards=cards)
    assert archs_in(output) == archs
    assert ("cannot compile for sm_70" in output) == ("7.0" in cards and known == CUDA_13_0)


@pytest.mark.parametrize(
    ("known", "archs"), [(CUDA_13_0, "75 80 89 90 100 120"), (CUDA_12_0, "75 80 89 90")]
)
def test_the_package_has_the_architectures_that_nvcc_has(make, known, archs):
    assert f"CUDA_ARCHS='{archs}'" in make("--dry-run", "deb", "MAKE=true", known=known)


@pytest.mark.parametrize(
    ("target", "change", "unrelated"),
    [
        (HOST_OBJECT, "CFLAGS=-O0 -DTEXT='a b'", "CUDA_ARCHS=80"),
        (GPU_OBJECT, "CUDA_ARCHS=80", "CFLAGS=-O0"),
        (GPU_OBJECT, "QUICK_CUDA=", "CFLAGS=-O0"),
    ],
)
def test_a_change_of_flags_compiles_again(make, tmp_path, target, change, unrelated):
    def compiles(*words):
        output = make(tmp_path / target, "QUICK_CUDA=1", *words)
        for file in [tmp_path / target, *tmp_path.glob("flags/*")]:  # Clocks tick coarsely.
            os.utime(file, (file.stat().st_mtime - 1,) * 2)
        return "compiled" in output

    assert compiles()
    assert not compiles(unrelated)
    assert compiles(change)
    assert not compiles(change)
