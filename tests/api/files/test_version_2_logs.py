"""Files of format version 2 that have logs. Every later release must replay them the same way."""

import shutil

from harness import Daemon, answer

from .loader import read_graph
from .test_version_2 import FOLDER, section

# Each graph as it is made, its patches, and its entries after them.
GRAPHS = {
    "log-rules": (
        {"edges": [[1, 2, 10], [2, 3, 10], [3, 1, 10], [3, 3, 10]], "storage": "sparse"},
        [
            {"add": [[1, 2, 5], [-7, 2**40, 1]], "duplicates": "sum"},
            {"add": [[2, 3, 4], [1, 2, 99]], "duplicates": "min"},
            {"add": [[3, 1, 12], [2, 3, 0]], "duplicates": "max"},
            {},
            {"remove": [[3, 3], [8, 9]]},
            {"add": [[-7, 2**40, 6]]},
        ],
        {(1, 2): 15, (2, 3): 4, (3, 1): 12, (-7, 2**40): 6},
    ),
    "log-undirected-text": (
        {"edges": [["bob", "cy", 0.5], ["cy", "dee", 1]], "directed": False},
        [
            {"add": [["josé", "ann", 0.1], ["cy", "bob", 0.25]], "duplicates": "sum"},
            {
                "remove": [["dee", "cy"], ["ann", "josé"]],
                "add": [["ann", "josé", 2]],
                "duplicates": "sum",
            },
        ],
        {("bob", "cy"): 0.75, ("cy", "bob"): 0.75, ("ann", "josé"): 2, ("josé", "ann"): 2},
    ),
    "log-sides": (
        {"edges": [[3, "tea"], [8, "tea"]], "bipartite": True},
        [{"add": [[5, "ale"]], "remove": [[8, "tea"]]}],
        {(3, "tea"): True, (5, "ale"): True},
    ),
}

HEADER = "who,amount,count,cleared,at\n"
BATCHES = [
    "ann,1.5,1,true,2024-03-01T12:00:00Z\nbob,,2,false,2024-03-02T00:00:00Z\n",
    "josé,-2,,true,2024-03-03T01:00:00+01:00\n",
    ",0.1,9007199254740991,,\n",
]
COLUMNS = {"who": "text", "amount": "fp64", "count": "int64", "cleared": "bool", "at": "timestamp"}
ROWS = [
    ["ann", 1.5, 1, True, "2024-03-01T12:00:00Z"],
    ["bob", None, 2, False, "2024-03-02T00:00:00Z"],
    ["josé", -2, None, True, "2024-03-03T00:00:00Z"],
    [None, 0.1, 2**53 - 1, None, None],
]


def store_examples(daemon):
    for name, (fields, patches, _) in GRAPHS.items():
        daemon.create(name, **fields)
        for patch in patches:
            answer(daemon.http.patch(f"/v1/graphs/{name}", json=patch), 200)
    answer(daemon.http.put("/v1/tables/log-payments", content=HEADER + BATCHES[0]), 201)
    for batch in BATCHES[1:]:
        answer(daemon.http.post("/v1/tables/log-payments/rows", content=HEADER + batch), 200)


def assert_has_examples(daemon):
    for name, (_, patches, entries) in GRAPHS.items():
        graph = read_graph(daemon, name)
        assert (graph.description["version"], graph.entries) == (1 + len(patches), entries)
    assert read_graph(daemon, "log-undirected-text").rows == ["ann", "bob", "cy", "dee", "josé"]
    table = answer(daemon.http.get("/v1/tables/log-payments"), 200)
    assert table["version"] == len(BATCHES)
    assert {column["name"]: column["type"] for column in table["columns"]} == COLUMNS
    assert answer(daemon.http.get("/v1/tables/log-payments/rows"), 200)["rows"] == ROWS


def test_they_open_whole(tmp_path):
    with Daemon("--data-dir", shutil.copytree(FOLDER, tmp_path / "data")) as daemon:
        assert_has_examples(daemon)
        assert daemon.http.get("/v1/graphs/log-rules").headers["etag"] == '"7-9bfb4dfe8278c6d4"'


def test_what_is_logged_today_opens_whole(tmp_path):
    with Daemon("--data-dir", tmp_path) as daemon:
        store_examples(daemon)
    with Daemon("--data-dir", tmp_path) as daemon:
        assert_has_examples(daemon)


def test_a_newer_record_is_not_taken_for_a_torn_tail(tmp_path):
    path = tmp_path / "graphs" / "newer.snapshot"
    path.parent.mkdir()
    newer = (FOLDER / "graphs/log-sides.snapshot").read_bytes() + section(b"rename", b"x")
    path.write_bytes(newer)
    with Daemon("--data-dir", tmp_path) as daemon:
        assert "left alone: the snapshot has a section `rename`" in daemon.log
    assert path.read_bytes() == newer
