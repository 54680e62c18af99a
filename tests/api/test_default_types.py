"""Requests with no `type` whose obvious type gives a wrong answer."""

import io

import numpy as np
import pytest
import scipy.sparse
from harness import Daemon, answer

MATRIX_MARKET = "%%MatrixMarket matrix coordinate {} general\n"


@pytest.fixture
def run(daemon, backend):
    return lambda **job: daemon.result(device=backend, **job)


@pytest.fixture
def refusal(daemon, backend):
    def detail(**job):
        return answer(daemon.http.post("/v1/jobs", json=job | {"device": backend}), 422)["detail"]

    return detail


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def npz(matrix):
    file = io.BytesIO()
    scipy.sparse.save_npz(file, scipy.sparse.csr_array(matrix))
    return file.getvalue()


def dense(response):
    assert response.status_code == 200, response.text
    return np.load(io.BytesIO(response.content))


def typed(result):
    return result["type"], result["values"]


def test_a_number_with_a_point_stays_a_float(daemon, run, name):
    daemon.load(name, "1 1 3\n", type="int32")
    assert typed(run(op="spmv", a=name, x=[1e9])) == ("fp64", [3e9])
    assert typed(run(op="spmv", a=name, x=[10**9])) == ("int64", [3 * 10**9])
    daemon.load(f"{name}-pattern", "1 1\n")
    assert typed(run(op="spmv", a=f"{name}-pattern", x=[1e16])) == ("fp64", [1e16])


def test_a_vector_is_not_rounded_to_the_matrix(daemon, backend, run, name):
    daemon.load(name, npz(np.array([[1, -1]], np.float32)))
    x = [1.000000001, 1]
    assert typed(run(op="spmv", a=name, x=x)) == ("fp64", [x[0] - 1])
    assert typed(run(op="spmv", a=name, x=[1.5, 1])) == ("fp32", [0.5])
    route = f"/v1/graphs/{name}/multiply?device={backend}"
    assert dense(daemon.http.post(route, content=npy(x))).tolist() == [x[0] - 1]


def test_a_stored_truss_is_multiplied_in_int64(daemon, run, name):
    daemon.create(name, generate={"kind": "kronecker", "scale": 15})
    run(op="ktruss", graph=name, k=3, store=f"{name}-truss", limit=0)
    total = run(op="mxm", a=f"{name}-truss", b=name, mask=name, reduce="scalar")
    assert total["value"] == 6986385544


def test_a_product_past_int64_is_refused(daemon, run, refusal, name):
    daemon.load(name, "1 2 5000000000\n2 3 5000000000\n")
    assert "`type`" in refusal(op="mxm", a=name, b=name)
    assert run(op="mxm", a=name, b=name, type="fp64")["values"] == [2.5e19]
    assert run(op="mxm", a=name, b=name, type="int64")["values"] == [25 * 10**18 - 2**64]


@pytest.mark.parametrize("type_", ["fp32", "int32"])
def test_counts_are_exact(daemon, run, name, type_):
    spokes = 4099  # The count is odd, and past fp32's 2^24.
    daemon.load(name, "".join(f"0 {rim} {rim}\n" for rim in range(1, spokes + 1)), type=type_)
    a = {"graph": name, "transpose": True}
    count = run(op="mxm", a=a, b=name, semiring="plus_pair", reduce="scalar")
    assert count["value"] == spokes**2


@pytest.mark.parametrize("masked", [False, True])
def test_a_long_float_sum_keeps_its_digits(daemon, run, name, masked):
    length = 10**6
    daemon.load(name, npz(np.full((1, length), 0.1, np.float32)))
    daemon.load(f"{name}-ones", npz(np.ones((length, 1), np.float32)))
    daemon.load(f"{name}-mask", npz(np.ones((1, 1), np.float32)))
    mask = {"mask": f"{name}-mask"} if masked else {}
    for job in [{"op": "mxm", "b": f"{name}-ones", **mask}, {"op": "spmv", "x": 1}]:
        assert typed(run(a=name, **job)) == ("fp32", [pytest.approx(100_000, rel=2e-6)])


