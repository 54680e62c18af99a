"""Graphs from Parquet and Arrow. The same rows as CSV are the reference."""

import gzip
import random
import shutil
import uuid
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from harness import BINARY, Daemon, answer

from .columnar import WRITERS, by_duckdb, edges, ipc, packed, parquet, stream, write_parts, written
from .loader import read_graph

NUMBERS = pa.table(
    {"src": [5, 1, -2, 2**40, 1], "dst": [1, 5, 1, 5, 1], "weight": [3, 0, -1, 7, 2]}
)
NAMES = pa.table(
    {
        "note": [None, "a", None, "b"],
        "to": ["bob", "a name of more than twelve bytes", "zoë", "007"],
        "from": ["ann", "ann", "7", "bob"],
        "weight": [0.1, 2.0, -1e300, 4.5],
    }
)


def csv(table):
    return pa.table(table).to_pandas().to_csv(index=False)


@pytest.mark.parametrize("writer", WRITERS)
def test_each_tool_s_file_loads_as_its_csv_does(loader, writer):
    for table in (NUMBERS, NAMES):
        graph = loader(WRITERS[writer](table))
        assert graph == loader(csv(table))
        assert graph.load["format"] == ("parquet" if WRITERS[writer](table)[0] == 80 else "arrow")


@pytest.mark.parametrize("compression", ["none", "snappy", "gzip", "brotli", "lz4", "zstd"])
def test_each_compression_is_read(loader, compression):
    assert loader(parquet(NAMES, compression=compression)) == loader(csv(NAMES))


@pytest.mark.parametrize(
    "options",
    [
        {"directed": "false", "duplicates": "sum"},
        {"weight": "none"},
        {"source": "dst", "target": "1"},
        {"type": "fp32", "zeros": "drop"},
        {"type": "bool"},
        {"id_type": "text"},
        {"bipartite": "true"},
        {"format": "edges"},
        {"format": "vertices", "source": "dst"},
    ],
    ids=str,
)
def test_the_options_mean_what_they_do_for_csv(loader, options):
    assert loader(parquet(NUMBERS), **options) == loader(csv(NUMBERS), **options)


@pytest.mark.parametrize(
    "columns",
    [
        {"a": [1, 2, 3], "b": [2, 3, 1], "amount": [0.5, 1.5, 2.5], "kind": list("xyz")},
        {"id": [1, 2, 3], "u": [7, 8, 9], "v": [8, 9, 7], "w": [1, 2, 3]},
        {"Unnamed: 0": [0, 1, 2], "a": [7, 8, 9], "b": [8, 9, 7]},
        edges([1, 2, 3], weight_re=[1.0, 2.0, 3.0], weight_im=[0.5, 0.0, -1.0]),
    ],
    ids=",".join,
)
def test_columns_are_chosen_and_reported_as_for_csv(loader, columns):
    graph, reference = loader(parquet(columns)), loader(csv(columns))
    assert graph == reference
    for fact in ("source", "target", "weight", "unread_numbers", "warnings"):
        assert graph.load.get(fact) == reference.load.get(fact)


@pytest.mark.parametrize(
    "columns",
    [
        {"id": [1, 2, 3], "payer": list("abc"), "payee": list("bca")},
        {"to_account": [1, 2], "from_account": [2, 3]},
        {"userId": [1, 2], "movieId": [2, 3]},
        edges([1, 1], weight=[2, 3]),
    ],
    ids=",".join,
)
def test_what_is_ambiguous_as_csv_is_ambiguous(loader, columns):
    reference = loader.refusal(csv(columns), 422).removeprefix("line 1: ")
    assert loader.refusal(parquet(columns), 422) == reference


@pytest.mark.parametrize(
    "type",
    [
        pa.large_string(),
        pa.string_view(),
        pa.binary(),
        pa.dictionary(pa.int8(), pa.string()),
        pa.dictionary(pa.uint32(), pa.large_string()),
    ],
    ids=str,
)
def test_each_layout_of_text_gives_the_same_ids(loader, type):
    table = pa.table({name: NAMES[name].cast(type) for name in ("from", "to")})
    for data in (parquet(table), ipc(table, batch_rows=3)):
        assert loader(data) == loader(csv(NAMES), weight="none")


def test_a_category_that_no_row_has_is_no_vertex(loader):
    kinds = pd.CategoricalDtype(["unused", "b", "a"])
    frame = pd.DataFrame(edges(["a", "b"]), dtype=kinds)
    assert loader(frame.to_parquet()).rows == loader(written(frame.to_feather)).rows == ["a", "b"]


