"""The log of changes at the end of a graph's file, and its folding."""

import itertools
import os
import random
import resource
import shutil
import signal
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PATIENCE, ROOT, answer

from .support import TRIANGLE, entries_of, eventually, manuals_backup, metrics_of, refused

GRAPH = "/v1/graphs/triangle"


@pytest.fixture
def data(tmp_path):
    """The data directory of `faulty`."""
    return tmp_path / "data"


@pytest.fixture
def file(data):
    return data / "graphs" / "triangle.snapshot"


@pytest.fixture
def reopen(serve, data):
    def stop_and_start(daemon):
        assert daemon.stop() == 0
        return serve("--data-dir", data, triangle=False)

    return stop_and_start


def state_of(daemon, name="triangle"):
    response = daemon.http.get(f"/v1/graphs/{name}")
    description = answer(response, 200) | {"name": None}
    return description, response.headers["etag"], entries_of(daemon, name)


def grow(daemon):
    """Adds an edge that tells which version it came after."""
    version = answer(daemon.http.get(GRAPH), 200)["version"]
    answer(daemon.http.patch(GRAPH, json={"add": [[4, version, version]]}), 200)


def grown(version):
    return TRIANGLE + [[4, earlier, earlier] for earlier in range(1, version)]


def patch_enough_for_a_fold(daemon):
    """Its record is large, and it leaves the entries as they are."""
    absent = [[f"{'x' * 4000}{i}", "y"] for i in range(140)]
    answer(daemon.http.patch(GRAPH, json={"remove": absent}), 200)


def assert_metrics_match_the_files(daemon, data):
    assert metrics_of(daemon)["disk_bytes"] == sum(f.stat().st_size for f in data.glob("*/*"))


def test_a_patch_adds_one_small_record_with_one_sync(faulty, reopen, data, tmp_path):
    faulty.create("g", generate={"kind": "grid2d", "width": 200, "weights": "uniform"})
    path = data / "graphs" / "g.snapshot"
    before, inode = path.read_bytes(), path.stat().st_ino
    draw = random.Random(1).randrange
    edges = [[draw(1, 40_000), draw(1, 40_000), draw(1, 9)] for _ in range(1000)]
    (tmp_path / "syncs").touch()
    answer(faulty.http.patch("/v1/graphs/g", json={"add": edges}), 200)

    assert (tmp_path / "syncs").read_text() == "."
    assert path.read_bytes().startswith(before) and path.stat().st_ino == inode
    assert (
        0 < metrics_of(faulty)["change_log_bytes"] == path.stat().st_size - len(before) < 64 << 10
    )
    assert_metrics_match_the_files(faulty, data)
    export, metrics = faulty.http.get("/v1/graphs/g/entries?format=npy"), metrics_of(faulty)
    daemon = reopen(faulty)
    assert daemon.http.get("/v1/graphs/g/entries?format=npy").content == export.content
    assert metrics_of(daemon)["change_log_bytes"] == metrics["change_log_bytes"]


def test_each_version_is_replayed_as_it_was_served(faulty, reopen, data):
    faulty.create("g", edges=[["ann", "bob", 1.5]], directed=False)
    states = []
    for patch in [
        {"add": [["bob", "ann", 2], ["cy", "al", 0.1]], "duplicates": "sum"},
        {"add": [["ann", "bob", 9], ["cy", "al", -1]], "duplicates": "min"},
        {"add": [["al", "cy", 4]], "duplicates": "max", "remove": [["bob", "ann"]]},
        {},
        {"add": [["al", "cy", 2], ["zoë", "zoë", 7]]},
    ]:
        answer(faulty.http.patch("/v1/graphs/g", json=patch), 200)
        shutil.copy(data / "graphs/g.snapshot", data / f"graphs/copy{len(states)}.snapshot")
        states.append(state_of(faulty, "g"))
    daemon = reopen(faulty)
    assert [state_of(daemon, f"copy{i}") for i in range(len(states))] == states


def file_with_three_records(daemon, file):
    """Its bytes, and where each version ends."""
    ends = [file.stat().st_size]
    for _ in range(3):
        grow(daemon)
        ends.append(file.stat().st_size)
    return file.read_bytes(), ends


def flipped(whole, at):
    return whole[:at] + bytes([whole[at] ^ 16]) + whole[at + 1 :]


