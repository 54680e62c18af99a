"""A distributed load gives what one process gives, and is never whole in any."""

import gzip
import io
import queue
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import httpx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import scipy.sparse
from harness import Daemon, answer

from .dealing import BLOCK_BYTES, await_memory, create, nodes, padded, same_outcome, upload

RNG = np.random.default_rng(20)
SIZE = 60
PAIRS = [(int(u), int(v)) for u, v in RNG.integers(1, SIZE + 1, (400, 2))]  # Some repeat.
DISTINCT = list(dict.fromkeys(PAIRS))
LOWER = [(u, v) for u, v in DISTINCT if u > v]
NEIGHBOURS = [
    sorted({u + v - own for u, v in LOWER if own in (u, v)}) for own in range(1, SIZE + 1)
]


def lines(template, pairs=PAIRS):
    return [template.format(u=u, v=v, i=i, sum=u + v) for i, (u, v) in enumerate(pairs)]


def mtx(kind, rows, sizes=None):
    return [f"%%MatrixMarket matrix {kind}", sizes or f"{SIZE} {SIZE} {len(rows)}", *rows]


ARRAY = mtx("array integer general", [str(i * i % 7 // 4) for i in range(64)], "8 8")
TABLE = [
    ",".join([f"v{u}", *(str(int((u, v) in LOWER)) for v in range(SIZE))]) for u in range(SIZE)
]

FILES = {
    "pattern": (lines("{u} {v}"), {}),
    "undirected": (lines("{u} {v}"), {"directed": False}),
    "counted": (lines("{u} {v}"), {"directed": False, "duplicates": "sum"}),
    "last": (lines("{u} {v} {i}"), {"directed": False, "duplicates": "last"}),
    "float-sums": (lines("{u} {v} {i}.1e{u}"), {"duplicates": "sum"}),
    "type-widens-late": ([*lines("{u} {v} {i}", DISTINCT), "99 98 0.5"], {}),
    "iso": (lines("{u} {v} 7", DISTINCT), {}),
    "iso-but-one": ([*lines("{u} {v} 7", DISTINCT), "99 98 8"], {}),
    "scattered-ids": (lines("{u}0000000000 -{v}"), {}),
    "text-ids-late": ([*lines("{u} {v}"), *lines("a{u} {v}")], {}),
    "bipartite": (lines("user{u} {v}"), {"bipartite": True, "header": False}),
    "zeros": (lines("{u} {v} {i}", DISTINCT), {"zeros": "drop"}),
    "quoted-lines": (lines('"a\nb {u}",c{v}'), {"header": False, "quotes": "usual"}),
    "adjacency": (lines("a{u} a{v} a{sum}"), {"format": "adjacency"}),
    "table": (TABLE, {"format": "matrix", "header": False}),
    "metis": ([f"{SIZE} {len(LOWER)}", *(" ".join(map(str, n)) for n in NEIGHBOURS)],
              {"format": "metis"}),
    "dimacs": ([f"p sp {SIZE} {len(PAIRS)}", *lines("a {u} {v} {i}")], {}),
    "skew": (mtx("coordinate real skew-symmetric", lines("{u} {v} {i}", LOWER)), {}),
    "two-steps": (mtx("coordinate real general", lines("{u} {v} {sum}", LOWER * 2)),
                  {"directed": False}),
    "array": (ARRAY, {"zeros": "drop", "weight": "none", "storage": "sparse"}),
    "hypersparse": (mtx("coordinate pattern general", lines("{u} {v}"), "9000 70 400"), {}),
}  # fmt: skip

REFUSED = {
    "bad-line": ([*lines("{u} {v} 1", DISTINCT), "1 2 x", "3"], {}, f"line {len(DISTINCT) + 1}"),
    "differing": (lines("{u} {v} {i}"), {}, "differing weights"),
    "equal": (lines("{u} {v} 2"), {"directed": False}, "the same weight"),
    "overflow": (lines("{u} {v} 100"), {"duplicates": "sum", "type": "int8"}, "more than int8"),
    "cut-off": (mtx("coordinate pattern general", lines("{u} {v}"))[:-1], {}, "may be cut off"),
    "outlier": ([*lines("{u} {v}"), "total sum"], {}, "stands among numbers"),
    "counts": ([f"{SIZE} {len(PAIRS)}", *lines("{u} {v}")], {}, "counts"),
    "one-way": ([f"{SIZE} {SIZE // 2}", *["1"] * SIZE], {"format": "metis"}, "one alone"),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("import")


@pytest.fixture(scope="module")
def importer(start_cluster, folder):
    with start_cluster("--import-dir", folder, "--threads", 2, processes=3) as daemon:
        yield daemon


@pytest.fixture
def compare(importer, folder, name):
    """A file's outcome, which is the same whole, uploaded and read from a path."""

    def compare(data, **options):
        path = folder / name
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        before = nodes(importer, "used")
        found = same_outcome(
            importer,
            name,
            partial(upload, importer, name, data, **options),
            partial(create, importer, name, path=name, **options),
        )
        path.unlink()
        await_memory(importer, lambda used: used == before)
        return found

    return compare


@pytest.mark.parametrize("kind", FILES)
def test_text_gives_the_same_graph(compare, kind):
    rows, options = FILES[kind]
    description, *_ = compare(padded(rows), **options)
    assert description["entries"] > 0


@pytest.mark.parametrize("kind", REFUSED)
def test_text_gets_the_same_refusal(compare, kind):
    rows, options, cause = REFUSED[kind]
    status, detail = compare(padded(rows), **options)
    assert status >= 400 and cause in detail


def test_a_cut_within_quotes_loses_nothing(compare):
    """Nearly every line end of this file is within a field."""
    remark = '"' + ("5,6".ljust(999) + "\n") * 500 + '"'
    rows = "".join(f"{u},{v},{remark}\n" for u, v in DISTINCT[:12])
    description, *_ = compare("source,target,remark\n" + rows, quotes="usual", weight="none")
    assert description["entries"] == 12


def test_a_compressed_file_is_dealt_by_the_leader(compare):
    description, *_ = compare(gzip.compress(padded(lines("{u} {v}")).encode(), 1))
    assert description["entries"] == len(DISTINCT)


def random_matrix():
    """Its arrays are longer than the chunks in which they are spooled."""
    rows, cols = np.random.default_rng(1).integers(0, 40, (2, 300_000), dtype=np.int32)
    return scipy.sparse.coo_array((np.arange(len(rows)) / 7, (rows * 9, cols * 9)))


def test_npz_gives_the_same_graph(compare):
    coo = random_matrix()
    order = np.argsort(coo.col, kind="stable")
    offsets = np.searchsorted(coo.col[order], np.arange(coo.shape[1] + 1))
    for matrix in coo, scipy.sparse.csc_array((coo.data[order], coo.row[order], offsets)):
        file = io.BytesIO()
        scipy.sparse.save_npz(file, matrix, compressed=False)
        description, *_ = compare(file.getvalue())
        assert description["entries"] == 1600


def test_parquet_gives_the_same_graph(compare):
    matrix, file = random_matrix(), io.BytesIO()
    targets = pa.array(matrix.col).cast(pa.string())
    table = pa.table({"source": matrix.row, "target": targets, "weight": matrix.data})
    pq.write_table(table, file, row_group_size=40_000, compression="none")
    found = compare(file.getvalue(), duplicates="last", storage="sparse")
    if found[0] != 201 and "needs the Arrow module" in str(found[1]):
        pytest.skip("the daemon has no Arrow module")
    assert found[0]["entries"] == 1600


@pytest.mark.parametrize(
    "fields",
    [
        {"generate": {"kind": "kronecker", "scale": 7, "weights": "uniform"}},
        {"generate": {"kind": "uniform", "scale": 6, "edge_factor": 3000}, "storage": "sparse"},
        {"generate": {"kind": "grid3d", "width": 5, "self_loops": True}, "offsets": 64},
        {"generate": {"kind": "wheel", "spokes": 50, "type": "int32"}, "storage": "hypersparse"},
        {"edges": [["a", "b", 1], ["b", "c", 2]], "vertices": ["d"], "directed": False},
        {"edges": []},
    ],
)
def test_requests_give_the_same_graph(importer, name, fields):
    description, *_ = same_outcome(importer, name, partial(create, importer, name, **fields))
    assert description["version"] == 1


def test_every_process_reads_a_share_of_a_path(importer, folder, name):
    (folder / name).write_text(padded(lines("{u} {v}"), blocks=13))
    members = [importer.member(rank) for rank in range(3)]
    before = [member.io_counters().read_chars for member in members]
    importer.create(name, path=name)
    for member, earlier in zip(members, before, strict=True):
        assert 4 <= (member.io_counters().read_chars - earlier) / BLOCK_BYTES < 7
    importer.http.delete(f"/v1/graphs/{name}")


def test_a_stalled_upload_delays_nothing_and_leaves_nothing(importer, name):
    await_memory(importer, lambda used: not any(used[1:]))
    chunks = queue.Queue()

    def body():
        yield padded(lines("{u} {v}"), blocks=6).encode()
        raise chunks.get()

    with ThreadPoolExecutor(1) as pool:
        stalled = pool.submit(upload, importer, name, body())
        try:
            await_memory(importer, lambda used: all(used[1:]))
            assert importer.create(f"{name}-2", edges=[[1, 2]])["distributed"]
            assert importer.http.delete(f"/v1/graphs/{name}-2").status_code == 204
        finally:
            chunks.put(httpx.WriteError("cut off"))
        assert isinstance(stalled.exception(), httpx.WriteError)
    await_memory(importer, lambda used: not any(used[1:]))
    assert importer.http.get(f"/v1/graphs/{name}").status_code == 404


def test_a_large_graph_is_distributed_and_fits_where_no_process_holds_it(start_cluster, folder):
    memory, edges = 24 << 20, 1_500_000
    records = np.zeros(edges, [("row", "i4"), ("col", "i4")])
    records["row"], records["col"] = np.divmod(np.arange(edges), 100)
    records["col"] += edges // 100 + records["row"] // 100 * 100

    def npy(count):
        np.save(file := io.BytesIO(), records[:count])
        return file.getvalue()

    flags = ["--distribute", "large", "--host-memory", memory, "--threads", 1]
    with start_cluster(*flags, "--import-dir", folder, processes=3) as daemon:
        least = memory // 128
        assert not daemon.load("below", npy(least - 1))["distributed"]
        assert daemon.load("at", npy(least))["distributed"]

        # The leader finds that this is large in its second block, and shares out the rest.
        text = daemon.http.get("/v1/graphs/at/entries?format=tsv").text.partition("\n")[2]
        (folder / "large").write_text(text * 4)
        graph = daemon.create("at", path="large", replace=True)
        assert graph["distributed"] and graph["load"]["lines"] == 4 * least
        assert (graph["entries"], graph["load"]["duplicates"]) == (least, 3 * least)

        answer(upload(daemon, "g", npy(edges), directed=False, distributed=False), 507)
        graph = daemon.load("g", npy(edges), directed=False)
        assert graph["distributed"] and graph["entries"] == 2 * edges

        used = nodes(daemon, "used")
        generator = {"kind": "uniform", "scale": 18}
        answer(create(daemon, "h", generate=generator), 507)
        answer(upload(daemon, "h", npy(edges), directed=False, duplicates="sum"), 507)
        await_memory(daemon, lambda now: now == used)


def test_what_cannot_be_distributed_says_why(importer, name):
    np.save(array := io.BytesIO(), np.eye(3))
    for data, options, cause in [
        ("1 2\n", {"storage": "bitmap"}, "`storage` cannot be bitmap"),
        (array.getvalue(), {}, "plain array"),
    ]:
        refusal = answer(upload(importer, name, data, distributed=True, **options), 422)
        assert cause in refusal["detail"]
        assert not importer.load(name, data, **options)["distributed"]
        importer.http.delete(f"/v1/graphs/{name}")


def test_one_process_refuses_the_option():
    with Daemon(processes=0) as daemon:
        assert "--cluster" in answer(upload(daemon, "g", "1 2\n", distributed=True), 422)["detail"]
        assert daemon.load("g", "1 2\n", distributed=False)["distributed"] is False