def test_a_union_subtracts_from_zero(daemon, run, refusal, name):
    daemon.load(name, "1 2 4\n")
    union = {"op": "ewise", "a": name, "b": {"graph": name, "transpose": True}, "mode": "union"}
    assert run(**union, operator="minus")["values"] == [4, -4]
    assert "`fill`" in refusal(**union, operator="lt")
    assert run(**union, operator="lt", fill=[0, 0])["values"] == [False, True]


def test_a_logical_monoid_takes_the_truth_of_each_term(daemon, run, name):
    daemon.load(name, "1 1 5\n")
    assert run(op="spmv", a=name, x=3, semiring="lor_minus")["values"] == [True]
    assert run(op="spmv", a=name, x=5, semiring="lor_minus")["values"] == [False]


def test_ranges_of_ids_must_agree(daemon, run, refusal, name):
    daemon.load(name, MATRIX_MARKET.format("real") + "3 3 3\n1 1 1\n2 2 2\n3 3 3\n")
    diagonal = npz(np.diag([1.0, 2, 3]))
    daemon.load(f"{name}-from-0", diagonal)
    for op in ["mxm", "ewise"]:
        assert "first_id" in refusal(op=op, a=name, b=f"{name}-from-0")
    daemon.load(f"{name}-from-1", diagonal, first_id=1)
    assert run(op="mxm", a=name, b=f"{name}-from-1")["values"] == [1, 4, 9]


ROADS = "1 2 1.5\n2 3 2\n4 1 1\n"
ABSENCES = {
    "float distances": ({"op": "sssp", "graph": "g", "source": 1}, [0, 1.5, 3.5, np.inf]),
    "integer distances": ({"op": "bfs", "graph": "g", "source": 1}, [0, 1, 2, -1]),
    "min": ({"op": "spmv", "a": "g", "x": 1, "semiring": "min_plus"}, [2.5, 3, np.inf, 2]),
    "max": ({"op": "spmv", "a": "g", "x": 1, "semiring": "max_plus"}, [2.5, 3, -np.inf, 2]),
    "times": ({"op": "spmv", "a": "g", "x": 2, "semiring": "times_times"}, [3, 4, 1, 2]),
    "land": ({"op": "spmv", "a": "g", "x": 0, "semiring": "land_land"}, [0, 0, 1, 0]),
    "plus": ({"op": "spmv", "a": "g", "x": 1}, [1.5, 2, 0, 1]),
}


@pytest.mark.parametrize("case", ABSENCES)
def test_the_default_fill_is_what_absence_means(daemon, backend, name, case):
    job, wanted = ABSENCES[case]
    daemon.load(name, ROADS)
    job = {field: name if value == "g" else value for field, value in job.items()}
    reply = daemon.http.post("/v1/jobs?format=npy", json=job | {"device": backend})
    assert dense(reply).tolist() == wanted


def test_a_stored_result_keeps_its_fill_through_a_restart(tmp_path):
    names = {case.replace(" ", "-"): pair for case, pair in ABSENCES.items()}
    for is_first_start in [True, False]:
        with Daemon("--data-dir", str(tmp_path)) as daemon:
            if is_first_start:
                daemon.load("g", ROADS)
            for name, (job, wanted) in names.items():
                if is_first_start:
                    daemon.job(**job, store=name)
                assert dense(daemon.http.get(f"/v1/vectors/{name}?format=npy")).tolist() == wanted


def test_a_position_is_shown_as_an_id(daemon, run, name):
    daemon.load(name, "ann cy\nann bo\nbo cy\n")
    first = run(op="spmv", a=name, x=1, semiring="min_secondi")
    assert (first["ids"], first["values"]) == (["ann", "bo"], ["bo", "cy"])


@pytest.mark.parametrize(
    ("select", "kept"),
    [
        ({"ge": 1e-50}, [2, 3]),
        ({"lt": 1e-50}, [1]),
        ({"ge": 16777217}, []),
        ({"lt": 16777217}, [1, 2, 3]),
        ({"eq": 16777217}, []),
        ({"gt": -1e300}, [1, 2, 3]),
        ({"eq": 0.1}, [2]),
        ({"le": 0.1}, [1, 2]),
        ({"ne": 0.1}, [1, 3]),
    ],
)
def test_a_bound_is_not_rounded_to_the_values(daemon, run, name, select, kept):
    daemon.load(name, "1 1 0\n2 2 0.1\n3 3 16777216\n", type="fp32")
    assert run(op="copy", a={"graph": name, "select": select})["rows"] == kept


