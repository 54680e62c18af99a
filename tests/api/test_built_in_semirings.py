"""Each of SuiteSparse:GraphBLAS's built-in semirings, as the library itself lists them, gives its
answers in mxm and spmv on the CPU."""

import collections
import contextlib
import http.client
import io
import itertools
import json

import graphblas as gb
import numpy as np
import pytest
import scipy.sparse
from harness import PATIENCE, answer
from properties.data import COMPARISONS, DTYPES
from suitesparse_graphblas import ffi, lib

Semiring = collections.namedtuple("Semiring", "monoid multiply type handle")

TAME_COLUMNS = 4


def built_in_semirings():
    """Some have two names. GxB_PLUS_TIMES_FP32 is also GrB_PLUS_TIMES_SEMIRING_FP32."""
    gb.ss.config["nthreads"] = 1
    by_address = {}
    for name in dir(lib):
        handle = getattr(lib, name)
        if isinstance(handle, ffi.CData) and ffi.typeof(handle) is ffi.typeof("GrB_Semiring"):
            words = name.replace("_SEMIRING", "").replace("LXNOR", "EQ").lower().split("_")
            by_address[int(ffi.cast("uintptr_t", handle))] = Semiring(*words[1:], handle)
    return list(by_address.values())


SEMIRINGS = built_in_semirings()


