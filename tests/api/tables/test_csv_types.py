"""What a CSV file's columns become."""

import io
import json
import random
from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest

from .support import as_csv


def one_column(fields, delimiter=","):
    return as_csv([["key", "x"], *(["k", field] for field in fields)], delimiter=delimiter)


@pytest.mark.parametrize(
    ("fields", "kind", "values"),
    [
        (["1", "-2", "+3", "0"], "int64", [1, -2, 3, 0]),
        (["9223372036854775807", "-9223372036854775808"], "int64", [2**63 - 1, -(2**63)]),
        (["1", "2.5", "1e3", ".5", "-inf"], "fp64", [1, 2.5, 1000, 0.5, "-Infinity"]),
        (["TRUE", "false", ""], "bool", [True, False, None]),
        (["1", "NA", "null", "NaN", "#N/A", "\\N", ""], "int64", [1] + [None] * 6),
        (["1234567890123456.789", "0.125"], "fp64", [1234567890123456.789, 0.125]),
        (["1,234.5", "12"], "fp64", [1234.5, 12]),
        (["1,234,567", "1,000"], "int64", [1234567, 1000]),
        (["NL", "NA", ""], "text", ["NL", "NA", None]),
        (["", ""], "text", [None, None]),
    ],
)
def test_a_column_has_the_type_that_all_its_fields_fit(table, fields, kind, values):
    assert table.read(one_column(fields))["x"] == (kind, values)


@pytest.mark.parametrize(
    "fields",
    [
        ["10001", "02134"],
        ["1", "9223372036854775808"],
        ["0.5", "9007199254740993"],
        ["9007199254740993.0"],
        ["1", "1e999"],
        ["+31612345678"],
        ["555 123 456"],
        ["192.168.100.200"],
        ["1.2.10", "2.3.11"],
        ["1", "true"],
        ["1", "2024-03-01"],
        ["2024-02-30"],
        ["13/01/2024", "01/13/2024"],
        ["2024-03-01 12:00 CST"],
        ["9999-12-31", "2024-03-01T00:00:00.000000001"],
        ["2024-03-01T00:00:00.0000000001"],
    ],
)
def test_what_a_type_would_change_stays_text(table, fields):
    assert table.read(one_column(fields))["x"] == ("text", fields)


def test_the_last_field_of_a_long_file_counts(table):
    lines = [f"{i},{i},{i},01/02/2024,{'padding' * 20}" for i in range(30000)]
    text = "\n".join(["a,b,c,d,e", *lines, "0.5,007,,25/02/2024,"])
    described = table.load(text)
    assert [c["type"] for c in described["columns"]][:4] == ["fp64", "text", "int64", "timestamp"]
    assert described["load"]["warnings"] == ['the column "b" is text, because line 30002 has "007"']
    assert table.rows(offset=29999, columns="a,b,c,d") == [
        [29999, "29999", 29999, "2024-02-01T00:00:00"],
        [0.5, "007", None, "2024-02-25T00:00:00"],
    ]
    assert "line 30002" in table.refusal(text, 422, types="a:int32")


@pytest.mark.parametrize(
    ("field", "time"),
    [
        ("2024-03-01", "2024-03-01T00:00:00"),
        ("2024/3/1 9:05", "2024-03-01T09:05:00"),
        ("2024-03-01T12:30:15.25", "2024-03-01T12:30:15.250000"),
        ("2024-03-01 12:30:15,123456789", "2024-03-01T12:30:15.123456789"),
        ("2024-03-01T00:30:00+01:00", "2024-02-29T23:30:00Z"),
        ("2024-03-01 12:00:00-05", "2024-03-01T17:00:00Z"),
        ("2024-03-01 12:00:00 +0530", "2024-03-01T06:30:00Z"),
        ("2024-03-01 12:00:00 UTC", "2024-03-01T12:00:00Z"),
        ("20240301T120000Z", "2024-03-01T12:00:00Z"),
        ("Fri, 01 Mar 2024 12:00:00 GMT", "2024-03-01T12:00:00Z"),
        ("01/Mar/2024:12:00:00 -0100", "2024-03-01T13:00:00Z"),
        ("Fri Mar  1 12:00:00 2024", "2024-03-01T12:00:00"),
        ("March 1st, 2024 12:15 AM", "2024-03-01T00:15:00"),
        ("1-Mar-24", "2024-03-01T00:00:00"),
        ("3/25/2024 1:02:03 pm", "2024-03-25T13:02:03"),
        ("3/25/99", "1999-03-25T00:00:00"),
        ("25.03.2024 13:02", "2024-03-25T13:02:00"),
        ("05/05/2024", "2024-05-05T00:00:00"),
        ("1969-12-31 23:59:59.5", "1969-12-31T23:59:59.500000"),
    ],
)
def test_times_in_their_usual_spellings(table, field, time):
    assert table.read(one_column([field]))["x"] == ("timestamp", [time])


