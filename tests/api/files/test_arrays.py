"""SciPy's .npz, and the records that a .npy export holds."""

import gzip
import io

import numpy as np
import pytest
import scipy.sparse
from harness import answer

from .packing import as_zip

DENSE = np.array([[0, 2, 0, 0], [3, 0, 0, 4], [0, 0, 0, 0], [0, 5, 6, 0], [0, 0, 0, 0]])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(matrix, compressed=False):
    file = io.BytesIO()
    scipy.sparse.save_npz(file, matrix, compressed=compressed)
    return file.getvalue()


def altered(matrix, **changes):
    """The matrix's .npz with some arrays replaced, or left out where the change is None."""
    arrays = {**np.load(io.BytesIO(npz(matrix))), **changes}
    return as_zip({f"{key}.npy": npy(array) for key, array in arrays.items() if array is not None})


def entries_of(dense):
    return {place: value for place, value in np.ndenumerate(dense) if value}


@pytest.mark.parametrize("compressed", [False, True])
@pytest.mark.parametrize("layout", ["csr", "csc", "coo"])
def test_an_npz_has_its_declared_shape_and_ids_from_0(loader, layout, compressed):
    graph = loader(npz(scipy.sparse.coo_array(DENSE).asformat(layout), compressed))
    assert (graph.rows, graph.cols) == ([0, 1, 2, 3, 4], [0, 1, 2, 3])
    assert graph.entries == entries_of(DENSE)
    assert (graph.load["format"], graph.load["layout"], graph.warnings) == ("npz", layout, "")


TYPES = {"?": "bool", "i1": "int32", "u2": "int32", "i4": "int32", "u4": "int64", "i8": "int64",
         "f4": "fp32", "f8": "fp64"}  # fmt: skip


@pytest.mark.parametrize(("dtype", "type"), TYPES.items())
def test_an_npz_keeps_its_dtype(loader, dtype, type):
    dense = DENSE.astype(dtype)
    graph = loader(npz(scipy.sparse.csr_matrix(dense)))
    assert (graph.type, graph.entries) == (type, entries_of(dense))


def test_an_npz_takes_the_options_of_a_load(loader):
    data = npz(scipy.sparse.csr_array([[0, 2.5], [2.5, 1]]))
    assert loader(data, first_id=1).entries == {(1, 2): 2.5, (2, 1): 2.5, (2, 2): 1}
    assert loader(data, type="fp32", format="npz").type == "fp32"
    assert loader(data, weight="none").entries == {(0, 1): True, (1, 0): True, (1, 1): True}
    undirected = loader(data, directed=False)
    assert (undirected.description["edges"], undirected.entries[0, 1]) == (2, 2.5)
    assert "does not fit int64" in loader.refusal(data, 422, type="int64")


def test_an_npz_that_is_not_canonical_means_what_scipy_takes_it_for(loader):
    csr = scipy.sparse.csr_array(([1, 2, 4, 0], [1, 0, 1, 1], [0, 3, 4]))
    expected = {(0, 0): 2, (0, 1): 5, (1, 1): 0}
    coo = scipy.sparse.coo_array(([1, 2, 4, 0], ([0, 0, 0, 1], [1, 0, 1, 1])))
    coords = np.array(coo.coords)
    for data in [
        npz(csr),
        npz(coo),
        altered(csr, indices=np.array([1, 0, 1, 1, 9], ">i8"), data=[1, 2, 4, 0, 9], format="csr"),
        altered(coo, row=None, col=None, coords=coords),
        altered(coo, row=None, col=None, coords=np.asfortranarray(coords)),
    ]:
        assert loader(data).entries == expected


@pytest.mark.parametrize("shape", [(0, 0), (3, 0), (3, 3)])
def test_an_npz_with_no_entries(loader, shape):
    graph = loader(npz(scipy.sparse.csr_array(shape)))
    assert (len(graph.rows), len(graph.cols), graph.entries) == (*shape, {})


