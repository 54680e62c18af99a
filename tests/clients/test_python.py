"""The Python client, against a real daemon."""

import gzip
import io
import math
import tracemalloc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sparsed

DEGREES = {"ann": 2, "bob": 3, "cat": 3, "dan": 3, "eve": 1}
AWKWARD_IDS = ["007", "7", "NA", "Smith, J", 'say "hi"', "=1+1", "#tag", " pad ", "Zoë", "a\nb"]


@pytest.fixture
def graph(client, friends):
    return client.load("friends", friends, directed=False)


def test_a_file_loads_as_a_path_bytes_or_a_stream(client, friends):
    packed = friends.with_suffix(".gz")
    packed.write_bytes(gzip.compress(friends.read_bytes()))
    with gzip.open(packed) as unpacking:
        sources = [str(friends), packed, friends.read_bytes(), unpacking]
        for source in [*sources, io.StringIO(friends.read_text())]:
            loaded = client.load("g", source, directed=False, replace=True)
            assert loaded.spmv(1).to_dict() == DEGREES


def test_every_job_has_a_method(graph):
    oracle = nx.Graph(graph.entries().to_dict().keys())
    assert graph.triangles().value == 2
    assert graph.triangles(per_vertex=True).to_dict() == nx.triangles(oracle)
    assert graph.clustering().to_dict() == pytest.approx(nx.clustering(oracle))
    assert graph.ktruss(3)["edges"] == 5
    assert graph.jaccard([("ann", "dan")]).to_dict() == {("ann", "dan"): pytest.approx(2 / 3)}
    assert graph.core().to_dict() == nx.core_number(oracle)
    assert graph.pagerank(damping=0.5, personalization={"eve": 1}).to_dict() == pytest.approx(
        nx.pagerank(oracle, 0.5, {"eve": 1}, tol=1e-12)
    )
    assert graph.bfs("eve", max_depth=1).to_dict() == {"eve": 0, "dan": 1}
    assert graph.sssp("eve", target="cat")["path"] == ["eve", "dan", "cat"]
    assert graph.distance("eve", "cat")["path"] == ["eve", "dan", "cat"]
    assert graph.distance(pairs=[("eve", "cat")], direction="in").to_dict() == {("eve", "cat"): 2}
    assert set(graph.components().values) == {"ann"}
    assert list(graph.label_propagation(iterations=1).values) == ["bob", "ann", "ann", "bob", "dan"]
    assert graph.betweenness().to_dict() == pytest.approx(nx.betweenness_centrality(oracle))
    assert graph.mxm(graph.T, mask=graph, semiring="plus_pair", reduce="scalar").value == 12
    assert graph.copy(select="lower")["count"] == 6
    assert graph.ewise(graph.operand(select="upper"), mode="intersect")["count"] == 6


def test_a_selection_holds_in_every_view(graph, tmp_path):
    result = graph.spmv(1, top=2, order="asc")
    assert list(result.to_dict().items()) == [("eve", 1), ("ann", 2)]
    assert result.to_pandas().to_dict("list") == {"id": ["eve", "ann"], "value": [1, 2]}
    with pytest.raises(TypeError, match="ids and values"):
        result.to_numpy()
    result.save(tmp_path / "least.csv")
    assert (tmp_path / "least.csv").read_text() == "id,value\neve,1\nann,2\n"
    assert graph.spmv(1, vertices=["dan", "ann"]).to_dict() == {"ann": 2, "dan": 3}


def test_a_result_is_whole_and_outlives_its_job(client, daemon):
    result = client.generate("wheel", "wheel", spokes=3000).spmv(1)
    daemon.http.delete(f"/v1/jobs/{result.job_id}").raise_for_status()
    assert np.array_equal(result.ids, np.arange(1, 3002))
    assert np.array_equal(result.values, [3000] + [3] * 3000)


def test_a_dense_array_follows_the_vertices(graph):
    assert list(graph.vertices()) == sorted(DEGREES)
    assert list(graph.bfs("eve", max_depth=1).to_numpy(fill=-1)) == [-1, -1, -1, 1, 0]
    assert list(graph.bfs("eve", parents=True).to_pandas()["parent"])[1:4] == ["dan", "dan", "eve"]


@pytest.mark.parametrize("dtype", [bool, np.int32, np.int64, np.float32, np.float64])
@pytest.mark.parametrize("shape", [(7, 7), (5, 9)])
def test_a_scipy_matrix_comes_back_the_same(client, dtype, shape):
    dense = np.random.default_rng(1).normal(0, 100, shape) * (np.arange(shape[1]) % 3 == 1)
    dense[-1] = 0
    matrix = scipy.sparse.csr_array(dense.astype(dtype))
    loaded = client.load("m", matrix)
    returned = loaded.entries().to_scipy()
    assert returned.dtype == dtype
    assert np.array_equal(returned.toarray(), matrix.toarray())
    assert list(loaded.vertices("cols")) == list(range(shape[1]))
    x = np.arange(shape[1], dtype=float)
    assert loaded.spmv(x).to_numpy() == pytest.approx(matrix @ x, rel=1e-5)


