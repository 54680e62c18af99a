"""The main job and a Parquet load, from the packages alone: the .deb and the Python client."""

import json
import sys

import harness
import psutil
import pyarrow.csv
import pyarrow.parquet
import pytest
from harness import BINARY, ROOT, Daemon

FRIENDS = "source,target\nann,bob\nann,cat\nbob,cat\nbob,dan\ncat,dan\ndan,eve\n"

PROGRAM = """
import importlib.resources, json, sparsed, tqdm
graph = sparsed.Client().load("friends", "friends.csv", directed=False)
from_parquet = sparsed.Client().load("copy", "friends.parquet", directed=False)
print(json.dumps({
    "file": sparsed.__file__,
    "typed": (importlib.resources.files("sparsed") / "py.typed").is_file(),
    "common": graph.mxm(graph, mask=graph, semiring="plus_pair", reduce="scalar").value,
    "degrees": graph.spmv(1).values.tolist(),
    "from_parquet": from_parquet.spmv(1).to_dict(),
}))
"""


@pytest.fixture
def installed(run, tmp_path):
    """The root into which the Debian package is unpacked."""
    (package,) = BINARY.parent.glob("sparsed_*.deb")
    run("dpkg-deb", "--raw-extract", package, "root")
    return tmp_path / "root"


@pytest.fixture
def daemon(installed, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(harness, "BINARY", installed / "usr/bin/sparsed")
    (tmp_path / "friends.csv").write_text(FRIENDS)
    pyarrow.parquet.write_table(pyarrow.csv.read_csv("friends.csv"), "friends.parquet")
    with Daemon(binary=installed / "usr/bin/sparsed") as started:
        yield started


@pytest.mark.parametrize("file", ["friends.csv", "friends.parquet"])
def test_the_main_job_runs_from_the_debian_package(run, installed, daemon, file):
    def sparsectl(line):
        return run(installed / "usr/bin/sparsectl", *line.split(), SPARSED_URL=daemon.url)

    sparsectl(f"load g {file} directed=false")
    common = sparsectl("run mxm a=g b=g mask=g semiring=plus_pair reduce=scalar --json")
    assert json.loads(common)["result"]["value"] == 12
    assert json.loads(sparsectl("run spmv g x=1 --json"))["result"]["values"] == [2, 3, 3, 3, 1]
    assert "<title>sparsed</title>" in daemon.http.get("/").text


def test_the_package_carries_the_arrow_module_and_its_notices(installed, daemon):
    edges = daemon.load("g", FRIENDS)["edges"]
    parquet = daemon.http.get("/v1/graphs/g/entries?format=parquet").content
    assert daemon.load("copy", parquet)["edges"] == edges
    mapped = {region.path for region in psutil.Process(daemon.process.pid).memory_maps()}
    libraries = [path for path in mapped if "/libarrow" in path or "/libparquet" in path]
    assert [path.startswith(str(installed)) for path in libraries] == [True, True]
    assert "Apache Arrow" in (installed / "usr/share/doc/sparsed/arrow/NOTICE.txt").read_text()


def test_a_cluster_runs_from_the_package_which_only_suggests_mpi(run, installed):
    (package,) = BINARY.parent.glob("sparsed_*.deb")
    assert run("dpkg-deb", "--field", package, "Suggests") == "openmpi-bin\n"
    assert "mpi" not in run("dpkg-deb", "--field", package, "Depends", "Recommends")
    with Daemon(binary=installed / "usr/bin/sparsed", processes=2) as cluster:
        assert cluster.load("g", FRIENDS, directed=False)["distributed"]
        assert cluster.result(op="spmv", a="g", x=1)["values"] == [2, 3, 3, 3, 1]


def test_the_package_names_its_libraries_and_its_unit_is_sound(run, installed):
    control = (installed / "DEBIAN/control").read_text()
    assert all(name in control for name in ("libuv1", "libmicrohttpd", "libcurl"))
    has_cuda = b"libnccl.so.2" in (installed / "usr/bin/sparsed").read_bytes()
    assert ("Recommends: libnccl2, cuda-nvrtc-" in control) == has_cuda
    unit = installed / "usr/lib/systemd/system/sparsed.service"
    unit.write_text(unit.read_text().replace("=/usr/bin/sparsed", f"={installed}/usr/bin/sparsed"))
    assert run("systemd-analyze", "verify", "--recursive-errors=no", unit) == ""
    run("systemd-analyze", "security", "--offline=true", "--threshold=25", unit)


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_main_job_runs_through_the_installed_client(run, daemon, tmp_path, origin):
    if origin == "wheel":
        (requirement,) = BINARY.parent.glob("python-client/sparsed-*.whl")
    elif (ROOT / ".git").exists():
        requirement = f"git+{ROOT.as_uri()}#subdirectory=clients/python"
    else:
        pytest.skip("this is not a git checkout")
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--without-pip", "venv")
    run(sys.executable, "-m", "pip", "--python", python, "install", "--no-compile", requirement)

    answer = json.loads(run(python, "-c", PROGRAM, SPARSED_URL=daemon.url))
    assert answer.pop("file").startswith(str(tmp_path / "venv"))
    assert answer.pop("from_parquet") == {"ann": 2, "bob": 3, "cat": 3, "dan": 3, "eve": 1}
    assert answer == {"typed": True, "common": 12, "degrees": [2, 3, 3, 3, 1]}
