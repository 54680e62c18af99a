"""NumPy and SciPy through the Python client: binary, and in their own dtypes."""

import json

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sparsed
from scipy.sparse.linalg import aslinearoperator

DTYPES = [bool, np.int32, np.int64, np.float32, np.float64, np.complex128]


def whole_numbers(shape, dtype, seed):
    """Small enough that every product is exact in every dtype."""
    real, imaginary = np.random.default_rng(seed).integers(0, 4, (2, *shape))
    return (real + 1j * imaginary if np.dtype(dtype).kind == "c" else real).astype(dtype)


@pytest.fixture
def dense():
    return whole_numbers((4, 6), np.float32, 1) * np.array([[1], [0], [1], [1]], np.float32)


@pytest.fixture
def graph(client, dense):
    return client.load("g", scipy.sparse.csr_array(dense))


@pytest.mark.parametrize("dtype", DTYPES)
def test_products_are_numpys(client, dtype):
    dense = whole_numbers((4, 6), dtype, 1)
    graph = client.load("g", scipy.sparse.csr_array(dense))
    assert (graph.dtype, graph.shape, graph.T.dtype, graph.T.shape) == (
        dtype,
        (4, 6),
        dtype,
        (6, 4),
    )
    assert np.array_equal(graph.entries().to_scipy().toarray(), dense)
    exact = dense.astype(np.complex128)
    for x_dtype in DTYPES:
        x, y = whole_numbers((6,), x_dtype, 2), whole_numbers((4, 3), x_dtype, 3)
        assert np.array_equal(graph @ x, exact @ x)
        assert np.array_equal(graph.spmv(x).to_numpy(), exact @ x)
        assert graph.spmv(x, reduce="scalar").value == (exact @ x).sum()
        assert np.array_equal(graph.T @ y, exact.T @ y)
        assert np.array_equal(y.T @ graph, y.T @ exact)
        assert np.array_equal(aslinearoperator(graph).H @ y, exact.conj().T @ y)
        assert np.array_equal(aslinearoperator(graph.T).H @ x, exact.conj() @ x)


@pytest.mark.parametrize("keep", [None, False])
def test_dense_matrices(client, graph, dense, keep):
    x, y = whole_numbers((6, 3), np.float32, 2), whole_numbers((4, 3), np.float32, 3)
    for b in (x, np.asfortranarray(x), client.load("x", x)):
        product = graph.mxm(b, keep=keep)
        assert product.placement["kernel"] == "spmm"
        assert np.array_equal(product.to_scipy().toarray(), dense @ x)
        if keep is None or isinstance(b, np.ndarray):
            assert np.array_equal(product.to_numpy(), dense @ x)
    assert np.array_equal(client.graph("x").entries().to_numpy(), x)
    assert np.isnan(graph.mxm(x).to_numpy(fill=np.nan)[1]).all()
    sampled = client.run("mxm", a=y, b={"graph": x, "transpose": True}, mask=graph)
    assert np.array_equal(sampled.to_numpy(), (y @ x.T) * (dense != 0))


def test_the_order_of_what_is_kept_ranks_nothing(client):
    graph = client.load("g", np.array([[3.0, 1, 2], [0, 5, -4]]))
    kept = graph.copy(keep_per_row=2, order="asc")
    assert kept.values.tolist() == [1, 2, 0, -4]
    assert kept.to_numpy(fill=9).tolist() == [[9, 1, 2], [0, 9, -4]]


def test_an_array_keeps_its_dtype_however_it_is_given(client):
    graph = client.load("g", scipy.sparse.csr_array(np.array([[1, -1]], np.float32)))
    for dtype in (np.float32, np.float64):
        x = np.array([1.000000001, 1.0], dtype)
        series = pd.Series(x[::-1], index=[1, 0])
        stored = [client.load_vector(f"v{i}", v, replace=True) for i, v in enumerate([x, series])]
        for form in (x, series, {"vector": series}, {"ids": [0, 1], "values": x}, *stored):
            y = graph.spmv(form).to_numpy()
            assert (y.dtype, y.tolist()) == (dtype, [x[0] - x[1]])
        for form in (x, series, stored[1], stored[1].entries()):
            assert ((graph @ form).dtype, (graph @ form).tolist()) == (dtype, [x[0] - x[1]])
    assert graph.spmv(np.array([2.0, 1.0])).values.dtype == np.float64