def extreme_values(type_):
    dtype = DTYPES[type_]
    if type_ == "bool":
        return [False, True]
    if "int" in type_:
        limits = np.iinfo(dtype)
        return [limits.min, limits.max, 0, 1, 3, *([-1, -7] if limits.min else [limits.max // 2])]
    limits = np.finfo(dtype)
    if type_.startswith("fc"):
        return [0, -1, 2 - 3j, 0.5j, limits.max, complex(np.inf, 1), complex(1, np.nan)]
    return [limits.min, limits.max, limits.tiny, 0, -2.5, 3, np.inf, -np.inf, np.nan]


def tame_values(type_):
    """Their sums and products are much the same in any order."""
    if type_.startswith("f"):
        return [1j, -2, 0.5 + 1j, 4] if type_.startswith("fc") else [0.5, -2, 1, 4]
    return [True, False, True, True] if type_ == "bool" else [1, 2, 6, 3]


def operands(type_):
    """Rows of A with one entry make each pair of extreme values meet. Those with two sum such
    terms, which has one order only, and the last few sum more."""
    extreme, tame = extreme_values(type_), tame_values(type_)
    count = len(extreme)
    rows = [{k: value} for value, k in itertools.product(extreme, range(count))]
    for step, k in itertools.product((1, 3), range(count)):
        rows.append({k: extreme[(k + step) % count], (k + 1) % count: extreme[step * k % count]})
    for length in (0, 3, TAME_COLUMNS):
        rows.append({count + k: tame[(k + length) % TAME_COLUMNS] for k in range(length)})
    a = [(row, k, value) for row, entries in enumerate(rows) for k, value in entries.items()]
    x = extreme + tame
    b = [(k, 1, value) for k, value in enumerate(x)]
    b += [(k, 2, value) for k, value in enumerate(extreme[::-1] + tame) if k % 3]
    return coo(a, (len(rows), len(x)), type_), coo(b, (len(x), 3), type_), x


def coo(entries, shape, type_):
    rows, cols, values = zip(*entries, strict=True)
    return scipy.sparse.coo_array((np.array(values, DTYPES[type_]), (rows, cols)), shape)


def layers(a):
    """A as matrices with at most one entry in a row, whose products are A's terms."""
    order = np.lexsort((a.col, a.row))
    rows, cols, values = a.row[order], a.col[order], a.data[order]
    depths = np.arange(len(rows)) - np.searchsorted(rows, rows)
    for depth in np.unique(depths):
        at = depths == depth
        yield gb.Matrix.from_coo(rows[at], cols[at], values[at], nrows=a.shape[0], ncols=a.shape[1])


def suitesparse_product(semiring, a, b):
    """Its indices and values, in order."""
    is_verdict = semiring.multiply in COMPARISONS
    result = type(b)("BOOL" if is_verdict else semiring.type.upper(), a.nrows, *b.shape[1:])
    multiply = lib.GrB_mxm if b.ndim == 2 else lib.GrB_mxv
    none = ffi.NULL
    status = multiply(result._carg, none, none, semiring.handle, a._carg, b._carg, none)
    assert status == lib.GrB_SUCCESS
    *indices, values = result.to_coo()
    return (indices[0] * 3 + indices[1] if b.ndim == 2 else indices[0]), values


def agree(got, want):
    if want.dtype.kind not in "fc":
        return got == want
    tolerance = 8 * np.finfo(want.dtype).eps
    with np.errstate(all="ignore"):
        close = np.isclose(got, want, rtol=tolerance, atol=0, equal_nan=True)
    # C leaves open which parts of a complex number are infinite and which are NaN.
    return close | (~np.isfinite(got) & ~np.isfinite(want)) if want.dtype.kind == "c" else close


def upload(daemon, name, a, b, x):
    for suffix, matrix in (("a", a), ("b", b)):
        file = io.BytesIO()
        scipy.sparse.save_npz(file, matrix)
        daemon.load(f"{name}-{suffix}", file.getvalue(), type="declared", zeros="keep")
    file = io.BytesIO()
    np.save(file, x)
    route = f"/v1/vectors/{name}-x"
    answer(daemon.http.put(route, content=file.getvalue(), params={"type": "declared"}), 201)


@pytest.fixture
def connection(daemon):
    """httpx would take longer over each of the 3,106 requests than the daemon does."""
    address = daemon.http.base_url
    with contextlib.closing(
        http.client.HTTPConnection(address.host, address.port, PATIENCE)
    ) as opened:
        yield opened


def sparsed_product(connection, semiring, job):
    job = job | {
        "semiring": f"{semiring.monoid}_{semiring.multiply}",
        "type": semiring.type,
        "device": "cpu",
        "keep": False,
    }
    records = "true" if job["op"] == "spmv" else "false"
    connection.request("POST", f"/v1/jobs?format=npy&records={records}", json.dumps(job).encode())
    reply = connection.getresponse()
    content = reply.read()
    assert reply.status == 200, (job, content)
    entries = np.load(io.BytesIO(content))
    *indices, values = (entries[field] for field in entries.dtype.names)
    return (indices[0] * 3 + indices[1] if job["op"] == "mxm" else indices[0]), values


def test_suitesparse_lists_1553():
    assert len({semiring[:3] for semiring in SEMIRINGS}) == 1553
    assert {semiring.type for semiring in SEMIRINGS} == set(DTYPES)


@pytest.mark.parametrize("type_", DTYPES)
def test_each_agrees(daemon, connection, name, type_):
    a, b, x = operands(type_)
    x = np.array(x, DTYPES[type_])
    upload(daemon, name, a, b, x)
    whole, terms = gb.io.from_scipy_sparse(a), list(layers(a))
    products = [
        ({"op": "mxm", "a": f"{name}-a", "b": f"{name}-b"}, gb.io.from_scipy_sparse(b)),
        ({"op": "spmv", "a": f"{name}-a", "x": f"{name}-x"}, gb.Vector.from_dense(x)),
    ]
    faults = []
    for semiring, (job, right) in itertools.product(SEMIRINGS, products):
        if semiring.type != type_:
            continue
        story = (job["op"], semiring.monoid, semiring.multiply)
        places, values = sparsed_product(connection, semiring, job)
        wanted_places, wanted = suitesparse_product(semiring, whole, right)
        assert values.dtype == wanted.dtype and np.array_equal(places, wanted_places), story
        is_right = agree(values, wanted)
        for layer in terms if semiring.monoid == "any" else []:
            term_places, choices = suitesparse_product(semiring, layer, right)
            at = np.searchsorted(places, term_places)
            is_right[at] |= agree(values[at], choices)
        if not is_right.all():
            wrong = ~is_right
            faults.append(f"{story} at {places[wrong]}: {values[wrong]}, not {wanted[wrong]}")
    assert not faults, "\n".join(faults)
