"""Public files, against the answers that come with them."""

import csv
import re

import pytest


def table(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def matrix_files(corpus, *verdicts):
    rows = [row for row in table(corpus / "mtx/EXPECT.tsv") if row["verdict"] in verdicts]
    assert rows
    return [(row, (corpus / "mtx" / row["file"]).read_bytes()) for row in rows]


def as_number(value):
    if isinstance(value, dict):
        return complex(float(value["re"]), float(value["im"]))
    return float(value) if isinstance(value, str) else value


def assert_as_recorded(graph, row, with_values=True):
    assert f"{len(graph.rows)}x{len(graph.cols)}" == row["shape"], row["file"]
    entries = int(row["entries_after_mirroring"]) - int(row["duplicates"])
    assert len(graph.entries) == entries, row["file"]
    if with_values:
        total = sum(map(as_number, graph.entries.values()))
        assert total == pytest.approx(complex(row["value_sum"]), nan_ok=True), row["file"]


def test_valid_and_lenient_matrices_load(loader, corpus):
    nist = loader(corpus / "mtx/fmm/nist_ex1.mtx").entries
    identity = {(1, 1): 1, (2, 2): 1, (3, 3): 1}
    for row, data in matrix_files(corpus, "valid", "lenient"):
        graph = loader(data)
        assert graph.load["format"] == "mtx", row["file"]
        if row["shape"] != "-":
            assert_as_recorded(graph, row)
        elif "lowercase_banner" in row["file"]:
            assert graph.type == "bool" and graph.entries
        elif "indented" in row["file"]:
            assert graph.entries == {(1, 1): 1}
        else:
            assert graph.entries == (nist if "nist" in row["file"] else identity), row["file"]


def test_invalid_matrices_are_refused_with_their_line(loader, corpus):
    for row, data in matrix_files(corpus, "reject"):
        assert re.match(r"line \d+: ", loader.refusal(data, 400, 413, 422)), row["file"]


def test_complex_matrices_load_whole_and_as_patterns(loader, corpus):
    for row, data in matrix_files(corpus, "valid-complex"):
        assert_as_recorded(loader(data), row)
        assert_as_recorded(loader(data, weight="none"), row, with_values=False)


def test_matrices_on_which_readers_differ_get_the_documented_choice(loader, corpus):
    for row, data in matrix_files(corpus, "policy"):
        if " vector " in row["first_line"]:
            assert "vector" in loader.refusal(data, 422)
        elif row["note"].startswith("value beyond double"):
            assert re.search("overflows (fp64|fc64)", loader.refusal(data, 400))
        elif "%%GraphBLAS" in row["note"]:
            assert "fp64" in loader.refusal(data, 400)
            assert max(map(float, loader(data, type="fp64").entries.values())) > 2**63
            assert row["file"].endswith(f"_{loader(data, type='declared').type}.mtx")
        elif row["note"].startswith("no banner"):
            with_banner = row["file"].replace("_noheader", "").replace("0067", "0067_jumbled")
            assert loader(data, format="mtx") == loader(corpus / "mtx" / with_banner)
        else:
            graph = loader(data)
            assert_as_recorded(graph, row)
            assert graph.load["duplicates"] == 1 and "summed" in graph.warnings
            assert_as_recorded(loader(data, type="declared"), row, "bool" not in row["file"])


def test_real_graphs_need_no_option_but_direction(loader, corpus):
    answers = {row["file"]: row for row in table(corpus / "real/ANSWERS.tsv")}
    files = [path for path in (corpus / "real").iterdir() if not path.stem.isupper()]
    assert {path.name for path in files} == set(answers)
    for path in files:
        graph = loader.describe(path, directed=answers[path.name]["directed"] == "1")
        assert graph["rows"] == graph["cols"] == int(answers[path.name]["nodes"]), path.name
        assert bool(graph["load"]["warnings"]) == (path.name == "flights-airport.csv"), graph


def test_a_count_is_the_weight_only_when_asked(loader, corpus):
    path = corpus / "real/flights-airport.csv"
    assert loader.describe(path)["type"] == "bool"
    with path.open() as file:
        counts = {(a, b): int(count) for a, b, count in list(csv.reader(file))[1:]}
    assert loader(path, weight="count").entries == counts


def test_files_that_trouble_other_tools(loader, corpus):
    cases = corpus / "cases"
    assert len(loader(cases / "isolated.mtx").rows) == 5
    assert len(loader(cases / "id_gaps.txt").rows) == 3
    assert loader.describe(cases / "duplicates.txt", directed=False)["edges"] == 5
    assert len(loader(cases / "symmetric_blank_lines.mtx").entries) == 5
    assert loader(cases / "zero_by_zero.mtx").rows == []
    assert {"007", "7", "Smith, J", "NA", "100000"} < set(loader(cases / "string_ids.csv").rows)
    big = cases / "big_ids.txt"
    assert set(loader(big).entries) == set(re.findall(r"(?m)^(\S+) (\S+)", big.read_text()))
    assert loader.refusal((cases / "zero_based.mtx").read_bytes(), 400).startswith("line 3:")
    for cut in ("short.mtx", "truncated.txt.gz"):
        assert re.match(r"line \d+: .*cut off", loader.refusal((cases / cut).read_bytes(), 400))


def test_graphalytics_pairs_keep_their_isolated_vertices(daemon, loader, corpus):
    folder, vertices = corpus / "graphalytics", f"{loader.name}-vertices"
    for case in table(folder / "CASES.tsv"):
        daemon.load(vertices, folder / case["vertices"], format="vertices", replace=True)
        graph = loader.describe(
            folder / case["edges"], ids_from=vertices, directed=case["directed"]
        )
        assert (graph["rows"], graph["edges"]) == (int(case["n"]), int(case["m"])), case
