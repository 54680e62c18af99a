"""What the rows share: the daemon, its graphs, and the ways to time a job and read its answer."""

import contextlib
import io
import itertools
import json
import statistics
import subprocess
import time

import numpy as np
import scipy.sparse

from tests.api.harness import Daemon, answer

from .connection import Connection, job_request
from .cusparse import Cusparse
from .graphs import input_vector
from .rows import NotRun, Row

REPEATS = 51
SECONDS_A_ROW = 0.5  # Repeats stop here, so slow work runs once.
WINDOW = 100_000


def stopwatch(work):
    """The milliseconds that `work` took, and what it returned."""
    start = time.perf_counter()
    returned = work()
    return (time.perf_counter() - start) * 1e3, returned


def repetitions(most=REPEATS):
    deadline = time.perf_counter() + SECONDS_A_ROW
    for number in range(most):
        yield number
        if time.perf_counter() > deadline:
            return


class Bench:
    def __init__(self, daemon, options, scratch):
        self.daemon = daemon
        self.devices = answer(daemon.http.get("/v1/devices"), 200)["devices"]
        self.shrink = options.shrink if options.shrink is not None else 0 if self.devices else 4
        self.peer = options.peer
        self.cusparse = Cusparse(options.peer, scratch)
        self.corpus = options.corpus
        self.scratch = scratch
        self._memory = {}
        self._serials = itertools.count()
        self.load_ms = {}
        self._generated = set()
        self._finished_jobs = []
        self._connection = None

    def close(self):
        self.cusparse.close()

    def start_daemon(self, *flags, **options):
        """Another of the same build, for a row that needs flags of its own."""
        return Daemon(
            *flags, "--log-level", "warning", binary=self.daemon.binary, timeout=600, **options
        )

    def once(self, key, make):
        if key not in self._memory:
            self._memory[key] = make()
        return self._memory[key]

    def serial(self):
        return next(self._serials)

    def sized(self, recipe):
        return recipe.shrunk(self.shrink)

    def graph(self, recipe):
        """The description of a generated graph that all rows share."""
        return self.once(recipe, lambda: self._generate(recipe))

    @contextlib.contextmanager
    def fresh_graph(self, recipe):
        """One that no job has touched."""
        graph = self._generate(recipe)
        try:
            yield graph
        finally:
            self.forget_jobs()
            self.daemon.http.delete(f"/v1/graphs/{graph['name']}").raise_for_status()

    def real_graph(self, file):
        """A public graph, as an undirected pattern."""
        if not self.corpus:
            raise NotRun("SPARSED_CORPUS does not name a folder of public graphs")
        path = self.corpus / "real" / file
        return self.once(file, lambda: self.daemon.load(file, path, directed=False, weight="none"))

    def upload(self, name, path, query=""):
        """Loads a file with curl, and returns its description."""
        reply = self.scratch / "reply.json"
        self.curl(f"{self.daemon.url}/v1/graphs/{name}?{query}", "-T", path, "-o", reply)
        return json.loads(reply.read_text())

    def is_generated(self, graph):
        """If so, its ids count from 1."""
        return graph["name"] in self._generated

    def x_for(self, graph, values):
        """The name of the stored input vector for a graph."""
        name = f"{graph['name']}-x"
        return self.once(
            name, lambda: self.put_vector(name, graph, input_vector(graph["cols"], values))
        )

    def put_vector(self, name, graph, array):
        file = io.BytesIO()
        np.save(file, array)
        options = {"replace": True}
        if graph["rows"] == graph["cols"]:
            options["ids_from"] = graph["name"]
        self.daemon.http.put(
            f"/v1/vectors/{name}", content=file.getvalue(), params=options
        ).raise_for_status()
        return name

    def host_matrix(self, graph):
        """A graph's entries as a SciPy matrix."""
        entries = self.download(f"/v1/graphs/{graph['name']}/entries")
        rows, cols, *weights = (entries[column] for column in entries.dtype.names)
        size = graph["rows"]
        ids = () if self.is_generated(graph) else np.union1d(rows, cols)
        if len(ids) < size:  # Only a graph whose ids count from 1 can have isolated vertices.
            rows, cols = rows - 1, cols - 1
        else:
            rows, cols = np.searchsorted(ids, rows), np.searchsorted(ids, cols)
        values = np.ones(len(rows), np.float32) if graph["iso"] else weights[0].copy()
        offsets = np.searchsorted(rows, np.arange(size + 1)).astype(np.int32)
        return scipy.sparse.csr_array((values, cols.astype(np.int32), offsets), (size, size))

    def run(self, job):
        """One job's record, with `wall_ms` added. Earlier jobs are forgotten first."""
        self.forget_jobs()
        request = job_request({"limit": 0} | job)
        connection = self._kept_alive()
        wall_ms, body = stopwatch(lambda: connection.exchange(request))
        record = json.loads(body) | {"wall_ms": wall_ms}
        self._finished_jobs.append(record["id"])
        assert (
            job["device"] not in ("cpu", "gpu") or record["placement"]["backend"] == job["device"]
        )
        return record

    def forget_jobs(self):
        while self._finished_jobs:
            self._kept_alive().forget(self._finished_jobs.pop())

    def time(self, job, graph, checked, warm_ups=4, clock="compute"):
        """A row of a job's warm times, and the record of its last run, to check."""
        first = [self.run(job) for _ in repetitions(warm_ups)]
        self.daemon.settle()
        warm = [self.run(job) for _ in repetitions()]
        cold = {
            step: sum(r["timing_ms"][step] for r in first + warm) for step in ("prefetch", "plan")
        }
        row = Row(
            [record["timing_ms"][clock] for record in warm],
            checked,
            wall_ms=statistics.median(record["wall_ms"] for record in warm),
            cold_ms={"load": self.load_ms.get(graph["name"], 0), **cold},
            details={"entries": graph["entries"], "kernel": warm[-1]["placement"]["kernel"]},
        )
        return row, warm[-1]

    def curl(self, url, *arguments):
        """The milliseconds that curl took."""
        command = ["curl", "-sS", "--fail", "--noproxy", "*", "-w", "%{time_total}", url]
        return 1e3 * float(subprocess.check_output([*command, *arguments]))

    def download(self, route, query=""):
        path = self.scratch / "download.npy"
        self.curl(f"{self.daemon.url}{route}?format=npy{query}", "-o", path)
        array = np.load(path, mmap_mode="r")
        path.unlink()
        return array

    def vector_of(self, record, fill=0):
        return self.download(f"/v1/jobs/{record['id']}/result", f"&fill={fill}")

    def windows_of(self, record):
        """The first, middle and last entries of a matrix result, by their offset."""
        count = record["result"]["count"]
        offsets = {0, count // 2, max(count - WINDOW, 0)}
        route = f"/v1/jobs/{record['id']}/result"
        return {at: self.download(route, f"&offset={at}&limit={WINDOW}") for at in sorted(offsets)}

    def answer_of(self, record):
        """Arrays that stand for a result: all of a scalar or a vector, and parts of a matrix."""
        result = record["result"]
        if "count" not in result:
            return [np.array(result["value"])]
        if "ids" in result:
            return [np.array(result["count"]), self.vector_of(record)]
        windows = self.windows_of(record).values()
        columns = [window[column] for window in windows for column in window.dtype.names]
        return [np.array(result["count"]), *columns]

    def check_on_cpu(self, job, record):
        """Compares a job's answer with the CPU back end's."""
        got = self.answer_of(record)
        on_cpu = self.run(job | {"device": "cpu"})
        for part, wanted in zip(got, self.answer_of(on_cpu), strict=True):
            assert_close(part, wanted)

    def _kept_alive(self):
        if self._connection is None or self._connection.is_stale():
            self._connection = Connection(self.daemon.url)
        return self._connection

    def _generate(self, recipe):
        name = f"{recipe}-{recipe.values}-{self.serial()}"
        self._generated.add(name)
        self.load_ms[name], graph = stopwatch(
            lambda: self.daemon.create(name, generate=recipe.request())
        )
        return graph


def assert_close(got, wanted):
    assert got.shape == wanted.shape, f"the shape is {got.shape}, not {wanted.shape}"
    tolerance = {np.float32: 1e-3, np.float64: 1e-7}.get(got.dtype.type)
    agree = np.abs(got - wanted) <= tolerance * np.abs(wanted) if tolerance else got == wanted
    if not np.all(agree):
        at = np.argmin(agree)
        raise AssertionError(
            f"{np.size(agree) - np.count_nonzero(agree)} values are wrong: "
            f"at {at}, {got.flat[at]} should be {wanted.flat[at]}"
        )
