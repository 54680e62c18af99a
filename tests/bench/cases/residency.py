"""What a graph costs before it is warm: moving it, holding it and planning for it."""

from functools import partial

from tests.api.harness import answer

from ..graphs import KRON22, input_vector
from ..peers import triangles_of
from ..rows import Case, Row
from .mxm import triangle_job

FRESH_GRAPHS = 3


def cases(bench):
    kron = bench.sized(KRON22)
    yield Case("residency/device-copy", partial(copy_rate, bench))
    yield Case(f"residency/prefetch/{kron}", partial(prefetch_rate, bench, kron), {"at_least": 20})
    yield Case(f"residency/bytes/{kron}", partial(resident_bytes, bench, kron), {"at_most": 4.5})
    for values in ("fp32", "unweighted"):
        measure = partial(spmv_plan, bench, kron.having(values))
        yield Case(f"residency/spmv-plan/{kron}/{values}", measure, {"at_most": 100})
    yield Case(f"residency/first-spmv/{kron}", partial(first_spmv, bench, kron.having("fp32")))
    measure = partial(triangle_plan, bench, kron)
    yield Case(f"residency/triangle-plan/{kron}", measure, {"at_most": 100})


def copy_rate(bench):
    return Row([bench.cusparse.ask("copy")["gb_per_s"]], "", "GB/s")


def prefetch(bench, graph, **request):
    route = f"/v1/graphs/{graph['name']}/prefetch"
    return answer(bench.daemon.http.post(route, json={"device": 0, **request}), 200)


def prefetch_rate(bench, recipe):
    rates = []
    for _ in range(FRESH_GRAPHS):
        with bench.fresh_graph(recipe.having("fp32")) as graph:
            report = prefetch(bench, graph)
            moved = sum(report["prefetched"].values())
            assert moved >= 8 * graph["entries"], f"only {moved} bytes moved"
            rates.append(moved / report["timing_ms"]["prefetch"] / 1e6)
    return Row(rates, "the graph's size", "GB/s")


def resident_bytes(bench, recipe):
    with bench.fresh_graph(recipe) as graph:
        bench.run({"op": "spmv", "a": graph["name"], "x": 1, "device": "gpu"})
        items = answer(bench.daemon.http.get(f"/v1/graphs/{graph['name']}"), 200)["resident"]
    held = sum(item["bytes"] for item in items if not item["derived"])
    assert held >= 4 * graph["entries"], f"only {held} bytes are resident"
    return Row([held / graph["entries"]], "the graph's size", "bytes an entry")


def spmv_plan(bench, recipe):
    with bench.fresh_graph(recipe) as graph:
        plan_ms = prefetch(bench, graph, components=["plan"])["timing_ms"]["plan"]
        job = {"op": "spmv", "a": graph["name"], "x": 1, "type": "fp32", "device": "gpu"}
        record = bench.run(job)
        assert record["placement"]["kernel"] in ("spmv_tiles", "spmv_windows"), record["placement"]
        bench.check_on_cpu(job, record)
    return Row([plan_ms + record["timing_ms"]["plan"]], "the CPU back end")


def first_spmv(bench, recipe):
    """The whole of the first job on a loaded graph, wherever the scheduler runs it."""
    records = []
    for _ in range(FRESH_GRAPHS):
        with bench.fresh_graph(recipe) as graph:
            x = bench.put_vector("first-x", graph, input_vector(graph["cols"], recipe.values))
            job = {"op": "spmv", "a": graph["name"], "x": x, "device": "auto"}
            records.append(bench.run(job))
            bench.check_on_cpu(job, records[-1])
    chose = records[-1]["placement"]["backend"]
    times = [record["wall_ms"] for record in records]
    return Row(times, "the CPU back end", details={"chose": chose})


def triangle_plan(bench, recipe):
    wanted, counter = triangles_of(bench, recipe)
    with bench.fresh_graph(recipe) as graph:
        record = bench.run(triangle_job(graph, "gpu"))
    assert record["result"]["value"] == wanted, f"{record['result']} should be {wanted}"
    return Row([record["timing_ms"]["plan"]], counter)
