"""kill -9 in the midst of changes. `make crash-test` runs a thousand rounds."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx
from harness import PATIENCE, Daemon, answer

from .support import entries_of, eventually, metrics_of
from .tearing import tear_tail

ROUNDS = int(os.environ.get("SPARSED_TEST_CRASHES", "6"))
SEED = os.environ.get("SPARSED_TEST_SEED", "")


class Owner:
    """Changes a graph, a vector and a table, and knows what each may hold after a crash.

    `known` has each one's (version, entries) as acknowledged, or None if it does not exist.
    `pending` is the change that was sent but not answered: it may have happened, or not.
    """

    def __init__(self, number):
        self.rng = random.Random(f"{SEED}{number}")
        self.graph, self.vector = f"/v1/graphs/g{number}", f"/v1/vectors/v{number}"
        self.table = f"/v1/tables/t{number}"
        self.known = {self.graph: None, self.vector: None, self.table: None}
        self.pending = {}
        self.counts = Counter()

    def change_until_killed(self, http, under_way):
        try:
            while True:
                changes = [self.load, self.put_vector, self.load_table]
                if self.known[self.graph]:
                    changes += [self.store_graph, self.store_vector, self.delete]
                    changes += [self.patch] * 12
                if self.known[self.table]:
                    changes += [self.append] * 8
                change = self.rng.choice(changes)
                change(http)
                self.counts[change.__name__] += 1
                under_way.set()
        except httpx.TransportError:
            return
        finally:
            under_way.set()

    def attempt(self, url, entries, send):
        version = self.known[url][0] + 1 if self.known[url] else 1
        self.pending = {url: None if entries is None else (version, entries)}
        response = send()
        assert response.status_code in (200, 201, 204), response.text
        self.known |= self.pending
        self.pending = {}

    def random_edges(self, count):
        draw = self.rng.randrange
        return {(draw(300), draw(300)): draw(1, 100) for _ in range(count)}

    def ballast(self):
        """Texts that now and then make a record large, so that logs are often folded."""
        return [f"{'x' * 4000}{i}" for i in range(self.rng.choice([0, 0, 0, 80]))]

    def load(self, http):
        edges = self.random_edges(self.rng.choice([10, 300, 1000]))
        text = "".join(f"{u} {v} {weight}\n" for (u, v), weight in edges.items())
        # Among ten random rows, the weights may look more like ids than an end does.
        url = self.graph + "?replace=1&source=1&target=2"
        self.attempt(self.graph, edges, lambda: http.put(url, content=text))

    def patch(self, http):
        edges, added = self.known[self.graph][1], self.random_edges(5)
        removed = list(edges)[:5]
        absent = [[text, "y"] for text in self.ballast()]
        body = {
            "remove": removed + absent,
            "add": [[*edge, weight] for edge, weight in added.items()],
        }
        patched = {edge: weight for edge, weight in edges.items() if edge not in removed} | added
        self.attempt(self.graph, patched, lambda: http.patch(self.graph, json=body))

    def random_rows(self):
        notes = ["short", "", *self.ballast()]
        rows = [[self.rng.randrange(1000), note or None] for note in notes]
        return rows, "n,note\n" + "".join(f"{n},{note or ''}\n" for n, note in rows)

    def load_table(self, http):
        rows, text = self.random_rows()
        self.attempt(self.table, rows, lambda: http.put(self.table + "?replace=1", content=text))

    def append(self, http):
        rows, text = self.random_rows()
        appended = self.known[self.table][1] + rows
        self.attempt(self.table, appended, lambda: http.post(self.table + "/rows", content=text))

    def store(self, http, url, entries, **job):
        job |= {"store": url.split("/")[-1], "replace": True, "limit": 0}
        self.attempt(url, entries, lambda: http.post(f"/v1/jobs?wait={PATIENCE}", json=job))

    def store_graph(self, http):
        transposed = {(v, u): weight for (u, v), weight in self.known[self.graph][1].items()}
        operand = {"graph": self.graph.split("/")[-1], "transpose": True}
        self.store(http, self.graph, transposed, op="copy", a=operand)

    def store_vector(self, http):
        sums = Counter()
        for (u, _), weight in self.known[self.graph][1].items():
            sums[u] += weight
        self.store(http, self.vector, dict(sums), op="spmv", a=self.graph.split("/")[-1], x=1)

    def put_vector(self, http):
        values = {u: weight for (u, _), weight in self.random_edges(100).items()}
        body = {"ids": list(values), "values": list(values.values())}
        self.attempt(self.vector, values, lambda: http.put(self.vector + "?replace=1", json=body))

    def delete(self, http):
        url = self.rng.choice([url for url, state in self.known.items() if state])
        self.attempt(url, None, lambda: http.delete(url))

    def tear_tails(self, directory):
        for url in (self.graph, self.table):
            path = directory / f"{url.removeprefix('/v1/')}.snapshot"
            if self.known[url] and path.exists():
                self.counts[tear_tail(path, self.known[url][0], self.rng)] += 1

    def check(self, found):
        for url, acknowledged in self.known.items():
            state = found.pop(url, None)
            assert state in (acknowledged, self.pending.get(url, acknowledged)), url
            self.counts["unanswered, but kept"] += state != acknowledged
            self.known[url] = state
        self.pending = {}


def everything_in(daemon):
    found = {}
    for graph in answer(daemon.http.get("/v1/graphs"), 200)["graphs"]:
        edges = {(u, v): weight for u, v, weight in entries_of(daemon, graph["name"])}
        found[f"/v1/graphs/{graph['name']}"] = (graph["version"], edges)
    for vector in answer(daemon.http.get("/v1/vectors"), 200)["vectors"]:
        url = f"/v1/vectors/{vector['name']}"
        entries = answer(daemon.http.get(url), 200)
        found[url] = (vector["version"], dict(zip(entries["ids"], entries["values"], strict=True)))
    for table in answer(daemon.http.get("/v1/tables"), 200)["tables"]:
        url = f"/v1/tables/{table['name']}"
        found[url] = (table["version"], answer(daemon.http.get(f"{url}/rows"), 200)["rows"])
    return found


def check_recovery(daemon, owners, directory):
    found = everything_in(daemon)
    files = {directory / f"{url.removeprefix('/v1/')}.snapshot" for url in found}
    eventually(lambda: set(directory.glob("*/*")) == files)  # A fold may have begun again.
    for owner in owners:
        owner.check(found)
    assert found == {}


def crash_during_changes(daemon, owners, delay):
    """Returns how many folds were done shortly before the end."""
    under_way = threading.Event()
    with ThreadPoolExecutor(len(owners)) as pool:
        changing = [pool.submit(o.change_until_killed, daemon.http, under_way) for o in owners]
        under_way.wait(PATIENCE)
        time.sleep(delay)
        metrics = metrics_of(daemon)
        daemon.process.kill()
        assert daemon.process.wait() == -9, daemon.log[-4000:]
        for each in changing:
            each.result()
    assert metrics["fold_failures_total"] == 0, daemon.log[-4000:]
    return int(metrics["folds_total"])


def test_a_crash_loses_nothing_acknowledged_and_leaves_nothing_half_made(tmp_path):
    rng = random.Random(SEED)
    owners = [Owner(number) for number in range(3)]
    events = Counter()
    for _ in range(ROUNDS):
        with Daemon("--data-dir", tmp_path, verify=False) as daemon:
            check_recovery(daemon, owners, tmp_path)
            events["folds"] += crash_during_changes(daemon, owners, delay=rng.uniform(0, 0.15))
        events["crashes in a write"] += any(tmp_path.glob("*/[!.]*.partial"))
        events["crashes in a fold"] += any(tmp_path.glob("*/.fold.partial"))
        for owner in owners:
            owner.tear_tails(tmp_path)
    with Daemon("--data-dir", tmp_path, verify=False) as daemon:
        check_recovery(daemon, owners, tmp_path)

    counts = sum((owner.counts for owner in owners), events)
    print(f"{ROUNDS} crashes: {dict(counts)}")
    assert counts.total() >= ROUNDS
    if ROUNDS >= 100:
        assert all(
            counts[event]
            for event in ("patch", "append", "folds", "crashes in a fold", "unanswered record torn")
        )
