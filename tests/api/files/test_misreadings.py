"""Files that could pass for another graph. Each loads rightly, or is refused with advice that gives
the right graph when it is followed."""

import random
from urllib.parse import parse_qsl

import pytest
from harness import answer

from .test_corpus import table


def pattern(*pairs):
    return {tuple(pair) if isinstance(pair, str) else pair: True for pair in pairs}


def both_ways(entries):
    return entries | {(v, u): weight for (u, v), weight in entries.items()}


PATH = pattern((1, 2), (2, 3))
ABC = pattern("ab", "bc")
TRIANGLE = both_ways(pattern((1, 2), (1, 3), (2, 3)))
SQUARE = {(1, 2): 4, (2, 3): 5, (3, 1): 6}
LABELLED = {("a", "b"): 4, ("b", "c"): 5, ("c", "a"): 6}
RING = pattern(*((i + 1, (i + k) % 5 + 1) for i in range(5) for k in (1, 2, 3)))
CONTACTS = pattern(*((i, i * 7 % 100 + 1) for i in range(1, 101)))
MATCHING = {(100 + i, 20 + i): 29 + i for i in range(10)}
MESH = pattern(*((i, (i + k) % 30) for i in range(30) for k in (1, 7)))
MANY = pattern(*((i, i + 1) for i in range(1, 300)))
TITLES = pattern(*(("Number", title) for title in ["10", "10,000", *"abcdefgh"]))
MANY_ROWS = "".join(f"{u} {v}\n" for u, v in MANY)
BANNER = "%%MatrixMarket matrix coordinate"

