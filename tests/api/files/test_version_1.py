"""A data directory that format version 1 wrote. Every later release must open it."""

import itertools
import shutil

import pytest
from harness import ROOT, Daemon, answer

from .loader import read_graph

IDS = {"range": [1, 2], "integers": [-7, 2**40], "text": ["ann", "josé"]}
VALUES = {
    "bool": [True, False, False, True],
    "int32": [1, -2, 0, 2**31 - 1],
    "int64": [1, -2, 0, 2**62 + 1],
    "fp32": [0.5, -2.25, 0, "Infinity"],
    "fp64": [0.1, -1e300, 0, "NaN"],
}
FORMATS = ["sparse", "hypersparse", "bitmap", "full"]

# Each format meets each type, and the kinds of id take turns.
GRAPHS = list(zip(itertools.product(FORMATS, VALUES), itertools.cycle(IDS)))


def entries_of(format, type, ids):
    entries = dict(zip(itertools.product(IDS[ids], repeat=2), VALUES[type], strict=True))
    if format != "full":
        del entries[IDS[ids][1], IDS[ids][0]]
    return entries


@pytest.fixture(scope="module")
def restored(tmp_path_factory):
    folder = shutil.copytree(ROOT / "tests/data/version-1", tmp_path_factory.mktemp("v1") / "data")
    with Daemon("--data-dir", folder) as daemon:
        yield daemon


def test_each_format_type_and_kind_of_id(restored):
    for (format, type), ids in GRAPHS:
        graph = read_graph(restored, f"{format}-{type}-{ids}")
        assert (graph.description["format"], graph.type, graph.directed) == (format, type, True)
        assert (graph.rows, graph.cols) == (IDS[ids], IDS[ids])
        assert graph.entries == entries_of(format, type, ids)


def test_an_undirected_iso_graph_with_wide_offsets_and_a_history(restored):
    graph = read_graph(restored, "patched")
    assert graph.entries == {(1, 2): 7, (2, 1): 7, (5, 5): 7} and not graph.directed
    facts = [graph.description[key] for key in ("version", "iso", "offsets", "self_loops")]
    assert facts == [2, True, 64, 1]
    assert (graph.load["header"], graph.load["added"], graph.load["delimiter"]) == (True, 1, ",")
    assert "left out: note" in graph.warnings


def test_graphs_whose_sides_differ(restored):
    ratings = read_graph(restored, "bipartite")
    assert (ratings.rows, ratings.cols) == ([3, 8], ["tea"])
    assert ratings.entries == {(3, "tea"): True, (8, "tea"): True}
    declared = read_graph(restored, "declared")
    assert (declared.rows, declared.cols, declared.entries) == ([1, 2], [1, 2, 3], {})


def test_hypersparse_rows_can_be_looked_up(restored):
    square = restored.result(op="mxm", a="hypersparse-int32-range", b="hypersparse-int32-range")
    assert square["values"][0] == 1 and square["count"] == 3


@pytest.mark.parametrize(
    ("name", "ids", "values"),
    [
        ("by-position", [0, 1, 2], [0.5, 1, 2]),
        ("by-id", ["ann"], [3]),
        ("labels", ["a", "b", "c", "d"], ["a", "a", "c", "c"]),
    ],
)
def test_vectors(restored, name, ids, values):
    vector = answer(restored.http.get(f"/v1/vectors/{name}"), 200)
    assert (vector["ids"], vector["values"]) == (ids, values)