@pytest.mark.parametrize("layout", ["csr", "csc"])
@pytest.mark.parametrize("rows", [700, 5_000_000])
def test_a_large_npz_comes_back_as_it_went(loader, layout, rows):
    matrix = scipy.sparse.random_array((rows, 900), density=200_000 / rows / 900, rng=1)
    loader.describe(npz(matrix.asformat(layout)))
    records = np.load(io.BytesIO(loader.export("npy")))
    order = np.lexsort((matrix.col, matrix.row))
    for field, expected in zip(("row", "col", "value"), (*matrix.coords, matrix.data), strict=True):
        assert np.array_equal(records[field], expected[order])


def test_an_npz_that_cannot_be_read_says_why(loader):
    csr, coo = scipy.sparse.csr_array(DENSE), scipy.sparse.coo_array(DENSE)
    for data, status, words in [
        (npz(csr.tobsr()), 422, '"bsr"'),
        (npz(csr.todia()), 422, '"dia"'),
        (npz(scipy.sparse.coo_array(np.ones(3))), 422, "1 dimensions"),
        (altered(csr, format=None), 400, "`format` is missing"),
        (altered(csr, indptr=[0, 3, 1, 3, 5, 5]), 400, "`indptr`"),
        (altered(csr, indptr=[0, 1, 3, 3, 5, 6]), 400, "`indptr`"),
        (altered(csr, indptr=[0, 1, 3, 3, 5]), 400, "`indptr`"),
        (altered(csr, indices=[1, 0, 4, 1, 2]), 400, "column index 4"),
        (altered(csr, indices=[1, 0, -1, 1, 2]), 400, "column index -1"),
        (altered(csr, indices=[1, 0, 2**32, 1, 2]), 413, "limit"),
        (altered(csr, indices=np.ones(5)), 400, "integers"),
        (altered(coo, row=[0, 1]), 400, "`row`"),
        (altered(coo, shape=[2**31, 4]), 413, "limit"),
        (npz(csr)[:300], 400, "cut off"),
    ]:
        assert words in loader.refusal(data, status)


@pytest.mark.parametrize(
    ("text", "options"),
    [
        ("1 2 0.5\n9007199254740993 -4 7\n", {"type": "fp32"}),
        ("source,target\nann,josé\njosé,7\n", {}),
        ("10 9 1\n9 10 2\n", {"id_type": "text"}),
        ("user,item,weight\n10,tea,1\n9,10,2\n", {"bipartite": True}),
    ],
)
def test_exported_records_load_as_the_same_graph(loader, text, options):
    graph = loader(text, **options)
    records = loader.export("npy")
    assert loader(records) == graph == loader(gzip.compress(records))


def test_records_of_other_makes(loader):
    dtype = [("to", ">U3"), ("from", "<U4"), ("cost", ">f2"), ("time", "i8")]
    data = npy(np.array([("é€𝄞", "ann", 0.5, 9)], dtype))
    assert loader(data, weight="cost").entries == {("ann", "é€𝄞"): 0.5}
    assert loader(data, weight="none", source=1, target=2).entries == {("é€𝄞", "ann"): True}
    assert "`weight`" in loader.refusal(data, 422)
    assert "cut off" in loader.refusal(data[:-1], 400, weight="cost")
    floats = npy(np.array([(1, 2)], [("row", "f8"), ("col", "f8")]))
    assert "integer or text" in loader.refusal(floats, 422)


def test_records_of_several_batches(loader):
    records = np.zeros(200_000, [("row", "i8"), ("col", "i8"), ("value", "f8")])
    records["row"] = records["value"] = np.arange(len(records))
    records["col"] = records["row"] ** 2
    loader.describe(npy(records))
    assert np.array_equal(np.load(io.BytesIO(loader.export("npy"))), records)


@pytest.mark.parametrize("ids", [[3, 10], ["ann", "josé"]])
def test_a_vectors_exported_records_load_again(daemon, name, ids):
    route = f"/v1/vectors/{name}"
    answer(daemon.http.put(f"{route}?type=fp32", json={"ids": ids, "values": [0.5, 2]}), 201)
    records = daemon.http.get(f"{route}?format=npy&records=true").content
    answer(daemon.http.put(f"{route}?replace=true", content=records), 201)
    listed = answer(daemon.http.get(route), 200)
    assert (listed["ids"], listed["values"], listed["type"]) == (ids, [0.5, 2], "fp32")
