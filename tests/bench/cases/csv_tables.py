"""Loading a table from a CSV file, and appending to it."""

import importlib.util
import io
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from tests.api.harness import answer

from ..bench import stopwatch
from ..rows import Case, Row
from .files import peak_bytes

ROWS = 1 << 23
APPENDED_ROWS = 1000
ROUTE = "/v1/tables/payments"


@dataclass
class Costs:
    file: Path
    load_ms: list
    peak_bytes: int
    append_ms: list


def cases(bench):
    rows = ROWS >> bench.shrink
    for name, measure in [("load", load_time), ("load-memory", load_memory), ("append", append)]:
        yield Case(f"files/csv-table-{name}/{rows}", partial(measure, bench, rows))


def payments(rows):
    generator = np.random.default_rng(1)
    accounts = pa.array([f"account-{i}" for i in range(rows // 16)])
    seconds = generator.integers(0, 365 * 86400, rows).astype("timedelta64[s]")
    return pa.table(
        {
            "from": accounts.take(generator.integers(0, len(accounts), rows)),
            "to": generator.integers(0, len(accounts), rows),
            "amount": generator.integers(1, 10**6, rows) / 100,
            "kind": pa.array(["wire", "card", "cash"]).take(generator.integers(0, 3, rows)),
            "at": np.datetime64("2024-01-01", "s") + seconds,
        }
    )


def as_csv(table):
    file = io.BytesIO()
    pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(quoting_style="none"))
    return file.getvalue()


def assert_ends_with(daemon, rows, last):
    query = {"format": "csv", "offset": rows - len(last)}
    exported = daemon.http.get(f"{ROUTE}/rows", params=query).raise_for_status().content
    assert pyarrow.csv.read_csv(io.BytesIO(exported)).cast(last.schema).equals(last)


def measure_costs(bench, rows):
    """On a new daemon, which shows the peak memory."""
    frame, file = payments(rows), bench.scratch / "payments.csv"
    file.write_bytes(as_csv(frame))
    added = frame[:APPENDED_ROWS]
    with bench.start_daemon() as daemon:
        upload = partial(
            bench.curl, f"{daemon.url}{ROUTE}?replace=true", "-T", file, "-o", "/dev/null"
        )
        idle = peak_bytes(daemon)
        load_ms = [upload()]
        peak = peak_bytes(daemon) - idle
        load_ms += [upload(), upload()]
        assert_ends_with(daemon, rows, frame[-APPENDED_ROWS:])
        post = partial(daemon.http.post, f"{ROUTE}/rows", content=as_csv(added))
        append_ms, responses = zip(*(stopwatch(post) for _ in range(32)), strict=True)
        total = rows + len(responses) * len(added)
        assert answer(responses[-1], 200)["rows"] == total
        assert_ends_with(daemon, total, added)
    return Costs(file, load_ms, peak, list(append_ms))


def costs_of(bench, rows):
    return bench.once(("csv table", rows), partial(measure_costs, bench, rows))


def peer_readers():
    """They code their text too, and are told which columns have it. Polars may be missing."""
    texts = ["from", "kind"]
    readers = {
        "pandas": partial(pd.read_csv, engine="pyarrow", dtype=dict.fromkeys(texts, "category"))
    }
    if importlib.util.find_spec("polars"):
        import polars as pl

        types = dict.fromkeys(texts, pl.Categorical) | {"at": pl.Datetime("us")}
        readers["Polars"] = partial(pl.read_csv, schema_overrides=types)
    return readers


def load_time(bench, rows):
    costs = costs_of(bench, rows)
    peers = {
        name: float(np.median([stopwatch(partial(read, costs.file))[0] for _ in costs.load_ms]))
        for name, read in peer_readers().items()
    }
    details = {"file_bytes": costs.file.stat().st_size}
    return Row(costs.load_ms, "the last rows of the file", peers=peers, details=details)


def load_memory(bench, rows):
    costs = costs_of(bench, rows)
    ratio = costs.peak_bytes / costs.file.stat().st_size
    return Row([ratio], "the last rows of the file", "x the file")


def append(bench, rows):
    return Row(costs_of(bench, rows).append_ms, "the number of rows, and the last of them")
