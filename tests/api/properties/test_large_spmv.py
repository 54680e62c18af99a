"""spmv in fp32 on a graph large enough for the CPU's gathering loop, against SciPy."""

import io

import numpy as np
import pytest
import scipy.sparse

WEIGHTS = {"unweighted": {}, "fp32": {"weights": "uniform", "type": "fp32"}}


def download(daemon, route):
    response = daemon.http.get(route, params={"format": "npy", "records": True})
    return np.load(io.BytesIO(response.raise_for_status().content))


@pytest.fixture
def x_name(daemon, name):
    yield f"{name}.x"
    daemon.http.delete(f"/v1/vectors/{name}.x")
    daemon.http.delete(f"/v1/graphs/{name}")


@pytest.mark.parametrize("weights", WEIGHTS)
def test_rows_of_every_length(daemon, backend, name, x_name, weights):
    recipe = {"kind": "kronecker", "scale": 16, **WEIGHTS[weights]}
    size = daemon.create(name, generate=recipe)["rows"]
    entries = download(daemon, f"/v1/graphs/{name}/entries")
    places = entries["row"] - 1, entries["col"] - 1  # Generated ids count from 1.
    a = scipy.sparse.csr_array((entries["value"].astype(float), places), shape=(size, size))
    lengths = np.diff(a.indptr)
    assert a.nnz > 1 << 20
    assert set(range(34)) <= set(lengths)

    x = np.random.default_rng(1).uniform(1, 2, size).astype(np.float32)
    x[0] = np.inf  # An idle lane has column 0, and must not read it.
    file = io.BytesIO()
    np.save(file, x)
    daemon.http.put(
        f"/v1/vectors/{x_name}", content=file.getvalue(), params={"ids_from": name}
    ).raise_for_status()

    job = daemon.job(op="spmv", a=name, x=x_name, type="fp32", device=backend)
    y = download(daemon, f"/v1/jobs/{job['id']}/result")
    np.testing.assert_array_equal(y["id"] - 1, np.flatnonzero(lengths))
    np.testing.assert_allclose(y["value"], (a @ x)[lengths > 0], rtol=1e-4)
