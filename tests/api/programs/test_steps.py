"""What a program computes: locals, loops, and what it gives back."""

import json

import numpy as np
import pytest
from harness import answer
from service.support import array_of, npy, refused

from .support import ROADS, by_id, each, formula, let, plain, program, put_vector, repeat, returning


@pytest.fixture
def roads(daemon, name):
    daemon.create(name, edges=ROADS)
    return name


JOBS = [
    {"op": "bfs", "source": 10, "parents": True},
    {"op": "bfs", "sources": [10, 70, 99], "missing": "skip"},
    {"op": "sssp", "source": 10, "target": 50},
    {"op": "distance", "source": 10, "target": 50, "weighted": True},
    {"op": "distance", "pairs": [[10, 50], [70, 10]]},
    {"op": "paths", "source": 10, "target": 50},
    {"op": "cycles"},
    {"op": "spanning_forest"},
    {"op": "random_walks", "length": 4, "weighted": True},
    {"op": "sample", "sources": [10], "fanout": [1, 2]},
    {"op": "components"},
    {"op": "components", "strong": True},
    {"op": "label_propagation"},
    {"op": "leiden", "weighted": True},
    {"op": "leiden", "sizes": True},
    {"op": "modularity", "labels": 1, "resolution": 2},
    {"op": "subgraph", "source": 10},
    {"op": "degree", "weighted": True},
    {"op": "layout", "iterations": 3},
    {"op": "pagerank", "max_iterations": 5},
    {"op": "triangles"},
    {"op": "triangles", "per_vertex": True},
    {"op": "clustering"},
    {"op": "core"},
    {"op": "ktruss", "k": 3},
    {"op": "jaccard"},
    {"op": "betweenness"},
    {"op": "betweenness", "weighted": True, "edges": True},
    {"op": "closeness", "weighted": True},
    {"op": "eigenvector", "max_iterations": 5},
    {"op": "katz", "alpha": 0.01, "weighted": True},
    {"op": "hits", "max_iterations": 2},
    {"op": "pagerank", "sources": [10, 70], "iterations": 3},
    {"op": "pagerank", "sources": [10, 70], "epsilon": 0.05, "keep_per_row": 2},
    {"op": "similarity", "side": "cols", "keep_per_row": 1},
]


@pytest.mark.parametrize("job", JOBS, ids=lambda job: "-".join(map(str, [job["op"], *job][:4])))
def test_an_algorithm_reads_a_local_as_it_does_a_stored_graph(run, alone, roads, job):
    doubled = {"op": "ewise", "a": roads, "b": roads, "operator": "plus"}
    alone(**doubled, store=f"{roads}.doubled")
    wanted = alone(**job, graph=f"{roads}.doubled")
    result = plain(run({"let": "$g"} | doubled, {"let": "$r", "graph": "$g"} | job))
    assert result.keys() == wanted.keys()
    for key, value in wanted.items():
        assert result[key] == pytest.approx(value), key


def test_a_local_stands_in_every_form_of_operand(run, alone, roads):
    def chain(at):
        return {
            "m": {"op": "mxm", "a": roads, "b": roads},
            "v": {"op": "spmv", "a": {"graph": at("m"), "transpose": True}, "x": 1},
            "w": {
                "op": "spmv",
                "a": {"graph": at("m"), "select": {"ge": 3}},
                "x": {"vector": at("v"), "select": {"gt": 2}},
                "mask": {"vector": at("v"), "structural": True},
            },
            "k": {"op": "mxm", "a": at("m"), "b": roads, "keep_per_row": 1, "order": "asc"},
            "r": {"op": "spmv", "a": at("k"), "x": at("w")},
        }

    for step, job in chain(lambda step: f"{roads}.{step}").items():
        wanted = alone(**job, store=f"{roads}.{step}")
    steps = [{"let": f"${step}"} | job for step, job in chain(lambda step: f"${step}").items()]
    assert wanted["values"] and plain(run(*steps)) == wanted


