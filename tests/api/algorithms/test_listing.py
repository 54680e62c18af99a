"""Simple paths and cycles, held to NetworkX."""

import itertools
import os
import random

import networkx as nx
import pytest

from .paths import followed, paths_of
from .subject import edge_list
from .twins import random_twin

ROUNDS = int(os.environ.get("SPARSED_TEST_LISTINGS", "6"))
ALL = 10**6


def shortest_first(paths):
    return sorted(map(tuple, paths), key=lambda path: (len(path), path))


def cycles_in(twin, max_length, source=None):
    turned = []
    for cycle in nx.simple_cycles(twin, max_length):
        if source is None or source in cycle:
            start = cycle.index(min(cycle) if source is None else source)
            first, *rest = cycle[start:] + cycle[:start]
            turned.append([first, *(rest if twin.is_directed() else min(rest, rest[::-1]))])
    return shortest_first(turned)


def check_paths(graph, twin, source, target, max_count, direction="out", **bound):
    edges = followed(twin, direction)
    wanted = shortest_first(nx.all_simple_paths(edges, source, target, bound.get("max_length")))
    result = graph.result(
        "paths", source=source, target=target, max_count=max_count, direction=direction, **bound
    )
    assert paths_of(result) == wanted[:max_count]
    assert result["complete"] == (len(wanted) <= max_count)


def check_cycles(graph, twin, max_length, max_count, **source):
    wanted = cycles_in(twin, max_length, **source)
    result = graph.result("cycles", max_length=max_length, max_count=max_count, **source)
    listed = paths_of(result)
    assert result["complete"] == (len(wanted) <= max_count)
    assert listed == shortest_first(set(listed) & set(wanted))
    assert list(map(len, listed)) == list(map(len, wanted[:max_count]))


def test_paths(graph, twin):
    generator = random.Random(1)
    for direction, _ in itertools.product(["out", "in", "both"], range(min(len(twin), 2))):
        source = generator.choice(list(twin))
        near = nx.single_source_shortest_path(followed(twin, direction), source, 3)
        check_paths(graph, twin, source, list(near)[-1], ALL, direction, max_length=4)


def test_cycles(graph, twin):
    check_cycles(graph, twin, 4, ALL)
    check_cycles(graph, twin, 5, 7)
    for source in list(twin)[:2]:
        check_cycles(graph, twin, 4, ALL, source=source)


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_any_bounds_on_sparse_graphs(graph, seed):
    """Long ways round and dead ends are what the search's barriers could get wrong."""
    generator = random.Random(seed)
    directed = seed % 2 == 0
    twin = graph.mirror(random_twin(seed, 36, 2.2 if directed else 1.25, directed=directed))
    island = sorted(max(nx.connected_components(twin.to_undirected()), key=len))
    for _ in range(4):
        source, target = generator.sample(island, 2)
        count = generator.choice([0, 1, 5, 30, ALL, ALL])
        check_paths(graph, twin, source, target, count)
        check_paths(graph, twin, source, target, count, max_length=generator.randrange(13))
        check_cycles(graph, twin, generator.randint(5, 8), count, source=source)
    check_cycles(graph, twin, 8, ALL)
    check_cycles(graph, twin, 7, generator.randrange(20))


def test_the_shortest_are_kept_among_very_many_lengths(graph):
    fan = nx.DiGraph([(i, i + 1) for i in range(60)] + [(i, 99) for i in range(61)])
    graph.mirror(fan)
    for count in (20, 37, 61):
        check_paths(graph, fan, 0, 99, count)


@pytest.mark.kernels
def test_a_mutual_pair_is_a_cycle_only_if_directed(graph):
    graph.create(edges=[[1, 2], [2, 1], [3, 3]], directed=True)
    assert paths_of(graph.result("cycles")) == [(3,), (1, 2)]
    graph.create(edges=[[1, 2], [3, 3]], directed=False)
    assert paths_of(graph.result("cycles")) == [(3,)]


def test_a_dense_dead_end_is_not_searched(graph):
    """Every way out of the clique leads to a vertex that the path has already used."""
    clique = list(itertools.permutations(range(10, 50), 2))
    graph.create(edges=[(0, 1), (1, 2), (2, 3), (2, 10), (11, 1), *clique], directed=True)
    result = graph.result("paths", source=0, target=3, timeout=20)
    assert (paths_of(result), result["complete"]) == ([(0, 1, 2, 3)], True)


def test_long_paths_stop_at_a_bound_on_their_ids(graph):
    diamonds = [
        (4 * i + a, 4 * i + b) for i in range(15) for a, b in [(0, 1), (0, 2), (1, 4), (2, 4)]
    ]
    graph.load(edge_list(diamonds + [(i, i + 1) for i in range(60, 2060)]), directed=True)
    result = graph.result("paths", source=0, target=2060, limit=0)
    assert (result["paths"], result["complete"]) == (2**24 // 2031, False)


def test_awkward_shapes(graph, shape):
    edges = shape(900)
    graph.load(edge_list(edges), directed=False)
    twin = nx.Graph(edges.tolist())
    result = graph.result("cycles", max_length=3, limit=0)
    assert result["paths"] == sum(nx.triangles(twin).values()) // 3
    source, target = edges[0].tolist()[0], edges[-1].tolist()[1]
    listed = paths_of(graph.result("paths", source=source, target=target, max_count=2))
    assert all(nx.is_simple_path(twin, path) for path in listed)
    assert bool(listed) == nx.has_path(twin, source, target)
    assert not listed or len(listed[0]) == len(nx.shortest_path(twin, source, target))


@pytest.mark.parametrize("seed", range(ROUNDS // 3))
def test_around_huge_hubs(graph, seed):
    """Each pass leaves out the vertices that are near both ends only through one hub."""
    generator = random.Random(seed)
    twin = nx.gnm_random_graph(700, 900, seed, directed=seed % 2 == 0)
    for hub in (0, 1):
        spokes = generator.sample(range(700), 400)
        twin.add_edges_from((hub, end) for end in spokes)
        twin.add_edges_from((start, hub) for start in spokes[::3])
    graph.mirror(twin)
    source, target = [spoke for spoke in spokes[::3] if spoke > 1][:2]
    for count in (20, ALL):
        check_paths(graph, twin, source, target, count, max_length=4)
    lasts = [last for last in twin if twin.has_edge(last, source)]
    around = nx.all_simple_paths(twin, source, lasts, 3)
    wanted = shortest_first(path for path in around if twin.is_directed() or path[1] < path[-1])
    assert paths_of(graph.result("cycles", source=source, max_length=4)) == wanted
