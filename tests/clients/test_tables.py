"""Tables and changes, through the Python client."""

import io

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sparsed

PAYMENTS = pd.DataFrame(
    {
        "payer": ["007", "007", "bob", ""],
        "payee": pd.Categorical(["bob", "bob", "=cat", None]),
        "amount": np.float32([0.1, 2, 4, 8]),
        "count": pd.array([2**60 + 1, None, 3, 4], "Int64"),
        "small": np.uint8([1, 2, 3, 255]),
        "flagged": pd.array([True, None, False, True], "boolean"),
        "at": pd.to_datetime(["2024-03-01 09:30"] * 3 + [None]).tz_localize("Europe/Paris"),
    }
)
TYPES = {
    "payer": "text",
    "payee": "text",
    "amount": "fp32",
    "count": "int64",
    "small": "uint8",
    "flagged": "bool",
    "at": "timestamp",
}
FRAMES = {
    "pandas": lambda: PAYMENTS,
    "pandas with an index": lambda: PAYMENTS.set_index("payer"),
    "polars": lambda: pl.from_pandas(PAYMENTS),
    "pyarrow": lambda: pa.table(PAYMENTS),
    "duckdb": lambda: duckdb.from_arrow(pa.table(PAYMENTS)),
}


def test_a_frame_keeps_its_types_and_values(client):
    wanted = PAYMENTS.astype({"payee": "str"}).assign(at=PAYMENTS["at"].dt.tz_convert("UTC"))
    for library, frame in FRAMES.items():
        table = client.load_table("pay", frame(), replace=True)
        assert list(table.types.items()) == list(TYPES.items()), library
        pd.testing.assert_frame_equal(table.to_pandas(), wanted, check_exact=True)
    page = table.to_polars(["count", "payer"], offset=0, limit=2)
    assert page.rows() == [(2**60 + 1, "007"), (None, "007")]


@pytest.mark.parametrize("ids", [["007", "b", "c"], [7, 2**60, -1]])
def test_a_result_joins_back_with_one_merge(client, ids):
    frame = pd.DataFrame({"payer": [ids[0], ids[0], ids[1]], "payee": [ids[1], ids[2], ids[2]]})
    client.load_table("pay", frame).project("payer", "payee", store="g")
    degrees = client.graph("g").degree(direction="out")
    joined = frame.merge(degrees.to_pandas(), left_on="payer", right_on="id")
    assert joined["value"].tolist() == [2, 2, 1]
    joined = pl.from_pandas(frame).join(degrees.to_polars(), left_on="payer", right_on="id")
    assert sorted(joined["value"]) == [1, 2, 2]


def test_columns_leaves_out_what_arrow_cannot_hold(client):
    frame = pd.DataFrame({"mixed": [1, "x"], "a": [1, 2], "b": ["y", "z"]})
    table = client.load_table("t", frame, columns=["b", "a"])
    table.append(pl.DataFrame({"a": [3], "b": ["w"], "odd": [object()]}), columns=["a", "b"])
    assert table.to_polars().rows() == [("y", 1), ("z", 2), ("w", 3)]


def test_a_table_takes_files_and_frames_and_is_listed(client, tmp_path):
    table = client.load_table("t", b"a,b\n1,x\n")
    table.append(io.StringIO("b,a\ny,2\n")).append(pl.DataFrame({"a": [3], "b": ["z"]}))
    with pytest.raises(sparsed.InvalidRequestError, match='"c"'):
        table.append(pd.DataFrame({"a": [4], "c": ["w"]}))
    with pytest.raises(TypeError, match="cannot take rows from a list"):
        table.append([(4, "w")])
    table.save(tmp_path / "t.parquet")
    assert pl.read_parquet(tmp_path / "t.parquet").rows() == [(1, "x"), (2, "y"), (3, "z")]
    assert [repr(found) for found in client.tables()] == ["<Table t: 3 rows of a int64, b text>"]
    table.delete()
    with pytest.raises(sparsed.NotFoundError):
        client.table("t")


def test_a_warning_points_at_the_callers_line(client):
    with pytest.warns(sparsed.LoadWarning) as caught:
        client.load_table("t", b"a,a\n1,2\n")
    assert caught[0].filename == __file__


def test_a_graph_takes_a_polars_frame_and_more_edges(client):
    edges = {"source": ["a", "b"], "target": ["b", "c"], "weight": [1.5, 2.0]}
    graph = client.load("g", pl.DataFrame(edges))
    graph.add_edges(pd.DataFrame(edges), duplicates="sum")
    graph.add_edges(b"source,target,weight\nc,d,5\n")
    graph.patch(add=[("a", "b", 9), ("b", "c", 1)], duplicates="max")
    assert graph.entries().to_dict() == {("a", "b"): 9, ("b", "c"): 4, ("c", "d"): 5}


def test_a_type_that_arrow_lacks_is_not_called_damage(client):
    wide = pl.DataFrame({"a": pl.Series([1], dtype=pl.Int128)})
    with pytest.raises(sparsed.InvalidRequestError, match=r"cannot read: .*64 bits.*cast such"):
        client.load_table("t", wide)