def test_a_frame_keeps_its_ids_and_chooses_its_columns(client):
    ids = AWKWARD_IDS
    frame = pd.DataFrame({"km": np.arange(9) / 7, "a": ids[:-1], "b": ids[1:]})
    expected = {(a, b): km for km, a, b in frame.itertuples(index=False)}
    assert (
        client.load("g", frame, source="a", target="b", weight="km").entries().to_dict() == expected
    )
    frame.columns = range(3)
    assert client.load("h", frame, source=1, target=2, weight=0).entries().to_dict() == expected


@pytest.mark.filterwarnings("ignore::sparsed.LoadWarning")
@pytest.mark.parametrize(
    ("columns", "options", "edge"),
    [
        ({"source": "10", "target": "9"}, {}, ("10", "9")),
        ({"source": "10", "target": "9", "year": 2020}, {}, ("10", "9")),
        ({"year": 2020, "To": "9", "From": "10"}, {}, ("10", "9")),
        ({"a": "10", "b": "9", "year": 2020}, {}, ("10", "9")),
        ({"year": 2020, "a": "10", "target": "9"}, {"source": "a"}, ("10", "9")),
        ({"year": 2020, "2": "10", "1": "9"}, {"source": "2", "target": "1"}, ("10", "9")),
        ({"source": 10, "target": 9, "zip": "1", "code": "2", "kind": "x"}, {}, (10, 9)),
    ],
)
def test_a_frames_ids_keep_their_kind(client, columns, options, edge):
    frame = pd.DataFrame([columns | {"weight": 2}])
    for form in (frame, frame.astype(object), frame.astype("category"), frame.convert_dtypes()):
        assert client.load("g", form, replace=True, **options).entries().to_dict() == {edge: 2}


def test_edges_of_digits_keep_them_as_text(client):
    assert client.from_edges("g", [("10", "9")]).entries().to_dict() == {("10", "9"): True}


def test_a_frames_whole_floats_are_integer_ids(client):
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2, 1, None]}).dropna()
    assert client.load("g", frame).entries().to_dict() == {(1, 2): True, (2, 1): True}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "ends", [("source", "target"), ("#a", "%b"), ("a\nb", "'=x"), ("c d", "e")]
)
def test_no_edge_is_taken_for_a_header_or_a_comment(client, ends):
    edges = [ends, ("x", "y"), ends[::-1]]
    for source in (nx.DiGraph(edges), pd.DataFrame(edges, columns=["source", "target"])):
        assert set(client.load("g", source, replace=True).entries().to_dict()) == set(edges)
    oddly_named = pd.DataFrame(edges, columns=["#from, say", "to"])
    assert set(client.load("h", oddly_named).entries().to_dict()) == set(edges)


@pytest.mark.filterwarnings("ignore::sparsed.LoadWarning")
def test_a_frames_ends_may_be_its_index(client):
    payments = pd.DataFrame({"from": ["1", "1", "2"], "to": ["2", "2", "3"], "weight": [4, 5, 6]})
    totals = payments.groupby(["from", "to"]).sum()
    expected = {("1", "2"): 9, ("2", "3"): 6}
    assert client.load("g", totals).entries().to_dict() == expected
    unusual = totals.rename_axis(["a", "b"]).assign(count=[2, 1])
    with pytest.raises(ValueError, match="reset_index"):
        client.load("h", unusual)
    assert client.load("h", unusual, source="a", target="b").entries().to_dict() == expected


@pytest.mark.parametrize("nodes", [[0, 1, 2], ["10", "9", "8"], ["ann", "b, b", "cat"]])
def test_an_adjacency_frame_is_not_taken_for_a_list_of_edges(client, nodes):
    expected = {(nodes[0], nodes[1]): 2, (nodes[1], nodes[2]): 0.5}
    graph = nx.DiGraph([(*edge, {"weight": weight}) for edge, weight in expected.items()])
    frame = nx.to_pandas_adjacency(graph)
    with pytest.raises(ValueError, match='format="matrix"'):
        client.load("g", frame)
    assert client.load("g", frame, format="matrix").entries().to_dict() == expected


