"""sparsectl, against a real daemon."""

import contextlib
import json
import os
import pty
import shlex
import signal
import subprocess

import numpy as np
import pytest
import scipy.sparse


class Shell:
    """Runs sparsectl in a test's folder."""

    def __init__(self, url, environment, folder):
        self.options = {"env": environment | {"SPARSED_URL": url}, "cwd": folder, "text": True}

    def start(self, line, **streams):
        return subprocess.Popen(["sparsectl", *shlex.split(line)], **self.options, **streams)

    def __call__(self, line, status=0, typed=""):
        command = ["sparsectl", *shlex.split(line)]
        run = subprocess.run(command, input=typed, capture_output=True, check=False, **self.options)
        assert run.returncode == status, run.stderr
        return run

    def on_terminal(self, line):
        screen, terminal = pty.openpty()
        process = self.start(line, stdout=terminal, stderr=terminal)
        os.close(terminal)
        shown = b""
        with contextlib.suppress(OSError):  # How a terminal ends.
            while block := os.read(screen, 4096):
                shown += block
        os.close(screen)
        assert process.wait() == 0, shown
        return shown.decode()


@pytest.fixture
def ctl(daemon, environment, friends):
    shell = Shell(daemon.url, environment, friends.parent)
    shell("load friends friends.csv directed=false")
    return shell


def test_unsigned_values_and_records_are_shown_in_full(ctl):
    largest = str(2**64 - 1)
    assert ctl(f"run copy a=[{largest}] type=uint64").stdout == f"ID\tVALUE\n0\t{largest}\n"
    records = {"ids": ["a"], "values": {"dist": [1.5], "parent": ["b"]}}
    shown = ctl(f"run copy 'a={json.dumps(records)}'").stdout
    assert shown == "ID\tDIST\tPARENT\na\t1.5\tb\n"


def test_distributed_is_an_option_of_the_graph_and_not_of_its_generator(ctl):
    ctl("generate whole wheel spokes=5 distributed=false")
    assert "distributed\tfalse\n" in ctl("describe whole").stdout


def test_graphs_are_listed_described_and_deleted(ctl):
    ctl("generate 2024 wheel spokes=5 storage=bitmap")
    rows = [line.split("\t") for line in ctl("list").stdout.splitlines()]
    assert [row[:5] for row in rows[1:]] == [
        ["2024", "1", "6", "6", "10"],
        ["friends", "1", "5", "5", "6"],
    ]
    assert "format\tbitmap\n" in ctl("describe 2024").stdout
    assert ctl("run triangles graph=2024").stdout == "5\n"
    ctl("delete 2024")
    assert [graph["name"] for graph in json.loads(ctl("list --json").stdout)["graphs"]] == [
        "friends"
    ]


def test_a_job_prints_its_entries_alone_on_standard_output(ctl):
    run = ctl("run mxm friends b=friends mask=friends semiring=plus_pair top=1")
    assert run.stdout == "ROW\tCOL\tVALUE\nbob\tcat\t2\n"
    assert "Showing 1 of 10" in run.stderr and "on the cpu" in run.stderr
    lower = """a='{"graph":"friends","select":"lower"}'"""
    assert ctl(f"run spmv {lower} x=2 vertices=cat,eve").stdout == "ID\tVALUE\ncat\t4\neve\t2\n"
    assert '["eve", "dan"]' in ctl("run sssp friends source=eve target=dan").stderr
    assert ctl("run distance friends source=eve target=cat").stdout == "ID\tVALUE\ncat\t2\n"
    assert ctl("""run distance friends pairs='[["eve","cat"]]'""").stdout.endswith("eve\tcat\t2\n")
    assert json.loads(ctl("run triangles friends --json").stdout)["result"]["value"] == 2
    assert "placement.backend\tcpu\n" in ctl("explain core friends").stdout


def test_ids_that_look_like_numbers_stay_as_typed(ctl):
    ctl("load odd -", typed="source,target\n007,1.50\n1.50,true\n")
    assert ctl("run bfs odd source=1.50").stdout == "ID\tVALUE\n1.50\t0\ntrue\t1\n"