@pytest.mark.parametrize("ids", [[5, 6, 7, 8], [5, 60, 700, 2**40]])
def test_labels_are_ids_to_later_steps(run, daemon, name, ids):
    daemon.create(name, edges=[ids[:2], ids[2:]])
    result = run(
        let("$c", "components", graph=name), let("$n", "ewise", a="$c", b=1, operator="plus")
    )
    assert result["values"] == [ids[0] + 1] * 2 + [ids[2] + 1] * 2


def test_text_labels_are_copied_and_returned(run, daemon, name):
    daemon.create(name, edges=[["a", "b"], ["c", "d"]])
    result = run(let("$c", "components", graph=name), let("$d", "copy", a="$c"))
    assert by_id(result) == {"a": "a", "b": "a", "c": "c", "d": "c"}


def test_a_scalar_is_a_number_wherever_one_is_taken(run, alone, roads):
    two, ten, half = formula("$two", "1 + 1"), formula("$ten", "10"), formula("$half", "0.5")
    for written in [
        {"op": "spmv", "a": roads, "x": "$half"},
        {"op": "copy", "a": {"graph": roads, "select": {"gt": "$two"}}},
        {"op": "copy", "a": roads, "keep_per_row": "$two"},
        {"op": "bfs", "graph": roads, "source": "$ten", "max_depth": "$two"},
        {"op": "pagerank", "graph": roads, "damping": "$half", "max_iterations": "$two"},
        {
            "op": "ewise",
            "a": {"ids": [1], "values": [3]},
            "b": {"ids": [2], "values": [4]},
            "mode": "union",
            "fill": ["$two", "$ten"],
        },
    ]:
        text = json.dumps(written)
        for local, number in [("$two", "2"), ("$ten", "10"), ("$half", "0.5")]:
            text = text.replace(f'"{local}"', number)
        wanted = alone(**json.loads(text))
        result = run(two, ten, half, {"let": "$r"} | written)
        assert result["values"] == pytest.approx(wanted["values"]), written


def test_an_id_may_start_with_a_dollar_sign(run, daemon, name):
    daemon.create(name, edges=[["$a", "$b"]])
    assert by_id(run(let("$r", "bfs", graph=name, source="$a"))) == {"$a": 0, "$b": 1}


def test_until_is_tested_after_each_pass(run):
    def doubling(bound, **fields):
        loop = repeat(bound, formula("$n", "$n * 2"), **fields)
        return run(formula("$n", "1"), loop, args={"goal": 100}, report=["$n", "$n - goal"])

    assert doubling(50, until="$n > goal") == {
        "value": 128,
        "loops": [{"step": "steps[1]", "iterations": 7, "converged": True}],
        "report": {"$n": 128, "$n - goal": 28},
    }
    for result, iterations, converged in [
        (doubling(7, until="$n > goal"), 7, True),
        (doubling(6, until="$n > goal"), 6, False),
        (doubling(9, until="true"), 1, True),
        (doubling(3), 3, False),
    ]:
        (loop,) = result["loops"]
        assert (loop["iterations"], loop["converged"]) == (iterations, converged)
        assert result["value"] == 2**iterations


def test_nested_loops_count_all_their_passes(run):
    inner = repeat(3, formula("$n", "$n + 1"), until="$n == 5 || $n == 7")
    result = run(formula("$n", "0"), repeat(3, inner), repeat(2, repeat(9, inner, until="true")))
    assert [tuple(loop.values()) for loop in result["loops"]] == [
        ("steps[1]", 3, False),
        ("steps[1].steps[0]", 7, False),
        ("steps[2]", 2, False),
        ("steps[2].steps[0]", 2, True),
        ("steps[2].steps[0].steps[0]", 6, False),
    ]


