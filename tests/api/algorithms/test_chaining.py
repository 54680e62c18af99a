"""Results as the operands of later jobs, in the user's own ids."""

import itertools
import operator

import pytest
from harness import answer

from .subject import edge_list, keyed

BIG = 2**53 + 1
TRIANGLES_BY_ID = {"lower": operator.gt, "upper": operator.lt, "offdiag": operator.ne}


@pytest.fixture
def kept(graph):
    """A name to store a vector under."""
    name = f"{graph.name}.kept"
    yield name
    graph.daemon.http.delete(f"/v1/vectors/{name}")


def values(graph, /, **request):
    return keyed(graph.run(**request)["result"])


def refusal(graph, /, route="jobs", **request):
    return answer(graph.daemon.http.post(f"/v1/{route}", json=request), 422)["detail"]


@pytest.mark.parametrize("ids", [[1, 2, 3, 4], [-5, 20, 300, 4000], ["a", "b", "c", "d"]])
def test_a_triangle_is_chosen_by_id_where_the_sides_differ(graph, kept, ids):
    graph.load(edge_list(itertools.pairwise(ids)), directed=False, header=False)
    depths = graph.values("bfs", sources=ids[1:3], store=kept)
    for select, passes in TRIANGLES_BY_ID.items():
        wanted = {key: depth for key, depth in depths.items() if passes(*key)}
        a = {"graph": kept, "select": select}
        assert values(graph, op="copy", a=a) == wanted
        assert values(graph, op="copy", a=kept, mask=a | {"structural": True}) == wanted
        transposed = values(graph, op="spmv", a=a | {"transpose": True}, x=1, semiring="plus_pair")
        assert transposed == {v: [col for _, col in wanted].count(v) for _, v in wanted}


def test_a_graph_masks_the_rows_of_some_sources(graph, kept):
    name = graph.load("1 2\n2 3\n3 1\n3 4\n", directed=False).name
    graph.result("bfs", sources=[2], max_depth=1, store=kept)
    strangers = {"semiring": "plus_pair", "mask": {"graph": name, "complement": True}}
    assert values(graph, op="mxm", a=kept, b=name, **strangers) == {(2, 2): 2, (2, 4): 1}
    turned = {"graph": kept, "transpose": True}
    assert values(graph, op="mxm", a=name, b=turned, **strangers) == {(2, 2): 2, (4, 2): 1}
    graph.daemon.load(kept, "70 1\n70 2\n70 3\n70 4\n", bipartite=True, replace=True)
    assert "`mask` names 1" in refusal(graph, op="mxm", a=kept, b=name, **strangers)


def test_sources_are_strings_where_any_vertex_is(graph):
    result = graph.load(f"1 2\n2 {BIG}\n").result("bfs", sources=[2])
    assert keyed(result) == {("2", "2"): 0, ("2", str(BIG)): 1}


@pytest.mark.parametrize("ids", [["a", "b", "x", "y"], ["1", "2", str(BIG), str(BIG + 1)]])
def test_a_label_selects_its_component(graph, kept, ids):
    components = [ids[:2], ids[2:]]
    graph.load(edge_list(components), directed=False, header=False)
    graph.result("components", store=kept)
    assert list(values(graph, op="spmv", a=graph.name, x=1, mask=kept)) == ids
    for members in components:
        chosen = {"vector": kept, "select": {"eq": members[0]}}
        assert list(values(graph, op="copy", a=chosen)) == members
        assert list(values(graph, op="spmv", a=graph.name, x=1, mask=chosen)) == members


def test_text_labels_are_not_numbers(graph, kept):
    graph.load("a b\nx y\n", header=False).result("components", store=kept)
    for request in [
        {"op": "spmv", "a": graph.name, "x": kept},
        {"op": "ewise", "a": kept, "b": 1},
        {"op": "ewise", "a": 1, "b": kept, "mode": "union", "operator": "first"},
        {"op": "pagerank", "graph": graph.name, "personalization": kept},
        {"op": "copy", "a": {"vector": kept, "select": {"eq": 0}}},
    ]:
        assert "text ids" in refusal(graph, **request)
    assert values(graph, op="spmv", a=graph.name, x=kept, semiring="any_pair") == {"a": 1, "x": 1}
    assert values(graph, op="copy", a=kept, type="int64") == {"a": 0, "b": 0, "x": 2, "y": 2}


def test_what_is_made_of_arrays_is_an_array(graph, kept):
    graph.load("0 1\n1 2\n2 70\n")
    doubled = values(graph, op="ewise", a=[5, 6, 7, 8], b=2, store=kept, vertices=[0, 3])
    assert doubled == {0: 10, 3: 16}
    assert values(graph, op="spmv", a=graph.name, x=kept) == {0: 12, 1: 14, 2: 16}


def test_infinity_fills_in_the_unreached(graph, kept):
    graph.load("1 2 4\n3 1 1\n").result("sssp", source=1, store=kept)
    filled = values(graph, op="ewise", a=kept, b="Infinity", mode="union", operator="min")
    assert filled == {1: 0, 2: 4, 3: "Infinity"}


def test_users_and_items_with_equal_ids_stay_apart(graph, kept):
    name = graph.load("1 1\n1 2\n2 1\n", bipartite=True).name
    assert "same vertices" in graph.refusal("core")
    together = f"{name}.together"
    graph.run(op="mxm", a={"graph": name, "transpose": True}, b=name, store=together)
    assert values(graph, op="core", graph=together) == {1: 1, 2: 1}
    for request in [{"op": "copy"}, {"op": "ewise", "b": name}, {"op": "mxm", "b": together}]:
        graph.run(**request, a=name, store=kept, replace=True)
        assert "same vertices" in refusal(graph, op="core", graph=kept)


def test_choosing_among_triangles_counts_them_by_vertex(graph):
    graph.load("1 2\n2 3\n3 1\n3 4\n")
    assert graph.values("triangles", vertices=[4]) == {4: 0}
    assert graph.values("triangles", top=1) == {1: 1}


@pytest.mark.parametrize("route", ["jobs", "explain"])
def test_one_number_has_no_entries(graph, kept, route):
    total = {"op": "spmv", "a": graph.load("1 2\n").name, "x": 1, "reduce": "scalar"}
    assert "`mask`" in refusal(graph, route=route, **total, vertices=[1])
    assert "`reduce`" in refusal(graph, route=route, **total, store=kept)
    assert "`per_vertex`" in refusal(graph, route=route, **graph.request("triangles", store=kept))


def test_the_export_of_one_number_has_no_vertices(graph):
    job = graph.daemon.job(**graph.load("1 2\n2 3\n3 1\n").request("triangles"))
    url = f"/v1/jobs/{job['id']}/result"
    assert answer(graph.daemon.http.get(url), 200)["value"] == 1
    assert "single number" in answer(graph.daemon.http.get(f"{url}?vertices=1"), 422)["detail"]


def test_a_dictionary_is_not_a_vector(graph):
    assert "`ids` and `values`" in graph.load("1 2\n").refusal(
        "pagerank", 400, personalization={"1": 1}
    )