def test_results_and_graphs_go_to_files(ctl, tmp_path):
    ctl("run spmv friends x=1 -o degrees.npy")
    assert list(np.load(tmp_path / "degrees.npy")) == [2, 3, 3, 3, 1]
    ctl("run spmv friends x=1 top=1 order=asc -o least.csv")
    assert (tmp_path / "least.csv").read_text() == "id,value\neve,1\n"
    ctl("load again - directed=false", typed=ctl("export friends").stdout)
    assert ctl("export again format=mtx").stdout == ctl("export friends format=mtx").stdout


def test_a_product_computes_only_its_vertices(ctl, client, tmp_path):
    client.from_edges("heavy", [(1, 2, 3), (2, 3, 4), (4, 5, 1 << 40), (5, 6, 1 << 40)])
    question = "run mxm a=heavy b=heavy vertices=1,99 missing=skip keep=false"
    assert ctl(question).stdout.split()[-3:] == ["1", "3", "12"]
    ctl(f"{question} -o row.csv")
    assert ((tmp_path / "row.csv").read_text(), client.jobs()) == ("row,col,value\n1,3,12\n", [])


def test_arrays_go_in_and_out_as_files(ctl, client, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(5, dtype=np.float32))
    np.save(tmp_path / "some.npy", np.arange(5) > 0)
    ctl("run spmv friends x=@x.npy mask=@some.npy keep=false -o y.npy")
    y = np.load(tmp_path / "y.npy")
    assert (y.dtype, y.tolist(), client.jobs()) == (np.float32, [0, 5, 4, 7, 3], [])
    assert "placement.backend\tcpu\n" in ctl("explain spmv friends x=@x.npy").stdout

    ctl("export friends -o friends.npz")
    assert scipy.sparse.load_npz(tmp_path / "friends.npz").nnz == 12
    ctl("load again friends.npz")
    ctl("run spmv again x=1 top=1 -o most.ndjson")
    assert (tmp_path / "most.ndjson").read_text() == '{"id":1,"value":3}\n'


def test_a_file_holds_any_choice_of_vertices(ctl, tmp_path):
    ctl("load odd -", typed='source,target\n"a,b",c\na,c\n')
    ctl("""run spmv odd x=1 vertices='["a,b"]' -o one.tsv""")
    assert (tmp_path / "one.tsv").read_text() == 'id\tvalue\n"a,b"\t1\n'
    ctl("generate wheel wheel spokes=20000")
    many = ",".join(map(str, range(2, 15_002)))
    assert ctl(f"export wheel vertices={many}").stdout.count("\n") == 1 + 3 * 15_000


def test_a_failed_download_leaves_the_old_file(ctl, friends):
    before = friends.read_text()
    ctl("export absent -o friends.csv", status=4)
    assert friends.read_text() == before
    assert os.listdir(friends.parent) == ["friends.csv"]


def test_devices_show_what_is_resident(ctl):
    ctl("prefetch friends device=0 pin=true components=indices")
    shown = ctl("devices").stdout
    assert "0\tfriends\tindices\ttrue\t48 B\n" in shown
    assert "cpu\tfriends\toffsets\t" in shown
    assert ctl("ready").stdout == ""


def test_a_detached_job_is_watched_read_or_cancelled(ctl, endless_job):
    job = ctl("run triangles friends --detach").stdout.strip()
    assert ctl(f"watch {job}").stdout == "2\n"
    assert ctl(f"result {job}").stdout == "value\n2\n"
    job = ctl(f"run pagerank mesh iterations={endless_job['iterations']} --detach").stdout.strip()
    ctl(f"cancel {job}")
    ctl(f"watch {job}", status=130)
    assert f"{job}\tpagerank\tcancelled" in ctl("jobs").stdout


