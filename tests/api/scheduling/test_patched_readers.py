"""Whatever is first to read a patched graph, with its arrays unmerged and its new ids beside the
old, finds what it would in a fresh load."""

import io
import random
import zipfile

import numpy as np
import pytest
from harness import answer

from .node import Node

GRAPH = "/v1/graphs/g"
LABELS = {"integer": lambda n: 7 * n - 300, "text": "v{}".format}
NEW_VERTICES = [-5, 33, 201]  # Below, among and above the others, which are even.


class Versions:
    """One daemon patches `g` anew for each reader. Another has it loaded whole, since in one daemon
    equal sets of ids are one object."""

    def __init__(self, patched, fresh, label):
        self.patched, self.fresh, self.label = patched, fresh, label
        rng = random.Random(1)
        old = range(0, 120, 2)
        pairs = [(u, (u + 2) % 120) for u in old] + [tuple(rng.sample(old, 2)) for _ in range(400)]
        added = [pair for new in NEW_VERTICES for pair in [(new, 2), (4, new), (new, 4)]]
        before, changed = self.weigh(pairs, rng), self.weigh([*added, pairs[0]], rng)
        removed = list(before)[-3:]
        after = {pair: weight for pair, weight in before.items() if pair not in removed} | changed
        self.change = {"add": self.listed(changed), "remove": removed}
        patched.create("before", edges=self.listed(before), directed=True, type="int64")
        fresh.create("g", edges=[])  # So that both are at version 2.
        fresh.create("g", edges=self.listed(after), directed=True, type="int64", replace=True)
        self.vertex_count = len(old) + len(NEW_VERTICES)
        for node in (patched, fresh):
            node.create("pair", edges=[[1, 2, 3]])
            rows = "".join(f"{label(u)},{label(v)}\n" for u, v in added)
            answer(node.http.put("/v1/tables/t", content="from,to\n" + rows), 201)

    def weigh(self, pairs, rng):
        return {(self.label(u), self.label(v)): rng.randint(1, 9) for u, v in pairs}

    @staticmethod
    def listed(weights):
        return [[u, v, weight] for (u, v), weight in weights.items()]

    def both(self):
        self.patched.http.delete(GRAPH)
        self.patched.job(op="copy", a="before", store="g", device="cpu", keep=False, limit=0)
        self.patched.prefetch("g")
        answer(self.patched.http.patch(GRAPH, json=self.change), 200)
        return self.patched, self.fresh

    def close(self):
        for node in (self.patched, self.fresh):
            for url in (GRAPH, "/v1/graphs/before", "/v1/graphs/pair", "/v1/tables/t"):
                node.http.delete(url)


@pytest.fixture(scope="module")
def nodes(backend):
    with Node(backend, memory="device") as patched, Node(backend, memory="device") as fresh:
        yield patched, fresh


@pytest.fixture(scope="module", params=LABELS)
def versions(request, nodes):
    made = Versions(*nodes, LABELS[request.param])
    yield made
    made.close()


@pytest.fixture(scope="module")
def contract(nodes):
    return answer(nodes[0].http.get("/openapi.json"), 200)


def jobs_of(contract, label):
    """Each operation with what it requires, and some that read the graph another way."""
    new, other, old = label(33), label(201), label(2)
    vertices = {"vertices": "g"}
    required = dict.fromkeys(["graph", "a", "b", "into"], "g")
    required |= {"x": 1, "k": 3, "source": new, "target": other, "sources": [new, old]}
    required |= {"fanout": [2, 2], "labels": vertices, "operator": "ainv", "table": "t"}
    required["steps"] = [{"let": "$y", "op": "spmv", "a": "g", "x": 1}]
    forms = {
        "bfs": [{"source": new, "parents": True}, {"sources": [new, old]}],
        "sssp": [{"source": new, "parents": True}],
        "distance": [{"pairs": [[new, other], [old, new]]}],
        "paths": [{"max_length": 3}],
        "cycles": [{"max_length": 3}],
        "katz": [{"alpha": 0.01}],
        "layout": [{"iterations": 2}],
        "subgraph": [{"source": new}],
        "mxm": [{}, {"mask": "g"}, {"vertices": [new]}],
        "spmv": [{}, {"x": vertices, "semiring": "min_second"}],
        "extract": [{"rows": [new, old]}],
        "kronecker": [{"b": "pair"}],
        "project": [{"source": "from", "target": "to", "ids_from": "g"}],
        "program": [{"return": "$y"}],
    }
    for schema in contract["components"]["schemas"].values():
        fields = schema.get("properties", {})
        if "device" in fields and "op" in fields:
            (op,) = fields["op"].get("enum") or [fields["op"]["const"]]
            job = {name: op if name == "op" else required[name] for name in schema["required"]}
            yield from (job | form for form in forms.pop(op, [{}]))
    assert not forms, "the contract lacks these"


