"""What SuiteSparse has no say in: default types, overflow, text ids, expressions and refusals."""

import io
import math

import numpy as np
import pytest
from harness import answer

MAX = 2**63 - 1
PATH = {"record": [["dist", "fp64"], ["parent", "vertex"]]}


@pytest.fixture
def run(daemon, backend):
    """A job's result, with its values by id under `entries`."""

    def run_job(**fields):
        result = daemon.job(device=backend, **fields)["result"]
        if isinstance(result.get("values"), list):
            keys = result.get("ids") or zip(
                result.get("rows", []), result.get("cols", []), strict=True
            )
            result["entries"] = dict(zip(keys, result["values"], strict=True))
        return result

    return run_job


@pytest.fixture
def refused(daemon, backend):
    def refusal(status, **fields):
        error = answer(daemon.http.post("/v1/jobs", json=fields | {"device": backend}), status)
        return f"{error['code']}: {error['detail']}"

    return refusal


@pytest.fixture
def roads(daemon, name):
    daemon.load(name, "from,to,weight\na,b,1\nb,c,2\na,c,5\nd,e,4\n")
    return name


@pytest.fixture
def typed(daemon, name):
    def store(values, type_):
        stored = f"{name}-{type_}-{len(values)}"
        answer(daemon.http.put(f"/v1/vectors/{stored}", json=values, params={"type": type_}), 201)
        return stored

    return store


def by_id(entries):
    return {"ids": list(entries), "values": list(entries.values())}


def test_a_write_keeps_the_values_of_both_sides(run, typed):
    levels, flags = typed([1, 2, 3], "int32"), typed([True, False, False], "bool")
    for fields, type_, values, changed in [
        ({"into": levels, "a": 0.5, "mask": [0, 1, 0]}, "fp64", [1, 0.5, 3], 1),
        ({"into": levels, "a": 7, "mask": [0, 1, 0]}, "int32", [1, 7, 3], 1),
        ({"into": levels, "a": 2**40, "accum": "max"}, "int64", [2**40] * 3, 3),
        ({"into": levels, "a": 2**31 - 1, "accum": "plus", "rows": [0]}, "int64", [2**31, 2, 3], 1),
        ({"into": levels, "a": 2, "accum": "div", "rows": [0]}, "fp64", [0.5, 2, 3], 1),
        ({"into": levels, "a": 2, "accum": "lt", "rows": [1]}, "int32", [1, 0, 3], 1),
        (
            {"into": flags, "a": True, "accum": "lor", "rows": [0, 1]},
            "bool",
            [True, True, False],
            1,
        ),
        ({"into": [1.5, 2], "a": 2, "rows": [1], "type": "int32"}, "int32", [1, 2], 1),
        ({"into": ["NaN", 0.0], "a": ["NaN", -0.0]}, "fp64", ["NaN", 0], 0),
    ]:
        result = run(op="assign", **fields)
        assert (result["type"], result["values"], result["changed"]) == (type_, values, changed)
    assert run(op="copy", a=levels)["values"] == [1, 2, 3]


def test_unary_operators_are_right_by_default(run, typed):
    narrow = typed([-(2**31), 4], "int32")
    assert run(op="apply", a=narrow, operator="abs")["values"] == [2**31, 4]
    assert run(op="apply", a=[4, 2], operator="minv")["values"] == [0.25, 0.5]
    assert run(op="apply", a=[2], operator="sqrt")["values"] == [math.sqrt(2)]
    assert run(op="apply", a=["NaN", 1], operator="isnan")["values"] == [True, False]
    assert run(op="apply", a=[7, -1], operator="popcount")["values"] == [3, 64]
    assert run(op="apply", a=[{"re": 3, "im": 4}], operator="abs")["values"] == [5]