def test_a_torn_tail_is_dropped_and_the_log_goes_on(faulty, reopen, data, file):
    whole, ends = file_with_three_records(faulty, file)
    last = range(ends[2] + 1, ends[3])
    cut = {f"cut{at}": whole[:at] for at in [*last[::53], last[-1]]}
    unreadable = {f"flipped{at}": flipped(whole, at) for at in last[::41]}
    unreadable |= {f"zeroed{at}": whole[:at].ljust(len(whole), b"\0") for at in last[::101]}
    for name, contents in (cut | unreadable).items():
        (data / "graphs" / f"{name}.snapshot").write_bytes(contents)
    file.write_bytes(whole[:-1])

    daemon = reopen(faulty)
    for name in cut | unreadable:
        assert entries_of(daemon, name) == grown(3)
        assert (data / "graphs" / f"{name}.snapshot").read_bytes() == whole[: ends[2]]
        words = "part of a record" if name in cut else "a record that cannot be read"
        assert f"{name}.snapshot ends in {words}" in daemon.log
    assert metrics_of(daemon)["unread_files"] == 0
    assert_metrics_match_the_files(daemon, data)
    grow(daemon)
    assert file.read_bytes().startswith(whole[: ends[2]])
    assert entries_of(reopen(daemon), "triangle") == grown(4)


def test_damage_before_the_last_record_is_reported(faulty, reopen, data, file):
    whole, ends = file_with_three_records(faulty, file)
    damaged = [flipped(whole, at) for at in range(ends[0], ends[2], 17)]
    damaged += [flipped(whole[: ends[2] + 40], at) for at in (ends[1], ends[2] - 1)]
    damaged += [
        whole[: ends[0]] + bytes(ends[1] - ends[0]) + whole[ends[1] :],
        whole[: ends[0]] + whole[ends[1] :],
        whole + whole[ends[2] :],
    ]
    for number, contents in enumerate(damaged):
        (data / "graphs" / f"damaged{number}.snapshot").write_bytes(contents)

    daemon = reopen(faulty)
    assert sorted(path.read_bytes() for path in (data / "damaged").iterdir()) == sorted(damaged)
    assert metrics_of(daemon)["unread_files"] == len(damaged)
    assert (
        f"record 2 of its log cannot be read, and is not the last; the file's first {ends[1]} "
        in daemon.log
    )


@pytest.mark.parametrize("faults", [["next-sync"], ["file-sync"], ["file-sync", "truncate"]])
def test_a_record_that_cannot_be_synced_is_undone(faulty, reopen, data, file, tmp_path, faults):
    grow(faulty)
    before, state = file.read_bytes(), state_of(faulty)
    for fault in faults:
        (tmp_path / fault).touch()
    can_undo = "truncate" not in faults
    response = faulty.http.patch(GRAPH, json={"remove": [[1, 2]]})
    refused(response, 500, "internal", "cannot sync" if can_undo else "nor undo")
    assert state_of(faulty) == state and (file.read_bytes() == before) == can_undo
    assert_metrics_match_the_files(faulty, data)

    for fault in faults:
        (tmp_path / fault).unlink(missing_ok=True)
    grow(faulty)
    assert_metrics_match_the_files(faulty, data)
    assert entries_of(reopen(faulty), "triangle") == grown(3)


def test_a_smaller_record_follows_one_that_had_no_room(faulty, reopen, file):
    before = file.read_bytes()
    resource.prlimit(faulty.process.pid, resource.RLIMIT_FSIZE, (4096, 4096))
    many = [[0, vertex, vertex] for vertex in range(2000)]
    refused(faulty.http.patch(GRAPH, json={"add": many}), 507, "out_of_disk")
    assert file.read_bytes() == before
    grow(faulty)
    assert file.read_bytes().startswith(before)
    assert entries_of(reopen(faulty), "triangle") == grown(2)


def test_a_linked_backup_is_never_changed(faulty, reopen, file, tmp_path):
    grow(faulty)
    os.link(file, tmp_path / "hard")
    linked = file.read_bytes()
    grow(faulty)
    grow(faulty)
    assert (tmp_path / "hard").read_bytes() == linked

    torn = file.read_bytes()[:-1]
    for backup, link in [(tmp_path / "restored", os.link), (tmp_path / "soft", os.symlink)]:
        backup.write_bytes(torn)
        file.unlink()
        link(backup, file)
        faulty = reopen(faulty)
        grow(faulty)
        assert backup.read_bytes() == torn
    assert entries_of(reopen(faulty), "triangle") == grown(4)


