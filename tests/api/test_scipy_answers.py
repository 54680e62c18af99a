"""On public graphs, curl and the Python client give SciPy's answers, with the tuned kernels."""

import importlib
import io
import json
import subprocess

import numpy as np
import pytest
import scipy.sparse
from harness import ROOT
from properties.test_real_graphs import FILES, read_with_scipy
from scipy.sparse.linalg import aslinearoperator, cg, eigsh, svds

# A graph earns its plan after a few products, and each further form of it after twice as many.
MOST_REPEATS = 120
PLANNED = {"spmv_windows", "spmv_tiles"}


@pytest.fixture
def client(daemon, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "clients" / "python")
    with importlib.import_module("sparsed").Client(daemon.url) as connected:
        yield connected


@pytest.fixture
def tidy(daemon, name):
    yield
    daemon.http.delete(f"/v1/graphs/{name}")


class Curl:
    def __init__(self, url, name, folder):
        self.url, self.name, self.folder = url, name, folder
        self.kernel = ""

    def send(self, route, *arguments):
        headers = self.folder / "headers"
        command = ["curl", "-sS", "--fail-with-body", "--noproxy", "*", "-D", headers]
        done = subprocess.run(
            [*command, self.url + route, *arguments], capture_output=True, check=False
        )
        assert done.returncode == 0, (done.stdout, done.stderr)
        self.headers = dict(
            line.lower().partition(": ")[::2] for line in headers.read_text().splitlines()
        )
        return io.BytesIO(done.stdout)

    def load(self, path, directed):
        self.send(f"/v1/graphs/{self.name}?directed={json.dumps(directed)}", "-T", path)

    def placement(self):
        return {"backend": self.headers["x-backend"], "kernel": self.headers["x-kernel"]}

    def saved(self, x):
        np.save(self.folder / "x.npy", x)
        return f"@{self.folder / 'x.npy'}"

    def multiply(self, x, transpose, device):
        query = f"transpose={json.dumps(transpose)}&device={device}"
        route = f"/v1/graphs/{self.name}/multiply?{query}"
        return np.load(self.send(route, "--data-binary", self.saved(x)))

    def spmv(self, x, transpose, device):
        a = {"graph": self.name, "transpose": transpose}
        job = {"op": "spmv", "a": a, "x": {"part": "x"}, "device": device, "keep": False}
        parts = ["--form-string", f"job={json.dumps(job)}", "-F", f"x={self.saved(x)}"]
        return np.load(self.send("/v1/jobs?format=npy", *parts)), self.placement()

    def mxm(self, fields, *parts):
        job = ["--form-string", f"job={json.dumps({'op': 'mxm', 'keep': False, **fields})}"]
        reply = self.send("/v1/jobs?format=npz", *job, *parts)
        return scipy.sparse.load_npz(reply), self.placement()

    def masked_square(self, device):
        return self.mxm(dict.fromkeys(["a", "b", "mask"], self.name) | {"device": device})


class Python:
    def __init__(self, client, name):
        self.client, self.name = client, name

    def load(self, path, directed):
        self.graph = self.client.load(self.name, path, directed=directed)

    def multiply(self, x, transpose, device):
        return (self.graph.T if transpose else self.graph).matvec(x, device=device)

    def spmv(self, x, transpose, device):
        result = (self.graph.T if transpose else self.graph).spmv(x, device=device, keep=False)
        return result.to_numpy(), result.placement

    def masked_square(self, device):
        result = self.graph.mxm(self.graph, mask=self.graph, device=device, keep=False)
        return result.to_scipy(), result.placement


@pytest.fixture(params=["curl", "python"])
def user(request, daemon, client, name, tmp_path, tidy):
    return Curl(daemon.url, name, tmp_path) if request.param == "curl" else Python(client, name)


def kernels_of(placement, backend):
    assert placement["backend"] == backend, placement
    return set(placement["kernel"].split("+"))


def assert_close(actual, matrix, x):
    """To a few roundings of the terms' magnitudes, in the answer's own precision."""
    exact = x.astype(np.float64)
    bound = 64 * np.finfo(actual.dtype).eps * (abs(matrix) @ abs(exact))
    assert actual.shape == (matrix.shape[0], *x.shape[1:])
    assert np.all(abs(actual - matrix @ exact) <= bound)


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("file", FILES)
def test_products_give_scipys_answers(daemon, backend, corpus, user, file):
    path = corpus / "real" / file
    ids, matrix = read_with_scipy(path)
    user.load(path, FILES[file][0])
    rng = np.random.default_rng(1)

    for transpose in (False, True):
        a = matrix.T if transpose else matrix
        for repeat in range(MOST_REPEATS):
            x = rng.normal(size=len(ids)).astype([np.float64, np.float32][repeat % 2])
            y, placement = user.spmv(x, transpose, backend)
            assert_close(y, a, x)
            assert_close(user.multiply(x, transpose, backend), a, x)
            assert repeat % 2 or y.dtype == np.float64
            is_tuned = PLANNED & kernels_of(placement, backend) or backend == "cpu"
            if is_tuned and repeat % 2:
                break
            daemon.settle()
        assert is_tuned, placement

    expected = (matrix @ matrix).multiply(matrix != 0)
    for _ in range(2):
        product, placement = user.masked_square(backend)
        assert product.nnz == expected.count_nonzero() and (product != expected).nnz == 0
        kernels = kernels_of(placement, backend)
        assert backend == "cpu" or any(kernel.startswith("dot_") for kernel in kernels), kernels


