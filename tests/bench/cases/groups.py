"""Communities, subgraphs, degrees and layouts: on the GPU, and on the CPU against igraph."""

from functools import partial

import numpy as np

from tests.api.algorithms.planted import planted, share_nearest_to_own

from ..against_igraph import FILE, igraph_case, race
from ..graphs import KRON20, KRON22
from ..rows import Case
from .algorithms import job_on

LAYOUT_VERTICES = 100_000


def cases(bench):
    yield from gpu_cases(bench) if bench.devices else ()
    for measure in (degree, subgraph, modularity, leiden, louvain):
        yield igraph_case(bench, measure.__name__, measure)


def gpu_cases(bench):
    def case(name, most_ms, measure, *arguments):
        return Case(f"algorithms/{name}", partial(measure, bench, *arguments), {"at_most": most_ms})

    scale, vertices = 22 - bench.shrink, LAYOUT_VERTICES >> bench.shrink
    small, large = bench.sized(KRON20), bench.sized(KRON22)
    yield case(f"leiden/planted{scale}", 150, leiden_on_planted, scale)
    yield case(f"leiden/{small}", 60, leiden_on_kronecker, small)
    yield case(f"subgraph/{large}", 3, tenth_of, large)
    yield case(f"layout/planted-{vertices}", 1000, layout, vertices)


def planted_graph(bench, vertices):
    """Its description, and each vertex's group."""
    edges, groups = planted(vertices)
    path = bench.scratch / "planted.npy"
    np.save(path, edges.ravel().view([("row", edges.dtype), ("col", edges.dtype)]))
    graph = bench.upload(f"planted-{vertices}-{bench.serial()}", path, "directed=false")
    path.unlink()
    assert graph["rows"] == vertices
    return graph, groups


def timed_leiden(bench, graph, least_modularity):
    job = job_on(graph, op="leiden")
    row, record = bench.time(job, graph, "its least modularity", warm_ups=2)
    found = row.details["modularity"] = record["result"]["modularity"]
    assert bench.shrink or found >= least_modularity, f"the modularity is only {found}"
    return row


def leiden_on_planted(bench, scale):
    graph, _ = planted_graph(bench, 2**scale)
    row = timed_leiden(bench, graph, 0.791)
    bench.daemon.http.delete(f"/v1/graphs/{graph['name']}").raise_for_status()
    return row


def leiden_on_kronecker(bench, recipe):
    return timed_leiden(bench, bench.graph(recipe), 0.073)


def a_tenth(bench, graph):
    """A tenth of the vertices at random: as an operand, and as positions."""
    draws = np.random.default_rng(1).random(graph["rows"], np.float32)
    name = bench.put_vector(f"{graph['name']}-draws", graph, draws - np.float32(0.1))
    return {"vector": name, "select": {"lt": 0}}, np.flatnonzero(draws < np.float32(0.1))


def tenth_of(bench, recipe):
    graph = bench.graph(recipe)
    job = job_on(graph, op="subgraph", members=a_tenth(bench, graph)[0])
    row, record = bench.time(job, graph, "the CPU back end")
    bench.check_on_cpu(job, record)
    return row


def layout(bench, vertices):
    graph, groups = planted_graph(bench, vertices)
    row, record = bench.time(job_on(graph, op="layout"), graph, "the planted groups", warm_ups=1)
    positions = bench.download(f"/v1/jobs/{record['id']}/result", "&dense=true")
    share = row.details["nearest_to_own"] = share_nearest_to_own(positions, groups)
    assert share >= 0.9, f"only {share:.1%} are nearest to one of their own group"
    return row


def degree(bench):
    row, record, wanted = race(bench, lambda peer: peer.degree(), op="degree")
    assert bench.vector_of(record).tolist() == wanted
    return row


def subgraph(bench):
    members, positions = a_tenth(bench, bench.real_graph(FILE))
    listed = positions.tolist()
    row, record, wanted = race(
        bench, lambda peer: peer.induced_subgraph(listed), op="subgraph", members=members
    )
    assert record["result"]["members"] == wanted.vcount()
    assert record["result"]["count"] == 2 * wanted.ecount()
    return row


def modularity(bench):
    graph = bench.real_graph(FILE)
    labels = np.arange(graph["rows"]) // 1000
    name, listed = bench.put_vector(f"{graph['name']}-labels", graph, labels), labels.tolist()
    row, record, wanted = race(
        bench, lambda peer: peer.modularity(listed), op="modularity", labels=name
    )
    assert abs(record["result"]["value"] - wanted) < 1e-12
    return row


def communities(bench, peer, **fields):
    row, record, theirs = race(bench, peer, op="leiden", **fields)
    found = record["result"]["modularity"]
    membership = np.unique(bench.vector_of(record), return_inverse=True)[1]
    assert abs(found - theirs.graph.modularity(membership.tolist())) < 1e-12
    row.details |= {"modularity": found, "igraph_modularity": theirs.modularity}
    return row


def leiden(bench):
    return communities(bench, lambda peer: peer.community_leiden("modularity"))


def louvain(bench):
    return communities(bench, lambda peer: peer.community_multilevel(), refine=False)