def test_ctrl_c_cancels_the_job(ctl, client, endless_job):
    process = ctl.start(f"run pagerank mesh iterations={endless_job['iterations']}")
    while not (jobs := client.jobs()):
        assert process.poll() is None
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130
    assert jobs[0].refresh(wait=30).state == "cancelled"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("run bfs friends source=zed", 1, "zed"),
        ("load friends friends.csv", 1, "replace"),
        ("load folder .", 1, "cannot read"),
        ("run pagerank friends --top 5", 2, "top=5"),
        ("run spmv friends x=[1,", 2, "single quotes"),
        ("run core friends top=1 top=2", 2, "twice"),
        ("load lonely", 2, "NAME FILE"),
        ("load g absent.csv", 2, "absent.csv"),
        ("run spmv friends x=@absent.npy", 2, "absent.npy"),
        ("run spmv friends x=@friends.csv", 1, "npy"),
        ("list -o list.csv", 2, "--output"),
        ("frobnicate", 2, "--help"),
        ("describe absent", 4, "absent"),
    ],
)
def test_a_failure_has_its_exit_code_and_says_why(ctl, line, status, message):
    run = ctl(line, status)
    assert message in run.stderr
    assert run.stdout == ""


def test_tokens_and_a_stopped_daemon(guarded_daemon, environment, tmp_path):
    ctl = Shell(guarded_daemon.url, environment, tmp_path)
    assert "SPARSED_TOKEN" in ctl("list", status=5).stderr
    ctl("list --token-file token")
    ctl.options["env"]["SPARSED_TOKEN"] = guarded_daemon.token
    ctl("list")
    assert guarded_daemon.stop() == 0
    assert guarded_daemon.url in ctl("ready", status=3).stderr


def test_a_terminal_gets_a_bar_aligned_columns_and_no_users_escapes(ctl, client):
    assert "] 100%" in ctl.on_terminal("load again friends.csv")
    client.from_edges("odd", [("東京", "\x1b[2J")], directed=False)
    shown = ctl.on_terminal("run spmv odd x=1")
    assert "ID       VALUE\r\n\\x1b[2J  1\r\n東京     1\r\n" in shown


def test_complex_values_are_shown_as_sums(ctl):
    job = """run spmv friends 'x={"re":1,"im":-0.5}' type=fc64"""
    assert ctl(f"{job} vertices=ann").stdout == "ID\tVALUE\nann\t2.0-1.0i\n"
    assert ctl(f"{job.replace('-', '')} reduce=scalar").stdout == "12.0+6.0i\n"


def test_help_on_operations_comes_from_the_daemon(ctl):
    assert "\nktruss\tThe edges in" in ctl("ops").stdout
    shown = ctl("run pagerank --help").stdout
    assert shown == ctl("ops pagerank").stdout
    assert "\ngraph\tgraph\trequired\t" in shown and "\ndamping\treal\t0.85\t" in shown
    assert "\nstore\tname\t" in shown
    assert "sparsectl ops" in ctl("ops page_rank", status=2).stderr
    assert "pagerank" in ctl("run page_rank friends", status=1).stderr


def test_a_list_is_typed_and_a_further_column_is_shown(ctl):
    run = ctl("run bfs friends sources=eve max_depth=1 parents=true store=2024")
    assert run.stdout == "ROW\tCOL\tVALUE\tPARENT\neve\tdan\t1\teve\neve\teve\t0\teve\n"
    assert "parents" not in run.stderr


def test_a_table_is_loaded_appended_to_projected_and_deleted(ctl, friends):
    (friends.parent / "pay.csv").write_text("from,to,amount\nann,bob,2.5\nbob,cat,\n")
    loaded = ctl("load-table pay pay.csv").stdout.splitlines()
    assert loaded[1].startswith("pay\t1\t2\t3\t")
    assert loaded[-1] == "amount\tfp64\t1"
    ctl("append pay -", typed="to,from,amount\nbob,ann,4\n")
    assert ctl("tables").stdout.splitlines()[1].startswith("pay\t2\t3\t3\t")
    assert "pay" not in ctl("list").stdout
    assert "from\ttext\t0" in ctl("describe pay").stdout
    assert ctl("export pay columns=to offset=1").stdout.split() == ["to", "cat", "bob"]
    projected = ctl("run project pay source=from target=to weight=amount")
    assert projected.stdout.splitlines()[1:] == ["ann\tbob\t6.5"]
    assert "left out" in projected.stderr
    ctl("delete pay")
    ctl("describe pay", status=4)


def test_appending_to_a_graph_adds_edges(ctl):
    ctl("append friends -", typed="source,target\neve,fay\n")
    assert json.loads(ctl("describe friends --json").stdout)["edges"] == 7
    ctl("append nothing friends.csv", status=4)
