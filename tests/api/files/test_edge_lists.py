"""How an edge list's header, columns, ids and weights are read, and the options that decide."""

import pytest

from .loader import read_graph

PATH = {(1, 2): True, (2, 3): True}

# The file, its options, and its entries.
READINGS = {
    "usual names, reordered": ("weight,Target,Source\n5,2,1\n", {}, {(1, 2): 5}),
    "text above numbers": ("giver,taker\n1,2\n2,3\n", {}, PATH),
    "a title with a column's name": ("Calls from home\nfrom to\n1 2\n2 3\n", {}, PATH),
    "a title above tabs": ("My calls\nof May\nCaller id\tCallee id\tTime\n1\t2\t9\n2\t3\t9\n", {},
                           PATH),
    "pandas' index": (",a,b\n0,1,2\n1,2,3\n", {}, PATH),
    "an empty first column": (",1,2\n,2,3\n", {}, PATH),
    "Excel's sep line": ("sep=:\nfrom:to\n1:2\n2:3\n", {}, PATH),
    "another delimiter": ("1-2\n2-3\n", {"delimiter": "-"}, PATH),
    "files joined": ("source,target\n1,2\n\ufeffsource,target\n2,3\n", {}, PATH),
    "remarks after edges": ("1 2 # first\n2 3 // second\n", {}, PATH),
    "NetworkX's attributes": ("1 2 {}\n2 3 {}\n", {}, PATH),
    "NetworkX's weights": ("a b {'c': 1, 'weight': 2}\nb c {'weight': 0.5, 'c': 1}\n", {},
                           {("a", "b"): 2, ("b", "c"): 0.5}),
    "arrows": ("1 -> 2\n2 -> 3\n", {}, PATH),
    "arrows and weights": ("a → b 5\nb → c 6\n", {}, {("a", "b"): 5, ("b", "c"): 6}),
    "a time named in a comment": ("# src dst timestamp\n1 2 99\n2 3 98\n", {}, PATH),
    "a date": ("1,2,2020-01-01\n2,3,2021-01-01\n", {}, PATH),
    "no weight": ("1 2 5\n2 3 6\n", {"weight": "none"}, PATH),
    "numbered columns": ("9 2 1 5\n", {"source": 3, "target": 2, "weight": 4}, {(1, 2): 5}),
    "named columns": ("a,b,c\nx,y,2\n", {"source": "B", "target": "a", "weight": "c"},
                      {("y", "x"): 2}),
    "a numeric header": ("8 9\n1 2\n2 3\n", {"header": True}, PATH),
    "an id that comes again": ("a,b\nb,c\n", {}, {("a", "b"): True, ("b", "c"): True}),
    "no header, as stated": ("a,b\n", {"header": False}, {("a", "b"): True}),
    "names with spaces": ("from,to\nNew York,San Jose\n", {}, {("New York", "San Jose"): True}),
    "quoting": ('from,to\n"a, ""b""","#c\r\nd"\n', {}, {('a, "b"', "#c\r\nd"): True}),
    "quotes within a name": ('from,to\n"Al" Y,5" nail\n', {}, {('"Al" Y', '5" nail'): True}),
    "vertices named as the columns": ("source,target,weight\nsource,target,4\n", {},
                                      {("source", "target"): 4}),
    "leading zeros": ("7 007\n", {}, {("7", "007"): True}),
    "ids as floats": ("1.0 2e0\n+2 003\n", {"id_type": "integer"}, PATH),
    "ids kept as text": ("10 9\n", {"id_type": "text"}, {("10", "9"): True}),
    "negative ids": ("-5 0\n", {}, {(-5, 0): True}),
    "64-bit ids": (f"{-(2**63)} {2**63 - 1}\n", {}, {(str(-(2**63)), str(2**63 - 1)): True}),
    "ids beyond 64 bits": (f"1 {2**64}\n", {}, {("1", str(2**64)): True}),
    "thousands": ("1;2;1,500.5\n", {"decimal": "point"}, {(1, 2): 1500.5}),
    "continental thousands": ("1;2;1.500,5\n", {"decimal": "comma"}, {(1, 2): 1500.5}),
    "Fortran's exponent": ("1 2 −1.5D2\n", {}, {(1, 2): -150}),
    "a tiny weight": ("1 2 1e-999\n", {}, {(1, 2): 0}),
    "flags": ("from,to,weight\n1,2,TRUE\n2,3,false\n", {}, {(1, 2): True, (2, 3): False}),
}  # fmt: skip


@pytest.mark.parametrize(("text", "options", "entries"), READINGS.values(), ids=READINGS)
def test_reading(loader, text, options, entries):
    assert loader(text, **options).entries == entries


# The file, and what the refusal must say.
DOUBTS = {
    "header or edge": ("a,b\nc,d\n", "line 1: it may be a header or an edge"),
    "bare decimal comma": ("source,target,weight\n1,2,0,5\n", "decimal=comma"),
    "a comma in a name": ("source,target\nSmith, J,Jones\n", "put that field in quotes"),
    "stripped line ends": ("1 22 33 44 1", "curl -d"),
    "differing repeats": ("1 2 5\n1 2 6\n", "the edge 1 -> 2 is given more than once"),
}


