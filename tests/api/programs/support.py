import json

from harness import ROOT, answer

ROADS = [[10, 20, 4], [20, 30, 1], [10, 30, 7], [30, 50, 2], [50, 10, 3], [70, 80, 5]]
FOREVER = 10**15


def let(local, op, **fields):
    return {"let": local, "op": op, **fields}


def formula(local, text):
    return {"let": local, "expr": text}


def repeat(times, *steps, **fields):
    return {"repeat": times, "steps": list(steps), **fields}


def each(local, items, *steps, **fields):
    return {"each": local, "in": items, "steps": list(steps), **fields}


def program(*steps, **fields):
    return {"op": "program", "steps": list(steps), **fields}


def returning(local):
    return {"return": local}


def by_id(result):
    return dict(zip(result["ids"], result["values"], strict=True))


def plain(result):
    """A program's result as the job of its last step would give it."""
    return {key: value for key, value in result.items() if key not in ("loops", "report")}


def put_vector(daemon, name, values, ids=None, **options):
    body = {"values": list(values)} | ({"ids": list(ids)} if ids else {})
    answer(daemon.http.put(f"/v1/vectors/{name}", json=body, params=options), 201)


def manual_example():
    """Conjugate gradient, for the matrix "L" and the vector "b"."""
    page = (ROOT / "docs" / "programs.md").read_text()
    return json.loads(page.partition("```json")[2].partition("```")[0])
