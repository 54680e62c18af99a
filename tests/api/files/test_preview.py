"""`preview=true` says how the start of a file reads, and loads nothing."""

import bz2
import gzip

import pytest
from harness import answer

from .packing import as_zip

LONG = "".join(f"{i} {i + 1}\n" for i in range(300_000, 0, -1))
FIRST_EDGES = [[i, i + 1] for i in range(300_000, 299_980, -1)]


def preview(loader, data, status=200, **options):
    params = {"preview": True, **options}
    return answer(loader.daemon.http.put(loader.route, content=data, params=params), status)


def test_a_preview_shows_the_columns_and_edges_and_replaces_nothing(loader):
    before = loader("1 2\n")
    text = "time,from,to,km\n9,b,c,2\n8,a,b,0.5\n"
    shown = preview(loader, text, weight="km")
    assert shown["columns"] == ["time", "from", "to", "km"]
    assert (shown["edges"], shown["type"]) == ([["b", "c", 2], ["a", "b", 0.5]], "fp64")
    assert loader.read() == before
    assert shown["load"] == loader(text, weight="km").load


PACKERS = {
    "plain": bytes,
    "gzip": lambda data: gzip.compress(data, 1),
    "bzip2": lambda data: bz2.compress(data, 1),
    "zip": lambda data: as_zip({"other.txt": "x,y\n1,2\n", "out.g": data}),
}


@pytest.mark.parametrize("pack", PACKERS.values(), ids=PACKERS)
def test_a_preview_reads_only_the_start(loader, pack):
    data = pack(f"# Nodes: 9 Edges: 999999\n{LONG}broken\n".encode())
    shown = preview(loader, data)
    assert (shown["columns"], shown["edges"]) == (["1", "2"], FIRST_EDGES)
    assert loader.daemon.http.get(loader.route).status_code == 404


def test_a_preview_of_a_matrix_does_not_count_its_entries(loader):
    head = "%%MatrixMarket matrix coordinate pattern general\n300001 300001 300000\n"
    assert preview(loader, head + LONG)["edges"] == FIRST_EDGES


def test_a_preview_is_refused_as_the_load_would_be(loader):
    assert "header=true" in preview(loader, "a,b\nc,d\n", 422)["detail"]
