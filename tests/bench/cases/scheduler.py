"""`auto` against `cpu` and `gpu`, from a hundred entries to a hundred million."""

import contextlib
import itertools
import statistics
import time
from functools import partial

from ..bench import assert_close, repetitions
from ..graphs import Recipe, input_vector
from ..rows import Case, Row, speedup
from .mxm import square_job

# The scale and edge factor of a uniform graph with about 10 ** key entries.
SIZES = {2: (4, 4), 3: (6, 9), 4: (9, 10), 5: (12, 12), 6: (15, 15), 7: (18, 19), 8: (22, 12)}
FIXED_RULE_WORK = 2e6
# Waking threads takes from 0.01 to 0.5 ms, so the median of a short job needs many samples.
LEAST_ROUNDS, MOST_ROUNDS, SECONDS_OF_ROUNDS = 2, 20, 1.5
ALLOWANCE = "allowance"
SLOW_MS = 20  # Noise is no part of such a time, so one turn is enough.


def cases(bench):
    for op, values in [("spmv", "fp32"), ("degrees", "unweighted"), ("mxm", "unweighted")]:
        for power, (scale, edge_factor) in SIZES.items():
            if scale > 22 - bench.shrink:
                continue
            recipe = Recipe("uniform", scale, edge_factor=edge_factor).having(values)
            for state, measure in [("cold", cold), ("warm", warm)]:
                name = f"scheduler/{op}/{state}/1e{power}"
                yield Case(name, partial(measure, bench, recipe, op), speedup(ALLOWANCE, 1))


@contextlib.contextmanager
def fresh_job(bench, recipe, op):
    """A job, lacking its `device`, on operands that no job has touched; and its graph."""
    with bench.fresh_graph(recipe) as graph:
        if op == "mxm":
            yield square_job(graph, "plus_pair", None), graph
        elif op == "degrees":
            yield {"op": "spmv", "a": graph["name"], "x": 1}, graph
        else:
            x = bench.put_vector("scheduler-x", graph, input_vector(graph["cols"], "fp32"))
            yield {"op": "spmv", "a": graph["name"], "x": x}, graph


def turns(times):
    """The devices in every order, as a thread's waking depends on the last job."""
    deadline = time.perf_counter() + SECONDS_OF_ROUNDS
    for rounds_done in range(MOST_ROUNDS):
        if rounds_done >= LEAST_ROUNDS and time.perf_counter() > deadline:
            return
        for device in itertools.chain(*itertools.permutations(times)):
            if not times[device] or min(times[device]) < SLOW_MS:
                yield device


def cold(bench, recipe, op):
    """The first job on a graph."""
    times, answers, records = {"cpu": [], "gpu": [], "auto": []}, {}, {}
    for device in turns(times):
        with fresh_job(bench, recipe, op) as (job, graph):
            records[device] = bench.run(job | {"device": device})
            times[device].append(records[device]["timing_ms"]["total"])
            if device not in answers:
                answers[device] = bench.answer_of(records[device])
    return compare(times, answers, graph, records)


def warm(bench, recipe, op):
    """Jobs on a graph that is resident and planned."""
    times, answers, records = {"gpu": [], "cpu": [], "auto": []}, {}, {}
    with fresh_job(bench, recipe, op) as (job, graph):
        for device in times:
            for _ in repetitions(5):
                record = bench.run(job | {"device": device})
            answers[device] = bench.answer_of(record)
            bench.daemon.settle()
        for device in turns(times):
            turn = [bench.run(job | {"device": device}) for _ in repetitions(5)]
            records[device] = turn[-1]
            times[device] += [record["timing_ms"]["total"] for record in turn[-4:]]
    return compare(times, answers, graph, records)


def compare(times, answers, graph, records):
    for device in ("gpu", "auto"):
        for part, wanted in zip(answers[device], answers["cpu"], strict=True):
            assert_close(part, wanted)
    placement = records["auto"]["placement"]
    peers = {device: statistics.median(times[device]) for device in ("cpu", "gpu")}
    peers[ALLOWANCE] = 1.25 * min(peers.values()) + 0.05
    peers["fixed rule"] = peers["gpu" if placement["work"] >= FIXED_RULE_WORK else "cpu"]
    details = {
        "entries": graph["entries"],
        "chose": placement["backend"],
        "estimate_ms": placement["estimate_ms"],
        "last_timing_ms": {device: record["timing_ms"] for device, record in records.items()},
    }
    return Row(times["auto"], "the CPU back end", peers=peers, details=details)
