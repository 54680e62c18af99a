"""Programs that are written in Python: their answers, their steps, and their mistakes."""

import json
import operator
import pickle
import random
from types import SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
import sparsed
from scipy.sparse import csgraph
from sparsed import Record, Semiring, fn

SIZE = 80


@pytest.fixture
def p(client):
    return client.program()


@pytest.fixture
def offline():
    """A program that is never run."""
    return sparsed.Program(None)


def random_matrix(density, symmetric=False):
    rng = np.random.default_rng(5)
    matrix = scipy.sparse.random_array((SIZE, SIZE), density=density, rng=rng, format="csr")
    return matrix + matrix.T if symmetric else matrix


def steps_of(program, result):
    return json.loads(program.to_json(result))["steps"]


def test_conjugate_gradient(client, p):
    matrix = csgraph.laplacian(random_matrix(0.05, True)) + scipy.sparse.eye_array(SIZE)
    right = np.random.default_rng(1).normal(size=SIZE)
    A, r = p.matrix(client.load("A", matrix)), p.vector(right)
    x, d, rr = r * 0, r.dup(), r.dot(r)
    with p.repeat(500) as loop:
        q = A @ d
        alpha = rr / d.dot(q)
        x += alpha * d
        r -= alpha * q
        old = rr.dup()
        rr << r.dot(r)
        d << r + rr / old * d
        loop.until(rr < fn.arg("tolerance", 1e-20))
    result = p.run(x, report={"residual": rr})
    assert matrix @ result.to_numpy() == pytest.approx(right, abs=1e-9)
    assert result.loops[0]["converged"] and result.report["residual"] < 1e-20
    looser = p.run(x, args={"tolerance": 1e-4})
    assert 1 < looser.loops[0]["iterations"] < result.loops[0]["iterations"]
    body = steps_of(p, x)[-1]["steps"]
    operations = [step.get("op") for step in body if "op" in step]
    assert operations == ["spmv", "ewise", *["apply", "ewise"] * 2, "ewise", "apply", "ewise"]


def test_bfs_levels_and_parents(client, p):
    matrix = random_matrix(0.04)
    A = p.matrix(client.load("g", matrix))
    parent = p.vertices(A)[[3]].dup()
    frontier, level, depth = parent.dup(), parent.apply(lambda: 0), p.scalar(0)
    with p.repeat(SIZE) as loop:
        depth += 1
        frontier(~parent.S, replace=True) << A.T.mxv(frontier, "min_secondi")
        parent(frontier.S) << frontier
        level(frontier.S) << depth
        loop.until(frontier.nvals == 0)
    depths = csgraph.shortest_path(matrix, unweighted=True, indices=3)
    assert p.run(level).to_dict() == {v: d for v, d in enumerate(depths) if np.isfinite(d)}
    parents = p.run(parent).to_dict()
    assert parents.pop(3) == 3 and len(parents) > 40
    assert all(matrix[u, v] and depths[u] == depths[v] - 1 for v, u in parents.items())
    operations = [step.get("op") for step in steps_of(p, level)[-1]["steps"]]
    assert operations == [None, "spmv", "copy", "assign"]


def test_bellman_ford_with_records(client, p):
    matrix = random_matrix(0.06)
    Path = Record(dist="fp64", hops="int32", parent="vertex")
    shortest = Path.min_by()
    relax = Semiring(shortest, lambda w, d, k: Path(dist=w + d.dist, hops=d.hops + 1, parent=k))
    A = p.matrix(client.load("g", matrix))
    path = p.vertices(A)[[3]].apply(lambda i: Path(dist=0, hops=0, parent=i), type=Path)
    with p.repeat(SIZE) as loop:
        path(accum=shortest) << A.T.mxv(path, relax)
        loop.until(path.changed == 0)
    result = p.run(path)
    distances, parents = csgraph.bellman_ford(matrix, indices=3, return_predecessors=True)
    parents[3] = 3
    assert result.ids.tolist() == np.flatnonzero(np.isfinite(distances)).tolist()
    assert result.values["dist"] == pytest.approx(distances[result.ids])
    assert result.values["parent"].tolist() == parents[result.ids].tolist()