def test_overflow_is_refused_unless_it_is_masked_or_typed(run, refused, typed, daemon, name):
    daemon.load(name, f"1 1 {MAX}\n1 2 1\n2 1 -1\n", header=False)
    for job in [
        {"op": "copy", "a": [1], "into": [MAX], "accum": "plus"},
        {"op": "assign", "into": [0], "a": [MAX, 1], "index": [0, 0], "accum": "plus"},
        {"op": "reduce", "a": name, "to": "rows"},
        {"op": "reduce", "a": [MAX, 1]},
        {"op": "copy", "a": [0.5, 0.5], "into": [MAX, 1], "mask": [0, 1]},
        {"op": "copy", "a": [MAX], "into": [0.5]},
        {"op": "copy", "a": typed([2**63], "uint64"), "into": [-1]},
        {"op": "ewise", "a": [2**31] * 2, "b": [2**31] * 2, "reduce": "scalar"},
        {"op": "ewise", "a": name, "b": 2},
        {"op": "apply", "a": [-MAX - 1], "operator": "abs"},
        {"op": "kronecker", "a": name, "b": name},
    ]:
        assert refused(422, **job).startswith("overflow"), job
        run(**job, type="int64")
    assert run(op="reduce", a=name, to="cols")["values"] == [MAX - 1, 1]
    assert run(op="reduce", a=name, to="rows", mask=[0, 1])["values"] == [-1]
    assert run(op="copy", a=[1, 1], into=[MAX, 1], accum="plus", mask=[0, 1])["values"] == [MAX, 2]


def test_a_long_dot_product_is_accurate_and_repeatable(run, daemon, name):
    values = np.random.default_rng(1).random(300_001, dtype=np.float32)
    file = io.BytesIO()
    np.save(file, values)
    answer(daemon.http.put(f"/v1/vectors/{name}", content=file.getvalue()), 201)
    sums = {run(op="ewise", a=name, b=name, reduce="scalar")["value"] for _ in range(3)}
    assert list(sums) == [pytest.approx(math.fsum((values * values).tolist()), rel=2e-7)]


@pytest.mark.kernels
def test_vertices_are_their_own_values(run, roads, daemon, name):
    assert run(op="copy", a={"vertices": roads})["values"] == list("abcde")
    assert run(op="copy", a={"vertices": roads, "select": {"ge": "d"}})["values"] == ["d", "e"]
    daemon.load(f"{name}-n", "-5 0\n0 70\n", header=False)
    numbers = {"vertices": f"{name}-n"}
    assert run(op="ewise", a=numbers, b=2)["entries"] == {-5: -10, 0: 0, 70: 140}
    assert run(op="extract", a=numbers, index=[70, -5, 70])["values"] == [70, -5, 70]
    assert run(op="copy", a=numbers, mask=numbers)["count"] == 3


@pytest.mark.parametrize("spell", [str, "v{:02}".format, lambda i: str(7 * i - 30)])
def test_fastsv_on_any_ids(run, daemon, name, spell):
    edges = [(9, 4), (4, 7), (7, 1), (1, 8), (2, 6), (6, 3), (3, 5)]
    text = "".join(f"{spell(u)} {spell(v)}\n" for u, v in edges)
    daemon.load(name, text, header=False, directed=False)
    hook = [
        {"let": "$m", "op": "spmv", "a": name, "x": "$g", "semiring": "min_second"},
        {"let": "$f", "op": "assign", "into": "$f", "index": "$f", "a": "$m", "accum": "min"},
        {"let": "$f", "op": "copy", "a": "$m", "into": "$f", "accum": "min"},
        {"let": "$f", "op": "ewise", "a": "$f", "b": "$g", "operator": "min"},
        {"let": "$g", "op": "extract", "a": "$f", "index": "$f", "into": "$g"},
    ]
    steps = [
        {"let": "$f", "op": "copy", "a": {"vertices": name}},
        {"let": "$g", "op": "copy", "a": "$f"},
        {"repeat": 20, "until": "changed($g) == 0", "steps": hook},
    ]
    labels = run(op="program", steps=steps, **{"return": "$f"})["entries"]
    assert labels == run(op="components", graph=name)["entries"]


@pytest.mark.parametrize("ids", ["abc", (10, 20, 30)])
def test_parents_are_written_into_ids(run, daemon, name, ids):
    a, b, c = ids
    daemon.load(name, f"{a} {b}\n{b} {c}\n", header=False)
    run(op="extract", a={"vertices": name}, rows=[a], store=f"{name}-p")
    back = {"graph": name, "transpose": True}
    result = run(op="spmv", a=back, x=1, semiring="min_secondi", into=f"{name}-p", accum="first")
    assert (result["entries"], result["changed"]) == ({a: a, b: a, c: b}, 2)


