"""Graphs and a table that all clients add to at once. Each change adds the same weight and one new
id, so any version's totals follow from its number."""

import io
from collections.abc import Callable

import numpy as np

from .caller import PATIENCE, Caller

LABELS: dict[str, Callable[[int], int | str]] = {
    "growing-integers": lambda number: 3 * number,
    "growing-texts": "v{}".format,
}
TABLE = "growing-table"
FIRST_VERTICES = 2000
FIRST_NEIGHBOURS = 6
ADDED_EDGES = 10


def csv_of(edges: list[list[int | str]]) -> bytes:
    return "".join(
        f"{u},{v},{w}\n" for u, v, w in [["source", "target", "weight"], *edges]
    ).encode()


class Grower:
    """A client's deeds on what grows."""

    def __init__(self, caller: Caller, number: int, devices: list[str | list[int]]):
        self.caller, self.number, self.devices = caller, number, devices
        self.rng = caller.rng
        self.serial = 0
        self.deeds = {
            self.patch_growing: 2,
            self.post_edges: 1,
            self.ask_growing: 2,
            self.export_growing: 0.5,
            self.append_rows: 1,
            self.project_rows: 1,
        }

    def load(self) -> None:
        """One client calls this before each round."""
        for name, label in LABELS.items():
            edges = [
                [label(u), label((u + step) % FIRST_VERTICES), 1]
                for u in range(FIRST_VERTICES)
                for step in range(FIRST_NEIGHBOURS)
            ]
            self.caller.send("PUT", f"/v1/graphs/{name}?type=int64", csv_of(edges), 201)
        self.caller.send("PUT", f"/v1/tables/{TABLE}", self.new_rows(), 201)

    def new_edges(self, label: Callable[[int], int | str]) -> list[list[int | str]]:
        self.serial += 1
        new = self.rng.choice([-1, 1]) * (self.serial << 20 | self.number)
        sources = [new, *self.rng.sample(range(FIRST_VERTICES), ADDED_EDGES - 1)]
        return [[label(u), label(self.rng.randrange(FIRST_VERTICES)), 1] for u in sources]

    def new_rows(self) -> bytes:
        return csv_of(self.new_edges(LABELS["growing-texts"]))

    def run(self, job: dict) -> dict:
        job = job | {"device": self.rng.choice(self.devices), "keep": False, "limit": 10**6}
        return self.caller.call("POST", f"/v1/jobs?wait={PATIENCE}", job, 200)

    @staticmethod
    def check_totals(version: int, vertices: int, weight: int) -> None:
        first_weight = FIRST_VERTICES * FIRST_NEIGHBOURS
        expected = (FIRST_VERTICES + version - 1, first_weight + (version - 1) * ADDED_EDGES)
        assert (vertices, weight) == expected, f"version {version} has {vertices}, {weight}"

    def patch_growing(self) -> None:
        name, label = self.rng.choice(list(LABELS.items()))
        change = {"add": self.new_edges(label), "duplicates": "sum"}
        self.caller.send("PATCH", f"/v1/graphs/{name}", change, 200)

    def post_edges(self) -> None:
        name, label = self.rng.choice(list(LABELS.items()))
        url = f"/v1/graphs/{name}/edges?duplicates=sum"
        self.caller.send("POST", url, csv_of(self.new_edges(label)), 200)

    def ask_growing(self) -> None:
        name = self.rng.choice(list(LABELS))
        if self.rng.random() < 0.5:
            job = self.run({"op": "spmv", "a": name, "x": 1})
            sums = job["result"]["values"]
            self.check_totals(job["versions"][name], len(sums), sum(sums))
        else:  # It reads no values, which so fall behind the rest.
            job = self.run({"op": "components", "graph": name})
            labels = job["result"]["values"]
            assert (len(labels), len(set(labels))) == (
                FIRST_VERTICES + job["versions"][name] - 1,
                1,
            )

    def export_growing(self) -> None:
        url = f"/v1/graphs/{self.rng.choice(list(LABELS))}/entries?format=npy"
        entries = np.load(io.BytesIO(self.caller.send("GET", url, None, 200)))
        vertices = len(np.unique(entries["row"]))
        self.check_totals(vertices - FIRST_VERTICES + 1, vertices, entries["value"].sum())

    def append_rows(self) -> None:
        self.caller.send("POST", f"/v1/tables/{TABLE}/rows", self.new_rows(), 200)

    def project_rows(self) -> None:
        job = self.run({"op": "project", "table": TABLE, "id": "source", "value": "weight"})
        assert sum(job["result"]["values"]) == job["versions"][TABLE] * ADDED_EDGES
