"""The Python client's answers are the same with Arrow as without."""

import shutil
import warnings

import numpy as np
import pandas as pd
import pytest
import sparsed
from harness import BINARY, Daemon
from sparsed import _arrow

FRAME = pd.DataFrame({"source": [3, 1, 2, 3], "target": [1, 2, 3, 2]})
DIGITS = FRAME.astype(str)
TENTHS = np.float32([0.1, 0.2, 0.3, 0.4])

FRAMES = {
    "pattern": (FRAME.assign(at=pd.Timestamp(0)), {}, "arrow"),
    "digits": (DIGITS, {"directed": False}, "arrow"),
    "one side text": (
        FRAME.assign(target=list("abcd")).astype({"target": "category"}),
        {},
        "arrow",
    ),
    "bipartite": (FRAME.assign(target=list("abcd")), {"bipartite": True}, "arrow"),
    "int32": (FRAME.assign(weight=np.int32(7)), {}, "arrow"),
    "bool": (FRAME.assign(weight=[True, False] * 2), {}, "arrow"),
    "fp32": (FRAME.assign(cost=TENTHS), {"weight": "cost"}, "arrow"),
    "fp64": (FRAME.assign(weight=2.0), {"duplicates": "sum"}, "arrow"),
    "declared": (FRAME.assign(weight=np.uint8(7)), {"type": "declared"}, "arrow"),
    "result": (FRAME.set_axis(["row", "col"], axis=1).assign(value=0.5), {}, "arrow"),
    "summed fp32": (FRAME.assign(weight=TENTHS), {"duplicates": "sum"}, "edges"),
    "text weights": (FRAME.assign(weight="1.5"), {}, "edges"),
    "mixed ids": (FRAME.assign(source=[1, "a", 2, 3]), {}, "edges"),
}


@pytest.fixture(autouse=True)
def arrow_for_any_size(monkeypatch):
    monkeypatch.setattr(_arrow, "LEAST_ROWS", 1)


def assert_same_columns(got, wanted):
    assert list(got) == list(wanted)
    for name, column in got.items():
        np.testing.assert_array_equal(column, wanted[name], strict=True)
        assert column.flags.writeable


def test_a_frame_gives_the_graph_that_its_csv_does(client, daemon, monkeypatch):
    def load(frame, options, least_rows):
        monkeypatch.setattr(_arrow, "LEAST_ROWS", least_rows)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", sparsed.LoadWarning)
            client.load("g", frame, replace=True, **options)
        described = daemon.http.get("/v1/graphs/g").json()
        entries = daemon.http.get("/v1/graphs/g/entries").json()
        shown = [entries[key] for key in ("rows", "cols", "values")]
        return described["load"]["format"], (
            described["type"],
            described["load"]["warnings"],
            shown,
        )

    for case, (frame, options, format) in FRAMES.items():
        assert load(frame, options, 1) == (format, load(frame, options, 100)[1]), case


@pytest.mark.parametrize(
    "frame", [FRAME, DIGITS, DIGITS + "é" * 40], ids=["integers", "text", "long"]
)
def test_a_result_has_the_columns_that_numpy_s_format_gives(client, monkeypatch, frame):
    def results():
        return graph.bfs(frame.source[0], parents=True), graph.mxm(graph), graph.spmv(0.5)

    graph = client.load("g", frame)
    streams, read = [], _arrow.read_stream
    monkeypatch.setattr(_arrow, "read_stream", lambda reply: streams.append(reply) or read(reply))
    with_arrow = results()
    monkeypatch.setattr(_arrow, "LEAST_ROWS", 100)
    for got, wanted in zip(with_arrow, results(), strict=True):
        assert_same_columns(got.columns, wanted.columns)
    assert len(streams) == 3


def test_a_daemon_without_the_module_is_served_as_before(tmp_path):
    with Daemon(binary=shutil.copy(BINARY, tmp_path)) as daemon:
        with sparsed.Client(daemon.url) as client:
            client.load("g", FRAME)
        with sparsed.Client(daemon.url) as client:
            for _ in range(2):
                assert client.graph("g").spmv(1).to_dict() == {1: 1, 2: 1, 3: 2}
    assert daemon.log.count("status=422") == 2
