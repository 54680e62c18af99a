"""`auto` against `cpu` and `gpu`, from a hundred entries to a hundred million."""

import statistics
from functools import partial

from ..bench import assert_close
from ..graphs import Recipe
from ..rows import Case, Row, speedup
from .mxm import square_job

# The scale and edge factor of a uniform graph with about 10 ** key entries.
SIZES = {2: (4, 4), 3: (6, 9), 4: (9, 10), 5: (12, 12), 6: (15, 15), 7: (18, 19), 8: (22, 12)}
FIXED_RULE_WORK = 2e6
ALLOWANCE = "allowance"


def cases(bench):
    for op in ("spmv", "mxm"):
        for power, (scale, edge_factor) in SIZES.items():
            if scale > 22 - bench.shrink:
                continue
            recipe = Recipe("uniform", scale, edge_factor=edge_factor)
            for state, measure in [("cold", cold), ("warm", warm)]:
                name = f"scheduler/{op}/{state}/1e{power}"
                yield Case(name, partial(measure, bench, recipe, op), speedup(ALLOWANCE, 1))


def job_for(graph, op, device):
    if op == "mxm":
        return square_job(graph, "plus_pair", device)
    return {"op": "spmv", "a": graph["name"], "x": 1, "type": "fp32", "device": device}


def cold(bench, recipe, op):
    """The first job on a graph. One job on the CPU leaves a graph as cold for the GPU as it was."""
    times, answers = {"cpu": [], "gpu": [], "auto": []}, {}
    for _ in range(5 if recipe.size < 18 else 1):
        for devices in (["cpu", "gpu"], ["auto"]):
            with bench.fresh_graph(recipe) as graph:
                for device in devices:
                    record = bench.run(job_for(graph, op, device))
                    times[device].append(record["timing_ms"]["total"])
                    if device not in answers:
                        answers[device] = bench.answer_of(record)
    return compare(times, answers, graph, record)


def warm(bench, recipe, op):
    times, answers = {}, {}
    with bench.fresh_graph(recipe) as graph:
        for device in ("gpu", "cpu", "auto"):
            row, record = bench.time(job_for(graph, op, device), graph, "", 5, clock="total")
            times[device], answers[device] = row.samples, bench.answer_of(record)
    return compare(times, answers, graph, record)


def compare(times, answers, graph, auto):
    for device in ("gpu", "auto"):
        for part, wanted in zip(answers[device], answers["cpu"], strict=True):
            assert_close(part, wanted)
    peers = {device: statistics.median(times[device]) for device in ("cpu", "gpu")}
    peers[ALLOWANCE] = 1.25 * min(peers.values()) + 0.05
    peers["fixed rule"] = peers["gpu" if auto["placement"]["work"] >= FIXED_RULE_WORK else "cpu"]
    details = {"entries": graph["entries"], "chose": auto["placement"]["backend"]}
    return Row(times["auto"], "the CPU back end", peers=peers, details=details)
