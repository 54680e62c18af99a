"""Random tables and projections, and what pandas makes of them."""

import operator

import numpy as np
import pandas as pd

from .support import entries_of, frame_of, load_table

COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
WORDS = ["ann", "Ann", "bo", "o'hara", "007", "7", "zoë", "a b", "$x", "wire", "card", "日本"]
UNITS = {"at": "s", "sent": "ms", "seen": "ns"}
START = np.datetime64("1969-12-31T23:59:58")
EDGES = [-(2**63), -1, 0, 2**53, 2**53 + 1, 2**63 - 2, 2**63 - 1]


def pick(rng, items):
    return items[rng.integers(len(items))]


def times(rng, unit, rows):
    """A few, on both sides of 1970, so that many meet."""
    offsets = rng.integers(0, 4, rows).astype("m8[s]") + rng.integers(0, 3, rows).astype(
        f"m8[{unit}]"
    )
    return START + offsets


def random_frame(rng, rows):
    def words():
        # Later rows draw on later words, so the segments' dictionaries differ.
        places = rng.integers(0, 5, rows) + np.arange(rows) * (len(WORDS) - 4) // rows
        return [WORDS[place] for place in places]

    far = [int(number) for number in rng.integers(-(2**62), 2**62, 9)]
    frame = frame_of(
        near=("Int32", rng.integers(-3, 9, rows)),
        close=("Int64", rng.integers(0, 14, rows)),
        far=("Int64", [pick(rng, far) for _ in range(rows)]),
        hashed=("UInt64", [pick(rng, [3, 20, 2**63, 2**64 - 1]) for _ in range(rows)]),
        payer=("string", words()),
        payee=("string", words()[::-1]),
        count=("Int16", rng.integers(-300, 300, rows)),
        amount=("Float64", rng.integers(-40, 40, rows) / 8),
        share=("Float32", rng.integers(0, 40, rows) / 4),
        flag=("boolean", rng.random(rows) < 0.5),
        edge=("Int64", [pick(rng, EDGES) for _ in range(rows)]),
        rounded=("Float64", [float(pick(rng, EDGES)) for _ in range(rows)]),
        **{name: (f"datetime64[{unit}]", times(rng, unit, rows)) for name, unit in UNITS.items()},
    )
    for column in frame:
        # Some columns have nulls in the first segment alone.
        reach = pick(rng, [0, rows // 3, rows])
        frame.loc[(rng.random(rows) < 0.1) & (np.arange(rows) < reach), column] = None
    return frame


def exact(series):
    """Python's own numbers, which compare exactly, and text as its bytes."""
    if series.dtype == "string":
        return series.astype(object).map(str.encode, na_action="ignore")
    return series.astype("datetime64[ns]" if series.dtype.kind == "M" else object)


def random_operands(rng, frame):
    """Two that can be compared, each as its text and its values."""
    instant = times(rng, pick(rng, list(UNITS.values())), 1)[0]
    word = pick(rng, [*WORDS, "", "b", "zz"])
    number = pick(rng, [0, 3, 2.5, -1, 2**53 + 1, float(2**53), float(2**63), 2**63])
    columns, text, value = pick(
        rng,
        [
            (list(UNITS), f"time('{instant}')", instant),
            (["payer", "payee"], "'{}'".format(word.replace("'", "''")), word.encode()),
            (["near", "count", "amount", "share"], repr(number), number),
            (["edge", "rounded", "hashed"], repr(number), number),
        ],
    )
    first, second = pick(rng, columns), pick(rng, columns)
    written = (text, pd.Series([value] * len(frame), dtype=exact(frame[first]).dtype))
    operands = [(first, exact(frame[first])), (f"`{second}`", exact(frame[second]))]
    if first in UNITS and rng.random() < 0.3:
        operands[0] = (f"{first} - 1", operands[0][1] - pd.Timedelta(seconds=1))
    if rng.random() < 0.5:
        operands[1] = written
    return operands[:: pick(rng, [1, -1])]


def random_condition(rng, frame, depth=2):
    """Its text, and whether it holds in each row."""
    form = rng.integers(6 if depth else 3)
    if form == 0 and rng.random() < 0.5:
        column = pick(rng, list(frame))
        return f"isnull({column})", frame[column].isna()
    if form == 0:
        return "flag", frame["flag"].fillna(False).astype(bool)
    if form < 3:
        (left, a), (right, b) = random_operands(rng, frame)
        symbol = pick(rng, list(COMPARISONS))
        known = a.notna() & b.notna()
        holds = COMPARISONS[symbol](a[known], b[known]).reindex(frame.index, fill_value=False)
        return f"{left} {symbol} {right}", holds.astype(bool)
    (left, a), (right, b) = (random_condition(rng, frame, depth - 1) for _ in range(2))
    if form == 3:
        return f"!({left} || {right})", ~(a | b)
    return (f"({left}) && ({right})", a & b) if form == 4 else (f"({left}) || ({right})", a | b)


def random_value(rng, frame):
    """Its text, its values and its type. The floats are such that sums are exact."""
    count, amount = frame["count"].astype("Int64"), frame["amount"]
    return pick(
        rng,
        [
            (None, None, None),
            ("count", count, "int64"),
            ("amount", amount, "fp64"),
            ("share", frame["share"], "fp32"),
            ("count * 1000 - rate", count * 1000 - 3, "int64"),
            ("amount * (1 / 2) + count", amount / 2 + count, "fp64"),
            ("isnull(amount) ? count : amount", amount.fillna(count.astype("Float64")), "fp64"),
            ("at - time('1970-01-01')", (frame["at"] - pd.Timestamp(0)).dt.total_seconds(), "fp64"),
        ],
    )


def merged(rows, keys, rule):
    """`rows` has the keys and, unless it is a pattern, `value`."""
    groups = rows.groupby(keys[0] if len(keys) == 1 else keys)
    if "value" in rows:
        return groups["value"].agg(rule).to_dict()
    return groups.size().to_dict() if rule == "sum" else dict.fromkeys(groups.size().index, True)


def random_projection(rng, frame):
    """A job's fields, and the entries, type and rows left out that pandas expects."""
    ends = ["near", "close", "far", "hashed", "payer", "payee"]
    shape = pick(rng, ["directed", "directed", "undirected", "bipartite", "vector", "dense"])
    where, holds = random_condition(rng, frame)
    rule = pick(rng, ["sum", "sum", "min", "max", "first", "last"])
    job = {"where": where, "duplicates": rule, "args": {"rate": 3}}
    keys = ["id"] if shape in ("vector", "dense") else ["source", "target"]
    job |= {key: pick(rng, ends) for key in keys}
    rows = pd.DataFrame({key: frame[job[key]].astype("string") for key in keys})
    if shape == "dense":
        job["values"] = ["count", "share", "amount"]
        rows, kind = rows.join(frame[job["values"]]), "fp64"
    else:
        text, values, kind = random_value(rng, frame)
        job["value" if shape == "vector" else "weight"] = text
        rows = rows if text is None else rows.assign(value=values)
        kind = kind or ("int64" if rule == "sum" else "bool")
    rows = rows[holds].dropna()
    if shape == "dense":
        sums = rows.groupby("id").agg(rule)
        entries = {(i, str(j)): sums.loc[i, c] for i in sums.index for j, c in enumerate(sums)}
    elif shape == "undirected":
        job["directed"] = False
        turns = rows["source"] > rows["target"]
        rows.loc[turns, keys] = rows.loc[turns, keys[::-1]].to_numpy()
        entries = merged(rows, keys, rule)
        entries |= {(v, u): value for (u, v), value in entries.items()}
    else:
        job["bipartite"] = shape == "bipartite" or None
        entries = merged(rows, keys, rule)
    return job, entries, kind, int(holds.sum()) - len(rows)


def check_against_pandas(daemon, name, device, seed, jobs, rows=150):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, rows)
    load_table(daemon, name, frame, cuts=(rows * 2 // 3, rows * 9 // 10))
    for _ in range(jobs):
        job, entries, kind, left_out = random_projection(rng, frame)
        record = daemon.job(op="project", table=name, device=device, limit=10**5, **job)
        assert record["placement"]["kernel"] == "project"
        assert (record["result"]["type"], entries_of(record["result"])) == (kind, entries), job
        counted = [int(warning.split()[0]) for warning in record.get("warnings", [])]
        assert counted == ([left_out] if left_out else []), job
        daemon.http.delete(f"/v1/jobs/{record['id']}").raise_for_status()
