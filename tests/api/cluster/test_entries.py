"""A distributed graph's entries come out as those of the same graph in one process do."""

import io
import zipfile

import pytest

from .dealing import await_memory, nodes

GRAPHS = {
    "text": {"edges": [[f"={i % 13}", f"v{i * i % 31}", i % 5] for i in range(90)],
             "duplicates": "last", "bipartite": True},
    "pattern": {"generate": {"kind": "kronecker", "scale": 6, "edge_factor": 3}},
    # More than one page of entries, with many ties.
    "long": {"generate": {"kind": "grid2d", "width": 280, "weights": "uniform", "type": "fp32"}},
}  # fmt: skip
FORMATS = ["json", "ndjson", "csv", "tsv", "mtx", "npy", "npz", "parquet", "arrow", "arrows"]
SELECTIONS = [
    {},
    {"offset": 20, "limit": 50},
    {"offset": 10**6},
    {"top": 30, "offset": 4, "limit": 11},
    {"order": "asc"},
    {"top_per_row": 2, "offset": 3},
]


@pytest.fixture(scope="module")
def read(cluster):
    """A route's answer, which is the same for both copies of the graph."""
    for name, fields in GRAPHS.items():
        assert not cluster.create(f"{name}-whole", distributed=False, **fields)["distributed"]
        assert cluster.create(f"{name}-parts", distributed=True, **fields)["distributed"]

    def contents(name, route, params):
        response = cluster.http.get(f"/v1/graphs/{name}/{route}", params=params)
        if response.headers["Content-Type"] == "application/zip":
            with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
                return 200, {member: archive.read(member) for member in archive.namelist()}
        return response.status_code, response.content.replace(name.encode(), b"")

    def read(name, route="entries", **params):
        wanted = contents(f"{name}-whole", route, params)
        is_same = contents(f"{name}-parts", route, params) == wanted
        assert is_same, f"{name} differs for {params}"
        return wanted[0]

    yield read
    for name in GRAPHS:
        cluster.http.delete(f"/v1/graphs/{name}-whole")
        cluster.http.delete(f"/v1/graphs/{name}-parts")


@pytest.mark.parametrize("format", FORMATS)
def test_every_format_and_selection(read, format):
    if read("pattern", format=format) == 501:
        pytest.skip("the daemon has no Arrow module")
    for selection in SELECTIONS:
        assert read("text", format=format, **selection) == 200


@pytest.mark.parametrize(
    "params",
    [
        {"format": "npz", "offset": 5},
        {"format": "npz", "records": True, "order": "desc", "offset": 9},
        {"format": "npz", "top": 290_000},
        {"format": "npy", "order": "asc", "offset": 270_000},
    ],
)
def test_several_pages(read, params):
    assert read("long", **params) == 200


def test_vertices_degrees_and_profile(read):
    assert read("pattern", vertices="60,1,33", top=5) == 200
    assert read("pattern", vertices="60,999", missing="skip") == 200
    assert read("pattern", format="npy", dense=True) == 200
    assert read("pattern", vertices="60,999") == read("text", vertices="v1") == 422
    for name in "text", "pattern":
        assert read(name, "profile") == 200
        for side in "rows", "cols":
            assert read(name, "vertices", side=side, top=9) == 200


def test_a_download_outlives_its_graph_and_leaves_nothing(cluster, name):
    before = nodes(cluster, "used")
    entries = cluster.create(name, **GRAPHS["long"])["entries"]
    route = f"/v1/graphs/{name}"
    with cluster.http.stream("GET", f"{route}/entries?format=json&order=asc") as abandoned:
        next(abandoned.iter_bytes())
    with cluster.http.stream("GET", f"{route}/entries?format=ndjson") as download:
        assert cluster.http.delete(route).status_code == 204
        assert download.read().count(b"\n") == entries
    await_memory(cluster, lambda used: all(u <= b for u, b in zip(used, before, strict=True)))
