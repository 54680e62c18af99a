"""Walks, samples, forests, paths and cycles: on the GPU, and on the CPU against igraph."""

from functools import partial

import numpy as np

from ..against_igraph import FILE, igraph_case, race
from ..graphs import KRON22
from ..rows import Case
from .algorithms import job_on, large_component_sources

# It keeps one direction of each edge, as good as at random.
ONE_WAY = {"expr": "(i < j) == ((i * j + i + j) % 7919 % 2 == 0)"}
WALK_STEPS = 80
ALL = 10**7


def cases(bench):
    yield from gpu_cases(bench) if bench.devices else ()
    on_cpu = [strong_components, spanning_forest, topological, negative_sssp]
    for measure in [*on_cpu, random_walks, cycles, paths]:
        yield igraph_case(bench, measure.__name__, measure)


def gpu_cases(bench):
    kron = bench.sized(KRON22)

    def case(name, most_ms, measure, **fields):
        return Case(
            f"algorithms/{name}/{kron}",
            partial(measure, bench, kron, **fields),
            {"at_most": most_ms},
        )

    yield case("strong_components", 4, strong_on_gpu)
    yield case("spanning_forest", 10, forest_on_gpu)
    yield case("uniform_walks", 10, from_sources, count=2**20, op="random_walks")
    yield case("node2vec_walks", 10, from_sources, count=2**16, op="random_walks", p=2, q=0.5)
    yield case("sample", 3, from_sources, count=2**16, op="sample", fanout=[25, 10])


def derived(bench, graph, suffix, op="copy", select=None, **fields):
    """The description of a graph that is made of another, once."""
    name = f"{graph['name']}-{suffix}"

    def make():
        operand = {"graph": graph["name"]} | ({"select": select} if select else {})
        bench.run({"op": op, "a": operand, "store": name, "device": "cpu", **fields})
        return bench.daemon.http.get(f"/v1/graphs/{name}").json()

    return bench.once(name, make)


def on_gpu(bench, graph, **fields):
    job = job_on(graph, **fields)
    row, record = bench.time(job, graph, "the CPU back end", warm_ups=2)
    bench.check_on_cpu(job, record)
    return row


def strong_on_gpu(bench, recipe):
    directed = derived(bench, bench.graph(recipe), "one-way", select=ONE_WAY)
    return on_gpu(bench, directed, op="components", strong=True)


def forest_on_gpu(bench, recipe):
    return on_gpu(bench, bench.graph(recipe.having("fp32")), op="spanning_forest")


def from_sources(bench, recipe, count, **fields):
    """They are in the largest component, so no walk ends early."""
    graph = bench.graph(recipe)
    sources, _ = large_component_sources(bench, recipe, count >> bench.shrink)
    return on_gpu(bench, graph, sources=sources, **fields)


def race_on(bench, graph, peer, **fields):
    row, record, wanted = race(bench, peer, graph, **fields)
    return row, record["result"], wanted


def strong_components(bench):
    graph = derived(bench, bench.real_graph(FILE), "one-way", select=ONE_WAY)
    row, result, parts = race_on(
        bench, graph, lambda g: g.connected_components("strong"), op="components", strong=True
    )
    assert (result["components"], result["largest"]) == (len(parts), max(parts.sizes()))
    return row


def spanning_forest(bench):
    weigh = {"op": "apply", "operator": {"expr": "(i * j + i + j) % 7919 + 1"}}
    graph = derived(bench, bench.real_graph(FILE), "weighted", **weigh)

    def peer(g):
        return sum(g.es[g.spanning_tree("weight", return_tree=False)]["weight"])

    row, result, weight = race_on(bench, graph, peer, op="spanning_forest")
    assert result["weight"] == weight
    return row


def topological(bench):
    graph = derived(bench, bench.real_graph(FILE), "acyclic", select="upper")
    row, record, order = race(bench, lambda g: g.topological_sorting(), graph, op="topological")
    levels, edges = bench.vector_of(record), bench.host_matrix(graph).tocoo()
    assert len(levels) == len(order) and np.all(levels[edges.row] < levels[edges.col])
    return row


def negative_sssp(bench):
    """Heights that are added to the weights make many negative, and cancel around any cycle."""
    weigh = {"op": "apply", "operator": {"expr": "(i + j) % 9 + 1 + i % 20 - j % 20"}}
    graph = derived(bench, bench.real_graph(FILE), "signed", **weigh)
    row, record, (wanted,) = race(
        bench, lambda g: g.distances(0, weights="weight"), graph, op="sssp", source=0, negative=True
    )
    assert np.array_equal(bench.vector_of(record, "inf"), wanted)
    return row


def random_walks(bench):
    def peer(g):
        return [g.random_walk(source, WALK_STEPS) for source in range(g.vcount())]

    row, result, walks = race_on(bench, None, peer, op="random_walks", length=WALK_STEPS)
    assert (result["paths"], result["count"]) == (len(walks), sum(map(len, walks)))
    return row


def cycles(bench):
    graph = derived(bench, bench.real_graph(FILE), "one-way", select=ONE_WAY)
    row, result, found = race_on(
        bench, graph, lambda g: g.simple_cycles(max=3), op="cycles", max_length=3, max_count=ALL
    )
    assert (result["paths"], result["complete"]) == (len(found), True)
    return row


def paths(bench):
    ends = {"source": 100, "target": 1000}

    def peer(g):
        return g.get_all_simple_paths(*ends.values(), maxlen=4)

    row, result, found = race_on(bench, None, peer, op="paths", max_length=4, max_count=ALL, **ends)
    assert (result["paths"], result["complete"]) == (len(found), True) and found
    return row
