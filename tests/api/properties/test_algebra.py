"""into, accum and clear; apply, reduce, extract, assign and kronecker; and their operands."""

import itertools

import pytest
from harness import answer

from . import algebra_oracle
from .checker import NAMINGS, Checker, number, same
from .data import FORMATS, HUGE, MASK_KINDS, Data, any_mask, any_way_round, matrix, operand, vector

TYPES = ["bool", "int32", "int64", "fp32", "fp64"]
NUMBER_TYPES = TYPES[1:]
ACCUMS = [None, "plus", "minus", "min", "max", "times", "first", "second"]


class AlgebraChecker(Checker):
    """`rows` and `cols` are lists of indices, and the values of `index` are indices too."""

    def __call__(self, **fields):
        job = {field: value for field, value in fields.items() if value is not None}
        want, changed = algebra_oracle.expected(job)
        result = self.daemon.job(device=self.backend, limit=10**6, **self.request(job))["result"]
        assert result.get("changed") == changed, job
        if not isinstance(want, dict):
            assert float(result["value"]) == pytest.approx(float(want)), job
            return
        sides = ["rows", "cols"] if "rows" in result else ["ids"]
        keys = zip(*(map(NAMINGS[self.naming][1], result[side]) for side in sides), strict=True)
        got = dict(zip(keys, (number(v, result["type"]) for v in result["values"]), strict=True))
        assert got.keys() == want.keys(), job
        assert result["count"] == len(want), job
        assert all(same(got[key], want[key], rounded=True) for key in want), (job, got, want)
        assert result["type"] == job.get("type", result["type"]), job

    def request(self, job):
        request = dict(job)
        for field in ("rows", "cols"):
            if isinstance(job.get(field), list):
                request[field] = [self.id_of(index) for index in job[field]]
        if "index" in job:
            ids = {key: self.id_of(value) for key, value in job["index"].entries.items()}
            request["index"] = Data(job["index"].shape, "int64", ids)
        return self.encode(request)


@pytest.fixture
def check(daemon, backend, name):
    checker = AlgebraChecker(daemon, backend, name)
    yield checker
    checker.clean_up()


def with_quick(choices, quick):
    """Marks one of a test's cases for the stand-in and the sanitizer."""
    return [pytest.param(one, marks=[pytest.mark.kernels] * (one == quick)) for one in choices]


def draw(rng, shape, type_=None, **options):
    if len(shape) == 2:
        return matrix(rng, shape, type_, **options)
    return vector(rng, shape[0], type_, density=rng.choice([0.02, 0.3, 0.7, 1]))


def any_write(rng, shape, type_=None):
    return {
        "into": any_way_round(rng, draw(rng, shape, type_)),
        "accum": rng.choice(ACCUMS),
        "mask": any_mask(rng, shape),
        "clear": rng.random() < 0.4,
        "type": type_,
    }


def any_members(rng, size):
    listed = rng.choices(range(size), k=rng.choice([0, 1, size]))
    return rng.choice([None, listed, vector(rng, size)])


