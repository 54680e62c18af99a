"""Files of several blocks, which threads parse side by side."""

import gzip
import io

import numpy as np
import pytest
from harness import Daemon

from .loader import Loader

BLOCK = 2 << 20


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("import")


@pytest.fixture(scope="module")
def loader(folder):
    with Daemon("--threads", 4, "--import-dir", folder, env={"OMP_WAIT_POLICY": "passive"}) as own:
        yield Loader(own, "g")


def records(loader):
    return np.load(io.BytesIO(loader.export("npy"))).tolist()


def random_pairs(count, digits):
    """Distinct pairs, whose ids have every length up to `digits`."""
    rng = np.random.default_rng(digits)
    ids = rng.integers(1, 10 ** rng.integers(1, digits + 1, (count, 2)))
    return list(dict.fromkeys(map(tuple, ids.tolist())))


@pytest.mark.parametrize(("digits", "line_end"), [(6, "\n"), (9, "\r\n"), (18, "\r")])
def test_integer_ids_of_every_length(loader, digits, line_end):
    pairs = random_pairs(60_000, digits)
    weighted = [(u, v, (u + v) % 1000 / 8) for u, v in pairs]
    text = "".join(f"{u}\t{v}\t{weight:.35f}{line_end}" for u, v, weight in weighted)
    assert len(text) > BLOCK
    assert loader.describe(text)["load"]["lines"] == len(pairs)
    assert records(loader) == sorted(weighted)


def test_a_symmetric_matrix_from_the_import_folder(loader, folder):
    pairs = random_pairs(70_000, 9)
    sizes = f"{10**9} {10**9} {3 * len(pairs)}"
    text = f"%%MatrixMarket matrix coordinate pattern symmetric\n{sizes}\n"
    text += "".join(f"{u} {v}\n" for u, v in pairs) * 3
    assert len(text) > BLOCK
    (folder / "g.mtx.gz").write_bytes(gzip.compress(text.encode(), 1))
    loader.daemon.create("g", path="g.mtx.gz", replace=True)
    listed = np.load(io.BytesIO(loader.export("npy")))
    keys = np.array(pairs) @ [[2**32, 1], [1, 2**32]]
    assert np.array_equal(listed["row"] * 2**32 + listed["col"], np.unique(keys))


def test_quoted_line_breaks_across_blocks(loader):
    names = [f'{i}\n"{"x" * 150}",\r\n' for i in range(15_000)]
    quoted = ['"' + name.replace('"', '""') + '"' for name in names]
    text = "source,target\n" + "".join(f"{name},hub\n" for name in quoted)
    assert len(text) > BLOCK
    assert loader(text).entries == {(name, "hub"): True for name in names}


def test_the_last_line_may_change_the_types(loader):
    graph = loader("1000000 2000000 3\n" * 250_000 + "1000000 x 0.5\n", duplicates="first")
    assert graph.entries == {("1000000", "2000000"): 3, ("1000000", "x"): 0.5}
    assert graph.type == "fp64" and "line 250001" in graph.warnings


def test_repeats_meet_in_the_order_of_the_file(loader):
    text = "".join(f"1000000 2000000 {i}\n" for i in range(200_000))
    assert loader(text, duplicates="first").entries == {(10**6, 2 * 10**6): 0}
    assert loader(text, duplicates="last").entries == {(10**6, 2 * 10**6): 199_999}


@pytest.mark.parametrize("padding", range(3))
def test_lines_are_counted_across_blocks(loader, padding):
    """With one of these paddings, a block ends between a CR and its LF."""
    line = "1000000 200000\r\n"
    lines = BLOCK // len(line)
    text = " " * padding + line * (lines + 10) + "3\r\n" + line * lines + "4\r\n"
    assert loader.refusal(text, 400).startswith(f"line {lines + 11}: ")


def test_plain_lines_are_checked_like_any_other(loader):
    head = "%%MatrixMarket matrix coordinate integer general\n9 8 201\n"
    for line, words in [
        ("0 1 1", "first index"),
        ("10 1 1", "first index"),
        ("1 9 1", "second index"),
        (f"1 {2**32 + 1} 1", "second index"),
        ("1 1 1.5", "does not fit"),
        ("1 1 ", "weight is missing"),
        ("1 1 1e", "not a number"),
    ]:
        detail = loader.refusal(head + "9 8 1\n" * 100 + f"{line}\n" + "9 8 1\n" * 100, 400)
        assert detail.startswith("line 103: ") and words in detail
    assert loader("1 2\n" * 50 + "01 2\n" + "1 2\n" * 50).rows == ["01", "1", "2"]


def test_a_cut_in_packing_names_the_last_line(loader):
    lines = 400_000
    data = gzip.compress(b"1000000 2000000\n" * lines, 1)
    assert loader.refusal(data[:-8], 400).startswith(f"line {lines + 1}: ")
