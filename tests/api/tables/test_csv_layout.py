"""A CSV file's rows and names, however it was saved."""

import csv
import gzip
import io
import zipfile

import pytest

from .support import as_csv

ROWS = [["who", "paid in", "n"], ["Zoë", "1.5", "1"], ['a "b", c', "", "2"], ["#d", "-2", ""]]
CLEAN = as_csv(ROWS)
COLUMNS = {
    "who": ("text", ["Zoë", 'a "b", c', "#d"]),
    "paid in": ("fp64", [1.5, None, -2]),
    "n": ("int64", [1, 2, None]),
}


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        for path, text in files.items():
            writer.writestr(path, text)
    return archive.getvalue()


WAYS = {
    "clean": CLEAN,
    "no last line end": CLEAN.rstrip(),
    "crlf": as_csv(ROWS, lineterminator="\r\n"),
    "cr": as_csv(ROWS, lineterminator="\r"),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": as_csv(ROWS, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "utf-32": CLEAN.encode("utf-32"),
    "semicolons": as_csv(ROWS, delimiter=";").replace("1.5", "1,5"),
    "pipes": as_csv(ROWS, delimiter="|"),
    "sep line": "sep=:\n" + as_csv(ROWS, delimiter=":"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "padded": CLEAN.replace("1.5", "  1.5 ").replace(",n", ", n "),
    "blank lines": "\n" + CLEAN.replace("\n", "\n\n"),
    "last delimiter": CLEAN.replace("\n", ",\n"),
    "last delimiter in rows": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "empty rows below": CLEAN + ",,\n,,\n",
    "comments above": "# Payments\n#\n" + CLEAN,
    "joined files": as_csv(ROWS[:2]) + "\ufeff" + as_csv([ROWS[0], *ROWS[2:]]),
    "gzip": gzip.compress(CLEAN.encode()),
    "zip": zipped({"README.md": "Payments", "data/t.csv": CLEAN, "__MACOSX/data/._t.csv": "\0"}),
}


@pytest.mark.parametrize("way", WAYS)
def test_each_way_of_saving_gives_the_same_table(table, way):
    assert table.read(WAYS[way]) == COLUMNS


def test_options_settle_what_a_file_does_not_say(table):
    assert "`encoding`" in table.refusal(CLEAN.encode("cp1252"), 400)
    assert table.read(CLEAN.encode("cp1252"), encoding="cp1252") == COLUMNS
    both = zipped({"a.csv": "x\n1\n", "b.csv": CLEAN})
    assert "`member` as one of a.csv, b.csv" in table.refusal(both, 422)
    assert table.read(both, member="b.csv") == COLUMNS
    commented = "a,b\n1,2\n# more\n3,4\n"
    assert "comments=usual" in table.refusal(commented, 400)
    assert table.read(commented, comments="usual")["a"] == ("int64", [1, 3])
    stray = 'a,b\n1,"x\n2,y\n3,z"\n'
    assert "quotes=none" in table.refusal(stray, 422)
    assert table.read(stray, quotes="none")["b"] == ("text", ['"x', "y", 'z"'])


def test_a_first_line_that_may_be_a_row_is_not_lost(table):
    text = "ann,1\nbob,2\n"
    assert "header=false" in table.refusal(text, 422)
    assert table.read(text, header=False) == {
        "column_1": ("text", ["ann", "bob"]),
        "column_2": ("int64", [1, 2]),
    }
    assert list(table.read(text, header=True)) == ["ann", "1"]
    assert list(table.read("id,2023\n1,2\n")) == ["id", "2023"]
    assert list(table.read("# of items,who\n1,ann\n")) == ["# of items", "who"]


@pytest.mark.parametrize("title", ["Payments\n", "Payments;;\n;;\n", "People;;Money\n"])
def test_a_title_is_not_taken_for_the_header(table, title):
    text, lines = title + WAYS["semicolons"], title.count("\n")
    assert f"skip_lines={lines} " in table.refusal(text, 422)
    assert table.read(text, skip_lines=lines) == COLUMNS


def test_a_stray_word_among_numbers_is_pointed_out(table):
    described = table.load("who,n\n,kg\n7,1\nann,2\nbob,3\n")
    assert described["load"]["warnings"] == ['the column "n" is text, because line 2 has "kg"']


def test_empty_and_repeated_names_are_numbered(table):
    described = table.load(',a,a,a_3,"say ""b"""\n0,1,2,3,4\n')
    assert list(table.columns()) == ["column_1", "a", "a_8", "a_3", 'say "b"']
    assert "repeats the name" in described["load"]["warnings"][0]


def test_rows_of_nulls_stay(table):
    assert table.read("a,b\n1,2\n,\n3,4\n")["a"] == ("int64", [1, None, 3])
    assert table.read('a\n1\n\n3\n""\n\n')["a"] == ("int64", [1, None, 3, None])


def test_spaces_part_columns_but_not_names(table):
    assert table.read("a   b\n10  x\n2   y\n") == {
        "a": ("int64", [10, 2]),
        "b": ("text", ["x", "y"]),
    }
    assert table.read("full name\nAnn Lee\n") == {"full name": ("text", ["Ann Lee"])}


@pytest.mark.parametrize(
    ("data", "status", "words"),
    [
        ("", 400, "ends before its first row"),
        ("a,b,c\n1,2,3\n4,5", 400, "line 3: it has 2 fields, and the header has 3"),
        ("a,b\n1,2\n3,4,5\n", 400, "line 3: it has 3 fields"),
        ('a,b\n1,"open\n', 400, "line 2: a quote is not closed"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], 400, "gzip"),
        ('[{"a": 1}]', 400, "JSON"),
        ("a" * 256 + "\n1\n", 413, "255 bytes"),
        ("a," * 1024 + "a\n", 413, "1024 columns"),
        (zipped({"xl/workbook.xml": "<a/>"}), 400, "save the sheet as CSV"),
    ],
    ids=lambda value: value if isinstance(value, int) else "",
)
def test_a_broken_file_is_refused(table, data, status, words):
    assert words in table.refusal(data, status)


def test_columns_keeps_some_and_leaves_the_rest_unread(table):
    rows = "01/02/2024,7,x\n03/04/2024,8,y\n"
    kept = table.read("when,n,name\n" + rows, columns="name,n")
    assert list(kept.items()) == [("name", ("text", ["x", "y"])), ("n", ("int64", [7, 8]))]
    assert '"n" twice' in table.refusal("when,n,name\n" + rows, 422, columns="n,n")
    table.load(rows, header=False, columns="column_2")
    assert table.append(rows, header=False, columns="column_2").status_code == 200
    assert table.rows() == [[7], [8], [7], [8]]
