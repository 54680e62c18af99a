"""Expressions over columns."""

import itertools
import math

import numpy as np
import pytest

from .support import entries_of, refusal

REAL_TYPES = ["bool", "int8", "uint8", "int32", "uint32", "int64", "uint64", "fp32", "fp64"]
FORMS = [f"A {symbol} B" for symbol in ["+", "-", "*", "/", "%", "<", "==", "&&"]]
FORMS += ["min(A, B)", "pow(A, B)", "abs(A)", "-A", "minv(A)", "round(A)", "sqrt(A)", "isnan(A)"]
FORMS += ["A ? A : B", "random(A, B)", "fp32(A)", "int16(A)", "uint64(A)", "bool(A)"]
INTEGER_FORMS = ["A << B", "A >> B", "A ^ B", "~A", "popcount(A)"]


def numbered(**columns):
    rows = len(next(iter(columns.values()))[1])
    return {"n": ("Int64", range(rows)), **columns}


@pytest.mark.parametrize("kind", REAL_TYPES)
def test_every_operator_gives_what_it_does_in_ewise(table, kind):
    samples = [0, 1, -1, 3, -128, 255, 2.5, -0.1, 2**31, -(2**63), 1e30]
    a, b = zip(*itertools.product(map(float, samples), repeat=2), strict=True)
    table.load(**numbered(a=("Float64", a), b=("Float64", b)))
    vectors = {"a": {"ids": list(range(len(a))), "values": a}}
    vectors["b"] = vectors["a"] | {"values": b}
    for form in FORMS + (INTEGER_FORMS if not kind.startswith("fp") else []):
        text = form.replace("A", f"{kind}({{0}})").replace("B", f"{kind}({{1}})")
        got = table.job(id="n", value=text.format("a", "b"), duplicates="first")["result"]
        operator = {"expr": text.format("x", "y")}
        wanted = table.daemon.result(op="ewise", **vectors, operator=operator, device="cpu")
        assert got["type"] == wanted["type"], text
        values = [list(entries_of(result).values()) for result in (got, wanted)]
        if "pow" in form:  # A GPU's may differ in its last bits.
            np.testing.assert_allclose(*values, rtol=1e-14, err_msg=text)
        else:
            np.testing.assert_equal(*values, err_msg=text)


def test_nulls(table):
    table.load(**numbered(a=("Int64", [1, 2, None]), ok=("boolean", [None, True, False])))
    assert table.chosen("a != 1") == [1]
    assert table.chosen("!(a == 1)") == [1, 2]
    assert table.chosen("isnull(a + 1)") == [2]
    assert table.chosen("isnull(n)") == []
    assert table.chosen("ok") == [1]
    assert table.chosen("!ok") == [2]
    assert table.chosen("ok || a == 1") == [0, 1]
    assert table.entries(id="n", value="ok ? 7 : a") == {"0": 1, "1": 7}


def test_an_expression_need_name_no_column(table):
    table.load(n=("Int64", [4, 4, 6]))
    assert table.entries(id="n", value="0.5", where="true") == {"4": 1, "6": 0.5}
    assert table.chosen("1 > 2") == []


def test_nan_is_a_number(table):
    table.load(**numbered(a=("Float64", [0.0, 4.0])))
    assert table.chosen("isnull(a / a)") == []
    assert table.chosen("a / a != n") == [0]
    assert table.chosen("a / a <= n") == [1]
    assert math.isnan(table.entries(id="n", value="a / a")["0"])


def test_names(table):
    columns = {name: ("Int64", [1, 5]) for name in ["unit price", "a`b", "x", "time", "US$", "t"]}
    table.load(**numbered(**columns))
    assert table.entries(id="n", value="unit price") == {"0": 1, "1": 5}
    assert table.entries(id="n", value="`unit price` + `a``b` + x + time") == {"0": 4, "1": 20}
    assert table.chosen("`t` > limit && i == 1", args={"limit": 2, "t": 0}) == [1]
    step = {"let": "$v", "op": "project", "table": table.name, "id": "n", "value": "US$"}
    steps = [{"let": "$most", "expr": "2"}, step | {"where": "`US$` < $most"}]
    result = table.daemon.result(op="program", steps=steps, device=table.device)
    assert entries_of(result) == {"0": 1}


