"""Rows that time an operation on the CPU against igraph, on email-Enron."""

import importlib.util
from functools import partial

import numpy as np
import scipy.sparse

from .peers import time_peer
from .rows import Case, NotRun, speedup

FILE = "email-Enron.txt.gz"  # Its ids count from 0, so they are igraph's vertex numbers.


def igraph_case(bench, name, measure):
    """The row igraph/NAME, which `measure(bench)` makes with `race`."""
    return Case(f"igraph/{name}", partial(measure, bench), speedup("igraph", 1))


def race(bench, peer, graph=None, **fields):
    """The row, the job's record, and what `peer` returned for igraph's copy of the graph.

    `graph` describes a loaded graph to use in email-Enron's place.
    """
    if not importlib.util.find_spec("igraph"):
        raise NotRun("the peer is missing: igraph is not installed")
    graph = graph or bench.real_graph(FILE)
    theirs = bench.once(("igraph", graph["name"]), lambda: to_igraph(bench, graph))
    job = {"graph": graph["name"], "device": "cpu", **fields}
    row, record = bench.time(job, graph, "igraph", warm_ups=1)
    row.peers["igraph"], wanted = time_peer(lambda: peer(theirs))
    return row, record, wanted


def to_igraph(bench, graph):
    """Its vertices are in id order, and its weights, if it has any, are the attribute `weight`."""
    import igraph

    matrix = bench.host_matrix(graph)
    entries = matrix.tocoo() if graph["directed"] else scipy.sparse.triu(matrix)
    edges = np.column_stack([entries.row, entries.col])
    theirs = igraph.Graph(graph["rows"], edges, directed=graph["directed"])
    if not graph["iso"]:
        theirs.es["weight"] = entries.data.tolist()
    return theirs
