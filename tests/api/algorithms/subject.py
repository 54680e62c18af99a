"""A loaded graph to put questions to, with the answers as dictionaries."""

import itertools

import pytest
from harness import answer


class Subject:
    def __init__(self, daemon, backend, name):
        self.daemon = daemon
        self.backend = backend
        self.name = name

    def load(self, data, **options):
        self.description = self.daemon.load(self.name, data, replace=True, **options)
        return self

    def create(self, **fields):
        self.description = self.daemon.create(self.name, replace=True, **fields)
        return self

    def mirror(self, twin):
        """Loads one of twins.py's graphs, or any other of NetworkX's, and returns it."""
        weighted = twin.graph.get("weighted", any("weight" in e[2] for e in twin.edges.data()))
        edges = twin.edges(data="weight") if weighted else twin.edges
        storage = twin.graph.get("storage", {})
        self.create(edges=list(edges), vertices=list(twin), directed=twin.is_directed(), **storage)
        return twin

    def request(self, op, **fields):
        return {"op": op, "graph": self.name, "device": self.backend, **fields}

    def job(self, op, **fields):
        return self.run(**self.request(op, **fields))

    def run(self, **request):
        """Any job's record, with all the entries of its result. The daemon then forgets it."""
        job = self.daemon.job(**{"device": self.backend, **request})
        assert job["placement"]["backend"] == self.backend
        location = f"/v1/jobs/{job['id']}"
        if job["result"].get("truncated") and not {"top", "top_per_row", "vertices", "limit"} & set(
            request
        ):
            job["result"] |= answer(self.daemon.http.get(f"{location}/result"), 200)
        self.daemon.http.delete(location).raise_for_status()
        return job

    def result(self, op, **fields):
        return self.job(op, **fields)["result"]

    def values(self, op, **fields):
        return keyed(self.result(op, **fields))

    def refusal(self, op, status=422, **fields):
        """The `detail` of a request that must fail."""
        response = self.daemon.http.post("/v1/jobs", json=self.request(op, **fields))
        return answer(response, status)["detail"]


def keyed(result, field="values"):
    """A vector's values by id, or a matrix's by (row, column)."""
    keys = result["ids"] if "ids" in result else zip(result["rows"], result["cols"], strict=True)
    return dict(zip(keys, result[field], strict=True))


def close_to(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=1e-15)


def edge_list(edges):
    return "".join(" ".join(map(str, edge)) + "\n" for edge in edges)


def best_of_rows(entries, count, order="desc"):
    """What `keep_per_row` leaves of a matrix's values by (row, column)."""
    sign = 1 if order == "asc" else -1
    ranked = sorted(entries, key=lambda pair: (pair[0], sign * entries[pair], pair[1]))
    rows = itertools.groupby(ranked, key=lambda pair: pair[0])
    return {pair: entries[pair] for _, row in rows for pair in itertools.islice(row, count)}
