"""Centrality and similarity: their targets on the GPU, and the CPU against igraph."""

import math
from functools import partial

import numpy as np

from ..against_igraph import FILE, igraph_case, race
from ..bench import assert_close
from ..graphs import KRON20, KRON22
from ..rows import Case, Row
from .algorithms import job_on, large_component_sources

RANKS_KEPT = 20
SIMILAR_KEPT = 10
EPSILON = 1e-5
CHECKED_ROWS = 4
PEER_SOURCES = 64


def cases(bench):
    if bench.devices:
        kron = bench.sized(KRON22)
        for variant, measure, rate in [("256-sources", iterated, 400), ("epsilon", pushed, 5000)]:
            name = f"algorithms/pagerank/{kron}/{variant}"
            yield Case(name, partial(measure, bench, kron), {"at_least": rate})
        kron = bench.sized(KRON20)
        name = f"algorithms/similarity/{kron}/best-{SIMILAR_KEPT}"
        yield Case(name, partial(most_similar, bench, kron), {"at_most": 2500})

    for name, measure in {
        "eigenvector": eigenvector,
        "hits": hits,
        "pagerank-sources": personalised,
        "similarity-pairs": similar_pairs,
        "similarity-sources": similar_to_sources,
        "closeness": partial(closeness, weighted=False),
        "closeness-weighted": partial(closeness, weighted=True),
        "betweenness-weighted": partial(betweenness, edges=False),
        "betweenness-edges": partial(betweenness, edges=True),
    }.items():
        yield igraph_case(bench, name, measure)


def entries_of(bench, record):
    return np.array(bench.download(f"/v1/jobs/{record['id']}/result"))


def sources_a_second(bench, recipe, count, checked, **fields):
    """The row, and for a few of its sources the entries that were kept."""
    graph = bench.graph(recipe)
    sources, _ = large_component_sources(bench, recipe, max(count >> bench.shrink, CHECKED_ROWS))
    job = job_on(graph, op="pagerank", sources=sources, type="fp32", **fields)
    row, record = bench.time(job | {"keep_per_row": RANKS_KEPT}, graph, checked, warm_ups=1)
    row.samples, row.unit = [len(set(sources)) * 1e3 / ms for ms in row.samples], "sources a second"
    kept = entries_of(bench, record)
    some = sources[:: len(sources) // CHECKED_ROWS]
    return row, {source: kept[kept["row"] == source] for source in some}


def ranks_from(bench, recipe, source):
    favourite = {"ids": [source], "values": [1]}
    job = job_on(bench.graph(recipe), op="pagerank", personalization=favourite)
    return np.array(bench.vector_of(bench.run(job)))


def iterated(bench, recipe):
    row, rows = sources_a_second(
        bench, recipe, 256, "the CPU back end, on some rows", iterations=20
    )
    fields = {"sources": list(rows), "iterations": 20, "keep_per_row": RANKS_KEPT, "device": "cpu"}
    wanted = entries_of(bench, bench.run(job_on(bench.graph(recipe), op="pagerank", **fields)))
    for source, kept in rows.items():
        exact = wanted["value"][wanted["row"] == source]
        assert_close(np.sort(kept["value"]), np.sort(exact))
    return row


def pushed(bench, recipe):
    row, rows = sources_a_second(bench, recipe, 10_000, "its bound, on some rows", epsilon=EPSILON)
    degrees = {"op": "spmv", "a": bench.graph(recipe)["name"], "x": 1, "device": "gpu"}
    bounds = EPSILON * bench.vector_of(bench.run(degrees))
    for source, kept in rows.items():
        lacking = ranks_from(bench, recipe, source)[kept["col"] - 1] - kept["value"]
        assert source in kept["col"]
        assert np.all((lacking > -1e-7) & (lacking <= bounds[kept["col"] - 1] + 1e-7))
    return row


def most_similar(bench, recipe):
    """On a daemon that may use 4 GiB of the card."""
    with bench.start_daemon("--devices", "0", "--memory", "device", "--gpu-memory", "4G") as daemon:
        job = job_on(daemon.create("a", generate=recipe.request()), op="similarity")
        records = [daemon.job(keep_per_row=SIMILAR_KEPT, limit=0, **job) for _ in range(2)]
        path = bench.scratch / "best.npy"
        bench.curl(f"{daemon.url}/v1/jobs/{records[-1]['id']}/result?format=npy", "-o", path)

    kept = np.load(path)
    matrix = bench.host_matrix(bench.graph(recipe))
    sizes = np.diff(matrix.indptr)
    some = np.random.default_rng(1).choice(np.flatnonzero(sizes), 10 * CHECKED_ROWS)
    for vertex in [sizes.argmax(), *some]:
        shared = (matrix[[vertex]] @ matrix).toarray()[0].astype(np.float64)
        shared[vertex] = 0
        scores = shared / (sizes[vertex] + sizes - shared)
        best = np.sort(np.argsort(-scores, kind="stable")[: min(SIMILAR_KEPT, np.sum(shared > 0))])
        got = kept[kept["row"] == vertex + 1]
        assert_close(got["col"] - 1, best)
        assert_close(got["value"], scores[best])
    details = {"kernel": records[-1]["placement"]["kernel"]}
    return Row([records[-1]["timing_ms"]["compute"]], "SciPy, on some rows", details=details)


def assert_same_direction(got, wanted):
    np.testing.assert_allclose(got / got.max(), np.array(wanted) / max(wanted), atol=1e-7)


def eigenvector(bench):
    row, record, wanted = race(
        bench, lambda graph: graph.eigenvector_centrality(), op="eigenvector"
    )
    assert_same_direction(bench.vector_of(record), wanted)
    return row


def hits(bench):
    """On an undirected graph igraph takes the eigenvector, which is half the work."""
    row, record, wanted = race(bench, lambda graph: graph.authority_score(), op="hits")
    assert_same_direction(bench.vector_of(record), wanted)
    return row


def spread_sources(bench, count):
    return np.linspace(0, bench.real_graph(FILE)["rows"] - 1, count, dtype=int).tolist()


def check_rows(bench, record, sources, wanted, **tolerance):
    entries = entries_of(bench, record)
    got = np.zeros_like(wanted)
    got[np.searchsorted(sources, entries["row"]), entries["col"]] = entries["value"]
    np.testing.assert_allclose(got, wanted, **tolerance)


def personalised(bench):
    sources = spread_sources(bench, PEER_SOURCES // 2)

    def one_by_one(graph):
        return [graph.personalized_pagerank(reset_vertices=source) for source in sources]

    row, record, wanted = race(bench, one_by_one, op="pagerank", sources=sources)
    check_rows(bench, record, sources, np.array(wanted), atol=1e-8)
    return row


def similar_pairs(bench):
    entries = bench.host_matrix(bench.real_graph(FILE)).tocoo()
    pairs = np.column_stack([entries.row, entries.col])[entries.row < entries.col].tolist()
    row, record, wanted = race(
        bench,
        lambda graph: graph.similarity_jaccard(pairs=pairs, loops=False),
        op="similarity",
        pairs=pairs,
    )
    assert_close(entries_of(bench, record)["value"], np.array([score for score in wanted if score]))
    return row


def similar_to_sources(bench):
    sources = spread_sources(bench, PEER_SOURCES)
    row, record, wanted = race(
        bench,
        lambda graph: graph.similarity_inverse_log_weighted(sources),
        op="similarity",
        metric="adamic_adar",
        sources=sources,
    )
    check_rows(bench, record, sources, np.array(wanted))
    return row


def weighted_enron(bench):
    """With whole weights from 1 to 16, the same in both directions."""

    def load():
        entries = bench.host_matrix(bench.real_graph(FILE)).tocoo()
        edges = np.column_stack([entries.row, entries.col])[entries.row < entries.col]
        weights = np.random.default_rng(1).integers(1, 17, len(edges))
        listed = np.column_stack([edges, weights]).tolist()
        return bench.daemon.create("weighted-enron", edges=listed, directed=False)

    return bench.once("weighted-enron", load)


def pivots(vertices, count):
    """The sources that `samples` takes with the seed 0, so that igraph can be given the same."""

    def scramble(number):
        number = (number + 0x9E3779B97F4A7C15) % 2**64
        for shift, factor in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)]:
            number = (number ^ number >> shift) * factor % 2**64
        return number ^ number >> 31

    order = list(range(vertices))
    for i in range(count):
        other = i + scramble(scramble(0) + i) % (vertices - i)
        order[i], order[other] = order[other], order[i]
    return order[:count]


