"""Appending rows, and exporting them."""

import json
import math
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import answer

from .support import as_csv

START = "who,n,at\nann,1,2024-03-01T00:00:00Z\n"


def test_any_series_of_appends_gives_the_rows_in_order(table):
    generator = random.Random(3)
    table.load("word,n\n", types="word:text,n:int64")
    rows = []
    for version in range(2, 120):
        words = [None, "7", *(f"w{generator.randrange(300)}" for _ in range(3))]
        numbers = [None, version] if version % 3 == 0 else [version, -version]
        count = generator.choice([0, 1, 1, 2, 40])
        added = [[generator.choice(words), generator.choice(numbers)] for _ in range(count)]
        added = [row for row in added if row != [None, None]]
        described = answer(table.append(as_csv([["word", "n"], *added])), 200)
        rows += added
        assert (described["version"], described["rows"]) == (version, len(rows))
        assert described["segments"] <= math.log2(len(rows) + 1) + 1
    assert table.rows() == rows
    for offset, limit in [(0, 0), (1, 5), (len(rows) - 60, 55), (len(rows), 1), (10**9, 1)]:
        assert table.rows(offset=offset, limit=limit) == rows[offset : offset + limit]


def test_an_append_is_read_with_the_tables_types(table):
    table.load(START)
    answer(table.append("at;who;n\n2024-03-02 01:00:00.5+01:00;007;2.0\n"), 200)
    answer(table.append("NA,NA,03/04/2024\n", header=False, date_order="dmy"), 200)
    assert table.rows() == [
        ["ann", 1, "2024-03-01T00:00:00.000000Z"],
        ["007", 2, "2024-03-02T00:00:00.500000Z"],
        ["NA", None, "2024-04-03T00:00:00.000000Z"],
    ]


@pytest.mark.parametrize(
    ("text", "status", "words"),
    [
        ("who,n\nbob,2\n", 422, 'lacks the table\'s column "at"'),
        ("who,n,at,more\nbob,2,,\n", 422, 'has a column "more"'),
        ("who,n,at,\nbob,2,,x\n", 422, 'has a column "column_4"'),
        ("bob,2,2024-03-01\n", 422, "header=false"),
        ("who,n,at\nbob,2,\ncy,2.5,\n", 422, 'line 3: "2.5" does not fit the column "n"'),
        ("who,n,at\nbob,007,\n", 422, '"007" does not fit'),
        ("who,n,at\nbob,2,2024-03-01T00:00:00.000000001\n", 422, "timestamp[us, UTC]"),
        ("who,n,at\nbob,2,03/04/2024\n", 422, "`date_order`"),
        ("who,n,at\nbob,2,\ncy,3", 400, "cut off"),
    ],
)
def test_another_schema_changes_nothing(table, text, status, words):
    before = table.load(START)
    assert words in answer(table.append(text), status)["detail"]
    assert answer(table.http.get(table.route), 200) == before


def test_appends_side_by_side_all_count(table):
    table.load("n\n0\n")
    with ThreadPoolExecutor(4) as pool:
        replies = pool.map(lambda n: answer(table.append(f"n\n{n}\n{n}\n"), 200), range(1, 21))
    assert sorted(reply["version"] for reply in replies) == list(range(2, 22))
    numbers = table.columns()["n"][1][1:]
    assert numbers[::2] == numbers[1::2] and sorted(numbers[::2]) == list(range(1, 21))


def test_each_format_has_the_chosen_columns(table):
    table.load('"a,b",ok,a\nx y,true,1.5\n,false,\nlast,true,0\n')
    options = {"columns": "ok,a,b,a", "limit": 2}
    assert table.export("csv", **options).text == 'ok,"a,b",a\ntrue,"x y",1.5\nfalse,,\n'
    assert table.export("tsv", columns="a,ok", offset=2).text == "a\tok\n0.0\ttrue\n"
    assert list(map(json.loads, table.export("ndjson", **options).text.splitlines())) == [
        {"ok": True, "a,b": "x y", "a": 1.5},
        {"ok": False, "a,b": None, "a": None},
    ]
    page = table.export("json", **options).json()
    assert (page["count"], page["truncated"]) == (3, True)
    for columns in ["nonesuch", "ok,ok", "ok,"]:
        answer(table.http.get(f"{table.route}/rows", params={"columns": columns}), 422)


def test_a_spreadsheet_gets_no_formula(table):
    table.load("who,=n\n=1+1,-5\n@x,2\n")
    assert table.export("csv").text == "\"who\",'=n\n'=1+1,-5\n'@x,2\n"
    assert table.export("csv", verbatim=True).text == "who,=n\n=1+1,-5\n@x,2\n"


@pytest.mark.parametrize("format", ["csv", "tsv"])
@pytest.mark.parametrize(
    "texts",
    [
        ["1", "2"],
        ["true"],
        ["NA", "1"],
        ["2024-03-01"],
        ["=a", "'=a", "-"],
        [" a ", "1,2\n3,4\n5,6"],
    ],
)
def test_an_export_loads_again_as_it_was(table, texts, format):
    rows = [["t", "the n"], *([text, "1"] for text in texts)]
    text = as_csv(rows, quoting=1)
    before = table.read(text, types="t:text", quotes="usual")
    assert before["t"] == ("text", texts)
    assert table.read(table.export(format).content) == before


def test_an_export_keeps_its_last_rows_of_nulls(table):
    before = table.read("a,b\n1,2\nNA,NA\n")
    assert table.read(table.export("csv").content) == before


def test_an_export_tells_empty_text_from_a_null(table):
    text = '"a",b\n"",1\n,\n'
    assert table.read(text)["a"] == ("text", ["", None])
    assert table.export("csv").text == text
