"""Loading the same thing whole and distributed, and comparing all that a client can see."""

import time

from harness import PATIENCE, answer

BLOCK_BYTES = 2 << 20  # Text is parsed, and dealt out, in blocks of this size.


def padded(lines, blocks=2.3):
    """The lines, with spaces after them so that a few fill several blocks."""
    lines = list(lines)
    width = int(blocks * BLOCK_BYTES) // len(lines)
    return "".join(line.ljust(width) + "\n" for line in lines)


def outcome(daemon, name, response):
    """A refusal, or else the graph: its description, entries and vertices."""
    if response.status_code != 201:
        assert daemon.http.get(f"/v1/graphs/{name}").status_code == 404
        return response.status_code, response.json()["detail"]
    route = f"/v1/graphs/{name}"
    description = response.json()
    del description["bytes"], description["distributed"]
    seen = [description, answer(daemon.http.get(f"{route}/entries"), 200)]
    seen += [answer(daemon.http.get(f"{route}/vertices?side={s}"), 200) for s in ("rows", "cols")]
    assert daemon.http.delete(route).status_code == 204
    return seen


def upload(daemon, name, data, **options):
    return daemon.http.put(f"/v1/graphs/{name}", content=data, params=options)


def create(daemon, name, **fields):
    return daemon.http.post("/v1/graphs", json={"name": name, **fields})


def same_outcome(daemon, name, *loads):
    """Each of `loads` takes `distributed`, and sends a request. Returns the common outcome."""
    whole = loads[0](distributed=False)
    assert not whole.json().get("distributed")
    wanted = outcome(daemon, name, whole)
    for load in loads:
        response = load(distributed=True)
        assert response.json().get("distributed", response.is_error)
        found = outcome(daemon, name, response)
        assert found == wanted, f"{found!s:.900} should be {wanted!s:.900}"
    return wanted


def nodes(daemon, field):
    return [node[field] for node in answer(daemon.http.get("/v1/devices"), 200)["nodes"]]


def await_memory(daemon, holds):
    """Until `holds` is true of the bytes that the processes use."""
    deadline = time.monotonic() + PATIENCE
    while not holds(used := nodes(daemon, "used")):
        assert time.monotonic() < deadline, f"the processes use {used} bytes"
        time.sleep(0.01)