def test_fastsv_on_text_ids(client, p):
    edges = [("f", "e"), ("e", "d"), ("d", "g"), ("g", "b"), ("a", "h"), ("h", "c")]
    A = p.matrix(client.from_edges("g", edges, directed=False))
    f = p.vertices(A)
    grandparent = f.dup()
    with p.repeat(20) as loop:
        least = A.mxv(grandparent, "min_second").ewise_add(grandparent, min)
        f(accum=min)[f] << least
        f(min) << least
        grandparent << f[f]
        loop.until(grandparent.changed == 0)
    assert p.run(grandparent).to_dict() == dict(zip("abcdefgh", "ababbbba", strict=True))
    assert p.run((grandparent == p.vertices(A)).reduce()).value == 2


def test_a_sparse_network_runs_over_each_layer(client, p):
    layers = [random_matrix(0.1).T * scale for scale in (1, 0.5, 3)]
    Y = p.matrix(client.load("X", expected := random_matrix(0.2)))
    with p.each(client.load(f"W{n}", layer) for n, layer in enumerate(layers)) as W:
        Y << fn.min(Y @ W - 0.3, 2).select(lambda x: x > 0)
    for layer in layers:
        expected = np.clip(expected @ layer.toarray() - 0.3, 0, 2)
    result = p.run(Y)
    assert result["count"] == np.count_nonzero(expected)
    np.testing.assert_allclose(result.to_numpy(), expected, atol=1e-12)


def test_a_gcn_takes_arrays_and_keeps_fp32(client, p):
    rng = np.random.default_rng(2)
    X, W1, W2 = (rng.normal(size=s).astype(np.float32) for s in [(SIZE, 8), (8, 6), (6, 3)])
    matrix = (random_matrix(0.05, True) + scipy.sparse.eye_array(SIZE)).astype(np.float32)
    A = p.matrix(client.load("g", matrix))
    scale = 1 / fn.sqrt(A.reduce(to="rows"))
    A << A * scale.as_column() * scale.as_row()
    Z = fn.exp(A @ (fn.max(A @ X @ W1, 0) @ W2))
    result = p.run(Z / Z.reduce(to="rows").as_column()).to_numpy()
    root = np.sqrt(matrix.sum(axis=1))
    smooth = matrix.toarray() / root[:, None] / root
    expected = np.exp(smooth @ np.maximum(smooth @ X @ W1, 0) @ W2)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, expected / expected.sum(axis=1)[:, None], atol=1e-5)


def test_algorithms_are_steps(client, p, friends):
    graph = client.load("friends", friends, directed=False)
    A = p.matrix(graph)
    ranks = A.ktruss(3).pagerank(damping=p.scalar(0.25) * 2)
    report = {"triangles": A.triangles(), "edges": A.nvals, "far": A.bfs("ann").reduce(max)}
    result = p.run(graph @ ranks, report, top=1)
    graph.ktruss(3, store="truss")
    alone = graph.spmv(client.graph("truss").pagerank(damping=0.5), top=1)
    assert result.to_dict() == pytest.approx(alone.to_dict())
    assert result.report == {"triangles": 2, "edges": 12, "far": 3}
    assert p.run(A.distance(source="ann", target="eve") * 2).to_dict() == {"eve": 6}
    assert p.run(A[np.array(["eve"]), :]).to_dict() == {("eve", "dan"): True}


def test_a_community_is_found_and_measured_in_one_program(client, p):
    edges = [(1, 2), (2, 3), (3, 1), (3, 7), (7, 8), (8, 9), (9, 7)]
    A = p.matrix(client.from_edges("g", edges, directed=False))
    labels = A.leiden()
    part = A.subgraph(labels.select(lambda x: x == 7))
    result = p.run((part + part).degree(weighted=True), {"twice": 2 * A.modularity(labels)})
    assert result.to_dict() == {7: 4, 8: 4, 9: 4}
    assert result.report == pytest.approx({"twice": 5 / 7})
    assert p.run(part @ part.layout()).to_numpy().shape == (3, 2)


def test_parts_are_read_and_written(client, p):
    v = p.vector({1: 10, 4: 40, 6: 60})
    v[[4]] = 0
    v[[1, 6]] += 1
    assert p.run(v).to_dict() == {1: 11, 4: 0, 6: 61}
    A = p.matrix(client.from_edges("g", [(1, 4, 2), (4, 6, 3), (6, 1, 5)]))
    assert p.run(A[v.select(lambda x: x > 0), :]).to_dict() == {(1, 4): 2, (6, 1): 5}
    assert p.run(A.T[np.array([4, 6]), 1]).to_dict() == {(4, 1): 2}
    assert p.run(A.T.select(lambda i, j: i < j)).to_dict() == {(1, 6): 5}
    assert p.run(v @ A).to_dict() == {1: 305, 4: 22, 6: 0}


