"""Locals in expressions, accumulators and the operations beside the products."""

import json

import numpy as np
import pytest
import scipy.sparse
import scipy.sparse.linalg
from harness import answer
from service.support import npy, refused

from .support import ROADS, by_id, formula, let, manual_example, plain, program, repeat


@pytest.fixture
def roads(daemon, name):
    daemon.create(name, edges=ROADS)
    return name


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-20), (np.float32, 1e-8)])
def test_conjugate_gradient(daemon, compiling_backend, name, dtype, tolerance):
    line = scipy.sparse.diags_array([-1.0, 2.1, -1.0], offsets=[-1, 0, 1], shape=(15, 15))
    matrix = scipy.sparse.kronsum(line, line).tocoo()
    b = np.random.default_rng(1).normal(size=225).astype(dtype)
    edges = list(zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True))
    type_name = f"fp{8 * b.itemsize}"
    daemon.create(f"{name}.L", edges=edges, type=type_name)
    answer(daemon.http.put(f"/v1/vectors/{name}.b", content=npy(b)), 201)
    text = json.dumps(manual_example()).replace('"L"', f'"{name}.L"')
    job = json.loads(text.replace(': "b"', f': "{name}.b"'))
    result = daemon.result(**job | {"args": {"tolerance": tolerance}, "device": compiling_backend})

    iterates = []
    wanted, _ = scipy.sparse.linalg.cg(
        matrix.tocsr(), b.astype(float), rtol=0, atol=tolerance**0.5, callback=iterates.append
    )
    assert result["type"] == type_name
    assert result["values"] == pytest.approx(wanted, abs=10 * tolerance**0.5)
    (loop,) = result["loops"]
    assert loop["converged"] and abs(loop["iterations"] - len(iterates)) <= 1
    assert 0 < result["report"]["$rr"] < tolerance


def test_expressions_see_locals_and_both_kinds_of_args(daemon, compiling_backend, roads):
    scaled = {"expr": "x * $n + own * 100 + shared * 1000 + count($v) * 10000"}
    job = program(
        formula("$n", "2"),
        let("$v", "copy", a={"vector": [1, 2, 3], "select": {"expr": "x >= $n"}}),
        let("$v", "apply", a="$v", operator=scaled, args={"own": "$n"}),
        args={"own": 9, "shared": 7},
        device=compiling_backend,
    )
    assert daemon.result(**job)["values"] == [27204, 27206]


def test_an_algorithm_selects_by_an_expression(daemon, compiling_backend, roads):
    light = {"graph": roads, "select": {"expr": "x < $most + slack"}}
    search = let("$d", "bfs", graph=light, source=10)
    job = program(formula("$most", "4"), search, args={"slack": 1}, device=compiling_backend)
    assert by_id(daemon.result(**job)) == {10: 0, 20: 1, 30: 2, 50: 3}


def test_changed_is_that_of_into(run, alone, roads):
    back = {"graph": roads, "transpose": True}
    relax = let("$d", "spmv", a=back, x="$d", semiring="min_plus", into="$d", accum="min")
    result = run(
        let("$d", "copy", a={"ids": [10], "values": [0]}),
        repeat(100, relax, until="changed($d) == 0"),
    )
    assert by_id(result) == by_id(alone(op="sssp", graph=roads, source=10))
    assert (result["changed"], result["loops"][0]["iterations"]) == (0, 4)


def test_every_operation_reads_locals_as_it_does_stored_operands(run, alone, roads):
    def chain(at):
        return {
            "g": {"op": "apply", "a": roads, "operator": "ainv"},
            "ids": {"op": "copy", "a": {"vertices": at("g")}},
            "sums": {"op": "reduce", "a": at("g"), "to": "cols"},
            "row": {"op": "ewise", "a": at("g"), "b": {"vector": at("sums"), "as": "row"}},
            "col": {"op": "ewise", "a": at("row"), "b": {"vector": at("ids"), "as": "column"}},
            "diag": {"op": "mxm", "a": at("col"), "b": {"vector": at("ids"), "as": "diagonal"}},
            "next": {"op": "spmv", "a": at("diag"), "x": at("ids"), "semiring": "min_secondi"},
            "jump": {"op": "extract", "a": at("ids"), "index": at("next")},
            "hook": {
                "op": "assign",
                "into": at("ids"),
                "index": at("next"),
                "a": at("jump"),
                "accum": "plus",
            },
            "set": {"op": "assign", "into": at("hook"), "a": 3, "mask": at("jump")},
            "part": {"op": "extract", "a": at("diag"), "cols": {"vector": at("next")}},
            "kron": {"op": "kronecker", "a": at("part"), "b": at("g")},
            "total": {"op": "reduce", "a": at("kron"), "to": "rows"},
        }

    steps = [{"let": f"${step}"} | job for step, job in chain(lambda step: f"${step}").items()]
    for step, job in chain(lambda step: f"{roads}.{step}").items():
        wanted = alone(**job, store=f"{roads}.{step}")
        assert wanted["values"] and plain(run(*steps, **{"return": f"${step}"})) == wanted, step


@pytest.mark.parametrize(
    ("step", "words"),
    [
        (let("$w", "copy", a={"vertices": "$n"}), "$n is a scalar"),
        (let("$w", "ewise", a="$m", b={"vector": "$m", "as": "row"}), "$m is a matrix"),
        (let("$w", "spmv", a="$m", x=1, into="$m"), "into"),
        (let("$w", "spmv", a="$sum", x=1), "$sum is a scalar"),
        (let("$w", "spmv", a="$rows", x=1), "$rows is a vector"),
    ],
)
def test_kinds_are_checked_beforehand(daemon, roads, step, words):
    job = program(
        formula("$n", "1"),
        let("$m", "copy", a=roads),
        let("$sum", "reduce", a="$m", to="scalar"),
        let("$rows", "reduce", a="$m", to="rows"),
        step,
    )
    response = daemon.http.post("/v1/explain", json=job)
    assert response.status_code in (400, 422)
    refused(response, response.status_code, response.json()["code"], "steps[4]: ", words)


@pytest.mark.parametrize(
    "job",
    [
        {"op": "copy", "a": [True, False, True]},
        {"op": "copy", "a": []},
        {"op": "ewise", "a": "$v", "b": [1, 2, 3]},
        {"op": "ewise", "a": "$v", "b": [0.1, 2, 3], "mask": [1, 0, 1]},
        {"op": "ewise", "a": {"ids": [1, 2], "values": [4, 5]}, "b": {"ids": [2], "values": [0.5]}},
        {"op": "apply", "a": [1, -2, 3], "operator": "abs"},
        {"op": "apply", "a": "$v", "operator": "ainv", "into": [1, 2, 3], "accum": "plus"},
        {"op": "reduce", "a": [True, True], "to": "scalar"},
        {"op": "assign", "into": "$v", "a": [7, 8, 9], "index": [2, 0, 1]},
        {"op": "extract", "a": [7, 8, 9], "index": [2, 2]},
        {"op": "copy", "a": {"vector": "$v", "as": "diagonal"}},
    ],
)
def test_a_written_vector_means_the_same_in_a_loop(run, job):
    start, step = let("$v", "copy", a=[1, 2, 3], type="fp32"), {"let": "$w"} | job
    assert plain(run(start, repeat(2, step))) == plain(run(start, step))