def test_no_record_goes_into_a_file_that_someone_else_has_changed(faulty, reopen, file):
    earlier = file.read_bytes()
    grow(faulty)
    file.write_bytes(earlier)
    grow(faulty)
    faulty = reopen(faulty)
    file.unlink()
    grow(faulty)
    assert entries_of(reopen(faulty), "triangle") == grown(4)


def test_a_version_1_file_is_rewritten_only_when_it_changes(serve, reopen, data):
    shutil.copytree(ROOT / "tests/data/version-1", data)
    untouched = {path: path.read_bytes() for path in data.glob("*/*")}
    path = data / "graphs" / "patched.snapshot"
    assert untouched.pop(path)[8] == 1
    daemon = serve("--data-dir", data, triangle=False)
    for vertex, has_log in [(8, False), (9, True)]:
        answer(daemon.http.patch("/v1/graphs/patched", json={"add": [[1, vertex, 3]]}), 200)
        assert path.read_bytes()[8] == 2
        assert (metrics_of(daemon)["change_log_bytes"] > 0) == has_log
    assert state_of(daemon, "patched") == state_of(reopen(daemon), "patched")
    assert untouched == {path: path.read_bytes() for path in untouched}


def fill_the_budget(daemon):
    for number in itertools.count():
        grid = {"kind": "grid2d", "width": 100 + number, "weights": "uniform"}
        filler = {"name": f"a{number}", "generate": grid}
        if not daemon.http.post("/v1/graphs", json=filler).is_success:
            break


def test_a_patched_graph_that_was_read_in_a_full_budget_is_read_after_a_restart(serve, data):
    flags = ["--data-dir", data, "--host-memory", "24M"]
    daemon = serve(*flags, triangle=False)
    daemon.create("g", generate={"kind": "grid2d", "width": 350, "weights": "uniform"})
    answer(daemon.http.patch("/v1/graphs/g", json={"remove": [[1, 2]]}), 200)
    first = {"url": "/v1/graphs/g/entries", "params": {"limit": 3}}
    entries = answer(daemon.http.get(**first), 200)
    fill_the_budget(daemon)
    assert answer(daemon.http.get(**first), 200) == entries
    assert daemon.stop() == 0
    assert answer(serve(*flags, triangle=False).http.get(**first), 200) == entries


def test_what_filled_the_budget_fits_it_after_a_restart(serve, data):
    flags = ["--data-dir", data, "--host-memory", "24M"]
    daemon = serve(*flags, triangle=False)
    grid = {"kind": "grid2d", "width": 300, "weights": "uniform"}
    daemon.create("y-rebuilt", generate=grid, storage="hypersparse")
    daemon.create("z", generate=grid | {"seed": 1, "width": 301})
    copies = [f"z{number}" for number in range(6)]
    for name in copies:
        daemon.job(op="copy", a="z", store=name, limit=0)
    for name in [*copies, "y-rebuilt", "y-rebuilt"]:
        answer(daemon.http.patch(f"/v1/graphs/{name}", json={"remove": [[1, 2]]}), 200)
    fill_the_budget(daemon)
    graphs = answer(daemon.http.get("/v1/graphs"), 200)
    assert daemon.stop() == 0
    assert answer(serve(*flags, triangle=False).http.get("/v1/graphs"), 200) == graphs


@pytest.fixture
def stuck_fold(faulty, tmp_path):
    """A fold that has written version 2 and waits for its sync, until this is called."""
    (tmp_path / "syncs").touch()
    (tmp_path / "endless-fold").touch()
    patch_enough_for_a_fold(faulty)
    eventually(lambda: (tmp_path / "syncs").read_text() == "..")
    return (tmp_path / "endless-fold").unlink


@pytest.mark.parametrize("large_records", [0, 3])
def test_patches_go_on_during_a_fold(faulty, stuck_fold, reopen, data, file, large_records):
    folded_bytes = file.stat().st_size
    for _ in range(large_records):
        patch_enough_for_a_fold(faulty)
    grow(faulty)
    grow(faulty)
    later_records, state = file.read_bytes()[folded_bytes:], state_of(faulty)
    stuck_fold()
    eventually(lambda: metrics_of(faulty)["folds_total"] == 1 + bool(large_records))

    assert file.stat().st_size < 4096
    assert large_records or file.read_bytes().endswith(later_records)
    assert metrics_of(faulty)["change_log_bytes"] == (0 if large_records else len(later_records))
    assert_metrics_match_the_files(faulty, data)
    shutil.copy(file, data / "graphs" / "copy.snapshot")
    grow(faulty)
    assert file.read_bytes().startswith((data / "graphs" / "copy.snapshot").read_bytes())
    last = state_of(faulty)
    daemon = reopen(faulty)
    assert (state_of(daemon, "copy"), state_of(daemon)) == (state, last)


