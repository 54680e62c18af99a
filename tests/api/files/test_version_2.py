"""A data directory that format version 2 wrote. Every later release must open it."""

import itertools
import shutil
import struct
import zlib

from harness import ROOT, Daemon, answer

from .loader import read_graph
from .test_version_1 import FORMATS, IDS

FOLDER = ROOT / "tests/data/version-2"
VALUES = {
    "bool": [True, False, False, True],
    **{f"int{bits}": [1, -(2 ** (bits - 1)), 0, 2 ** (bits - 1) - 1] for bits in (8, 16, 32, 64)},
    **{f"uint{bits}": [1, 2, 0, 2**bits - 1] for bits in (8, 16, 32, 64)},
    "fp32": [0.1, -2.25, 0, "Infinity"],
    "fp64": [0.1, -1e300, 0, "NaN"],
    "fc32": [{"re": 0.1, "im": im} for im in (1, -2.25, 0, "Infinity")],
    "fc64": [{"re": 0.1, "im": im} for im in (1, -1e300, 0, "NaN")],
}

# The formats and the kinds of id take turns.
GRAPHS = list(zip(VALUES, itertools.cycle(FORMATS), itertools.cycle(IDS)))

PATH = {"record": [["seen", "bool"], ["dist", "fp64"], ["parent", "vertex"]]}
VECTORS = {
    "iso-complex": {"type": "fc64", "ids": [3, 8], "values": [{"re": 1, "im": 2}] * 2},
    "records": {
        "type": PATH,
        "ids": ["ann", "bob"],
        "values": {"seen": [True, False], "dist": [0, 2.5], "parent": [None, "cy"]},
    },
    "iso-records": {
        "type": PATH,
        "ids": [3, 8],
        "values": {"seen": [True, True], "dist": [1.5, 1.5], "parent": [8, 8]},
    },
}


def entries_of(type, format, ids):
    entries = dict(zip(itertools.product(IDS[ids], repeat=2), VALUES[type], strict=True))
    if format != "full":
        del entries[IDS[ids][1], IDS[ids][0]]
    return entries


def store_examples(daemon):
    for type, format, ids in GRAPHS:
        edges = [[*ends, value] for ends, value in entries_of(type, format, ids).items()]
        daemon.create(f"{type}-{format}-{ids}", edges=edges, type=type, storage=format)
    for name, vector in VECTORS.items():
        answer(daemon.http.put(f"/v1/vectors/{name}", json=vector), 201)
    daemon.create("sides", edges=[[3, "tea"], [8, "tea"]], bipartite=True)
    daemon.job(op="sssp", graph="uint8-hypersparse-text", source="josé", store="distances")


def assert_has_examples(daemon):
    for type, format, ids in GRAPHS:
        graph = read_graph(daemon, f"{type}-{format}-{ids}")
        assert (graph.description["format"], graph.type) == (format, type)
        assert (graph.rows, graph.cols) == (IDS[ids], IDS[ids])
        assert graph.entries == entries_of(type, format, ids)
    for name, vector in VECTORS.items():
        assert vector.items() <= answer(daemon.http.get(f"/v1/vectors/{name}"), 200).items()
    assert read_graph(daemon, "sides").entries == {(3, "tea"): True, (8, "tea"): True}
    dense = daemon.http.get("/v1/vectors/distances?format=npy").content
    assert dense.endswith(struct.pack("<2q", -1, 0))  # The fill was kept.


def test_it_opens_whole(tmp_path):
    with Daemon("--data-dir", shutil.copytree(FOLDER, tmp_path / "data")) as daemon:
        assert_has_examples(daemon)


def test_what_is_stored_today_opens_whole(tmp_path):
    with Daemon("--data-dir", tmp_path) as daemon:
        store_examples(daemon)
    with Daemon("--data-dir", tmp_path) as daemon:
        assert_has_examples(daemon)


def block(data):
    return data + struct.pack("<I", zlib.crc32(data))


def section(name, body, flags=0, index=0):
    return block(struct.pack("<16sIIQ", name, flags, index, len(body))) + block(body)


def split(data):
    """The opening, and each section as its name, body, flags and index."""
    sections, at = [], 16
    while at < len(data):
        name, flags, index, size = struct.unpack_from("<16sIIQ", data, at)
        sections.append((name.rstrip(b"\0"), data[at + 36 : at + 36 + size], flags, index))
        at += 40 + size
    return data[:16], sections


def test_sections_that_are_new_missing_or_damaged(tmp_path):
    opening, parts = split((FOLDER / "vectors/records.snapshot").read_bytes())

    def join(sections):
        return opening + b"".join(section(*part) for part in sections)

    def replaced(old, new):
        return join((name, body.replace(old, new), *rest) for name, body, *rest in parts)

    whole = join(parts)
    opened = {
        "optional": join([(b"hint", b"x", 1), *parts]),
    }
    opened["reversed"] = join([*parts[-2::-1], parts[-1]])
    newer = {
        "section `cube`": join([(b"cube", b"x"), parts[-1]]),
        "section `values` (number 1)": join([(b"values", b"", 0, 1), *parts]),
        "type `tensor`": replaced(b"record", b"tensor"),
        "type `fp16`": replaced(b"fp64", b"fp16"),
    }
    damaged = [join(parts[:i] + parts[i + 1 :]) for i in range(len(parts))]
    damaged += [join([part, *parts]) for part in parts]
    damaged += [whole[:i] + bytes([whole[i] ^ 4]) + whole[i + 1 :] for i in range(0, len(whole), 7)]
    damaged += [whole[:i] for i in range(0, len(whole), 37)]
    damaged += [whole + b"\0", replaced(b"dist", b"seen"), replaced(b"fp64", b"fc64")]

    (tmp_path / "vectors").mkdir()
    files = opened | {f"newer{i}": data for i, data in enumerate(newer.values())}
    for name, data in (files | {f"damaged{i}": data for i, data in enumerate(damaged)}).items():
        (tmp_path / f"vectors/{name}.snapshot").write_bytes(data)
    with Daemon("--data-dir", tmp_path) as daemon:
        listed = answer(daemon.http.get("/v1/vectors"), 200)["vectors"]
        assert {vector["name"] for vector in listed} == opened.keys()
        for name in opened:
            values = answer(daemon.http.get(f"/v1/vectors/{name}"), 200)["values"]
            assert values == VECTORS["records"]["values"]
        for words in newer:
            assert words in daemon.log
    assert {path.stem for path in (tmp_path / "vectors").iterdir()} == files.keys()
    assert len(list((tmp_path / "damaged").iterdir())) == len(damaged)
