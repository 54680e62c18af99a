"""The Python client with narrow, unsigned and structured dtypes."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

PATH = {"record": [["dist", "fp64"], ["hops", "int32"], ["parent", "vertex"]]}


@pytest.mark.parametrize("dtype", ["int8", "uint16", "uint64", "complex64"])
def test_a_declared_dtype_comes_back_the_same(client, dtype):
    values = np.array([1, 2j if dtype == "complex64" else np.iinfo(dtype).max], dtype)
    frame = pd.DataFrame({"source": [0, 1], "target": [1, 0], "weight": values})
    for source in (scipy.sparse.csr_array((values, [1, 0], [0, 1, 2])), frame):
        back = client.load("x", source, type="declared", replace=True).entries().values
        assert (back.dtype, back.tolist()) == (dtype, values.tolist())
    for vector in (values, pd.Series(values, [3, 8]), pd.Series(values, ["a" * 100, "b"])):
        stored = client.load_vector("v", vector, type="declared", replace=True)
        back = stored.entries().to_numpy()
        assert (back.dtype, back.tolist()) == (dtype, values.tolist())
    assert client.run("copy", a=values).values.dtype == dtype


@pytest.mark.parametrize(("ids", "none"), [([3, 8], -1), (["ann", "b" * 100], "")])
def test_records_are_structured_arrays(client, ids, none):
    columns = {"dist": [0.0, 2.5], "hops": np.arange(2), "parent": [None, ids[0]]}
    entries = client.load_vector("x", {"ids": ids, "values": columns}, type=PATH).entries()
    expected = {ids[0]: (0, 0, none), ids[1]: (2.5, 1, ids[0])}
    assert entries.values.dtype.names == tuple(columns) and entries.to_dict() == expected
    assert list(entries.to_pandas()) == ["id", *columns]
    assert client.load_vector("again", entries, type=PATH).entries().to_dict() == expected
    assert client.run("copy", a=entries, type=PATH, keep=False).to_dict() == expected


def test_a_structured_array_is_sent_without_its_padding(client):
    array = np.array([(1, 2.5), (3, 4.5)], np.dtype([("n", "u1"), ("value", "f8")], align=True))
    entries = client.load_vector("x", array).entries()
    assert entries.to_numpy().tolist() == entries.values.tolist() == array.tolist()
