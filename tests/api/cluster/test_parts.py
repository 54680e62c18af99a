"""Jobs that run on a distributed graph's parts, against the same jobs on a whole graph."""

import numpy as np
import pytest
from service.support import refused

VERTICES = 300
SOURCES = [0, 7, 150]


def random_edges(seed, count, first_id=0, lightest=1):
    """Low ids are hubs, so the parts have very different numbers of rows."""
    random = np.random.default_rng(seed)
    ends = np.unique((random.random((count, 2)) ** 2 * VERTICES).astype(int) + first_id, axis=0)
    weights = random.integers(lightest, 50, len(ends))
    return np.column_stack([ends, weights]).tolist()


GRAPHS = {
    "directed": {"edges": random_edges(1, 1500)},
    "undirected": {"edges": [e for e in random_edges(2, 3000) if e[0] <= e[1]], "directed": False},
    "shifted": {"edges": random_edges(3, 900, first_id=40)},
    "signed": {"edges": random_edges(4, 900, lightest=-20)},
}


@pytest.fixture(scope="module")
def names(cluster):
    """The graphs' names when they are distributed, and when they are whole."""
    for key, fields in GRAPHS.items():
        assert cluster.create(f"parts-{key}", **fields)["distributed"]
        cluster.create(f"whole-{key}", **fields, distributed=False)
    return [{key: f"{kind}-{key}" for key in GRAPHS} for kind in ("parts", "whole")]


def jobs_on(directed, undirected, shifted, signed):
    transposed = {"graph": directed, "transpose": True}
    acyclic = {"graph": signed, "select": "upper"}
    frontier = {"ids": [7], "values": [1]}
    step = {"let": "$x", "op": "spmv", "a": transposed, "x": "$x", "semiring": "min_plus"}
    return {
        "pull": {"op": "spmv", "a": transposed, "x": 2, "semiring": "max_firsti"},
        "push": {"op": "spmv", "a": undirected, "x": frontier, "into": 1, "accum": "plus"},
        "masked": {"op": "mxm", "a": transposed, "b": directed, "mask": directed, "reduce": "rows"},
        "kept": {"op": "mxm", "a": directed, "b": transposed, "mask": directed},
        "best": {"op": "mxm", "a": directed, "b": shifted, "keep_per_row": 2},
        "chosen": {"op": "mxm", "a": transposed, "b": shifted, "vertices": SOURCES, "keep": False},
        "reduce": {"op": "reduce", "a": directed, "to": "cols"},
        "pagerank": {"op": "pagerank", "graph": directed, "weighted": True, "iterations": 5},
        "rows": {"op": "pagerank", "graph": undirected, "sources": SOURCES, "iterations": 5},
        "hits": {"op": "hits", "graph": directed, "max_iterations": 4},
        "degree": {"op": "degree", "graph": directed},
        "triangles": {"op": "triangles", "graph": undirected},
        "per_vertex": {"op": "triangles", "graph": directed, "per_vertex": True},
        "components": {"op": "components", "graph": {"graph": directed, "select": {"gt": 40}}},
        "bfs": {"op": "bfs", "graph": undirected, "sources": SOURCES, "parents": True},
        "sssp": {"op": "sssp", "graph": directed, "source": 7, "direction": "both", "target": 0},
        "negative": {
            "op": "sssp",
            "graph": acyclic,
            "source": 0,
            "negative": True,
            "parents": True,
        },
        "program": {
            "op": "program",
            "steps": [
                {"let": "$x", "op": "copy", "a": frontier},
                {
                    "repeat": 50,
                    "until": "changed($x) == 0",
                    "steps": [step | {"into": "$x", "accum": "min"}],
                },
            ],
        },
    }


@pytest.mark.parametrize("case", jobs_on(*GRAPHS))
def test_a_job_on_parts_gives_the_whole_graphs_answer(cluster, backend, names, case):
    options = {"device": backend, "limit": 10_000}
    on_parts, alone = (cluster.job(**jobs_on(**graphs)[case], **options) for graphs in names)
    assert on_parts["placement"]["nodes"] == cluster.processes
    assert not on_parts["placement"].get("gathered")
    assert on_parts["result"].keys() == alone["result"].keys()
    for field, expected in alone["result"].items():
        is_inexact = field in ("values", "hubs", "residual")
        assert on_parts["result"][field] == (pytest.approx(expected) if is_inexact else expected)


@pytest.mark.parametrize("case", ["cycle", "stray"])
def test_a_refusal_that_one_process_finds_is_the_jobs(cluster, backend, names, case):
    graphs = names[0]
    job, words = {
        "cycle": (
            {"op": "sssp", "graph": graphs["signed"], "source": 0, "negative": True},
            "negative cycle",
        ),
        "stray": (
            {
                "op": "mxm",
                "a": graphs["directed"],
                "b": graphs["directed"],
                "mask": graphs["shifted"],
            },
            "mask",
        ),
    }[case]
    response = cluster.http.post("/v1/jobs", json=job | {"device": backend})
    refused(response, 422, {"cycle": "invalid", "stray": "unknown_id"}[case], words)
