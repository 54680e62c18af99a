"""Divided jobs give the oracle's answers, or one device's. `make devices-test` is the long form."""

import pytest
from algorithms.subject import Subject, keyed
from harness import Daemon
from properties.data import (
    FORMATS,
    HUGE,
    MONOIDS,
    TYPES,
    Data,
    any_mask,
    any_way_round,
    fill,
    from_keys,
    matrix,
    operand,
    palette,
    rows_of_lengths,
    scatter,
    undirected,
    vector,
    wheel_edges,
)


def work_of(job):
    return [shard["work"] for shard in job["placement"]["shards"]]


@pytest.mark.parametrize("storage", FORMATS)
def test_spmv(check, rng, storage):
    for monoid in rng.sample(MONOIDS, 4):
        semiring, type_ = f"{monoid}_times", rng.choice(TYPES)
        rows, cols = rng.randint(1, 40), rng.randint(1, 70)
        a = matrix(rng, (rows, cols), type_, palette(type_, semiring), storage=storage)
        x = vector(rng, cols, type_, palette(type_, semiring), density=rng.choice([0.01, 0.6, 1]))
        fields = {"a": any_way_round(rng, a), "x": x, "semiring": semiring, "type": type_}
        check(op="spmv", **fields, mask=any_mask(rng, (rows,)), reduce=rng.choice([None, "scalar"]))


@pytest.mark.parametrize("storage", FORMATS)
def test_masked_mxm(check, rng, storage):
    rows, inner, cols = rng.sample(range(2, 15), 3)
    a, b = (any_way_round(rng, matrix(rng, shape)) for shape in [(rows, inner), (inner, cols)])
    mask = any_way_round(rng, matrix(rng, (rows, cols), storage=storage, density=0.6))
    for reduce in (None, "rows", "scalar"):
        semiring = rng.choice(["plus_times", "min_minus", "max_second", "lxor_land", "plus_pair"])
        check(op="mxm", a=a, b=b, mask=mask, semiring=semiring, reduce=reduce)


@pytest.mark.parametrize("storage", FORMATS)
def test_spmm(check, rng, storage):
    for more in ({}, {}, {"reduce": "rows"}, {"reduce": "scalar"}, {"keep_per_row": 2}):
        rows, cols = rng.randint(2, 20), rng.randint(2, 20)
        a = matrix(rng, (rows, 15), storage=storage, density=0.5)
        b = matrix(rng, (15, cols), storage=rng.choice(["bitmap", "full"]), density=0.7)
        fields = {"a": any_way_round(rng, a), "b": any_way_round(rng, b), **more}
        semiring = rng.choice(["plus_times", "min_minus", "max_second", "plus_pair"])
        mask = operand(matrix(rng, (rows, cols)), complement=True) if rng.random() < 0.3 else None
        job = check(op="mxm", **fields, mask=mask, semiring=semiring)
        assert "spmm" in job["placement"]["kernel"]
        slots = rows * 15 if storage in ("bitmap", "full") else len(a.entries)
        assert fields["a"] is not a or sum(work_of(job)) == slots * cols


@pytest.mark.kernels
def test_dense_operands_are_shared_out_evenly(check, rng):
    a = from_keys(rng, (160, 40), rows_of_lengths(rng, [5] * 160, 40), "fp32")
    left, right = (
        matrix(rng, shape, "fp32", storage="full", iso=False) for shape in [(160, 40), (40, 40)]
    )
    for kernel, fields in [
        ("spmm", {"a": a}),
        ("sddmm", {"a": left, "mask": operand(a, structural=True)}),
    ]:
        job = check(op="mxm", b=right, **fields)
        assert job["placement"]["kernel"] == kernel
        assert max(work_of(job)) <= 1.1 * min(work_of(job))


def test_the_best_of_a_row_that_several_devices_share(check, rng):
    a, b = (matrix(rng, shape, "int64", density=0.7, iso=False) for shape in [(3, 9), (9, 60)])
    mask = matrix(rng, (3, 60), "bool", [True], storage="full")
    check(op="mxm", a=a, b=b, mask=mask, keep_per_row=4, method="dot")


@pytest.mark.parametrize("lengths", [[0], [1], [0, 2, 0], [40], [0, 0, 30, 0, 1, 0]], ids=str)
def test_fewer_rows_or_entries_than_devices(check, rng, lengths):
    shape = (len(lengths), 40)
    a = from_keys(rng, shape, rows_of_lengths(rng, lengths, 40), "int64")
    for density in (0.1, 1):
        check(op="spmv", a=a, x=vector(rng, 40, "int64", density=density))
    check(op="spmv", a=a, x=vector(rng, 40, "int64"), mask=vector(rng, len(lengths), density=0.5))
    check(op="mxm", a=a, b=matrix(rng, (40, 3), "int64", storage="full"))
    b = matrix(rng, (40, 40), "int64", density=0.1)
    for reduce in (None, "rows", "scalar"):
        check(op="mxm", a=a, b=b, mask=operand(a, structural=True), reduce=reduce)


