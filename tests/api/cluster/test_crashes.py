"""kill -9 of one process in the midst of changes. `make crash-test` runs fifty rounds."""

import os
import random
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
from harness import PATIENCE, answer
from service.support import eventually
from service.test_crashes import SEED, Owner, everything_in

ROUNDS = int(os.environ.get("SPARSED_TEST_CRASHES", "2"))


class Unavailable(Exception):
    """The daemon has lost a process, and does not know how far the change came."""


class GraphOwner(Owner):
    def change_until_killed(self, http, under_way):
        with suppress(httpx.TransportError, Unavailable):
            while True:
                changes = [self.load]
                if self.known[self.graph]:
                    changes += [self.load, self.store_graph, self.delete, *[self.patch] * 8]
                change = self.rng.choice(changes)
                change(http)
                self.counts[change.__name__] += 1
                under_way.set()

    def attempt(self, url, entries, send):
        def send_unless_lost():
            response = send()
            if response.status_code == 503 or b'"shutting_down"' in response.content:
                raise Unavailable
            return response

        super().attempt(url, entries, send_unless_lost)


def check_recovery(daemon, owners, directory):
    found = everything_in(daemon)
    for owner in owners:
        owner.check(found)
    assert found == {}
    graphs = answer(daemon.http.get("/v1/graphs"), 200)["graphs"]
    first_parts = {directory / "graphs" / f"{graph['name']}.snapshot" for graph in graphs}
    eventually(lambda: set(directory.glob("graphs/*")) == first_parts)  # A fold may have begun.
    assert "left alone" not in daemon.log
    return sum(graph["distributed"] for graph in graphs)


def crash_during_changes(daemon, owners, rank, delay):
    members = [daemon.member(each) for each in range(daemon.processes)]
    under_way = threading.Event()
    with ThreadPoolExecutor(len(owners)) as pool:
        changing = [pool.submit(o.change_until_killed, daemon.http, under_way) for o in owners]
        is_under_way = under_way.wait(PATIENCE)
        time.sleep(delay)
        members[rank].kill()
        assert daemon.process.wait(PATIENCE) != 0
        for each in changing:
            each.result()
    assert is_under_way
    eventually(lambda: all(has_ended(member) for member in members))


def has_ended(member):
    try:
        return member.status() == psutil.STATUS_ZOMBIE and member.num_threads() == 1
    except psutil.NoSuchProcess:
        return True


def test_the_loss_of_any_process_loses_nothing_acknowledged(start_cluster, tmp_path):
    rng = random.Random(SEED)
    owners = [GraphOwner(number) for number in range(3)]
    events = Counter()
    for _ in range(ROUNDS):
        count = rng.choice([2, 3, 3, 3, 3])
        with start_cluster("--data-dir", tmp_path, processes=count) as daemon:
            events["distributed graphs checked"] += check_recovery(daemon, owners, tmp_path)
            rank = rng.randrange(count)
            crash_during_changes(daemon, owners, rank, delay=rng.uniform(0.05, 0.4))
        events[f"kills of process {rank}"] += 1
        events["crashes with a set in doubt"] += any(tmp_path.glob("graphs/*.doubt"))
    with start_cluster("--data-dir", tmp_path, processes=3) as daemon:
        events["distributed graphs checked"] += check_recovery(daemon, owners, tmp_path)

    counts = sum((owner.counts for owner in owners), events)
    print(f"{ROUNDS} crashes: {dict(counts)}")
    assert counts["distributed graphs checked"] > 0
    if ROUNDS >= 50:
        assert all(counts[event] for event in ("patch", "load", "crashes with a set in doubt"))
