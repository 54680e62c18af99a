"""The scripts in clients/curl, against a daemon that needs a token."""

import subprocess

import networkx as nx
import pytest
from harness import ROOT


@pytest.fixture
def example(guarded_daemon, environment):
    settings = {"SPARSED_URL": guarded_daemon.url, "SPARSED_TOKEN": guarded_daemon.token}

    def run(script, *arguments, succeeds=True):
        command = [ROOT / "clients" / "curl" / script, *arguments]
        done = subprocess.run(
            command, env=environment | settings, capture_output=True, text=True, check=False
        )
        assert (done.returncode == 0) == succeeds, done.stderr
        return done.stdout if succeeds else done.stderr

    return run


@pytest.mark.parametrize(("options", "kind"), [([], nx.DiGraph), (["directed=false"], nx.Graph)])
def test_pagerank(example, friends, options, kind):
    rows = [line.split(",") for line in example("pagerank.sh", friends, *options).split()[1:]]
    oracle = kind(line.split(",") for line in friends.read_text().split()[1:])
    assert {id: float(rank) for id, rank in rows} == pytest.approx(nx.pagerank(oracle, tol=1e-10))


def test_a_refusal_is_shown(example, friends):
    assert "colour" in example("pagerank.sh", friends, "colour=red", succeeds=False)


def test_recommend(example):
    assert example("recommend.sh") == "ann: jam\ncat: milk\n"


def test_long_job(example):
    assert example("long-job.sh", "5").startswith("id,value\n13,")