@pytest.mark.parametrize("labels", ["none", "above", "in a column"])
def test_a_square_frame_with_no_index_is_not_taken_for_a_list_of_edges(client, labels):
    nodes = [0, 1, 2] if labels == "none" else ["a", "b", "c"]
    frame = pd.DataFrame([[0, 4, 0], [0, 0, 5], [6, 0, 0]])
    if labels != "none":
        frame.columns = nodes
    if labels == "in a column":
        frame.insert(0, "name", nodes)
    with pytest.raises(sparsed.InvalidRequestError, match="format=matrix"):
        client.load("g", frame)
    expected = {(nodes[i], nodes[(i + 1) % 3]): 4 + i for i in range(3)}
    assert client.load("g", frame, format="matrix").entries().to_dict() == expected


@pytest.mark.parametrize(("weights", "value"), [({}, True), ({"weight": [2]}, 2)])
def test_each_side_of_a_bipartite_frame_keeps_its_kind_of_ids(client, weights, value):
    frame = pd.DataFrame({"user": [7], "item": ["10"], **weights})
    for form in (frame, frame.convert_dtypes()):
        graph = client.load("g", form, bipartite=True, replace=True)
        assert graph.entries().to_dict() == {(7, "10"): value}


def test_a_stored_vectors_digits_stay_text(client):
    values = {"10": 1, "9": 2}
    for form in (values, pd.Series(values)):
        assert client.load_vector("v", form, replace=True).entries().to_dict() == values


def test_the_client_knows_the_daemons_names_for_ends(client):
    from sparsed._frames import _USUAL_NAMES

    sources, targets = (" ".join(_USUAL_NAMES[end]).split() for end in ("source", "target"))
    for source, target in [(name, "to") for name in sources] + [("from", name) for name in targets]:
        frame = pd.DataFrame({"weight": [2], target: ["9"], source: ["10"]})
        assert client.load("g", frame, replace=True).entries().to_dict() == {("10", "9"): 2}


@pytest.mark.parametrize("ids", [[1, 2, 3], ["10", "9", "8"], ["=x", "'=x", "@ann"]])
@pytest.mark.parametrize("type", ["bool", "int32", "int64", "fp32", "fp64"])
def test_a_graphs_frame_loads_as_the_same_graph(client, ids, type):
    weights = {"b": [True, False], "i": [7, -2], "f": [0.1, 2.0]}[type[0]]
    edges = [(ids[0], ids[1], weights[0]), (ids[1], ids[2], weights[1])]
    id_type = "text" if isinstance(ids[0], str) else None
    entries = client.from_edges("g", edges, type=type, id_type=id_type).entries()
    again = client.load("h", entries.to_pandas()).entries()
    assert (again.to_dict(), again.values.dtype) == (entries.to_dict(), entries.values.dtype)


def test_any_number_of_vertices_can_be_chosen(client, tmp_path):
    graph = client.generate("g", "wheel", spokes=20_000)
    chosen = np.arange(5_001, 20_001)
    result = graph.spmv(1, vertices=chosen, store="degrees")
    for entries in (result, client.vector("degrees").entries(vertices=chosen)):
        entries.save(tmp_path / "chosen.csv")
        assert np.array_equal(pd.read_csv(tmp_path / "chosen.csv")["id"], chosen)
        assert np.array_equal(entries.to_scipy().nonzero()[0], chosen - 1)
    assert graph.entries(vertices=iter(chosen)).to_scipy().nnz == 3 * len(chosen)


def test_a_chosen_id_may_hold_a_comma(client):
    graph = client.from_edges("g", [("a,b", "c"), ("a", "c"), ("b", "c")])
    assert graph.entries(vertices=["a,b"]).to_dict() == {("a,b", "c"): True}


def test_one_long_id_does_not_widen_the_others(client):
    hub, leaves = "a" * 4000, [f"v{i}" for i in range(10_000)]
    graph = client.from_edges("g", [(hub, leaf) for leaf in leaves])
    graph.components(store="labels")
    tracemalloc.start()
    try:
        assert graph.vertices().tolist() == [hub, *sorted(leaves)]
        assert set(graph.entries().to_dict()) == {(hub, leaf) for leaf in leaves}
        assert set(graph.bfs(hub, parents=True).columns["parent"]) == {hub}
        assert graph.components().to_numpy().tolist() == [hub] * 10_001
        some = client.run("copy", a="labels", mask={"ids": ["v0"], "values": [True]})
        assert some.to_numpy().tolist() == ["", hub] + [""] * 9_999
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(leaves) * len(hub) / 2


def test_a_networkx_graph_keeps_its_nodes_direction_and_weights(client):
    source = nx.MultiDiGraph([("a", "b", {"weight": 0.5}), ("a", "b"), ("b", (1, 2))])
    source.add_nodes_from(AWKWARD_IDS)
    loaded = client.load("g", source)
    assert loaded.entries().to_dict() == {("a", "b"): 1.5, ("b", "(1, 2)"): 1}
    assert sorted(loaded.vertices()) == sorted(map(str, source))
    assert list(client.load("h", nx.empty_graph(3)).vertices()) == [0, 1, 2]
    assert [listed.name for listed in client.graphs()] == ["g", "h"]
    with pytest.raises(ValueError, match="same text"):
        client.load("i", nx.Graph([(1, "1")]))


