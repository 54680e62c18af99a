"""Matrix Market and DIMACS, which declare their sizes, and the archives that collections ship."""

import bz2
import gzip
import io

import numpy as np
import pytest
import scipy.io
import scipy.sparse

from .packing import as_tar, as_zip

BANNER = "%%MatrixMarket matrix coordinate"


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("field", ["integer", "real"])
@pytest.mark.parametrize("layout", [scipy.sparse.coo_array, np.array])
def test_what_scipy_writes(loader, layout, field, symmetry):
    rng = np.random.default_rng(1)
    shape = (5, 8) if symmetry == "general" else (6, 6)
    dense = rng.integers(-3, 4, shape) * (1 if field == "integer" else rng.random(shape))
    if symmetry != "general":
        dense = dense + dense.T if symmetry == "symmetric" else dense - dense.T
    file = io.BytesIO()
    scipy.io.mmwrite(file, layout(dense), field=field, symmetry=symmetry)

    graph = loader(file.getvalue())
    assert graph.entries == {
        (row + 1, col + 1): value
        for (row, col), value in np.ndenumerate(dense)
        if value or layout is np.array
    }
    assert (len(graph.rows), len(graph.cols)) == shape
    assert graph.type == ("int64" if field == "integer" else "fp64")
    assert graph.directed == (symmetry != "symmetric")


def test_repeats_are_summed_but_mirrors_are_not(loader):
    text = f"{BANNER} integer general\n2 2 3\n1 2 2\n1 2 3\n2 1 5\n"
    assert loader(text, directed=False).entries == {(1, 2): 5, (2, 1): 5}
    assert loader(text, duplicates="max").entries == {(1, 2): 3, (2, 1): 5}


def test_vertices_may_be_named_from_zero(loader):
    graph = loader(f"{BANNER} pattern general\n3 3 1\n1 2\n", first_id=0)
    assert (graph.rows, graph.entries) == ([0, 1, 2], {(0, 1): True})


def test_the_largest_dimensions_cost_no_memory(loader):
    size = 2**31 - 1
    graph = loader.describe(f"{BANNER} pattern general\n{size} {size} 1\n{size} 1\n")
    assert (graph["rows"], graph["format"]) == (size, "hypersparse") and graph["bytes"] < 1000
    assert loader.export("csv") == b"source,target\n2147483647,1\n"


def test_dimacs(loader):
    roads = loader("p sp 3 2\na 1 2 9\na 1 2 4\n")
    assert (roads.rows, roads.entries, roads.directed) == ([1, 2, 3], {(1, 2): 4}, True)
    assert loader("p edge 2 1\ne 1 2\n").entries == {(1, 2): True, (2, 1): True}
    assert "not a plain graph" in loader.refusal("p max 2 1\nn 1 s\nn 2 t\na 1 2 5\n", 422)


def test_a_suitesparse_archive(loader):
    members = {
        "web/web_b.mtx": b"%%MatrixMarket matrix array real general\n2 1\n1\n2\n",
        "web/web.mtx": f"{BANNER} pattern general\n2 2 1\n1 2\n".encode(),
        "web/web_nodename.txt": b"a\nb\n",
    }
    data = gzip.compress(as_tar(members))
    graph = loader(data)
    assert graph.entries == {(1, 2): True}
    assert (graph.load["member"], graph.load["compression"]) == ("web/web.mtx", "gzip, tar")
    assert loader(data, member="web_b.mtx").entries == {(1, 1): 1, (2, 1): 2}


def test_a_konect_archive(loader):
    members = {"n/README.n": b"Text", "n/meta.n": b"name: n", "n/out.n": b"% asym\n1 2\n"}
    assert loader(bz2.compress(as_tar(members))).entries == {(1, 2): True}


@pytest.mark.parametrize("options", [{}, {"member": "g.e"}])
@pytest.mark.parametrize("order", [1, -1])
def test_a_graphalytics_archive_keeps_isolated_vertices(loader, order, options):
    members = [("g.v", b"1\n2\n9\n"), ("g-BFS", b"1 0\n2 1\n"), ("g.e", b"1 2 0.5\n")]
    graph = loader(as_zip(dict(members[::order])), **options)
    assert (graph.rows, graph.entries) == ([1, 2, 9], {(1, 2): 0.5})


@pytest.mark.parametrize("options", [{}, {"member": "g.e"}])
@pytest.mark.parametrize("directed", [True, False])
def test_a_graphalytics_archive_gives_its_direction(loader, directed, options):
    properties = f"# A graph\ngraph.g.directed = {str(directed).lower()}\n"
    data = as_zip({"g.e": "1 2\n", "g.properties": properties})
    assert loader(data, **options).directed == directed


def test_archives_that_leave_a_doubt(loader):
    two = as_zip({"a.csv": "1,2\n", "b.csv": "3,4\n", "__MACOSX/._a.csv": "\0"})
    assert "`member` as one of a.csv, b.csv" in loader.refusal(two, 422)
    assert loader(two, member="b.csv").entries == {(3, 4): True}
    assert "its files are a.csv" in loader.refusal(two, 422, member="c.csv")
    assert "no graph" in loader.refusal(as_zip({"README": "Text"}), 422)
    assert "save the sheet as CSV" in loader.refusal(as_zip({"[Content_Types].xml": ""}), 400)
    assert "a.csv: line 2:" in loader.refusal(as_zip({"a.csv": "1,2\n3\n"}), 400)
