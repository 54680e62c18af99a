"""Facts about all the edges, and graphs and matrices made of them."""

from collections.abc import Hashable
from typing import Any

import numpy as np

from sparsed.networkx.mirror import Mirror, Values, require
from sparsed.program import Program, Value


def number_of_selfloops(G: Mirror) -> int:
    return int(G.compute(lambda _, A: A.select("diag").reduce()).value)


def is_negatively_weighted(G: Mirror, edge: None = None, weight: Hashable = "weight") -> bool:
    G.weigh(weight)
    negative = G.compute(lambda _, A: A.select(lambda x: x < 0).nvals, Values(weight, "min"))
    return bool(negative.value)


def complement(G: Mirror) -> Any:
    def unlinked(program: Program, adjacency: Value) -> Value:
        ones = np.ones((len(G), 1), dtype=np.int32)
        pairs = program.matrix(ones).mxm(program.matrix(ones.T), mask=~adjacency.S)
        return pairs.select("offdiag")

    graph = G.kind()
    graph.add_nodes_from(G)
    if G.nodes:
        columns = G.compute(unlinked).columns
        graph.add_edges_from(zip(*map(G.nodes_at, (columns["row"], columns["col"])), strict=True))
    return graph


def tournament_matrix(G: Mirror) -> Any:
    require(G.number_of_edges() > 0, "a graph with no edges")
    G.weigh("weight")
    matrix = G.compute(lambda _, A: A - A.T, Values("weight")).to_scipy()
    matrix.eliminate_zeros()
    return matrix
