"""Graphs that take each kernel down all its paths, held to SciPy and NumPy: rows on both sides of
every length at which the work is split, hubs, both directions of search, and hundreds of levels."""

import io

import networkx as nx
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sp
from scipy.sparse import csgraph

pytestmark = pytest.mark.kernels

VERTICES = 3000
SPLIT_LENGTHS = [8, 16, 32, 128, 256, 512]


def skewed(generator):
    """Two halves that nothing joins, each with hubs; and rows of chosen lengths."""
    ends = (generator.random((2, 12000)) ** 3 * 1200).astype(int)
    ends[:, 9000:] += 1200
    lengths = [length + step for length in SPLIT_LENGTHS for step in (-1, 0, 1)] + [1200]
    fans = [
        [np.full(length, 2400 + i), generator.choice(1200, length, replace=False)]
        for i, length in enumerate(lengths)
    ]
    return np.hstack([ends, *fans])


def late_hubs(generator):
    """A large frontier meets two hubs of which only the last neighbours have been reached, and one
    with none: a pull must read their rows to the end."""
    core = generator.integers(2000, 3000, (2, 20000))
    leaves = np.arange(3, 1800)
    return np.hstack([core, [leaves, leaves % 3], [[2990, 2999], [0, 1]]])


def ladder(_):
    steps = np.arange(300)
    return np.hstack([[steps, steps + 2], [steps[::2], steps[::2] + 1]])


SHAPES = {"skewed": (skewed, 5), "late_hubs": (late_hubs, 2500), "ladder": (ladder, 0)}


class Case:
    def __init__(self, shape, directed):
        generator = np.random.default_rng(7)
        make, self.source = SHAPES[shape]
        rows, cols = make(generator)
        matrix = sp.csr_array((np.ones(len(rows)), (rows, cols)), shape=(VERTICES, VERTICES))
        matrix.data = generator.integers(1, 2000, matrix.nnz) / 8
        self.matrix = matrix if directed else matrix.maximum(matrix.T).tocsr()
        self.pattern = (self.matrix != 0).astype(np.int64)
        both = self.pattern.maximum(self.pattern.T)
        self.simple = (sp.triu(both, 1) + sp.tril(both, -1)).tocsr()


CASES = [(shape, directed) for shape in SHAPES for directed in (False, True)]


@pytest.fixture(
    params=[CASES[0], *(pytest.param(case, marks=pytest.mark.further) for case in CASES[1:])],
    ids=str,
)
def case(request, graph):
    case = Case(*request.param)
    text = io.BytesIO()
    scipy.io.mmwrite(text, case.matrix, symmetry="general")
    graph.load(text.getvalue())
    return case


def dense(result, sources=None, field="values"):
    """A result as an array, with infinity where it has no entry. The ids are indices plus 1."""
    array = np.full((1 if sources is None else len(sources), VERTICES), np.inf)
    if sources is None:
        array[0, np.array(result["ids"]) - 1] = result[field]
        return array[0]
    rows = np.searchsorted(sources, np.array(result["rows"]) - 1)
    array[rows, np.array(result["cols"]) - 1] = result[field]
    return array


def test_bfs(graph, case):
    depths = csgraph.dijkstra(case.matrix, indices=case.source, unweighted=True)
    result = graph.result("bfs", source=case.source + 1, parents=True)
    np.testing.assert_array_equal(dense(result), depths)
    assert result["count"] == np.isfinite(depths).sum()

    rows, cols = case.matrix.nonzero()
    descends = np.isfinite(depths[rows]) & (depths[rows] + 1 == depths[cols])
    parents = np.where(depths == 0, case.source, np.inf)
    np.minimum.at(parents, cols[descends], rows[descends])
    np.testing.assert_array_equal(dense(result, field="parents"), parents + 1)


def test_bfs_from_more_sources_than_a_word_holds(graph, case):
    sources = np.union1d(np.arange(0, VERTICES, 44), [case.source])
    assert len(sources) > 64
    result = graph.result("bfs", sources=(sources[::-1] + 1).tolist())
    depths = csgraph.dijkstra(case.matrix, indices=sources, unweighted=True)
    np.testing.assert_array_equal(dense(result, sources), depths)
    assert result["count"] == np.isfinite(depths).sum()


def test_sssp(graph, case):
    distances = csgraph.dijkstra(case.matrix, indices=case.source)
    result = graph.result("sssp", source=case.source + 1, parents=True)
    np.testing.assert_array_equal(dense(result), distances)
    reached, parents = np.array(result["ids"]) - 1, np.array(result["parents"]) - 1
    last_steps = np.where(reached == case.source, 0, case.matrix[parents, reached])
    np.testing.assert_array_equal(distances[parents] + last_steps, distances[reached])