def roughly(value):
    """Floats may be summed in any order."""
    if isinstance(value, dict):
        return {key: roughly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [roughly(item) for item in value]
    return pytest.approx(value, rel=1e-4, abs=1e-6) if isinstance(value, float) else value


def outcome(node, job):
    if job["op"] == "topological":  # It names a cycle.
        return answer(node.http.post("/v1/jobs", json=job), 422)["detail"]
    return node.result(**job)


def test_the_patch_is_left_unmerged(versions):
    patched, _ = versions.both()
    assert (
        0 < patched.explain(op="spmv", a="g", x=1, device=[0])["placement"]["bytes_to_move"] < 800
    )


@pytest.mark.parametrize("device", ["cpu", [0]], ids=["host", "device"])
def test_each_operation(versions, contract, device):
    for job in jobs_of(contract, versions.label):
        job |= {"device": device, "keep": False, "limit": 600}
        found, wanted = (outcome(node, job) for node in versions.both())
        assert found == roughly(wanted), job


def content_of(response):
    assert response.status_code == 200, response.text
    if response.content.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(response.content)) as archive:
            return {name: archive.read(name) for name in archive.namelist()}
    return response.content


@pytest.mark.parametrize("listing", ["entries", "vertices"])
def test_each_export(versions, contract, listing):
    parameters = contract["paths"][f"/v1/graphs/{{name}}/{listing}"]["get"]["parameters"]
    (formats,) = (each["schema"]["enum"] for each in parameters if each.get("name") == "format")
    queries = [{"format": name} for name in formats]
    queries += [{"top": 5}, {"vertices": versions.label(33)}, {"format": "npz", "records": True}]
    for query in queries:
        url = f"{GRAPH}/{listing}"
        found, wanted = (content_of(node.http.get(url, params=query)) for node in versions.both())
        assert found == wanted, query


def test_each_other_route(versions):
    x = io.BytesIO()
    np.save(x, np.arange(versions.vertex_count))
    new = versions.label(33)

    def described(node):
        description = answer(node.http.get(GRAPH), 200)
        return {key: description[key] for key in ("rows", "edges", "self_loops", "bytes", "format")}

    def profiled(node):
        return answer(node.http.get(f"{GRAPH}/profile"), 200) | {"version": None}

    def multiplied(node):
        return content_of(node.http.post(f"{GRAPH}/multiply", content=x.getvalue()))

    def prefetched(node):
        node.prefetch("g")
        return node.result(op="copy", a={"graph": "g", "transpose": True}, device=[0], keep=False)

    def lent_to(url, body):
        def read(node):
            query = {"ids_from": "g"}
            answer(node.http.put(url, content=body, params=query), 201)
            export = url + ("/vertices" if "graphs" in url else "")
            listed = answer(node.http.get(export), 200)
            node.http.delete(url).raise_for_status()
            return listed

        return read

    readers = [described, profiled, multiplied, prefetched, lent_to("/v1/vectors/x", x.getvalue())]
    for read in [*readers, lent_to("/v1/graphs/x", f"from,to\n{new},{new}\n")]:
        found, wanted = map(read, versions.both())
        assert found == wanted, read.__name__