@pytest.mark.parametrize(
    ("column", "ids"),
    [
        (pa.array([1, 200], pa.uint8()), [1, 200]),
        (pa.array([-1, 2], pa.int32()), [-1, 2]),
        (pa.array([1, 2**64 - 1], pa.uint64()), ["1", str(2**64 - 1)]),
        (pa.array([1.0, 2.0]), [1, 2]),
        (pa.array([Decimal(-3), Decimal(2**50)], pa.decimal128(38, 0)), [-3, 2**50]),
        (pa.array(["10", "9"]), ["10", "9"]),
        (pa.array([4, 3]).dictionary_encode(), [3, 4]),
    ],
    ids=lambda value: str(getattr(value, "type", "")),
)
def test_ids_of_each_type(loader, column, ids):
    assert loader(ipc(edges(column))).rows == ids


def test_uuids_are_text_ids(loader):
    ids = sorted(str(uuid.UUID(int=random.Random(seed).getrandbits(128))) for seed in (1, 2))
    data = by_duckdb(pa.table(edges(ids)), "select source::uuid a, target::uuid b from given")
    assert loader(data).rows == ids


@pytest.mark.parametrize(
    ("given", "widened", "declared"),
    [
        ("bool", "bool", "bool"),
        ("int8", "int64", "int8"),
        ("uint32", "int64", "uint32"),
        ("float16", "fp64", "fp32"),
        ("float32", "fp64", "fp32"),
    ],
)
def test_weights_widen_unless_their_type_is_declared(loader, given, widened, declared):
    data = parquet(edges([1, 2], weight=np.array([1, 0], given)))
    for graph, type in ((loader(data), widened), (loader(data, type="declared"), declared)):
        assert (graph.type, graph.entries) == (type, {(1, 2): 1, (2, 1): 0})


@pytest.mark.parametrize(
    "type",
    [pa.decimal32(9, 2), pa.decimal64(18, 4), pa.decimal128(38, 18), pa.decimal256(76, 40)],
    ids=str,
)
def test_a_decimal_is_the_float_that_its_text_would_give(loader, type):
    generator = random.Random(1)
    sizes = [10 ** generator.randint(1, type.precision) for _ in range(200)]
    weights = [Decimal(f"{generator.randrange(1 - size, size)}e-{type.scale}") for size in sizes]
    table = edges(range(200), [0] * 200, weight=pa.array(weights, type))
    for data in (ipc(table), parquet(table)):
        assert list(loader(data).entries.values()) == [float(weight) for weight in weights]


def test_a_data_frame_s_index_is_a_column_only_if_it_has_a_name(loader):
    frame = pd.DataFrame({"a": [1, 2, 3, 4], "b": [2, 3, 4, 1]})
    filtered = loader(frame.iloc[[0, 1, 3]].to_parquet())
    assert (set(filtered.entries), filtered.warnings) == ({(1, 2), (2, 3), (4, 1)}, "")
    ranged = pd.DataFrame({"b": [2, 3, 4, 1]}, pd.RangeIndex(1, 5, name="a")).to_parquet()
    assert pq.read_schema(pa.BufferReader(ranged)).names == ["b"]
    assert loader(ranged, source="a", target="b") == loader(frame.to_parquet())


def test_a_frame_with_default_names_has_its_weights_third(loader):
    assert loader(pd.DataFrame([[7, 8, 0.5]]).to_parquet()).entries == {(7, 8): 0.5}


def test_columns_that_are_not_used_may_be_of_any_type(loader):
    table = {
        "tags": [{"a": 1, "b": [2]}, None],
        **edges([1, 2]),
        "wait": pa.array([1, 2], "duration[s]"),
    }
    for data in (parquet(table), ipc(table), stream(table)):
        graph = loader(data)
        assert set(graph.entries) == {(1, 2), (2, 1)}
        assert "left out: tags, wait" in graph.warnings


