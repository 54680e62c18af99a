"""Questions about a few vertices of a graph with text ids, as a client sees them."""

import contextlib
import itertools
import json
import select
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import scipy.sparse

from tests.api.harness import answer

from ..bench import repetitions, stopwatch
from ..connection import Connection, get_request, job_request
from ..graphs import KRON22, SEED
from ..rows import Case, NotRun, Row

VERTICES = 200
PAIRS = 1000
BEST = 10
CLIENTS = 16
MIX_SECONDS = 0.5
TAIL_SECONDS = 2
PATIENCE_SECONDS = 10
CHECKED = "SciPy"


def cases(bench):
    kron = bench.sized(KRON22)
    for name, measure, target in [
        ("edges", partial(latency, edges), {"at_most": 0.5}),
        ("friends-of-friends", partial(latency, friends_of_friends), {"at_most": 5}),
        ("distance-1", partial(latency, one_distance), {"at_most": 1}),
        (f"distance-{PAIRS}", many_distances, {"at_most": 50}),
        ("mix", throughput, {"at_least": 5000}),
        ("p99-beside-betweenness/gpu", tail_with_gpu, {"at_most": 50}),
        ("p99-beside-betweenness/no-gpu", tail_without_gpu, {"at_most": 50}),
    ]:
        yield Case(f"questions/{name}/{kron}", partial(measure, bench, kron), target)


class Reference:
    """The graph in SciPy. A vertex's id is its number from 1, as text."""

    def __init__(self, bench, recipe):
        path = bench.scratch / "questions.npz"
        route = f"/v1/graphs/{bench.graph(recipe)['name']}/entries?format=npz"
        bench.curl(bench.daemon.url + route, "-o", path)
        self.matrix = scipy.sparse.load_npz(path)
        path.unlink()
        # An ordinary vertex has a degree between the quartiles of those that have an edge.
        degrees = np.diff(self.matrix.indptr)
        low, high = np.percentile(degrees[degrees > 0], [25, 75])
        ordinary = np.flatnonzero((degrees >= low) & (degrees <= high))
        self.pairs = np.random.default_rng(SEED).choice(ordinary, (PAIRS, 2)).tolist()
        self.name = f"{recipe}-text"

    def neighbours(self, vertex):
        return self.matrix.indices[self.matrix.indptr[vertex] : self.matrix.indptr[vertex + 1]]

    def best_strangers(self, vertex):
        """As (id, common friends), ties by id."""
        friends = self.neighbours(vertex)
        reached, counts = np.unique(self.matrix[friends].indices, return_counts=True)
        is_stranger = ~np.isin(reached, friends)
        reached, counts = reached[is_stranger], counts[is_stranger]
        is_near_top = counts >= np.sort(counts)[-BEST:][0]
        best = zip(map(id_of, reached[is_near_top].tolist()), counts[is_near_top], strict=True)
        return sorted(best, key=lambda entry: (-entry[1], entry[0]))[:BEST]

    def hops(self, source, target):
        """Grows the smaller of two balls until they meet. None if they cannot."""
        balls = [np.array([source]), np.array([target])]
        for radii in itertools.count():
            balls.sort(key=len)
            if np.isin(*balls).any():
                return radii
            grown = np.union1d(balls[0], self.matrix[balls[0]].indices)
            if len(grown) == len(balls[0]):
                return None
            balls[0] = grown


def id_of(vertex):
    return str(vertex + 1)


def reference_for(bench, recipe):
    return bench.once(("questions", recipe), partial(Reference, bench, recipe))


def give_text_ids(daemon, graph, reference):
    """A union with one of its own edges, written as text, makes all of a graph's ids text."""
    vertex = reference.pairs[0][0]
    edge = [id_of(vertex), id_of(int(reference.neighbours(vertex)[0]))]
    daemon.create("one-edge", edges=[edge], id_type="text", directed=False, replace=True)
    union = {"op": "ewise", "mode": "union", "operator": "lor", "type": "bool", "device": "cpu"}
    daemon.job(**union, a=graph["name"], b="one-edge", store=reference.name, keep=False, limit=0)
    made = answer(daemon.http.get(f"/v1/graphs/{reference.name}"), 200)
    assert (made["id_type"], made["entries"]) == ("text", reference.matrix.nnz), made
    assert not made["directed"]


def prepare(bench, recipe):
    reference = reference_for(bench, recipe)
    bench.once(reference.name, partial(give_text_ids, bench.daemon, bench.graph(recipe), reference))
    return reference


@dataclass
class Question:
    request: bytes
    read: Callable  # From the reply's JSON to what is compared.
    wanted: object

    def check(self, body):
        got = self.read(json.loads(body))
        assert got == self.wanted, f"{self.request} gave {got}, not {self.wanted}"


def edges(reference, vertex, _):
    request = get_request(f"/v1/graphs/{reference.name}/entries?vertices={id_of(vertex)}")
    wanted = sorted(map(id_of, reference.neighbours(vertex).tolist()))
    return Question(request, lambda reply: reply["cols"], wanted)


