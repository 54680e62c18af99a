"""Seeded graphs, and ways to read a result and the memory that it took."""

import io

import numpy as np
import scipy.io
import scipy.sparse as sp
from harness import answer

BANNER = "%%MatrixMarket matrix coordinate"
STORAGES = ["sparse", "hypersparse", "bitmap", "full"]


def random_matrix(seed, shape, density=0.2):
    """Of small whole numbers, with an empty row unless it is full."""
    generator = np.random.default_rng(seed)
    dense = generator.integers(1, 9, shape) * (generator.random(shape) < density)
    dense[2] *= density == 1
    return sp.csr_array(dense)


def load_matrix(daemon, name, matrix, **options):
    """Its ids count from 1."""
    file = io.BytesIO()
    scipy.io.mmwrite(file, matrix, symmetry="general")
    return daemon.load(name, file.getvalue(), **options)


def load_vast(daemon, name, size, **options):
    """A path of three edges among many vertices."""
    text = f"{BANNER} integer general\n{size} {size} 3\n1 2 5\n2 3 7\n3 {size} 9\n"
    return daemon.load(name, text, **options)


def entries_of(result):
    keys = result["ids"] if "ids" in result else zip(result["rows"], result["cols"], strict=True)
    return dict(zip(keys, result["values"], strict=True))


def in_rows(matrix, rows):
    entries = matrix.todok().items()
    return {(i + 1, j + 1): value for (i, j), value in entries if i + 1 in rows and value}


def host_memory(daemon):
    return answer(daemon.http.get("/v1/devices"), 200)["host"]
