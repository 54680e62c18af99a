"""Graphs, with SciPy's answers to the jobs that the clients ask about them."""

import gzip
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse import csgraph

SIZES = [30, 100, 300, 1000, 3000, 10_000]
PAGERANK_STEPS = 5


def job_for(question: str, name: str) -> dict:
    product = {"op": "mxm", "a": name, "b": name, "mask": name}
    return {
        "sums": {"op": "spmv", "a": name, "x": 1},
        "support": product | {"semiring": "plus_pair"},
        "walks": product | {"reduce": "scalar"},
        "triangles": {"op": "triangles", "graph": name},
        "depths": {"op": "bfs", "graph": name, "source": 1},
        "distances": {"op": "sssp", "graph": name, "source": 1},
        "ranks": {"op": "pagerank", "graph": name, "iterations": PAGERANK_STEPS},
        "entries": {"op": "copy", "a": name},
    }[question]


def ranks_of(pattern: sp.csr_array) -> np.ndarray:
    count, degrees = pattern.shape[0], pattern.sum(axis=1)
    ranks = np.full(count, 1 / count)
    for _ in range(PAGERANK_STEPS):
        ranks = 0.15 / count + 0.85 * (pattern @ (ranks / degrees))
    return ranks


def records_of(matrix: sp.csr_array) -> np.ndarray:
    entries = matrix.sorted_indices().tocoo()
    return np.column_stack([entries.row + 1, entries.col + 1, entries.data])


@dataclass
class Specimen:
    """A connected, undirected graph with whole weights and vertices from 1."""

    text: bytes
    packed: bytes
    answers: dict[str, np.ndarray]

    @classmethod
    def of(cls, upper: sp.csr_array) -> "Specimen":
        matrix = (upper + upper.T).tocsr()
        pattern = matrix.sign()
        support = (pattern @ pattern).multiply(pattern).tocsr()
        text = "".join(f"{u} {v} {weight}\n" for u, v, weight in records_of(upper)).encode()
        answers = {
            "sums": matrix.sum(axis=1),
            "support": records_of(support),
            "walks": np.array((matrix @ matrix).multiply(pattern).sum()),
            "triangles": np.array(support.sum() // 6),
            "depths": csgraph.dijkstra(matrix, indices=0, unweighted=True),
            "distances": csgraph.dijkstra(matrix, indices=0),
            "ranks": ranks_of(pattern),
            "entries": records_of(matrix),
        }
        return cls(text, gzip.compress(text, 1), answers)

    def agrees(self, question: str, found: np.ndarray) -> bool:
        expected = self.answers[question]
        return expected.shape == found.shape and np.allclose(found, expected, rtol=1e-10, atol=0)


def draw_pair(count: int, rng: np.random.Generator) -> tuple[Specimen, Specimen]:
    """A graph that lacks the edge 1-3, and the same with that edge at weight 1."""
    path = np.arange(count - 1)
    near = rng.integers(1, count - 8, 4 * count)
    rows = np.concatenate([path, near, rng.integers(1, count // 2, count)])
    cols = np.concatenate(
        [path + 1, near + rng.integers(1, 8, len(near)), rng.integers(count // 2, count, count)]
    )
    places = (rows.astype(np.int32), cols.astype(np.int32))
    upper = sp.csr_array((rng.integers(1, 10, len(rows)), places), shape=(count, count))
    corner = (np.array([0], np.int32), np.array([2], np.int32))
    return Specimen.of(upper), Specimen.of(upper + sp.csr_array(([1], corner), shape=upper.shape))


def draw_specimens(seed: int) -> list[Specimen]:
    """Specimens 2k and 2k + 1 are one patch apart."""
    rng = np.random.default_rng(seed)
    return [specimen for count in SIZES for specimen in draw_pair(count, rng)]
