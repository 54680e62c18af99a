"""Sends jobs whose operands are Data to the daemon, and compares its answers with the oracle's."""

import cmath
import io
import itertools
import json
import math

import numpy as np
import scipy.sparse
from harness import answer

from . import oracle
from .data import DTYPES, Data, Literal

DEFAULT_LIMIT = 1000

# How indices become ids. Matrix Market files are numbered; the others load as edge lists, which
# have only the vertices that appear. Each keeps the indices' order.
NAMINGS = {
    "numbered": (lambda index: index + 1, lambda id_: id_ - 1),
    "gaps": (lambda index: 1000 * index - 4007, lambda id_: (id_ + 4007) // 1000),
    "text": (lambda index: f"v{index:06d}", lambda id_: int(id_[1:])),
}


class Checker:
    """`check(op=..., a=data, ...)` uploads each Data once, runs the job and checks the answer."""

    def __init__(self, daemon, backend, prefix):
        self.daemon = daemon
        self.backend = backend
        self.naming = "numbered"
        self.kernels = set()
        self._fresh_names = (f"{prefix}-{serial}" for serial in itertools.count())
        self._names = {}
        self._axes = {}

    def __call__(self, **fields):
        """Returns the job's record. Fields that are None are left out."""
        return self._run({field: value for field, value in fields.items() if value is not None})[0]

    def store(self, **fields):
        """Also stores the result, and returns it as Data that later jobs read by that name."""
        name = next(self._fresh_names)
        job = {field: value for field, value in fields.items() if value is not None}
        _, (want,) = self._run(job | {"store": name})
        self._names[want] = name
        if len(want.shape) == 2:
            stored = answer(self.daemon.http.get(f"/v1/graphs/{name}"), 200)
            assert (stored["type"], stored["entries"]) == (want.type, len(want.entries)), job
        self(op="copy", a=want)
        return want

    def ran(self, *kernels):
        """Asserts that on a GPU the jobs since the last call used these kernels."""
        used, self.kernels = self.kernels, set()
        assert used, "no job reported a kernel"
        # Shards and parts have shapes of their own.
        if self.backend == "gpu" and self.daemon.ranks == 1 and not self.daemon.processes:
            assert used >= set(kernels), f"expected {kernels}, but only {used} ran"

    def ran_everywhere(self, *kernels):
        """The same, for kernels that have one name on both back ends."""
        used, self.kernels = self.kernels, set()
        assert used, "no job reported a kernel"
        if not self.daemon.processes:
            assert used >= set(kernels), f"expected {kernels}, but only {used} ran"

    def plan(self, data):
        """Builds a matrix's SpMV plan now."""
        request = {"components": ["plan"], "device": 0 if self.backend == "gpu" else "cpu"}
        route = f"/v1/graphs/{self.name_of(data)}/prefetch"
        answer(self.daemon.http.post(route, json=request), 200)

    def id_of(self, index):
        return NAMINGS[self.naming][0](index)

    def name_of(self, data):
        if data not in self._names:
            name = next(self._fresh_names)
            (self._put_matrix if len(data.shape) == 2 else self._put_vector)(name, data)
            self._names[data] = name
        return self._names[data]

    def clean_up(self):
        for data, name in self._names.items():
            kind = "graphs" if len(data.shape) == 2 else "vectors"
            self.daemon.http.delete(f"/v1/{kind}/{name}").raise_for_status()

    def _run(self, job):
        answers = oracle.expected(job)
        request = self.encode(job)
        if "vertices" in job:
            request["vertices"] = [self.id_of(index) for index in job["vertices"]]
        placement = None
        try:
            record = self.daemon.job(device=self.backend, **request)
            placement = record["placement"]
            assert placement["backend"] == self.backend
            self.kernels.update(placement["kernel"].split("+"))
            self._compare(job, record, answers)
        except AssertionError as error:
            raise AssertionError(f"{error}\njob: {job}\nplacement: {placement}") from None
        return record, answers

    def _compare(self, job, record, answers):
        result = record["result"]
        keys = sorted({key for want in answers for key in want.entries})
        if not answers[0].shape:
            compare(job, {(): number(result["value"], answers[0].type)}, keys, answers)
            return
        assert result["type"] == answers[0].type, f"type is {result['type']}, not {answers[0].type}"
        assert result["count"] == len(keys), f"count is {result['count']}, not {len(keys)}"
        shown = selection(job, keys, answers[0].entries)
        compare(job, self.decode(result, answers[0]), shown, answers)
        assert result["truncated"] == (len(shown) < len(keys)), "`truncated` is wrong"
        if result["truncated"]:
            whole = answer(self.daemon.http.get(f"/v1/jobs/{record['id']}/result"), 200)
            compare(job, self.decode(whole, answers[0]), keys, answers)

    def decode(self, result, want):
        sides = ["rows", "cols"] if len(want.shape) == 2 else ["ids"]
        keys = zip(*(map(NAMINGS[self.naming][1], result[side]) for side in sides), strict=True)
        values = (number(value, want.type) for value in result["values"])
        entries = dict(zip(keys, values, strict=True))
        assert len(entries) == len(result["values"]), "an entry is repeated"
        return entries

    def encode(self, value):
        if isinstance(value, Literal):
            numbers = [written(number) for number in value.entries.values()]
            if value.form == "pairs":
                return self._pairs(value)
            return numbers if value.form == "array" else numbers[0]
        if isinstance(value, Data):
            return self.name_of(value)
        if isinstance(value, dict):
            return {field: self.encode(part) for field, part in value.items()}
        return value

    def _pairs(self, data):
        ids = [self.id_of(index) for (index,) in data.entries]
        return {"ids": ids, "values": [written(value) for value in data.entries.values()]}

    def _put_vector(self, name, data):
        options = {"type": data.type}
        if self.naming == "numbered":
            axis = self._axes.setdefault(data.shape, Data(data.shape * 2, "bool", {}))
            options["ids_from"] = self.name_of(axis)
        route = f"/v1/vectors/{name}"
        answer(self.daemon.http.put(route, json=self._pairs(data), params=options), 201)

    def _put_matrix(self, name, data):
        options = {"type": data.type}
        if data.storage:
            options["storage"] = data.storage
        if data.wide_offsets:
            options["offsets"] = 64
        if self.naming != "numbered":
            options["header"] = False
        if data.type.startswith("fc"):
            graph = self.daemon.load(name, npz(data), first_id=1, **options)
        else:
            graph = self.daemon.load(name, self._file(data), **options)
        assert (graph["type"], graph["entries"]) == (data.type, len(data.entries)), (data, graph)
        assert data.storage in (None, graph["format"]), (data, graph)
        assert not data.entries or graph["iso"] == data.iso, (data, graph)

    def _file(self, data):
        lines = [
            f"{self.id_of(row)} {self.id_of(col)} {value + 0}\n"
            for (row, col), value in data.entries.items()
            if row >= col or not data.symmetric
        ]
        if self.naming != "numbered":
            return "".join(lines)
        field = "real" if data.type.startswith("fp") else "integer"
        symmetry = "symmetric" if data.symmetric else "general"
        header = f"%%MatrixMarket matrix coordinate {field} {symmetry}\n"
        return f"{header}{data.shape[0]} {data.shape[1]} {len(lines)}\n{''.join(lines)}"


def npz(data):
    matrix = scipy.sparse.coo_array(data.shape, dtype=complex)
    if data.entries:
        indices = tuple(zip(*data.entries, strict=True))
        matrix = scipy.sparse.coo_array((list(data.entries.values()), indices), data.shape, complex)
    file = io.BytesIO()
    scipy.sparse.save_npz(file, matrix)
    return file.getvalue()


def written(value):
    if isinstance(value, complex):
        return {"re": value.real, "im": value.imag}
    return value if math.isfinite(value) else json.dumps(value)


def number(value, type_):
    """A value from JSON, which must be written as its type is."""
    if type_.startswith("fc"):
        return DTYPES[type_](complex(float(value["re"]), float(value["im"]))).item()
    if type_.startswith("fp"):
        assert not isinstance(value, bool), f"{value!r} is not a float"
        return float(np.float32(value)) if type_ == "fp32" else float(value)
    assert type(value) is (bool if type_ == "bool" else int), f"{value!r} is not of type {type_}"
    return value


def selection(job, keys, values):
    """The positions that a job shows inline, in order."""

    def best(some, count):
        return sorted(some, key=lambda key: oracle.rank(values[key], job.get("order")))[:count]

    if "vertices" in job:
        wanted = set(job["vertices"])
        keys = [key for key in keys if key[0] in wanted]
    if "top_per_row" in job:
        rows = itertools.groupby(keys, lambda key: key[:-1])
        keys = sorted(key for _, row in rows for key in best(row, job["top_per_row"]))
    if "top" in job:
        keys = best(keys, job["top"])
    return keys[: job.get("limit", DEFAULT_LIMIT)]


def compare(job, got, keys, answers):
    if list(got) != keys:
        missing, extra = sorted(set(keys) - set(got)), sorted(set(got) - set(keys))
        raise AssertionError(
            f"of {len(keys)} entries, {len(missing)} are missing ({missing[:8]}) "
            f"and {len(extra)} are extra ({extra[:8]})"
            if missing or extra
            else f"the order is {list(got)[:12]}, not {keys[:12]}"
        )
    if got == answers[0].entries:
        return
    # Only a product of many floats is rounded, and so depends on the order of its factors.
    rounded = job.get("semiring", "").startswith("times") and answers[0].type.startswith("fp")
    wrong = []
    for key, value in got.items():
        choices = [want.entries[key] for want in answers if key in want.entries]
        if not any(same(value, choice, rounded) for choice in choices):
            wrong.append(f"{key} is {value}, not {' or '.join(map(str, set(choices)))}")
    assert not wrong, f"{len(wrong)} of {len(keys)} values are wrong: {'; '.join(wrong[:8])}"


def same(a, b, rounded):
    both_nan = cmath.isnan(a) and cmath.isnan(b)
    return a == b or both_nan or (rounded and math.isclose(a, b, rel_tol=1e-5))
