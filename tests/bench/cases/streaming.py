"""Graphs that are larger than the GPU's budget, or too large to plan whole."""

import contextlib
from functools import partial
from types import SimpleNamespace

from ..bench import Bench
from ..graphs import KRON24, Recipe
from ..rows import Case, NotRun, Row
from .mxm import square_job

KRON27 = Recipe("kronecker", 27)
BUDGET = 1 << 30
CHECKED = "the CPU back end"


def cases(bench):
    small, large = bench.sized(KRON24), bench.sized(KRON27)
    targets = {
        "pagerank": {"at_most": 1300},
        "pinned-rate": {"at_least": 75},
        "bfs": {"at_most": 100},
        "triangles": {"at_most": 3000},
    }
    for key, target in targets.items():
        yield Case(f"streaming/{key}/{small}", partial(row_in_budget, bench, small, key), target)
    for op, most_ms in (("pagerank", 600), ("triangles", 20_000)):
        measure = partial(row_on_whole_card, bench, large, op)
        yield Case(f"streaming/{op}/{large}", measure, {"at_most": most_ms})


@contextlib.contextmanager
def bench_with(bench, *flags):
    """On the first card, or with none on a CPU rank."""
    cards = [device["ordinal"] for device in bench.devices if device["backend"] == "gpu"]
    flags = ["--devices", cards[0] if cards else "cpu", "--memory", "device", *flags]
    with bench.start_daemon(*flags, "--max-timeout", 600) as daemon:
        options = SimpleNamespace(shrink=bench.shrink, peer=None, corpus=None)
        yield Bench(daemon, options, bench.scratch)


def timed(own, graph, op, **fields):
    job = {"op": op, "graph": graph["name"], "device": [0], **fields}
    for _ in range(3):  # Panels are pinned once the graph has been swept a few times.
        own.run(job)
    row, record = own.time(job, graph, CHECKED, warm_ups=1)
    row.details["streamed_bytes"] = record["placement"]["streamed_bytes"]
    own.check_on_cpu(job, record)
    return row


def busiest_vertex(own, graph):
    job = {"op": "degree", "graph": graph["name"], "top": 1, "limit": 1, "device": "cpu"}
    return own.run(job)["result"]["ids"][0]


def typical_source(own, graph):
    """One of the farthest from the largest hub: a search from there has every kind of level."""
    job = {"op": "bfs", "graph": graph["name"], "source": busiest_vertex(own, graph)}
    return own.run(job | {"top": 1, "limit": 1, "device": "cpu"})["result"]["ids"][0]


def measure_in_budget(bench, recipe):
    with bench_with(bench, "--gpu-memory", BUDGET >> bench.shrink) as own:
        graph = own.graph(recipe)
        rows = {
            "pagerank": timed(own, graph, "pagerank", iterations=20),
            "bfs": timed(own, graph, "bfs", source=typical_source(own, graph)),
            "triangles": timed(own, graph, "triangles"),
        }
    assert all(row.details["streamed_bytes"] > 0 for row in rows.values()), "nothing was streamed"
    return rows


def row_in_budget(bench, recipe, key):
    rows = bench.once("streaming", partial(measure_in_budget, bench, recipe))
    if key != "pinned-rate":
        return rows[key]
    pinned = bench.cusparse.ask("pinned")["gb_per_s"]
    gigabytes = rows["pagerank"].details["streamed_bytes"] / 1e9
    shares = [100 * gigabytes / (ms / 1e3) / pinned for ms in rows["pagerank"].samples]
    return Row(shares, CHECKED, "% of the pinned copy rate", details={"pinned_gb_per_s": pinned})


def pagerank_on_whole_card(own, graph):
    """The CPU would take minutes over all the iterations."""
    job = {"op": "pagerank", "graph": graph["name"], "type": "fp32", "device": [0]}
    row, _ = own.time(job | {"iterations": 20}, graph, "the CPU back end, over two iterations")
    job |= {"iterations": 2}
    own.check_on_cpu(job, own.run(job))
    return row


def triangles_on_whole_card(own, graph):
    job = {"op": "triangles", "graph": graph["name"], "device": [0]}
    row, record = own.time(job, graph, "a general masked product", warm_ups=1)
    by_rows = square_job(graph, "plus_pair", [0], select="lower") | {"reduce": "rows"}
    wanted = own.vector_of(own.run(by_rows)).sum()
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    return row


def measure_on_whole_card(bench, recipe):
    with bench_with(bench) as own:
        graph = own.graph(recipe)
        return {
            "pagerank": pagerank_on_whole_card(own, graph),
            "triangles": triangles_on_whole_card(own, graph),
        }


def row_on_whole_card(bench, recipe, op):
    if not bench.devices and bench.shrink < 9:
        raise NotRun("it needs a card, or --shrink 9")
    return bench.once("whole card", partial(measure_on_whole_card, bench, recipe))[op]
