"""Products whose multiply or monoid is one's own, and records."""

import collections
import functools
import itertools
import math

import numpy as np
import pytest
from harness import answer

from .data import FORMATS, Data, any_way_round, from_keys, matrix, operand, rows_of_lengths, vector

pytestmark = pytest.mark.usefixtures("needs_compiler")

LOG_SUM_EXP = {"expr": "max(x,y) + log1p(exp(-abs(x-y)))", "identity": "-Infinity"}
PATH = {"record": [["dist", "fp64"], ["hops", "int32"], ["parent", "vertex"]]}
RELAX = {
    "multiply": {"expr": "{dist: x + y.dist, hops: y.hops + 1, parent: k}"},
    "monoid": {"min_by": ["dist", "hops", "parent"]},
}
ROADS = [["a", "b", 1], ["a", "c", 4], ["b", "c", 2], ["b", "d", 6], ["c", "d", 3]]


def terms_of(a, b, mask=None, reduce=None):
    """For each entry of the result, the x, y, i, k and j of its terms."""
    terms = collections.defaultdict(list)
    for ((i, k), x), ((inner, *j), y) in itertools.product(a.entries.items(), b.entries.items()):
        if k == inner and (mask is None or (i, *j) in mask.entries):
            terms[(i,) if reduce else (i, *j)].append((x, y, i, k, sum(j)))
    return terms


def products(rng, a_type, b_type):
    """A job and its terms for each form that a product takes."""
    for storage in FORMATS:
        a = matrix(rng, (8, 70), a_type, storage=storage, density=0.3)
        for density in (0.02, 1):
            x = vector(rng, 70, b_type, density=density)
            yield {"op": "spmv", "a": any_way_round(rng, a), "x": x}, terms_of(a, x)
        for b_storage, reduce in itertools.product(["sparse", "full"], [None, "rows"]):
            b = matrix(rng, (70, 5), b_type, storage=b_storage, density=0.3)
            mask = matrix(rng, (8, 5), "bool", [True], storage="sparse", density=0.5)
            job = {"op": "mxm", "a": a, "b": any_way_round(rng, b), "reduce": reduce}
            yield job, terms_of(a, b, None, reduce)
            yield job | {"mask": mask, "method": "dot"}, terms_of(a, b, mask, reduce)


def run(check, **job):
    return check.daemon.result(**check.encode(job), device=check.backend)


def keys_of(result):
    sides = ["ids"] if "ids" in result else ["rows", "cols"]
    return [tuple(id_ - 1 for id_ in ids) for ids in zip(*map(result.get, sides), strict=True)]


def entries_of(result):
    return dict(zip(keys_of(result), result["values"], strict=True))


def refusal(daemon, status, **job):
    """Asked of /v1/explain, so it is found before the queue."""
    return answer(daemon.http.post("/v1/explain", json=job), status)["detail"]


@pytest.fixture
def roads(daemon, name):
    daemon.create(name, edges=ROADS)
    return name


def test_a_multiply_reads_two_types_its_positions_and_args(check, rng):
    semiring = {"multiply": {"expr": "x - 2 * y + big * i + 100 * k + j"}, "monoid": "plus"}
    for job, terms in products(rng, "int32", "fp32"):
        result = run(check, **job, semiring=semiring, args={"big": 10000})
        assert result["type"] == "fp64"
        assert entries_of(result) == {
            key: sum(x - 2 * y + 10000 * i + 100 * k + j for x, y, i, k, j in some)
            for key, some in terms.items()
        }, job


def test_log_sum_exp_under_a_built_in_multiply(check, rng):
    for job, terms in products(rng, "int64", "int32"):
        result = run(check, **job, semiring={"multiply": "minus", "monoid": LOG_SUM_EXP})
        wanted = {
            key: np.logaddexp.reduce([x - y for x, y, *_ in some]) for key, some in terms.items()
        }
        assert result["type"] == "fp64"
        assert entries_of(result) == pytest.approx(wanted, abs=1e-12), job