def test_long_ids_and_infinities_survive(client):
    big = 2**53 + 1
    loaded = client.from_edges("g", [(big, 1, math.inf), (1, big, 2.0)])
    assert loaded.spmv({big: 1, 1: 1}).to_dict() == {1: 2, big: math.inf}
    assert loaded.spmv(1, vertices=[big]).to_dict() == {big: math.inf}
    assert loaded.spmv(1, reduce="scalar").value == math.inf


def test_vectors_and_stored_results_feed_later_jobs(client, graph):
    by_id = client.load_vector("by_id", pd.Series({"eve": 10}))
    in_order = client.load_vector("in_order", np.array([0, 0, 0, 0, 10]), ids_from=graph)
    assert graph.spmv(by_id).to_dict() == {"dan": 10}
    assert graph.spmv(in_order, mask={"dan": True}).to_dict() == {"dan": 10}
    graph.spmv(1, store="degrees")
    assert client.vector("degrees").entries().to_dict() == DEGREES
    assert graph.spmv(graph.spmv(by_id)).to_dict() == {"bob": 10, "cat": 10, "eve": 10}
    by_id.delete()
    with pytest.raises(sparsed.NotFoundError):
        client.vector("by_id")


def test_patch_prefetch_explain_and_delete(client, graph):
    assert graph.patch(add=[("eve", "cat")], if_version=1).triangles().value == 3
    graph.prefetch(device=0)
    assert {item["graph"] for item in client.devices()["devices"][0]["resident"]} == {"friends"}
    assert client.explain("core", graph=graph, device=[0])["placement"]["devices"] == [0]
    graph.delete()
    assert client.graphs() == []


def test_errors_carry_the_daemons_message(client, graph, friends):
    with pytest.raises(sparsed.InvalidRequestError, match="zed") as raised:
        graph.bfs("zed")
    assert (raised.value.code, raised.value.status) == ("unknown_id", 422)
    with pytest.raises(sparsed.ConflictError, match="replace"):
        client.load("friends", friends)
    with pytest.raises(sparsed.InvalidRequestError, match="dampening"):
        graph.pagerank(dampening=0.5)
    with pytest.raises(sparsed.Error, match="name"):
        client.load("../jobs?x", friends)
    with pytest.raises(TypeError, match="from_edges"):
        client.load("pairs", [(1, 2)])
    with pytest.warns(sparsed.LoadWarning, match="when"):
        client.load("dated", b"source,target,when\n1,2,2020\n")


def test_a_token_is_sent_and_a_stopped_daemon_is_named(guarded_daemon):
    with sparsed.Client(guarded_daemon.url) as stranger, pytest.raises(sparsed.DeniedError):
        stranger.graphs()
    with sparsed.Client(guarded_daemon.url, token=guarded_daemon.token) as member:
        assert member.graphs() == []
        assert guarded_daemon.stop() == 0
        with pytest.raises(sparsed.UnavailableError, match=guarded_daemon.url):
            member.graphs()


def test_a_job_reports_progress_and_can_be_cancelled(client, endless_job):
    job = client.submit(**endless_job)
    progress = []
    with pytest.raises(TimeoutError):
        job.wait(timeout=0.1, on_progress=progress.append)
    assert progress and 0 <= progress[-1] < 1
    client.job(job.id).cancel()
    with pytest.raises(sparsed.CancelledError):
        job.wait()


def test_an_interrupt_cancels_the_job(client, endless_job):
    def interrupt(progress):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        client.run(**endless_job, on_progress=interrupt)
    assert client.jobs()[0].refresh(wait=30).state == "cancelled"


def test_a_method_runs_on_the_graph_as_selected_and_transposed(client):
    graph = client.from_edges("chain", [(1, 2, 5), (2, 3, 1), (3, 1, 7)])
    assert graph.bfs(1, select={"gt": 1}).to_dict() == {1: 0, 2: 1}
    assert graph.T.bfs(1).to_dict() == graph.bfs(1, transpose=True).to_dict() == {1: 0, 2: 2, 3: 1}
    assert graph.T.copy(select="upper").to_dict() == {(1, 3): 7}
    assert graph.T.copy(transpose=True).to_dict() == graph.copy().to_dict()


def test_distributed_is_an_option_of_the_graph_and_not_of_its_generator(client):
    assert client.generate("g", "wheel", spokes=5, distributed=False).distributed is False
    with pytest.raises(sparsed.Error, match="--cluster"):
        client.generate("h", "wheel", spokes=5, distributed=True)
