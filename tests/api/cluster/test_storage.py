"""Distributed graphs in the data directory."""

import os
import resource
import shutil

import pytest
from files.loader import read_graph
from harness import ROOT, Daemon, answer
from service.support import eventually, metrics_of

from .stored import OwnDirectories, files_in

# Three processes stored these with store_examples. Never regenerate them.
FOLDER = ROOT / "tests" / "data" / "version-2-parts"

ROADS = [["bath", "cork", 2.5], ["cork", "ely", 1], ["ely", "hull", 4], ["hull", "hull", 7]]
ROAD_PATCHES = [
    {"add": [["ayr", "york", 3], ["cork", "bath", 0.5]], "duplicates": "sum"},
    {"add": [["derby", "hull", 6], ["ayr", "ely", 8]], "remove": [["ely", "cork"]]},
]
ROADS_AFTER = {
    ("ayr", "ely"): 8,
    ("ayr", "york"): 3,
    ("bath", "cork"): 3,
    ("derby", "hull"): 6,
    ("ely", "hull"): 4,
    ("hull", "hull"): 7,
}
CHAIN = {(u, u + 1): True for u in range(1, 10)}


def store_examples(daemon):
    daemon.create("chain", edges=list(CHAIN))
    daemon.create("roads", edges=ROADS, directed=False)
    for each in ROAD_PATCHES:
        patch(daemon, "roads", **each)


def patch(daemon, name, status=200, **fields):
    return answer(daemon.http.patch(f"/v1/graphs/{name}", json=fields), status)


def tag_of(daemon, name):
    return daemon.http.get(f"/v1/graphs/{name}").raise_for_status().headers["etag"]


def assert_has_roads(daemon):
    roads = read_graph(daemon, "roads")
    assert roads.entries == ROADS_AFTER | {(v, u): w for (u, v), w in ROADS_AFTER.items()}
    counts = [roads.description[key] for key in ("version", "edges", "self_loops", "distributed")]
    assert counts == [3, 6, 1, daemon.processes > 1]
    assert (roads.load["added"], roads.load["removed"]) == (2, 1)
    assert len(daemon.result(op="bfs", graph="roads", source="york")["ids"]) == 5


def parts_of(directory, name):
    return sorted(directory.glob(f"parts/*/{name}.*"))


def alone(directory):
    return Daemon("--data-dir", directory, processes=0)


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(FOLDER, tmp_path / "data")


def test_one_process_reads_all_the_parts_and_a_change_joins_their_files(data):
    with alone(data) as daemon:
        assert_has_roads(daemon)
        assert read_graph(daemon, "chain").entries == CHAIN
        assert files_in(data) == files_in(FOLDER)
        patch(daemon, "chain", add=[[0, 1]])
        assert daemon.http.delete("/v1/graphs/roads").status_code == 204
    assert list(files_in(data)) == ["graphs/chain.snapshot"]
    with alone(data) as daemon:
        assert read_graph(daemon, "chain").entries == CHAIN | {(0, 1): True}


def test_an_arrays_zeros_are_looked_for_in_every_part(start_cluster, tmp_path):
    array = "%%MatrixMarket matrix array integer general\n4 4\n0\n" + "1\n" * 14 + "0\n"

    def asks_about_zeros(daemon):
        response = daemon.http.post("/v1/jobs", json={"op": "components", "graph": "array"})
        return "zeros=drop" in answer(response, 200, 422).get("detail", "")

    with start_cluster("--data-dir", tmp_path) as daemon:
        assert daemon.load("array", array)["distributed"]
        patch(daemon, "array", remove=[[1, 1]])
        assert asks_about_zeros(daemon)
        patch(daemon, "array", remove=[[4, 4]])
        assert not asks_about_zeros(daemon)
        patch(daemon, "array", add=[[1, 1, 0]])  # This one is meant.
        assert not asks_about_zeros(daemon)
    with alone(tmp_path) as daemon:
        assert not asks_about_zeros(daemon)


def test_any_number_of_processes_reopens_a_directory(start_cluster, data):
    chain, tag = dict(CHAIN), None
    for count in (3, 2, 4, 4):
        with start_cluster("--data-dir", data, processes=count) as daemon:
            assert_has_roads(daemon)
            assert read_graph(daemon, "chain").entries == chain
            assert tag in (None, tag_of(daemon, "chain"))
            for edge in ((-len(chain), 5), (9, 10 + len(chain))):
                patch(daemon, "chain", add=[edge])
                chain[edge] = True
            tag = tag_of(daemon, "chain")
            eventually(lambda: len(parts_of(data, "chain")) == daemon.processes - 1)
            assert metrics_of(daemon)["unread_files"] == 0
    assert len(parts_of(data, "roads")) == 2


