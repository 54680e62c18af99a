"""However a file was saved or typed, it gives the same graph as the clean one."""

import bz2
import gzip
import lzma
import re
import struct
from dataclasses import dataclass, field

import pytest

from .packing import as_tar, as_zip

WEIGHTS = {(1, 2): 7, (2, 3): 15, (3, 1): -2, (4, 1): 0}
PATTERN = dict.fromkeys(WEIGHTS, True)
NAMES = {("ann", "bo"): 7.5, ("bo", "josé"): 0.25, ("josé", "ann"): -2.0}


@dataclass
class Sample:
    """A file's head, its rows with a space between fields, and what it must load as."""

    head: list
    rows: list
    entries: dict
    delimiter: str = " "
    comment: str = "#"
    has_header: bool = False
    options: dict = field(default_factory=dict)

    def text(self, delimiter=None, edit_row=str, edit_head=str):
        delimiter = delimiter or self.delimiter
        head = [line if line[0] in "%#c" else delimiter.join(line.split()) for line in self.head]
        rows = [delimiter.join(edit_row(row).split()) for row in self.rows]
        return "".join(f"{line}\n" for line in [*map(edit_head, head), *rows])


def rows_of(entries, template):
    return [template.format(*pair, weight) for pair, weight in entries.items()]


BANNER = "%%MatrixMarket matrix"
PAIRS, TRIPLES = rows_of(WEIGHTS, "{} {}"), rows_of(WEIGHTS, "{} {} {}")
HEADER = ["source target weight"]
SAMPLES = {
    "mtx": Sample([f"{BANNER} coordinate integer general", "4 4 4"], TRIPLES, WEIGHTS, comment="%"),
    "mtx-pattern": Sample(
        [f"{BANNER} coordinate pattern general", "4 4 4"], PAIRS, PATTERN, comment="%"
    ),
    "mtx-array": Sample(
        [f"{BANNER} array real general", "2 1"], ["0.5", "3"], {(1, 1): 0.5, (2, 1): 3}, comment="%"
    ),
    "snap": Sample(["# Nodes: 4 Edges: 4", "# FromNodeId\tToNodeId"], PAIRS, PATTERN, "\t"),
    "csv": Sample(HEADER, TRIPLES, WEIGHTS, ",", has_header=True),
    "csv-names": Sample(HEADER, rows_of(NAMES, "{} {} {}"), NAMES, ",", has_header=True),
    "tsv": Sample(["from to"], PAIRS, PATTERN, "\t", has_header=True),
    "konect": Sample(["% asym signed", "% 4 4 4"], TRIPLES, WEIGHTS, comment="%"),
    "graphchallenge": Sample([], TRIPLES, WEIGHTS, "\t"),
    "graphalytics": Sample([], PAIRS, PATTERN),
    "vertices": Sample([], ["1", "2", "30"], {}, options={"format": "vertices"}),
    "dimacs": Sample(["c roads", "p sp 4 4"], rows_of(WEIGHTS, "a {} {} {}"), WEIGHTS, comment="c"),
}


def with_comments(sample):
    *lines, last = sample.text().splitlines(keepends=True)
    remark = f'{sample.comment} a remark, with a " and 1 2 3\n'
    return "".join([*lines, remark, last, remark])


def as_zstd(data):
    """A frame of one stored block, which needs no compressor."""
    block_header = struct.pack("<I", len(data) << 3 | 1)[:3]
    return b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(data)) + block_header + data


def packed(*packers):
    def save(sample):
        data = sample.text().encode()
        for pack in packers:
            data = pack(data)
        return data

    return save


WAYS = {
    "crlf": lambda s: s.text().replace("\n", "\r\n"),
    "cr": lambda s: s.text().replace("\n", "\r"),
    "cr-crlf": lambda s: s.text().replace("\n", "\r\r\n"),
    "byte-order mark": lambda s: "\ufeff" + s.text(),
    "no final newline": lambda s: s.text().rstrip("\n"),
    "comments": with_comments,
    "blank rows": lambda s: "\n" + s.text().replace("\n", "\n\n \n"),
    "a spreadsheet's blank rows": lambda s: s.text(",") + ("," if " " in s.rows[0] else "") + "\n",
    "title": lambda s: "Exported from the archive\non a Monday\n\n" + s.text(),
    "spaces": lambda s: s.text(" "),
    "aligned": lambda s: s.text("   \t"),
    "tabs": lambda s: s.text("\t"),
    "commas": lambda s: s.text(","),
    "semicolons": lambda s: s.text(";"),
    "pipes": lambda s: s.text("|"),
    "upper case": lambda s: s.text(edit_head=str.upper),
    "lower case": lambda s: s.text(edit_head=str.lower),
    "spaces around lines": lambda s: re.sub("(?m)^(.+)$", r"  \1 ", s.text()),
    "spaces around fields": lambda s: s.text(f" {s.delimiter} "),
    "no-break spaces": lambda s: s.text(f"{s.delimiter}\xa0").replace(" matrix", "\xa0matrix"),
    "quotes": lambda s: s.text(edit_row=lambda row: re.sub(r"(\S+)", r'"\1"', row)),
    "a delimiter at the end": lambda s: s.text("\t").replace("\n", "\t\n"),
    "gzip": packed(gzip.compress),
    "gzip in members": packed(lambda data: gzip.compress(data[:5]) + gzip.compress(data[5:])),
    "bzip2": packed(bz2.compress),
    "xz": packed(lambda data: lzma.compress(data, preset=0)),
    "zstd": packed(as_zstd),
    "zip": packed(lambda data: as_zip({"README": b"Read me", "graph.txt": data})),
    "tar.gz": packed(lambda data: as_tar({"data/graph": data}), gzip.compress),
    "gz in a zip": packed(gzip.compress, lambda data: as_zip({"graph.gz": data})),
}


@pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)
def test_each_way_gives_the_clean_graph(loader, sample):
    def load(data, **options):
        description = loader.describe(data, **sample.options, **options)
        shape = [description[key] for key in ("rows", "cols", "directed", "type")]
        return shape, loader.export("csv")

    clean = loader(sample.text(), **sample.options)
    assert clean.entries == sample.entries and clean.rows and not clean.warnings
    expected = load(sample.text())
    for way, save in WAYS.items():
        assert load(save(sample)) == expected, way
    for encoding in ("utf-16", "windows-1252"):
        assert load(sample.text().encode(encoding), encoding=encoding) == expected, encoding


@pytest.mark.parametrize("kind", ["mtx", "mtx-pattern", "csv", "tsv", "konect", "dimacs"])
def test_a_timestamp_is_left_out_with_a_warning(loader, kind):
    sample = SAMPLES[kind]
    text = sample.text(
        edit_row=lambda row: f"{row} 1700000000",
        edit_head=lambda line: f"{line}{sample.delimiter}timestamp" if sample.has_header else line,
    )
    graph = loader(text)
    assert graph.entries == sample.entries and "left out" in graph.warnings


@pytest.mark.parametrize("kind", ["mtx", "csv", "graphchallenge", "dimacs"])
def test_a_decimal_comma_is_asked_about(loader, kind):
    sample = SAMPLES[kind]
    text = sample.text(";", lambda row: f"{row},5", lambda line: line.replace("integer", "real"))
    assert "decimal=comma" in loader.refusal(text, 422)
    halves = {pair: float(f"{weight}.5") for pair, weight in WEIGHTS.items()}
    assert loader(text, decimal="comma").entries == halves