@pytest.fixture
def curl(daemon, name, tmp_path, tidy):
    return Curl(daemon.url, name, tmp_path)


@pytest.mark.parametrize("file", FILES)
def test_spmm_and_sddmm_give_scipys_answers(backend, corpus, curl, file):
    path = corpus / "real" / file
    ids, matrix = read_with_scipy(path)
    curl.load(path, FILES[file][0])
    x = np.random.default_rng(1).normal(size=(len(ids), 16)).astype(np.float32)
    assert_close(curl.multiply(x, False, backend), matrix, x)
    assert kernels_of(curl.placement(), backend) == {"spmm"}

    operands = {"a": {"part": "x"}, "b": {"part": "x", "transpose": True}}
    mask = {"graph": curl.name, "structural": True}
    job = operands | {"mask": mask, "device": backend}
    product, placement = curl.mxm(job, "-F", f"x={curl.saved(x)}")
    assert kernels_of(placement, backend) == {"sddmm"}
    assert np.array_equal(product.indptr, matrix.indptr)
    assert np.array_equal(product.indices, matrix.indices)
    rows, cols = matrix.tocoo().coords
    np.testing.assert_allclose(product.data, np.einsum("ij,ij->i", x[rows], x[cols]), atol=1e-4)


@pytest.mark.parametrize("file", FILES)
def test_an_unmasked_square_gives_scipys_answer(backend, corpus, curl, file):
    path = corpus / "real" / file
    matrix = read_with_scipy(path)[1]
    curl.load(path, FILES[file][0])
    product, placement = curl.mxm({"a": curl.name, "b": curl.name, "device": backend})
    assert all(kernel.startswith("rows_") for kernel in kernels_of(placement, backend)), placement
    expected = matrix @ matrix
    expected.sort_indices()
    product.eliminate_zeros()
    for part in ("indptr", "indices", "data"):
        assert np.array_equal(getattr(product, part), getattr(expected, part)), part


class Placed:
    """A graph whose products run on one back end, where `graph @ x` would let the daemon choose."""

    def __init__(self, graph, device):
        self.shape, self.dtype = graph.shape, graph.dtype
        self.matvec = lambda x: graph.matvec(x, device=device)
        self.rmatvec = lambda x: graph.T.matvec(x, device=device)


@pytest.fixture(params=["as it is", "placed"])
def resident(request, client, backend, name, tidy):
    def load(source, **options):
        graph = client.load(name, source, **options)
        return aslinearoperator(Placed(graph, backend) if request.param == "placed" else graph)

    return load


def start(matrix):
    return np.random.default_rng(1).normal(size=matrix.shape[0])


@pytest.mark.parametrize("file", ["facebook_combined.txt.gz", "email-Enron.txt.gz"])
def test_eigsh_finds_the_same_eigenvalues(resident, corpus, file):
    path = corpus / "real" / file
    matrix = read_with_scipy(path)[1].astype(np.float64)
    remote, local = (
        eigsh(operator, k=4, v0=start(matrix), return_eigenvectors=False)
        for operator in (resident(path, directed=False, type="fp64"), matrix)
    )
    np.testing.assert_allclose(np.sort(remote), np.sort(local), rtol=1e-10)


def test_svds_finds_the_same_singular_values(resident, corpus):
    matrix = read_with_scipy(corpus / "real" / "Wiki-Vote.txt")[1].astype(np.float64)[:5000]
    remote, local = (
        svds(operator, k=3, v0=start(matrix), return_singular_vectors=False)
        for operator in (resident(matrix), matrix)
    )
    np.testing.assert_allclose(np.sort(remote), np.sort(local), rtol=1e-10)


def test_cg_reaches_a_true_residual_on_an_fp32_matrix(resident, corpus):
    """Its vectors are float64, and would report a false convergence if they were rounded."""
    adjacency = read_with_scipy(corpus / "real" / "out.opsahl-powergrid")[1]
    matrix = (scipy.sparse.diags_array(adjacency.sum(axis=1) + 1.0) - adjacency).astype(np.float32)
    b = start(matrix)
    x, status = cg(resident(matrix), b, rtol=1e-12)
    assert status == 0
    assert np.linalg.norm(matrix @ x - b) <= 1e-11 * np.linalg.norm(b)
