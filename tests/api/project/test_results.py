"""What project gives, stores and refuses."""

import math

import numpy as np
import pytest
from harness import answer

from .support import entries_of, refusal

PAYMENTS = {
    "payer": ("string", ["ann", "bo", "ann", "cy", None, "bo"]),
    "payee": ("string", ["bo", "ann", "bo", "cy", "ann", "di"]),
    "amount": ("Int32", [5, 7, 1, 2, 9, None]),
    "rate": ("Float32", [0.5] * 6),
}
EDGES = {"source": "payer", "target": "payee"}


def described(daemon, name):
    return answer(daemon.http.get(f"/v1/graphs/{name}"), 200)


def vertices(daemon, name, side="rows"):
    return answer(daemon.http.get(f"/v1/graphs/{name}/vertices", params={"side": side}), 200)["ids"]


def failure(table, **fields):
    return refusal(table.daemon, 422, table=table.name, device=table.device, **fields)


def test_a_stored_graph(table, name):
    table.load(**PAYMENTS)
    job = table.job(**EDGES, weight="amount", store=f"{name}g")
    assert entries_of(job["result"]) == {("ann", "bo"): 6, ("bo", "ann"): 7, ("cy", "cy"): 2}
    assert job["warnings"] == ["2 rows were left out for a null end or weight"]
    graph = described(table.daemon, f"{name}g")
    assert (graph["directed"], graph["edges"]) == (True, 3)
    assert graph["load"]["warnings"] == job["warnings"]
    assert vertices(table.daemon, f"{name}g") == ["ann", "bo", "cy"]


def test_direction_is_as_asked_whatever_the_entries(table, name):
    table.load(**PAYMENTS)
    both_ways = {**EDGES, "where": "amount >= 5", "duplicates": "max"}
    for suffix, fields, directed, edges in [
        ("d", {}, True, 2),
        ("u", {"directed": False}, False, 1),
        ("b", {"directed": False, "bipartite": True}, True, 2),
    ]:
        job = table.job(**both_ways, **fields, store=name + suffix)
        graph = described(table.daemon, name + suffix)
        assert (graph["directed"], graph["edges"], graph["iso"]) == (directed, edges, True)
    assert "keeps each edge once" in job["warnings"][-1]
    assert "bipartite" in refusal(table.daemon, 422, op="pagerank", graph=f"{name}b")["detail"]


def test_ids_from(table, name):
    daemon = table.daemon
    table.load(**PAYMENTS)
    daemon.load(f"{name}g", "source,target\nbo,zed\n")
    daemon.load(f"{name}n", "1 10\n2 10\n", bipartite=True)
    few = {"where": "amount == 5", "replace": True, "store": f"{name}r"}
    table.job(**EDGES, **few, ids_from=f"{name}g")
    assert vertices(daemon, f"{name}r") == ["ann", "bo", "zed"]
    job = table.job(source="amount", target="payee", bipartite=True, **few, ids_from=f"{name}n")
    assert entries_of(job["result"]) == {("5", "bo"): 1}
    assert vertices(daemon, f"{name}r") == [1, 2, 5]
    assert vertices(daemon, f"{name}r", "cols") == ["10", "bo"]
    job = table.job(id="payer", values=["amount", "rate"], **few, ids_from=f"{name}g")
    assert entries_of(job["result"]) == {("ann", "0"): 5, ("ann", "1"): 0.5}
    assert vertices(daemon, f"{name}r") == ["ann", "bo", "zed"]
    assert table.entries(id="payee", where="amount > 4", ids_from=f"{name}g") == {"ann": 2, "bo": 1}


def test_features_meet_a_graph_by_id(table, name):
    table.load(**PAYMENTS)
    table.job(**EDGES, where="amount > 4", store=f"{name}g")
    job = table.job(id="payer", values=["rate", "rate"], ids_from=f"{name}g", store=f"{name}x")
    assert job["result"]["type"] == "fp32"
    product = table.daemon.result(op="mxm", a=f"{name}g", b=f"{name}x", device=table.device)
    assert entries_of(product) == {(i, j): 1 for i in ("ann", "bo") for j in "01"}


@pytest.mark.parametrize("rows", [0, 6])
def test_no_rows_are_chosen(table, name, rows):
    table.load(**{column: (dtype, values[:rows]) for column, (dtype, values) in PAYMENTS.items()})
    shapes = [EDGES, EDGES | {"directed": False, "weight": "rate"}, {"id": "amount"}]
    for number, fields in enumerate([*shapes, {"id": "payer", "values": ["rate"]}]):
        assert table.entries(**fields, where="amount > 99", store=f"{name}r{number}") == {}


def test_integer_sums_are_right_or_refused(table):
    most = 2**63 - 1
    ids = ("Int64", [1, 1, 1, 2, 2])
    table.load(n=ids, a=("Int64", [most, 5, -6, most, 1]), u=("UInt64", [most, most, 1, 0, 0]))
    assert table.entries(id="n", value="a", where="n == 1") == {"1": most - 1}
    assert table.entries(id="n", value="u") == {"1": 2**64 - 1, "2": 0}
    for value, entry in [("a", "id 2"), ("-a - 1", "id 1"), ("u + 1", "id 1")]:
        problem = failure(table, id="n", value=value)
        assert problem["code"] == "overflow"
        assert entry in problem["detail"] and "`type`" in problem["detail"]
    assert table.entries(id="n", value="a", type="int64") == {"1": most - 1, "2": -(2**63)}
    assert table.entries(id="n", value="a", type="fp64")["2"] == 2.0**63
    assert table.entries(id="n", value="a > 0") == {"1": 2, "2": 2}