def test_parents_among_very_many_ids(run, daemon, name):
    last = 2**31 - 1
    daemon.load(
        name, f"%%MatrixMarket matrix coordinate pattern general\n{last} {last} 1\n5 {last}\n"
    )
    job = {"op": "spmv", "a": name, "x": by_id({last: 1}), "semiring": "min_secondi"}
    assert run(**job, into=by_id({9: 9}), accum="first")["entries"] == {5: last, 9: 9}


def test_the_diagonal_of_an_array_takes_the_ids_that_it_meets(run, roads):
    scale = {"vector": [1, 10, 100, 1000, 10000], "as": "diagonal"}
    assert run(op="mxm", a=roads, b=scale)["entries"]["b", "c"] == 200
    assert run(op="mxm", a=scale, b=roads)["entries"]["b", "c"] == 20


def test_a_column_beside_a_row_gives_every_pair(run, refused, roads, name):
    column = {"vector": by_id({"a": 1, "c": 2, "d": 3}), "as": "column", "select": {"ne": 3}}
    row = {"vector": by_id({"b": 10, "c": 20}), "as": "row"}
    differences = {("a", "b"): 9, ("a", "c"): 19, ("c", "b"): 8, ("c", "c"): 18}
    assert run(op="ewise", a=row, b=column, operator="minus")["entries"] == differences
    assert run(op="ewise", a=column, b=row, operator="rminus")["entries"] == differences
    assert run(op="ewise", a=column, b=row, reduce="cols")["entries"] == {"b": 30, "c": 60}
    ones = {"vertices": roads, "as": "column"}
    weights = {"vector": by_id(dict(zip("abcde", range(5), strict=True))), "as": "row"}
    job = {"op": "ewise", "a": ones, "b": weights, "operator": "second"}
    assert run(**job, mask=roads)["values"] == [1, 2, 2, 4]
    assert run(**job, mask={"graph": roads, "complement": True})["count"] == 21
    assert "cannot be union" in refused(422, **job, mode="union")
    assert "only beside one" in refused(422, op="ewise", a=row, b=row)
    assert refused(422, op="ewise", a=column, b=row | {"vector": [MAX]}).startswith("overflow")


def test_a_program_makes_a_dense_matrix_of_two_arrays(run, roads):
    column, row = {"vector": [1, 2, 3, 4, 5], "as": "column"}, {"vector": [1, 10], "as": "row"}
    steps = [
        {"let": "$x", "op": "ewise", "a": column, "b": row},
        {"let": "$y", "op": "mxm", "a": roads, "b": "$x"},
    ]
    sums = {"a": 17, "b": 6, "d": 20}
    wanted = {(i, j): total * 10**j for i, total in sums.items() for j in (0, 1)}
    assert run(op="program", steps=steps, **{"return": "$y"})["entries"] == wanted


def test_a_few_rows_under_a_mask_of_text_ids(run, refused, daemon, name):
    daemon.load(name, "a b 1\nb c 2\na c 5\n", header=False, directed=False)
    square = {"op": "mxm", "a": name, "b": name}
    assert "a" in run(**square, semiring="min_secondi", store=f"{name}-m")["values"]
    few = {"mask": f"{name}-m", "vertices": ["b"], "keep": False}
    assert run(**square, **few)["values"] == [10, 5, 5]
    assert "has ids" in refused(422, **square | few | {"b": {"vector": 2, "as": "diagonal"}})


def test_absence_keeps_its_meaning_in_another_type(run, daemon, backend, roads, name):
    run(op="reduce", a=roads, to="rows", monoid="min", type="int32", store=f"{name}-least")
    least = {"op": "copy", "a": f"{name}-least"}
    for fields, absent in [
        ({}, 2**31 - 1),
        ({"type": "int64"}, MAX),
        ({"type": "fp32"}, math.inf),
        ({"into": by_id({"a": 0.5}), "accum": "min"}, math.inf),
        ({"a": by_id({"a": 1}), "into": f"{name}-least", "accum": "times"}, MAX),
        ({"into": by_id({"a": 7}), "accum": "plus"}, 0),
    ]:
        job = least | fields | {"device": backend}
        reply = daemon.http.post("/v1/jobs", params={"format": "npy"}, json=job)
        assert np.load(io.BytesIO(reply.content))[2] == absent, fields