def test_complex_numbers_go_wherever_real_ones_do(client):
    graph = client.from_edges("g", [("1", "2", 2j), ("2", "1", np.complex64(1 - 1j))])
    expected = {("1", "2"): 2j, ("2", "1"): 1 - 1j}
    assert (graph.dtype, graph.entries().to_dict()) == (np.complex128, expected)
    in_networkx = nx.DiGraph([(*edge, {"weight": weight}) for edge, weight in expected.items()])
    for source in (graph.entries().to_pandas(), in_networkx):
        assert client.load("h", source, replace=True).entries().to_dict() == expected

    stored = client.load_vector("v", {"1": 1j, "2": 1j})
    for x in (1j, np.complex64(1j), [1j, 1j], {"1": 1j, "2": 1j}, stored, stored.entries()):
        assert graph.spmv(x).to_dict() == {"1": -2, "2": 1 + 1j}
    assert graph.spmv(1j, reduce="scalar").value == -1 + 1j
    assert graph.spmv({"1": 1}).to_numpy(fill=3 - 4j).tolist() == [3 - 4j, 1 - 1j]
    assert graph.patch(add=[("1", "1", 5j)]).entries().to_dict() == expected | {("1", "1"): 5j}


def test_any_layout_of_an_array_will_do(graph, dense):
    x = np.arange(12.0)
    columns = x.reshape(6, 2)
    read_only = np.broadcast_to(2.0, 6)
    layouts = [x[::2], x[:6][::-1], x[:6].astype(">f8"), np.asfortranarray(columns), columns[:, :1]]
    widths = [x[:6].astype(dtype) for dtype in ("i1", "u2", "u8", "f2", object)]
    for form in [*layouts, *widths, read_only, list(range(6))]:
        assert np.array_equal(graph @ form, dense @ np.array(form, complex))
    assert (graph @ x[:6]).flags.writeable


def test_what_cannot_be_multiplied_is_named(graph, dense):
    with pytest.raises(sparsed.InvalidRequestError, match="5"):
        graph @ np.ones(5)
    with pytest.raises(TypeError, match="numbers"):
        graph @ np.array(list("abcdef"))
    with pytest.raises(TypeError, match="masked"):
        graph @ np.ma.masked_less(np.arange(6), 2)
    for product in (graph.matvec, graph.mxm):
        with pytest.raises(TypeError, match="load it"):
            product(scipy.sparse.csr_array(dense.T))
    with pytest.raises(TypeError, match="store"):
        graph.T.mxm(graph.copy())
    assert np.array_equal(graph @ np.ones(6), dense.sum(axis=1))


def test_the_transpose_is_an_operand_with_products(graph, dense):
    assert json.loads(json.dumps(graph.T)) == {"graph": "g", "transpose": True}
    assert graph.T.T is graph
    assert np.array_equal(graph.T.spmv(np.arange(4)).to_numpy(), dense.T @ np.arange(4))
    assert np.array_equal(graph.T.mxm(graph).to_scipy().toarray(), dense.T @ dense)
    assert np.array_equal((graph @ graph.T).to_scipy().toarray(), dense @ dense.T)
    assert np.array_equal(graph.T.ewise(graph.T).to_scipy().toarray(), dense.T**2)


def test_a_product_is_one_request_and_takes_options(graph, daemon, client):
    x = np.zeros(6, np.float32)
    assert graph.matvec(x, semiring="min_plus", fill=np.inf)[1] == np.inf
    assert graph.matvec(x, semiring="min_plus", fill=-1, type="int32").tolist()[1] == -1
    assert client.jobs() == []
    daemon.stop()
    assert daemon.log.count("/v1/graphs/g") == 3, "one load and two products"


