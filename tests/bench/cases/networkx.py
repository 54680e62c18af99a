"""The algorithms on the CPU, against NetworkX on email-Enron."""

import collections
from functools import partial

import networkx as nx
import numpy as np

from ..bench import assert_close, stopwatch
from ..graphs import Recipe
from ..rows import Case, speedup

FILE = "email-Enron.txt.gz"  # Its ids count from 0, so they are the matrix's indices.
SAMPLES = 16
TRUSS = 4


def propagate_labels(graph):
    """Graphalytics' definition, which NetworkX's own functions do not follow."""
    labels = {vertex: vertex for vertex in graph}
    for _ in range(10):
        votes = {vertex: collections.Counter(map(labels.get, graph[vertex])) for vertex in graph}
        labels = {
            vertex: min(counts, key=lambda label, counts=counts: (-counts[label], label))
            for vertex, counts in votes.items()
        }
    return labels


def label_components(graph):
    parts = ((part, min(part)) for part in nx.connected_components(graph))
    return {vertex: label for part, label in parts for vertex in part}


BY_VERTEX = {
    "triangles": ({"per_vertex": True}, nx.triangles),
    "clustering": ({}, nx.clustering),
    "core": ({}, nx.core_number),
    "pagerank": ({}, lambda graph: nx.pagerank(graph, max_iter=200, tol=1e-9 / len(graph))),
    "bfs": ({"source": 0}, partial(nx.single_source_shortest_path_length, source=0)),
    "sssp": ({"source": 0}, partial(nx.single_source_dijkstra_path_length, source=0)),
    "components": ({}, label_components),
    "label_propagation": ({}, propagate_labels),
}


def cases(bench):
    measures = {op: partial(by_vertex, op=op) for op in BY_VERTEX}
    measures |= {"ktruss": ktruss, "jaccard": jaccard, "betweenness": betweenness}
    for op, measure in measures.items():
        yield Case(f"networkx/{op}", partial(measure, bench), speedup("NetworkX", 20))


def race(bench, peer, **fields):
    """The row, the job's record and NetworkX's answer."""
    graph = bench.real_graph(FILE)
    theirs = bench.once("networkx", lambda: nx.from_scipy_sparse_array(bench.host_matrix(graph)))
    row, record = bench.time({"graph": graph["name"], "device": "cpu", **fields}, graph, "NetworkX")
    row.peers["NetworkX"], wanted = stopwatch(lambda: peer(theirs))
    return row, record, wanted


def by_vertex(bench, op):
    fields, peer = BY_VERTEX[op]
    row, record, wanted = race(bench, peer, op=op, **fields)
    assert record["result"]["count"] == len(wanted)
    got = bench.vector_of(record)[list(wanted)]
    np.testing.assert_allclose(got, list(wanted.values()), rtol=1e-4 if op == "pagerank" else 1e-9)
    return row


def entries_of(bench, record):
    return {
        (u, v): value for u, v, value in bench.download(f"/v1/jobs/{record['id']}/result").tolist()
    }


def ktruss(bench):
    row, record, wanted = race(bench, partial(nx.k_truss, k=TRUSS), op="ktruss", k=TRUSS)
    assert set(entries_of(bench, record)) == set(wanted.to_directed(as_view=True).edges)
    return row


def jaccard(bench):
    row, record, wanted = race(
        bench, lambda graph: list(nx.jaccard_coefficient(graph, graph.edges)), op="jaccard"
    )
    entries = entries_of(bench, record)
    got = [entries.get((u, v), 0.0) for u, v, _ in wanted]
    assert_close(np.array(got), np.array([value for _, _, value in wanted]))
    return row


def betweenness(bench):
    """The two draw different samples, so the check is of the exact answer on a small graph."""
    sampled = partial(nx.betweenness_centrality, k=SAMPLES, seed=1)
    row, _, _ = race(bench, sampled, op="betweenness", samples=SAMPLES, seed=1)
    small = bench.graph(Recipe("kronecker", 7))
    exact = nx.betweenness_centrality(nx.from_scipy_sparse_array(bench.host_matrix(small)))
    record = bench.run({"op": "betweenness", "graph": small["name"], "device": "cpu"})
    assert_close(bench.vector_of(record), np.array(list(exact.values())))
    row.checked = "NetworkX, exactly, on kron7"
    return row