@pytest.mark.kernels
def test_a_hub_that_outweighs_a_shard(check, rng):
    spokes = 200
    wheel = undirected(rng, spokes + 1, wheel_edges(spokes), "int32", [1, 2, 5])
    # The hub has a quarter of the wheel's entries, and half of those above the diagonal.
    for a in (wheel, operand(wheel, select="upper")):
        for semiring in ("plus_times", "min_plus", "lxor_pair"):
            x = vector(rng, spokes + 1, "int32", density=rng.choice([0.3, 1]))
            work = work_of(check(op="spmv", a=a, x=x, semiring=semiring))
            assert max(work) - min(work) <= 1
        for reduce in (None, "rows"):
            work = work_of(check(op="mxm", a=wheel, b=wheel, mask=a, reduce=reduce))
            assert max(work) <= 1.1 * sum(work) / len(work)


def test_huge_hypersparse(check, rng):
    used = [0, *sorted(rng.sample(range(1, HUGE - 1), 10)), HUGE - 1]
    keys = [(used[row], used[col]) for row, col in scatter(rng, (12, 12), 0.5)]
    a = from_keys(rng, (HUGE, HUGE), keys, "int64", storage="hypersparse")
    x = Data((HUGE,), "int64", fill(rng, [(index,) for index in used[::2]], palette("int64")))
    for mask in (None, x, operand(x, complement=True)):
        check(op="spmv", a=a, x=x, mask=mask)
    tall = from_keys(
        rng,
        (HUGE, 12),
        [(row, used.index(col)) for row, col in keys],
        "int64",
        storage="hypersparse",
    )
    assert work_of(check(op="mxm", a=tall, b=matrix(rng, (12, 5), "int64", storage="full")))
    for mask in (x, operand(x, complement=True)):
        check(op="spmv", a=tall, x=vector(rng, 12, "int64", density=1), mask=mask)
    for reduce in (None, "rows"):
        check(op="mxm", a=a, b=a, mask=a, reduce=reduce)


QUESTIONS = [
    ("triangles", {"per_vertex": True}),
    ("clustering", {"directed": True}),
    ("ktruss", {"k": 7}),
    ("jaccard", {}),
    ("jaccard", {"pairs": [[1, 2], [9, 4], [4, 4]]}),
    ("pagerank", {"iterations": 4}),
    ("pagerank", {"weighted": True, "tolerance": 1e-3}),
    ("pagerank", {"sources": list(range(1, 33)), "iterations": 2, "weighted": True}),
    ("eigenvector", {"max_iterations": 2}),
    ("katz", {"max_iterations": 2, "weighted": True}),
    ("hits", {"max_iterations": 1}),
    ("bfs", {"parents": True}),
    ("bfs", {"max_depth": 1}),
    ("bfs", {"direction": "in", "parents": True}),
    ("bfs", {"direction": "both"}),
    ("bfs", {"sources": [1, 2, 3, 4, 5], "parents": True}),
    ("sssp", {"parents": True}),
    ("sssp", {"direction": "in", "target": 5}),
    ("sssp", {"direction": "both"}),
    ("components", {}),
]


@pytest.mark.kernels
@pytest.mark.parametrize("directed", [False, True])
def test_algorithms_agree_with_the_host(team, backend, name, directed):
    generate = {"kind": "kronecker", "scale": 8, "edge_factor": 8, "weights": "uniform"}
    divided = Subject(team, backend, name).create(generate=generate)
    if directed:
        team.job(op="copy", a={"graph": name, "select": "upper"}, store=name, replace=True)
    (hub,) = team.result(op="spmv", a=name, x=1, top=1)["ids"]
    for op, given in QUESTIONS:
        is_search = op in ("bfs", "sssp")
        fields = {"source": hub} | given if is_search and "sources" not in given else given
        got = divided.result(op, **fields)
        wanted = Daemon.job(team, op=op, graph=name, device="cpu", limit=10**6, **fields)["result"]
        assert wanted["count"] > 0, (op, fields)
        assert keyed(got) == pytest.approx(keyed(wanted), rel=1e-9), (op, fields)
        for fact in ("value", "parents", "edges", "iterations", "path", "components", "largest"):
            assert got.get(fact) == wanted.get(fact), (op, fields, fact)


@pytest.mark.kernels
def test_operands_that_the_host_makes_for_one_job(team, backend, name):
    cycle = Subject(team, backend, name).create(edges=[[1, 2], [2, 3], [3, 1]])
    thirds = pytest.approx(dict.fromkeys([1, 2, 3], 1 / 3))
    assert cycle.values("pagerank", weighted=True) == thirds
    nothing = {"graph": name, "select": {"gt": 5}}
    assert cycle.run(op="spmv", a=nothing, x=1)["result"]["count"] == 0

    ratings = Subject(team, backend, name)
    ratings.load("5 1 2\n5 7 3\n9 7 4\n", bipartite=True, storage="hypersparse")
    sums = ratings.run(op="spmv", a={"graph": name, "select": "lower"}, x=1)["result"]
    assert keyed(sums) == {5: 2, 9: 4}