def test_a_scaled_sum_is_one_step(offline):
    x, y = offline.vector("x"), offline.vector("y")
    x << x + 0.5 * y
    assert steps_of(offline, x)[1:] == [
        {"let": "$v1", "op": "ewise", "a": "$v1", "b": "y", "operator": {"expr": "x + 0.5 * y"}}
        | {"checked": True, "mode": "union", "fill": [0, 0]}
    ]


def combined(function, a, b):
    """What an operator means for dicts of entries, and numbers."""
    if not isinstance(b, dict):
        return {id: function(value, b) for id, value in a.items()}
    ids = a.keys() | b.keys() if function in (operator.add, operator.sub) else a.keys() & b.keys()
    return {id: function(a.get(id, 0), b.get(id, 0)) for id in ids}


def test_joining_steps_never_changes_an_answer(client):
    """Random arithmetic on sparse vectors, with updates in between, against a model."""
    rng = random.Random(3)
    functions = [operator.add, operator.sub, operator.mul, operator.mul, operator.lt]
    for _ in range(60):
        p = client.program()
        models = [{id: rng.randint(-3, 3) for id in rng.sample(range(9), 7)} for _ in "ab"]
        values = [p.vector(model) for model in models]
        for _ in range(6):
            function, left = rng.choice(functions), rng.choice([-1, -1, 0, 1])
            right, number = rng.choice([None, None, -1, -2, 0, 1]), rng.randint(-2, 2)
            value = function(values[left], number if right is None else values[right])
            model = combined(function, models[left], number if right is None else models[right])
            if rng.random() < 0.3:
                target = rng.choice([0, 1])
                values[target] << value
                models[target] = model
            else:
                values.append(value)
                models.append(model)
        assert p.run(values[-1]).to_dict() == models[-1], p.to_json(values[-1])


def test_a_sum_keeps_an_entry_that_its_other_term_lacks(client):
    for term in (lambda v: v * fn.log(v), lambda v: v / v, lambda v: v * np.inf, lambda v: v + 1):
        p = client.program()
        total = p.vector({1: 5.0, 2: 5.0}) + term(p.vector({2: 1.0}))
        assert p.run(total).to_dict()[1] == 5


@pytest.mark.parametrize("scale", [np.inf, np.nan])
def test_a_scale_that_is_not_finite_meets_only_the_entries_that_there_are(p, scale):
    x, d = p.vector({1: 5.0, 2: 5.0, 3: 5.0}), p.vector({2: 1.0, 3: 0.0})
    for total in (x + p.scalar(scale) * d, x + d * fn.arg("a", scale), x + d / p.scalar(1 / scale)):
        np.testing.assert_equal(p.run(total).values, [5, scale, np.nan])


def until_square(p, s):
    with p.repeat(1) as loop:
        s += 0
        loop.until(s * s > 0)
    return s


@pytest.mark.parametrize(
    ("build", "of_three"),
    [
        (lambda p, v, s: v * v + 1, 10),
        (lambda p, v, s: v * s, 9),
        (lambda p, v, s: v * v * 0.5, 4.5),
        (lambda p, v, s: v * v > 0, True),
        (lambda p, v, s: v.dup() - v * 2**40, 3 - 3 * 2**40),
        (lambda p, v, s: 1 << v, 8),
        (lambda p, v, s: s * s, 9),
        (lambda p, v, s: until_square(p, s), 3),
    ],
)
def test_integers_are_exact_or_refused(client, build, of_three):
    def answer(number):
        p = client.program()
        value = build(p, p.vector({1: number}), p.scalar(number))
        return p.run(value).value if value.kind == "scalar" else p.run(value).to_dict()[1]

    assert answer(3) == of_three
    with pytest.raises(sparsed.InvalidRequestError) as caught:
        answer(2**32)
    assert caught.value.code == "overflow"


def test_a_joined_step_keeps_widths_and_positions(p):
    v = p.vector({5: 100, 7: 1})
    assert p.run(fn.int8(v) * 3).to_dict() == {5: 300, 7: 3}
    assert p.run((v * fn.i) * p.vector({1: 1, 5: 1, 7: 1})).to_dict() == {5: 0, 7: 1}


