"""Degrees and subgraphs, held to NetworkX."""

import networkx as nx
import pytest
from harness import answer

from .subject import edge_list, keyed

WAYS = {"out": nx.DiGraph, "in": lambda twin: nx.DiGraph(twin).reverse(), "both": nx.Graph}


def entries_of(twin):
    return {(u, v): weight for u, v, weight in twin.to_directed().edges(data="weight")}


def described(graph, name):
    return answer(graph.daemon.http.get(f"/v1/graphs/{name}"), 200)


def test_degree(graph, twin):
    views = dict.fromkeys(WAYS, twin.degree)
    if twin.is_directed():
        views |= {"out": twin.out_degree, "in": twin.in_degree}
    assert graph.values("degree") == dict(twin.degree)
    for direction, view in views.items():
        assert graph.values("degree", direction=direction) == dict(view)
        weighted = graph.values("degree", direction=direction, weighted=True)
        assert weighted == dict(view(weight="weight"))


def test_mutual_edges_have_twice_the_ends_of_an_undirected_one(graph):
    edges = "1 2\n2 1\n2 2\n"
    assert graph.load(edges, directed=True).values("degree") == {1: 2, 2: 4}
    assert graph.load(edges, directed=False).values("degree") == {1: 1, 2: 3}


def test_a_weighted_degree_does_not_wrap(graph):
    graph.load(f"1 2 {2**31 - 1}\n1 3 {2**31 - 1}\n3 2 -5\n", type="int32")
    assert graph.values("degree", weighted=True) == {1: 2**32 - 2, 2: 2**31 - 6, 3: 2**31 - 6}
    graph.load(f"1 2 {2**62 + 1}\n3 1 {2**62}\n")
    assert graph.values("degree", weighted=True, direction="out")[1] == 2**62 + 1
    assert "int64" in graph.refusal("degree", weighted=True)


def test_members_induce_a_graph(graph, twin):
    part = f"{graph.name}-part"
    for members in (list(twin)[::5], list(twin)[::-2], list(twin), []):
        wanted = twin.subgraph(members)
        result = graph.result("subgraph", members=members, store=part, replace=True)
        assert (keyed(result), result["members"]) == (entries_of(wanted), len(members))
        stored = described(graph, part)
        assert (stored["rows"], stored["edges"]) == (len(members), wanted.number_of_edges())
        assert stored["directed"] == twin.is_directed()
        assert keyed(graph.run(op="degree", graph=part)["result"]) == dict(wanted.degree)


def test_a_neighbourhood(graph, twin):
    sources = list(twin)[:3]
    for direction, follow in WAYS.items() if sources else ():
        followed = follow(twin)
        for radius in (0, 2, 10**12):
            near = set().union(*(nx.ego_graph(followed, source, radius) for source in sources))
            result = graph.result("subgraph", sources=sources, radius=radius, direction=direction)
            assert keyed(result) == entries_of(twin.subgraph(near))
            assert result["members"] == len(near)
        ego = twin.subgraph(nx.ego_graph(followed, sources[-1]))
        assert graph.values("subgraph", source=sources[-1], direction=direction) == entries_of(ego)


@pytest.mark.kernels
@pytest.mark.parametrize("ids", [[1, 2, 3, 8, 9], list("abcxy")])
def test_a_label_chooses_its_group(graph, ids):
    a, b, c, x, y = ids
    labels = f"{graph.name}-labels"
    graph.create(edges=[[a, b, 2], [c, b, 3], [x, y, 4]]).job("components", store=labels)
    members = {"vector": labels, "select": {"eq": a}}
    assert graph.values("subgraph", members=members) == {(a, b): 2, (c, b): 3}
    assert graph.values("subgraph", members=[c], radius=1) == {(c, b): 3}


def test_members_that_the_graph_lacks(graph):
    graph.load("1 2\n2 3\n")
    for field in ("members", "sources"):
        assert field in graph.refusal("subgraph", **{field: [2, 3, 7]})
        assert list(graph.values("subgraph", missing="skip", **{field: [2, 3, 7]})) == [(2, 3)]
    assert "7" in graph.refusal("subgraph", source=7, missing="skip")
    assert "one of" in graph.refusal("subgraph")
    assert "one of" in graph.refusal("subgraph", members=[1], source=1)


def test_a_subgraph_remembers_that_weights_were_left_out(graph):
    graph.load("from,to,km,toll\na,b,5,1\nb,c,7,2\n")
    assert "weight=" in graph.refusal("sssp", source="a")
    graph.job("subgraph", source="a", store=graph.name, replace=True)
    assert "weight=" in graph.refusal("sssp", source="a")


def test_a_neighbourhood_of_any_shape(graph, shape):
    edges = shape(400).tolist()
    graph.load(edge_list(edges), directed=False)
    wanted = nx.node_connected_component(nx.Graph(edges), 0)
    assert graph.result("subgraph", source=0, radius=10**6, limit=0)["members"] == len(wanted)


def test_complex_weights_stay(graph):
    weight = {"re": 1, "im": 2}
    graph.create(edges=[(1, 2, weight), (2, 3, {"re": 3, "im": 4})], type="fc64")
    assert graph.values("subgraph", members=[1, 2]) == {(1, 2): weight}
    reverse = {"graph": graph.name, "transpose": True}
    assert graph.values("subgraph", graph=reverse, members=[1, 2]) == {(2, 1): weight}
