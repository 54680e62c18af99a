"""A program as a job: rights, versions, progress, turns, its price and its memory."""

import json
import select

import pytest
from harness import Daemon, answer
from service.support import connect, eventually, refused, start_job, state_of, whole_request

from .support import FOREVER, ROADS, each, formula, let, program, repeat


def bearer(token):
    return {"authorization": f"Bearer {token}"}


def test_tokens_and_teams(tmp_path):
    team = {"name": "red", "prefix": "red.", "tokens": ["red-write"], "read_tokens": ["red-read"]}
    (tmp_path / "teams").write_text(json.dumps([team]))
    (tmp_path / "token").write_text("operator-5c1e")
    flags = ["--teams-file", tmp_path / "teams", "--token-file", tmp_path / "token"]
    with Daemon(*flags, headers=bearer("operator-5c1e")) as daemon:
        daemon.create("red.g", edges=ROADS)
        daemon.create("blue.g", edges=ROADS)

        def post(token, *steps, route="/v1/jobs", **fields):
            return daemon.http.post(route, json=program(*steps, **fields), headers=bearer(token))

        own = let("$v", "spmv", a="red.g", x=1)
        assert answer(post("red-read", own), 200)["result"]["count"] == 5
        assert answer(daemon.http.get("/v1/vectors"), 200) == {"vectors": []}
        refused(post("red-read", own, store="red.v"), 403, "forbidden")
        refused(post("red-write", own, store="blue.v"), 403, "forbidden")
        for other in ("blue.g", "blue.nonesuch"):
            fields = ("a", "x", "mask", "into")
            for step in (
                *(own | {field: other} for field in fields),
                own | {"x": {"vertices": other}},
                own | {"a": {"vector": other, "as": "diagonal"}},
                let("$w", "extract", a="$v", index=other),
                let("$w", "extract", a="red.g", rows={"vector": other}),
                let("$w", "assign", into="red.g", a=1, cols=other),
                each("$g", [other], own),
            ):
                for route in ("/v1/jobs", "/v1/explain"):
                    response = post("red-write", repeat(1, own, step), route=route)
                    refused(response, 403, "forbidden", "steps[0].steps[1]: ")
        assert answer(post("red-write", own, store="red.v"), 200)["stored"]["name"] == "red.v"
        for vector, body in (("blue.v", {"device": 0}), ("red.v", {"device": 0, "pin": True})):
            route = f"/v1/vectors/{vector}/prefetch"
            response = daemon.http.post(route, json=body, headers=bearer("red-read"))
            refused(response, 403, "forbidden")


def test_a_program_keeps_the_versions_that_it_arrived_with():
    with Daemon("--threads", 1) as daemon:
        daemon.create("g", edges=[[1, 2, 3]])
        blocker = start_job(daemon, program(repeat(FOREVER, formula("$n", "1")), priority=9))
        eventually(lambda: state_of(daemon, blocker) == "running")
        sums = each("$g", ["g"], let("$sum", "spmv", a="$g", x=1, reduce="scalar"))
        url = start_job(daemon, program(repeat(100_000, formula("$n", "1")), sums))
        daemon.create("g", edges=[[1, 2, 50]], replace=True)
        answer(daemon.http.delete(blocker), 200)
        job = answer(daemon.http.get(url, params={"wait": 30}), 200)
        assert (job["versions"], job["result"]["value"]) == ({"g": 1}, 3)


def test_a_program_names_many_graphs_but_not_any_number():
    with Daemon() as daemon:
        names = [f"v{i}" for i in range(2049)]
        for name in names:
            daemon.http.put(f"/v1/vectors/{name}", json={"values": [1]}).raise_for_status()

        def total(listed):
            add = let("$sum", "ewise", a="$sum", b="$v", operator="plus")
            return program(let("$sum", "copy", a=[0]), each("$v", listed, add))

        job = daemon.job(**total(names[:-1]))
        assert (job["result"]["values"], len(job["versions"])) == ([2048], 2048)
        refused(
            daemon.http.post("/v1/jobs", json=total(names)), 422, "invalid", "steps[1]: ", "2048"
        )


