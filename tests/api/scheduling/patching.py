"""A seeded series of patches, held to a dictionary of entries and to a fresh load of it.

The graphs are large enough for most patches to stay unmerged, and are read only now and then, on
the host or on a device, so that deltas pile up differently in each place."""

import operator
import os
import random
from dataclasses import dataclass

import pytest
from harness import answer

RULES = {"last": lambda old, new: new, "sum": operator.add, "min": min, "max": max}
LABELS = {"range": int, "integers": lambda n: 7 * n - 300, "text": "v{}".format}


@dataclass(frozen=True)
class Shape:
    kind: str
    ids: str
    type: str
    starts_iso: bool = False
    options: tuple = ()

    def __str__(self):
        extras = [str(value) for _, value in self.options] + ["iso"] * self.starts_iso
        return "-".join([self.kind, self.ids, self.type, *extras])


SHAPES = [
    Shape("directed", "range", "bool", starts_iso=True),
    Shape("undirected", "text", "fp32"),
    Shape("bipartite", "integers", "int64", starts_iso=True),
    Shape("directed", "text", "int16", options=(("offsets", 64),)),
    Shape("bipartite", "text", "fp64"),
    Shape("undirected", "range", "int32", starts_iso=True),
    Shape("undirected", "integers", "bool", starts_iso=True),
    Shape("directed", "integers", "fp64", options=(("storage", "hypersparse"),)),
]


class Model:
    def __init__(self, shape):
        self.shape = shape
        self.entries, self.rows, self.cols = {}, set(), set()

    def both_ways(self, u, v):
        return {(u, v), (v, u)} if self.shape.kind == "undirected" else {(u, v)}

    def edges(self):
        is_directed = self.shape.kind != "undirected"
        return {(u, v) for u, v in self.entries if is_directed or u <= v}

    def patch(self, add, remove=(), rule="last"):
        """Returns what the reply should say."""
        before = self.edges()
        for pair in (pair for u, v in remove for pair in self.both_ways(u, v)):
            self.entries.pop(pair, None)
        for u, v, weight in add:
            for pair in self.both_ways(u, v):
                old = self.entries.get(pair)
                self.entries[pair] = weight if old is None else RULES[rule](old, weight)
            self.rows |= {u} if self.shape.kind == "bipartite" else {u, v}
            self.cols |= {v} if self.shape.kind == "bipartite" else {u, v}
        after = self.edges()
        counts = {"rows": len(self.rows), "cols": len(self.cols), "edges": len(after)}
        counts |= {"entries": len(self.entries)}
        if self.rows == self.cols:
            counts["self_loops"] = sum(u == v for u, v in after)
        return counts | {"added": len(after - before), "removed": len(before - after)}

    def load(self, daemon, name):
        kind = self.shape.kind
        daemon.create(
            name,
            edges=[[u, v, self.entries[u, v]] for u, v in sorted(self.edges())],
            **({"bipartite": True} if kind == "bipartite" else {"vertices": sorted(self.rows)}),
            **dict(self.shape.options),
            directed=kind != "undirected",
            type=self.shape.type,
            replace=True,
        )


