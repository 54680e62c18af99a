"""The public graphs in SPARSED_CORPUS, read without the daemon."""

import numpy as np
import scipy.io
import scipy.sparse

REAL_FILES = {
    "ca-HepPh": "ca-HepPh.txt.gz",
    "email-Enron": "email-Enron.txt.gz",
    "facebook": "facebook_combined.txt.gz",
    "wiki-Vote": "Wiki-Vote.txt",
    "flights": "flights-airport.csv",
    "powergrid": "out.opsahl-powergrid",
    "rome99": "rome99.gr",
    "cs-stanford": "wb-cs-stanford.mtx",
}
LISTED_ONE_WAY = {"facebook", "powergrid"}  # Undirected, with each edge on one line.
LAYOUTS = {
    "flights": {"dtype": str, "delimiter": ",", "skiprows": 1},
    "powergrid": {"comments": "%"},
    "rome99": {"comments": ["c", "p"], "usecols": (1, 2)},
}


def read_pattern(corpus, name):
    """A graph as published, in CSR, with its vertices in id order."""
    path = corpus / "real" / REAL_FILES[name]
    if path.suffix == ".mtx":
        return scipy.sparse.csr_array(scipy.io.mmread(path))
    edges = np.loadtxt(path, **{"dtype": int, "usecols": (0, 1)} | LAYOUTS.get(name, {}))
    ids, positions = np.unique(edges, return_inverse=True)
    sources, targets = positions.reshape(-1, 2).astype(np.int32).T
    pattern = scipy.sparse.csr_array((np.ones(len(edges)), (sources, targets)), (len(ids),) * 2)
    return pattern + pattern.T if name in LISTED_ONE_WAY else pattern
