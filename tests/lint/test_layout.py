"""The checks of make/layout.sh can fail."""

import subprocess
from pathlib import Path

import pytest

SCRIPT = Path(__file__).resolve().parents[2] / "make" / "layout.sh"


def check(tmp_path, name, files):
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(text + "\n")
    roots = {path.split("/")[0] for path in files}
    return subprocess.run(
        [SCRIPT, name, *roots], cwd=tmp_path, capture_output=True, text=True, check=False
    )


LAYERS = {
    "src/top/a.c": '#include "src/top/a.h"\n#include "src/middle/b.cuh"',
    "src/middle/b.cuh": '#include "src/low/c.h"',
}


def test_folders_are_listed_from_the_lowest(tmp_path):
    done = check(tmp_path, "includes", LAYERS)
    assert (done.returncode, done.stdout.split()) == (0, ["src/low", "src/middle", "src/top"])


def test_a_cycle_through_three_folders_fails(tmp_path):
    done = check(tmp_path, "includes", LAYERS | {"src/low/c.cc": '#include "src/top/a.h"'})
    assert done.returncode == 1
    assert all(folder in done.stderr for folder in ("src/low", "src/middle", "src/top"))


def test_a_cycle_through_the_parallel_layer_fails(tmp_path):
    files = {"src/steps/a.cc": "#include <parallel/loops.h>"}
    assert check(tmp_path, "includes", files).returncode == 0
    files["cuda/parallel/loops.h"] = '#include "src/steps/a.h"'
    assert check(tmp_path, "includes", files).returncode == 1


@pytest.mark.parametrize(
    "definition",
    [
        "typedef struct {\n    int x;\n} Cell;",
        "typedef enum { A, B } Cell;",
        "typedef unsigned Cell;",
        "typedef bool Cell(Run *run);",
        "template <class T> struct Cell {\n};",
        "enum class Cell : int { A };",
        "using Cell = int;",
    ],
)
def test_a_second_definition_of_a_type_fails(tmp_path, definition):
    files = {
        "src/a.c": "typedef struct Cell {\n    int x;\n} Cell;",
        "src/a.h": "typedef struct Cell Cell;",
    }
    assert check(tmp_path, "types", files).returncode == 0
    done = check(tmp_path, "types", files | {"src/b.cu": definition})
    assert (done.returncode, done.stderr) == (1, "Cell is defined in src/a.c and in src/b.cu\n")