@pytest.mark.parametrize(("text", "words"), DOUBTS.values(), ids=DOUBTS)
def test_what_is_ambiguous_names_its_cause(loader, text, words):
    assert words in loader.refusal(text, 422)


WARNINGS = {
    "unused column": ("from,to,count\n1,2,5\n", "left out: count; `weight`"),
    "title": ("My graph\nfrom,to\n1,2\n", "above line 2"),
    "text among numbers": ("1 2\n2 3\n3 sink\n", "line 3 has one that is not a plain integer"),
    "text in the first row": ("root 2\n2 3\n3 4\n", "line 1 has one that is not a plain integer"),
    "half of SNAP's count": ("# Undirected graph\n# Nodes: 2 Edges: 2\n1 2\n", "speaks of 2 edges"),
}


@pytest.mark.parametrize(("text", "words"), WARNINGS.values(), ids=WARNINGS)
def test_a_guess_comes_with_a_warning(loader, text, words):
    assert words in loader(text).warnings


def test_load_says_how_the_file_was_read(loader):
    assert loader("To;From;Weight\n2;1;5\n2;1;5\n", duplicates="first").load == {
        "format": "edges",
        "compression": "none",
        "delimiter": ";",
        "header": True,
        "source": "From",
        "target": "To",
        "weight": "Weight",
        "lines": 3,
        "id_type": "integer",
        "bipartite": False,
        "duplicates": 1,
        "warnings": [],
    }


@pytest.mark.parametrize(
    ("weights", "type"), [("", "bool"), (" 2", "int64"), (" 2.0", "fp64"), (" inf", "fp64")]
)
def test_the_weights_decide_the_type(loader, weights, type):
    assert loader(f"1 2{weights and ' 1'}\n2 3{weights}\n").type == type


@pytest.mark.parametrize(
    ("rule", "weight"), [("sum", 14), ("min", 2), ("max", 7), ("first", 5), ("last", 2)]
)
def test_rules_for_repeats(loader, rule, weight):
    assert loader("1 2 5\n1 2 7\n1 2 2\n", duplicates=rule).entries == {(1, 2): weight}
    undirected = loader("1 2 5\n2 1 7\n1 2 2\n", duplicates=rule, directed=False)
    assert undirected.entries == {(1, 2): weight, (2, 1): weight}


def test_repeats_with_no_weights(loader):
    text = "1 2\n1 2\n3 3\n"
    assert loader(text, duplicates="sum").entries == {(1, 2): 2, (3, 3): 1}
    assert "more than once" in loader.refusal(text, 422, duplicates="error")


def test_an_undirected_edge_is_one_edge(loader):
    graph = loader.describe("1 2 5\n2 1 5\n3 3 1\n", directed=False)
    assert [graph[key] for key in ("entries", "edges", "self_loops")] == [3, 2, 1]
    assert "`duplicates`" in loader.refusal("1 2 5\n2 1 6\n", 422, directed=False)


def test_konect_gives_direction_and_sides(loader):
    assert loader("% sym unweighted\n1 2\n").entries == {(1, 2): True, (2, 1): True}
    assert loader("% sym unweighted\n1 2\n", directed=True).entries == {(1, 2): True}
    assert not loader("A title\n% sym unweighted\n1 2\n").directed
    ratings = loader("% bip positive\n% 2 2 1\n1 1 5 999\n2 1 3 998\n")
    assert (ratings.rows, ratings.cols, ratings.entries) == ([1, 2], [1], {(1, 1): 5, (2, 1): 3})


def test_each_side_of_a_bipartite_graph_has_its_own_ids(loader):
    graph = loader("user,item\n10,tea\n9,tea\n", bipartite=True)
    assert (graph.rows, graph.cols) == ([9, 10], ["tea"])


def test_vertices_from_another_graph(daemon, loader, name):
    daemon.load(f"{name}-v", "Id,Label\n1,a\n2,b\n5,c\n", format="vertices", source="Id")
    assert read_graph(daemon, f"{name}-v").rows == [1, 2, 5]
    assert loader("1 2\n2 7\n", ids_from=f"{name}-v").rows == [1, 2, 5, 7]
    assert loader("from,to\n1,x\n", ids_from=f"{name}-v").rows == ["1", "2", "5", "x"]


@pytest.mark.parametrize("storage", ["sparse", "hypersparse", "bitmap", "full"])
def test_storage_can_be_forced(loader, storage):
    graph = loader("1 1 1\n1 2 2\n2 1 3\n2 2 4\n", storage=storage, offsets=64, type="int32")
    assert graph.entries == {(1, 1): 1, (1, 2): 2, (2, 1): 3, (2, 2): 4}
    assert (graph.description["format"], graph.type) == (storage, "int32")
    assert graph.description.get("offsets") == (64 if "sparse" in storage else None)
