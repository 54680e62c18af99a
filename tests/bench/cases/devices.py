"""Jobs on several devices: how evenly they divide, what dividing costs, and what it gains."""

from functools import partial
from types import SimpleNamespace

from tests.api.harness import answer

from ..bench import Bench, assert_close
from ..graphs import KRON22
from ..rows import Case, NotRun, Row
from .mxm import square_job

COUNTS = (2, 4, 8)
JOBS = ("spmv", "pagerank", "mxm", "triangles")
CARD_BUDGET = "48G"
ALONE = "one device"


def cases(bench):
    recipe = bench.sized(KRON22).having("fp32")
    for count in COUNTS:
        limits = {"bytes": {"at_most": 1.1}}
        limits |= {f"balance/{job}": {"at_most": 1.1} for job in JOBS if job != "pagerank"}
        limits |= {f"one-card/{job}": None for job in JOBS}
        for key, target in limits.items():
            measure = partial(row_on_one_card, bench, recipe, count, key)
            yield Case(f"devices/{key}/{recipe}/{count}", measure, target)
    for job in JOBS:
        yield Case(f"devices/all-cards/{job}/{recipe}", partial(on_all_cards, bench, recipe, job))


def request(bench, graph, job, device):
    if job == "spmv":
        return {"op": "spmv", "a": graph["name"], "x": bench.x_for(graph, "fp32"), "device": device}
    if job == "mxm":
        return square_job(graph, "plus_pair", device, select="lower") | {"reduce": "rows"}
    fields = {"iterations": 20, "type": "fp32"} if job == "pagerank" else {}
    return {"op": job, "graph": graph["name"], "device": device, **fields}


def time_and_answer(bench, graph, job, device):
    row, record = bench.time(request(bench, graph, job, device), graph, ALONE)
    return row, record["placement"], bench.answer_of(record)


def on_one_device(bench, recipe, job):
    """On a graph of its own, so that the other sections still find theirs cold."""
    with bench.fresh_graph(recipe) as graph:
        return time_and_answer(bench, graph, job, [0] if bench.devices else "cpu")


def divided(bench, team, recipe, job):
    """A job on all of the team's devices, checked against and compared with the bench's first."""
    alone, _, wanted = bench.once((ALONE, job), partial(on_one_device, bench, recipe, job))
    everyone = list(range(len(team.devices)))
    row, placement, got = time_and_answer(team, team.graph(recipe), job, everyone)
    assert placement["devices"] == everyone, f"the job did not use every device: {placement}"
    for part, wanted_part in zip(got, wanted, strict=True):
        assert_close(part, wanted_part)
    row.peers[ALONE] = alone.median
    row.details |= {"collectives": placement["collectives"], "shards": placement["shards"]}
    return row


def on_all_cards(bench, recipe, job):
    if len({device["ordinal"] for device in bench.devices if device["backend"] == "gpu"}) < 2:
        raise NotRun("it needs several cards")
    return divided(bench, bench, recipe, job)


def balance(row):
    work = [shard["work"] for shard in row.details["shards"]]
    return Row([max(work) * len(work) / sum(work)], ALONE, "x the mean", details={"work": work})


def bytes_held(team, recipe):
    """The most that a device holds of a graph after its first SpMV, against an even share."""
    graph = team.graph(recipe)
    team.run(request(team, graph, "spmv", list(range(len(team.devices)))))
    held = [
        sum(item["bytes"] for item in device["resident"] if item["graph"] == graph["name"])
        for device in answer(team.daemon.http.get("/v1/devices"), 200)["devices"]
    ]
    share = (8 * graph["entries"] + 4 * graph["rows"]) / len(held)
    assert min(held) > share / 2, f"the devices hold only {held} bytes"
    return Row([max(held) / share], "the graph's size", "x its share", details={"bytes": held})


def measure_on_one_card(bench, recipe, count):
    """With no card, on CPU ranks."""
    has_card = any(device["backend"] == "gpu" for device in bench.devices)
    devices = ",".join([str(bench.devices[0]["ordinal"]) if has_card else "cpu"] * count)
    flags = ["--devices", devices, "--memory", "device", "--gpu-memory", CARD_BUDGET]
    with bench.start_daemon(*flags) as daemon:
        options = SimpleNamespace(shrink=bench.shrink, peer=None, corpus=None)
        team = Bench(daemon, options, bench.scratch)
        rows = {"bytes": bytes_held(team, recipe)}
        for job in JOBS:
            rows[f"one-card/{job}"] = row = divided(bench, team, recipe, job)
            rows[f"balance/{job}"] = balance(row)
    return rows


def row_on_one_card(bench, recipe, count, key):
    return bench.once(("team", count), partial(measure_on_one_card, bench, recipe, count))[key]