def test_unknown_ids_are_refused_or_skipped(run, refused, roads):
    values = by_id({1: 10, 5: 50})
    for job, entries in [
        ({"op": "extract", "a": values, "index": [5, 3]}, {0: 50}),
        ({"op": "extract", "a": values, "rows": [5, 3]}, {5: 50}),
        ({"op": "assign", "into": values, "a": 0, "index": [3, 1]}, {1: 0, 5: 50}),
        ({"op": "extract", "a": roads, "cols": by_id({"e": 0, "3": 1})}, {("d", "e"): 4}),
    ]:
        message = refused(422, **job)
        assert message.startswith("unknown_id") and "3" in message
        assert run(**job, missing="skip")["entries"] == entries


def test_jobs_that_make_no_sense_are_refused(refused, roads):
    names, row = {"vertices": roads}, {"vector": [1] * 5, "as": "row"}
    records = {"values": {"dist": [1], "parent": [None]}, "type": PATH}
    for job, words in [
        ({"op": "copy", "a": records | {"select": {"ge": 0}}}, "needs an expression"),
        ({"op": "assign", "into": records, "a": 1}, "records of one type"),
        ({"op": "copy", "a": roads, "accum": "plus"}, "needs `into`"),
        ({"op": "copy", "a": roads, "into": [1]}, "must be a graph"),
        ({"op": "copy", "a": roads, "into": roads, "keep_per_row": 1}, "do not go together"),
        ({"op": "copy", "a": row}, "only beside one"),
        ({"op": "copy", "a": names, "into": 0}, "text ids"),
        ({"op": "reduce", "a": roads, "into": [1]}, "single number"),
        ({"op": "reduce", "a": [1], "to": "rows"}, "has no rows"),
        ({"op": "reduce", "a": names, "monoid": "min"}, "text ids"),
        ({"op": "ewise", "a": roads, "b": 1, "mode": "union"}, "stored entries only"),
        ({"op": "ewise", "a": roads, "b": [1] * 5}, "two graphs or two vectors"),
        ({"op": "ewise", "a": roads, "b": roads, "monoid": "min"}, "is for `reduce`"),
        ({"op": "ewise", "a": names, "b": names, "operator": "plus"}, "text ids"),
        ({"op": "ewise", "a": names, "b": 1, "operator": "min"}, "text ids"),
        ({"op": "apply", "a": [0.5], "operator": "bnot"}, "bits of integers"),
        ({"op": "extract", "a": [1], "index": [0.5]}, "must hold ids"),
        ({"op": "extract", "a": names, "index": [0]}, "are text"),
        ({"op": "extract", "a": roads, "index": [0]}, "is for vectors"),
        ({"op": "extract", "a": [1], "cols": [0]}, "chosen by `rows`"),
        ({"op": "assign", "into": [1], "a": [1, 2], "index": [0, 0]}, "`accum` must say"),
        ({"op": "assign", "into": roads, "a": [1]}, "as `into` is"),
        ({"op": "mxm", "a": roads, "b": {"vector": 1, "as": "diagonal"}}, "has ids"),
    ]:
        message = refused(422, **job)
        assert words in message, (job, message)


def test_a_kronecker_product_keeps_two_kinds_of_vertices_apart(run, daemon, name):
    daemon.load(name, "1 2\n2 1\n", header=False, bipartite=True)
    run(op="kronecker", a=name, b=name, store=f"{name}-k")
    assert answer(daemon.http.get(f"/v1/graphs/{name}-k"), 200)["load"]["bipartite"]


def test_a_kronecker_product_past_the_limit_is_refused(refused, daemon, name):
    daemon.load(name, "%%MatrixMarket matrix coordinate pattern general\n50000 3 1\n1 1\n")
    assert "2500000000 rows" in refused(413, op="kronecker", a=name, b=name)