def closeness(bench, weighted):
    """igraph searches from the same sources, but keeps each one's sum in place of each vertex's.
    In an undirected graph the totals are equal."""
    graph = weighted_enron(bench) if weighted else bench.real_graph(FILE)
    vertices = graph["rows"]
    sources = pivots(vertices, PEER_SOURCES if weighted else 4 * PEER_SOURCES)
    weights = "weight" if weighted else None
    row, record, wanted = race(
        bench,
        lambda theirs: theirs.harmonic_centrality(sources, weights=weights, normalized=False),
        graph,
        op="closeness",
        harmonic=True,
        weighted=weighted,
        samples=len(sources),
    )
    others = len(sources) - np.isin(np.arange(vertices), sources)
    assert math.isclose(bench.vector_of(record) @ others / (vertices - 1), sum(wanted))
    return row


def betweenness(bench, edges):
    graph = bench.real_graph(FILE) if edges else weighted_enron(bench)
    vertices = graph["rows"]
    sources = pivots(vertices, PEER_SOURCES)

    def peer(theirs):
        if edges:
            return theirs.edge_betweenness(sources=sources)
        return theirs.betweenness(sources=sources, weights="weight")

    fields = {"edges": edges, "weighted": not edges, "normalized": False, "samples": len(sources)}
    row, record, wanted = race(bench, peer, graph, op="betweenness", **fields)
    if edges:
        entries = entries_of(bench, record)
        got = entries["value"][entries["row"] <= entries["col"]] * len(sources) / vertices
    else:
        others = len(sources) - np.isin(np.arange(vertices), sources)
        got = bench.vector_of(record) * others / (vertices - 1)
    assert_close(got, np.array(wanted))
    return row
