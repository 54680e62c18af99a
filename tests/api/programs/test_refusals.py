"""A bad program is refused before its first step, also by /v1/explain, and the step is named."""

import pytest
from harness import answer
from service.support import refused

from .support import FOREVER, ROADS, each, formula, let, program, put_vector, repeat, returning

G, TEXT, COMPLEX, SIDES = "refused.g", "refused.text", "refused.complex", "refused.sides"
VECTOR = let("$v", "spmv", a=G, x=1)
MATRIX = let("$m", "mxm", a=G, b=G)
NUMBER = formula("$n", "1")
# Anything that ran before the check would never end.
ENDLESS = repeat(FOREVER, NUMBER)


@pytest.fixture(scope="module", autouse=True)
def graphs(daemon):
    daemon.create(G, edges=ROADS)
    daemon.create(TEXT, edges=[["a", "b"]])
    daemon.load(SIDES, "1 7\n2 8\n", bipartite="true")
    put_vector(daemon, COMPLEX, [{"re": 1, "im": 2}] * 6, ids_from=G)
    yield
    for route in (f"graphs/{G}", f"graphs/{TEXT}", f"graphs/{SIDES}", f"vectors/{COMPLEX}"):
        daemon.http.delete(f"/v1/{route}").raise_for_status()


def check_refused(daemon, job, status, code, start, *mentions):
    for route in ("/v1/explain", "/v1/jobs"):
        detail = refused(daemon.http.post(route, json=job), status, code, *mentions)["detail"]
        assert detail.startswith(start), detail


BAD_STEPS = [
    (5, 400, "bad_field", "a step is an object"),
    ({"let": "$w"}, 400, "bad_field", "a step is an object"),
    ({"op": "copy", "a": G}, 400, "bad_field", "`let` is required"),
    (let("w", "copy", a=G), 400, "bad_field", "a local's name"),
    (let("$1", "copy", a=G), 400, "bad_field", "a local's name"),
    (let("$" + "w" * 63, "copy", a=G), 400, "bad_field", "a local's name"),
    (let("$w", "nonesuch"), 400, "bad_field", "one of"),
    (let("$w", "program", steps=[]), 400, "bad_field", "cannot be a program"),
    (let("$w", "copy", a=G, nonesuch=1), 400, "unknown_field", "nonesuch"),
    (let("$w", "copy", a="refused.nonesuch"), 404, "not_found", "refused.nonesuch"),
    (let("$w", "copy", a="$w"), 400, "bad_field", "$w is not set yet"),
    (let("$w", "copy", a=[1, "$n"]), 400, "bad_field", "a local cannot stand here"),
    (
        let("$w", "spmv", a="$v", x=1),
        422,
        "operand_mismatch",
        "must be a matrix, but $v is a vector",
    ),
    (let("$w", "spmv", a="$n", x=1), 422, "operand_mismatch", "$n is a scalar"),
    (let("$w", "extract", a=G, rows="$n"), 422, "operand_mismatch", "$n is a scalar"),
    (let("$w", "assign", into=G, a=1, cols={"vector": "$n"}), 422, "operand_mismatch", "a scalar"),
    (let("$w", "spmv", a=G, x="$m"), 422, "operand_mismatch", "$m is a matrix"),
    (let("$w", "spmv", a=G, x=1, mask="$m"), 422, "operand_mismatch", "`mask`"),
    (let("$w", "ktruss", graph=G, k="$v"), 422, "operand_mismatch", "`k` must be a number"),
    (let("$w", "ktruss", graph="$m", k=0), 422, "invalid", "k: must be"),
    (let("$w", "core", graph="$sides"), 422, "invalid", "square matrix"),
    (let("$w", "spmv", a=G, x="$z", semiring="min_plus"), 422, "invalid", "complex"),
    (let("$w", "spmv", a=TEXT, x="$labels"), 422, "operand_mismatch", "text ids"),
    (
        let("$w", "copy", a={"vector": "$labels", "select": {"eq": 0}}),
        422,
        "operand_mismatch",
        "text ids",
    ),
    (let("$w", "spmv", a=G, x=1, checked=True), 400, "bad_field", "`checked` is for"),
    (formula("$w", "1 +"), 400, "bad_expression", "column 4"),
    (formula("$w", "1 + $w"), 400, "bad_expression", "column 5: $w is not set yet"),
    (formula("$w", "$v + 1"), 400, "bad_expression", "or use count($v)"),
    (formula("$w", "count($n)"), 400, "bad_expression", "$n"),
    (formula("$w", "x"), 400, "bad_expression", "column 1"),
    ({"steps": [NUMBER]}, 400, "bad_field", "`repeat` is required"),
    ({"repeat": 3}, 400, "bad_field", "`steps` is required"),
    (repeat(0, NUMBER), 400, "bad_field", "1 or more"),
    (repeat("$n", NUMBER), 400, "bad_field", "`repeat`"),
    (repeat(3), 400, "bad_field", "one step or more"),
    (repeat(3, NUMBER, until="$w"), 400, "bad_expression", "until, column 1"),
    (repeat(3, NUMBER, until="$v > 0"), 400, "bad_expression", "until"),
    (each("$w", [], NUMBER), 400, "bad_field", "one name or more"),
    (each("$w", [G, "refused.nonesuch"], NUMBER), 404, "not_found", "`in[1]`"),
    (each("$v", [G], NUMBER), 400, "bad_field", "both `each` and `let`"),
]
BEFORE = [
    ENDLESS,
    VECTOR,
    MATRIX,
    let("$z", "copy", a=COMPLEX),
    let("$labels", "components", graph=TEXT),
    let("$sides", "copy", a=SIDES),
]