def test_count_ends_a_search(run, roads):
    back = {"graph": roads, "transpose": True}
    unseen = {"vector": "$seen", "complement": True, "structural": True}
    result = run(
        let("$front", "copy", a={"ids": [10], "values": [1]}),
        let("$seen", "copy", a="$front"),
        repeat(
            100,
            let("$front", "spmv", a=back, x="$front", semiring="any_pair", mask=unseen),
            let("$seen", "ewise", a="$seen", b="$front", mode="union", operator="max"),
            until="count($front) == 0",
        ),
        report=["count($seen)"],
    )
    assert result["ids"] == [10, 20, 30, 50]
    assert (result["loops"][0]["iterations"], result["report"]) == (3, {"count($seen)": 4})


def test_changed_compares_a_local_with_its_last_value(run, alone, roads):
    result = run(
        let("$d", "copy", a={"ids": [10], "values": [0]}),
        formula("$changes", "changed($d)"),
        repeat(
            100,
            let("$via", "spmv", a={"graph": roads, "transpose": True}, x="$d", semiring="min_plus"),
            let("$d", "ewise", a="$d", b="$via", mode="union", operator="min"),
            formula("$changes", "$changes * 10 + changed($d)"),
            until="changed($d) == 0",
        ),
        report=["$changes"],
        **returning("$d"),
    )
    assert by_id(result) == by_id(alone(op="sssp", graph=roads, source=10))
    assert result["report"] == {"$changes": 12210}


def test_each_runs_over_names_and_numbers(run, daemon, name):
    for layer, weight in enumerate([2, 0.5, 7]):
        daemon.create(f"{name}.{layer}", edges=[[1, 2, weight], [2, 1, weight]])
    layers = [f"{name}.{layer}" for layer in (0, 1, 2, 0)]
    result = run(
        let("$y", "copy", a={"ids": [1, 2], "values": [1, 10]}),
        each("$W", layers, let("$y", "spmv", a="$W", x="$y")),
        each("$bias", [100, 0.25], let("$y", "ewise", a="$y", b="$bias", operator="plus")),
    )
    assert (result["type"], result["values"]) == ("fp64", [114.25, 240.25])


def test_a_type_may_change_between_passes(run):
    """The literal is rebuilt when the type beside it changes."""
    result = run(
        let("$v", "copy", a=[1, 2], type="int32"),
        repeat(
            3,
            let("$v", "ewise", a="$v", b=[3, 5], operator="plus"),
            let("$v", "ewise", a="$v", b=[0.5, 0.5]),
        ),
    )
    assert (result["type"], result["values"]) == ("fp64", [2.75, 4.625])


def test_integers_stay_exact_in_a_loop(daemon, backend):
    squaring = repeat(9, let("$v", "ewise", a="$v", b="$v"))
    job = program(let("$v", "copy", a=[3, 2]), squaring, device=backend)
    problem = answer(daemon.http.post("/v1/jobs", json=job), 422)
    assert problem["code"] == "overflow" and problem["detail"].startswith("steps[1].steps[0]: ")


def test_the_fields_of_a_job_apply_to_what_is_returned(run, alone, daemon, backend, roads):
    search = {"op": "sssp", "graph": roads, "source": 10, "parents": True}
    steps = [{"let": "$d"} | search, let("$later", "spmv", a=roads, x="$d")]
    for fields in [{"top": 2}, {"vertices": [30]}, {"order": "asc", "offset": 1, "limit": 2}]:
        assert plain(run(*steps, **returning("$d"), **fields)) == alone(**search, **fields)

    job = program(*steps, **returning("$d"), device=backend, store=f"{roads}.d")
    exported = array_of(daemon.http.post("/v1/jobs?format=npy", json=job))
    assert exported.tolist() == [0, 4, 5, 7, -1, -1]
    stored = array_of(daemon.http.get(f"/v1/vectors/{roads}.d?format=npy"))
    assert stored.tolist() == exported.tolist()