@pytest.mark.parametrize("choice", [min, max])
def test_records_are_chosen_by_their_keys_and_then_their_other_fields(check, rng, choice):
    type_ = {"record": [["via", "vertex"], ["cost", "fp32"], ["odd", "bool"]]}
    semiring = {
        "multiply": {"expr": "{cost: x + y, via: k, odd: k % 2}"},
        "monoid": {f"{choice.__name__}_by": ["cost"]},
    }
    for job, terms in products(rng, "fp32", "fp32"):
        result = run(check, **job, semiring=semiring, type=type_)
        values = zip(*map(result["values"].get, ["cost", "via", "odd"]), strict=True)
        assert result["type"] == type_
        assert dict(zip(keys_of(result), values, strict=True)) == {
            key: choice((x + y, k + 1, k % 2 == 1) for x, y, _, k, _ in some)
            for key, some in terms.items()
        }, job


def test_a_long_row_of_one_value_is_summed_by_the_own_monoid(check):
    a = Data((1, 3000), "fp64", {(0, k): 0.5 for k in range(3000)})
    job = {"op": "spmv", "a": a, "x": 1, "semiring": {"multiply": "times", "monoid": LOG_SUM_EXP}}
    assert run(check, **job)["values"] == pytest.approx([0.5 + math.log(3000)])
    assert run(check, **job, reduce="scalar")["value"] == pytest.approx(0.5 + math.log(3000))


SKEWED = {"expr": "x - 2 * y + 1000 * i + 10 * k + j"}
OWN_PLUS = {"expr": "x + y", "identity": 0}


def assert_skewed_sums(check, job, terms, monoid):
    result = run(check, **job, semiring={"multiply": SKEWED, "monoid": monoid}, limit=10**6)
    assert entries_of(result) == {
        key: sum(x - 2 * y + 1000 * i + 10 * k + j for x, y, i, k, j in some)
        for key, some in terms.items()
    }


@pytest.mark.parametrize("density", [0.5, 1])
def test_rows_of_every_length_are_summed_side_by_side(check, rng, density):
    lengths = [1, 2] * 300 + [*range(70), 255, 256, 257, 0, 2100, 3]
    a = from_keys(rng, (len(lengths), 2100), rows_of_lengths(rng, lengths, 2100), "int64")
    x = vector(rng, 2100, "int64", density=density, iso=False)
    terms = collections.defaultdict(list)
    for (i, k), value in a.entries.items():
        if (k,) in x.entries:
            terms[(i,)].append((value, x.entries[(k,)], i, k, 0))
    assert_skewed_sums(check, {"op": "spmv", "a": a, "x": x}, terms, OWN_PLUS)


@pytest.mark.parametrize("width", [8, 50, 300])
def test_dense_rows_share_a_batch_or_span_several(check, rng, width):
    lengths = [0, 1, 7, 12] + [300] * (width == 8)
    inner = max(lengths)
    a = from_keys(rng, (len(lengths), inner), rows_of_lengths(rng, lengths, inner), "fp64")
    b = matrix(rng, (inner, width), "fp64", storage="full", iso=False)
    left = matrix(rng, (2, width), "fp64", storage="full", iso=width == 50)
    right = matrix(rng, (width, 9), "fp64", storage="full", iso=False)
    mask = matrix(rng, (2, 9), "bool", [True], storage="sparse", density=0.8)
    for job, terms in [
        ({"a": a, "b": b}, terms_of(a, b)),
        ({"a": left, "b": right, "mask": mask}, terms_of(left, right, mask)),
    ]:
        for monoid in ("plus", OWN_PLUS):
            assert_skewed_sums(check, job | {"op": "mxm"}, terms, monoid)