@pytest.mark.parametrize(("step", "status", "code", "words"), BAD_STEPS, ids=lambda x: str(x)[:30])
def test_a_bad_step_is_named(daemon, step, status, code, words):
    job = program(*BEFORE, repeat(2, NUMBER, step))
    check_refused(daemon, job, status, code, "steps[6].steps[1]: ", words)


@pytest.mark.parametrize(
    "field",
    [
        "store",
        "replace",
        "if_version",
        "keep",
        "format",
        "top",
        "top_per_row",
        "vertices",
        "offset",
        "limit",
        "order",
        "device",
        "timeout",
        "priority",
    ],
)
def test_a_step_refuses_the_fields_of_a_job(daemon, field):
    job = program(VECTOR | {field: 1})
    check_refused(daemon, job, 400, "bad_field", f"steps[0]: `{field}`", "give it to the program")


@pytest.mark.parametrize(
    ("fields", "status", "code", "start"),
    [
        ({"steps": []}, 400, "bad_field", "`steps` must be"),
        (returning("$w"), 400, "bad_field", "`return`: $w is not set"),
        (returning("$g"), 400, "bad_field", "`return` must be a local that a `let` sets"),
        ({"report": "$n"}, 400, "bad_field", "`report` must be a list"),
        ({"report": ["$v"]}, 400, "bad_expression", "report: "),
        ({"store": "refused.n"}, 422, "invalid", "the result is a single number"),
        ({"args": {"n": "$n"}}, 400, "bad_field", "`args.n`"),
    ],
)
def test_the_ends_of_a_program_are_checked(daemon, fields, status, code, start):
    job = program(VECTOR, each("$g", [G], ENDLESS)) | fields
    check_refused(daemon, job, status, code, start)


def test_a_type_that_arrives_in_a_later_pass_is_checked(daemon):
    body = [
        let("$least", "spmv", a=G, x="$a", semiring="min_plus"),
        let("$a", "copy", a="$b"),
        let("$b", "copy", a=COMPLEX),
    ]
    start = [ENDLESS, let("$a", "spmv", a=G, x=1), let("$b", "copy", a="$a")]
    check_refused(daemon, program(*start, repeat(3, *body)), 422, "invalid", "steps[3].steps[0]: ")
    answer(daemon.http.post("/v1/explain", json=program(*start, repeat(2, *body))), 200)


def test_each_item_of_a_list_is_checked(daemon):
    job = program(ENDLESS, each("$g", [G] * 999 + [SIDES], let("$c", "core", graph="$g")))
    check_refused(daemon, job, 422, "invalid", "steps[1].steps[0]: ", SIDES)


def nested(depth, *steps):
    return repeat(1, *(steps if depth == 1 else [nested(depth - 1, *steps)]))


def test_the_limits(daemon):
    counting = [formula(f"$n{i}", f"$n{i - 1} + 1" if i else "1") for i in range(256)]
    assert daemon.result(**program(*counting))["value"] == 256
    check_refused(daemon, program(*counting, 5), 422, "invalid", "steps[256]: ", "256 steps")
    check_refused(daemon, program(repeat(1, *counting)), 422, "invalid", "steps[0].steps[255]: ")

    assert daemon.result(**program(nested(4, NUMBER)))["value"] == 1
    deepest = ".".join(["steps[0]"] * 5)
    check_refused(daemon, program(nested(5, NUMBER)), 422, "invalid", f"{deepest}: ", "4 deep")

    half = each("$g", [G] * 2048, NUMBER)
    assert daemon.result(**program(half, half))["loops"][1]["iterations"] == 2048
    job = program(half, half, each("$g", [G], NUMBER))
    check_refused(daemon, job, 422, "invalid", "steps[2]: ", "4096 items")


def test_types_that_never_settle_are_checked_in_bounded_time(daemon):
    swap = [let("$t", "copy", a="$v"), let("$v", "copy", a="$z"), let("$z", "copy", a="$t")]
    loop = repeat(FOREVER, *swap * 15)
    for _ in range(3):
        loop = repeat(FOREVER, *swap, each("$g", [1, 2, 3], NUMBER), loop)
    job = program(VECTOR, let("$z", "copy", a=COMPLEX), loop)
    answer(daemon.http.post("/v1/explain", json=job), 200)


def test_every_step_is_checked_however_much_came_before(daemon):
    long = each("$i", list(range(4000)), NUMBER, NUMBER)
    bad = repeat(2, each("$g", [SIDES], let("$c", "core", graph="$g")))
    start = "steps[2].steps[0].steps[0]: "
    check_refused(daemon, program(ENDLESS, long, bad), 422, "invalid", start, SIDES)


@pytest.mark.parametrize(
    ("value", "step", "code", "words"),
    [
        ("1.5", let("$w", "ktruss", graph=G, k="$n"), "invalid", "a whole number, but $n is 1.5"),
        ("0", let("$w", "ktruss", graph=G, k="$n"), "invalid", "k: must be"),
        ("0", let("$w", "copy", a=G, keep_per_row="$n"), "invalid", "1 or more"),
        ("nan", let("$w", "pagerank", graph=G, damping="$n"), "invalid", "finite"),
        ("99", let("$w", "bfs", graph=G, source="$n"), "unknown_id", "99"),
        ("0", let("$w", "spmv", a=G, x=[1, 2]), "operand_mismatch", "2 values"),
    ],
)
def test_an_error_in_a_running_step_names_it(daemon, backend, value, step, code, words):
    job = program(formula("$n", value), repeat(2, step), device=backend)
    answer(daemon.http.post("/v1/explain", json=job), 200)
    refused(daemon.http.post("/v1/jobs", json=job), 422, code, "steps[1].steps[0]: ", words)