@pytest.mark.parametrize("method", ["PUT", "DELETE"])
def test_a_fold_does_not_bring_back_what_has_gone(faulty, stuck_fold, reopen, data, method):
    options = {"params": {"replace": True}, "content": "7 8 9\n"} if method == "PUT" else {}
    with ThreadPoolExecutor(1) as pool:
        response = pool.submit(faulty.http.request, method, GRAPH, **options)
        threading.Timer(0.05, stuck_fold).start()
        assert response.result().is_success
    assert_metrics_match_the_files(faulty, data)
    assert metrics_of(faulty)["change_log_bytes"] == metrics_of(faulty)["fold_failures_total"] == 0
    graphs = answer(faulty.http.get("/v1/graphs"), 200)
    assert answer(reopen(faulty).http.get("/v1/graphs"), 200) == graphs


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_fold_that_is_stopped_is_done_at_the_next_start(faulty, stuck_fold, serve, data, ending):
    grow(faulty)
    state = state_of(faulty)
    faulty.process.send_signal(ending)
    threading.Timer(0.05, stuck_fold).start()
    assert faulty.process.wait(PATIENCE) == (0 if ending == signal.SIGTERM else -ending)

    daemon = serve("--data-dir", data, triangle=False)
    assert state_of(daemon) == state
    eventually(lambda: metrics_of(daemon)["change_log_bytes"] < 4096)
    assert [path.name for path in (data / "graphs").iterdir()] == ["triangle.snapshot"]


@pytest.mark.parametrize("fault", ["next-sync", "folder-sync"])
def test_a_fold_that_fails_loses_nothing(faulty, stuck_fold, reopen, data, file, tmp_path, fault):
    grow(faulty)
    before = file.read_bytes()
    (tmp_path / fault).touch()
    stuck_fold()
    eventually(lambda: metrics_of(faulty)["fold_failures_total"] == 1)
    eventually(lambda: "triangle.snapshot was not folded in" in faulty.log)
    assert file.read_bytes() == before
    assert_metrics_match_the_files(faulty, data)

    (tmp_path / fault).unlink(missing_ok=True)
    patch_enough_for_a_fold(faulty)
    eventually(lambda: metrics_of(faulty)["folds_total"] == 1)
    assert state_of(faulty) == state_of(reopen(faulty))


def test_backups_that_are_taken_while_patches_arrive_restore(faulty, serve, data, tmp_path):
    backups = tmp_path / "backups"
    backups.mkdir()
    commands = [
        manuals_backup(data, backups),
        # As 0.1.0's manual had it. 24 is for a file that went meanwhile, as a .previous does.
        ["sh", "-ec", f"rsync -a --exclude '*.partial' {data}/ {backups}/mirror/ || [ $? = 24 ]"],
        ["sh", "-ec", f"cp {data}/graphs/triangle.snapshot {backups}"],
        ["sh", "-ec", f"tar -cC {data} graphs/triangle.snapshot | tar -xC {backups}"],
    ]
    restored = tmp_path / "restored" / "graphs"
    restored.mkdir(parents=True)
    places = ["latest/graphs", "mirror/graphs", ".", "graphs"]
    done, earliest = threading.Event(), []

    def patch_until_done():
        while not done.is_set():
            grow(faulty)

    with ThreadPoolExecutor(1) as pool:
        patching = pool.submit(patch_until_done)
        try:
            while not earliest or metrics_of(faulty)["folds_total"] < 2:
                for command, place in zip(commands, places, strict=True):
                    version = answer(faulty.http.get(GRAPH), 200)["version"]
                    subprocess.run(command, check=True)
                    copy = restored / f"g{len(earliest)}.snapshot"
                    shutil.copy(backups / place / "triangle.snapshot", copy)
                    earliest.append(version)
                assert not patching.done(), patching.exception()
        finally:
            done.set()

    daemon = serve("--data-dir", restored.parent, triangle=False)
    for number, version in enumerate(earliest):
        description, _, entries = state_of(daemon, f"g{number}")
        assert description["version"] >= version and entries == grown(description["version"])