def test_arrays_past_the_limit_on_json(client):
    size = 3_500_000
    graph = client.load("g", scipy.sparse.coo_array(([2.0], ([0], [size - 1])), shape=(1, size)))
    x = np.random.default_rng(1).random(size)
    assert (graph @ x).tolist() == graph.spmv(x).values.tolist() == [2 * x[-1]]
    assert np.array_equal(np.flatnonzero(graph.T @ np.ones(1)), [size - 1])


def test_masks_and_other_operands_go_as_arrays(client, graph, dense):
    keep = np.array([True, False, False, True])
    sums = dense.sum(axis=1)
    assert graph.spmv(1, mask=keep).to_dict() == {0: sums[0], 3: sums[3]}
    assert graph.spmv(1, mask={"vector": keep, "complement": True}).to_dict() == {2: sums[2]}
    a, b = pd.Series({"x": 1, "y": 2}), pd.Series({"y": 10, "x": 20})
    assert client.run("ewise", a=a, b=b).to_dict() == {"x": 20, "y": 20}
    assert client.explain("spmv", a=graph, x=np.ones(6))["placement"]["backend"] == "cpu"


@pytest.mark.filterwarnings("ignore::sparsed.LoadWarning")
@pytest.mark.parametrize("format", ["csr", "csc", "coo", "bsr", "dia", "dok", "lil"])
def test_every_scipy_format_loads(client, format):
    repeated = scipy.sparse.coo_matrix(([1, 2, 4], ([2, 0, 2], [1, 3, 1])), shape=(4, 6))
    for dtype in ("i1", "u4", "f4"):
        matrix = scipy.sparse.coo_matrix(repeated, dtype=dtype).asformat(format)
        loaded = client.load("g", matrix, replace=True)
        assert np.array_equal(loaded.entries().to_scipy().toarray(), repeated.toarray())


def test_exported_records_load_again(client, graph, tmp_path):
    graph.entries().save(tmp_path / "g.npy")
    again = client.load("h", np.load(tmp_path / "g.npy"))
    assert (again.dtype, again.entries().to_dict()) == (np.float32, graph.entries().to_dict())


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize(
    "ids", [[7, -2], ["b", "é"], ["b", "a" * 4000]], ids=["integers", "text", "long"]
)
def test_a_stored_series_keeps_its_dtype(client, ids, dtype):
    series = pd.Series(np.array([0.1, 3]).astype(dtype), index=ids)
    entries = client.load_vector("v", series).entries()
    assert (entries.values.dtype, entries.to_dict()) == (dtype, series.to_dict())


def test_a_result_that_is_not_kept_is_fetched_first(client, graph, dense):
    vector, matrix = graph.spmv(np.ones(6), keep=False), graph.mxm(graph.T, keep=False)
    assert graph.spmv(1, reduce="scalar", keep=False).value == dense.sum()
    assert client.jobs() == []
    assert vector.ids.tolist() == [0, 2, 3]
    assert np.array_equal(vector.to_numpy(), dense.sum(axis=1))
    assert np.array_equal(matrix.to_scipy().toarray(), dense @ dense.T)


@pytest.mark.parametrize("shape", [(3, 2), (3, 1), (1, 3)])
def test_an_array_of_two_dimensions_is_a_matrix_wherever_one_is_taken(client, shape):
    array = np.arange(1.0, 1 + np.prod(shape)).reshape(shape)
    doubled = client.run("ewise", a=array, b=array, operator="plus").to_numpy()
    np.testing.assert_array_equal(doubled, 2 * array, strict=True)
    sums = client.run("reduce", a=array, to="rows").to_numpy()
    np.testing.assert_array_equal(sums, array.sum(axis=1), strict=True)