def test_a_terminal_changes_no_answer_and_absence_is_the_identity(check, rng):
    monoid = {"expr": "min(x + y, cap)", "identity": 0, "terminal": 40}
    a = matrix(rng, (30, 40), "uint8", [1, 2, 3], storage="sparse", density=0.5)
    job = {"op": "spmv", "a": a, "x": 1, "type": "uint8", "args": {"cap": 40}}
    result = run(check, **job, semiring={"multiply": "first", "monoid": monoid})
    terms = terms_of(a, Data((40,), "bool", {(k,): 1 for k in range(40)}))
    assert entries_of(result) == {key: min(sum(t[0] for t in terms[key]), 40) for key in terms}

    nothing = {"op": "spmv", "a": Data((2, 2), "fp64", {}), "x": 1, "reduce": "scalar"}
    semiring = {"multiply": "plus", "monoid": LOG_SUM_EXP}
    assert run(check, **nothing, semiring=semiring)["value"] == "-Infinity"


def test_positions_are_the_whole_matrixs_in_chosen_rows(check, rng):
    a = matrix(rng, (40, 30), "int64", storage="sparse", density=1)
    semiring = {"multiply": {"expr": "100 * i + k"}, "monoid": "max"}
    for stored in (a, operand(a, transpose=True)):
        result = run(
            check, op="spmv", a=stored, x=1, semiring=semiring, vertices=[8, 33], keep=False
        )
        assert entries_of(result) == {(7,): 729, (32,): 3229}


def test_keep_per_row_ranks_the_own_sums(check, rng):
    a, b = (matrix(rng, shape, "int64", storage="sparse") for shape in [(6, 20), (20, 9)])
    semiring = {"multiply": {"expr": "x * 9 - j"}, "monoid": {"expr": "max(x, y)", "identity": -99}}
    result = run(check, op="mxm", a=a, b=b, semiring=semiring, keep_per_row=1)
    sums = {key: max(x * 9 - j for x, *_, j in some) for key, some in terms_of(a, b).items()}
    rows = itertools.groupby(sorted(sums), lambda key: key[0])
    assert entries_of(result) == {key: sums[key] for key in (max(r, key=sums.get) for _, r in rows)}


def test_triangles_under_an_own_multiply_are_not_just_counted(daemon, backend, name):
    daemon.create(name, edges=[[0, 1], [1, 2], [0, 2]], directed=False)
    semiring = {"multiply": {"expr": "k"}, "monoid": "plus"}
    job = {"op": "mxm", "a": name, "b": name, "mask": name, "reduce": "scalar"}
    assert daemon.result(**job, semiring=semiring, device=backend)["value"] == 2 * (0 + 1 + 2)


def test_records_come_back_as_operands(daemon, backend, roads):
    step = functools.partial(daemon.result, op="spmv", device=backend, semiring=RELAX, type=PATH)
    along = {"graph": roads, "transpose": True}
    start = {"ids": ["a"], "values": {"dist": [0], "hops": [0], "parent": [None]}}
    step(a=along, x=start, store=f"{roads}-1")
    result = step(a=along, x=f"{roads}-1")
    assert result["ids"] == ["c", "d"]
    assert result["values"] == {"dist": [3, 7], "hops": [2, 2], "parent": ["b", "b"]}
    distances = {"multiply": {"expr": "y.dist"}, "monoid": "plus"}
    assert step(a=along, x=f"{roads}-1", semiring=distances, type=None)["values"] == [1, 5]


def test_vertex_fields_are_matched_by_id(daemon, backend, roads):
    def step(parents, multiply, monoid="any"):
        x = {"ids": ["c", "d"], "values": {"parent": parents}}
        semiring = {"multiply": multiply, "monoid": monoid}
        return {"op": "spmv", "a": roads, "x": x, "semiring": semiring, "device": backend}

    goes_back = {"expr": "y.parent == i"}
    assert daemon.result(**step(["b", "c"], goes_back, "plus"))["values"] == [0, 1, 1]
    passed_on = daemon.result(**step(["elsewhere", None], "second", {"max_by": ["parent"]}))
    assert passed_on["values"] == {"parent": ["elsewhere", "elsewhere", None]}
    reply = daemon.http.post("/v1/jobs", json=step(["elsewhere", None], goes_back, "plus"))
    assert "elsewhere" in answer(reply, 422)["detail"]
    overwritten = daemon.result(
        **step(["elsewhere", None], {"expr": "{parent: k}"}, {"max_by": ["parent"]})
    )
    assert overwritten["values"] == {"parent": ["c", "d", "d"]}