@pytest.mark.usefixtures("compiling_backend")
class TestExpressions:
    def test_as_operators(self, run, roads):
        clamp = {"expr": "min(max(x + bias, 0), 3)"}
        assert run(op="apply", a=roads, operator=clamp, args={"bias": -1.5})["values"] == [
            0,
            3,
            0.5,
            2.5,
        ]
        assert run(op="apply", a=roads, operator={"expr": "10 * i + j"})["values"] == [1, 2, 12, 34]
        assert run(op="apply", a=[0, 0], operator={"expr": "i + j"})["values"] == [0, 1]
        u, v, shift = by_id({1: 1, 2: 2}), by_id({2: 3, 4: 4}), {"expr": "10 * x + y"}
        assert run(op="ewise", a=u, b=v, operator=shift)["entries"] == {2: 23}
        union = run(op="ewise", a=u, b=v, operator=shift, mode="union", fill=[5, 6])
        assert union["values"] == [16, 23, 54]
        assert run(op="copy", a=v, into=u, accum=shift)["values"] == [1, 23, 4]
        halves = by_id({1: 1.5, 2: 2.5})
        assert run(op="copy", a=v, into=halves, accum={"expr": "x < y"})["values"] == [1.5, 1, 4]
        assert run(op="kronecker", a=roads, b=roads, operator=shift)["entries"][1, 8] == 15

    def test_as_monoids(self, run, roads):
        largest = {"expr": "x > y ? x : y", "identity": -1000}
        assert run(op="reduce", a=roads, to="cols", monoid=largest)["values"] == [1, 5, 4]
        assert run(op="ewise", a=[1, 2], b=[3, 2], reduce="scalar", monoid=largest)["value"] == 4
        scattered = run(op="assign", into=[0, 9], a=[3, 4, 5], index=[0, 0, 1], accum=largest)
        assert scattered["values"] == [4, 9]

    def test_select_follows_its_arguments(self, run, roads):
        chosen = {"graph": roads, "select": {"expr": "x >= least && j != 4"}}
        for least, values in [(2, [5, 2]), (5, [5]), (2, [5, 2])]:
            assert run(op="copy", a=chosen, args={"least": least})["values"] == values
        even = {"vector": [5, 6, 7], "select": {"expr": "i % 2 == 0"}}
        assert run(op="copy", a=even)["values"] == [5, 7]
        heavy = {"graph": roads, "select": {"expr": "x > 3"}}
        assert run(op="components", graph=heavy)["values"] == list("abadd")
        steps = [
            {"let": "$top", "op": "reduce", "a": roads, "monoid": "max"},
            {"let": "$a", "op": "copy", "a": {"graph": roads, "select": {"expr": "x == $top"}}},
        ]
        assert run(op="program", steps=steps, **{"return": "$a"})["values"] == [5]

    def test_an_accum_rounds_no_integer_that_it_passes_on(self, run, refused, typed):
        write = {"op": "copy", "mask": [0, 1]}
        halves = write | {"a": [0.5, 0.5], "into": [2**53 + 1, 1]}
        large = write | {"a": [1, 1], "into": typed([str(2**64 - 1), 1], "uint64")}
        for job in [
            halves | {"accum": {"expr": "x + y"}},
            halves | {"accum": {"expr": "x + y", "identity": 0}},
            write | {"a": [1, 1], "into": [2**53 + 1, 1], "accum": {"expr": "x + 0.5 * y"}},
            large | {"a": [-1, -1], "accum": {"expr": "int64(x) + y"}},
        ]:
            assert refused(422, **job).startswith("overflow"), job
        assert run(**halves, accum={"expr": "x + y"}, type="fp64")["values"] == [2**53, 1.5]

    def test_a_union_cuts_down_no_fill_and_no_lone_value(self, run, refused, daemon, name):
        for suffix, ids in (("a", [1, 2]), ("b", [2, 3])):
            body = {"ids": ids, "values": [200, 100]}
            answer(daemon.http.put(f"/v1/vectors/{name}{suffix}?type=uint8", json=body), 201)
        union = {"op": "ewise", "a": f"{name}a", "b": f"{name}b", "mode": "union"}
        for fields, values in [
            ({"fill": [1000, -1]}, [201, -100, 900]),
            ({"fill": ["Infinity", 0.5]}, [199.5, -100, "Infinity"]),
            ({"fill": [1000, 0.5], "type": "fp32"}, [199.5, -100, 900]),
        ]:
            assert run(**union, operator={"expr": "x - y"}, **fields)["values"] == values
        left = union | {"operator": {"expr": "x"}}
        assert run(**left | {"b": by_id({3: 0.5})})["values"] == [200, 100, 0.5]
        answer(daemon.http.put(f"/v1/vectors/{name}?type=uint64", json=by_id({4: 2**63})), 201)
        assert refused(422, **left | {"b": name}).startswith("overflow")
        assert refused(422, **left | {"a": name}, fill=[-1, 0]).startswith("overflow")
        records = {"ids": [1], "values": {"dist": [1], "parent": [None]}, "type": PATH}
        assert "records of one type" in refused(422, **left | {"a": records})
        assert "records of one type" in refused(422, **left | {"b": records})
        assert "gives numbers" in refused(422, **left | {"a": records}, fill=[5, 5])

    def test_a_negative_argument_is_no_uint64(self, run, refused, typed):
        job = {"op": "apply", "a": typed([5, 3], "uint64")}
        above = job | {"operator": {"expr": "x > least"}}
        assert run(**above, args={"least": 4})["values"] == [True, False]
        assert "signed integer" in refused(400, **above, args={"least": -1})
        assert run(**above, args={"least": -1}, type="int64")["values"] == [True, True]
        assert run(**job, operator={"expr": "x + step"}, args={"step": -1})["values"] == [4, 2]

    @pytest.mark.parametrize("ids", ["abc", (10, 20, 30)])
    def test_a_vertex_field_alone_gives_ids(self, run, ids):
        a, b, c = ids
        values = {"dist": [0, 1, 2], "parent": [None, a, b]}
        paths = {"ids": list(ids), "values": values, "type": PATH}
        parents = {"op": "apply", "a": paths, "operator": {"expr": "x.parent"}}
        assert run(**parents)["entries"] == {b: a, c: b}
        assert run(**parents, type="int64")["values"] == [-1, 0, 1]
        steps = [{"let": "$p", **parents}, {"let": "$g", "op": "extract", "a": "$p", "index": "$p"}]
        assert run(op="program", steps=steps, **{"return": "$g"})["entries"] == {c: a}

    def test_a_vertex_field_meets_positions_by_id(self, run, name):
        """The fields count along 20 and 30, and i along 10, 20 and 30."""
        paths = {"ids": [20, 30], "values": {"dist": [7, 8], "parent": [20, 30]}, "type": PATH}
        run(op="extract", a=paths, index=by_id({10: 20, 20: 20, 30: 30}), store=name)
        roots = {"vector": name, "select": {"expr": "x.parent == i"}}
        assert run(op="copy", a=roots)["ids"] == [20, 30]
        marked = {"expr": "{dist: x.parent == i, parent: y.parent}"}
        written = run(op="copy", a=name, into=name, accum=marked)["values"]
        assert written == {"dist": [0, 1, 1], "parent": [20, 20, 30]}

    def test_a_union_keeps_the_vertices_of_lone_records(self, run):
        a = {"ids": ["a", "b"], "values": {"dist": [1, 2], "parent": ["z", "a"]}, "type": PATH}
        b = {"ids": ["b", "c"], "values": {"dist": [1, 2], "parent": ["m", "c"]}, "type": PATH}
        total = {"expr": "{dist: x.dist + y.dist, parent: -1}"}
        for operator, shared in [("first", "a"), ("second", "m"), (total, None)]:
            union = run(op="ewise", a=a, b=b, mode="union", operator=operator)
            assert union["values"]["parent"] == ["z", shared, "c"]

    def test_records(self, run, roads, name):
        edge = {"expr": "{dist: x, parent: i}"}
        run(op="apply", a=roads, operator=edge, type=PATH, store=f"{name}-e")
        nearest = {"min_by": ["dist", "parent"]}
        best = run(op="reduce", a=f"{name}-e", to="cols", monoid=nearest, store=f"{name}-b")
        assert best["values"] == {"dist": [1, 2, 4], "parent": ["a", "b", "d"]}
        assert run(op="apply", a=f"{name}-b", operator={"expr": "x.dist"})["values"] == [1, 2, 4]
        known = {"ids": ["c", "d"], "values": {"dist": [1.5, 0.0], "parent": ["e", None]}}
        merged = run(op="copy", a=f"{name}-b", into=known | {"type": PATH}, accum=nearest)
        assert merged["values"] == {"dist": [1, 1.5, 0, 4], "parent": ["a", "e", None, "d"]}
        assert merged["changed"] == 2
        further = {"expr": "{dist: x.dist + 1, parent: x.parent}"}
        near = {"vector": f"{name}-b", "select": {"expr": "x.dist < 2"}}
        assert run(op="apply", a=near, operator=further)["values"] == {"dist": [2], "parent": ["a"]}