@pytest.mark.parametrize("write", [lambda table: parquet(table, row_group_size=70_000), ipc])
def test_rows_keep_their_order_among_threads(loader, write):
    rows = np.arange(400_000)
    data = write(edges(rows // 1000 % 7, rows % 2, weight=rows))
    frame = pd.DataFrame(edges(rows // 1000 % 7, rows % 2, weight=rows)).groupby(
        ["source", "target"]
    )
    for rule in ("first", "last"):
        assert loader(data, duplicates=rule).entries == frame.weight.agg(rule).to_dict()


def test_a_preview_has_the_columns_and_the_first_edges(loader):
    def preview(data):
        reply = loader.daemon.http.put(loader.route, content=data, params={"preview": "true"})
        return {key: answer(reply, 200)[key] for key in ("columns", "edges", "type")}

    assert preview(WRITERS["pandas"](NAMES)) == preview(csv(NAMES))
    assert loader.daemon.http.get(loader.route).status_code == 404


@pytest.mark.parametrize("write", [parquet, stream])
def test_a_file_s_edges_are_added_as_its_csv_s_are(loader, write):
    def after_adding(data):
        loader("source,target,weight\n1,5,10\n8,9,1\n", type="int32")
        reply = loader.daemon.http.post(f"{loader.route}/edges?duplicates=sum", content=data)
        answer(reply, 200)
        return loader.read()

    graph = after_adding(write(NUMBERS.set_column(2, "weight", [[3, 4, -1, 7, 2]])))
    assert (graph.entries[1, 5], graph.entries[8, 9]) == (14, 1)
    assert after_adding(write(NUMBERS)) == after_adding(csv(NUMBERS))


def test_a_file_with_no_rows_is_an_empty_graph(loader):
    for data in (parquet(NUMBERS[:0]), stream(NUMBERS[:0])):
        assert loader(data).entries == {}


def test_text_that_starts_like_parquet_is_text(loader):
    assert loader("PAR1,ARROW1\nARROW1,PAR1\n").rows == ["ARROW1", "PAR1"]


@pytest.mark.parametrize(
    ("columns", "options", "status", "words"),
    [
        (edges([1, None, 3], [1, 2, 3]), {}, 400, 'row 2: its "source" is null'),
        (edges(["a", ""], ["a", "b"]), {}, 400, 'row 2: its "source" is empty'),
        (edges([b"\xff", b"a"]), {}, 400, "not UTF-8"),
        (edges(["a" * 4097]), {}, 413, "4096 bytes"),
        (edges(["a"]), {"id_type": "integer"}, 400, "not a 64-bit integer"),
        (edges([1.5]), {}, 422, "not whole"),
        (edges(np.array([2**24], "float32")), {}, 422, "rounded"),
        (edges([Decimal(2**70)]), {}, 422, "past int64"),
        (edges([[1], [2]]), {}, 422, '"source" holds lists'),
        (edges([pd.Timestamp(0)]), {}, 422, "timestamps, but ids"),
        (edges([1, 2], weight=[1, None]), {}, 400, 'row 2: its "weight" is null'),
        (edges([1], weight=["1"]), {}, 422, "holds text, but weights"),
        (edges([1], weight=[300]), {"type": "int8"}, 422, "does not fit int8"),
        (edges([1]), {"weight": "amount"}, 422, 'one of "source", "target"'),
        (edges([1]), {"weight": "3"}, 422, "has 2 columns"),
        ({"only": [1]}, {}, 422, "has 1 column,"),
        ({str(i): [1] for i in range(1025)}, {}, 413, "1024 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(loader, columns, options, status, words):
    assert words in loader.refusal(parquet(columns), status, **options)


@pytest.mark.parametrize("write", [parquet, ipc, stream])
def test_a_file_that_is_cut_off_anywhere_changes_nothing(loader, write):
    data = write(NUMBERS) if write is parquet else write(NUMBERS, batch_rows=2)
    before = loader(data)
    for length in [*range(8, len(data), 88), len(data) - 8, len(data) - 1]:
        problem = answer(
            loader.daemon.http.put(f"{loader.route}?replace=true", content=data[:length]), 400
        )
        assert "damaged or cut off" in problem["detail"]
    assert loader.read() == before


def test_damage_is_refused_where_it_can_be_seen(loader):
    data = parquet(NAMES, compression="none", write_page_checksum=True, write_statistics=False)
    assert "checksum" in loader.refusal(data.replace(b"twelve", b"eleven"), 400)
    assert "more follows" in loader.refusal(stream(NUMBERS) * 2, 400)
    wild = pa.DictionaryArray.from_arrays(pa.array([0, 9], "int8"), ["a"], safe=False)
    assert "damaged" in loader.refusal(ipc(edges(wild, ["a", "b"]), batch_rows=1), 400)


def test_a_changed_byte_never_harms_the_daemon(loader):
    generator = random.Random(1)
    for data in (parquet(NAMES), WRITERS["polars-ipc"](NAMES), stream(NAMES)):
        for _ in range(40):
            changed = bytearray(data)
            changed[generator.randrange(8, len(data))] = generator.choice([0, 1, 0x7F, 0xFF])
            reply = loader.daemon.http.put(f"{loader.route}?replace=true", content=bytes(changed))
            answer(reply, 200, 201, 400, 413, 422, 507)


@pytest.mark.parametrize("kind", ["tar", "zip"])
def test_an_archive_of_parts_is_one_graph(loader, tmp_path, kind):
    table = write_parts(tmp_path / "edges")
    for options in ({"weight": "day"}, {"source": "kind", "target": "day"}):
        graph = loader(packed(tmp_path / "edges", kind), **options)
        assert (graph, graph.load["parts"]) == (loader(csv(table), **options), 4)
    assert len(loader(packed(tmp_path / "edges", kind), member="edges/day=1").entries) == 2
    (tmp_path / "edges" / "more.csv").write_text("1,2\n")
    assert "`member`" in loader.refusal(packed(tmp_path / "edges", kind), 422)


def test_a_name_that_only_resembles_a_table_log_s_is_a_part(loader, tmp_path):
    (tmp_path / "shop.hoodies.parquet").write_bytes(parquet(NUMBERS))
    assert loader(packed(tmp_path, "zip")) == loader(csv(NUMBERS))


def test_a_compressed_file_is_unpacked(loader):
    assert loader(gzip.compress(parquet(NUMBERS))) == loader(csv(NUMBERS))


def test_files_and_folders_are_read_from_the_import_folder(loader, tmp_path):
    folder = tmp_path / "import" / "edges"
    reference = loader(csv(write_parts(folder)), weight="day")
    with Daemon("--import-dir", folder.parent) as daemon:

        def refusal(status):
            reply = daemon.http.post(
                "/v1/graphs", json={"name": "g", "path": "edges", "replace": True}
            )
            assert read_graph(daemon, "g") == reference
            return answer(reply, status)["detail"]

        for write in (parquet, ipc, stream):
            (folder.parent / "file").write_bytes(write(NAMES))
            daemon.create(write.__name__, path="file")
            assert read_graph(daemon, write.__name__) == loader(csv(NAMES))
        daemon.create("g", path="edges", weight="day")
        assert read_graph(daemon, "g") == reference

        table = daemon.http.post("/v1/tables", json={"name": "t", "path": "edges"})
        assert answer(table, 201)["rows"] == 4

        odd = folder / "day=2" / "kind=c" / "odd.parquet"
        for data, status, words in [
            (parquet(edges(["a"])), 422, "is text in day=2/kind=c/odd.parquet, but int64"),
            (parquet(edges([1], more=[1])), 422, 'has a column "more"'),
            (parquet({"source": [1]}), 422, "odd.parquet has none"),
            (parquet(edges([1]))[:-9], 400, "odd.parquet: the Parquet file is damaged"),
            (b"", 400, "odd.parquet: the file is empty"),
        ]:
            odd.write_bytes(data)
            assert words in refusal(status)
        odd.unlink()
        (tmp_path / "outside.parquet").write_bytes(parquet(edges([8, 9])))
        odd.symlink_to(tmp_path / "outside.parquet")
        assert "is a link" in refusal(422)
        odd.unlink()
        (folder / "_delta_log").mkdir()
        assert "Delta Lake" in refusal(422)


def test_a_small_file_that_unpacks_past_the_budget_is_refused():
    zeros = pa.chunked_array([np.zeros(1 << 20, "int32")] * 4)
    long_text = pa.array(["a" * (24 << 20)])
    with Daemon("--host-memory", "16M") as daemon:

        def used():
            return answer(daemon.http.get("/v1/devices"), 200)["host"]["used"]

        before = used()
        for table in (edges(zeros, zeros), edges(long_text, ["b"])):
            for data in (parquet(table, compression="zstd"), ipc(table, compression="zstd")):
                assert len(data) < 100_000
                answer(daemon.http.put("/v1/graphs/g", content=data), 507)
        assert used() == before
        assert daemon.load("g", parquet(NUMBERS))["entries"] == 5


def test_a_daemon_without_the_module_refuses_the_formats_by_name(tmp_path):
    with Daemon(binary=shutil.copy(BINARY, tmp_path)) as daemon:
        daemon.load("g", csv(NUMBERS))
        for format, data in {"Parquet": parquet(NUMBERS), "Arrow": ipc(NUMBERS)}.items():
            upload = daemon.http.put("/v1/graphs/h", content=data)
            export = daemon.http.get("/v1/graphs/g/entries", params={"format": format.lower()})
            for reply in (upload, export):
                assert answer(reply, 422)["detail"].startswith(f"{format} needs the Arrow module")