def test_a_part_that_no_process_sees_stops_the_start(start_cluster, tmp_path):
    with OwnDirectories(tmp_path, 3) as daemon:
        store_examples(daemon)
    stored = files_in(tmp_path)
    assert sorted({path.rpartition("/")[0] for path in stored}) == [
        "0/graphs",
        "1/parts/1",
        "2/parts/2",
    ]
    for fewer, missing in ((OwnDirectories(tmp_path, 2), 2), (alone(tmp_path / "0"), 1)):
        message = rf"no process finds parts/{missing}/roads\.[0-9a-f]{{16}}\.snapshot"
        with pytest.raises(RuntimeError, match=message), fewer:
            pass
    assert files_in(tmp_path) == stored
    # The launcher may give the machines other numbers next time.
    for old, new in ("13", "21", "32"):
        (tmp_path / old).rename(tmp_path / new)
    with OwnDirectories(tmp_path, 3) as daemon:
        assert_has_roads(daemon)
        assert daemon.http.delete("/v1/graphs/roads").status_code == 204
        eventually(lambda: not any("roads" in path for path in files_in(tmp_path)))


def test_a_change_is_on_every_disk_or_on_none(start_cluster, data):
    with start_cluster("--data-dir", data, processes=3) as daemon:
        for rank in (2, 0):
            member = daemon.member(rank)
            limits = member.rlimit(resource.RLIMIT_FSIZE)
            # Room to send a small change, but not to add it to a file that has a log.
            member.rlimit(resource.RLIMIT_FSIZE, (1500, limits[1]))
            problem = patch(daemon, "roads", 507, add=[["ayr", "zoo", 1]])
            assert "cannot write the snapshot" in problem["detail"]
            request = {
                "name": "roads",
                "replace": True,
                "generate": {"kind": "kronecker", "scale": 9},
            }
            answer(daemon.http.post("/v1/graphs", json=request), 507)
            member.rlimit(resource.RLIMIT_FSIZE, limits)
            eventually(lambda: files_in(data) == files_in(FOLDER))
            assert_has_roads(daemon)
        patch(daemon, "roads", add=[["ayr", "zoo", 2]])
    with alone(data) as daemon:
        assert read_graph(daemon, "roads").entries["zoo", "ayr"] == 2


def test_what_the_first_process_did_not_commit_is_discarded_at_start(start_cluster, data):
    with start_cluster("--data-dir", data, processes=3) as daemon:
        patch(daemon, "roads", add=[["ayr", "zoo", 1]])
        daemon.create("new", edges=list(CHAIN))
    # As if it had died just before its own record, and before its own file.
    shutil.copy(FOLDER / "graphs" / "roads.snapshot", data / "graphs")
    (data / "graphs" / "new.snapshot").unlink()
    (data / "graphs" / parts_of(data, "new")[0].with_suffix(".doubt").name).touch()
    (data / "graphs" / parts_of(data, "chain")[0].with_suffix(".doubt").name).touch()
    with start_cluster("--data-dir", data, processes=3) as daemon:
        assert_has_roads(daemon)
        assert files_in(data) == files_in(FOLDER)


def test_logs_are_folded_and_a_linked_backup_stays_as_it_was(start_cluster, data, tmp_path):
    with start_cluster("--data-dir", data, processes=3) as daemon:
        backup = shutil.copytree(data, tmp_path / "backup", copy_function=os.link)
        for absent in range(2):
            patch(
                daemon,
                "chain",
                add=[[absent, 20]],
                remove=[["x" * 4000 + str(i), 1] for i in range(150)],
            )
        files = [data / "graphs" / "chain.snapshot", *parts_of(data, "chain")]
        eventually(lambda: all(path.stat().st_size < 10_000 for path in files))
        patch(daemon, "chain", remove=[[9, 10]])
        chain = read_graph(daemon, "chain")
    assert files_in(backup) == files_in(FOLDER)
    with alone(data) as daemon:
        assert read_graph(daemon, "chain") == chain


def damage(data):
    part = parts_of(data, "roads")[1]
    part.write_bytes(part.read_bytes()[:100])
    return "cannot be used: the snapshot is damaged"


def cut_log(data):
    part = parts_of(data, "roads")[1]
    part.write_bytes(part.read_bytes()[:-10])
    return "it gives version 2, and the graph is at version 3"


def swap_parts(data):
    shutil.copy(*parts_of(data, "roads"))
    return "it is not that part of that graph"


def misplace(data):
    shutil.copy(parts_of(data, "roads")[0], data / "graphs" / "roads.snapshot")
    return "it is only a part of a graph"


def lose_first(data):
    (data / "graphs" / "roads.snapshot").unlink()
    return "graphs/roads.snapshot, is missing"


@pytest.mark.parametrize("spoil", [damage, cut_log, swap_parts, misplace, lose_first])
def test_parts_that_make_no_whole_are_reported_and_left_alone(data, spoil):
    cause = spoil(data)
    stored = files_in(data)
    with alone(data) as daemon:
        assert [g["name"] for g in answer(daemon.http.get("/v1/graphs"), 200)["graphs"]] == [
            "chain"
        ]
        assert metrics_of(daemon)["unread_files"] > 0
        assert cause in daemon.log
    assert files_in(data) == stored


def test_a_copy_of_all_its_files_is_a_second_graph(data):
    for path in data.rglob("roads.*"):
        shutil.copy(path, path.with_name(path.name.replace("roads", "lanes")))
    with alone(data) as daemon:
        assert read_graph(daemon, "lanes") == read_graph(daemon, "roads")
        assert daemon.http.delete("/v1/graphs/lanes").status_code == 204
    assert files_in(data) == files_in(FOLDER)
