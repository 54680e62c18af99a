"""What --data-dir promises, short of a crash."""

import resource
import shutil
import struct
import subprocess
import zlib

import pytest
from harness import answer

from .support import QUICK, TRIANGLE, entries_of, manuals_backup, metrics_of, refused, run_to_exit

WHEEL = {"name": "triangle", "replace": True, "generate": {"kind": "wheel", "spokes": 5000}}


@pytest.fixture
def restart(serve, tmp_path):
    def stop_and_start(daemon, *flags):
        assert daemon.stop() == 0
        return serve("--data-dir", tmp_path, *flags, triangle=False)

    return stop_and_start


@pytest.fixture
def durable(serve, tmp_path):
    return serve("--data-dir", tmp_path)


def catalog_of(daemon):
    return [answer(daemon.http.get(f"/v1/{kind}"), 200) for kind in ("graphs", "vectors")]


def test_every_kind_of_change_survives_a_restart(durable, restart, tmp_path):
    longest = "x" * 128
    for name in (longest, "gone", "a.partial", "a.snapshot"):
        durable.load(name, "source,target\nann,bob\n")
    answer(durable.http.patch("/v1/graphs/triangle", json={"add": [[3, 4, 6]]}), 200)
    answer(durable.http.put("/v1/vectors/put", json=[1.5, "NaN"]), 201)
    durable.job(**QUICK, store="stored")
    assert durable.http.delete("/v1/graphs/gone").status_code == 204
    before = catalog_of(durable)
    on_disk = sum(path.stat().st_size for path in tmp_path.glob("*/*"))
    assert metrics_of(durable)["disk_bytes"] == on_disk

    daemon = restart(durable)
    assert catalog_of(daemon) == before
    assert metrics_of(daemon)["disk_bytes"] == on_disk
    assert entries_of(daemon, "triangle") == [*TRIANGLE, [3, 4, 6]]
    assert answer(daemon.http.get("/v1/vectors/stored"), 200)["values"] == [3, 4, 11]
    assert daemon.create("triangle", edges=[[1, 2]], replace=True)["version"] == 3


@pytest.mark.parametrize("lock_is_removed", [False, True])
def test_a_second_daemon_is_kept_out(durable, tmp_path, lock_is_removed):
    if lock_is_removed:
        (tmp_path / "lock").unlink()
    ended = run_to_exit("--data-dir", tmp_path)
    assert ended.returncode == 1 and "another sparsed" in ended.stderr
    assert entries_of(durable, "triangle") == TRIANGLE


def test_a_copy_of_a_live_directory_is_a_backup(durable, serve, tmp_path, tmp_path_factory):
    backup = tmp_path_factory.mktemp("backup") / "sparsed"
    shutil.copytree(tmp_path, backup)
    shutil.copy(backup / "graphs" / "triangle.snapshot", backup / "graphs" / "twin.snapshot")
    restored = serve("--data-dir", backup, triangle=False)
    assert entries_of(restored, "triangle") == entries_of(restored, "twin") == TRIANGLE


@pytest.mark.parametrize(
    "damage",
    [lambda data: b"", lambda data: data[:-1], lambda data: data[:-9] + b"?" + data[-8:]],
    ids=["empty", "cut", "changed"],
)
def test_a_damaged_file_is_set_aside_and_the_rest_serve(durable, restart, tmp_path, damage):
    durable.create("frail", edges=TRIANGLE)
    path = tmp_path / "graphs" / "frail.snapshot"
    damaged = damage(path.read_bytes())
    path.write_bytes(damaged)

    daemon = restart(durable)
    assert "error graphs/frail.snapshot is damaged" in daemon.log
    assert [kept.read_bytes() for kept in (tmp_path / "damaged").iterdir()] == [damaged]
    assert metrics_of(daemon)["unread_files"] == 1
    assert entries_of(daemon, "triangle") == TRIANGLE
    daemon.create("frail", edges=TRIANGLE)

    daemon = restart(daemon)
    assert metrics_of(daemon)["unread_files"] == 1
    shutil.rmtree(tmp_path / "damaged")
    assert metrics_of(restart(daemon))["unread_files"] == 0


def test_the_manuals_backup_outlasts_damage(durable, restart, tmp_path, tmp_path_factory):
    backups = tmp_path_factory.mktemp("backups")
    back_up = manuals_backup(tmp_path, backups)

    subprocess.run(back_up, check=True)
    answer(durable.http.patch("/v1/graphs/triangle", json={"add": [[1, 2, 9]]}), 200)
    subprocess.run(back_up, check=True)
    path = tmp_path / "graphs" / "triangle.snapshot"
    path.write_bytes(path.read_bytes()[:100])
    daemon = restart(durable)
    subprocess.run(back_up, check=True)

    shutil.copy(max(backups.glob("**/triangle.snapshot")), path)
    assert entries_of(restart(daemon), "triangle") == [[1, 2, 9], *TRIANGLE[1:]]