class Series:
    def __init__(self, daemon, name, shape):
        self.daemon, self.name, self.shape = daemon, name, shape
        self.route = f"/v1/graphs/{name}"
        self.rng = random.Random(f"{shape}{os.environ.get('SPARSED_TEST_SEED', '')}")
        self.label = LABELS[shape.ids]
        self.reach = 120
        self.model = Model(shape)
        ring = [(n, (n + 1) % self.reach) for n in range(self.reach)]
        pairs = [tuple(map(self.label, pair)) for pair in ring] + self.pairs(1200)
        self.model.patch([[u, v, self.weight(shape.starts_iso)] for u, v in pairs])
        self.model.load(daemon, name)
        self.recent = pairs[:1]

    def weight(self, is_usual):
        return 1 if is_usual or self.shape.type == "bool" else self.rng.randint(1, 9)

    def pairs(self, count):
        return [
            tuple(self.label(self.rng.randrange(self.reach)) for _ in "uv") for _ in range(count)
        ]

    def new_vertex(self):
        """The next in a range, and otherwise one that goes anywhere among the others."""
        self.reach += 1
        if self.shape.ids == "range" and self.rng.random() < 0.9:
            return self.reach - 1
        number = self.rng.randint(-400, 700)
        return f"v{number}x" if self.shape.ids == "text" else number

    def draw_edges(self):
        rng = self.rng
        add = self.pairs(rng.choice([0, 1, 2, 5, 5, 9, 9, 9, 9, 150]))
        add += rng.sample(self.recent, min(2, len(self.recent))) + add[:1]
        for _ in range(rng.choice([0, 0, 1, 2])):
            new, (old, _) = self.new_vertex(), self.pairs(1)[0]
            add += rng.sample([(new, old), (old, new), (new, new), (old, old)], 2)
        remove = self.pairs(2) + rng.sample(self.recent, min(3, len(self.recent)))
        if rng.random() < 0.1:  # A vertex loses every edge, and stays.
            vertex = self.recent[0][0]
            remove += [pair for pair in sorted(self.model.entries) if vertex in pair]
        self.recent = (add + self.recent + remove)[:30]
        return add, remove

    def patch(self, keeps_iso):
        pairs, remove = self.draw_edges()
        add = [[u, v, self.weight(keeps_iso)] for u, v in pairs]
        can_sum = self.shape.type != "bool" and not keeps_iso
        rule = self.rng.choice([rule for rule in RULES if rule != "sum" or can_sum])
        if self.rng.random() < 0.25:
            file = "source,target,weight\n" + "".join(f"{u},{v},{w}\n" for u, v, w in add)
            remove = []
            reply = self.daemon.http.post(
                f"{self.route}/edges", content=file, params={"duplicates": rule}
            )
        else:
            body = {"add": add, "remove": remove, "duplicates": rule}
            reply = self.daemon.http.patch(self.route, json=body)
        said = answer(reply, 200)
        wanted = self.model.patch(add, remove, rule)
        assert {key: (said["load"] | said)[key] for key in wanted} == wanted

    def check_entries(self, device):
        if device == "cpu":
            listed = answer(self.daemon.http.get(f"{self.route}/entries"), 200)
        else:
            listed = self.daemon.result(op="copy", a=self.name, device=device, limit=10_000)
        found = zip(listed["rows"], listed["cols"], listed["values"], strict=True)
        assert list(found) == [
            (*pair, weight) for pair, weight in sorted(self.model.entries.items())
        ]

    def check_pattern(self, device):
        """It reads no values, which so fall behind the rest."""
        job = {"op": "spmv", "a": self.name, "x": 1, "semiring": "plus_pair", "limit": 10_000}
        degrees = {}
        for row, _ in self.model.entries:
            degrees[row] = degrees.get(row, 0) + 1
        result = self.daemon.result(**job, device=device)
        assert dict(zip(result["ids"], result["values"], strict=True)) == degrees

    def check_against_fresh_load(self, device):
        for side, ids in [("rows", self.model.rows), ("cols", self.model.cols)]:
            listed = self.daemon.http.get(f"{self.route}/vertices", params={"side": side})
            assert answer(listed, 200)["ids"] == sorted(ids)
        if self.shape.kind == "bipartite":
            return  # A load cannot give it its vertices that have no edge.
        fresh = f"{self.name}-fresh"
        self.model.load(self.daemon, fresh)
        source = self.rng.choice(sorted(self.model.entries))[0]
        for job in [
            {"op": "bfs", "source": source, "parents": True},
            {"op": "sssp", "source": source},
            {"op": "pagerank", "iterations": 2},
        ]:
            got = self.daemon.result(**job, graph=self.name, device=device, limit=10_000)
            wanted = self.daemon.result(**job, graph=fresh, device="cpu", limit=10_000)
            assert (got["ids"], got.get("parents")) == (wanted["ids"], wanted.get("parents"))
            assert got["values"] == pytest.approx(wanted["values"], rel=1e-5)
        self.daemon.http.delete(f"/v1/graphs/{fresh}").raise_for_status()


def run_series(daemon, name, shape, rounds, devices=([0],)):
    series = Series(daemon, name, shape)
    rng = series.rng
    series.check_entries(devices[0])
    for number in range(rounds):
        for _ in range(rng.choice([1, 1, 2, 4])):
            series.patch(keeps_iso=shape.starts_iso and number < rounds // 3)
        check = rng.choice([series.check_entries, series.check_entries, series.check_pattern])
        check("cpu" if rng.random() < 0.2 else rng.choice(devices))
    series.check_against_fresh_load(devices[-1])
    series.check_entries("cpu")
    daemon.http.delete(series.route).raise_for_status()
