"""Tables from and to Parquet and Arrow."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from files.columnar import READERS, WRITERS, ipc, packed, parquet, write_parts
from harness import answer

NOON = datetime.datetime(2024, 3, 1, 12, 0, 0, 250_000)

PAYMENTS = pa.table(
    {
        "from": ["ann", None, "", "a name of more than twelve bytes", "007"],
        "kind": pa.array(["wire", "card", None, "wire", "wire"]).dictionary_encode(),
        "amount": [2.5, None, -1e300, 0.0, 7.0],
        "count": pa.array([1, 2, 3, 4, -5], "int32"),
        "large": pa.array([0, 1, 2, 3, 2**64 - 1], "uint64"),
        "flag": [True, False, True, True, False],
        "at": [NOON, None, datetime.datetime(1969, 1, 1), datetime.datetime(9999, 12, 31), NOON],
    }
)


def read(table, format="arrow", **options):
    return READERS[format](table.export(format, **options).content)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_tool_s_file_keeps_its_values_and_types(table, writer):
    columns = table.load(WRITERS[writer](PAYMENTS))["columns"]
    types = ["text", "text", "fp64", "int32", "uint64", "bool", "timestamp"]
    assert [column["type"] for column in columns] == types
    assert read(table).to_pydict() == PAYMENTS.to_pydict()


@pytest.mark.parametrize("format", READERS)
def test_an_export_has_the_rows_of_every_segment(table, format):
    table.load(parquet(pa.concat_tables([PAYMENTS] * 9)))
    assert answer(table.append(ipc(PAYMENTS)), 200)["segments"] == 2
    expected = pa.concat_tables([PAYMENTS] * 10)
    assert read(table, format).to_pydict() == expected.to_pydict()
    page = read(table, format, offset=42, limit=5, columns="at,from,flag")
    assert page.to_pydict() == expected.select(["at", "from", "flag"])[42:47].to_pydict()
    assert read(table, format, limit=0).shape == (0, 7)


@pytest.mark.parametrize("zone", [None, "UTC", "Asia/Kolkata"])
@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_a_timestamp_keeps_its_instant_and_its_unit(table, unit, zone):
    ticks = pa.array([-1, None, 1_709_294_400], "int64")
    table.load(ipc({"at": ticks.cast(pa.timestamp(unit, zone))}))
    answer(table.append(table.export("parquet").content), 200)
    times = read(table)["at"]
    assert times.type == pa.timestamp(unit, zone and "UTC")
    assert times.cast("int64").to_pylist() == ticks.to_pylist() * 2


def test_dates_decimals_and_nulls_get_the_nearest_type(table):
    day, midnight = datetime.date(1969, 7, 20), datetime.datetime(1969, 7, 20)
    given = {
        "day": pa.array([day, None], pa.date32()),
        "long_day": pa.array([None, day], pa.date64()),
        "price": [Decimal("-19.99"), None],
        "key": [None, Decimal(2**62)],
        "half": np.array([0.5, 2], "float16"),
        "flag": [None, True],
        "nothing": [None, None],
    }
    expected = given | {"day": [midnight, None], "long_day": [None, midnight]}
    expected |= {"price": [-19.99, None], "key": [None, 2**62], "half": [0.5, 2]}
    for data in (parquet(given), ipc(given)):
        table.load(data)
        assert read(table).to_pydict() == expected


def test_rows_keep_their_order_among_threads(table):
    rows = pa.table({"row": np.arange(300_000)})
    table.load(parquet(rows, row_group_size=70_000))
    assert read(table).equals(rows)


def test_only_an_index_that_means_something_is_a_column(table):
    frame = pd.DataFrame({"x": [1, 2, 3, 4]})
    assert list(table.read(frame.to_parquet())) == ["x"]
    appended = answer(table.append(frame.iloc[[3, 0, 1]].to_parquet()), 200)
    assert appended["rows"] == 7 and "index has no name" in appended["load"]["warnings"][0]
    assert table.read(frame.rename_axis("id").to_parquet())["id"] == ("int64", [0, 1, 2, 3])
    lettered = table.read(frame.set_axis(list("abcd")).to_parquet())
    assert lettered["__index_level_0__"] == ("text", list("abcd"))


def test_an_archive_of_parts_has_its_folders_keys_as_columns(table, tmp_path):
    rows = write_parts(tmp_path / "rows")
    assert table.load(packed(tmp_path / "rows", "zip"))["load"]["parts"] == 4
    assert read(table).to_pydict() == rows.to_pydict()
    assert table.read(packed(tmp_path / "rows", "tar"), types="day:text")["day"][1][-1] == "10"
    pq.write_to_dataset(pa.table({"x": [1, 2], "key": [7, None]}), tmp_path / "nulls", ["key"])
    assert table.read(packed(tmp_path / "nulls", "zip"))["key"] == ("int64", [7, None])


def test_types_change_numbers_that_fit(table):
    data = parquet({"n": [1.0, None, 300.0], "name": ["1", "2", "3"]})
    assert table.read(data, types="n:int16")["n"] == ("int16", [1, None, 300])
    assert 'row 3: its "n" does not fit int8' in table.refusal(data, 422, types="n:int8")
    assert "is text in the file" in table.refusal(data, 422, types="name:int64")
    assert 'no column "m"' in table.refusal(data, 422, types="m:int64")


def test_an_append_with_another_schema_changes_nothing(table):
    second = pa.array([1], "timestamp[s]")
    before = table.read(ipc({"n": [1], "at": second}))
    for rows, words in [
        ({"n": [1.5], "at": second}, '"n"'),
        ({"n": [1]}, '"at"'),
        ({"n": [1], "at": second, "more": [1]}, '"more"'),
        ({"n": [1], "at": [NOON]}, 'its "at" does not fit'),
    ]:
        assert words in answer(table.append(ipc(rows)), 422)["detail"]
    answer(table.append(parquet({"n": [1], "at": second})[:-1]), 400)
    assert table.columns() == before
    assert answer(table.append(parquet({"at": [None], "n": [None]})), 200)["rows"] == 2


def test_an_append_takes_any_width_that_holds_its_values(table):
    table.load("n,x,memo,at\n1,0.5,a,2024-03-01\n", types="n:int32")
    noon = pd.Timestamp("2024-03-01 13:00+01:00")
    batch = pd.DataFrame({"n": [2, None], "x": [3, 2**53], "memo": np.nan, "at": noon})
    answer(table.append(batch.to_parquet()), 200)
    narrow = {"n": pa.array([3], "uint8"), "x": pa.array([0.25], "float32"), "memo": ["b"]}
    answer(table.append(ipc(narrow | {"at": pa.array([None], "float64")})), 200)
    answer(table.append(pd.DataFrame({name: [] for name in batch}).to_parquet()), 200)
    before = table.columns()
    assert before["n"] == ("int32", [1, 2, None, 3])
    assert before["x"] == ("fp64", [0.5, 3, 2**53, 0.25])
    assert before["memo"] == ("text", ["a", None, None, "b"])
    assert read(table)["at"][1].as_py() == datetime.datetime(2024, 3, 1, 12)
    for change, words in [
        ({"n": [2**31]}, 'its "n" does not fit int32 exactly'),
        ({"n": [float("nan")]}, 'its "n" does not fit int32 exactly'),
        ({"x": [2**53 + 1]}, 'its "x" does not fit fp64 exactly'),
        ({"n": [True]}, '"n" is bool in the file, but int32'),
        ({"memo": [7]}, '"memo" is int64 in the file, but text'),
        ({"at": ["2024-03-01"]}, "send the rows as CSV"),
    ]:
        refused = table.append(ipc(narrow | {"at": [NOON]} | change))
        assert words in answer(refused, 422)["detail"]
    assert table.columns() == before


def test_columns_chooses_among_a_file_s(table):
    data = parquet({"tags": [[1]], "a,b": [1], "wait": [datetime.timedelta(1)], "c": ["x"]})
    assert "`columns`" in table.refusal(data, 422)
    assert 'the file has no column "d"' in table.refusal(data, 422, columns="c,d")
    table.load(data, columns="c,a,b", types="c:text")
    assert "`columns`" in answer(table.append(data), 422)["detail"]
    answer(table.append(data, columns="a,b,c"), 200)
    answer(table.append('when,"a,b",c\n01/02/2024,2,y\n', columns="c,a,b"), 200)
    expected = [("c", ("text", ["x", "x", "y"])), ("a,b", ("int64", [1, 1, 2]))]
    assert list(table.columns().items()) == expected


@pytest.mark.parametrize(
    ("text", "is_rounded"),
    [
        ("12.340000000000000000", False),
        ("0.300000000000000040", False),
        ("-1234567890123456.5", False),
        ("9007199254740993.00", True),
        ("1.123456789012345678", True),
    ],
)
def test_a_decimal_that_loses_digits_is_named(table, text, is_rounded):
    report = table.load(parquet({"price": [Decimal(text)]}))["load"]
    assert ("more digits" in str(report.get("warnings"))) == is_rounded
    assert table.rows() == [[float(text)]]


@pytest.mark.parametrize(
    ("column", "status", "words"),
    [
        ([[1]], 422, '"odd" holds lists'),
        ([{"a": 1}], 422, '"odd" holds structs'),
        ([datetime.timedelta(1)], 422, '"odd" holds durations'),
        ([b"\xff"], 400, "not UTF-8"),
    ],
)
def test_a_column_with_no_counterpart_is_named(table, column, status, words):
    assert words in table.refusal(parquet({"n": [1], "odd": column}), status)