# The file, the advice that its refusal must hold, and the entries when that is followed.
ADVICE = {
    "time first": ("1700000000 1 2\n1700000050 2 3\n", "source=2&target=3", PATH),
    "times that equal a few ids": ("".join(f"{20 * v} {u} {v}\n" for u, v in CONTACTS),
                                   "source=2&target=3", CONTACTS),
    "a date first": ("2020-01-01,a,b\n2020-01-01,b,c\n", "source=2&target=3", ABC),
    "a relation between": ("a likes b\nb likes c\n", "source=1&target=3", ABC),
    "a relation between numbers": ("1 pp 2\n2 pp 3\n", "source=1&target=3", PATH),
    "ends named at length": ("tx,n,m,from_acct,to_acct\nt1,11,12,a,b\nt2,12,11,b,c\n",
                             "source=from_acct&target=to_acct", ABC),
    "an edge's own id": ("id,p,q\n1,1,2\n2,2,3\n", "source=p&target=q", PATH),
    "R's row names": ('"V1" "V2"\n"1" 1 2\n"2" 2 3\n', "source=2&target=3", PATH),
    "R's row names and weights": ("from to weight\n1 a b 5\n2 b c 6\n", "source=2&target=3",
                                  {("a", "b"): 5, ("b", "c"): 6}),
    "a space and then a tab": ("a b\t5\nb c\t6\n", "delimiter=space",
                               {("a", "b"): 5, ("b", "c"): 6}),
    "counts": ("3 2\n1 2\n2 3\n", "header=true", PATH),
    "counts above many rows": (f"300 299\n{MANY_ROWS}", "header=true", MANY),
    "counts of scattered ids": ("3 2\n10 20\n20 30\n", "header=true", pattern((10, 20), (20, 30))),
    "counts above names": ("3 2\na b\nb c\n", "header=true", ABC),
    "counts above weights": ("3 2\n1 2 .5\n2 3 6\n", "header=true", {(1, 2): 0.5, (2, 3): 6}),
    "one count": ("3\n1 2\n2 3\n", "header=true", PATH),
    "default names": ("0,1,2\na,b,5\nb,c,6\n", "header=true", {("a", "b"): 5, ("b", "c"): 6}),
    "sizes and no banner": ("3 3 2\n1 2 5\n2 3 6\n", "format=mtx", {(1, 2): 5, (2, 3): 6}),
    "a pattern with no banner": ("3 3 2\n1 2\n2 3\n", "format=mtx", PATH),
    "sizes in a comment": (f"{BANNER} real symmetric\n%3 3 2\n2 1 5\n3 2 6\n", "format=edges",
                           both_ways({(2, 1): 5, (3, 2): 6})),
    "long rows": ("1 2 3\n2 1 3 4\n", "format=adjacency",
                  pattern((1, 2), (1, 3), (2, 1), (2, 3), (2, 4))),
    "short rows": ("1 2 3\n2 3\n", "format=adjacency", pattern((1, 2), (1, 3), (2, 3))),
    "rows of names": ("a,b\nb,a,c\nc\n", "format=adjacency", pattern("ab", "ba", "bc")),
    "rows with colons": ("1: 2\n2: 1 3\n", "format=adjacency", pattern((1, 2), (2, 1), (2, 3))),
    "rows of one length": ("1 2 3 4\n2 3 4 5\n3 4 5 1\n4 5 1 2\n5 1 2 3\n", "format=adjacency",
                           RING),
    "METIS": ("3 2\n2\n1 3\n2\n", "format=metis", both_ways(PATH)),
    "METIS in pairs": ("3 3\n2 3\n1 3\n1 2\n", "format=metis", TRIANGLE),
    "METIS with weights": ("3 2 1\n2 7\n1 7 3 8\n2 8\n", "format=metis",
                           both_ways({(1, 2): 7, (2, 3): 8})),
    "a square": ("0 4 0\n0 0 5\n6 0 0\n", "format=matrix", SQUARE),
    "a square from savetxt": ("0.0e0 4.0e0 0.0e0\n0.0e0 0.0e0 5.0e0\n6.0e0 0.0e0 0.0e0\n",
                              "format=matrix", SQUARE),
    "labels all round": (",a,b,c\na,0,4,0\nb,0,0,5\nc,6,0,0\n", "format=matrix", LABELLED),
    "labels above": ("a,b,c\n0,4,0\n0,0,5\n6,0,0\n", "format=matrix", LABELLED),
    "labels beside": ("a,0,4,0\nb,0,0,5\nc,6,0,0\n", "format=matrix", LABELLED),
    "labels from R": ('"a" "b" "c"\n"a" 0 4 0\n"b" 0 0 5\n"c" 6 0 0\n', "format=matrix", LABELLED),
    "labels and blanks": ("to;a;b;c\na;;4;\nb;;;5\nc;6;;\n", "format=matrix", LABELLED),
    "numbers as labels": (",1,2,3\n1,0,4,0\n2,0,0,5\n3,6,0,0\n", "format=matrix", SQUARE),
    "points for thousands": ("1;2;250\n2;3;1.500\n", "decimal=comma", {(1, 2): 250, (2, 3): 1500}),
    "one column of ids as floats": ("1,2.0\n2,3.0\n", "id_type=integer", PATH),
    "all the ids as floats": ("1.0e+00 2.0e+00\n2.0e+00 3.0e+00\n", "id_type=integer", PATH),
    "weights with a unit": ("1 2 5%\n2 3 6%\n", "weight=none", PATH),
    "R's round numbers": ("1e+05 2\n2 100000\n", "id_type=integer",
                          both_ways(pattern((2, 100000)))),
    "a spreadsheet's exponents": ("1E+00 2\n2 3\n3 1\n", "id_type=integer", PATH | pattern((3, 1))),
    "an index and no header": ("".join(f"{i},{u},{v}\n" for i, (u, v) in enumerate(MESH)),
                               "source=2&target=3", MESH),
    "the target first": ("to_account,from_account\n2,1\n3,2\n",
                         "source=from_account&target=to_account", PATH),
    "one direction of SNAP's two": ("# Nodes: 3 Edges: 4\n1 2\n2 3\n", "directed=false",
                                    both_ways(PATH)),
    "a weight on some edges": ("1 2 {}\n2 3 {'weight': 3}\n", "weight=none", PATH),
    "hashtags": ("from,to\na,b\n#c,d\n", "comments=none", pattern("ab", ("#c", "d"))),
    "only hashtags": ("#a #b\n#b #c\n", "comments=none", pattern(("#a", "#b"), ("#b", "#c"))),
    "hashtags first": ("#a,b\nb,c\nc,b\n", "comments=none", pattern(("#a", "b"), "bc", "cb")),
    "a hashtag among numbers": ("1,2\n#a,2\n", "comments=none", pattern("12", ("#a", "2"))),
    "paths": ("from,to\n//a,b\nb,c\n", "comments=none", pattern(("//a", "b"), "bc")),
    "a row struck out": ("from,to\na,b\n#c,d\nb,c\n", "comments=usual", ABC),
    "stray quotes": ('from,to,note\na,b,"hi\nb,c,5"\n', "quotes=none", ABC),
    "a stray quote": ('from,to,note\na,b,"hi\nb,c,x\n', "quotes=none", ABC),
    "text like rows": ('from,to,note\na,b,"hi\nx,y,z"\nb,c,\n', "quotes=usual", ABC),
}  # fmt: skip


