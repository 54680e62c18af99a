"""Jobs on several devices: how evenly they divide, what dividing costs, and what it gains."""

import contextlib
from functools import partial
from types import SimpleNamespace

from tests.api.harness import answer

from ..bench import Bench, assert_close
from ..graphs import KRON22, KRON24, Recipe
from ..rows import Case, NotRun, Row, speedup
from .mxm import square_job

COUNTS = (2, 4, 8)
JOBS = ("spmv", "pagerank", "mxm", "triangles")
CARD_BUDGET = "48G"
ALONE = "one device"
WHOLE_VECTORS = "whole vectors"
TINY = Recipe("kronecker", 8).having("fp32")  # Its kernels take no longer than their launches.
MANY_ITERATIONS = 500
SEARCHES = ("bfs", "sssp", "components")


def cases(bench):
    recipe = bench.sized(KRON22).having("fp32")
    for count in COUNTS:
        limits = {"bytes": {"at_most": 1.1}}
        limits |= {f"balance/{job}": {"at_most": 1.1} for job in JOBS if job != "pagerank"}
        limits |= {f"one-card/{job}": None for job in JOBS}
        for key, target in limits.items():
            measure = partial(row_on_one_card, bench, recipe, count, key)
            yield Case(f"devices/{key}/{recipe}/{count}", measure, target)
    for job in SEARCHES:
        yield Case(f"devices/one-card/{job}/{recipe}/2", partial(search, bench, recipe, job))
    yield Case("devices/fixed-cost/exchange", partial(exchange_cost, bench), {"at_most": 0.04})
    yield Case("devices/fixed-cost/job", partial(added_ms, bench, "spmv"))
    large = bench.sized(KRON24)
    for count in COUNTS:
        measure = partial(received_bytes, bench, large, count)
        target = speedup(WHOLE_VECTORS, 3) if count == 8 else None
        yield Case(f"devices/received/pagerank/{large}/{count}", measure, target)
    for job in JOBS:
        yield Case(f"devices/all-cards/{job}/{recipe}", partial(on_all_cards, bench, recipe, job))


def request(bench, graph, job, device):
    if job == "spmv":
        return {"op": "spmv", "a": graph["name"], "x": bench.x_for(graph, "fp32"), "device": device}
    if job == "mxm":
        return square_job(graph, "plus_pair", device, select="lower") | {"reduce": "rows"}
    fields = {"iterations": 20, "type": "fp32"} if job == "pagerank" else {}
    if job in ("bfs", "sssp"):
        degrees = {"op": "degree", "graph": graph["name"], "device": "cpu", "top": 1, "limit": 1}
        fields = {"source": bench.run(degrees)["result"]["ids"][0]}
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


@contextlib.contextmanager
def one_card_listed(bench, count):
    """With no card, CPU ranks."""
    has_card = any(device["backend"] == "gpu" for device in bench.devices)
    devices = ",".join([str(bench.devices[0]["ordinal"]) if has_card else "cpu"] * count)
    flags = ["--devices", devices, "--memory", "device", "--gpu-memory", CARD_BUDGET]
    with bench.start_daemon(*flags) as daemon:
        options = SimpleNamespace(shrink=bench.shrink, peer=None, corpus=None)
        yield Bench(daemon, options, bench.scratch)


def search(bench, recipe, job):
    with one_card_listed(bench, 2) as team:
        return divided(bench, team, recipe, job)


def added_ms(bench, job, **fields):
    """What a second rank adds to a job on a tiny graph."""
    with one_card_listed(bench, 2) as team:
        graph = team.graph(TINY)
        rows, answers = [], []
        for device in ([0], [0, 1]):
            row, record = team.time(request(team, graph, job, device) | fields, graph, ALONE)
            rows.append(row)
            answers.append(team.vector_of(record))
    assert_close(*answers)
    alone, shared = rows
    details = {"one_rank_ms": alone.median, "two_ranks_ms": shared.median}
    return Row([ms - alone.median for ms in shared.samples], ALONE, details=details)


def exchange_cost(bench):
    """Each iteration of PageRank has one exchange."""
    row = added_ms(bench, "pagerank", iterations=MANY_ITERATIONS)
    row.samples = [ms / MANY_ITERATIONS for ms in row.samples]
    return row


def received_bytes(bench, recipe, count):
    """The most that a rank receives in an iteration, against an SpMV, which gives each all of y."""
    with one_card_listed(bench, count) as team:
        graph = team.graph(recipe)
        everyone = list(range(count))

        def received(record):
            return [shard["received_bytes"] for shard in record["placement"]["shards"]]

        job = request(team, graph, "pagerank", everyone)
        first = received(team.run(job | {"iterations": 1}))
        record = team.run(job | {"iterations": 2})
        scores = team.vector_of(record)
        assert_close(scores, team.vector_of(team.run(job | {"iterations": 2, "device": [0]})))
        whole = received(team.run(request(team, graph, "spmv", everyone)))
    each = [both - one for one, both in zip(first, received(record), strict=True)]
    details = {"bytes": each, "first_iteration_and_result": first}
    return Row([max(each) / 1e6], ALONE, "MB", {WHOLE_VECTORS: max(whole) / 1e6}, details=details)


def measure_on_one_card(bench, recipe, count):
    with one_card_listed(bench, count) as team:
        rows = {"bytes": bytes_held(team, recipe)}
        for job in JOBS:
            rows[f"one-card/{job}"] = row = divided(bench, team, recipe, job)
            rows[f"balance/{job}"] = balance(row)
    return rows


def row_on_one_card(bench, recipe, count, key):
    return bench.once(("team", count), partial(measure_on_one_card, bench, recipe, count))[key]