@pytest.mark.parametrize(("ours", "theirs"), [([1, 2], [8, 9]), (["a", "b"], ["y", "z"])])
def test_written_vectors_may_share_no_id(run, ours, theirs):
    a, b = {"ids": ours, "values": [3, 4]}, {"ids": theirs, "values": [5, 6]}
    assert run(op="ewise", a=a, b=b)["count"] == 0
    copy = run(op="copy", a=a, mask={"vector": b, "complement": True})
    assert (copy["ids"], copy["values"]) == (ours, [3, 4])


def put_array(daemon, name, values, dtype):
    route = f"/v1/vectors/{name}"
    answer(
        daemon.http.put(route, content=npy(np.array(values, dtype)), params={"type": "declared"}),
        201,
    )
    return name


def test_uint64_is_exact_or_refused(daemon, run, refusal, name):
    large = put_array(daemon, f"{name}-large", [2**64 - 1, 2**63 + 1], np.uint64)
    small = put_array(daemon, f"{name}-small", [2**53 + 1, 3], np.uint64)
    signed = put_array(daemon, f"{name}-signed", [-2, 4], np.int8)
    exact = {"op": "ewise", "a": small, "b": signed}
    assert typed(run(**exact, operator="plus")) == ("int64", [2**53 - 1, 7])
    assert typed(run(**exact, operator="max")) == ("int64", [2**53 + 1, 4])
    assert typed(run(op="ewise", a=large, b=str(2**63 + 2), operator="min")) == (
        "uint64",
        [2**63 + 2, 2**63 + 1],
    )
    for b, operator in [(1, "times"), (signed, "max"), (signed, "lt"), (-1, "min"), (0.5, "islt")]:
        assert "`type`" in refusal(op="ewise", a=large, b=b, operator=operator)


def test_narrow_integers_grow_and_quotients_are_floats(daemon, run, name):
    a = put_array(daemon, name, [200, 7], np.uint8)
    for operator, b, wanted in [
        ("plus", 100, ("int64", [300, 107])),
        ("rminus", 1, ("int64", [-199, -6])),
        ("bshift", 2, ("int64", [800, 28])),
        ("div", 2, ("fp64", [100, 3.5])),
        ("pow", 3, ("fp64", [200**3, 7**3])),
        ("pow", -1, ("fp64", pytest.approx([1 / 200, 1 / 7], rel=2**-51))),  # CUDA's own bound.
        ("band", 12, ("uint8", [8, 4])),
        ("isgt", 7, ("uint8", [1, 0])),
    ]:
        assert typed(run(op="ewise", a=a, b=b, operator=operator)) == wanted


def test_a_union_needs_fill_where_one_side_cannot_pass(run, refusal):
    union = {"op": "ewise", "mode": "union", "a": {"ids": [1], "values": [8]}}
    union["b"] = {"ids": [1, 2], "values": [2, 5]}
    for operator in ["div", "rdiv", "pow", "bshift", "iseq", "islt"]:
        assert "`fill`" in refusal(**union, operator=operator)
    for expression in ["x - y", "x == y", "x + y + i"]:
        assert "`fill`" in refusal(**union, operator={"expr": expression})
    assert run(**union, operator="div", fill=[1, 1])["values"] == [4, 0.2]
    assert run(**union, operator="rminus")["values"] == [-6, 5]
    assert run(**union, operator="band")["values"] == [0, 5]


@pytest.mark.parametrize(
    ("semiring", "type_", "absent"),
    [
        ("band_first", "uint8", 255),
        ("bxnor_first", "int16", -1),
        ("min_first", "uint64", 2**64 - 1),
        ("eq_first", "bool", True),
        ({"multiply": "first", "monoid": {"expr": "2 * x * y", "identity": 0.5}}, "fp64", 0.5),
    ],
)
def test_an_absent_sum_is_its_monoids_identity(daemon, name, semiring, type_, absent):
    daemon.load(name, "1 2 3\n")
    job = {"op": "spmv", "a": name, "x": 1, "semiring": semiring, "type": type_, "device": "cpu"}
    array = dense(daemon.http.post("/v1/jobs?format=npy", json=job))
    assert array.tolist() == [type(absent)(3), absent]
