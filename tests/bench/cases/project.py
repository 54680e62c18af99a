"""A third of a resident table, chosen by time, as a graph with summed weights, against pandas."""

import statistics
from functools import partial

import numpy as np
import pandas as pd

from ..bench import assert_close, repetitions, stopwatch
from ..rows import Case, Row, speedup

ROWS = 100_000_000
ROWS_PER_ACCOUNT = 100
YEAR = np.array(["2024-01-01", "2025-01-01"], "datetime64[us]")


def cases(bench):
    for ids in ("integer", "text"):
        measure = partial(bench.once, ("project", ids), partial(window, bench, ids))
        yield Case(f"project/window/{ids}-ids", measure, {"at_most": 50})
        yield Case(f"project/against-pandas/{ids}-ids", measure, speedup("pandas", 20))


def payments(rows, ids):
    """In the order of their times. A few accounts are busy, and each pays a circle of 64 others."""
    rng = np.random.default_rng(1)
    accounts = max(rows // ROWS_PER_ACCOUNT, 64)
    payer = (accounts * rng.random(rows) ** 2).astype(np.int64)
    payee = (payer * 31 + rng.integers(64, size=rows) * 7919) % accounts
    shuffled = rng.permutation(accounts)
    ends = {"payer": shuffled[payer], "payee": shuffled[payee]}
    if ids == "text":
        names = [f"NL{number:010d}" for number in range(accounts)]
        ends = {end: pd.Categorical.from_codes(codes, names) for end, codes in ends.items()}
    tick = (YEAR[1] - YEAR[0]) // rows
    amount = rng.integers(1, 10**6, rows) / 100
    return pd.DataFrame({**ends, "ts": YEAR[0] + np.arange(rows) * tick, "amount": amount})


def bounds(number):
    """Each run has a window of its own, so that nothing of the last one serves."""
    start = YEAR[0] + np.timedelta64(100 * 24 + number, "h")
    return start, start + (YEAR[1] - YEAR[0]) // 3


def with_pandas(frame, start, end):
    chosen = frame.loc[(frame["ts"] >= start) & (frame["ts"] < end), ["payer", "payee", "amount"]]
    return chosen.groupby(["payer", "payee"], sort=False, observed=True)["amount"].sum()


def job_for(bench, start, end):
    job = {"op": "project", "table": "payments", "source": "payer", "target": "payee"}
    where = f"ts >= time('{start}') && ts < time('{end}')"
    return job | {"weight": "amount", "where": where, "device": "gpu" if bench.devices else "cpu"}


def load_payments(bench, frame):
    path = bench.scratch / "payments.parquet"
    frame.to_parquet(path)
    reply = bench.scratch / "reply.json"
    load_ms = bench.curl(f"{bench.daemon.url}/v1/tables/payments", "-T", path, "-o", reply)
    path.unlink()
    return load_ms


def check(bench, record, sums):
    assert record["result"]["count"] == len(sums)
    sums = sums.sort_index()
    for offset, entries in bench.windows_of(record).items():
        wanted = sums.iloc[offset : offset + len(entries)]
        assert_close(entries["value"], wanted.to_numpy())
        for column, end in [("row", "payer"), ("col", "payee")]:
            ids = np.asarray(wanted.index.get_level_values(end)).astype(entries[column].dtype)
            assert np.array_equal(entries[column], ids)


def window(bench, ids):
    frame = payments(ROWS >> bench.shrink, ids)
    cold_ms = {"load": load_payments(bench, frame)}
    try:
        first = bench.run(job_for(bench, *bounds(-1)))["timing_ms"]
        cold_ms |= {step: first[step] for step in ("prefetch", "plan")}
        records = [bench.run(job_for(bench, *bounds(number))) for number in repetitions()]
        peer_ms, sums = stopwatch(partial(with_pandas, frame, *bounds(len(records) - 1)))
        check(bench, records[-1], sums)
    finally:
        bench.forget_jobs()
        bench.daemon.http.delete("/v1/tables/payments").raise_for_status()
    return Row(
        [record["timing_ms"]["total"] for record in records],
        "pandas",
        peers={"pandas": peer_ms},
        wall_ms=statistics.median(record["wall_ms"] for record in records),
        cold_ms=cold_ms,
        details={"rows": len(frame), "entries": len(sums)},
    )