def test_min_by_takes_nan_last_and_sixteen_fields(daemon, backend, roads):
    job = {"op": "spmv", "a": roads, "device": backend}
    x = {"ids": ["b", "c", "d"], "values": {"score": ["NaN", 5.0, "NaN"], "tag": [1, 2, 3]}}
    for by in ("min_by", "max_by"):
        result = daemon.result(
            **job, x=x, semiring={"multiply": "second", "monoid": {by: ["score"]}}
        )
        assert result["values"] == {"score": [5, 5, "NaN"], "tag": [2, 2, 3]}

    fields = [f"f{number}" for number in range(16)]
    made = ", ".join(f"{field}: {'x' if field == 'f15' else 1}" for field in fields)
    semiring = {"multiply": {"expr": f"{{{made}}}"}, "monoid": {"max_by": fields}}
    type_ = {"record": [[field, "int8"] for field in fields]}
    assert daemon.result(**job, x=1, semiring=semiring, type=type_)["values"]["f15"] == [4, 6, 3]


def test_an_expression_wraps_but_a_built_in_sum_is_exact(daemon, backend, name):
    daemon.create(name, edges=[[0, 1, 2**62], [0, 2, 2**62], [1, 2, 1]])

    def post(expression, **more):
        semiring = {"multiply": {"expr": expression}, "monoid": "plus"}
        job = {"op": "spmv", "a": name, "x": 1, "semiring": semiring, "device": backend}
        return daemon.http.post("/v1/jobs", json=job | more, params={"wait": 60})

    assert answer(post("x * y"), 422)["code"] == "overflow"
    assert answer(post("x * y", type="int64"), 200)["result"]["values"] == [-(2**63), 1]
    assert answer(post("x * 4"), 200)["result"]["values"] == [0, 4]
    assert answer(post("int8(100)"), 200)["result"]["values"] == [200, 100]
    assert answer(post("x > y"), 200)["result"]["values"] == [2, 0]


@pytest.mark.parametrize(
    ("expression", "identity", "fold"),
    [
        ("x + y - x * y", 0, lambda x, y: x + y - x * y),
        ("sqrt(x * x + y * y)", 0, math.hypot),
        ("x * y / (x + y)", "Infinity", lambda x, y: x * y / (x + y)),
        ("x < y ? x : y", "Infinity", min),
        ("x || y", False, lambda *_: True),
    ],
)
def test_monoids_that_pass(daemon, backend, roads, expression, identity, fold):
    semiring = {"multiply": "times", "monoid": {"expr": expression, "identity": identity}}
    result = daemon.result(op="spmv", a=roads, x=1.0, semiring=semiring, device=backend)
    assert result["values"] == pytest.approx(
        [fold(1, 4), fold(2, 6), 3 if "|" not in expression else True]
    )


@pytest.mark.parametrize(
    ("monoid", "complaint"),
    [
        ({"expr": "x - y", "identity": 0}, "not commutative: for a = 1 and b = 2, f(a, b) is -1"),
        ({"expr": "(x + y) / 2.0", "identity": 0}, "not associative: for a = 1"),
        ({"expr": "x + y", "identity": 1}, "1 is not its `identity`, since f(1, 1) is 2"),
        ({"expr": "max(x, y)", "identity": 0}, "f(-1, 0) is 0"),
        ({"expr": "x + y", "identity": 0, "terminal": 0}, "0 is not its `terminal`"),
        ({"expr": "x + y", "identity": {"sum": 0}}, "is a record"),
        ({"min_by": ["dist"]}, "choose among records"),
    ],
)
def test_monoids_that_do_not(daemon, roads, monoid, complaint):
    semiring = {"multiply": "times", "monoid": monoid}
    assert complaint in refusal(daemon, 422, op="spmv", a=roads, x=1, semiring=semiring)