def test_it_is_not_ready_while_it_cannot_write(durable):
    answer(durable.http.get("/readyz"), 200)
    limits = resource.prlimit(durable.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(durable.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    refused(durable.http.get("/readyz"), 503, "not_writable", "graphs/")
    assert durable.result(**QUICK)["values"] == [3, 4, 5]
    resource.prlimit(durable.process.pid, resource.RLIMIT_FSIZE, limits)
    answer(durable.http.get("/readyz"), 200)


def test_nothing_is_acknowledged_into_a_folder_that_has_moved(durable, tmp_path):
    (tmp_path / "graphs").rename(tmp_path / "moved")
    (tmp_path / "graphs").mkdir()
    refused(durable.http.put("/v1/graphs/new", content="1 2\n"), 503, "not_writable", "no longer")
    refused(durable.http.delete("/v1/graphs/triangle"), 503, "not_writable")
    refused(durable.http.get("/readyz"), 503, "not_writable")
    (tmp_path / "moved").rename(tmp_path / "graphs")
    answer(durable.http.get("/readyz"), 200)


def test_a_newer_file_is_left_alone_and_never_overwritten(durable, restart, tmp_path):
    opening = b"SPARSED\n" + struct.pack("<I", 1000)
    newer = opening + struct.pack("<I", zlib.crc32(opening)) + b"what a later release wrote"
    path = tmp_path / "graphs" / "newer.snapshot"
    path.write_bytes(newer)

    daemon = restart(durable)
    assert "newer.snapshot was not loaded, and is left alone" in daemon.log
    for kind, body in [("graphs", "1 2\n"), ("vectors", "[1]")]:
        response = daemon.http.put(f"/v1/{kind}/newer?replace=true", content=body)
        refused(response, 409, "conflict", "newer.snapshot")
    refused(daemon.http.delete("/v1/graphs/newer"), 404, "not_found")
    assert path.read_bytes() == newer


def test_a_graph_that_no_longer_fits_waits_for_a_larger_budget(durable, restart):
    durable.create("large", generate={"kind": "grid2d", "width": 1000})
    daemon = restart(durable, "--host-memory", "16M")
    assert "large.snapshot was not loaded, and is left alone" in daemon.log
    refused(daemon.http.get("/v1/graphs/large"), 404, "not_found", "could not be loaded")
    assert answer(restart(daemon).http.get("/v1/graphs/large"), 200)["rows"] == 1_000_000


def hypersparse_with_text_ids():
    edges = "".join(f"vertex-{i % 40_000},vertex-{i},{i}\n" for i in range(200_000))
    return {"content": "source,target,weight\n" + edges, "params": {"storage": "hypersparse"}}


@pytest.mark.parametrize("origin", ["generator", "file"])
def test_stores_that_share_arrays_fit_the_same_budget_after_a_restart(durable, restart, origin):
    if origin == "generator":
        durable.create("z", generate={"kind": "grid2d", "width": 300, "weights": "uniform"})
    else:
        answer(durable.http.put("/v1/graphs/z", **hypersparse_with_text_ids()), 201)
    daemon = restart(durable, "--host-memory", "24M")
    for copy in range(8):
        daemon.job(op="copy", a="z", store=f"copy{copy}", limit=0)
    before = catalog_of(daemon)
    export = daemon.http.get("/v1/graphs/z/entries?format=npy").content

    daemon = restart(daemon, "--host-memory", "24M")
    assert catalog_of(daemon) == before
    for name in ("z", "copy0", "copy7"):
        assert daemon.http.get(f"/v1/graphs/{name}/entries?format=npy").content == export


def test_a_damaged_file_is_not_mistaken_for_its_sound_twin(durable, restart, tmp_path):
    data = (tmp_path / "graphs" / "triangle.snapshot").read_bytes()
    in_values = data.rindex(b"end") - 9
    twin = data[:in_values] + b"?" + data[in_values + 1 :]
    (tmp_path / "graphs" / "twin.snapshot").write_bytes(twin)
    assert "twin.snapshot is damaged" in restart(durable).log


@pytest.mark.parametrize("shortage", ["ceiling", "disk", "file size"])
def test_a_full_disk_leaves_the_old_version(durable, restart, tmp_path, shortage):
    daemon = restart(durable, "--max-disk", "8K" if shortage == "ceiling" else "1G")
    if shortage == "file size":
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (8192, 8192))
    used = metrics_of(daemon)["disk_bytes"]
    many = [[0, vertex, vertex] for vertex in range(2000)]
    store = {"op": "copy", "a": "triangle", "store": "triangle", "replace": True}
    patch = ("PATCH", "/v1/graphs/triangle", {"add": many})
    changes = [
        ("POST", "/v1/graphs", WHEEL),
        ("POST", "/v1/jobs", store) if shortage == "disk" else patch,
    ]
    for method, url, body in changes:
        if shortage == "disk":
            (tmp_path / "graphs" / "triangle.partial").symlink_to("/dev/full")
        refused(daemon.http.request(method, url, json=body), 507, "out_of_disk")
        assert entries_of(daemon, "triangle") == TRIANGLE
    assert [path.name for path in (tmp_path / "graphs").iterdir()] == ["triangle.snapshot"]
    assert metrics_of(daemon)["disk_bytes"] == used
    assert entries_of(restart(daemon), "triangle") == TRIANGLE
