"""Tables from pandas frames, and projections as dicts."""

import numpy as np
import pandas as pd
from harness import answer

TYPES = {"boolean": "bool", "string": "text", "Float32": "fp32", "Float64": "fp64"}
NULL = "<null>"


def type_of(series):
    dtype = str(series.dtype)
    return "timestamp" if dtype.startswith("datetime") else TYPES.get(dtype, dtype.lower())


def as_csv(frame):
    """A time has every digit of its unit, which settles the column's."""
    spelled = frame.astype(object)
    for column in frame.select_dtypes("datetime"):
        times = np.datetime_as_string(frame[column].to_numpy())
        spelled[column] = np.where(frame[column].isna(), None, times)
    return spelled.to_csv(index=False, na_rep=NULL)


def load_table(daemon, name, frame, cuts=()):
    """The rows from each cut on are appended. Parts of falling size stay segments of their own."""
    first, *rest = (frame.iloc[a:b] for a, b in zip((0, *cuts), (*cuts, None), strict=True))
    types = ",".join(f"{column}:{type_of(frame[column])}" for column in frame)
    path = f"/v1/tables/{name}"
    options = {"null": NULL, "header": True, "delimiter": "comma"}
    reply = daemon.http.put(path, content=as_csv(first), params=options | {"types": types})
    for part in rest:
        answer(reply, 200, 201)
        reply = daemon.http.post(f"{path}/rows", content=as_csv(part), params=options)
    return answer(reply, 200, 201)


def frame_of(**columns):
    """Each column is a dtype and its values."""
    return pd.DataFrame(
        {name: pd.Series(values, dtype=dtype) for name, (dtype, values) in columns.items()}
    )


def entries_of(result):
    """By id, or by pair of ids. JSON gives long integers and NaN as strings."""
    assert not result["truncated"]
    read = {"bool": bool, "fp64": float, "fp32": lambda value: float(np.float32(value))}
    values = map(read.get(result["type"], int), result["values"])
    if "ids" in result:
        return dict(zip(map(str, result["ids"]), values, strict=True))
    pairs = zip(map(str, result["rows"]), map(str, result["cols"]), strict=True)
    return dict(zip(pairs, values, strict=True))


def refusal(daemon, status, route="/v1/jobs", **job):
    return answer(daemon.http.post(route, json={"op": "project", **job}), status)