@pytest.mark.parametrize("directed", [True, False])
def test_a_stored_result_is_directed_if_its_source_is(run, daemon, name, directed):
    daemon.create(name, edges=[[1, 2], [2, 1]] if directed else [[1, 2]], directed=directed)
    run(let("$a", "copy", a=name), let("$b", "mxm", a="$a", b="$a"), store=f"{name}.b")
    assert answer(daemon.http.get(f"/v1/graphs/{name}.b"), 200)["directed"] == directed


def test_an_algorithm_takes_no_array_zeros_for_edges(daemon, run, backend, name):
    daemon.load(name, npy([[0, 1, 0], [1, 0, 0], [0, 0, 0]]))
    count = let("$c", "components", graph="$g")
    job = program(let("$g", "copy", a=name), count, device=backend)
    assert "zeros of a dense array" in answer(daemon.http.post("/v1/jobs", json=job), 422)["detail"]
    pruned = let("$g", "copy", a={"graph": name, "select": {"ne": 0}})
    assert run(pruned, count)["components"] == 2


def test_steps_take_the_parts_of_a_form(daemon, backend, name):
    daemon.create(name, edges=[[0, 1, 2], [1, 2, 3], [2, 0, 5]])
    job = program(
        let("$x", "copy", a={"part": "x"}),
        repeat(
            2,
            let("$x", "spmv", a=name, x="$x"),
            let("$x", "ewise", a="$x", b={"part": "x"}, operator="plus"),
        ),
        device=backend,
    )
    x = np.array([1, 2, 4], np.float64)
    files = {"job": json.dumps(job), "x": npy(x)}
    matrix = np.array([[0, 2, 0], [0, 0, 3], [5, 0, 0]])
    result = answer(daemon.http.post("/v1/jobs", files=files), 200)["result"]
    assert result["values"] == (matrix @ (matrix @ x + x) + x).tolist()


def test_a_listed_array_is_a_diagonal(daemon, backend, name):
    put_vector(daemon, name, [4, 5])
    step = let("$m", "copy", a={"vector": "$d", "as": "diagonal"})
    job = daemon.job(**program(each("$d", [name] * 3, step), device=backend))
    assert (job["versions"], job["result"]["values"]) == ({name: 1}, [4, 5])


def test_every_step_may_name_a_graphs_vertices(daemon, run, name):
    daemon.create(name, edges=[[3, 8]])
    assert run(*[let("$v", "copy", a={"vertices": name})] * 256)["values"] == [3, 8]


@pytest.mark.parametrize(
    ("text", "fits", "value", "wraps"),
    [
        ("x + 1", 2**63 - 2, 2**63 - 1, 2**63 - 1),
        ("-2 - x", 2**63 - 2, -(2**63), 2**63 - 1),
        ("x * x - x * x", 3037000499, 0, 3037000500),
        ("abs(x - 1)", 2 - 2**63, 2**63 - 1, 1 - 2**63),
        ("1 << x", 62, 2**62, 64),
        ("uint64(x) - 1", 1, 0, 0),
    ],
)
def test_a_checked_step_refuses_integers_that_wrap(
    daemon, compiling_backend, text, fits, value, wraps
):
    backend = compiling_backend

    def steps(number):
        operator = {"expr": text}
        other = {"ids": [2], "values": [1]}
        sparse = {"a": {"ids": [1], "values": [number]}, "operator": operator}
        yield let("$v", "apply", **sparse)
        yield let("$v", "ewise", **sparse, b=other, mode="union", fill=[1, 0])
        yield formula("$v", f"let x = int64({number}) in {text}")

    for step in steps(fits):
        result = daemon.result(**program(step | {"checked": True}, device=backend))
        assert int(result["value"] if "expr" in step else result["values"][0]) == value
    for step in steps(wraps):
        daemon.result(**program(step, device=backend))
        job = program(step | {"checked": True}, device=backend)
        refused(daemon.http.post("/v1/jobs", json=job), 422, "overflow", "steps[0]: ")