def test_times_at_the_edges_of_their_units(table):
    seconds = ["0001-01-01", "2024-03-01T08:30:00", "9999-12-31"]
    nanoseconds = ["1677-09-22T00:00:00.000000001", "2024-03-01T08:30:00.000000001", "2262-04-11"]
    table.load(**numbered(s=("datetime64[s]", seconds), ns=("datetime64[ns]", nanoseconds)))
    assert table.chosen("s < ns") == [0, 1]
    assert table.chosen("ns > time('0001-01-01') && ns < time('9999-01-01')") == [0, 1, 2]
    assert table.chosen("s == time('2024-03-01T09:30:00+01:00')") == [1]
    assert table.chosen("s == time('2024-03-01T08:30:00.5Z')") == []
    assert table.chosen("s >= time('2024-03-01T08:30:00.000000001')") == [2]
    assert table.chosen("ns - 60 > time('2024-03-01T08:29')") == [1, 2]
    assert table.chosen("s < time('2024-03-01') + hours * 3600", args={"hours": 9}) == [0, 1]
    assert table.entries(id="n", value="ns - s", where="n == 1") == {"1": 1e-9}


def test_an_arg_compares_exactly(table):
    table.load(**numbered(big=("Int64", [2**53, 2**53 + 1]), single=("Float32", [2**24, 0.1])))
    assert table.chosen("big > bound", args={"bound": float(2**53)}) == [1]
    assert table.chosen("single >= bound", args={"bound": 2**24 + 1}) == []
    assert table.chosen("single == 0.1") == [1]


def test_a_long_list_of_texts(table):
    table.load(**numbered(kind=("string", ["k7", None, "k63", "k64"])))
    assert table.chosen(" || ".join(f"kind == 'k{k}'" for k in range(64))) == [0, 2]


@pytest.mark.parametrize(
    ("where", "complaint"),
    [
        ("amout > 1", "where: 'amout' is no column and no arg (the table has 'n', 'kind', 'ts')"),
        ("kind == 1", "cannot compare the text column 'kind' and a number"),
        ("n == '1'", "cannot compare the int64 column 'n' and a text"),
        ("ts > '2024-03-01'", "the timestamp column 'ts' and a text; a time is written as time("),
        ("ts > 5", "the timestamp column 'ts' and a number"),
        ("'kind' == 'a'", "a column's name goes in backquotes"),
        ("kind + 1 > 0", "'+' takes numbers, and not the text column 'kind'"),
        ("n > 0 && ts", "'&&' takes numbers, and not the timestamp column 'ts'"),
        ("(kind)", "where: must be a condition, and not the text column 'kind'"),
        ("ts + 0.5 > ts", "a time moves by a whole number of seconds"),
        ("ts > time('03/04/2024')", "is not a time in ISO 8601"),
        ("ts > time('2024-02-30')", "is not a time in ISO 8601"),
        ("ts > time(n)", "expected a time in single quotes"),
        ("kind == 'wire", "this ' is never closed, at column 9"),
        ('kind == "wire"', "text goes in single quotes"),
        ("n > 0 && kind == kind", "'n' is both a column and an arg"),
        ("fc64(`n`) == 1", "is complex"),
        ("ts.year == 1", "backquotes"),
    ],
)
def test_faults_are_found_before_the_queue(table, where, complaint):
    table.load(**numbered(kind=("string", ["a"]), ts=("datetime64[s]", ["2024-03-01"])))
    args = {"n": 1} if "both" in complaint else None
    job = {"table": table.name, "id": "n", "where": where, "args": args}
    problem = refusal(table.daemon, 400, "/v1/explain", **job)
    assert problem["code"] == "bad_expression"
    assert complaint in problem["detail"]


@pytest.mark.parametrize("text", ["x == 'a'", "isnull(x)", "x > time('2024-03-01')"])
def test_other_expressions_have_no_text_or_nulls(daemon, text):
    problem = refusal(daemon, 400, op="apply", a=[1], operator={"expr": text})
    assert "are for a table's columns" in problem["detail"]
