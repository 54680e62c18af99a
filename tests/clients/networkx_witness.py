"""A plug-in for a run of NetworkX's own tests. It writes `served.txt`: the functions of the back
end during which the daemon's count of finished jobs rose, or which stored a graph there."""

import functools
import os
import re
from collections.abc import Iterator
from pathlib import Path

import httpx
import sparsed.networkx
from _sparsed_networkx_info import LIMITS
from sparsed.networkx.mirror import RefusedError

daemon = httpx.Client(base_url=os.environ["SPARSED_URL"], trust_env=False)
served = set()


def jobs_done():
    counts = re.findall(r'^sparsed_jobs_total{.*"done".*} (\d+)', daemon.get("/metrics").text, re.M)
    return sum(map(int, counts))


def graphs_held():
    return {graph["name"] for graph in daemon.get("/v1/graphs").json()["graphs"]}


def watch(name, action):
    if name in served:
        return action()
    read = graphs_held if name == "from_pandas_edgelist" else jobs_done
    before = read()
    result = action()
    if read() - before:
        served.add(name)
    return result


def watched(name, function):
    @functools.wraps(function)
    def call(*args, **kwargs):
        try:
            result = watch(name, lambda: function(*args, **kwargs))
        except RefusedError as error:  # NetworkX would fall back, and hide it.
            raise AssertionError(f"the daemon refused a job of {name}") from error
        if not isinstance(result, Iterator):
            return result
        end = object()
        return iter(lambda: watch(name, lambda: next(result, end)), end)

    return call


def pytest_configure():
    for name in LIMITS:
        setattr(sparsed.networkx, name, watched(name, getattr(sparsed.networkx, name)))
    # NetworkX tests this only through reciprocity().
    sparsed.networkx.degrees.overall_reciprocity = sparsed.networkx.overall_reciprocity


def pytest_sessionfinish():
    Path("served.txt").write_text("\n".join(served))