def test_components_and_cores(graph, case):
    count, parts = csgraph.connected_components(case.matrix, connection="weak")
    _, smallest, sizes = np.unique(parts, return_index=True, return_counts=True)
    result = graph.result("components")
    np.testing.assert_array_equal(result["values"], smallest[parts] + 1)
    assert (result["components"], result["largest"]) == (count, sizes.max())
    cores = nx.core_number(nx.from_scipy_sparse_array(case.simple))
    assert graph.result("core")["values"] == [cores[vertex] for vertex in range(VERTICES)]


def test_label_propagation(graph, case):
    votes = case.pattern + case.pattern.T
    labels = np.arange(VERTICES)
    for _ in range(3):
        ballots = sp.csr_array((np.ones(VERTICES), (np.arange(VERTICES), labels)), votes.shape)
        tallies = (votes @ ballots).sorted_indices()
        labels = np.where(np.diff(tallies.indptr) > 0, tallies.argmax(axis=1), labels)
    result = graph.result("label_propagation", iterations=3)
    np.testing.assert_array_equal(result["values"], labels + 1)


def test_pagerank(graph, case):
    out_weights = case.matrix.sum(axis=1)
    ranks = np.full(VERTICES, 1 / VERTICES)
    for _ in range(4):
        shares = np.divide(ranks, out_weights, out=np.zeros(VERTICES), where=out_weights > 0)
        spread = ranks[out_weights == 0].sum() / VERTICES
        ranks = 0.15 / VERTICES + 0.85 * (case.matrix.T @ shares + spread)
    result = graph.result("pagerank", iterations=4, weighted=True)
    np.testing.assert_allclose(result["values"], ranks, rtol=1e-10)


def test_clustering_and_jaccard(graph, case):
    common = (case.simple @ case.simple).multiply(case.simple).tocsr()
    degrees = case.simple.sum(axis=1)
    clustering = common.sum(axis=1) / np.maximum(degrees * (degrees - 1), 1)
    np.testing.assert_allclose(graph.result("clustering")["values"], clustering)

    rows, cols = case.simple.sorted_indices().nonzero()
    shared = common[rows, cols]
    expected = shared / (degrees[rows] + degrees[cols] - shared)
    np.testing.assert_allclose(graph.result("jaccard")["values"], expected)


@pytest.mark.parametrize("k", [4, 7])
def test_ktruss(graph, case, k):
    truss, before = case.simple, None
    while truss.nnz != before:
        before = truss.nnz
        support = (truss @ truss).multiply(truss).tocsr().sorted_indices()
        truss = (support >= k - 2).astype(np.int64)
    result = graph.result("ktruss", k=k)
    rows, cols = support.nonzero()
    np.testing.assert_array_equal([result["rows"], result["cols"]], [rows + 1, cols + 1])
    np.testing.assert_array_equal(result["values"], support.data)


def test_a_truss_that_unravels_from_its_border(graph):
    # Each inner edge of a grid with diagonals lies in two triangles, so it goes a layer a round.
    width = 30
    corners = [row * width + col for row in range(width - 1) for col in range(width - 1)]
    mesh = [[v, v + step] for v in corners for step in (1, width, width + 1)]
    clique = [[-u, -v] for u in range(4) for v in range(u)]
    assert graph.create(edges=mesh + clique).result("ktruss", k=4)["values"] == [2] * 12


def test_both_directions_of_search_run(graph):
    if graph.daemon.ranks > 1:
        pytest.skip("a graph that is split is searched by SpMV")
    graph.create(generate={"kind": "kronecker", "scale": 10, "seed": 1})
    hub = graph.result("core", top=1)["ids"][0]
    for fields in ({"source": hub}, {"sources": [hub, hub % 1024 + 1]}):
        kernels = graph.job("bfs", limit=0, **fields)["placement"]["kernel"].split("+")
        assert {"bfs_push", "bfs_pull"} <= set(kernels)


def test_betweenness_through_a_hub(graph):
    # Rim vertices two apart share the paths between them with the hub; the rest use it alone.
    spokes = 300
    graph.create(generate={"kind": "wheel", "spokes": spokes})
    scores = graph.result("betweenness", normalized=False)["values"]
    np.testing.assert_allclose(scores, [spokes * (spokes - 4) / 2] + [0.5] * spokes)
