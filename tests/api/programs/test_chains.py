"""Random jobs, each on the stored results of those before, give the same as one program of them."""

import json
import random

import pytest

from .support import ROADS, plain, repeat

WORDS = [["a", "b", 2], ["b", "c", 3], ["c", "a", 1], ["c", "d", 5]]


def random_job(draw, matrices, vectors):
    def matrix():
        select = draw.choice([None, None, None, "lower", {"gt": 1}])
        return {"graph": draw.choice(matrices), "transpose": draw.random() < 0.3, "select": select}

    def vector():
        return draw.choice([*vectors, *vectors, {"vertices": draw.choice(matrices + vectors)}])

    def written(like):
        mask = like()
        mask = mask if like is matrix else {"vector": mask} if isinstance(mask, str) else mask
        masked = {"mask": mask | {"complement": draw.random() < 0.5, "structural": True}}
        into = {"into": like(), "accum": draw.choice([None, "min", "plus"])}
        return draw.choice([{}, {}, masked, into, masked | into])

    either = draw.choice([matrix, vector])
    semiring = draw.choice(["plus_times", "min_plus", "plus_pair", "min_secondi", "lor_land"])
    operator = draw.choice(["plus", "min", "first", "times"])
    mode = draw.choice(["union", "intersect"])
    role = {"vector": draw.choice(vectors), "as": draw.choice(["row", "column", "diagonal"])}
    algorithm = draw.choice(["components", "core", "jaccard", "label_propagation"])
    return draw.choice(
        [
            {"op": "mxm", "a": matrix(), "b": matrix(), "semiring": semiring} | written(matrix),
            {"op": "spmv", "a": matrix(), "x": vector(), "semiring": semiring} | written(vector),
            {"op": "ewise", "a": either(), "b": either(), "operator": operator, "mode": mode},
            {"op": "ewise", "a": matrix(), "b": role, "operator": operator},
            {"op": "copy", "a": either(), "type": draw.choice([None, "fp64", "int32"])},
            {"op": "apply", "a": either(), "operator": "abs"} | written(either),
            {"op": "reduce", "a": matrix(), "to": draw.choice(["rows", "cols"]), "monoid": "max"},
            {"op": "extract", "a": vector(), "index": vector(), "missing": "skip"},
            {"op": "extract", "a": matrix(), "rows": {"vector": draw.choice(vectors)}},
            {"op": "assign", "into": vector(), "a": vector(), "index": vector(), "accum": "min"},
            {"op": algorithm, "graph": matrix()},
        ]
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_chain_of_jobs(daemon, backend, run, name, seed):
    draw = random.Random(seed)
    daemon.create(f"{name}.g", edges=WORDS if seed % 4 == 3 else ROADS)
    daemon.job(op="spmv", a=f"{name}.g", x=1, store=f"{name}.v")
    stored = {"graph": [f"{name}.g"], "vector": [f"{name}.v"]}
    steps = []
    for _ in range(40):
        job = random_job(draw, stored["graph"][-3:], stored["vector"][-3:])
        fields = {"store": f"{name}_{len(steps)}", "device": backend}
        response = daemon.http.post("/v1/jobs", json=job | fields)
        assert response.status_code in (200, 422), (job, response.text)
        if response.status_code != 200 or response.json()["result"]["count"] == 0:
            daemon.http.delete(f"/v1/graphs/{fields['store']}")
            daemon.http.delete(f"/v1/vectors/{fields['store']}")
            continue
        alone = response.json()
        stored[alone["stored"]["kind"]].append(alone["stored"]["name"])
        step = {"let": fields["store"]} | job
        steps.append(json.loads(json.dumps(step).replace(f'"{name}_', '"$r')))
        result = plain(run(repeat(2, *steps)))
        values = pytest.approx(alone["result"]["values"])
        assert result == alone["result"] | {"values": values}, steps[-1]
    assert len(steps) > 10
