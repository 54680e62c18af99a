"""Public graphs, loaded and queried with curl, against their published figures and SciPy."""

import csv
import json
import subprocess

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse

# Whether each file is directed, and how pandas reads its edges.
FILES = {
    "ca-HepPh.txt.gz": (False, {"comment": "#"}),
    "email-Enron.txt.gz": (False, {"comment": "#"}),
    "facebook_combined.txt.gz": (False, {}),
    "facebook_combined_adj.tsv": (False, {}),
    "Wiki-Vote.txt": (True, {"comment": "#"}),
    "out.opsahl-powergrid": (False, {"comment": "%"}),
    "rome99.gr": (True, {}),
    "wb-cs-stanford.mtx": (True, None),
    "flights-airport.csv": (True, {"sep": ",", "skiprows": 1}),
}
COUNTED = list(FILES)[:6]


@pytest.fixture
def curl(daemon, name):
    def send(route, *arguments, body=None):
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", daemon.url + route]
        done = subprocess.run([*command, *arguments], input=body, capture_output=True, check=False)
        assert done.returncode == 0, (done.stdout, done.stderr)
        return json.loads(done.stdout)

    yield send
    daemon.http.delete(f"/v1/graphs/{name}")


def run(curl, backend, **fields):
    job = curl("/v1/jobs", "-d", "@-", body=json.dumps(fields | {"device": backend}).encode())
    assert job["placement"]["backend"] == backend
    return job


@pytest.mark.parametrize("file", COUNTED)
def test_masked_products_give_the_published_triangles(curl, backend, corpus, name, file):
    with (corpus / "real" / "PUBLISHED.tsv").open() as table:
        published = {row["file"]: row for row in csv.DictReader(table, delimiter="\t")}[file]
    triangles = int(published["triangles"])
    graph = curl(f"/v1/graphs/{name}?directed=false", "-T", corpus / "real" / file)
    assert graph["rows"] == int(published["nodes"])

    lower = {"graph": name, "select": "lower"}
    product = {"a": lower, "b": lower | {"transpose": True}, "mask": lower}
    summed = run(curl, backend, op="mxm", **product, semiring="plus_pair", reduce="scalar")
    assert summed["result"]["value"] == triangles

    # Kept as a matrix, the product cannot be reordered, so this goes through the general kernels.
    simple = {"graph": name, "select": "offdiag"}
    support = run(curl, backend, op="mxm", a=simple, b=simple, mask=simple, semiring="plus_pair")
    assert sum(curl(f"/v1/jobs/{support['id']}/result")["values"]) == 6 * triangles


def read_with_scipy(path):
    """The file's ids in order, and its matrix."""
    directed, options = FILES[path.name]
    if options is None:
        matrix = scipy.sparse.csr_array(scipy.io.mmread(path))
        return np.arange(1, matrix.shape[0] + 1), matrix
    if path.suffix == ".gr":
        arcs = [line.split()[1:] for line in path.read_text().splitlines() if line[:1] == "a"]
        edges = pd.DataFrame(arcs).astype(int)
    else:
        edges = pd.read_csv(path, header=None, **{"sep": r"\s+", **options})[[0, 1]]
        edges[2] = 1
    if not directed:
        edges = pd.concat([edges, edges.rename(columns={0: 1, 1: 0})])
    edges = edges.groupby([0, 1], as_index=False).min()
    ids, ends = np.unique(edges[[0, 1]].to_numpy().T, return_inverse=True)
    shape = len(ids), len(ids)
    return ids, scipy.sparse.csr_array((edges[2], tuple(ends.reshape(2, -1))), shape=shape)


@pytest.mark.parametrize("file", FILES)
def test_spmv_gives_scipys_answers(curl, backend, corpus, name, file):
    path = corpus / "real" / file
    ids, matrix = read_with_scipy(path)
    curl(f"/v1/graphs/{name}?directed={json.dumps(FILES[file][0])}", "-T", path)
    x = np.cos(np.arange(len(ids)))
    # The later jobs find the graph well used, and so run on its plan.
    for transpose in (False, True, False, True):
        a = matrix.T.tocsr() if transpose else matrix
        job = run(curl, backend, op="spmv", a={"graph": name, "transpose": transpose}, x=x.tolist())
        result = curl(f"/v1/jobs/{job['id']}/result")
        has_entries = np.diff(a.indptr) > 0
        assert result["ids"] == ids[has_entries].tolist()
        np.testing.assert_allclose(result["values"], (a @ x)[has_entries], rtol=1e-9, atol=1e-9)
