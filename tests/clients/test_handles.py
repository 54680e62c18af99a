"""From one call of the Python client to the next: previews, added edges and stored results."""

import pandas as pd
import polars as pl
import pytest
import scipy.sparse

EDGES = {"source": [1, 2], "target": [2, 3], "weight": [5, 7]}


@pytest.mark.parametrize(
    "source", [b"source,target,weight\n1,2,5\n2,3,7\n", pd.DataFrame(EDGES), pl.DataFrame(EDGES)]
)
def test_a_preview_changes_nothing(client, source):
    graph = client.from_edges("g", [(8, 9, 1)])
    for preview in client.load("new", source, preview=True), graph.add_edges(source, preview=True):
        assert preview.columns == list(EDGES) and preview.edges == [(1, 2, 5), (2, 3, 7)]
    assert [(each.name, each.description["version"]) for each in client.graphs()] == [("g", 1)]
    assert graph.shape == (2, 2)


def test_add_edges_takes_what_a_load_takes(client):
    graph = client.load("g", scipy.sparse.csr_array([[0, 1.0], [0, 0]]))
    graph.add_edges(scipy.sparse.csr_array([[0, 0], [2.0, 0]]))
    graph.add_edges([(0, 1, 2)], duplicates="sum").add_edges(zip([1], [1], [4], strict=True))
    graph.add_edges(pd.DataFrame([(0.0, 0.0, 5)]).astype({2: "int32"}))
    assert graph.entries().to_scipy().toarray().tolist() == [[5, 3], [2, 4]]
    with pytest.raises(TypeError, match="reset_index"):
        graph.add_edges(pd.DataFrame(EDGES).groupby(["source", "target"]).weight.sum())


@pytest.mark.parametrize(
    ("first", "added", "bipartite", "expected"),
    [
        (("a", "b"), (1, 2), False, ("1", "2")),
        (("a", "b"), ("01", "2"), False, ("01", "2")),
        (("a", 1), ("b", 2), True, ("b", 2)),
        (("a", 1), ("7", 2), True, ("7", 2)),
    ],
)
def test_a_frames_edges_take_the_graphs_kind_of_ids(client, first, added, bipartite, expected):
    ends = ["source", "target"]
    graph = client.load("g", pd.DataFrame([first], columns=ends), bipartite=bipartite)
    graph.add_edges(pd.DataFrame([added], columns=ends))
    assert graph.entries().to_dict().keys() == {first, expected}
    graph.add_edges(graph.entries().to_pandas())
    assert graph.description["edges"] == 2


def test_a_stored_result_gives_its_handle(client, friends):
    table = client.load_table("t", friends)
    graph = table.project("source", "target", directed=False, store="g").stored
    degrees = graph.degree(store="degrees").stored
    assert graph.spmv(degrees, vertices=["eve"]).to_dict() == {"eve": 3}
    assert [vector.name for vector in client.vectors()] == ["degrees"]
    with pytest.raises(AttributeError, match="store="):
        _ = graph.degree().stored
    with pytest.raises(TypeError, match="`where` is text"):
        table.project("source", "target", where=lambda row: row)


def test_paths_of_text_ids_need_not_be_kept(client):
    graph = client.from_edges("g", [("a", "b")])
    assert graph.paths("a", "b", keep=False).to_paths()[0].tolist() == ["a", "b"]
    assert graph.random_walks(["a"], length=1, keep=False).to_numpy().tolist() == [["a", "b"]]
    assert client.jobs() == []


def test_labels_that_are_texts_are_operands(client):
    graph = client.from_edges("g", [("a", "b"), ("c", "d")], directed=False)
    assert graph.modularity(graph.leiden()).value == 0.5
    assert graph.modularity({"a": "red", "b": "blue", "c": "red", "d": "blue"}).value == -0.5
    some = graph.components(vertices=["a", "b"])
    assert graph.subgraph(some).to_dict().keys() == {("a", "b"), ("b", "a")}
    assert graph.spmv(1, mask=some).to_dict() == {"a": 1, "b": 1}
    with pytest.raises(TypeError, match="must be numbers"):
        graph.spmv(some)