def test_a_monoid_of_records_may_be_an_expression(daemon, backend, roads):
    type_ = {"record": [["sum", "fp64"], ["count", "int32"]]}
    monoid = {"expr": "{sum: x.sum + y.sum, count: x.count + y.count}"}
    job = {"op": "spmv", "a": roads, "x": 1, "type": type_, "device": backend}

    def semiring(**fields):
        return {"multiply": {"expr": "{sum: x, count: 1}"}, "monoid": monoid | fields}

    result = daemon.result(**job, semiring=semiring(identity={"count": 0, "sum": 0}))
    assert result["values"] == {"sum": [5, 8, 3], "count": [2, 2, 1]}
    assert "lacks `count`" in refusal(daemon, 422, **job, semiring=semiring(identity={"sum": 0}))
    ties = semiring(expr="x.sum < y.sum ? x : y", identity={"count": 0, "sum": "Infinity"})
    assert "not commutative: for a = {sum: " in refusal(daemon, 422, **job, semiring=ties)


@pytest.mark.parametrize(
    ("fields", "status", "complaint"),
    [
        ({"semiring": {"multiply": {"expr": "x +"}, "monoid": "plus"}}, 400, "multiply.expr"),
        ({"semiring": {"multiply": {"expr": "x * z"}, "monoid": "plus"}}, 400, "column 5"),
        ({"semiring": {"multiply": "times"}}, 400, "`semiring.monoid` is required"),
        ({"semiring": {"multiply": "times", "monoid": {"expr": "x+y"}}}, 400, "identity"),
        ({"semiring": {"multiply": "times", "monoid": {"expr": "k", "identity": 0}}}, 400, "'k'"),
        ({"args": {"x": 1}}, 400, "already has a meaning"),
        ({"args": {"$rr": 1}}, 400, "is not a name"),
        ({"args": {"bias": "much"}}, 400, "`args.bias`"),
        ({"type": "record"}, 400, "`type`"),
        ({"type": PATH}, 422, "numbers, not records"),
        ({"x": {"values": {"dist": [1, 2, 3, 4]}}}, 422, "numbers, not records"),
        ({"x": {"values": {"dist": [1, 2, 3, 4]}}, "semiring": "min_second"}, 422, "`min_by`"),
        (
            {"x": {"values": {"d": [1, 2, 3, 4]}}, "semiring": "any_second", "type": "fp64"},
            422,
            "cast",
        ),
        ({"semiring": {"multiply": {"expr": "x / 2.0"}, "monoid": "bor"}}, 422, "bits of integers"),
        ({"semiring": {"multiply": {"expr": "fc64(x)"}, "monoid": "min"}}, 422, "no order"),
        ({"semiring": "plus_bor", "x": 0.5}, 422, "bits of integers"),
        ({"semiring": "bor_lt"}, 422, "bits of integers"),
        ({"semiring": "bor_secondi"}, 422, "integer `type`"),
    ],
)
def test_refusals(daemon, roads, fields, status, complaint):
    assert complaint in refusal(daemon, status, **{"op": "spmv", "a": roads, "x": 1} | fields)


@pytest.mark.parametrize(
    ("fields", "complaint"),
    [
        ({"reduce": "scalar"}, "gives a number"),
        ({"keep_per_row": 1}, "not records"),
        ({"monoid": {"min_by": ["cost"]}}, 'no field "cost"'),
        (
            {"multiply": {"expr": "{dist: x, hops: 1, parent: x > 1 ? i : k}"}},
            "one set of vertices",
        ),
    ],
)
def test_refusals_of_records(daemon, name, fields, complaint):
    daemon.load(name, "ann pen 1\nbob ink 2\n", bipartite=True, header=False)
    semiring = RELAX | {"multiply": {"expr": "{dist: x, hops: 1, parent: k}"}}
    job = {"op": "mxm", "a": name, "b": {"graph": name, "transpose": True}, "type": PATH}
    job |= (
        {"semiring": semiring | fields}
        if fields.keys() <= semiring.keys()
        else {"semiring": semiring} | fields
    )
    assert complaint in refusal(daemon, 422, **job)