@pytest.mark.parametrize(("text", "advice", "entries"), ADVICE.values(), ids=ADVICE)
def test_advice_gives_the_right_graph(loader, text, advice, entries):
    assert advice in loader.refusal(text, 400, 422)
    assert loader(text, **dict(parse_qsl(advice))).entries == entries


# The file, its options, and its entries.
READINGS = {
    "pandas' index above names": (",nodeA,nodeB\n0,a,b\n1,b,c\n", {}, ABC),
    "pandas' index and default names": (",0,1,2\n0,a,b,5\n7,b,c,6\n", {},
                                        {("a", "b"): 5, ("b", "c"): 6}),
    "pandas' index, saved twice": ("Unnamed: 0,p,q\n0,1,2\n1,2,3\n", {}, PATH),
    "R's write.csv": ('"","p","q"\n"1","a","b"\n"2","b","c"\n', {}, ABC),
    "double colons": ("a::b::5\nb::c::6\n", {}, {("a", "b"): 5, ("b", "c"): 6}),
    "IPv6 addresses": ("a::1 b::2\nb::2 a::1\n", {}, both_ways(pattern(("a::1", "b::2")))),
    "a long delimiter": ('a|~|"b"\nb|~|c|\n', {"delimiter": "|~|"}, pattern("ab", ("b", "c|"))),
    "a result's export": ("row,col,value\n1,2,5\n", {}, {(1, 2): 5}),
    "SNAP's word": ("# Undirected graph: x.txt\n1 2\n2 3\n", {}, both_ways(PATH)),
    "SNAP's word, overruled": ("# Undirected graph\n1 2\n2 3\n", {"directed": True}, PATH),
    "SNAP's word, in a cell": ('"# Undirected graph: a, b",\n1,2\n2,3\n', {}, both_ways(PATH)),
    "SNAP's word, in cells": ("#;Undirected;graph\n1;2;\n2;3;\n", {}, both_ways(PATH)),
    "SNAP's word, reworded": ("// Undirected, unweighted graph\n1 2\n2 3\n", {}, both_ways(PATH)),
    "KONECT's word, in cells": ("%,sym,unweighted\n1,2,\n2,3,\n", {}, both_ways(PATH)),
    "hashtags like KONECT's word": ('from,to\n"#sym",a\n', {}, pattern(("#sym", "a"))),
    "a title like a list": ("from\tto\n" + "".join(f"{u}\t{v}\n" for u, v in TITLES), {}, TITLES),
    "marks within quotes": ('from,to\na,"a;"\n', {}, pattern(("a", "a;"))),
    "points of a grid": ("0,0\t0,1\n0,1\t0,0\n", {}, both_ways(pattern(("0,0", "0,1")))),
    "Gephi's undirected": ("Source,Target,Type\na,b,Undirected\nb,c,undirected\n", {},
                           both_ways(ABC)),
    "Gephi's directed": ("Source,Target,Type\na,b,Directed\nb,c,Directed\n", {}, ABC),
    "neo4j's names": ("weight:int,p:END_ID(P),q:START_ID(P)\n5,b,a\n", {}, {("a", "b"): 5}),
    "lines for edges": ("a -- b\nb <-> c\n", {}, both_ways(ABC)),
    "arrows both ways": ("a -> b\nc <- b\n", {}, ABC),
    "arrows and given ends": ("b <- a\nc <- b\n", {"source": 3, "target": 1}, ABC),
    "weights": ("from,to,Edge Weight\n1,2,5\n", {}, {(1, 2): 5}),
    "u, v and w": ("u,v,w\n1,2,5\n", {}, {(1, 2): 5}),
    "DIMACS edges with weights": ("p edge 2 1\ne 1 2 5\n", {}, both_ways({(1, 2): 5})),
    "both halves of a symmetric matrix": (f"{BANNER} real symmetric\n2 2 2\n2 1 5\n1 2 5\n", {},
                                          both_ways({(1, 2): 5})),
    "a weighted path": ("".join(f"{i} {i + 1} {i * 7 % 50}\n" for i in range(50)), {},
                        {(i, i + 1): i * 7 % 50 for i in range(50)}),
    "a weighted tree": ("".join(f"{i} {i // 2} {i % 9}\n" for i in range(1, 50)), {},
                        {(i, i // 2): i % 9 for i in range(1, 50)}),
    "names among numbers": ("1 2\n2 3\ns 1\n3 t\n", {}, pattern("12", "23", "s1", "3t")),
    "a star with small weights": ("0 1 2\n0 2 1\n", {}, {(0, 1): 2, (0, 2): 1}),
    "a weight that equals an id": ("".join(f"{u} {v} {w}\n" for (u, v), w in MATCHING.items()), {},
                                   MATCHING),
    "ratings": ("1 1001 2\n2 1002 1\n", {}, {(1, 1001): 2, (2, 1002): 1}),
    "two sides, as stated": ("x,a,b\ny,b,c\n", {"bipartite": True, "header": False},
                             pattern("xa", "yb")),
    "ends that meet late": ("".join(f"{i} {i + 500} {i + 900}\n" for i in range(501)), {},
                            {(i, i + 500): i + 900 for i in range(501)}),
    "three weighted edges": ("1 2 3\n2 3 1\n3 1 2\n", {}, {(1, 2): 3, (2, 3): 1, (3, 1): 2}),
    "an edge like counts": ("3 2\n1 2\n2 3\n", {"header": False}, PATH | {(3, 2): True}),
    "an edge struck out": ("#Nodes 3\n1 2\n#5 6\n2 3\n", {}, PATH),
    "names in a comment": ("#from,to\na,b\n# b,d\nb,c\n", {}, ABC),
    "text with line breaks": ('from,to,note\na,b,"Hi, Bo\nsee you"\nb,c,\n', {}, ABC),
    "pairs as ids": ("(0, 0)\t(0, 1)\n(0, 1)\t(0, 0)\n", {},
                     both_ways(pattern(("(0, 0)", "(0, 1)")))),
    "apostrophes from elsewhere": ("source,target\n=x,'=x\n", {}, pattern(("=x", "'=x"))),
}  # fmt: skip


@pytest.mark.parametrize(("text", "options", "entries"), READINGS.values(), ids=READINGS)
def test_reading(loader, text, options, entries):
    assert loader(text, **options).entries == entries


def test_a_typed_header_gives_the_type_and_the_sides(loader):
    graph = loader(":START_ID(User),:END_ID(Film),weight:float\n1,1,2\n")
    assert (graph.type, graph.load["bipartite"]) == ("fp64", True)


def test_a_user_and_an_item_of_one_number_are_not_merged_unasked(loader):
    text = "userId,movieId,rating\n1,1,5\n1,2,3\n3,2,4\n"
    assert "bipartite=true" in loader.refusal(text, 422)
    apart, merged = (loader(text, bipartite=bipartite) for bipartite in (True, False))
    assert (apart.rows, apart.cols, merged.rows) == ([1, 3], [1, 2], [1, 2, 3])
    assert loader("user,item\n1,10\n2,10\n").rows == [1, 2, 10]


def test_edges_of_both_kinds_need_a_choice(loader):
    text = "Source,Target,Type\na,b,Directed\nb,c,Undirected\n"
    assert "`directed`" in loader.refusal(text, 422)
    assert "`directed`" in loader.refusal(text.replace(",Directed", ",Other"), 422)
    assert loader(text, directed=False).entries == both_ways(ABC)


def test_the_halves_of_a_matrix_are_not_added_unasked(loader):
    skew = f"{BANNER} real skew-symmetric\n2 2 2\n2 1 5\n1 2 -5\n"
    assert "`duplicates`" in loader.refusal(skew, 422)
    assert loader(skew, duplicates="first").entries == {(2, 1): 5, (1, 2): -5}
    assert "differing weights" in loader.refusal(skew.replace("skew-", ""), 422)


# A row that is no edge, below from,to and two that are; and the id that the refusal names.
STRAYS = {
    "a total": ("Total,2", "Total"),
    "a count": ("(2,rows)", "rows)"),
    "another file's header": ("To,From", "To"),
    "R's missing value": ("3,NA", "NA"),
    "NumPy's": ("3,nan", "nan"),
    "a database's": ("3,\\N", "N"),
    "a failed formula": ("#N/A,3", "#N/A"),
    "a rounded id": ("1.23457E+11,3", "1.23457E+11"),
}


@pytest.mark.parametrize("bipartite", [False, True])
@pytest.mark.parametrize(("row", "word"), STRAYS.values(), ids=STRAYS)
def test_a_stray_word_does_not_become_a_vertex(loader, row, word, bipartite):
    text = f"from,to\n1,2\n2,3\n3,4\n{row}\n"
    detail = loader.refusal(text, 422, bipartite=bipartite)
    assert "id_type=text" in detail and (word in detail or "(2" in detail)
    assert tuple(row.split(",")) in loader(text, id_type="text", bipartite=bipartite).entries


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("| from | to |\n|:---|---|\n| a | b |\n| b | c |\n", "line 2: it looks like the rule"),
        (" src | dst\n-----+-----\n   1 |   2\n(1 row)\n", "line 2: it looks like the rule"),
        ("0 1 2 3 4\n1 2 3 4 0\n", "save it transposed"),
        ("0.0,1.0,2.0,3.0,4.0\n1.0,2.0,3.0,4.0,0.0\n.5,.5,.5,.5,.5\n", "save it transposed"),
        ("date,user,amount\n2024-03-01,a,5\n2024-03-02,b,6\n", "`source` and `target`"),
        ("a -> b\nb -- c\n", "give `directed`"),
        ("a -> b;\nb -> c;\na -> c;\n", 'the ids "b;" and "b"; divide'),
        ("1 2,\n2 3,\n1 3,\n", 'the ids "2," and "2"; divide'),
        ("1\t2,3\n2\t1,3\n1\t4\n", 'the ids "1,3" and "1"; divide'),
        ("1 2\n3 1\n2 3\x1a", "put nothing after the last"),
        ("4,024\t7\n7\t4024\n", "and 4024; save them with no separators"),
        ("4.024;7\n7;4024\n", "and 4024; save them with no separators"),
        ("1 2\n2 3\n3 1\n\uff12 1\n", "full-width digits"),
        ('"a b"\t4\n"a c"\t8\n"b c"\t2\n', "divide all the fields in one way"),
        ("a b,4\na c,8\nb c,2\n", "divide all the fields in one way"),
        ("a b\t4\na c\t8\nb c\t2\nTotal\t14\n", "delimiter=space"),
        ("My graph\n\n3 2\n1 2\n2 3\n", "line 1: it may be a title"),
    ],
)
def test_a_refusal_names_what_is_in_doubt(loader, text, words):
    assert words in loader.refusal(text, 422)


@pytest.mark.parametrize(
    ("text", "column"),
    [
        ("from,to,note,km\n1,2,x,5\n2,3,y,6\n", "km"),
        ("from,to,time\n1,2,5\n2,3,6\n", "time"),
        ("1 2 x 5\n2 3 y 6\n", "4"),
    ],
)
def test_a_job_on_weights_asks_about_numbers_that_were_left_out(daemon, loader, name, text, column):
    assert loader(text).entries == PATH
    assert daemon.result(op="bfs", graph=name, source=1)["values"] == [0, 1, 2]
    daemon.job(op="copy", a=name, store=f"{name}-copy")
    for graph in (name, f"{name}-copy"):
        for job in ({"op": "sssp", "source": 1}, {"op": "pagerank", "weighted": True}):
            response = daemon.http.post("/v1/jobs", json=job | {"graph": graph})
            assert f"weight={column}," in answer(response, 422)["detail"]
    for weight, distances in [(column, [0, 5, 11]), ("none", [0, 1, 2])]:
        loader(text, weight=weight)
        assert daemon.result(op="sssp", graph=name, source=1)["values"] == distances


def test_a_key_a_date_and_a_label_could_not_be_weights(daemon, loader, name):
    loader("from,to,id,timestamp,kind\n1,2,7,1700000000,x\n2,3,8,1700000050,y\n")
    assert daemon.result(op="sssp", graph=name, source=1)["values"] == [0, 1, 2]


def test_rows_of_one_field_are_not_all_taken_for_a_title(loader):
    assert "line 2: the target is missing" in loader.refusal(
        '"u v"\n"1 2"\n"2 3"\n', 400, header=True
    )


def test_an_adjacency_list_gains_no_vertex_from_how_it_was_saved(loader):
    for text, words in [
        ('"1 2 3"\n"2 3"\n', "may be one id or several"),
        ("sep=,\n1 2 3\n2 3\n", "may be one id or several"),
        ("```\n1 2 3\n2 3\n```\n", 'the id "```" stands among numbers'),
    ]:
        assert words in loader.refusal(text, 422, format="adjacency")


def test_a_list_of_vertices_loses_no_line(loader):
    for text, advice, rows in [
        ("a\n#b\n", "comments=none", ["#b", "a"]),
        ('"a\nb\nc"\n', "quotes=none", ['"a', "b", 'c"']),
    ]:
        assert advice in loader.refusal(text, 422, format="vertices")
        assert loader(text, format="vertices", **dict(parse_qsl(advice))).rows == rows


FOREIGN = {
    "JSON lines": "[1,2]\n[2,3]\n",
    "printed list": "(1, 2)\n(2, 3)\n",
    "JSON": '{ "source": 1, "target": 2 }\n',
    "GML": '# Made today\nCreator "me"\ngraph\n[\n',
    "Pajek": "% Made today\n*Network x\n*Vertices 2\n",
    "DOT": "strict graph G {\na -- b\n}\n",
    "GDF": "nodedef>name VARCHAR,label VARCHAR\na,b\n",
    "version 1 of Feather": b"FEA1\x00\x00",
    "encrypted Parquet": b"PARE\x15\x04\x15\x00",
    "pickle": b"\x80\x04\x95\x00\x00",
    "binary": bytes(range(1, 256)),
    "utf-16be": "1 2\n2 3\n".encode("utf-16be"),
}


@pytest.mark.parametrize(("kind", "data"), FOREIGN.items(), ids=FOREIGN)
def test_another_kind_of_file_is_named(loader, kind, data):
    detail = loader.refusal(data, 400)
    assert kind in detail and "format=edges" not in detail
    assert ("`encoding`" in detail) == kind.startswith("utf")


def test_equal_weighted_repeats_need_a_rule(daemon, loader, name):
    text = "a,b,9\na,b,9\n"
    assert "`duplicates`" in loader.refusal(text, 422)
    assert loader(text, duplicates="sum").entries == {("a", "b"): 18}
    assert loader(text, duplicates="first").entries == {("a", "b"): 9}
    request = {"name": f"{name}-json", "edges": [[1, 2, 9], [1, 2, 9]]}
    assert "`duplicates`" in daemon.http.post("/v1/graphs", json=request).json()["detail"]


def test_only_rows_in_one_direction_are_repeats(loader):
    rng = random.Random(1)
    for _ in range(40):
        rows = [(rng.randrange(4), rng.randrange(4)) for _ in range(4)]
        text = "u,v,weight\n" + "".join(f"{u},{v},{u + v}\n" for u, v in rows)
        options = {"directed": False, "format": "edges"}
        if len(set(rows)) < len(rows):
            assert "the same weight" in loader.refusal(text, 422, **options)
        else:
            assert loader(text, **options).entries == both_ways({row: sum(row) for row in rows})


def test_published_shapes(loader, corpus):
    for row in table(corpus / "files/EXPECT.tsv"):
        data = (corpus / "files" / row["file"]).read_bytes()
        attempts = [dict(parse_qsl(row["options"]))] if row["options"] else []
        response = loader.daemon.http.put(loader.route, content=data, params={"replace": True})
        if response.is_success:
            attempts.append({})
        else:
            assert row["or_names"] != "-" and row["or_names"] in response.json()["detail"], row
        for options in attempts:
            graph = loader.describe(data, **options)
            assert (graph["rows"], graph["edges"]) == (int(row["vertices"]), int(row["edges"])), row
            for key, value in parse_qsl(row["also"]):
                assert str(graph[key]).lower() == value, row