def friends_of_friends(reference, vertex, _):
    name = reference.name
    job = {"op": "mxm", "a": name, "b": name, "mask": {"graph": name, "complement": True}}
    job |= {"semiring": "plus_pair", "vertices": [id_of(vertex)], "top": BEST, "keep": False}
    return Question(
        job_request(job),
        lambda reply: list(zip(reply["result"]["cols"], reply["result"]["values"], strict=True)),
        reference.best_strangers(vertex),
    )


def one_distance(reference, source, target):
    job = {"op": "distance", "graph": reference.name, "keep": False}
    return Question(
        job_request(job | {"source": id_of(source), "target": id_of(target)}),
        lambda reply: reply["result"].get("distance"),
        reference.hops(source, target),
    )


@cache
def questions_of(kind, reference):
    return [kind(reference, *pair) for pair in reference.pairs[:VERTICES]]


def latency(kind, bench, recipe):
    """Each question is asked once, so it finds none of its rows in the processor's caches."""
    questions = questions_of(kind, prepare(bench, recipe))
    with contextlib.closing(Connection(bench.daemon.url)) as connection:
        exchanges = [stopwatch(partial(connection.exchange, q.request)) for q in questions]
    for question, (_, body) in zip(questions, exchanges, strict=True):
        question.check(body)
    return Row([ms for ms, _ in exchanges], CHECKED)


def many_distances(bench, recipe):
    reference = prepare(bench, recipe)
    pairs = [(id_of(source), id_of(target)) for source, target in reference.pairs]
    request = job_request(
        {"op": "distance", "graph": reference.name, "pairs": pairs, "keep": False}
    )
    with contextlib.closing(Connection(bench.daemon.url)) as connection:
        exchanges = [stopwatch(partial(connection.exchange, request)) for _ in repetitions()]
    result = json.loads(exchanges[-1][1])["result"]
    ends = zip(result["rows"], result["cols"], strict=True)
    found = dict(zip(ends, result["values"], strict=True))
    wanted = [question.wanted for question in questions_of(one_distance, reference)]
    assert [found.get(pair) for pair in pairs[:VERTICES]] == wanted
    return Row([ms for ms, _ in exchanges], f"{CHECKED}, on {VERTICES} of the pairs")


def ask_mix(url, reference, seconds):
    """Each client has one question out. Returns the answers a second, and each one's milliseconds.

    Replies are parsed afterwards, so that the client is not what is measured.
    """
    kinds = (questions_of(kind, reference) for kind in (edges, friends_of_friends, one_distance))
    questions = itertools.cycle(itertools.chain.from_iterable(zip(*kinds, strict=True)))
    waiting, answered = {}, []

    def ask(connection):
        question = next(questions)
        waiting[connection.socket] = connection, question, time.perf_counter()
        connection.send(question.request)

    with contextlib.ExitStack() as stack:
        connections = [
            stack.enter_context(contextlib.closing(Connection(url))) for _ in range(CLIENTS)
        ]
        start = time.perf_counter()
        for connection in connections:
            ask(connection)
        while waiting:
            ready = select.select(waiting, [], [], PATIENCE_SECONDS)[0]
            assert ready, f"no answer came for {PATIENCE_SECONDS} seconds"
            for socket in ready:
                connection, question, sent = waiting.pop(socket)
                body = connection.receive()
                now = time.perf_counter()
                answered.append((question, body, (now - sent) * 1e3))
                if now < start + seconds:
                    ask(connection)
        rate = len(answered) / (time.perf_counter() - start)
    for question, body, _ in answered:
        question.check(body)
    return rate, [ms for _, _, ms in answered]


def throughput(bench, recipe):
    reference = prepare(bench, recipe)
    rates = [ask_mix(bench.daemon.url, reference, MIX_SECONDS)[0] for _ in range(3)]
    return Row(rates, CHECKED, "questions a second")


def tail_beside_betweenness(daemon, reference, device):
    job = {"op": "betweenness", "graph": reference.name, "device": device, "limit": 0}
    record = answer(daemon.http.post("/v1/jobs?wait=0.5", json=job), 200, 202)
    route = f"/v1/jobs/{record['id']}"
    try:
        rate, times = ask_mix(daemon.url, reference, TAIL_SECONDS)
        state = answer(daemon.http.get(route), 200)["state"]
    finally:
        daemon.http.delete(route)
        daemon.http.get(route, params={"wait": 600})
    if state == "done":
        raise NotRun("betweenness ended before the questions did")
    assert state in ("queued", "running"), f"betweenness is {state}"
    details = {"median_ms": float(np.median(times)), "a_second": rate}
    return Row([float(np.percentile(times, 99))], CHECKED, details=details)


def tail_with_gpu(bench, recipe):
    if not bench.devices:
        raise NotRun("there is no GPU")
    return tail_beside_betweenness(bench.daemon, prepare(bench, recipe), "gpu")


def tail_without_gpu(bench, recipe):
    if not bench.devices:
        return tail_beside_betweenness(bench.daemon, prepare(bench, recipe), "cpu")
    reference = reference_for(bench, recipe)
    with bench.start_daemon("--devices", "none") as daemon:
        give_text_ids(daemon, daemon.create("numbered", generate=recipe.request()), reference)
        return tail_beside_betweenness(daemon, reference, "cpu")