def any_index(rng, size, targets, *, distinct=False):
    places = sorted(rng.sample(range(size), rng.choice([1, size // 2, size])))
    values = (rng.sample if distinct else rng.choices)(range(targets), k=len(places))
    return Data((size,), "int64", {(i,): value for i, value in zip(places, values, strict=True)})


@pytest.mark.parametrize("storage", with_quick(FORMATS, "bitmap"))
def test_every_kind_of_write(check, rng, storage):
    shape = (6, 7)
    into = matrix(rng, shape, "int32", storage=storage, density=0.5)
    sources = [matrix(rng, shape, "fp32", storage=other, density=0.5) for other in FORMATS]
    mask = matrix(rng, shape, "int64", density=0.5, iso=False)
    masks = [None, *(operand(mask, **kind) for kind in MASK_KINDS.values())]
    for written_mask, accum, clear in itertools.product(masks, [None, "minus"], [False, True]):
        a = rng.choice(sources)
        check(op="copy", a=a, into=into, mask=written_mask, accum=accum, clear=clear)


@pytest.mark.parametrize("shape", [(400,), (20, 20)])
def test_a_few_entries_meet_many(check, rng, shape):
    """The many are copied, and only the few go through the operator, on whichever side they are."""
    everywhere = list(itertools.product(*map(range, shape)))
    for count, storage in [(400, "full"), (200, "bitmap"), (200, "sparse")]:
        many = Data(
            shape, "int32", {key: rng.randrange(4) for key in rng.sample(everywhere, count)}
        )
        few = Data(shape, "int32", {key: rng.randrange(4) for key in rng.sample(everywhere, 5)})
        if len(shape) == 2:
            many.storage, few.storage = storage, rng.choice(["sparse", "hypersparse"])
        for accum in ("minus", "first", "second"):
            check(op="copy", a=few, into=many, accum=accum)
            check(op="copy", a=many, into=few, accum=accum)
        check(op="copy", a=few, into=many, accum="plus", mask=operand(few), clear=True)
        check(op="ewise", a=few, b=many, operator="minus", mode="union")


@pytest.mark.parametrize("type_", [None, *TYPES])
def test_every_operation_writes_into(check, rng, type_):
    def some(*shape):
        return draw(rng, shape, type_)

    for _ in range(2):
        check(op="mxm", a=some(5, 6), b=some(6, 4), **any_write(rng, (5, 4), type_))
        check(op="spmv", a=some(50, 6), x=some(6), **any_write(rng, (50,), type_))
        check(op="ewise", a=some(70), b=some(70), **any_write(rng, (70,), type_))
        check(op="apply", a=some(4, 5), operator="abs", **any_write(rng, (4, 5), type_))
        check(op="reduce", a=some(4, 9), to="cols", **any_write(rng, (9,), type_))
        check(op="extract", a=some(5, 5), rows=[0, 3], **any_write(rng, (5, 5), type_))
        check(op="kronecker", a=some(2, 3), b=some(3, 2), **any_write(rng, (6, 6), type_))


@pytest.mark.parametrize("type_", with_quick([*NUMBER_TYPES, "int8", "uint16"], "fp32"))
def test_apply(check, rng, type_):
    is_float = type_.startswith("fp")
    operators = ["identity", "abs", "ainv", "minv", "one", "lnot"]
    operators += ["sqrt", "exp", "log", "log1p", "tanh", "floor", "ceil", "round"] * is_float
    values = [-2.5, 0, 0.5, 1, 3] if is_float else [-3, 0, 1, 5]
    stored = type_ if type_ in TYPES else "int32"
    sources = [matrix(rng, (5, 6), stored, values, storage=storage) for storage in FORMATS]
    for operator in operators + ["bnot"] * (not is_float):
        mask = any_mask(rng, (5, 6))
        check(op="apply", a=rng.choice(sources), operator=operator, mask=mask, type=type_)


@pytest.mark.parametrize("storage", FORMATS)
def test_reduce(check, rng, storage):
    for to, monoid in itertools.product(["rows", "cols", "scalar"], ["plus", "min", "max", "lor"]):
        type_ = "bool" if monoid == "lor" else rng.choice(NUMBER_TYPES)
        a = any_way_round(rng, matrix(rng, (7, 9), type_, storage=storage))
        mask = any_mask(rng, {"rows": (7,), "cols": (9,), "scalar": (7, 9)}[to])
        check(op="reduce", a=a, to=to, monoid=monoid, mask=mask, type=type_)


@pytest.mark.parametrize("type_", with_quick(NUMBER_TYPES, "fp32"))
def test_dot_products(check, rng, type_):
    for size, density in [(1, 1), (300, 0.5), (5000, 1)]:
        a, b = (vector(rng, size, type_, density=density, iso=False) for _ in range(2))
        check(op="ewise", a=a, b=b, reduce="scalar")
        check(op="ewise", a=a, b=2, reduce="scalar")
        check(op="ewise", a=a, b=b, operator="plus", reduce="scalar", monoid="max")


@pytest.mark.parametrize("storage", with_quick(FORMATS, "bitmap"))
def test_numbers_broadcasts_and_diagonals(check, rng, storage):
    shape = (6, 8)
    for other, flipped in itertools.product(["number", "row", "column"], [False, True]):
        whole = any_way_round(rng, matrix(rng, shape, storage=storage))
        size = shape[other == "row"]
        spread = 2 if other == "number" else {"vector": vector(rng, size), "as": other}
        a, b = (spread, whole) if flipped else (whole, spread)
        check(op="ewise", a=a, b=b, operator="minus", mask=any_mask(rng, shape))
    square = matrix(rng, (8, 8), storage=storage)
    diagonal = {"vector": draw(rng, (8,)), "as": "diagonal"}
    check(op="mxm", a=diagonal, b=square)
    check(op="mxm", a=square, b=diagonal)
    check(op="spmv", a=diagonal, x=vector(rng, 8))
    check(op="ewise", a=diagonal, b=square, mode="union", operator="minus")
    check(op="copy", a=operand(square, select="diag"))


@pytest.mark.parametrize("shape", [(6, 7), (80,)], ids=["matrix", "vector"])
def test_extract_and_assign(check, rng, shape):
    for _ in range(16):
        sides = zip(("rows", "cols"), shape, strict=False)
        chosen = {field: any_members(rng, size) for field, size in sides}
        a = any_way_round(rng, draw(rng, shape))
        check(op="extract", a=a, mask=any_mask(rng, shape), **chosen)
        check(op="assign", a=rng.choice([a, 3, 0.5]), **chosen, **any_write(rng, shape))


@pytest.mark.kernels
def test_gather_and_scatter(check, rng):
    for accum in [None, None, None, "plus", "min", "max", "times", "first", "second"]:
        index = any_index(rng, 40, 90, distinct=accum is None)
        check(op="extract", a=draw(rng, (90,)), index=index, mask=any_mask(rng, (40,)))
        write = any_write(rng, (90,)) | {"accum": accum}
        check(op="assign", a=draw(rng, (40,)), index=index, **write)


@pytest.mark.parametrize("storage", with_quick(FORMATS, "bitmap"))
def test_kronecker(check, rng, storage):
    for other, operator in zip(FORMATS, ["times", "minus", "first", "min"], strict=True):
        a = any_way_round(rng, matrix(rng, (4, 3), storage=storage, density=0.5))
        b = any_way_round(rng, matrix(rng, (5, 2), storage=other, density=0.5))
        check(op="kronecker", a=a, b=b, operator=operator, mask=any_mask(rng, (20, 6)))


@pytest.mark.parametrize("naming", ["gaps", "text"])
def test_operands_with_ids_of_their_own(check, rng, naming):
    check.naming = naming

    def some(size):
        return vector(rng, size, "fp64", density=0.5, iso=False)

    for accum, clear in itertools.product([None, "plus"], [False, True]):
        write = {"into": some(30), "accum": accum, "clear": clear}
        mask = operand(some(30), **rng.choice(list(MASK_KINDS.values())))
        check(op="apply", a=some(30), operator="ainv", mask=mask, **write)
        check(op="assign", a=some(30), mask=mask, **write)
        check(op="assign", a=7, mask=some(30), **write)
    full = vector(rng, 30, "fp64", density=1, iso=False)
    check(op="extract", a=full, rows=[3, 1, 3])
    if naming == "gaps":
        index = any_index(rng, 20, 30)
        check(op="extract", a=full, index=index)
        check(op="assign", into=full, a=some(20), index=index, accum="min")


@pytest.mark.kernels
def test_work_follows_the_entries_and_not_the_shape(check):
    corners = {(0, HUGE - 1): 2, (HUGE - 1, 5): 3, (7, 7): 4}
    a, into = (
        Data((HUGE, HUGE), "int64", entries, "hypersparse")
        for entries in (corners, {(7, 7): 1, (9, 9): 5})
    )
    sums = Data((HUGE,), "int64", {(5,): 10, (7,): 20})
    check(op="ewise", a=a, b=32, operator="plus", into=into, accum="max")
    check(op="ewise", a=a, b={"vector": sums, "as": "row"})
    check(op="reduce", a=a, to="cols", into=sums, accum="plus")
    check(op="mxm", a=a, b={"vector": sums, "as": "diagonal"})
    check(op="assign", into=into, a=6, rows=[7, HUGE - 1], cols=[0, 7])
    check(op="extract", a=a, rows=[7, 0], cols=sums)
    check(op="extract", a=sums, index=Data((HUGE,), "int64", {(HUGE - 1,): 5, (0,): 6}))
    index = Data((HUGE,), "int64", {(5,): HUGE - 1, (7,): 0})
    check(op="assign", into=sums, a=sums, index=index)
    check(op="assign", into=sums, a=sums, index=index, accum="plus")


def test_a_vector_is_prefetched(check, rng, daemon, backend):
    name = check.name_of(vector(rng, 100, "fp64", density=1, iso=False))
    request = {"device": 0 if backend == "gpu" else "cpu"}
    moved = answer(daemon.http.post(f"/v1/vectors/{name}/prefetch", json=request), 200)
    assert moved["name"] == name
    assert (f"{name}.values" in moved["prefetched"]) == (backend == "gpu")
    answer(daemon.http.post(f"/v1/graphs/{name}/prefetch", json=request), 404)
