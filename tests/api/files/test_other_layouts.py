"""METIS, adjacency lists, and adjacency matrices written as tables."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest


def records(loader):
    return np.load(io.BytesIO(loader.export("npy"))).tolist()


def test_metis_keeps_isolated_vertices_and_passes_over_their_weights(loader):
    graph = loader("% A remark\n4 1\n\n3\n% Another\n2\n", format="metis")
    assert (graph.rows, graph.directed) == ([1, 2, 3, 4], False)
    assert graph.entries == {(2, 3): True, (3, 2): True}
    weighted = loader("2 1 111 2\n1 8 9 2 5\n1 8 9 1 5\n", format="metis", first_id=0)
    assert weighted.entries == {(0, 1): 5, (1, 0): 5} and "left out" in weighted.warnings


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("3 2\n2\n1 3\n", "may be cut off"),
        ("2 1\n2\n\n1\n", "a blank line is a vertex"),
        ("2 1\n2\n0\n", "counts from 1"),
        ("3 1\n2\n3\n", "from one alone"),
        ("2 1 1\n2 5\n1\n", "weight is missing"),
        ("2 1 2\n2\n1\n", "each 0 or 1"),
    ],
)
def test_broken_metis(loader, text, words):
    assert words in loader.refusal(text, 400, format="metis")


@pytest.mark.parametrize("format", ["metis", "adjacency"])
def test_a_hub_and_several_blocks(loader, format):
    """The first vertex has more neighbours than a table may have columns."""
    count = 1_200_000 if format == "metis" else 400_000
    spokes = range(2, count + 1, 20)
    neighbours = {1: " ".join(map(str, spokes))} | dict.fromkeys(spokes, "1")
    if format == "metis":
        lines = [f"{count} {len(spokes)}", *(neighbours.get(v, " ") for v in range(1, count + 1))]
    else:
        lines = [f"{v} {neighbours.get(v, '')}" for v in range(1, count + 1)]
    text = "\n".join(lines)
    assert len(text) > 2 << 20
    assert loader.describe(text, format=format)["rows"] == count
    assert records(loader) == [(1, v, True) for v in spokes] + [(v, 1, True) for v in spokes]


@pytest.mark.parametrize("names", [[1, 2, 3, 9], ["ann", "bo", "cy", "alone"]])
def test_what_networkx_writes_as_an_adjacency_list(loader, names):
    original = nx.DiGraph([names[:2], names[1:3], [names[0], names[2]]])
    original.add_node(names[3])
    file = io.BytesIO()
    nx.write_adjlist(original, file)
    graph = loader(file.getvalue(), format="adjacency")
    assert (graph.rows, set(graph.entries)) == (sorted(names), set(original.edges))


def test_an_adjacency_list_loses_no_neighbour(loader):
    assert loader("node neighbours\n1 2 3\n", format="adjacency").rows == [1, 2, 3]
    assert "comments=none" in loader.refusal("a b #c\n", 422, format="adjacency")
    assert loader("a b #c\n", format="adjacency", comments="none").rows == ["#c", "a", "b"]
    assert "one id or several" in loader.refusal("1\t2,3\n2\t3\n3\t1\n", 422, format="adjacency")


@pytest.mark.parametrize("labels", ["none", "numbers", "names"])
def test_a_table_wider_than_a_row_and_longer_than_a_block(loader, labels):
    size = 1100
    dense = np.random.default_rng(1).integers(-400, 9, (size, size)).clip(0)
    ids = [f"v{i}" for i in range(size)] if labels == "names" else list(range(1, size + 1))
    frame = pd.DataFrame(dense, ids, ids)
    text = frame.to_csv(header=labels != "none", index=labels != "none")
    assert len(text) > 2 << 20
    assert "format=matrix" in loader.refusal(text, 422)
    expected = {(ids[u], ids[v]): dense[u, v] for u, v in np.argwhere(dense)}
    assert loader(text, format="matrix").entries == expected


def test_a_tables_vertices_zeros_and_sides(loader):
    def load(text, **options):
        return loader(text, format="matrix", **options)

    assert load(",b,a,c\na,2,0,0\nb,0,0,0\nc,0,0,0\n").entries == {("a", "b"): 2}
    assert load("a,b\n0,0\n0,0\n").rows == ["a", "b"]
    assert len(load("0 1\n0 0\n", zeros="keep").entries) == 4
    assert load("Title\n0 5 0\n0 0 0\n", bipartite=True, weight="none").entries == {(1, 2): True}
    films = load(",x,y,z\n1,0,4,0\n2,0,0,0\n", bipartite=True)
    assert (films.rows, films.cols, films.entries) == ([1, 2], ["x", "y", "z"], {(1, "y"): 4})
    assert load("0,1\n0,7\n0,0\n", header=True).entries == {(0, 1): 7}


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0 1 0\n1 0 1\n", "may be cut off"),
        ("0 1 0\n1 0 1\n0 1\n", "line 3: it has 2 fields"),
        ("0,1\n0,7\n0,0\n", "header=true"),
        (",x,y\na,0,1\nb,1,0\n", "bipartite=true"),
        (",a,a\na,0,1\na,1,0\n", "the same label"),
        ("0 1\n1 x\n", "not a number"),
        (",a,b,c\na,NA,1,0\nb,1,0,1\nc,0,1,0\n", 'line 2: the weight "NA" is not a number'),
    ],
)
def test_a_table_that_is_not_a_matrix(loader, text, words):
    assert words in loader.refusal(text, 400, 422, format="matrix")