def test_the_calendar_is_pythons(table):
    generator = random.Random(1)
    span = int((datetime.max - datetime.min).total_seconds())
    times = [datetime.min + timedelta(seconds=generator.randrange(span)) for _ in range(3000)]
    times += [datetime.min, datetime(1900, 3, 1), datetime(2000, 2, 29), datetime(9999, 12, 31)]
    fields = [time.isoformat() for time in times]
    assert table.read(one_column(fields))["x"] == ("timestamp", fields)


def test_a_date_that_could_be_day_or_month_first_needs_its_order(table):
    text = one_column(["01/01/2024", "03/04/2024"])
    detail = table.refusal(text, 422)
    assert "`date_order`" in detail and 'line 3: "03/04/2024"' in detail
    assert table.read(text, date_order="dmy")["x"][1][1] == "2024-04-03T00:00:00"
    assert table.read(text, date_order="mdy")["x"][1][1] == "2024-03-04T00:00:00"
    assert table.read(text, types="x:text")["x"][1][1] == "03/04/2024"
    assert "`date_order`" in table.refusal(one_column(["24/03/01"]), 422)
    assert "`date_order`" in table.refusal(one_column(["25/04/2024"]), 422, date_order="mdy")


def test_a_decimal_comma_is_read_where_the_file_leaves_no_doubt(table):
    assert table.read(one_column(["1,5", "1.234,5"], ";"))["x"] == ("fp64", [1.5, 1234.5])
    assert table.read("a;b\n1,5;1,234\n")["b"] == ("fp64", [1.234])
    assert table.read('a,b\n1.5,"1,234"\n')["b"] == ("int64", [1234])
    for text in ["a;b\nx;1,234\n", "a;b\n1,5;1.234\n", "a\tb\nx\t1,5\n"]:
        assert "decimal=comma" in table.refusal(text, 422)
    assert table.read("a;b\nx;1,234\n", decimal="comma")["b"] == ("fp64", [1.234])
    assert table.read("a;b\nx;1,234\n", decimal="point")["b"] == ("int64", [1234])
    assert table.read("a\tb\nx\t1,5\n", decimal="point")["b"] == ("text", ["1,5"])


def test_a_columns_type_can_be_given(table):
    text = 'zip,n,big,ok,day,"a,b"\n10001,007,18446744073709551615,yes,20240301,1\n2,-,1,0,,2\n'
    types = {"zip": "text", "n": "int8", "big": "uint64", "ok": "bool", "day": "timestamp"}
    assert table.read(text, null="-", types=json.dumps(types | {"a,b": "fp32"})) == {
        "zip": ("text", ["10001", "2"]),
        "n": ("int8", [7, None]),
        "big": ("uint64", [2**64 - 1, 1]),
        "ok": ("bool", [True, False]),
        "day": ("timestamp", ["2024-03-01T00:00:00", None]),
        "a,b": ("fp32", [1, 2]),
    }
    assert '"10001" does not fit the column "zip"' in table.refusal(text, 422, types="zip:int8")
    assert '"nonesuch"' in table.refusal(text, 422, types="zip:text, nonesuch:text")
    for wrong in ["zip", "zip:date", "zip:fc64", "zip:text,zip:text", '{"zip": 1}', "{"]:
        assert "`types`" in table.refusal(text, 400, types=wrong)


def test_a_frame_comes_back_as_pandas_wrote_it(table):
    generator = np.random.default_rng(2)
    count = 2000
    words = ["ann", "b,c", 'say "hi"', "two\nlines", "é€😀", "#tag", "x" * 5000]
    frame = pd.DataFrame(
        {
            "n": pd.array(generator.integers(-(2**62), 2**62, count), "Int64"),
            "x": generator.normal(size=count) * 10.0 ** generator.integers(-30, 30, count),
            "ok": pd.array(generator.random(count) < 0.5, "boolean"),
            "word": generator.choice(words, count, p=[0.2, 0.2, 0.2, 0.2, 0.1, 0.09, 0.01]),
            "at": pd.to_datetime(generator.integers(-(2**62), 2**62, count), utc=True),
        }
    )
    frame = frame.mask(generator.random(frame.shape) < 0.1)
    local = frame.assign(at=frame["at"].dt.tz_convert("Etc/GMT+5"))
    described = table.load(local.to_csv(index=False))
    assert [c["type"] for c in described["columns"]] == [
        "int64",
        "fp64",
        "bool",
        "text",
        "timestamp",
    ]
    assert [c["nulls"] for c in described["columns"]] == frame.isna().sum().tolist()
    back = pd.read_csv(
        io.BytesIO(table.export("csv").content),
        dtype={"n": "Int64", "ok": "boolean"},
        parse_dates=["at"],
    )
    pd.testing.assert_frame_equal(back, frame, check_exact=True)
