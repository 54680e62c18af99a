"""What the Python client shows a person: HTML in a notebook, and progress bars on a terminal."""

import fcntl
import io
import os
import pty
import struct
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import pytest
import sparsed
from harness import Daemon
from sparsed import _progress, _transport

MARKUP = "<img src=x onerror=alert(1)>&amp;"


class Shown(HTMLParser):
    def __init__(self, thing):
        super().__init__()
        self.tags, self.text, self.rows = set(), "", []
        self.feed(thing._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        if tag == "tr":
            self.rows.append([])

    def handle_data(self, data):
        self.text += data
        if self.rows:
            self.rows[-1].append(data)


def failed_search(client, graph, source):
    with pytest.raises(sparsed.InvalidRequestError):
        graph.bfs(source)
    return next(job for job in client.jobs() if job.state == "failed")


def test_each_kind_shows_its_facts_and_first_rows(client, friends):
    graph = client.load("friends", friends, directed=False)
    shown = Shown(graph)
    assert all(fact in shown.text for fact in ("Graph friends", "vertices 5", "edges 6"))
    assert shown.rows[:2] == [["row", "col", "value"], ["ann", "bob", "True"]]
    assert len(shown.rows) == 7 and shown.rows[-1] == ["…"] * 3
    client.graph("friends").patch(add=[("eve", "fay")])
    assert "edges 7" in Shown(graph).text

    levels = graph.bfs("fay", store="levels", top=2)
    assert Shown(levels).rows == [["id", "value"], ["ann", "4"], ["bob", "3"]]
    assert "stored as levels" in Shown(levels).text
    assert "entries 6" in Shown(levels.stored).text
    assert Shown(levels.stored.entries(offset=5)).rows[1:] == [["fay", "0"]]
    assert "value 2" in Shown(graph.triangles()).text and not Shown(graph.triangles()).rows
    assert Shown(graph.random_walks(["fay"], length=1, keep=False)).rows[1] == ["fay", "eve"]

    table = client.load_table("t", b"name,age\nann,1.5\n")
    assert Shown(table).rows == [["name", "age"], ["text", "fp64"], ["ann", "1.5"]]
    failed = failed_search(client, graph, "zed")
    assert "state failed" in Shown(failed).text and '"zed"' in Shown(failed).text


def test_users_text_stays_text(client):
    frame = pd.DataFrame({MARKUP: [MARKUP], "to": ["x" * 1000]})
    graph = client.load("g", frame)
    things = [
        graph,
        graph.degree(),
        graph.degree(store="degrees").stored,
        client.load_table("t", frame),
        client.load("p", frame, preview=True),
        failed_search(client, graph, f"{MARKUP}?"),
    ]
    for shown in map(Shown, things):
        assert "img" not in shown.tags and MARKUP in shown.text and "x" * 100 not in shown.text


def test_showing_a_large_thing_fetches_little(client, monkeypatch):
    graph = client.generate("mesh", "grid2d", width=200)
    degrees = graph.degree(store="degrees")
    table = client.load_table("t", pd.DataFrame({"n": np.arange(50_000)}))
    things, sizes, read = [graph, degrees, degrees.stored, table], [], _transport.Reply.read

    def counting(reply, size=None):
        block = read(reply, size)
        sizes.append(len(block))
        return block

    monkeypatch.setattr(_transport.Reply, "read", counting)
    assert all(len(Shown(thing).rows) >= 7 for thing in things)
    assert 0 < sum(sizes) < 10_000


def test_showing_needs_no_daemon(friends):
    with Daemon("--devices", "cpu", verify=False) as daemon:
        client = sparsed.Client(daemon.url.replace("//", "//me:secret@"))
        graph = client.load("friends", friends)
        fetched, stored = graph.degree(), graph.degree(store="degrees")
        table, job = client.load_table("t", friends), client.submit("degree", graph=graph)
        handles = [graph, stored, stored.stored, table, job]
    assert all("no answer from sparsed" in Shown(handle).text for handle in handles)
    assert "edges 6" in Shown(graph).text and "secret" not in Shown(graph).text
    assert Shown(fetched).rows[1] == ["ann", "2"]


@pytest.fixture
def written(monkeypatch):
    """Runs work with a terminal or a pipe as standard error, and gives what it wrote there."""

    def run(work, opening=pty.openpty, delay=0):
        reading, writing = opening()
        if os.isatty(writing):
            fcntl.ioctl(writing, termios.TIOCSWINSZ, struct.pack("4H", 24, 80, 0, 0))
        with open(reading, "rb", 0) as screen, open(writing, "w") as errors:
            with monkeypatch.context() as patch:
                patch.setattr(sys, "stderr", errors)
                patch.setattr(_progress, "DELAY_SECONDS", delay)
                work()
            print("END", end="", file=errors, flush=True)
            output = b""
            while not output.endswith(b"END"):
                output += screen.read(4096)
        return output.decode().removesuffix("END")

    monkeypatch.delenv("SPARSED_PROGRESS", raising=False)
    return run


def run_for_a_moment(client, fields, **options):
    with pytest.raises(sparsed.CancelledError):
        client.run(**fields, timeout=0.1, **options)


def test_a_terminal_shows_a_bar_for_a_job_and_then_clears_it(written, client, endless_job):
    output = written(lambda: run_for_a_moment(client, endless_job))
    assert "pagerank" in output and "0%|" in output
    assert output.endswith(" \r") and "\n" not in output


def test_a_terminal_shows_the_bytes_of_a_load(written, client):
    class Slow(io.BytesIO):
        def read(self, size):
            time.sleep(0.5 if self.tell() else 0)
            return super().read(size)

    def load():
        client.load("slow", Slow(b"1,2\n" * 500))

    assert "loading slow: 2.01kB" in written(load)


def test_no_bar_shows_where_none_is_wanted(written, client, daemon, endless_job, monkeypatch):
    def in_threads():
        with ThreadPoolExecutor() as pool:
            list(pool.map(run_for_a_moment, [client] * 2, [endless_job] * 2))

    assert written(in_threads) == ""
    assert written(lambda: run_for_a_moment(client, endless_job), opening=os.pipe) == ""
    assert written(lambda: run_for_a_moment(client, endless_job), delay=60) == ""
    assert written(lambda: run_for_a_moment(client, endless_job, on_progress=id)) == ""
    quiet = sparsed.Client(daemon.url, progress=False)
    assert written(lambda: run_for_a_moment(quiet, endless_job)) == ""
    monkeypatch.setenv("SPARSED_PROGRESS", "0")
    assert written(lambda: run_for_a_moment(sparsed.Client(daemon.url), endless_job)) == ""