@pytest.fixture
def spinning(daemon, backend, name):
    """A program that is half done at once, and never ends."""
    daemon.create(name, edges=ROADS)
    step = let("$v", "spmv", a=name, x=1)
    return program(step, repeat(FOREVER, repeat(FOREVER, step)), device=backend)


def test_a_loop_shows_progress_lets_others_run_and_is_cancelled(daemon, spinning):
    url = start_job(daemon, spinning)
    eventually(lambda: answer(daemon.http.get(url), 200)["progress"] == 0.5)
    brief = spinning | {"steps": [repeat(50_000, formula("$n", "1")), spinning["steps"][0]]}
    assert daemon.result(**brief)["count"] == 5
    assert state_of(daemon, url) == "running"
    job = answer(daemon.http.delete(url), 200)
    assert job["state"] == "cancelled"
    assert job["error"]["detail"].startswith("steps[1].steps[0].steps[0]: ")


def test_a_loop_times_out(daemon, spinning):
    problem = daemon.http.post("/v1/jobs", json=spinning | {"timeout": 0.3}).json()
    assert problem["code"] == "timeout"
    assert problem["detail"].startswith("steps[1].steps[0].steps[0]: ")


def test_others_are_served_while_a_program_is_checked(daemon, name):
    """On the event loop, the check would be answered before anything that came after it."""
    daemon.create(name, edges=[[1, 2, 0.5]])
    monoid = {"expr": f"x + y + 0 * ({' + '.join(['tanh(x*y)'] * 20)})", "identity": 0}
    step = let("$v", "spmv", a=name, x=1, semiring={"multiply": "times", "monoid": monoid})
    body = json.dumps(program(*[step] * 150))
    assert len(body) < 64 << 10
    with connect(daemon, whole_request("POST", "/v1/explain", body)) as checking:
        for _ in range(3):
            daemon.http.get("/healthz").raise_for_status()
        assert not select.select([checking], [], [], 0)[0]
        assert checking.recv(12) == b"HTTP/1.1 200"


def test_the_price_follows_steps_and_bounds(daemon, name):
    daemon.create(name, generate={"kind": "grid2d", "width": 40})
    step = let("$v", "spmv", a=name, x=1.5)

    def placement(job):
        return answer(daemon.http.post("/v1/explain", json=job), 200)["placement"]

    once = placement({"op": "spmv", "a": name, "x": 1.5})
    assert placement(program(step))["work"] == once["work"]
    looped = placement(program(step, repeat(10, step, repeat(3, step))))
    assert looped["work"] == 41 * once["work"]
    assert once["memory_bytes"] <= looped["memory_bytes"] < 2 * once["memory_bytes"]
    open_ended = placement(program(repeat(FOREVER, step, until="count($v) == 0")))
    assert once["work"] < open_ended["work"] <= 100 * once["work"]


def test_memory_does_not_grow_with_the_passes(backend):
    """Each pass selects 100 KB by a new bound, from a stored graph and from a local that lasts."""
    above = {"ge": "$bound"}
    job = program(
        let("$m", "apply", a="g", operator="abs"),
        formula("$bound", "0.0"),
        repeat(
            300,
            formula("$bound", "$bound + 1e-9"),
            let("$v", "spmv", a={"graph": "g", "select": above}, x=[1.0] * 2500),
            let("$w", "spmv", a={"graph": "$m", "select": above}, x="$v"),
        ),
        device=backend,
    )
    devices = "0" if backend == "gpu" else "none"
    with Daemon("--devices", devices, "--host-memory", "24M", "--gpu-memory", "24M") as daemon:
        edges = [[u, (u + step) % 2500, step - 1.0] for u in range(2500) for step in range(1, 6)]
        daemon.create("g", edges=edges)
        assert daemon.result(**job)["loops"][0]["iterations"] == 300
