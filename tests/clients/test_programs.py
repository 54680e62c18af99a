"""Programs from sparsectl and from Python."""

import json
import subprocess

import numpy as np
import pytest
from harness import ROOT
from test_sparsectl import Shell

SCALING = [
    {"let": "$x", "op": "copy", "a": {"part": "x"}},
    {"let": "$n", "expr": "first * second"},
    {"repeat": 2, "steps": [{"let": "$x", "op": "ewise", "a": "$x", "b": "$n"}]},
]
COUNTING = [
    {"let": "$n", "expr": "0"},
    {"repeat": 9, "until": "$n == 4", "steps": [{"let": "$n", "expr": "$n + 1"}]},
]


@pytest.fixture
def ctl(daemon, environment, tmp_path):
    return Shell(daemon.url, environment, tmp_path)


def test_the_command_line_adds_to_a_file(ctl, tmp_path):
    job = {"op": "program", "steps": SCALING, "args": {"first": 2, "second": 3}, "top": 2}
    (tmp_path / "scale.json").write_text(json.dumps(job))
    np.save(tmp_path / "x.npy", np.array([1, 3, 2]))
    assert ctl("run program scale.json x=@x.npy").stdout.split()[2:] == ["1", "108", "2", "72"]
    ctl("""run program scale.json x=@x.npy args='{"second": 5}' -o x.csv""")
    assert (tmp_path / "x.csv").read_text().split() == ["id,value", "1,300", "2,200"]
    assert json.loads(ctl("explain program scale.json x=@x.npy --json").stdout)["op"] == "program"


def test_steps_come_from_standard_input(ctl):
    run = ctl("""run program - 'return=$n' 'report=["$n * 2"]'""", typed=json.dumps(COUNTING))
    assert run.stdout == "4\n"
    assert "iterations" in run.stderr and "$n * 2" in run.stderr


def test_a_bad_program_says_where(ctl):
    assert "standard input, line 2" in ctl("run program -", status=2, typed="[\n,").stderr
    assert "cannot read nonesuch.json" in ctl("run program nonesuch.json", status=2).stderr
    assert "steps[0]: " in ctl("run program -", status=1, typed='[{"let": "$n"}]').stderr


def test_python_runs_plain_steps(client):
    steps = [*COUNTING, {"let": "$v", "op": "ewise", "a": [1, 2], "b": "$n"}]
    assert client.run("program", steps=steps).values.tolist() == [4, 8]
    result = client.run("program", steps=steps, report=["count($v)"], **{"return": "$n"})
    assert (result["value"], result["report"]) == (4, {"count($v)": 2})
    assert result["loops"] == [{"step": "steps[1]", "iterations": 4, "converged": True}]


def test_an_example_runs_as_it_is_from_each_client(ctl, client, daemon, environment):
    client.from_edges("g", [("b", "a"), ("d", "c"), ("b", "e")], directed=False)
    file = ROOT / "examples" / "programs" / "fastsv.json"
    labels = ["a", "a", "c", "c", "a"]
    assert ctl(f"run program {file}").stdout.split()[3::2] == labels
    assert client.run(**json.loads(file.read_text())).values.tolist() == labels
    curl = ["curl", "-sS", f"{daemon.url}/v1/jobs", "-d", f"@{file}"]
    assert json.loads(subprocess.check_output(curl, env=environment))["result"]["values"] == labels


def test_a_file_may_have_an_integer_past_int64(ctl):
    job = {"steps": [{"let": "$n", "expr": "uint64(key) >> 60"}], "args": {"key": 2**64 - 1}}
    assert ctl("run program -", typed=json.dumps(job)).stdout == "15\n"
