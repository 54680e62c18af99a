"""Products on text ids, with an operand that was loaded apart from the graph."""

import itertools
from functools import partial

import numpy as np

from tests.api.harness import answer

from ..bench import assert_close
from ..graphs import KRON20, input_vector
from ..rows import Case, speedup

MASK_SHARE = 10


def cases(bench):
    kron = bench.sized(KRON20).having("fp32")
    target = speedup("ids_from", 1 / 1.1)
    yield Case(f"overheads/separate-mask/{kron}", partial(separate_mask, bench, kron), target)
    yield Case(f"overheads/separate-x/{kron}", partial(separate_x, bench, kron), target)


def upload(bench, name, file, query=""):
    return bench.upload(name, file, f"id_type=text&type=fp32{query}")


def text_graph(bench, recipe):
    """A generated graph with its numbers read as text, and the file that holds it."""

    def load():
        file = bench.scratch / "text.csv"
        route = f"/v1/graphs/{bench.graph(recipe)['name']}/entries?format=csv"
        bench.curl(bench.daemon.url + route, "-o", file)
        return upload(bench, "text", file), file

    return bench.once("text", load)


def compare(bench, graph, job_with, answer_of):
    """The `total` of a job with the operand `apart`, against that with the one `matched`."""
    rows, answers = [], []
    for operand in ["matched", "apart"]:
        job = job_with(operand) | {"a": graph["name"], "device": "gpu"}
        bench.time(job, graph, "")  # Either would otherwise pay for the plans.
        row, record = bench.time(job, graph, "the same job with `ids_from`", clock="total")
        rows.append(row)
        answers.append(answer_of(record))
    assert_close(*answers)
    matched, apart = rows
    apart.peers["ids_from"] = matched.median
    return apart


def separate_mask(bench, recipe):
    graph, file = text_graph(bench, recipe)
    some = bench.scratch / "mask.csv"
    with file.open("rb") as lines, some.open("wb") as kept:
        kept.writelines(itertools.islice(lines, 0, None, MASK_SHARE))
    upload(bench, "mask-matched", some, f"&ids_from={graph['name']}")
    assert upload(bench, "mask-apart", some)["rows"] < graph["rows"]

    def job_with(operand):
        mask = {"graph": f"mask-{operand}", "structural": True}
        return {"op": "mxm", "b": graph["name"], "mask": mask, "semiring": "plus_pair"}

    return compare(bench, graph, job_with, partial(leading_values, bench))


def leading_values(bench, record):
    page = bench.daemon.http.get(f"/v1/jobs/{record['id']}/result", params={"limit": 10_000})
    return np.array([record["result"]["count"], *answer(page, 200)["values"]])


def separate_x(bench, recipe):
    graph, _ = text_graph(bench, recipe)
    vertices = bench.daemon.http.get(f"/v1/graphs/{graph['name']}/vertices")
    ids = answer(vertices, 200)["ids"][1:]
    assert len(ids) == graph["cols"] - 1
    vector = {"ids": ids, "values": input_vector(len(ids), "fp32").tolist()}
    for name, options in [("x-matched", {"ids_from": graph["name"]}), ("x-apart", {})]:
        options["type"] = "fp32"
        bench.daemon.http.put(f"/v1/vectors/{name}", json=vector, params=options).raise_for_status()
    return compare(
        bench, graph, lambda operand: {"op": "spmv", "x": f"x-{operand}"}, bench.vector_of
    )