@pytest.mark.kernels
def test_long_groups_are_summed_closely(table):
    rows = 6000
    groups = np.arange(rows) % 7 // 3
    values = np.where(np.arange(rows) < 7, 2.0**24, np.float32(0.1))
    table.load(n=("Int64", groups), single=("Float32", values), double=("Float64", values / 3))
    singles, doubles = (table.entries(id="n", value=value) for value in ("single", "double"))
    for group in range(3):
        own = values[groups == group]
        assert singles[str(group)] == np.float32(math.fsum(own))
        assert doubles[str(group)] == pytest.approx(math.fsum(own / 3), rel=1e-14)
    on_cpu = table.job(id="n", value="double", device="cpu")
    assert doubles == entries_of(on_cpu["result"])


def test_duplicates_error_names_the_edge(table):
    table.load(**PAYMENTS)
    rule = {**EDGES, "duplicates": "error"}
    assert '"ann" -> "bo"' in failure(table, **rule)["detail"].replace("'", '"')
    assert len(table.entries(**rule, where="amount > 1")) == 3
    assert " - " in failure(table, **rule, where="amount > 1", directed=False)["detail"]


def test_a_dense_matrix_rounds_no_integer_unasked(table):
    table.load(
        who=("Int64", [1, 2]), n=("Int64", [-(2**53), -(2**53) - 1]), x=("Float64", [0.5, 1])
    )
    job = {"id": "who", "values": ["x", "n"]}
    assert "'n' has an integer past 2^53" in failure(table, **job)["detail"]
    assert table.entries(**job, where="who == 1") == {("1", "0"): 0.5, ("1", "1"): -(2**53)}
    assert table.entries(**job, type="fp64")["2", "1"] == -(2**53)


def test_an_empty_text_is_no_id(table):
    rows = '"who",n\n"",1\n"ann",2\n'
    answer(table.daemon.http.put(f"/v1/tables/{table.name}", content=rows), 201)
    assert "an empty text in the column 'who'" in failure(table, id="who")["detail"]
    assert table.entries(id="who", where="who != ''") == {"ann": 1}


@pytest.mark.parametrize(
    ("fields", "status", "complaint"),
    [
        ({"source": "payer", "target": "payer2"}, 422, "no column 'payer2' (the table has 'payer'"),
        ({"id": "rate"}, 422, "ids are integers or text, but the column 'rate' is fp32"),
        ({"id": "rate"}, 422, "load the table with `types` making it int64"),
        ({"id": "payer", "where": "rate = 1"}, 400, "write == to compare"),
        ({"id": "payer", "where": "(rate > 1 AND rate < 2)"}, 400, "write &&"),
        ({"id": "payer", "value": "payee"}, 422, "a number, and not the text column 'payee'"),
        ({"id": "payer", "values": ["rate", "payee"]}, 422, "the text column 'payee'"),
        ({"id": "payer", "values": ["rate", "age"]}, 422, "`values[1]`"),
        ({"id": "payer", "values": []}, 400, "a list of 1 to"),
        ({"id": "payer", "value": "rate", "values": ["rate"]}, 400, "not both"),
        ({"id": "payer", "weight": "rate"}, 400, "`weight` is for a graph"),
        ({"source": "payer"}, 400, "needs `source` and `target`"),
        ({"id": "payer", "type": "fc64"}, 422, "real"),
        ({"id": "payer", "table": "absent"}, 404, "no table named"),
        ({"id": "payer", "ids_from": "absent"}, 404, "absent"),
    ],
)
def test_refusals_before_the_queue(table, fields, status, complaint):
    table.load(**PAYMENTS)
    problem = refusal(table.daemon, status, "/v1/explain", **{"table": table.name} | fields)
    assert complaint in problem["detail"]


def test_a_graph_is_no_table(table, name):
    table.load(**PAYMENTS)
    table.daemon.load(f"{name}g", "1 2\n")
    assert "is a graph" in refusal(table.daemon, 422, table=f"{name}g", id="a")["detail"]
    assert "is a table" in failure(table, id="payer", ids_from=name)["detail"]


def test_windows_in_a_program(table, name):
    table.load(**PAYMENTS)
    window = {"op": "project", "table": name, **EDGES, "directed": False}
    passes = [
        window | {"let": "$g", "where": "amount >= $least && payee != '$g'", "ids_from": "$all"},
        {"let": "$labels", "op": "components", "graph": "$g"},
        {"let": "$edges", "expr": "$edges * 10 + count($g)"},
    ]
    steps = [window | {"let": "$all"}, {"let": "$edges", "expr": "0"}]
    steps.append({"each": "$least", "in": [1, 3], "steps": passes})
    job = table.daemon.job(
        op="program", steps=steps, report=["$edges"], device=table.device, **{"return": "$labels"}
    )
    result = job["result"]
    assert result["report"] == {"$edges": 32}
    assert (result["ids"], result["values"]) == (
        ["ann", "bo", "cy", "di"],
        ["ann", "ann", "cy", "di"],
    )
    assert job["warnings"] == [
        f"{step}: 1 row was left out for a null end or weight"
        for step in ("steps[0]", "steps[2].steps[0]")
    ]
    passes[0]["where"] = "amount >= $most"
    problem = refusal(table.daemon, 400, op="program", steps=steps)
    assert problem["detail"].startswith("steps[2].steps[0]: where, column 11: $most is not set")