def test_a_sum_with_a_sparse_row_keeps_the_matrixs_entries(client, p):
    A = p.matrix(client.from_edges("g", [(1, 2, 10), (2, 3, 20)]))
    bias = p.vector({2: 1})
    assert p.run(A + bias.as_row()).to_dict() == {(1, 2): 11, (2, 3): 20}
    assert p.run(bias.as_row() - A).to_dict() == {(1, 2): -9, (2, 3): -20}
    assert p.run(A.T - bias.as_column()).to_dict() == {(2, 1): 9, (3, 2): 20}
    assert p.run(A * bias.as_row()).to_dict() == {(1, 2): 10}


def test_changed_counts_against_the_value_that_was_updated(p):
    v, other = p.vector({1: 1, 2: 2}), p.vector({1: 7, 2: 7})
    v << other.copy(into=other, accum="min")
    assert p.run(v.changed).value == 2


def test_an_array_is_sent_once_and_not_changed(p):
    array = np.arange(3, dtype=np.float32)
    v = p.vector(array)
    v += array
    v << v * array + 0.5
    assert p.to_json(v).count('"part": "a"') == p.to_json(v).count('"part"') == 3
    result = p.run(v).values
    assert (result.dtype, result.tolist()) == (np.float32, [0.5, 2.5, 8.5])
    assert array.tolist() == [0, 1, 2]


def test_binding_a_name_again_in_a_loop_is_refused(offline):
    v, level = offline.vector("v"), 0
    state, holder = {"v": v.dup()}, SimpleNamespace(v=v.dup())
    with pytest.raises(TypeError, match="`level` was bound again"), offline.repeat(3):
        level += 1
        v << v + level
    with pytest.raises(TypeError, match=r"`state\['v'\]` was bound again"), offline.repeat(3):
        state["v"] = state["v"] + 1
    with pytest.raises(TypeError, match=r"`holder\.v` was bound again"), offline.repeat(3):
        holder.v = holder.v + 1
    with pytest.raises(TypeError, match="write `v << "), offline.repeat(3):
        v = v + 1
    with pytest.raises(TypeError, match=r"(?s)a loop that has ended.*v = v \+ 1"):
        offline.to_json(v)


def test_temporaries_may_share_a_name_in_nested_and_later_loops(p):
    total = p.scalar(0)
    with p.each([1, 10]) as step, p.repeat(2):
        twice = step * 2
        total += twice
    with p.each([100]) as step:
        twice = step * 2
        total += twice
    result = p.run(total)
    assert (result.value, [loop["iterations"] for loop in result.loops]) == (244, [2, 4, 1])


def after_until(p, A, v):
    with p.repeat(2) as loop:
        loop.until(v.nvals == 0)
        v << A @ v


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda p, A, v: bool(v.nvals > 0), "loop.until"),
        (lambda p, A, v: v << v == 0, r"write `v << \(a > b\)`"),
        (lambda p, A, v: v[v] << v, "is a copy"),
        (lambda p, A, v: A.T(min) << A, "a view"),
        (lambda p, A, v: v << A, "a vector cannot be given a matrix"),
        (lambda p, A, v: A * v, "as_row"),
        (lambda p, A, v: v(~v) << v, r"~v\.S"),
        (lambda p, A, v: A.apply(lambda x: x + v), "whole vector"),
        (lambda p, A, v: v + sparsed.Program(None).vector("w"), "another program"),
        (lambda p, A, v: p.to_json(fn.where(v, A @ v, A.T @ v)), "at most two"),
        (lambda p, A, v: p.each([np.eye(2)]), "Python's `for`"),
        (after_until, "must end the loop's body"),
    ],
)
def test_a_mistake_is_named(offline, mistake, message):
    with pytest.raises(TypeError, match=message):
        mistake(offline, offline.matrix("A"), offline.vector("v"))


@pytest.mark.parametrize(
    ("fields", "code"), [({"semiring": "plus_nonesuch"}, "bad_field"), ({}, "unknown_id")]
)
def test_the_daemons_error_points_at_the_python_line(client, p, fields, code):
    """The first is refused at once, and the second fails as it runs."""
    A, v = p.matrix(client.from_edges("g", [(1, 2)])), p.vector({9: 1})
    with p.repeat(2):
        v += 1
        v << A.mxv(v, **fields)
    with pytest.raises(sparsed.InvalidRequestError) as caught:
        p.run(v)
    assert (caught.value.code, caught.value.detail.split(":")[0]) == (code, "steps[1].steps[1]")
    assert f'File "{__file__}", line ' in str(caught.value)
    assert str(pickle.loads(pickle.dumps(caught.value))).endswith("v << A.mxv(v, **fields)")
