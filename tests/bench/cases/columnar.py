"""A graph from Parquet, and a result as Arrow."""

import urllib.request
from functools import partial

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse

from ..bench import repetitions, stopwatch
from ..graphs import KRON22
from ..rows import Case, Row

LOADS = 3


def cases(bench):
    kron = bench.sized(KRON22)
    yield Case(f"files/parquet/{kron}", partial(load, bench, kron, by_path), {"at_most": 500})
    yield Case(f"files/parquet-upload/{kron}", partial(load, bench, kron, by_upload))
    yield Case(f"files/arrow-result/{kron}", partial(result, bench, kron), {"at_most": 40})


def write_edges(bench, recipe):
    """Each edge once, in a random order, as int64 with pyarrow's defaults, as pandas writes."""
    entries = bench.download(f"/v1/graphs/{bench.graph(recipe)['name']}/entries")
    chosen = np.random.default_rng(1).permutation(np.flatnonzero(entries["row"] <= entries["col"]))
    file = bench.scratch / "import" / f"{recipe}.parquet"
    file.parent.mkdir(exist_ok=True)
    ends = {"source": entries["row"][chosen], "target": entries["col"][chosen]}
    pq.write_table(pa.table(ends), file)
    return file


def by_path(bench, daemon, file):
    return stopwatch(partial(daemon.create, "g", path=file.name, directed=False))[0]


def by_upload(bench, daemon, file):
    return bench.curl(f"{daemon.url}/v1/graphs/g?directed=false", "-T", file, "-o", "/dev/null")


def read_with_scipy(file):
    """It takes the ids as indices, and so has no set of them to make."""
    ends = [column.to_numpy().astype(np.int32) for column in pq.read_table(file).columns]
    rows, cols = np.concatenate(ends), np.concatenate(ends[::-1])
    return scipy.sparse.csr_array((np.ones(len(rows), bool), (rows, cols)))


def load(bench, recipe, send):
    source = bench.graph(recipe)
    file = bench.once(("parquet", recipe), partial(write_edges, bench, recipe))
    hubs = {"op": "spmv", "x": 1, "semiring": "plus_pair", "top": 100}
    times = []
    with bench.start_daemon("--import-dir", file.parent) as daemon:
        for _ in range(LOADS):
            daemon.http.delete("/v1/graphs/g")
            times.append(send(bench, daemon, file))
        assert daemon.http.get("/v1/graphs/g").json()["entries"] == source["entries"]
        assert daemon.result(a="g", **hubs) == bench.daemon.result(a=source["name"], **hubs)
    peer_ms, entries = bench.once(("scipy", file), partial(time_scipy, file))
    assert entries == source["entries"]
    details = {"file_bytes": file.stat().st_size, "edges": source["edges"]}
    peers = {"pyarrow and SciPy": peer_ms}
    return Row(times, "the generated graph", peers=peers, details=details)


def time_scipy(file):
    ms, matrix = stopwatch(partial(read_with_scipy, file))
    return ms, matrix.nnz


class Blocks:
    """Reads each block straight into a buffer for pyarrow, as the Python client does."""

    closed = False

    def __init__(self, reply):
        self.reply = reply

    def read(self, size):
        block = pa.allocate_buffer(size)
        return block[: self.reply.readinto(memoryview(block).cast("B"))]


def fetch_frame(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as reply:
        return pa.ipc.open_stream(Blocks(reply)).read_pandas()


def result(bench, recipe):
    """From the request to the frame, of a rank for every vertex."""
    graph = bench.graph(recipe)
    job = bench.run(
        {"op": "pagerank", "graph": graph["name"], "max_iterations": 2, "device": "auto"}
    )
    url = f"{bench.daemon.url}/v1/jobs/{job['id']}/result?format=arrows"
    times = []
    for _ in repetitions(11):
        ms, frame = stopwatch(partial(fetch_frame, url))
        times.append(ms)
    assert np.array_equal(frame["id"], np.arange(1, graph["rows"] + 1))
    assert np.array_equal(frame["value"], bench.vector_of(job))
    return Row(times, "the same result as .npy", details={"entries": len(frame)})
